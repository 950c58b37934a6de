"""Minimal STM32 microcontroller system: STM32F103C8 with decoupling, 8 MHz crystal, reset, BOOT0 and SWD.

- Supply 2.0 V to 3.6 V. Each VDD pin has 100 nF and one also 4.7 uF; VDDA has 1 uF and 10 nF. VBAT joins VDD if there
  is no cell.
- NRST is pulled up inside and wants 100 nF. BOOT0 must be low to run from flash; PB2 (BOOT1) low lets BOOT0 start the
  UART loader.
- The crystal goes on PD0 and PD1. Each capacitor = 2 * (load capacitance - 5 pF stray).
- SWDIO is PA13 and SWCLK PA14. USB is PA11 (D-) and PA12 (D+), and this family needs 1.5k from D+ to 3.3 V.
- `io` maps pin names such as "PA9" to nets. Other STM32 families differ: look for VCAP pins, which need their own
  capacitors.

Keywords: STM32, STM32 microcontroller
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
LED = Part("Device", "LED", dest=TEMPLATE, footprint="LED_SMD:LED_0603_1608Metric")
BUTTON = Part("Switch", "SW_Push", dest=TEMPLATE, footprint="Button_Switch_SMD:SW_Push_1P1T_XKB_TS-1187A")
CRYSTAL = Part("Device", "Crystal_GND24", dest=TEMPLATE, footprint="Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm")


@subcircuit
def stm32f103(vdd: Net, gnd: Net, reset: Net, io: dict[str, Net], load_picofarads: int = 10) -> None:
    mcu = Part("MCU_ST_STM32F1", "STM32F103C8Tx", value="STM32F103C8T6", footprint="Package_QFP:LQFP-48_7x7mm_P0.5mm")
    vdd += mcu["VDD"], mcu["VDDA"], mcu["VBAT"]
    gnd += mcu["VSS"], mcu["VSSA"]
    for value in ("100nF 16V", "100nF 16V", "100nF 16V", "100nF 16V", "10nF 50V", "1uF 16V", "4.7uF 10V"):
        vdd & C(value=value) & gnd

    reset += mcu["NRST"]
    reset & C(value="100nF 16V") & gnd
    reset & BUTTON(value="RESET") & gnd
    mcu["BOOT0"] & R(value="10k") & gnd
    mcu["PB2"] & R(value="10k") & gnd

    crystal = CRYSTAL(value=f"8MHz {load_picofarads}pF")
    for name, number in (("PD0", 1), ("PD1", 3)):
        mcu[name] & crystal[number] & C(value=f"{2 * (load_picofarads - 5)}pF 50V") & gnd
    gnd += crystal[2, 4]

    for name, net in io.items():
        mcu[name] += net
    for pin in mcu.pins:
        if pin.name.startswith("P") and not pin.is_connected():
            pin += NC


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, gnd, reset = Net("+3V3"), Net("GND"), Net("NRST")
    port = {f"PA{n}": Net(f"PA{n}") for n in range(8)}
    swdio, swclk, led = Net("SWDIO"), Net("SWCLK"), Net("STATUS")
    stm32f103(v3v3, gnd, reset, port | {"PA13": swdio, "PA14": swclk, "PB12": led})
    led & R(value="1k") & LED(value="red")["A", "K"] & gnd
    header("SWD", v3v3, swclk, gnd, swdio, reset)
    header("PORT A", *port.values(), gnd)
    ERC()
    generate_netlist()
