//! `heff fmt`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use heff_fmt::Refusal;
use heff_resolve::{Module, Modules, Source, Sources};
use heff_workspace::{Workspace, read_source, rewrite};
use rayon::prelude::*;

use crate::report::Findings;

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub struct Fmt {
    /// Files, directories of .hf files, or - to filter standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing: print the files that would change, and fail if there are any
    #[arg(short, long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Result<ExitCode> {
        let files = crate::files::expanded(&self.files)?;
        let mut is_well = true;
        let mut complain = |outcome: Result<bool>| {
            is_well &= outcome.unwrap_or_else(|error| {
                eprintln!("heff: {error:#}");
                false
            })
        };
        // The files of a workspace are loaded together, so that what they import is read once.
        let mut batches: Vec<(Workspace, Vec<&Path>, Vec<Source>)> = vec![];
        for (file, read) in files.iter().zip(files.par_iter().map(|file| read(file)).collect::<Vec<_>>()) {
            match (read, batches.last_mut()) {
                (Err(error), _) => complain(Err(error)),
                (Ok((workspace, source)), Some((last, files, sources))) if last.root == workspace.root => {
                    files.push(file);
                    sources.push(source);
                }
                (Ok((workspace, source)), _) => batches.push((workspace, vec![file], vec![source])),
            }
        }
        for (workspace, files, roots) in batches {
            let sources = Sources::load(roots, Arc::new(workspace));
            let modules = Modules::new(&sources);
            // Writing waits for the disk, so that is done in parallel too.
            let format = |(file, module): (&&Path, &Module)| {
                let formatted = heff_ide::format::format(&modules, module.id);
                if let Ok(text) = &formatted
                    && !self.check
                    && *file != STANDARD_INPUT
                    && text != module.text()
                {
                    rewrite(file, text)?;
                }
                Ok(formatted)
            };
            let outcomes: Vec<Result<_>> = files.par_iter().zip(modules.all()).map(format).collect();
            for ((file, source), outcome) in files.iter().zip(&sources.files).zip(outcomes) {
                complain(outcome.and_then(|formatted| self.report(file, source, formatted)));
            }
        }
        Ok(u8::from(!is_well).into())
    }

    /// Whether all is well with the file.
    fn report(&self, file: &Path, source: &Source, formatted: Result<String, Refusal>) -> Result<bool> {
        let text = match formatted {
            Ok(text) => text,
            Err(Refusal::Syntax(errors)) => {
                Findings(vec![(source, errors)]).print();
                return Ok(false);
            }
            Err(Refusal::Unsafe) => bail!("{} is left alone: the new layout would change its meaning", source.path),
        };
        let is_changed = text != source.parsed.text();
        match (self.check, file == STANDARD_INPUT) {
            (true, _) if is_changed => writeln!(std::io::stdout(), "{}", file.display())?,
            (false, true) => std::io::stdout().write_all(text.as_bytes())?,
            _ => {}
        }
        Ok(!(self.check && is_changed))
    }
}

fn read(file: &Path) -> Result<(Workspace, Source)> {
    let workspace = Workspace::around(file)?;
    let text = match file == STANDARD_INPUT {
        true => std::io::read_to_string(std::io::stdin()).context("cannot read standard input")?,
        false => read_source(file)?,
    };
    let source = workspace.source(file, text)?;
    Ok((workspace, source))
}
