//! `heff check`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use heff_elab::Program;
use heff_ide::interface;
use heff_resolve::ModuleId;
use heff_workspace::Workspace;

use crate::report;

#[derive(clap::Args)]
pub struct Check {
    /// The file to check; without one, the whole project, with no interfaces
    file: Option<PathBuf>,
    /// Print only the diagnostics, as one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (workspace, files) = match &self.file {
            Some(file) => (Workspace::around(file)?, vec![file.clone()]),
            None => {
                let project = Workspace::current_project()?;
                let files =
                    [vec![project.root.join("package.hf")], project.files_in(&["src", "app", "test", "bench"])?]
                        .concat();
                (project, files)
            }
        };
        let sources = workspace.load(&files)?;
        Program::with(&sources, |program| {
            let mut findings = report::check(program, files.len(), false);
            for (file, root) in files.iter().zip((0..).map(ModuleId)) {
                // A build.hf that cannot be read is reported where it is checked or used.
                if let Ok(Some(app)) = workspace.app_of(file) {
                    findings.add_misplaced_imports(program, &workspace, root, app.platform());
                }
            }
            let mut out = std::io::stdout().lock();
            if self.json {
                findings.write_json(&mut out)?;
            } else {
                findings.print();
                if self.file.is_some() {
                    out.write_all(interface::of(program, ModuleId(0)).as_bytes())?;
                }
            }
            out.flush()?;
            // Freeing a large program takes a good part of the time that checking it does.
            std::process::exit(findings.has_errors().into())
        })
    }
}
