//! What a run took, by its record.

use std::iter::Sum;

use itertools::Itertools;
use serde::Serialize;

use crate::record::{Spending, Trace};
use crate::report;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Effort {
    pub repairs: usize,
    pub model_calls: usize,
    pub tokens: u64,
    /// `None` when a price is unknown.
    pub dollars: Option<f64>,
    /// Added up over its stages, less the wait for a model.
    pub tool_seconds: f64,
}

impl Effort {
    pub const NONE: Self = Self { repairs: 0, model_calls: 0, tokens: 0, dollars: Some(0.0), tool_seconds: 0.0 };

    pub fn of(trace: &Trace) -> Self {
        // Those that it took from an earlier run, and those of a stage that a crash cut short.
        let spent = Spending::of(trace.answers().chain(trace.calls_made()).unique_by(|call| std::ptr::from_ref(*call)));
        let in_tools = trace
            .steps
            .iter()
            .map(|step| step.millis.saturating_sub(trace.calls_of(step).map(|call| call.millis).sum()));
        // A change's first proposal is no repair, and lies outside the loop.
        let in_loops = trace.steps.iter().filter(|step| step.stage.contains('/'));
        Self {
            repairs: in_loops.filter(|step| step.outputs.contains_key(report::CHANGE)).count(),
            model_calls: spent.calls,
            tokens: spent.usage.total(),
            dollars: spent.dollars,
            tool_seconds: in_tools.sum::<u64>() as f64 / 1000.0,
        }
    }
}

impl Sum for Effort {
    fn sum<I: Iterator<Item = Self>>(efforts: I) -> Self {
        efforts.fold(Self::NONE, |sum, more| Self {
            repairs: sum.repairs + more.repairs,
            model_calls: sum.model_calls + more.model_calls,
            tokens: sum.tokens + more.tokens,
            dollars: sum.dollars.zip(more.dollars).map(|(sum, more)| sum + more),
            tool_seconds: sum.tool_seconds + more.tool_seconds,
        })
    }
}
