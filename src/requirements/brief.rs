//! The numbers with units in prose.

use std::sync::LazyLock;

use regex::Regex;

use super::limit::Amount;

/// One or more numbers that share a unit: `5V`, `3V3`, `9-16 V`, `50 x 30 mm`, `4k7`.
static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:\.[0-9]+)?)";
    let electrical =
        r"(?:[pnuµμmkKMG]|milli|micro|kilo)?(?:V(?:DC|pp)?|A|W|Hz|F|H|Ω|\x{2126}|[Oo]hms?|[Vv]olts?|amps?|watts?)";
    let other = r"[nuµμm]s|s|seconds?|m?[AW]h|dB|[mc]m|inch(?:es)?|mils?|°\s?C|hours?|days?|months?|years?|v";
    let joint = r"\s?(?:[-–x×]|to|by)\s?";
    let shared = format!(r"((?:{number}{joint})*{number})[- \x{{a0}}\x{{202f}}]?(%|(?:{electrical}|{other})\b)");
    Regex::new(&format!(r"([0-9]+[Vk][0-9]+\b|[0-9]+(?:\.[0-9]+)?k\b)|{shared}")).expect("a valid pattern")
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9][0-9,.]*").expect("a valid pattern"));

#[derive(Debug, Clone)]
pub(super) struct Figure {
    /// As written, with a unit that it shares.
    pub text: String,
    pub amount: Amount,
}

/// Without their signs, and without those that are part of a name or an address, as in `AMS1117-3V3`.
pub(super) fn figures(text: &str) -> Vec<Figure> {
    let (mut found, mut previous_end) = (Vec::new(), 0);
    for figure in FIGURE.captures_iter(text) {
        let whole = figure.get_match();
        let word = text[previous_end..whole.start()].rsplit(char::is_whitespace).next().unwrap_or_default();
        let touching = word.rsplit(['(', '/', ',', ';', ':', '=', '@', '|']).next().unwrap_or_default();
        if word.contains("://") || touching != "x" && touching.contains(char::is_alphanumeric) {
            continue;
        }
        previous_end = whole.end();
        let written: Vec<String> = match figure.get(2) {
            Some(numbers) => {
                let with_unit = |number: regex::Match| format!("{} {}", number.as_str(), figure[3].replace(' ', ""));
                NUMBER.find_iter(numbers.as_str()).map(with_unit).collect()
            }
            None => vec![whole.as_str().to_owned()],
        };
        let read = |text: String| Some(Figure { amount: Amount::parse(&text.replace(',', "")).ok()?, text });
        found.extend(written.into_iter().filter_map(read));
    }
    found
}

/// Whether `quote` is in `brief`, leaving aside case, spacing, punctuation and what an ellipsis skips.
pub(super) fn contains_quote(brief: &str, quote: &str) -> bool {
    let letters = |text: &str| -> String {
        text.replace(['µ', 'μ'], "u").chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
    };
    let brief = letters(brief);
    quote.replace('…', "...").split("...").all(|piece| brief.contains(&letters(piece)))
}
