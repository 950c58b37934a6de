use pipeline::circuit::PinKind;
use pipeline::files::Files;
use pipeline::geometry::{Nm, Point, Rect};
use pipeline::kicad::footprint::Footprint;
use pipeline::kicad::symbol::{self, Symbol, stacked_numbers};
use pipeline::kicad::{cli, sexpr};
use proptest::prelude::*;

use super::catalog;
use crate::support;

const PARENT: &str = r#"(symbol "Base" (pin_names (offset 1) hide)
  (property "Value" "Base") (property "Datasheet" "base.pdf") (property "Maker" "Acme") (property private "Note" "old")
  (symbol "Base_0_1" (arc (start 0 -2) (mid 1.414214 -1.414214) (end 0 2)))
  (symbol "Base_1_1" (pin input line (at -5 1 0) (length 2) (name "~") (number "[1,A3-A4]") (alternate "TX" output line)))
  (symbol "Base_1_2" (pin input line (at -5 1 0) (length 2) (name "~") (number "1")))
  (symbol "Base_2_1" (pin power_in line (at 0 -5 90) (length 2) hide (name "GND") (number "2"))))"#;

#[test]
fn a_symbol_is_read_into_the_sheets_frame() {
    let symbol = Symbol::from_text(PARENT).unwrap();
    assert!(symbol.pin_names_hidden && !symbol.pin_numbers_hidden && !symbol.power);
    assert_eq!((symbol.unit_count, symbol.pin_name_offset), (2, Nm::from_mm(1.0)));
    let (input, ground) = (&symbol.pins[0], &symbol.pins[2]);
    assert_eq!(
        (input.at, input.root(), input.alternates[0].kind),
        (Point::from_mm(-5.0, -1.0), Point::from_mm(-3.0, -1.0), PinKind::Output)
    );
    assert_eq!((ground.hidden, ground.root()), (true, Point::from_mm(0.0, 3.0)));
    assert!((symbol.body(1, 1).unwrap().max.x.mm() - 2.0).abs() < 1e-4, "the arc bulges past its three points");
    let pins: Vec<_> =
        symbol.circuit_pins().iter().map(|pin| format!("{}/{}/{}", pin.number, pin.name, pin.unit)).collect();
    assert_eq!(pins, ["1//1", "2/GND/2", "A3//1", "A4//1"]);
    assert!(
        Symbol::from_text("(symbol \"X\" (symbol \"X\"))").is_err() && Symbol::from_text("(footprint \"X\")").is_err()
    );
}

#[test]
fn a_derived_symbol_keeps_the_drawing_and_overrides_the_fields() {
    let derived = r#"(symbol "Child" (extends "Base") (property "Value" "Child") (property "Datasheet" "")
        (property "Maker" "") (property private "Note" "new") (property "MPN" "C-1"))"#;
    let text = symbol::flatten(derived, PARENT).unwrap();
    let flat = Symbol::from_text(&text).unwrap();
    assert_eq!(
        ["Value", "Datasheet", "Maker", "Note", "MPN"].map(|name| flat.property(name)),
        ["Child", "base.pdf", "", "new", "C-1"]
    );
    assert!(flat.pins == Symbol::from_text(PARENT).unwrap().pins && flat.extends.is_none() && !text.contains("Base"));
}

/// KiCad compares what a schematic embeds with its own resolution of the stock library.
#[tokio::test]
async fn kicad_sees_no_mismatch_in_flattened_symbols() {
    let catalog = catalog().await;
    let ids = ["Amplifier_Operational:LM358", "Diode:SS34", "Regulator_Linear:AMS1117-3.3", "Transistor_FET:AO3400A"];
    let mismatches = async |change: fn(String) -> String| {
        let (mut embedded, mut placed, mut table) = (String::new(), String::new(), String::new());
        for (at, id) in (1..).zip(ids) {
            embedded += &change(symbol::renamed(&catalog.symbol_text(id).unwrap(), id).unwrap());
            placed += &format!(
                r#"(symbol (lib_id "{id}") (at {} 50.8 0) (unit 1) (property "Reference" "U{at}" (at 0 0 0)))"#,
                50.8 * f64::from(at)
            );
            let (library, folder) = (id.split(':').next().unwrap(), pipeline::sandbox::KICAD_FOLDER);
            table += &format!(
                r#"(lib (name "{library}") (type "KiCad") (uri "{folder}/symbols/{library}.kicad_sym") (options "") (descr ""))"#
            );
        }
        let sheet = format!(
            r#"(kicad_sch (version 20260306) (generator "eeschema") (paper "A4") (lib_symbols {embedded}) {placed})"#
        );
        let mut files = Files::default();
        files.insert("t.kicad_sch", sexpr::pretty(&sexpr::parse(&sheet).unwrap(), 0));
        files.insert("t.kicad_pro", "{}");
        files.insert("sym-lib-table", format!("(sym_lib_table (version 7) {table})"));
        let report = cli::erc(&support::sandbox(), &files, "t.kicad_sch").await.unwrap();
        report.violations.iter().filter(|violation| violation.kind.starts_with("lib_symbol")).count()
    };
    assert_eq!(mismatches(|text| text).await, 0);
    assert!(
        mismatches(|text| text.replace("(width 0.254)", "(width 0.5)").replace("(at -7.62 ", "(at -10.16 ")).await > 0
    );
}

#[test]
fn a_footprint_gives_its_soldered_pads_and_its_size() {
    let text = r#"(module Old (descr "An old one") (attr smd) (pad 2 smd rect (at 2 0 90) (size 2 1)) (pad 10 smd rect (at -2 0) (size 1 1))
        (pad 2 smd rect (at 0 0) (size 1 1)) (pad "" smd rect (at 0 0) (size 1 1)) (pad 3 np_thru_hole circle (at 0 0) (size 1 1)))"#;
    let footprint = Footprint::from_text(text).unwrap();
    assert!(footprint.pads == ["2", "10"] && footprint.has_attribute("smd"));
    assert_eq!(footprint.bounds, Rect::around([Point::from_mm(-2.5, -1.0), Point::from_mm(2.5, 1.0)]));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_stack_is_a_bounded_list_of_numbers(number in r"\[?([A-B]?[0-9]{0,10}[-,é ]?){0,4}\]?") {
        prop_assert!((1..=4 * 4096).contains(&stacked_numbers(&number).len()));
    }

    #[test]
    fn a_damaged_symbol_never_panics(start in 0..PARENT.len(), length in 0..40usize, with in "[-0-9e_ \"()]{0,6}") {
        let damaged = format!("{}{with}{}", &PARENT[..start], &PARENT[(start + length).min(PARENT.len())..]);
        if let Ok(symbol) = Symbol::from_text(&damaged) {
            prop_assert!(symbol.unit_count >= 1 && symbol::renamed(&damaged, "Lib:Other").is_ok());
            symbol.bounds(1, 1);
        }
    }
}
