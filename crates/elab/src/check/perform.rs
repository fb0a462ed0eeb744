//! `(<- c)`: the computations inside a statement's expressions become statements before it.

use heff_syntax::ast::{
    Argument, Arm, Binding, Block, Condition, Expr, ExprKind, Guarded, Name, Pattern, PatternKind, Segment, Setting,
    Statement, StatementKind,
};

use super::Checker;
use super::flow::Flow;
use super::monad::Monad;
use super::scope::Scope;

/// Statements to run first, each with the name that its value is given.
type Performed<'q> = Vec<(Name<'q>, Statement<'q>)>;

/// Takes each `(<- c)` out of expressions, left to right.
struct Lifter<'a, 'q> {
    checker: &'a mut Checker<'q>,
    scope: Scope<'q>,
    is_pure: bool,
    performed: Performed<'q>,
}

impl<'q> Checker<'q> {
    /// The computations to run just before a statement, and the statement that uses their values. Nothing if it has none.
    pub(super) fn lift_performs(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        statement: Statement<'q>,
    ) -> Option<(Performed<'q>, Statement<'q>)> {
        let mut lifter =
            Lifter { checker: self, scope, is_pure: matches!(flow.monad, Monad::Identity), performed: vec![] };
        let kind = lifter.statement(*statement.kind);
        let performed = lifter.performed;
        (!performed.is_empty()).then(|| (performed, Statement { kind: self.alloc(kind), ..statement }))
    }
}

impl<'q> Lifter<'_, 'q> {
    fn statement(&mut self, kind: StatementKind<'q>) -> StatementKind<'q> {
        use StatementKind as S;
        match kind {
            S::Expr(expr) => S::Expr(self.outermost(expr)),
            S::Bind { pattern, ty, source } => {
                let kind = self.statement(*source.kind);
                S::Bind { pattern, ty, source: Statement { kind: self.checker.alloc(kind), ..source } }
            }
            S::Let { binding, otherwise } => {
                S::Let { binding: Binding { value: self.outermost(binding.value), ..binding }, otherwise }
            }
            S::LetMut { name, ty, value } => S::LetMut { name, ty, value: self.outermost(value) },
            S::Assign(name, value) => S::Assign(name, self.outermost(value)),
            S::If { condition, then, otherwise } => S::If { condition: self.condition(condition), then, otherwise },
            S::Case(subject, arms) => S::Case(self.outermost(subject), arms),
            S::For { pattern, source, body } => S::For { pattern, source: self.outermost(source), body },
            S::Return(value) => S::Return(self.outermost(value)),
            S::WithAs { source, pattern, body } => S::WithAs { source: self.outermost(source), pattern, body },
            S::With { bindings, body } => {
                S::With { bindings: self.all(bindings, |this, (name, value)| (name, this.outermost(value))), body }
            }
            S::While(..) | S::Break | S::Continue | S::Try { .. } => kind,
        }
    }

    fn condition(&mut self, condition: Condition<'q>) -> Condition<'q> {
        match condition {
            Condition::Test(test) => Condition::Test(self.outermost(test)),
            Condition::Let(binding) => Condition::Let(Binding { value: self.outermost(binding.value), ..binding }),
        }
    }

    /// Most expressions have no `<-` in their text, and need no walk.
    fn outermost(&mut self, expr: Expr<'q>) -> Expr<'q> {
        if matches!(expr.kind, ExprKind::Do(_)) || !self.checker.source(expr.span).contains("<-") {
            expr
        } else {
            self.expr(expr)
        }
    }

    fn all<T: Copy>(&mut self, items: &[T], mut lift: impl FnMut(&mut Self, T) -> T) -> &'q [T] {
        self.checker.arena.alloc_slice_fill_iter(items.iter().map(|&item| lift(self, item)))
    }

    fn perform(&mut self, span: heff_base::Span, source: StatementKind<'q>) -> ExprKind<'q> {
        let name = self.checker.hidden_name(span);
        self.performed.push((name, Statement { span, kind: self.checker.alloc(source) }));
        ExprKind::Name(name.text)
    }

    /// Lifts an expression that runs only if it is reached. Gives it as a block too, and whether that performs anything.
    fn branch(&mut self, expr: Expr<'q>) -> (Block<'q>, bool) {
        let outer = std::mem::take(&mut self.performed);
        let (span, mut value) = (expr.span, self.expr(expr));
        let performed = std::mem::replace(&mut self.performed, outer);
        let checker = &*self.checker;
        if !self.is_pure {
            value = checker.applied(
                span,
                checker.expr(heff_base::Span::new(span.start, span.start), ExprKind::Name("pure")),
                &[value],
            );
        }
        let bind = |&(name, source): &(Name<'q>, _)| StatementKind::Bind {
            pattern: checker.variable_pattern(name),
            ty: None,
            source,
        };
        let kinds = performed.iter().map(bind).chain([StatementKind::Expr(value)]);
        (
            checker.slice(&kinds.map(|kind| Statement { span, kind: checker.alloc(kind) }).collect::<Vec<_>>()),
            !performed.is_empty(),
        )
    }

    fn choice(
        &mut self,
        span: heff_base::Span,
        condition: Condition<'q>,
        then: Expr<'q>,
        otherwise: Expr<'q>,
    ) -> ExprKind<'q> {
        match (self.branch(then), self.branch(otherwise)) {
            ((_, false), (_, false)) => ExprKind::If(self.checker.alloc(condition), then, otherwise),
            ((then, _), (otherwise, _)) => {
                self.perform(span, StatementKind::If { condition, then, otherwise: Some(otherwise) })
            }
        }
    }

    fn expr(&mut self, expr: Expr<'q>) -> Expr<'q> {
        use ExprKind as E;
        let span = expr.span;
        let setting = |this: &mut Self, setting: Setting<'q>| Setting { value: this.expr(setting.value), ..setting };
        let kind = match *expr.kind {
            E::Perform(computation) => {
                let computation = self.expr(computation);
                self.perform(span, StatementKind::Expr(computation))
            }
            E::Chain(..) => {
                let tree = self.checker.expand(expr);
                return self.expr(tree);
            }
            E::Apply(function, &[left, right])
                if let Some(decides) = self.checker.short_circuit(self.scope, function) =>
            {
                let test = Condition::Test(self.expr(left.value));
                let decided = self.checker.expr(function.span, E::Tag(if decides { "True" } else { "False" }));
                if decides {
                    self.choice(span, test, decided, right.value)
                } else {
                    self.choice(span, test, right.value, decided)
                }
            }
            E::If(&condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.choice(span, condition, then, otherwise)
            }
            E::Case(subject, arms) => {
                let (subject, mut performs) = (self.expr(subject), false);
                let blocks = self.checker.arena.alloc_slice_fill_iter(arms.iter().map(|arm| {
                    let bodies = self.checker.arena.alloc_slice_fill_iter(arm.bodies.iter().map(|guarded| {
                        let (body, this_performs) = self.branch(guarded.body);
                        performs |= this_performs;
                        Guarded { guard: guarded.guard, body }
                    }));
                    Arm { span: arm.span, pattern: arm.pattern, bodies }
                }));
                if performs { self.perform(span, StatementKind::Case(subject, blocks)) } else { E::Case(subject, arms) }
            }
            E::Let(&binding, body) => {
                let binding = Binding { value: self.expr(binding.value), ..binding };
                match self.branch(body) {
                    (_, false) => E::Let(self.checker.alloc(binding), body),
                    (block, true) => {
                        let first = Statement {
                            span,
                            kind: self.checker.alloc(StatementKind::Let { binding, otherwise: None }),
                        };
                        let bodies = self
                            .checker
                            .slice(&[Guarded { guard: None, body: self.checker.slice(&[&[first], block].concat()) }]);
                        let arm = Arm { span, pattern: Pattern { span, kind: &PatternKind::Wildcard }, bodies };
                        self.perform(
                            span,
                            StatementKind::Case(Expr { span, kind: &E::Tuple(&[]) }, self.checker.slice(&[arm])),
                        )
                    }
                }
            }
            E::Apply(function, arguments) => E::Apply(
                self.expr(function),
                self.all(arguments, |this, argument| Argument { value: this.expr(argument.value), ..argument }),
            ),
            E::Field(record, name) => E::Field(self.expr(record), name),
            E::Parenthesised(inner) => E::Parenthesised(self.expr(inner)),
            E::Tuple(items) => E::Tuple(self.all(items, Self::expr)),
            E::List(items) => E::List(self.all(items, Self::expr)),
            E::LeftSection(left, operator) => E::LeftSection(self.expr(left), operator),
            E::RightSection(operator, right) => E::RightSection(operator, self.expr(right)),
            E::Negate(operand) => E::Negate(self.expr(operand)),
            E::Annotated(inner, ty) => E::Annotated(self.expr(inner), ty),
            E::Record(settings) => E::Record(self.all(settings, setting)),
            E::Update(record, settings) => E::Update(self.expr(record), self.all(settings, setting)),
            E::Binary(segments) => {
                E::Binary(self.all(segments, |this, segment| Segment { value: this.expr(segment.value), ..segment }))
            }
            _ => return expr,
        };
        self.checker.expr(span, kind)
    }
}
