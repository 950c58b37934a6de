//! A bill of materials in a supplier's columns.

use serde::Serialize;

use super::{Bom, Line, Provenance};
use crate::circuit::{Finding, Role};

/// Small passives get lost on the bench.
const LEAST_EXTRA_PASSIVES: u64 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Supplier {
    Jlcpcb,
    Digikey,
    Mouser,
}

impl std::fmt::Display for Supplier {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Order {
    pub boards: u32,
    /// In percent, to two decimals.
    pub spares: f64,
}

impl Order {
    pub fn quantity(self, line: &Line) -> u64 {
        let needed = line.references.len() as u64 * u64::from(self.boards);
        // In whole numbers: 50 × 1.1 is a hair over 55 in floating point.
        let extra = needed.saturating_mul((self.spares * 100.0).round() as u64).div_ceil(10_000);
        let is_passive = line.role.is_capacitor()
            || matches!(line.role, Role::Resistor | Role::ResistorArray | Role::Inductor | Role::Ferrite);
        needed + if is_passive { extra.max(LEAST_EXTRA_PASSIVES) } else { extra }
    }
}

/// A cell that no spreadsheet takes for a formula.
pub(crate) fn inert(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

pub(crate) fn to_csv(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer
        .write_record(header)
        .and_then(|()| rows.into_iter().try_for_each(|row| writer.write_record(row)))
        .expect("rows as wide as the header");
    writer.into_inner().expect("memory takes every write")
}

impl Bom {
    /// Without an order, the quantities are those of one board.
    pub fn to_csv(&self, supplier: Supplier, order: Option<Order>) -> Vec<u8> {
        let own: &[&str] = match supplier {
            Supplier::Jlcpcb => &["Comment", "Designator", "Footprint", "LCSC Part #"],
            Supplier::Digikey => &["Digi-Key Part Number", "Customer Reference", "Description"],
            Supplier::Mouser => &["Mouser Part Number", "Customer Part Number", "Description"],
        };
        let row = |line: &Line| {
            let Line { codes, value, footprint, .. } = line;
            let (references, description) = (line.references.join(","), format!("{value}, {footprint}"));
            let own = match supplier {
                Supplier::Jlcpcb => vec![value, &references, footprint, &codes.lcsc],
                Supplier::Digikey => vec![&codes.digikey, &references, &description],
                Supplier::Mouser => vec![&codes.mouser, &references, &description],
            };
            let quantity = order.map_or(line.references.len() as u64, |order| order.quantity(line));
            let shared = [&quantity.to_string(), &codes.mpn, &codes.manufacturer, &line.provenance.to_string()];
            own.into_iter().chain(shared).map(|cell| inert(cell)).collect()
        };
        let header = [own, &["Quantity", "Manufacturer Part Number", "Manufacturer", "Order Code Source"]].concat();
        to_csv(&header, self.lines.iter().map(row))
    }

    /// Names the parts whose codes the supplier cannot use, or that nobody has confirmed.
    pub fn findings(&self, supplier: Supplier) -> Vec<Finding> {
        let missing = self.references(|Line { codes, .. }| match supplier {
            Supplier::Jlcpcb => codes.lcsc.is_empty(),
            Supplier::Digikey => codes.digikey.is_empty() && codes.mpn.is_empty(),
            Supplier::Mouser => codes.mouser.is_empty() && codes.mpn.is_empty(),
        });
        let lacked = if supplier == Supplier::Jlcpcb { "LCSC number" } else { "order code" };
        let lists = [
            ("order-code-missing", format!("no {lacked}"), missing),
            (
                "order-code-unverified",
                "an unverified order code that a model supplied".into(),
                self.references(|line| line.provenance == Provenance::Model),
            ),
            (
                "order-code-incomplete",
                "only the part's name as an unverified order code".into(),
                self.references(|line| line.provenance == Provenance::Name),
            ),
        ];
        let finding = |(code, what, references): (&str, String, Vec<&str>)| {
            Finding::warning(code, format!("these parts have {what}: {}", references.join(", ")))
                .refs(references)
                .fix(format!("Give their codes in {}.", super::PARTS_LIST))
        };
        lists.into_iter().filter(|(.., references)| !references.is_empty()).map(finding).collect()
    }
}
