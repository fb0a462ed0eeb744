//! `try` and the two kinds of `with`: statements that hand their body to a function.

use heff_base::Span;
use heff_syntax::ast::{Block, Expr, ExprKind, Name, Pattern, PatternKind, Statement, StatementKind};

use super::application::{Operand, Operands};
use super::flow::{Flow, Jump, Next};
use super::function::Naming;
use super::monad::{Monad, Then};
use super::name::Wanted;
use super::scope::Scope;
use super::{Build, Checker};
use crate::term::{Builtin, Sort, Term};
use crate::value::Value;

/// Translates a body, given the type that the function wants it to have.
type Body<'q> = &'q dyn Fn(&mut Checker<'q>, Scope<'q>, Block<'q>, Value<'q>) -> Term<'q>;

impl<'q> Checker<'q> {
    /// A `try` or a `with … as`, whose bodies are still part of the block.
    pub(super) fn enclosed(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        statement: Statement<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let span = statement.span;
        if !self.changes_of(statement).leaves() && self.slots(scope, flow, statement).is_empty() {
            let is_dropped = matches!(next, Next::FinishWithUnit | Next::Jump(Jump { value: None, .. }))
                && matches!(statement.kind, StatementKind::Try { .. });
            let body: Body<'q> = self.alloc(move |this: &mut Self, scope, block, ty| {
                let own =
                    Flow { block: flow.block, ..this.new_flow(scope, span, ty, matches!(flow.monad, Monad::Identity)) };
                this.statements(scope, own, block, if is_dropped { Next::FinishWithUnit } else { Next::Finish })
            });
            return self.run(scope, flow, self.handing_over(statement, body), next);
        }
        if matches!(next, Next::Jump(_) | Next::Nowhere) {
            return self.leaving(scope, flow, statement, next);
        }
        let value = match (next, flow.monad, self.as_binary(flow.answer, self.known.co)) {
            (Next::FinishWithUnit, ..) => None,
            (_, Monad::Identity, _) => Some(flow.answer),
            (.., Some((_, result))) => Some(result),
            _ => Some(self.unknown_type()),
        };
        let finish: Then<'q> = self.alloc(move |this: &mut Self, scope, variable, actual| {
            let given = this.typed(span, Term::Variable(variable), actual);
            this.leave(scope, flow, span, next, value.map(|_| given))
        });
        self.joined(scope, flow, statement, value, finish, &mut |this, next| this.leaving(scope, flow, statement, next))
    }

    /// The bodies answer with what the block does next, which is done once the function has returned.
    fn leaving(&mut self, scope: Scope<'q>, flow: Flow<'q>, statement: Statement<'q>, next: Next<'q>) -> Term<'q> {
        let (span, outside) = (statement.span, self.alloc(flow));
        let body: Body<'q> = self.alloc(move |this: &mut Self, scope, block, ty| {
            let own = this.new_flow(scope, span, ty, matches!(flow.monad, Monad::Identity));
            this.statements(
                scope,
                Flow { monad: own.monad, answer: own.answer, outside: Some(outside), layers: flow.layers + 1, ..flow },
                block,
                next,
            )
        });
        let exit = self.builtin(Builtin::Exit);
        self.bind(
            scope,
            flow,
            self.handing_over(statement, body),
            Some(exit),
            self.alloc(move |this: &mut Self, _, exit, _| this.jump(flow, span, exit, vec![])),
        )
    }

    /// The call of `recover`, or of the function after `with`.
    fn handing_over(&self, statement: Statement<'q>, body: Body<'q>) -> Operand<'q> {
        let span = statement.span;
        Operand::Built(
            span,
            self.alloc(move |this: &mut Self, scope, expected| {
                let block = |this: &Self, block| -> Build<'q> {
                    this.alloc(move |this: &mut Self, scope, ty| body(this, scope, block, ty))
                };
                let (function, operands, at) = match *statement.kind {
                    StatementKind::WithAs { source, pattern, body } => {
                        let source = this.expand(source);
                        let (function, mut operands) = this.spine(source);
                        operands.positional.push(this.built_lambda(span, pattern, block(this, body)));
                        (function, operands, source.span)
                    }
                    StatementKind::Try { named, body: tried, catches } => {
                        let keyword = Span::new(span.start, span.start + 3);
                        let mut named: Vec<_> =
                            named.iter().filter_map(|argument| Some((argument.name?, argument.value))).collect();
                        let written = catches.first().and_then(|arm| super::pattern::annotation(arm.pattern).1);
                        named.extend(
                            written.filter(|_| named.is_empty()).map(|ty| (Name { text: "err", span: ty.span }, ty)),
                        );
                        let handler: Build<'q> = this.alloc(move |this: &mut Self, scope: Scope<'q>, expected| {
                            let (error, answer) = (this.unknown_type(), this.unknown_type());
                            let actual = this.function_type(error, answer);
                            this.require_equal(span, actual, expected);
                            let thrown = this.small_binder("thrown");
                            let at = catches.first().map_or(keyword, |arm| arm.pattern.span);
                            let arms = this.arms(
                                scope.delayed(),
                                at,
                                (Term::Variable(thrown.variable), error),
                                catches,
                                &mut |this, scope, block| body(this, scope, block, answer),
                            );
                            this.lambda_term(&[thrown], arms)
                        });
                        let positional =
                            [block(this, tried), handler].map(|build| Operand::Built(span, build))[..].into();
                        (this.library_name(keyword, "exception", "recover"), Operands { positional, named }, keyword)
                    }
                    _ => unreachable!("only these hand over a body"),
                };
                this.apply_to(scope, at, function, operands, Some(expected), Wanted::Value).0
            }),
        )
    }

    fn built_lambda(&self, span: Span, pattern: Pattern<'q>, body: Build<'q>) -> Operand<'q> {
        let patterns = self.slice(&[pattern]);
        Operand::Built(
            span,
            self.alloc(move |this: &mut Self, scope, ty| this.lambda(scope, span, patterns, body, ty, Naming::Unnamed)),
        )
    }

    /// `with x := m do`, which is `holding m assigned (\x -> do …; pure (answer, x))`.
    pub(super) fn holding(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        span: Span,
        bindings: &'q [(Name<'q>, Expr<'q>)],
        body: Block<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let changes = self.changes(body);
        let flag = |(name, _): &(Name, _)| {
            self.expr(
                name.span,
                ExprKind::Tag(if changes.assigned.binary_search(&name.text).is_ok() { "True" } else { "False" }),
            )
        };
        let flags = self.expr(span, ExprKind::List(self.arena.alloc_slice_fill_iter(bindings.iter().map(flag))));
        let pair = |right: Expr<'q>, left: Expr<'q>| {
            self.expr(left.span.to(right.span), ExprKind::Tuple(self.slice(&[left, right])))
        };
        let Some(held) = bindings.iter().rev().map(|binding| binding.1).reduce(pair) else { return self.broken().0 };
        let hidden: Vec<_> = bindings.iter().map(|(name, _)| self.hidden_name(name.span)).collect();
        let hidden = self.slice(&hidden);
        let pair = |right, left| Pattern { span, kind: self.alloc(PatternKind::Tuple(self.slice(&[left, right]))) };
        let Some(pattern) = hidden.iter().rev().map(|&name| self.variable_pattern(name)).reduce(pair) else {
            return self.broken().0;
        };
        let inside: Build<'q> = self.alloc(move |this: &mut Self, mut scope, ty| {
            let own = this.new_flow(scope, span, ty, false);
            let mut slots = vec![];
            for (&(name, _), hidden) in bindings.iter().zip(hidden) {
                let Some(&local) = this.local(scope, hidden.text) else { return Term::Error };
                scope = this.name_mutable(scope, own, name, local.variable, local.ty);
                slots.push(local.variable);
            }
            this.held_body(scope, own, span, this.slice(&slots), body)
        });
        let at = Span::new(span.start, held.span.end);
        let positional = [Operand::Written(held), Operand::Written(flags), self.built_lambda(at, pattern, inside)];
        let call = self.alloc(move |this: &mut Self, scope, expected| {
            let operands = Operands { positional: positional[..].into(), named: vec![] };
            this.apply_to(scope, at, this.library_name(at, "co", "holding"), operands, Some(expected), Wanted::Value).0
        });
        self.run(scope, flow, Operand::Built(at, call), next)
    }

    /// Every way out of the body gives its answer together with the last values of the bound names.
    fn held_body(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        span: Span,
        slots: &'q [crate::term::Variable],
        body: Block<'q>,
    ) -> Term<'q> {
        let (label, answer) = (self.variable("done", Sort::Small), self.small_binder("answer"));
        let result = self.as_binary(flow.answer, self.known.co).map_or(self.error, |(_, result)| result);
        let [value, _] = self.arguments_of(span, self.known.pair, result);
        let done = self.label(scope, &[answer], slots, &mut |this, scope| {
            let values =
                std::iter::once(answer.variable).chain(slots.iter().map(|&slot| this.current(scope, slot).variable));
            let nested = values
                .map(Term::Variable)
                .rev()
                .reduce(|right, left| this.library_tag(this.known.pair, 0, &[left, right]));
            this.pure(scope, flow, this.typed(span, nested.unwrap_or(Term::Error), result))
        });
        let end = Next::Jump(self.alloc(Jump { label, leading: &[], value: Some(value), slots, layers: 0 }));
        let body = self.statements(scope, Flow { returning: end, ..flow }, body, end);
        self.let_term(label, (Sort::Small, done), body)
    }
}
