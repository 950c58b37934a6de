"""Eight addressable lights in a chain."""
from skidl import *

v5, gnd, data = Net("+5V"), Net("GND"), Net("DATA")
v5.drive = POWER
gnd.drive = POWER

host = Part("Connector_Generic", "Conn_01x03", value="HOST",
            footprint="Connector_PinHeader_2.54mm:PinHeader_1x03_P2.54mm_Vertical")
host[1, 2, 3] += v5, data, gnd
for _ in range(8):
    light = Part("LED", "WS2812B", footprint="LED_SMD:LED_WS2812B_PLCC4_5.0x5.0mm_P3.2mm")
    light["VDD", "VSS", "DIN"] += v5, gnd, data
    v5 & Part("Device", "C", value="100n", footprint="Capacitor_SMD:C_0603_1608Metric") & gnd
    data = light["DOUT"]
data += NC
