"""Reverse-polarity protection for a power input, with a P-channel MOSFET: AO3401A.

- The drain faces the input and the source the load. The body diode conducts first, then the channel turns on.
- 30 V between drain and source, about 60 milliohms with 4.5 V on the gate: good for 2 A, and for inputs from 3 V to 24
  V.
- The gate stands 12 V. Above a 10 V input a Zener diode clamps it, cathode to the source.
- It does not block current that flows back from the load.

Keywords: reverse polarity, reverse voltage, reverse battery
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C1206 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_1206_3216Metric")


@subcircuit
def reverse_polarity_guard(vin: Net, vout: Net, gnd: Net, max_volts: float = 12.0) -> None:
    fet = Part("Transistor_FET", "AO3401A", footprint="Package_TO_SOT_SMD:SOT-23")
    vin += fet["D"]
    vout += fet["S"]
    fet["G"] & R(value="22k") & gnd
    if max_volts > 10:
        zener = Part("Device", "D_Zener", value="9.1V", MPN="BZT52C9V1", footprint="Diode_SMD:D_SOD-123")
        vout & zener["K", "A"] & fet["G"]
    vout & C1206(value="10uF 50V") & gnd


if __name__ == "__main__":

    def terminal(label: str, *nets: Net) -> None:
        count = len(nets)
        name = f"TerminalBlock_Phoenix_MKDS-1,5-{count}-5.08_1x0{count}_P5.08mm_Horizontal"
        part = Part("Connector", f"Screw_Terminal_01x0{count}", value=label, footprint=f"TerminalBlock_Phoenix:{name}")
        for number, net in enumerate(nets, start=1):
            part[number] += net

    vin, v12, gnd = Net("VIN_12V"), Net("+12V"), Net("GND")
    reverse_polarity_guard(vin, v12, gnd)
    terminal("12V IN", vin, gnd)
    terminal("12V OUT", v12, gnd)
    ERC()
    generate_netlist()
