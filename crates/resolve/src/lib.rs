//! From parsed files to modules: what each defines, imports and exposes, and how its operators bind.
//!
//! Nothing here looks inside a body or knows a type.

mod fixity;
mod group;
mod module;
mod names;
mod outline;
mod platform;
mod sources;
mod spelling;

pub use fixity::{Fixities, Step};
pub use group::{Clauses, Item, group};
pub use module::{DefinitionId, Import, Module, Modules};
pub use names::Lookup;
pub use outline::{Contents, Definition, DefinitionKind, Outline};
pub use platform::Platform;
pub use sources::{Locate, ModuleId, Origin, Source, Sources};
pub use spelling::nearest;
