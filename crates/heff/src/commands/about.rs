//! `heff version`, `heff help` and `heff completions`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Command;

pub fn version() -> Result<ExitCode> {
    writeln!(std::io::stdout(), "heff {}", heff_project::VERSION)?;
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Help {
    /// The command whose arguments and flags to list
    command: Option<String>,
}

impl Help {
    pub fn run(self) -> Result<ExitCode> {
        let mut table = Command::table();
        let described = match self.command {
            Some(name) => (table.find_subcommand_mut(&name))
                .with_context(|| format!("there is no command `{name}`; `heff help` lists them"))?,
            None => &mut table,
        };
        described.print_help()?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Fish,
    Bash,
    Zsh,
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will source them
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        let script = match self.shell {
            Shell::Fish => include_str!("../shell/heff.fish"),
            Shell::Bash => include_str!("../shell/heff.bash"),
            Shell::Zsh => include_str!("../shell/heff.zsh"),
        };
        std::io::stdout().write_all(script.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
