"""An STM32 with a buck converter, eight analogue inputs, eight switched outputs and a row of lights."""
from skidl import *

v12, v3, gnd = Net("+12V"), Net("+3V3"), Net("GND")
for rail in (v12, v3, gnd):
    rail.drive = POWER


def resistor(value):
    return Part("Device", "R", value=value, footprint="Resistor_SMD:R_0603_1608Metric")


def capacitor(value, size="0603_1608"):
    return Part("Device", "C", value=value, footprint=f"Capacitor_SMD:C_{size}Metric")


def header(label, nets):
    size = f"{len(nets):02}"
    part = Part("Connector_Generic", f"Conn_01x{size}", value=label,
                footprint=f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical")
    for number, net in enumerate(nets, start=1):
        part[number] += net


@subcircuit
def supply():
    inlet = Part("Connector", "Screw_Terminal_01x02", value="12V IN",
                 footprint="TerminalBlock_Phoenix:TerminalBlock_Phoenix_MKDS-1,5-2-5.08_1x02_P5.08mm_Horizontal")
    inlet[1] & Part("Device", "Polyfuse", value="1A", footprint="Fuse:Fuse_1812_4532Metric") & v12
    inlet[2] += gnd
    buck = Part("Regulator_Switching", "TPS562200", footprint="Package_TO_SOT_SMD:SOT-23-6")
    buck["VIN", "GND"] += v12, gnd
    v12 & resistor("100k") & buck["EN"]
    v12 & capacitor("10u", "1206_3216") & gnd
    v12 & capacitor("100n") & gnd
    buck["VBST"] & capacitor("100n") & buck["SW"]
    buck["SW"] & Part("Device", "L", value="3.3u", footprint="Inductor_SMD:L_Bourns_SRN6045TA") & v3
    v3 & resistor("33k") & buck["VFB"] & resistor("10k") & gnd
    for _ in range(2):
        v3 & capacitor("22u", "0805_2012") & gnd


@subcircuit
def processor():
    mcu = Part("MCU_ST_STM32F1", "STM32F103RBTx", footprint="Package_QFP:LQFP-64_10x10mm_P0.5mm")
    v3.connect(mcu["VDD"], mcu["VDDA"], mcu["VBAT"])
    gnd.connect(mcu["VSS"], mcu["VSSA"])
    for _ in range(6):
        v3 & capacitor("100n") & gnd
    crystal = Part("Device", "Crystal_GND24", value="8MHz", footprint="Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm")
    mcu[5] & crystal[1] & capacitor("15p") & gnd
    mcu[6] & crystal[3] & capacitor("15p") & gnd
    gnd.connect(crystal[2, 4])
    mcu["NRST"] & capacitor("100n") & gnd
    mcu["BOOT0"] & resistor("10k") & gnd
    swdio, swclk = Net("SWDIO"), Net("SWCLK")
    mcu["PA13", "PA14"] += swdio, swclk
    header("SWD", [v3, swdio, swclk, gnd])
    return mcu


@subcircuit
def inputs(pins):
    nets = [Net(f"AIN{number}") for number in range(8)]
    for net, pin in zip(nets, pins, strict=False):
        net & resistor("33k") & pin & resistor("10k") & gnd
        pin & capacitor("10n") & gnd
    header("INPUTS", [*nets, gnd])


@subcircuit
def output(number, pin):
    switch = Part("Transistor_FET", "AO3400A", footprint="Package_TO_SOT_SMD:SOT-23")
    drain = Net(f"OUT{number}")
    pin & resistor("100") & switch["G"] & resistor("100k") & gnd
    switch["D", "S"] += drain, gnd
    drain & Part("Device", "D_Schottky", value="B5819W", footprint="Diode_SMD:D_SOD-123")["A", "K"] & v12
    socket = Part("Connector_Generic", "Conn_01x02", value=f"OUT {number}",
                  footprint="Connector_JST:JST_XH_B2B-XH-A_1x02_P2.50mm_Vertical")
    socket[1, 2] += v12, drain


@subcircuit
def lights(pins):
    for pin in pins:
        pin & resistor("1k") & Part("Device", "LED", footprint="LED_SMD:LED_0603_1608Metric")["A", "K"] & gnd


supply()
mcu = processor()
inputs([mcu[f"PA{number}"] for number in range(8)])
for number in range(8):
    output(number, mcu[f"PB{number + 8}"])
lights([mcu[f"PC{number}"] for number in range(4, 13)])
for pin in mcu.pins:
    if not pin.is_connected():
        pin += NC
