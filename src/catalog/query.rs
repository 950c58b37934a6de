//! Takes a query apart into words, values, packages and part numbers.

use super::part_number::is_part_number;
use super::words::{self, Atom};

const FILLER: &str = "a an the for with and or of in on at to by from as is it that any some one type package ic chip part \
    component generic standard pitch size rated rating like such e g eg equivalent similar compatible footprint symbol";
/// Families of packages, which take a number: SOIC-8, SOT-23-5.
const PACKAGES: &str = "sot tsot sod to do sc so soic sop ssop tssop msop vssop htssop esop hsop dip pdip sip qfn vqfn wqfn \
    ufqfpn dfn tdfn udfn son wson uson qfp lqfp tqfp lga bga plcc wlcsp hc";
const PLAIN_PACKAGES: &str = "01005 0201 0402 0603 0805 1008 1206 1210 1812 2010 2512 2016 2520 3215 3225 5032 7050 sma smb \
    smc dpak d2pak melf minimelf smd tht horizontal vertical axial radial";
/// The first word of a line also finds the others, less strongly. For a package the number carries over.
const RELATED: &str = "
    soic so sop
    so soic sop
    sop soic so
    pdip dip
    qfn vqfn wqfn ufqfpn dfn
    qfp lqfp tqfp
    tqfp lqfp
    lqfp tqfp
    sot tsot
    msop vssop
    dfn tdfn wson udfn
    dpak to252
    d2pak to263
    do214ac sma
    do214aa smb
    do214ab smc
    sot25 sot235
    sot26 sot236
    sot233 sot23
    regulator ldo converter
    converter regulator
    ldo linear
    dcdc switching buck boost
    switching buck boost dcdc
    transceiver interface driver
    bridge converter interface
    uart serial
    serial uart
    header connector
    female socket receptacle
    male header plug pin
    jack connector receptacle
    connector receptacle jack header
    electrolytic polarized elec cp
    screw terminalblock
    pushbutton push
    charger charge
    lithium li
    imu gyroscope
    esd tvs
    tvs esd transient
    protection protector esd
    bjt npn pnp
    ble bluetooth
    addressable neopixel
    barometric pressure barometer
    supervisor reset
    monitor sensor
    sensor monitor
    coin cr2032 2032
    cr2032 2032
    qwiic sh
    display lcd oled
    stepper stepping
    opto optocoupler
    magnetic magjack
";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Says what kind of part it is.
    Word,
    /// 10k, 3.3 V, 12 MHz.
    Value,
    /// SOT-23-5, 0603, SMD.
    Package,
    /// 16 pin, 1x04.
    Pins,
    PartNumber,
    /// Two words of the query that also stand together in the entry.
    Phrase,
}

#[derive(Debug, Clone)]
pub struct Term {
    /// An index term; for a part number, the word as typed.
    pub text: String,
    pub role: Role,
    /// Other index terms that will do, each with the share that it earns.
    pub others: Vec<(String, f32)>,
}

pub fn listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub fn parse(query: &str) -> Vec<Term> {
    let (mut terms, mut plain) = (Vec::new(), Vec::new());
    for word in query.split(|letter: char| letter.is_whitespace() || ",;()\"".contains(letter)) {
        // No symbol or footprint depends on a tolerance.
        if word.ends_with('%') {
            continue;
        }
        let atoms = words::atoms(word);
        let joined = join(&atoms);
        let descriptive = word.contains(['_', ':'])
            || words::synonym(&joined).is_some()
            || atoms
                .first()
                .is_none_or(|first| words::measure(&first.text).is_some() || package(&first.text).is_some())
            || atoms.iter().all(|atom| words::is_number(&atom.text) || words::measure(&atom.text).is_some())
            || atoms.get(..2).is_some_and(|two| words::measure(&join(two)).is_some());
        if descriptive || !is_part_number(word) {
            plain.extend(words::atoms(&words::split_capitals(word)));
            continue;
        }
        // A relative that shares the number is the next best thing: AMS1117 for LM1117.
        let number =
            words::pieces(&atoms[0].text).filter(|piece| words::is_number(piece)).max_by_key(|piece| piece.len());
        let relatives = number.filter(|number| number.len() >= 3).map(|number| (number.to_owned(), 0.4));
        let others = [(joined, 0.8), (atoms[0].text.clone(), 0.5)].into_iter().chain(relatives).collect();
        terms.push(Term { text: word.trim_end_matches('.').to_owned(), role: Role::PartNumber, others });
    }
    let mut rest = plain.as_slice();
    let mut previous: Option<&str> = None;
    while let Some(first) = rest.first() {
        let (term, taken) = next_term(rest);
        let word = Some(first.text.as_str()).filter(|_| taken == 1 && term.role == Role::Word);
        if let Some((previous, word)) = previous.zip(word) {
            terms.push(Term::new(words::singular(&format!("{previous}{word}")), Role::Phrase));
        }
        if !listed(FILLER, &term.text) && terms.iter().all(|known| known.text != term.text) {
            terms.push(term);
        }
        (previous, rest) = (word, &rest[taken..]);
    }
    // A DIP switch is counted in switches and an array in resistors, each with two pins.
    let has = |kind: &str| terms.iter().any(|term| term.text == kind);
    let (is_switch, is_array) = (has("dipswitch"), has("resistorarray"));
    for term in &mut terms {
        let count = term.text.strip_prefix("pin=").filter(|_| is_switch);
        let count = count.or(term.text.strip_suffix('x').filter(|_| is_switch || is_array));
        if let Some(count) = count.and_then(|count| count.parse::<u16>().ok()) {
            *term = Term::new(&format!("pin={}", 2 * u32::from(count)), Role::Pins);
        }
    }
    terms
}

fn join(atoms: &[Atom]) -> String {
    atoms.iter().map(|atom| atom.text.as_str()).collect()
}

/// The family and the number of `soic8`.
fn package(word: &str) -> Option<(&str, &str)> {
    let (family, number) = word.split_at(word.find(|letter: char| letter.is_ascii_digit()).unwrap_or(word.len()));
    listed(PACKAGES, family).then_some((family, number))
}

/// The term that the first atoms make, and how many they are.
fn next_term(atoms: &[Atom]) -> (Term, usize) {
    let word = atoms[0].text.as_str();
    let phrase = |length| Some((words::synonym(&join(atoms.get(..length)?))?, length));
    if let Some((term, length)) = (1..=3).rev().find_map(phrase) {
        return (Term::new(term, if listed(PLAIN_PACKAGES, term) { Role::Package } else { Role::Word }), length);
    }
    if listed(PLAIN_PACKAGES, word) {
        return (Term::new(word, Role::Package), 1);
    }
    let counted = |at: usize| {
        let pair =
            atoms.get(at..at + 2).filter(|pair| words::is_number(&pair[0].text) && !words::is_number(&pair[1].text));
        words::measure(&join(pair?))
    };
    if let Some((family, number)) = package(word) {
        let numbered = |at: usize| {
            let spaced = at == 1 && number.is_empty() && family != "to" && counted(at).is_none();
            atoms.get(at).is_some_and(|atom| {
                atom.hyphenated && atom.text.starts_with(|letter: char| letter.is_ascii_digit())
                    || spaced && words::is_number(&atom.text)
            })
        };
        let length = 1 + (1..3).take_while(|&at| numbered(at)).count();
        let whole = join(&atoms[..length]);
        let mut term = Term::new(&whole, Role::Package);
        let number = &whole[family.len()..];
        term.others.extend(related(family).map(|other| (format!("{other}{number}"), 0.85)));
        term.others.extend((1..length).map(|shorter| (join(&atoms[..shorter]), if shorter == 1 { 0.05 } else { 0.4 })));
        return (term, length);
    }
    let Some((measure, length)) = counted(0).map(|term| (term, 2)).or(words::measure(word).map(|term| (term, 1)))
    else {
        let mut term = Term::new(
            words::singular(word),
            if words::is_number(word) && word.contains('.') { Role::Value } else { Role::Word },
        );
        if words::is_number(word) {
            term.others
                .extend(["mm", "v"].iter().filter_map(|unit| Some((words::measure(&format!("{word}{unit}"))?, 0.9))));
        }
        // RS-485 is written RS485 as often, and RS 485.
        return match atoms.get(1) {
            Some(next) if words::is_number(&next.text) && (next.hyphenated || word == "rs") && counted(1).is_none() => {
                term = Term::new(&join(&atoms[..2]), Role::Word);
                term.others.push((word.to_owned(), 0.5));
                (term, 2)
            }
            _ => (term, 1),
        };
    };
    let term = match measure.split_once('=') {
        Some(("pin", count)) => {
            Term { others: vec![(format!("grid=1x{count}"), 1.0)], ..Term::new(&measure, Role::Pins) }
        }
        Some(("grid", _)) if !word.contains(['.', 'm']) => Term::new(&measure, Role::Pins),
        Some(("v", _)) => Term { others: vec![("adjustable".into(), 0.6)], ..Term::new(&measure, Role::Value) },
        _ => Term::new(&measure, Role::Value),
    };
    (term, length)
}

fn related(word: &str) -> impl Iterator<Item = &'static str> {
    let line = RELATED.lines().find(|line| line.split_whitespace().next() == Some(word));
    line.unwrap_or_default().split_whitespace().skip(1)
}

impl Term {
    pub fn new(text: &str, role: Role) -> Self {
        Self { text: text.to_owned(), role, others: related(text).map(|other| (other.to_owned(), 0.8)).collect() }
    }
}
