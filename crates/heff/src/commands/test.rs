//! `heff test`

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use heff_elab::Program;
use heff_resolve::ModuleId;
use heff_testing::{Options, Runner, expects_errors};
use heff_workspace::Workspace;
use rayon::prelude::*;

use crate::progress::Progress;
use crate::test_report::{self, Checked, FileResult};
use crate::{files, integration, report, watch};

#[derive(clap::Args)]
pub struct Test {
    /// Files or directories; without any, src/ and test/
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only the tests whose names match; a `/` separates the levels of groups
    #[arg(short, long, value_name = "REGEXP", allow_hyphen_values = true)]
    run: Option<String>,
    /// The seed for properties
    #[arg(short, long, value_name = "N", default_value_t = 2026, allow_negative_numbers = true)]
    seed: i64,
    /// Integration tests run at once; by default, half the cores
    #[arg(short, long, value_name = "N", env = "HEFF_TEST_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// Build with fuel; that changes nothing, as no test's world has `limited`
    #[arg(short, long)]
    fuel: bool,
    /// Write golden texts
    #[arg(short, long)]
    update: bool,
    /// Test again at each change
    #[arg(short, long)]
    watch: bool,
}

impl Test {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        if self.watch && self.update {
            eprintln!("heff: --watch cannot go with --update, which would accept every change unseen");
            return Ok(ExitCode::from(2));
        }
        if self.watch {
            let workspace =
                self.files.first().map_or_else(Workspace::current_project, |file| Workspace::around(file))?;
            if let Some(code) = watch::rerun_on_change(&workspace)? {
                return Ok(code);
            }
        }
        let progress = Progress::start("testing");
        let options = Options { pattern: self.run.unwrap_or_default(), seed: self.seed, update: self.update };
        let jobs = self.jobs.map_or_else(|| rayon::current_num_threads().div_ceil(2), NonZeroUsize::get);
        let mut results = vec![];
        for (workspace, files) in files::by_workspace(&self.files, &["src", "test"])? {
            progress.set(format!("testing {}", workspace.root.display()));
            let sources = heff_testing::load(&workspace, &files, &options)?;
            let outcome = Program::with(&sources, |program| match Runner::new(&program, &options).pattern_problem() {
                None => {
                    let mut tested = test_files(program, files.len(), &options);
                    integration::run_pending(program, &workspace, &options, jobs, &mut tested);
                    Ok(tested)
                }
                Some(problem) => Err(problem),
            });
            match outcome {
                Ok(more) => results.extend(more),
                Err(problem) => {
                    drop(progress);
                    return Ok(refuse_pattern(&options, &problem));
                }
            }
        }
        drop(progress);
        if !options.pattern.is_empty() && results.iter().all(|file| file.examples.is_empty() && file.tests.is_empty()) {
            eprintln!("heff: no test matches `{}`", options.pattern);
        }
        let mut out = anstream::stdout().lock();
        out.write_all(test_report::render(&results).as_bytes())?;
        Ok(if results.iter().all(FileResult::holds) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

pub(super) fn refuse_pattern(options: &Options, problem: &str) -> ExitCode {
    eprintln!("heff: bad --run pattern `{}`: {problem}", options.pattern);
    ExitCode::from(2)
}

/// Checks the first modules and prints the errors that were not expected, then tests those that have none.
fn test_files(program: Program, count: usize, options: &Options) -> Vec<FileResult> {
    let roots = &program.modules().all()[..count];
    let mut findings = report::check(program, count, false);
    let spoiled = findings.spoiled(program);
    let ordinary: Vec<ModuleId> =
        roots.iter().filter(|module| !expects_errors(module.text())).map(|module| module.id).collect();
    findings.keep_those_of(program, &ordinary);
    findings.print();
    // Each runner has to load the code for patterns, so one selects for all.
    let mut selector = Runner::new(&program, options);
    let selected: Vec<_> = roots.iter().map(|module| selector.selected_examples(module.id)).collect();
    let test = |(module, examples): (&heff_resolve::Module, Vec<_>)| {
        let checked = match (spoiled.contains(&module.id), expects_errors(module.text())) {
            (false, false) => Checked::Clean,
            (true, false) => Checked::Broken,
            (true, true) => Checked::BrokenAsExpected,
            (false, true) => Checked::UnexpectedlyClean,
        };
        let mut result = FileResult { path: module.source.path.clone(), checked, examples: vec![], tests: vec![] };
        if checked == Checked::Clean {
            let mut runner = Runner::new(&program, options);
            result.examples = runner.examples(module.id, &examples);
            result.tests = runner.tests(module.id);
        }
        result
    };
    roots.par_iter().zip(selected).with_max_len(1).map(test).collect()
}
