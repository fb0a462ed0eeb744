//! The language's conformance suite. Every case is a data file under `tests/`, or an example in the manual.
//!
//! - `accepted/NAME.hf` has watches, which must hold on every engine.
//! - `refused/NAME.hf` has `-- expect: CODE` on each line with a diagnostic, and `NAME.stderr` has their text.
//! - `programs/NAME.hf` has a `main`, with its output in `NAME.out`, and perhaps a `.in`, a `.err` and an `.exit`.
//!
//! `UPDATE=1` rewrites the `.stderr` files.

mod accepted;
mod engine;
mod extremes;
mod growth;
#[path = "../machine/mod.rs"]
mod machine;
mod manual;
mod mutations;
mod node;
mod programs;
mod random;
mod refused;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

type Outcome = Result<(), libtest_mimic::Failed>;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The files directly in a directory that have this extension, each with its stem.
fn files(directory: &str, extension: &str) -> Vec<(String, PathBuf)> {
    let entries = std::fs::read_dir(repository().join(directory)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    paths.sort();
    paths.into_iter().map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), path)).collect()
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, actual: T, expected: T) -> Outcome {
    if actual == expected { Ok(()) } else { Err(format!("{what}: expected {expected:#?}\nbut got {actual:#?}").into()) }
}

fn main() {
    let trials: [Vec<Trial>; _] = [
        accepted::trials(),
        refused::trials(),
        programs::trials(),
        manual::trials(),
        node::trials(),
        extremes::trials(),
        growth::trials(),
        random::trials(),
        mutations::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
