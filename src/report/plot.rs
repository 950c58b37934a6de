//! A simulated curve, in the coordinates of the page's drawing.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::circuit::quantity::engineering;
use crate::requirements::{Plot, Series};

/// The frame inside the template's 560 by 300 picture: where each axis starts and ends.
const ACROSS: (f64, f64) = (64.0, 540.0);
const UP: (f64, f64) = (256.0, 12.0);
const MOST_TICKS: f64 = 7.0;

/// Over values, or over their logarithms.
struct Axis {
    least: f64,
    most: f64,
    step: f64,
    frame: (f64, f64),
    is_log: bool,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>, frame: (f64, f64), is_log: bool) -> Option<Self> {
        let (mut least, mut most) = values.minmax().into_option()?;
        if most - least <= most.abs() * 1e-6 {
            let margin = if most == 0.0 { 1.0 } else { most.abs() * 0.05 };
            (least, most) = (least - margin, most + margin);
        }
        let rough = (most - least) / MOST_TICKS;
        let decade = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0].map(|times| times * decade).into_iter().find(|step| *step >= rough)?;
        let step = if is_log { step.max(1.0) } else { step };
        let (least, most) = ((least / step + 1e-6).floor() * step, (most / step - 1e-6).ceil() * step);
        (most > least && (most - least).is_finite()).then_some(Self { least, most, step, frame, is_log })
    }

    fn place(&self, value: f64) -> String {
        let (start, end) = self.frame;
        format!("{:.1}", start + (end - start) * (value - self.least) / (self.most - self.least))
    }

    fn label(&self, value: f64) -> String {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        match self.least.abs().max(self.most.abs()) {
            _ if self.is_log => engineering(10f64.powf(value), "").replace(' ', ""),
            0.1..1e4 => format!("{value:.decimals$}"),
            _ => engineering(value, "").replace(' ', ""),
        }
    }

    fn ticks(&self) -> Vec<Value> {
        let [first, last] = [self.least, self.most].map(|end| (end / self.step).round() as i64);
        let values = (first..=last).map(|index| index as f64 * self.step);
        values.map(|value| json!({"at": self.place(value), "label": self.label(value)})).collect()
    }
}

/// `None` when it has no point that can be drawn.
pub fn view(plot: &Plot) -> Option<Value> {
    let points = |series: &Series| {
        let across = series.x.iter().map(|x| if plot.log_x { x.log10() } else { *x });
        across.zip(series.y.iter().copied()).filter(|(x, y)| x.is_finite() && y.is_finite()).collect_vec()
    };
    let curves = plot.series.iter().map(points).collect_vec();
    let across = Axis::over(curves.iter().flatten().map(|(x, _)| *x), ACROSS, plot.log_x)?;
    let up = Axis::over(curves.iter().flatten().map(|(_, y)| *y), UP, false)?;
    let curves = plot.series.iter().zip(&curves).map(|(series, points)| {
        let points = points.iter().map(|(x, y)| format!("{},{}", across.place(*x), up.place(*y))).join(" ");
        json!({"name": series.name, "points": points})
    });
    Some(json!({
        "requirement": plot.requirement,
        "title": plot.title,
        "x_label": plot.x_label,
        "y_label": plot.y_label,
        "x_ticks": across.ticks(),
        "y_ticks": up.ticks(),
        "curves": curves.collect_vec(),
    }))
}
