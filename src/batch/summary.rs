//! A batch's result as a table, CSV, JSON and an index page.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};

use super::Row;
use super::row::UNFINISHED;
use crate::assets::Assets;
use crate::outcome::Outcome;
use crate::{Exit, Result, fab, files, report};

const INDEX: &str = "index.html";
const CSV: &str = "summary.csv";
const JSON: &str = "summary.json";
pub(super) const FILES: [&str; 3] = [INDEX, CSV, JSON];
const FORMAT: u32 = 1;
const STATUSES: [&str; 7] = ["passed", "failed", "refused", "waiting", "unreadable", "stopped", UNFINISHED];
/// The first that any brief has is the batch's: what running again can mend comes before what it cannot.
const EXIT_CODES: [Exit; 5] = [Exit::Environment, Exit::Waiting, Exit::Failed, Exit::Input, Exit::Refused];
const COLUMNS: [&str; 14] = [
    "name",
    "brief",
    "title",
    "status",
    "errors",
    "warnings",
    "verified",
    "requirements",
    "repairs",
    "model_calls",
    "tokens",
    "dollars",
    "seconds",
    "message",
];

#[derive(Debug, Clone)]
pub struct Summary {
    /// In the order in which the briefs were given.
    pub rows: Vec<Row>,
    pub out: PathBuf,
}

impl Summary {
    pub(super) fn new(rows: Vec<Row>, out: &Path) -> Self {
        Self { rows, out: out.to_owned() }
    }

    pub fn exit_code(&self) -> Exit {
        EXIT_CODES.into_iter().find(|code| self.rows.iter().any(|row| row.exit_code == *code)).unwrap_or_default()
    }

    /// Such as `97 passed, 3 failed`.
    fn headline(&self) -> String {
        let counts = self.rows.iter().counts_by(|row| row.status.as_str());
        STATUSES.iter().filter_map(|status| Some(format!("{} {status}", counts.get(status)?))).join(", ")
    }

    fn advice(&self) -> String {
        match (self.rows.iter().find(|row| row.quota), self.exit_code()) {
            (Some(row), _) => {
                format!("The batch stopped: {}. Run it again to go on.", row.message.trim_end_matches('.'))
            }
            (_, Exit::Environment) => "Run the batch again to go on with what is unfinished.".into(),
            (_, Exit::Waiting) => {
                "Answer each request with `pipeline resume FOLDER --answer FILE`, then run the batch again.".into()
            }
            (_, Exit::Failed | Exit::Refused) => {
                "Each page says what went wrong. A changed brief runs again; so does any with --retry-failed.".into()
            }
            _ => String::new(),
        }
    }

    fn spent(&self) -> (usize, u64, Option<f64>) {
        let rows = || self.rows.iter();
        (
            rows().map(|row| row.model_calls).sum(),
            rows().map(|row| row.tokens).sum(),
            rows().map(|row| row.dollars).sum(),
        )
    }

    pub fn outcome(&self) -> Outcome {
        let (calls, tokens, dollars) = self.spent();
        let briefs = report::count(self.rows.len() as u64, "brief");
        let cost = match tokens {
            0 if self.rows.iter().any(|row| row.recorded) => {
                "The answers came from recordings; no model was called.".into()
            }
            0 => String::new(),
            _ => format!(
                "{}, {tokens} tokens, cost {}.",
                report::count(calls as u64, "model call"),
                report::cost(tokens, dollars)
            ),
        };
        let last = [cost, self.advice(), format!("See {}.", self.out.join(INDEX).display())];
        let last = last.iter().filter(|line| !line.is_empty()).join("\n");
        let text = format!("{briefs}: {}.\n\n{}\n\n{last}", self.headline(), self.table());
        let outcome = Outcome { exit_code: self.exit_code(), ..Outcome::ok(text) }
            .with("out", &self.out)
            .with("model_calls", calls)
            .with("tokens", tokens)
            .with("dollars", dollars)
            .with("briefs", &self.rows);
        match self.rows.iter().find_map(|row| row.request.as_ref()) {
            Some(request) => outcome.with("request", request),
            None => outcome,
        }
    }

    fn table(&self) -> String {
        let cells = |row: &Row| {
            let verified =
                if row.requirements == 0 { String::new() } else { format!("{}/{}", row.verified, row.requirements) };
            let [repairs, calls] = [row.repairs, row.model_calls].map(|number| number.to_string());
            let time = report::duration(row.seconds);
            [row.name.clone(), row.status.clone(), verified, repairs, calls, row.cost(), time, row.message.clone()]
        };
        let head = ["brief", "status", "verified", "repairs", "calls", "cost", "time", ""].map(String::from);
        let lines = [head].into_iter().chain(self.rows.iter().map(cells)).collect_vec();
        let widths = (0..8).map(|column| lines.iter().map(|line| line[column].len()).max().unwrap_or(0)).collect_vec();
        let padded =
            |line: &[String; 8]| line.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).join("  ");
        lines.iter().map(|line| padded(line).trim_end().to_owned()).join("\n")
    }

    pub(super) fn write(&self, assets: &Assets) -> Result<()> {
        let (calls, tokens, dollars) = self.spent();
        let status = self.exit_code().status();
        let document = json!({
            "format": FORMAT, "status": status, "model_calls": calls, "tokens": tokens, "dollars": dollars, "briefs": self.rows,
        });
        let cell = |value: &Value| match value {
            Value::String(text) => fab::inert(text),
            Value::Null => String::new(),
            number => number.to_string(),
        };
        let lines =
            self.rows.iter().map(|row| json!(row)).map(|row| COLUMNS.iter().map(|column| cell(&row[column])).collect());
        let view = json!({
            "status": report::status(self.exit_code()),
            "headline": self.headline(),
            "advice": self.advice(),
            "total": {"model_calls": calls, "tokens": tokens},
            "cost": report::cost(tokens, dollars),
            "costs": self.rows.iter().map(Row::cost).collect_vec(),
            "briefs": self.rows,
        });
        files::write_atomic(&self.out.join(JSON), format!("{document:#}\n").as_bytes())?;
        files::write_atomic(&self.out.join(CSV), &fab::to_csv(&COLUMNS, lines))?;
        files::write_atomic(&self.out.join(INDEX), report::render(assets, INDEX, &view)?.as_bytes())
    }
}
