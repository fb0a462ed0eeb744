//! What every stage shares: places in a file, and the diagnostics that point at them.

mod activity;
mod diagnostic;
mod span;

pub use activity::Activity;
pub use diagnostic::{Code, Diagnostic, Fix};
pub use span::{Lines, Span};
