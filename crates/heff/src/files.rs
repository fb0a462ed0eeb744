//! The files that a command is given, or else those of the project.

use std::path::PathBuf;

use anyhow::{Context, Result};
use heff_workspace::{Workspace, source_files};

/// The files that these paths mean, in runs that share a workspace. A directory means its `.hf` files, and no path at
/// all means these directories of the current project.
pub fn by_workspace(paths: &[PathBuf], otherwise: &[&str]) -> Result<Vec<(Workspace, Vec<PathBuf>)>> {
    if paths.is_empty() {
        let project = Workspace::current_project().context("no file is named")?;
        let files = project.files_in(otherwise)?;
        return Ok(vec![(project, files)]);
    }
    let mut groups: Vec<(Workspace, Vec<PathBuf>)> = vec![];
    for path in paths {
        for file in if path.is_dir() { source_files(path)? } else { vec![path.clone()] } {
            let workspace = Workspace::around(&file)?;
            match groups.iter_mut().find(|(other, _)| other.root == workspace.root) {
                Some((_, files)) if files.contains(&file) => {}
                Some((_, files)) => files.push(file),
                None => groups.push((workspace, vec![file])),
            }
        }
    }
    Ok(groups)
}
