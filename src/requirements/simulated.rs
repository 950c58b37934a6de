//! Checks that ngspice settles: the tests that each needs, and what their outcomes mean.

use itertools::Itertools;

use super::judgement::Judgement;
use super::limit::{Limit, Unit};
use super::{Condition, Measure, Plot, Series, reading};
use crate::circuit::Role;
use crate::rules::Analysis;
use crate::simulate::{Curve, Measurement, Outcome, Probe, Stimulus, Test};

const MAX_PLOT_POINTS: usize = 200;

pub(super) struct Simulation {
    pub tests: Vec<Test>,
    limit: Limit,
}

impl Simulation {
    /// `net_of` gives the circuit's own name for a net that is known to exist.
    pub fn new(
        analysis: &Analysis,
        measure: &Measure,
        expect: &str,
        conditions: &[Condition],
        net_of: &dyn Fn(&str) -> String,
    ) -> Result<Self, String> {
        let mut limit = reading::expected(measure, expect)?;
        // Only the size of a gain is measured, so -10 V/V asks for 10 V/V.
        if limit.unit == Unit::Ratio && limit.centre() < 0.0 {
            (limit.min, limit.max) = (-limit.max, -limit.min);
        }
        let stimuli: Vec<Stimulus> =
            conditions.iter().map(|condition| reading::stimulus(condition, net_of)).try_collect()?;
        let probes = match measure {
            Measure::Current { part } => {
                let each_branch = |part: &crate::circuit::Part| {
                    let count = if part.role() == Role::Led { part.junctions().len().max(1) } else { 1 };
                    (0..count).map(|branch| Probe::Current { reference: part.reference.clone(), branch }).collect_vec()
                };
                let probes = part.parts(analysis.circuit).into_iter().flat_map(each_branch).collect_vec();
                Some(probes).filter(|probes| !probes.is_empty()).ok_or_else(|| format!("the circuit has no {part}"))?
            }
            _ => reading::probe(measure, &limit, net_of)?.into_iter().collect(),
        };
        Ok(Self { tests: probes.into_iter().map(|probe| Test { probe, stimuli: stimuli.clone() }).collect(), limit })
    }

    /// Takes one of `outcomes` for each of its tests.
    pub fn judge(&self, id: &str, outcomes: &mut impl Iterator<Item = Outcome>) -> Judgement {
        let judge = |(Test { probe, .. }, outcome): (&Test, Outcome)| {
            let metered = if let Probe::Current { reference, .. } = probe { Some(reference) } else { None };
            match outcome {
                Outcome::Measured(measurement) => self.compare(id, probe, measurement),
                Outcome::Unknown(why) => Judgement::unknown(why),
                Outcome::Broken(why) => Judgement::failed(
                    format!("{} could not be measured: {why}.", subject(probe)),
                    "Check the parts and connections that lead there.",
                ),
            }
            .refs(metered)
        };
        let each = self.tests.iter().zip(outcomes).map(judge).collect();
        Judgement::all(each).unwrap_or_else(|| Judgement::failed("Nothing was simulated.", ""))
    }

    fn compare(
        &self,
        id: &str,
        probe: &Probe,
        Measurement { nominal, min, max, references, assumptions, curves }: Measurement,
    ) -> Judgement {
        let in_unit = |value: f64| if self.limit.unit == Unit::Ratio { 10f64.powf(value / 20.0) } else { value };

        let how = match assumptions.join("; ") {
            none if none.is_empty() => "Simulated with ngspice.".into(),
            assumed => format!("Simulated with ngspice, taking {assumed}."),
        };
        let mut judgement =
            Judgement::spread(&subject(probe), [nominal, min, max].map(in_unit), &self.limit, &how).refs(references);
        let is_sweep = matches!(probe, Probe::Gain { .. } | Probe::Attenuation { .. } | Probe::Corner { .. });
        let (x_label, y_label) = if is_sweep { ("Frequency (Hz)", "Gain (dB)") } else { ("Time (s)", "Voltage (V)") };
        let series = ["nominal", "low corner", "high corner"]
            .into_iter()
            .zip(curves)
            .map(|(name, curve)| series(name, curve))
            .collect_vec();
        let plot = Plot {
            requirement: id.into(),
            title: subject(probe),
            x_label: x_label.into(),
            y_label: y_label.into(),
            log_x: is_sweep,
            series,
        };
        judgement.plots.extend(Some(plot).filter(|plot| !plot.series.is_empty()));
        judgement
    }
}

/// Thinned and rounded, so that a record stays small and does not depend on the last bits of a solver.
fn series(name: &str, Curve { x, y }: Curve) -> Series {
    let step = x.len().div_ceil(MAX_PLOT_POINTS).max(1);
    let thin = |values: Vec<f64>| {
        values.into_iter().step_by(step).map(|value| format!("{value:.5e}").parse().unwrap_or(value)).collect()
    };
    Series { name: name.into(), x: thin(x), y: thin(y) }
}

fn subject(probe: &Probe) -> String {
    match probe {
        Probe::Voltage { net } => format!("The voltage of {net}"),
        Probe::Current { reference, .. } => format!("The current in {reference}"),
        Probe::Gain { input, output, at } => format!("The gain from {input} to {output} at {at}"),
        Probe::Attenuation { input, output, at } => format!("The attenuation from {input} to {output} at {at}"),
        Probe::Corner { input, output, .. } => format!("The corner frequency from {input} to {output}"),
        Probe::Ripple { net } => format!("The ripple on {net}"),
        Probe::RiseTime { output, .. } => format!("The rise time of {output}"),
        Probe::Delay { output, .. } => format!("The delay of {output}"),
    }
}
