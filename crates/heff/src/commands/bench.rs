//! `heff bench`. The library's `internal.measure` does the measuring, and says what its arguments and its lines are.

use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use heff_elab::Program;
use heff_resolve::{Module, ModuleId};
use heff_testing::{BENCHMARKS, Harness, Options, Runner};
use heff_workspace::Workspace;

use crate::{files, native, report};

#[derive(clap::Args)]
pub struct Bench {
    /// Files or directories; without any, bench/
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only the benchmarks whose names match; a `/` separates the levels of groups
    #[arg(short, long, value_name = "REGEXP", allow_hyphen_values = true)]
    run: Option<String>,
    /// How long a run should last, as in 1s or 500ms, or a fixed count, as in 100x
    #[arg(short, long, value_name = "TIME", default_value = "1s", value_parser = length)]
    time: Length,
    /// How many times to measure each benchmark
    #[arg(short, long, value_name = "N", default_value = "1")]
    count: NonZeroU32,
    /// Print each result as one JSON object a line
    #[arg(short, long)]
    json: bool,
    /// Build with fuel; that changes nothing, as no benchmark's world has `limited`
    #[arg(short, long)]
    fuel: bool,
}

/// One of the two is 0.
#[derive(Clone, Copy)]
struct Length {
    nanoseconds: u64,
    repetitions: u64,
}

fn length(text: &str) -> Result<Length, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let scale = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("m", 6e10)]
        .into_iter()
        .find(|scale| scale.0 == unit);
    match (number.parse::<u64>(), number.parse::<f64>(), scale) {
        (Ok(repetitions @ 1..), ..) if unit == "x" => Ok(Length { nanoseconds: 0, repetitions }),
        (_, Ok(amount), Some((_, scale))) if amount > 0.0 => {
            Ok(Length { nanoseconds: (amount * scale) as u64, repetitions: 0 })
        }
        _ => Err("expected a time such as 1s or 500ms, or a count such as 100x".into()),
    }
}

#[derive(Default)]
struct Tally {
    measured: usize,
    failed: usize,
}

impl Bench {
    pub fn run(self) -> Result<ExitCode> {
        let options = Options { pattern: self.run.clone().unwrap_or_default(), seed: 0, update: false };
        let mut tally = Tally::default();
        for (workspace, files) in files::by_workspace(&self.files, &["bench"])? {
            let sources = heff_testing::load_with(&workspace, workspace.load(&files)?, BENCHMARKS);
            let problem = Program::with(&sources, |program| -> Result<_> {
                if let Some(problem) = Runner::new(&program, &options).pattern_problem() {
                    return Ok(Some(problem));
                }
                let findings = report::check(program, files.len(), true);
                findings.print();
                let spoiled = findings.spoiled(program);
                for module in &program.modules().all()[..files.len()] {
                    if spoiled.contains(&module.id) {
                        tally.failed += 1;
                    } else if let Some(executable) = build(program, &workspace, module.id)? {
                        self.measure(module, &executable, &options.pattern, &mut tally)?;
                    }
                }
                Ok(None)
            })?;
            if let Some(problem) = problem {
                return Ok(super::test::refuse_pattern(&options, &problem));
            }
        }
        if tally.measured + tally.failed == 0 {
            eprintln!("heff: no benchmark ran");
        }
        Ok(ExitCode::from(u8::from(tally.failed > 0 || tally.measured == 0)))
    }

    /// A benchmark that ends its process fails alone: another process goes on with those after it.
    fn measure(&self, module: &Module, executable: &Path, pattern: &str, tally: &mut Tally) -> Result<()> {
        let (file, mut started) = (module.source.path.as_str(), 0);
        if !self.json {
            writeln!(std::io::stdout(), "pkg: {file}")?;
        }
        loop {
            let numbers = [self.time.nanoseconds, self.time.repetitions, self.count.get().into(), started];
            let mut command = Command::new(executable);
            let mut child =
                command.arg(pattern).args(numbers.map(|number| number.to_string())).stdout(Stdio::piped()).spawn()?;
            let (before, mut name) = (started, String::from("Benchmark"));
            for line in BufReader::new(child.stdout.take().context("it has no output")?).split(b'\n') {
                match String::from_utf8_lossy(&line?).split_once('\t') {
                    Some(("start", own)) => (name, started) = (go_name(own), started + 1),
                    Some((event, rest)) => self.say(file, &name, event, rest, tally)?,
                    None => {}
                }
            }
            let status = child.wait()?;
            if !status.success() {
                self.say(file, &name, "fail", &format!("its process ended ({status})"), tally)?;
            }
            if status.success() || started == before {
                return Ok(());
            }
        }
    }

    fn say(&self, file: &str, name: &str, event: &str, rest: &str, tally: &mut Tally) -> Result<()> {
        let figures: Vec<f64> = rest.split('\t').filter_map(|figure| figure.parse().ok()).collect();
        let (text, mut object) = if let ("result", &[count, took, bytes, objects]) = (event, &figures[..]) {
            tally.measured += 1;
            let [time, bytes, objects] = [took, bytes, objects].map(|total| total / count);
            let (count, bytes, objects, places) =
                (count as u64, bytes as u64, objects as u64, (3.0 - time.log10().floor()).clamp(0.0, 4.0) as usize);
            let text =
                format!("{name}\t{count:>10}\t{time:>10.places$} ns/op\t{bytes:>8} B/op\t{objects:>8} allocs/op");
            (text, serde_json::json!({ "count": count, "nsPerOp": time, "bytesPerOp": bytes, "allocsPerOp": objects }))
        } else {
            tally.failed += usize::from(event == "fail");
            (format!("--- {}: {name}\n    {rest}", event.to_uppercase()), serde_json::json!({ event: rest }))
        };
        (object["file"], object["name"]) = (file.into(), name.into());
        Ok(writeln!(std::io::stdout(), "{}", if self.json { object.to_string() } else { text })?)
    }
}

/// Go's tools take a line for a result only if a capital, or no letter, follows `Benchmark`.
fn go_name(name: &str) -> String {
    let mut letters = name.chars();
    format!(
        "Benchmark{}{}",
        letters.next().map(|first| first.to_uppercase().to_string()).unwrap_or_default(),
        letters.as_str()
    )
}

/// Nothing if the module has no benchmark.
fn build(program: Program, workspace: &Workspace, module: ModuleId) -> Result<Option<PathBuf>> {
    let harness = Harness::new(program, module, BENCHMARKS).context("the library cannot run benchmarks")?;
    let options =
        heff_build::native::Options { release: true, flags: vec!["-DHEFF_COUNTED".into()], ..Default::default() };
    (!harness.is_empty).then(|| native::harnessed(program, workspace, &harness, &options)).transpose()
}
