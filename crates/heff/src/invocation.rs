//! From the words on the command line to a command: directly, through the app, or as a question from a shell.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;

use crate::commands::Command;
use crate::{app, complete};

/// Whether the words are a command that only lacks something, or are no words at all.
fn is_unfinished(words: &[OsString]) -> bool {
    words.is_empty() || Command::of(words).is_err_and(|error| error.kind() == ErrorKind::MissingRequiredArgument)
}

fn as_text(words: &[OsString]) -> Vec<String> {
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

pub fn run(words: &[OsString]) -> Result<ExitCode> {
    let rest = words.get(1..).unwrap_or_default();
    // The first three are what the scripts of `heff completions` ask.
    match words.first().and_then(|first| first.to_str()) {
        Some("--complete") => {
            let mut out = std::io::stdout().lock();
            for candidate in complete::line(&Command::table(), &as_text(rest)) {
                writeln!(out, "{}", format!("{}\t{}", candidate.text, candidate.help).trim_end_matches('\t'))?;
            }
        }
        Some("--opens-app") => return Ok(u8::from(!(app::has_terminal() && is_unfinished(rest))).into()),
        Some("--choose") => {
            if let Some(chosen) = app::choose(&Command::table(), &as_text(rest))? {
                writeln!(std::io::stdout(), "{}", app::command_line(&chosen))?;
            }
        }
        #[cfg(unix)]
        Some(crate::child::LEAD) => return Err(crate::child::become_leader(rest)),
        _ if app::has_terminal() && std::io::stdout().is_terminal() && is_unfinished(words) => {
            if let Some(chosen) = app::choose(&Command::table(), &as_text(words))? {
                eprintln!("{}", app::command_line(&chosen));
                return run_command(&chosen.into_iter().map(OsString::from).collect::<Vec<_>>());
            }
        }
        _ if words.is_empty() => Command::table().print_help()?,
        _ => return run_command(words),
    }
    Ok(ExitCode::SUCCESS)
}

fn run_command(words: &[OsString]) -> Result<ExitCode> {
    match Command::of(words) {
        Ok(command) => command.run(),
        Err(usage) => {
            usage.print()?;
            Ok(u8::from(usage.use_stderr()).into())
        }
    }
}
