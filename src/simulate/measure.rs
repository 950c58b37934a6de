//! The analysis that each probe needs, and the figure that is read from its curve.

use itertools::{Itertools, MinMaxResult};

use super::{Curve, Probe};
use crate::circuit::quantity::{Hertz, Seconds, Volts};

const POINTS_PER_DECADE: usize = 50;
const DECADES_BELOW: i32 = 4;
const DECADES_ABOVE: i32 = 3;
const HALF_POWER: f64 = 3.0103;
/// Below this, in decibels, no signal reaches the output.
const SILENCE: f64 = -100.0;
/// A transient runs for this many times the expected time, so that a slow circuit is seen to be slow.
const WINDOW: f64 = 20.0;
const RIPPLE_PERIODS: f64 = 30.0;
const LEAST_SWING: Volts = Volts(1e-3);

/// When the step comes, and how long it takes.
pub(super) fn step_times(probe: &Probe) -> (Seconds, Seconds) {
    match probe {
        Probe::RiseTime { near, .. } | Probe::Delay { near, .. } => (*near * 0.5, *near * 1e-4),
        _ => (Seconds(1.0), Seconds(1e-6)),
    }
}

/// The ngspice commands that leave the curve of `signal` in the vector `y`. `period` is that of what causes ripple.
pub(super) fn commands(probe: &Probe, signal: &str, period: Seconds) -> String {
    match probe {
        Probe::Voltage { .. } | Probe::Current { .. } => format!("op\nlet y = {signal}"),
        // The frequency asked about is a point of the sweep.
        Probe::Gain { at, .. } | Probe::Attenuation { at, .. } | Probe::Corner { near: at, .. } => {
            let (from, to) = (at.0 / 10f64.powi(DECADES_BELOW), at.0 * 10f64.powi(DECADES_ABOVE));
            format!("ac dec {POINTS_PER_DECADE} {from:e} {to:e}\nlet y = db(mag({signal}) + 1e-15)")
        }
        Probe::RiseTime { near, .. } | Probe::Delay { near, .. } => {
            format!("tran {:e} {:e}\nlet y = {signal}", near.0 * WINDOW / 1500.0, near.0 * WINDOW)
        }
        Probe::Ripple { .. } => {
            let (step, end, from) = (period.0 / 100.0, period.0 * RIPPLE_PERIODS, period.0 * (RIPPLE_PERIODS - 2.0));
            format!("tran {step:e} {end:e} {from:e}\nlet y = {signal}")
        }
    }
}

/// The probe's figure, or why the curve has none.
pub(super) fn read(probe: &Probe, curve: &Curve, period: Seconds) -> Result<f64, String> {
    let (first, last) = curve.y.first().zip(curve.y.last()).ok_or("ngspice gave no curve")?;
    if let Some((input, output)) = probe.input().zip(probe.output())
        && peak(curve) < SILENCE
    {
        return Err(format!("no signal gets from {input} to {output}"));
    }
    let moved = |output: &str| match (last - first).abs() {
        swing if swing < LEAST_SWING.0 => Err(format!("{output} stays at {} after the step", Volts(*last))),
        _ => Ok(last - first),
    };
    match probe {
        Probe::Voltage { .. } => Ok(*first),
        Probe::Current { .. } => Ok(first.abs()),
        Probe::Gain { at, .. } => Ok(value_at(curve, at.0)),
        Probe::Attenuation { at, .. } => Ok(curve.y[pass_band(curve)] - value_at(curve, at.0)),
        Probe::Corner { output, upper, .. } => corner(curve, *upper).ok_or_else(|| {
            let (from, to) = (Hertz(curve.x[0]), Hertz(curve.x[curve.x.len() - 1]));
            format!("{output} has no {} corner between {from} and {to}", if *upper { "low-pass" } else { "high-pass" })
        }),
        Probe::Ripple { .. } => {
            // What changes from one period to the next is the start-up dying away.
            let end = curve.x[curve.x.len() - 1];
            let drift = (last - value_at(curve, end - period.0)) / period.0;
            match points(curve)
                .filter(|(time, _)| *time >= end - period.0)
                .map(|(time, volts)| volts - drift * time)
                .minmax()
            {
                MinMaxResult::MinMax(low, high) => Ok(high - low),
                _ => Err("ngspice gave no curve".into()),
            }
        }
        Probe::RiseTime { output, .. } => {
            let swing = moved(output)?;
            let [start, end] = [0.1, 0.9].map(|share| crossing(points(curve), first + swing * share));
            start.zip(end).map(|(start, end)| end - start).ok_or_else(|| format!("{output} has no edge"))
        }
        Probe::Delay { output, threshold, .. } => {
            let level =
                threshold.map_or_else(|| moved(output).map(|swing| first + swing / 2.0), |volts| Ok(volts.0))?;
            let crossed = crossing(points(curve), level).ok_or_else(|| {
                let end = Seconds(curve.x[curve.x.len() - 1]);
                format!(
                    "{output} goes from {} to {} and does not cross {} within {end}",
                    Volts(*first),
                    Volts(*last),
                    Volts(level)
                )
            })?;
            Ok((crossed - step_times(probe).0.0).max(0.0))
        }
    }
}

fn points(curve: &Curve) -> impl DoubleEndedIterator<Item = (f64, f64)> + ExactSizeIterator {
    curve.x.iter().copied().zip(curve.y.iter().copied())
}

pub(super) fn peak(curve: &Curve) -> f64 {
    curve.y.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

fn value_at(curve: &Curve, x: f64) -> f64 {
    crossing(points(curve).map(|(x, y)| (y, x)), x).unwrap_or(curve.y[0])
}

/// The first x at which y passes `level`.
fn crossing(points: impl Iterator<Item = (f64, f64)>, level: f64) -> Option<f64> {
    let ((x0, y0), (x1, y1)) =
        points.tuple_windows().find(|((_, y0), (_, y1))| y0 != y1 && (y0 - level) * (y1 - level) <= 0.0)?;
    Some(x0 + (x1 - x0) * (level - y0) / (y1 - y0))
}

/// A point in the pass band: the highest flat stretch, so that a resonance does not count as gain; else the peak.
fn pass_band(curve: &Curve) -> usize {
    let (width, floor) = (POINTS_PER_DECADE / 2, peak(curve) - 20.0);
    let is_flat = |window: &[f64]| window.iter().all(|level| (level - window[0]).abs() < 0.02 && *level > floor);
    let flat = curve.y.windows(width).positions(is_flat).map(|start| start + width / 2);
    let highest = |a: &usize, b: &usize| curve.y[*a].total_cmp(&curve.y[*b]);
    flat.max_by(highest).or_else(|| (0..curve.y.len()).max_by(highest)).unwrap_or_default()
}

fn corner(curve: &Curve, upper: bool) -> Option<f64> {
    let start = pass_band(curve);
    let (level, logarithmic) = (curve.y[start] - HALF_POWER, points(curve).map(|(hertz, level)| (hertz.ln(), level)));
    if upper { crossing(logarithmic.skip(start), level) } else { crossing(logarithmic.take(start + 1).rev(), level) }
        .map(f64::exp)
}
