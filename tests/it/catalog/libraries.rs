//! The user's own libraries, and the cache.

use std::path::{Path, PathBuf};

use pipeline::catalog::{Catalog, Kind};
use pipeline::files::Files;
use pipeline::progress::Progress;
use pipeline::{Error, Result, script};

use super::catalog;
use crate::support;

/// As KiCad 6 wrote it, and vendors still do.
const SYMBOLS: &str = r#"(kicad_symbol_lib (version 20211014) (generator vendor)
  (symbol "ZQ8800" (in_bom yes) (on_board yes)
    (property "Reference" "U" (id 0) (at 0 0 0) (effects (font (size 1.27 1.27))))
    (property "Value" "ZQ8800" (id 1) (at 0 0 0) (effects (font (size 1.27 1.27))))
    (property "Footprint" "Acme:Tiny-2" (id 2) (at 0 0 0) (effects (font (size 1.27 1.27)) hide))
    (property "ki_description" "Flux (\"warp\") sensor :)" (id 4) (at 0 0 0) (effects (font (size 1.27 1.27)) hide))
    (symbol "ZQ8800_1_1"
      (pin passive line (at -5.08 0 0) (length 2.54) (name "~" (effects (font (size 1 1)))) (number "1" (effects (font (size 1 1)))))
      (pin passive line (at 5.08 0 180) (length 2.54) (name "OUT" (effects (font (size 1 1)))) (number "2" (effects (font (size 1 1)))))))
  (symbol "ZQ8801" (extends "ZQ8800") (property "Value" "ZQ8801" (id 1) (at 0 0 0) (effects (font (size 1.27 1.27))))))
"#;
const FOOTPRINT: &str = "(module Tiny-2 (pad 1 smd rect (at -1 0) (size 1 1)) (pad 2 smd rect (at 1 0) (size 1 1)))";

/// A folder with `libs/` and a cache of its own, which starts with the shared index of KiCad's libraries.
async fn workshop(symbols: &str) -> tempfile::TempDir {
    catalog().await;
    let mut files = Files::default();
    files.insert("libs/Acme.kicad_sym", symbols);
    files.insert("libs/Acme.pretty/Tiny-2.kicad_mod", FOOTPRINT);
    let folder = tempfile::tempdir_in(support::cache_folder()).unwrap();
    files.write_to(folder.path()).unwrap();
    std::fs::create_dir(folder.path().join("catalog")).unwrap();
    for index in indexes(&support::cache_folder(), "kicad") {
        std::fs::hard_link(&index, folder.path().join("catalog").join(index.file_name().unwrap())).unwrap();
    }
    folder
}

fn indexes(cache: &Path, name: &str) -> Vec<PathBuf> {
    let files = cache.join("catalog").read_dir().unwrap().map(|file| file.unwrap());
    files
        .filter(|file| file.file_name().to_str().unwrap().starts_with(&format!("{name}-")))
        .map(|file| file.path())
        .collect()
}

async fn open(folder: &Path) -> Result<Catalog> {
    let mut settings = support::settings();
    settings.cache = Some(folder.to_owned());
    settings.catalog.libraries = vec![folder.join("libs")];
    Catalog::open(&settings, &support::sandbox(), &Progress::default()).await
}

#[tokio::test]
async fn a_users_part_is_found_checked_and_usable_in_a_script() {
    let folder = workshop(&format!("\u{feff}{}", SYMBOLS.replace('\n', "\r\n"))).await;
    let catalog = open(folder.path()).await.unwrap();
    assert_eq!(catalog.search_symbols("flux sensor", 1).hits[0].id, "Acme:ZQ8800");
    assert_eq!(catalog.candidates("ZQ8801TR", 1).candidates[0].footprints, ["Acme:Tiny-2"]);
    assert_eq!(catalog.pin_table("Acme:ZQ8801").unwrap(), "1 (no name) passive\n2 OUT passive\n");

    let source = "from skidl import *\nu = Part('Acme', 'ZQ8801')\nu[1] & Part('Device', 'R', footprint='Acme:Tiny-2') & u['OUT']\n";
    let executed = script::execute(&support::sandbox(), source, &catalog.user_symbol_files().unwrap()).await.unwrap();
    let circuit = executed.circuit.unwrap_or_else(|| panic!("{:?}", executed.findings));
    assert_eq!((circuit.parts.len(), catalog.check_circuit(&circuit)), (2, vec![]));
    assert_eq!(catalog.library_for(&circuit).unwrap().footprints["Acme:Tiny-2"], FOOTPRINT);
}

#[tokio::test]
async fn an_edited_library_is_indexed_again() {
    let folder = workshop(SYMBOLS).await;
    let before = open(folder.path()).await.unwrap();
    std::fs::write(folder.path().join("libs/Acme.kicad_sym"), SYMBOLS.replace("ZQ8801", "ZQ8802B")).unwrap();
    let after = open(folder.path()).await.unwrap();
    assert!(after.has(Kind::Symbol, "Acme:ZQ8802B") && !after.has(Kind::Symbol, "Acme:ZQ8801"));
    assert!(before.symbol("Acme:ZQ8801").is_ok(), "a catalog that is open keeps working");
}

#[tokio::test]
async fn a_damaged_index_is_made_again_with_the_same_bytes_by_one_of_many() {
    let folder = workshop(SYMBOLS).await;
    drop(open(folder.path()).await.unwrap());
    let index = indexes(folder.path(), "user").remove(0);
    let sound = std::fs::read(&index).unwrap();
    let flipped =
        |at: usize| sound.iter().enumerate().map(|(place, byte)| byte ^ u8::from(place == at)).collect::<Vec<_>>();
    for damaged in [Vec::new(), sound[..sound.len() / 2].to_vec(), flipped(3), flipped(100), flipped(sound.len() - 1)] {
        std::fs::write(&index, damaged).unwrap();
        for catalog in futures::future::join_all([open(folder.path()), open(folder.path()), open(folder.path())]).await
        {
            assert_eq!(catalog.unwrap().footprint_text("Acme:Tiny-2").unwrap(), FOOTPRINT);
        }
        assert_eq!(std::fs::read(&index).unwrap(), sound);
    }
}

#[tokio::test]
async fn a_bad_library_gets_one_clear_message() {
    for (text, says) in [
        (&SYMBOLS[..SYMBOLS.len() - 40], "Acme.kicad_sym: line 10"),
        ("", "Acme.kicad_sym"),
        ("(kicad_sch)", "not a KiCad symbol library"),
        (&SYMBOLS.replace("(extends \"ZQ8800\")", "(extends \"Gone\")"), "extends Acme:Gone"),
        (&SYMBOLS.replace("(extends \"ZQ8800\")", "(extends \"ZQ8801\")"), "extends itself"),
        (&SYMBOLS.replace("ZQ8801", "ZQ8800"), "defined twice"),
    ] {
        let error = open(workshop(text).await.path()).await.err().unwrap();
        assert!(matches!(&error, Error::Input(message) if message.contains(says)), "{error}");
    }
    let folder = workshop(SYMBOLS).await;
    std::fs::write(folder.path().join("libs/Device.kicad_sym"), SYMBOLS).unwrap();
    assert!(open(folder.path()).await.err().unwrap().to_string().contains("rename yours"));
    std::fs::remove_dir_all(folder.path().join("libs")).unwrap();
    assert_eq!(open(folder.path()).await.err().unwrap().exit_code() as u8, 2);
}
