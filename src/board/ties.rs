//! Which pads must be close together for the circuit to work, and which part each small one serves.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::nets::{Duty, Nets};
use super::piece::Piece;
use crate::circuit::quantity::Farads;
use crate::circuit::{Circuit, Part, Pin, PinRole, Role};
use crate::kicad::board::Pad;

/// Under the 3 mm that decoupling is held to, so that rounding cannot break it.
const DECOUPLING_GAP: f32 = 2.6;
/// From a converter's switch to its inductor: that copper radiates.
const SWITCH_GAP: f32 = 3.5;
const RESERVOIR: Farads = Farads(2e-6);
const BULK: Farads = Farads(47e-6);
const NO_LIMIT: f32 = 1e3;

/// A piece, and one of its copper pads.
pub type PadId = (usize, usize);

#[derive(Debug, Clone, Copy)]
pub struct Bond {
    /// The part that serves, then the one that is served.
    pub pads: [PadId; 2],
    pub weight: f32,
    pub limit: f32,
    pub decouples: bool,
}

/// The pads of every net.
pub struct Wiring<'a> {
    pub pieces: &'a [Piece<'a>],
    pub nets: &'a Nets,
    pub pads: Vec<Vec<&'a Pad>>,
    pub members: BTreeMap<&'a str, Vec<PadId>>,
}

impl<'a> Wiring<'a> {
    pub fn new(pieces: &'a [Piece<'a>], nets: &'a Nets) -> Self {
        let pads = pieces.iter().map(|piece| piece.copper().collect_vec()).collect_vec();
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for (piece, own) in pads.iter().enumerate() {
            for (index, pad) in own.iter().enumerate().filter(|(_, pad)| !pad.net.is_empty()) {
                members.entry(&*pad.net).or_default().push((piece, index));
            }
        }
        Self { pieces, nets, pads, members }
    }

    pub fn duty(&self, net: &str) -> Duty {
        self.nets.get(net).map_or(Duty::Signal, |net| net.duty)
    }

    /// Whether the net serves the whole board, and so says nothing of which parts belong together.
    pub fn is_shared(&self, net: &str) -> bool {
        matches!(self.duty(net), Duty::Ground | Duty::Rail)
    }

    fn pad(&self, (piece, index): PadId) -> &'a Pad {
        self.pads[piece][index]
    }

    pub fn pin(&self, pad: PadId) -> Option<&'a Pin> {
        self.pieces[pad.0].part?.pin(&self.pad(pad).number)
    }

    pub fn net(&self, pad: PadId) -> &'a str {
        &self.pad(pad).net
    }

    pub fn role(&self, (piece, _): PadId) -> Role {
        self.pieces[piece].role
    }

    fn own(&self, piece: usize) -> impl Iterator<Item = PadId> + use<> {
        (0..self.pads[piece].len()).map(move |index| (piece, index))
    }

    fn all(&self, wanted: impl Fn(Role) -> bool) -> Vec<usize> {
        self.pieces.iter().positions(|piece| wanted(piece.role)).collect()
    }

    /// The pads of other parts on the net of `pad`, those of its own block first.
    pub fn peers(&self, pad: PadId, wanted: impl Fn(Role) -> bool) -> Vec<PadId> {
        let all = self.members.get(self.net(pad)).into_iter().flatten().copied();
        let peers = all.filter(|&other| other.0 != pad.0 && wanted(self.role(other)));
        peers.sorted_by_key(|other| self.pieces[other.0].block() != self.pieces[pad.0].block()).collect()
    }

    /// The part's nearest pad on another net.
    pub fn other_end(&self, pad: PadId) -> Option<PadId> {
        let live = |other: &PadId| self.members.get(self.net(*other)).is_some_and(|all| all.len() > 1);
        self.nearest(pad, self.own(pad.0).filter(live).filter(|&other| self.net(other) != self.net(pad)))
    }

    fn nearest(&self, to: PadId, among: impl Iterator<Item = PadId>) -> Option<PadId> {
        among.min_by_key(|&other| self.pad(other).at.distance(self.pad(to).at))
    }

    fn is_grounded(&self, pad: PadId) -> bool {
        self.other_end(pad).is_some_and(|end| self.duty(self.net(end)) == Duty::Ground)
    }

    /// The capacitors from the net of `pad` to ground, best first for a fast loop: own block, ceramic, small.
    fn bypasses(&self, pad: PadId) -> Vec<PadId> {
        let all = self.peers(pad, Role::is_capacitor).into_iter().filter(|&other| self.is_grounded(other));
        let size = |piece: &Piece| piece.pad_bounds().map_or(0, |bounds| bounds.surface() as u32);
        all.sorted_by_key(|other| {
            (self.pieces[other.0].block() != self.pieces[pad.0].block(), size(&self.pieces[other.0]))
        })
        .collect()
    }

    /// A leaded part cannot come that close.
    fn limit_for(&self, piece: usize, gap: f32) -> f32 {
        if self.pieces[piece].is_through_hole() { NO_LIMIT } else { gap }
    }

    pub fn bonds(&self, circuit: &Circuit) -> Vec<Bond> {
        let mut bonds = Vec::new();
        self.output_capacitors(&mut bonds);
        self.decoupling(circuit, &mut bonds);
        self.converters(&mut bonds);
        self.crystals(&mut bonds);
        self.protection(&mut bonds);
        self.other_capacitors(&mut bonds);
        self.bulk_at_inlets(&mut bonds);
        bonds
    }

    fn decoupling(&self, circuit: &Circuit, bonds: &mut Vec<Bond>) {
        let find = |reference: &str| {
            self.pieces.iter().position(|piece| piece.part.is_some_and(|part| part.reference == reference))
        };
        for found in circuit.decoupling() {
            let Some((capacitor, chip)) = find(&found.capacitor.reference).zip(find(&found.supply.part.reference))
            else {
                continue;
            };
            let Some(pin) = self.own(chip).find(|&pad| self.pad(pad).number == found.supply.pin.number) else {
                continue;
            };
            let Some(end) = self.own(capacitor).find(|&pad| self.net(pad) == self.net(pin)) else { continue };
            if bonds.iter().any(|bond| bond.pads[0].0 == capacitor) {
                continue;
            }
            // The pads of a can or a leaded part lie too far inside its body to come that close.
            let small = !self.pieces[capacitor].is_through_hole()
                && self.pieces[capacitor].drawn("CrtYd").is_none_or(|area| area.surface() < 40.0);
            let weight = if found.bulk { 1.5 } else { 3.0 };
            bonds.push(Bond {
                pads: [end, pin],
                weight,
                limit: if small { DECOUPLING_GAP } else { NO_LIMIT },
                decouples: small,
            });
            let return_pin = self.other_end(end).and_then(|ground| {
                Some([ground, self.nearest(pin, self.own(chip).filter(|&pad| self.net(pad) == self.net(ground)))?])
            });
            let switching = self.pieces[chip].role == Role::SwitchingRegulator && !found.bulk;
            bonds.extend(return_pin.map(|pads| loose(pads, if switching { 3.0 } else { 0.4 })));
        }
    }

    /// The pad that chops each switched node.
    fn switches(&self) -> impl Iterator<Item = PadId> {
        let nodes = self.members.iter().filter(|(net, _)| self.duty(net) == Duty::Switched);
        nodes.filter_map(|(_, pads)| {
            pads.iter().copied().find(|&pad| self.role(pad).is_ic() || self.role(pad).is_transistor())
        })
    }

    /// A converter's output capacitors belong at its inductor or diode, whichever chip they also feed.
    fn output_capacitors(&self, bonds: &mut Vec<Bond>) {
        for switch in self.switches() {
            let outlets = self.peers(switch, |role| matches!(role, Role::Inductor | Role::Diode | Role::Schottky));
            for outlet in outlets.into_iter().filter_map(|pad| self.other_end(pad)) {
                let chip = &self.pieces[switch.0];
                let feeds_chip = self
                    .own(switch.0)
                    .filter(|&pad| self.net(pad) == self.net(outlet))
                    .any(|pad| self.pin(pad).is_some_and(|pin| pin.role() == PinRole::Supply));
                if feeds_chip || self.duty(self.net(outlet)) == Duty::Ground {
                    continue;
                }
                let is_reservoir = |pad: &PadId| {
                    let piece = &self.pieces[pad.0];
                    piece.block() == chip.block()
                        && piece.part.and_then(Part::capacitance).is_some_and(|value| value >= RESERVOIR)
                };
                for capacitor in self.bypasses(outlet).into_iter().filter(is_reservoir).sorted().take(2) {
                    let limit = self.limit_for(capacitor.0, DECOUPLING_GAP);
                    bonds.push(Bond { pads: [capacitor, outlet], weight: 2.5, limit, decouples: false });
                    let ground = self.other_end(capacitor);
                    let pin =
                        ground.and_then(|ground| self.own(switch.0).find(|&pad| self.net(pad) == self.net(ground)));
                    // In a boost converter this capacitor closes the hot loop.
                    let weight = if self.role(outlet) == Role::Inductor { 0.7 } else { 3.0 };
                    bonds.extend(ground.zip(pin).map(|pads| loose(pads.into(), weight)));
                }
            }
        }
    }

    /// The inductor and the diode sit at the switch. A buck's diode closes the hot loop at the input capacitor.
    fn converters(&self, bonds: &mut Vec<Bond>) {
        for switch in self.switches() {
            for coil in self.peers(switch, |role| role == Role::Inductor) {
                bonds.push(Bond { limit: self.limit_for(coil.0, SWITCH_GAP), ..loose([coil, switch], 5.0) });
            }
            for diode in self.peers(switch, |role| matches!(role, Role::Diode | Role::Schottky)) {
                bonds.push(loose([diode, switch], 4.0));
                let Some(far) = self.other_end(diode) else { continue };
                if self.duty(self.net(far)) == Duty::Ground {
                    let input = bonds
                        .iter()
                        .filter(|bond| bond.pads[1].0 == switch.0 && self.role(bond.pads[0]).is_capacitor());
                    let input = input.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|bond| bond.pads[0].0);
                    let ground = input.and_then(|input| self.own(input).find(|&pad| self.net(pad) == self.net(far)));
                    bonds.extend(ground.map(|ground| loose([far, ground], 3.0)));
                }
            }
        }
    }

    fn crystals(&self, bonds: &mut Vec<Bond>) {
        let crystals = self.all(|role| matches!(role, Role::Crystal | Role::Oscillator));
        for pad in crystals
            .into_iter()
            .flat_map(|crystal| self.own(crystal))
            .filter(|&pad| self.duty(self.net(pad)) == Duty::Signal)
        {
            if let Some(&pin) = self.peers(pad, Role::is_ic).first() {
                bonds.push(Bond { pads: [pad, pin], weight: 3.0, limit: 4.5, decouples: false });
            } else if let Some(&resistor) = self.peers(pad, |role| role == Role::Resistor).first() {
                let driven =
                    self.other_end(resistor).and_then(|end| Some([end, *self.peers(end, Role::is_ic).first()?]));
                bonds.extend(driven.into_iter().flat_map(|driven| [loose(driven, 2.0), loose([pad, resistor], 2.0)]));
            }
            bonds.extend(self.bypasses(pad).into_iter().map(|load| loose([load, pad], 2.5)));
        }
    }

    /// A surge should meet its suppressor or fuse before anything else.
    fn protection(&self, bonds: &mut Vec<Bond>) {
        for guard in self.all(|role| matches!(role, Role::Tvs | Role::Fuse)) {
            let exposed = self.own(guard).filter(|&pad| self.duty(self.net(pad)) != Duty::Ground);
            let entries =
                exposed.filter_map(|pad| Some([pad, *self.peers(pad, |role| role == Role::Connector).first()?]));
            bonds
                .extend(entries.min_by_key(|[pad, _]| self.members[self.net(*pad)].len()).map(|pads| loose(pads, 2.0)));
        }
    }

    /// A bulk capacitor stands where its rail comes in through a diode or a fuse, so that the rail need not double back.
    fn bulk_at_inlets(&self, bonds: &mut Vec<Bond>) {
        let feeders = self.all(|role| matches!(role, Role::Diode | Role::Schottky | Role::Fuse));
        for inlet in feeders.into_iter().flat_map(|feeder| self.own(feeder)) {
            let is_plugged = |pad| !self.peers(pad, |role| role == Role::Connector).is_empty();
            let Some(rail) = self.other_end(inlet).filter(|&end| self.duty(self.net(end)) == Duty::Rail) else {
                continue;
            };
            if self.duty(self.net(inlet)) != Duty::Ground && is_plugged(inlet) && !is_plugged(rail) {
                let is_bulk = |pad: &PadId| {
                    self.pieces[pad.0].part.and_then(Part::capacitance).is_some_and(|value| value >= BULK)
                };
                bonds.extend(self.bypasses(rail).into_iter().find(is_bulk).map(|bulk| loose([bulk, rail], 1.5)));
            }
        }
    }

    /// Bootstrap, charge pump, reference and filter capacitors belong at their pins as well.
    fn other_capacitors(&self, bonds: &mut Vec<Bond>) {
        for capacitor in self.all(Role::is_capacitor) {
            if bonds.iter().any(|bond| bond.pads[0].0 == capacitor) {
                continue;
            }
            for end in self.own(capacitor).filter(|&end| self.duty(self.net(end)) != Duty::Ground) {
                let limit = if self.is_grounded(end) { self.limit_for(capacitor, DECOUPLING_GAP) } else { NO_LIMIT };
                let pin = self
                    .peers(end, Role::is_ic)
                    .first()
                    .copied()
                    .filter(|_| self.is_grounded(end) || self.duty(self.net(end)) != Duty::Rail);
                bonds.extend(pin.map(|pin| Bond { pads: [end, pin], weight: 1.0, limit, decouples: false }));
            }
        }
    }

    /// The piece that each one moves with: the one that it is bonded to, or else the largest on its smallest net.
    pub fn leaders(&self, bonds: &[Bond]) -> Vec<Option<usize>> {
        let rank = |piece: usize| {
            (self.pieces[piece].takes_cable() || self.pieces[piece].role.is_ic(), self.pads[piece].len(), piece)
        };
        let leader = |piece: usize| {
            if let Some(bond) = bonds.iter().find(|bond| bond.pads[0].0 == piece) {
                return Some(bond.pads[1].0);
            }
            let signals = self.own(piece).filter(|&pad| self.duty(self.net(pad)) != Duty::Ground && !rank(piece).0);
            let peers = signals.map(|pad| self.peers(pad, |_| true)).filter(|peers| (1..6).contains(&peers.len()));
            peers
                .min_by_key(Vec::len)?
                .into_iter()
                .map(|(peer, _)| rank(peer))
                .max()
                .filter(|best| *best > rank(piece))
                .map(|best| best.2)
        };
        (0..self.pieces.len()).map(leader).collect()
    }
}

fn loose(pads: [PadId; 2], weight: f32) -> Bond {
    Bond { pads, weight, limit: NO_LIMIT, decouples: false }
}
