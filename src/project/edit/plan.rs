//! What must happen to each drawn symbol and at each of its pins. A repeated sheet is planned by its first placing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::drawing::Drawing;
use super::parts::{Newcomer, embedded_text};
use super::sheet::{Kind, Placed, Sheet};
use super::{Target, cannot};
use crate::Result;
use crate::circuit::{Circuit, Part, PinKind};
use crate::geometry::Point;
use crate::kicad::symbol::{Symbol, SymbolPin};

/// The tip of a pin of the design as it was. Both nets have their new names.
#[derive(Debug, Clone)]
pub struct Joint {
    pub file: String,
    pub at: Point,
    pub old: Option<String>,
    pub new: Option<String>,
    /// Its symbol is taken off the sheet.
    pub leaves: bool,
}

impl Joint {
    pub fn stays(&self) -> bool {
        !self.leaves && self.old == self.new
    }
}

#[derive(Default)]
pub struct Plan<'a> {
    pub joints: Vec<Joint>,
    /// The file and reference of each part that is taken off, for good or to be drawn anew.
    pub erased: BTreeSet<(String, String)>,
    /// Those that are edited where they stand.
    pub edited: BTreeSet<(String, String)>,
    pub newcomers: Vec<Newcomer<'a>>,
}

/// The one net of the pins that share a tip.
pub fn net_at(part: &Part, pins: &[&SymbolPin]) -> Result<Option<String>> {
    let numbers = pins.iter().filter(|pin| pin.kind != PinKind::NoConnect).flat_map(|pin| pin.numbers()).collect_vec();
    let nets = numbers.iter().filter_map(|number| part.pin(number)).map(|pin| &pin.net).unique();
    let net = nets.at_most_one().map_err(|_| {
        cannot(format!(
            "pins {} of {} are drawn as one, so they must be on one net",
            numbers.join(", "),
            part.reference
        ))
    })?;
    Ok(net.cloned().flatten())
}

impl<'a> Plan<'a> {
    pub fn of(drawing: &Drawing, before: &Circuit, target: &'a Target) -> Result<Self> {
        let files = drawing.files();
        let sheets: Vec<Sheet> = files.iter().map(|file| drawing.sheet(file)).try_collect()?;
        let mut units = BTreeMap::<&str, Vec<_>>::new();
        // For each reference: its file, the placing in which it has that reference, and its position.
        let mut homes = BTreeMap::new();
        for (file, sheet) in files.iter().zip(&sheets) {
            for placed in &sheet.placed {
                units.entry(&placed.references[0]).or_default().push((file.as_str(), sheet, placed));
                for (placing, reference) in placed.references.iter().enumerate() {
                    homes.entry(reference).or_insert((file, placing, placed.pose.at));
                }
            }
        }
        let (mut plan, touched) = (Self::default(), target.touched(before));
        for (old, units) in before.parts.iter().filter_map(|part| Some((part, units.get(&*part.reference)?))) {
            plan.revise(drawing, target, old, units, touched.contains(&old.reference))?;
        }

        let mut arrivals = BTreeMap::<&String, Vec<Vec<_>>>::new();
        for (part, beside) in
            target.circuit.parts.iter().filter_map(|part| Some((part, target.beside.get(&part.reference)?)))
        {
            let &(file, placing, near) = homes.get(beside).ok_or_else(|| cannot(format!("{beside} is on no sheet")))?;
            arrivals.entry(file).or_insert_with(|| vec![Vec::new(); drawing.placings[file].len()])[placing]
                .push((part, near));
        }
        for (file, by_placing) in arrivals {
            if !by_placing
                .iter()
                .map(|parts| parts.iter().map(|(part, _)| (&part.symbol, &part.value)).collect_vec())
                .all_equal()
            {
                let count = by_placing.len();
                return Err(cannot(format!(
                    "{file} is used {count} times, so each use must get the same new parts, numbered in the same order"
                )));
            }
            for (index, &(part, near)) in by_placing[0].iter().enumerate() {
                let references = by_placing.iter().map(|parts| parts[index].0.reference.clone()).collect();
                let text = symbol_text(drawing, part)?;
                plan.newcomers.push(Newcomer { part, file: file.clone(), near, references, text, uuid: None });
            }
        }
        Ok(plan)
    }

    fn revise(
        &mut self,
        drawing: &Drawing,
        target: &'a Target,
        old: &Part,
        units: &[(&str, &Sheet, &Placed)],
        touched: bool,
    ) -> Result<()> {
        let new = target.circuit.part(&old.reference);
        let other_text = new.filter(|new| new.symbol != old.symbol).map(|new| symbol_text(drawing, new)).transpose()?;
        let other = other_text.as_deref().map(Symbol::from_text).transpose()?;
        let (mut joints, mut leaves) = (Vec::new(), new.is_none());
        for &(file, sheet, placed) in units {
            let own = &sheet.symbols[&placed.symbol];
            let (tips, new_tips) = (placed.tips(own), placed.tips(other.as_ref().unwrap_or(own)));
            leaves |= !tips.keys().eq(new_tips.keys())
                || other.as_ref().is_some_and(|other| other.unit_count != own.unit_count);
            for (at, pins) in tips {
                let was = net_at(old, &pins)?.map(|net| target.name_of(&net).to_owned());
                let now = new.zip(new_tips.get(&at)).map(|(new, pins)| net_at(new, pins)).transpose()?.flatten();
                // A pin that touches another part's can only be freed by moving its symbol.
                let abuts = || {
                    sheet.marks.iter().any(|mark| {
                        mark.at == at && mark.item != placed.item && matches!(mark.kind, Kind::Pin(_) | Kind::Port(_))
                    })
                };
                leaves |= was != now && abuts();
                joints.push(Joint { file: file.into(), at, old: was, new: now, leaves: false });
            }
        }
        self.joints.extend(joints.into_iter().map(|joint| Joint { leaves, ..joint }));
        let places = units.iter().map(|(file, ..)| ((*file).to_owned(), old.reference.clone()));
        match (leaves, touched) {
            (true, _) => self.erased.extend(places),
            (false, true) => self.edited.extend(places),
            (false, false) => {}
        }
        if let Some(part) = new.filter(|_| leaves) {
            let (file, sheet, placed) = units[0];
            let node = sheet.node(placed.item);
            self.newcomers.push(Newcomer {
                part,
                file: file.into(),
                near: placed.pose.at,
                references: placed.references.clone(),
                text: other_text.or_else(|| embedded_text(sheet, node)).unwrap_or_default(),
                uuid: node.value("uuid").and_then(|uuid| uuid.parse().ok()),
            });
        }
        Ok(())
    }
}

pub fn symbol_text(drawing: &Drawing, part: &Part) -> Result<String> {
    drawing.library.symbols.get(&part.symbol).cloned().ok_or_else(|| cannot(format!("no library has {}", part.symbol)))
}
