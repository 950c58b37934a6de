//! Ranks entries by the share of the query that they answer.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Kind, in_name, without_links};
use super::everyday::{GENERICS, Generic, STOCKED, USUAL_PACKAGES, asked_for};
use super::part_number::{Match, PartNumber};
use super::query::{self, Role, Term, listed};
use super::shelf::Shelf;
use super::{fit, words};

/// What is added to the score, itself at most 1, of an entry that answers every word of the query.
const GENERIC_BONUS: f32 = 0.14;
const STOCKED_BONUS: f32 = 0.1;
const USUAL_PACKAGE_BONUS: f32 = 0.03;
/// A part number that the libraries have outweighs the rest of the query.
const FOUND_NUMBER_WEIGHT: f32 = 6.0;
/// How many of the footprints named after one part number are tried.
const MAX_NAMESAKES: usize = 4;
/// Results that score less than this share of the best are noise.
const CUT_OFF: f32 = 0.55;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    /// Best first.
    pub hits: Vec<Hit>,
    /// Part numbers of the query that the libraries lack. The hits are then other parts.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    /// `Library:Name`.
    pub id: String,
    pub description: String,
    /// The number of pins or pads, without shields and mounting tabs.
    pub pins: usize,
    /// A symbol's default footprint, if it has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub footprint: String,
    #[serde(rename = "match")]
    pub matched: Match,
}

/// How well each entry of a shelf answers each term of a query.
pub struct Scores<'a> {
    shelf: Shelf<'a>,
    columns: Vec<Column<'a>>,
    bonus: Vec<f32>,
    /// How each entry relates to the query's part numbers.
    matches: Vec<Match>,
}

struct Column<'a> {
    term: &'a Term,
    weight: f32,
    answers: Vec<f32>,
    /// For a part number, whether any entry is that part.
    found: bool,
}

impl<'a> Scores<'a> {
    pub fn new(shelf: Shelf<'a>, terms: &'a [Term]) -> Self {
        let numbered = terms.iter().any(|term| term.role == Role::PartNumber);
        let mut matches = vec![if numbered { Match::Nearest } else { Match::Description }; shelf.len()];
        let columns = terms.iter().map(|term| Column::new(shelf, term, &mut matches)).collect();
        Self { shelf, columns, bonus: vec![0.0; shelf.len()], matches }
    }

    /// The weighted share of the terms with one of `roles` that an entry answers; 1 when there are none.
    fn share(&self, number: usize, roles: impl Fn(Role) -> bool) -> f32 {
        let (mut earned, mut possible) = (0.0, 0.0);
        for column in self.columns.iter().filter(|column| roles(column.term.role)) {
            earned += column.weight * column.answers[number];
            possible += column.weight;
        }
        if possible > 0.0 { earned / possible } else { 1.0 }
    }

    pub fn of(&self, number: usize) -> f32 {
        let share = self.share(number, |_| true);
        if self.bonus[number] == 0.0 || share == 0.0 {
            return share;
        }
        share + self.bonus[number] * self.share(number, |role| matches!(role, Role::Word | Role::PartNumber)).powi(4)
    }

    /// Whether the query says anything that tells this shelf's entries apart.
    pub fn is_telling(&self) -> bool {
        self.columns.iter().any(|column| column.weight > 0.0)
    }

    /// Whether an entry answers every package that the query names.
    pub fn has_package(&self, number: usize) -> bool {
        self.columns.iter().all(|column| column.term.role != Role::Package || column.answers[number] > 0.6)
    }

    /// Favours the entries that fit each of some patterns, the first most.
    pub fn prefer(&mut self, patterns: &str, bonus: f32) {
        for (rank, pattern) in patterns.split_whitespace().enumerate() {
            for number in self.shelf.fitting(pattern) {
                self.bonus[number] = self.bonus[number].max(bonus * 0.7f32.powi(rank as i32));
            }
        }
    }

    /// Lets a generic symbol answer for the values, packages and qualifiers of a query that asks for it.
    fn credit(&mut self, generic: &Generic, footprints: &Scores) {
        let packages: Vec<usize> = match self.columns.iter().any(|column| column.term.role == Role::Package) {
            true => generic.footprints.split_whitespace().flat_map(|usual| footprints.shelf.fitting(usual)).collect(),
            false => Vec::new(),
        };
        let usual_package = packages.iter().any(|&number| footprints.has_package(number));
        for number in self.shelf.fitting(generic.symbol) {
            if self.share(number, |role| role == Role::Pins) == 0.0 {
                continue;
            }
            self.bonus[number] = GENERIC_BONUS;
            let mut previous_answered = true;
            for at in (0..self.columns.len()).rev() {
                let column = &mut self.columns[at];
                let credit = match column.term.role {
                    _ if let Some(credit) = generic.credit(column.term) => credit,
                    Role::Package if usual_package => 0.9,
                    Role::Package => 0.6,
                    Role::Value => 0.9,
                    // A phrase stands just before its second word.
                    Role::Phrase if previous_answered => 0.9,
                    Role::Word | Role::Pins | Role::PartNumber | Role::Phrase => 0.0,
                };
                column.answers[number] = column.answers[number].max(credit);
                previous_answered = column.answers[number] > 0.0;
            }
        }
    }

    /// Lets a kind's usual footprints answer for its words, which their own descriptions seldom have: a resettable fuse
    /// and a plain one share `Fuse_1812`. Other words of the query, such as `JST`, still choose among them.
    fn credit_footprints(&mut self, generic: &Generic) {
        self.prefer(generic.footprints, GENERIC_BONUS);
        // Where one symbol has several names, as `header` and `jst`, each means other footprints.
        let is_kind = |term: &Term| generic.called.split_whitespace().next() == Some(&term.text);
        let usual = generic.footprints.split_whitespace().flat_map(|pattern| self.shelf.fitting(pattern)).collect_vec();
        for column in &mut self.columns {
            let is_silent = usual.iter().all(|&number| column.answers[number] == 0.0);
            let is_answered = is_kind(column.term) || is_silent && listed(generic.called, &column.term.text);
            for &number in usual.iter().filter(|_| is_answered) {
                column.answers[number] = column.answers[number].max(0.9);
            }
        }
    }

    /// Whether an entry that scores below a generic symbol is still of the kind and the size that were asked for.
    fn is_alternative(&self, number: usize, of_the_kind: &FxHashSet<usize>) -> bool {
        of_the_kind.contains(&number) && self.share(number, |role| role == Role::Pins) > 0.0
    }

    /// A connector's or a switch's number is in the name of its footprint, and its symbol is a generic one.
    fn find_through_footprints(&mut self, footprints: Shelf) {
        for column in self.columns.iter_mut().filter(|column| column.term.role == Role::PartNumber && !column.found) {
            let named =
                named_after(footprints, &column.term.text).take(MAX_NAMESAKES).map(|number| footprints.entry(number));
            let of_generics = |lands: &Entry| !["Package_", "Diode_"].iter().any(|chips| lands.id.starts_with(chips));
            for lands in named.filter(of_generics) {
                let generics = GENERICS.iter().flat_map(|generic| self.shelf.fitting(generic.symbol));
                let fitting = generics.filter(|&number| fit::stands_for(&self.shelf.entry(number), &lands));
                // The table has the plainer symbols first.
                for (rank, number) in fitting.enumerate() {
                    (column.answers[number], self.matches[number]) = (1.0 - 0.02 * rank as f32, Match::Footprint);
                    (column.found, column.weight) = (true, FOUND_NUMBER_WEIGHT);
                }
            }
        }
    }

    /// Every entry that answers anything, best first.
    fn ranked(&self) -> Vec<(usize, f32)> {
        let answering =
            (0..self.shelf.len()).filter(|&number| self.columns.iter().any(|column| column.answers[number] > 0.0));
        let mut ranked: Vec<_> = answering.map(|number| (number, self.of(number))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

impl<'a> Column<'a> {
    fn new(shelf: Shelf, term: &'a Term, matches: &mut [Match]) -> Self {
        let mut answers = vec![0.0f32; shelf.len()];
        let mut add = |text: &str, share: f32| {
            shelf.postings(text).for_each(|(number, weight)| answers[number] = answers[number].max(weight * share));
        };
        add(&term.text, 1.0);
        term.others.iter().for_each(|(text, share)| add(text, *share));
        higher_ratings(shelf, term).into_iter().for_each(|(text, share)| add(text, share));
        let found = term.role == Role::PartNumber && match_names(shelf, term, &mut answers, matches);

        let answering = answers.iter().filter(|&&answer| answer > 0.0).count();
        let weight = match term.role {
            _ if answering == 0 && term.role != Role::Value => 0.0,
            // A rare word says more than a common one.
            Role::Word => 1.0 + 0.1 * (shelf.len() as f32 / answering as f32).ln(),
            Role::Package | Role::Pins => 1.1,
            Role::Value
                if shelf.kind == Kind::Footprint && !term.text.starts_with(['m', 'g']) && term.text.contains('=') =>
            {
                0.0
            }
            Role::Value => 0.9,
            Role::PartNumber if found => FOUND_NUMBER_WEIGHT,
            Role::PartNumber => 2.5,
            Role::Phrase => 0.15,
        };
        Self { term, weight, answers, found }
    }
}

/// The currents and voltages above the one asked for, each with the share that it earns.
fn higher_ratings<'a>(shelf: Shelf<'a>, term: &Term) -> Vec<(&'a str, f32)> {
    let Some((unit @ ("a" | "v"), wanted)) = term.text.split_once('=') else { return Vec::new() };
    // More current is always welcome; more voltage may be another output.
    let (wanted, best) = (wanted.parse::<f32>().unwrap_or_default(), if unit == "a" { 0.9 } else { 0.45 });
    let ample = |rating: &'a str| {
        let ratio = rating[2..].parse::<f32>().ok()? / wanted;
        (ratio > 1.0 && ratio <= 8.0).then_some((rating, best * (1.0 - 0.04 * ratio)))
    };
    shelf.terms_from(&term.text[..2]).filter_map(ample).collect()
}

/// For a word that no entry has, the commonest one that it misspells or abbreviates.
fn respelt(shelf: Shelf, term: Term) -> Term {
    let word = term.text.as_str();
    let ours = GENERICS.iter().any(|generic| listed(generic.called, word) || listed(generic.qualified, word));
    let plain = term.role == Role::Word && word.len() >= 5 && word.bytes().all(|letter| letter.is_ascii_lowercase());
    if !plain || ours || !term.others.is_empty() || shelf.knows(word) {
        return term;
    }
    let slips = 1 + word.len() / 9;
    let near = |known: &&str| {
        known.starts_with(word)
            || known.len().abs_diff(word.len()) <= slips && strsim::osa_distance(known, word) <= slips
    };
    let meant = shelf.terms_from(&word[..1]).filter(near).max_by_key(|known| shelf.postings(known).count());
    meant.map_or(term, |meant| Term::new(meant, Role::Word))
}

/// Holds a part number against every name, and says whether the libraries have that part.
fn match_names(shelf: Shelf, term: &Term, answers: &mut [f32], matches: &mut [Match]) -> bool {
    let wanted = PartNumber::new(&term.text);
    let mut graded: Vec<_> = match shelf.kind {
        Kind::Symbol => {
            shelf.ids_from("").filter_map(|(number, id)| Some((number, wanted.against(words::name_of(id))?))).collect()
        }
        Kind::Footprint => named_after(shelf, &term.text).map(|number| (number, (Match::Exact, 1.0))).collect(),
    };
    // An order code belongs to the longest name that it spells: ATmega328PB-A, not ATmega328P.
    let best = graded.iter().map(|(_, (_, closeness))| *closeness).fold(0.0, f32::max);
    for (_, grade) in graded.iter_mut().filter(|(_, (how, closeness))| *how == Match::OrderCode && *closeness < best) {
        *grade = (Match::Nearest, 0.8);
    }
    for &(number, (how, closeness)) in &graded {
        // The little left of the index's weight ranks plain drawings above their variants.
        answers[number] = answers[number].max(closeness * (0.98 + 0.02 * answers[number]));
        matches[number] = matches[number].max(how);
    }
    graded.iter().any(|(_, (how, _))| *how > Match::Nearest)
}

/// The footprints that have a part number in their name. The finish and packing after a long number may differ.
fn named_after(footprints: Shelf, number: &str) -> impl Iterator<Item = usize> {
    let atoms = words::atoms(number);
    let telling = if atoms.first().is_some_and(|first| first.text.len() >= 7) { &atoms[..1] } else { &atoms };
    let pattern = format!("*{}*", telling.iter().map(|atom| &atom.text).join("?"));
    let start = in_name(telling.first().map_or(number, |first| &first.text));
    let likely = footprints.terms_from(&start).flat_map(|term| footprints.postings(term)).map(|(number, _)| number);
    likely.sorted().dedup().filter(move |&number| words::fits(&pattern, footprints.id(number)))
}

/// "100nF X7R 0603" asks for a capacitor without saying so.
fn implied_kind(terms: &[Term]) -> Option<Term> {
    let kinds = [("ohm=", "resistor"), ("f=", "capacitor"), ("h=", "inductor")];
    let (_, kind) = kinds.iter().find(|(unit, _)| terms.iter().any(|term| term.text.starts_with(unit)))?;
    let generic = GENERICS.iter().find(|generic| listed(generic.called, kind))?;
    let mut said = terms.iter().filter(|term| matches!(term.role, Role::Word | Role::PartNumber));
    said.all(|term| listed(generic.qualified, &term.text)).then(|| Term::new(kind, Role::Word))
}

pub fn search(shelf: Shelf, text: &str, limit: usize) -> Results {
    let mut terms: Vec<Term> = query::parse(text).into_iter().map(|term| respelt(shelf, term)).collect();
    terms.extend(implied_kind(&terms));
    let footprints = Shelf { kind: Kind::Footprint, ..shelf };
    let mut scores = Scores::new(shelf, &terms);
    let asked = asked_for(&terms);
    match shelf.kind {
        Kind::Symbol => {
            STOCKED.split_whitespace().for_each(|pattern| scores.prefer(pattern, STOCKED_BONUS));
            let packages: Vec<Term> = terms.iter().filter(|term| term.role == Role::Package).cloned().collect();
            let packaged = Scores::new(footprints, &packages);
            asked.iter().for_each(|generic| scores.credit(generic, &packaged));
            scores.find_through_footprints(footprints);
        }
        Kind::Footprint => {
            scores.prefer(USUAL_PACKAGES, USUAL_PACKAGE_BONUS);
            asked.iter().for_each(|generic| scores.credit_footprints(generic));
        }
    }
    let mut ranked = scores.ranked();
    let generic: FxHashSet<_> = asked.iter().flat_map(|generic| shelf.fitting(generic.symbol)).collect();
    let is_settled = ranked.first().is_some_and(|(best, score)| generic.contains(best) && *score >= 1.0);
    // A header has two pins and is a connector, and so is a barrel jack, but it is no answer.
    if is_settled && shelf.kind == Kind::Symbol {
        let calls = terms.iter().filter(|term| asked.iter().any(|generic| listed(generic.called, &term.text)));
        let named = calls.flat_map(|term| shelf.postings(&term.text)).map(|(number, _)| number);
        let plain = GENERICS.iter().flat_map(|generic| shelf.fitting(generic.symbol));
        let twins =
            plain.filter(|&number| shelf.id(number).contains(":Conn_0") && shelf.id(ranked[0].0).contains(":Conn_0"));
        let of_the_kind = named.chain(twins).chain(generic).collect();
        ranked.retain(|(number, _)| scores.is_alternative(*number, &of_the_kind));
    }
    let floor = ranked.first().map_or(0.0, |(_, best)| best * CUT_OFF);

    let text = text.trim();
    let mut named: Vec<_> = shelf.postings(&format!("={}", words::name_of(text).to_lowercase())).collect();
    let own_library = |number| shelf.id(number).eq_ignore_ascii_case(text);
    named.sort_by(|a, b| own_library(b.0).cmp(&own_library(a.0)).then(b.1.total_cmp(&a.1)));
    named.iter().for_each(|(number, _)| scores.matches[*number] = Match::Exact);

    let others =
        ranked.iter().filter(|(number, score)| *score > floor && named.iter().all(|(named, _)| named != number));
    let hit = |(number, _): &(usize, f32)| Hit::new(shelf.entry(*number), scores.matches[*number]);
    let missing = scores.columns.iter().filter(|column| column.term.role == Role::PartNumber && !column.found);
    Results {
        hits: named.iter().chain(others).take(limit).map(hit).collect(),
        missing: missing.filter(|_| named.is_empty()).map(|column| column.term.text.clone()).collect(),
    }
}

impl Hit {
    fn new(entry: Entry, matched: Match) -> Self {
        Self {
            pins: entry.count(),
            description: without_links(&entry.description),
            id: entry.id,
            footprint: entry.footprint,
            matched,
        }
    }
}
