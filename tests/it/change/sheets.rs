//! Edits to sheets that other people drew, judged by KiCad's netlist and ERC.

use pipeline::catalog::Catalog;
use pipeline::circuit::{Circuit, Finding};
use pipeline::files::Files;
use pipeline::kicad::{cli, sexpr};
use pipeline::project::Project;
use pipeline::project::edit::{self, Edit, Target};
use pipeline::stages::change::novelty::{caps_cosmetic, newly};
use serde_json::{Value, json};

use super::{RESISTOR, SCHEMATIC, valve_amplifier};
use crate::support;

struct Bench {
    project: Project,
    before: Circuit,
}

impl Bench {
    async fn of(files: &Files) -> Self {
        let project = Project::load(support::folder_with(files).path()).unwrap();
        let before = cli::netlist(&support::sandbox(), &project.files, &project.schematic()).await.unwrap().circuit;
        Self { project, before }
    }

    async fn target(&self, edits: Vec<Value>) -> (Target, pipeline::kicad::library::Library) {
        let catalog = Catalog::open(&support::settings(), &support::sandbox(), &Default::default()).await.unwrap();
        let symbols: Vec<_> = edits.iter().filter_map(|edit| edit["symbol"].as_str()).collect();
        let (library, unknown) = edit::gather(&self.project, &catalog, &symbols, &[]);
        assert_eq!(unknown, []);
        let edits: Vec<Edit> = serde_json::from_value(json!(edits)).unwrap();
        (Target::of(&self.before, &edits, &library).unwrap(), library)
    }

    /// The edited project, whose netlist must be the target's and whose ERC must find nothing new.
    async fn edit(&self, edits: Vec<Value>) -> Project {
        let ((target, library), sandbox, root) =
            (self.target(edits).await, support::sandbox(), self.project.schematic());
        let mut copy = self.project.clone();
        copy.files.extend(edit::redraw(&self.project, &self.before, &target, &library).unwrap());
        let erc = async |project: &Project| cli::erc(&sandbox, &project.files, &root).await.unwrap().findings();
        let known = erc(&self.project).await;
        let flagged = edit::settle_flags(&copy, &library, &newly(&known, &target.renamed, erc(&copy).await).0).unwrap();
        copy.files.extend(flagged);
        let after = cli::netlist(&sandbox, &copy.files, &root).await.unwrap().circuit;
        assert_eq!(target.unmet_by(&self.before, &after), []);
        assert!(!target.unmet_by(&self.before, &self.before).is_empty());
        let mut new = newly(&known, &target.renamed, erc(&copy).await).0;
        new.retain(|finding| !finding.code.starts_with("erc-lib-symbol"));
        assert_eq!(new, []);
        copy
    }

    /// A resistor `added` between a pin and the rest of its net.
    fn in_series(&self, reference: &str, pin: &str, added: &str) -> Vec<Value> {
        let (old, new) =
            (self.before.part(reference).unwrap().pin(pin).unwrap().net.as_ref().unwrap(), format!("TO_{added}"));
        vec![
            add(added, "Device:R", reference),
            connect(reference, pin, &new),
            connect(added, "1", &new),
            connect(added, "2", old),
        ]
    }
}

fn add(reference: &str, symbol: &str, beside: &str) -> Value {
    json!({"tool": "add_part", "reference": reference, "symbol": symbol, "value": "10", "footprint": RESISTOR, "beside": beside})
}

fn connect(reference: &str, pin: &str, net: &str) -> Value {
    json!({"tool": "connect", "reference": reference, "pin": pin, "net": net})
}

fn set_value(reference: &str, value: &str) -> Value {
    json!({"tool": "set_value", "reference": reference, "value": value})
}

#[tokio::test]
async fn a_new_value_changes_only_its_own_bytes_whatever_it_holds() {
    let mut files = valve_amplifier().await;
    let text = files.text(SCHEMATIC).unwrap().replace('\n', "\r\n");
    files.insert(SCHEMATIC, text.as_str());
    let edited = Bench::of(&files).await.edit(vec![set_value("R4", "68K\") (x")]).await;
    assert_eq!(edited.files.text(SCHEMATIC).unwrap(), text.replace("\"47K\"", "\"68K\\\") (x\""));
}

#[tokio::test]
async fn any_pin_can_leave_its_net_and_the_rest_stays_whole() {
    let bench = Bench::of(&valve_amplifier().await).await;
    let pins = bench
        .before
        .terminals()
        .filter(|end| end.pin.net.is_some() && end.part.reference != "U1" && end.pin.number == "1");
    let edits =
        pins.zip(10..).flat_map(|(end, number)| bench.in_series(&end.part.reference, "1", &format!("R{number}")));
    bench.edit(edits.collect()).await;
}

#[tokio::test]
async fn every_kind_of_edit_keeps_the_format_and_the_items_that_it_does_not_concern() {
    let bench = Bench::of(&valve_amplifier().await).await;
    let mut edits = vec![
        json!({"tool": "rename_net", "from": "Net-(P2-P1)", "to": "OUT"}),
        json!({"tool": "remove_part", "reference": "R4"}),
        json!({"tool": "replace_part", "reference": "C2", "symbol": "Device:C_Polarized"}),
        json!({"tool": "replace_part", "reference": "R2", "symbol": "Device:D_Zener"}),
        json!({"tool": "set_field", "reference": "R1", "name": "MPN", "value": "MFR-25"}),
        json!({"tool": "set_field", "reference": "R3", "name": "DNP", "value": "yes"}),
        json!({"tool": "disconnect", "reference": "P4", "pin": "1"}),
        add("C9", "Device:C", "P2"),
        connect("C9", "1", "OUT"),
        connect("C9", "2", "GND"),
    ];
    edits.extend(bench.in_series("P3", "1", "R9"));
    let edited = bench.edit(edits).await;
    let (old, new) = (bench.project.files.text(SCHEMATIC).unwrap(), edited.files.text(SCHEMATIC).unwrap());
    assert!(new.contains("(version 20250114)") && !new.contains("in_pos_files") && !new.contains("do_not_autoplace"));
    let root = sexpr::parse(old).unwrap();
    let lost = root.children("symbol").filter(|symbol| !new.contains(symbol.source()));
    let mut lost: Vec<_> =
        lost.filter_map(|symbol| symbol.property("Reference")).filter(|name| !name.starts_with('#')).collect();
    lost.sort();
    assert_eq!(lost, ["C2", "R1", "R2", "R3", "R4"]);
}

#[tokio::test]
async fn a_kicad_8_sheet_gets_symbols_in_kicad_8s_words() {
    let mut files = valve_amplifier().await;
    support::edit(&mut files, SCHEMATIC, "(version 20250114)", "(version 20231120)");
    let bench = Bench::of(&files).await;
    let edited = bench.edit(bench.in_series("R4", "1", "R9")).await;
    let root = sexpr::parse(edited.files.text(SCHEMATIC).unwrap()).unwrap();
    let symbol = root.child("lib_symbols").unwrap().args().last().unwrap();
    assert_eq!(symbol.child("pin_numbers").unwrap().source(), "(pin_numbers hide)");
    assert!(symbol.child("embedded_fonts").is_none());
    let footprint = symbol.property_node("Footprint").unwrap();
    assert!(!footprint.flag("hide") && footprint.child("effects").unwrap().flag("hide"));
}

#[tokio::test]
async fn a_repeated_sheet_changes_in_every_use_or_not_at_all() {
    let bench = Bench::of(&support::demo("complex_hierarchy").await).await;
    let (lopsided, _) = bench.target(vec![set_value("R201", "2K")]).await;
    assert!(lopsided.uneven(&bench.before, &edit::twins(&bench.project).unwrap())[0].starts_with("R201 and R301"));
    let (lopsided, library) = bench.target(bench.in_series("R201", "2", "R220")).await;
    let refusal = edit::redraw(&bench.project, &bench.before, &lopsided, &library).unwrap_err();
    assert!(refusal.to_string().contains("ampli_ht.kicad_sch is used 2 times"), "{refusal}");

    let mut edits = vec![set_value("R202", "33K"), set_value("R302", "33K")];
    edits.extend(
        [("R201", "2", "R220"), ("R301", "2", "R320"), ("U101", "3", "R120")]
            .into_iter()
            .flat_map(|(part, pin, added)| bench.in_series(part, pin, added)),
    );
    edits.push(json!({"tool": "rename_net", "from": "HT", "to": "HIGH"}));
    edits.push(json!({"tool": "rename_net", "from": "12Vext", "to": "RAW"}));
    bench.edit(edits).await;
}

#[tokio::test]
async fn nets_are_reached_through_sheet_pins_and_across_sheets() {
    let bench = Bench::of(&support::demo("pic_programmer").await).await;
    let nets = bench.before.nets();
    let spans_sheets = |net: &str| net.starts_with('/') && nets[net].iter().any(|end| end.part.block.is_empty());
    let below = |end: &pipeline::circuit::Terminal| {
        !end.part.block.is_empty() && end.pin.net.as_deref().is_some_and(spans_sheets)
    };
    let end = bench.before.terminals().find(below).unwrap();
    let mut edits = bench.in_series(&end.part.reference, &end.pin.number, "R90");
    let on_root = |net: &&&str| net.starts_with("Net-(") && nets[**net].iter().all(|end| end.part.block.is_empty());
    edits.extend([
        add("R91", "Device:R", &end.part.reference),
        connect("R91", "1", nets.keys().find(on_root).unwrap()),
        connect("R91", "2", "GND"),
    ]);
    bench.edit(edits).await;
}

#[tokio::test]
async fn pins_that_move_together_keep_their_wires_and_a_supply_behind_a_new_part_is_flagged() {
    let mut files = valve_amplifier().await;
    let text = files.text(SCHEMATIC).unwrap().replace("(pin passive line", "(pin power_in line");
    files.insert(SCHEMATIC, text);
    let bench = Bench::of(&files).await;
    let mut edits = bench.in_series("R2", "2", "R9");
    edits.extend([("C2", "1"), ("R3", "1"), ("P2", "1")].map(|(part, pin)| connect(part, pin, "OUT")));
    let edited = bench.edit(edits).await;
    let (old, new) = (files.text(SCHEMATIC).unwrap(), edited.files.text(SCHEMATIC).unwrap());
    assert_eq!(new.matches("(global_label \"OUT\"").count(), 1);
    assert!(new.matches("\"Reference\" \"#FLG").count() > old.matches("\"Reference\" \"#FLG").count());
}

#[tokio::test]
async fn a_full_sheet_gets_larger_paper() {
    let mut files = valve_amplifier().await;
    let covered = "(paper \"A4\") (text_box \"Notes\" (at 0 0 0) (size 297 210) (effects (font (size 1.27 1.27))))";
    support::edit(&mut files, SCHEMATIC, "(paper \"A4\")", covered);
    let bench = Bench::of(&files).await;
    let edited = bench.edit(bench.in_series("R4", "1", "R9")).await;
    let root = sexpr::parse(edited.files.text(SCHEMATIC).unwrap()).unwrap();
    let added = root.children("symbol").find(|symbol| symbol.property("Reference").unwrap() == "R9").unwrap();
    let at = added.child("at").unwrap().point().unwrap();
    assert_eq!(root.value("paper").unwrap(), "A3");
    assert!(at.x.mm() > 297.0 || at.y.mm() > 210.0, "{at:?}");
}

#[test]
fn a_finding_follows_its_renamed_net_and_only_a_cosmetic_cap_is_passed_over() {
    let on = |net: &str| Finding::error("rail-unfed", "").nets([net]);
    let renamed = [("/OLD".to_owned(), "/NEW".to_owned())].into();
    assert_eq!(newly(&[on("/OLD")], &renamed, vec![on("/NEW"), on("/OTHER")]).0, [on("/OTHER")]);

    let found = [
        Finding::warning("drc-silk-overlap", ""),
        Finding::error("drc-text-height", ""),
        Finding::warning("drc-clearance", ""),
    ];
    let is_passed = |kind| caps_cosmetic(&Finding::error("check-incomplete", "").subject(kind), found.iter());
    assert_eq!(["silk_overlap", "text_height", "clearance"].map(is_passed), [true, false, false]);
}
