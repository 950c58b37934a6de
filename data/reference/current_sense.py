"""High-side current measurement for an ADC, with a shunt and a current-sense amplifier: INA180A2.

- Supply 2.7 V to 5.5 V; the measured rail may be anywhere from 0 V to 26 V. It measures in one direction.
- Output = current * shunt * 50, on pin 1. (A1 has a gain of 20, A3 100 and A4 200.) Keep full scale 0.1 V under the
  supply.
- The + input goes to the shunt's supply side and the - input to its load side.
- The shunt dissipates current squared * resistance: 3 A in 20 milliohms gives 3 V out and 0.18 W.

Keywords: shunt, current measurement, current monitor
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


@subcircuit
def current_sense(supply: Net, load: Net, vdd: Net, gnd: Net, out: Net, shunt_ohms: float = 0.02) -> None:
    amplifier = Part("Amplifier_Current", "INA180A2", footprint="Package_TO_SOT_SMD:SOT-23-5")
    amplifier["+", "-", "V+", "GND"] += supply, load, vdd, gnd
    supply & R(value=f"{shunt_ohms:g} 1% 1W", footprint="Resistor_SMD:R_2512_6332Metric") & load
    vdd & C(value="100nF 16V") & gnd
    amplifier[1] & R(value="1k") & out & C(value="100nF 16V") & gnd


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    def terminal(label: str, *nets: Net) -> None:
        count = len(nets)
        name = f"TerminalBlock_Phoenix_MKDS-1,5-{count}-5.08_1x0{count}_P5.08mm_Horizontal"
        part = Part("Connector", f"Screw_Terminal_01x0{count}", value=label, footprint=f"TerminalBlock_Phoenix:{name}")
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v12, load, v3v3, gnd, out = Net("+12V"), Net("VLOAD"), Net("+3V3"), Net("GND"), Net("CURRENT")
    current_sense(v12, load, v3v3, gnd, out)
    terminal("12V IN", v12, gnd)
    terminal("LOAD", load, gnd)
    header("ADC", v3v3, out, gnd)
    ERC()
    generate_netlist()
