use pipeline::assets::Assets;
use pipeline::bench::{self, Task};
use pipeline::circuit::names;
use pipeline::files::Files;

use crate::support;

#[test]
fn every_task_loads_and_its_brief_names_the_nets_that_are_checked() {
    let tasks = bench::load(&Assets::default(), None, &[]).unwrap();
    let count = |is: fn(&Task) -> bool| tasks.iter().filter(|task| is(task)).count();
    assert_eq!(
        [tasks.len(), count(|task| task.key.held_out), count(|task| task.key.refuse)],
        [24, 8, 2],
        "tasks, held out and refusals"
    );
    assert_eq!(count(|task| task.key.change.is_some()), 4);
    for Task { name, text, key, .. } in &tasks {
        for net in key.checks.iter().flat_map(|check| check.nets()) {
            // A brief may say "IN1 to IN4".
            let stem = net.trim_end_matches(char::is_numeric);
            assert!(net == "GND" || names::is_anonymous(net) || text.contains(stem), "{name} does not name {net}");
        }
    }
}

#[test]
fn a_key_that_could_not_tell_right_from_wrong_is_refused() {
    let led = r#"checks = [{ kind = "part", part = { role = "led" }, count = 1 }]"#;
    for (key, complaint) in [
        ("format = 1".to_owned(), "any result would pass"),
        (format!("format = 2\n{led}"), "format 2"),
        (format!("format = 1\nrefuse = true\n{led}"), "nothing to check"),
        (format!("format = 1\nheldout = true\n{led}"), "heldout"),
        (format!("format = 1\n{}", led.replace('1', "0")), "check 1: a count of 0"),
    ] {
        let mut files = Files::default();
        files.insert("light.md", "A light.");
        files.insert("light.toml", key);
        let folder = support::folder_with(&files);
        let error = bench::load(&Assets::default(), Some(folder.path()), &[]).unwrap_err().to_string();
        assert!(error.contains("light.toml") && error.contains(complaint), "{error}");
    }
    let error = bench::load(&Assets::default(), None, &["power".into()]).unwrap_err().to_string();
    assert!(error.contains("no task power;") && error.contains("power-indicator"), "{error}");
}
