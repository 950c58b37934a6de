//! A board as the router sees it: obstacles, and nets with the terminals that are still apart.

use super::copper::{self, Piece, Source};
use super::fixed::{self, is_exposed};
use super::obstacle::{Gauge, HAIR, NetId, Obstacles};
use crate::geometry::{Nm, Rect};
use crate::kicad::board::{Board, Footprint, Layers, NetRules, Pad, Rules, Shape, Zone};
use crate::{Error, Result};

const MAX_SIDE: Nm = Nm::from_mm(1000.0);
/// Many boards state no real minimum. Low-cost processes make this width.
const FINEST_TRACK: Nm = Nm::from_mm(0.127);

/// What is believed about the pours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pours {
    /// They are yet to be filled. Planes are expected to connect; on other layers tracks are laid.
    Unfilled,
    /// The saved fills are real copper.
    Filled,
}

pub struct Net<'a> {
    pub name: &'a str,
    pub rules: &'a NetRules,
    pub track: Gauge,
    /// The track where its full width does not fit.
    pub neck: Gauge,
    pub via: Gauge,
    pub least_via: Gauge,
    /// Each is a group of pieces that are already joined.
    pub terminals: Vec<Vec<Piece<'a>>>,
    /// The other half of a USB pair.
    pub partner: Option<NetId>,
    /// It reaches a crystal, so others should make way for it.
    pub clocks: bool,
    pub poured: bool,
}

pub struct Scene<'a> {
    pub board: &'a Board,
    pub rules: &'a Rules,
    pub bounds: Rect,
    /// Front to back.
    pub layers: Vec<Layers>,
    /// Inner layers that are given over to pours.
    pub planes: Layers,
    pub nets: Vec<Net<'a>>,
    pub obstacles: Obstacles,
    pub vias_in_pads: bool,
}

impl<'a> Scene<'a> {
    pub fn new(board: &'a Board, rules: &'a Rules, pours: Pours) -> Result<Self> {
        let on_pads = board.pads().map(|(_, pad)| pad.bounds()).reduce(Rect::union).unwrap_or_default();
        let bounds = board.bounds().map_or(on_pads.grown(Nm::from_mm(5.0)), |outline| outline.union(on_pads));
        if bounds.width().max(bounds.height()) > MAX_SIDE || rules.nets.len() >= usize::from(NetId::MAX) {
            let limit = format!("{MAX_SIDE} mm a side and {} nets", NetId::MAX - 1);
            return Err(Error::Input(format!("the board with its parts is past the router's limit of {limit}")));
        }
        let layers: Vec<_> = board.copper.iter().map(|copper| copper.layer).collect();
        let planes = planes(board, board.bounds().unwrap_or(bounds));
        let mut pieces = copper::by_net(board, pours == Pours::Filled);
        for zone in board.pours().filter(|zone| pours == Pours::Unfilled && zone.layers.meets(planes)) {
            let plane = |layer| Piece::new(zone.outline.clone(), layer, Source::Plane(zone));
            pieces.entry(&zone.net).and_modify(|pieces| pieces.extend((zone.layers & planes).each().map(plane)));
        }
        let is_crystal = |footprint: &Footprint| footprint.id.to_lowercase().contains("crystal");
        let on_crystals = board.pads().filter(|(footprint, _)| is_crystal(footprint)).map(|(_, pad)| &pad.net);
        let crystals: Vec<_> =
            on_crystals.filter(|net| pieces.get(net.as_str()).is_some_and(|pieces| pieces.len() <= 5)).collect();
        let thinnest = rules.nets.values().map(|net| net.track_width).min().unwrap_or_default();
        let net = |(name, own): (&'a String, &'a NetRules)| {
            let track = |width| Gauge { width, clearance: own.clearance, drill: None };
            let least_via = own.min_via_diameter.max(own.min_via_drill + own.min_annular_width * 2);
            Net {
                name,
                rules: own,
                track: track(own.track_width),
                neck: track((thinnest * 3 / 5).max(own.min_track_width).min(own.track_width)),
                via: via_gauge(own.via_diameter, own.via_drill, own, rules),
                least_via: via_gauge(
                    least_via.max(own.via_diameter * 2 / 3),
                    own.min_via_drill.max(own.via_drill / 2),
                    own,
                    rules,
                ),
                terminals: copper::groups(pieces.remove(name.as_str()).unwrap_or_default()),
                clocks: crystals.contains(&name),
                poured: board.pours().any(|zone| zone.net == *name),
                partner: partner(name).map(|other| net_id(rules, &other)).filter(|&id| id != 0),
            }
        };
        let mut nets: Vec<Net> = rules.nets.iter().map(net).collect();
        for id in 0..nets.len() {
            if let Some(other) = nets[id].partner {
                nets[usize::from(other)].partner = Some(id as NetId);
            }
        }
        let obstacles = Obstacles::new(fixed::obstacles(board, rules, false), rules.hole_to_hole);
        Ok(Self { board, rules, bounds, layers, planes, nets, obstacles, vias_in_pads: false })
    }

    pub fn allow_vias_in_pads(&mut self) {
        self.obstacles = Obstacles::new(fixed::obstacles(self.board, self.rules, true), self.rules.hole_to_hole);
        self.vias_in_pads = true;
    }

    /// Lets every track narrow as far as the rules allow and a board can be made.
    pub fn allow_finest_tracks(&mut self) {
        for net in &mut self.nets {
            net.neck.width = net.neck.width.min(net.rules.min_track_width.max(FINEST_TRACK));
        }
    }

    pub fn id(&self, name: &str) -> NetId {
        self.nets.binary_search_by_key(&name, |net| net.name).unwrap_or_default() as NetId
    }

    pub fn net(&self, id: NetId) -> &Net<'a> {
        &self.nets[usize::from(id)]
    }

    /// The nets that have something to join.
    pub fn unrouted(&self) -> impl Iterator<Item = (NetId, &Net<'a>)> {
        (0..).zip(&self.nets).filter(|(_, net)| net.terminals.len() > 1)
    }

    /// Copper that tracks should not cut: the small pours that carry a rail, and the room for vias under exposed pads.
    pub fn spared(&self) -> impl Iterator<Item = (&'a Shape, Layers)> {
        let small = self.board.pours().filter(|zone| area(zone.outline.bounds()) < area(self.bounds) / 4.0);
        let poured = |pad: &Pad| self.board.pours().any(|zone| zone.net == pad.net);
        let exposed = self.board.pads().filter(move |(footprint, pad)| is_exposed(footprint, pad) && poured(pad));
        small
            .map(|zone| (&zone.outline, zone.layers))
            .chain(exposed.map(|(_, pad)| (&pad.shapes[0], Layers(!pad.layers.0))))
    }

    /// The other nets' pours that take precedence over `zone` on `layer`.
    pub fn above(&self, zone: &'a Zone, layer: Layers) -> impl Iterator<Item = &'a Zone> {
        let rank = |zone: &Zone| (zone.priority, -area(zone.outline.bounds()) as i64);
        let over = move |other: &&Zone| match other.keepout {
            Some(keepout) => keepout.pours,
            None => other.net != zone.net && rank(other) > rank(zone),
        };
        self.board.all_zones().filter(move |other| other.layers.meets(layer)).filter(over)
    }
}

fn net_id(rules: &Rules, name: &str) -> NetId {
    rules.nets.keys().position(|other| other == name).unwrap_or_default() as NetId
}

/// A via whose clearance also covers the rules for its hole and its opening in the mask.
pub fn via_gauge(width: Nm, drill: Nm, net: &NetRules, rules: &Rules) -> Gauge {
    let width = width.max(drill + net.min_annular_width * 2);
    let for_hole = (rules.hole_clearance - (width - drill) / 2).max(rules.hole_to_hole - (width - drill));
    let for_mask =
        if rules.bare_vias { rules.mask_margin * 2 + rules.mask_web.max(rules.mask_to_copper) + HAIR } else { Nm(0) };
    Gauge { width, clearance: net.clearance.max(for_hole).max(for_mask), drill: Some(drill) }
}

fn area(bounds: Rect) -> f64 {
    bounds.width().mm() * bounds.height().mm()
}

fn planes(board: &Board, bounds: Rect) -> Layers {
    let is_plane = |layer: &Layers| {
        let poured = board.pours().filter(|zone| zone.layers.meets(*layer)).map(|zone| area(zone.outline.bounds()));
        !layer.meets(Layers::OUTER) && poured.sum::<f64>() > area(bounds) / 2.0
    };
    board.copper.iter().map(|copper| copper.layer).filter(is_plane).fold(Layers::NONE, |all, layer| all | layer)
}

/// What the positive half of a USB pair is called, if `name` is the negative half.
fn partner(name: &str) -> Option<String> {
    let upper = name.to_ascii_uppercase();
    let (stem, sign) =
        upper.trim_end_matches(')').split_at_checked(upper.trim_end_matches(')').len().checked_sub(1)?)?;
    let last_word = stem.trim_end_matches('_').rsplit(['_', '/', '-', '(']).next()?;
    if !upper.contains("USB") && last_word != "D" && last_word != "UD" {
        return None;
    }
    let other = match sign {
        "-" => "+",
        "M" | "N" => "P",
        _ => return None,
    };
    let other = if name[stem.len()..].starts_with(char::is_lowercase) { "p" } else { other };
    Some(format!("{}{other}{}", &name[..stem.len()], &name[stem.len() + 1..]))
}
