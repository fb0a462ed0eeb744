//! `heff build` and `heff install`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use heff_build::native::Options;
use heff_elab::Program;
use heff_project::Backend;
use heff_workspace::{App, Workspace};
use walkdir::WalkDir;

use crate::native::{self, Request};
use crate::progress::Progress;
use crate::{javascript, report};

#[derive(clap::Args)]
pub struct Build {
    /// Cross-compile through zig, as for aarch64-linux-gnu
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

#[derive(clap::Args)]
pub struct Install {
    /// The project; without one, the current project
    dir: Option<PathBuf>,
    #[command(flatten)]
    build: Build,
}

/// A file, and its path under the directory of programs.
type Delivery = (PathBuf, PathBuf);

impl Build {
    pub fn run(self) -> Result<ExitCode> {
        let workspace = Workspace::current_project()?;
        let programs = self.programs(&workspace, &workspace.apps(&[])?, false)?;
        deliver(&workspace, &programs, &workspace.built_programs(), "built")
    }

    fn programs(&self, workspace: &Workspace, apps: &[App], release: bool) -> Result<Vec<Delivery>> {
        let progress = Progress::start("checking src/");
        let modules = workspace.files_in(&["src"])?;
        let has_errors = Program::with(&workspace.load(&modules)?, |program| {
            let findings = report::check(program, modules.len(), false);
            findings.print();
            findings.has_errors()
        });
        ensure!(!has_errors, "the project cannot be built, because of the errors above");
        let build = |(app, number): (&App, usize)| {
            progress.set(format!("building {} ({number} of {})", app.name, apps.len()));
            self.program(workspace, app, release)
        };
        Ok(apps.iter().zip(1..).map(build).collect::<Result<Vec<_>>>()?.concat())
    }

    fn program(&self, workspace: &Workspace, app: &App, release: bool) -> Result<Vec<Delivery>> {
        let options = Options { release, target: self.target.clone(), ..native::options_of(workspace, &app.build) };
        let request = Request { file: &app.main, entry: &app.build.run, fuel: app.build.fuel, options };
        match app.build.backend {
            Backend::C => Ok(vec![(native::executable(&request)?, app.file_name().into())]),
            Backend::Page => {
                let (directory, name) =
                    (native::cache_directory(workspace).join("pages"), PathBuf::from(app.file_name()));
                fs::create_dir_all(&directory).with_context(|| format!("cannot make {}", directory.display()))?;
                javascript::write_page(request.file, request.entry, request.fuel, &directory.join(&name))?;
                Ok([name.clone(), javascript::map_of(&name)].map(|name| (directory.join(&name), name)).into())
            }
        }
    }
}

impl Install {
    pub fn run(self) -> Result<ExitCode> {
        let workspace = self.dir.as_deref().map_or_else(Workspace::current_project, Workspace::project_at)?;
        let chosen = std::env::var_os("HEFF_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(std::env::home_dir()?.join(".heff")));
        let directory = home.context("there is no home directory: set HEFF_HOME")?.join("bin");
        let apps = workspace.apps(&[])?;
        ensure!(!apps.is_empty(), "there is nothing to install: the project has no app/APP/main.hf");
        let shipped = apps.iter().map(|app| shipped(&workspace, app)).collect::<Result<Vec<_>>>()?.concat();
        let programs = self.build.programs(&workspace, &apps, true)?;
        shipped.iter().try_for_each(|(file, name)| copy(file, &directory.join(name)))?;
        deliver(&workspace, &programs, &directory, "installed")
    }
}

fn shipped(workspace: &Workspace, app: &App) -> Result<Vec<Delivery>> {
    let mut files = vec![];
    for entry in app.build.ships.iter().flat_map(|path| WalkDir::new(workspace.root.join(path)).follow_links(true)) {
        let entry =
            entry.map_err(std::io::Error::from).with_context(|| format!("cannot read what {} ships", app.name))?;
        if entry.file_type().is_file() {
            files.push((entry.path().to_owned(), entry.path().strip_prefix(&workspace.root)?.to_owned()));
        }
    }
    Ok(files)
}

fn deliver(workspace: &Workspace, programs: &[Delivery], directory: &Path, verb: &str) -> Result<ExitCode> {
    programs.iter().try_for_each(|(file, name)| copy(file, &directory.join(name)))?;
    for (_, name) in programs {
        writeln!(std::io::stdout(), "{verb} {}", workspace.shown(&directory.join(name)))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The target is replaced in one step, so a program that is running from it goes on.
fn copy(file: &Path, target: &Path) -> Result<()> {
    let copy = || -> std::io::Result<()> {
        let directory = target.parent().unwrap_or(target);
        fs::create_dir_all(directory)?;
        let draft = tempfile::NamedTempFile::new_in(directory)?.into_temp_path();
        fs::copy(file, &draft)?;
        File::open(&draft)?.sync_data()?;
        Ok(draft.persist(target)?)
    };
    copy().with_context(|| format!("cannot write {}", target.display()))
}
