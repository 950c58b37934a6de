use pipeline::geometry::{Nm, Point, Rect};
use pipeline::kicad::board::{Board, Footprint, Layers, Rules};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{board, crossing, part};

pub const VERSION_5: &str = r#"(kicad_pcb (version 20171130) (host pcbnew 5.1.12)
  (layers (0 Top signal) (31 Bottom signal) (44 Edge.Cuts user))
  (setup (trace_min 0.15) (pad_to_mask_clearance 0.05))
  (net 0 "") (net 1 GND) (net 2 "/a b")
  (net_class Default "" (clearance 0.18) (trace_width 0.3) (via_dia 0.8) (via_drill 0.4) (add_net "/a b"))
  (net_class Wide "" (clearance 0.25) (trace_width 0.6) (via_dia 0.8) (via_drill 0.4) (add_net GND))
  (module R (layer Top) (at 3 5 90) (fp_text reference R1 (at 0 0) (layer F.SilkS) (effects (font (size 1 1))))
    (pad 1 smd rect (at -1 0 90) (size 1.2 0.8) (layers Top F.Mask) (net 1 GND))
    (pad 2 smd rect (at 1 0 90) (size 1.2 0.8) (layers Top F.Mask) (net 2 "/a b")))
  (module J (layer Top) (at 7 5) (fp_text reference J1 (at 0 0) (layer F.SilkS) (effects (font (size 1 1))))
    (pad 1 thru_hole circle (at 0 -1.27) (size 1.6 1.6) (drill 0.8) (layers *.Cu *.Mask) (net 1 GND))
    (pad 2 thru_hole circle (at 0 1.27) (size 1.6 1.6) (drill 0.8) (layers *.Cu *.Mask) (net 2 "/a b")))
  (gr_arc (start 5 5) (end 5 -1) (angle 180) (layer Edge.Cuts) (width 0.1))
  (gr_line (start 5 11) (end 0 11) (layer Edge.Cuts) (width 0.1))
  (gr_line (start 0 11) (end 0 -1) (layer Edge.Cuts) (width 0.1))
  (gr_line (start 0 -1) (end 5 -1) (layer Edge.Cuts) (width 0.1))
  (zone (net 1) (net_name GND) (layer Bottom) (hatch edge 0.5) (connect_pads (clearance 0.3)) (min_thickness 0.25)
    (fill (thermal_gap 0.3) (thermal_bridge_width 0.4)) (polygon (pts (xy 0 0) (xy 11 0) (xy 11 11) (xy 0 11))))
)
"#;

fn rect(left: f64, top: f64, right: f64, bottom: f64) -> Rect {
    Rect { min: Point::from_mm(left, top), max: Point::from_mm(right, bottom) }
}

#[test]
fn a_version_5_board_has_its_own_layer_names_arcs_and_rules() {
    let root = Board::root(VERSION_5).unwrap();
    let board = Board::read(&root).unwrap();
    let (footprint, pad) = board.pads().next().unwrap();
    assert_eq!((footprint.reference.as_str(), pad.net.as_str(), pad.layers), ("R1", "GND", Layers::FRONT));
    assert_eq!(pad.bounds(), rect(2.6, 5.4, 3.4, 6.6));
    assert!((board.bounds().unwrap().max.x - Nm::from_mm(11.0)).abs() < Nm::from_mm(0.005));
    assert_eq!(board.zones[0].layers, Layers::BACK);
    let rules = Rules::read(&board, &root, "", "").unwrap();
    assert_eq!((rules.net("GND").track_width, rules.net("/a b").clearance), (Nm::from_mm(0.6), Nm::from_mm(0.18)));
    assert_eq!(rules.net("GND").min_track_width, Nm::from_mm(0.15));
}

#[test]
fn a_lone_footprint_has_pads_of_every_shape_and_a_courtyard() {
    let footprint = Footprint::parse(
        r#"(footprint "All" (layer "F.Cu")
          (fp_rect (start -3 -2) (end 3 2) (stroke (width 0.05)) (fill no) (layer "F.CrtYd"))
          (pad "1" smd roundrect (at 0 0) (size 2 2) (layers "F.Cu") (roundrect_rratio 0.25))
          (pad "2" smd roundrect (at 0 0) (size 2 2) (layers "F.Cu") (chamfer_ratio 0.25) (chamfer top_left))
          (pad "3" smd trapezoid (at 0 0) (size 2 2) (rect_delta 0 1) (layers "F.Cu"))
          (pad "4" thru_hole oval (at 0 0 90) (size 3 1) (drill oval 2 0.5 (offset 0.25 0)) (layers "*.Cu"))
          (pad "5" smd custom (at 0 0) (size 1 1) (layers "F.Cu") (options (anchor circle))
            (primitives (gr_poly (pts (xy 0 -0.2) (xy 2 -0.2) (xy 2 0.2) (xy 0 0.2)) (width 0) (fill yes))))
          (pad "" np_thru_hole circle (at 0 0) (size 3 3) (drill 3) (layers "*.Cu" "*.Mask")))"#,
    )
    .unwrap();
    assert_eq!(footprint.courtyard(), Some(rect(-3.0, -2.0, 3.0, 2.0)));
    let covers = |pad: usize, x, y| footprint.pads[pad].shapes.iter().any(|shape| shape.contains(Point::from_mm(x, y)));
    assert!(covers(0, 0.95, 0.0) && !covers(0, 0.95, 0.95));
    assert!(covers(1, 0.95, -0.95) && !covers(1, -0.9, -0.9));
    assert!(covers(2, 1.4, 0.95) && !covers(2, 0.7, -0.95));
    assert_eq!(footprint.pads[3].bounds(), rect(-0.5, -1.75, 0.5, 1.25));
    assert!(covers(4, 1.9, 0.0) && !covers(4, 1.9, 0.3));
    assert_eq!((footprint.pads[5].layers, footprint.pads[5].hole.is_some()), (Layers::NONE, true));
}

#[test]
fn what_is_not_a_board_is_named_as_such() {
    let complaint = |text: &str| Board::parse(text).unwrap_err().to_string();
    assert!(complaint("(kicad_sch (version 1))").contains("not a KiCad board"));
    assert!(complaint(&VERSION_5[..400]).contains("cut short"));
    assert!(complaint("(kicad_pcb (version 20240108))").contains("no copper layers"));
    assert!(
        complaint(&board(5.0, 5.0, &[part("U1", 1.0, 1.0, &["(pad \"1\" smd rect)".into()])])).contains("a pad lacks")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_wrong_word_is_an_error_or_a_board_and_never_a_panic(
        old: bool,
        place: prop::sample::Index,
        word in prop::sample::select(vec!["", "0", "-1", "99999", "1e300", "nan", "x", "()", "\"\""]),
    ) {
        let text = if old { VERSION_5.to_owned() } else { crossing(2) }.replace(')', " )");
        let mut words: Vec<&str> = text.split(' ').collect();
        *place.get_mut(&mut words) = word;
        let text = words.join(" ");
        if let Err(error) = pipeline::router::drop_stale(&text, "", "") {
            prop_assert_eq!(error.exit_code() as u8, 2);
        }
    }
}

#[test]
fn an_old_arc_of_no_angle_is_a_whole_circle() {
    let board = Board::parse(&VERSION_5.replace("(angle 180)", "(angle 0)")).unwrap();
    let bounds = board.bounds().unwrap();
    assert!(bounds.min.x.mm() < -0.99 && bounds.max.x.mm() > 10.99, "{bounds:?}");
}
