//! The checker, and erasure.
//!
//! A [`Program`] answers questions about its definitions on demand, and keeps each answer. A definition's body is
//! needed only to check or to run that definition: others see its signature and, if it is large, its skeleton.

mod check;
mod describe;
mod entry;
mod erase;
mod known;
mod program;
mod table;
mod term;
mod value;

pub use check::observe::{
    Call, Candidates, Observations, Occurrence, Referent, StaticArgument, StaticKind, Step, Watch,
};
pub use describe::Type;
pub use entry::{Effect, Entry};
pub use program::{CheckedExample, Program};
