//! From parsed files to modules: what each defines, imports and exposes, and how its operators bind.
//!
//! Nothing here looks inside a body or knows a type.

mod fixity;
mod group;
mod module;
mod names;
mod platform;
mod sources;

pub use fixity::{Fixities, Step};
pub use group::{Clauses, Item, group};
pub use module::{Definition, DefinitionId, DefinitionKind, Import, Module, Modules};
pub use names::{Lookup, nearest};
pub use platform::Platform;
pub use sources::{Locate, ModuleId, Origin, Source, Sources};

/// Holds what is built for a program and lives as long as it does. Each thread has a part of its own.
pub type Arena = thread_local::ThreadLocal<bumpalo::Bump>;
