//! A board's design rules: its project's limits and net classes, tightened by its custom rules.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::Value;

use super::read::length;
use super::{Board, custom_rules};
use crate::geometry::Nm;
use crate::kicad::sexpr::Node;
use crate::{Error, Result};

/// What holds for one net. The sizes respect the board's limits, even where its class does not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NetRules {
    /// Its classes, the most important first; `Default` if it has no other.
    pub classes: Vec<String>,
    pub clearance: Nm,
    pub track_width: Nm,
    pub min_track_width: Nm,
    pub via_diameter: Nm,
    pub via_drill: Nm,
    pub min_via_diameter: Nm,
    pub min_via_drill: Nm,
    pub min_annular_width: Nm,
    pub pair_gap: Nm,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rules {
    pub min_clearance: Nm,
    pub edge_clearance: Nm,
    pub hole_clearance: Nm,
    pub hole_to_hole: Nm,
    /// How much larger than a pad its opening in the solder mask is.
    pub mask_margin: Nm,
    pub mask_to_copper: Nm,
    /// The narrowest strip of solder mask between two openings.
    pub mask_web: Nm,
    /// Whether the solder mask is open over vias.
    pub bare_vias: bool,
    pub min_spokes: usize,
    /// Every net of the board, and the empty name for copper without one.
    pub nets: BTreeMap<String, NetRules>,
    /// The names of custom rules that are not, or not wholly, reflected here.
    pub unread: Vec<String>,
}

impl Rules {
    /// `project` is the text of the `.kicad_pro` and `custom` that of the `.kicad_dru`; either may be empty.
    /// What they leave out is KiCad's default. A board older than KiCad 6 holds its own rules, under `root`.
    pub fn read(board: &Board, root: &Node, project: &str, custom: &str) -> Result<Self> {
        let project: Value = match project.trim() {
            "" => Value::Null,
            text => serde_json::from_str(text)
                .map_err(|cause| Error::Input(format!("the project file cannot be read: {cause}")))?,
        };
        let limits = &project["board"]["design_settings"]["rules"];
        let in_setup = |name: &str| length(root.child("setup")?, name);
        let limit = |name: &str, old_name: &str, default: f64| {
            in_setup(old_name).or(millimetres(&limits[name])).unwrap_or(Nm::from_mm(default))
        };
        let min_clearance = limit("min_clearance", "clearance_min", 0.0);
        let classes = Classes::read(&project["net_settings"], root);
        let for_net = |name: &str| {
            let own = classes.of(name);
            let size = |key: &str, default| classes.size(&own, key).unwrap_or(Nm::from_mm(default));
            let rules = NetRules {
                clearance: size("clearance", 0.2).max(min_clearance),
                track_width: size("track_width", 0.2),
                min_track_width: limit("min_track_width", "trace_min", 0.2),
                via_diameter: size("via_diameter", 0.6),
                via_drill: size("via_drill", 0.3),
                min_via_diameter: limit("min_via_diameter", "via_min_size", 0.5),
                min_via_drill: limit("min_through_hole_diameter", "via_min_drill", 0.3),
                min_annular_width: limit("min_via_annular_width", "via_min_annulus", 0.1),
                pair_gap: size("diff_pair_gap", 0.25),
                classes: own,
            };
            (name.to_owned(), rules)
        };
        let mut rules = Self {
            min_clearance,
            edge_clearance: limit("min_copper_edge_clearance", "edge_clearance", 0.5),
            hole_clearance: limit("min_hole_clearance", "hole_clearance", 0.25),
            hole_to_hole: limit("min_hole_to_hole", "hole_to_hole_min", 0.25),
            mask_margin: in_setup("pad_to_mask_clearance").unwrap_or_default(),
            mask_to_copper: millimetres(&limits["solder_mask_to_copper_clearance"]).unwrap_or_default(),
            mask_web: in_setup("solder_mask_min_width").unwrap_or_default(),
            bare_vias: root.child("setup").is_some_and(bares_vias),
            min_spokes: limits["min_resolved_spokes"].as_u64().unwrap_or(2) as usize,
            nets: net_names(board).into_iter().map(for_net).collect(),
            unread: Vec::new(),
        };
        custom_rules::apply(custom, &mut rules)?;
        for net in rules.nets.values_mut() {
            net.track_width = net.track_width.max(net.min_track_width).max(Nm::from_mm(0.02));
            net.via_drill = net.via_drill.max(net.min_via_drill);
            net.via_diameter =
                net.via_diameter.max(net.min_via_diameter).max(net.via_drill + net.min_annular_width * 2);
        }
        Ok(rules)
    }

    /// A net that the board lacks gets the default class's rules.
    pub fn net(&self, name: &str) -> &NetRules {
        self.nets.get(name).unwrap_or_else(|| &self.nets[""])
    }
}

fn bares_vias(setup: &Node) -> bool {
    match setup.child("tenting") {
        Some(tenting) => !tenting.flag("front") || !tenting.flag("back"),
        None => setup
            .child("pcbplotparams")
            .and_then(|plot| plot.value("viasonmask"))
            .is_some_and(|bare| bare == "true" || bare == "yes"),
    }
}

fn net_names(board: &Board) -> BTreeSet<&str> {
    let on_pads = board.pads().map(|(_, pad)| &pad.net);
    let wired = board.tracks.iter().map(|track| &track.net).chain(board.vias.iter().map(|via| &via.net));
    let drawn = board.all_zones().map(|zone| &zone.net).chain(board.all_graphics().map(|graphic| &graphic.net));
    on_pads.chain(wired).chain(drawn).map(String::as_str).chain([""]).collect()
}

fn millimetres(value: &Value) -> Option<Nm> {
    value.as_f64().filter(|mm| (0.0..1000.0).contains(mm)).map(Nm::from_mm)
}

/// A pattern with `*` and `?` as a regular expression for a whole name.
pub(super) fn wildcard(pattern: &str) -> String {
    format!("^{}$", regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", "."))
}

#[derive(Default)]
struct Classes {
    /// Each class's entry, with the keys of a project file.
    settings: BTreeMap<String, Value>,
    members: BTreeMap<String, Vec<String>>,
    patterns: Vec<(Regex, String)>,
}

impl Classes {
    fn read(settings: &Value, root: &Node) -> Self {
        fn list(value: &Value) -> &[Value] {
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
        }
        let mut classes = Self::default();
        let old: Vec<Value> = root.children("net_class").map(Self::modernised).collect();
        for class in if old.is_empty() { list(&settings["classes"]) } else { &old } {
            let Some(name) = class["name"].as_str() else { continue };
            for net in list(&class["nets"]).iter().filter_map(Value::as_str) {
                classes.members.entry(net.into()).or_default().push(name.into());
            }
            classes.settings.insert(name.into(), class.clone());
        }
        for (net, assigned) in settings["netclass_assignments"].as_object().into_iter().flatten() {
            let names = list(assigned).iter().filter_map(Value::as_str).map(String::from);
            classes.members.entry(net.clone()).or_default().extend(names);
        }
        for entry in list(&settings["netclass_patterns"]) {
            if let Some((pattern, class)) = entry["pattern"].as_str().zip(entry["netclass"].as_str()) {
                // KiCad tries each pattern both as a wildcard and as a regular expression.
                let readings = [wildcard(pattern), format!("^(?:{pattern})$")];
                classes
                    .patterns
                    .extend(readings.iter().filter_map(|form| Some((Regex::new(form).ok()?, class.into()))));
            }
        }
        classes
    }

    fn modernised(class: &Node) -> Value {
        let size = |name| length(class, name).map(Nm::mm);
        serde_json::json!({
            "name": class.text(0),
            "clearance": size("clearance"),
            "track_width": size("trace_width"),
            "via_diameter": size("via_dia"),
            "via_drill": size("via_drill"),
            "diff_pair_gap": size("diff_pair_gap"),
            "nets": class.children("add_net").filter_map(|net| net.text(0)).collect::<Vec<_>>(),
        })
    }

    fn of(&self, net: &str) -> Vec<String> {
        let matched = self.patterns.iter().filter(|(pattern, _)| !net.is_empty() && pattern.is_match(net));
        let all = self.members.get(net).into_iter().flatten().chain(matched.map(|(_, class)| class));
        let mut classes: Vec<String> = all.filter(|class| self.settings.contains_key(*class)).cloned().collect();
        classes.sort_by_key(|class| (class == "Default", self.settings[class]["priority"].as_i64()));
        classes.dedup();
        if classes.is_empty() { vec!["Default".into()] } else { classes }
    }

    fn size(&self, classes: &[String], key: &str) -> Option<Nm> {
        let mut names = classes.iter().map(String::as_str).chain(["Default"]);
        names.find_map(|class| millimetres(&self.settings.get(class)?[key]))
    }
}
