//! `report.html`, of real runs.

pub mod browser;

use serde_json::{Value, json};

use crate::model::fake::Step;
use crate::run::script::{BRIEF, Desk, answer, patch, plan};
use browser::evaluate;

pub const MARKUP: &str =
    "</pre></title><img src=x onerror=\"window.ran=1\"><script>window.ran=1</script> & <b id=planted>";

const LOW_PASS: &str = r#"from skidl import *
header = Part("Connector_Generic", "Conn_01x03", footprint="Connector_PinHeader_2.54mm:PinHeader_1x03_P2.54mm_Vertical")
resistor = Part("Device", "R", value="1k", footprint="Resistor_SMD:R_0603_1608Metric")
capacitor = Part("Device", "C", value="100n", footprint="Capacitor_SMD:C_0603_1608Metric")
source, load, gnd = Net("IN"), Net("OUT"), Net("GND")
header[1, 2, 3] += source, load, gnd
source & resistor & load & capacitor & gnd
"#;

/// The page's text, which in no run may name a folder of this machine or promise a working board.
fn page(desk: &Desk, project: &str) -> String {
    let page = desk.read(&format!("{project}/report.html")).replace("&#x2f;", "/").replace("&#x27;", "'");
    let folder = desk.folder.path().file_name().unwrap().to_string_lossy();
    assert!(!page.contains(&*folder) && !page.to_lowercase().contains("ready to manufacture"));
    page
}

#[track_caller]
fn assert_holds(text: &Value, parts: &[&str]) {
    for part in parts {
        assert!(text.as_str().unwrap().contains(part), "{text} lacks {part}");
    }
}

#[tokio::test]
async fn a_passing_page_shows_the_design_and_markup_stays_text() {
    let desk = Desk::generating("led[\"A\", \"K\"]", "led[\"K\", \"A\"]").await;
    desk.write("light.md", format!("{BRIEF}{MARKUP}"));
    let mut plan = plan();
    plan["plan"]["summary"] = MARKUP.into();
    plan["plan"]["title"] = "</title><b id=planted>".into();
    plan["plan"]["requirements"][0]["text"] = MARKUP.into();
    desk.provider.script("planner", [answer(plan)]);
    desk.provider
        .script("fix_erc", [patch("led[\"K\", \"A\"] & gnd", &format!("led[\"A\", \"K\"] & gnd  # {MARKUP}"))]);
    desk.expect(0, "run --brief light.md --out out");
    page(&desk, "out");

    let seen = evaluate(
        &desk.path("out/report.html"),
        "({
            ran: window.ran ?? null, planted: all('#planted').length, recorded: all('#recorded').length,
            fetched: all('[src]:not([src^=\"data:\"]), link').length,
            verdict: text('#verdict'), brief: text('#brief'), requirements: text('#requirements'), bom: text('#bom'),
            added: text('.added'), repairs: text('#repairs'), stages: text('#stages'),
            drawn: all('.pane img').map((picture) => picture.naturalWidth > 0),
            zoom: ['1.6', '0'].map((step) => (one(`[data-zoom='${step}']`).click(), one('.pane img').offsetWidth / one('.pane').clientWidth)),
        })",
    );
    assert_eq!(json!([seen["ran"], seen["planted"], seen["fetched"], seen["recorded"]]), json!([null, 0, 0, 0]));
    assert_holds(&seen["verdict"], &["Every gate passed"]);
    assert_holds(&seen["brief"], &[BRIEF, MARKUP, "Is red right?"]);
    assert_holds(&seen["requirements"], &[MARKUP, "REQ-2", "verified", "D1"]);
    assert_holds(&seen["bom"], &["R1", "1k", "LED_0603_1608Metric"]);
    assert_holds(&seen["added"], &[MARKUP]);
    assert_holds(&seen["repairs"], &["led-reversed"]);
    assert_holds(&seen["stages"], &["layout", "1200", "$0.0032", MARKUP, "\"diagnosis\""]);
    assert_eq!(seen["drawn"], json!([true, true, true]));
    let zoom = |index: usize| seen["zoom"][index].as_f64().unwrap();
    assert!(zoom(0) > 1.5 && zoom(1) < 1.05, "{}", seen["zoom"]);
}

#[tokio::test]
async fn a_failed_page_leads_with_the_fault_and_the_next_step() {
    let desk = Desk::new().await;
    desk.write("design.py", crate::run::script::SCRIPT.replace("led[\"A\", \"K\"]", "led[\"K\", \"A\"]"));
    desk.expect(1, &format!("build design.py --out {}", desk.path("out").display()));
    page(&desk, "out");
    let seen =
        evaluate(&desk.path("out/report.html"), "[one('h2').parentNode.textContent, all('.graph .failed').length]");
    assert_holds(
        &seen[0],
        &["Failed: do not order", "led-reversed", "D1", "What to do next", "pipeline build design.py"],
    );
    assert!(seen[1].as_u64() > Some(0));
}

#[tokio::test]
async fn a_refused_and_a_stopped_run_get_a_page_and_a_waiting_one_does_not() {
    let desk = Desk::new().await;
    let sum = json!({"name": "hours", "expression": "225 / 10", "unit": "h", "at_least": 1000, "at_most": null});
    let refusal = json!({"reason": "The cell is too small.", "calculations": [sum], "counter_proposal": "Blink it."});
    desk.write("cell.md", "An LED at 10 mA for 1000 hours from a 225 mAh cell.");
    desk.provider
        .script("planner", [answer(json!({"impossible": refusal})), Step::error(400, "broken", "It is broken.")]);
    desk.expect(4, "run --brief cell.md --out refused");
    assert_holds(&page(&desk, "refused").into(), &["Refused", "22.5", "Blink it."]);
    desk.expect(3, &format!("run --brief light.md --out {}", desk.path("stopped").display()));
    assert_holds(&page(&desk, "stopped").into(), &["Stopped before it finished", "It is broken.", "pipeline resume ."]);
    desk.expect(5, "run --brief light.md --out waiting --model handoff");
    assert!(!desk.path("waiting/report.html").exists());
}

#[tokio::test]
async fn a_page_says_when_its_answers_were_recorded_and_follows_a_rewired_graph() {
    let desk = Desk::new().await;
    let graph = "[stage]
        think = { kind = 'plan', inputs = { brief = 'run.brief' } }
        pages = { kind = 'report', publish = true, inputs = { plan = 'think.plan' } }";
    desk.write("pipeline.toml", graph);
    desk.expect(0, "run --brief light.md --out first");
    desk.expect(0, "record first --brief light.md");
    desk.expect(0, "run --brief light.md --out out --model recorded");
    assert_holds(&page(&desk, "out").into(), &["came from a recording", "Power light", "think", "not checked"]);
    assert!(!page(&desk, "first").contains("came from a recording"));
}

#[tokio::test]
async fn a_simulation_is_plotted() {
    let desk = Desk::new().await;
    desk.write("design.py", LOW_PASS);
    let measure = "{ kind = 'corner_frequency', input = 'IN', output = 'OUT', filter = 'low_pass' }";
    let check = format!("{{ kind = 'simulated', measure = {measure}, expect = '1.59 kHz +-20%' }}");
    desk.write(
        "requirements.toml",
        format!("format = 1\n[[requirement]]\nid = \"REQ-1\"\ntext = \"It filters.\"\ncheck = {check}\n"),
    );
    desk.expect(0, "build design.py --out out --until verify");
    assert_holds(&page(&desk, "out").into(), &["Passed as far as", "<polyline", "Frequency (Hz)", ">10k<"]);
}

#[tokio::test]
async fn somebody_elses_page_is_kept() {
    let desk = Desk::new().await;
    desk.write("out/report.html", "mine");
    desk.expect(0, "run --brief light.md --out out --until plan --force");
    desk.expect(0, "run --brief light.md --out out --until plan");
    assert_eq!(desk.read("out/.pipeline/replaced/report.html"), "mine");
}

#[test]
fn a_message_names_no_folder_of_this_machine() {
    let paths = pipeline::report::Paths::of("/home/me/out/".as_ref());
    let message = r"see /home/me/out/FAILED.md, `/var/cache/index` and C:\Users\me\x.pdf; 5 V/2 on /VIN";
    assert_eq!(paths.hide_all(message), r"see ./FAILED.md, `…/index` and …\x.pdf; 5 V/2 on /VIN");
}
