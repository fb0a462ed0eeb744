//! Values: large terms, evaluated. Small terms stay unevaluated inside them.

use std::cell::Cell;

use bumpalo::Bump;
use heff_resolve::DefinitionId;
use heff_syntax::ast::Passing;

use crate::table::Table;
use crate::term::{Arrow, Binder, Builtin, Meta, Sort, Term, TypeId, Variable};

pub type Value<'q> = &'q ValueKind<'q>;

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

#[derive(Clone, Copy)]
pub enum Elimination<'q> {
    Apply(Value<'q>, Passing, Sort),
    Project(TypeId, u32),
    /// A substitution that waits for the metavariable at the head.
    Substitute(Environment<'q>),
}

/// Beside each value is the oldest variable so far.
#[derive(Clone, Copy)]
pub struct Environment<'q>(Table<'q, Variable, (Value<'q>, Variable)>);

impl<'q> Environment<'q> {
    pub const EMPTY: Environment<'q> = Environment(Table::EMPTY);

    pub fn with(self, arena: &'q Bump, variable: Variable, value: Value<'q>) -> Environment<'q> {
        let oldest = self.oldest().map_or(variable, |oldest| oldest.min(variable));
        Environment(self.0.with(arena, variable, (value, oldest)))
    }

    /// Newest first.
    pub fn bindings(self) -> impl Iterator<Item = (Variable, Value<'q>)> {
        self.0.iter().map(|(variable, entry)| (variable, entry.0))
    }

    pub fn get(self, variable: Variable) -> Option<Value<'q>> {
        self.0.get(variable).map(|entry| entry.0)
    }

    /// The first made of the variables that it binds.
    pub fn oldest(self) -> Option<Variable> {
        self.0.iter().next().map(|(_, entry)| entry.1)
    }
}

/// The arguments in a spine.
pub fn arguments<'q>(spine: Spine<'q>) -> impl Iterator<Item = Value<'q>> {
    spine.iter().filter_map(|step| if let Elimination::Apply(value, ..) = step { Some(*value) } else { None })
}

/// Those that are types or theory values. The others are all equal, so nothing looks into them.
pub fn large_arguments<'q>(spine: Spine<'q>) -> impl Iterator<Item = Value<'q>> {
    spine.iter().filter_map(|step| match *step {
        Elimination::Apply(value, _, Sort::Type | Sort::Theory) => Some(value),
        _ => None,
    })
}
