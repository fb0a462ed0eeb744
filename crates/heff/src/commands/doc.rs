//! `heff doc`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use heff_elab::Program;
use heff_ide::reference::{self, Page};
use heff_resolve::Origin;

use crate::{files, report};

#[derive(clap::Args)]
pub struct Doc {
    /// Files or directories; without any, src/
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the pages and an index into this directory, instead of printing them
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Doc {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (mut pages, mut status) = (vec![], ExitCode::SUCCESS);
        for (workspace, files) in files::by_workspace(&self.files, &["src"])? {
            Program::with(&workspace.load(&files)?, |program| {
                let findings = report::check(program, files.len(), false);
                findings.print();
                let spoiled = findings.spoiled(program);
                for module in &program.modules().all()[..files.len()] {
                    let source = module.source;
                    let is_hidden = source.origin == Origin::Library && source.name.starts_with("internal.");
                    if spoiled.contains(&module.id) {
                        status = ExitCode::FAILURE;
                    } else if !is_hidden && source.origin != Origin::Manifest {
                        pages.push(reference::page(program, module.id));
                    }
                }
            });
        }
        match &self.out {
            Some(directory) => write_all(directory, &mut pages)?,
            None => {
                let texts: Vec<&str> = pages.iter().map(|page| page.text.as_str()).collect();
                std::io::stdout().lock().write_all(texts.join("\n").as_bytes())?;
            }
        }
        Ok(status)
    }
}

fn write_all(directory: &Path, pages: &mut [Page]) -> anyhow::Result<()> {
    pages.sort_by(|a, b| a.module.cmp(&b.module));
    let write = |file: &str, text: &str| {
        let path = directory.join(file);
        std::fs::create_dir_all(path.parent().unwrap_or(directory))
            .and_then(|()| std::fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))
    };
    pages.iter().try_for_each(|page| write(&page.file(), &page.text))?;
    write(reference::INDEX, &reference::index(pages))
}
