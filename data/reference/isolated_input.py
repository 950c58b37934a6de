"""Isolated digital input for 5 V to 24 V signals, with an optocoupler: LTV-356T.

- Pin 1 is the LED's anode, 2 its cathode, 3 the emitter and 4 the collector. The output is low while the input is on.
- R = (Vin - 1.2 V) / 3 mA. It dissipates 70 mW at 24 V, hence the 1206.
- The transfer ratio can be 50 % at 5 mA and is less below, so the 10k pull-up asks for only 0.33 mA. Edges take tens of
  microseconds.
- The LED stands 6 V in reverse; the diode across it takes a reversed input. The two sides share no ground.

Keywords: optocoupler, 24V digital input
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def isolated_input(signal: Net, common: Net, vdd: Net, gnd: Net, out: Net, volts: float = 24.0) -> None:
    opto = Part("Isolator", "LTV-356T", footprint="Package_SO:SO-4_4.4x3.6mm_P2.54mm")
    diode = Part("Diode", "1N4148W", footprint="Diode_SMD:D_SOD-123")
    signal & R(value=e96((volts - 1.2) / 3), footprint="Resistor_SMD:R_1206_3216Metric") & opto[1] & diode["K"]
    common += opto[2], diode["A"]
    vdd & R(value="10k") & out & opto[4]
    gnd += opto[3]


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

    signal, common, v3v3, gnd, out = Net("FIELD_IN"), Net("FIELD_COM"), Net("+3V3"), Net("GND"), Net("INPUT_N")
    isolated_input(signal, common, v3v3, gnd, out)
    terminal("24V INPUT", signal, common)
    header("LOGIC", v3v3, out, gnd)
    ERC()
    generate_netlist()
