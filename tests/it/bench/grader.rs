use pipeline::assets::Assets;
use pipeline::bench::{self, Grader, Key};
use pipeline::files::Files;

use crate::support;

const SHEET: &str = "ecc83-pp.kicad_sch";
const BOARD: &str = "ecc83-pp.kicad_pcb";

async fn faults(key: &Key, files: &Files) -> String {
    let grader = Grader::new(&support::settings(), &support::sandbox()).unwrap();
    grader.faults(key, support::folder_with(files).path()).await.unwrap().join("\n")
}

fn revalue(files: &mut Files, old: &str, new: &str) {
    for path in [SHEET, BOARD] {
        support::edit(files, path, &format!(r#""Value" "{old}""#), &format!(r#""Value" "{new}""#));
    }
}

#[tokio::test]
async fn a_change_passes_only_if_it_is_made_and_nothing_else_is() {
    let key = bench::load(&Assets::default(), None, &["change-valve-values".into()]).unwrap().remove(0).key;
    let mut files = key.change.as_ref().unwrap().original(&support::sandbox()).await.unwrap().files;
    assert_ne!(faults(&key, &Files::default()).await, "");
    let idle = faults(&key, &files).await;
    assert!(idle.contains("check 1: ") && idle.contains("check 2: "), "{idle}");

    revalue(&mut files, "100K", "220k");
    revalue(&mut files, "680nF", "1uF");
    assert_eq!(faults(&key, &files).await, "");

    let mut demanding = key.clone();
    let change = demanding.change.as_mut().unwrap();
    (change.added, change.removed) = (1, vec!["R4".into()]);
    assert_eq!(faults(&demanding, &files).await, "R4 is still there\nthe number of new parts is 0, not 1");

    revalue(&mut files, "47K", "4.7K");
    support::edit(&mut files, SHEET, "\n\t(wire", "\n\t(polyline");
    support::edit(&mut files, BOARD, "\n\t\t(at 141.605 99.695", "\n\t\t(at 145.605 99.695");
    let meddled = faults(&key, &files).await;
    for fault in ["R4 has another value", "was rewired", "C1 is not where it was", "drc-"] {
        assert!(meddled.contains(fault), "{fault}: {meddled}");
    }
}
