"""Minimal AVR microcontroller system, as on an Arduino: ATmega328P with decoupling, crystal, reset and ISP header.

- Supply 1.8 V to 5.5 V, but 16 MHz needs 4.5 V; at 3.3 V use 8 MHz. AVCC must be supplied even without the ADC.
- Each supply pin has 100 nF. AREF has 100 nF to ground and is not tied to the supply, which would short the inner
  reference.
- RESET has a 10k pull-up. Each crystal capacitor = 2 * (load capacitance - 3 pF stray).
- Programming uses PB3 (MOSI), PB4 (MISO) and PB5 (SCK). The UART is PD0 (RX) and PD1 (TX); I2C is PC4 (SDA) and PC5
  (SCL).
- `io` maps pin names such as "PD2" to nets.

Keywords: ATmega, AVR, Arduino
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
LED = Part("Device", "LED", dest=TEMPLATE, footprint="LED_SMD:LED_0603_1608Metric")
BUTTON = Part("Switch", "SW_Push", dest=TEMPLATE, footprint="Button_Switch_SMD:SW_Push_1P1T_XKB_TS-1187A")
CRYSTAL = Part("Device", "Crystal_GND24", dest=TEMPLATE, footprint="Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm")


@subcircuit
def atmega328p(vcc: Net, gnd: Net, io: dict[str, Net], megahertz: int = 16) -> None:
    footprint = "Package_QFP:TQFP-32_7x7mm_P0.8mm"
    mcu = Part("MCU_Microchip_ATmega", "ATmega328P-A", value="ATmega328P-AU", footprint=footprint)
    vcc += mcu["VCC"], mcu["AVCC"]
    gnd += mcu["GND"]
    for value in ("100nF 16V", "100nF 16V", "100nF 16V", "4.7uF 10V"):
        vcc & C(value=value) & gnd
    mcu["AREF"] & C(value="100nF 16V") & gnd

    reset = Net("RESET")
    reset += mcu["~{RESET}/PC6"]
    vcc & R(value="10k") & reset & BUTTON(value="RESET") & gnd

    crystal = CRYSTAL(value=f"{megahertz}MHz 12pF")
    mcu["XTAL1/PB6"] & crystal[1] & C(value="18pF 50V") & gnd
    mcu["XTAL2/PB7"] & crystal[3] & C(value="18pF 50V") & gnd
    gnd += crystal[2, 4]

    isp = Part("Connector", "AVR-ISP-6", footprint="Connector_PinHeader_2.54mm:PinHeader_2x03_P2.54mm_Vertical")
    isp["MOSI", "MISO", "SCK"] += mcu["PB3", "PB4", "PB5"]
    isp["VCC", "GND", "~{RST}"] += vcc, gnd, reset

    for name, net in io.items():
        mcu[name] += net
    for pin in mcu.pins:
        if pin.name.startswith(("P", "ADC")) and not pin.is_connected():
            pin += NC


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, gnd, led = Net("+5V"), Net("GND"), Net("STATUS")
    port = {f"PD{n}": Net(f"PD{n}") for n in range(8)}
    atmega328p(v5, gnd, port | {"PB0": led})
    led & R(value="1k") & LED(value="red")["A", "K"] & gnd
    header("5V IN", v5, gnd)
    header("PORT D", *port.values(), gnd)
    ERC()
    generate_netlist()
