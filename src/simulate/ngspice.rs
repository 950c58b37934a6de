//! Many decks through one ngspice process.

use std::fmt::Write;

use super::Curve;
use crate::sandbox::{Ending, Job, Sandbox};
use crate::{Error, Result};

pub(super) struct Run {
    pub deck: String,
    /// They leave the result in the vector `y`.
    pub commands: String,
}

/// A curve for each run, or `None` where ngspice found no solution.
pub(super) async fn solve(sandbox: &Sandbox, runs: &[Run]) -> Result<Vec<Option<Curve>>> {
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
