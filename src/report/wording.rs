//! How a page spells figures, and how it keeps this machine's paths to itself.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use crate::Exit;
use crate::record::Spending;

/// A run's state in one word.
pub fn status(exit: Exit) -> &'static str {
    match exit {
        Exit::Done => "passed",
        Exit::Input => "unreadable",
        Exit::Environment | Exit::Interrupted => "stopped",
        Exit::Failed | Exit::Refused | Exit::Waiting => exit.status(),
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        _ if seconds < 0.9995 => format!("{:.0} ms", seconds * 1000.0),
        0..60 => format!("{seconds:.1} s"),
        whole => format!("{} min {} s", whole / 60, whole % 60),
    }
}

/// `1 error`, `2 errors`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A recording and `handoff` count no tokens, and then a cost of zero would mislead.
pub fn cost(tokens: u64, dollars: Option<f64>) -> String {
    match (tokens, dollars) {
        (0, _) => String::new(),
        (_, Some(dollars)) => format!("${dollars:.4}"),
        (_, None) => "unknown".to_owned(),
    }
}

pub(super) fn spending(Spending { calls, usage, dollars }: Spending) -> Value {
    let tokens = match usage.total() {
        0 => String::new(),
        tokens => format!("{}{tokens}", if usage.estimated { "≈ " } else { "" }),
    };
    json!({"calls": calls, "tokens": tokens, "cost": cost(usage.total(), dollars)})
}

/// Pages get passed around, so they name files as seen from the project.
pub struct Paths(Vec<String>);

impl Paths {
    pub fn of(project: &Path) -> Self {
        let spellings = [project.canonicalize(), std::path::absolute(project)].into_iter().flatten();
        let spellings = spellings.map(|path| path.components().as_path().display().to_string());
        Self(spellings.sorted_by_key(|path| std::cmp::Reverse(path.len())).collect())
    }

    fn relative(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, project| text.replace(project, "."))
    }

    /// For our own messages. In other text, `/power/VIN` is more likely a net than a file.
    pub fn hide_all(&self, message: &str) -> String {
        static ABSOLUTE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(^|[\s(`'"])(?:[A-Za-z]:)?(?:[/\\][^\s/\\]+)+([/\\][^\s/\\])"#).expect("a valid pattern")
        });
        ABSOLUTE.replace_all(&self.relative(message), "$1…$2").into_owned()
    }

    pub(super) fn hide_project(&self, view: &mut Value) {
        match view {
            Value::String(text) => *text = self.relative(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_project(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_project(field)),
            _ => {}
        }
    }
}
