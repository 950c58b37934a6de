//! Arithmetic written by a model or a user.

use std::sync::LazyLock;

use exmex::{Express, FlatEx};
use regex::{Captures, Regex};

const MAX_LENGTH: usize = 500;
const FUNCTIONS: [&str; 17] = [
    "abs", "atan", "ceil", "cos", "exp", "floor", "ln", "log", "log10", "log2", "max", "min", "round", "sin", "sqrt",
    "tan", "cbrt",
];

/// A number with the letters that touch it, or a name.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(\w*)|[\w--\d]\w*").expect("a valid pattern")
});

#[derive(Debug, Clone)]
pub(super) struct Expression {
    parsed: FlatEx<f64>,
    /// The numbers written in it.
    pub literals: Vec<f64>,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("it is longer than {MAX_LENGTH} characters; split it into steps"));
        }
        let plain =
            text.replace("**", "^").replace(['×', '·'], "*").replace('−', "-").replace(char::is_whitespace, " ");
        if let Some(stray) = plain.chars().find(|&letter| !letter.is_alphanumeric() && !" _.,+-*/^()".contains(letter))
        {
            return Err(format!("`{stray}` is not arithmetic"));
        }
        // exmex reads no exponents and takes `max_load` for its operator `max`, so both are spelt out for it.
        let (mut literals, mut mistake) = (Vec::new(), None);
        let spelt = TOKEN.replace_all(&plain, |token: &Captures| match token.get(1) {
            Some(digits) => {
                if !token[2].is_empty() {
                    mistake = Some(format!("write `{}` as a plain number, such as 4700 or 1e-7", &token[0]));
                }
                let number = digits.as_str().parse().unwrap_or(f64::NAN);
                literals.push(number);
                number.to_string()
            }
            None if FUNCTIONS.contains(&&token[0]) => token[0].to_owned(),
            None if ["pi", "PI", "π"].contains(&&token[0]) => "PI".to_owned(),
            None => format!("{{{}}}", &token[0]),
        });
        if let Some(mistake) = mistake {
            return Err(mistake);
        }
        let parsed = exmex::parse(&infix(&spelt)).map_err(|_| format!("`{text}` is not a complete expression"))?;
        Ok(Self { parsed, literals })
    }

    pub fn names(&self) -> &[String] {
        self.parsed.var_names()
    }

    pub fn evaluate(&self, value_of: impl Fn(&str) -> Option<f64>) -> Result<f64, String> {
        let known = |name: &String| value_of(name).ok_or_else(|| format!("`{name}` is not defined before it"));
        let values = self.names().iter().map(known).collect::<Result<Vec<_>, _>>()?;
        let value = self.parsed.eval(&values).map_err(|cause| cause.to_string())?;
        if value.is_finite() { Ok(value) } else { Err("it has no finite value".into()) }
    }
}

/// Rewrites what exmex misreads: `max(a, b)` becomes `((a) max (b))`, since it cannot nest such calls, and a leading
/// minus becomes a factor, since it would take `-x^2` for `(-x)^2`.
fn infix(text: &str) -> String {
    let (mut out, mut calls) = (String::new(), Vec::new());
    for letter in text.chars() {
        match letter {
            '(' => {
                let call = ["min", "max"].into_iter().find(|name| out.trim_end().ends_with(name));
                out.truncate(out.trim_end().len() - call.map_or(0, str::len));
                out += if call.is_some() { "((" } else { "(" };
                calls.push(call);
            }
            ')' => out += if calls.pop().flatten().is_some() { "))" } else { ")" },
            ',' => out += &format!(") {} (", calls.last().copied().flatten().unwrap_or("?")),
            '-' if out.trim_end().chars().last().is_none_or(|before| "(+-*".contains(before)) => out += "(-1)*",
            _ => out.push(letter),
        }
    }
    out
}
