//! Puts references, captions and pin names on the silkscreen, clear of pads, bodies, the edge and each other.

use itertools::{Itertools, iproduct};

use super::Edge;
use super::labels::{self, Choices, LABEL_GAP, Place};
use super::legend::Legend;
use super::place::plane::{Area, Mm2, mm2};
use super::profile::Profile;
use super::stamp::{tidy, uuid};
use crate::Result;
use crate::circuit::Finding;
use crate::geometry::{Point, Rect};
use crate::kicad::board::shape::encloses;
use crate::kicad::board::{Board, Footprint, Layers, text_width};
use crate::kicad::sexpr::{Patch, Quoted};

pub const WORD_GAP: f32 = 0.5;
/// Farther from its part than this, a label would be taken for another's.
const FARTHEST: f32 = 3.0;
const STEP: f32 = 0.2;

pub struct Request {
    pub legend: Legend,
    pub reference: String,
    /// The room that placement left for it.
    pub room: Option<Area>,
}

pub fn text_size(text: &str, profile: &Profile) -> Mm2 {
    let height = profile.min_text_height;
    let tall = if text.contains(|letter| "_gjpqyQ/()[],".contains(letter)) { height * 3 / 2 } else { height };
    Point::new(text_width(text, height), tall + profile.min_text_line).into()
}

/// The UUID of the text that names one of a footprint's pins.
pub fn pin_name_id(footprint: &str, pad: &str) -> String {
    uuid(&[footprint, "pin name", pad])
}

/// What is in the way on the front and on the back.
struct Surface {
    taken: [Vec<Area>; 2],
    /// The parts alone.
    parts: [Vec<Area>; 2],
    edges: Vec<(Point, Point)>,
}

fn outline(footprint: &Footprint) -> Area {
    let side = if footprint.back { 'B' } else { 'F' };
    let courtyard = footprint.courtyard();
    // A card socket's drawing includes the card.
    let within = |body: &Rect| courtyard.is_none_or(|all| Area::from(*body).excess(&all.into()) < 1.0);
    let body = footprint.bounds_on(&format!("{side}.Fab")).filter(within).or(courtyard);
    let all = body.into_iter().chain(footprint.pads.iter().map(|pad| pad.bounds())).map(Area::from);
    Area::around(all).unwrap_or(Area::centred(footprint.at.into(), Mm2::default()))
}

impl Surface {
    fn of(board: &Board) -> Self {
        let mut taken = [Vec::new(), Vec::new()];
        for (back, side, silk) in [(false, Layers::FRONT, "F.SilkS"), (true, Layers::BACK, "B.SilkS")] {
            let taken = &mut taken[usize::from(back)];
            taken.extend(board.footprints.iter().filter(|footprint| footprint.back == back).map(outline));
            let open = board.pads().filter(|(_, pad)| pad.hole.is_some() || pad.mask.meets(side));
            taken.extend(open.map(|(_, pad)| Area::from(pad.bounds()).grown(0.15)));
            let heads = board.footprints.iter().filter(|footprint| footprint.id.contains("MountingHole"));
            taken.extend(heads.map(outline));
            let drawn = board.all_graphics().filter(|graphic| graphic.layer == silk || graphic.mask.meets(side));
            taken.extend(drawn.flat_map(|graphic| &graphic.shapes).map(|shape| Area::from(shape.bounds()).grown(0.05)));
        }
        let parts =
            [false, true].map(|back| board.footprints.iter().filter(|own| own.back == back).map(outline).collect());
        Self { taken, parts, edges: board.edges().collect() }
    }

    /// The same surface as far as it matters within `area`.
    fn within(&self, area: Area) -> Self {
        let near = |all: &Vec<Area>| all.iter().copied().filter(|each| each.meets(&area)).collect();
        let in_band = |(start, end): &(Point, Point)| {
            let line = Area::between((*start).into(), (*end).into());
            line.top <= area.bottom && area.top <= line.bottom
        };
        Self {
            taken: self.taken.each_ref().map(near),
            parts: self.parts.each_ref().map(near),
            edges: self.edges.iter().copied().filter(in_band).collect(),
        }
    }

    fn is_free(&self, place: &Place) -> bool {
        let margin = place.area.grown(0.3);
        let cuts = |&(start, end): &(Point, Point)| {
            let (start, end) = (start.into(), end.into());
            margin.meets(&Area::between(start, end)) && margin.straddles(start, end)
        };
        !self.taken[usize::from(place.back)].iter().any(|taken| taken.meets(&place.area))
            && !self.edges.iter().any(cuts)
            && encloses(self.edges.iter().copied(), margin.centre().point())
    }

    fn take(&mut self, place: &Place) {
        self.taken[usize::from(place.back)].push(place.area.grown(LABEL_GAP));
    }

    /// The free places around `part` for a text of `size`. `room` is what placement left for it.
    fn choices(&self, part: Area, back: bool, size: Mm2, room: Option<Area>) -> Choices {
        let farthest = FARTHEST + room.map_or(0.0, |room| room.size().x.min(room.size().y));
        let near = self.within(part.grown(2.0 * farthest + size.x));
        let others = near.parts[usize::from(back)].iter().filter(|other| !other.meets(&part)).collect_vec();
        let mut choices = Vec::new();
        for (side, upright) in iproduct!(Edge::ALL, [false, true]) {
            let size = if upright { mm2(size.y, size.x) } else { size };
            let (outward, half) = (side.outward(), (part.size() + size) * 0.5);
            let along = mm2(outward.y.abs(), outward.x.abs());
            let step = STEP.max(half.dot(along) / 15.0);
            let slides = (half.dot(along) / step) as i32;
            for (gap, slide) in iproduct!(0..(farthest / STEP) as u32, -slides..=slides) {
                let (gap, slide) = (gap as f32 * STEP, slide as f32 * step);
                let area =
                    Area::centred(part.centre() + outward * (half.dot(outward).abs() + gap) + along * slide, size);
                let (place, promised) =
                    (Place { area, upright, back }, room.is_some_and(|room| area.excess(&room.grown(0.25)) == 0.0));
                if (promised || gap <= FARTHEST) && near.is_free(&place) {
                    let off_centre = slide.abs() / half.dot(along);
                    let misleads = others.iter().any(|other| other.gap(&area) < gap + 0.15);
                    let cost = gap
                        + off_centre * (1.0 + 2.0 * off_centre)
                        + 0.4 * f32::from(upright)
                        + 1.2 * f32::from(misleads)
                        - f32::from(promised);
                    choices.push((cost, place));
                }
            }
        }
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        choices
    }

    /// A name beside each pin, all on one side of the board and the connector, or none.
    fn pin_names(&self, footprint: &Footprint, legend: &Legend, profile: &Profile, reserved: &[Area]) -> Vec<Place> {
        let pad =
            |number: &str| footprint.pads.iter().find(|pad| pad.number == number).map(|pad| Area::from(pad.bounds()));
        let Some(pads) = legend.pins.iter().map(|(number, _)| pad(number)).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        let numbered = footprint.pads.iter().filter(|pad| pad.number.parse::<u32>().is_ok());
        let Some(field) = Area::around(numbered.map(|pad| pad.bounds().into())) else { return Vec::new() };
        let pins = Area::around(
            footprint
                .pads
                .iter()
                .filter(|pad| pad.number.parse::<u32>().is_ok())
                .map(|pad| Area::centred(pad.at.into(), Mm2::default())),
        )
        .unwrap_or(field);
        let sides = if pins.size().x > pins.size().y { [Edge::Top, Edge::Bottom] } else { [Edge::Left, Edge::Right] };
        let arrangement = |(back, gap, side, crosswise): (bool, f32, Edge, bool)| {
            let start = if back == footprint.back { outline(footprint) } else { field };
            let (outward, upright) = (side.outward(), side.is_upright() != crosswise);
            let place = |(pad, (_, name)): (&Area, &(String, String))| {
                let size = text_size(name, profile);
                let size = if upright { mm2(size.y, size.x) } else { size };
                // The names of a second row stand beyond those of the first.
                let behind = pins.reach(side) - pad.centre().dot(outward) > 1.0;
                let distance =
                    start.reach(side) + gap + f32::from(behind) * (legend.longest_pin_name(profile) + WORD_GAP);
                let centre =
                    pad.centre() + outward * (distance + size.dot(outward).abs() / 2.0 - pad.centre().dot(outward));
                Place { area: Area::centred(centre, size), upright, back }
            };
            let places = pads.iter().zip(&legend.pins).map(place).collect_vec();
            let robs =
                |place: &Place| back == footprint.back && reserved.iter().any(|other| other.shared(&place.area) > 0.1);
            let apart = places
                .iter()
                .array_combinations()
                .all(|[a, b]| !a.area.grown(if crosswise { 0.0 } else { 0.4 }).meets(&b.area));
            (apart && places.iter().all(|place| self.is_free(place) && !robs(place))).then_some(places)
        };
        iproduct!([footprint.back, !footprint.back], [0.3, 0.5, 1.0], sides, [false, true])
            .find_map(arrangement)
            .unwrap_or_default()
    }
}

/// What follows the words in a text's expression.
fn lettering(footprint: &Footprint, place: &Place, id: &str, profile: &Profile) -> String {
    let at = (place.area.centre().point() - footprint.at).rotated(-footprint.degrees);
    let (side, mirror) = if place.back { ('B', "(justify mirror)") } else { ('F', "") };
    let (size, pen, angle) = (profile.min_text_height, profile.min_text_line, if place.upright { 90 } else { 0 });
    format!(
        "(at {} {} {angle}) (layer \"{side}.SilkS\") {id} (effects (font (size {size} {size}) (thickness {pen})) {mirror})",
        at.x, at.y
    )
}

/// Fields of a footprint that are printed on one line.
struct Line<'a> {
    footprint: &'a Footprint,
    /// Each field's name and size.
    fields: Vec<(&'static str, Mm2)>,
    beside: Area,
    room: Option<Area>,
}

impl Line<'_> {
    fn size(&self) -> Mm2 {
        let sizes = self.fields.iter().map(|(_, size)| *size);
        sizes.reduce(|a, b| mm2(a.x + WORD_GAP + b.x, a.y.max(b.y))).unwrap_or_default()
    }

    /// Each field with its part of the line's place.
    fn fields_at(&self, line: Place) -> impl Iterator<Item = (&'static str, Place)> {
        let reading = if line.upright { mm2(0.0, -1.0) } else { mm2(if line.back { -1.0 } else { 1.0 }, 0.0) };
        self.fields.iter().scan(-self.size().x / 2.0, move |start, &(name, size)| {
            let middle = *start + size.x / 2.0;
            *start += size.x + WORD_GAP;
            Some((name, Place { area: line.area.moved(reading * middle), ..line }))
        })
    }
}

/// A reference and its caption share a line if there is room for that.
fn arrange<'a>(surface: &Surface, lines: Vec<Line<'a>>) -> Vec<(Line<'a>, Option<Place>)> {
    let choices = |line: &Line| surface.choices(line.beside, line.footprint.back, line.size(), line.room);
    let places = labels::allot(&lines.iter().map(choices).collect_vec());
    let placed = lines.into_iter().zip(places).collect_vec();
    let is_too_long = |(line, place): &(Line, Option<Place>)| place.is_none() && line.fields.len() > 1;
    if !placed.iter().any(is_too_long) {
        return placed;
    }
    let split = |entry: (Line<'a>, Option<Place>)| match is_too_long(&entry) {
        true => entry.0.fields.iter().map(|&field| Line { fields: vec![field], ..entry.0 }).collect(),
        false => vec![entry.0],
    };
    arrange(surface, placed.into_iter().flat_map(split).collect())
}

/// Letters the footprints that `requests` name, whose references are still hidden.
pub fn letter(text: &str, requests: &[Request], profile: &Profile, findings: &mut Vec<Finding>) -> Result<String> {
    let root = Board::root(text)?;
    let board = Board::read(&root)?;
    let (mut surface, mut patch, mut lines) = (Surface::of(&board), Patch::new(text), Vec::new());
    let find = |request: &Request| board.footprints.iter().find(|footprint| footprint.reference == request.reference);
    let all = requests.iter().filter_map(|request| Some((request, find(request)?)));
    // Those with the least choice go first: connectors, whose names must be at their pins, and then the smallest.
    let all = all
        .sorted_by_key(|(request, footprint)| (request.legend.pins.is_empty(), outline(footprint).surface() as u32))
        .collect_vec();
    for &(Request { legend, room, .. }, footprint) in &all {
        let others = all.iter().filter(|(_, other)| other.back == footprint.back && other.item != footprint.item);
        let reserved = others.filter_map(|(other, _)| other.room).collect_vec();
        let names = surface.pin_names(footprint, legend, profile, &reserved);
        for (place, (number, name)) in names.iter().zip(&legend.pins) {
            let lettering = lettering(footprint, place, &pin_name_id(&footprint.uuid, number), profile);
            patch.append(&root.args()[footprint.item], &tidy(&format!("(fp_text user {} {lettering})", Quoted(name))));
            surface.take(place);
        }
        // Between the pins' names, the reference would be read as one of them.
        let beside = names.iter().filter(|place| place.back == footprint.back).map(|place| place.area);
        let beside = beside.fold(outline(footprint), Area::union);
        let fields = [("Reference", &legend.reference), ("Value", &legend.caption)].into_iter();
        let fields = fields.filter_map(|(name, words)| Some((name, text_size(words.as_ref()?, profile)))).collect_vec();
        lines.extend((!fields.is_empty()).then_some(Line { footprint, fields, beside, room: *room }));
    }
    let mut hidden = Vec::new();
    for (line, place) in arrange(&surface, lines) {
        let footprint = line.footprint;
        hidden.extend((place.is_none() && line.fields[0].0 == "Reference").then_some(&footprint.reference));
        for (name, place) in place.into_iter().flat_map(|place| line.fields_at(place)) {
            let Some(field) = root.args()[footprint.item].property_node(name) else { continue };
            let lettering = lettering(footprint, &place, &uuid(&[&footprint.uuid, "field", name]), profile);
            let words = field.text(1).unwrap_or_default();
            patch.insert_after(field, &tidy(&format!("(property \"{name}\" {} {lettering})", Quoted(words))));
            patch.remove(field);
        }
    }
    if !hidden.is_empty() {
        let message = format!(
            "the silkscreen has no room for {}, which only the fabrication layer names",
            hidden.iter().join(", ")
        );
        findings.push(Finding::note("silk-no-room", message).refs(hidden));
    }
    Ok(patch.apply())
}
