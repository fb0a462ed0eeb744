//! The interpreter. It runs doc tests, unit tests and properties, and folds constants for the optimiser.
//!
//! A function is compiled when it is first called: [`lower`] turns its term into steps over registers, [`liveness`]
//! lays those out so that each last use moves, and the [`Machine`] runs them on a stack of its own.

mod code;
mod failure;
mod fold;
mod free;
mod liveness;
mod lower;
mod machine;
mod number;
mod primitive;
mod print;
mod program;
mod text;
mod value;

pub use failure::{Failure, MAX_BYTES, MAX_CELLS, MAX_DEPTH};
pub use fold::{Folded, fold};
pub use free::mentions;
pub use machine::Machine;
pub use value::{Head, Value};
