//! `do` blocks. Every statement becomes a term of the block's type that ends by going on to what follows it.
//!
//! Where paths meet, what follows is a local function of the variables that the paths may have assigned.

use heff_base::{Diagnostic, Span};
use heff_resolve::{Clauses, DefinitionKind};
use heff_syntax::ast::{Block, Expr, ExprKind, Name, Passing, Pattern, PatternKind, Statement, StatementKind};

use super::agenda::Guess;
use super::application::{Operand, Operands};
use super::name::Wanted;
use super::perform::Changes;
use super::scope::{Local, LocalKind, Scope};
use super::{Build, Checker, MetaKind};
use crate::term::{Argument, Binder, Dynamic, Sort, Term, Variable};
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

/// Goes on with the value that a computation gave, which is in the variable.
pub(super) type Then<'q> = &'q dyn Fn(&mut Checker<'q>, Scope<'q>, Variable, Value<'q>) -> Term<'q>;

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
                this.performed(scope, flow, others, statement, rest, next)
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
                    && !matches!(source.kind, StatementKind::For { .. });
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
        let slots = self.slots(scope, flow, &Changes::of(&[source]));
        let label = self.variable("next", Sort::Small);
        let body = paths(self, Next::Jump(self.alloc(Jump { label, leading: &[], value, slots, layers: flow.layers })));
        let result = self.binder("", Passing::Explicit, Sort::Small);
        let leading = if value.is_some() { &[result][..] } else { &[] };
        let function = self.label(scope, leading, slots, &mut |this, scope| {
            then(this, scope, result.variable, value.unwrap_or(this.error))
        });
        self.let_term(label, (Sort::Small, function), body)
    }

    /// The block's variables among those that some statements assign.
    pub(super) fn slots(&self, scope: Scope<'q>, flow: Flow<'q>, changes: &Changes<'q>) -> &'q [Variable] {
        let slot = |name: &&str| match self.local(scope, name)?.kind {
            LocalKind::Mutable { block, slot } if block == flow.block => Some(slot),
            _ => None,
        };
        self.slice(&changes.assigned.iter().filter_map(slot).collect::<Vec<_>>())
    }

    pub(super) fn current(&self, scope: Scope<'q>, slot: Variable) -> &'q Local<'q> {
        let holds = |local: &&Local| matches!(local.kind, LocalKind::Mutable { slot: held, .. } if held == slot);
        scope.locals.iter().find(holds).expect("a slot is in scope wherever a jump passes it")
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
            let binder = self.binder(local.name.text, Passing::Explicit, Sort::Small);
            scope = self.with_local(scope, Local { variable: binder.variable, ..local });
            binders.push(binder);
        }
        if binders.is_empty() {
            binders.push(self.binder("", Passing::Explicit, Sort::Small));
        }
        let body = body(self, scope.delayed());
        self.lambda_term(&binders, body)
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
                (computation, ty) = (Operand::Built(span, self.alloc(move |_: &mut Self, _, _| term)), Some(result));
            }
            _ => {}
        }
        self.bind(
            scope,
            flow,
            computation,
            ty,
            self.alloc(move |this: &mut Self, scope, variable, _| {
                let value = Operand::Built(span, this.alloc(move |_: &mut Self, _, _| Term::Variable(variable)));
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
            let dummy = self.binder("", Passing::Explicit, Sort::Small);
            let term = self.leave(scope, outside, span, next, value);
            let exit = self.lambda_term(&[dummy], term);
            return self.pure(scope, flow, Operand::Built(span, self.alloc(move |_: &mut Self, _, _| exit)));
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
            let binder = this.binder("", Passing::Explicit, Sort::Small);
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
