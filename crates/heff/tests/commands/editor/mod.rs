//! `heff lsp`, through its protocol.

mod background;
mod client;
mod disk;
mod neovim;
mod protocol;
mod questions;
mod typing;

use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

/// The project `shop`, with these files.
fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let package = r#"package = { module = "example.org/shop", heff = "0.1.0" }"#;
    sandbox.write("package.hf", &format!("import manifest\n\npackage : Package\n{package}\n"));
    files.iter().for_each(|(file, text)| sandbox.write(file, text));
    sandbox
}
