"""Minimal ESP32 Wi-Fi and Bluetooth microcontroller system: the ESP32-C3-WROOM-02 module, programmed over USB.

- Supply 3.0 V to 3.6 V, able to give 500 mA: transmitting peaks at about 350 mA. 10 uF and 100 nF at the pin. No pin
  stands 5 V.
- EN must rise after the supply: 10k and 1 uF.
- Straps at reset: IO2 and IO8 high; IO9 high to run and low for the boot loader. Put no capacitor on IO9.
- USB is built in: IO18 is D- and IO19 is D+. The antenna must overhang the board's edge or have no copper under it.
- `io` maps pin names to nets: "IO0" to "IO10", "IO20/RXD" and "IO21/TXD".

Keywords: ESP32, ESP32 module
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
C0805 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0805_2012Metric")
BUTTON = Part("Switch", "SW_Push", dest=TEMPLATE, footprint="Button_Switch_SMD:SW_Push_1P1T_XKB_TS-1187A")


@subcircuit
def esp32_c3(vdd: Net, gnd: Net, dp: Net, dm: Net, io: dict[str, Net]) -> None:
    module = Part("RF_Module", "ESP32-C3-WROOM-02", footprint="RF_Module:ESP32-C3-WROOM-02")
    vdd += module["3V3"]
    gnd += module["GND"]
    vdd & C0805(value="22uF 10V") & gnd
    vdd & C(value="100nF 16V") & gnd

    vdd & R(value="10k") & module["EN"] & C(value="1uF 16V") & gnd
    module["EN"] & BUTTON(value="RESET") & gnd
    for strap in ("IO2", "IO8", "IO9"):
        vdd & R(value="10k") & module[strap]
    module["IO9"] & BUTTON(value="BOOT") & gnd

    dm += module["IO18"]
    dp += module["IO19"]
    for name, net in io.items():
        module[name] += net
    for pin in module.pins:
        if pin.name.startswith("IO") and not pin.is_connected():
            pin += NC


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, gnd, dp, dm = Net("+3V3"), Net("GND"), Net("USB_D+"), Net("USB_D-")
    gpio = {f"IO{n}": Net(f"IO{n}") for n in (0, 1, 3, 4, 5, 6, 7, 10)}
    esp32_c3(v3v3, gnd, dp, dm, gpio)
    header("3V3 IN", v3v3, gnd)
    header("USB", dm, dp, gnd)
    header("GPIO", *gpio.values(), gnd)
    ERC()
    generate_netlist()
