"""Low-dropout linear regulator (LDO) for a 3.3 V, 2.5 V, 1.8 V or 1.2 V rail: AP2112K.

- Input 2.5 V to 6 V, up to 600 mA, 55 uA quiescent. At 3.3 V the dropout is 250 mV typical, 400 mV at most, at 600 mA.
- It needs at least 1 uF of ceramic at the input and at the output. EN is active high and pulled low inside.
- It dissipates (Vin - Vout) * I, and SOT-23-5 warms by about 185 K/W: keep under 0.4 W, so 230 mA from 5 V to 3.3 V.
  For more, or for an input above 6 V, use a buck converter.

Keywords: linear regulator
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
C0805 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0805_2012Metric")
LED = Part("Device", "LED", dest=TEMPLATE, footprint="LED_SMD:LED_0603_1608Metric")


@subcircuit
def ldo(vin: Net, vout: Net, gnd: Net, volts: str = "3.3", enable: Net | None = None) -> None:
    regulator = Part("Regulator_Linear", f"AP2112K-{volts}", footprint="Package_TO_SOT_SMD:SOT-23-5")
    vin += regulator["VIN"]
    vout += regulator["VOUT"]
    gnd += regulator["GND"]
    regulator["EN"] += vin if enable is None else enable
    vin & C(value="2.2uF 16V") & gnd
    vout & C0805(value="4.7uF 16V") & gnd


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, v3v3, gnd = Net("+5V"), Net("+3V3"), Net("GND")
    ldo(v5, v3v3, gnd)
    v3v3 & R(value="1k") & LED(value="red")["A", "K"] & gnd
    header("5V IN", v5, gnd)
    header("3V3 OUT", v3v3, gnd)
    ERC()
    generate_netlist()
