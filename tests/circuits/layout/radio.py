"""ESP32-C3 thermometer with USB-C, a card socket, two buttons and three lights."""
from skidl import *

vbus, v3, gnd = Net("VBUS"), Net("+3V3"), Net("GND")
sda, scl, dp, dm = Net("SDA"), Net("SCL"), Net("USB_D+"), Net("USB_D-")
vbus.drive = POWER
gnd.drive = POWER


def resistor(value):
    return Part("Device", "R", value=value, footprint="Resistor_SMD:R_0603_1608Metric")


def capacitor(value):
    return Part("Device", "C", value=value, footprint="Capacitor_SMD:C_0603_1608Metric")


def button(label):
    return Part("Switch", "SW_Push", value=label, footprint="Button_Switch_SMD:SW_SPST_PTS810")


usb = Part("Connector", "USB_C_Receptacle_USB2.0_16P",
           footprint="Connector_USB:USB_C_Receptacle_GCT_USB4105-xx-A_16P_TopMnt_Horizontal")
vbus += usb["VBUS"]
gnd += usb["GND"], usb["SHIELD"]
dp += usb["A6", "B6"]
dm += usb["A7", "B7"]
usb["CC1"] & resistor("5.1k") & gnd
usb["CC2"] & resistor("5.1k") & gnd
usb["SBU1", "SBU2"] += NC

ldo = Part("Regulator_Linear", "AMS1117-3.3", footprint="Package_TO_SOT_SMD:SOT-223-3_TabPin2")
ldo[1, 2, 3] += gnd, v3, vbus
vbus & capacitor("10u") & gnd
v3 & capacitor("22u") & gnd

radio = Part("RF_Module", "ESP32-C3-WROOM-02", footprint="RF_Module:ESP32-C3-WROOM-02")
v3 += radio["3V3"]
gnd += radio["GND"]
v3 & capacitor("100n") & gnd
v3 & resistor("10k") & radio["EN"] & button("RESET") & gnd
radio["EN"] & capacitor("1u") & gnd
v3 & resistor("10k") & radio["IO9"] & button("BOOT") & gnd
radio["IO18", "IO19", "IO4", "IO5"] += dm, dp, sda, scl
for pin in ("IO0", "IO1", "IO3"):
    radio[pin] & resistor("1k") & Part("Device", "LED", footprint="LED_SMD:LED_0603_1608Metric")["A", "K"] & gnd

sensor = Part("Sensor_Temperature", "MCP9808_MSOP", footprint="Package_SO:MSOP-8_3x3mm_P0.65mm")
sensor[1, 2, 8] += sda, scl, v3
gnd += sensor[4, 5, 6, 7]
sensor[3] += NC
v3 & capacitor("100n") & gnd
v3 & resistor("4k7") & sda
v3 & resistor("4k7") & scl
qwiic = Part("Connector_Generic", "Conn_01x04", value="QWIIC",
             footprint="Connector_JST:JST_SH_SM04B-SRSS-TB_1x04-1MP_P1.00mm_Horizontal")
qwiic[1, 2, 3, 4] += gnd, v3, sda, scl

card = Part("Connector", "Micro_SD_Card", footprint="Connector_Card:microSD_HC_Hirose_DM3AT-SF-PEJM5")
card[2, 3, 5, 7] += radio["IO10", "IO7", "IO6", "IO2"]
v3 += card[4]
gnd += card[6], card["SHIELD"]
card[1, 8] += NC
radio[7, 11, 12] += NC
