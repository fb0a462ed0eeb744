//! `heff explain`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use heff_base::{Lines, Span};
use heff_elab::{Program, Watch};
use heff_resolve::ModuleId;
use heff_workspace::Workspace;

#[derive(clap::Args)]
pub struct Explain {
    /// The file to check
    file: PathBuf,
}

impl Explain {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let sources = Workspace::around(&self.file)?.load(&[self.file])?;
        let lines = Lines::new(sources.files[0].parsed.text());
        Program::with(&sources, |program| {
            let steps =
                program.observe(ModuleId(0), Span::new(0, u32::MAX), Watch { steps: true, ..Watch::default() }).steps;
            let steps = steps.into_iter().map(|step| (step.span, step.kind, step.text));
            let diagnostics = program
                .check_module(ModuleId(0), false)
                .into_iter()
                .map(|found| (found.span, found.code, found.message));
            let mut out = std::io::BufWriter::new(std::io::stdout().lock());
            for (span, kind, text) in steps.chain(diagnostics) {
                let (line, column) = lines.position(span.start);
                writeln!(out, "{line}:{column}  {kind}  {text}")?;
            }
            out.flush()?;
            Ok(ExitCode::SUCCESS)
        })
    }
}
