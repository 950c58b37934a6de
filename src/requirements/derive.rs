//! Requirements read off a design that already exists, so that a later change which breaks them is noticed.

use itertools::Itertools;

use super::physical::mounting_holes;
use super::{Check, PartPattern, PartRole, Requirement};
use crate::circuit::{Role, names};
use crate::kicad::board::Board;
use crate::rules::Analysis;

/// What the design does today: its regulated rails, its microcontrollers, and the board's size, layers and holes.
pub fn derive(analysis: &Analysis, board: Option<&Board>) -> Vec<Requirement> {
    let regulated =
        analysis.regulators().into_iter().filter_map(|regulator| Some((regulator.output?, regulator.set_point?)));
    let rails =
        regulated.filter(|(net, _)| !names::is_anonymous(net)).unique_by(|(net, _)| *net).map(|(net, set_point)| {
            let volts =
                names::voltage(net).filter(|named| (*named / set_point - 1.0).abs() < 0.01).unwrap_or(set_point);
            (
                format!("{net} is regulated to {volts}"),
                Check::RailVoltage { net: net.into(), expect: format!("{volts} +-10%") },
            )
        });
    let chips = analysis.circuit.parts.iter().filter(|part| part.is_fitted() && part.role() == Role::Microcontroller);
    let chips = chips.map(|part| part.symbol_name()).sorted().dedup_with_count().map(|(count, name)| {
        let part = PartPattern { role: PartRole::Microcontroller, name: Some(name.into()), nets: Vec::new() };
        (format!("The board has its {name}"), Check::Part { part, count: count as u32 })
    });
    let checks = rails.chain(chips).chain(board.into_iter().flat_map(of_board));
    let numbered =
        |(index, (text, check))| Requirement { id: format!("REQ-{}", index + 1), text, quote: String::new(), check };
    checks.filter(|(_, check)| check.validate().is_ok()).enumerate().map(numbered).collect()
}

fn of_board(board: &Board) -> Vec<(String, Check)> {
    let size = board.bounds().map(|outline| {
        let [width, height] =
            [outline.width(), outline.height()].map(|side| format!("{} mm", (side.mm() * 10.0 - 0.01).ceil() / 10.0));
        (format!("The board fits {width} x {height}"), Check::BoardSize { width, height, exact: false })
    });
    let count = board.copper.len() as u32;
    let layers = (format!("The board has {count} copper layers"), Check::Layers { count });
    let holes =
        mounting_holes(board).into_iter().map(|(_, drill)| drill).sorted().dedup_with_count().map(|(count, drill)| {
            let check = Check::Holes { count: count as u32, diameter: Some(format!("{drill} mm")), spacing: None };
            (format!("The board has {count} mounting holes of {drill} mm"), check)
        });
    size.into_iter().chain([layers]).chain(holes).collect()
}
