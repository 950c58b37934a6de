"""Two motor drivers with exposed pads."""
from skidl import *

supply, gnd = Net("+24V"), Net("GND")
supply.drive = gnd.drive = POWER


def terminal(label, nets):
    part = Part("Connector", "Screw_Terminal_01x02", value=label,
                footprint="TerminalBlock_Phoenix:TerminalBlock_Phoenix_MKDS-1,5-2-5.08_1x02_P5.08mm_Horizontal")
    part[1, 2] += nets


@subcircuit
def bridge(name, inputs):
    land = "Package_SO:Texas_HTSOP-8-1EP_3.9x4.9mm_P1.27mm_EP2.95x4.9mm_Mask2.4x3.1mm_ThermalVias"
    driver = Part("Driver_Motor", "DRV8871DDA", footprint=land)
    outputs = [Net(f"{name}_A"), Net(f"{name}_B")]
    supply.connect(driver["VM"])
    gnd.connect(driver["GND"])
    driver["IN1", "IN2", "OUT1", "OUT2"] += [*inputs, *outputs]
    driver["ILIM"] & Part("Device", "R", value="21k", footprint="Resistor_SMD:R_0603_1608Metric") & gnd
    supply & Part("Device", "C", value="100n 50V", footprint="Capacitor_SMD:C_0603_1608Metric") & gnd
    supply & Part("Device", "C_Polarized", value="100u 50V", footprint="Capacitor_SMD:CP_Elec_8x10") & gnd
    terminal(name, outputs)


controls = [Net(name) for name in ("L1", "L2", "R1", "R2")]
bridge("LEFT", controls[:2])
bridge("RIGHT", controls[2:])
terminal("24V IN", [supply, gnd])
header = Part("Connector_Generic", "Conn_01x05", value="CONTROL",
              footprint="Connector_PinHeader_2.54mm:PinHeader_1x05_P2.54mm_Vertical")
header[1, 2, 3, 4, 5] += [*controls, gnd]
