//! The look-ups that any agent may be offered. None changes anything.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::stage::Context;
use crate::agent::Tool;
use crate::catalog::Kind;

pub const LOOK_UP: &[&str] = &["search_parts", "search_footprints", "show_part", "search_docs"];
pub const CANDIDATES: usize = 6;

/// Finds symbols in the libraries, each with footprints that fit it.
#[derive(Deserialize, JsonSchema)]
struct SearchParts {
    query: String,
}

/// Finds footprints by package or maker: "SOT-23-5", "inductor 6x6", "JST PH 2 pin horizontal".
#[derive(Deserialize, JsonSchema)]
struct SearchFootprints {
    query: String,
}

/// A symbol's pins and their alternate functions, or a footprint's pads and size.
#[derive(Deserialize, JsonSchema)]
struct ShowPart {
    /// `Library:Name`.
    id: String,
}

/// Searches SKiDL's API, the SKiDL guide and the reference circuits.
#[derive(Deserialize, JsonSchema)]
struct SearchDocs {
    query: String,
}

pub fn look_up<'a>(context: &'a Context) -> Vec<Tool<'a>> {
    let catalog = || context.session.catalog();
    vec![
        Tool::new("search_parts", move |SearchParts { query }| async move {
            Ok(catalog().await?.candidates(&query, CANDIDATES).to_string())
        }),
        Tool::new("search_footprints", move |SearchFootprints { query }| async move {
            Ok(or_nothing(catalog().await?.search_footprints(&query, 2 * CANDIDATES).hits.iter().join("\n")))
        }),
        Tool::new("show_part", move |ShowPart { id }| async move {
            let catalog = catalog().await?;
            let shown = match catalog.has(Kind::Footprint, &id) && !catalog.has(Kind::Symbol, &id) {
                true => catalog.footprint_sheet(&id).map(|sheet| sheet.to_string()),
                false => {
                    catalog.symbol_sheet(&id).and_then(|sheet| Ok(format!("{sheet}\n{}", catalog.pin_functions(&id)?)))
                }
            };
            Ok(shown.unwrap_or_else(|unknown| unknown.to_string()))
        }),
        Tool::new("search_docs", move |SearchDocs { query }| async move {
            Ok(or_nothing(context.session.knowledge().await?.search(&query, 3)?.iter().join("\n\n")))
        }),
    ]
}

fn or_nothing(found: String) -> String {
    if found.is_empty() { "Nothing found.".into() } else { found }
}
