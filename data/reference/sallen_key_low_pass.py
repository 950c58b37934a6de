"""Second-order Butterworth low-pass active filter (Sallen-Key, unity gain) for anti-aliasing: MCP6001 op-amp.

- With equal resistors R, C1 from their junction to the output and C2 from the non-inverting input to ground: corner = 1
  / (2 pi R sqrt(C1 C2)) and Q = sqrt(C1 / C2) / 2. C1 = 2 * C2 gives Q = 0.707; here C1 is two of C2.
- Use C0G capacitors, and choose C2 so that R lies between 1k and 100k.
- The op-amp's gain-bandwidth should be 100 times the corner, so this one serves up to 10 kHz. Supply 1.8 V to 6 V.
- The source must have a low impedance and stay between the rails.

Keywords: Sallen-Key, low-pass, active filter, anti-aliasing, Butterworth
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def sallen_key_low_pass(vdd: Net, gnd: Net, signal: Net, out: Net, hertz: float = 1000, nanofarads: float = 10) -> None:
    opamp = Part("Amplifier_Operational", "MCP6001-OT", footprint="Package_TO_SOT_SMD:SOT-23-5")
    opamp["V+", "V-", 1] += vdd, gnd, out
    vdd & C(value="100nF 16V") & gnd
    resistance = e96(1e6 / (2 * math.pi * hertz * math.sqrt(2) * nanofarads))
    capacitance = f"{nanofarads:g}nF 50V C0G"
    junction = Net()
    signal & R(value=resistance) & junction & R(value=resistance) & opamp["+"] & C(value=capacitance) & gnd
    for _ in range(2):
        junction & C(value=capacitance) & out
    out += opamp["-"]


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, gnd, signal, out = Net("+5V"), Net("GND"), Net("IN"), Net("OUT")
    sallen_key_low_pass(v5, gnd, signal, out)
    header("5V IN", v5, gnd)
    header("INPUT", signal, gnd)
    header("OUTPUT", out, gnd)
    ERC()
    generate_netlist()
