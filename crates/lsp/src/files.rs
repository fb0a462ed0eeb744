//! The texts of one moment: the open documents, and behind them the disk.
//!
//! A file on disk is parsed once. Each use compares its size and time, so no answer waits on a watcher to be right.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result};

use heff_resolve::{Contents, Locate, Origin, Source, Sources};
use heff_workspace::{EMBEDDED, Library, Workspace, read_source, source_files};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::library::openable;
use crate::uri::uri_of;

/// The directories of a project that hold its modules.
pub const DIRECTORIES: [&str; 4] = ["src", "app", "test", "bench"];
const MOST_LOADED: usize = 4;

#[derive(Clone)]
pub struct Document {
    /// As the editor spells it.
    pub uri: String,
    pub version: i64,
    pub parsed: Arc<Contents>,
}

/// What changes when a file does.
type Stamp = Option<(u64, u64, (i64, i64))>;

#[derive(Default)]
struct Cache {
    disk: FxHashMap<PathBuf, (Stamp, Arc<Contents>)>,
    embedded: FxHashMap<String, Option<Source>>,
    /// A workspace keeps its packages, which depend on `package.hf` and `heff.sum`.
    workspaces: FxHashMap<PathBuf, ([Stamp; 2], Workspace)>,
    /// The last few programs with their roots, as finding every import again would be most of a request's work.
    loaded: VecDeque<(Vec<PathBuf>, Arc<Sources>)>,
}

#[derive(Clone, Default)]
pub struct Files {
    pub open: FxHashMap<PathBuf, Document>,
    cache: Arc<Mutex<Cache>>,
}

fn stamp(path: &Path) -> Stamp {
    let file = std::fs::metadata(path).ok().filter(|metadata| metadata.is_file())?;
    Some((identity(&file), file.len(), changed(&file)))
}

/// What tells a file or a directory from one that takes its place.
pub(crate) fn identity(file: &std::fs::Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(windows)]
    return std::os::windows::fs::MetadataExt::creation_time(file);
}

fn changed(file: &std::fs::Metadata) -> (i64, i64) {
    #[cfg(unix)]
    return (std::os::unix::fs::MetadataExt::ctime(file), std::os::unix::fs::MetadataExt::ctime_nsec(file));
    #[cfg(windows)]
    return (std::os::windows::fs::MetadataExt::last_write_time(file).cast_signed(), 0);
}

impl Files {
    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().expect("nothing panics under this lock")
    }

    /// Frees what is kept of files that have changed or gone.
    pub fn forget(&self, paths: &[PathBuf]) {
        let mut cache = self.cache();
        cache.loaded.clear();
        cache.disk.retain(|known, _| !paths.iter().any(|path| known.starts_with(path)));
        cache.workspaces.retain(|_, (_, workspace)| workspace.packages().is_ok_and(|packages| packages.is_empty()));
    }

    pub fn uri(&self, path: &str) -> String {
        let path = openable(path);
        self.open.get(&path).map_or_else(|| uri_of(&path), |document| document.uri.clone())
    }

    pub fn parsed(&self, path: &Path) -> Result<Arc<Contents>> {
        if let Some(document) = self.open.get(path) {
            return Ok(document.parsed.clone());
        }
        let now = stamp(path);
        if let Some((_, parsed)) = self.cache().disk.get(path).filter(|known| known.0 == now) {
            return Ok(parsed.clone());
        }
        let text = read_source(path)?;
        // An editor counts no column for a byte-order mark.
        let parsed = Contents::new(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text));
        self.cache().disk.insert(path.into(), (now, parsed.clone()));
        Ok(parsed)
    }

    /// The same by the path of a source, which may be one of the embedded library that has been loaded.
    pub fn of_source(&self, path: &str) -> Option<Arc<Contents>> {
        match path.starts_with(EMBEDDED) {
            true => Some(self.cache().embedded.values().flatten().find(|source| source.path == path)?.parsed.clone()),
            false => self.parsed(Path::new(path)).ok(),
        }
    }

    /// The surroundings of a file or a directory, which need not exist yet.
    pub fn around(self: &Arc<Self>, path: &Path) -> Result<Project> {
        let fresh =
            Workspace::around(path.ancestors().find(|directory| directory.is_dir()).context("it has no directory")?)?;
        let now = ["package.hf", "heff.sum"].map(|name| stamp(&fresh.root.join(name)));
        let library = fresh.library.clone();
        let mut cache = self.cache();
        let Cache { workspaces, loaded, .. } = &mut *cache;
        let known = workspaces.entry(fresh.root.clone()).or_insert_with(|| (now, fresh.clone()));
        if known.0 != now {
            *known = (now, fresh);
            loaded.clear();
        }
        let mut workspace = known.1.clone();
        workspace.library = library;
        Ok(Project { workspace, files: self.clone() })
    }
}

/// A workspace, seen through the open documents. The paths of its sources are absolute.
#[derive(Clone)]
pub struct Project {
    pub workspace: Workspace,
    pub files: Arc<Files>,
}

impl Project {
    /// What tells it from other projects.
    pub fn home(&self) -> &Path {
        match &self.workspace.library {
            Library::Directory(library) if self.workspace.root.starts_with(library) => library,
            _ => &self.workspace.root,
        }
    }

    pub fn source(&self, path: &Path) -> Result<Source> {
        let (name, origin) = self.workspace.name_of(path);
        Ok(Source { name, origin, path: path.display().to_string(), parsed: self.files.parsed(path)? })
    }

    pub fn open_files(&self) -> Vec<PathBuf> {
        let is_ours = |path: &&PathBuf| {
            path.starts_with(self.home()) && self.files.around(path).is_ok_and(|other| other.home() == self.home())
        };
        self.files.open.keys().filter(is_ours).cloned().collect()
    }

    /// Its modules and manifests, saved or not. Outside a project, those of one directory.
    pub fn all_files(&self) -> Vec<PathBuf> {
        let beside = std::fs::read_dir(self.home()).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            beside.filter(|path| path.extension().is_some_and(|extension| extension == "hf")).collect();
        if self.workspace.name_of(&self.home().join("prelude.hf")).1 == Origin::Library {
            files.extend(source_files(self.home()).unwrap_or_default());
        } else if self.workspace.is_project {
            files.extend(DIRECTORIES.iter().flat_map(|name| self.workspace.files_in(&[name]).unwrap_or_default()));
        }
        files.extend(self.open_files());
        files.sort();
        files.dedup();
        files
    }

    /// Those of these files that can be read, in order, and all that they import.
    pub fn load(&self, paths: &[PathBuf]) -> Arc<Sources> {
        let locate = Arc::new(self.clone());
        let current = |old: &Source| match old.path.starts_with(EMBEDDED) {
            true => Some(old.parsed.clone()),
            false => self.files.parsed(Path::new(&old.path)).ok(),
        };
        let last = self.files.cache().loaded.iter().find(|known| known.0 == paths).map(|known| known.1.clone());
        let sources = Arc::new(last.and_then(|last| last.renewed(current, locate.clone())).unwrap_or_else(|| {
            Sources::load(paths.par_iter().filter_map(|path| self.source(path).ok()).collect(), locate)
        }));
        // A root that could not be read may be readable next time.
        if paths.iter().eq(sources.files.iter().take(paths.len()).map(|file| Path::new(&file.path))) {
            let loaded = &mut self.files.cache().loaded;
            loaded.retain(|known| known.0 != paths);
            loaded.truncate(MOST_LOADED - 1);
            loaded.push_front((paths.into(), sources.clone()));
        }
        sources
    }

    /// One file as the first module, and what it imports. With `whole`, the rest of the project too.
    pub fn load_from(&self, path: &Path, whole: bool) -> Result<Arc<Sources>> {
        self.files.parsed(path)?;
        let others = if whole { self.all_files() } else { vec![] }.into_iter().filter(|other| other != path);
        Ok(self.load(&[path.to_owned()].into_iter().chain(others).collect::<Vec<_>>()))
    }

    /// The modules that a file could import: the project's, its packages', then the library's.
    pub fn importable(&self, from: &Path) -> Vec<Source> {
        let (workspace, source) = (&self.workspace, self.workspace.root.join("src"));
        let can_import = |path: &PathBuf| {
            let is_within_reach = path.starts_with(&source) || !from.starts_with(&source);
            is_within_reach
                && path != from
                && !(workspace.is_project && path.ends_with("main.hf") && !path.starts_with(&source))
        };
        let own = self.all_files().into_iter().filter(can_import).map(|path| workspace.name_of(&path));
        let mut names: Vec<_> = own.filter(|(_, origin)| *origin == Origin::User).map(|(name, _)| name).collect();
        for package in workspace.packages().into_iter().flat_map(|packages| packages.values()) {
            let Ok(theirs) = Workspace::around(&package.directory) else { continue };
            names.extend(theirs.files_in(&["src"]).into_iter().flatten().map(|path| theirs.name_of(&path).0));
        }
        let library = self.library_names().into_iter().filter(|name| !name.starts_with("internal."));
        let own: Vec<_> = names.par_iter().filter_map(|name| self.user(name).ok()?).collect();
        own.into_iter().chain(library.filter_map(|name| self.library(&name))).collect()
    }
}

impl Locate for Project {
    fn library(&self, name: &str) -> Option<Source> {
        if let Library::Directory(root) = &self.workspace.library {
            let path = std::path::absolute(root.join(name.replace('.', "/") + ".hf")).ok()?;
            let parsed = self.files.parsed(&path).ok()?;
            return Some(Source {
                name: name.into(),
                path: path.display().to_string(),
                origin: Origin::Library,
                parsed,
            });
        }
        let known = self.files.cache().embedded.get(name).cloned();
        known.unwrap_or_else(|| {
            let source = Locate::library(&self.workspace, name);
            self.files.cache().embedded.entry(name.into()).or_insert(source).clone()
        })
    }

    fn user(&self, name: &str) -> Result<Option<Source>, String> {
        let exists = |path: &Path| self.files.open.contains_key(path) || path.is_file();
        let Some(mut path) = self.workspace.place_of(name, exists)? else { return Ok(None) };
        // A package that `replace` names may be reached through `..`.
        if path.components().any(|part| part == std::path::Component::ParentDir) {
            path = path.canonicalize().unwrap_or(path);
        }
        let parsed = self.files.parsed(&path).map_err(|error| format!("{error:#}"))?;
        Ok(Some(Source { name: name.into(), path: path.display().to_string(), origin: Origin::User, parsed }))
    }

    fn library_names(&self) -> Vec<String> {
        self.workspace.library_names()
    }
}

/// The projects of the editor's folders and of the open documents, each once.
pub fn projects(files: &Arc<Files>, folders: &[PathBuf]) -> Vec<Project> {
    let of_folders =
        folders.iter().filter_map(|folder| files.around(folder).ok()).filter(|found| found.workspace.is_project);
    let mut found: Vec<_> = files.open.keys().filter_map(|path| files.around(path).ok()).chain(of_folders).collect();
    found.sort_by(|one, other| one.home().cmp(other.home()));
    found.dedup_by(|one, other| one.home() == other.home());
    found
}
