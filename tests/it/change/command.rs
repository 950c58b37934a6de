//! `pipeline do` from end to end, against a scripted provider.

use pipeline::kicad::board::Board;
use serde_json::{Value, json};

use super::{BOARD, RESISTOR, SCHEMATIC, commit_all, valve_amplifier};
use crate::model::fake::Step;
use crate::run::script::{Desk, answer, codes, git, message, snapshot};
use crate::support;

const TOOLS: [&str; 8] =
    ["add_part", "remove_part", "replace_part", "set_value", "set_field", "connect", "disconnect", "rename_net"];

/// A value at which R1 of the generated project is near its power rating.
const WARM: &str = "3k3";

fn proposal(changes: Value) -> Value {
    let mut whole = json!({
        "title": "Change it", "why": "It was asked for.", "removed_parts": [], "new_parts": [], "changed_parts": [],
        "pins": [], "renamed_nets": [], "requirements": [], "decisions": [], "new_decision": null,
    });
    changes.as_object().unwrap().iter().for_each(|(key, value)| whole[key] = value.clone());
    json!({"proposal": whole})
}

fn revalued(reference: &str, value: &str) -> Value {
    proposal(
        json!({"changed_parts": [{"reference": reference, "symbol": null, "value": value, "footprint": null, "fields": []}]}),
    )
}

fn set_value(reference: &str, value: &str) -> Value {
    json!({"tool": "set_value", "reference": reference, "value": value})
}

/// The proposal and the edits that put `added` between a pin and its `net`.
fn in_series((reference, pin, net): (&str, &str, &str), added: &str) -> (Value, Vec<Value>) {
    let mut part =
        json!({"reference": added, "symbol": "Device:R", "value": "100", "footprint": RESISTOR, "beside": reference});
    let pins = [(reference, pin, "FEED"), (added, "1", "FEED"), (added, "2", net)];
    let pins = pins.map(|(reference, pin, net)| json!({"reference": reference, "pin": pin, "net": net}));
    let call = |tool: &str, arguments: &Value| {
        let mut call = arguments.clone();
        call["tool"] = tool.into();
        call
    };
    let edits = [call("add_part", &part)].into_iter().chain(pins.iter().map(|pin| call("connect", pin))).collect();
    part["fields"] = json!([]);
    (proposal(json!({"new_parts": [part], "pins": pins})), edits)
}

fn edits(edits: &[Value]) -> Step {
    Step::answer(json!({"edits": edits}))
}

async fn desk_with_amplifier() -> Desk {
    let desk = Desk::new().await;
    valve_amplifier().await.write_to(&desk.path("amp")).unwrap();
    desk
}

/// Without its board, for the tests that are about something else.
async fn desk_with_schematic() -> Desk {
    let desk = desk_with_amplifier().await;
    std::fs::remove_file(desk.path("amp").join(BOARD)).unwrap();
    desk
}

/// With a project of our own making in `out`.
async fn desk_with_script() -> Desk {
    let desk = Desk::new().await;
    desk.write("bias.py", support::script("fixed/zener_bias.py"));
    desk.expect(0, "build bias.py --out out --until schematic");
    desk
}

#[tokio::test]
async fn edit_tools_exist_only_after_validation_and_the_change_is_one_commit() {
    let desk = desk_with_amplifier().await;
    let folder = desk.path("amp");
    desk.expect(0, "init amp");
    desk.write("amp/notes.txt", "committed");
    commit_all(&folder);
    desk.write("amp/notes.txt", "staged");
    git(&folder, "add notes.txt");
    desk.write("amp/scratch.txt", "untracked");
    let (proposed, calls) = in_series(("R4", "2", "GND"), "R9");
    let search = json!({"tool_calls": [{"tool": "search_parts", "query": "resistor"}]});
    desk.provider
        .script("proposer", [search, revalued("R77", "1k"), proposed].map(answer))
        .script("editor", [edits(&calls)]);

    let before = snapshot(&folder);
    let shown = desk.expect(0, "do ballast --project amp --dry-run");
    assert!(message(&shown).contains("~ R4.2: GND -> FEED") && shown["diff"].as_str().unwrap().contains("R9"));
    assert_eq!(snapshot(&folder), before);
    assert_eq!(desk.expect(0, "do ballast --project amp")["difference"], shown["difference"]);

    assert_eq!(desk.agents_asked(), ["proposer", "proposer", "proposer", "editor"]);
    for request in desk.provider.requests() {
        let offered = TOOLS.map(|tool| request.body.to_string().contains(&format!("\"{tool}\"")));
        assert_eq!(offered, [request.agent == "editor"; 8], "{}", request.agent);
    }
    assert_eq!(git(&folder, "status --porcelain"), "M  notes.txt\n?? scratch.txt\n");
    assert_eq!(git(&folder, "log --format=%s"), "Change it\nstart\n");
    assert!(desk.read("amp/docs/BOM.md").contains("R9"));
    let board = Board::parse(&desk.read(&format!("amp/{BOARD}"))).unwrap();
    assert!(board.version == 20241229 && board.tracks.iter().any(|track| track.net == "FEED"));
    desk.expect(0, "check amp");
}

#[tokio::test]
async fn an_edit_beyond_the_proposal_or_a_failed_check_leaves_the_project_whole() {
    let desk = desk_with_schematic().await;
    let before = snapshot(&desk.path("amp"));
    desk.provider.script("proposer", [answer(revalued("R4", "68K"))]);
    desk.provider.script("editor", vec![edits(&[set_value("R4", "68K"), set_value("R3", "1M")]); 3]);
    let failed = desk.expect(1, "do more --project amp");
    assert!(
        failed["findings"][0]["message"].as_str().unwrap().contains("beyond the proposal: ~ R3 Value"),
        "{failed:#}"
    );
    assert_eq!(snapshot(&desk.path("amp")), before);

    // The circuit stays as it is, so only KiCad's own check objects.
    let mut settings: Value = serde_json::from_str(&desk.read("amp/ecc83-pp.kicad_pro")).unwrap();
    settings["erc"]["rule_severities"]["single_global_label"] = "error".into();
    desk.write("amp/ecc83-pp.kicad_pro", settings.to_string());
    let before = snapshot(&desk.path("amp"));
    desk.provider.always("proposer", answer(proposal(json!({"renamed_nets": [{"from": "Net-(P2-P1)", "to": "OUT"}]}))));
    desk.provider.always("editor", edits(&[json!({"tool": "rename_net", "from": "Net-(P2-P1)", "to": "OUT"})]));
    let failed = desk.expect(1, "do rename --project amp");
    assert!(codes(&failed).iter().any(|code| code.starts_with("erc-")), "{failed:#}");
    assert_eq!(snapshot(&desk.path("amp")), before);
}

#[tokio::test]
async fn a_broken_budget_and_an_undone_decision_are_refused_before_any_edit_tool_exists() {
    let desk = desk_with_script().await;
    desk.write(
        "out/requirements.toml",
        r#"format = 1
        [[requirement]]
        id = "REQ-1"
        text = "Runs from 24 V"
        check = { kind = "supply", net = "+24V", voltage = "24 V" }
        [[requirement]]
        id = "REQ-2"
        text = "Draws at most 3 mA"
        check = { kind = "current_budget", net = "+24V", mode = "active", max = "3 mA" }"#,
    );
    desk.write("out/docs/DECISIONS.md", "# Decisions\n\n- C2 stays at 1uF, to start quickly.\n");
    let before = snapshot(&desk.path("out"));
    desk.provider.always("proposer", answer(revalued("R1", "4k7")));
    let refused = desk.expect(4, "do load --project out");
    assert!(refused["findings"][0]["message"].as_str().unwrap().contains("of at most 3 mA"), "{refused:#}");

    let mut owning_up = revalued("C2", "2.2uF 16V");
    owning_up["proposal"]["decisions"] = json!([{"id": "DEC-1", "undone": true, "reason": "C2 grows."}]);
    desk.provider.script("proposer", [revalued("C2", "2.2uF 16V"), owning_up].map(answer));
    assert_eq!(codes(&desk.expect(4, "do raise --project out")), ["decision-undone"]);
    assert!(desk.inputs_of("proposer").last().unwrap().contains("decision-passed-over"));
    assert!(desk.inputs_of("editor").is_empty());
    assert_eq!(snapshot(&desk.path("out")), before);
}

#[tokio::test]
async fn a_handed_off_change_goes_on_with_resume_and_stops_while_kicad_is_open() {
    let desk = desk_with_schematic().await;
    desk.write("proposal.json", json!({"answer": revalued("R4", "68K")}).to_string());
    desk.write("edits.json", json!({"edits": [set_value("R4", "68K")]}).to_string());
    desk.expect(5, "do raise --project amp --model handoff");
    desk.expect(5, "resume amp --answer proposal.json");
    desk.write("amp/~ecc83-pp.kicad_sch.lck", "");
    assert!(message(&desk.expect(2, "resume amp --answer edits.json")).contains("open in KiCad"));
    std::fs::remove_file(desk.path("amp/~ecc83-pp.kicad_sch.lck")).unwrap();
    assert_eq!(desk.expect(0, "resume amp")["changed"], json!([SCHEMATIC]));
    assert!(desk.read(&format!("amp/{SCHEMATIC}")).contains("\"68K\""));
    assert!(!pipeline::record::Record::exists(&desk.path("amp")));
}

#[tokio::test]
async fn a_generated_project_gets_the_change_in_its_script_too() {
    let desk = desk_with_script().await;
    let (mut proposed, mut calls) = in_series(("J2", "1", "BIAS"), "R2");
    let zener =
        json!({"reference": "D1", "symbol": "Device:D_Zener_Small", "value": "5V6", "footprint": null, "fields": []});
    (proposed["proposal"]["changed_parts"], proposed["proposal"]["removed_parts"]) = (json!([zener]), json!(["C1"]));
    calls.push(json!({"tool": "replace_part", "reference": "D1", "symbol": "Device:D_Zener_Small"}));
    calls.extend([set_value("D1", "5V6"), json!({"tool": "remove_part", "reference": "C1"})]);
    desk.provider.always("proposer", answer(proposed)).always("editor", edits(&calls));
    desk.expect(0, "do protect --project out");
    assert!(desk.read("out/design.py").contains("# Changed by `pipeline do`: Change it"));
    assert!(desk.read("out/bias.net").contains("(ref \"R2\")"));
    let checked = desk.expect(0, "check out");
    assert!(
        checked["checks"].to_string().contains("script")
            && !codes(&checked).iter().any(|code| code.starts_with("erc-")),
        "{checked:#}"
    );
}

#[tokio::test]
async fn a_new_warning_goes_back_until_it_is_mended_or_answered_and_an_error_cannot_be_answered() {
    let desk = desk_with_script().await;
    desk.write("out/docs/DECISIONS.md", "# Decisions\n");
    commit_all(&desk.path("out"));
    let accept = |reasons: Value| answer(json!({"accept": reasons}));
    let harmless = || accept(json!([{"finding": 1, "reason": "It is on for 1 ms in 100."}]));
    let before = snapshot(&desk.path("out"));
    desk.provider.always("proposer", answer(revalued("R1", WARM))).always("editor", edits(&[set_value("R1", WARM)]));
    assert!(codes(&desk.expect(1, "do stubborn --project out")).contains(&"resistor-power"));
    assert!(desk.inputs_of("editor").is_empty());
    assert_eq!(snapshot(&desk.path("out")), before);

    let answers =
        [answer(revalued("R1", "10")), harmless(), answer(revalued("R1", WARM)), accept(json!([])), harmless()];
    desk.provider.script("proposer", answers);
    let changed = desk.expect(0, "do pulsed --project out");
    let asked = desk.inputs_of("proposer").join("\n");
    assert!(asked.contains("Finding 1 is an error") && asked.contains("Finding 1 has no reason"), "{asked}");
    for record in [message(&changed), &desk.read("out/docs/DECISIONS.md"), &git(&desk.path("out"), "log -1")] {
        assert!(record.contains("Accepted warning resistor-power") && record.contains("1 ms in 100"), "{record}");
    }
}

#[tokio::test]
async fn our_exports_follow_the_change_and_those_that_cannot_are_named() {
    let desk = desk_with_amplifier().await;
    desk.expect(0, "export fab amp");
    desk.write("amp/ecc83-pp.net", "(export (version D))");
    commit_all(&desk.path("amp"));
    desk.write("amp/fab/order.csv", "47K");
    desk.provider.always("proposer", answer(revalued("R4", "68K"))).always("editor", edits(&[set_value("R4", "68K")]));
    let changed = desk.expect(0, "do raise --project amp");
    assert_eq!(codes(&changed), ["netlist-outdated", "fab-outdated"]);
    assert!(changed["findings"][1]["message"].as_str().unwrap().ends_with("change: fab/order.csv"), "{changed:#}");
    assert!(desk.read("amp/fab/ecc83-pp-bom.csv").contains("68K"));
    assert_eq!(git(&desk.path("amp"), "status --porcelain"), "?? fab/order.csv\n");
}

#[tokio::test]
async fn a_kicad_8_board_gets_a_footprint_in_kicad_8s_words() {
    let desk = desk_with_amplifier().await;
    desk.edit(&format!("amp/{BOARD}"), "(version 20241229)", "(version 20240108)");
    let newest = r#"(footprint "New" (version 20260206) (layer "F.Cu") (attr smd) (solder_paste_margin_ratio -0.1)
        (duplicate_pad_numbers_are_jumpers no) (point (at 0 0) (size 1) (layer "F.Fab")) (embedded_fonts no)
        (fp_text_box "x" (start 0 0) (end 2 2) (margins 0 0 0 0) (layer "F.Fab") (border no) (knockout no))
        (pad "1" smd rect (at 0 0) (size 1 1) (layers "F.Cu") (property pad_prop_mechanical)))"#;
    desk.write("amp/footprints.pretty/New.kicad_mod", newest);
    let mut part = json!({"reference": "H1", "symbol": "Mechanical:Fiducial", "value": "Mark", "footprint": "Footprints:New", "beside": "R4"});
    let mut call = part.clone();
    (call["tool"], part["fields"]) = ("add_part".into(), json!([]));
    desk.provider.always("proposer", answer(proposal(json!({"new_parts": [part]})))).always("editor", edits(&[call]));
    desk.expect(0, "do mark --project amp");
    let board = desk.read(&format!("amp/{BOARD}"));
    let root = Board::root(&board).unwrap();
    let added = root.children("footprint").find(|own| own.text(0).unwrap() == "Footprints:New").unwrap().source();
    assert!(added.contains("(solder_paste_ratio -0.1)") && added.contains("(fp_text_box"), "{added}");
    for word in ["_jumpers", "(point", "embedded_fonts", "(margins", "(knockout", "pad_prop_mechanical"] {
        assert!(!added.contains(word), "{word} in {added}");
    }
}

#[tokio::test]
async fn teardrops_stay_on_their_pads_and_go_with_a_removed_part() {
    let desk = Desk::new().await;
    support::demo("complex_hierarchy").await.write_to(&desk.path("amp")).unwrap();
    let board = || Board::parse(&desk.read("amp/complex_hierarchy.kicad_pcb")).unwrap();
    let before = board();
    let gone = before.footprints.iter().find(|own| own.reference == "C102").unwrap();
    let on_gone = |board: &Board| {
        let teardrops = board.zones.iter().filter(|zone| zone.teardrop);
        teardrops.filter(|zone| gone.pads.iter().any(|pad| zone.outline.bounds().overlaps(pad.bounds()))).count()
    };
    desk.provider.script("proposer", [answer(proposal(json!({"removed_parts": ["C102"]})))]);
    desk.provider.always("proposer", answer(json!({"accept": [{"finding": 1, "reason": "Asked for."}]})));
    desk.provider.always("editor", edits(&[json!({"tool": "remove_part", "reference": "C102"})]));
    desk.expect(0, "do remove --project amp");
    let after = board();
    assert!(on_gone(&before) > 0 && on_gone(&after) == 0 && after.zones.len() + 9 > before.zones.len());
    for zone in after.zones.iter().filter(|zone| zone.teardrop) {
        assert!(zone.fills.iter().all(|(_, fill)| fill.bounds().overlaps(zone.outline.bounds())), "{zone:?}");
    }
}

#[tokio::test]
async fn a_process_killed_while_it_publishes_leaves_the_project_whole() {
    let desk = desk_with_schematic().await;
    let folder = desk.path("amp");
    desk.expect(0, "init amp");
    commit_all(&folder);
    desk.provider.always("proposer", answer(revalued("R4", "68K"))).always("editor", edits(&[set_value("R4", "68K")]));
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_pipeline"));
    command.current_dir(&folder).envs(desk.variables()).env("PIPELINE_CACHE", support::cache_folder());
    let mut child = command.args(["do", "raise"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    while !folder.join(".pipeline/changes/.pipeline/intent.json").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    desk.expect(0, "check amp");
    assert!(desk.read(&format!("amp/{SCHEMATIC}")).contains("68K") && desk.read("amp/docs/BOM.md").contains("68K"));
    assert_eq!(
        (git(&folder, "log --format=%s"), git(&folder, "status --porcelain")),
        ("Change it\nstart\n".into(), String::new())
    );
}
