//! What a project's manifests add to its workspace: packages and apps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use heff_base::Diagnostic;
use heff_project::{Backend, Build, Dependency, Manifest, Package, Store, Sums, select};
use heff_resolve::{Origin, Source};

use crate::Workspace;

pub(crate) type Packages = BTreeMap<String, Dependency>;

/// A program of a project.
pub struct App {
    pub name: String,
    pub main: PathBuf,
    pub build: Build,
}

impl App {
    pub fn platform(&self) -> heff_resolve::Platform {
        match self.build.backend {
            Backend::C => heff_resolve::Platform::C,
            Backend::Page => heff_resolve::Platform::JavaScript,
        }
    }

    /// The name of its executable or its script.
    pub fn file_name(&self) -> String {
        match self.build.backend {
            Backend::C => self.name.clone(),
            Backend::Page => format!("{}.js", self.name),
        }
    }
}

/// What is wrong with a manifest as data, which its types do not tell.
pub fn manifest_error(source: &Source) -> Option<Diagnostic> {
    match (source.origin, source.name.as_str()) {
        (Origin::Manifest, "package") => Package::of(&source.parsed).err(),
        (Origin::Manifest, _) => Build::of(&source.parsed).err(),
        _ => None,
    }
}

impl Workspace {
    pub fn package(&self) -> Result<Package> {
        Package::read(Path::new(&self.shown(&self.root.join("package.hf"))))
    }

    /// The packages that the project uses, by name. They are read once, and never fetched here.
    pub fn packages(&self) -> Result<&Packages> {
        let read = || {
            if !self.is_project {
                return Ok(Packages::new());
            }
            let sums = Sums::read(&self.root.join("heff.sum"))?;
            select(&self.root, &self.package()?, |require| Store::of_user()?.verified(require, &sums))
        };
        let packages = self.packages.get_or_init(|| read().map_err(|error: anyhow::Error| format!("{error:#}")));
        packages.as_ref().map_err(|why| anyhow!("{why}"))
    }

    /// The directories of `app/` that have a `main.hf` or a `build.hf`, in order.
    pub fn app_names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.root.join("app")).into_iter().flatten().flatten();
        let apps = entries.filter(|entry| ["main.hf", "build.hf"].iter().any(|file| entry.path().join(file).is_file()));
        let mut names: Vec<_> = apps.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    pub fn check_app_names(&self, names: &[String]) -> Result<()> {
        let all = self.app_names();
        match names.iter().find(|name| !all.contains(name)) {
            Some(unknown) if all.is_empty() => bail!("there is no app `{unknown}`; this project has none"),
            Some(unknown) => bail!("there is no app `{unknown}`; this project has {}", all.join(", ")),
            None => Ok(()),
        }
    }

    /// Where `heff build` puts the programs.
    pub fn built_programs(&self) -> PathBuf {
        self.root.join(".heff/bin")
    }

    /// The apps with these names, or all if there are none.
    pub fn apps(&self, names: &[String]) -> Result<Vec<App>> {
        self.check_app_names(names)?;
        let app = |name: String| {
            let directory = self.root.join("app").join(&name);
            let manifest = directory.join("build.hf");
            let build =
                if manifest.exists() { Build::read(Path::new(&self.shown(&manifest)))? } else { Build::default() };
            Ok(App { name, main: directory.join("main.hf"), build })
        };
        self.app_names().into_iter().filter(|name| names.is_empty() || names.contains(name)).map(app).collect()
    }

    /// The app whose `main.hf` a file is.
    pub fn app_of(&self, file: &Path) -> Result<Option<App>> {
        let file = crate::absolute(file)?;
        let is_its = |name: &String| self.is_project && self.root.join("app").join(name).join("main.hf") == file;
        let Some(name) = self.app_names().into_iter().find(is_its) else { return Ok(None) };
        Ok(self.apps(&[name])?.pop())
    }
}
