//! `heff lsp`

use std::process::ExitCode;

use heff_base::Diagnostic;
use heff_elab::Program;
use heff_project::{Backend, Build};
use heff_resolve::ModuleId;
use heff_workspace::Workspace;

use crate::{javascript, lower, native};

#[derive(clap::Args)]
pub struct Lsp {
    /// Changes nothing; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        heff_lsp::serve(heff_lsp::Toolchain { check_build, stack_size: crate::STACK_SIZE })
    }
}

/// What `heff build` would say of an app, beyond the errors of its modules.
fn check_build(program: Program, workspace: &Workspace, root: ModuleId, build: &Build) -> Vec<(ModuleId, Diagnostic)> {
    let backend = if build.backend == Backend::Page { &javascript::JAVASCRIPT } else { &native::C };
    let module = &program.modules()[root];
    let mut found =
        backend.platform.misplaced_imports(program.modules(), root, &|name| workspace.library.is_only_for_c(name));
    let refusal = match module.find(&build.run) {
        None => {
            let claim = module.file().claim.map(|claim| claim.name.span).unwrap_or_default();
            Some(Diagnostic::new("E0360", claim, format!("there is no `{}` to run", build.run)))
        }
        // A provider is missing only because of those imports, and a broken signature has its own message.
        Some(main) if !found.is_empty() || program.has_broken_signature(main) => None,
        Some(main) => lower::start(program, workspace, main, backend).map_or_else(
            |error| Some(Diagnostic::new("E0361", program.modules()[main].name.span, format!("{error:#}"))),
            Result::err,
        ),
    };
    found.extend(refusal.map(|diagnostic| (root, diagnostic)));
    for (id, warnings) in if build.fuel { vec![] } else { lower::limits(program, root) } {
        found.extend(warnings.into_iter().map(|warning| (id, warning)));
    }
    found
}
