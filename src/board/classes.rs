//! Net classes: the width and the clearance that each net is routed with.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::nets::{Duty, MAINS_GAP, Net, Nets};
use super::piece::Piece;
use super::profile::Profile;
use crate::circuit::quantity::Amps;
use crate::geometry::Nm;
use crate::kicad::board::PadKind;

const TEMPERATURE_RISE: f64 = 10.0;
const MILS_PER_OUNCE: f64 = 1.378;

/// IPC-2221's width for an outer layer and a rise of 10 K, rounded up to 0.05 mm.
pub fn width_for(current: Amps, copper_oz: f64) -> Nm {
    let section = (current.0 / (0.048 * TEMPERATURE_RISE.powf(0.44))).powf(1.0 / 0.725);
    Nm::from_mm((section / (MILS_PER_OUNCE * copper_oz) * 0.0254 / 0.05).ceil() * 0.05)
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub name: String,
    pub clearance: Nm,
    pub track: Nm,
    pub via: Nm,
    pub via_drill: Nm,
}

#[derive(Debug, Clone)]
pub struct Classes {
    pub default: Class,
    /// The nets that need more, or other, than the default.
    pub by_net: BTreeMap<String, Class>,
    /// The least gap, in any one footprint, from an unplated hole to a pad.
    pub pad_to_hole: Nm,
}

/// The least gap, in any one footprint, from each net's pads to a pad of another net.
fn pad_gaps<'a>(pieces: &'a [Piece]) -> BTreeMap<&'a str, Nm> {
    let mut gaps = BTreeMap::new();
    for piece in pieces {
        let pads = piece.copper().filter(|pad| pad.clearance.is_none()).map(|pad| (pad, pad.bounds())).collect_vec();
        for (index, (a, near)) in pads.iter().enumerate() {
            let near = near.grown(MAINS_GAP);
            for (b, _) in pads[..index]
                .iter()
                .filter(|(b, bounds)| a.net != b.net && a.layers.meets(b.layers) && near.overlaps(*bounds))
            {
                let gap = a.shapes.iter().cartesian_product(&b.shapes).map(|(a, b)| a.gap(b)).min();
                // Net ties and closed jumpers touch on purpose.
                for (net, gap) in [&*a.net, &*b.net].into_iter().cartesian_product(gap.filter(|gap| gap.0 > 0)) {
                    gaps.entry(net).and_modify(|least: &mut Nm| *least = gap.min(*least)).or_insert(gap);
                }
            }
        }
    }
    gaps
}

impl Classes {
    pub fn new(nets: &Nets, pieces: &[Piece], profile: &Profile) -> Self {
        let gaps = pad_gaps(pieces);
        let floored = |gap: Nm| Nm((gap.0 + 100) / 1000 * 1000);
        let finest = gaps.values().copied().min().unwrap_or(MAINS_GAP);
        // Without fine-pitch parts there is room for a board that is easier to make and to mend.
        let roomy = finest >= Nm::from_mm(0.3);
        let at_least = |size: Nm, mm: f64| if roomy { size.max(Nm::from_mm(mm)) } else { size };
        let default = Class {
            name: "Default".into(),
            clearance: floored(finest).clamp(profile.min_clearance, at_least(profile.clearance, 0.2)),
            track: at_least(profile.track, 0.25),
            via: profile.via,
            via_drill: profile.via_drill,
        };
        let class = |(name, net): (&String, &Net)| {
            let powered = matches!(net.duty, Duty::Ground | Duty::Rail | Duty::Switched);
            let least = if powered { at_least(profile.track * 3 / 2, 0.5) } else { default.track };
            let track = width_for(Amps(net.amps), profile.copper_oz).max(least);
            let room = gaps.get(&**name).map_or(MAINS_GAP, |gap| Nm(gap.0 / 50_000 * 50_000));
            let clearance = net.insulation.min(room).max(default.clearance);
            let larger = if net.amps > 1.5 { Nm::from_mm(0.1) } else { Nm(0) };
            let class = match () {
                () if clearance > default.clearance => format!("Power {track} mm gap {clearance} mm"),
                () if track > default.track => format!("Power {track} mm"),
                () if net.duty == Duty::Usb => "USB".into(),
                () => return None,
            };
            let (via, via_drill) = (default.via + larger * 2, default.via_drill + larger);
            Some((name.clone(), Class { name: class, clearance, track, via, via_drill }))
        };
        let pegs = pieces.iter().flat_map(|piece| {
            let holes =
                piece.land.pads.iter().filter(|pad| pad.kind == PadKind::Bare).filter_map(|pad| pad.hole.as_ref());
            holes.flat_map(|hole| piece.copper().flat_map(|pad| &pad.shapes).map(|pad| hole.gap(pad)))
        });
        Self { by_net: nets.iter().filter_map(class).collect(), pad_to_hole: pegs.min().unwrap_or(MAINS_GAP), default }
    }

    pub fn of(&self, net: &str) -> &Class {
        self.by_net.get(net).unwrap_or(&self.default)
    }
}
