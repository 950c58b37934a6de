//! Checks of packages and of the board.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Mounting;
use super::judgement::Judgement;
use super::limit::{Unit, positive};
use super::reading::{CHIP_SIZES, chip_size, drill, spacing};
use crate::circuit::{Circuit, Part, Role};
use crate::fab::is_bought;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Board, Footprint, PadKind};

/// What a fab's routing and drilling hold.
const SLACK_MM: f64 = 0.1;
const LEAST_HOLE: Nm = Nm::from_mm(1.8);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// By the board's pads where there is one, else by the names of KiCad's libraries.
fn is_through_hole(part: &Part, placed: Option<&Footprint>) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"THT|[:_](?:DIP|SIP)-|Package_SIP|Axial|Radial|Crystal_HC(?:18|49)-(?:U|4H)|Resonator-|Fuseholder_Cylinder",
        )
    });
    let count = |footprint: &Footprint, kind| {
        footprint.pads.iter().filter(|pad| pad.kind == kind).map(|pad| &pad.number).unique().count()
    };
    placed.map_or_else(
        || NAME.is_match(&part.footprint) && !part.footprint.contains("SMD"),
        |footprint| count(footprint, PadKind::Plated) > count(footprint, PadKind::Surface),
    )
}

/// In millimetres: what the footprint's name says, or what its package is known to have.
fn pitch(part: &Part, placed: Option<&Footprint>) -> Option<f64> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"_P([0-9]+(?:\.[0-9]+)?)(?:x[0-9.]+)?mm"));
    const KNOWN: [(&str, f64); 7] = [
        ("SOT-23-8", 0.65),
        ("SOT-23", 0.95),
        ("SC-70", 0.65),
        ("SOT-56", 0.5),
        ("SOT-55", 0.5),
        ("SOT-58", 0.5),
        ("SOT-666", 0.5),
    ];
    let measured = || {
        let pads = placed?.pads.iter().filter(|pad| !pad.number.is_empty() && pad.kind == PadKind::Surface);
        let apart = pads
            .array_combinations()
            .filter(|[a, b]| a.number != b.number && a.size == b.size)
            .map(|[a, b]| a.at.distance(b.at));
        apart.filter(|gap| gap.0 > 0).min().map(Nm::mm)
    };
    let named = NAMED.captures(&part.footprint).and_then(|found| found[1].parse().ok());
    named
        .or_else(|| KNOWN.iter().find(|(name, _)| part.footprint.contains(name)).map(|(_, pitch)| *pitch))
        .or_else(measured)
}

/// The position of a two-terminal chip's size in [`CHIP_SIZES`].
pub(super) fn chip_of(part: &Part) -> Option<usize> {
    let mut words = part.footprint.rsplit(':').next()?.split('_');
    words.find_map(|word| CHIP_SIZES.iter().position(|size| *size == word))
}

pub(super) fn packages(
    circuit: &Circuit,
    board: Option<&Board>,
    mounting: Mounting,
    (smallest_chip, finest_pitch): (Option<&str>, Option<&str>),
    forbidden: &[String],
) -> Result<Judgement, String> {
    let smallest = smallest_chip.map(chip_size).transpose()?;
    let finest = finest_pitch.map(|text| positive(text, Unit::Millimetre)).transpose()?;
    let parts: Vec<_> = circuit.parts.iter().filter(|part| !part.dnp && is_bought(part)).collect();
    let offence = |part: &Part| {
        let placed =
            board.and_then(|board| board.footprints.iter().find(|footprint| footprint.reference == part.reference));
        let is_handled =
            matches!(part.role(), Role::Connector | Role::Switch | Role::Jumper | Role::Mechanical | Role::TestPoint);
        let name = part.footprint.rsplit(':').next().unwrap_or_default().to_uppercase();
        let banned = forbidden.iter().find(|family| {
            !family.trim().is_empty()
                && name.split('_').any(|word| !word.ends_with("METRIC") && word.contains(&family.trim().to_uppercase()))
        });
        let fine = finest
            .zip(pitch(part, placed))
            .filter(|(finest, pitch)| !is_handled && part.pins.len() > 2 && *pitch < finest - 1e-3);
        Some(match (mounting, is_through_hole(part, placed)) {
            _ if part.footprint.is_empty() => "has no footprint".into(),
            (Mounting::SurfaceMount, true) if !is_handled => "is through-hole".into(),
            (Mounting::ThroughHole, false) if !is_handled => "is surface-mount".into(),
            _ if smallest.zip(chip_of(part)).is_some_and(|(smallest, size)| size < smallest) => {
                format!("is smaller than {}", smallest_chip?)
            }
            _ if fine.is_some() => format!("has a pitch of {} mm, finer than {} mm", fine?.1, fine?.0),
            _ => format!("is a forbidden {}", banned?),
        })
    };
    let offences: Vec<(&Part, String)> = parts.iter().filter_map(|part| Some((*part, offence(part)?))).collect();
    if offences.is_empty() {
        return Ok(Judgement::verified(format!("The footprints of all {} parts keep to it.", parts.len())));
    }
    let grouped = offences
        .iter()
        .map(|(part, why)| ((&part.footprint, why), &part.reference))
        .into_group_map()
        .into_iter()
        .sorted();
    let evidence = grouped
        .map(|((footprint, why), references)| format!("{} ({footprint}) {why}", references.iter().join(", ")))
        .join("; ");
    Ok(Judgement::failed(format!("{evidence}."), "Choose other packages for these parts.")
        .refs(offences.iter().map(|(part, _)| &part.reference)))
}

pub(super) fn size(board: &Board, width: &str, height: &str, exact: bool) -> Result<Judgement, String> {
    let wanted = (positive(width, Unit::Millimetre)?, positive(height, Unit::Millimetre)?);
    let outline = board.bounds().ok_or("the board has no outline")?;
    let actual = (outline.width().mm(), outline.height().mm());
    let fits = |side: f64, limit: f64| if exact { (side - limit).abs() <= SLACK_MM } else { side <= limit + 0.005 };
    let holds =
        [actual, (actual.1, actual.0)].iter().any(|(across, down)| fits(*across, wanted.0) && fits(*down, wanted.1));
    let bound = if exact { "exactly" } else { "at most" };
    let evidence = format!(
        "The outline is {:.2} × {:.2} mm; it must be {bound} {} × {} mm.",
        actual.0, actual.1, wanted.0, wanted.1
    );
    Ok(Judgement::of(holds, evidence, "Change the outline, or choose smaller parts."))
}

pub(super) fn layers(board: &Board, count: u32) -> Judgement {
    let evidence = format!("The board has {} copper layers; it must have {count}.", board.copper.len());
    Judgement::of(board.copper.len() == count as usize, evidence, "Change the board's stack-up.")
}

pub(super) fn one_sided(circuit: &Circuit, board: &Board) -> Judgement {
    let is_fitted =
        |footprint: &&Footprint| circuit.part(&footprint.reference).is_some_and(|part| !part.dnp && is_bought(part));
    let (back, front): (Vec<&Footprint>, Vec<_>) =
        board.footprints.iter().filter(is_fitted).partition(|footprint| footprint.back);
    let evidence = format!("{} parts are on the front and {} on the back.", front.len(), back.len());
    let fewer = if back.len() <= front.len() { back } else { front };
    Judgement::of(fewer.is_empty(), evidence, "Move these parts to the other side.")
        .refs(fewer.iter().map(|footprint| &footprint.reference))
}

/// The centre and drill of each hole that is a footprint of its own, or a circle cut out of the board.
pub(super) fn mounting_holes(board: &Board) -> Vec<(Point, Nm)> {
    let drilled = board.footprints.iter().filter_map(|footprint| {
        let holes = footprint.pads.iter().filter_map(|pad| Some((pad.at, pad.hole.as_ref()?.radius * 2)));
        let is_alone = footprint.pads.iter().map(|pad| &pad.number).filter(|number| !number.is_empty()).all_equal();
        holes.filter(|(_, drill)| is_alone && *drill >= LEAST_HOLE).exactly_one().ok()
    });
    let cut =
        board.graphics.iter().filter(|graphic| graphic.layer == "Edge.Cuts" && graphic.path.len() > 8).filter_map(
            |graphic| {
                let bounds = Rect::around(graphic.path.iter().copied())?;
                let is_round = graphic
                    .path
                    .iter()
                    .all(|point| (point.distance(bounds.centre()) * 2 - bounds.width()).abs().mm() < 0.02);
                (is_round && (LEAST_HOLE..Nm::from_mm(7.0)).contains(&bounds.width()))
                    .then_some((bounds.centre(), bounds.width()))
            },
        );
    drilled.chain(cut).collect()
}

pub(super) fn holes(
    board: &Board,
    count: u32,
    diameter: Option<&str>,
    apart: Option<&str>,
) -> Result<Judgement, String> {
    let (drills, apart) = (diameter.map(drill).transpose()?, apart.map(spacing).transpose()?);
    let all = mounting_holes(board);
    let centres: Vec<_> = all
        .iter()
        .filter(|(_, drill)| drills.as_ref().is_none_or(|limit| limit.admits(drill.mm())))
        .map(|(at, _)| *at)
        .collect();
    let near = |length: Nm, wanted: f64| (length.abs().mm() - wanted).abs() <= SLACK_MM;
    let has_pair =
        |wanted: &dyn Fn(Point, Point) -> bool| centres.iter().array_combinations().any(|[a, b]| wanted(*a, *b));
    let has_hole = |x: Nm, y: Nm| centres.iter().any(|centre| centre.distance(Point::new(x, y)).mm() <= SLACK_MM);
    let is_spaced = apart.is_none_or(|apart| match apart {
        (distance, None) => has_pair(&|a, b| near(a.distance(b), distance)),
        (across, Some(down)) => has_pair(&|a, b| {
            let spans = |across, down| near(a.x - b.x, across) && near(a.y - b.y, down);
            (spans(across, down) || spans(down, across)) && (count < 4 || has_hole(a.x, b.y) && has_hole(b.x, a.y))
        }),
    });
    let sizes = all.iter().map(|(_, drill)| format!("{drill} mm")).unique().join(" and ");
    let found = match Rect::around(all.iter().map(|(at, _)| *at)) {
        Some(span) => format!(
            "{} mounting holes of {sizes}, spanning {:.2} × {:.2} mm",
            all.len(),
            span.width().mm(),
            span.height().mm()
        ),
        None => "no mounting holes".into(),
    };
    let has_count = if count == 0 { all.is_empty() } else { centres.len() >= count as usize };
    Ok(Judgement::of(has_count && is_spaced, format!("The board has {found}."), "Add or move the mounting holes."))
}
