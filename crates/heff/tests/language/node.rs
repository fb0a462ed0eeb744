//! The JavaScript engine: a program is compiled as a page, with a library whose `std.io` works in Node.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};
use tempfile::TempDir;

use crate::engine::{Ran, heff, text};
use crate::{files, machine, repository, same};

/// A failure is reported as a C program's is.
const RUNNER: &str = "process.on('uncaughtException', (error) => { console.error(error.message); process.exit(1); });
    require(process.argv[1]);";

/// A program that mentions one of these, in an import or in a comment, is not run here.
const ONLY_C: [&str; 6] =
    ["import std.file", "import std.process", "import std.net", "import std.http", "import ffi", "-- only: C"];

pub static IS_MISSING: LazyLock<bool> = LazyLock::new(|| !machine::has(&["node"]));

pub fn can_run(path: &Path) -> bool {
    let source = std::fs::read_to_string(path).unwrap_or_default();
    !path.with_extension("provider.c").exists() && ONLY_C.iter().all(|words| !source.contains(words))
}

fn library_with_io(directory: &Path) -> Result<PathBuf, Failed> {
    let (original, library) = (repository().join("lib"), directory.join("lib"));
    for file in heff_workspace::Library::Directory(original.clone()).files() {
        std::fs::create_dir_all(library.join(&file).parent().unwrap())?;
        std::fs::copy(original.join(&file), library.join(&file))?;
    }
    std::fs::copy(repository().join("tests/javascript/io.provider.js"), library.join("std/io.provider.js"))?;
    Ok(library)
}

pub fn run(file: &Path, input: Stdio) -> Result<Ran, Failed> {
    let directory = TempDir::new()?;
    let script = directory.path().join("page.cjs");
    let mut compile = heff(file.parent().unwrap());
    compile.args(["compile", "--backend=page"]).arg(file.file_name().unwrap()).arg(&script);
    same(
        "diagnostics",
        text(&compile.env("HEFF_LIB", library_with_io(directory.path())?).output()?.stderr).as_str(),
        "",
    )?;
    let output = Command::new("node").args(["--eval", RUNNER]).arg(script).stdin(input).output()?;
    Ok(Ran { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr), counts: None })
}

/// The library's properties, and each test file of `tests/javascript`.
pub fn trials() -> Vec<Trial> {
    let test_file = |(name, path): (String, PathBuf)| {
        Trial::test(format!("javascript::{name}"), move || {
            let mut command = Command::new("node");
            let output = command.arg(path).env("HEFF", env!("CARGO_BIN_EXE_heff")).env_remove("HEFF_LIB").output()?;
            if output.status.success() { Ok(()) } else { Err((text(&output.stdout) + &text(&output.stderr)).into()) }
        })
    };
    let library = Trial::test("javascript::library", || {
        let ran = run(&repository().join("tests/library/compiled.hf"), Stdio::null())?;
        same("the report", (ran.out + &ran.err).as_str(), "all passed\n")
    });
    let is_equipped = machine::has(&["chromium", "curl", repository().join("node_modules/.bin/tsc").to_str().unwrap()]);
    let files =
        files("tests/javascript", "mjs").into_iter().map(|file| test_file(file).with_ignored_flag(!is_equipped));
    files.chain([library.with_ignored_flag(*IS_MISSING)]).collect()
}
