//! Flat IR to JavaScript: a page's script, or an ES module.
//!
//! | Module | Decides |
//! |---|---|
//! | [`calls`] | which functions leave tail calls to their callers, and which may wait |
//! | [`ownership`], [`counters`] | by the [`flow`] of values, where an array is updated in place, and which sums need no check |
//! | [`structure`] | the loops and labelled blocks that a function's graph becomes |
//! | [`function`], [`expression`], [`primitive`] | the text of a function |
//! | [`boundary`], [`declarations`] | how values cross to JavaScript, and their TypeScript types |
//! | [`provider`], [`runtime`] | which hand-written code is included |
//!
//! A tag with fields is an object such as `{ $: "Just", a: x }`, and one without is a constant object. The only tag of a
//! type has no `$`, nor has a list's `{ head, tail }`. A record is an object with its own field names. `Bool` is a boolean,
//! and `()` is 0. A closure is `{ arity, code, a, b }`, whose code is called as a method. Each file of `runtime/` describes
//! the other values that it handles.

mod boundary;
mod calls;
mod counters;
mod declarations;
mod expression;
mod flow;
mod function;
mod names;
mod ownership;
mod primitive;
mod provider;
mod runtime;
mod script;
mod structure;
mod unit;

use heff_elab::{Effect, Type};
use heff_ir::flat;

pub use declarations::declarations;
pub use provider::provides;
pub use script::Script;

use crate::unit::Unit;

#[derive(Clone, Copy)]
pub struct Input<'a, 'p> {
    pub checked: heff_elab::Program<'p>,
    pub code: &'a flat::Program,
    /// The effects that the code may perform.
    pub effects: &'a [Effect],
    /// Each module with a provider, and the provider's source.
    pub providers: &'a [(String, String)],
}

/// A definition that a module exports. Its root takes all of its type's parameters.
pub struct Export {
    pub name: String,
    pub ty: Type,
    /// Whether its root takes one more, a dummy, and runs the computation that the type ends in.
    pub runs: bool,
}

/// A classic script that runs the one root. An error is about a provider.
pub fn page(input: Input) -> Result<Script, String> {
    let unit = Unit::new(input);
    let mut start = Script::default();
    start.line(format!("{};", unit.completed_call(input.code.roots[0], &[])));
    let mut script = Script::default();
    script.lines("(() => {\n\"use strict\";\n");
    script.append(unit.link(start)?);
    script.line("})();");
    Ok(script)
}

/// An ES module with one export for each root.
pub fn module(input: Input, exports: &[Export]) -> Result<Script, String> {
    let mut unit = Unit::new(input);
    let mut end = Script::default();
    for (export, &root) in exports.iter().zip(&input.code.roots) {
        end.lines(&unit.export(export, root));
    }
    if exports.is_empty() {
        end.line("export {};");
    }
    unit.link(end)
}
