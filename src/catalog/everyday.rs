//! What engineers mean when they do not say: the plain symbol for a kind of part, its usual footprint, and which of
//! many similar parts are widely stocked.

use super::query::{Term, listed};
use super::words;

/// A symbol that stands for any value and package.
pub struct Generic {
    /// A pattern for its id.
    pub symbol: &'static str,
    /// Any of these terms asks for it.
    pub called: &'static str,
    /// These may come with them and change nothing.
    pub qualified: &'static str,
    /// Patterns for its usual footprints, best first.
    pub footprints: &'static str,
}

const fn generic(
    symbol: &'static str,
    called: &'static str,
    qualified: &'static str,
    footprints: &'static str,
) -> Generic {
    Generic { symbol, called, qualified, footprints }
}

const CONNECTOR: &str = "pin male female socket single dual double row ph xh sh gh vh molex kk picoblade box shrouded \
    stemma qt fpc ffc breakout gpio io uart i2c spi debug programming swd battery power input output wire board \
    servo fan";
const SINGLE_ROW: &str = "Connector_PinHeader_2.54mm:*_1x*_Vertical Connector_PinSocket_2.54mm:*_1x*_Vertical \
    Connector_PinHeader_2.54mm:*_1x* Connector_JST:*_1x*";
const DOUBLE_ROW: &str = "Connector_PinHeader_2.54mm:*_2x*_Vertical Connector_PinSocket_2.54mm:*_2x*_Vertical \
    Connector_PinHeader_*_2x* Connector_IDC:*_2x*";
const USB: &str = "usb connector receptacle socket port female jack";
const CRYSTAL: &str = "quartz resonator watch load ppm";
const DIODES: &str = "Diode_SMD:D_SOD-123 Diode_SMD:D_SMA Diode_SMD:D_S* Diode_*:D_*";
const SOT_23: &str = "Package_TO_SOT_SMD:SOT-23 Package_TO_SOT_*";

pub const GENERICS: &[Generic] = &[
    generic(
        "Device:R",
        "resistor pullup pulldown shunt",
        "pull up down current currentsense limiting limit series sense feedback divider termination gate precision chip \
         thick thin film power",
        "Resistor_SMD:R_0603_1608Metric Resistor_SMD:R_????_*Metric Resistor_THT:R_Axial_DIN0207*P10.16mm_H*",
    ),
    generic(
        "Device:C",
        "capacitor mlcc",
        "ceramic decoupling bypass x7r x5r c0g np0 filter load input output coupling bootstrap unpolarized",
        "Capacitor_SMD:C_0603_1608Metric Capacitor_SMD:C_????_*Metric Capacitor_THT:C_Disc_D5*",
    ),
    generic(
        "Device:C",
        "film polyester polypropylene mkt mkp",
        "capacitor box metallized x2 y2 safety audio coupling snubber",
        "Capacitor_THT:C_Rect_L7.2mm_W2.5mm_P5.00mm Capacitor_THT:C_Rect_*",
    ),
    generic(
        "Device:R_Pack0?",
        "resistorarray",
        "isolated pullup pulldown",
        "Resistor_SMD:R_Array_Convex_4x0603 Resistor_SMD:R_Array_*",
    ),
    generic(
        "Device:C_Polarized",
        "electrolytic tantalum polarized polarised bulk supercapacitor polymer",
        "capacitor aluminium aluminum low esr input output",
        "Capacitor_SMD:CP_Elec_6.3x7.7 Capacitor_SMD:CP_Elec_* Capacitor_Tantalum_SMD:CP_EIA-3528-21* \
         Capacitor_THT:CP_Radial_D6.3mm*",
    ),
    generic(
        "Device:L",
        "inductor coil",
        "power shielded buck boost saturation wirewound",
        "Inductor_SMD:L_Bourns_SRN6045TA Inductor_SMD:L_Bourns-SRN4018 Inductor_SMD:L_????_*Metric Inductor_SMD:*",
    ),
    generic(
        "Device:FerriteBead",
        "ferrite bead",
        "filter emi",
        "Inductor_SMD:L_0603_1608Metric Inductor_SMD:L_????_*Metric",
    ),
    generic(
        "Device:LED",
        "led",
        "red green blue yellow white amber orange ir indicator status power light emitting diode",
        "LED_SMD:LED_0603_1608Metric LED_SMD:LED_????_*Metric LED_THT:LED_D?.0mm",
    ),
    generic(
        "Device:D",
        "diode",
        "rectifier signal small switching flyback freewheeling general purpose silicon",
        DIODES,
    ),
    generic(
        "Device:D_Schottky",
        "schottky",
        "diode rectifier barrier flyback catch freewheeling reverse polarity power",
        DIODES,
    ),
    generic("Device:D_Zener", "zener", "diode clamp", DIODES),
    generic("Device:D_TVS", "tvs", "diode bidirectional surge protection", DIODES),
    generic("Device:Fuse", "fuse", "fast slow blow", "Fuse:Fuse_1206_3216Metric Fuse:Fuse_????_*Metric"),
    generic(
        "Device:Fuse",
        "fuseholder cartridge",
        "fuse holder clip glass",
        "Fuse:Fuseholder_Cylinder-5x20mm_*_Open Fuse:Fuseholder*",
    ),
    generic("Device:Polyfuse", "polyfuse ptc", "fuse hold", "Fuse:Fuse_1206_3216Metric Fuse:Fuse_????_*Metric Fuse:*"),
    generic("Device:Crystal", "crystal", CRYSTAL, "Crystal:Crystal_SMD_HC49-SD Crystal:Crystal_SMD_????-2Pin_*mm"),
    generic(
        "Device:Crystal_GND24",
        "crystal",
        CRYSTAL,
        "Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm Crystal:Crystal_SMD_????-4Pin_*mm",
    ),
    generic("Device:Thermistor_NTC", "ntc thermistor", "temperature sensor", "Resistor_SMD:R_0603_1608Metric"),
    generic(
        "Device:R_Potentiometer",
        "potentiometer",
        "linear log rotary volume",
        "Potentiometer_THT:*RK09K_Single_Vertical",
    ),
    generic("Device:R_Potentiometer_Trim", "trimmer", "potentiometer multi turn", "Potentiometer_SMD:*3314J_Vertical"),
    generic("Device:R_Photo", "ldr", "light dependent resistor sensor", "OptoDevice:R_LDR_*"),
    generic(
        "Device:Buzzer",
        "buzzer beeper sounder",
        "piezo magnetic active passive",
        "Buzzer_Beeper:Buzzer_12x9.5RM7.6",
    ),
    generic(
        "Device:Battery_Cell",
        "holder coin cr2032 18650 aa aaa",
        "battery cell",
        "Battery:BatteryHolder_Keystone_1060_1x2032 Battery:BatteryHolder_*",
    ),
    generic("Device:Battery", "batteryclip", "battery holder clip snap connector", "Battery:BatteryHolder_*PP3"),
    generic(
        "Device:RotaryEncoder_Switch",
        "rotary",
        "encoder switch pushbutton push incremental quadrature",
        "Rotary_Encoder:RotaryEncoder_Alps_EC11E-Switch_Vertical_H20mm",
    ),
    generic(
        "Switch:SW_Push",
        "pushbutton",
        "switch push reset boot user normally open spst",
        "Button_Switch_SMD:SW_Push_1P1T_XKB_TS-1187A Button_Switch_SMD:SW_SPST_PTS645* Button_Switch_THT:SW_PUSH_6mm \
         Button_Switch_*:SW_Push* Button_Switch_*:SW_SPST*",
    ),
    generic(
        "Switch:SW_SPDT",
        "slide toggle spdt",
        "switch power on off",
        "Button_Switch_SMD:SW_SPDT_PCM12 Button_Switch_*SPDT*",
    ),
    generic("Switch:SW_DIP_x??", "dipswitch", "switch dip", "Button_Switch_SMD:SW_DIP_*"),
    generic("Connector_Generic:Conn_01x??", "header connector jst qwiic grove", CONNECTOR, SINGLE_ROW),
    generic("Connector_Generic:Conn_02x??_Odd_Even", "header connector idc", CONNECTOR, DOUBLE_ROW),
    generic(
        "Connector:Screw_Terminal_01x??",
        "screw terminalblock",
        "terminal block connector power input output",
        "TerminalBlock_Phoenix:*MKDS-1,5-*5.08* TerminalBlock_Phoenix:*Horizontal",
    ),
    generic(
        "Connector:USB_C_Receptacle_USB2.0_16P",
        "usbc",
        USB,
        "Connector_USB:USB_C_Receptacle_HRO_TYPE-C-31-M-12 Connector_USB:USB_C_Receptacle_GCT_USB4105*",
    ),
    generic(
        "Connector:Conn_ARM_JTAG_SWD_10",
        "swd jtag",
        "debug programming arm cortex",
        "Connector_PinHeader_1.27mm:PinHeader_2x05_P1.27mm_Vertical*",
    ),
    generic(
        "Connector:USB_B_Micro",
        "microusb",
        USB,
        "Connector_USB:USB_Micro-B_Molex-105017-0001 Connector_USB:USB_Micro-B_*",
    ),
    generic("Connector:USB_A", "usba", USB, "Connector_USB:USB_A_Molex_67643_Horizontal Connector_USB:USB_A_*"),
    generic("Connector:USB_B", "usbb", USB, "Connector_USB:USB_B_*"),
    generic(
        "Connector_Generic:Conn_01x01",
        "banana",
        "jack socket connector binding post",
        "Connector:Banana_Jack_1Pin",
    ),
    generic("Connector:USB_B_Mini", "miniusb", USB, "Connector_USB:USB_Mini-B_*"),
    generic(
        "Connector:Barrel_Jack_Switch",
        "barrel",
        "dc jack power connector input",
        "Connector_BarrelJack:BarrelJack_Horizontal",
    ),
    generic(
        "Connector:Micro_SD_Card",
        "microsd",
        "card socket slot holder connector",
        "Connector_Card:microSD_HC_Molex_47219-2001",
    ),
    generic(
        "Connector:Conn_Coaxial",
        "coaxial bnc ufl",
        "connector antenna rf jack edge",
        "Connector_Coaxial:SMA_* Connector_Coaxial:*",
    ),
    generic(
        "Connector_Audio:AudioJack3",
        "audiojack headphone trs",
        "audio jack stereo socket connector",
        "Connector_Audio:Jack_3.5mm_*",
    ),
    generic("Connector:TestPoint", "testpoint", "pad", "TestPoint:TestPoint_Pad_D1.5mm TestPoint:TestPoint_Pad_*"),
    generic(
        "Jumper:SolderJumper_2_Open",
        "jumper",
        "solder open",
        "Jumper:SolderJumper-2_P1.3mm_Open_RoundedPad1.0x1.5mm",
    ),
    generic(
        "Mechanical:MountingHole",
        "hole",
        "mounting screw m2 m2.5 m3 m4 m5",
        "MountingHole:MountingHole_3.2mm_M3 MountingHole:*mm_M?",
    ),
    generic("Mechanical:Fiducial", "fiducial", "", "Fiducial:Fiducial_1mm_Mask2mm"),
    // No word asks for these: plainer symbols stand above, and a transistor is better chosen by its number.
    generic("Connector:Conn_01x??_*", "", "", SINGLE_ROW),
    generic("Transistor_FET:Q_?MOS_*", "", "", SOT_23),
    generic("Transistor_BJT:Q_?N?_*", "", "", SOT_23),
    generic("Transistor_BJT:Q_NPN_*", "", "", SOT_23),
];

/// Parts that every distributor and assembly house stocks, as patterns for symbol ids.
pub const STOCKED: &str = "
    Regulator_Linear:AP2112K-* Regulator_Linear:AMS1117* Regulator_Linear:MCP1700x-*TT Regulator_Linear:XC6206*
    Regulator_Linear:TLV755*DBV Regulator_Linear:L78?? Regulator_Linear:LM317_* Regulator_Linear:LP5907MFX-*
    Regulator_Switching:AP6320?WU Regulator_Switching:TPS54302 Regulator_Switching:TPS56220? Regulator_Switching:LM2596S-*
    Regulator_Switching:TLV62569DBV Regulator_Switching:MT3608 Regulator_Switching:TPS61040DBV Regulator_Switching:TPS63001
    Battery_Management:MCP73831-2-OT Battery_Management:TP4056* Battery_Management:BQ24074RGT Battery_Management:DW01A
    Transistor_FET:AO340?A Transistor_FET:2N7002 Transistor_FET:BSS138 Transistor_FET:BSS84 Transistor_FET:IRLZ44N
    Transistor_FET:Q_?MOS_GSD Transistor_BJT:MMBT390? Transistor_BJT:MMBT2222A Transistor_BJT:BC8?7 Transistor_Array:ULN2003A
    Diode:1N4148W Diode:1N4007 Diode:SS?4 Diode:1N5819* Diode:BAT54? Diode:SMAJ*A Power_Protection:USBLC6-2SC6
    Amplifier_Operational:MCP600* Amplifier_Operational:LM358 Amplifier_Operational:LM324 Amplifier_Operational:TL07?
    Amplifier_Operational:NE5532 Comparator:LM393 Comparator:LM339 Amplifier_Current:INA18?A? Sensor_Energy:INA226
    Sensor_Energy:INA219AxD Reference_Voltage:TL431DBZ Timer:NE555D Timer_RTC:DS3231M Timer_RTC:PCF8563T
    Interface_USB:CH340C Interface_USB:CP2102N-Axx-xQFN24 Interface_UART:MAX3485 Interface_UART:MAX485E Interface_UART:MAX3232
    Interface_CAN_LIN:SN65HVD230 Interface_CAN_LIN:TJA1051T* Interface_CAN_LIN:MCP2515-xSO Interface_Expansion:PCF8574T
    Interface_Expansion:MCP23017*SO Interface_Ethernet:W5500 Logic_LevelTranslator:TXS010* 74xx:74HC595 74xx:74HC14
    Memory_EEPROM:24LC256 Memory_Flash:W25Q*JVS* Analog_ADC:ADS1115IDGS Analog_ADC:MCP3008 Analog_DAC:MCP4725*
    Sensor:BME280 Sensor_Pressure:BMP280 Sensor_Humidity:SHT4x Sensor_Temperature:TMP102xxDRL Sensor_Temperature:DS18B20
    Sensor_Motion:MPU-6050 Sensor_Motion:LIS3DH LED:WS2812B Isolator:PC817 Driver_Motor:DRV8833PWP Driver_Motor:DRV8871DDA
    MCU_RaspberryPi:RP2040 MCU_ST_STM32F1:STM32F103C8Tx MCU_Microchip_ATmega:ATmega328P-A MCU_Microchip_ATtiny:ATtiny85-20S
    Driver_Motor:TMC2209-LA Driver_Motor:Pololu_Breakout_A4988 Amplifier_Audio:PAM8403D Amplifier_Audio:LM386 4xxx:4051
    Relay:G5LE-1 Relay:SANYOU_SRD_Form_C Sensor_Magnetic:AH1806-W Sensor_Magnetic:A1104xLH
    RF_Module:ESP32-C3-WROOM-02 RF_Module:ESP32-S3-WROOM-1 RF_Module:ESP32-WROOM-32E
";

/// Footprints for a symbol that leaves the package open, best first.
pub const USUAL_PACKAGES: &str = "Package_SO:SOIC-*_3.9x*mm_P1.27mm Package_TO_SOT_THT:TO-220-3_* Package_TO_SOT_SMD:* \
    Package_SO:* Package_QFP:* Connector_Pin*_2.54mm:*_Vertical";

impl Generic {
    /// Whether a query's term asks for it or qualifies it, and the share that its symbol and footprints earn by that.
    pub fn credit(&self, term: &Term) -> Option<f32> {
        let qualifies = || listed(self.qualified, &term.text).then_some(0.95);
        listed(self.called, &term.text).then_some(1.0).or_else(qualifies)
    }
}

/// The generic symbols that a query asks for. A "tantalum capacitor" is not also a plain capacitor.
pub fn asked_for(terms: &[Term]) -> Vec<&'static Generic> {
    let calling = |generic: &'static Generic| terms.iter().filter(|term| listed(generic.called, &term.text));
    let called: Vec<_> = GENERICS.iter().filter(|generic| calling(generic).next().is_some()).collect();
    let narrowed = |term: &Term| called.iter().any(|narrower| listed(narrower.qualified, &term.text));
    called.iter().copied().filter(|generic| !calling(generic).all(narrowed)).collect()
}

/// The entries of the table for a symbol. A plain capacitor and a film one share theirs, and differ in footprints.
pub fn generics_for(symbol: &str) -> impl Iterator<Item = &'static Generic> {
    GENERICS.iter().filter(move |generic| words::fits(generic.symbol, symbol))
}
