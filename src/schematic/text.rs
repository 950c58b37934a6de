//! How much room text takes in KiCad's stroke font.

use super::pose::Dir;
use crate::geometry::{Nm, Point, Rect};

/// The size of fields, labels and notes.
pub const SIZE: Nm = Nm::from_mm(1.27);

/// Advance widths from the space to the tilde, in 21sts of the size, as measured on KiCad's SVG plots.
const ADVANCES: [u8; 95] = [
    16, 10, 16, 21, 20, 24, 26, 10, 14, 14, 16, 26, 10, 26, 10, 22, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20, 10, 10, 26,
    26, 26, 18, 27, 18, 21, 21, 21, 19, 18, 21, 22, 10, 16, 21, 17, 24, 22, 22, 21, 22, 21, 20, 16, 22, 18, 24, 20, 18,
    20, 14, 14, 14, 12, 16, 8, 19, 19, 18, 19, 18, 12, 19, 19, 10, 10, 17, 11, 28, 19, 19, 19, 19, 13, 17, 12, 19, 16,
    22, 17, 16, 17, 14, 20, 14, 15,
];

fn advance(letter: char) -> i64 {
    match letter {
        ' '..='~' => ADVANCES[letter as usize - 32].into(),
        '°' | '²' => 16,
        'µ' | 'μ' => 22,
        // Chinese, Japanese and Korean letters are wider than they are high.
        '\u{2e80}'.. => 32,
        _ => 26,
    }
}

/// The width of one line. The marks for overbars, `~{CS}`, and for raised and lowered text take no room.
pub fn width(line: &str, size: Nm) -> Nm {
    let (mut total, mut open) = (0, 0);
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '~' | '_' | '^' if letters.next_if_eq(&'{').is_some() => open += 1,
            '}' if open > 0 => open -= 1,
            _ => total += advance(letter),
        }
    }
    size * total / 21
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
