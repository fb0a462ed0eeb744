//! `heff type-at`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use heff_base::Span;
use heff_elab::{Occurrence, Program, Referent, Watch};
use heff_resolve::ModuleId;
use heff_workspace::Workspace;

#[derive(clap::Args)]
pub struct TypeAt {
    /// The file to look in
    file: PathBuf,
    /// Byte offsets, from 0
    #[arg(required = true)]
    offset: Vec<u32>,
}

impl TypeAt {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let sources = Workspace::around(&self.file)?.load(&[self.file])?;
        let text = sources.files[0].parsed.text();
        Program::with(&sources, |program| {
            for offset in self.offset {
                let seen = program.observe(ModuleId(0), Span::new(offset, offset), Watch::default()).occurrences;
                // A name that starts here wins over one that ends here.
                let line = match seen.iter().filter(|seen| seen.span.touches(offset)).max_by_key(|seen| seen.span.start)
                {
                    Some(Occurrence { span, referent, ty }) => {
                        let place = if matches!(referent, Referent::Local(_)) { "local" } else { "global" };
                        format!("{} : {ty}   ({place})", &text[span.range()])
                    }
                    None => "nothing there".into(),
                };
                writeln!(std::io::stdout(), "{line}")?;
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}
