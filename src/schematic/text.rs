//! How much room text takes in KiCad's stroke font.

use super::pose::Dir;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::text_width;

/// The size of fields, labels and notes.
pub const SIZE: Nm = Nm::from_mm(1.27);

/// The width of one line. The marks for overbars, `~{CS}`, and for raised and lowered text take no room.
pub fn width(line: &str, size: Nm) -> Nm {
    let (mut shown, mut open) = (String::new(), 0);
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '~' | '_' | '^' if letters.next_if_eq(&'{').is_some() => open += 1,
            '}' if open > 0 => open -= 1,
            _ => shown.push(letter),
        }
    }
    text_width(&shown, size)
}

/// Breaks `text` at spaces into lines no wider than `limit`, and a longer word where it must.
pub fn wrap(text: &str, size: Nm, limit: Nm) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines().filter(|paragraph| !paragraph.trim().is_empty()) {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            if !line.is_empty() && width(&format!("{line} {word}"), size) > limit {
                lines.push(std::mem::take(&mut line));
            }
            line.extend((!line.is_empty()).then_some(' '));
            for letter in word.chars() {
                if width(&line, size) > limit {
                    lines.push(std::mem::take(&mut line));
                }
                line.push(letter);
            }
        }
        lines.push(line);
    }
    lines
}

/// Where one line stands on the sheet: it runs from `at` towards `runs`, or is centred on `at` along that axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spot {
    pub at: Point,
    pub runs: Dir,
    pub centred: bool,
}

impl Spot {
    pub fn running(at: Point, runs: Dir) -> Self {
        Self { at, runs, centred: false }
    }

    pub fn centred(at: Point) -> Self {
        Self { at, runs: Dir::Right, centred: true }
    }

    pub fn moved(self, by: Point) -> Self {
        Self { at: self.at + by, ..self }
    }

    pub fn extent(self, width: Nm, size: Nm) -> Rect {
        let start = if self.centred { -width / 2 } else { Nm(0) };
        self.runs.strip(self.at, start, start + width, size * 3 / 5)
    }
}
