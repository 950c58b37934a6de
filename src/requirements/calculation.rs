//! The planner's arithmetic, which we evaluate, and refusals, which stand only if that arithmetic shows them.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expression::Expression;
use crate::Error;
use crate::circuit::Finding;

/// One step of arithmetic. Do not work out the result: code does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Calculation {
    /// Letters, digits and `_`: "led_resistor". Later expressions may use it.
    pub name: String,
    /// Plain numbers without units, earlier names, + - * / ^, pi, sqrt, ln, log10, exp, abs, min and max:
    /// "(5 - 2.1) / 2e-3".
    pub expression: String,
    /// The unit that the expression's result is in, such as "Ohm" or "mA"; empty for a ratio.
    pub unit: String,
    /// The least that the result may be, in `unit`.
    pub at_least: Option<f64>,
    /// The most that the result may be, in `unit`.
    pub at_most: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evaluated {
    pub calculation: Calculation,
    pub value: f64,
}

impl Evaluated {
    pub fn holds(&self) -> bool {
        let slack = self.value.abs() * 1e-9;
        self.calculation.at_least.is_none_or(|least| self.value + slack >= least)
            && self.calculation.at_most.is_none_or(|most| self.value - slack <= most)
    }

    fn with_unit(&self, number: f64) -> String {
        let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
        let tiny = rounded != 0.0 && rounded.abs() < 1e-4;
        let digits = if tiny { format!("{rounded:e}") } else { rounded.to_string() };
        format!("{digits} {}", self.calculation.unit).trim_end().to_owned()
    }

    /// The value with its unit and its bounds: `0.76 W, but it must be at most 0.1 W`.
    pub fn result(&self) -> String {
        let bounds = [("at least", self.calculation.at_least), ("at most", self.calculation.at_most)];
        let bounds = bounds.iter().filter_map(|(words, bound)| Some(format!("{words} {}", self.with_unit((*bound)?))));
        match (self.with_unit(self.value), bounds.format(" and ").to_string()) {
            (value, bounds) if bounds.is_empty() => value,
            (value, bounds) if self.holds() => format!("{value} ({bounds})"),
            (value, bounds) => format!("{value}, but it must be {bounds}"),
        }
    }
}

impl fmt::Display for Evaluated {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} = {} = {}", self.calculation.name, self.calculation.expression, self.result())
    }
}

/// Evaluates in order. The error names the first calculation that has no value; a broken bound is not an error.
pub fn evaluate(calculations: &[Calculation]) -> Result<Vec<Evaluated>, String> {
    let mut done: Vec<Evaluated> = Vec::new();
    for calculation in calculations {
        let earlier = |name: &str| done.iter().rfind(|step| step.calculation.name == name).map(|step| step.value);
        let value = Expression::parse(&calculation.expression)
            .and_then(|expression| expression.evaluate(earlier))
            .map_err(|cause| format!("calculation `{}` cannot be evaluated: {cause}", calculation.name))?;
        done.push(Evaluated { calculation: calculation.clone(), value });
    }
    Ok(done)
}

/// Why no circuit can meet the brief. Refuse only what physics or the brief's own numbers rule out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    /// Which demands conflict, in a sentence or two.
    pub reason: String,
    /// The proof, from the brief's numbers and the most favourable assumptions. At least one result must break
    /// its `at_least` or `at_most`.
    pub calculations: Vec<Calculation>,
    /// The nearest brief that can be met, with its numbers.
    pub counter_proposal: String,
}

/// A refusal whose arithmetic we recomputed. Only [`Refusal::recompute`] makes one.
#[derive(Debug, Clone)]
pub struct Proof {
    refusal: Refusal,
    steps: Vec<Evaluated>,
}

impl Refusal {
    /// The proof, or a complaint for whoever refused. `asked` is the brief or request, with any requirements it cites.
    pub fn recompute(&self, asked: &str) -> Result<Proof, String> {
        let steps = evaluate(&self.calculations)?;
        if steps.iter().all(Evaluated::holds) {
            let results = steps.iter().map(|step| format!(" {step}.")).join("");
            return Err(format!("the refusal is not proven: no calculation breaks its bound.{results}"));
        }
        if !broken_by(&steps, &numbers_in(asked)) {
            return Err("the refusal is not proven: no broken bound follows from a number that was asked for".into());
        }
        if self.counter_proposal.trim().is_empty() {
            return Err("the refusal has no counter-proposal".into());
        }
        Ok(Proof { refusal: self.clone(), steps })
    }
}

/// Whether some broken step rests on one of the `asked` numbers, under any SI prefix.
fn broken_by(steps: &[Evaluated], asked: &[f64]) -> bool {
    let was_asked = |number: f64| {
        let decades = asked.iter().map(|asked| (number.abs() / asked).log10() / 3.0);
        decades.into_iter().any(|thousands| (thousands - thousands.round()).abs() < 1e-6)
    };
    let mut grounded: Vec<&str> = Vec::new();
    steps.iter().any(|step| {
        let Calculation { name, expression, at_least, at_most, .. } = &step.calculation;
        let Ok(expression) = Expression::parse(expression) else { return false };
        let rests = expression.literals.iter().chain(at_least).chain(at_most).any(|&number| was_asked(number))
            || expression.names().iter().any(|name| grounded.contains(&name.as_str()));
        grounded.extend(rests.then_some(name.as_str()));
        rests && !step.holds()
    })
}

fn numbers_in(text: &str) -> Vec<f64> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?").expect("a valid pattern"));
    NUMBER.find_iter(text).filter_map(|number| number.as_str().replace(',', "").parse().ok()).collect()
}

impl Proof {
    pub fn steps(&self) -> &[Evaluated] {
        &self.steps
    }
}

impl From<Proof> for Error {
    fn from(Proof { refusal, steps }: Proof) -> Self {
        let arithmetic = steps.iter().map(|step| format!("  {step}\n")).join("");
        let finding =
            |step: &Evaluated| Finding::error("cannot-be-met", step.to_string()).subject(&step.calculation.name);
        Self::Refused {
            message: format!(
                "This cannot be met. {}\n{arithmetic}What can be met: {}",
                refusal.reason, refusal.counter_proposal
            ),
            findings: steps.iter().filter(|step| !step.holds()).map(finding).collect(),
        }
    }
}
