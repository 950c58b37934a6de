"""Minimal RP2040 microcontroller system: decoupling, QSPI flash, 12 MHz crystal, USB, boot and reset buttons.

- IOVDD, USB_VDD, ADC_AVDD and VREG_VIN take 3.3 V. VREG_VOUT makes the 1.1 V for DVDD. Each supply pin has 100 nF, and
  the regulator 1 uF at each side. TESTEN goes to ground. No pin stands 5 V.
- It has no flash of its own. Holding the flash's select low through 1k at reset starts the USB boot loader.
- USB needs a 12 MHz crystal and 27 ohms in each line. The ABM8-272-T3 wants 10 pF: two 15 pF in series, plus 3 pF
  stray. 1k after XOUT limits its drive.
- `io` maps pin names to nets: "GPIO0" to "GPIO25", "GPIO26/ADC0" to "GPIO29/ADC3", "SWCLK" and "SWDIO".

Keywords: RP2040 microcontroller
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C0402 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0402_1005Metric")
BUTTON = Part("Switch", "SW_Push", dest=TEMPLATE, footprint="Button_Switch_SMD:SW_Push_1P1T_XKB_TS-1187A")
CRYSTAL = Part("Device", "Crystal_GND24", dest=TEMPLATE, footprint="Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm")


@subcircuit
def rp2040(vdd: Net, gnd: Net, dp: Net, dm: Net, io: dict[str, Net]) -> None:
    mcu = Part("MCU_RaspberryPi", "RP2040", footprint="Package_DFN_QFN:QFN-56-1EP_7x7mm_P0.4mm_EP3.2x3.2mm")
    core = Net("+1V1")
    vdd += mcu["IOVDD"], mcu["USB_VDD"], mcu["ADC_AVDD"], mcu["VREG_VIN"]
    core += mcu["VREG_VOUT"], mcu["DVDD"]
    gnd += mcu["GND"], mcu["TESTEN"]
    for rail, count in ((vdd, 7), (core, 2)):
        rail & C0402(value="1uF 10V") & gnd
        for _ in range(count):
            rail & C0402(value="100nF 16V") & gnd

    flash = Part("Memory_Flash", "W25Q16JVSS", footprint="Package_SO:SOIC-8_5.3x5.3mm_P1.27mm")
    vdd += flash["VCC"]
    gnd += flash["GND"]
    vdd & C0402(value="100nF 16V") & gnd
    for name, number in {"SCLK": 6, "SD0": 5, "SD1": 2, "SD2": 3, "SD3": 7}.items():
        Net(f"QSPI_{name}") & mcu[f"QSPI_{name}"] & flash[number]
    select = Net("QSPI_SS")
    select += mcu["~{QSPI_SS}"], flash["~{CS}"]
    vdd & R(value="10k") & select & R(value="1k") & BUTTON(value="BOOT") & gnd
    vdd & R(value="10k") & mcu["RUN"] & BUTTON(value="RESET") & gnd

    crystal = CRYSTAL(value="12MHz 10pF", MPN="ABM8-272-T3")
    mcu["XIN"] & crystal[1] & C0402(value="15pF 50V") & gnd
    mcu["XOUT"] & R(value="1k") & crystal[3] & C0402(value="15pF 50V") & gnd
    gnd += crystal[2, 4]

    dp & R(value="27") & mcu["USB_DP"]
    dm & R(value="27") & mcu["USB_DM"]
    for name, net in io.items():
        mcu[name] += net
    for pin in mcu.pins:
        if pin.name.startswith(("GPIO", "SW")) and not pin.is_connected():
            pin += NC


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, gnd, dp, dm = Net("+3V3"), Net("GND"), Net("USB_D+"), Net("USB_D-")
    gpio = {f"GPIO{n}": Net(f"GPIO{n}") for n in range(8)}
    swd = {name: Net(name) for name in ("SWCLK", "SWDIO")}
    rp2040(v3v3, gnd, dp, dm, gpio | swd)
    header("3V3 IN", v3v3, gnd)
    header("USB", dm, dp, gnd)
    header("GPIO", *gpio.values(), gnd)
    header("SWD", swd["SWCLK"], gnd, swd["SWDIO"])
    ERC()
    generate_netlist()
