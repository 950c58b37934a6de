"""High-side load switch that lets a GPIO turn a supply rail on: AO3401A, driven by a BSS138.

- A high level on `enable` pulls the P-channel gate down. Both transistors are held off while the controller starts.
- The AO3401A stands 30 V, but only 12 V on its gate, and wants at least 2.5 V there. Above 10 V the divider halves the
  gate voltage, which serves up to 20 V. Good for 2 A.
- The capacitor from gate to source slows the turn-on and so softens the inrush.

Keywords: high side switch, load switch, power gating
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")
C1206 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_1206_3216Metric")


@subcircuit
def high_side_switch(vin: Net, vout: Net, enable: Net, gnd: Net, max_volts: float = 12.0) -> None:
    switch = Part("Transistor_FET", "AO3401A", footprint="Package_TO_SOT_SMD:SOT-23")
    driver = Part("Transistor_FET", "BSS138", footprint="Package_TO_SOT_SMD:SOT-23")
    vin += switch["S"]
    vout += switch["D"]
    gnd += driver["S"]
    vin & R(value="47k") & switch["G"] & R(value="47k" if max_volts > 10 else "4.7k") & driver["D"]
    vin & C(value="100nF 50V") & switch["G"]
    enable & R(value="1k") & driver["G"] & R(value="100k") & gnd
    vin & C1206(value="10uF 50V") & gnd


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

    v12, switched, enable, gnd = Net("+12V"), Net("VOUT"), Net("LOAD_ON"), Net("GND")
    high_side_switch(v12, switched, enable, gnd)
    header("CONTROL", enable, gnd)
    terminal("12V IN", v12, gnd)
    terminal("LOAD", switched, gnd)
    ERC()
    generate_netlist()
