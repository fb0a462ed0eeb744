//! The commands, a file each.

mod check;
mod doc;
mod explain;
mod promote;
mod test;
mod type_at;

use std::process::ExitCode;

/// A pure functional language with effect handlers, and its whole toolchain.
#[derive(clap::Parser)]
#[command(name = "heff", version, infer_long_args = true)]
pub enum Command {
    /// Print a file's interface and its errors
    Check(check::Check),
    /// Check doc tests and watches, and run tests
    Test(test::Test),
    /// Write each module's reference page
    Doc(doc::Doc),
    /// Write each doc test's and watch's value as its expectation
    Promote(promote::Promote),
    /// Print the type checker's trace
    Explain(explain::Explain),
    /// Print what the name at each offset is, and its type
    TypeAt(type_at::TypeAt),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Command::Check(command) => command.run(),
            Command::Test(command) => command.run(),
            Command::Doc(command) => command.run(),
            Command::Promote(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::TypeAt(command) => command.run(),
        }
    }
}
