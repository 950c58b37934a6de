//! Which files a batch takes, and where it puts them.

use super::column;
use crate::run::script::{BRIEF, Desk, message};

#[tokio::test]
async fn folders_are_flat_or_hold_a_folder_for_each_brief() {
    let desk = Desk::new().await;
    for path in
        ["b10.md", "b2.TXT", "README.md", ".hidden.md", "lamp/brief.md", "lamp/notes.md", "a/deep/Brief.md", "x.png"]
    {
        desk.write(&format!("briefs/{path}"), BRIEF);
    }
    let words = "batch briefs briefs/lamp light.md ./light.md --out briefs/out --until plan";
    for _ in 0..2 {
        assert_eq!(column(&desk.expect(0, words), "name"), ["deep", "b2", "b10", "lamp", "light"]);
    }
    desk.write("empty/README.md", BRIEF);
    assert!(message(&desk.expect(2, "batch empty --out out")).contains("holds no brief"));
}

#[tokio::test]
async fn equal_names_do_not_collide_and_a_namesake_moves_nobody() {
    let desk = Desk::new().await;
    for path in ["a/lamp.md", "b/Lamp.md", "b/lamp.txt"] {
        desk.write(path, format!("{BRIEF}{path}"));
    }
    desk.expect(0, "batch a --out out --until plan");
    for _ in 0..2 {
        assert_eq!(column(&desk.expect(0, "batch b a --out out --until plan"), "name"), ["b-Lamp", "b-lamp-2", "lamp"]);
        assert_eq!(desk.agents_asked().len(), 3);
    }
}
