//! Running tests at the corners of their tolerances.
//!
//! The first round moves one value at a time to learn which way it pushes the result. The second runs the two corners
//! at which they all push the same way. That takes n + 3 runs in place of 2ⁿ, and each round is one ngspice process.

use itertools::Itertools;

use super::network::Network;
use super::ngspice::{Run, Solver};
use super::rig::Rig;
use super::{Curve, Measurement, Outcome, Probe, Supply, Test, measure};
use crate::Result;
use crate::rules::Analysis;
use crate::sandbox::Sandbox;

const FEW: usize = 3;

/// One outcome for each test. The container is not touched if none needs it.
pub async fn run(
    sandbox: &Sandbox,
    analysis: &Analysis<'_>,
    supplies: &[Supply],
    tests: &[Test],
) -> Result<Vec<Outcome>> {
    if tests.is_empty() {
        return Ok(Vec::new());
    }
    let network = Network::new(analysis, supplies);
    let rigs: Vec<_> = tests.iter().map(|test| Rig::alternatives(&network, test)).collect();

    let runs: Vec<_> =
        rigs.iter().flatten().flatten().flat_map(|rig| one_at_a_time(rig).map(|values| rig.run(&values))).collect();
    let ahead: Vec<_> = rigs.iter().flatten().flatten().flat_map(every_corner_if_few).collect();
    let mut solver = Solver::default();
    let mut curves = solver.solve(sandbox, &runs, &ahead).await?.into_iter();
    let surveys: Vec<_> = tests.iter().zip(rigs).map(|(test, rigs)| survey(&test.probe, rigs?, &mut curves)).collect();

    let runs: Vec<Run> = surveys.iter().flatten().flat_map(Survey::corners).collect();
    let mut curves = solver.solve(sandbox, &runs, &[]).await?.into_iter();
    let outcome = |(test, survey): (&Test, Result<Survey, Outcome>)| match survey {
        Ok(survey) => {
            let corners = curves.by_ref().take(survey.corners().len()).collect();
            survey.finish(&test.probe, corners).map_or_else(Outcome::Broken, Outcome::Measured)
        }
        Err(outcome) => outcome,
    };
    Ok(tests.iter().zip(surveys).map(outcome).collect())
}

/// The nominal values, then each in turn at its high end.
fn one_at_a_time(rig: &Rig) -> impl Iterator<Item = Vec<f64>> {
    let varied = &rig.deck.varied;
    let with_raised = |raised: Option<usize>| {
        varied
            .iter()
            .enumerate()
            .map(|(at, value)| if Some(at) == raised { value.high } else { value.nominal })
            .collect()
    };
    [None].into_iter().chain((0..varied.len()).map(Some)).map(with_raised)
}

/// With so few values, trying every corner at once is quicker than starting ngspice again.
fn every_corner_if_few(rig: &Rig) -> Vec<Run> {
    let ends = rig.deck.varied.iter().map(|value| [value.low, value.high]);
    if ends.len() > FEW { Vec::new() } else { ends.multi_cartesian_product().map(|values| rig.run(&values)).collect() }
}

struct Survey {
    rig: Rig,
    nominal: f64,
    curve: Curve,
    /// What raising each value does to the result.
    effects: Vec<f64>,
}

fn figure(probe: &Probe, rig: &Rig, curve: Option<&Curve>) -> Result<f64, String> {
    measure::read(probe, curve.ok_or("ngspice found no solution for the circuit")?, rig.period)
}

/// Takes the curves of all `rigs`, and keeps the first rig under which the circuit responds about as well as it can.
fn survey(probe: &Probe, rigs: Vec<Rig>, curves: &mut impl Iterator<Item = Option<Curve>>) -> Result<Survey, Outcome> {
    let with_curves = |rig: Rig| {
        let own: Vec<_> = curves.by_ref().take(rig.deck.varied.len() + 1).collect();
        let response = own[0].as_ref().map_or(0.0, |curve| match probe.input() {
            Some(_) => 10f64.powf(measure::peak(curve) / 20.0),
            None => curve.y[0].abs(),
        });
        (response, rig, own)
    };
    let tried: Vec<_> = rigs.into_iter().map(with_curves).collect();
    let best = tried.iter().map(|(response, ..)| *response).fold(0.0, f64::max);
    let (_, rig, own) =
        tried.into_iter().find_or_first(|(response, ..)| *response >= best * 0.99).expect("at least one rig");
    let nominal = figure(probe, &rig, own[0].as_ref()).map_err(Outcome::Broken)?;
    let effect = |curve: &Option<Curve>| Ok(figure(probe, &rig, curve.as_ref())? - nominal);
    let effects = own[1..]
        .iter()
        .map(effect)
        .collect::<Result<_, String>>()
        .map_err(|cause| Outcome::Broken(at_corner(cause)))?;
    Ok(Survey { rig, nominal, curve: own.into_iter().flatten().next().unwrap_or_default(), effects })
}

fn at_corner(cause: String) -> String {
    format!("at a corner of the tolerances, {cause}")
}

impl Survey {
    /// The lowering corner and the raising one, if anything varies.
    fn corners(&self) -> Vec<Run> {
        let corner = |raising: bool| {
            let ends = self.rig.deck.varied.iter().zip(&self.effects);
            // A value whose high end changes nothing may still matter at its low end, as a supply does at dropout.
            let is_high = |effect: f64| (effect >= -self.nominal.abs() * 1e-7) == raising;
            self.rig.run(
                &ends.map(|(value, effect)| if is_high(*effect) { value.high } else { value.low }).collect::<Vec<_>>(),
            )
        };
        if self.effects.is_empty() { Vec::new() } else { vec![corner(false), corner(true)] }
    }

    fn finish(self, probe: &Probe, corners: Vec<Option<Curve>>) -> Result<Measurement, String> {
        let ends: Vec<_> =
            corners.iter().map(|curve| figure(probe, &self.rig, curve.as_ref())).try_collect().map_err(at_corner)?;
        let seen = || ends.iter().copied().chain(self.effects.iter().map(|effect| self.nominal + effect));
        let counts = |(_, effect): &(&String, f64)| *effect > self.nominal.abs() * 1e-5;
        let owners =
            self.rig.deck.varied.iter().map(|value| &value.owner).zip(self.effects.iter().map(|effect| effect.abs()));
        let owners = owners.filter(counts).sorted_by(|a, b| b.1.total_cmp(&a.1)).map(|(owner, _)| owner);
        Ok(Measurement {
            nominal: self.nominal,
            min: seen().fold(self.nominal, f64::min),
            max: seen().fold(self.nominal, f64::max),
            references: owners.filter(|owner| !owner.is_empty()).unique().cloned().collect(),
            assumptions: self.rig.deck.assumptions(),
            curves: [self.curve]
                .into_iter()
                .chain(corners.into_iter().flatten())
                .filter(|curve| curve.x.len() > 1)
                .collect(),
        })
    }
}
