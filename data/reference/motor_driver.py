"""H-bridge driver for one brushed DC motor, with a current limit: DRV8871.

- Supply 6.5 V to 45 V, 3.6 A peak. IN1 and IN2 take 3.3 V or 5 V logic and PWM, and are pulled low inside; both low is
  sleep.
- Current limit = 64 V / Rilim in kilohms, with Rilim at least 15k. It needs no sense resistor and no flyback diodes.
- VM needs 100 nF and a bulk capacitor. The exposed pad goes to ground, and carries the heat: 0.57 ohms * I squared.

Keywords: H-bridge, DC motor
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def motor_driver(vm: Net, gnd: Net, in1: Net, in2: Net, out1: Net, out2: Net, limit_amps: float = 2.0) -> None:
    footprint = "Package_SO:Texas_HTSOP-8-1EP_3.9x4.9mm_P1.27mm_EP2.95x4.9mm_Mask2.4x3.1mm_ThermalVias"
    driver = Part("Driver_Motor", "DRV8871DDA", footprint=footprint)
    bulk = Part("Device", "C_Polarized", value="100uF 50V", footprint="Capacitor_SMD:CP_Elec_8x10")
    vm += driver["VM"], bulk[1]
    gnd += driver["GND"], bulk[2]
    driver["IN1", "IN2", "OUT1", "OUT2"] += in1, in2, out1, out2
    driver["ILIM"] & R(value=e96(64 / limit_amps)) & gnd
    vm & C(value="100nF 50V") & gnd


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

    v12, gnd = Net("+12V"), Net("GND")
    in1, in2, out1, out2 = Net("IN1"), Net("IN2"), Net("MOTOR_A"), Net("MOTOR_B")
    motor_driver(v12, gnd, in1, in2, out1, out2)
    header("CONTROL", in1, in2, gnd)
    terminal("12V IN", v12, gnd)
    terminal("MOTOR", out1, out2)
    ERC()
    generate_netlist()
