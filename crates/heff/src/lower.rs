//! From a checked program to first-order code and its providers, for any back end.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use heff_base::{Diagnostic, Span};
use heff_elab::{Effect, Entry, Occurrence, Program, Referent, Watch};
use heff_ir::{Host, flat};
use heff_opt::Root;
use heff_resolve::{DefinitionId, ModuleId, Platform};
use heff_workspace::Workspace;

use crate::report::{self, Findings};

/// What a back end says about providers.
pub struct Backend {
    pub platform: Platform,
    /// What follows a module's name in that of its provider, such as `provider.c`.
    pub extension: &'static str,
    /// Whether a provider's source has this operation.
    pub provides: fn(&str, &Host) -> bool,
    /// What it adds to a module's provider by itself.
    pub described: fn(Program, ModuleId, &[Effect]) -> Result<String>,
    /// Whether speed is worth more code.
    pub unrolls: bool,
}

pub struct Lowered {
    pub program: flat::Program,
    /// Each module with a provider, and the provider's source.
    pub providers: Vec<(String, String)>,
    pub effects: Vec<Effect>,
    /// Whether there were warnings, which have been printed.
    pub warned: bool,
}

/// Checks the program and prints what is wrong with it. Says whether there were warnings.
pub fn check(program: Program, workspace: &Workspace, fuel: bool, backend: &Backend) -> Result<bool> {
    let mut findings = report::check(program, 1, true);
    findings.add_misplaced_imports(program, workspace, ModuleId(0), backend.platform);
    findings.print();
    if findings.has_errors() {
        bail!("{} cannot be built, because of the errors above", program.modules()[ModuleId(0)].source.path);
    }
    Ok(!findings.0.is_empty() | (!fuel && warn_of_limits(program)))
}

/// A warning at each use of `limited` that `root` reaches, for a program that is built without fuel.
pub fn limits(program: Program, root: ModuleId) -> Vec<(ModuleId, Vec<Diagnostic>)> {
    let Some(limited) = program.modules().in_library("std.fuel", "limited") else { return vec![] };
    let warning = |occurrence: &Occurrence| {
        Diagnostic::new("W0390", occurrence.span, "`limited` cannot stop a pure loop in a program built without fuel")
            .note("only operations count against the limit; build with `--fuel`, or `fuel = True` in build.hf")
    };
    let mut found = vec![];
    for module in program.modules().reached(&[root], |_| true) {
        if module.imports.iter().any(|import| import.module == Some(limited.module)) {
            let has_it = |span: Span| module.text()[span.range()].contains("limited");
            let mut uses = program.observe_where(module.id, has_it, Watch::default()).occurrences;
            uses.retain(|occurrence| occurrence.referent == Referent::Global(limited));
            found.extend((!uses.is_empty()).then(|| (module.id, uses.iter().map(warning).collect())));
        }
    }
    found
}

fn warn_of_limits(program: Program) -> bool {
    let found = limits(program, ModuleId(0)).into_iter().map(|(id, found)| (program.modules()[id].source, found));
    let findings = Findings(found.collect());
    findings.print();
    !findings.0.is_empty()
}

/// A definition under the outermost handler with its providers, or else why it cannot be run.
type Start = Result<(Entry, Vec<(String, String)>), Diagnostic>;

pub fn start(program: Program, workspace: &Workspace, id: DefinitionId, backend: &Backend) -> Result<Start> {
    let started = match program.entry(id) {
        Ok(started) => started,
        Err(diagnostic) => return Ok(Err(*diagnostic)),
    };
    let (providers, missing) = providers(program, workspace, &started.effects, backend)?;
    if missing.is_empty() {
        return Ok(Ok((started, providers)));
    }
    let (entry, span) = (program.modules()[id].name.text, program.modules()[id].name.span);
    let each: Vec<_> = missing.iter().map(|effect| format!("`{effect}` is not provided here")).collect();
    let note =
        format!("handle the effect inside `{entry}`, or write a provider for it in `MODULE.{}`", backend.extension);
    Ok(Err(Diagnostic::new("E0361", span, format!("`{entry}` cannot be run: {}", each.join("; "))).note(note)))
}

/// The code that runs the definition `entry` of the program's first module.
pub fn entry(program: Program, workspace: &Workspace, entry: &str, fuel: bool, backend: &Backend) -> Result<Lowered> {
    let warned = check(program, workspace, fuel, backend)?;
    let module = &program.modules()[ModuleId(0)];
    let Some(id) = module.find(entry) else { bail!("{} has no `{entry}` to run", module.source.path) };
    let (started, providers) = start(program, workspace, id, backend)?.map_err(|diagnostic| {
        Findings(vec![(module.source, vec![diagnostic])]).print();
        anyhow::anyhow!("{} cannot be built, because of the error above", module.source.path)
    })?;
    Ok(Lowered {
        program: optimised(program, &[Root::Run(started.run)], fuel, backend),
        providers,
        effects: started.effects,
        warned,
    })
}

pub fn optimised(checked: Program, roots: &[Root], fuel: bool, backend: &Backend) -> flat::Program {
    let mut program = heff_opt::optimise(&checked, roots);
    if backend.unrolls {
        heff_opt::unroll(&mut program);
    }
    heff_opt::tick(&mut program, fuel);
    program.private_modules = private_modules(checked, &program);
    if std::env::var_os("HEFF_PRINT_IR").is_some() {
        eprintln!("{program}");
    }
    program
}

/// The modules outside the library that no module with a provider imports, even through others.
fn private_modules(program: Program, code: &flat::Program) -> BTreeSet<String> {
    let (modules, hosts) = (program.modules(), heff_backend_c::hosts(code));
    let provided = modules.all().iter().filter(|module| hosts.iter().any(|host| host.module == module.source.name));
    let provided: Vec<ModuleId> = provided.map(|module| module.id).collect();
    let names = modules.all().iter().map(|module| module.source.name.clone());
    let mut private: BTreeSet<String> = names.filter(|name| modules.library(name).is_none()).collect();
    for module in modules.reached(&provided, |_| true) {
        private.remove(&module.source.name);
    }
    private
}

/// Modules with the sources of their providers, and the effects that have none.
type Provided = (Vec<(String, String)>, Vec<String>);

pub fn providers(program: Program, workspace: &Workspace, effects: &[Effect], backend: &Backend) -> Result<Provided> {
    let (mut providers, mut missing) = (vec![], vec![]);
    for effect in effects.iter().filter(|effect| !effect.operations.is_empty()) {
        let module = program.modules()[effect.module].source;
        let source = workspace.beside(module, backend.extension)?.unwrap_or_default();
        let source = source + &(backend.described)(program, effect.module, effects)?;
        if !effect.operations.iter().all(|host| (backend.provides)(&source, host)) {
            missing.push(effect.name.clone());
        } else if providers.iter().all(|(name, _)| *name != module.name) {
            providers.push((module.name.clone(), source));
        }
    }
    Ok((providers, missing))
}
