//! A line below a command's output that says what it is doing. Only a terminal gets one.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

static LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows the line for as long as it lives.
pub struct Progress;

/// Whether the cursor can be moved about on standard error.
pub fn is_terminal() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}

fn line() -> Option<ProgressBar> {
    LINE.lock().ok()?.clone()
}

impl Progress {
    pub fn start(doing: impl Into<String>) -> Progress {
        if let (true, Ok(mut line)) = (is_terminal(), LINE.lock()) {
            let style = ProgressStyle::with_template("{spinner:.cyan} {wide_msg:.dim}").expect("the template is valid");
            let bar = line.insert(ProgressBar::new_spinner().with_style(style).with_message(doing.into()));
            bar.tick();
            bar.enable_steady_tick(Duration::from_millis(80));
        }
        Progress
    }

    pub fn set(&self, doing: impl Into<String>) {
        if let Some(line) = line() {
            line.set_message(doing.into());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(line) = LINE.lock().ok().and_then(|mut line| line.take()) {
            line.finish_and_clear();
        }
    }
}

/// Runs something that prints whole lines, which go above the progress line if there is one.
pub fn above<Printed>(print: impl FnOnce() -> Printed) -> Printed {
    match line() {
        Some(line) => line.suspend(print),
        None => print(),
    }
}
