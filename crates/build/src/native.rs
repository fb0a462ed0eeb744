//! From flat IR to an executable, compiling only the C that has not been compiled before.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use heff_backend_c::{Features, HEADERS, RUNTIME, Unit};
use heff_ir::flat::Program;
use rayon::prelude::*;

use crate::cache;
use crate::toolchain::{Toolchain, stamp};

pub use heff_backend_c::Provider;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Quick to run, where the default is quick to build.
    pub release: bool,
    /// The compiler to use, if not the one that [`Toolchain::find`] gives.
    pub toolchain: Option<Toolchain>,
    /// A triple to cross-compile for, which needs zig.
    pub target: Option<String>,
    /// For compiling and linking, before those of `HEFF_CFLAGS`.
    pub flags: Vec<String>,
    /// Where providers find their own headers and libraries.
    pub include_dirs: Vec<PathBuf>,
    pub lib_dirs: Vec<PathBuf>,
    /// For linking only.
    pub libraries: Vec<String>,
}

/// Compiled code is wrong without these: tail calls take no stack, and float operations round one by one.
const NEEDED_FLAGS: [&str; 5] = [
    "-std=gnu11",
    "-foptimize-sibling-calls",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-Werror=implicit-function-declaration",
];

struct Compiler {
    toolchain: Toolchain,
    /// For compiling and linking.
    flags: Vec<OsString>,
    /// A hash of all that an object depends on, apart from its source and its level of optimisation.
    identity: String,
}

struct Job<'a> {
    unit: Unit,
    toolchain: &'a Toolchain,
    level: &'static [&'static str],
    /// With no extension.
    path: PathBuf,
}

/// Gives the path of the executable, which is under `cache_dir`. Providers that the program does not reach are ignored.
pub fn compile(program: &Program, providers: &[Provider], options: &Options, cache_dir: &Path) -> Result<PathBuf> {
    let shared = cache::shared_directory(cache_dir);
    let providers = Provider::reached(providers, program);
    refuse_windows(options, &providers)?;
    let features = Features::of(&providers);
    let compiler = Compiler::new(options, features, &shared)?;

    let fast: &[&str] = &["-O2"];
    let is_plain = !options.release && options.target.is_none() && options.flags.is_empty() && user_flags().is_empty();
    let bare = compiler.toolchain.bare_clang().filter(|_| is_plain);
    let toolchain = bare.as_ref().unwrap_or(&compiler.toolchain);
    let level: &[&str] = match (options.release, toolchain.is_zig()) {
        (true, _) => fast,
        // zig passes -O1 on as -O2.
        (false, true) => &["-O1", "-Xclang", "-O1"],
        (false, false) => &["-O1"],
    };
    let runtime = RUNTIME.iter().map(|(name, text)| Unit { name: name.replace(".c", ""), text: (*text).into() });
    let support = runtime.chain(providers.iter().map(|provider| provider.unit()));
    let own = heff_backend_c::emit(program, features, options.release)
        .into_iter()
        .map(|unit| compiler.job(unit, toolchain, level, cache_dir));
    let jobs: Vec<Job> =
        own.chain(support.map(|unit| compiler.job(unit, &compiler.toolchain, fast, &shared))).collect();

    let mut link: Vec<OsString> = jobs.iter().map(|job| job.file("o").into()).collect();
    link.extend(options.lib_dirs.iter().flat_map(|directory| ["-L".into(), directory.into()]));
    let libraries = providers.iter().flat_map(|provider| provider.libraries());
    link.extend(libraries.chain(options.libraries.iter().map(String::as_str)).chain(["-lm"]).map(OsString::from));
    let stamps = stamps(&options.lib_dirs);
    let key = cache::key(link.iter().map(|word| word.as_encoded_bytes()).chain([stamps.as_bytes()]));
    let executable = cache_dir.join("programs").join(key);
    cache::ensure(&executable, |draft| {
        jobs.iter().par_bridge().try_for_each(|job| compiler.compile(job))?;
        run(compiler.command().args(fast).args(&link).arg("-o").arg(draft), "link the program")
    })?;
    [cache_dir, &shared].into_iter().for_each(cache::trim);
    Ok(executable)
}

/// The runtime and the providers are written for POSIX.
fn refuse_windows(options: &Options, providers: &[&Provider]) -> Result<()> {
    if options.target.as_ref().map_or(cfg!(windows), |target| target.contains("windows")) {
        let modules = providers.iter().map(|provider| format!("`{}`", provider.module));
        let missing: Vec<_> = modules.chain(["heff's runtime".into()]).collect();
        bail!(
            "this program needs what is missing on Windows: {}. Build it for Linux, and run it in WSL",
            missing.join(", ")
        );
    }
    Ok(())
}

impl Job<'_> {
    fn file(&self, extension: &str) -> PathBuf {
        self.path.with_added_extension(extension)
    }
}

impl Compiler {
    fn new(options: &Options, features: Features, shared: &Path) -> Result<Compiler> {
        let toolchain = options.toolchain.clone().map_or_else(|| Toolchain::find(shared), Ok)?;
        let headers = shared.join("include").join(cache::key(HEADERS.iter().map(|(_, text)| text)));
        for (name, text) in HEADERS {
            cache::ensure_text(&headers.join(name), text)?;
        }
        let mut flags: Vec<OsString> =
            NEEDED_FLAGS.into_iter().chain(["-pthread", "-g0", "-fomit-frame-pointer"]).map(OsString::from).collect();
        if toolchain.is_zig() {
            // An interpreter's `case` is predicted better as a few branches than as one indirect jump.
            flags.extend(["-mllvm", "-min-jump-table-entries=48"].map(OsString::from));
        }
        flags.extend(features.macros().map(|name| format!("-D{name}").into()));
        if features.threads {
            flags.push("-ftls-model=local-exec".into());
        }
        if let Some(target) = &options.target {
            if !toolchain.is_zig() {
                bail!("building for {target} needs zig. Install it with `pip install ziglang`");
            }
            flags.extend(["-target".into(), target.into()]);
        }
        flags.extend([&headers].into_iter().chain(&options.include_dirs).flat_map(|path| ["-I".into(), path.into()]));
        flags.extend(options.flags.iter().map(OsString::from));
        flags.extend(user_flags());
        let inputs = [toolchain.identity(), stamps(&options.include_dirs)];
        let identity =
            cache::key(flags.iter().map(|flag| flag.as_encoded_bytes()).chain(inputs.iter().map(String::as_bytes)));
        Ok(Compiler { toolchain, flags, identity })
    }

    fn command(&self) -> Command {
        let mut command = self.toolchain.command();
        command.args(&self.flags);
        command
    }

    fn job<'a>(
        &self,
        unit: Unit,
        toolchain: &'a Toolchain,
        level: &'static [&'static str],
        cache_dir: &Path,
    ) -> Job<'a> {
        let key = cache::key([self.identity.as_str(), &unit.text].iter().chain(level));
        Job { path: cache_dir.join("objects").join(format!("{}-{key}", unit.name)), unit, toolchain, level }
    }

    fn compile(&self, job: &Job) -> Result<()> {
        cache::ensure(&job.file("o"), |draft| {
            let source = job.file("c");
            cache::ensure_text(&source, &job.unit.text)?;
            let mut command = job.toolchain.command();
            command.args(job.level).args(&self.flags).arg("-c").arg(&source).arg("-o").arg(draft);
            run(&mut command, &format!("compile {}", source.display()))
        })
    }
}

fn user_flags() -> Vec<OsString> {
    env::var("HEFF_CFLAGS").unwrap_or_default().split_whitespace().map(OsString::from).collect()
}

/// Text that changes when a file under these directories does.
fn stamps(directories: &[PathBuf]) -> String {
    let entries = directories.iter().flat_map(|directory| walkdir::WalkDir::new(directory).sort_by_file_name());
    let is_input = |path: &Path| path.extension().is_some_and(|extension| extension == "h" || extension == "a");
    entries.flatten().filter(|entry| is_input(entry.path())).map(|entry| stamp(entry.path())).collect()
}

fn run(command: &mut Command, task: &str) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run the C compiler, {program}"))?;
    if !output.status.success() {
        bail!("the C compiler could not {task}:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    }
    Ok(())
}
