//! Finding the C compiler.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cache;

#[derive(Clone, Debug)]
pub struct Toolchain {
    program: PathBuf,
    /// What comes before any flag, as `cc` does for zig.
    words: Vec<String>,
}

const NO_COMPILER: &str = "no C compiler was found. Install zig with `pip install ziglang` (or from \
    https://ziglang.org/download), or install your system's gcc or clang, or name a compiler in HEFF_CC";

impl Toolchain {
    /// `HEFF_CC`, else zig, else `cc`.
    pub fn find(cache: &Path) -> Result<Toolchain> {
        if let Some(named) = env::var("HEFF_CC").ok().filter(|named| !named.trim().is_empty()) {
            return Toolchain::named(&named)
                .with_context(|| format!("HEFF_CC is `{named}`, but there is no such program"));
        }
        Toolchain::zig(cache).or_else(|| Toolchain::named("cc")).context(NO_COMPILER)
    }

    /// A program, whose path may have spaces, or a program and its first arguments.
    pub fn named(command: &str) -> Option<Toolchain> {
        if let Ok(program) = which::which(command) {
            return Some(Toolchain { program, words: vec![] });
        }
        let mut words = command.split_whitespace().map(String::from);
        Some(Toolchain { program: which::which(words.next()?).ok()?, words: words.collect() })
    }

    pub fn zig(cache: &Path) -> Option<Toolchain> {
        let in_python = || {
            let packages = python_packages(cache)?;
            packages.lines().map(|directory| Path::new(directory).join("ziglang/zig")).find(|zig| zig.is_file())
        };
        Some(Toolchain { program: which::which("zig").ok().or_else(in_python)?, words: vec!["cc".into()] })
    }

    pub fn is_zig(&self) -> bool {
        self.words.last().is_some_and(|word| word == "cc")
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.words);
        command
    }

    /// The clang that zig runs, for C that needs no C library. `zig cc` looks for that library at each call, which
    /// takes half as long again.
    pub fn bare_clang(&self) -> Option<Toolchain> {
        let headers = self.program.canonicalize().ok()?.with_file_name("lib").join("include");
        let words = ["clang", "-ffreestanding", "-fPIE", "-isystem", headers.to_str()?].map(String::from).into();
        let is_there = cfg!(target_os = "linux") && self.is_zig() && headers.join("stdint.h").is_file();
        is_there.then(|| Toolchain { program: self.program.clone(), words })
    }

    /// Text that changes when the compiler does.
    pub fn identity(&self) -> String {
        format!("{:?} {}", self.words, stamp(&self.program))
    }
}

/// A file's path, size and time of change.
pub fn stamp(path: &Path) -> String {
    let metadata = path.metadata().ok();
    format!("{path:?} {:?}", metadata.map(|metadata| (metadata.len(), metadata.modified().ok())))
}

/// The directories that Python looks for packages in, one a line. Each Python is asked only once.
fn python_packages(cache: &Path) -> Option<String> {
    let python = which::which("python3").ok()?;
    let answer = cache.join("python").join(cache::key([stamp(&python)]));
    let ask = |draft: &Path| {
        let script = "import site; print(site.getusersitepackages(), *site.getsitepackages(), sep='\\n')";
        let output = Command::new(&python).args(["-I", "-c", script]).output()?;
        Ok(std::fs::write(draft, output.stdout)?)
    };
    cache::ensure(&answer, ask).ok()?;
    std::fs::read_to_string(answer).ok()
}
