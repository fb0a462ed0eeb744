//! Checking and inferring expressions: the dispatch, and the forms that need no file of their own.

use heff_base::{Diagnostic, Span};
use heff_ir::Simple;
use heff_resolve::Step;
use heff_syntax::ast::{Argument, Binding, Condition, Expr, ExprKind, Literal, Operator, Passing};
use smallvec::SmallVec;

use super::agenda::Required;
use super::function::Naming;
use super::name::Wanted;
use super::scope::Scope;
use super::{Checker, MetaKind};
use crate::term::{Builtin, Dynamic, Sort, Term};
use crate::value::{Head, Value, ValueKind};

impl<'q> Checker<'q> {
    pub(super) fn check(&mut self, scope: Scope<'q>, expr: Expr<'q>, expected: Value<'q>) -> Term<'q> {
        let span = expr.span;
        match *expr.kind {
            ExprKind::Parenthesised(inner) => return self.check(scope, inner, expected),
            ExprKind::Chain(..)
            | ExprKind::Negate(_)
            | ExprKind::Binary(_)
            | ExprKind::LeftSection(..)
            | ExprKind::RightSection(..) => {
                let expanded = self.expand(expr);
                return self.check(scope, expanded, expected);
            }
            ExprKind::Lambda(..) => return self.check_named(scope, expr, expected, Naming::Unnamed),
            ExprKind::Error => {
                self.give_up_on(expected);
                return self.broken().0;
            }
            _ => {}
        }
        let head = self.head(expected);
        let is_evidence = self.as_binary(head, self.known.evidence).is_some();
        if is_evidence && matches!(expr.kind, ExprKind::Hole) {
            let goal = self.goal(scope, span, expected);
            self.search(goal);
            return Term::Meta(goal.hole);
        }
        let has_hidden = matches!(head, ValueKind::Arrow(arrow, ..) if arrow.binder.passing != Passing::Explicit);
        if has_hidden || (is_evidence && !self.gives_evidence(scope, expr)) {
            return self.under_hidden(scope, expected, expr);
        }
        let is_type = matches!(head, ValueKind::Rigid(Head::Builtin(Builtin::Type), _));
        match *expr.kind {
            ExprKind::Hole => self.wildcard(scope, span, expected),
            ExprKind::Abandon if self.sort_of(head) != Sort::Small => {
                self.fail("E0321", span, "`abandon` cannot stand for a type or a theory value")
            }
            ExprKind::Abandon => self.dynamic(Dynamic::Abandon(span.start)),
            ExprKind::Let(binding, body) => self.deeper(1, span, |this| {
                let term = this.check_let(scope, binding, &mut |this, scope| this.check(scope, body, expected));
                this.unless_chosen_at_run_time(binding.pattern.span, term, expected)
            }),
            ExprKind::If(..) | ExprKind::Case(..) | ExprKind::Do(_) if self.sort_of(head) != Sort::Small => {
                self.large_match(span)
            }
            ExprKind::If(condition, then, otherwise) => self.deeper(1, span, |this| {
                this.branch(scope, span, condition, &mut |this, scope, holds| {
                    this.check(scope, if holds { then } else { otherwise }, expected)
                })
            }),
            ExprKind::Case(subject, arms) => self.deeper(1, span, |this| {
                this.case(scope, span, subject, arms, &mut |this, scope, body| this.check(scope, body, expected))
            }),
            ExprKind::Do(block) => self.do_block(scope, span, block, expected, false),
            ExprKind::Perform(inner) => {
                let diagnostic = Diagnostic::new("E0203", span, "`(<- …)` is not part of a statement here");
                self.check(scope, inner, self.error);
                self.give_up_on(expected);
                self.report(
                    diagnostic.note("it needs a `do` block around it, with no lambda, guard or delay in between"),
                )
            }
            ExprKind::Literal(Literal::Integer { .. } | Literal::Fraction(_))
            | ExprKind::Record(_)
            | ExprKind::List(_) => self.construct(scope, expr, expected),
            _ if is_type => self.small_type(scope, expr),
            ExprKind::Tuple(items) => self.tuple(scope, span, items, expected),
            ExprKind::Delay(inner) => self.delay(scope, span, inner, expected),
            ExprKind::Name(_)
            | ExprKind::Library { .. }
            | ExprKind::Tag(_)
            | ExprKind::Field(..)
            | ExprKind::Apply(..) => {
                let wanted = if self.sort_of(head) == Sort::Type { Wanted::Type } else { Wanted::Value };
                self.application(scope, expr, Some(expected), wanted).0
            }
            ExprKind::Update(record, settings) => self.update(scope, span, record, settings, Some(expected)).0,
            _ => {
                let (term, actual) = self.infer(scope, expr);
                self.coerce(scope, span, term, actual, expected)
            }
        }
    }

    fn construct(&mut self, scope: Scope<'q>, expr: Expr<'q>, expected: Value<'q>) -> Term<'q> {
        match *expr.kind {
            ExprKind::Literal(literal) => self.number(expr.span, literal, expected),
            ExprKind::Record(settings) => self.record(scope, expr.span, settings, expected),
            ExprKind::List(items) => self.list(scope, expr.span, items, expected),
            _ => unreachable!("only these take their meaning from the expected type"),
        }
    }

    pub(super) fn infer(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> (Term<'q>, Value<'q>) {
        match *expr.kind {
            ExprKind::Parenthesised(inner) => self.infer(scope, inner),
            ExprKind::Chain(..) | ExprKind::Negate(_) | ExprKind::Binary(_) => {
                let expanded = self.expand(expr);
                self.infer(scope, expanded)
            }
            ExprKind::Name(_)
            | ExprKind::Library { .. }
            | ExprKind::Tag(_)
            | ExprKind::Field(..)
            | ExprKind::Apply(..) => self.application(scope, expr, None, Wanted::Value),
            ExprKind::Literal(literal @ (Literal::String(_) | Literal::Rune(_))) => {
                let ty =
                    self.builtin(if matches!(literal, Literal::Rune(_)) { Builtin::Rune } else { Builtin::String });
                let held = self.hold(ty);
                (self.dynamic(Dynamic::Literal(literal, held)), ty)
            }
            ExprKind::Annotated(inner, ty) => {
                let ty = self.type_value(scope, ty);
                (self.check(scope, inner, ty), ty)
            }
            ExprKind::Arrow(..) | ExprKind::Specialise(..) | ExprKind::RecordType(_) | ExprKind::SumType(_) => {
                self.infer_type(scope, expr)
            }
            ExprKind::Update(record, settings) => self.update(scope, expr.span, record, settings, None),
            ExprKind::Lambda(parameters, body)
                if let Some(inferred) = self.infer_lambda(scope, expr.span, parameters, body) =>
            {
                inferred
            }
            ExprKind::Error => self.broken(),
            _ => {
                let ty = self.unknown_type();
                (self.check(scope, expr, ty), ty)
            }
        }
    }

    /// Rewrites the forms that are only other ways of writing an application.
    pub(super) fn expand(&mut self, expr: Expr<'q>) -> Expr<'q> {
        let span = expr.span;
        let expanded = match *expr.kind {
            ExprKind::Chain(_, rest) if !self.has_room(rest.len(), span) => Ok(self.expr(span, ExprKind::Error)),
            ExprKind::Chain(first, rest) => self.arrange(first, rest, |this, operator, left, right| {
                this.applied(left.span.to(right.span), this.operator(operator), &[left, right])
            }),
            ExprKind::Negate(operand) => Ok(self.applied(span, self.library_name(span, "prelude", "neg"), &[operand])),
            ExprKind::LeftSection(left, operator) => Ok(self.applied(span, self.operator(&operator), &[left])),
            ExprKind::RightSection(operator, right) => {
                Ok(self.applied(span, self.library_name(span, "prelude", "flip"), &[self.operator(&operator), right]))
            }
            ExprKind::Binary(segments) => heff_desugar::binary(self.arena, span, segments).map_err(Box::new),
            _ => Ok(expr),
        };
        expanded.unwrap_or_else(|diagnostic| {
            self.report(*diagnostic);
            self.expr(span, ExprKind::Error)
        })
    }

    /// Makes a tree of a chain of operators.
    pub(super) fn arrange<T: Copy>(
        &self,
        first: T,
        rest: &'q [(Operator<'q>, T)],
        combine: impl Fn(&Self, &'q Operator<'q>, T, T) -> T,
    ) -> Result<T, Box<Diagnostic>> {
        if let [(operator, second)] = rest {
            return Ok(combine(self, operator, first, *second));
        }
        let mut operands: SmallVec<[T; 8]> = SmallVec::new();
        self.modules.fixities(self.module).arrange(rest, |step| match step {
            Step::Operand(0) => operands.push(first),
            Step::Operand(index) => operands.push(rest[index - 1].1),
            Step::Operator(index) => {
                if let (Some(right), Some(left)) = (operands.pop(), operands.last_mut()) {
                    *left = combine(self, &rest[index].0, *left, right);
                }
            }
        })?;
        Ok(operands[0])
    }

    pub(super) fn operator(&self, operator: &Operator<'q>) -> Expr<'q> {
        let name = operator.path.name;
        match operator.path.alias {
            None => self.expr(name.span, ExprKind::Name(name.text)),
            Some(alias) => {
                self.expr(operator.span, ExprKind::Field(self.expr(alias.span, ExprKind::Name(alias.text)), name))
            }
        }
    }

    pub(super) fn library_name(&self, span: Span, module: &'static str, name: &'static str) -> Expr<'q> {
        self.expr(span, ExprKind::Library { module, name })
    }

    pub(super) fn applied(&self, span: Span, function: Expr<'q>, arguments: &[Expr<'q>]) -> Expr<'q> {
        let arguments = self.arena.alloc_slice_fill_iter(arguments.iter().map(|&value| Argument { name: None, value }));
        self.expr(span, ExprKind::Apply(function, arguments))
    }

    /// `_`
    pub(super) fn wildcard(&mut self, scope: Scope<'q>, span: Span, ty: Value<'q>) -> Term<'q> {
        let sort = self.sort_of(ty);
        let meta = self.new_meta(if sort == Sort::Small { MetaKind::Hole } else { MetaKind::Unknown(sort) }, None);
        if !matches!(self.head(ty), ValueKind::Error) {
            self.agenda.require(Required { meta, span, ty, name: None, scope });
        }
        Term::Meta(meta)
    }

    /// Refuses a large term that ends in a match, which evaluation could not see through.
    pub(super) fn unless_chosen_at_run_time(&mut self, span: Span, term: Term<'q>, ty: Value<'q>) -> Term<'q> {
        if self.sort_of(ty) == Sort::Small {
            return term;
        }
        let mut last = term;
        while let Term::Let(binding) = last {
            last = binding.body;
        }
        if matches!(last, Term::Dynamic(_)) { self.large_match(span) } else { term }
    }

    pub(super) fn large_match(&mut self, span: Span) -> Term<'q> {
        let message = "a type or a theory value cannot be chosen at run time";
        self.report(
            Diagnostic::new("E0323", span, message).note("`if`, `case` and patterns give only values of small types"),
        )
    }

    fn delay(&mut self, scope: Scope<'q>, span: Span, inner: Expr<'q>, expected: Value<'q>) -> Term<'q> {
        let ty = self.unknown_type();
        self.require_equal(span, self.library_type(self.known.lazy, &[ty]), expected);
        let body = self.check(scope.delayed(), inner, ty);
        let dummy = self.small_binder("");
        self.dynamic(Dynamic::Primitive(Simple::LazyNew.into(), self.slice(&[self.lambda_term(&[dummy], body)])))
    }

    /// The value of a binding, and its type.
    pub(super) fn bound_value(
        &mut self,
        scope: Scope<'q>,
        ty: Option<Expr<'q>>,
        value: Expr<'q>,
    ) -> (Term<'q>, Value<'q>) {
        if let Some(ty) = ty {
            let ty = self.type_value(scope, ty);
            return (self.check(scope.at(self.sort_of(ty)), value, ty), ty);
        }
        match *value.kind {
            // A polymorphic local stays so under another name.
            ExprKind::Name(name) if self.local(scope, name).is_some() => {
                match self.meaning(scope, value, Wanted::Value) {
                    super::name::Meaning::Value(term, ty) => (term, ty),
                    super::name::Meaning::Tag(..) => unreachable!("a local hides a tag"),
                }
            }
            _ => self.infer(scope, value),
        }
    }

    pub(super) fn check_let(
        &mut self,
        scope: Scope<'q>,
        binding: &Binding<'q>,
        body: &mut dyn FnMut(&mut Self, Scope<'q>) -> Term<'q>,
    ) -> Term<'q> {
        let (pattern, annotation) = super::pattern::annotation(binding.pattern);
        let (pattern, annotation) =
            if binding.ty.is_some() { (binding.pattern, binding.ty) } else { (pattern, annotation) };
        let (value, ty) = self.bound_value(scope, annotation, binding.value);
        let sort = self.sort_of(ty);
        let variable = self.define(sort, value);
        let body = self.destructure(scope, variable, ty, pattern, body);
        self.let_term(variable, (sort, value), body)
    }

    /// An `if` or an `if let`. `arm` is told whether it is the one for a condition that holds.
    pub(super) fn branch(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        condition: &Condition<'q>,
        arm: &mut dyn FnMut(&mut Self, Scope<'q>, bool) -> Term<'q>,
    ) -> Term<'q> {
        match condition {
            Condition::Test(test) => {
                let test = self.check(scope, *test, self.bool_type());
                let (then, otherwise) = (arm(self, scope, true), arm(self, scope, false));
                self.dynamic(Dynamic::If(test, then, otherwise))
            }
            Condition::Let(binding) => self.if_let(scope, span, binding, arm),
        }
    }
}
