//! The common part of `.kicad_dru`: sizes and clearances under conditions on net, class and item type.
//!
//! A rule only ever tightens, on every layer, so what obeys the result obeys the rule.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::rules::wildcard;
use super::{NetRules, Rules};
use crate::geometry::Nm;
use crate::kicad::sexpr::{self, Node};
use crate::{Error, Result};

/// Constraints that no track or via can break.
const UNRELATED: [&str; 9] = [
    "courtyard_clearance",
    "silk_clearance",
    "text_height",
    "text_thickness",
    "thermal_relief_gap",
    "thermal_spoke_width",
    "zone_connection",
    "solder_paste_abs_margin",
    "solder_paste_rel_margin",
];

pub(super) fn apply(text: &str, rules: &mut Rules) -> Result<()> {
    let nodes =
        sexpr::parse_all(text).map_err(|cause| Error::Input(format!("the custom rules cannot be read: {cause}")))?;
    for rule in nodes.iter().filter(|node| node.head() == "rule") {
        if rule.value("severity").is_some_and(|severity| severity == "ignore") {
            continue;
        }
        let condition = Condition::parse(&rule.value("condition").unwrap_or_default());
        let unread = |constraint: &&Node| {
            let kind = constraint.text(0).unwrap_or_default();
            !UNRELATED.contains(&&*kind)
                && condition.as_ref().and_then(|condition| tighten(rules, &kind, constraint, condition)).is_none()
        };
        if rule.children("constraint").filter(unread).count() > 0 {
            rules.unread.push(rule.text(0).unwrap_or_default().into_owned());
        }
    }
    Ok(())
}

fn tighten(rules: &mut Rules, kind: &str, constraint: &Node, condition: &Condition) -> Option<()> {
    let bound = |name| constraint.value(name).and_then(|text| size(&text));
    let least = bound("min").unwrap_or_default();
    let types: &[&str] = match kind {
        "track_width" => &["Track"],
        "via_diameter" | "hole_size" | "annular_width" | "hole_to_hole" => &["Via"],
        "clearance" | "edge_clearance" | "hole_clearance" | "diff_pair_gap" => &["Track", "Via"],
        _ => return None,
    };
    if constraint.child("min").is_some() && bound("min").is_none() {
        return None;
    }
    for name in condition.nets(rules, types, kind.ends_with("clearance")) {
        let net = rules.nets.get_mut(&name)?;
        let prefer = |size: &mut Nm| *size = bound("opt").unwrap_or(*size).min(bound("max").unwrap_or(Nm(i64::MAX)));
        let (limit, preferred) = match kind {
            "track_width" => (&mut net.min_track_width, Some(&mut net.track_width)),
            "via_diameter" => (&mut net.min_via_diameter, Some(&mut net.via_diameter)),
            "hole_size" => (&mut net.min_via_drill, Some(&mut net.via_drill)),
            "annular_width" => (&mut net.min_annular_width, None),
            "clearance" => (&mut net.clearance, None),
            "edge_clearance" => (&mut rules.edge_clearance, None),
            "hole_clearance" => (&mut rules.hole_clearance, None),
            "hole_to_hole" => (&mut rules.hole_to_hole, None),
            _ => {
                prefer(&mut net.pair_gap);
                (&mut net.pair_gap, None)
            }
        };
        *limit = least.max(*limit);
        preferred.into_iter().for_each(prefer);
    }
    Some(())
}

fn size(text: &str) -> Option<Nm> {
    let units = [("mm", 1.0), ("mil", 0.0254), ("in", 25.4), ("um", 0.001), ("", 1.0)];
    let mm = units.iter().find_map(|(unit, mm)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * mm))?;
    (mm.abs() < 1000.0).then(|| Nm::from_mm(mm))
}

#[derive(Clone, Copy)]
struct Item<'a> {
    kind: &'a str,
    net: &'a str,
    rules: &'a NetRules,
}

enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    Is { second: bool, property: Property, pattern: Regex },
    DifferentNets,
}

enum Property {
    Type,
    Net,
    Class,
}

impl Condition {
    const MAX_LENGTH: usize = 2000;

    fn parse(text: &str) -> Option<Self> {
        static TEST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^([AB])\.(?:(Type|NetName|NetClass)\s*([=!])=\s*'([^']*)'|hasNetclass\('([^']*)'\))$")
                .expect("a valid pattern")
        });
        let text = text.trim();
        if text.is_empty() || text.len() > Self::MAX_LENGTH {
            return text.is_empty().then_some(Self::All(Vec::new()));
        }
        for (operator, join) in [("||", Self::Any as fn(_) -> _), ("&&", Self::All)] {
            let parts = split(text, operator);
            if parts.len() > 1 {
                return parts.into_iter().map(Self::parse).collect::<Option<_>>().map(join);
            }
        }
        if let Some(negated) = text.strip_prefix('!') {
            return Some(Self::Not(Self::parse(negated)?.into()));
        }
        if let Some(inner) = text.strip_prefix('(') {
            return Self::parse(inner.strip_suffix(')')?);
        }
        if ["A.Net!=B.Net", "B.Net!=A.Net"].contains(&&*text.replace(' ', "")) {
            return Some(Self::DifferentNets);
        }
        let found = TEST.captures(text)?;
        let property = match found.get(2).map(|name| name.as_str().to_lowercase()).as_deref() {
            Some("type") => Property::Type,
            Some("netname") => Property::Net,
            _ => Property::Class,
        };
        let pattern =
            RegexBuilder::new(&wildcard(found.get(4).or(found.get(5))?.as_str())).case_insensitive(true).build();
        let test = Self::Is { second: found[1].eq_ignore_ascii_case("B"), property, pattern: pattern.ok()? };
        Some(if found.get(3).is_some_and(|sign| sign.as_str() == "!") { Self::Not(test.into()) } else { test })
    }

    fn holds(&self, a: Item, b: Item) -> bool {
        match self {
            Self::Any(parts) => parts.iter().any(|part| part.holds(a, b)),
            Self::All(parts) => parts.iter().all(|part| part.holds(a, b)),
            Self::Not(inner) => !inner.holds(a, b),
            Self::DifferentNets => true,
            Self::Is { second, property, pattern } => {
                let item = if *second { b } else { a };
                match property {
                    Property::Type => pattern.is_match(item.kind),
                    Property::Net => pattern.is_match(item.net),
                    Property::Class => item.rules.classes.iter().any(|class| pattern.is_match(class)),
                }
            }
        }
    }

    /// The nets to tighten so that no item of `types` breaks the rule. The larger of two nets' clearances counts,
    /// so a rule between two items needs only the nets of one side, and the side with fewer is taken.
    fn nets(&self, rules: &Rules, types: &[&str], between_two: bool) -> Vec<String> {
        let items = |kinds: &[&'static str]| -> Vec<Item> {
            kinds
                .iter()
                .flat_map(|&kind| rules.nets.iter().map(move |(net, rules)| Item { kind, net, rules }))
                .collect()
        };
        let all = items(&["Track", "Via", "Pad"]);
        let side = |second: bool| {
            let breaks = |item: &&Item| {
                let with = |other: &Item| {
                    let (a, b) = if second { (*other, **item) } else { (**item, *other) };
                    (types.contains(&a.kind) || types.contains(&b.kind)) && self.holds(a, b)
                };
                if between_two { all.iter().any(with) } else { with(item) }
            };
            all.iter().filter(breaks).map(|item| item.net.to_owned()).collect::<std::collections::BTreeSet<_>>()
        };
        let (first, second) = (side(false), side(true));
        if second.len() < first.len() { second } else { first }.into_iter().collect()
    }
}

/// Splits at each `operator` that stands outside brackets and quotes.
fn split<'a>(text: &'a str, operator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth, mut quoted) = (Vec::new(), 0, 0, false);
    for (at, letter) in text.char_indices() {
        match letter {
            '\'' => quoted = !quoted,
            '(' if !quoted => depth += 1,
            ')' if !quoted => depth -= 1,
            _ if !quoted && depth == 0 && at >= start && text[at..].starts_with(operator) => {
                parts.push(&text[start..at]);
                start = at + operator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}
