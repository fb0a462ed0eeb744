//! Files whose watches hold in the interpreter, and in compiled code too.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::engine::{Native, heff, text};
use crate::{Outcome, files, node, same};

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![];
    for (name, path) in files("tests/accepted", "hf") {
        let copy = path.clone();
        trials.extend(on_engines(&format!("accepted::{name}"), &Native::ALL, move |check| check(&copy)));
        trials.push(Trial::test(format!("accepted::{name}::interpreter"), move || interpreted(&path)));
    }
    trials
}

/// Whether a file's watches hold in some compiled code.
pub type Check<'a> = &'a dyn Fn(&Path) -> Outcome;

/// A trial for each of these engines and for Node, in which `with_file` gives the check a file.
pub fn on_engines(
    name: &str,
    engines: &[Native],
    with_file: impl Fn(Check) -> Outcome + Clone + Send + 'static,
) -> Vec<Trial> {
    let native = |&engine: &Native| {
        let with_file = with_file.clone();
        Trial::test(format!("{name}::{}", engine.name()), move || with_file(&|path| compiled(path, engine)))
    };
    let mut trials: Vec<Trial> = engines.iter().map(native).collect();
    trials.push(Trial::test(format!("{name}::node"), move || with_file(&in_node)).with_ignored_flag(*node::IS_MISSING));
    trials
}

/// The file has no diagnostic, and its watches and doc tests hold.
pub fn interpreted(path: &Path) -> Outcome {
    let output = heff(path.parent().unwrap()).arg("test").arg(path.file_name().unwrap()).output()?;
    if output.status.success() && output.stderr.is_empty() {
        Ok(())
    } else {
        Err((text(&output.stderr) + &text(&output.stdout)).into())
    }
}

/// A directory with the file's neighbours, and a copy of it whose `broken` lists the lines of the watches that fail.
fn with_comparisons(path: &Path) -> Result<TempDir, libtest_mimic::Failed> {
    let (directory, home) = (TempDir::new()?, path.parent().unwrap());
    for neighbour in heff_workspace::source_files(home)? {
        let copy = directory.path().join(neighbour.strip_prefix(home)?);
        std::fs::create_dir_all(copy.parent().unwrap())?;
        std::fs::copy(neighbour, copy)?;
    }
    let parsed = heff_syntax::Parsed::new(std::fs::read_to_string(path)?);
    let (source, lines) = (parsed.text(), heff_base::Lines::new(parsed.text()));
    let compare = |example: &heff_syntax::ast::Example| {
        let (expression, expected) = (&source[example.expression.span.range()], example.expectation?.text);
        Some(format!("if ({expression}) == ({expected}) then \"\" else \"{} \"", lines.position(example.span.start).0))
    };
    let comparisons: Vec<_> = parsed.file().examples.iter().filter_map(compare).collect();
    same("has watches", !comparisons.is_empty(), true)?;
    let copy = format!("{source}\nbroken : String\nbroken = joinWith \"\"\n  [ {}\n  ]\n", comparisons.join("\n  , "));
    std::fs::write(directory.path().join(path.file_name().unwrap()), copy)?;
    Ok(directory)
}

/// The directory, and in it a program that prints `broken`.
pub fn program(path: &Path) -> Result<(TempDir, PathBuf), libtest_mimic::Failed> {
    let (directory, name) = (with_comparisons(path)?, path.file_stem().unwrap().to_str().unwrap());
    let entry = directory.path().join("entry.hf");
    let imports = format!("import co\nimport std.io\nimport {name} as Case");
    std::fs::write(&entry, format!("module entry\n\n{imports}\n\nmain : Co stdio Unit\nmain = print Case.broken\n"))?;
    Ok((directory, entry))
}

fn in_node(path: &Path) -> Outcome {
    let (_directory, entry) = program(path)?;
    let ran = node::run(&entry, Stdio::null())?;
    same("errors", ran.err.as_str(), "")?;
    same("the lines of the watches that fail", ran.out.as_str(), "\n")
}

fn compiled(path: &Path, engine: Native) -> Outcome {
    let (_directory, entry) = program(path)?;
    let ran = engine.run(&entry, Stdio::null(), "");
    same("errors", ran.err.as_str(), "")?;
    same("the lines of the watches that fail", ran.out.as_str(), "\n")?;
    same("objects left", ran.counts.map(|(_, left)| left), (engine != Native::Release).then_some(0))
}
