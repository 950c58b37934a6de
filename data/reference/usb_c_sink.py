"""USB-C receptacle that takes 5 V power as a sink, with ESD protection on the USB 2.0 data pair.

- A source turns VBUS on only when it sees 5.1k from CC to ground. CC1 and CC2 need one each: a shared one fails with
  marked cables. With no reading of CC, draw no more than 500 mA.
- A device may put at most 10 uF directly on VBUS.
- The plug turns over, so both D+ contacts are joined, and both D- contacts.
- USBLC6-2SC6: pins 1 and 6 are one line, 3 and 4 the other. For power only, pass no data nets.

Keywords: USB-C, Type-C, USB connector, USB input, USB port, USB power
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C0805 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0805_2012Metric")


@subcircuit
def usb_c_sink(vbus: Net, gnd: Net, dp: Net | None = None, dm: Net | None = None) -> None:
    footprint = "Connector_USB:USB_C_Receptacle_HRO_TYPE-C-31-M-12"
    socket = Part("Connector", "USB_C_Receptacle_USB2.0_16P", value="USB-C", footprint=footprint)
    vbus += socket["VBUS"]
    gnd += socket["GND"], socket["SHIELD"]
    socket["CC1"] & R(value="5.1k") & gnd
    socket["CC2"] & R(value="5.1k") & gnd
    socket["SBU1", "SBU2"] += NC
    vbus & C0805(value="4.7uF 16V") & gnd
    if dp is None or dm is None:
        socket["A6", "B6", "A7", "B7"] += NC
        return
    esd = Part("Power_Protection", "USBLC6-2SC6", footprint="Package_TO_SOT_SMD:SOT-23-6")
    dp += socket["A6", "B6"], esd[3, 4]
    dm += socket["A7", "B7"], esd[1, 6]
    vbus += esd["VBUS"]
    gnd += esd["GND"]


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    vbus, gnd, dp, dm = Net("VBUS"), Net("GND"), Net("USB_D+"), Net("USB_D-")
    usb_c_sink(vbus, gnd, dp, dm)
    header("USB", vbus, dm, dp, gnd)
    ERC()
    generate_netlist()
