//! Progress on standard error: a live line in a terminal, plain lines anywhere else.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::progress::Event;

/// Without a terminal, how often what is happening right now gets a line.
const DETAIL_INTERVAL: Duration = Duration::from_secs(3);

pub struct Terminal(Mutex<State>);

struct State {
    /// Made at the first event, so that quick commands show nothing.
    line: Option<ProgressBar>,
    running: Vec<String>,
    detail: String,
    spent: String,
    last_detail: Instant,
}

/// Without control characters, with which a model's or a file's text could rewrite the screen.
pub fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "")
}

fn named(step: &str, attempt: u32) -> String {
    if attempt > 1 { format!("{step} #{attempt}") } else { step.to_owned() }
}

impl Terminal {
    pub fn new() -> Self {
        Self(Mutex::new(State {
            line: None,
            running: Vec::new(),
            detail: String::new(),
            spent: String::new(),
            last_detail: Instant::now(),
        }))
    }

    pub fn show(&self, event: Event) {
        let mut state = self.0.lock();
        let live = std::io::stderr().is_terminal();
        let lasting = match event {
            Event::Started { step, attempt } => {
                state.running.push(named(&step, attempt));
                None
            }
            Event::Finished { step, attempt, elapsed, outcome } => {
                let name = named(&step, attempt);
                state.running.retain(|running| *running != name);
                state.detail.clear();
                Some(format!("{name:<26} {:>6.1} s  {outcome}{}", elapsed.as_secs_f64(), state.spent))
            }
            Event::Detail(text) => {
                state.detail.clone_from(&text);
                let due = !live && state.last_detail.elapsed() > DETAIL_INTERVAL;
                due.then(|| state.last_detail = Instant::now()).map(|()| format!("  {text}"))
            }
            Event::Notice(text) => Some(text),
            Event::Spent { tokens: 0, .. } => None,
            Event::Spent { tokens, dollars } => {
                let cost = dollars.map_or("cost unknown".to_owned(), |dollars| format!("${dollars:.4}"));
                state.spent = format!("  [{tokens} tokens, {cost}]");
                None
            }
        };
        let write = || lasting.inspect(|text| drop(writeln!(std::io::stderr(), "{}", plain(text))));
        if !live {
            write();
            return;
        }
        let message = plain(&format!("{}{}  {}", state.running.join(", "), state.spent, state.detail));
        let line = state.line.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template");
            let line = ProgressBar::new_spinner().with_style(style);
            line.enable_steady_tick(Duration::from_millis(100));
            line
        });
        line.set_message(message);
        line.suspend(write);
    }

    /// Shows `text` and reads a line.
    pub fn ask(&self, text: &str) -> Option<String> {
        self.clear();
        let _ = write!(std::io::stderr(), "{}\n> ", plain(text));
        std::io::stdin().lines().next()?.ok()
    }

    pub fn clear(&self) {
        self.0.lock().line.take().inspect(ProgressBar::finish_and_clear);
    }
}
