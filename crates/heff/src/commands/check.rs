//! `heff check`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use heff_elab::Program;
use heff_ide::interface;
use heff_resolve::ModuleId;
use heff_workspace::Workspace;

use crate::{files, report};

#[derive(clap::Args)]
pub struct Check {
    /// The file to check; for a directory, or else the project, only errors are printed
    file: Option<PathBuf>,
    /// Print only the diagnostics, as one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut groups = files::by_workspace(self.file.as_slice(), &["src", "app", "test", "bench"])?;
        if let (None, [(project, files)]) = (&self.file, &mut groups[..]) {
            files.insert(0, project.root.join("package.hf"));
        }
        let mut has_errors = false;
        for (index, (workspace, files)) in groups.iter().enumerate() {
            Program::with(&workspace.load(files)?, |program| -> anyhow::Result<()> {
                has_errors |= self.report(program, workspace, files)?;
                if index + 1 == groups.len() {
                    // Freeing a large program takes a good part of the time that checking it does.
                    std::process::exit(has_errors.into());
                }
                Ok(())
            })?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Says whether there are errors.
    fn report(&self, program: Program, workspace: &Workspace, files: &[PathBuf]) -> anyhow::Result<bool> {
        let mut findings = report::check(program, files.len(), false);
        for (file, root) in files.iter().zip((0..).map(ModuleId)) {
            // A build.hf that cannot be read is reported where it is checked or used.
            if let Ok(Some(app)) = workspace.app_of(file) {
                findings.add_misplaced_imports(program, workspace, root, app.platform());
            }
        }
        let mut out = std::io::stdout().lock();
        if self.json {
            findings.write_json(&mut out)?;
        } else {
            findings.print();
            if self.file.as_ref().is_some_and(|file| !file.is_dir()) {
                out.write_all(interface::of(program, ModuleId(0)).as_bytes())?;
            }
        }
        out.flush()?;
        Ok(findings.has_errors())
    }
}
