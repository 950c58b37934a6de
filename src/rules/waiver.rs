//! Findings that a user has accepted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::{Finding, Severity};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// The finding's identity, such as `led-reversed:D1:GND`.
    pub identity: String,
    /// Why the finding does not matter here.
    pub reason: String,
}

/// Turns each waived finding into a note that gives the reason, and adds a finding for each waiver that matches
/// nothing or gives no reason. Call it once, on all the findings.
pub fn waive(mut findings: Vec<Finding>, waivers: &[Waiver]) -> Vec<Finding> {
    let identities: Vec<_> = findings.iter().map(Finding::identity).collect();
    for waiver in waivers {
        let (identity, reason) = (waiver.identity.trim(), waiver.reason.trim());
        if reason.is_empty() {
            let message = format!("the waiver of {identity} gives no reason, so it does not apply");
            findings.push(Finding::warning("waiver-without-reason", message).subject(identity).fix("Say why."));
        } else if identities.iter().any(|known| known == identity) {
            for (finding, _) in findings.iter_mut().zip(&identities).filter(|(_, known)| *known == identity) {
                finding.message = format!("{} (waived: {reason})", finding.message);
                (finding.severity, finding.fix) = (Severity::Note, None);
            }
        } else {
            let message = format!("the waiver of {identity} matches no finding");
            findings.push(Finding::note("waiver-stale", message).subject(identity).fix("Remove it."));
        }
    }
    findings
}
