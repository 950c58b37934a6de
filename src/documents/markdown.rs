//! Writing text into Markdown so that it stays text, and reading tables back however they were reformatted.

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// On one line, with every run of white space as one space.
pub(super) fn squeeze(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// Text that renders as itself, in a paragraph, a list or a table cell.
pub(crate) fn escape(text: &str) -> String {
    let letters: Vec<char> = squeeze(text).chars().collect();
    let mut out = String::with_capacity(text.len());
    for (at, &letter) in letters.iter().enumerate() {
        let (before, after) = (at.checked_sub(1).map(|at| letters[at]), letters.get(at + 1).copied());
        let is_markup = match letter {
            '\\' | '`' | '|' | '[' | ']' | '~' => true,
            '_' => !(before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric)),
            '*' => !(before == Some(' ') && after == Some(' ')),
            '<' | '&' => after.is_some_and(|next| next != ' ' && next != '='),
            '#' | '>' => before.is_none(),
            '+' | '-' => before.is_none() && after.is_none_or(|next| next == ' ' || next == '-'),
            _ => false,
        };
        out.extend(is_markup.then_some('\\'));
        out.push(letter);
    }
    out
}

pub(super) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("- {}", escape(item.as_ref()))).join("\n")
}

/// Empty when there are no rows.
pub(super) fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows =
        rows.into_iter().map(|row| format!("| {} |", row.iter().map(|cell| escape(cell)).join(" | "))).join("\n");
    if rows.is_empty() {
        return rows;
    }
    format!("| {} |\n|{}\n{rows}", header.join(" | "), " --- |".repeat(N))
}

#[derive(Debug, Default)]
pub(super) struct Table {
    header: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Default)]
pub(super) struct Row {
    /// Where the row starts, in bytes.
    pub offset: usize,
    pub cells: Vec<String>,
}

impl Table {
    pub fn column(&self, title: &str) -> Option<usize> {
        self.header.iter().position(|cell| cell.eq_ignore_ascii_case(title))
    }
}

pub(super) fn tables(text: &str) -> Vec<Table> {
    let (mut tables, mut row, mut cell) = (Vec::<Table>::new(), Row::default(), String::new());
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::TableHead | Tag::TableRow) => row.offset = span.start,
            Event::Start(Tag::TableCell) => cell.clear(),
            Event::Text(words) | Event::Code(words) => cell.push_str(&words),
            Event::End(TagEnd::TableCell) => row.cells.push(squeeze(&cell)),
            Event::End(TagEnd::TableHead) => {
                tables.push(Table { header: std::mem::take(&mut row).cells, rows: Vec::new() });
            }
            Event::End(TagEnd::TableRow) => {
                if let Some(table) = tables.last_mut() {
                    table.rows.push(std::mem::take(&mut row));
                }
            }
            _ => {}
        }
    }
    tables
}
