//! A check's result for CI systems.

use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::commands::Summary;
use crate::circuit::Finding;

/// JUnit XML: a test case for each step of each project, which fails on new errors.
pub fn junit(summary: &Summary) -> String {
    let cases = summary.steps.iter().map(|(project, step, compared)| {
        let (errors, others): (Vec<_>, Vec<_>) = compared.new.iter().partition(|finding| finding.is_error());
        let listed = |findings: &[&Finding]| escaped(&findings.iter().join("\n"));
        let failure = errors
            .first()
            .map(|first| format!("<failure message=\"{}\">{}</failure>", escaped(&first.message), listed(&errors)));
        let remarks = (!others.is_empty()).then(|| format!("<system-out>{}</system-out>", listed(&others)));
        let body = [failure, remarks].into_iter().flatten().join("");
        (
            !errors.is_empty(),
            format!("    <testcase classname=\"{}\" name=\"{step}\">{body}</testcase>\n", escaped(project)),
        )
    });
    let (failed, cases): (Vec<_>, String) = cases.unzip();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"pipeline check\" tests=\"{}\" failures=\"{}\">\n{cases}  </testsuite>\n</testsuites>\n",
        failed.len(),
        failed.iter().filter(|failed| **failed).count()
    )
}

fn escaped(text: &str) -> String {
    let allowed =
        |letter: &char| (*letter == '\n' || !letter.is_control()) && !matches!(letter, '\u{fffe}' | '\u{ffff}');
    let text: String = text.chars().filter(allowed).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// SARIF 2.1.0, with the findings that the baseline does not hold. Paths start where the check was started.
pub fn sarif(summary: &Summary) -> Value {
    let result = |project: &str, finding: &Finding| {
        let file = finding.file.clone().unwrap_or_else(|| format!("{project}.kicad_sch"));
        let path = summary.folder.join(file);
        let location =
            json!({"artifactLocation": {"uri": uri(&path)}, "region": {"startLine": finding.line.unwrap_or(1)}});
        json!({
            "ruleId": finding.code,
            "level": finding.severity,
            "message": {"text": std::iter::once(&finding.message).chain(&finding.fix).join("\nFix: ")},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"identity/v1": finding.identity()},
        })
    };
    let results = summary
        .steps
        .iter()
        .flat_map(|(project, _, compared)| compared.new.iter().map(|finding| result(project, finding)));
    let rules: Vec<_> =
        summary.new_findings().map(|finding| &finding.code).unique().map(|code| json!({"id": code})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "pipeline", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": !summary.incomplete}],
            "results": results.collect::<Vec<_>>(),
        }],
    })
}

/// Code scanning matches results to files by their relative paths, so a file below the working folder gets one.
fn uri(file: &Path) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let below = std::env::current_dir().ok().and_then(|here| file.strip_prefix(here).ok());
    let path = below.unwrap_or(&file).to_string_lossy().replace('\\', "/");
    let scheme = if below.is_some() { "" } else { "file:///" };
    format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches('/'), RESERVED))
}
