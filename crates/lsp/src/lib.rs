//! The language server: the protocol, the open documents, and the work that goes on in the background.
//!
//! One thread answers requests, in order, each from the text as it then is. Another, at a low priority, finds the
//! diagnostics and surveys whole programs. They share only the parsed files.

mod background;
mod client;
mod files;
mod library;
mod positions;
mod publish;
mod requests;
mod server;
mod uri;
mod waiting;
mod watcher;

use heff_base::Diagnostic;
use heff_elab::Program;
use heff_project::Build;
use heff_resolve::ModuleId;
use heff_workspace::Workspace;
pub use server::serve;

/// What would stop a build of the app with this main module, or warn in it, beyond the errors of its modules.
pub type CheckBuild = fn(Program, &Workspace, ModuleId, &Build) -> Vec<(ModuleId, Diagnostic)>;

/// What the command line knows and the server does not.
#[derive(Clone, Copy)]
pub struct Toolchain {
    pub check_build: CheckBuild,
    /// For the threads that check.
    pub stack_size: usize,
}
