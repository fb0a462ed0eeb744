//! On Unix a child leads a session. Unlike a mere process group, that may still read the terminal.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use rustix::process::{Pid, Signal, kill_process_group, setsid, test_kill_process_group};

use super::Child;

/// As heff's first argument, makes it [`become_leader`].
pub const LEAD: &str = "--lead-session";

/// How long a process has to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);

pub(super) fn command(program: &OsStr) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(LEAD).arg(program);
    Ok(command)
}

/// Starts a session, and becomes the program that the words name. A `Command` can only do that with `unsafe`.
pub fn become_leader(words: &[OsString]) -> anyhow::Error {
    let Some((program, arguments)) = words.split_first() else { return anyhow!("{LEAD} needs a program") };
    let _ = setsid();
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::TERM));
    anyhow::Error::from(Command::new(program).args(arguments).exec())
        .context(format!("cannot run {}", program.display()))
}

pub(super) fn stop_descendants(child: &mut Child) {
    let group = Pid::from_child(&child.0);
    if kill_process_group(group, Signal::TERM).is_ok() {
        let start = Instant::now();
        while (child.status().is_none() || test_kill_process_group(group).is_ok()) && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// The program takes heff's place, so that signals and the exit status are its own.
pub fn replace_with(command: &mut Command) -> io::Result<ExitCode> {
    Err(command.exec())
}
