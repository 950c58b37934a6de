use pipeline::requirements::{FILE_NAME, RequirementsFile};
use serde_json::json;

use super::requiring;

fn sample() -> RequirementsFile {
    let source = json!({"origin": "datasheet", "citation": {"file": "a.pdf", "page": 3, "quote": "5 \"µA\""}});
    RequirementsFile {
        requirements: requiring([
            json!({"kind": "one_sided"}),
            json!({"kind": "simulated", "measure": {"kind": "current", "part": {"role": "led"}}, "expect": "2 mA +-20%",
                   "conditions": [{"kind": "hold", "net": "LED", "voltage": "3.3 V"}]}),
        ]),
        waivers: serde_json::from_value(json!([{"identity": "led-reversed:D1", "reason": "It senses light."}]))
            .unwrap(),
        facts: serde_json::from_value(
            json!([{"part": "BME280", "facts": [{"kind": "sleep_current", "value": 5e-6, "source": source}]}]),
        )
        .unwrap(),
    }
}

fn read(bytes: impl AsRef<[u8]>) -> Result<RequirementsFile, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(FILE_NAME), bytes).unwrap();
    RequirementsFile::read(folder.path()).map(Option::unwrap).map_err(|error| error.to_string())
}

#[test]
fn it_reads_back_however_it_was_saved() {
    let text = sample().to_toml();
    assert_eq!(text.matches("\n[").count(), 4, "one table for each entry:\n{text}");
    assert_eq!(read(&text), Ok(sample()));
    assert_eq!(read(format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(sample()));
    assert_eq!(read(RequirementsFile::default().to_toml()), Ok(RequirementsFile::default()));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let text = sample().to_toml();
    let line_of = |needle: &str| text.lines().position(|line| line.contains(needle)).unwrap() + 1;
    for (old, new, cause) in [
        ("2 mA +-20%", "2 V", format!("{FILE_NAME}:{}: Q2: `2 V` must be in A", line_of("Q2") - 1)),
        ("one_sided", "onesided", format!("line {}", line_of("one_sided"))),
        ("reason =", "why =", format!("line {}", line_of("reason ="))),
        ("format = 1", "format = 2", "it has format 2".into()),
        ("format = 1", "", "missing field `format`".into()),
    ] {
        let message = read(text.replace(old, new)).unwrap_err();
        assert!(message.contains(&cause) && message.contains(FILE_NAME), "{message}");
    }
}
