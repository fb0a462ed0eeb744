//! Syntax that stands for other syntax: `deriving` and binaries, as trees that the checker reads like any other.
//!
//! Generated code is hygienic. It names library definitions by identity and tags as tags, and its locals have a `#` in their names.

mod binary;
mod builder;
mod derive;

pub use binary::{binary, binary_pattern};
pub use derive::{Derived, derive, mentions};
