//! What parts and pins are taken for.

use pipeline::circuit::{Part, Role};

use crate::support;

#[tokio::test]
async fn roles_hold_in_a_users_own_library() {
    let catalog = crate::catalog::catalog().await;
    let expected = [
        ("Device:R_Small", "R1", Role::Resistor),
        ("Device:C", "C1", Role::Capacitor),
        ("Device:C_Polarized", "C1", Role::PolarisedCapacitor),
        ("Device:L", "L1", Role::Inductor),
        ("Device:FerriteBead", "FB1", Role::Ferrite),
        ("Device:Polyfuse", "F1", Role::Fuse),
        ("Device:LED", "D1", Role::Led),
        ("Diode:BZV55C12", "D1", Role::Zener),
        ("Diode:SMAJ5.0A", "D1", Role::Tvs),
        ("Power_Protection:USBLC6-2SC6", "U1", Role::Tvs),
        ("Transistor_FET:AO3401A", "Q1", Role::Pmos),
        ("Transistor_BJT:BC547", "Q1", Role::Npn),
        ("Device:Crystal_GND24", "Y1", Role::Crystal),
        ("Connector:USB_B_Micro", "J1", Role::Connector),
        ("Regulator_Linear:AP2112K-3.3", "U1", Role::LinearRegulator),
        ("Regulator_Switching:LM2596S-5", "U1", Role::SwitchingRegulator),
        ("Amplifier_Operational:TL072", "U1", Role::OpAmp),
        ("MCU_ST_STM32F1:STM32F103C8Tx", "U1", Role::Microcontroller),
        ("Mechanical:MountingHole", "H1", Role::Mechanical),
    ];
    for (symbol, reference, role) in expected {
        let part = catalog.symbol(symbol).unwrap().to_part(symbol, reference);
        let own = Part { symbol: format!("Mine:{}", part.symbol_name()), ..part.clone() };
        assert_eq!((part.role(), own.role()), (role, role), "{symbol}");
    }
}

#[tokio::test]
async fn each_chip_gets_the_capacitors_of_its_block() {
    let circuit = support::circuit("good/rp2040.py").await;
    let decoupling = circuit.decoupling();
    assert_eq!(decoupling.len(), 15);
    assert!(decoupling.iter().all(|found| found.capacitor.block == found.supply.part.block));
    assert!(decoupling.iter().all(|found| found.supply.pin.net.as_deref() == Some(found.net)));
    let pins: std::collections::BTreeSet<_> = decoupling.iter().map(|found| found.supply.to_string()).collect();
    assert_eq!(pins.len(), 15, "no pin gets a second while another has none");
}
