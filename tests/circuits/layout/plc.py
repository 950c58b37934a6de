"""An STM32 controller with isolated and analogue inputs, switched outputs, CAN, RS-485 and USB: the largest sample."""
from skidl import *


def resistor(value, size="0603_1608"):
    return Part("Device", "R", value=value, footprint=f"Resistor_SMD:R_{size}Metric")


def capacitor(value, size="0603_1608"):
    return Part("Device", "C", value=value, footprint=f"Capacitor_SMD:C_{size}Metric")


def light(colour):
    return Part("Device", "LED", value=colour, footprint="LED_SMD:LED_0603_1608Metric")["A", "K"]


def header(label, nets):
    size = f"{len(nets):02}"
    part = Part("Connector_Generic", f"Conn_01x{size}", value=label,
                footprint=f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical")
    for number, net in enumerate(nets, start=1):
        part[number] += net


def terminal(label, nets):
    count = len(nets)
    land = f"TerminalBlock_Phoenix_MKDS-1,5-{count}-5.08_1x{count:02}_P5.08mm_Horizontal"
    part = Part("Connector", f"Screw_Terminal_01x{count:02}", value=label, footprint=f"TerminalBlock_Phoenix:{land}")
    for number, net in enumerate(nets, start=1):
        part[number] += net


def leave_open(part):
    for pin in part.pins:
        if not pin.is_connected():
            pin += NC


@subcircuit
def usb_port(vbus, dp, dm):
    socket = Part("Connector", "USB_C_Receptacle_USB2.0_16P",
                  footprint="Connector_USB:USB_C_Receptacle_GCT_USB4105-xx-A_16P_TopMnt_Horizontal")
    vbus += socket["VBUS"]
    gnd.connect(socket["GND"], socket["SHIELD"])
    dp += socket["A6", "B6"]
    dm += socket["A7", "B7"]
    socket["CC1"] & resistor("5.1k") & gnd
    socket["CC2"] & resistor("5.1k") & gnd
    leave_open(socket)
    guard = Part("Power_Protection", "USBLC6-2SC6", footprint="Package_TO_SOT_SMD:SOT-23-6")
    guard[1, 6, 3, 4, 5, 2] += dp, dp, dm, dm, vbus, gnd


@subcircuit
def supply():
    vin, fused = Net("VIN"), Net("VFUSED")
    terminal("12V IN", [vin, gnd])
    vin & Part("Device", "Polyfuse", value="2A", footprint="Fuse:Fuse_1812_4532Metric") & fused
    fused & Part("Device", "D_Schottky", value="SS34", footprint="Diode_SMD:D_SMA")["A", "K"] & v12
    buck = Part("Regulator_Switching", "TPS562200", footprint="Package_TO_SOT_SMD:SOT-23-6")
    buck["VIN", "GND"] += v12, gnd
    v12 & resistor("100k") & buck["EN"]
    v12 & capacitor("10u 25V", "1206_3216") & gnd
    v12 & capacitor("100n") & gnd
    buck["VBST"] & capacitor("100n") & buck["SW"]
    buck["SW"] & Part("Device", "L", value="4.7u", footprint="Inductor_SMD:L_Bourns_SRN6045TA") & v5
    v5 & resistor("56k") & buck["VFB"] & resistor("10k") & gnd
    for _ in range(2):
        v5 & capacitor("22u", "0805_2012") & gnd


@subcircuit
def logic_supply():
    regulator = Part("Regulator_Linear", "AP2112K-3.3", footprint="Package_TO_SOT_SMD:SOT-23-5")
    regulator["VIN", "EN", "GND", "VOUT"] += v5, v5, gnd, v3
    leave_open(regulator)
    v5 & capacitor("1u") & gnd
    v3 & capacitor("10u") & gnd
    v3 & resistor("1k") & light("green") & gnd


@subcircuit
def processor():
    mcu = Part("MCU_ST_STM32F4", "STM32F405RGTx", footprint="Package_QFP:LQFP-64_10x10mm_P0.5mm")
    v3.connect(mcu["VDD"], mcu["VDDA"], mcu["VBAT"])
    gnd.connect(mcu["VSS"], mcu["VSSA"])
    for _ in range(6):
        v3 & capacitor("100n") & gnd
    for pin in (31, 47):
        mcu[pin] & capacitor("2u2") & gnd
    crystal = Part("Device", "Crystal_GND24", value="8MHz", footprint="Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm")
    mcu[5] & crystal[1] & capacitor("15p") & gnd
    mcu[6] & crystal[3] & capacitor("15p") & gnd
    gnd.connect(crystal[2, 4])
    mcu["NRST"] & capacitor("100n") & gnd
    mcu["NRST"] & Part("Switch", "SW_Push", value="RESET", footprint="Button_Switch_SMD:SW_SPST_PTS810") & gnd
    mcu["BOOT0"] & resistor("10k") & gnd
    swdio, swclk = Net("SWDIO"), Net("SWCLK")
    mcu["PA13", "PA14"] += swdio, swclk
    header("SWD", [v3, swdio, swclk, gnd])
    return mcu


@subcircuit
def analogue_inputs(pins):
    buffer = Part("Amplifier_Operational", "MCP6004", footprint="Package_SO:SOIC-14_3.9x8.7mm_P1.27mm")
    buffer[4, 11] += v3, gnd
    v3 & capacitor("100n") & gnd
    nets = [Net(f"AIN{number}") for number in range(4)]
    for net, pin, (plus, minus, out) in zip(nets, pins, [(3, 2, 1), (5, 6, 7), (10, 9, 8), (12, 13, 14)], strict=True):
        net & resistor("33k") & buffer[plus] & resistor("10k") & gnd
        buffer[plus] & capacitor("10n") & gnd
        buffer[minus] & buffer[out] & resistor("100") & pin
    terminal("0-10V", [*nets, gnd])


@subcircuit
def digital_input(number, pin):
    plus, minus = Net(f"IN{number}+"), Net(f"IN{number}-")
    terminal(f"IN {number}", [plus, minus])
    coupler = Part("Isolator", "PC817", footprint="Package_DIP:DIP-4_W7.62mm")
    plus & resistor("4k7", "1206_3216") & coupler[1]
    minus += coupler[2]
    minus & Part("Device", "D", value="1N4148W", footprint="Diode_SMD:D_SOD-123")["A", "K"] & coupler[1]
    coupler[4, 3] += pin, gnd
    v3 & resistor("10k") & pin & capacitor("10n") & gnd


@subcircuit
def output(number, pin):
    switch = Part("Transistor_FET", "AO3400A", footprint="Package_TO_SOT_SMD:SOT-23")
    drain = Net(f"OUT{number}")
    pin & resistor("100") & switch["G"] & resistor("100k") & gnd
    pin & resistor("1k") & light("yellow") & gnd
    switch["D", "S"] += drain, gnd
    drain & Part("Device", "D_Schottky", value="B5819W", footprint="Diode_SMD:D_SOD-123")["A", "K"] & v12
    terminal(f"OUT {number}", [v12, drain])


@subcircuit
def can_port(tx, rx):
    high, low = Net("CANH"), Net("CANL")
    transceiver = Part("Interface_CAN_LIN", "SN65HVD230", footprint="Package_SO:SOIC-8_3.9x4.9mm_P1.27mm")
    transceiver[1, 4, 3, 2, 7, 6] += tx, rx, v3, gnd, high, low
    transceiver[8] & resistor("10k") & gnd
    leave_open(transceiver)
    v3 & capacitor("100n") & gnd
    high & resistor("120") & low
    terminal("CAN", [high, low, gnd])


@subcircuit
def rs485_port(tx, rx, enable):
    a, b = Net("RS485_A"), Net("RS485_B")
    transceiver = Part("Interface_UART", "MAX3485", footprint="Package_SO:SOIC-8_3.9x4.9mm_P1.27mm")
    transceiver[1, 2, 3, 4, 5, 6, 7, 8] += rx, enable, enable, tx, gnd, a, b, v3
    enable & resistor("10k") & gnd
    v3 & capacitor("100n") & gnd
    v3 & resistor("680") & a & resistor("120") & b & resistor("680") & gnd
    terminal("RS485", [a, b, gnd])


@subcircuit
def memory(sda, scl):
    eeprom = Part("Memory_EEPROM", "24LC256", footprint="Package_SO:SOIC-8_3.9x4.9mm_P1.27mm")
    gnd.connect(eeprom[1, 2, 3, 4, 7])
    eeprom[5, 6, 8] += sda, scl, v3
    v3 & capacitor("100n") & gnd
    v3 & resistor("4k7") & sda
    v3 & resistor("4k7") & scl


v12, v5, v3, vbus, gnd = Net("+12V"), Net("+5V"), Net("+3V3"), Net("VBUS"), Net("GND")
for rail in (v12, v5, vbus, gnd):
    rail.drive = POWER
usb_plus, usb_minus = Net("USB_D+"), Net("USB_D-")
supply()
logic_supply()
mcu = processor()
usb_port(vbus, usb_plus, usb_minus)
mcu["PA11", "PA12"] += usb_minus, usb_plus
vbus & resistor("10k") & mcu["PA9"]
analogue_inputs(mcu["PA0", "PA1", "PA2", "PA3"])
for number, name in enumerate(["PA4", "PA5", "PA6", "PA7"], start=1):
    digital_input(number, mcu[name])
for number, name in enumerate(["PB12", "PB13", "PB14", "PB15"], start=1):
    output(number, mcu[name])
can_port(mcu["PB9"], mcu["PB8"])
rs485_port(mcu["PC10"], mcu["PC11"], mcu["PC12"])
memory(mcu["PB7"], mcu["PB6"])
leave_open(mcu)
