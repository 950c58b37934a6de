//! Building again keeps the user's work.

use std::collections::BTreeSet;

use pipeline::Error;
use pipeline::board::Layout;
use pipeline::circuit::Severity;
use pipeline::geometry::Point;
use pipeline::kicad::board::Board;
use pipeline::kicad::sexpr::Patch;
use serde_json::json;
use tokio::sync::OnceCell;

use super::{BOARD, Design, PROJECT, SUPPLY, codes, compact_board, part};
use crate::support;

const NOTE: &str = r#"(gr_text "Rev B" (at 140 80 0) (layer "Cmts.User") (uuid "11111111-2222-4333-8444-555555555555") (effects (font (size 1 1) (thickness 0.15))))"#;
const LIGHT: &str = "v3 & passive(\"R\", \"1k\")";

fn roomy() -> serde_json::Value {
    json!({"outline": {"width_mm": 40, "height_mm": 30, "exact": true}})
}

async fn roomy_board() -> (Layout, Board) {
    static SHARED: OnceCell<(Layout, Board)> = OnceCell::const_new();
    SHARED.get_or_init(async || Design::of(SUPPLY).await.with(roomy()).finished().await).await.clone()
}

async fn again(source: &str, earlier: &Layout) -> Design {
    Design { previous: earlier.files.clone(), ..Design::of(source).await }
}

fn tracks<'a>(board: &'a Board, net: &str) -> BTreeSet<&'a [Point]> {
    board.tracks.iter().filter(|track| track.net == net).map(|track| &*track.path).collect()
}

#[tokio::test]
async fn an_unchanged_design_leaves_the_files_as_they_are() {
    let (first, _) = compact_board().await;
    let (second, _) = again(SUPPLY, &first).await.finished().await;
    assert!(second.files == first.files);
    assert_eq!((second.figures.placed, second.figures.kept), (0, 7));
}

#[tokio::test]
async fn what_the_user_did_survives_a_change_that_numbers_the_parts_anew() {
    let (mut first, before) = roomy_board().await;
    // The user moves the light to a free corner without locking it, adds a note, and tightens a rule.
    let text = first.files.text(BOARD).unwrap().to_owned();
    let (root, mut patch, bounds) = (Board::root(&text).unwrap(), Patch::new(&text), before.bounds().unwrap());
    let corners = [bounds.min + Point::from_mm(5.0, 5.0), bounds.max - Point::from_mm(5.0, 5.0)];
    let corner =
        corners.into_iter().max_by_key(|corner| before.pads().map(|(_, pad)| pad.at.distance(*corner)).min()).unwrap();
    let light = part(&before, "D1");
    patch.replace(
        root.args()[light.item].child("at").unwrap(),
        format!("(at {} {} {})", corner.x, corner.y, light.degrees),
    );
    patch.append(&root, NOTE);
    first.files.insert(BOARD, patch.apply());
    support::edit(&mut first.files, PROJECT, "\"min_track_width\": 0.15", "\"min_track_width\": 0.22");

    let divider = "v3 & passive(\"R\", \"47k\") & passive(\"R\", \"22k\") & gnd\n";
    let source =
        SUPPLY.replace(LIGHT, &format!("{divider}{LIGHT}")).replace("2u2", "4u7").replace("\"+5V\"", "\"VRAW\"");
    let design = again(&source, &first).await.with(roomy());
    let (second, after) = design.finished().await;
    assert_eq!(design.violations(&second).await, [""; 0]);
    assert_eq!((second.figures.placed, second.figures.kept), (2, 7));
    assert_eq!(part(&after, "D1").at, corner);
    for (old, new) in [("R1", "R3"), ("C1", "C1"), ("2u2", "4u7"), ("U1", "U1"), ("J1", "J1"), ("J2", "J2")] {
        let (old, new) = (part(&before, old), part(&after, new));
        assert_eq!((old.at, old.degrees, &old.uuid), (new.at, new.degrees, &new.uuid));
    }
    assert_eq!(after.bounds(), before.bounds());
    assert!(!tracks(&before, "+5V").is_empty() && tracks(&before, "+5V") == tracks(&after, "VRAW"));
    assert!(tracks(&before, "+3V3").is_subset(&tracks(&after, "+3V3")));
    let text = second.files.text(BOARD).unwrap();
    assert!(text.contains(NOTE) && !text.contains("\"+5V\""));
    assert!(second.files.text(PROJECT).unwrap().contains("\"min_track_width\": 0.22"));
}

#[tokio::test]
async fn a_removed_part_takes_its_tracks_and_an_exchanged_one_stays_in_place() {
    let (first, before) = roomy_board().await;
    let smaller = "vin & Part(\"Device\", \"C\", value=\"1u\", footprint=\"Capacitor_SMD:C_0402_1005Metric\")";
    let source = SUPPLY[..SUPPLY.find(LIGHT).unwrap()].replace("vin & passive(\"C\", \"1u\")", smaller);
    let design = again(&source, &first).await;
    let (_, after) = design.finished().await;
    assert_eq!(after.footprints.len(), 5);
    assert!(after.tracks.iter().all(|track| ["+5V", "+3V3", "GND"].contains(&&*track.net)));
    assert_eq!(
        (part(&after, "C1").at, &*part(&after, "C1").id),
        (part(&before, "C1").at, "Capacitor_SMD:C_0402_1005Metric")
    );
}

#[tokio::test]
async fn our_own_outline_grows_for_a_new_part_but_the_users_does_not() {
    let (mut first, before) = compact_board().await;
    let source = format!(
        "{SUPPLY}vin & Part(\"Device\", \"C_Polarized\", value=\"470u\", footprint=\"Capacitor_THT:CP_Radial_D10.0mm_P5.00mm\") & gnd\n"
    );
    let design = again(&source, &first).await;
    let (_, after) = design.finished().await;
    assert_ne!(after.bounds(), before.bounds());
    assert!(before.footprints.iter().all(|old| part(&after, &old.reference).at == old.at));

    let text = first.files.text(BOARD).unwrap().to_owned();
    let side = Board::root(&text).unwrap().child("gr_line").unwrap().value("uuid").unwrap();
    support::edit(&mut first.files, BOARD, &side, "11111111-2222-4333-8444-555555555555");
    let layout = again(&source, &first).await.with(json!({"layers": 4})).try_layout().await.unwrap();
    assert!(codes(&layout, Severity::Error).ends_with(&["layout-layers", "layout-no-room"]));
    assert_eq!(Board::parse(layout.files.text(BOARD).unwrap()).unwrap().bounds(), before.bounds());
}

#[tokio::test]
async fn a_bare_outline_of_any_shape_is_filled() {
    let mut design = Design::of(SUPPLY).await;
    design.previous.insert(
        BOARD,
        r#"(kicad_pcb (version 20260206) (generator "pcbnew") (general (thickness 1.6)) (paper "A4")
        (layers (0 "F.Cu" signal) (2 "B.Cu" signal) (13 "F.Paste" user) (5 "F.SilkS" user) (7 "B.SilkS" user) (1 "F.Mask" user)
            (3 "B.Mask" user) (25 "Edge.Cuts" user) (31 "F.CrtYd" user) (29 "B.CrtYd" user) (35 "F.Fab" user) (33 "B.Fab" user))
        (setup (pad_to_mask_clearance 0))
        (gr_poly (pts (xy 50 50) (xy 80 50) (xy 80 61) (xy 61 61) (xy 61 80) (xy 50 80)) (stroke (width 0.05) (type solid)) (fill no) (layer "Edge.Cuts")))"#,
    );
    let (_, board) = design.finished().await;
    assert!(board.pads().all(|(_, pad)| pad.at.x.mm() < 61.0 || pad.at.y.mm() < 61.0));
    assert_eq!((board.edges().count(), board.pours().count()), (6, 2));
}

#[tokio::test]
async fn a_damaged_board_or_project_is_named_rather_than_replaced() {
    for (path, content, complaint) in
        [(BOARD, "(kicad_pcb (version 20260206", "the board"), (PROJECT, "{\"board\": 3}", "the project file")]
    {
        let mut design = Design::of(SUPPLY).await;
        design.previous.insert(path, content);
        assert!(matches!(design.try_layout().await, Err(Error::Input(message)) if message.starts_with(complaint)));
    }
}
