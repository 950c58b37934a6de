//! `report.html`: a run as one self-contained page, made from its record. `docs/report.md` describes it.

mod design;
mod diagram;
mod history;
mod pictures;
mod plot;
mod wording;

use std::path::Path;

use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};

pub use design::Design;
pub use history::CHANGE;
pub use wording::{Paths, cost, count, duration, status};

use crate::assets::Assets;
use crate::graph::Graph;
use crate::record::{End, FOLDER, Spending, Trace};
use crate::session::Session;
use crate::{Error, Exit, Result, files};

pub const FILE_NAME: &str = "report.html";
/// In the head of every page of ours.
const MARK: &str = r#"<meta name="generator" content="pipeline">"#;
const TEMPLATES: [&str; 7] =
    ["base.html", "page.html", "design.html", "history.html", "index.html", "style.css", "page.js"];

/// A run that waits for an answer, or was given bad input, has nothing to show.
pub fn has_page(exit: Exit) -> bool {
    exit.is_verdict() || exit == Exit::Environment
}

/// Writes the page of a run whose end is in the record. `stopped` is why the graph did not finish.
pub async fn write(session: &Session, graph: &Graph, stopped: Option<&Error>) -> Result<()> {
    let (trace, project) = (session.record.trace()?, session.record.project());
    let Some(end) = trace.end.as_ref().filter(|end| has_page(end.exit_code)) else { return Ok(()) };
    let (design, paths) = (Design::of(&trace), Paths::of(project));
    let published = design::published(&trace, graph);
    // When the environment has failed, the container is the likeliest reason.
    let pictures = pictures::of(session, &published, &design.name, end.exit_code != Exit::Environment).await;
    let in_failed = end.exit_code == Exit::Failed && project.join("failed").is_dir();
    let links = published
        .iter()
        .map(|(path, _)| path)
        .filter(|path| is_worth_a_link(path) && matches!(end.exit_code, Exit::Done | Exit::Failed));
    let prefix = if in_failed { "failed/" } else { "" };
    let links = links.map(|path| format!("{prefix}{path}")).filter(|path| project.join(path).exists());
    let mut view = json!({
        "verdict": verdict(&trace, end, stopped, &paths),
        "in_failed": in_failed,
        "design": design.view(),
        "history": history::view(&trace, graph, &paths),
        "links": links.sorted_by_key(|path| path.contains('/')).collect_vec(),
    });
    paths.hide_project(&mut view);
    view["pictures"] = json!(pictures);
    let page = render(&session.assets, "page.html", &view)?;
    let path = project.join(FILE_NAME);
    keep_foreign(&path, &project.join(FOLDER).join("replaced").join(FILE_NAME))?;
    files::write_atomic(&path, page.as_bytes())
}

fn is_worth_a_link(path: &str) -> bool {
    !(path.starts_with("libs/") || path.ends_with("-lib-table"))
}

fn verdict(trace: &Trace, end: &End, stopped: Option<&Error>, paths: &Paths) -> Value {
    let reason = stopped.map_or_else(|| end.message.clone(), Error::to_string);
    json!({
        "status": status(end.exit_code),
        "reason": paths.hide_all(&reason),
        "until": trace.manifest.until,
        "recorded": trace.is_recorded(),
        "uses_model": trace.manifest.uses_model,
        "models": trace.answers().map(|call| &call.reply.model).unique().collect_vec(),
        "spending": wording::spending(Spending::of(trace.answers())),
        "time": wording::duration(trace.steps.iter().map(|step| step.millis).sum::<u64>() as f64 / 1000.0),
        "version": trace.manifest.version,
        "findings": end.findings.iter().map(design::finding).collect_vec(),
    })
}

/// `--force` may have put a run into a folder with somebody else's page.
fn keep_foreign(page: &Path, copy: &Path) -> Result<()> {
    match std::fs::read(page) {
        Ok(present) if !String::from_utf8_lossy(&present[..present.len().min(1024)]).contains(MARK) => {
            files::write_atomic(copy, &present)
        }
        _ => Ok(()),
    }
}

/// Fills a template of `data/report`. Every value is escaped, so users' and models' text stays text.
pub fn render(assets: &Assets, template: &str, view: &impl Serialize) -> Result<String> {
    let broken = |cause: minijinja::Error| Error::Input(format!("a template in data/report is wrong: {cause}"));
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.add_filter("duration", wording::duration);
    templates.add_filter("count", wording::count);
    for name in TEMPLATES {
        templates.add_template_owned(name, assets.text(&format!("data/report/{name}"))?).map_err(broken)?;
    }
    templates.get_template(template).and_then(|template| template.render(Serde(view))).map_err(broken)
}
