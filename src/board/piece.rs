//! A footprint that belongs on the board, with the part that it stands for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::Intent;
use super::place::plane::Area;
use super::profile::Profile;
use crate::circuit::{Circuit, Finding, Part, Role};
use crate::kicad::board::{Footprint, Layers, Pad};
use crate::kicad::library::Library;
use crate::schematic::Link;

/// What a board is made from.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub circuit: &'a Circuit,
    pub library: &'a Library,
    pub links: &'a BTreeMap<String, Link>,
    pub intent: &'a Intent,
    pub profile: &'a Profile,
}

#[derive(Debug, Clone)]
pub struct Piece<'a> {
    /// `None` for what is only on the board, such as a mounting hole.
    pub part: Option<&'a Part>,
    pub role: Role,
    /// With its reference and its pads' nets. About the origin if it is still to be placed.
    pub land: Footprint,
    /// The library's text, if it is still to be placed.
    pub source: Option<Cow<'a, str>>,
}

impl<'a> Design<'a> {
    /// The part's footprint as the library has it.
    pub fn piece(&self, part: &'a Part) -> Result<Piece<'a>, Box<Finding>> {
        let fault = |why: String| {
            let message = format!("{} cannot go on the board: {why}", part.reference);
            Box::new(Finding::error("layout-no-footprint", message).refs([&part.reference]).line(part.line))
        };
        let source = self.library.footprints.get(&part.footprint).ok_or_else(|| match &*part.footprint {
            "" => fault("it has no footprint".into()),
            id => fault(format!("no library has {id}")),
        })?;
        let mut land = Footprint::parse(source).map_err(|cause| fault(cause.to_string()))?;
        (land.id, land.reference, land.value) = (part.footprint.clone(), part.reference.clone(), part.value.clone());
        for pad in &mut land.pads {
            pad.net = self.net_of(part, &pad.number).to_owned();
        }
        Ok(Piece { part: Some(part), role: part.role(), land, source: Some(source.into()) })
    }

    /// KiCad's name for the net at a pad; empty if the symbol has no such pin.
    pub fn net_of(&self, part: &Part, pad: &str) -> &'a str {
        self.links.get(&part.reference).and_then(|link| link.nets.get(pad)).map_or("", String::as_str)
    }
}

impl Piece<'_> {
    pub fn is_new(&self) -> bool {
        self.source.is_some()
    }

    pub fn copper(&self) -> impl Iterator<Item = &Pad> {
        self.land.pads.iter().filter(|pad| pad.layers != Layers::NONE)
    }

    pub fn pin_count(&self) -> usize {
        self.copper().map(|pad| &pad.number).filter(|number| !number.is_empty()).unique().count()
    }

    pub fn is_through_hole(&self) -> bool {
        self.copper().all(|pad| pad.hole.is_some())
    }

    pub fn block(&self) -> &[String] {
        self.part.map_or(&[], |part| &part.block)
    }

    /// Whatever its symbol is, a part on a connector's footprint takes a cable.
    pub fn takes_cable(&self) -> bool {
        let land = ["Connector", "TerminalBlock"].iter().any(|library| self.land.id.starts_with(library));
        match self.role {
            Role::Connector => true,
            Role::Jumper | Role::TestPoint | Role::Mechanical | Role::Switch => false,
            _ => land,
        }
    }

    /// An LED with its own controller, which passes data on to the next.
    pub fn is_chained_light(&self) -> bool {
        self.part.is_some_and(|part| part.library() == "LED" && part.pin_named(&["DIN", "DI", "SDI"]).is_some())
    }

    /// Round its pads and holes.
    pub fn pad_bounds(&self) -> Option<Area> {
        Area::around(self.land.pads.iter().map(|pad| pad.bounds().into()))
    }

    /// Round what is drawn on the layer, such as `Fab`, of its own side.
    pub fn drawn(&self, layer: &str) -> Option<Area> {
        self.land.bounds_on(&format!("{}.{layer}", if self.land.back { 'B' } else { 'F' })).map(Area::from)
    }
}

/// The pieces that the plan means by `name`, which it chose before there was a circuit: those of the closest reading that fits any.
pub fn named<'p>(pieces: impl Iterator<Item = (usize, &'p Piece<'p>)>, name: &str) -> Vec<usize> {
    let plain = |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_uppercase();
    let wanted = plain(name);
    let closeness = |piece: &Piece| {
        let part = piece.part.filter(|_| !wanted.is_empty())?;
        let readings = [
            plain(&part.reference) == wanted,
            plain(&part.value) == wanted,
            part.block.iter().any(|block| plain(block) == wanted),
            wanted.len() > 1 && plain(&part.value).contains(&wanted),
            wanted.len() > 2 && [&part.symbol, &part.footprint].iter().any(|id| plain(id).contains(&wanted)),
            part.pins.iter().filter_map(|pin| pin.net.as_deref()).any(|net| plain(net) == wanted),
            part.block.iter().any(|block| plain(block).contains(&wanted)),
        ];
        readings.iter().position(|fits| *fits)
    };
    let fitting = pieces.filter_map(|(index, piece)| Some((closeness(piece)?, index)));
    fitting.min_set_by_key(|(closeness, _)| *closeness).into_iter().map(|(_, index)| index).collect()
}
