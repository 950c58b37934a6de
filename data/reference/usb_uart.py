"""USB to UART serial bridge with 3.3 V logic: CP2102N.

- With VREGIN and VDD both on the board's 3.3 V, its own regulator is unused. It draws about 10 mA and needs no crystal.
- The VBUS pin only senses the cable and must stay below VDD + 2.5 V, so it sits on a divider of 22.1k and 47.5k.
- RST wants 1k to VDD. The data lines need no resistors.
- The names are the bridge's own: its TXD goes to the microcontroller's RX, and its RXD to the microcontroller's TX.

Keywords: USB serial, USB to UART, USB to serial, UART bridge, serial bridge
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


@subcircuit
def usb_uart(vdd: Net, gnd: Net, vbus: Net, dp: Net, dm: Net, to_mcu_rx: Net, from_mcu_tx: Net) -> None:
    footprint = "Package_DFN_QFN:SiliconLabs_QFN-20-1EP_3x3mm_P0.5mm_EP1.8x1.8mm"
    bridge = Part("Interface_USB", "CP2102N-Axx-xQFN20", value="CP2102N-A02-GQFN20", footprint=footprint)
    vdd += bridge["VDD"], bridge["VREGIN"]
    gnd += bridge["GND"]
    vdd & C(value="4.7uF 10V") & gnd
    vdd & C(value="100nF 16V") & gnd
    vbus & R(value="22.1k") & bridge["VBUS"] & R(value="47.5k") & gnd
    vdd & R(value="1k") & bridge["~{RST}"]
    bridge["D+", "D-", "TXD", "RXD"] += dp, dm, to_mcu_rx, from_mcu_tx
    bridge[1, 2, 11, 13, 14, 15, 16, 19, 20] += NC


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, gnd, vbus, dp, dm = Net("+3V3"), Net("GND"), Net("VBUS"), Net("USB_D+"), Net("USB_D-")
    txd, rxd = Net("TXD"), Net("RXD")
    usb_uart(v3v3, gnd, vbus, dp, dm, txd, rxd)
    header("USB", vbus, dm, dp, gnd)
    header("UART", v3v3, txd, rxd, gnd)
    ERC()
    generate_netlist()
