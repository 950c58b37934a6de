//! Which model is used, and which key may go where. Nothing here makes a request.

use pipeline::circuit::Severity;
use pipeline::model::{Settings, Spec, diagnose};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fake::{KEY, MODEL};
use super::{fails, models, settings};

const OPENAI: [(&str, &str); 2] = [("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")];

#[test]
fn specs_read_as_typed_and_mistakes_are_named() {
    for text in ["gpt-5-mini", "ft:gpt-5:lab::x1", "compat:qwen/qwen3:8b", "claude-code:opus", "codex", "recorded"] {
        assert_eq!(text.parse::<Spec>().unwrap().to_string(), text);
    }
    assert_eq!(" Handoff ".parse::<Spec>().unwrap(), Spec::Handoff);
    for (text, words) in [
        ("", "not a model"),
        ("compat:", "not a model"),
        ("gpt 5", "not a model"),
        ("codex:--yolo", "not a model"),
        ("compat", "Did you mean compat:NAME?"),
        ("handof", "Did you mean handoff?"),
        ("claude", "Did you mean claude-code?"),
        ("qwen3:8b", "Did you mean compat:qwen3:8b?"),
    ] {
        fails(text.parse::<Spec>(), 2, words);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_spec_survives_the_record(text in "(compat:|Codex:|ft:)?[a-cA-C0-2:/ .é-]{0,8}") {
        if let Ok(spec) = text.parse::<Spec>() {
            prop_assert_eq!(serde_json::from_value::<Spec>(serde_json::to_value(&spec).unwrap()).unwrap(), spec);
        }
    }
}

#[test]
fn the_flag_wins_over_agent_role_default_and_key() {
    let configured = settings("default = 'a'\nroles.repair = 'b'\nagents.fix_erc = 'c'", &OPENAI);
    let specs = |settings: &Settings, chosen| {
        let models = models(settings, chosen).unwrap();
        [("planner", "design"), ("fix_runtime", "repair"), ("fix_erc", "repair")]
            .map(|(agent, role)| models.spec_for(agent, role).to_string())
    };
    assert_eq!(specs(&configured, None), ["a", "b", "c"]);
    assert_eq!(specs(&configured, Some("handoff")), ["handoff"; 3]);
    assert_eq!(specs(&settings("", &OPENAI), None), [MODEL; 3]);
}

#[test]
fn what_is_missing_is_reported_before_any_work() {
    let nothing = settings("", &[("OPENAI_API_KEY", " "), ("OPENAI_ADMIN_KEY", KEY)]);
    let message = fails(models(&nothing, None), 3, "no model is chosen");
    for choice in ["OPENAI_API_KEY", "compat:NAME", "claude-code", "codex", "cursor", "handoff", "recorded"] {
        assert!(message.contains(choice), "{message}");
    }
    fails(models(&nothing, Some(MODEL)), 3, "set OPENAI_API_KEY");
    fails(models(&nothing, Some("compat:m")), 2, "needs a base URL");
    fails(models(&nothing, Some("codex")), 3, "not found");
    fails(models(&settings("default = 'handoff'\nagents.planner = 'a'", &[]), None), 3, "set OPENAI_API_KEY");
    fails(models(&settings("", &[("OPENAI_API_KEY", "sk-a\nb"), OPENAI[1]]), None), 3, "line break");
}

#[test]
fn nonsense_settings_are_refused() {
    for (text, words) in [
        ("timeout_seconds = -1", "timeout_seconds"),
        ("concurrent_calls = 0", "concurrent_calls"),
        ("prices.m = { input = -1, output = 1 }", "prices of m"),
        ("compat.base_url = 'localhost:1'", "must look like"),
        ("compat.base_url = 'http://me:hunter2@localhost:1'", "must look like"),
        ("compat = { base_url = 'http://localhost:1', key_variable = 'sk-hunter2' }", "not the key itself"),
        (
            "compat = { base_url = 'http://localhost:1', key_variable = 'gsk_hunter2hunter2hunter2hunter2' }",
            "not the key",
        ),
    ] {
        assert!(!fails(models(&settings(text, &[]), Some("compat:m")), 2, words).contains("hunter2"));
    }
}

#[test]
fn openais_key_goes_to_no_other_host_under_any_name() {
    for variable in ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "COPY"] {
        let text = format!("compat = {{ base_url = 'http://127.0.0.1:2/v1', key_variable = '{variable}' }}");
        let settings = settings(&text, &[OPENAI[0], OPENAI[1], ("COPY", KEY)]);
        fails(models(&settings, Some("compat:m")), 2, "would send OpenAI's key");
    }
}

#[test]
fn a_cloned_folder_cannot_send_a_secret_away_or_choose_a_program() {
    let open = |merged: &str, folder: &str, spec| {
        let mut merged = settings(merged, &[("SECRET", "hunter2"), ("PIPELINE_KEY_LAB", "ours")]);
        merged.distrust(&settings(folder, &[]));
        models(&merged, Some(spec))
    };
    let (url, key) = ("compat.base_url = 'https://lab.invalid/v1'\n", "compat.key_variable = 'SECRET'\n");
    let both = format!("{url}{key}");
    for folder in [url, key, &both] {
        fails(open(&both, folder, "compat:m"), 2, "would send SECRET to lab.invalid");
    }
    let named = both.replace("compat.", "endpoints.m.");
    fails(open(&named, &named, "compat:m"), 2, "would send SECRET");
    assert!(open(&both, "", "compat:m").is_ok());
    let ours = both.replace("SECRET", "PIPELINE_KEY_LAB");
    assert!(open(&ours, &ours, "compat:m").is_ok());
    fails(open("programs.codex = './x'", "programs.codex = './x'", "codex"), 2, "cannot choose a program");
}

#[test]
fn loading_a_folders_settings_distrusts_them() {
    let folder = tempfile::tempdir().unwrap();
    let text = "[model]\nprograms.codex = './x'\nprices.'My-6.1' = { input = 1, output = 2 }";
    std::fs::write(folder.path().join(pipeline::assets::SETTINGS_FILE), text).unwrap();
    let loaded = pipeline::settings::Settings::load(folder.path()).unwrap().model;
    assert!(loaded.prices.contains_key("My-6.1"), "{:?}", loaded.prices);
    fails(models(&loaded, Some("codex")), 2, "cannot choose a program");
}

#[test]
fn doctor_names_what_each_model_lacks() {
    let found =
        |settings| diagnose(&settings).into_iter().map(|found| (found.severity, found.code)).collect::<Vec<_>>();
    assert_eq!(found(settings("", &[])), [(Severity::Warning, "model-not-chosen".into())]);
    assert_eq!(found(settings("max_cost = -1", &[])), [(Severity::Error, "model-settings".into())]);
    assert_eq!(
        found(settings("roles.repair = 'gpt-unlisted'\nagents.planner = 'cursor'", &OPENAI)),
        [
            (Severity::Note, "model-ready".into()),
            (Severity::Warning, "model-price-unknown".into()),
            (Severity::Error, "model-unusable".into()),
        ]
    );
}
