//! What keeps a check within its stack, and its time and memory in proportion to its text.
//!
//! A definition that passes a limit gets that one error, and nothing more is said about it.

use std::cell::Cell;

use heff_base::{Diagnostic, Span};

use super::Checker;
use crate::term::Term;

/// How deep the code of a definition may nest. Every later stage recurses as deep.
const DEEPEST_CODE: usize = 52_000;

/// Compiled code keeps a tag, the size of a cell and the arity of a closure in 16 bits.
const WIDEST: usize = 30_000;

/// The steps that any check may take on its types, and how many more for each byte of its text. A few lines can
/// describe a type that no machine could write out.
const STEPS: usize = 20_000_000;
const STEPS_PER_BYTE: usize = 100;
/// What making a value counts as, since it takes memory too.
const STEPS_PER_VALUE: usize = 8;
const DEEPEST_TYPE: u32 = 150_000;

/// The work that a check may still do on types.
pub(crate) struct Effort {
    steps: Cell<usize>,
    depth: Cell<u32>,
}

/// A step that is under way.
pub(crate) struct Step<'q>(&'q Effort);

impl Drop for Step<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.depth.update(|depth| depth - 1);
    }
}

impl Effort {
    pub fn new() -> Effort {
        Effort { steps: Cell::new(STEPS), depth: Cell::new(0) }
    }

    pub fn allow_for(&self, text: Span) {
        self.steps.set(STEPS + STEPS_PER_BYTE * text.range().len());
    }

    /// Nothing once a limit is passed. The caller then gives whatever an error would.
    #[inline]
    pub fn step(&self) -> Option<Step<'_>> {
        let left = if self.depth.get() < DEEPEST_TYPE { self.steps.get().saturating_sub(1) } else { 0 };
        self.steps.set(left);
        (left > 0).then(|| {
            self.depth.update(|depth| depth + 1);
            Step(self)
        })
    }

    #[inline]
    pub fn count_value(&self) {
        self.steps.update(|steps| steps.saturating_sub(STEPS_PER_VALUE));
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() == 0
    }
}

impl<'q> Checker<'q> {
    /// Whether code can nest so many levels deeper than it does here. If not, that is reported.
    pub(super) fn has_room(&mut self, levels: usize, span: Span) -> bool {
        let has_room = self.depth + levels <= DEEPEST_CODE;
        if !has_room {
            let start = Span::new(span.start, span.start);
            let diagnostic = Diagnostic::new("E0312", start, "this definition is too long to check");
            self.report(diagnostic.note("split the chain, the block or the pattern here among several definitions"));
            self.is_refused = true;
        }
        has_room
    }

    /// Reports more tags, fields or parameters than compiled code can count.
    pub(super) fn check_width(&mut self, count: usize, what: &str, span: Span) {
        if count > WIDEST {
            self.fail("E0312", Span::new(span.start, span.start), format!("there are more than {WIDEST} {what} here"));
            self.is_refused = true;
        }
    }

    /// Checks something that stands so many levels deeper.
    pub(super) fn deeper(&mut self, levels: usize, span: Span, check: impl FnOnce(&mut Self) -> Term<'q>) -> Term<'q> {
        if !self.has_room(levels, span) {
            return Term::Error;
        }
        self.depth += levels;
        let term = check(self);
        self.depth -= levels;
        term
    }

    /// Reports a check that ran out of steps. What follows one that did not, such as erasure, must not be cut short.
    pub(super) fn conclude(&mut self, span: Span) {
        if !self.effort.is_spent() {
            return self.effort.steps.set(usize::MAX);
        }
        let diagnostic = Diagnostic::new("E0313", span, "the types here are too large to check");
        self.diagnostics.push(diagnostic.note("a `data` or a record type can stand for a part that repeats"));
        self.tainted = true;
    }
}
