//! `heff compile`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use heff_build::native::Options;
use heff_workspace::{Workspace, rewrite};

use crate::javascript;
use crate::native::{self, Request};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A script for a web page that runs `main`
    Page,
    /// An ES module that exports every definition, with its TypeScript declarations
    Esm,
    /// A C program that runs `main`
    C,
}

#[derive(clap::Args)]
pub struct Compile {
    /// The file to compile
    file: PathBuf,
    /// The file to write; for c, a path that ends in / is a directory of C files
    out: PathBuf,
    /// What to compile it to
    #[arg(short, long, value_name = "MODE")]
    backend: Target,
    /// The definition to run, in place of main
    #[arg(short, long)]
    name: Option<String>,
    /// For c, write more C so that it runs fastest
    #[arg(long)]
    release: bool,
    #[command(flatten)]
    fuel: super::run::Fuel,
}

impl Compile {
    pub fn run(self) -> Result<ExitCode> {
        let fuel = self.fuel.or_default(None);
        let entry = self.name.as_deref().unwrap_or("main");
        let options = Options { release: self.release, ..Options::default() };
        let directory = self.out.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        ensure!(
            directory.is_dir(),
            "cannot write {}: there is no directory {}",
            self.out.display(),
            directory.display()
        );
        let is_source = self.out.canonicalize().is_ok_and(|out| self.file.canonicalize().is_ok_and(|file| file == out));
        ensure!(!is_source, "{} is the file to compile, and would be overwritten", self.out.display());
        match self.backend {
            Target::Page => javascript::write_page(&self.file, entry, fuel, &self.out)?,
            Target::Esm if self.name.is_some() => {
                bail!("--backend=esm exports every definition, so it takes no --name")
            }
            Target::Esm => javascript::write_module(&self.file, fuel, &self.out)?,
            Target::C => to_c(&Request { file: &self.file, entry, fuel, options }, &self.out)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn to_c(request: &Request, out: &Path) -> Result<()> {
    let workspace = Workspace::around(request.file)?;
    let code = native::lower(request, &workspace, &workspace.load(&[request.file.to_owned()])?)?;
    if !out.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return rewrite(out, heff_backend_c::emit_whole(&code.program, &code.providers, code.options.release));
    }
    std::fs::create_dir_all(out).with_context(|| format!("cannot make {}", out.display()))?;
    let files = heff_backend_c::emit_files(&code.program, &code.providers, code.options.release);
    // What an earlier run wrote and this one does not would be compiled along with the rest.
    for entry in out.read_dir()?.flatten().filter(|entry| files.iter().all(|(name, _)| entry.file_name() != **name)) {
        if std::fs::read(entry.path()).is_ok_and(|text| text.starts_with(heff_backend_c::BANNER.as_bytes())) {
            std::fs::remove_file(entry.path())?;
        }
    }
    files.iter().try_for_each(|(name, text)| rewrite(&out.join(name), text))
}
