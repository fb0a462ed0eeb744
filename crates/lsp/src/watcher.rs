//! Notices changes on disk, so that diagnostics follow them with no help from the editor.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

use crate::files::{DIRECTORIES, Project};

pub struct Watcher {
    /// Absent if the system refuses one. Requests still see the disk as it is.
    watcher: Option<RecommendedWatcher>,
    /// Each with its inode, as a branch switch can replace a directory, and whether all under it is watched.
    watched: BTreeSet<(PathBuf, u64, bool)>,
}

/// Whether a path could be a source, a provider, `heff.sum`, or a directory of them.
fn matters(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_input = [".hf", ".provider.c", ".provider.js", "heff.sum"].iter().any(|end| name.ends_with(end));
    !name.starts_with(['.', '#'])
        && (is_input || (path.extension().is_none() && !name.ends_with('~') && !path.is_file()))
}

impl Watcher {
    pub fn new(changed: impl Fn(Vec<PathBuf>) + Send + 'static) -> Watcher {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(mut event) = event else { return };
            event.paths.retain(|path| matters(path));
            let is_change = !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)));
            if event.need_rescan() || (is_change && !event.paths.is_empty()) {
                changed(event.paths);
            }
        });
        Watcher {
            watcher: watcher.inspect_err(|error| eprintln!("heff: cannot watch files: {error}")).ok(),
            watched: BTreeSet::new(),
        }
    }

    /// Watches these projects and their packages, and nothing else.
    pub fn follow(&mut self, projects: &[Project]) {
        let mut directories = vec![];
        for Project { workspace, .. } in projects {
            directories.push((workspace.root.clone(), false));
            if workspace.is_project {
                directories.extend(DIRECTORIES.map(|name| (workspace.root.join(name), true)));
                let packages = workspace.packages().into_iter().flat_map(|packages| packages.values());
                directories.extend(packages.map(|package| (package.directory.join("src"), true)));
            }
        }
        let existing = |(path, is_deep): (PathBuf, bool)| {
            let inode = crate::files::identity(&path.metadata().ok()?);
            Some((path.canonicalize().ok()?, inode, is_deep))
        };
        let wanted: BTreeSet<_> = directories.into_iter().filter_map(existing).collect();
        let Some(watcher) = &mut self.watcher else { return };
        // A directory may go at any moment, and then there is nothing to watch.
        self.watched.difference(&wanted).for_each(|(path, ..)| _ = watcher.unwatch(path));
        for (path, _, is_deep) in wanted.difference(&self.watched) {
            let _ = watcher.watch(path, if *is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive });
        }
        self.watched = wanted;
    }

    /// Has the next `follow` watch afresh any of these that it watches: a new directory can get an old one's inode.
    pub fn renew(&mut self, changed: &FxHashSet<PathBuf>) {
        self.watched.retain(|(path, ..)| !changed.contains(path));
    }
}
