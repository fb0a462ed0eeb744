//! Whole programs. A comment may bound their allocations, `-- allocations: 20`, or give C flags, `-- flags: -DX`.

use std::path::Path;
use std::process::Stdio;

use libtest_mimic::Trial;

use crate::engine::{Native, Ran};
use crate::{Outcome, files, node, same};

pub fn trials() -> Vec<Trial> {
    let trial = |(name, path): (String, std::path::PathBuf)| {
        let has_domains = std::fs::read_to_string(&path).is_ok_and(|source| source.contains("import std.domain"));
        Native::ALL.into_iter().chain(has_domains.then_some(Native::Threaded)).map(move |engine| {
            let path = path.clone();
            Trial::test(format!("programs::{name}::{}", engine.name()), move || behaves(&path, engine))
        })
    };
    let in_node = |(name, path): (String, std::path::PathBuf)| {
        Trial::test(format!("programs::{name}::node"), move || as_expected(&path, &node::run(&path, input_of(&path))?))
            .with_ignored_flag(*node::IS_MISSING)
    };
    let programs = files("tests/programs", "hf");
    let portable = programs.iter().filter(|(_, path)| node::can_run(path)).cloned();
    programs.iter().cloned().flat_map(trial).chain(portable.map(in_node)).collect()
}

fn input_of(path: &Path) -> Stdio {
    std::fs::File::open(path.with_extension("in")).map_or(Stdio::null(), Stdio::from)
}

fn as_expected(path: &Path, ran: &Ran) -> Outcome {
    let beside = |extension| std::fs::read_to_string(path.with_extension(extension)).unwrap_or_default();
    same("standard error", &ran.err, &beside("err"))?;
    same("standard output", &ran.out, &beside("out"))?;
    same("status", ran.status, Some(beside("exit").trim().parse().unwrap_or(0)))
}

fn behaves(path: &Path, engine: Native) -> Outcome {
    let source = std::fs::read_to_string(path)?;
    let setting = |name: &str| source.lines().find_map(|line| line.strip_prefix(&format!("-- {name}: ")));
    // It may write files, so it runs in a directory of its own.
    let directory = tempfile::tempdir()?;
    let copy = directory.path().join(path.file_name().unwrap());
    for extension in ["hf", "provider.c"].into_iter().filter(|extension| path.with_extension(extension).exists()) {
        std::fs::copy(path.with_extension(extension), copy.with_extension(extension))?;
    }
    let ran = engine.run(&copy, input_of(path), setting("flags").unwrap_or_default());
    as_expected(path, &ran)?;
    if engine == Native::Sanitised && ran.status == Some(0) {
        let (made, left) = ran.counts.ok_or("the objects were not counted")?;
        same("objects left", left, 0)?;
        let most = setting("allocations").map_or(Ok(u64::MAX), str::parse)?;
        same(&format!("{made} allocations are at most {most}"), made <= most, true)?;
    }
    Ok(())
}
