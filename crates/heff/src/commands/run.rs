//! `heff run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Context;
use heff_build::native::Options;
use heff_project::Build;
use heff_workspace::Workspace;

use crate::child::replace_with;
use crate::native::{self, Request};

#[derive(clap::Args)]
pub struct Run {
    /// The file whose `main` is run
    file: PathBuf,
    /// The program's own arguments
    args: Vec<OsString>,
    /// Build it to run fastest, which takes longer
    #[arg(long)]
    release: bool,
    #[command(flatten)]
    fuel: Fuel,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Fuel {
    /// Let `limited` stop pure loops, whatever build.hf says
    #[arg(short, long, overrides_with = "no_fuel")]
    fuel: bool,
    /// Count only operations against a limit, so that a pure loop runs past it
    #[arg(long)]
    no_fuel: bool,
}

impl Fuel {
    /// Whether loops are ticked: as the flags say, else as the build does, else they are.
    pub fn or_default(&self, build: Option<&Build>) -> bool {
        self.fuel || (!self.no_fuel && build.is_none_or(|build| build.fuel))
    }
}

/// Rewrites the words after `heff` so that what follows `run`'s FILE goes to the program, but for `run`'s own long flags.
pub fn with_program_arguments_last(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let mut operands =
        words.iter().enumerate().take_while(|(_, word)| *word != "--").filter(|(_, word)| !is_flag(word));
    let (Some((_, command)), Some((file, _))) = (operands.next(), operands.next()) else { return words };
    if command != "run" {
        return words;
    }
    let mut after = words.split_off(file + 1).into_iter();
    let is_own = |word: &OsString| ["--release", "--fuel", "--no-fuel"].iter().any(|flag| word == flag);
    let (own, others): (Vec<_>, Vec<_>) = after.by_ref().take_while(|word| word != "--").partition(is_own);
    words.into_iter().chain(own).chain(["--".into()]).chain(others).chain(after).collect()
}

impl Run {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let workspace = Workspace::around(&self.file)?;
        let build = workspace.app_of(&self.file)?.map(|app| app.build);
        let options = build.as_ref().map(|build| native::options_of(&workspace, build)).unwrap_or_default();
        let executable = native::executable(&Request {
            file: &self.file,
            entry: build.as_ref().map_or("main", |build| &build.run),
            fuel: self.fuel.or_default(build.as_ref()),
            options: Options { release: self.release, ..options },
        })?;
        replace_with(Command::new(&executable).args(self.args))
            .with_context(|| format!("cannot run {}", executable.display()))
    }
}
