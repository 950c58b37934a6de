//! Steps over the bulk of a library without building nodes for it. Drawings are nine tenths of the text, and the
//! index needs none of them.

use std::ops::Range;

/// Calls `visit` with the place and the depth of each bracket outside strings; the outermost pair has depth 1.
/// `None` unless the text is one balanced list.
fn brackets(text: &str, mut visit: impl FnMut(usize, usize)) -> Option<()> {
    let bytes = text.as_bytes();
    let (mut depth, mut at) = (0usize, 0);
    loop {
        at += bytes.get(at..)?.iter().position(|byte| matches!(byte, b'(' | b')' | b'"'))?;
        match bytes[at] {
            b'(' => {
                depth += 1;
                visit(at, depth);
            }
            b')' if depth <= 1 => return (depth == 1 && text[at + 1..].trim_ascii().is_empty()).then_some(()),
            b')' => {
                visit(at, depth);
                depth -= 1;
            }
            _ => {
                at += 1;
                while *bytes.get(at)? != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
            }
        }
        at += 1;
    }
}

/// The lists directly inside the one that `text` holds.
pub fn inner_lists(text: &str) -> Option<Vec<Range<usize>>> {
    let mut edges = Vec::new();
    brackets(text, |at, depth| edges.extend((depth == 2).then_some(at)))?;
    Some(edges.as_chunks().0.iter().map(|&[open, close]| open..close + 1).collect())
}

/// The word that starts a list.
pub fn head(list: &str) -> &str {
    let rest = list.trim_ascii_start().strip_prefix('(').unwrap_or_default().trim_ascii_start();
    &rest[..rest.bytes().position(|byte| !byte.is_ascii_lowercase() && byte != b'_').unwrap_or(rest.len())]
}

/// A list with only those lists inside it that have one of `heads`.
pub fn pruned(list: &str, heads: &[&str]) -> Option<String> {
    let (mut kept, mut from, mut dropping) = (String::new(), 0, None);
    brackets(list, |at, depth| match dropping {
        Some(dropped) if dropped == depth => (from, dropping) = (at + 1, None),
        None if depth > 1 && list.as_bytes()[at] == b'(' && !heads.contains(&head(&list[at..])) => {
            kept.push_str(list[from..at].trim_ascii_end());
            dropping = Some(depth);
        }
        _ => {}
    })?;
    Some(kept + &list[from..])
}
