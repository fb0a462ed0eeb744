//! Whole programs. A comment may bound their allocations, `-- allocations: 20`, or give C flags, `-- flags: -DX`.

use std::path::Path;
use std::process::Stdio;

use libtest_mimic::Trial;

use crate::engine::Native;
use crate::{Outcome, files, same};

pub fn trials() -> Vec<Trial> {
    let trial = |(name, path): (String, std::path::PathBuf)| {
        let has_domains = std::fs::read_to_string(&path).is_ok_and(|source| source.contains("import std.domain"));
        Native::ALL.into_iter().chain(has_domains.then_some(Native::Threaded)).map(move |engine| {
            let path = path.clone();
            Trial::test(format!("programs::{name}::{}", engine.name()), move || behaves(&path, engine))
        })
    };
    files("tests/programs", "hf").into_iter().flat_map(trial).collect()
}

fn behaves(path: &Path, engine: Native) -> Outcome {
    let source = std::fs::read_to_string(path)?;
    let setting = |name: &str| source.lines().find_map(|line| line.strip_prefix(&format!("-- {name}: ")));
    let beside = |extension| std::fs::read_to_string(path.with_extension(extension)).unwrap_or_default();
    let input = std::fs::File::open(path.with_extension("in")).map_or(Stdio::null(), Stdio::from);
    // It may write files, so it runs in a directory of its own.
    let directory = tempfile::tempdir()?;
    let copy = directory.path().join(path.file_name().unwrap());
    for extension in ["hf", "provider.c"].into_iter().filter(|extension| path.with_extension(extension).exists()) {
        std::fs::copy(path.with_extension(extension), copy.with_extension(extension))?;
    }
    let ran = engine.run(&copy, input, setting("flags").unwrap_or_default());
    same("standard error", &ran.err, &beside("err"))?;
    same("standard output", &ran.out, &beside("out"))?;
    same("status", ran.status, Some(beside("exit").trim().parse().unwrap_or(0)))?;
    if engine == Native::Sanitised && ran.status == Some(0) {
        let (made, left) = ran.counts.ok_or("the objects were not counted")?;
        same("objects left", left, 0)?;
        let most = setting("allocations").map_or(Ok(u64::MAX), str::parse)?;
        same(&format!("{made} allocations are at most {most}"), made <= most, true)?;
    }
    Ok(())
}
