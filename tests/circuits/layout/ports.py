"""One of each awkward kind of connector, and a coin cell."""
from skidl import *

gnd, signal, cell = Net("GND"), Net("SIGNAL"), Net("VBAT")
gnd.drive = POWER

jack = Part("Connector_Audio", "AudioJack3", footprint="Connector_Audio:Jack_3.5mm_CUI_SJ1-3523N_Horizontal")
coax = Part("Connector", "Conn_Coaxial", footprint="Connector_Coaxial:SMA_Amphenol_132289_EdgeMount")
serial = Part("Connector", "DE9_Socket",
              footprint="Connector_Dsub:DSUB-9_Socket_Horizontal_P2.77x2.84mm_EdgePinOffset9.40mm")
usb = Part("Connector", "USB_B_Micro", footprint="Connector_USB:USB_Micro-B_Molex-105017-0001")
battery = Part("Device", "Battery_Cell", value="CR2032", footprint="Battery:BatteryHolder_Keystone_3034_1x20mm")
signal += jack["T"], jack["R"], coax[1], serial[2]
gnd += jack["S"], coax[2], serial[5], usb["GND"], usb["Shield"], battery[2]
cell += battery[1]
cell & Part("Device", "R", value="10k", footprint="Resistor_SMD:R_0603_1608Metric") & signal
usb["VBUS"] & Part("Device", "D", footprint="Diode_SMD:D_SOD-123")["A", "K"] & serial[9]
serial[1, 3, 4, 6, 7, 8] += NC
usb[2, 3, 4] += NC
