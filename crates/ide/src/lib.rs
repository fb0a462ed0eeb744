//! Editor features over byte offsets, a file each. Nothing here knows the protocol or touches the file system.
//!
//! A feature asks a [`heff_elab::Program`] made from the text as it is now, and checks only the bodies that it needs.

pub mod actions;
pub mod completion;
pub mod diagnostics;
pub mod folding;
pub mod format;
pub mod highlight;
pub mod hints;
pub mod hover;
pub mod implementation;
pub mod interface;
pub mod mention;
pub mod outline;
mod realign;
pub mod reference;
pub mod references;
pub mod rename;
pub mod signature;
mod split;
pub mod survey;
mod text;

use heff_base::Span;
use heff_resolve::ModuleId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub module: ModuleId,
    pub span: Span,
}

/// A cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub module: ModuleId,
    pub offset: u32,
}

/// What sort of thing a name or a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Module,
    Type,
    Theory,
    TypeVariable,
    Function,
    Value,
    Local,
    Tag,
    Field,
    Operator,
    Keyword,
    Comment,
    String,
    Number,
}
