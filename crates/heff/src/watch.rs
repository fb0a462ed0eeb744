//! Waiting for a change to a project's files, or for Ctrl-C.

use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use heff_workspace::Workspace;
use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::child::Child;

/// An editor's save is several events. They are taken together once this long passes with none.
const QUIET: Duration = Duration::from_millis(40);

/// The exit code of a process that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

enum Event {
    Changed(Vec<PathBuf>),
    Interrupted,
}

pub struct Watch {
    watcher: RecommendedWatcher,
    events: Receiver<Event>,
    root: PathBuf,
    directories: &'static [&'static str],
    /// The directories in which any file counts. In the root, only sources and `heff.sum` do.
    trees: Vec<PathBuf>,
    is_changed: bool,
    is_interrupted: bool,
}

/// Says what the watcher is doing, apart from the output of what it runs.
pub fn announce(message: &str) {
    let dim = anstyle::Style::new().dimmed();
    anstream::eprintln!("{dim}heff: {message}{dim:#}");
}

/// Whether a file is one that editors make beside the one being edited.
fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~') || name == "4913"
}

impl Watch {
    /// Watches the manifest, these directories of the root, and the packages that `replace` names.
    pub fn new(workspace: &Workspace, directories: &'static [&'static str]) -> Result<Watch> {
        let (sender, events) = channel();
        let interrupter = sender.clone();
        ctrlc::set_handler(move || drop(interrupter.send(Event::Interrupted)))?;
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            if !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))) {
                let _ = sender.send(Event::Changed(event.paths));
            }
        })?;
        let root = workspace.root.clone();
        let mut watch =
            Watch { watcher, events, root, directories, trees: vec![], is_changed: false, is_interrupted: false };
        watch.renew()?;
        Ok(watch)
    }

    /// Directories come and go, and so do replacements. Files are not watched, as a save by rename would end that.
    fn renew(&mut self) -> Result<()> {
        let workspace = Workspace::around(&self.root)?;
        let replacements = workspace.package().map(|package| package.replace).unwrap_or_default();
        let replaced = replacements.iter().filter_map(|replace| self.root.join(&replace.directory).canonicalize().ok());
        let roots: Vec<_> = replaced.chain([self.root.clone()]).collect();
        self.trees = roots.iter().map(|root| root.join("src")).collect();
        self.trees.extend(self.directories.iter().map(|name| self.root.join(name)));
        // Outside a project, modules may be anywhere under the root.
        let depth = if workspace.is_project { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        let trees = self.trees.iter().filter(|tree| tree.is_dir()).map(|tree| (tree, RecursiveMode::Recursive));
        for (directory, mode) in roots.iter().map(|root| (root, depth)).chain(trees) {
            self.watcher.watch(directory, mode).with_context(|| format!("cannot watch {}", directory.display()))?;
        }
        Ok(())
    }

    fn counts(&self, path: &Path) -> bool {
        let is_source = path.extension().is_some_and(|extension| extension == "hf") || path.ends_with("heff.sum");
        !is_scratch(path) && (is_source || self.trees.iter().any(|tree| path.starts_with(tree)))
    }

    /// Takes in events until there is a pause in those that count.
    fn listen(&mut self) {
        let mut deadline = Instant::now() + QUIET;
        while let Ok(event) = self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            match event {
                Event::Interrupted => return self.is_interrupted = true,
                // With no path, the system has lost track of what changed.
                Event::Changed(paths) if paths.is_empty() || paths.iter().any(|path| self.counts(path)) => {
                    (self.is_changed, deadline) = (true, Instant::now() + QUIET);
                }
                Event::Changed(_) => {}
            }
        }
    }

    /// How a child ends, unless Ctrl-C comes first.
    pub fn finish(&mut self, mut child: Child) -> Option<ExitStatus> {
        while !self.is_interrupted && child.status().is_none() {
            self.listen();
        }
        child.status().filter(|_| !self.is_interrupted)
    }

    /// Waits for a change, even one that came during [`Watch::finish`], calling `meanwhile` often. False at Ctrl-C.
    pub fn changed(&mut self, mut meanwhile: impl FnMut()) -> Result<bool> {
        while !self.is_interrupted && !std::mem::take(&mut self.is_changed) {
            meanwhile();
            self.listen();
        }
        self.renew()?;
        Ok(!self.is_interrupted)
    }
}

/// Runs this same command again at each change, until Ctrl-C. In those runs it gives `None` at once.
pub fn rerun_on_change(workspace: &Workspace) -> Result<Option<ExitCode>> {
    const WATCHER: &str = "HEFF_WATCHED_BY";
    // An integration test inherits the variable, and may start a watcher of its own.
    #[cfg(unix)]
    let is_parent = |watcher: String| watcher == std::os::unix::process::parent_id().to_string();
    #[cfg(windows)]
    let is_parent = |_: String| true;
    if std::env::var(WATCHER).is_ok_and(is_parent) {
        return Ok(None);
    }
    let mut watch = Watch::new(workspace, &["app", "test", "bench"])?;
    loop {
        let child = Child::start(std::env::current_exe()?, |command| {
            command.args(std::env::args_os().skip(1)).env(WATCHER, std::process::id().to_string())
        })?;
        if watch.finish(child).is_some() {
            announce("waiting for a change; Ctrl-C stops");
        }
        if !watch.changed(|| {})? {
            return Ok(Some(INTERRUPTED.into()));
        }
    }
}
