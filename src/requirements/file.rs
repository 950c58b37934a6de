//! requirements.toml, which users edit.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml_edit::{DocumentMut, Item, Table};

use super::Requirement;
use super::hints::rail_hints;
use super::plan::mistakes;
use crate::circuit::Circuit;
use crate::circuit::facts::PartFacts;
use crate::rules::{Analysis, Waiver};
use crate::{Error, Result, files};

pub const FILE_NAME: &str = "requirements.toml";
const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;
const MAX_REQUIREMENTS: usize = 1000;
const HEADING: &str = "\
# What this design must do. `pipeline check` runs every [[requirement]]; add and edit them freely.
# A [[waiver]] with an `identity` and a `reason` accepts a finding. [[facts]] hold datasheet figures.
";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequirementsFile {
    pub requirements: Vec<Requirement>,
    pub waivers: Vec<Waiver>,
    pub facts: Vec<PartFacts>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "R: Deserialize<'de>"))]
struct Stored<R> {
    format: u32,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    requirement: Vec<R>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    waiver: Vec<Waiver>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    facts: Vec<PartFacts>,
}

impl RequirementsFile {
    /// The file in a project's `folder`, or `None` if there is none.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        path.exists().then(|| Self::parse(&files::read_text(&path, MAX_BYTES)?, &path)).transpose()
    }

    /// `path` is only for messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let Version { format } = toml::from_str(text).map_err(|cause| Error::reading(path, cause))?;
        if format != FORMAT {
            return Err(Error::reading(
                path,
                format!("it has format {format}, and this version reads format {FORMAT}"),
            ));
        }
        let stored: Stored<Spanned<Requirement>> = toml::from_str(text).map_err(|cause| Error::reading(path, cause))?;
        if stored.requirement.len() > MAX_REQUIREMENTS {
            return Err(Error::reading(path, format!("it has more than {MAX_REQUIREMENTS} requirements")));
        }
        let (starts, requirements): (Vec<_>, Vec<_>) =
            stored.requirement.into_iter().map(|spanned| (spanned.span().start, spanned.into_inner())).unzip();
        if let Some((at, mistake)) = mistakes(&requirements).first() {
            let line = text[..starts[*at]].matches('\n').count() + 1;
            return Err(Error::Input(format!("{}:{line}: {mistake}", path.display())));
        }
        Ok(Self { requirements, waivers: stored.waiver, facts: stored.facts })
    }

    pub fn to_toml(&self) -> String {
        let Self { requirements: requirement, waivers: waiver, facts } = self.clone();
        let text = toml::to_string(&Stored { format: FORMAT, requirement, waiver, facts });
        let mut document: DocumentMut = text.expect("TOML holds these types").parse().expect("our own TOML");
        for (_, entries) in document.iter_mut() {
            entries.as_array_of_tables_mut().into_iter().flat_map(|entries| entries.iter_mut()).for_each(compact);
        }
        format!("{HEADING}{document}")
    }
}

/// A circuit's operating points, in the light of its requirements and part facts.
pub fn analyse<'a>(circuit: &'a Circuit, file: &'a RequirementsFile) -> Analysis<'a> {
    Analysis::new(circuit, &file.facts, &rail_hints(&file.requirements))
}

/// Writes an entry's nested tables inline, so that each entry reads as one paragraph.
fn compact(entry: &mut Table) {
    for (mut key, item) in entry.iter_mut() {
        let was_list = item.is_array_of_tables();
        item.make_value();
        key.fmt();
        if let Some(list) = Item::as_array_mut(item).filter(|_| was_list) {
            list.iter_mut().for_each(|value| value.decor_mut().set_prefix("\n    "));
            list.set_trailing_comma(true);
            list.set_trailing("\n");
        }
    }
}
