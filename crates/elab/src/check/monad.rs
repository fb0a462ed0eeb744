//! The monad of a block, and the calls of its `bind` and `pure`.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{ExprKind, Passing};

use super::agenda::Guess;
use super::application::{Operand, Operands};
use super::flow::{Flow, Jump, Next};
use super::name::Wanted;
use super::scope::Scope;
use super::{Build, Checker, MetaKind};
use crate::term::{Argument, Sort, Term, Variable};
use crate::value::{Head, Value, ValueKind};

#[derive(Clone, Copy)]
pub(super) enum Monad<'q> {
    /// `run do`
    Identity,
    /// The library's `bind` and `pure`, in this world.
    Computation(Value<'q>),
    /// Whichever `bind` and `pure` are in scope.
    Named,
}

/// Goes on with the value that a computation gave, which is in the variable.
pub(super) type Then<'q> = &'q dyn Fn(&mut Checker<'q>, Scope<'q>, Variable, Value<'q>) -> Term<'q>;

impl<'q> Checker<'q> {
    pub(super) fn new_flow(&mut self, scope: Scope<'q>, span: Span, expected: Value<'q>, is_pure: bool) -> Flow<'q> {
        let is_library = |name, known: Option<_>| {
            known.is_some() && self.as_global(scope, self.expr(span, ExprKind::Name(name))) == known
        };
        let (monad, answer) = if is_pure {
            (Monad::Identity, expected)
        } else if !is_library("bind", self.known.bind) || !is_library("pure", self.known.pure) {
            (Monad::Named, expected)
        } else if let Some((world, _)) = self.as_binary(expected, self.known.co) {
            (Monad::Computation(world), expected)
        } else {
            let world = self.new_meta(MetaKind::Unknown(Sort::Theory), None);
            let (world, result) = (self.value_of(Term::Meta(world)), self.unknown_type());
            let answer = self.computation(world, result);
            if !self.try_unify(span, answer, expected) {
                let message = format!("expected `{}`, but a `do` block is a computation", self.show(expected));
                let keyword = Span::new(span.start, span.start + 2);
                let mut diagnostic = Diagnostic::new("E0311", keyword, message)
                    .note("for pure code written as statements, use `run do`");
                if matches!(self.head(expected), ValueKind::Rigid(Head::Nominal(_), [_, ..])) {
                    diagnostic = diagnostic.note("another monad has `>>=`, or `do` where you define `bind` and `pure`");
                }
                self.report(diagnostic);
                return self.new_flow(scope, span, self.error, true);
            }
            self.progress();
            (Monad::Computation(world), answer)
        };
        Flow { monad, answer, block: span.start, outside: None, layers: 0, returning: Next::Finish, looping: None }
    }

    /// Runs a computation whose value goes to `next`.
    pub(super) fn run(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        computation: Operand<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let span = computation.span();
        let (mut computation, mut ty) = (computation, if let Next::Jump(jump) = next { jump.value } else { None });
        match (next, flow.monad) {
            (Next::Finish, _) => return self.check_operand(scope, computation, flow.answer),
            // One that gives `()` already stays a tail call.
            (Next::FinishWithUnit, Monad::Computation(_) | Monad::Identity) => {
                let result = self.unknown_type();
                let own =
                    if let Monad::Computation(world) = flow.monad { self.computation(world, result) } else { result };
                let term = self.check_operand(scope, computation, own);
                if matches!(self.head(result), ValueKind::Rigid(Head::Nominal(id), _) if Some(id.definition) == self.known.unit)
                {
                    self.require_equal(span, own, flow.answer);
                    return term;
                }
                self.once_known(span, result, Guess::Unit, |_, _| {});
                (computation, ty) = (self.checked(span, term), Some(result));
            }
            _ => {}
        }
        self.bind(
            scope,
            flow,
            computation,
            ty,
            self.alloc(move |this: &mut Self, scope, variable, _| {
                let value = this.checked(span, Term::Variable(variable));
                this.leave(
                    scope,
                    flow,
                    span,
                    next,
                    Some(value).filter(|_| matches!(next, Next::Jump(Jump { value: Some(_), .. }))),
                )
            }),
        )
    }

    pub(super) fn pure(&mut self, scope: Scope<'q>, flow: Flow<'q>, value: Operand<'q>) -> Term<'q> {
        match (flow.monad, self.as_binary(flow.answer, self.known.co)) {
            (Monad::Identity, _) => self.check_operand(scope, value, flow.answer),
            (Monad::Computation(world), Some((_, result))) => {
                let term = self.check_operand(scope, value, result);
                self.in_world(flow, value.span(), self.known.pure, world, &[term])
            }
            _ => self.by_name(scope, value.span(), "pure", &[value], flow.answer),
        }
    }

    /// `bind computation (\variable -> then)`
    pub(super) fn bind(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        computation: Operand<'q>,
        ty: Option<Value<'q>>,
        then: Then<'q>,
    ) -> Term<'q> {
        let (span, is_dropped) = (computation.span(), ty.is_none());
        let ty = ty.unwrap_or_else(|| self.unknown_type());
        let continuation = move |this: &mut Self, scope: Scope<'q>| {
            if is_dropped {
                this.once_known(span, ty, Guess::Unit, |_, _| {});
            }
            let binder = this.small_binder("");
            (binder, then(this, scope, binder.variable, ty))
        };
        match flow.monad {
            Monad::Identity => {
                let value = self.check_operand(scope, computation, ty);
                let (binder, body) = continuation(self, scope);
                self.let_term(binder.variable, (Sort::Small, value), body)
            }
            Monad::Computation(world) => {
                let before = self.agenda.len();
                let first = self.check_operand(scope, computation, self.computation(world, ty));
                self.guess_monads_since(before);
                let (binder, body) = continuation(self, scope.delayed());
                self.in_world(flow, span, self.known.bind, world, &[first, self.lambda_term(&[binder], body)])
            }
            Monad::Named => {
                let function: Build<'q> = self.alloc(move |this: &mut Self, scope: Scope<'q>, expected| {
                    let actual = this.function_type(ty, flow.answer);
                    this.require_equal(span, actual, expected);
                    let (binder, body) = continuation(this, scope.delayed());
                    this.lambda_term(&[binder], body)
                });
                self.by_name(scope, span, "bind", &[computation, Operand::Built(span, function)], flow.answer)
            }
        }
    }

    /// Applies `bind` or `pure` of the library. Their type arguments are left out, as the term is small.
    fn in_world(
        &mut self,
        flow: Flow<'q>,
        span: Span,
        function: Option<heff_resolve::DefinitionId>,
        world: Value<'q>,
        operands: &[Term<'q>],
    ) -> Term<'q> {
        let mut arguments = smallvec::SmallVec::<[_; 3]>::new();
        arguments.push(Argument { term: self.embed(world), passing: Passing::Implicit, sort: Sort::Theory });
        arguments.extend(operands.iter().map(|&term| Argument { term, passing: Passing::Explicit, sort: Sort::Small }));
        let result = self.result_type(flow.answer);
        self.apply_term(function.map_or(Term::Error, Term::Global), &arguments, result, span)
    }

    fn by_name(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        name: &'static str,
        operands: &[Operand<'q>],
        expected: Value<'q>,
    ) -> Term<'q> {
        let mut function = self.expr(Span::new(span.start, span.start), ExprKind::Name(name));
        if self.local(scope, name).is_none() && !self.names_anything(name) {
            if !self.diagnostics.iter().any(|earlier| earlier.message.starts_with("`do` needs")) {
                let diagnostic = Diagnostic::new("E0308", span, format!("`do` needs a `{name}` in scope"))
                    .note("for pure code written as statements, use `run do`");
                self.report(self.suggest_import(diagnostic, "co", None));
            }
            function = self.expr(span, ExprKind::Error);
        }
        self.apply_to(
            scope,
            span,
            function,
            Operands { positional: operands.into(), named: vec![] },
            Some(expected),
            Wanted::Value,
        )
        .0
    }
}
