//! `do` blocks. Every statement becomes a term of the block's type that ends by going on to what follows it.

use heff_base::{Diagnostic, Span};
use heff_resolve::{Clauses, DefinitionKind};
use heff_syntax::ast::{Block, Expr, ExprKind, Name, Pattern, PatternKind, Statement, StatementKind};

use super::Checker;
use super::application::Operand;
use super::flow::{Flow, Next};
use super::monad::Then;
use super::scope::{Local, LocalKind, Scope};
use crate::term::{Dynamic, Sort, Term, Variable};
use crate::value::Value;

impl<'q> Checker<'q> {
    pub(super) fn do_block(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        block: Block<'q>,
        expected: Value<'q>,
        is_pure: bool,
    ) -> Term<'q> {
        let flow = self.new_flow(scope, span, expected, is_pure);
        self.statements(scope, flow, block, Next::Finish)
    }

    pub(super) fn statements(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        block: Block<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let Some((&statement, rest)) = block.split_first() else { return self.broken().0 };
        self.deeper(2, statement.span, |this| match this.lift_performs(scope, flow, statement) {
            None => this.statement(scope, flow, statement, rest, next),
            Some((first, statement)) => this.performed(scope, flow, this.slice(&first), statement, rest, next),
        })
    }

    /// Runs the computations that were taken out of a statement, and then the statement.
    fn performed(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        first: &'q [(Name<'q>, Statement<'q>)],
        statement: Statement<'q>,
        rest: Block<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let Some((&(name, source), others)) = first.split_first() else {
            return self.statement(scope, flow, statement, rest, next);
        };
        let ty = self.unknown_type();
        self.sequence(
            scope,
            flow,
            source,
            Some(ty),
            self.alloc(move |this: &mut Self, scope, variable, ty| {
                let scope = this.with_local(scope, Local { name, variable, ty, kind: LocalKind::Plain });
                this.deeper(2, source.span, |this| this.performed(scope, flow, others, statement, rest, next))
            }),
        )
    }

    fn statement(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        statement: Statement<'q>,
        rest: Block<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let span = statement.span;
        let go_on = move |this: &mut Self, scope| {
            if rest.is_empty() {
                this.leave(scope, flow, span, next, None)
            } else {
                this.statements(scope, flow, rest, next)
            }
        };
        match *statement.kind {
            StatementKind::Let { ref binding, otherwise: None } => {
                self.check_let(scope, binding, &mut |this, scope| go_on(this, scope))
            }
            StatementKind::Let { ref binding, otherwise: Some(otherwise) } => {
                self.if_let(scope, span, binding, &mut |this, scope, matched| {
                    if matched { go_on(this, scope) } else { this.statements(scope, flow, otherwise, Next::Nowhere) }
                })
            }
            StatementKind::LetMut { name, ty, value } => {
                let (value, ty) = self.bound_value(scope, ty, value);
                if self.sort_of(ty) != Sort::Small {
                    let diagnostic = self.too_large(name.span, ty);
                    self.report(diagnostic);
                }
                let variable = self.variable(name.text, Sort::Small);
                let scope = self.name_mutable(scope, flow, name, variable, ty);
                let body = go_on(self, scope);
                self.let_term(variable, (Sort::Small, value), body)
            }
            StatementKind::Assign(name, value) => {
                let local = self.assigned(scope, flow, name);
                let value = self.check(scope, value, local.map_or(self.error, |local| local.ty));
                let variable = self.variable(name.text, Sort::Small);
                let scope = local.map_or(scope, |local| self.with_local(scope, Local { variable, ..local }));
                let body = go_on(self, scope);
                self.let_term(variable, (Sort::Small, value), body)
            }
            StatementKind::Bind { pattern, ty, source } => {
                let (inner, written) = super::pattern::annotation(pattern);
                let is_dropped = matches!(inner.kind, PatternKind::Wildcard)
                    && ty.or(written).is_none()
                    && !matches!(
                        source.kind,
                        StatementKind::For { .. } | StatementKind::Expr(Expr { kind: ExprKind::Do(_), .. })
                    );
                let ty = match ty.or(written) {
                    Some(ty) => Some(self.type_value(scope, ty)),
                    None => (!is_dropped).then(|| self.unknown_type()),
                };
                self.sequence(
                    scope,
                    flow,
                    source,
                    ty,
                    self.alloc(move |this: &mut Self, scope, variable, ty| {
                        this.destructure(scope, variable, ty, inner, &mut |this, scope| go_on(this, scope))
                    }),
                )
            }
            _ if rest.is_empty() => self.last(scope, flow, statement, next),
            _ => self.sequence(
                scope,
                flow,
                statement,
                None,
                self.alloc(move |this: &mut Self, scope, _, _| go_on(this, scope)),
            ),
        }
    }

    pub(super) fn name_mutable(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        name: Name<'q>,
        variable: Variable,
        ty: Value<'q>,
    ) -> Scope<'q> {
        self.observe_local(name.span, name, ty);
        self.with_local(
            scope,
            Local { name, variable, ty, kind: LocalKind::Mutable { block: flow.block, slot: variable } },
        )
    }

    fn assigned(&mut self, scope: Scope<'q>, flow: Flow<'q>, name: Name<'q>) -> Option<Local<'q>> {
        let Name { text, span } = name;
        let Some(&local) = self.local(scope, text) else {
            self.report(
                Diagnostic::new("E0308", span, format!("there is no variable `{text}` to assign"))
                    .note(format!("declare it first: `let mut {text} = …`")),
            );
            return None;
        };
        self.observe_local(span, local.name, local.ty);
        let diagnostic = match local.kind {
            LocalKind::Mutable { block, .. } if block == flow.block => return Some(local),
            LocalKind::Mutable { .. } => Diagnostic::new(
                "E0203",
                span,
                format!("`{text}` belongs to another block, so it cannot be assigned here"),
            )
            .note("a lambda, and a `do` that is an argument or a bound value, see only its current value"),
            _ => Diagnostic::new("E0203", span, format!("`{text}` cannot be assigned"))
                .note("only a variable declared with `let mut` can"),
        };
        self.report(diagnostic.related(local.name.span, "declared here"));
        None
    }

    /// Runs a statement and then `then`. `ty` is the type of its value, unless that is dropped.
    fn sequence(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        source: Statement<'q>,
        ty: Option<Value<'q>>,
        then: Then<'q>,
    ) -> Term<'q> {
        match *source.kind {
            StatementKind::Expr(expr) if ty.is_some() || !matches!(expr.kind, ExprKind::Do(_)) => {
                self.bind(scope, flow, Operand::Written(expr), ty, then)
            }
            StatementKind::For { pattern, source: items, body } if let Some(list) = ty => {
                self.joined(scope, flow, source, ty, then, &mut |this, next| {
                    this.for_loop(scope, flow, source, (pattern, items, body), Some(list), next)
                })
            }
            _ => self.joined(scope, flow, source, ty, then, &mut |this, next| {
                this.statements(scope, flow, this.slice(&[source]), next)
            }),
        }
    }

    /// A statement that only `next` follows.
    fn last(&mut self, scope: Scope<'q>, flow: Flow<'q>, statement: Statement<'q>, next: Next<'q>) -> Term<'q> {
        let span = statement.span;
        match *statement.kind {
            StatementKind::Expr(Expr { kind: &ExprKind::Do(block), .. }) => self.statements(scope, flow, block, next),
            StatementKind::Expr(expr) if matches!(next, Next::Nowhere) && self.never_ends(scope, expr) => {
                let unreachable = self.dynamic(Dynamic::Abandon(span.start));
                let empty = self.known.empty.map(|empty| self.global_value(empty));
                let then = self.alloc(move |_: &mut Self, _, _, _| unreachable);
                self.bind(scope, flow, Operand::Written(expr), empty, then)
            }
            StatementKind::Expr(expr) => self.run(scope, flow, Operand::Written(expr), next),
            StatementKind::If { ref condition, then, otherwise } => {
                let taken = if otherwise.is_some() { next } else { self.dropping(scope, span, next) };
                self.branch(scope, span, condition, &mut |this, scope, holds| match (holds, otherwise) {
                    (true, _) => this.statements(scope, flow, then, taken),
                    (false, Some(otherwise)) => this.statements(scope, flow, otherwise, next),
                    (false, None) => this.leave(scope, flow, span, taken, None),
                })
            }
            StatementKind::Case(subject, arms) => self
                .case(scope, span, subject, arms, &mut |this, scope, block| this.statements(scope, flow, block, next)),
            StatementKind::While(condition, body) => self.while_loop(scope, flow, statement, condition, body, next),
            StatementKind::For { pattern, source, body } => {
                self.for_loop(scope, flow, statement, (pattern, source, body), None, next)
            }
            StatementKind::Break | StatementKind::Continue => {
                match (flow.looping, matches!(statement.kind, StatementKind::Break)) {
                    (Some(&(target, _)), true) | (Some(&(_, target)), false) => {
                        self.leave(scope, flow, span, target, None)
                    }
                    (None, _) => {
                        let diagnostic = Diagnostic::new(
                            "E0203",
                            span,
                            format!("`{}` is not inside a loop of its block", self.source(span)),
                        );
                        self.report(
                            diagnostic.note(
                                "a lambda, and a `do` that is an argument or a bound value, are blocks of their own",
                            ),
                        )
                    }
                }
            }
            StatementKind::Return(value) => {
                self.leave(scope, flow, span, flow.returning, Some(Operand::Written(value)))
            }
            StatementKind::Try { .. } | StatementKind::WithAs { .. } => self.enclosed(scope, flow, statement, next),
            StatementKind::With { bindings, body } => self.holding(scope, flow, span, bindings, body, next),
            _ => unreachable!("a statement that binds is never left to be last"),
        }
    }

    /// Whether an expression looks like one that gives no value. Checking it against `Empty` makes that certain.
    fn never_ends(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> bool {
        let expr = self.expand(expr);
        let (function, operands) = self.spine(expr);
        match (*function.kind, &operands.positional[..]) {
            (ExprKind::Name("$"), &[Operand::Written(function), _]) => self.never_ends(scope, function),
            _ if let Some(id) = self.as_global(scope, function)
                && let DefinitionKind::Value(Clauses { signature: Some(signature), .. }) = self.modules[id].kind =>
            {
                gives_any_type(signature.ty)
            }
            (ExprKind::Name(name) | ExprKind::Field(_, Name { text: name, .. }), _) => {
                ["throw", "panic"].contains(&name)
            }
            (kind, _) => matches!(kind, ExprKind::Abandon | ExprKind::Error),
        }
    }

    pub(super) fn variable_pattern(&self, name: Name<'q>) -> Pattern<'q> {
        Pattern { span: name.span, kind: self.alloc(PatternKind::Variable(name.text)) }
    }
}

/// Whether a signature ends in a type variable that no argument mentions, alone or as what a computation gives.
fn gives_any_type(mut ty: Expr) -> bool {
    let mut binders = vec![];
    while let ExprKind::Arrow(binder, rest) = *ty.kind {
        binders.push(binder);
        ty = rest;
    }
    if let ExprKind::Apply(_, [.., last]) = *ty.kind {
        ty = last.value;
    }
    let ExprKind::Name(result) = *ty.kind else { return false };
    binders.iter().any(|binder| binder.names.iter().any(|name| name.text == result))
        && !binders.iter().any(|binder| heff_desugar::mentions(binder.ty, result))
}
