//! The files that a command is given, or else those of the project.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use heff_workspace::{Workspace, source_files};

/// The files that these paths mean, in groups that share a workspace. A directory means its `.hf` files, and no path at
/// all means these directories of the current project.
pub fn by_workspace(paths: &[PathBuf], otherwise: &[&str]) -> Result<Vec<(Workspace, Vec<PathBuf>)>> {
    if paths.is_empty() {
        let project = Workspace::current_project().context("no file is named")?;
        let files = project.files_in(otherwise)?;
        return Ok(vec![(project, files)]);
    }
    let mut groups: Vec<(Workspace, Vec<PathBuf>)> = vec![];
    for file in expanded(paths)? {
        let workspace = Workspace::around(&file)?;
        match groups.iter_mut().rfind(|(other, _)| other.root == workspace.root) {
            Some((_, files)) => files.push(file),
            None => groups.push((workspace, vec![file])),
        }
    }
    Ok(groups)
}

/// Each file once, with a directory's `.hf` files in its place.
pub fn expanded(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let expand = |path: &PathBuf| if path.is_dir() { source_files(path) } else { Ok(vec![path.clone()]) };
    let (mut files, mut seen) = (paths.iter().map(expand).collect::<Result<Vec<_>>>()?.concat(), HashSet::new());
    files.retain(|file| seen.insert(std::path::absolute(file).unwrap_or_default()));
    Ok(files)
}
