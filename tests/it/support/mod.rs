//! What the tests share: one real container, KiCad's demos, the sample circuits and the binary.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pipeline::circuit::Circuit;
use pipeline::files::Files;
use pipeline::progress::Progress;
use pipeline::sandbox::{KICAD_FOLDER, Sandbox};
use pipeline::settings::Settings;

/// The defaults and the environment's variables, with a cache that outlives the test run.
pub fn settings() -> Settings {
    let empty = tempfile::tempdir().unwrap();
    Settings { overrides: None, cache: Some(cache_folder()), ..Settings::load(empty.path()).unwrap() }
}

pub fn cache_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// The container that all tests share. Any runtime may use it.
pub fn sandbox() -> Sandbox {
    static SHARED: LazyLock<Sandbox> = LazyLock::new(|| own_sandbox(&settings().sandbox));
    SHARED.clone()
}

/// A container for a test that changes its limits or ends it.
pub fn own_sandbox(settings: &pipeline::sandbox::Settings) -> Sandbox {
    Sandbox::new(settings, Default::default(), Progress::default())
}

/// A folder of KiCad's demos, such as `pic_programmer`.
pub async fn demo(name: &str) -> Files {
    sandbox().read_folder(&format!("{KICAD_FOLDER}/demos/{name}")).await.unwrap()
}

/// A script of `tests/circuits`, such as `good/buck.py`.
pub fn script(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/circuits").join(path)).unwrap()
}

/// A temporary folder that holds `files`.
pub fn folder_with(files: &Files) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.write_to(folder.path()).unwrap();
    folder
}

/// The binary, working in `folder`, with the tests' cache and no model key.
pub fn pipeline(folder: &Path) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_pipeline"));
    command.current_dir(folder).env("PIPELINE_CACHE", cache_folder()).env_remove("OPENAI_API_KEY");
    command
}

/// Runs the binary with `--json`, and returns its exit code and its one document.
pub fn pipeline_json(folder: &Path, arguments: &[&str]) -> (i32, serde_json::Value) {
    let output = pipeline(folder).args(arguments).arg("--json").output().unwrap();
    let document = serde_json::from_slice(&output.stdout);
    (output.status.code().unwrap(), document.unwrap_or_else(|cause| panic!("{cause}: {output:?}")))
}

/// Replaces the first `old` in one of `files`, which must hold it.
pub fn edit(files: &mut Files, path: &str, old: &str, new: &str) {
    let text = files.text(path).unwrap();
    assert!(text.contains(old), "{path} lacks {old}");
    let edited = text.replacen(old, new, 1);
    files.insert(path, edited);
}

/// The circuit that a SKiDL script makes. The script must run without an error.
pub async fn circuit_of(source: &str) -> Circuit {
    let executed = pipeline::script::execute(&sandbox(), source, &Files::default()).await.unwrap();
    assert!(!pipeline::circuit::has_errors(&executed.findings), "{:#?}", executed.findings);
    executed.circuit.unwrap()
}

/// The circuit of a script of `tests/circuits`, such as `good/buck.py`.
pub async fn circuit(path: &str) -> Circuit {
    circuit_of(&script(path)).await
}
