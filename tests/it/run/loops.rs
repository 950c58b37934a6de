//! Each loop through repair, stall and exhaustion.

use serde_json::json;

use super::script::*;

/// A fault that one gate finds: its corrector, its loop's limit in pipeline.toml, the right text, and three wrong ones.
struct Fault(&'static str, &'static str, &'static str, [&'static str; 3]);

const STATIC: Fault =
    Fault("fix_code", "max_repairs = 10", "@subcircuit", ["@subcircut", "@sub_circuit", "@subcirquit"]);
const RUNTIME: Fault =
    Fault("fix_runtime", "max_repairs = 8", r#""A", "K""#, [r#""AN", "K""#, r#""ANO", "K""#, r#""A", "KA""#]);
const ELECTRICAL: Fault = Fault("fix_erc", "max_repairs = 6", r#""1k""#, [r#""10""#, r#""12""#, r#""15""#]);

async fn repairs(Fault(agent, _, right, [wrong, ..]): Fault) {
    let desk = Desk::generating(right, wrong).await;
    desk.provider.script(agent, [patch(wrong, right)]);
    assert_eq!(desk.verify(0)["model_calls"], 6);
    assert_eq!(desk.agents_asked()[4..], [agent, "reviewer"]);
    assert_eq!(desk.read("out/design.py"), SCRIPT);
    assert!(!desk.path("out/FAILED.md").exists());
}

async fn stalls(Fault(agent, _, right, [wrong, other, _]): Fault) {
    let desk = Desk::generating(right, wrong).await;
    desk.provider.script(agent, [patch(wrong, other), patch(other, wrong)]);
    let document = desk.verify(1);
    assert_eq!((document["status"].as_str(), codes(&document)[0]), (Some("failed"), "loop-stalled"));
    assert!(desk.inputs_of(agent)[1].contains(&format!("Write {other}.")), "the corrector sees its first attempt");
    assert!(desk.read("out/design.py").contains(other));
    assert!(desk.read("out/FAILED.md").contains(codes(&document)[1]));
    assert!(!desk.path("out/light.kicad_sch").exists());
}

async fn runs_out(Fault(agent, limit, right, [first, second, third]): Fault) {
    let desk = Desk::generating(right, first).await;
    desk.override_with("pipeline.toml", limit, "max_repairs = 2");
    desk.provider.script(agent, [patch(first, second), patch(second, third), patch(third, right)]);
    assert_eq!(codes(&desk.verify(1))[0], "loop-exhausted");
    assert_eq!(desk.inputs_of(agent).len(), 2);
}

macro_rules! for_each_loop {
    ($($name:ident: $fault:ident),*) => {$(
        mod $name {
            #[tokio::test]
            async fn repairs() {
                super::repairs(super::$fault).await;
            }

            #[tokio::test]
            async fn stalls() {
                super::stalls(super::$fault).await;
            }

            #[tokio::test]
            async fn runs_out() {
                super::runs_out(super::$fault).await;
            }
        }
    )*};
}

for_each_loop!(validate: STATIC, runtime: RUNTIME, erc: ELECTRICAL);

#[tokio::test]
async fn an_erc_repair_that_breaks_the_syntax_is_caught() {
    let desk = Desk::generating(r#""A", "K""#, r#""K", "A""#).await;
    desk.provider.script("fix_erc", [patch(r#""K", "A"]"#, r#""A", "K"]]"#)]).script("fix_code", [patch("]]", "]")]);
    desk.verify(0);
    assert_eq!(desk.agents_asked()[4..], ["fix_erc", "fix_code", "reviewer"]);
    assert!(desk.inputs_of("fix_erc")[0].contains("led-reversed"));
    assert_eq!(desk.read("out/design.py"), SCRIPT);
}

#[tokio::test]
async fn inner_repairs_draw_on_the_outer_budget_and_the_best_attempt_is_kept() {
    let desk = Desk::generating(r#""1k""#, r#""10""#).await;
    desk.override_with("pipeline.toml", "max_repairs = 10", "max_repairs = 1");
    desk.provider.script("fix_erc", [patch(r#""10""#, "((")]);
    let document = desk.verify(1);
    assert!(message(&document).contains("`verify` allows 1"));
    assert!(desk.read("out/design.py").contains(r#""10""#), "the attempt that got furthest");
}

#[tokio::test]
async fn the_same_findings_from_changed_scripts_are_a_stall() {
    let desk = Desk::generating("@subcircuit", "@subcircut").await;
    desk.provider.always("fix_code", patch("import *", "import *  # again"));
    assert!(message(&desk.verify(1)).contains("the same findings"));
    assert_eq!(desk.inputs_of("fix_code").len(), 2);
}

#[tokio::test]
async fn an_error_cannot_be_accepted() {
    let desk = Desk::generating(r#""1k""#, r#""10""#).await;
    let excuse = json!({"diagnosis": "Fine.", "edits": [], "warnings": [{"finding": 1, "mended": false, "reason": "It is fine."}]});
    desk.provider.always("fix_erc", answer(excuse));
    desk.verify(1);
    assert!(desk.inputs_of("fix_erc")[1].contains("cannot be accepted"));
}

#[tokio::test]
async fn a_review_warning_must_be_answered_and_the_reason_is_kept() {
    let desk = Desk::new().await;
    let concern = |reference| {
        answer(json!({"concerns": [{"problem": "It is dim.", "refs": [reference], "nets": [], "fix": "Less."}]}))
    };
    let responses = |warnings| answer(json!({"diagnosis": "Indoors.", "edits": [], "warnings": warnings}));
    desk.provider.script("reviewer", [concern("D9"), concern("D1")]);
    desk.provider.script(
        "fix_warnings",
        [
            responses(json!([])),
            responses(json!([{"finding": 1, "mended": false, "reason": "3 mA is plenty indoors."}])),
        ],
    );
    desk.verify(0);
    assert_eq!(desk.agents_asked()[4..], ["reviewer", "reviewer", "fix_warnings", "fix_warnings"]);
    assert!(desk.read("out/docs/DECISIONS.md").contains("3 mA is plenty indoors."));
}

#[tokio::test]
async fn a_corrector_gets_another_part_through_selection_and_docs() {
    let fuse = r#"Part("Device", "Polyfuse", value="100mA", footprint="Fuse:Fuse_1206_3216Metric")"#;
    let desk = Desk::generating("supply & resistor", &format!("supply & {fuse} & resistor")).await;
    let request =
        json!({"tool_calls": [{"tool": "request_parts", "parts": [{"purpose": "fuse", "query": "polyfuse 1206"}]}]});
    desk.provider.script(
        "fix_code",
        [answer(request), answer(json!({"diagnosis": "Now selected.", "edits": [], "warnings": []}))],
    );
    let chosen = json!({"parts": [choice("fuse", "Device:Polyfuse", "Fuse:Fuse_1206_3216Metric", "100mA")]});
    desk.provider.script("part_selector", [answer(parts()), answer(chosen)]);
    desk.verify(0);
    assert_eq!(desk.agents_asked()[4..], ["fix_code", "part_selector", "doc_agent", "fix_code", "reviewer"]);
    assert!(desk.read("out/docs/BOM.md").contains("100mA"));
}
