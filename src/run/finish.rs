//! After the graph: publish the files, record the end, and say what happened.

use std::fmt::Write;

use itertools::Itertools;
use serde::Deserialize;

use super::launch::Performed;
use super::publish::{FAILED_NOTE, Publication, publish};
use crate::circuit::Finding;
use crate::files::Files;
use crate::graph::{FILES, RUN};
use crate::outcome::Outcome;
use crate::{Error, Exit, Result, report};

pub async fn finish(performed: Performed, force: bool) -> Result<Outcome> {
    let outcome = conclude(&performed, force).unwrap_or_else(Outcome::from);
    let outcome = performed.end(outcome).map(|outcome| outcome.with("out", performed.session.record.project()));
    if let Err(cause) = report::write(&performed.session, &performed.graph, performed.ending.stopped.as_ref()).await {
        performed.session.services.progress.notice(format!("No {} was written: {cause}", report::FILE_NAME));
    }
    performed.session.close().await;
    outcome
}

fn conclude(performed: &Performed, force: bool) -> Result<Outcome> {
    let Performed { session, graph, ending } = performed;
    let project = session.record.project();
    let resume = format!("pipeline resume {}", project.display());
    let (failure, stopped_on) = match &ending.stopped {
        None => (None, &[][..]),
        Some(Error::Failed { message, findings }) => (Some(message), findings.as_slice()),
        Some(waiting @ Error::Waiting { request }) => {
            let text = format!("Answer {}, then run `{resume} --answer FILE`.", request.display());
            return Ok(Outcome { text, ..waiting.clone().into() });
        }
        Some(error @ (Error::Environment(_) | Error::Quota(_))) => {
            let text = format!("{error}\nNothing is lost: `{resume}` goes on from here.");
            return Ok(Outcome { text, ..error.clone().into() }.with("quota", matches!(error, Error::Quota(_))));
        }
        Some(error @ (Error::Input(_) | Error::Refused { .. })) => return Err(error.clone()),
    };
    let reported: Vec<_> = graph.nodes().map(|node| ending.scope.findings(&node.name)).try_collect()?;
    let mut findings = stopped_on
        .iter()
        .cloned()
        .chain(reported.concat())
        .unique()
        .sorted_by_key(|finding| finding.severity)
        .collect_vec();

    let files =
        |stage: &str, port: &str| ending.scope.get(stage, port).and_then(|files| Files::deserialize(&**files).ok());
    let publishing = graph.nodes().filter(|node| node.spec.publish);
    let stages = publishing.filter_map(|node| Some((node.name.clone(), files(&node.name, FILES)?))).collect_vec();
    let verified =
        graph.nodes().any(|node| node.is_check() && !node.spec.always && ending.scope.0.contains_key(&node.name));
    let note = failure.map(|message| failure_note(message, &findings));
    let has_attempt = stages.iter().any(|(_, files)| !files.0.is_empty());
    let taken_in = files(RUN, "previous").unwrap_or_default();
    let published = publish(project, Publication { stages, taken_in, failure: note, verified, force })?;
    findings.extend(published.findings);

    let trace = session.record.trace()?;
    let spent = match (trace.is_recorded(), session.manifest.uses_model) {
        (true, _) => " The answers came from a recording; no model was called.".to_owned(),
        (false, true) => format!(" It took {}.", trace.spending()),
        (false, false) => String::new(),
    };
    let (folder, note) = (project.join(published.prefix), project.join(FAILED_NOTE));
    let text = match (failure, &session.manifest.until) {
        (Some(message), _) if has_attempt => {
            format!("Failed: {message}. The best attempt is in {}; see {}.", folder.display(), note.display())
        }
        (Some(message), _) => format!("Failed: {message}. See {}.", note.display()),
        (None, Some(until)) => format!("Done as far as `{until}`, in {}.", project.display()),
        (None, None) => format!("Done, and every gate passed. The project is in {}.", project.display()),
    };
    Ok(Outcome { exit_code: Exit::failed_if(failure.is_some()), findings, ..Outcome::ok(text + &spent) })
}

fn failure_note(message: &str, findings: &[Finding]) -> String {
    let mut note = format!(
        "# FAILED\n\nThe last run failed: {message}. Do not order its board.\n\n\
         If this folder already held a design that passed, that is unchanged and the attempt is in `failed/`. \
         `pipeline show .` has every attempt. Mend `design.py` and run `pipeline build design.py`, \
         or change the brief or the model and run again.\n\n"
    );
    for line in findings.iter().map(Finding::to_string).join("\n").lines() {
        let _ = writeln!(note, "    {line}");
    }
    note
}
