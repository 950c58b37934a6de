use pipeline::geometry::Nm;
use pipeline::kicad::board::{Board, Rules};

use super::{board, land, project};

fn read(project: &str, custom: &str) -> pipeline::Result<Rules> {
    let text = board(9.0, 9.0, &[land("A", 2.0, 2.0, "+5V"), land("B", 4.0, 2.0, "MAINS"), land("C", 6.0, 2.0, "SDA")]);
    let root = Board::root(&text)?;
    Rules::read(&Board::read(&root)?, &root, project, custom)
}

#[test]
fn classes_apply_by_pattern_and_never_below_the_limits() {
    let mut project = project();
    project["board"]["design_settings"]["rules"]["min_track_width"] = 0.25.into();
    let rules = read(&project.to_string(), "").unwrap();
    assert_eq!(rules.net("+5V").track_width, Nm::from_mm(0.8));
    assert_eq!(rules.net("SDA").track_width, Nm::from_mm(0.25));
}

#[test]
fn custom_rules_tighten_only_the_nets_they_name() {
    let custom = r#"(version 1)
        # a comment
        (rule mains (condition "A.NetName != 'MAINS' && B.NetName == 'MAINS'") (constraint clearance (min 100mil)))
        (rule rails (condition "A.hasNetclass('Power') && (A.Type == 'track')") (constraint track_width (min 0.5mm)))
        (rule loose (constraint clearance (min 0.05mm)))
        (rule silk (condition "A.memberOfFootprint('U1')") (constraint silk_clearance (min 0.1mm)))
        (rule area (condition "A.intersectsArea('x')") (constraint clearance (min 1mm)))
        (rule long (constraint length (max 10mm)))"#;
    let rules = read(&project().to_string(), custom).unwrap();
    assert_eq!([rules.net("MAINS").clearance, rules.net("SDA").clearance], [2.54, 0.15].map(Nm::from_mm));
    assert_eq!([rules.net("+5V").min_track_width, rules.net("SDA").min_track_width], [0.5, 0.15].map(Nm::from_mm));
    assert_eq!(rules.unread, ["area", "long"]);
}

#[test]
fn broken_rules_are_refused_rather_than_replaced_by_defaults() {
    assert!(read("{\"board\": ", "").unwrap_err().to_string().contains("project file"));
    assert!(read("", "(version 1) (rule x").unwrap_err().to_string().contains("custom rules"));
}
