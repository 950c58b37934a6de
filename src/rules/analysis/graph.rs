//! The circuit as nets joined by branches.

use itertools::Itertools;

use super::Analysis;
use super::component::{Component, Lead, leads};
use crate::circuit::facts::PartFacts;
use crate::circuit::quantity::Ohms;
use crate::circuit::{Pin, PinKind, PinRole, Role, Transistor, names};
use crate::rules::datasheet::Datasheet;

pub(crate) type NetId = usize;

/// A pin with no net has a nameless net of its own.
#[derive(Debug, Default)]
pub(crate) struct Net<'a> {
    pub name: &'a str,
    /// The pins that no branch accounts for, by component and lead: those of chips and connectors above all.
    pub ports: Vec<(usize, usize)>,
    pub branches: Vec<usize>,
    /// The transistors whose gate or base is here.
    pub controls: Vec<usize>,
    pub pins: usize,
    /// A part that is not fitted, other than a capacitor, could change what happens here.
    pub has_option: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Resistor(Option<Ohms>),
    /// From its positive end.
    Capacitor,
    /// A fuse, bead, net tie or closed jumper.
    Link,
    Inductor,
    /// From anode to cathode.
    Diode,
    /// A suppressor with no polarity.
    Clamp,
    Contact,
    Coil,
    /// From drain or collector to source or emitter, with the net of its gate or base. An optocoupler has none.
    Channel(Option<NetId>),
    Crystal,
    /// From its positive end.
    Cell,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Branch {
    pub id: usize,
    pub owner: usize,
    pub role: Role,
    pub kind: Kind,
    pub from: NetId,
    pub to: NetId,
}

impl Branch {
    pub fn other(&self, net: NetId) -> NetId {
        if self.from == net { self.to } else { self.from }
    }

    /// Whether it is as good as a wire at DC.
    pub fn is_wire(&self) -> bool {
        matches!(self.kind, Kind::Link | Kind::Inductor)
            || matches!(self.kind, Kind::Resistor(Some(ohms)) if ohms.0 <= 0.5)
    }

    /// Whether it conducts both ways at all times.
    pub fn is_resistive(&self) -> bool {
        matches!(self.kind, Kind::Link | Kind::Inductor | Kind::Resistor(_))
    }

    /// Whether a steady current can flow in it in normal use.
    pub fn conducts(&self) -> bool {
        let suppresses = self.kind == Kind::Diode && self.role == Role::Tvs;
        !suppresses && !matches!(self.kind, Kind::Capacitor | Kind::Clamp | Kind::Crystal | Kind::Cell)
    }

    pub fn is_channel(&self) -> bool {
        matches!(self.kind, Kind::Channel(_))
    }

    /// Whether it breaks down in normal use.
    pub fn is_zener(&self) -> bool {
        self.kind == Kind::Diode && matches!(self.role, Role::Zener | Role::Tvs | Role::Reference)
    }

    pub fn is_led(&self) -> bool {
        self.kind == Kind::Diode && matches!(self.role, Role::Led | Role::Optocoupler)
    }

    pub fn ohms(&self) -> Option<Ohms> {
        match self.kind {
            Kind::Resistor(ohms) => ohms,
            _ => self.is_wire().then_some(Ohms(0.0)),
        }
    }
}

/// The branches of a part by pin, with the gate or base of each.
fn elements<'a>(component: &Component<'a>) -> Vec<(Kind, &'a Pin, &'a Pin, Option<&'a Pin>)> {
    let part = component.part;
    let all =
        |kind, pairs: Vec<(&'a Pin, &'a Pin)>| pairs.into_iter().map(|(from, to)| (kind, from, to, None)).collect_vec();
    let poles = |kind| all(kind, part.poles().into_iter().collect());
    let diodes =
        || all(Kind::Diode, part.junctions().iter().map(|junction| (junction.anode, junction.cathode)).collect());
    match component.role {
        Role::Resistor | Role::ResistorArray => all(Kind::Resistor(part.resistance()), part.resistors()),
        Role::VariableResistor if component.says(&["varistor"]) => poles(Kind::Clamp),
        Role::Potentiometer | Role::VariableResistor => all(Kind::Resistor(None), part.resistors()),
        Role::Capacitor | Role::PolarisedCapacitor => poles(Kind::Capacitor),
        Role::Inductor if component.is_labelled(&["SOLENOID", "RELAY", "VALVE", "MOTOR"]) => poles(Kind::Coil),
        Role::Inductor => poles(Kind::Inductor),
        Role::Ferrite | Role::Fuse => poles(Kind::Link),
        Role::Tvs if part.pins.len() == 2 => {
            Some(diodes()).filter(|found| !found.is_empty()).unwrap_or_else(|| poles(Kind::Clamp))
        }
        // A line runs through an array between its pins of one name.
        Role::Tvs => {
            let twins = part
                .pins
                .iter()
                .array_combinations()
                .map(|[a, b]| (a, b))
                .filter(|(a, b)| a.name == b.name && a.name.contains("I/O"));
            all(Kind::Link, twins.collect())
        }
        Role::Diode | Role::Schottky | Role::Zener | Role::Bridge | Role::Led => diodes(),
        Role::Reference if !part.pins.iter().any(|pin| pin.kind == PinKind::PowerIn) => diodes(),
        Role::Optocoupler if !diodes().is_empty() => {
            let (collector, emitter) = if part.pins.len() == 4 { ("4", "3") } else { ("5", "4") };
            let output = part
                .pin(collector)
                .zip(part.pin(emitter))
                .filter(|_| !component.says(&["triac", "relay", "thyristor"]));
            [diodes(), all(Kind::Channel(None), output.into_iter().collect())].concat()
        }
        Role::Npn | Role::Pnp | Role::Nmos | Role::Pmos => {
            let channel = |found: Transistor<'a>| (Kind::Channel(None), found.drain, found.source, Some(found.control));
            part.transistors().into_iter().map(channel).collect()
        }
        Role::Crystal => {
            let is_case = |pin: &&Pin| {
                matches!(&*pin.name, "G" | "GND")
                    || part.pins.len() == 3 && pin.number == if component.says(&["gnd3"]) { "3" } else { "2" }
            };
            all(Kind::Crystal, part.pins.iter().filter(|pin| !is_case(pin)).collect_tuple().into_iter().collect())
        }
        Role::Jumper if part.pins.len() == 2 && component.says(&["bridged", "nettie", "net-tie", "net tie"]) => {
            poles(Kind::Link)
        }
        Role::Switch | Role::Jumper => all(Kind::Contact, part.contacts()),
        Role::Relay => all(Kind::Coil, part.coil().into_iter().collect()),
        Role::Motor | Role::Sounder => poles(Kind::Coil),
        Role::Battery => poles(Kind::Cell),
        Role::Ic => all(Kind::Diode, part.input_led().iter().map(|led| (led.anode, led.cathode)).collect()),
        _ => Vec::new(),
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn add_parts(&mut self, facts: &[PartFacts]) {
        for part in &self.circuit.parts {
            let role = part.role();
            let nets = part.pins.iter().map(|pin| self.net_for(pin)).collect_vec();
            if !part.is_fitted() {
                nets.iter().for_each(|&net| self.nets[net].has_option |= !role.is_capacitor());
                continue;
            }
            nets.iter().for_each(|&net| self.nets[net].pins += 1);
            let sheet = Datasheet::new(part, role, facts);
            let text = format!("{} {} {}", part.symbol, part.description, part.keywords).to_lowercase();
            let leads = leads(part, role, &sheet, nets);
            let component = Component { id: self.components.len(), part, role, leads, sheet, text };
            self.add_branches(&component);
            self.components.push(component);
        }
    }

    fn net_for(&mut self, pin: &'a Pin) -> NetId {
        let next = self.nets.len();
        let id = pin.net.as_deref().map_or(next, |name| *self.ids.entry(name).or_insert(next));
        if id == next {
            self.nets.push(Net { name: pin.net.as_deref().unwrap_or_default(), ..Net::default() });
        }
        id
    }

    fn add_branches(&mut self, component: &Component<'a>) {
        let mut explained = Vec::new();
        for (kind, from, to, control) in elements(component) {
            let (id, from, to) = (self.branches.len(), component.net_of(from), component.net_of(to));
            let control = control.map(|pin| component.net_of(pin));
            let kind = if control.is_some() { Kind::Channel(control) } else { kind };
            // The only branch that a chip has is the LED at an optocoupler's input.
            let role = if component.role == Role::Ic { Role::Optocoupler } else { component.role };
            self.branches.push(Branch { id, owner: component.id, role, kind, from, to });
            [from, to].into_iter().dedup().for_each(|net| self.nets[net].branches.push(id));
            control.iter().for_each(|&net| self.nets[net].controls.push(id));
            explained.extend([from, to].into_iter().chain(control));
        }
        let inert = matches!(component.role, Role::Tvs | Role::Crystal);
        for (index, lead) in component.leads.iter().enumerate() {
            let senses = component.role == Role::Reference && lead.is(&["REF"])
                || component.role == Role::Ic && lead.role != PinRole::Other;
            if !inert && (senses || !explained.contains(&lead.net)) && lead.kind != PinKind::NoConnect {
                self.nets[lead.net].ports.push((component.id, index));
            }
        }
    }

    pub(crate) fn ports(&self, net: NetId) -> impl Iterator<Item = (&Component<'a>, &Lead<'a>)> + Clone {
        self.nets[net].ports.iter().map(|&(owner, lead)| (&self.components[owner], &self.components[owner].leads[lead]))
    }

    pub(crate) fn branches_at(&self, net: NetId) -> impl Iterator<Item = &Branch> + Clone {
        self.nets[net].branches.iter().map(|&branch| &self.branches[branch])
    }

    pub(crate) fn owner(&self, branch: &Branch) -> &Component<'a> {
        &self.components[branch.owner]
    }

    pub(crate) fn chips(&self) -> impl Iterator<Item = &Component<'a>> {
        self.components.iter().filter(|component| component.role.is_ic())
    }

    pub(crate) fn chips_and_cards(&self) -> impl Iterator<Item = &Component<'a>> {
        self.components.iter().filter(|component| component.role.is_ic() || component.is_socket())
    }

    pub(crate) fn net(&self, name: &str) -> Option<NetId> {
        self.ids.get(name).copied()
    }

    /// A net's name, for a message.
    pub(crate) fn name(&self, net: NetId) -> &'a str {
        Some(self.nets[net].name).filter(|name| !name.is_empty()).unwrap_or("no net")
    }

    /// Whether the net's name has one of these words, with or without a number after it.
    pub(crate) fn is_called(&self, net: NetId, words: &[&str]) -> bool {
        let own = names::words_of(self.nets[net].name);
        own.iter().any(|word| words.contains(&word.trim_end_matches(|letter: char| letter.is_ascii_digit())))
    }

    /// Whether a pin on this net is alone there.
    pub(crate) fn is_open(&self, net: NetId) -> bool {
        self.nets[net].pins <= 1 && !self.nets[net].has_option
    }

    pub(crate) fn has_capacitor(&self, net: NetId) -> bool {
        self.branches_at(net).any(|branch| branch.kind == Kind::Capacitor && branch.from != branch.to)
    }
}
