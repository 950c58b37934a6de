"""CAN bus transceiver with split termination and ESD protection: TJA1051T/3.

- VCC takes 4.5 V to 5.5 V, up to 70 mA. VIO (2.8 V to 5.5 V) takes the microcontroller's supply and sets the logic
  level.
- The lines are not crossed: the controller's CAN TX goes to TXD and its CAN RX to RXD. S low is normal, high is
  listen-only.
- Only the two ends of the bus are terminated, each with 120 ohms: here two halves with 4.7 nF from the middle to
  ground.

Keywords: CAN bus, CAN interface, CAN FD
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


@subcircuit
def can_transceiver(
    v5: Net, vio: Net, gnd: Net, tx: Net, rx: Net, high: Net, low: Net, terminated: bool = True
) -> None:
    transceiver = Part("Interface_CAN_LIN", "TJA1051T-3", footprint="Package_SO:SOIC-8_3.9x4.9mm_P1.27mm")
    esd = Part("Power_Protection", "NUP2105L", footprint="Package_TO_SOT_SMD:SOT-23")
    transceiver["VCC", "VIO", "TXD", "RXD"] += v5, vio, tx, rx
    gnd += transceiver["GND"], transceiver["S"], esd[3]
    high += transceiver["CANH"], esd[1]
    low += transceiver["CANL"], esd[2]
    v5 & C(value="100nF 16V") & gnd
    vio & C(value="100nF 16V") & gnd
    if terminated:
        middle = Net()
        for line in (high, low):
            line & R(value="60.4", footprint="Resistor_SMD:R_1206_3216Metric") & middle
        middle & C(value="4.7nF 50V") & gnd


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

    v5, v3v3, gnd = Net("+5V"), Net("+3V3"), Net("GND")
    tx, rx, high, low = Net("CAN_TX"), Net("CAN_RX"), Net("CANH"), Net("CANL")
    can_transceiver(v5, v3v3, gnd, tx, rx, high, low)
    header("HOST", v5, v3v3, tx, rx, gnd)
    terminal("CAN", high, low, gnd)
    ERC()
    generate_netlist()
