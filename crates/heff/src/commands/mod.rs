//! The commands, a file each. The help, the completions and the app are all made from this table.

mod about;
mod bench;
mod build;
mod check;
mod compile;
mod dev;
mod doc;
mod explain;
mod fmt;
mod get;
mod init;
mod lsp;
mod promote;
mod publish;
pub mod run;
mod test;
mod type_at;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A pure functional language with effect handlers, and its whole toolchain.
#[derive(Parser)]
#[command(name = "heff", version, infer_long_args = true, args_override_self = true, disable_help_subcommand = true)]
pub enum Command {
    /// Make a project: a module, a program and a test
    Init(init::Init),
    /// Check src/, and build every program into .heff/bin/
    Build(build::Build),
    /// Build the project to run fastest, into ~/.heff/bin/
    Install(build::Install),
    /// Fetch the packages required; with PATH, require it first
    Get(get::Get),
    /// Check the project, tag it vVERSION, and push the tag
    Publish(publish::Publish),
    /// Build and run the project, again at each change
    Dev(dev::Dev),
    /// Format files in place
    Fmt(fmt::Fmt),
    /// Build and run a file's main
    Run(run::Run),
    /// Print a file's interface and its errors
    Check(check::Check),
    /// Check doc tests and watches, and run tests
    Test(test::Test),
    /// Run benchmarks
    Bench(bench::Bench),
    /// Write each module's reference page
    Doc(doc::Doc),
    /// Write each doc test's and watch's value as its expectation
    Promote(promote::Promote),
    /// Compile a file to page, esm or c
    Compile(compile::Compile),
    /// Print the type checker's trace
    Explain(explain::Explain),
    /// Print what the name at each offset is, and its type
    TypeAt(type_at::TypeAt),
    /// Run the language server on stdin and stdout
    Lsp(lsp::Lsp),
    /// Print heff's version
    Version,
    /// List the commands, or one command's flags
    Help(about::Help),
    /// Print a shell's completions, and its function for heff's app
    Completions(about::Completions),
}

impl Command {
    pub fn table() -> clap::Command {
        let mut table = Command::command();
        table.build();
        table
    }

    /// The command that the words after `heff` give.
    pub fn of(words: &[OsString]) -> Result<Command, clap::Error> {
        let mut words = words.to_vec();
        // Flags may stand before the command too.
        if words.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"))
            && let Some(at) = words.iter().position(|word| word.to_str().is_some_and(Command::has_subcommand))
        {
            words[..=at].rotate_right(1);
        }
        Command::try_parse_from(["heff".into()].into_iter().chain(run::with_program_arguments_last(words)))
    }

    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Command::Init(command) => command.run(),
            Command::Build(command) => command.run(),
            Command::Install(command) => command.run(),
            Command::Get(command) => command.run(),
            Command::Publish(command) => command.run(),
            Command::Dev(command) => command.run(),
            Command::Fmt(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Test(command) => command.run(),
            Command::Bench(command) => command.run(),
            Command::Doc(command) => command.run(),
            Command::Promote(command) => command.run(),
            Command::Compile(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::TypeAt(command) => command.run(),
            Command::Lsp(command) => command.run(),
            Command::Version => about::version(),
            Command::Help(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}
