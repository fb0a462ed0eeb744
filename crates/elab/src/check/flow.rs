//! Where a statement goes next.
//!
//! Where paths meet, what follows is a local function, a *label*, of the variables that the paths may have assigned.
//! Each such variable is known by its *slot*: the variable of its `let mut`.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Expr, ExprKind, Statement};

use super::Checker;
use super::application::Operand;

use super::monad::{Monad, Then};

use super::scope::{Local, LocalKind, Scope};
use crate::term::{Binder, Dynamic, Sort, Term, Variable};
use crate::value::Value;

/// Where a statement stands.
#[derive(Clone, Copy)]
pub(super) struct Flow<'q> {
    pub monad: Monad<'q>,
    /// The type of the terms that statements become.
    pub answer: Value<'q>,
    /// Identifies the block whose variables may be assigned.
    pub block: u32,
    /// The flow around the `try` or `with` whose body this is, and how many such bodies it is in.
    pub outside: Option<&'q Flow<'q>>,
    pub layers: u32,
    pub returning: Next<'q>,
    /// Where `break` and `continue` go.
    pub looping: Option<&'q (Next<'q>, Next<'q>)>,
}

/// What follows a statement.
#[derive(Clone, Copy)]
pub(super) enum Next<'q> {
    /// The statement's value is the block's.
    Finish,
    /// The block's value is `()`.
    FinishWithUnit,
    Jump(&'q Jump<'q>),
    /// The statement must not end normally.
    Nowhere,
}

pub(super) struct Jump<'q> {
    pub label: Variable,
    pub leading: &'q [Term<'q>],
    /// The type of the statement's value, which is passed after `leading` unless it is dropped.
    pub value: Option<Value<'q>>,
    /// The variables that are passed last.
    pub slots: &'q [Variable],
    pub layers: u32,
}

impl<'q> Checker<'q> {
    /// Makes `then` a local function, to which the paths through `source` jump.
    pub(super) fn joined(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        source: Statement<'q>,
        value: Option<Value<'q>>,
        then: Then<'q>,
        paths: &mut dyn FnMut(&mut Self, Next<'q>) -> Term<'q>,
    ) -> Term<'q> {
        let slots = self.slots(scope, flow, source);
        let label = self.variable("next", Sort::Small);
        let body = paths(self, Next::Jump(self.alloc(Jump { label, leading: &[], value, slots, layers: flow.layers })));
        let result = self.small_binder("");
        let leading = if value.is_some() { &[result][..] } else { &[] };
        let function = self.label(scope, leading, slots, &mut |this, scope| {
            then(this, scope, result.variable, value.unwrap_or(this.error))
        });
        self.let_term(label, (Sort::Small, function), body)
    }

    /// The block's variables among those that a statement assigns.
    pub(super) fn slots(&mut self, scope: Scope<'q>, flow: Flow<'q>, statement: Statement<'q>) -> &'q [Variable] {
        let changes = self.changes_of(statement);
        let slot = |name: &&'q str| match self.local(scope, name)?.kind {
            LocalKind::Mutable { block, slot } if block == flow.block => Some(slot),
            _ => None,
        };
        self.slice(&changes.assigned.iter().filter_map(slot).collect::<Vec<_>>())
    }

    pub(super) fn current(&self, scope: Scope<'q>, slot: Variable) -> &'q Local<'q> {
        scope.slots.get(slot).expect("a slot is in scope wherever a jump passes it")
    }

    /// The function that a jump calls.
    pub(super) fn label(
        &mut self,
        mut scope: Scope<'q>,
        leading: &[Binder<'q>],
        slots: &[Variable],
        body: &mut dyn FnMut(&mut Self, Scope<'q>) -> Term<'q>,
    ) -> Term<'q> {
        let mut binders = leading.to_vec();
        for &slot in slots {
            let local = *self.current(scope, slot);
            let binder = self.small_binder(local.name.text);
            scope = self.with_local(scope, Local { variable: binder.variable, ..local });
            binders.push(binder);
        }
        if binders.is_empty() {
            binders.push(self.small_binder(""));
        }
        let body = body(self, scope.delayed());
        self.lambda_term(&binders, body)
    }

    /// The same place, for a statement whose value is `()` whatever its parts give.
    pub(super) fn dropping(&mut self, scope: Scope<'q>, span: Span, next: Next<'q>) -> Next<'q> {
        match next {
            Next::Finish => Next::FinishWithUnit,
            Next::Jump(jump) if let Some(ty) = jump.value => {
                let unit = self.check(scope, self.expr(span, ExprKind::Tuple(&[])), ty);
                Next::Jump(self.alloc(Jump {
                    leading: self.slice(&[jump.leading, &[unit]].concat()),
                    value: None,
                    ..*jump
                }))
            }
            other => other,
        }
    }

    /// Goes to `next` with a plain value, or with `()`.
    pub(super) fn leave(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        span: Span,
        next: Next<'q>,
        value: Option<Operand<'q>>,
    ) -> Term<'q> {
        let layers = if let Next::Jump(jump) = next { jump.layers } else { 0 };
        if let Some(&outside) = flow.outside.filter(|_| flow.layers > layers && !matches!(next, Next::Nowhere)) {
            // The body of a `try` or `with` ends normally, and its answer is what the block does next.
            let dummy = self.small_binder("");
            let term = self.leave(scope, outside, span, next, value);
            let exit = self.lambda_term(&[dummy], term);
            return self.pure(scope, flow, self.checked(span, exit));
        }
        let value = value.unwrap_or(Operand::Written(Expr { span, kind: &ExprKind::Tuple(&[]) }));
        match next {
            Next::Finish | Next::FinishWithUnit => self.pure(scope, flow, value),
            Next::Jump(jump) => {
                let mut arguments = jump.leading.to_vec();
                arguments.extend(jump.value.map(|ty| self.check_operand(scope, value, ty)));
                arguments.extend(jump.slots.iter().map(|&slot| Term::Variable(self.current(scope, slot).variable)));
                self.jump(flow, span, jump.label, arguments)
            }
            Next::Nowhere => {
                let diagnostic = Diagnostic::new("E0203", span, "the `else` of a `let` must not carry on past its end");
                self.report(diagnostic.note("end it with `return`, `break`, `continue`, `abandon`, or a function that gives any type, as `throw` does"))
            }
        }
    }

    pub(super) fn jump(
        &mut self,
        flow: Flow<'q>,
        span: Span,
        label: Variable,
        mut arguments: Vec<Term<'q>>,
    ) -> Term<'q> {
        if arguments.is_empty() {
            arguments.push(Term::Dynamic(&Dynamic::Nothing));
        }
        let result = self.result_type(flow.answer);
        self.call(Term::Variable(label), &arguments, result, span)
    }
}
