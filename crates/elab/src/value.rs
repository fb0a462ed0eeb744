//! Values: large terms, evaluated. Small terms stay unevaluated inside them.

use std::cell::Cell;

use heff_resolve::DefinitionId;
use heff_syntax::ast::Passing;

use crate::term::{Arrow, Binder, Builtin, Meta, Sort, Term, TypeId, Variable};

pub type Value<'q> = &'q ValueKind<'q>;

#[derive(Debug)]
pub enum ValueKind<'q> {
    Rigid(Head, Spine<'q>),
    /// Stuck on a metavariable, unless that has been solved since.
    Flexible(Meta, Spine<'q>),
    /// A top-level name, kept beside its unfolding so that messages and solutions stay small.
    Folded(DefinitionId, Spine<'q>, Cell<Option<Value<'q>>>),
    /// The arrow's codomain is still to be evaluated in the environment.
    Arrow(&'q Arrow<'q>, Value<'q>, Environment<'q>),
    Lambda(&'q (Binder<'q>, Term<'q>), Environment<'q>),
    Record(TypeId, &'q [(Sort, Value<'q>)]),
    /// `Theory @ { … }`
    Specialised(Value<'q>, Fields<'q>),
    /// A variable of a specialised theory, of which these fields are known.
    Refined(Value<'q>, Fields<'q>),
    /// Equal to every other small value. It is kept for erasure.
    Small(Term<'q>, Environment<'q>),
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Variable(Variable),
    Nominal(TypeId),
    Builtin(Builtin),
}

/// Fields by position, in order.
pub type Fields<'q> = &'q [(u32, Value<'q>)];

pub type Spine<'q> = &'q [Elimination<'q>];

#[derive(Clone, Copy, Debug)]
pub enum Elimination<'q> {
    Apply(Value<'q>, Passing, Sort),
    Project(TypeId, u32),
    /// A substitution that waits for the metavariable at the head.
    Substitute(Environment<'q>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Environment<'q>(pub Option<&'q Binding<'q>>);

#[derive(Debug)]
pub struct Binding<'q> {
    pub variable: Variable,
    pub value: Value<'q>,
    pub rest: Environment<'q>,
}

impl<'q> Environment<'q> {
    pub const EMPTY: Environment<'q> = Environment(None);

    pub fn bindings(self) -> impl Iterator<Item = &'q Binding<'q>> {
        std::iter::successors(self.0, |binding| binding.rest.0)
    }

    pub fn get(self, variable: Variable) -> Option<Value<'q>> {
        self.bindings().find(|binding| binding.variable == variable).map(|binding| binding.value)
    }
}

/// The arguments in a spine.
pub fn arguments<'q>(spine: Spine<'q>) -> impl Iterator<Item = Value<'q>> {
    spine.iter().filter_map(|step| if let Elimination::Apply(value, ..) = step { Some(*value) } else { None })
}
