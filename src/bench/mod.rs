//! Runs a suite of tasks and grades the results with no model. `docs/score.md` describes it.

mod grade;
mod score;
mod task;
mod untouched;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};

pub use grade::Grader;
pub use task::{Change, Key, Task, load};

use crate::batch::{self, Effort};
use crate::model::Spec;
use crate::outcome::Outcome;
use crate::record::Trace;
use crate::sandbox::Sandbox;
use crate::session::Services;
use crate::{Error, Exit, Result, change, files, run};
use score::{Mark, Standing};

const SCORE_FILE: &str = "score.json";
/// In the output folder: the built-in briefs, without their keys.
const BRIEFS: &str = ".briefs";

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The built-in one unless given.
    pub suite: Option<PathBuf>,
    /// All unless any are named.
    pub tasks: Vec<String>,
    /// Gets a project folder for each task, and the score.
    pub out: PathBuf,
    pub model: Option<Spec>,
    /// For all tasks together.
    pub max_cost: Option<f64>,
    pub jobs: Option<NonZero<u16>>,
    /// Grade what is in `out`, and run nothing.
    pub grade_only: bool,
}

/// Takes each task that is not finished as far as it goes, and grades all that are.
pub async fn run(services: &Services, options: &Options) -> Result<Outcome> {
    let tasks = load(&services.settings.assets(), options.suite.as_deref(), &options.tasks)?;
    let sandbox = services.settings.sandbox(&services.progress);
    let marks = mark_all(services, &sandbox, &tasks, options).await;
    sandbox.shutdown().await;
    let outcome = score::outcome(&marks?, &options.out);
    files::write_atomic(&options.out.join(SCORE_FILE), format!("{:#}\n", outcome.to_json()).as_bytes())?;
    Ok(outcome)
}

async fn mark_all(services: &Services, sandbox: &Sandbox, tasks: &[Task], options: &Options) -> Result<Vec<Mark>> {
    let mut attempts = match options.grade_only {
        true => BTreeMap::new(),
        false => attempt_all(services, sandbox, tasks, options).await?,
    };
    let (grader, mut marks) = (Grader::new(&services.settings, sandbox)?, Vec::new());
    for task in tasks {
        marks.push(mark(&grader, task, &options.out, attempts.remove(&task.name)).await?);
    }
    Ok(marks)
}

/// How each task's run ended, by name.
async fn attempt_all(
    services: &Services,
    sandbox: &Sandbox,
    tasks: &[Task],
    options: &Options,
) -> Result<BTreeMap<String, Outcome>> {
    let Options { out, model, max_cost, jobs, .. } = options.clone();
    let on_disk = |task: &Task| match &task.path {
        Some(path) => Ok(path.clone()),
        None => {
            let path = out.join(BRIEFS).join(format!("{}.md", task.name));
            files::write_atomic(&path, task.text.as_bytes()).map(|()| path)
        }
    };
    let briefs = tasks.iter().filter(|task| task.key.change.is_none()).map(on_disk).collect::<Result<Vec<_>>>()?;
    let mut attempts = BTreeMap::new();
    if !briefs.is_empty() {
        let batch = batch::Options { out: out.clone(), model, max_cost, jobs, ..batch::Options::default() };
        for row in batch::run(services, &briefs, &batch).await?.rows {
            attempts.insert(row.name, Outcome { exit_code: row.exit_code, ..Outcome::ok(row.message) });
        }
    }

    // Nobody is there to answer questions.
    let mut services = services.clone();
    services.user = None;
    for (task, change) in tasks.iter().filter_map(|task| Some((task, task.key.change.as_ref()?))) {
        let spent = |other: &Task| Effort::of(&Trace::read(&other.record(&out)).ok()?).dollars;
        let others = || tasks.iter().filter(|other| other.name != task.name);
        let left = max_cost.map(|cap| cap - others().filter_map(spent).sum::<f64>());
        let request = change::Options {
            project: out.join(&task.name),
            model: options.model.clone(),
            dry_run: false,
            max_cost: left,
        };
        let attempt = attempt_change(&services, sandbox, &task.text, change, &task.record(&out), &request).await;
        attempts.insert(task.name.clone(), attempt.unwrap_or_else(Outcome::from));
    }
    Ok(attempts)
}

async fn attempt_change(
    services: &Services,
    sandbox: &Sandbox,
    request: &str,
    change: &Change,
    record: &Path,
    options: &change::Options,
) -> Result<Outcome> {
    let change::Options { project, model, max_cost, .. } = options.clone();
    let earlier = Trace::read(record).ok();
    if earlier.as_ref().is_some_and(|trace| model.is_some() && trace.manifest.model != model) {
        let message = format!("{} was made with another model; remove it, or choose another --out", project.display());
        return Err(Error::Environment(message));
    }
    match earlier.as_ref().map(recorded) {
        Some(ended) if ended.exit_code.is_verdict() => Ok(ended),
        _ if max_cost.is_some_and(|left| left <= 0.0) => Err(Error::Quota("the cost cap is reached".into())),
        Some(_) => {
            change::resume(services, &project, None, &run::Options { model, max_cost, ..run::Options::default() }).await
        }
        None => {
            if !project.exists() {
                change.original(sandbox).await?.files.write_to(&project)?;
            }
            change::run(services, request, options).await
        }
    }
}

/// How the record says that its run ended.
fn recorded(trace: &Trace) -> Outcome {
    // To have reached an `--until` is no claim of success.
    let end = trace.end.clone().filter(|end| end.exit_code != Exit::Done || trace.manifest.until.is_none());
    end.map_or_else(|| Error::Environment("its run has not ended".into()).into(), Outcome::from)
}

async fn mark(grader: &Grader, task: &Task, out: &Path, attempt: Option<Outcome>) -> Result<Mark> {
    let record = task.record(out);
    let trace = Trace::read(&record).ok();
    let ended = attempt.or_else(|| trace.as_ref().map(recorded));
    let ended = ended.unwrap_or_else(|| Error::Environment("it has not been run".into()).into());
    let cause = || {
        vec![ended.cause().map_or(&ended.text, |error| &error.message).lines().next().unwrap_or_default().to_owned()]
    };
    let (status, faults) = match (ended.exit_code, task.key.refuse) {
        (Exit::Refused, true) => (Standing::Passed, Vec::new()),
        (Exit::Done, true) => (Standing::FalseSuccess, vec!["it had to be refused".to_owned()]),
        (Exit::Done, false) => {
            let faults = grader.faults(&task.key, &out.join(&task.name)).await?;
            (if faults.is_empty() { Standing::Passed } else { Standing::FalseSuccess }, faults)
        }
        (Exit::Waiting, _) => (Standing::Waiting, Vec::new()),
        (Exit::Environment, _) => (Standing::Unfinished, cause()),
        _ => (Standing::Failed, cause()),
    };
    let pending = trace.as_ref().and_then(|trace| trace.end.as_ref()?.pending.as_ref());
    Ok(Mark {
        name: task.name.clone(),
        held_out: task.key.held_out,
        status,
        faults,
        request: pending.filter(|_| status == Standing::Waiting).map(|pending| record.join(&pending.file)),
        effort: trace.as_ref().map_or(Effort::NONE, Effort::of),
    })
}
