//! What every stage shares: places in a file, and the diagnostics that point at them.

mod diagnostic;
mod span;

pub use diagnostic::{Code, Diagnostic, Fix, Severity};
pub use span::{Lines, Span};
