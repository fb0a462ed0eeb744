//! Runs what a module says about itself: its doc tests and watches, and its definitions of type `Test`.
//!
//! Everything here gives results as data. The report is the command's.

mod example;
mod golden;
mod harness;
mod integration;
mod promote;
mod property;
mod runner;
mod trial;

pub use example::ExampleResult;
pub use harness::{BENCHMARKS, Harness, INTEGRATION};
pub use integration::Integration;
pub use promote::promote;
pub use runner::{Options, Runner, Status, TestResult, load, load_with};
pub use trial::Reason;

/// Whether a file says that it should not check.
pub fn expects_errors(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').lines().next().is_some_and(|line| line.trim_end() == "-- test: expect errors")
}
