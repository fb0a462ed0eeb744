//! From a checked program to first-order code and its providers, for any back end.

use anyhow::{Result, bail};
use heff_base::{Diagnostic, Span};
use heff_elab::{Effect, Occurrence, Program, Referent, Watch};
use heff_ir::{Host, flat};
use heff_opt::Root;
use heff_resolve::{ModuleId, Platform};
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

/// Says at each use of `limited` that it cannot stop a pure loop, and whether there is any.
fn warn_of_limits(program: Program) -> bool {
    let Some(limited) = program.modules().in_library("std.fuel", "limited") else { return false };
    let mut findings = Findings(vec![]);
    for module in program.modules().all() {
        if module.imports.iter().any(|import| import.module == Some(limited.module)) {
            let everywhere = Span { start: 0, end: u32::MAX };
            let mut uses = program.observe(module.id, everywhere, Watch::default()).occurrences;
            uses.retain(|occurrence| occurrence.referent == Referent::Global(limited));
            let warning = |occurrence: &Occurrence| {
                Diagnostic::new(
                    "W0390",
                    occurrence.span,
                    "`limited` cannot stop a pure loop in a program built without fuel",
                )
                .note("only operations count against the limit; build with `--fuel`, or `fuel = True` in build.hf")
            };
            findings.0.extend((!uses.is_empty()).then(|| (module.source, uses.iter().map(warning).collect())));
        }
    }
    findings.print();
    !findings.0.is_empty()
}

/// The code that runs the definition `entry` of the program's first module.
pub fn entry(program: Program, workspace: &Workspace, entry: &str, fuel: bool, backend: &Backend) -> Result<Lowered> {
    let warned = check(program, workspace, fuel, backend)?;
    let module = &program.modules()[ModuleId(0)];
    let Some(id) = module.find(entry) else { bail!("{} has no `{entry}` to run", module.source.path) };
    let refuse = |diagnostic: Diagnostic| {
        Findings(vec![(module.source, vec![diagnostic])]).print();
        anyhow::anyhow!("{} cannot be built, because of the error above", module.source.path)
    };
    let started = program.entry(id).map_err(|diagnostic| refuse(*diagnostic))?;
    let (providers, missing) = providers(program, workspace, &started.effects, backend)?;
    if !missing.is_empty() {
        let each: Vec<_> = missing.iter().map(|effect| format!("`{effect}` is not provided here")).collect();
        let diagnostic = Diagnostic::new(
            "E0361",
            program.modules()[id].name.span,
            format!("`{entry}` cannot be run: {}", each.join("; ")),
        );
        let note =
            format!("handle the effect inside `{entry}`, or write a provider for it in `MODULE.{}`", backend.extension);
        return Err(refuse(diagnostic.note(note)));
    }
    Ok(Lowered {
        program: optimised(program, &[Root::Run(started.run)], fuel, backend),
        providers,
        effects: started.effects,
        warned,
    })
}

pub fn optimised(program: Program, roots: &[Root], fuel: bool, backend: &Backend) -> flat::Program {
    let mut program = heff_opt::optimise(&program, roots);
    if backend.unrolls {
        heff_opt::unroll(&mut program);
    }
    heff_opt::tick(&mut program, fuel);
    if std::env::var_os("HEFF_PRINT_IR").is_some() {
        eprintln!("{program}");
    }
    program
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
