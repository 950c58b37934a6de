//! KiCad's s-expressions: a reader that keeps spans, patches that keep every other byte, and a writer.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use crate::geometry::{Nm, Point};

/// KiCad's own files nest about ten deep.
pub const MAX_DEPTH: usize = 128;
/// KiCad once wrote this teardrop setting without its opening bracket, straight after a closing one, and still reads it so.
const BARE_SETTING: &str = "filter_ratio ";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct SyntaxError {
    pub line: usize,
    pub reason: &'static str,
}

/// A list, a bare word or a quoted string, borrowed from the text that it was read from.
#[derive(Debug, Clone, PartialEq)]
pub struct Node<'a> {
    source: &'a str,
    start: usize,
    items: Box<[Node<'a>]>,
}

/// Reads a text that holds exactly one list.
pub fn parse(text: &str) -> Result<Node<'_>, SyntaxError> {
    let mut nodes = parse_all(text)?.into_iter();
    match (nodes.next(), nodes.next()) {
        (Some(root), None) if root.is_list() => Ok(root),
        (Some(root), Some(extra)) if root.is_list() => {
            Err(fault(text, extra.start, "text follows the closing bracket"))
        }
        _ => Err(fault(text, 0, "the file does not start with a bracket")),
    }
}

/// Reads a sequence of expressions, as in a `.kicad_dru` file. Lines that start with `#` are comments.
pub fn parse_all(text: &str) -> Result<Vec<Node<'_>>, SyntaxError> {
    let bytes = text.as_bytes();
    let mut done: Vec<Node> = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut at, mut line_is_blank) = (0, true);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte.is_ascii_whitespace() {
            line_is_blank |= byte == b'\n';
            continue;
        }
        let mut skip_while = |keep: fn(u8) -> bool| at += bytes[at..].iter().take_while(|&&byte| keep(byte)).count();
        match byte {
            b'#' if line_is_blank => skip_while(|byte| byte != b'\n'),
            b'(' if open.len() == MAX_DEPTH => return Err(fault(text, start, "brackets nest too deeply")),
            b'(' => open.push((start, done.len())),
            b')' => {
                let (start, first) = open.pop().ok_or_else(|| fault(text, start, "a bracket closes nothing"))?;
                let items = done.drain(first..).collect();
                done.push(Node { source: &text[start..at], start, items });
            }
            b'"' => {
                loop {
                    match bytes.get(at) {
                        None => return Err(fault(text, start, "a string is never closed")),
                        Some(b'"') => break,
                        Some(b'\\') => at += 2,
                        Some(_) => at += 1,
                    }
                }
                at += 1;
                done.push(Node { source: &text[start..at], start, items: Box::default() });
            }
            b'f' if bytes[..start].ends_with(b")") && bytes[start..].starts_with(BARE_SETTING.as_bytes()) => {
                skip_while(|byte| byte != b')');
                at = bytes.len().min(at + 1);
                done.push(Node { source: &text[start..at], start, items: Box::default() });
            }
            _ => {
                skip_while(is_in_word);
                done.push(Node { source: &text[start..at], start, items: Box::default() });
            }
        }
        line_is_blank = false;
    }
    match open.pop() {
        Some((start, _)) => Err(fault(text, start, "a bracket is never closed; is the file cut short?")),
        None => Ok(done),
    }
}

fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && byte != b'(' && byte != b')'
}

fn fault(text: &str, at: usize, reason: &'static str) -> SyntaxError {
    SyntaxError { line: text[..at].matches('\n').count() + 1, reason }
}

impl<'a> Node<'a> {
    /// The node's own text, exactly as read.
    pub fn source(&self) -> &'a str {
        self.source
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.source.len()
    }

    pub fn is_list(&self) -> bool {
        self.source.starts_with('(')
    }

    /// The word that starts a list, else empty.
    pub fn head(&self) -> &'a str {
        self.items.first().filter(|first| !first.is_list()).map_or("", |first| first.source)
    }

    /// The whole content of a list, head included.
    pub fn items(&self) -> &[Node<'a>] {
        &self.items
    }

    /// What follows the head.
    pub fn args(&self) -> &[Node<'a>] {
        self.items.get(1..).unwrap_or_default()
    }

    pub fn children<'s>(&'s self, head: &'s str) -> impl Iterator<Item = &'s Node<'a>> {
        self.items.iter().filter(move |item| item.head() == head)
    }

    pub fn child(&self, head: &str) -> Option<&Node<'a>> {
        self.items.iter().find(|item| item.head() == head)
    }

    /// A word, or a string without its quotes and escapes.
    pub fn as_text(&self) -> Option<Cow<'a, str>> {
        match self.source.strip_prefix('"') {
            Some(quoted) => Some(unescape(&quoted[..quoted.len() - 1])),
            None => (!self.is_list()).then_some(Cow::Borrowed(self.source)),
        }
    }

    /// The argument at `index`, counted from 0 after the head.
    pub fn text(&self, index: usize) -> Option<Cow<'a, str>> {
        self.args().get(index)?.as_text()
    }

    pub fn number(&self, index: usize) -> Option<f64> {
        self.text(index)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn length(&self, index: usize) -> Option<Nm> {
        // KiCad holds lengths in 32 bits of nanometres; the bound keeps our sums far from overflow.
        self.number(index).filter(|mm| mm.abs() < 1e6).map(Nm::from_mm)
    }

    /// The first two arguments, as in `(at 1 2)`.
    pub fn point(&self) -> Option<Point> {
        Some(Point::new(self.length(0)?, self.length(1)?))
    }

    /// The first argument of a child: `value("uuid")`.
    pub fn value(&self, head: &str) -> Option<Cow<'a, str>> {
        self.child(head)?.text(0)
    }

    /// Whether a switch is on, written `hide`, `(hide)` or `(hide yes)`.
    pub fn flag(&self, name: &str) -> bool {
        self.args()
            .iter()
            .any(|item| item.source == name || item.head() == name && item.text(0).is_none_or(|word| word == "yes"))
    }

    /// The node `(property "name" "value" ...)`.
    pub fn property_node(&self, name: &str) -> Option<&Node<'a>> {
        self.items.iter().find(|item| item.head() == "property" && item.text(0).is_some_and(|key| key == name))
    }

    pub fn property(&self, name: &str) -> Option<Cow<'a, str>> {
        self.property_node(name)?.text(1)
    }
}

fn unescape(raw: &str) -> Cow<'_, str> {
    if !raw.contains('\\') {
        return Cow::Borrowed(raw);
    }
    let mut text = String::with_capacity(raw.len());
    let mut letters = raw.chars();
    while let Some(letter) = letters.next() {
        match (letter, if letter == '\\' { letters.next() } else { None }) {
            (_, Some('n')) => text.push('\n'),
            (_, Some('r')) => text.push('\r'),
            (_, Some('t')) => text.push('\t'),
            (_, Some(escaped @ ('"' | '\\'))) => text.push(escaped),
            (_, other) => text.extend([letter].into_iter().chain(other)),
        }
    }
    Cow::Owned(text)
}

/// Displays any text as one quoted string. All text that goes into a KiCad file goes through here.
pub struct Quoted<T>(pub T);

impl<T: AsRef<str>> fmt::Display for Quoted<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        self.0.as_ref().chars().try_for_each(|letter| match letter {
            '"' | '\\' => write!(out, "\\{letter}"),
            '\n' => out.write_str("\\n"),
            '\r' => out.write_str("\\r"),
            '\0' => Ok(()),
            _ => out.write_char(letter),
        })?;
        out.write_char('"')
    }
}

/// Lays a node out as KiCad does: a nested list on a line of its own, indented by tabs from `depth`.
pub fn pretty(node: &Node, depth: usize) -> String {
    fn write(node: &Node, depth: usize, out: &mut String) {
        if !node.is_list() {
            return out.push_str(node.source);
        }
        let new_line = |depth, out: &mut String| {
            out.push('\n');
            out.extend(std::iter::repeat_n('\t', depth));
        };
        out.push('(');
        for (index, item) in node.items.iter().enumerate() {
            if item.is_list() {
                new_line(depth + 1, out);
            } else if index > 0 && !item.source.starts_with(BARE_SETTING) {
                out.push(' ');
            }
            write(item, depth + 1, out);
        }
        if node.items.last().is_some_and(Node::is_list) {
            new_line(depth, out);
        }
        out.push(')');
    }
    let mut out = String::with_capacity(node.source.len());
    write(node, depth, &mut out);
    out
}

/// Changes to a text, by the spans of its nodes. Whatever no change covers is kept byte for byte.
#[derive(Debug, Clone)]
pub struct Patch<'a> {
    text: &'a str,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Patch<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, changes: Vec::new() }
    }

    pub fn replace(&mut self, node: &Node, with: impl Into<String>) {
        self.changes.push((node.span(), with.into()));
    }

    /// Removes a node with the white space before it, unless that ends a comment or parts its neighbours.
    pub fn remove(&mut self, node: &Node) {
        let (before, end) = (self.text[..node.start].trim_ascii_end(), node.span().end);
        let follows_comment = before.rsplit('\n').next().is_some_and(|line| line.trim_ascii_start().starts_with('#'));
        let touches_word = self.text.as_bytes().get(end).is_some_and(|&next| is_in_word(next));
        let start = if follows_comment { node.start } else { before.len() };
        self.changes.push((start..end, if touches_word { " " } else { "" }.into()));
    }

    /// Adds `expression` on a new line after `node`, indented like it and with the file's line ends.
    pub fn insert_after(&mut self, node: &Node, expression: &str) {
        let line = &self.text[self.text[..node.start].rfind('\n').map_or(0, |at| at + 1)..];
        let indent = &line[..line.len() - line.trim_ascii_start().len()];
        let crlf = self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let line_end = if crlf { "\r\n" } else { "\n" };
        let added = expression.lines().flat_map(|line| [line_end, indent, line]).collect();
        self.changes.push((node.span().end..node.span().end, added));
    }

    /// Adds `expression` as the last item of `list`, which must have a head.
    pub fn append(&mut self, list: &Node, expression: &str) {
        self.insert_after(list.items.last().expect("a list with a head"), expression);
    }

    /// The changed text. A change inside a node that is itself replaced or removed has no effect.
    pub fn apply(mut self) -> String {
        self.changes.sort_by_key(|(span, _)| (span.start, !span.is_empty(), std::cmp::Reverse(span.end)));
        let mut out = String::with_capacity(self.text.len());
        let mut at = 0;
        for (span, with) in self.changes {
            if span.start >= at {
                out.extend([&self.text[at..span.start], &with]);
                at = span.end;
            }
        }
        out + &self.text[at..]
    }
}
