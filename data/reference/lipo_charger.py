"""Linear battery charger for one lithium-ion or LiPo cell, to 4.2 V, from 5 V: MCP73831.

- Input 3.75 V to 6 V. Charge current = 1000 V / Rprog, from 15 mA to 500 mA; stay at or below the cell's capacity per
  hour.
- It needs 4.7 uF at the input and at the battery. STAT is low while charging.
- It dissipates (Vin - Vbat) * I and throttles when hot: in SOT-23-5, about 250 mA is the most that it holds.
- It has no cell protection and no power path. Use a protected cell; a load on the battery can keep the charge from
  ending.

Keywords: charger, battery charger, lithium charger
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C0805 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0805_2012Metric")
LED = Part("Device", "LED", dest=TEMPLATE, footprint="LED_SMD:LED_0603_1608Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def lipo_charger(vin: Net, vbat: Net, gnd: Net, milliamps: float = 200.0) -> None:
    charger = Part("Battery_Management", "MCP73831-2-OT", footprint="Package_TO_SOT_SMD:SOT-23-5")
    vin += charger["V_{DD}"]
    vbat += charger["V_{BAT}"]
    gnd += charger["V_{SS}"]
    charger["PROG"] & R(value=e96(1000 / milliamps)) & gnd
    vin & R(value="1k") & LED(value="red")["A", "K"] & charger["STAT"]
    vin & C0805(value="4.7uF 16V") & gnd
    vbat & C0805(value="4.7uF 16V") & gnd


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, vbat, gnd = Net("+5V"), Net("VBAT"), Net("GND")
    lipo_charger(v5, vbat, gnd)
    header("5V IN", v5, gnd)
    footprint = "Connector_JST:JST_PH_S2B-PH-SM4-TB_1x02-1MP_P2.00mm_Horizontal"
    cell = Part("Connector_Generic", "Conn_01x02", value="LiPo", footprint=footprint)
    cell[1, 2] += vbat, gnd
    ERC()
    generate_netlist()
