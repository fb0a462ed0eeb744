//! `heff promote`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use heff_elab::Program;
use heff_resolve::ModuleId;
use heff_workspace::Workspace;

use crate::report;

#[derive(clap::Args)]
pub struct Promote {
    /// The file whose expectations to write
    file: PathBuf,
}

impl Promote {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let sources = Workspace::around(&self.file)?.load(std::slice::from_ref(&self.file))?;
        Program::with(&sources, |program| {
            let findings = report::check(program, 1, false);
            findings.print();
            if findings.has_errors() {
                bail!("{} is left as it is, because it has errors", self.file.display());
            }
            let promoted = heff_testing::promote(program, ModuleId(0));
            if promoted != sources.files[0].parsed.text() {
                heff_workspace::rewrite(&self.file, promoted)?;
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}
