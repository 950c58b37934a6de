//! A corrector's changes to a script.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One replacement in the script.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// Text copied exactly from the script, without line numbers, and long enough to occur only once.
    pub old: String,
    /// What takes its place. To add lines, repeat the old text together with them.
    pub new: String,
}

/// Applies the edits in turn, all or none. The error is written for the model that sent them.
pub fn apply_patches(source: &str, edits: &[Edit]) -> Result<String, String> {
    edits.iter().zip(1..).try_fold(source.to_owned(), |mut text, (edit, number)| {
        let (old, new) = (edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n"));
        if old.trim().is_empty() {
            return Err(format!("edit {number}: `old` is blank; quote the line next to which the new text belongs"));
        }
        // Overlapping matches count too, since either could be the one that was meant.
        let starts = text.char_indices().map(|(at, _)| at).filter(|&at| text[at..].starts_with(&old));
        match starts.take(8).collect::<Vec<_>>()[..] {
            [at] => {
                text.replace_range(at..at + old.len(), &new);
                Ok(text)
            }
            [] if source.contains(&old) => {
                Err(format!("edit {number}: an earlier edit has already changed `old`; merge the two"))
            }
            [] => Err(format!("edit {number}: `old` is not in the script{}", first_difference(&text, &old))),
            ref several => {
                let lines = several.iter().map(|&at| text[..at].matches('\n').count() + 1).dedup().join(", ");
                Err(format!(
                    "edit {number}: `old` occurs more than once (lines {lines}); quote more of the text around it"
                ))
            }
        }
    })
}

fn first_difference(text: &str, old: &str) -> String {
    let Some(wrong) = old.lines().find(|line| !text.contains(line)) else {
        return "; each of its lines is, but not with this order and spacing".into();
    };
    let likeness = |line: &str| strsim::sorensen_dice(line, wrong);
    let nearest = text.lines().zip(1..).max_by(|(a, _), (b, _)| likeness(a).total_cmp(&likeness(b)));
    nearest
        .map(|(line, number)| format!("; it has {wrong:?}, and the nearest is line {number}: {line:?}"))
        .unwrap_or_default()
}
