//! The ways a run can end without a value, and the limits that make every run end.

use std::fmt;
use std::sync::Arc;

/// How many calls may be waiting for an answer at once.
pub const MAX_DEPTH: usize = 10_000_000;
/// How many tags, closures and arrays may be alive at once on one thread.
pub const MAX_CELLS: usize = 16_000_000;
/// The size of the largest string, array or integer, and of the stack.
pub const MAX_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// `panic`, or a primitive that refused its arguments.
    Panic(String),
    /// `abandon`, with the text that says where.
    Abandoned(Arc<str>),
    OutOfSteps,
    OutOfMemory,
    StackOverflow,
    /// A value had the wrong shape, which cannot happen in a program that checks.
    IllTyped,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Failure::Panic(message) => message,
            Failure::Abandoned(message) => message,
            Failure::OutOfSteps => "ran past the interpreter's limit on steps",
            Failure::OutOfMemory => "ran past the interpreter's limit on memory",
            Failure::StackOverflow => "stack overflow",
            Failure::IllTyped => "internal error: the interpreter met a value of the wrong type",
        })
    }
}

impl std::error::Error for Failure {}

/// The steps that a run has left. A call is one, and so is each 16 bytes that a primitive works through.
pub struct Steps(pub u64);

impl Steps {
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<()> {
        match self.0.checked_sub(steps) {
            Some(left) => self.0 = left,
            None => return Err(Failure::OutOfSteps),
        }
        Ok(())
    }

    /// Pays for reading or writing that many bytes.
    pub fn touch(&mut self, bytes: usize) -> Result<()> {
        self.spend(bytes as u64 / 16)
    }

    /// Pays for adding `more` bytes to an object that has `present`, before any memory is taken.
    pub fn grow(&mut self, present: usize, more: usize) -> Result<()> {
        if present.saturating_add(more) > MAX_BYTES {
            return Err(Failure::OutOfMemory);
        }
        self.touch(more)
    }
}
