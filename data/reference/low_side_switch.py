"""Low-side MOSFET switch that lets a GPIO drive a relay coil, solenoid, fan, motor, buzzer or LED strip: AO3400A.

- 30 V, under 50 milliohms with 2.5 V on the gate, so 3.3 V logic is enough. Good for 2 A and supplies to 24 V.
- The load lies between the supply and the drain. 100k holds the gate low while the controller starts.
- An inductive load needs the flyback diode, cathode to the supply, rated for the load's current.

Keywords: low side, relay, solenoid, fan, MOSFET switch, flyback diode
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C1206 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_1206_3216Metric")


@subcircuit
def low_side_switch(control: Net, load: Net, supply: Net, gnd: Net, inductive: bool = True) -> None:
    fet = Part("Transistor_FET", "AO3400A", footprint="Package_TO_SOT_SMD:SOT-23")
    control & R(value="100") & fet["G"] & R(value="100k") & gnd
    load += fet["D"]
    gnd += fet["S"]
    if inductive:
        load & Part("Diode", "SS34", footprint="Diode_SMD:D_SMA")["A", "K"] & supply
    supply & C1206(value="10uF 50V") & gnd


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

    control, load, v12, gnd = Net("LOAD_ON"), Net("LOAD_LOW"), Net("+12V"), Net("GND")
    low_side_switch(control, load, v12, gnd)
    header("CONTROL", control, gnd)
    terminal("12V IN", v12, gnd)
    terminal("LOAD", v12, load)
    ERC()
    generate_netlist()
