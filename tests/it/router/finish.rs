use std::fs;
use std::sync::mpsc;

use pipeline::files::Files;
use pipeline::geometry::Nm;
use pipeline::kicad::board::{Board, Layers};
use pipeline::kicad::cli::{self, DrcOptions};
use pipeline::kicad::sexpr::Patch;
use pipeline::progress::Progress;
use pipeline::router::{self, Finished, Options};

use super::read::VERSION_5;
use super::{board, four_layers, keepout, land, part, pin, pour, project, surface_pad};
use crate::support;

const BOARD: &str = "b.kicad_pcb";

fn files(text: &str, custom_rules: &str) -> Files {
    let mut files = Files::default();
    files.insert(BOARD, text);
    files.insert("b.kicad_pro", project().to_string());
    files.insert("b.kicad_dru", format!("(version 1) {custom_rules}"));
    files
}

async fn finish(files: &Files, stitch: bool) -> Finished {
    let options = Options { stitch, ..Options::default() };
    router::finish(&support::sandbox(), files, BOARD, &options, false, &Default::default()).await.unwrap()
}

/// Fails unless KiCad had to check the board only once.
async fn finish_at_first_check(files: &Files, stitch: bool) -> Finished {
    let (options, (sender, events)) = (Options { stitch, ..Options::default() }, mpsc::channel());
    let progress = Progress::new(move |event| sender.send(format!("{event:?}")).unwrap());
    let finished = router::finish(&support::sandbox(), files, BOARD, &options, false, &progress).await.unwrap();
    assert_eq!(events.try_iter().filter(|event| event.contains("checking the board")).count(), 1);
    finished
}

/// Checks the file as it is saved, without filling it again.
async fn assert_clean(mut files: Files, text: &str) {
    files.insert(BOARD, text);
    let report = cli::drc(&support::sandbox(), &files, BOARD, DrcOptions::default()).await.unwrap();
    let faults: Vec<_> =
        report.findings().into_iter().filter(|found| found.is_error() || found.code.contains("dangling")).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn a_demo_is_routed_in_less_track_than_its_designer_used() {
    let demo = support::demo("ecc83").await;
    let text = demo.text("ecc83-pp.kicad_pcb").unwrap();
    let (root, mut patch) = (Board::root(text).unwrap(), Patch::new(text));
    root.children("segment").for_each(|segment| patch.remove(segment));
    let mut files = Files::default();
    files.insert(BOARD, patch.apply());
    files.insert("b.kicad_pro", demo.get("ecc83-pp.kicad_pro").unwrap());
    let routed = finish_at_first_check(&files, false).await.routed;
    assert!(routed.length_mm < Board::parse(text).unwrap().track_length().mm() && routed.vias == 0);
    assert_clean(files, &routed.text).await;
}

#[tokio::test]
async fn a_fine_package_off_the_lattice_escapes_over_planes() {
    let mut pads = vec![surface_pad(17, 0.0, 0.0, (1.6, 1.6), "GND")];
    let mut items = vec![pour("GND", "In1.Cu", [0.0, 0.0, 14.0, 14.0]), pour("+3V3", "In2.Cu", [0.0, 0.0, 14.0, 14.0])];
    for number in 0..16u8 {
        let (out, along) = (if number % 8 < 4 { 1.6 } else { -1.6 }, 0.4 * f64::from(number % 4) - 0.6);
        let net = if number % 8 == 1 { "+3V3".into() } else { format!("N{number}") };
        let ((x, y), size) = if number < 8 { ((out, along), (0.8, 0.2)) } else { ((along, out), (0.2, 0.8)) };
        pads.push(surface_pad(number.into(), x, y, size, &net));
        let (x, y) = if number < 8 { (3.3 * x, 4.0 * y) } else { (4.0 * x, 3.3 * y) };
        items.push(land(&format!("R{number}"), 7.0 + x, 7.0 + y, &net));
    }
    items.extend([part("U1", 7.013, 6.971, &pads), land("C1", 2.0, 2.0, "GND")]);
    let files = files(&four_layers(board(14.0, 14.0, &items)), "");
    let routed = finish_at_first_check(&files, true).await.routed;
    let board = Board::parse(&routed.text).unwrap();
    assert!(board.tracks.iter().all(|track| track.layer.meets(Layers::OUTER)));
    assert!(board.vias.iter().any(|via| via.net == "+3V3"));
    assert_clean(files, &routed.text).await;
}

#[tokio::test]
async fn ground_keeps_a_track_only_where_its_pour_does_not_reach() {
    let grounds = [pin("A", 3.0, 3.0, "GND"), pin("B", 9.0, 3.0, "GND"), pin("C", 17.0, 3.0, "GND")];
    let files = files(&board(20.0, 6.0, &[&grounds[..], &[pour("GND", "B.Cu", [0.0, 0.0, 12.0, 6.0])]].concat()), "");
    let routed = finish_at_first_check(&files, false).await.routed;
    let board = Board::parse(&routed.text).unwrap();
    assert!(
        !board.tracks.is_empty() && board.tracks.iter().flat_map(|track| &track.path).all(|at| at.x > Nm::from_mm(8.0))
    );
    assert_clean(files, &routed.text).await;
}

#[tokio::test]
async fn a_starved_thermal_is_mended_and_pours_are_stitched() {
    let pours = [pour("GND", "F.Cu", [0.0, 0.0, 14.0, 8.0]), pour("GND", "B.Cu", [0.0, 0.0, 14.0, 8.0])];
    // In the corner, three of the four spokes have no room.
    let files =
        files(&board(14.0, 8.0, &[pours, [pin("A", 1.15, 1.15, "GND"), land("B", 10.0, 4.0, "GND")]].concat()), "");
    let routed = finish_at_first_check(&files, true).await.routed;
    assert!(routed.vias >= 4);
    assert_clean(files, &routed.text).await;
}

#[tokio::test]
async fn a_rule_that_the_router_cannot_read_is_learnt_from_kicad_or_reported() {
    let text = board(12.0, 8.0, &[land("A", 2.0, 4.0, "N"), land("B", 10.0, 4.0, "N"), land("U1", 6.0, 4.0, "M")]);
    let learnable = "(rule wide (condition \"A.memberOfFootprint('U1')\") (constraint clearance (min 0.9mm)))";
    let finished = finish(&files(&text, learnable), false).await;
    assert_eq!(codes(&finished), ["rule-not-followed"]);

    let finished = finish(&files(&text, "(rule short (constraint length (max 3mm)))"), false).await;
    assert_eq!(finished.new_errors[0].code, "drc-length-out-of-range");
}

#[tokio::test]
async fn the_command_keeps_an_old_board_in_its_format() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.kicad_pcb"), VERSION_5).unwrap();
    let (code, document) = support::pipeline_json(folder.path(), &["route", "old.kicad_pcb", "--out", "new.kicad_pcb"]);
    assert_eq!(code, 0, "{document:#}");
    let text = fs::read_to_string(folder.path().join("new.kicad_pcb")).unwrap();
    assert!(text.starts_with(VERSION_5.split("\n  (zone").next().unwrap()) && !text.contains("uuid"));
    assert!(!Board::parse(&text).unwrap().zones[0].fills.is_empty());
    assert_clean(Files::default(), &text).await;
}

#[test]
fn the_command_exits_1_with_the_best_board_and_2_on_bad_input() {
    let ends = [land("A", 2.0, 1.5, "N"), land("B", 7.0, 1.5, "N"), land("C", 2.0, 3.5, "M"), land("D", 3.5, 3.5, "M")];
    let folder =
        support::folder_with(&files(&board(9.0, 5.0, &[&ends[..], &[keepout([5.0, -1.0, 5.5, 6.0])]].concat()), ""));
    let (code, document) = support::pipeline_json(folder.path(), &["route", BOARD, "--out", "out/r.kicad_pcb"]);
    assert_eq!(
        (code, &document["findings"][0]["code"], &document["open"][0]["net"]),
        (1, &"unrouted".into(), &"N".into())
    );
    let best = Board::parse(&fs::read_to_string(folder.path().join("out/r.kicad_pcb")).unwrap()).unwrap();
    assert_eq!(best.tracks[0].net, "M");
    assert!(folder.path().join("out/r.kicad_pro").exists());

    for [input, out] in [["b.kicad_pro", "x.kicad_pcb"], ["missing.kicad_pcb", "x.kicad_pcb"], [BOARD, "b.kicad_pro"]] {
        assert_eq!(support::pipeline_json(folder.path(), &["route", input, "--out", out]).0, 2);
    }
    assert!(!folder.path().join("x.kicad_pcb").exists());
}

fn codes(finished: &Finished) -> Vec<String> {
    finished.findings().into_iter().map(|found| found.code).collect()
}

#[tokio::test]
async fn a_via_goes_into_a_pad_only_where_nothing_else_reaches_it_and_only_if_allowed() {
    let places = itertools::iproduct!(-1..=1, -1..=1).enumerate();
    let array = places.map(|(number, (x, y))| {
        let net = if (x, y) == (0, 0) { "N".into() } else { format!("X{number}") };
        surface_pad(number, 1.5 * f64::from(x), 1.5 * f64::from(y), (1.2, 1.2), &net)
    });
    let files =
        files(&board(9.0, 6.0, &[part("U1", 3.0, 3.0, &array.collect::<Vec<_>>()), land("R1", 7.5, 3.0, "N")]), "");
    assert_eq!(super::route(files.text(BOARD).unwrap(), &Options::default()).0.open.len(), 1);
    let options = Options { vias_in_pads: true, ..Options::default() };
    let finished =
        router::finish(&support::sandbox(), &files, BOARD, &options, false, &Default::default()).await.unwrap();
    assert_eq!(codes(&finished), ["via-in-pad"]);
    assert!(finished.findings()[0].message.ends_with("pads U1.4"));
}

#[tokio::test]
async fn unusual_pads_are_routed_as_kicad_reads_them() {
    let wide = surface_pad(1, 0.0, 0.0, (2.4, 1.2), "N");
    let drawn =
        |layer| format!("(fp_line (start 0 0) (end 1.6 0) (stroke (width 0.4) (type solid)) (layer \"{layer}\"))");
    let on = |layers| surface_pad(1, 0.0, 0.0, (1.0, 1.0), "M").replace("\"F.Cu\"", layers);
    let items = [
        part("UnderCopper", 2.5, 2.0, &[wide.clone(), drawn("F.Cu")]),
        part("UnderMask", 10.0, 2.0, &[wide, surface_pad(2, 1.9, 0.0, (0.8, 1.2), "K"), drawn("F.Mask")]),
        pin("OneSided", 6.0, 2.0, "L").replace("*.Cu", "B.Cu"),
        part("BothSides", 3.0, 5.0, &[on("\"*.Cu\""), on("\"B.Cu\"")]),
    ];
    let finished = finish(&files(&board(14.0, 7.0, &items), ""), false).await;
    assert!(finished.findings().is_empty(), "{:#?}", finished.findings());
}

#[tokio::test]
async fn an_open_pad_that_breaks_a_rule_itself_is_named() {
    let at_edge = part("J1", 0.1, 2.0, &[surface_pad(1, 0.0, 0.0, (0.2, 1.0), "N")]);
    let finished = finish(&files(&board(5.0, 4.0, &[at_edge, land("R1", 3.0, 2.0, "N")]), ""), false).await;
    assert_eq!(codes(&finished), ["unrouted", "pad-breaks-rule"]);
    assert_eq!(finished.findings()[1].refs, ["J1"]);
}

#[tokio::test]
async fn ground_that_a_hatched_pour_misses_is_routed_after_all() {
    // The forecast takes the pour for solid, but B lies in one of its openings.
    let hatched = "(fill (mode hatch) (hatch_thickness 1) (hatch_gap 6) (hatch_min_hole_area 0.1)";
    let pour = pour("GND", "F.Cu", [0.0, 0.0, 16.0, 9.0]).replace("(fill", hatched);
    let pour = pour.replace("(connect_pads", "(connect_pads yes");
    let files = files(&board(16.0, 9.0, &[pour, land("A", 1.0, 4.5, "GND"), land("B", 11.5, 4.5, "GND")]), "");
    let (mut lax, mut rules) = (files.clone(), project());
    rules["board"]["design_settings"]["rule_severities"]["unconnected_items"] = "ignore".into();
    lax.insert("b.kicad_pro", rules.to_string());
    for routed_under in [&files, &lax] {
        let routed = finish(routed_under, false).await.routed;
        assert!(routed.length_mm > 0.0);
        assert_clean(files.clone(), &routed.text).await;
    }
}

#[tokio::test]
async fn both_pads_of_a_net_tie_and_of_a_jumper_in_one_window_are_reached() {
    let pads = |first, second, size| [surface_pad(1, -0.5, 0.0, size, first), surface_pad(2, 0.5, 0.0, size, second)];
    let tie = "(net_tie_pad_groups \"1, 2\") (fp_poly (pts (xy -0.5 -0.25) (xy 0.5 -0.25) (xy 0.5 0.25) (xy -0.5 0.25)) \
               (stroke (width 0) (type solid)) (fill yes) (layer \"F.Cu\"))";
    let window = "(attr smd allow_soldermask_bridges) (pad \"\" smd rect (at 0 0) (size 2 1.4) (layers \"F.Mask\"))";
    let items = [
        part("NT1", 5.0, 2.0, &[&pads("A", "B", (0.5, 0.5))[..], &[tie.into()]].concat()),
        part("JP1", 5.0, 5.0, &[&pads("C", "D", (0.6, 1.0))[..], &[window.into()]].concat()),
        land("A", 1.5, 2.0, "A"),
        land("B", 8.5, 2.0, "B"),
        land("C", 1.5, 5.0, "C"),
        land("D", 8.5, 5.0, "D"),
    ];
    let finished = finish(&files(&board(10.0, 7.0, &items), ""), false).await;
    assert!(finished.findings().is_empty(), "{:#?}", finished.findings());
}

#[tokio::test]
async fn tracks_keep_off_a_bare_hole_on_their_own_net_and_a_wide_margin_line() {
    let hole = "(pad \"1\" np_thru_hole circle (at 0 0) (size 2 2) (drill 2) (layers \"*.Cu\") (net \"N\"))";
    let margin = "(gr_line (start 10 0) (end 10 4) (stroke (width 1) (type solid)) (layer \"Margin\"))";
    let items =
        [land("A", 1.5, 3.0, "N"), part("H1", 5.0, 3.0, &[hole.into()]), margin.into(), land("B", 13.0, 3.0, "N")];
    let text = board(15.0, 7.0, &items).replace("(25 \"Edge.Cuts\"", "(27 \"Margin\" user) (25 \"Edge.Cuts\"");
    let finished = finish(&files(&text, ""), false).await;
    assert!(finished.findings().is_empty(), "{:#?}", finished.findings());
}
