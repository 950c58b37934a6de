//! A board as the router sees it: obstacles, and nets with the terminals that are still apart.

use itertools::Itertools;

use super::copper::{self, Piece, Source};
use super::obstacle::{Gauge, Kind, NetId, Obstacle, Obstacles, TOLERANCE};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Board, Footprint, Layers, NetRules, Pad, PadKind, Rules, Shape, Zone};
use crate::{Error, Result};

const MAX_SIDE: Nm = Nm::from_mm(1000.0);
/// Makes a margin of zero mean "does not touch".
const HAIR: Nm = Nm(2_000);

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
        let obstacles = Obstacles::new(obstacles(board, rules), rules.hole_to_hole);
        Ok(Self { board, rules, bounds, layers, planes, nets, obstacles })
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

/// The large pad under a package, which is meant to be drilled.
pub fn is_exposed(footprint: &Footprint, pad: &Pad) -> bool {
    let central = || {
        let all = Rect::around(footprint.pads.iter().map(|pad| pad.at)).unwrap_or_default();
        pad.at.distance(all.centre()) < all.width().max(all.height()) * 3 / 10
    };
    let larger = || {
        footprint.pads.iter().filter(|other| other.size.x.min(other.size.y) * 2 < pad.size.x.min(pad.size.y)).count()
            >= 4
    };
    pad.kind == PadKind::Surface && pad.size.x.min(pad.size.y) >= Nm::from_mm(0.9) && central() && larger()
}

fn obstacles(board: &Board, rules: &Rules) -> Vec<Obstacle> {
    let ids: rustc_hash::FxHashMap<&str, NetId> = rules.nets.keys().map(String::as_str).zip(0..).collect();
    let mut all = Vec::new();
    let mut add = |shape: &Shape, layers: Layers, net: &str, kind| {
        if layers != Layers::NONE {
            all.push(Obstacle { shape: shape.clone(), layers, net: ids.get(net).copied().unwrap_or_default(), kind });
        }
    };
    let copper = |net: &str| Kind::Copper { clearance: rules.net(net).clearance };
    let hole =
        |clearance: Nm| Kind::Hole { clearance: clearance.max(rules.hole_clearance), to_hole: rules.hole_to_hole };
    // KiCad forgives no rounding at the solder mask, but a track that fits exactly must still pass.
    let opening =
        |margin: Nm| Kind::Area { margin: margin + rules.mask_to_copper + TOLERANCE, tracks: true, vias: true };
    for (footprint, pad) in board.pads() {
        let clearance = pad.clearance.map_or(rules.net(&pad.net).clearance, |own| own.max(rules.min_clearance));
        let kind = Kind::Pad { clearance, overrides: pad.clearance.is_some(), takes_vias: is_exposed(footprint, pad) };
        let margin = pad.mask_margin.unwrap_or(rules.mask_margin).max(Nm(0));
        for shape in &pad.shapes {
            add(shape, pad.layers, &pad.net, kind);
            if pad.layers == Layers::NONE && pad.hole.is_none() {
                add(shape, pad.mask, exposed_net(board, shape, pad.mask).unwrap_or_default(), opening(margin));
            } else if margin + rules.mask_to_copper + HAIR > clearance || !pad.layers.meets(pad.mask) {
                add(shape, pad.mask, &pad.net, opening(margin));
            }
        }
        if let Some(bore) = &pad.hole {
            let milled = pad.kind == PadKind::Bare && bore.core.len() > 1;
            add(
                bore,
                Layers::ALL,
                &pad.net,
                hole(if milled { clearance.max(rules.edge_clearance) } else { clearance }),
            );
        }
    }
    for track in &board.tracks {
        track
            .lines()
            .for_each(|(a, b)| add(&Shape::line(a, b, track.width), track.layer, &track.net, copper(&track.net)));
    }
    for via in &board.vias {
        add(&Shape::disc(via.at, via.diameter / 2), via.layers, &via.net, copper(&via.net));
        add(&Shape::disc(via.at, via.drill / 2), via.layers, &via.net, hole(Nm(0)));
    }
    let drawn = board
        .footprints
        .iter()
        .flat_map(|footprint| footprint.graphics.iter().map(move |graphic| (Some(footprint), graphic)));
    for (footprint, graphic) in drawn.chain(board.graphics.iter().map(|graphic| (None, graphic))) {
        if ["Edge.Cuts", "Margin"].contains(&graphic.layer.as_str()) {
            let edge = Kind::Edge { clearance: rules.edge_clearance + HAIR };
            graphic
                .path
                .iter()
                .tuple_windows()
                .for_each(|(&a, &b)| add(&Shape::line(a, b, Nm(0)), Layers::ALL, "", edge));
        }
        for shape in graphic.shapes.iter().filter(|_| (graphic.copper | graphic.mask) != Layers::NONE) {
            // Copper drawn over a pad, as in a solder jumper, must not wall the pad in.
            let mut pads = footprint.into_iter().flat_map(|footprint| &footprint.pads);
            let over =
                pads.find(|pad| pad.layers.meets(graphic.copper) && shape.contains(pad.at) && pad.shapes.len() == 1);
            let net = over.filter(|_| graphic.net.is_empty()).map_or(&graphic.net, |pad| &pad.net);
            add(&Shape { radius: shape.radius + HAIR, ..shape.clone() }, graphic.copper, net, copper(net));
            if let Some(net) = exposed_net(board, shape, graphic.mask) {
                add(shape, graphic.mask, net, opening(rules.mask_margin.max(Nm(0))));
            }
        }
    }
    for zone in board.all_zones() {
        if let Some(bars) = zone.keepout {
            add(&zone.outline, zone.layers, "", Kind::Area { margin: HAIR, tracks: bars.tracks, vias: bars.vias });
        }
    }
    all
}

/// The one net whose pads an opening in the mask bares, empty if it bares none. `None` if it lies over several,
/// for then it is meant to, as over an edge connector.
fn exposed_net<'a>(board: &'a Board, opening: &Shape, side: Layers) -> Option<&'a str> {
    let bounds = opening.bounds();
    let under =
        |pad: &&Pad| pad.layers.meets(side) && pad.bounds().overlaps(bounds) && opening.gap(&pad.shapes[0]).0 <= 0;
    let bared: Vec<&Pad> = board.pads().map(|(_, pad)| pad).filter(under).collect();
    let net = |pad: &&'a Pad| pad.net.as_str();
    let grazed = bared.iter().map(net).unique().exactly_one().ok();
    let covered = bared.iter().filter(|pad| opening.contains(pad.at)).map(net).unique().at_most_one().ok()?;
    Some(covered.or(grazed).unwrap_or_default())
}

/// The two ways from `start` to `end` with one bend of 45 degrees: straight first, then diagonal first.
pub fn knees(start: Point, end: Point) -> [Point; 2] {
    let (x, y) = ((end.x - start.x).0, (end.y - start.y).0);
    let shorter = x.abs().min(y.abs());
    let diagonal = Point::new(Nm(shorter * x.signum()), Nm(shorter * y.signum()));
    [end - diagonal, start + diagonal]
}
