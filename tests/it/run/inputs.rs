//! Bad input and a broken environment: one clear message, the right exit code, and nothing written.

use super::script::*;
use crate::model::fake::Step;

#[tokio::test]
async fn an_unusable_brief_is_refused() {
    let desk = Desk::new().await;
    for (content, reason) in
        [(b" \r\n".to_vec(), "is empty"), (vec![0x89, b'P', 0, 0xff], "not UTF-8"), (vec![b'a'; 70_000], "larger than")]
    {
        desk.write("light.md", content);
        let document = desk.verify(2);
        assert!(document["status"] == "error" && message(&document).contains(reason), "{document}");
    }
    assert!(message(&desk.expect(2, "run --brief none.md")).contains("none.md"));
    assert!(message(&desk.expect(2, "run")).contains("--brief"));
    assert!(!desk.path("out").exists() && desk.agents_asked().is_empty());
}

#[tokio::test]
async fn a_brief_saved_on_windows_is_the_same_brief() {
    let desk = Desk::new().await;
    desk.expect(0, "run --brief light.md --out out --until plan");
    let crlf = format!("\u{feff}{}", BRIEF.replace('\n', "\r\n"));
    for content in [crlf.encode_utf16().flat_map(u16::to_le_bytes).collect(), crlf.into_bytes()] {
        desk.write("light.md", content);
        assert_eq!(desk.expect(0, "run --brief light.md --out out --until plan")["model_calls"], 0);
    }
}

#[tokio::test]
async fn a_folder_of_other_files_is_left_alone() {
    let desk = Desk::new().await;
    desk.write("out/thesis.tex", "mine");
    assert!(message(&desk.verify(2)).contains("thesis.tex"));
    assert_eq!(std::fs::read_dir(desk.path("out")).unwrap().count(), 1);
}

#[tokio::test]
async fn an_unknown_stage_lists_the_stages() {
    assert!(message(&Desk::new().await.expect(2, "run --brief light.md --until bake")).contains("schematic, layout"));
}

#[tokio::test]
async fn no_docker_is_found_before_a_model_is_paid() {
    let desk = Desk::new().await;
    let socket = format!("unix://{}", desk.path("absent.sock").display());
    let document = expect(3, desk.command("run --brief light.md --out out").env("DOCKER_HOST", socket));
    assert!(message(&document).contains("Docker"));
    assert!(!desk.path("out").exists() && desk.agents_asked().is_empty());
}

#[tokio::test]
async fn a_missing_or_wrong_key_is_named() {
    let desk = Desk::new().await;
    let missing = expect(3, desk.command("run --brief light.md --out out").env_remove("OPENAI_API_KEY"));
    assert!(message(&missing).contains("OPENAI_API_KEY") && !desk.path("out").exists());
    desk.provider.script("planner", [Step::error(401, "invalid_api_key", "Incorrect API key provided")]);
    assert!(message(&desk.verify(3)).contains("key"));
    assert_eq!(desk.agents_asked().len(), 1);
}
