//! What `heff test` prints: each failed example and each test, a line for each file, and the totals.

use anstyle::{AnsiColor, Style};
use heff_testing::{ExampleResult, Reason, Status, TestResult};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    Clean,
    Broken,
    BrokenAsExpected,
    UnexpectedlyClean,
}

pub struct FileResult {
    pub path: String,
    pub checked: Checked,
    pub examples: Vec<ExampleResult>,
    pub tests: Vec<TestResult>,
}

/// How many held, and of how many.
#[derive(Clone, Copy)]
struct Score(usize, usize);

impl Score {
    fn of(results: impl Iterator<Item = bool>) -> Score {
        results.fold(Score(0, 0), |Score(held, all), holds| Score(held + usize::from(holds), all + 1))
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}/{}", self.0, self.1)
    }
}

impl FileResult {
    fn examples_hold(&self) -> impl Iterator<Item = bool> {
        self.examples.iter().map(|example| example.holds)
    }

    /// A test that was skipped counts as neither.
    fn tests_hold(&self) -> impl Iterator<Item = bool> {
        let counted = self.tests.iter().filter(|test| !matches!(test.status, Status::Skipped));
        counted.map(|test| matches!(test.status, Status::Passed))
    }

    fn checks(&self) -> bool {
        matches!(self.checked, Checked::Clean | Checked::BrokenAsExpected)
    }

    pub fn holds(&self) -> bool {
        self.checks() && self.examples_hold().chain(self.tests_hold()).all(|holds| holds)
    }
}

fn painted(word: &str, colour: AnsiColor) -> String {
    let style = Style::new().fg_color(Some(colour.into()));
    format!("{style}{word}{style:#}")
}

fn mark(holds: bool) -> String {
    if holds { painted("ok  ", AnsiColor::Green) } else { painted("FAIL", AnsiColor::Red) }
}

/// With colours, which `anstream` takes out where they are not wanted.
pub fn render(files: &[FileResult]) -> String {
    let mut lines = vec![];
    for file in files {
        for example in file.examples.iter().filter(|example| !example.holds) {
            let name = if example.name.is_empty() { String::new() } else { format!(" ({})", example.name) };
            lines.push(format!("{} {}:{}{name}: {}", mark(false), file.path, example.line, example.expression));
            lines.push(indented("  ", &difference(&example.expected, &example.actual)));
        }
        lines.extend(file.tests.iter().map(test_lines));
    }
    lines.extend(files.iter().map(file_line));
    lines.push(format!(
        "{} expectations hold, {} tests hold, {} files check as they should\n",
        Score::of(files.iter().flat_map(FileResult::examples_hold)),
        Score::of(files.iter().flat_map(FileResult::tests_hold)),
        Score::of(files.iter().map(FileResult::checks)),
    ));
    lines.join("\n")
}

fn file_line(file: &FileResult) -> String {
    let summary = match file.checked {
        Checked::Clean if file.tests.is_empty() => Score::of(file.examples_hold()).to_string(),
        Checked::Clean => format!("{}, tests {}", Score::of(file.examples_hold()), Score::of(file.tests_hold())),
        Checked::Broken => "does not check".into(),
        Checked::BrokenAsExpected => "has errors, as it expects".into(),
        Checked::UnexpectedlyClean => "expects errors, but has none".into(),
    };
    format!("{}  {}  {summary}", mark(file.holds()), file.path)
}

fn test_lines(test: &TestResult) -> String {
    let remark = if test.remark.is_empty() { String::new() } else { format!("  ({})", test.remark) };
    let line = |mark: String| format!("  {mark}  {}{remark}", test.name);
    match &test.status {
        Status::Passed => line(mark(true)),
        Status::Skipped | Status::Pending(_) => line(painted("skip", AnsiColor::Yellow)),
        Status::Failed { reason, notes } => {
            let reason = match reason {
                Reason::Because(why) => why.clone(),
                Reason::Crashed(failure) => failure.to_string(),
                Reason::Differ { expected, actual } => difference(expected, actual),
                Reason::Golden { path, expected, actual } => golden_difference(path, expected, actual),
            };
            let details: Vec<&str> = notes.iter().chain([&reason]).map(String::as_str).collect();
            format!("{}\n{}", line(mark(false)), indented("        ", &details.join("\n")))
        }
    }
}

fn difference(expected: &str, actual: &str) -> String {
    let aligned = |text: &str| text.replace('\n', "\n         ");
    format!("expected {}\nbut got  {}", aligned(expected), aligned(actual))
}

/// Golden texts are long, so only the first line that differs is shown.
fn golden_difference(path: &str, expected: &str, actual: &str) -> String {
    let lines = |text| str::split_inclusive(text, '\n');
    let same = lines(expected).zip(lines(actual)).take_while(|(expected, actual)| expected == actual).count();
    let shown = |text| lines(text).nth(same).map_or("the end".into(), |line| format!("{line:?}"));
    let difference = difference(&shown(expected), &shown(actual));
    format!("the text differs from {path}:{}; `heff test --update` rewrites that\n{difference}", same + 1)
}

fn indented(margin: &str, text: &str) -> String {
    format!("{margin}{}", text.replace('\n', &format!("\n{margin}")))
}
