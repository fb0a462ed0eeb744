//! `heff publish`

use std::io::Write;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, bail, ensure};
use heff_project::{Version, git};
use heff_workspace::Workspace;

#[derive(clap::Args)]
pub struct Publish {
    /// Three numbers, such as 1.4.0
    version: String,
}

impl Publish {
    pub fn run(self) -> Result<ExitCode> {
        let version = Version::release(&self.version).map_err(|why| anyhow!(why))?;
        let workspace = Workspace::current_project()?;
        let path = workspace.package()?.path;
        path.check_major(&version).map_err(|why| anyhow!("{why}: change `module` in package.hf"))?;
        check_modules(&workspace, path.name())?;

        let git = |arguments: &[&str]| git::text(git::command(&workspace.root).args(arguments));
        let inside = git(&["rev-parse", "--show-prefix"]).context("the project is not in a git repository")?;
        ensure!(inside.is_empty(), "a package is a whole repository, and this project is only its {inside}");
        let changes = git(&["status", "--porcelain", "--untracked-files=normal", "--", ".", ":!.heff"])?;
        ensure!(changes.is_empty(), "the tree is not clean; commit these changes first:\n{changes}");
        let commit = git(&["rev-parse", "--verify", "HEAD"])?;

        let (tag, reference) = (format!("v{version}"), format!("refs/tags/v{version}"));
        ensure!(git(&["tag", "--list", &tag])?.is_empty(), "the tag {tag} already exists");
        // An origin that cannot be reached is reported by the push.
        let published = git(&["ls-remote", "--tags", "origin", &reference]).unwrap_or_default();
        ensure!(published.is_empty(), "the tag {tag} already exists at origin");

        let tests = Command::new(std::env::current_exe()?).arg("test").current_dir(&workspace.root).status()?;
        ensure!(tests.success(), "the tests do not pass, so nothing was published");

        git(&["tag", "--annotate", "--message", &format!("{path} {version}"), &tag, &commit])?;
        if let Err(error) = git(&["push", "--quiet", "--no-follow-tags", "origin", &reference]) {
            git(&["tag", "--delete", &tag])?;
            return Err(error.context(format!("cannot push {tag} to origin, so the tag was removed")));
        }
        writeln!(std::io::stdout(), "published {path} {version}")?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Users of the package could import no other module.
fn check_modules(workspace: &Workspace, name: &str) -> Result<()> {
    let (directory, files) = (workspace.root.join("src").join(name), workspace.files_in(&["src"])?);
    ensure!(!files.is_empty(), "there is no module to publish in src/{name}.hf or src/{name}/");
    if let Some(stray) = files.iter().find(|file| !file.with_extension("").starts_with(&directory)) {
        bail!(
            "{} is not of the package `{name}`, whose modules are src/{name}.hf and src/{name}/",
            workspace.shown(stray)
        );
    }
    Ok(())
}
