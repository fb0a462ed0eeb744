//! `heff get`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use heff_project::{Manifest, Package, PackagePath, Require, Store, Sums, select, with_requirement};
use heff_syntax::Parsed;
use heff_workspace::{Workspace, read_source, rewrite};

use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Get {
    /// A package to require first: at a version, a branch or a commit, or else at its newest
    #[arg(value_name = "PATH[@VERSION]")]
    package: Option<String>,
}

impl Get {
    pub fn run(self) -> Result<ExitCode> {
        let workspace = Workspace::current_project()?;
        let (manifest, sum_file) = (workspace.root.join("package.hf"), workspace.root.join("heff.sum"));
        let progress = Progress::start("waiting for another `heff get`");
        let fetcher = Store::of_user()?.fetcher()?;
        let (mut package, pinned) = (workspace.package()?, Sums::read(&sum_file)?);
        let mut edited = None;
        if let Some(request) = &self.package {
            let (path, query) = request.split_once('@').map_or((request.as_str(), None), |(path, at)| (path, Some(at)));
            let path: PackagePath = path.parse().map_err(|why: String| anyhow!(why))?;
            let is_whole = path.to_string().contains('/');
            ensure!(is_whole, "`{path}` is only a name: give the package's whole path, as in example.org/team/{path}");
            progress.set(format!("looking up {path}"));
            let require = Require { version: fetcher.resolve(&path, query)?, path };
            let refusal = |error: heff_base::Diagnostic| anyhow!("cannot require {}: {}", require.path, error.message);
            let parsed =
                Parsed::new(with_requirement(&Parsed::new(read_source(&manifest)?), &require).map_err(refusal)?);
            package = Package::of(&parsed).map_err(refusal)?;
            edited = Some(parsed);
        }

        // A replaced package keeps its lines, so that they still hold when the replacement goes.
        let mut sums = pinned.clone();
        sums.0.retain(|require, _| package.replace.iter().any(|replace| replace.name == require.path.name()));
        let selected = select(&workspace.root, &package, |require| {
            let pin = pinned.0.get(require);
            let (directory, hash) = match (fetcher.store.verified(require, &pinned), pin) {
                (Ok(directory), Some(hash)) => (directory, hash.clone()),
                _ => {
                    progress.set(format!("fetching {} {}", require.path, require.version));
                    fetcher.fetch(require, pin.map(String::as_str))?
                }
            };
            sums.0.insert(require.clone(), hash);
            Ok(directory)
        })?;
        drop(progress);

        // Nothing of the project is written until everything has been fetched.
        if sums != pinned {
            rewrite(&sum_file, sums.to_string())?;
        }
        if let Some(parsed) = edited {
            rewrite(&manifest, parsed.text())?;
        }
        for dependency in selected.values() {
            let Require { path, version } = &dependency.selected;
            let replaced = dependency.is_replaced.then(|| format!(" => {}", dependency.directory.display()));
            writeln!(std::io::stdout(), "{path} {version}{}", replaced.unwrap_or_default())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
