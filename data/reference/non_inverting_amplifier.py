"""Non-inverting op-amp gain stage, or a unity-gain buffer, on a single supply: MCP6001.

- Supply 1.8 V to 6 V, 100 uA, rail-to-rail at input and output. The output is pin 1, which has no name.
- Gain = 1 + Rf / Rg, with the feedback always to the inverting input. Bandwidth = 1 MHz / gain.
- The input must lie between 0 V and supply / gain. The offset, up to 4.5 mV, is amplified too.
- 1M keeps an unplugged input from floating. For a load above 100 pF add 100 ohms after the output.
- On a dual or quad part, look pins up by number, and wire a spare unit as a buffer with its input grounded.

Keywords: non-inverting, op-amp buffer, op-amp gain, voltage follower, gain stage
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def non_inverting_amplifier(vdd: Net, gnd: Net, signal: Net, out: Net, gain: float = 11.0) -> None:
    opamp = Part("Amplifier_Operational", "MCP6001-OT", footprint="Package_TO_SOT_SMD:SOT-23-5")
    opamp["V+", "V-", 1] += vdd, gnd, out
    vdd & C(value="100nF 16V") & gnd
    signal & R(value="1k") & opamp["+"]
    signal & R(value="1M") & gnd
    if gain == 1:
        out += opamp["-"]
    else:
        out & R(value=e96(10 * (gain - 1))) & opamp["-"] & R(value="10k") & gnd


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, gnd, signal, out = Net("+5V"), Net("GND"), Net("IN"), Net("OUT")
    non_inverting_amplifier(v5, gnd, signal, out)
    header("5V IN", v5, gnd)
    header("INPUT", signal, gnd)
    header("OUTPUT", out, gnd)
    ERC()
    generate_netlist()
