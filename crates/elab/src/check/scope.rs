//! The locals around an expression. A scope is persistent, so work that is put aside can keep it.

use bumpalo::Bump;
use heff_base::{Code, Span};
use heff_syntax::ast::{Name, Passing};

use super::Checker;
use super::coverage::Enclosing;
use crate::table::Table;
use crate::term::{Binder, Sort, Term, Variable};
use crate::value::{Head, Value, ValueKind};

/// A persistent list, newest first.
pub(crate) struct Chain<'q, T>(Option<&'q (T, Chain<'q, T>)>);

impl<T> Clone for Chain<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Chain<'_, T> {}

impl<T> Default for Chain<'_, T> {
    fn default() -> Self {
        Chain(None)
    }
}

impl<'q, T> Chain<'q, T> {
    pub(super) fn iter(self) -> impl Iterator<Item = &'q T> {
        std::iter::successors(self.0, |link| link.1.0).map(|link| &link.0)
    }

    pub(crate) fn split(self) -> Option<(&'q T, Self)> {
        self.0.map(|link| (&link.0, link.1))
    }

    pub(super) fn with(self, arena: &'q Bump, item: T) -> Self {
        Chain(Some(arena.alloc((item, self))))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'q> {
    pub(super) locals: Table<'q, &'q str, Local<'q>>,
    /// The latest local of each `let mut`, even if another has its name.
    pub(super) slots: Table<'q, Variable, Local<'q>>,
    /// Inside a default: the scope around it, whose locals it may not use, and the code for using one.
    pub(super) forbidden: Option<&'q (Scope<'q>, Code)>,
    pub(super) instances: Chain<'q, (Binder<'q>, Value<'q>)>,
    /// The large parameters, named or not.
    pub(super) large: Chain<'q, Binder<'q>>,
    pub(super) matches: Chain<'q, Enclosing<'q>>,
    /// How many lambdas that exist at run time stand around it.
    pub(super) depth: u32,
    /// How many parameters the functions around it have. Erasure may make one function of them.
    pub(super) parameters: u32,
    /// Whether it is inside a small term, where a large definition may mention itself.
    pub(super) in_small: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Local<'q> {
    pub name: Name<'q>,
    pub variable: Variable,
    pub ty: Value<'q>,
    pub kind: LocalKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LocalKind {
    Plain,
    /// A `let mut` of the block that starts at this offset. Each assignment binds it anew, under the same slot.
    Mutable {
        block: u32,
        slot: Variable,
    },
    /// A `where` definition inside its own body, which starts at this depth.
    Unfinished(u32),
}

impl<'q> Scope<'q> {
    /// Whether its name means this very local here.
    pub(super) fn has(self, local: &Local<'q>) -> bool {
        self.locals.get(local.name.text).is_some_and(|found| std::ptr::eq(found, local))
    }

    pub(super) fn delayed(self) -> Scope<'q> {
        Scope { depth: self.depth + 1, ..self }
    }

    /// The scope of a part that has this sort.
    pub(super) fn at(self, sort: Sort) -> Scope<'q> {
        Scope { in_small: self.in_small || sort == Sort::Small, ..self }
    }
}

impl<'q> Checker<'q> {
    pub(super) fn with_local(&mut self, mut scope: Scope<'q>, local: Local<'q>) -> Scope<'q> {
        self.local_names.insert(local.name.text);
        if let LocalKind::Mutable { slot, .. } = local.kind {
            scope.slots = scope.slots.with(self.arena, slot, local);
        }
        Scope { locals: scope.locals.with(self.arena, local.name.text, local), ..scope }
    }

    /// Gives a variable a name that the user wrote.
    pub(super) fn name(&mut self, scope: Scope<'q>, name: Name<'q>, variable: Variable, ty: Value<'q>) -> Scope<'q> {
        self.variables[variable.0 as usize].name = name.text;
        self.observe_local(name.span, name, ty);
        self.observe_members(name, ty);
        self.with_local(scope, Local { name, variable, ty, kind: LocalKind::Plain })
    }

    pub(super) fn local(&self, scope: Scope<'q>, name: &'q str) -> Option<&'q Local<'q>> {
        self.local_names.contains(name).then(|| scope.locals.get(name)).flatten()
    }

    /// Goes under a parameter, without naming it. Gives the value that stands for it.
    pub(super) fn enter(&mut self, mut scope: Scope<'q>, binder: Binder<'q>, ty: Value<'q>) -> (Scope<'q>, Value<'q>) {
        scope.parameters += 1;
        let mut value = self.make(ValueKind::Rigid(Head::Variable(binder.variable), &[]));
        if binder.sort != Sort::Small {
            scope.large = scope.large.with(self.arena, binder);
            if let ValueKind::Specialised(_, fields) = *self.head(ty) {
                value = self.make(ValueKind::Refined(value, fields));
                self.variables[binder.variable.0 as usize].value = Some(value);
            }
        }
        if binder.passing == Passing::Instance {
            scope.instances = scope.instances.with(self.arena, (binder, ty));
        }
        (scope, value)
    }

    /// A variable for a `let`. The checker sees through a large one.
    pub(super) fn define(&mut self, sort: Sort, term: Term<'q>) -> Variable {
        let value = (sort != Sort::Small).then(|| self.value_of(term));
        let variable = self.variable("", sort);
        self.variables[variable.0 as usize].value = value;
        variable
    }

    /// The same locals, none of which may be used.
    pub(super) fn forbid(&self, scope: Scope<'q>, code: Code) -> Scope<'q> {
        Scope { locals: scope.locals, forbidden: Some(self.alloc((scope, code))), ..Scope::default() }
    }

    /// A name that no program can write.
    pub(super) fn hidden_name(&mut self, span: Span) -> Name<'q> {
        let number = self.variable("", Sort::Small).0;
        Name { text: self.arena.alloc_str(&format!("#{number}")), span }
    }
}
