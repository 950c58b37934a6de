//! Steps over the bulk of a library without building nodes for it. Drawings are nine tenths of the text, and the
//! index needs none of them.

use std::ops::Range;

/// The lists directly inside the list that `text` starts with. `None` if its brackets do not balance.
pub fn inner_lists(text: &str) -> Option<Vec<Range<usize>>> {
    let bytes = text.as_bytes();
    let (mut lists, mut depth, mut start, mut at) = (Vec::new(), 0usize, 0, 0);
    loop {
        at += bytes.get(at..)?.iter().position(|byte| matches!(byte, b'(' | b')' | b'"'))?;
        match bytes[at] {
            b'(' => {
                depth += 1;
                start = if depth == 2 { at } else { start };
            }
            b')' => {
                depth = depth.checked_sub(1)?;
                match depth {
                    0 => return text[at + 1..].trim_ascii().is_empty().then_some(lists),
                    1 => lists.push(start..at + 1),
                    _ => {}
                }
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

/// The word that starts a list.
pub fn head(list: &str) -> &str {
    let rest = list.trim_ascii_start().strip_prefix('(').unwrap_or_default().trim_ascii_start();
    &rest[..rest.bytes().position(|byte| !byte.is_ascii_lowercase() && byte != b'_').unwrap_or(rest.len())]
}

/// A list with only those inner lists, down to `depth` levels, that have one of `heads`.
pub fn pruned(list: &str, heads: &[&str], depth: usize) -> Option<String> {
    fn copy(list: &str, heads: &[&str], depth: usize, out: &mut String) -> Option<()> {
        let mut at = 0;
        for inner in inner_lists(list)? {
            out.push_str(list[at..inner.start].trim_ascii_end());
            at = inner.end;
            if depth > 0 && heads.contains(&head(&list[inner.clone()])) {
                copy(&list[inner], heads, depth - 1, out)?;
            }
        }
        out.push_str(list[at..].trim_ascii_start());
        Some(())
    }
    let mut out = String::new();
    copy(list, heads, depth, &mut out).map(|()| out)
}
