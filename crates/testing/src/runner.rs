//! Finds the examples and the tests of a module, and runs those that are selected.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use heff_base::Lines;
use heff_elab::Program;
use heff_eval::{Failure, Machine, Value};
use heff_ir::term::Definitions;
use heff_resolve::{DefinitionId, Locate, Module, ModuleId, Origin, Sources};
use heff_workspace::Workspace;
use rustc_hash::FxHashSet;

use crate::example::{self, ExampleResult};
use crate::golden::Goldens;
use crate::harness::{Driver, INTEGRATION};
use crate::integration::Integration;
use crate::property::Property;
use crate::trial::{Ending, MAX_TRIAL_STEPS, Reason, Trial, mix};

/// The library module with the handlers of tests, and the reading of patterns.
const SUPPORT: &str = "internal.runner";

pub struct Options {
    /// A regular expression for each level of groups, joined by `/`. An empty one selects everything.
    pub pattern: String,
    pub seed: i64,
    /// Whether golden files are written, and not compared.
    pub update: bool,
}

pub enum Status {
    Passed,
    Skipped,
    /// An integration test, which the caller must compile and run.
    Pending(Integration),
    Failed {
        reason: Reason,
        notes: Vec<String>,
    },
}

pub struct TestResult {
    pub name: String,
    pub status: Status,
    /// Why it was skipped, or how many runs it had. It may be empty.
    pub remark: String,
}

/// These files, which become the first modules, and all that running their tests needs.
pub fn load(workspace: &Workspace, files: &[PathBuf], options: &Options) -> anyhow::Result<Sources> {
    let sources = workspace.load(files)?;
    let has = |name: &str| sources.files.iter().any(|file| file.origin == Origin::Library && file.name == name);
    if !has("check") && options.pattern.is_empty() {
        return Ok(sources);
    }
    Ok(load_with(workspace, sources, INTEGRATION))
}

/// The same files, and the modules of the library that select tests and that drive them.
pub fn load_with(workspace: &Workspace, sources: Sources, (driver, _): Driver) -> Sources {
    let is_absent =
        |name: &&str| !sources.files.iter().any(|file| file.origin == Origin::Library && file.name == *name);
    let support = [SUPPORT, driver].into_iter().filter(is_absent).filter_map(|name| workspace.library(name));
    Sources::load(sources.files.iter().cloned().chain(support).collect(), Arc::new(workspace.clone()))
}

/// The definitions of a type that no other one uses, directly or through the module's own helpers.
pub(crate) fn outermost(program: Program, module: &Module, ty: DefinitionId) -> Vec<DefinitionId> {
    let mut tests: Vec<_> = module.ids().filter(|&id| program.has_type(id, ty)).collect();
    let mut used = FxHashSet::default();
    let mut pending = tests.clone();
    while let Some(user) = pending.pop() {
        let mentioned = heff_eval::mentions(&program.definition(program.global(user)).body);
        let mentioned = mentioned.into_iter().filter_map(|global| program.definition_of(global));
        pending.extend(mentioned.filter(|&id| id.module == module.id && id != user && used.insert(id)));
    }
    tests.retain(|id| !used.contains(id));
    tests
}

/// Runs the tests of modules that have no errors, on one thread.
pub struct Runner<'a, 'p> {
    program: Program<'p>,
    options: &'a Options,
    machine: Machine<'a>,
    /// The function that says what the pattern selects, once it has been needed.
    selector: Option<Value>,
}

impl<'a, 'p> Runner<'a, 'p> {
    pub fn new(program: &'a Program<'p>, options: &'a Options) -> Runner<'a, 'p> {
        Runner { program: *program, options, machine: Machine::new(program), selector: None }
    }

    /// Calls a function of [`SUPPORT`] on the pattern, and perhaps more.
    fn ask(&mut self, function: &str, more: impl IntoIterator<Item = Value>) -> Result<Value, Failure> {
        let missing = || Failure::Panic(format!("the library has no {SUPPORT}.{function}"));
        let function = self.program.modules().in_library(SUPPORT, function).ok_or_else(missing)?;
        self.machine.allow(MAX_TRIAL_STEPS);
        let function = self.machine.evaluate(self.program.global(function))?;
        self.machine.apply(function, [Value::string(self.options.pattern.as_str())].into_iter().chain(more))
    }

    /// What is wrong with the pattern, if anything is.
    pub fn pattern_problem(&mut self) -> Option<String> {
        if self.options.pattern.is_empty() {
            return None;
        }
        let problem = self.ask("patternProblem", None).and_then(|problem| problem.text());
        Some(problem.unwrap_or_else(|failure| failure.to_string())).filter(|problem| !problem.is_empty())
    }

    /// Whether the pattern selects a name that is inside so many groups and tests.
    pub fn selects(&mut self, depth: usize, name: &str) -> bool {
        if self.options.pattern.is_empty() {
            return true;
        }
        self.selector = self.selector.take().or_else(|| self.ask("selects", None).ok());
        self.machine.allow(MAX_TRIAL_STEPS);
        let arguments = [Value::Int(depth as i64), Value::string(name)];
        let answer = self.selector.clone().and_then(|selector| self.machine.apply(selector, arguments).ok());
        answer.is_some_and(|answer| self.machine.tag(&answer) == Ok("True"))
    }

    /// The positions and the names of the doc tests and watches that the pattern selects.
    pub fn selected_examples(&mut self, id: ModuleId) -> Vec<(usize, &'p str)> {
        example::names(&self.program.modules()[id]).enumerate().filter(|(_, name)| self.selects(0, name)).collect()
    }

    /// Runs those of them that have an expectation.
    pub fn examples(&mut self, id: ModuleId, selected: &[(usize, &str)]) -> Vec<ExampleResult> {
        let module = &self.program.modules()[id];
        let lines = Lines::new(module.text());
        let mut results = vec![];
        for &(index, name) in selected {
            let example = &module.file().examples[index];
            let Some(expected) = example.expectation else { continue };
            let checked = self.program.example(id, index);
            let Some(expression) = checked.expression else { continue };
            let actual = example::printed(&mut self.machine, expression);
            let holds = actual == expected.text
                || checked.expectation.is_some_and(|other| example::printed(&mut self.machine, other) == actual);
            results.push(ExampleResult {
                line: lines.position(example.span.start).0,
                name: name.into(),
                expression: module.text()[example.expression.span.range()].into(),
                expected: expected.text.into(),
                actual,
                holds,
            });
        }
        results
    }

    pub fn tests(&mut self, id: ModuleId) -> Vec<TestResult> {
        let module = &self.program.modules()[id];
        let goldens = Goldens::beside(Path::new(&module.source.path), self.options.update);
        let mut results = vec![];
        let program = self.program;
        let ty = program.modules().in_library("check", "Test");
        for (position, test) in ty.into_iter().flat_map(|ty| outermost(program, module, ty)).enumerate() {
            if let Err(failure) = self.run_planned(position, test, &goldens, &mut results) {
                let status = Status::Failed { reason: failure.into(), notes: vec![] };
                let name = self.program.modules()[test].name.text.into();
                results.push(TestResult { name, status, remark: String::new() });
            }
        }
        results
    }

    fn run_planned(
        &mut self,
        position: usize,
        test: DefinitionId,
        goldens: &Goldens,
        results: &mut Vec<TestResult>,
    ) -> Result<(), Failure> {
        self.machine.allow(MAX_TRIAL_STEPS);
        let test = self.machine.evaluate(self.program.global(test))?;
        for planned in self.ask("plan", Some(test))?.items() {
            let [name, plan] = planned.fields() else { return Err(Failure::IllTyped) };
            let name = name.text()?;
            let (status, remark) = match (self.machine.tag(plan)?, plan.fields()) {
                ("Once", [start]) => self.unit(&name, start, goldens),
                ("Repeatedly", [config, start]) => {
                    let [runs, discards, shrinks] = config.fields() else { return Err(Failure::IllTyped) };
                    let (runs, discards, shrinks) = (runs.int()?, discards.int()?, shrinks.int()?);
                    Property { name: &name, seed: self.options.seed, runs, discards, shrinks, start }
                        .check(&mut self.machine)
                }
                ("Compiled", [limit, route]) => {
                    let route = route.items().map(|at| Ok(at.int()? as usize));
                    let positions = [Ok(position)].into_iter().chain(route).collect::<Result<_, Failure>>()?;
                    let limit =
                        limit.int().ok().filter(|&limit| limit > 0).map(|limit| Duration::from_millis(limit as u64));
                    (Status::Pending(Integration { positions, subtests: vec![], limit }), String::new())
                }
                _ => return Err(Failure::IllTyped),
            };
            results.push(TestResult { name, status, remark });
        }
        Ok(())
    }

    fn unit(&mut self, name: &str, start: &Value, goldens: &Goldens) -> (Status, String) {
        let mut trial = Trial { seed: mix((self.options.seed, name)), size: 100, ..Trial::default() };
        let reason = match trial.run(&mut self.machine, start.clone(), Some(goldens)) {
            Ok(Ending::Passed) => return (Status::Passed, String::new()),
            Ok(Ending::Skipped(why)) => return (Status::Skipped, why),
            Ok(Ending::Discarded) => Reason::discarded(),
            Err(reason) => reason,
        };
        (Status::Failed { reason, notes: trial.written_notes(&mut self.machine) }, String::new())
    }
}
