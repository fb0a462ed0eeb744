//! On Windows a child is a plain process. No native program is built there, so it is heff itself.

use std::ffi::OsStr;
use std::io;
use std::process::{Command, ExitCode};

use super::Child;

pub(super) fn command(program: &OsStr) -> io::Result<Command> {
    Ok(Command::new(program))
}

pub(super) fn stop_descendants(_: &mut Child) {}

pub fn replace_with(command: &mut Command) -> io::Result<ExitCode> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
