//! BOM.md.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::markdown::{squeeze, table, tables};
use super::regions::Page;
use crate::circuit::{Circuit, Finding, Part};
use crate::fab::{Bom, Codes, Provenance, is_bought};
use crate::rules::Analysis;

pub(super) const REGION: &str = "bom";
const REFERENCES: &str = "References";
const QUANTITY: &str = "Qty";
/// The columns that repeat the schematic, in the order of [`stated`].
const STATED: [&str; 5] = ["Value", "Footprint", "Fitted", "MPN", "LCSC"];

fn stated(part: &Part) -> [String; 5] {
    let Codes { mpn, lcsc, .. } = Codes::of(part);
    [part.value.as_str(), &part.footprint, if part.dnp { "DNP" } else { "yes" }, &mpn, &lcsc].map(squeeze)
}

pub(super) fn write(page: Page, analysis: &Analysis) -> Page {
    let mut lines = Vec::<(([String; 5], String), Vec<&str>)>::new();
    let mut positions = BTreeMap::new();
    for part in analysis.circuit.parts.iter().filter(|part| is_bought(part)) {
        let remark = match Bom::codes_for(analysis, part) {
            (codes, Provenance::Numbering) => format!("{} {}, by the maker's numbering", codes.manufacturer, codes.mpn),
            (_, Provenance::Model) => "from a model, unverified".into(),
            _ => String::new(),
        };
        let key = (stated(part), remark);
        let at = *positions.entry(key.clone()).or_insert_with(|| {
            lines.push((key, Vec::new()));
            lines.len() - 1
        });
        lines[at].1.push(&part.reference);
    }
    let rows = lines.into_iter().map(|(([value, footprint, fitted, mpn, lcsc], remark), references)| {
        [references.join(", "), references.len().to_string(), value, footprint, fitted, mpn, lcsc, remark]
    });
    let [value, footprint, fitted, mpn, lcsc] = STATED;
    page.region(
        REGION,
        "Parts",
        &table([REFERENCES, QUANTITY, value, footprint, fitted, mpn, lcsc, "Order code"], rows),
    )
}

pub(super) fn drift(region: &str, circuit: &Circuit) -> Vec<(usize, Finding)> {
    let parts: BTreeMap<_, _> = circuit.parts.iter().map(|part| (part.reference.as_str(), part)).collect();
    let finding = |reference: &str, subject: &str, message: String| {
        Finding::error("bom-drift", message).refs([reference]).subject(subject)
    };
    let (tables, mut listed, mut findings) = (tables(region), BTreeSet::new(), Vec::new());
    let mut titles = [REFERENCES].into_iter().chain(STATED);
    if let Some(title) =
        titles.find(|title| !tables.is_empty() && tables.iter().all(|table| table.column(title).is_none()))
    {
        let message = format!("the BOM has no column {title}, so it cannot be compared with the schematic");
        return vec![(0, Finding::error("docs-unreadable", message).subject(title))];
    }
    for (table, row) in tables.iter().flat_map(|table| table.rows.iter().map(move |row| (table, row))) {
        let cell = |title: &str| table.column(title).and_then(|column| row.cells.get(column));
        let references = cell(REFERENCES)
            .into_iter()
            .flat_map(|cell| cell.split(','))
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .collect_vec();
        if let Some((first, written)) = references.first().zip(cell(QUANTITY))
            && written.parse() != Ok(references.len() as f64)
        {
            let message = format!("the BOM has \"{written}\" as the quantity of {}", references.join(", "));
            findings.push((row.offset, finding(first, "quantity", message)));
        }
        for reference in references {
            listed.insert(reference);
            let Some(part) = parts.get(reference) else {
                findings.push((
                    row.offset,
                    finding(
                        reference,
                        "removed",
                        format!("the BOM lists {reference}, which the schematic does not have"),
                    ),
                ));
                continue;
            };
            let differing =
                STATED.into_iter().zip(stated(part)).filter_map(|(title, actual)| Some((title, cell(title)?, actual)));
            for (title, written, actual) in differing.filter(|(_, written, actual)| *written != actual) {
                let message =
                    format!("{title} of {reference} is \"{written}\" in the BOM and \"{actual}\" in the schematic");
                findings.push((row.offset, finding(reference, &title.to_lowercase(), message)));
            }
        }
    }
    let unlisted = circuit.parts.iter().filter(|part| is_bought(part) && !listed.contains(part.reference.as_str()));
    findings.extend(unlisted.unique_by(|part| &part.reference).map(|Part { reference, value, .. }| {
        (0, finding(reference, "added", format!("{reference} ({value}) is in the schematic but not in the BOM")))
    }));
    findings
}
