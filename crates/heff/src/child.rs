//! Processes that heff starts, and stops with all that they started.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process_group, setsid, test_kill_process_group};

/// As heff's first argument, makes it [`become_leader`].
pub const LEAD: &str = "--lead-session";

/// How long a process has to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);

/// The leader of a session. Unlike a mere process group, it may still read the terminal.
pub struct Child(std::process::Child);

/// Starts a session, and becomes the program that the words name. A `Command` can only do that with `unsafe`.
pub fn become_leader(words: &[OsString]) -> anyhow::Error {
    let Some((program, arguments)) = words.split_first() else { return anyhow!("{LEAD} needs a program") };
    let _ = setsid();
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::TERM));
    anyhow::Error::from(Command::new(program).args(arguments).exec())
        .context(format!("cannot run {}", program.display()))
}

impl Child {
    /// `configure` adds the program's arguments and surroundings.
    pub fn start(program: impl AsRef<OsStr>, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<Child> {
        let mut command = Command::new(std::env::current_exe()?);
        Ok(Child(configure(command.arg(LEAD).arg(program)).spawn().context("cannot start a process")?))
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().ok().flatten()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.0);
        if kill_process_group(group, Signal::TERM).is_ok() {
            let start = Instant::now();
            while (self.status().is_none() || test_kill_process_group(group).is_ok()) && start.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(5));
            }
            let _ = kill_process_group(group, Signal::KILL);
        }
        // It may not have started its session yet.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
