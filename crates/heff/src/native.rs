//! From a file to an executable. If nothing that it was made from has changed, nothing is checked or linked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use heff_build::cache;
use heff_build::native::{Options, Provider};
use heff_build::toolchain::Toolchain;
use heff_elab::Program;
use heff_resolve::{Platform, Sources};
use heff_testing::Harness;
use heff_workspace::{Library, Workspace};

use crate::foreign;
use crate::lower::{self, Backend};

pub const C: Backend = Backend {
    platform: Platform::C,
    extension: "provider.c",
    provides: heff_backend_c::provides,
    described: foreign::provider,
    unrolls: false,
};

/// What else decides what a build gives.
const ENVIRONMENT: [&str; 5] = ["HEFF_CC", "HEFF_CFLAGS", "HEFF_LIB", "HEFF_MODCACHE", "PATH"];

#[derive(Debug)]
pub struct Request<'a> {
    pub file: &'a Path,
    /// The definition to run.
    pub entry: &'a str,
    /// Whether loops spend fuel.
    pub fuel: bool,
    pub options: Options,
}

/// What a `build.hf` tells the C compiler.
pub fn options_of(workspace: &Workspace, build: &heff_project::Build) -> Options {
    let from_root = |directories: &[PathBuf]| directories.iter().map(|path| workspace.root.join(path)).collect();
    Options { include_dirs: from_root(&build.include_dirs), lib_dirs: from_root(&build.lib_dirs), ..Options::default() }
}

/// All that the C compiler needs.
pub struct Code {
    pub program: heff_ir::flat::Program,
    pub providers: Vec<Provider>,
    /// The request's, with the libraries that the program's modules ask for.
    pub options: Options,
    warned: bool,
}

pub fn lower(request: &Request, workspace: &Workspace, sources: &Sources) -> Result<Code> {
    Program::with(sources, |program| {
        let lowered = lower::entry(
            program,
            workspace,
            request.entry,
            request.fuel,
            &Backend { unrolls: request.options.release, ..C },
        )?;
        let mut options = request.options.clone();
        foreign::add_links(program, &mut options)?;
        let providers = lowered.providers.into_iter().map(|(module, source)| Provider { module, source }).collect();
        Ok(Code { program: lowered.program, providers, options, warned: lowered.warned })
    })
}

/// Gives the executable's path, which is in a cache. Diagnostics go to standard error.
pub fn executable(request: &Request) -> Result<PathBuf> {
    let workspace = Workspace::around(request.file)?;
    let directory = cache_directory(&workspace);
    let record = directory.join("builds").join(identity(request, &directory)?);
    if let Some(executable) = unchanged(&record) {
        return Ok(executable);
    }
    let sources = workspace.load(&[request.file.to_owned()])?;
    let inputs = inputs(&workspace, &sources);
    let lowered = lower(request, &workspace, &sources)?;
    let executable = heff_build::native::compile(&lowered.program, &lowered.providers, &lowered.options, &directory)?;
    // Warnings are said each time, and a provider's own headers and libraries are the C driver's to watch.
    if !lowered.warned && request.options.include_dirs.is_empty() && request.options.lib_dirs.is_empty() {
        let text = serde_json::json!([executable.to_str(), inputs]).to_string();
        cache::ensure_text(&record, &text)?;
    }
    Ok(executable)
}

pub fn cache_directory(workspace: &Workspace) -> PathBuf {
    let own = workspace.root.join(".heff/cache");
    if workspace.is_project { own } else { cache::shared_directory(&own) }
}

/// The executable that runs a module's tests or benchmarks.
pub fn harnessed(program: Program, workspace: &Workspace, harness: &Harness, options: &Options) -> Result<PathBuf> {
    let entry = program.entry(harness.main).map_err(|diagnostic| anyhow::anyhow!(diagnostic.message))?;
    let (providers, _) = lower::providers(program, workspace, &entry.effects, &C)?;
    let code = heff_opt::optimise(harness, &[heff_opt::Root::Run(entry.run)]);
    let providers: Vec<_> = providers.into_iter().map(|(module, source)| Provider { module, source }).collect();
    heff_build::native::compile(&code, &providers, options, &cache_directory(workspace))
}

/// A name for this build by this heff and this C compiler.
fn identity(request: &Request, directory: &Path) -> Result<String> {
    let heff = std::env::current_exe().and_then(std::fs::metadata).context("cannot find heff's own executable")?;
    let variables = ENVIRONMENT.map(std::env::var_os);
    let compiler = Toolchain::find(&cache::shared_directory(directory)).ok().map(|found| found.identity());
    Ok(cache::key([format!(
        "{request:?} {:?} {:?} {} {variables:?} {compiler:?}",
        std::env::current_dir(),
        heff.modified(),
        heff.len()
    )]))
}

/// A hash of a file's contents, or an empty text if there is no such file.
fn fingerprint(path: &Path) -> String {
    std::fs::read(path).map(|bytes| cache::key([bytes])).unwrap_or_default()
}

/// Each file that the build read or looked for, with its fingerprint from no later than it was read.
fn inputs(workspace: &Workspace, sources: &Sources) -> Vec<(Option<String>, String)> {
    let manifests =
        workspace.root.ancestors().flat_map(|directory| ["package.hf", "heff.sum"].map(|name| directory.join(name)));
    let packages = workspace.packages().into_iter().flatten().map(|(_, package)| package.directory.join("package.hf"));
    let mut inputs: Vec<_> = manifests.chain(packages).map(|path| (fingerprint(&path), path)).collect();
    for source in &sources.files {
        let path = PathBuf::from(&source.path);
        let rivals =
            workspace.places_of(&source.name).into_iter().filter(|place| workspace.shown(place) != source.path);
        inputs.extend(rivals.map(|place| (fingerprint(&place), place)));
        if source.origin != heff_resolve::Origin::Library || matches!(workspace.library, Library::Directory(_)) {
            let provider = path.with_extension(C.extension);
            inputs.push((fingerprint(&provider), provider));
            inputs.push((cache::key([source.parsed.text()]), path));
        }
    }
    inputs.into_iter().map(|(fingerprint, path)| (path.into_os_string().into_string().ok(), fingerprint)).collect()
}

fn unchanged(record: &Path) -> Option<PathBuf> {
    let (executable, inputs): (PathBuf, Vec<(PathBuf, String)>) =
        serde_json::from_slice(&std::fs::read(record).ok()?).ok()?;
    (cache::is_whole(&executable) && inputs.iter().all(|(path, known)| fingerprint(path) == *known))
        .then_some(executable)
}
