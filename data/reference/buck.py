"""Synchronous buck (step-down) switching converter, 4.5 V to 28 V in, up to 3 A: TPS54302.

- It switches at 400 kHz and needs no catch diode. Vout = 0.596 V * (1 + Rtop / Rbottom), with Rtop = 100k.
- Ripple current = Vout * (Vin - Vout) / (Vin * L * 400 kHz); aim at a third of 3 A. That gives 6.8 uH for 3.3 V, 10 uH
  for 5 V and 15 uH for 12 V. The inductor must not saturate below the current limit, about 5 A.
- 100 nF from BOOT to SW, 10 uF or more at the input and 44 uF at the output. A small capacitor across Rtop adds phase
  margin.
- EN stands 7 V at most, so never tie it to the input. Left open it is on. A divider sets the start-up voltage: the
  threshold is 1.21 V and the pin sources 0.7 uA.

Keywords: switching regulator
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
C1206 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_1206_3216Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def buck(vin: Net, vout: Net, gnd: Net, volts: float = 5.0, start_volts: float = 7.0) -> None:
    regulator = Part("Regulator_Switching", "TPS54302", footprint="Package_TO_SOT_SMD:SOT-23-6")
    henries = "6.8uH" if volts < 4 else "10uH" if volts < 9 else "15uH"
    inductor = Part("Device", "L", value=f"{henries} 6A", footprint="Inductor_SMD:L_Sunlord_MWSA1004S")
    vin += regulator["VIN"]
    gnd += regulator["GND"]
    vin & C(value="100nF 50V") & gnd
    for _ in range(2):
        vin & C1206(value="10uF 50V") & gnd
        vout & C1206(value="22uF 25V") & gnd
    regulator["SW"] & inductor & vout
    regulator["BOOT"] & C(value="100nF 50V") & regulator["SW"]
    vout & R(value="100k") & regulator["FB"] & R(value=e96(100 / (volts / 0.596 - 1))) & gnd
    vout & C(value="47pF 50V" if volts < 4 else "75pF 50V") & regulator["FB"]
    vin & R(value="511k") & regulator["EN"] & R(value=e96(511 * 1.21 / (start_volts - 1.21 + 0.36))) & gnd


if __name__ == "__main__":

    def terminal(label: str, *nets: Net) -> None:
        count = len(nets)
        name = f"TerminalBlock_Phoenix_MKDS-1,5-{count}-5.08_1x0{count}_P5.08mm_Horizontal"
        part = Part("Connector", f"Screw_Terminal_01x0{count}", value=label, footprint=f"TerminalBlock_Phoenix:{name}")
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v12, v5, gnd = Net("+12V"), Net("+5V"), Net("GND")
    buck(v12, v5, gnd)
    terminal("12V IN", v12, gnd)
    terminal("5V OUT", v5, gnd)
    ERC()
    generate_netlist()
