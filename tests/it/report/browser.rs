//! A page as headless Chromium has it once it has loaded.

use std::path::Path;
use std::process::Command;

use base64::Engine;
use serde_json::Value;

const NAMES: [&str; 4] = ["chromium", "chromium-browser", "google-chrome", "chrome"];
const HELPERS: &str = "const one = (query) => document.querySelector(query);
    const all = (query) => [...document.querySelectorAll(query)];
    const text = (query) => one(query)?.textContent;";

/// The value of a JavaScript expression, which may use `one`, `all` and `text` with a selector. The page is
/// opened from an empty folder, so it has only what it holds.
pub fn evaluate(page: &Path, expression: &str) -> Value {
    let program = NAMES.iter().find_map(|name| which::which(name).ok()).expect("Chromium, which `make tools` installs");
    let folder = tempfile::tempdir().unwrap();
    let probe = format!(
        "<script>addEventListener('load', () => {{ {HELPERS}
            const bytes = new TextEncoder().encode(JSON.stringify({expression}));
            document.documentElement.dataset.probed = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
        }})</script>"
    );
    let copy = folder.path().join("page.html");
    std::fs::write(&copy, std::fs::read_to_string(page).unwrap() + &probe).unwrap();
    let output = Command::new(program)
        // Its own sandbox does not start as root, which is how containers run tests.
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,900"])
        .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&copy)
        .output()
        .unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let probed = dom.split_once("data-probed=\"").and_then(|(_, rest)| rest.split_once('"'));
    let (probed, _) = probed.unwrap_or_else(|| panic!("the probe failed: {}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_slice(&base64::engine::general_purpose::STANDARD.decode(probed).unwrap()).unwrap()
}
