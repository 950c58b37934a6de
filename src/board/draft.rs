//! Placed boards that are ready to route: a new one, or an existing one with the parts that it lacked.

use itertools::Itertools;
use rayon::prelude::*;

use super::blank::{self, Blank};
use super::classes::Classes;
use super::intent::MAX_SIDE_MM;
use super::legend::Legend;
use super::nets::{self, Nets};
use super::piece::{Design, Piece};
use super::place::plane::{Mm2, mm2};
use super::place::problem::Site;
use super::place::{self, Placement};
use super::pours::Pours;
use super::scene::{Cast, Scene, Style};
use super::stamp::{self, Dialect};
use super::sync::Synced;
use super::{Figures, audit, holes, mouth, silk, site};
use crate::Result;
use crate::circuit::Finding;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Board, Footprint};
use crate::kicad::sexpr::Patch;

/// The room left for tracks in each attempt.
pub const ROOM: [f32; 8] = [1.0, 1.3, 1.7, 2.2, 1.2, 1.7, 2.3, 3.0];
const SMALLEST_SIDE: f32 = 6.0;

#[derive(Debug, Clone)]
pub struct Draft {
    pub text: String,
    pub findings: Vec<Finding>,
    pub figures: Figures,
}

/// What all attempts share.
pub struct Stock<'a> {
    design: Design<'a>,
    /// Those already on the board, then those to place.
    pieces: Vec<Piece<'a>>,
    nets: Nets,
    pub classes: Classes,
    pub findings: Vec<Finding>,
}

impl<'a> Stock<'a> {
    pub fn new(design: Design<'a>, existing: Option<&Synced>) -> Result<Self> {
        let mut pieces = match existing {
            Some(synced) => audit::standing(&Board::parse(&synced.text)?, &design),
            None => Vec::new(),
        };
        let wanted = design
            .circuit
            .parts
            .iter()
            .filter(|part| existing.is_none_or(|synced| synced.missing.contains(&part.reference)));
        let (found, faults): (Vec<_>, Vec<Box<Finding>>) = wanted.map(|part| design.piece(part)).partition_result();
        let mut findings = faults.into_iter().map(|fault| *fault).collect();
        pieces.extend(found);
        holes::add_missing(&mut pieces, design.intent)?;
        let nets = nets::survey(&design, &mut findings);
        Ok(Self { classes: Classes::new(&nets, &pieces, design.profile), design, pieces, nets, findings })
    }

    pub fn has_new_pieces(&self) -> bool {
        self.pieces.iter().any(Piece::is_new)
    }

    /// Tries ever less formal styles until the parts fit. `both_sides` allows the back, which is used only if the front is full.
    fn arrange(&self, site: &Site, origin: Mm2, style: Style, seed: u64) -> (Scene, Vec<Placement>) {
        let Style { room, both_sides, .. } = style;
        let cast = Cast { design: self.design, pieces: &self.pieces, nets: &self.nets, classes: &self.classes, seed };

        let formal = Style { both_sides: false, ..style };
        let demand = Scene::new(&cast, site.clone(), origin, formal).problem.demand();
        // A board that is larger than its parts need is used, rather than left bare around a huddle.
        let spare = if self.pieces.iter().all(Piece::is_new) { site.least.x * site.least.y / demand } else { 1.0 };
        let formal = Style { room: room * (spare - 0.6).clamp(1.0, 4.0), ..formal };
        let site = Site { spare: (spare - 1.5).clamp(0.0, 2.0), ..site.clone() };
        let full = demand > 1.05 * site.most.x * site.most.y;
        let loose = Style { formal: false, both_sides: false, ..style };
        let tight = Style { room: room / 3.0, ..loose };
        let [formal_on_both, loose_on_both, tight_on_both] =
            [formal, loose, tight].map(|style| Style { both_sides, ..style });
        let styles = match (both_sides, full) {
            (false, _) => vec![formal, loose, tight],
            (true, false) => vec![formal, loose, loose_on_both, tight_on_both],
            (true, true) => vec![formal_on_both, loose_on_both, tight_on_both],
        };
        let mut tried = styles.into_iter().zip(0..).map(|(style, round)| {
            let scene = Scene::new(&cast, site.clone(), origin, style);
            let placements = place::place(&scene.problem, seed.wrapping_add(round << 32));
            (scene, placements)
        });
        let first = tried.next().expect("there are styles");
        if first.1[0].crowded.is_empty() {
            first
        } else {
            tried.find_or_last(|(_, placements)| placements[0].crowded.is_empty()).unwrap_or(first)
        }
    }

    fn footprints(&self, scene: &Scene, placement: &Placement, origin: Mm2, dialect: &Dialect) -> Result<Vec<String>> {
        let new = self.pieces.iter().enumerate().filter(|(_, piece)| piece.is_new());
        new.map(|(index, piece)| stamp::stamp(&self.design, piece, scene.spot(index, placement, origin), dialect))
            .collect()
    }

    /// Letters and measures a board that has all its footprints.
    fn complete(
        &self,
        text: &str,
        scene: &Scene,
        placement: &Placement,
        origin: Mm2,
        existing: Option<&Synced>,
    ) -> Result<Draft> {
        let mut findings = scene.findings.clone();
        let crowded =
            scene.crowded(placement).into_iter().map(|piece| &self.pieces[piece].land.reference).collect_vec();
        if !crowded.is_empty() {
            let message = format!("the board has no room for {}", crowded.iter().join(", "));
            findings.push(Finding::error("layout-no-room", message).refs(crowded).fix(
                "enlarge the outline or move parts in KiCad, or delete the board's file to have it laid out afresh",
            ));
        }
        let turned =
            scene.turned_over(placement).into_iter().map(|piece| &self.pieces[piece].land.reference).collect_vec();
        if !turned.is_empty() {
            let message = format!("the front is full, so these parts are on the back: {}", turned.iter().join(", "));
            let fix = "to assemble only one side, allow a larger board or add a `one_sided` requirement";
            findings.push(Finding::note("layout-back-side", message).refs(turned).fix(fix));
        }
        let request = |(index, piece): (usize, &Piece)| {
            let (reference, whole) = (&piece.land.reference, Legend::of(piece));
            let legend = match existing.filter(|_| !piece.is_new()) {
                Some(synced) if synced.repinned.contains(reference) => Legend { pins: whole.pins, ..Legend::default() },
                Some(synced) if !synced.exchanged.contains(reference) => return None,
                _ => whole,
            };
            Some(silk::Request {
                legend,
                reference: reference.clone(),
                room: scene.label_room(index, placement, origin),
            })
        };
        let requests = self.pieces.iter().enumerate().filter_map(request).collect_vec();
        let text = silk::letter(text, &requests, self.design.profile, &mut findings)?;
        let is_new =
            |reference: &str| self.pieces.iter().any(|piece| piece.is_new() && piece.land.reference == reference);
        let figures = audit::audit(&Board::parse(&text)?, &self.design, is_new, &mut findings);
        Ok(Draft { text, findings, figures })
    }

    /// New boards, the most promising first. If the parts cannot fit the outline, these are the boards that they need.
    pub fn fresh(&self, name: &str, attempt: usize, layers: u8, seed: u64) -> Result<Vec<Draft>> {
        let intent = self.design.intent;
        let unlimited = Site {
            least: mm2(SMALLEST_SIDE, SMALLEST_SIDE),
            most: mm2(1.0, 1.0) * MAX_SIDE_MM as f32,
            ..Site::default()
        };
        let style = Style { room: ROOM[attempt], formal: true, both_sides: intent.back_side, overhang: false };
        let arrange = |site: &Site, overhang| self.arrange(site, Mm2::default(), Style { overhang, ..style }, seed);
        let fit = |site: &Site, overhang| {
            Some(arrange(site, overhang)).filter(|(_, placements)| placements[0].crowded.is_empty())
        };
        let has_radio =
            self.pieces.iter().any(|piece| piece.land.id.starts_with("RF") && mouth::keep_out(piece).is_some());
        let fitted = intent.outline.and_then(|outline| {
            let site = site::within(outline, unlimited.least);
            // The search can settle on too small a board, so the limit itself is tried before it is given up.
            let largest = (site.least != site.most).then(|| Site { least: site.most, ..site.clone() });
            fit(&site, false).or_else(|| fit(&largest?, false)).or_else(|| has_radio.then(|| fit(&site, true))?)
        });
        let round = fitted.is_some() && intent.outline.is_some_and(|outline| outline.round);
        let (scene, placements) = fitted.unwrap_or_else(|| arrange(&unlimited, false));
        let dialect = Dialect { version: stamp::VERSION, net_numbers: Default::default(), salt: String::new() };
        let draft = |placement: &Placement| {
            let origin = blank::corner(placement.size);
            let footprints = self.footprints(&scene, placement, origin, &dialect)?;
            let lands: Vec<_> = footprints.iter().map(|text| Footprint::parse(text)).try_collect()?;
            let bounds = Rect { min: origin.point(), max: origin.point() + placement.size.point() };
            let blank = Blank { name, bounds, round, layers, profile: self.design.profile, nets: &self.nets };
            let mut draft = self.complete(&blank.text(&footprints, &lands), &scene, placement, origin, None)?;
            if layers == 4 && intent.layers.is_none() {
                let finding =
                    Finding::warning("layout-four-layers", "two layers could not be routed, so the board has four");
                draft
                    .findings
                    .push(finding.fix("for a cheaper board, allow a larger one or add a `layers` requirement"));
            }
            Ok(draft)
        };
        placements.par_iter().map(draft).collect()
    }

    /// Places the new parts on the board in `text`, whose outline grows if it is still ours and they do not fit. `strip` is
    /// added to it in any case. Returns the board's text, and where the site's corner is.
    fn accommodate(
        &self,
        text: &str,
        mut strip: f32,
        style: Style,
        seed: u64,
    ) -> Result<(String, Scene, Placement, Mm2)> {
        let (mut text, mut arranged) = (text.to_owned(), None);
        for _ in 0..4 {
            if strip > 0.0 {
                match site::extended(&text, &self.pieces, self.design.intent, Nm::from_mm(strip.ceil().into()))? {
                    Some(larger) => text = larger,
                    None if arranged.is_some() => break,
                    None => {}
                }
            }
            let (site, origin) = site::of_board(&Board::parse(&text)?);
            let (scene, mut placements) = self.arrange(&site, origin, style, seed);
            let homeless = placements[0].crowded.iter().map(|&body| scene.problem.bodies[body].escape.size());
            strip = homeless.map(|size| size.x.min(size.y) + 1.5).fold(0.0, f32::max);
            arranged = Some((scene, placements.swap_remove(0), origin));
            if strip == 0.0 {
                break;
            }
        }
        let (scene, placement, origin) = arranged.expect("the first round always places");
        Ok((text, scene, placement, origin))
    }

    /// The existing board with the new parts. They are the first on its back only if it cannot grow to hold them.
    pub fn amended(&self, synced: &Synced, attempt: usize, seed: u64) -> Result<Draft> {
        let uses_back = self.pieces.iter().any(|piece| piece.land.back);
        let strip = if attempt < 2 { 0.0 } else { 3.0 * attempt as f32 };
        let style = Style { room: ROOM[attempt], formal: true, both_sides: uses_back, overhang: false };
        let (text, scene, placement, origin) = match self.accommodate(&synced.text, strip, style, seed)? {
            (_, _, placement, _) if !placement.crowded.is_empty() && !uses_back && self.design.intent.back_side => {
                self.accommodate(&synced.text, strip, Style { both_sides: true, ..style }, seed)?
            }
            accommodated => accommodated,
        };
        let root = Board::root(&text)?;
        let board = Board::read(&root)?;
        let footprints = self.footprints(&scene, &placement, origin, &synced.dialect)?;
        let mut patch = Patch::new(&text);
        let mut added = footprints.join("\n");
        // A board that is only an outline is the user's way to ask for that shape.
        if board.footprints.is_empty() && board.pours().next().is_none() && board.net_numbers.is_empty() {
            let lands: Vec<_> = footprints.iter().map(|text| Footprint::parse(text)).try_collect()?;
            let bounds =
                Rect::around([Point::default(), placement.size.point()]).unwrap_or_default().moved(origin.point());
            let (four_layers, profile) = (board.copper.len() == 4, self.design.profile);
            let zones = Pours { bounds, four_layers, profile, nets: &self.nets, lands: &lands }.zones();
            added = [added].into_iter().chain(zones.iter().map(|zone| stamp::tidy(zone))).join("\n");
        }
        match root.children("footprint").last() {
            Some(last) => patch.insert_after(last, &added),
            None => patch.append(&root, &added),
        }
        self.complete(&patch.apply(), &scene, &placement, origin, Some(synced))
    }
}
