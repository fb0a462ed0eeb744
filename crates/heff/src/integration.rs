//! Builds integration tests, and runs each in a process and a directory of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use heff_elab::Program;
use heff_resolve::ModuleId;
use heff_testing::{Harness, INTEGRATION, Integration, Options, Reason, Runner, Status, TestResult};
use heff_workspace::Workspace;
use rayon::prelude::*;

use crate::child::Child;
use crate::native;
use crate::test_report::FileResult;

/// How much of the end of a failed test's output is shown.
const OUTPUT_SHOWN: usize = 4096;

/// Runs the tests that are pending in the results of the program's first modules, and adds their subtests.
pub fn run_pending(program: Program, workspace: &Workspace, options: &Options, jobs: usize, files: &mut [FileResult]) {
    let is_pending = |test: &TestResult| matches!(test.status, Status::Pending(_));
    let build = |(index, file): (usize, &FileResult)| {
        file.tests.iter().any(is_pending).then(|| executable(program, workspace, ModuleId(index as u32)))
    };
    let executables: Vec<_> = files.par_iter().enumerate().map(build).collect();
    if executables.iter().all(Option::is_none) {
        return;
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().expect("threads can be started");
    let mut runner = Runner::new(&program, options);
    // Each round finds the subtests that the next one runs.
    while files.iter().flat_map(|file| &file.tests).any(is_pending) {
        let run_file = |(file, executable): (&mut FileResult, &Option<Result<PathBuf>>)| {
            let Some(executable) = executable else { return vec![] };
            let site = Site { source: Path::new(&file.path), root: &workspace.root, options, executable };
            file.tests.par_iter_mut().with_max_len(1).map(|test| site.settle(test)).collect()
        };
        let found: Vec<Vec<_>> = pool.install(|| files.par_iter_mut().zip(&executables).map(run_file).collect());
        for (file, found) in files.iter_mut().zip(found) {
            for (at, mut subtests) in found.into_iter().enumerate().rev() {
                subtests.retain(|(name, subtest)| runner.selects(subtest.depth(), name));
                let parent = file.tests[at].name.clone();
                let pending = |(name, subtest)| TestResult {
                    name: format!("{parent} / {name}"),
                    status: Status::Pending(subtest),
                    remark: String::new(),
                };
                file.tests.splice(at + 1..at + 1, subtests.into_iter().map(pending));
            }
        }
    }
}

fn executable(program: Program, workspace: &Workspace, module: ModuleId) -> Result<PathBuf> {
    let tests = Harness::new(program, module, INTEGRATION).context("the library cannot run integration tests")?;
    native::harnessed(program, workspace, &tests, &Default::default())
}

/// What the tests of one file have in common.
struct Site<'a> {
    source: &'a Path,
    root: &'a Path,
    options: &'a Options,
    executable: &'a Result<PathBuf>,
}

type Subtests = Vec<(String, Integration)>;

impl Site<'_> {
    /// Runs a test if it is pending.
    fn settle(&self, result: &mut TestResult) -> Subtests {
        let Status::Pending(test) = &result.status else { return vec![] };
        let (status, remark, subtests) = self.run(test).unwrap_or_else(|error| {
            (Status::Failed { reason: Reason::Because(format!("{error:#}")), notes: vec![] }, String::new(), vec![])
        });
        (result.status, result.remark) = (status, remark);
        subtests
    }

    fn run(&self, test: &Integration) -> Result<(Status, String, Subtests)> {
        let executable = self.executable.as_ref().map_err(|error| anyhow::anyhow!("cannot be built: {error:#}"))?;
        let scratch = Scratch(tempfile::Builder::new().prefix("heff-test-").tempdir()?);
        let base = scratch.0.path().canonicalize()?;
        let [directory, log, output] = ["work", "events", "output"].map(|name| base.join(name));
        fs::create_dir(&directory)?;
        let (heff, out) = (std::env::current_exe()?, File::create(&output)?);
        let errors = out.try_clone()?;
        let mut child = Child::start(std::path::absolute(executable)?, |command| {
            command.current_dir(&directory).env("PWD", &directory).stdin(Stdio::null()).stdout(out).stderr(errors);
            command.env("HEFF", heff).env("HEFF_TEST_ROOT", self.root);
            command.env("HEFF_TEST_ROUTE", test.route()).env("HEFF_TEST_EVENTS", &log)
        })?;
        let start = Instant::now();
        while child.status().is_none() && test.limit.is_none_or(|limit| start.elapsed() < limit) {
            std::thread::sleep((start.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(20)));
        }
        let exit = child.status();
        drop(child);

        let mut events = test.events(&fs::read(&log).unwrap_or_default(), self.source, self.options);
        let subtests = std::mem::take(&mut events.subtests);
        let output = fs::read(&output)?;
        let output = String::from_utf8_lossy(&output[output.len().saturating_sub(OUTPUT_SHOWN)..]);
        events.notes.extend(output.lines().map(str::to_owned));
        let (status, remark) = events.status(|| match exit {
            Some(exit) => format!("its process ended before the test did ({exit})"),
            None => format!("timed out after {} ms", test.limit.unwrap_or_default().as_millis()),
        });
        Ok((status, remark, subtests))
    }
}

/// A temporary directory that goes even if a test has made parts of it read-only.
struct Scratch(tempfile::TempDir);

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = heff_project::set_directory_modes(self.0.path(), 0o700);
    }
}
