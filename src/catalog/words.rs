//! Turns library text and queries into the same terms, so that `3V3`, `3.3 V` and `3300mV` meet.
//!
//! Indexes hold the result: after a change here, raise [`super::index::FORMAT`].

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// The first word of a line stands for the others, which are written without spaces or hyphens.
const SYNONYMS: &str = "
    ldo lowdropout lowdrop ultralowdropout
    buck stepdown
    boost stepup
    regulator vreg reg
    opamp operationalamplifier opamps operationalamp
    amplifier amp
    inamp instrumentationamplifier instrumentationamp
    nmos nchannel nch nmosfet nfet nchan
    pmos pchannel pch pmosfet pfet pchan
    mosfet fet
    mcu microcontroller microcontrolers uc
    adc analogtodigital analoguetodigital analogdigital
    dac digitaltoanalog digitaltoanalogue digitalanalog
    analog analogue
    rtc realtimeclock
    i2c iic twi
    onewire 1wire
    uart usart
    usbc typec usbtypec
    microusb usbmicro microb bmicro usbmicrob usbbmicro
    miniusb usbmini minib bmini usbminib usbbmini
    usba usbtypea
    usbb usbtypeb
    coaxial coax smaconnector smaantenna smajack
    ufl ipex
    microsd usd tfcard
    capacitor cap caps
    resistor res
    resistorarray resistornetwork resistorpack
    inductor choke
    crystal xtal
    potentiometer pot
    trimmer trimpot trim
    connector conn
    pushbutton tactile tact button momentary
    optocoupler optoisolator photocoupler
    tvs transil transientvoltagesuppressor transientvoltagesuppression
    polyfuse resettablefuse pptc polyswitch
    lithium liion lipo lithiumion lithiumpolymer lipoly
    charger charging chargemanagement chargecontroller
    levelshifter leveltranslator levelshifting levelconverter leveltranslation voltagetranslator levelshift
    multiplexer mux
    expander expansion extender
    temperature temp
    accelerometer accel
    gyroscope gyro
    imu motiontracking inertialmeasurement
    gnss gps
    ble bluetoothle bluetoothlowenergy
    wifi wlan
    adjustable adj
    railtorail rrio
    hbridge fullbridge
    7segment sevensegment 7seg
    smd smt surfacemount
    tht throughhole thruhole
    horizontal rightangle angled
    vertical straight
    testpoint
    fuseholder fuseclip
    batteryclip batterysnap 9vbattery pp3
    dipswitch
    spdt singlepoledouble singlepoledual
    dpdt doublepoledouble dualpoledual
    currentsense currentsensing currentshunt
    supervisor supervisory
    loadswitch powerswitch powerdistribution
    ir infrared
    ldr photoresistor
    pir passiveinfrared
    dcdc dctodc
";

/// Words that make one term with the number before them, and that term's ending.
const COUNTED: [(&str, &[&str]); 6] = [
    ("pin", &["pin", "pins", "p", "way", "ways", "pos", "position", "positions", "pole", "poles", "contacts", "lead"]),
    ("bit", &["bit", "bits"]),
    ("channel", &["channel", "channels", "ch"]),
    ("kbit", &["kbit", "kbits"]),
    ("mbit", &["mbit", "mbits"]),
    ("axis", &["axis", "dof"]),
];
const UNITS: [&str; 8] = ["mm", "ohm", "hz", "v", "a", "f", "h", "w"];

static CANONICAL: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = SYNONYMS.lines().filter_map(|line| Some((line.split_whitespace().next()?, line.split_whitespace())));
    lines.flat_map(|(first, all)| all.map(move |word| (word, first))).collect()
});

/// A run of letters and digits in lower case; a decimal point stays inside it.
#[derive(Debug, Clone)]
pub struct Atom {
    pub text: String,
    /// Joined to the one before by a hyphen.
    pub hyphenated: bool,
}

pub fn atoms(text: &str) -> Vec<Atom> {
    let mut atoms = Vec::<Atom>::new();
    let (mut letters, mut before) = (text.chars().peekable(), ' ');
    while let Some(letter) = letters.next() {
        let point = letter == '.' && before.is_ascii_digit() && letters.peek().is_some_and(char::is_ascii_digit);
        if letter.is_alphanumeric() || point {
            if !(before.is_alphanumeric() || before == '.') {
                atoms.push(Atom { text: String::new(), hyphenated: matches!(before, '-' | '\u{ad}' | '–') });
            }
            let text = &mut atoms.last_mut().expect("just added").text;
            match letter {
                'µ' | 'μ' => text.push('u'),
                'Ω' | '\u{2126}' => text.push_str("ohm"),
                '²' => text.push('2'),
                _ if letter.is_ascii() => text.push(letter.to_ascii_lowercase()),
                _ => text.extend(letter.to_lowercase()),
            }
        }
        before = if letter == '.' && !point { ' ' } else { letter };
    }
    atoms
}

/// The term that stands for a known word or phrase.
pub fn synonym(word: &str) -> Option<&'static str> {
    CANONICAL.get(word).or_else(|| CANONICAL.get(singular(word))).copied()
}

pub fn singular(word: &str) -> &str {
    let plural = word.len() > 3 && word.bytes().all(|letter| letter.is_ascii_lowercase());
    word.strip_suffix('s').filter(|stem| plural && !stem.ends_with(['s', 'u', 'o', 'i'])).unwrap_or(word)
}

/// The term for a word that starts with a number: `v=3.3`, `pin=16`, `grid=1x4`, `ohm=4700`.
pub fn measure(word: &str) -> Option<String> {
    let (digits, rest) = word.split_at(word.find(|letter: char| !letter.is_ascii_digit() && letter != '.')?);
    let number: f64 = digits.parse().ok()?;
    if let Some((name, _)) = COUNTED.iter().find(|(_, spellings)| spellings.contains(&rest)) {
        return Some(format!("{name}={number}"));
    }
    if let Some(other) = rest.strip_prefix('x') {
        return Some(format!("grid={number}x{}", other.trim_end_matches("mm").parse::<f64>().ok()?));
    }
    // The letter of 3V3 and 4k7 is the decimal point.
    let (number, rest) = match rest.split_at_checked(1)? {
        (letter @ ("v" | "k" | "r"), decimals) if (1..3).contains(&decimals.len()) && is_number(decimals) => {
            (format!("{digits}.{decimals}").parse().ok()?, letter)
        }
        _ => (number, rest),
    };
    let rest = match rest {
        "k" => "kohm",
        "r" | "ohms" => "ohm",
        "volt" | "volts" | "vdc" | "vr" | "vrwm" => "v",
        "amp" | "amps" => "a",
        other => other,
    };
    let (unit, prefix) = UNITS.iter().find_map(|unit| Some((*unit, rest.strip_suffix(unit)?)))?;
    let exponent = match (prefix, unit) {
        ("", _) => 0,
        ("p", "f") => -12,
        ("n", _) => -9,
        ("u", _) => -6,
        ("m", "hz" | "ohm") => 6,
        ("m", _) => -3,
        ("k", _) => 3,
        ("g", _) => 9,
        _ => return None,
    };
    Some(format!("{unit}={}", format!("{number}e{exponent}").parse::<f64>().ok()?))
}

pub fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|letter| letter.is_ascii_digit() || letter == b'.')
}

/// The runs of letters and of digits in a word: `ams` and `1117`.
pub fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let runs = word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.filter_map(|run| str::from_utf8(run).ok())
}

/// Gives every term by which a text can be found, each with the share of the text's weight that it earns.
pub fn index_terms(text: &str, mut emit: impl FnMut(&str, f32)) {
    let atoms = atoms(text);
    let numeric = |atom: &Atom| atom.text.starts_with(|letter: char| letter.is_ascii_digit());
    for (at, atom) in atoms.iter().enumerate() {
        let (word, next) = (atom.text.as_str(), atoms.get(at + 1));
        // The 3.3 V of "3.3V-16V input" says little about the part.
        let in_range = atom.hyphenated && at > 0 && numeric(&atoms[at - 1])
            || next.is_some_and(|next| next.hyphenated && numeric(next));
        emit(synonym(word).unwrap_or(singular(word)), 1.0);
        // Footprint names put a letter before a length: P2.54mm, D5.0mm.
        let bare = word.strip_prefix(['p', 'd']).filter(|rest| rest.ends_with("mm")).unwrap_or(word);
        if let Some(term) = measure(bare) {
            emit(&term, if in_range { 0.5 } else { 1.0 });
        }
        let mut phrase = word.to_owned();
        for (length, next) in (2..).zip(atoms[at + 1..].iter().take(2)) {
            phrase.push_str(&next.text);
            let counted = measure(&phrase).filter(|_| length == 2 && is_number(word) && !numeric(next));
            match (synonym(&phrase), counted) {
                (Some(term), _) => emit(term, 1.0),
                (_, Some(term)) => emit(&term, 1.0),
                _ if atoms[at + 1..at + length].iter().all(|atom| atom.hyphenated) => emit(&phrase, 1.0),
                _ if length == 2 && !numeric(atom) && !numeric(next) => emit(singular(&phrase), 1.0),
                _ => {}
            }
        }
    }
}

/// `MountingHole` as `Mounting Hole`; `ATmega` and `STM32F103C8Tx` stay whole.
pub fn split_capitals(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::with_capacity(name.len() + 4);
    for (at, &letter) in letters.iter().enumerate() {
        if at >= 2 && letter.is_ascii_uppercase() && letters[at - 2..at].iter().all(char::is_ascii_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
}

/// Whether `text` fits a pattern with `*` and `?`, in any letter case.
pub fn fits(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut wanted, mut at, mut star) = (0, 0, None);
    while at < text.len() {
        match (pattern.get(wanted), star) {
            (Some(b'*'), _) => {
                wanted += 1;
                star = Some((wanted, at));
            }
            (Some(letter), _) if *letter == b'?' || letter.eq_ignore_ascii_case(&text[at]) => {
                (wanted, at) = (wanted + 1, at + 1);
            }
            (_, Some((after, from))) => (wanted, at, star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[wanted..].iter().all(|&letter| letter == b'*')
}

/// The `Name` of `Library:Name`.
pub fn name_of(id: &str) -> &str {
    id.split_once(':').map_or(id, |(_, name)| name)
}
