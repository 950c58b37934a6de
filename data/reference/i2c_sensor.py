"""I2C sensor with the bus's pull-ups: BME280 for temperature, humidity and pressure.

- Supply 1.71 V to 3.6 V, with 100 nF on VDD and on VDDIO. It sleeps at 0.1 uA. No pin stands 5 V.
- CSB high selects I2C. SDI is SDA and SCK is SCL. SDO must not float: low gives address 0x76, high 0x77.
- A bus has one pair of pull-ups, at least (V - 0.4 V) / 3 mA and at most rise time / (0.85 * bus capacitance). 4.7k
  serves 75 pF at 400 kHz.

Keywords: I2C pull-ups, humidity sensor, pressure sensor
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


@subcircuit
def i2c_sensor(vdd: Net, gnd: Net, sda: Net, scl: Net, address: int = 0x76, pull_ups: bool = True) -> None:
    sensor = Part("Sensor", "BME280", footprint="Package_LGA:Bosch_LGA-8_2.5x2.5mm_P0.65mm_ClockwisePinNumbering")
    vdd += sensor["VDD"], sensor["VDDIO"], sensor["CSB"]
    gnd += sensor["GND"]
    sensor["SDI", "SCK"] += sda, scl
    sensor["SDO"] & R(value="10k") & (gnd if address == 0x76 else vdd)
    for _ in range(2):
        vdd & C(value="100nF 16V") & gnd
    if pull_ups:
        vdd & R(value="4.7k") & sda
        vdd & R(value="4.7k") & scl


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, gnd, sda, scl = Net("+3V3"), Net("GND"), Net("SDA"), Net("SCL")
    i2c_sensor(v3v3, gnd, sda, scl)
    header("I2C", gnd, v3v3, sda, scl)
    ERC()
    generate_netlist()
