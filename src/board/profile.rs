//! What a board house can make.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, de};

use crate::assets::Assets;
use crate::geometry::Nm;
use crate::{Error, Result};

const PATH: &str = "data/fab-profiles.toml";

/// A table of `data/fab-profiles.toml`, which explains the values.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub copper_oz: f64,
    #[serde(deserialize_with = "size")]
    pub clearance: Nm,
    #[serde(deserialize_with = "size")]
    pub track: Nm,
    #[serde(deserialize_with = "size")]
    pub via: Nm,
    #[serde(deserialize_with = "size")]
    pub via_drill: Nm,
    #[serde(deserialize_with = "size")]
    pub min_clearance: Nm,
    #[serde(deserialize_with = "size")]
    pub min_track: Nm,
    #[serde(deserialize_with = "size")]
    pub min_via: Nm,
    #[serde(deserialize_with = "size")]
    pub min_drill: Nm,
    #[serde(deserialize_with = "size")]
    pub min_annular_ring: Nm,
    #[serde(deserialize_with = "size")]
    pub min_edge_clearance: Nm,
    #[serde(deserialize_with = "size")]
    pub min_hole_to_hole: Nm,
    #[serde(deserialize_with = "size")]
    pub min_hole_clearance: Nm,
    #[serde(deserialize_with = "size")]
    pub min_pad_to_hole: Nm,
    #[serde(deserialize_with = "size")]
    pub min_text_height: Nm,
    #[serde(deserialize_with = "size")]
    pub min_text_line: Nm,
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<Nm, D::Error> {
    match f64::deserialize(input)? {
        mm @ 0.02..=5.0 => Ok(Nm::from_mm(mm)),
        mm => Err(de::Error::custom(format!("{mm} is not between 0.02 and 5 mm"))),
    }
}

impl Profile {
    pub fn load(name: &str, assets: &Assets) -> Result<Self> {
        let wrong = |cause: String| Error::reading(PATH.as_ref(), cause);
        let profiles: BTreeMap<String, Self> =
            toml::from_str(&assets.text(PATH)?).map_err(|cause| wrong(cause.to_string()))?;
        let (_, profile) = profiles.iter().find(|(key, _)| key.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            Error::Input(format!("there is no fab profile `{name}`; choose from {}", profiles.keys().join(", ")))
        })?;
        let faults = [
            (!(0.25..=10.0).contains(&profile.copper_oz), "copper_oz is not between 0.25 and 10"),
            (profile.clearance < profile.min_clearance, "clearance is below min_clearance"),
            (profile.track < profile.min_track, "track is below min_track"),
            (profile.via < profile.min_via, "via is below min_via"),
            (profile.via_drill < profile.min_drill, "via_drill is below min_drill"),
            (profile.via < profile.via_drill + profile.min_annular_ring * 2, "via leaves less than min_annular_ring"),
        ];
        match faults.into_iter().find(|(found, _)| *found) {
            Some((_, fault)) => Err(wrong(format!("in [{name}], {fault}"))),
            None => Ok(profile.clone()),
        }
    }
}
