//! Running a script under the strict driver of `docker/driver/`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FILE_NAME;
use crate::Result;
use crate::circuit::{Circuit, Finding, Pin, Severity, names};
use crate::files::Files;
use crate::kicad::symbol::stacked_numbers;
use crate::sandbox::{Ending, Output, Sandbox};

const RESULT: &str = "result.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Executed {
    /// There is one if the script ran to its end, even with errors among the findings.
    pub circuit: Option<Circuit>,
    /// Why the script failed, or where SKiDL would do something else than the script says.
    pub findings: Vec<Finding>,
    /// SKiDL's electrical rules, which `do_erc = False` does not switch off.
    pub erc: Vec<Finding>,
}

/// Whatever the script does is a finding; only the container's failure is an error. `extra` lies
/// beside the script: the user's `.kicad_sym` libraries, and modules that it imports.
pub async fn execute(sandbox: &Sandbox, source: &str, extra: &Files) -> Result<Executed> {
    let mut files = extra.clone();
    files.0.remove(RESULT);
    files.insert(FILE_NAME, source);
    let output = sandbox.run_script(files, vec![RESULT.into()]).await?;
    let result = output.files.get(RESULT).filter(|_| output.succeeded());
    let mut executed: Executed = result
        .and_then(|result| serde_json::from_slice(result).ok())
        .unwrap_or_else(|| Executed { findings: vec![cut_short(&output)], ..Executed::default() });
    executed.findings.iter_mut().for_each(weigh_rails);
    executed.findings.retain(|finding| finding.code != "duplicate-net" || finding.severity != Severity::Note);
    for findings in [&mut executed.findings, &mut executed.erc] {
        findings.iter_mut().for_each(|finding| finding.file = Some(FILE_NAME.into()));
        findings.sort_by_key(|finding| (finding.severity, finding.line));
    }
    executed.circuit.iter_mut().for_each(put_in_order);
    Ok(executed)
}

fn cut_short(output: &Output) -> Finding {
    match output.ending {
        Ending::TimedOut => Finding::error("script-timeout", "the script ran past its time limit")
            .fix("look for an endless loop or wait"),
        Ending::Flooded => {
            Finding::error("output-flood", "the script printed more than 1 MiB").fix("remove the printing")
        }
        Ending::Killed(9) => Finding::error("script-killed", "the script was stopped at its limit of time or memory"),
        Ending::Exited(_) | Ending::Killed(_) => {
            Finding::error("script-error", format!("the script gave no circuit: {}", output.complaint()))
        }
    }
}

/// A second net of a rail's name, or a short between two rails, is never what was meant.
fn weigh_rails(finding: &mut Finding) {
    let differ = |(one, other): (&String, &String)| match (names::voltage(one), names::voltage(other)) {
        _ if !names::is_supply(one) || !names::is_rail(other) => false,
        (Some(one), Some(other)) => one != other,
        // A negative pin of no stated voltage, such as VEE, is at ground on a single supply.
        (known, _) if names::is_negative(one) => known.is_some() && names::is_ground(other),
        _ => names::is_ground(other) || names::is_negative(other),
    };
    match finding.code.as_str() {
        "duplicate-net" if finding.nets.first().is_some_and(|name| names::is_rail(name)) => {
            finding.severity = Severity::Error
        }
        "nets-merged" if finding.nets.iter().cartesian_product(&finding.nets).any(differ) => {
            finding.severity = Severity::Error;
            finding.code = "rails-shorted".into();
            finding.message.push_str(", which is a short circuit");
        }
        _ => {}
    }
}

/// What the circuit model promises: parts and pins in natural order, and each pad's number once.
fn put_in_order(circuit: &mut Circuit) {
    for part in &mut circuit.parts {
        let pads = part
            .pins
            .iter()
            .flat_map(|pin| stacked_numbers(&pin.number).into_iter().map(|number| Pin { number, ..pin.clone() }));
        let pads =
            pads.sorted_by(|a, b| natord::compare(&a.number, &b.number).then(b.net.is_some().cmp(&a.net.is_some())));
        part.pins = pads.dedup_by(|a, b| a.number == b.number).collect();
    }
    circuit.sort();
}
