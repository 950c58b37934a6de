//! Fab profiles and net classes.

use pipeline::assets::Assets;
use pipeline::board::{Profile, width_for};
use pipeline::circuit::Severity;
use pipeline::circuit::quantity::Amps;
use pipeline::files::Files;
use pipeline::geometry::Nm;
use serde_json::{Value, json};

use super::{Design, PROJECT, SUPPLY, codes};
use crate::support;

#[test]
fn widths_follow_ipc_2221() {
    // The standard's curve gives 0.30, 1.37 and 2.77 mm, and half as much on double copper.
    let widths = [(1.0, 1.0), (3.0, 1.0), (5.0, 1.0), (5.0, 2.0)].map(|(amps, ounces)| width_for(Amps(amps), ounces));
    assert_eq!(widths, [0.35, 1.4, 2.8, 1.4].map(Nm::from_mm));
}

#[test]
fn a_profile_must_exist_and_keep_its_own_limits() {
    let assets = Assets::default();
    for name in ["standard", "Relaxed", "fine", "heavy"] {
        Profile::load(name, &assets).unwrap();
    }
    assert!(Profile::load("cheap", &assets).unwrap_err().to_string().ends_with("fine, heavy, relaxed, standard"));

    for (old, new, complaint) in
        [("\ntrack = 0.2\n", "\ntrack = 0.1\n", "track is below min_track"), ("via = 0.6", "via = -1", "not between")]
    {
        let mut files = Files::default();
        files.insert("data/fab-profiles.toml", assets.text("data/fab-profiles.toml").unwrap());
        support::edit(&mut files, "data/fab-profiles.toml", old, new);
        let folder = support::folder_with(&files);
        let error = Profile::load("standard", &Assets::new(Some(folder.path().into()))).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[tokio::test]
async fn a_current_widens_its_rail_and_the_one_that_feeds_it() {
    let design = Design::of(SUPPLY).await.with(json!({"currents": [{"net": "3V3", "amps": 2}]}));
    let (layout, board) = design.finished().await;
    for net in ["+3V3", "+5V"] {
        assert_eq!(
            board.tracks.iter().filter(|track| track.net == net).map(|track| track.width).max(),
            Some(Nm::from_mm(0.8))
        );
    }
    let project: Value = serde_json::from_str(layout.files.text(PROJECT).unwrap()).unwrap();
    assert!(
        project["net_settings"]["netclass_patterns"]
            .as_array()
            .unwrap()
            .contains(&json!({"netclass": "Power 0.8 mm", "pattern": "+5V"}))
    );
}

#[tokio::test]
async fn rules_are_not_loosened_for_a_footprint_that_breaks_them() {
    let chip = "timer = Part(\"Timer\", \"NE555D\", footprint=\"Package_DFN_QFN:DFN-8-1EP_3x3mm_P0.5mm_EP1.65x2.38mm_ThermalVias\")\ntimer[8, 1] += vin, gnd\n";
    let mut design = Design::of(&format!("{SUPPLY}{chip}")).await;
    design.settings.fab_profile = "relaxed".into();
    let layout = design.try_layout().await.unwrap();
    assert!(codes(&layout, Severity::Error).contains(&"drc-drill-out-of-range"), "{:#?}", layout.findings);
    let project: Value = serde_json::from_str(layout.files.text(PROJECT).unwrap()).unwrap();
    assert_eq!(project["board"]["design_settings"]["rules"]["min_through_hole_diameter"], 0.3);
    assert_eq!(layout.figures.attempts, 1, "no other placement can mend a footprint");
}
