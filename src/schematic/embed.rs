//! The symbols that a drawing embeds.
//!
//! They are the library's own, unless that would change the circuit: KiCad joins pins that lie on one point, joins a
//! hidden supply pin to the net of its name, ignores wires to a pin of the type `no_connect`, and puts an open pin on
//! another net in each unit that draws it. A part that is connected against any of these gets a copy of its symbol with
//! just those pins set right.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::pose::{Dir, cells, snap_out};
use crate::circuit::{Circuit, Part, Pin, PinKind};
use crate::geometry::Point;
use crate::kicad::library::Library;
use crate::kicad::sexpr::{self, Node, Patch, Quoted};
use crate::kicad::symbol::{self, Symbol, SymbolPin};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Embedded {
    /// `Library:Name`.
    pub id: String,
    /// `(symbol "Name" ...)`.
    pub text: String,
    pub symbol: Symbol,
}

/// The symbol of each part, in the order of the parts.
pub fn symbols(circuit: &Circuit, library: &Library) -> Result<Vec<Rc<Embedded>>> {
    let mut read = BTreeMap::new();
    let mut embedded = Vec::new();
    for part in &circuit.parts {
        let stock = match read.entry(&part.symbol) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let missing = || Error::Input(format!("{}: no library has the symbol {}", part.reference, part.symbol));
                let text = library.symbols.get(&part.symbol).ok_or_else(missing)?.clone();
                entry.insert(Rc::new(Embedded { id: part.symbol.clone(), symbol: Symbol::from_text(&text)?, text }))
            }
        };
        embedded.push(adapted(part, stock)?.map_or_else(|| Rc::clone(stock), Rc::new));
    }
    Ok(embedded)
}

/// A part's pins by number.
pub struct Pins<'a>(FxHashMap<&'a str, &'a Pin>);

impl<'a> Pins<'a> {
    pub fn of(part: &'a Part) -> Self {
        Self(part.pins.iter().map(|pin| (pin.number.as_str(), pin)).collect())
    }

    /// A drawn pin stands for several numbers when it is a stack such as `[1,6]`, which SKiDL keeps whole.
    pub fn get(&self, drawn: &SymbolPin, number: &str) -> Option<&'a Pin> {
        self.0.get(number).or_else(|| self.0.get(drawn.number.as_str())).copied()
    }

    pub fn first(&self, drawn: &SymbolPin) -> Option<&'a Pin> {
        self.get(drawn, drawn.numbers().first()?)
    }

    fn net(&self, drawn: &SymbolPin, number: &str) -> Option<&'a str> {
        self.get(drawn, number)?.net.as_deref()
    }
}

fn adapted(part: &Part, stock: &Embedded) -> Result<Option<Embedded>> {
    let symbol = &stock.symbol;
    let known: Vec<String> =
        symbol.pins.iter().flat_map(|pin| pin.numbers().into_iter().chain([pin.number.clone()])).collect();
    if let Some(pin) = part.pins.iter().find(|pin| pin.net.is_some() && !known.contains(&pin.number)) {
        return Err(Error::Input(format!("{}: the symbol {} has no pin {}", part.reference, part.symbol, pin.number)));
    }
    let pins = Pins::of(part);
    let mut changes: BTreeMap<usize, Vec<SymbolPin>> = BTreeMap::new();
    let mut drawn: Vec<_> = symbol.pins.iter().enumerate().filter(|(_, pin)| pin.body_style <= 1).collect();
    drawn.sort_by_key(|(_, pin)| pin.hidden);
    let mut taken: FxHashMap<Point, Vec<(u32, Option<&str>)>> = FxHashMap::default();
    let (mut moved, mut open) = (0, FxHashMap::default());
    for (index, pin) in drawn {
        let numbers = pin.numbers();
        let split = numbers.iter().any(|number| pins.net(pin, number) != pins.net(pin, &numbers[0]));
        let mut replacement = Vec::new();
        for number in if split { numbers } else { vec![pin.number.clone()] } {
            let mut new = SymbolPin { number, ..pin.clone() };
            let net = pins.net(pin, &new.numbers()[0]);
            if net.is_none() && symbol.unit_count > 1 {
                new.unit = pin.unit.max(1);
                if *open.entry(new.number.clone()).or_insert(new.unit) != new.unit {
                    continue;
                }
            }
            if new.kind == PinKind::NoConnect && net.is_some() {
                new.kind = PinKind::Passive;
            }
            let here = taken.entry(pin.at).or_default();
            let holder = here.iter().find(|(unit, _)| *unit == 0 || pin.unit == 0 || *unit == pin.unit).copied();
            if holder.is_some_and(|(_, held)| held != net) && new.kind != PinKind::NoConnect {
                moved += 1;
                let units = (1..=symbol.unit_count).filter(|unit| [0, *unit].contains(&pin.unit));
                let bounds = units.filter_map(|unit| symbol.bounds(unit, 1)).reduce(|a, b| a.union(b));
                let bounds = snap_out(bounds.unwrap_or_default());
                new.at = Point::new(bounds.min.x - cells(2), bounds.max.y + cells(2 * moved + 2));
                (new.angle, new.length, new.hidden) = (Dir::Right.angle(), cells(2), false);
            } else if new.kind != PinKind::NoConnect {
                here.push((pin.unit, net));
                let named_net = new.kind == PinKind::PowerIn && net != Some(&pin.name);
                let alone = holder.is_none() && net.is_some();
                new.hidden &= !(named_net || alone && new.kind != PinKind::PowerIn);
                if pin.hidden
                    && !new.hidden
                    && symbol.pins.iter().filter(|other| other.at == pin.at && other.unit == pin.unit).count() == 1
                {
                    bring_out(symbol, &mut new);
                }
            }
            replacement.push(new);
        }
        if replacement != [pin.clone()] {
            changes.insert(index, replacement);
        }
    }
    if changes.is_empty() {
        return Ok(None);
    }
    let root = sexpr::parse(&stock.text).map_err(|cause| Error::Input(format!("{}: {cause}", stock.id)))?;
    let nodes: Vec<&Node> =
        [&root].into_iter().chain(root.children("symbol")).flat_map(|unit| unit.children("pin")).collect();
    let mut patch = Patch::new(&stock.text);
    for (index, replacement) in changes {
        let (kept, rehoused): (Vec<_>, Vec<_>) =
            replacement.iter().partition(|pin| pin.unit == symbol.pins[index].unit);
        patch.replace(nodes[index], kept.into_iter().map(pin_text).collect::<String>());
        for pin in rehoused {
            let unit = Quoted(format!("{}_{}_{}", symbol.name, pin.unit, pin.body_style));
            patch.append(&root, &format!("(symbol {unit} {})", pin_text(pin)));
        }
    }
    let suffix: String = part.reference.chars().filter(char::is_ascii_alphanumeric).collect();
    let text = symbol::renamed(&patch.apply(), &format!("{}_{suffix}", part.symbol_name()))?;
    Ok(Some(Embedded { id: format!("{}_{suffix}", stock.id), symbol: Symbol::from_text(&text)?, text }))
}

/// A hidden pin often lies on the body. It is moved to the top or bottom edge, if no other pin is there.
fn bring_out(symbol: &Symbol, pin: &mut SymbolPin) {
    let Some(body) = symbol.body(pin.unit.max(1), 1).map(snap_out).filter(|body| body.contains(pin.at)) else { return };
    let (edge, out) = if pin.at.y < body.centre().y { (body.min.y, Dir::Up) } else { (body.max.y, Dir::Down) };
    let at = Point::new(pin.at.x, edge) + out.cells(2);
    if symbol
        .pins
        .iter()
        .all(|other| other.at.x != at.x || other.at == pin.at || (other.at.y < body.centre().y) != (out == Dir::Up))
    {
        (pin.at, pin.angle, pin.length) = (at, out.opposite().angle(), cells(2));
    }
}

fn pin_text(pin: &SymbolPin) -> String {
    let words = |text, size| format!("{} (effects (font (size {size} {size})))", Quoted(text));
    format!(
        "(pin {} line (at {} {} {}) (length {}){} (name {}) (number {}))",
        pin.kind,
        pin.at.x,
        -pin.at.y,
        pin.angle,
        pin.length,
        if pin.hidden { " hide" } else { "" },
        words(&pin.name, pin.name_size),
        words(&pin.number, pin.number_size),
    )
}
