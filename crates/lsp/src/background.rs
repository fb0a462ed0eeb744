//! The thread that works between requests.
//!
//! After an edit it checks the open documents. Once the edits pause, it checks every module and every build, and
//! surveys each program. The next edit cancels that. With nothing to do, it sleeps on its channel.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use heff_base::{Diagnostic, Span};
use heff_elab::Program;
use heff_ide::Kind;
use heff_ide::diagnostics::{Checking, Memo};
use heff_ide::mention::kind_of;
use heff_ide::survey::{Subject, Survey, Surveyor};
use heff_project::Backend;
use heff_resolve::{DefinitionId, Module, Origin, Source};
use heff_workspace::{App, manifest_error};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Toolchain;
use crate::client::Client;
use crate::files::{Files, Project, projects};
use crate::library::is_own;
use crate::publish::Publisher;
use crate::server::Event;
use crate::uri::needs_path;
use crate::watcher::Watcher;

/// Typing has paused when this long passes with no edit.
const PAUSE: Duration = Duration::from_millis(300);

/// How much work has been done since the server started.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub runs: usize,
    /// Those checked for diagnostics.
    pub bodies: usize,
}

pub enum Report {
    Part(Survey),
    Finished(Counts),
}

struct Job {
    generation: u64,
    files: Arc<Files>,
    folders: Vec<PathBuf>,
    /// The files that have changed on disk, or have been opened.
    touched: FxHashSet<PathBuf>,
}

enum Order {
    /// The next job is waiting.
    Start,
    /// Someone waits for the survey.
    Hurry,
}

pub struct Background {
    orders: Sender<Order>,
    /// One job replaces another that has not begun, so old texts do not pile up while the machine is busy.
    next: Arc<Mutex<Option<Job>>>,
    /// Counts the changes. Work on an earlier one is cancelled.
    generation: Arc<AtomicU64>,
}

impl Background {
    pub fn start(client: &Client, toolchain: Toolchain, events: Sender<Event>) -> Result<Background> {
        let ((orders, inbox), generation) = (channel(), Arc::new(AtomicU64::new(0)));
        let (latest, changes, mut publisher) = (generation.clone(), events.clone(), Publisher::default());
        publisher.encoding = client.encoding;
        let next = Arc::<Mutex<_>>::default();
        let waiting = next.clone();
        // In a pool of its own, what it does in parallel takes no thread from a request.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(toolchain.stack_size).build()?;
        pool.spawn(move || {
            // Only on Linux does a thread have a priority of its own.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            let watcher = Watcher::new(move |paths| drop(changes.send(Event::Changed(paths))));
            let (memo, builds, counts) = Default::default();
            Worker { toolchain, events, latest, watcher, publisher, memo, builds, counts }.run(&inbox, &waiting);
        });
        Ok(Background { orders, next, generation })
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Relaxed)
    }

    pub fn restart(&self, files: &Arc<Files>, client: &Client, touched: Vec<PathBuf>) {
        let mut touched = FxHashSet::from_iter(touched);
        let generation = self.generation.fetch_add(1, Ordering::Relaxed) + 1;
        let mut next = self.next.lock().expect("nothing panics under this lock");
        match next.take() {
            Some(earlier) => touched.extend(earlier.touched),
            None => drop(self.orders.send(Order::Start)),
        }
        *next = Some(Job { generation, files: files.clone(), folders: client.folders.clone(), touched });
    }

    pub fn hurry(&self) {
        let _ = self.orders.send(Order::Hurry);
    }
}

struct Worker {
    toolchain: Toolchain,
    events: Sender<Event>,
    latest: Arc<AtomicU64>,
    watcher: Watcher,
    publisher: Publisher,
    memo: Memo,
    /// What the builds last said of each file, with the text that it was said of.
    builds: FxHashMap<String, Vec<(Diagnostic, String)>>,
    counts: Counts,
}

fn text_at(source: &Source, span: Span) -> &str {
    source.parsed.text().get(span.range()).unwrap_or_default()
}

/// The diagnostics that `heff check` gives.
fn check(checking: &mut Checking, project: &Project, module: &Module) -> Vec<Diagnostic> {
    let mut found = checking.check(module.id);
    found.retain(|each| !needs_path(module.source, each));
    if found.is_empty() {
        found.extend(manifest_error(module.source));
    }
    if found.is_empty() && module.source.origin == Origin::Manifest && module.source.name == "package" {
        found.extend(
            project.workspace.packages().err().map(|why| Diagnostic::new("E0333", Span::default(), why.to_string())),
        );
    }
    found
}

/// A module as an app, a file of tests, or a program outside any project.
fn subject(project: &Project, module: &Module, app: Option<&App>) -> Option<Subject> {
    let name = &module.source.name;
    let main = || module.find(app.map_or("main", |app| &app.build.run)).into_iter().collect();
    let (name, entries): (_, Vec<_>) = match app {
        Some(app) => (format!("the app `{}`", app.name), main()),
        None if !project.workspace.is_project => (format!("`{name}`"), main()),
        None if name.starts_with("test.") => {
            let is_constant = |id: &DefinitionId| kind_of(&module.definitions[id.index as usize]) == Kind::Value;
            (format!("the tests of `{name}`"), module.ids().filter(is_constant).collect())
        }
        None => return None,
    };
    let provider = if app.is_some_and(|app| app.build.backend == Backend::Page) { "provider.js" } else { "provider.c" };
    (!entries.is_empty()).then_some(Subject { name, entries, provider })
}

impl Worker {
    fn run(&mut self, inbox: &Receiver<Order>, waiting: &Mutex<Option<Job>>) {
        let (mut job, mut is_checked, mut is_hurried) = (None::<Job>, false, false);
        loop {
            let order = match &job {
                None => inbox.recv().map_err(RecvTimeoutError::from),
                Some(_) => inbox.recv_timeout(if is_checked && !is_hurried { PAUSE } else { Duration::ZERO }),
            };
            match order {
                Ok(Order::Start) => {
                    let Some(next) = waiting.lock().expect("nothing panics under this lock").take() else { continue };
                    self.watcher.renew(&next.touched);
                    next.touched.iter().for_each(|path| self.publisher.forget_version(path));
                    (job, is_checked, is_hurried) = (Some(next), false, false);
                }
                Ok(Order::Hurry) => is_hurried = true,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) if !is_checked => {
                    job.iter().for_each(|job| self.guarded(|this| this.check_open(job)));
                    is_checked = true;
                }
                Err(RecvTimeoutError::Timeout) => {
                    let Some(job) = job.take() else { continue };
                    self.counts.runs += 1;
                    self.guarded(|this| this.examine_all(&job));
                    self.report(&job, Report::Finished(self.counts));
                }
            }
        }
    }

    /// Cancellation unwinds to here. So does a panic, which has printed itself.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        let _ = catch_unwind(AssertUnwindSafe(|| work(self)));
    }

    fn report(&self, job: &Job, report: Report) {
        let _ = self.events.send(Event::Report(job.generation, report));
    }

    /// What the builds said stays while its text does, so that it does not flicker at each key.
    fn publish(&mut self, job: &Job, source: &Source, mut found: Vec<Diagnostic>) {
        let built = self.builds.get(&source.path).into_iter().flatten();
        found.extend(built.filter(|(each, text)| text_at(source, each.span) == text).map(|(each, _)| each.clone()));
        if self.latest.load(Ordering::Relaxed) == job.generation {
            self.publisher.publish(&job.files, source, &found);
        }
    }

    fn check_open(&mut self, job: &Job) {
        let projects = projects(&job.files, &job.folders);
        self.watcher.follow(&projects);
        for project in projects {
            let open = project.open_files();
            if open.is_empty() {
                continue;
            }
            Program::with(&project.load(&open), |program| {
                for module in program.modules().all()[..open.len()].iter().filter(|module| is_own(module.source)) {
                    let found = check(&mut self.memo.on(program), &project, module);
                    self.publish(job, module.source, found);
                }
                self.counts.bodies += program.bodies_checked();
            });
        }
    }

    fn examine_all(&mut self, job: &Job) {
        let (latest, mut seen) = (self.latest.clone(), FxHashSet::default());
        let proceed = || {
            if latest.load(Ordering::Relaxed) != job.generation {
                resume_unwind(Box::new("cancelled"));
            }
        };
        for project in projects(&job.files, &job.folders) {
            let roots = if project.workspace.is_project { project.all_files() } else { project.open_files() };
            Program::with(&project.load(&roots), |program| {
                let is_listed = |module: &&Module| {
                    let is_root = (module.id.0 as usize) < roots.len();
                    (is_root || module.source.origin != Origin::Library) && is_own(module.source)
                };
                let own: Vec<_> = program.modules().all().iter().filter(is_listed).collect();
                seen.extend(own.iter().map(|module| module.source.path.clone()));
                self.examine(job, &project, program, &own, &proceed);
            });
        }
        proceed();
        self.publisher.keep_only(&seen);
        self.builds.retain(|path, _| seen.contains(path));
        self.memo.sweep();
    }

    fn examine(&mut self, job: &Job, project: &Project, program: Program, own: &[&Module], proceed: &dyn Fn()) {
        let mut checking = self.memo.on(program);
        let found: Vec<_> = own.iter().map(|module| (proceed(), check(&mut checking, project, module)).1).collect();
        self.counts.bodies += program.bodies_checked();
        let has_errors =
            |(module, found): (&&Module, &Vec<Diagnostic>)| found.iter().any(Diagnostic::is_error).then_some(module.id);
        let broken: FxHashSet<_> = own.iter().zip(&found).filter_map(has_errors).collect();
        let names = if project.workspace.is_project { project.workspace.app_names() } else { vec![] };
        // An app whose build.hf is wrong has a diagnostic there, and no build.
        let apps: Vec<_> = names.into_iter().filter_map(|name| project.workspace.apps(&[name]).ok()?.pop()).collect();
        let app_of = |module: &Module| apps.iter().find(|app| app.main == Path::new(&module.source.path));
        let mut builds: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (module, app) in own.iter().filter_map(|module| Some((module, app_of(module)?))) {
            proceed();
            for (id, mut each) in (self.toolchain.check_build)(program, &project.workspace, module.id, &app.build) {
                each.message += &format!(" (in the app `{}`)", app.name);
                let text = text_at(program.modules()[id].source, each.span).to_owned();
                builds.entry(id).or_default().push((each, text));
            }
        }
        for (module, found) in own.iter().zip(found) {
            self.builds.insert(module.source.path.clone(), builds.remove(&module.id).unwrap_or_default());
            self.publish(job, module.source, found);
        }
        let mut surveyor = Surveyor::new(program, proceed);
        for (module, subject) in
            own.iter().filter_map(|module| Some((module, subject(project, module, app_of(module))?)))
        {
            self.report(job, Report::Part(surveyor.instantiations(&subject)));
            if program.modules().reached(&[module.id], |_| true).iter().all(|each| !broken.contains(&each.id)) {
                self.report(job, Report::Part(surveyor.servers(&subject)));
            }
        }
    }
}
