//! Many decks through one ngspice process.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Curve;
use crate::sandbox::{Ending, Job, Sandbox};
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub deck: String,
    /// They leave the result in the vector `y`.
    pub commands: String,
}

/// Remembers every curve, so that no deck is solved twice.
#[derive(Default)]
pub(super) struct Solver(FxHashMap<Run, Option<Curve>>);

impl Solver {
    /// A curve for each of `runs`, or `None` where ngspice found no solution. `ahead` are solved along with them.
    pub async fn solve(&mut self, sandbox: &Sandbox, runs: &[Run], ahead: &[Run]) -> Result<Vec<Option<Curve>>> {
        let fresh: Vec<Run> =
            runs.iter().chain(ahead).unique().filter(|run| !self.0.contains_key(*run)).cloned().collect();
        let curves = solve(sandbox, &fresh).await?;
        self.0.extend(fresh.into_iter().zip(curves));
        Ok(runs.iter().map(|run| self.0[run].clone()).collect())
    }
}

async fn solve(sandbox: &Sandbox, runs: &[Run]) -> Result<Vec<Option<Curve>>> {
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let mut job = Job::new(["ngspice", "-n", "-b", "-o", "log", "all.cir"]).collect("*.out");
    // A second thread only spins on circuits this small.
    let mut script = String::from("* all\n.control\nset num_threads=1\nset nomoremode\nset noinit\n");
    for (index, Run { deck, commands }) in runs.iter().enumerate() {
        // `sim_status` is 1 after an analysis that stopped early, whose partial curve must not be measured.
        let _ = writeln!(
            script,
            "source {index}.cir\n{commands}\nif $sim_status = 0\nwrdata {index}.out y\nend\ndestroy all\nremcirc"
        );
        job = job.file(format!("{index}.cir"), deck.as_str());
    }
    let output = sandbox.run(job.file("all.cir", script + "quit\n.endc\n.end\n")).await?;
    if matches!(output.ending, Ending::Exited(126 | 127)) {
        return Err(Error::Environment(format!("ngspice cannot be started: {}", output.complaint())));
    }
    Ok((0..runs.len()).map(|index| curve(output.files.text(&format!("{index}.out"))?)).collect())
}

fn curve(text: &str) -> Option<Curve> {
    let point = |line: &str| {
        let mut numbers =
            line.split_ascii_whitespace().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()));
        numbers.next()?.zip(numbers.next()?)
    };
    let (x, y) = text.lines().map(point).collect::<Option<(Vec<_>, Vec<_>)>>()?;
    (!x.is_empty()).then_some(Curve { x, y })
}
