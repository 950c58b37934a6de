"""Chain of addressable RGB LEDs (NeoPixel) on 5 V, driven from 3.3 V logic: WS2812B.

- Each draws up to 60 mA at full white and about 1 mA when dark, and has its own 100 nF.
- DIN wants 0.7 * VDD, which 3.3 V does not reach. A 74AHCT gate on 5 V takes 2 V for high and shifts the level.
- Each DOUT feeds the next DIN, and the last stays open. 330 ohms before the first damps the edge.

Keywords: WS2812, NeoPixel, SK6812, addressable
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
C0805 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0805_2012Metric")


@subcircuit
def addressable_leds(v5: Net, gnd: Net, data: Net, count: int = 4) -> None:
    buffer = Part("74xGxx", "74AHCT1G125", footprint="Package_TO_SOT_SMD:SOT-23-5")
    v5 += buffer["VCC"]
    gnd += buffer["GND"], buffer[1]
    data & buffer[2] & R(value="100k") & gnd
    v5 & C(value="100nF 16V") & gnd
    v5 & C0805(value="22uF 10V") & gnd
    damper = R(value="330")
    damper[1] += buffer[4]
    signal = damper[2]
    for _ in range(count):
        led = Part("LED", "WS2812B", footprint="LED_SMD:LED_WS2812B_PLCC4_5.0x5.0mm_P3.2mm")
        led["VDD", "VSS", "DIN"] += v5, gnd, signal
        v5 & C(value="100nF 16V") & gnd
        signal = led["DOUT"]
    signal += NC


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, gnd, data = Net("+5V"), Net("GND"), Net("LED_DATA")
    addressable_leds(v5, gnd, data)
    header("LEDS", v5, data, gnd)
    ERC()
    generate_netlist()
