//! Matches: `case`, `if let`, guards, and the rows that equations and bindings share with them.

use heff_base::Span;
use heff_syntax::ast::{self, Arm, Expr, ExprKind, Guarded, PatternKind};
use smallvec::SmallVec;

use super::Checker;
use super::coverage::{Coverage, Enclosing, Pending};
use super::pattern::Binding;
use super::scope::Scope;
use crate::term::{Dynamic, Match, Pattern, Row, Term, Variable};
use crate::value::Value;

/// A row as it was written.
#[derive(Clone, Copy)]
pub(super) struct Clause<'q> {
    pub span: Span,
    /// Where its body ends.
    pub end: u32,
    pub scope: Scope<'q>,
    pub patterns: &'q [ast::Pattern<'q>],
    pub guarded: bool,
}

impl<'q> Checker<'q> {
    /// `body` is given each clause's scope and position.
    pub(super) fn match_clauses(
        &mut self,
        span: Span,
        subjects: &[(Term<'q>, Value<'q>)],
        clauses: &[Clause<'q>],
        coverage: Coverage,
        body: &mut dyn FnMut(&mut Self, Scope<'q>, usize) -> Term<'q>,
    ) -> Term<'q> {
        // Rows that no switch can tell apart are tried one inside the other, which takes the later stages little stack.
        if !self.has_room(clauses.len() / 4, span) {
            return Term::Error;
        }
        let mut scopes: SmallVec<[_; 4]> = SmallVec::new();
        let rows = &*self.arena.alloc_slice_fill_iter(clauses.iter().map(|clause| {
            let mut row = Binding::new(clause.scope);
            let patterns = self.arena.alloc_slice_fill_iter(clause.patterns.iter().zip(subjects).map(
                |(&pattern, &(subject, ty))| {
                    self.pattern(
                        &mut row,
                        pattern,
                        if let Term::Variable(variable) = subject { Some(variable) } else { None },
                        ty,
                    )
                },
            ));
            scopes.push(row.scope);
            Row { span: clause.span, patterns, guarded: clause.guarded }
        }));
        if let [Row { patterns, guarded: false, .. }] = rows
            && patterns.iter().all(|pattern| matches!(pattern, Pattern::Any))
        {
            return body(self, scopes[0], 0);
        }
        let types = self.arena.alloc_slice_fill_iter(subjects.iter().map(|subject| subject.1));
        let subjects = &*self.arena.alloc_slice_fill_iter(subjects.iter().map(|subject| subject.0));
        let outer = clauses.first().map(|clause| clause.scope.matches).unwrap_or_default();
        let end = clauses.last().map_or(span.end, |clause| clause.end);
        self.matches.push(Pending { span, end, subjects, types, rows, coverage, outer });
        let bodies = self.arena.alloc_slice_fill_iter(scopes.into_iter().enumerate().map(|(index, scope)| {
            let matches = scope.matches.with(self.arena, Enclosing { subjects, rows: &rows[..=index] });
            body(self, Scope { matches, ..scope }, index)
        }));
        self.dynamic(Dynamic::Match(Match { subjects, rows, bodies }))
    }

    /// Matches a variable against a pattern that cannot fail.
    pub(super) fn destructure(
        &mut self,
        scope: Scope<'q>,
        variable: Variable,
        ty: Value<'q>,
        pattern: ast::Pattern<'q>,
        body: &mut dyn FnMut(&mut Self, Scope<'q>) -> Term<'q>,
    ) -> Term<'q> {
        let span = pattern.span;
        if let PatternKind::Variable(text) = *pattern.kind {
            let scope = self.name(scope, ast::Name { text, span }, variable, ty);
            return body(self, scope);
        }
        let clause = Clause { span, end: span.end, scope, patterns: self.slice(&[pattern]), guarded: false };
        self.match_clauses(
            span,
            &[(Term::Variable(variable), ty)],
            &[clause],
            Coverage::Irrefutable,
            &mut |this, scope, _| body(this, scope),
        )
    }

    pub(super) fn case<Body: Copy>(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        subject: Expr<'q>,
        arms: &'q [Arm<'q, Body>],
        body: &mut dyn FnMut(&mut Self, Scope<'q>, Body) -> Term<'q>,
    ) -> Term<'q> {
        let checked = self.infer(scope, subject);
        self.arms(scope, Span::new(span.start, subject.span.end.max(span.start)), checked, arms, body)
    }

    pub(super) fn arms<Body: Copy>(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        subject: (Term<'q>, Value<'q>),
        arms: &'q [Arm<'q, Body>],
        body: &mut dyn FnMut(&mut Self, Scope<'q>, Body) -> Term<'q>,
    ) -> Term<'q> {
        let clause = |arm: &'q Arm<'q, Body>| Clause {
            span: arm.pattern.span,
            end: arm.span.end,
            scope,
            patterns: std::slice::from_ref(&arm.pattern),
            guarded: self.can_fail(scope, arm.bodies),
        };
        let clauses: SmallVec<[_; 4]> = arms.iter().map(clause).collect();
        self.match_clauses(span, &[subject], &clauses, Coverage::Arms, &mut |this, scope, index| {
            this.guarded(scope, arms[index].bodies, body)
        })
    }

    pub(super) fn if_let(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        binding: &ast::Binding<'q>,
        arm: &mut dyn FnMut(&mut Self, Scope<'q>, bool) -> Term<'q>,
    ) -> Term<'q> {
        let subject = self.bound_value(scope, binding.ty, binding.value);
        let patterns = [binding.pattern, ast::Pattern { span, kind: &PatternKind::Wildcard }];
        let clauses = patterns.map(|pattern| Clause {
            span: pattern.span,
            end: pattern.span.end,
            scope,
            patterns: self.slice(&[pattern]),
            guarded: false,
        });
        self.match_clauses(span, &[subject], &clauses, Coverage::Unchecked, &mut |this, scope, index| {
            arm(this, scope, index == 0)
        })
    }

    fn always_holds(&self, scope: Scope<'q>, guard: Option<Expr<'q>>) -> bool {
        guard.is_none_or(|guard| match self.as_global(scope, guard) {
            Some(id) if self.modules[id].type_body().is_none() => Some(id) == self.known.otherwise,
            _ => matches!(guard.kind, ExprKind::Name("True")) && self.local(scope, "True").is_none(),
        })
    }

    pub(super) fn can_fail<Body>(&self, scope: Scope<'q>, bodies: &[Guarded<'q, Body>]) -> bool {
        !bodies.iter().any(|body| self.always_holds(scope, body.guard))
    }

    /// The first body whose guard holds.
    pub(super) fn guarded<Body: Copy>(
        &mut self,
        scope: Scope<'q>,
        bodies: &[Guarded<'q, Body>],
        body: &mut dyn FnMut(&mut Self, Scope<'q>, Body) -> Term<'q>,
    ) -> Term<'q> {
        if bodies.first().and_then(|first| first.guard).is_some_and(|guard| !self.has_room(bodies.len(), guard.span)) {
            return Term::Error;
        }
        let mut checked: SmallVec<[_; 2]> = SmallVec::new();
        for guarded in bodies {
            let guard = guarded.guard.map(|guard| self.check(scope, guard, self.bool_type()));
            checked.push((guard.filter(|_| !self.always_holds(scope, guarded.guard)), body(self, scope, guarded.body)));
        }
        checked.into_iter().rev().fold(Term::Dynamic(&Dynamic::NextRow), |rest, (guard, body)| {
            guard.map_or(body, |guard| self.dynamic(Dynamic::If(guard, body, rest)))
        })
    }
}
