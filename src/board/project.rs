//! The design rules and net classes, as the project file and the custom rules hold them.

use itertools::Itertools;
use serde_json::{Value, json};

use super::classes::{Class, Classes};
use super::profile::Profile;
use super::text_of;
use crate::files::Files;
use crate::geometry::Nm;
use crate::kicad::cli::sibling;
use crate::{Error, Result};

fn parse(text: &str) -> Result<Value> {
    let wrong = |cause: String| Error::Input(format!("the project file cannot be read: {cause}"));
    let project: Value = serde_json::from_str(text).map_err(|cause| wrong(cause.to_string()))?;
    let groups = ["", "/board", "/board/design_settings", "/board/design_settings/rules", "/net_settings"];
    match groups.into_iter().find(|path| project.pointer(path).is_some_and(|group| !group.is_object())) {
        Some(path) => Err(wrong(format!("`{path}` is not an object"))),
        None => Ok(project),
    }
}

fn entry(class: &Class, priority: usize) -> Value {
    json!({
        "name": class.name,
        "priority": priority,
        "clearance": class.clearance.mm(),
        "track_width": class.track.mm(),
        "via_diameter": class.via.mm(),
        "via_drill": class.via_drill.mm(),
        "diff_pair_width": class.track.mm(),
        "diff_pair_gap": class.clearance.mm(),
        "diff_pair_via_gap": 0.25,
        "microvia_diameter": 0.3,
        "microvia_drill": 0.1,
        "wire_width": 6,
        "bus_width": 12,
        "line_style": 0,
        "pcb_color": "rgba(0, 0, 0, 0.000)",
        "schematic_color": "rgba(0, 0, 0, 0.000)",
    })
}

/// The project file of `board`, and its custom rules if it has any. Rules that the project has already are the user's, and stay.
pub fn rule_files(files: &Files, board: &str, profile: &Profile, classes: &Classes) -> Result<Files> {
    let [project_path, custom_path] = ["kicad_pro", "kicad_dru"].map(|extension| sibling(board, extension));
    let mut project = text_of(files, &project_path)?.unwrap_or("{}").to_owned();
    let mut custom = text_of(files, &custom_path)?.map(str::to_owned);
    if parse(&project)?.pointer("/board/design_settings/rules/min_clearance").is_none() {
        let close_pads = classes.pad_to_hole < profile.min_hole_clearance && custom.is_none();
        custom = custom.or(close_pads.then(|| custom_rules(profile)));
        let hole_clearance = if close_pads { profile.min_pad_to_hole } else { profile.min_hole_clearance };
        project = with_rules(&project, profile, hole_clearance, &classes.default)?;
    }
    let mut rules = Files::default();
    rules.insert(project_path, with_classes(&project, classes)?);
    custom.into_iter().for_each(|custom| rules.insert(&custom_path, custom));
    Ok(rules)
}

/// `project` with the profile's limits and the default net class.
fn with_rules(project: &str, profile: &Profile, hole_clearance: Nm, default: &Class) -> Result<String> {
    let mut project = parse(project)?;
    let settings = &mut project["board"]["design_settings"];
    settings["meta"] = json!({"version": 2});
    settings["rules"] = json!({
        "min_clearance": profile.min_clearance.mm(),
        "min_track_width": profile.min_track.mm(),
        "min_via_diameter": profile.min_via.mm(),
        "min_through_hole_diameter": profile.min_drill.mm(),
        "min_via_annular_width": profile.min_annular_ring.mm(),
        "min_copper_edge_clearance": profile.min_edge_clearance.mm(),
        "min_hole_to_hole": profile.min_hole_to_hole.mm(),
        "min_hole_clearance": hole_clearance.mm(),
        "min_text_height": profile.min_text_height.mm(),
        "min_text_thickness": 0.1,
        "min_resolved_spokes": 2,
    });
    project["net_settings"] =
        json!({"meta": {"version": 4}, "classes": [entry(default, i32::MAX as usize)], "netclass_patterns": []});
    Ok(format!("{project:#}\n"))
}

/// The project file has one limit for every hole's clearance. When a footprint needs the profile's limit for pads, this
/// holds everything else to the stricter one.
fn custom_rules(profile: &Profile) -> String {
    format!(
        "(version 1)\n\n(rule \"Holes to tracks, vias and pours\"\n\t(constraint hole_clearance (min {}mm))\n\t(condition \"A.Type != 'Pad' || B.Type != 'Pad'\"))\n",
        profile.min_hole_clearance.max(profile.min_pad_to_hole)
    )
}

/// `project` with each net in its class. Classes that it has already keep their sizes, and a net that the user put in a
/// class of their own stays there.
fn with_classes(text: &str, classes: &Classes) -> Result<String> {
    let before = parse(text)?;
    let list = |name: &str| before["net_settings"][name].as_array().cloned().unwrap_or_default();
    let (mut defined, mut patterns) = (list("classes"), list("netclass_patterns"));
    for (net, class) in &classes.by_net {
        let wanted = json!({"netclass": class.name, "pattern": net});
        let is_ours = |name: &str| name == "USB" || name.starts_with("Power ") && name.ends_with(" mm");
        match patterns.iter_mut().find(|pattern| pattern["pattern"] == **net) {
            Some(pattern) if pattern["netclass"].as_str().is_some_and(is_ours) => *pattern = wanted,
            Some(_) => {}
            None => patterns.push(wanted),
        }
    }
    for class in classes.by_net.values().sorted().rev() {
        let used = patterns.iter().any(|pattern| pattern["netclass"] == class.name);
        if used && !defined.iter().any(|entry| entry["name"] == class.name) {
            defined.push(entry(class, defined.len()));
        }
    }
    let mut project = before.clone();
    project["net_settings"]["classes"] = defined.into();
    project["net_settings"]["netclass_patterns"] = patterns.into();
    Ok(if project == before { text.to_owned() } else { format!("{project:#}\n") })
}
