//! Running `git`. The user's own configuration applies, `insteadOf` and credentials included.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

/// Git in a directory, whichever repository a surrounding hook or script has chosen.
pub fn command(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).stdin(Stdio::null());
    for chosen in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
        command.env_remove(chosen);
    }
    command
}

/// What a command prints. If it fails, what it says is the error.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git; is it installed?")?;
    if !output.status.success() {
        bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

/// As [`output`], as text with no final line end.
pub fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(command)?).trim_end().to_owned())
}

/// Git in a bare repository, which is named because `safe.bareRepository` may forbid finding it.
pub(crate) fn bare(repository: &Path) -> Command {
    let mut command = command(repository);
    command.arg("--git-dir=.");
    command
}
