//! `include_dir!` does not tell Cargo what it embeds.

fn main() {
    for folder in ["agents", "prompts", "docker", "data"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
