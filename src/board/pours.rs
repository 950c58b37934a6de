//! The copper pours and planes of a new board.

use itertools::Itertools;

use super::blank::xy;
use super::nets::{Duty, Nets};
use super::place::plane::Area;
use super::profile::Profile;
use super::stamp::uuid;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Footprint, Layers, Pad};
use crate::kicad::sexpr::Quoted;

/// In square millimetres; a SOT-223's tab has 7.6.
const LEAST_TAB: f32 = 5.0;
/// How far around a pad that sheds heat the pour has no spokes.
const SOLID_MARGIN: Nm = Nm::from_mm(0.6);
/// How far the copper reaches around a tab that cannot shed its heat into the ground.
pub const TAB_POUR: Nm = Nm::from_mm(2.5);

pub struct Pours<'a> {
    pub bounds: Rect,
    pub four_layers: bool,
    pub profile: &'a Profile,
    pub nets: &'a Nets,
    pub lands: &'a [Footprint],
}

fn polygon(Rect { min, max }: Rect) -> String {
    let corners = [min, Point::new(max.x, min.y), max, Point::new(min.x, max.y)];
    format!("(polygon (pts {}))", corners.map(|corner| xy("xy", corner)).join(" "))
}

/// The large pads by which a power package sheds its heat.
pub fn tabs(land: &Footprint) -> impl Iterator<Item = &Pad> {
    let is_large = |pad: &&Pad| pad.layers != Layers::NONE && Area::from(pad.bounds()).surface() > LEAST_TAB;
    land.pads.iter().filter(|_| land.id.starts_with("Package_TO_SOT_SMD:")).filter(is_large)
}

impl Pours<'_> {
    /// The main ground on the outer layers, and on four layers as a plane, with the main rail as another.
    pub fn zones(&self) -> Vec<String> {
        let grounds = self.grounds();
        let Some(&(main, _)) = grounds.first() else { return Vec::new() };
        let mut zones = Vec::new();
        for (priority, &(net, area)) in grounds.iter().enumerate() {
            zones.extend(self.ground_layers().iter().map(|layer| self.zone(net, layer, area, priority, false)));
        }
        for (priority, (net, layers, area)) in (grounds.len()..).zip(self.heat_sinks(main)) {
            zones.extend(layers.iter().map(|layer| self.zone(net, layer, area, priority, true)));
        }
        zones.extend(self.insulation(main));
        if self.four_layers {
            zones.push(self.zone(self.by_size(Duty::Rail).next().unwrap_or(main), "In2.Cu", self.bounds, 0, false));
        }
        zones
    }

    fn ground_layers(&self) -> &'static [&'static str] {
        if self.four_layers { &["F.Cu", "B.Cu", "In1.Cu"] } else { &["F.Cu", "B.Cu"] }
    }

    fn pads(&self) -> impl Iterator<Item = &Pad> {
        self.lands.iter().flat_map(|land| &land.pads)
    }

    /// The nets of one duty, those with the most pins first.
    fn by_size(&self, duty: Duty) -> impl Iterator<Item = &str> {
        let all = self.nets.iter().filter(move |(_, net)| net.duty == duty && net.pins > 1);
        all.sorted_by_key(|(_, net)| usize::MAX - net.pins).map(|(name, _)| name.as_str())
    }

    /// The main ground with the whole board, then each further one that has a part of the board to itself.
    fn grounds(&self) -> Vec<(&str, Rect)> {
        let pads =
            |net: &str| self.pads().filter(|pad| pad.net == net).map(|pad| Area::from(pad.bounds())).collect_vec();
        let mut grounds = self.by_size(Duty::Ground);
        let Some(main) = grounds.next() else { return Vec::new() };
        let (mut areas, mut claimed) = (vec![(main, self.bounds)], pads(main));
        for ground in grounds {
            let own = Area::around(pads(ground)).map(|own| own.grown(1.0));
            if let Some(own) = own.filter(|own| claimed.iter().all(|other| !own.meets(other))) {
                areas.push((ground, own.rect()));
                claimed.push(own);
            }
        }
        areas
    }

    /// Heat leaves a power package by its tab, or by the vias in its exposed pad, and thermal spokes would choke it.
    /// A tab on a rail gets a pour of its own.
    fn heat_sinks(&self, ground: &str) -> Vec<(&str, &'static [&'static str], Rect)> {
        let mut sinks = Vec::new();
        for land in self.lands {
            let side: &[&str] = if land.back { &["B.Cu"] } else { &["F.Cu"] };
            for tab in tabs(land) {
                let is_rail = self.nets.get(&tab.net).is_some_and(|net| net.duty == Duty::Rail);
                let reach = (tab.net == ground).then_some(SOLID_MARGIN).or(is_rail.then_some(TAB_POUR));
                sinks.extend(reach.map(|reach| (&*tab.net, side, tab.bounds().grown(reach))));
            }
            let is_exposed = |via: &&Pad| land.pads.iter().any(|pad| pad.number == via.number && pad.hole.is_none());
            let vias = land.pads.iter().filter(|pad| pad.net == ground && pad.hole.is_some()).filter(is_exposed);
            let field = vias.map(|via| (&*via.net, via.bounds())).reduce(|(net, a), (_, b)| (net, a.union(b)));
            sinks.extend(field.map(|(net, field)| (net, self.ground_layers(), field.grown(SOLID_MARGIN))));
        }
        sinks
    }

    /// A footprint's own clearance overrules the net class's, and would let the pour come up to an insulated pad.
    fn insulation(&self, ground: &str) -> Vec<String> {
        let keep_out = |pad: &Pad| {
            let gap = self.nets.get(&pad.net)?.insulation;
            (pad.net != ground && pad.clearance? < gap).then(|| format!(
                "(zone (layers \"F.Cu\" \"B.Cu\") {} (name \"Insulation\") (hatch edge 0.5) (connect_pads (clearance 0)) (min_thickness 0.25)
                (keepout (tracks allowed) (vias allowed) (pads allowed) (copperpour not_allowed) (footprints allowed)) {})",
                uuid(&["insulation", &pad.uuid]),
                polygon(pad.bounds().grown(gap)),
            ))
        };
        self.pads().filter_map(keep_out).collect()
    }

    fn zone(&self, net: &str, layer: &str, area: Rect, priority: usize, solid: bool) -> String {
        let joint = if solid { "yes" } else { "" };
        let polygon = polygon(area);
        let (gap, narrowest) =
            (self.profile.clearance.max(Nm::from_mm(0.2)), self.profile.min_track.max(Nm::from_mm(0.2)));
        let heavy = self.nets.values().any(|net| net.amps > 1.5);
        let spoke = Nm::from_mm(if heavy { 0.6 } else { 0.3 }).max(narrowest);
        format!(
            "(zone (net {0}) (layer \"{layer}\") {1} (name {0}) (hatch edge 0.5) (priority {priority}) (connect_pads {joint} (clearance {gap})) (min_thickness {narrowest})
            (fill yes (thermal_gap {gap}) (thermal_bridge_width {spoke}) (island_removal_mode 0)) {polygon})",
            Quoted(net),
            uuid(&["zone", net, layer, &priority.to_string()]),
        )
    }
}
