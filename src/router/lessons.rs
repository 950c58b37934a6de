//! Rules that the router could not read, learnt from the errors that KiCad found.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::judge::{Finished, is_wiring};
use crate::kicad::board::Board;
use crate::kicad::cli::Violation;
use crate::kicad::sexpr::Quoted;

/// Custom rules that hold the nets whose new copper KiCad faulted to the limit that it named, and a little more.
pub fn lessons(finished: &Finished, original: &Board) -> String {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([0-9.]+) mm; actual").expect("a valid pattern"));
    let lesson = |violation: &Violation| {
        let constraint = match violation.kind.as_str() {
            "clearance" | "hole_clearance" => "clearance",
            "copper_edge_clearance" => "edge_clearance",
            "drill_out_of_range" => "hole_size",
            kind @ ("track_width" | "via_diameter" | "annular_width" | "hole_to_hole") => kind,
            _ => return None,
        };
        let limit: f64 = LIMIT.captures(&violation.description)?[1].parse().ok()?;
        let limit = limit + if constraint.ends_with("clearance") { 0.02 } else { 0.0 };
        let item = violation.items.iter().find(|item| is_wiring(item))?;
        let net = violation.nets.iter().find(|net| item.description.contains(&format!("[{net}]")))?;
        // KiCad shows a slash in a net's name unescaped.
        let net = original.pads().map(|(_, pad)| &pad.net).find(|name| name.replace("{slash}", "/") == *net)?;
        let condition = Quoted(format!("A.NetName == '{}'", net.replace('\'', "?")));
        Some(format!("\n(rule learnt (condition {condition}) (constraint {constraint} (min {limit}mm)))"))
    };
    let new = finished.report.violations.iter().filter(|found| finished.new_errors.contains(&found.finding("drc")));
    new.filter_map(lesson).unique().collect()
}
