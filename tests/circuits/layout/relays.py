"""Four relays behind a header, powered from a barrel jack."""
from skidl import *

v12, gnd = Net("+12V"), Net("GND")
v12.drive = POWER
gnd.drive = POWER


def resistor(value):
    return Part("Device", "R", value=value, footprint="Resistor_SMD:R_0805_2012Metric")


@subcircuit
def channel(number, drive):
    relay = Part("Relay", "SANYOU_SRD_Form_C", footprint="Relay_THT:Relay_SPDT_SANYOU_SRD_Series_Form_C")
    switch = Part("Transistor_BJT", "BC817", footprint="Package_TO_SOT_SMD:SOT-23")
    diode = Part("Device", "D", value="1N4148W", footprint="Diode_SMD:D_SOD-123")
    light = Part("Device", "LED", value="red", footprint="LED_SMD:LED_0805_2012Metric")
    terminal = Part("Connector", "Screw_Terminal_01x03", value=f"LOAD {number}",
                    footprint="TerminalBlock_Phoenix:TerminalBlock_Phoenix_MKDS-1,5-3-5.08_1x03_P5.08mm_Horizontal")
    drive & resistor("2k2") & switch["B"]
    switch["E"] += gnd
    switch["C"] += relay[2], diode["A"], light["K"]
    v12 & resistor("4k7") & light["A"]
    relay[5] += v12, diode["K"]
    for pin, contact, name in ((1, 3, "NO"), (2, 1, "COM"), (3, 4, "NC")):
        Net(f"{name}{number}").connect(terminal[pin], relay[contact])


jack = Part("Connector", "Barrel_Jack", value="12V IN", footprint="Connector_BarrelJack:BarrelJack_Horizontal")
jack[1, 2] += v12, gnd
v12 & Part("Device", "C_Polarized", value="100u", footprint="Capacitor_THT:CP_Radial_D6.3mm_P2.50mm") & gnd
host = Part("Connector_Generic", "Conn_01x05", value="CONTROL",
            footprint="Connector_PinHeader_2.54mm:PinHeader_1x05_P2.54mm_Vertical")
host[5] += gnd
for number in range(1, 5):
    host[number] += Net(f"IN{number}")
    channel(number, host[number])
