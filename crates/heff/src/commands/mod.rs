//! The commands, a file each.

mod check;
mod explain;
mod type_at;

use std::process::ExitCode;

/// A pure functional language with effect handlers, and its whole toolchain.
#[derive(clap::Parser)]
#[command(name = "heff", version, infer_long_args = true)]
pub enum Command {
    /// Print a file's interface and its errors
    Check(check::Check),
    /// Print the type checker's trace
    Explain(explain::Explain),
    /// Print what the name at each offset is, and its type
    TypeAt(type_at::TypeAt),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Command::Check(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::TypeAt(command) => command.run(),
        }
    }
}
