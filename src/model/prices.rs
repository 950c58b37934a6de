//! What tokens cost: `data/prices.toml`, then the settings.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::exchange::Usage;
use super::spec::Spec;
use crate::assets::Assets;
use crate::{Error, Result};

const FILE: &str = "data/prices.toml";

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    /// The same as `input` when absent.
    pub cached: Option<f64>,
    pub output: f64,
}

impl Price {
    pub fn of(&self, usage: Usage) -> f64 {
        let fresh = usage.input.saturating_sub(usage.cached) as f64 * self.input;
        let cached = usage.cached as f64 * self.cached.unwrap_or(self.input);
        (fresh + cached + usage.output as f64 * self.output) / 1e6
    }

    fn is_valid(&self) -> bool {
        [self.input, self.output].into_iter().chain(self.cached).all(|dollars| dollars.is_finite() && dollars >= 0.0)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PriceList {
    default: String,
    prices: BTreeMap<String, Price>,
}

impl PriceList {
    pub fn load(assets: &Assets, from_settings: &BTreeMap<String, Price>) -> Result<Self> {
        let mut list: Self =
            toml::from_str(&assets.text(FILE)?).map_err(|cause| Error::reading(Path::new(FILE), cause))?;
        list.prices.extend(from_settings.clone());
        match list.prices.iter().find(|(_, price)| !price.is_valid()) {
            Some((name, _)) => Err(Error::Input(format!("the prices of {name} must be numbers, zero or more"))),
            None => Ok(list),
        }
    }

    pub fn default_model(&self) -> Spec {
        Spec::OpenAi(self.default.clone())
    }

    /// A snapshot such as `gpt-5-mini-2025-08-07` costs what its model does.
    pub fn get(&self, spec: &Spec) -> Option<Price> {
        let name = spec.to_string();
        let undated = || {
            let (model, date) = name.split_at_checked(name.len().checked_sub("-2025-08-07".len())?)?;
            date.split('-').map(|part| part.parse::<u16>().map_or(0, |_| part.len())).eq([0, 4, 2, 2]).then_some(model)
        };
        self.prices.get(&name).or_else(|| self.prices.get(undated()?)).copied()
    }
}
