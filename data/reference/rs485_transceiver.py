"""Half-duplex RS-485 (Modbus, DMX) transceiver with termination and surge protection: THVD1400.

- Supply 3 V to 5.5 V, up to 500 kbit/s. The microcontroller's TX goes to DI and its RX to RO.
- DE and RE are joined: high sends, low listens. 10k keeps it listening at start-up, and 10k holds RO high while it
  sends.
- It reads an idle, open or shorted bus as high, so it needs no bias resistors. Older parts such as the MAX485 do.
- Only the two ends of the bus have 120 ohms. The SM712 clamps at the bus's range of -7 V to 12 V.

Keywords: RS485, Modbus, DMX
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


@subcircuit
def rs485_transceiver(vcc: Net, gnd: Net, tx: Net, rx: Net, send: Net, a: Net, b: Net, terminated: bool = True) -> None:
    transceiver = Part("Interface_UART", "THVD1400D", footprint="Package_SO:SOIC-8_3.9x4.9mm_P1.27mm")
    tvs = Part("Diode", "SM712_SOT23", value="SM712", footprint="Package_TO_SOT_SMD:SOT-23")
    transceiver["VCC", "DI", "RO"] += vcc, tx, rx
    gnd += transceiver["GND"], tvs[3]
    send += transceiver["DE"], transceiver["~{RE}"]
    a += transceiver["A"], tvs[1]
    b += transceiver["B"], tvs[2]
    vcc & C(value="100nF 16V") & gnd
    send & R(value="10k") & gnd
    vcc & R(value="10k") & rx
    if terminated:
        a & R(value="120", footprint="Resistor_SMD:R_1206_3216Metric") & b


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    def terminal(label: str, *nets: Net) -> None:
        count = len(nets)
        name = f"TerminalBlock_Phoenix_MKDS-1,5-{count}-5.08_1x0{count}_P5.08mm_Horizontal"
        part = Part("Connector", f"Screw_Terminal_01x0{count}", value=label, footprint=f"TerminalBlock_Phoenix:{name}")
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, gnd, a, b = Net("+3V3"), Net("GND"), Net("RS485_A"), Net("RS485_B")
    tx, rx, send = Net("UART_TX"), Net("UART_RX"), Net("SEND")
    rs485_transceiver(v3v3, gnd, tx, rx, send, a, b)
    header("HOST", v3v3, tx, rx, send, gnd)
    terminal("RS-485", a, b, gnd)
    ERC()
    generate_netlist()
