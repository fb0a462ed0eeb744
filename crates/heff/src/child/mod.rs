//! Processes that heff starts, and stops with all that they started.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsStr;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
pub use system::replace_with;
#[cfg(unix)]
pub use system::{LEAD, become_leader};

pub struct Child(std::process::Child);

impl Child {
    /// `configure` adds the program's arguments and surroundings.
    pub fn start(program: impl AsRef<OsStr>, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<Child> {
        Ok(Child(configure(&mut system::command(program.as_ref())?).spawn().context("cannot start a process")?))
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().ok().flatten()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        system::stop_descendants(self);
        // It may not have started its session yet.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
