//! `pipeline build`, and building into a folder again.

use super::script::*;

const BUILD: &str = "build light.py --out out --until schematic";

async fn built() -> Desk {
    let desk = Desk::new().await;
    desk.write("light.py", SCRIPT);
    desk.expect(0, BUILD);
    desk
}

#[tokio::test]
async fn a_failed_build_leaves_a_passed_design_as_it_was() {
    let desk = built().await;
    let before = snapshot(&desk.path("out"));
    desk.edit("light.py", r#""A", "K""#, r#""K", "A""#);
    let document = desk.expect(1, BUILD);
    assert_eq!((codes(&document)[0], &document["findings"][0]["refs"][0]), ("led-reversed", &"D1".into()));
    let mut after = snapshot(&desk.path("out"));
    assert!(after.contains_key("FAILED.md") && after.contains_key("failed/design.py"));
    after.retain(|path, _| !path.to_lowercase().starts_with("failed"));
    assert_eq!(before, after);

    desk.write("light.py", SCRIPT);
    desk.expect(0, BUILD);
    assert_eq!(before, snapshot(&desk.path("out")));
    assert!(!desk.path("out/failed").exists() && desk.agents_asked().is_empty());
}

#[tokio::test]
async fn edits_are_merged_kept_or_named() {
    let desk = built().await;
    desk.write("out/docs/BOM.md", desk.read("out/docs/BOM.md") + "\nAsk about stock.\n");
    desk.edit("out/light.kicad_sch", "\"red\"", "\"amber\"");
    assert!(codes(&desk.expect(0, BUILD)).contains(&"edited-file-kept"));

    desk.edit("light.py", "1k", "2k2");
    let before = snapshot(&desk.path("out"));
    assert!(message(&desk.expect(2, BUILD)).contains("light.kicad_sch"));
    assert_eq!(before, snapshot(&desk.path("out")));

    desk.expect(0, &format!("{BUILD} --force"));
    let bom = desk.read("out/docs/BOM.md");
    assert!(bom.contains("Ask about stock.") && bom.contains("2k2"));
    assert_eq!(
        snapshot(&desk.path("out/.pipeline/replaced")).into_values().collect::<Vec<_>>(),
        [before["light.kicad_sch"].clone()]
    );
}

#[tokio::test]
async fn a_projects_own_script_builds_in_place_and_honours_its_waivers() {
    let desk = built().await;
    desk.edit("out/design.py", r#""A", "K""#, r#""K", "A""#);
    let identity = desk.expect(1, "build out/design.py --until verify")["findings"][0]["identity"].clone();
    let waived = format!(
        "{}\n# Mine.\n[[waiver]]\nidentity = {identity}\nreason = \"It warns of a reversed supply.\"\n",
        desk.read("out/requirements.toml")
    );
    desk.write("out/requirements.toml", &waived);
    desk.expect(0, "build out/design.py --until schematic");
    assert_eq!(desk.read("out/requirements.toml"), waived);
    assert!(desk.read("out/docs/DECISIONS.md").contains("reversed supply"));
}

#[tokio::test]
async fn inside_a_repository_nothing_is_committed_and_a_script_may_import_its_neighbours() {
    let desk = Desk::new().await;
    git(desk.folder.path(), "init --quiet");
    desk.write("values.py", "OHMS = '1k'\n");
    desk.write("light.py", format!("from values import OHMS\n{}", SCRIPT.replace(r#""1k""#, "OHMS")));
    desk.expect(0, "build light.py --until verify");
    assert!(!desk.path("out/light/.git").exists());
    assert_eq!(git(desk.folder.path(), "rev-list --all") + &git(desk.folder.path(), "ls-files"), "");
    assert!(!git(desk.folder.path(), "status --short --untracked-files=all").contains(".pipeline"));
}
