//! Measures how well sheets read, on their text alone.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::pages::{PAPERS, Paper};
use super::pose::on_grid;
use super::survey::{Item, Kind, Survey};
use crate::circuit::{Circuit, Part, Role, names};
use crate::files::Files;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::sexpr::{self, Node};
use crate::{Error, Result};

/// The inner line of KiCad's default frame, from the edge of the paper, and the size of its title block from there.
const FRAME: Nm = Nm::from_mm(12.0);
const TITLE_BLOCK: Point = Point::from_mm(108.0, 32.0);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Quality {
    /// One sentence for each collision, each thing outside the frame and each wire off the grid.
    pub faults: Vec<String>,
    /// The two-pin passives that have a signal pin.
    pub passives: usize,
    /// Those of them that no wire joins to another part.
    pub unwired: Vec<String>,
}

impl Quality {
    pub fn wired_share(&self) -> f64 {
        1.0 - self.unwired.len() as f64 / self.passives.max(1) as f64
    }
}

/// Measures every `.kicad_sch` among `files`, which together draw `circuit`.
pub fn measure(files: &Files, circuit: &Circuit) -> Result<Quality> {
    let (mut faults, mut wired) = (Vec::new(), BTreeSet::new());
    for (path, _) in files.iter().filter(|(path, _)| path.ends_with(".kicad_sch")) {
        let sheet =
            sexpr::parse(files.text(path).unwrap_or_default()).map_err(|cause| Error::reading(path.as_ref(), cause))?;
        let survey = Survey::of(&sheet)?;
        let found = collisions(&survey).into_iter().chain(strays(&survey, paper(&sheet)));
        faults.extend(found.map(|fault| format!("{path}: {fault}")));
        wired.extend(wired_parts(&survey));
    }
    let passives: Vec<&Part> = circuit.parts.iter().filter(|part| is_signal_passive(part)).collect();
    let unwired = passives.iter().map(|part| part.reference.clone()).filter(|reference| !wired.contains(reference));
    Ok(Quality { faults, passives: passives.len(), unwired: unwired.collect() })
}

fn is_signal_passive(part: &Part) -> bool {
    let role = part.role();
    let passive = matches!(
        role,
        Role::Resistor | Role::VariableResistor | Role::Inductor | Role::Ferrite | Role::Fuse | Role::Crystal
    );
    (passive || role.is_capacitor() || role.is_diode())
        && part.ends().is_some_and(|(a, b)| !names::is_rail(a) || !names::is_rail(b))
}

fn describe(item: &Item) -> String {
    format!("{} {} at ({}, {})", format!("{:?}", item.kind).to_lowercase(), item.name, item.rect.min.x, item.rect.min.y)
}

/// Text over text, symbols or wires, wires through symbols, and symbols on one another.
pub fn collisions(survey: &Survey) -> Vec<String> {
    let items: Vec<&Item> =
        survey.items.iter().filter(|item| item.kind != Kind::Box).sorted_by_key(|item| item.rect.min.x).collect();
    let mut found = Vec::new();
    for (index, a) in items.iter().enumerate() {
        for b in items[index + 1..].iter().take_while(|b| b.rect.min.x < a.rect.max.x) {
            let allowed = match (a.kind, b.kind) {
                (Kind::Wire, Kind::Wire) => true,
                (Kind::Symbol, Kind::Symbol) => a.owner == b.owner,
                _ => false,
            };
            if !allowed && a.rect.overlaps(b.rect) {
                found.push(format!("{} overlaps {}", describe(a), describe(b)));
            }
        }
    }
    found
}

fn paper(sheet: &Node) -> Point {
    let own = |paper: &Node| Some(Point::new(paper.length(1)?, paper.length(2)?));
    let named = PAPERS.into_iter().find(|paper: &Paper| sheet.value("paper").is_some_and(|name| name == paper.name));
    sheet.child("paper").and_then(own).unwrap_or(named.unwrap_or(PAPERS[0]).size)
}

fn strays(survey: &Survey, paper: Point) -> Vec<String> {
    let frame = Rect { min: Point::default(), max: paper }.grown(-FRAME);
    let title_block = Rect { min: frame.max - TITLE_BLOCK, max: frame.max };
    let fault = |item: &Item| {
        let Rect { min, max } = item.rect;
        let fault = match () {
            () if !frame.contains(min) || !frame.contains(max) => "is outside the frame",
            () if item.rect.overlaps(title_block) => "overlaps the title block",
            () if item.kind == Kind::Wire && !(on_grid(min) && on_grid(max)) => "is off the grid",
            () => return None,
        };
        Some(format!("{} {fault}", describe(item)))
    };
    survey.items.iter().filter_map(fault).collect()
}

/// The references of the parts from which a wire leads to another part.
fn wired_parts(survey: &Survey) -> BTreeSet<String> {
    let wires = || survey.items.iter().filter(|item| item.kind == Kind::Wire).map(|item| item.rect);
    let ends: BTreeMap<Point, usize> = wires().flat_map(|wire| [wire.min, wire.max]).unique().zip(0..).collect();
    let mut joined = UnionFind::new(ends.len());
    for wire in wires() {
        joined.union(ends[&wire.min], ends[&wire.max]);
    }
    let on_wires = survey.pins.iter().filter_map(|pin| Some((joined.find(*ends.get(&pin.at)?), &pin.reference)));
    on_wires.into_group_map().into_values().filter(|parts| !parts.iter().all_equal()).flatten().cloned().collect()
}
