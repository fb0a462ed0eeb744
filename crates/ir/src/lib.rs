//! Programs as they are at run time, with no types.
//!
//! [`term`] is what erasure gives and the interpreter runs. [`flat`] is what the optimiser makes of it for the
//! emitters. Both use the same [`Tag`]s, [`Literal`]s and [`Primitive`]s.

mod data;
mod dominators;
pub mod flat;
mod primitive;
mod print;
pub mod term;
mod verify;

pub use data::{Family, FamilyKind, Host, Literal, Place, Tag, Variant};
pub use dominators::Dominators;
pub use primitive::{FixedOperation, FloatOperation, Precision, Primitive, Representation, Simple, Width};
