//! Where modules are: a project's directories, the library, and the name that a file's path gives it.

mod library;
mod project;
mod rewrite;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use heff_resolve::{Contents, Locate, Origin, Source, Sources};
use heff_syntax::MAX_FILE_SIZE;
pub use library::Library;
pub use project::{App, manifest_error};
use rayon::prelude::*;
pub use rewrite::rewrite;

/// How the path of a source of the embedded library starts.
pub const EMBEDDED: &str = "<library>/";

/// The surroundings of a file: its project or, outside any, its directory.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// Absolute.
    pub root: PathBuf,
    /// Whether the root has a `package.hf`.
    pub is_project: bool,
    pub library: Library,
    current_directory: PathBuf,
    packages: Arc<OnceLock<Result<project::Packages, String>>>,
}

/// The `.hf` files under a directory, in order, leaving out what is hidden.
pub fn source_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden = |path: &Path| {
        path != directory && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_source = |path: &Path| path.extension().is_some_and(|extension| extension == "hf");
    let walk = walkdir::WalkDir::new(directory).follow_links(true).sort_by_file_name();
    let mut files = vec![];
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_source(entry.path()) => files.push(entry.into_path()),
            Ok(_) => {}
            // A link that leads nowhere, such as the lock that Emacs keeps beside a file, or that leads back here.
            Err(error)
                if error.path().is_some_and(|path| is_hidden(path) || (path.is_symlink() && !is_source(path))) => {}
            Err(error) => bail!("cannot list {}: {error}", directory.display()),
        }
    }
    Ok(files)
}

pub fn read_source(path: &Path) -> Result<String> {
    let read = || {
        if std::fs::metadata(path)?.len() > MAX_FILE_SIZE as u64 {
            bail!("it is larger than {} MiB", MAX_FILE_SIZE >> 20);
        }
        Ok(std::fs::read_to_string(path)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// An absolute path with no `..` or link among its directories. The file itself keeps its name, and need not exist.
fn absolute(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let resolved = match (absolute.parent(), absolute.file_name()) {
        (Some(parent), Some(name)) if !absolute.is_dir() => parent.canonicalize().map(|parent| parent.join(name)),
        _ => absolute.canonicalize(),
    };
    resolved.with_context(|| format!("cannot read {}", path.display()))
}

fn dotted(relative: &Path) -> String {
    relative.with_extension("").iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(".")
}

fn file_of(module: &str, extension: &str) -> String {
    format!("{}.{extension}", module.replace('.', "/"))
}

impl Workspace {
    /// The workspace of a file or of a directory.
    pub fn around(path: &Path) -> Result<Workspace> {
        let path = absolute(path)?;
        let directory = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let project = directory.ancestors().find(|ancestor| ancestor.join("package.hf").is_file());
        Ok(Workspace {
            root: project.unwrap_or(directory).to_owned(),
            is_project: project.is_some(),
            library: Library::around(directory),
            current_directory: absolute(Path::new(".")).unwrap_or_default(),
            packages: Arc::default(),
        })
    }

    /// The project that the current directory is in.
    pub fn current_project() -> Result<Workspace> {
        let workspace = Workspace::around(Path::new("."))?;
        workspace
            .is_project
            .then_some(workspace)
            .ok_or_else(|| anyhow!("there is no package.hf here or above: make a project with `heff init`"))
    }

    /// The project that a directory is in.
    pub fn project_at(directory: &Path) -> Result<Workspace> {
        std::fs::read_dir(directory).with_context(|| format!("cannot read {}", directory.display()))?;
        let workspace = Workspace::around(directory)?;
        let absent = || format!("there is no package.hf in {} or above it", directory.display());
        workspace.is_project.then_some(workspace).with_context(absent)
    }

    /// The `.hf` files in those of these directories that the root has.
    pub fn files_in(&self, directories: &[&str]) -> Result<Vec<PathBuf>> {
        let existing = directories.iter().map(|name| self.root.join(name)).filter(|directory| directory.is_dir());
        Ok(existing.map(|directory| source_files(&directory)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// A path as messages show it: from the current directory, if it is under that.
    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.current_directory).unwrap_or(path).display().to_string()
    }

    /// A file with this text, named by its path.
    pub fn source(&self, path: &Path, text: String) -> Result<Source> {
        let path = absolute(path)?;
        let (name, origin) = self.name_of(&path);
        Ok(Source { name, path: self.shown(&path), origin, parsed: Contents::new(text) })
    }

    /// The module name and the origin that an absolute path gives a file.
    pub fn name_of(&self, path: &Path) -> (String, Origin) {
        let in_library =
            if let Library::Directory(library) = &self.library { path.strip_prefix(library).ok() } else { None };
        let in_source = path.strip_prefix(self.root.join("src")).ok().filter(|_| self.is_project);
        let name = dotted(
            in_library
                .or(in_source)
                .or(path.strip_prefix(&self.root).ok())
                .unwrap_or(Path::new(path.file_name().unwrap_or_default())),
        );
        let is_manifest = self.is_project
            && in_source.is_none()
            && (name == "package" || (name.starts_with("app.") && name.ends_with(".build")));
        let origin = if in_library.is_some() {
            Origin::Library
        } else if is_manifest {
            Origin::Manifest
        } else {
            Origin::User
        };
        (name, origin)
    }

    /// These files, which become the first modules in this order, and all that they import.
    pub fn load(&self, files: &[PathBuf]) -> Result<Sources> {
        let roots: Vec<_> =
            files.par_iter().map(|file| self.source(file, read_source(file)?)).collect::<Result<_>>()?;
        // A faulty manifest that is being checked gets its own diagnostics.
        if roots.iter().all(|root| manifest_error(root).is_none()) {
            self.packages()?;
        }
        Ok(Sources::load(roots, Arc::new(self.clone())))
    }

    /// The text of the file beside a module with this extension in the place of `hf`, such as `provider.c`.
    pub fn beside(&self, module: &Source, extension: &str) -> Result<Option<String>> {
        if module.origin == Origin::Library {
            return Ok(self.library.read(&file_of(&module.name, extension)));
        }
        let path = Path::new(&module.path).with_extension(extension);
        path.is_file().then(|| read_source(&path)).transpose()
    }

    /// The one file that is this module of the project or of a package.
    pub fn place_of(&self, name: &str, exists: impl Fn(&Path) -> bool) -> Result<Option<PathBuf>, String> {
        let is_users = |path: &PathBuf| {
            exists(path) && !matches!(&self.library, Library::Directory(library) if path.starts_with(library))
        };
        match &self.places_of(name).into_iter().filter(is_users).collect::<Vec<_>>()[..] {
            [] => match self.packages() {
                Err(why) if self.library.read(&file_of(name, "hf")).is_none() => {
                    Err(format!("there is no module `{name}`, and the packages cannot be searched: {why}"))
                }
                _ => Ok(None),
            },
            [path] => Ok(Some(path.clone())),
            [one, other, ..] => Err(format!("`{name}` is both {} and {}", self.shown(one), self.shown(other))),
        }
    }

    /// The files that could be this module.
    pub fn places_of(&self, module: &str) -> Vec<PathBuf> {
        let file = file_of(module, "hf");
        let in_source = self.is_project.then(|| self.root.join("src").join(&file));
        let from_root = (!self.is_project || !file.starts_with("src/")).then(|| self.root.join(&file));
        let package = self.packages().ok().and_then(|packages| packages.get(module.split('.').next()?));
        let in_package = package.map(|package| package.directory.join("src").join(&file));
        in_source.into_iter().chain(in_package).chain(from_root).collect()
    }
}

impl Locate for Workspace {
    fn library(&self, name: &str) -> Option<Source> {
        let file = file_of(name, "hf");
        let parsed = Contents::new(self.library.read(&file)?);
        let path = if let Library::Directory(root) = &self.library {
            self.shown(&root.join(file))
        } else {
            format!("{EMBEDDED}{file}")
        };
        Some(Source { name: name.into(), path, origin: Origin::Library, parsed })
    }

    fn user(&self, name: &str) -> Result<Option<Source>, String> {
        let Some(path) = self.place_of(name, Path::is_file)? else { return Ok(None) };
        let parsed = Contents::new(read_source(&path).map_err(|error| format!("{error:#}"))?);
        Ok(Some(Source { name: name.into(), path: self.shown(&path), origin: Origin::User, parsed }))
    }

    fn library_names(&self) -> Vec<String> {
        self.library
            .files()
            .iter()
            .filter(|file| file.extension().is_some_and(|extension| extension == "hf"))
            .map(|file| dotted(file))
            .collect()
    }
}
