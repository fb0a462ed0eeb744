//! Lambdas, equations and `where` definitions.

use heff_base::{Diagnostic, Span};
use heff_resolve::{Clauses, Item};
use heff_syntax::ast::{
    Declaration, DeclarationKind, Expr, ExprKind, Guarded, Name, Passing, Pattern, PatternKind, Role,
};
use smallvec::SmallVec;

use super::agenda::Guess;
use super::coverage::Coverage;
use super::matching::Clause;
use super::pattern::annotation;
use super::scope::{Local, LocalKind, Scope};
use super::{Build, Checker, plural};
use crate::term::{Binder, Let, Sort, Term};
use crate::value::{Value, ValueKind};

/// The parameters of a function, taken from its type.
struct Parameters<'q> {
    scope: Scope<'q>,
    binders: SmallVec<[(Binder<'q>, Value<'q>); 6]>,
    /// The type after them.
    result: Value<'q>,
    /// How many of the patterns they account for. The type has no arrow for the next.
    taken: usize,
}

/// Whether the names that a type gives its hidden binders come into scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Unnamed,
    /// As a signature's do, with the span of the signature.
    Signature(Span),
    /// As a field's do: they hide types, but no value that the user has bound.
    Field,
}

fn passing(pattern: &Pattern) -> Passing {
    if let PatternKind::Hidden(passing, ..) = pattern.kind { *passing } else { Passing::Explicit }
}

/// Whether it is a lambda that binds a hidden argument by hand.
fn starts_with_hidden(expr: Expr) -> bool {
    matches!(expr.kind, ExprKind::Lambda([first, ..], _) if passing(first) != Passing::Explicit)
}

fn explicit_count(patterns: &[Pattern]) -> usize {
    patterns.iter().filter(|pattern| passing(pattern) == Passing::Explicit).count()
}

impl<'q> Checker<'q> {
    /// Goes under a binder for each pattern and the hidden binders before it, and with `trailing` those after the last.
    fn parameters(
        &mut self,
        mut scope: Scope<'q>,
        patterns: &[Pattern<'q>],
        mut ty: Value<'q>,
        mut naming: Naming,
        trailing: bool,
    ) -> Parameters<'q> {
        let mut binders = SmallVec::new();
        let (mut taken, mut names_taken) = (0, 0);
        loop {
            let wanted = patterns.get(taken).map(passing);
            let head = if wanted.is_some() { self.normal(ty) } else { self.head(ty) };
            let ValueKind::Arrow(arrow, domain, environment) = *head else { break };
            if !std::ptr::eq(head, self.force(ty)) {
                naming = Naming::Unnamed;
            }
            if (arrow.binder.passing == Passing::Explicit && wanted != Some(Passing::Explicit))
                || (wanted.is_none() && !trailing)
            {
                break;
            }
            if wanted == Some(arrow.binder.passing) {
                names_taken += 1;
                if !matches!(patterns[taken].kind, PatternKind::Hidden(_, names, _) if names.len() > names_taken) {
                    (taken, names_taken) = (taken + 1, 0);
                }
            }
            let binder = self.binder(arrow.binder.name, arrow.binder.passing, arrow.binder.sort);
            let argument;
            (scope, argument) = self.enter(scope, binder, domain);
            if binder.sort != Sort::Type {
                scope = scope.delayed();
            }
            if binder.passing != Passing::Explicit && !binder.name.is_empty() {
                scope = self.name_from_type(scope, binder, domain, naming);
            }
            binders.push((binder, domain));
            ty = self.codomain(arrow, environment, argument);
        }
        Parameters { scope, binders, result: ty, taken }
    }

    fn name_from_type(&mut self, scope: Scope<'q>, binder: Binder<'q>, ty: Value<'q>, naming: Naming) -> Scope<'q> {
        let hides_value = |local: &Local| self.variables[local.variable.0 as usize].sort != Sort::Type;
        let span = match naming {
            Naming::Signature(signature) => self.binder_span(signature, binder.name),
            Naming::Field if !self.local(scope, binder.name).is_some_and(hides_value) => Span::default(),
            _ => return scope,
        };
        self.with_local(
            scope,
            Local { name: Name { text: binder.name, span }, variable: binder.variable, ty, kind: LocalKind::Plain },
        )
    }

    /// Binds the names of a clause's hidden patterns, and gives its other patterns.
    fn name_hidden(
        &mut self,
        mut scope: Scope<'q>,
        patterns: &'q [Pattern<'q>],
        parameters: &Parameters<'q>,
    ) -> (Scope<'q>, &'q [Pattern<'q>]) {
        if explicit_count(patterns) == patterns.len() {
            return (scope, patterns);
        }
        let mut binders = parameters.binders.iter().peekable();
        let mut explicit = vec![];
        for pattern in patterns {
            let PatternKind::Hidden(passing, names, annotation) = *pattern.kind else {
                binders.find(|(binder, _)| binder.passing == Passing::Explicit);
                explicit.push(*pattern);
                continue;
            };
            for &name in names {
                while binders.next_if(|(binder, _)| ![passing, Passing::Explicit].contains(&binder.passing)).is_some() {
                }
                let Some(&(binder, ty)) = binders.next_if(|(binder, _)| binder.passing == passing) else {
                    self.misplaced_hidden(pattern.span, parameters.result);
                    break;
                };
                if let Some(annotation) = annotation {
                    let written = self.type_value(scope, annotation);
                    self.require_equal(annotation.span, written, ty);
                }
                scope = self.name(scope, name, binder.variable, ty);
            }
        }
        (scope, self.slice(&explicit))
    }

    fn misplaced_hidden(&mut self, span: Span, ty: Value<'q>) -> Term<'q> {
        let message = format!("this binds a hidden argument, but `{}` takes none here", self.show(ty));
        self.fail("E0325", span, message)
    }

    /// Matches the parameters against each clause, and wraps the whole in lambdas.
    fn clauses(
        &mut self,
        span: Span,
        parameters: &Parameters<'q>,
        clauses: &mut [Clause<'q>],
        coverage: Coverage,
        body: &mut dyn FnMut(&mut Self, Scope<'q>, usize) -> Term<'q>,
    ) -> Term<'q> {
        self.check_width(parameters.scope.parameters as usize, "parameters", span);
        for clause in clauses.iter_mut() {
            (clause.scope, clause.patterns) = self.name_hidden(clause.scope, clause.patterns, parameters);
        }
        let explicit = parameters.binders.iter().filter(|(binder, _)| binder.passing == Passing::Explicit);
        let subjects: SmallVec<[_; 4]> = explicit.map(|&(binder, ty)| (Term::Variable(binder.variable), ty)).collect();
        let term = self.match_clauses(span, &subjects, clauses, coverage, body);
        let term = self.unless_chosen_at_run_time(span, term, parameters.result);
        parameters.binders.iter().rev().fold(term, |body, &(binder, _)| self.lambda_term(&[binder], body))
    }

    /// Checks an expression against a type that starts with hidden binders, or that unfolds to one.
    pub(super) fn under_hidden(&mut self, scope: Scope<'q>, expected: Value<'q>, expr: Expr<'q>) -> Term<'q> {
        self.check_named(scope, expr, self.normal(expected), Naming::Unnamed)
    }

    pub(super) fn check_named(
        &mut self,
        scope: Scope<'q>,
        expr: Expr<'q>,
        expected: Value<'q>,
        naming: Naming,
    ) -> Term<'q> {
        let (mut patterns, mut body) = (&[][..], expr);
        while let ExprKind::Lambda(more, inner) = *body.kind
            && (patterns.is_empty() || starts_with_hidden(body))
        {
            (patterns, body) = (if patterns.is_empty() { more } else { self.slice(&[patterns, more].concat()) }, inner);
        }
        let has_hidden =
            matches!(self.head(expected), ValueKind::Arrow(arrow, ..) if arrow.binder.passing != Passing::Explicit);
        if std::ptr::eq(body.kind, expr.kind) && !has_hidden {
            return self.check(scope, expr, expected);
        }
        let build = self.alloc(move |this: &mut Self, scope, ty| this.check(scope, body, ty));
        self.lambda(scope, expr.span, patterns, build, expected, naming)
    }

    pub(super) fn lambda(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        patterns: &'q [Pattern<'q>],
        body: Build<'q>,
        expected: Value<'q>,
        naming: Naming,
    ) -> Term<'q> {
        let parameters = self.parameters(scope, patterns, expected, naming, true);
        let (now, later) = patterns.split_at(parameters.taken);
        let result = parameters.result;
        let mut clause = [Clause { span, end: span.end, scope: parameters.scope, patterns: now, guarded: false }];
        self.clauses(span, &parameters, &mut clause, Coverage::Irrefutable, &mut |this, scope, _| match later.first() {
            None => body(this, scope, result),
            Some(_) if this.blocker(result).is_some() => {
                this.when_known(span, result, Guess::Function, move |this, ty| {
                    this.lambda(scope, span, later, body, ty, Naming::Unnamed)
                })
            }
            Some(extra) => {
                if passing(extra) != Passing::Explicit && !matches!(this.head(result), ValueKind::Error) {
                    this.misplaced_hidden(extra.span, result);
                } else if now.is_empty() {
                    this.not_a_function(span, "this is a function".into(), result);
                } else {
                    this.not_a_function(
                        extra.span,
                        format!("this function takes {}", plural(patterns.len(), "argument")),
                        expected,
                    );
                }
                let scope = this.bind_broken(scope, later);
                body(this, scope.delayed(), this.error);
                Term::Error
            }
        })
    }

    fn not_a_function(&mut self, span: Span, what: String, expected: Value<'q>) {
        if !self.is_broken(expected) {
            let message = format!("{what}, but its type must be `{}`", self.show(expected));
            self.fail("E0301", span, message);
        }
        self.tainted = true;
    }

    /// Whether a type is an error, or a function to one.
    fn is_broken(&mut self, ty: Value<'q>) -> bool {
        let (_, result) = self.telescope(ty);
        matches!(self.head(result), ValueKind::Error)
    }

    /// Infers the type of a lambda whose first parameter says its own.
    pub(super) fn infer_lambda(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        patterns: &'q [Pattern<'q>],
        body: Expr<'q>,
    ) -> Option<(Term<'q>, Value<'q>)> {
        let (first, mut rest) = patterns.split_first().map(|(first, rest)| (*first, rest))?;
        let (passing, pattern, domain) = match *first.kind {
            PatternKind::Hidden(passing, [name, others @ ..], ty) => {
                if !others.is_empty() {
                    let more = Pattern { kind: self.alloc(PatternKind::Hidden(passing, others, ty)), ..first };
                    rest = self.slice(&[&[more], rest].concat());
                }
                let universe = self.expr(first.span, ExprKind::Name("Type"));
                (
                    passing,
                    Pattern { span: name.span, kind: self.alloc(PatternKind::Variable(name.text)) },
                    ty.unwrap_or(universe),
                )
            }
            _ => (Passing::Explicit, annotation(first).0, annotation(first).1?),
        };
        let domain = self.type_value(scope, domain);
        let name = if let PatternKind::Variable(name) = pattern.kind { name } else { "" };
        let binder = self.binder(name, passing, self.sort_of(domain));
        let (scope, _) = self.enter(scope, binder, domain);
        self.check_width(scope.parameters as usize, "parameters", span);
        let scope = if binder.sort == Sort::Type { scope } else { scope.delayed() };
        let inner = if rest.is_empty() { body } else { self.expr(span, ExprKind::Lambda(rest, body)) };
        let mut codomain = self.error;
        let term = self.destructure(scope, binder.variable, domain, pattern, &mut |this, scope| {
            let (term, ty) = this.infer(scope, inner);
            codomain = ty;
            term
        });
        let term = self.unless_chosen_at_run_time(pattern.span, term, codomain);
        let ty = if binder.sort == Sort::Small && passing == Passing::Explicit {
            self.function_type(domain, codomain)
        } else {
            self.arrow(binder, domain, codomain)
        };
        Some((self.lambda_term(&[binder], term), ty))
    }

    /// Checks the equations of a definition against its type.
    pub(super) fn equations(&mut self, scope: Scope<'q>, definition: &Clauses<'q>, ty: Value<'q>) -> Term<'q> {
        let Some(first) = definition.equations.first() else { return self.broken().0 };
        let naming = definition.signature.map_or(Naming::Unnamed, |signature| Naming::Signature(signature.ty.span));
        let trailing = !first.bodies.iter().any(|guarded| starts_with_hidden(guarded.body));
        let parameters = self.parameters(scope, first.parameters, ty, naming, trailing);
        let (arity, result) = (explicit_count(first.parameters), parameters.result);
        let mut complete = !definition.incomplete;
        let mut equations: SmallVec<[_; 4]> = SmallVec::new();
        for equation in &definition.equations {
            let count = explicit_count(equation.parameters);
            if count == arity && parameters.taken == first.parameters.len() {
                equations.push(*equation);
                continue;
            }
            if count != arity {
                let message = format!("this equation has {}, but the first has {arity}", plural(count, "parameter"));
                self.report(
                    Diagnostic::new("E0210", equation.name.span, message)
                        .related(first.name.span, "the first equation"),
                );
            } else if std::ptr::eq(*equation, *first) {
                let extra = first.parameters[parameters.taken];
                if passing(&extra) == Passing::Explicit {
                    self.not_a_function(
                        extra.span,
                        format!("`{}` has {}", first.name.text, plural(arity, "parameter")),
                        ty,
                    );
                } else if !self.is_broken(ty) {
                    self.misplaced_hidden(extra.span, result);
                }
            }
            complete = false;
            let scope = self.bind_broken(parameters.scope, equation.parameters).delayed();
            self.with_locals(scope, equation.locals, &mut |this, scope| {
                this.guarded(scope, equation.bodies, &mut |this, scope, body| this.check(scope, body, this.error))
            });
        }
        if equations.is_empty() {
            return self.broken().0;
        }
        let clause = |equation: &&'q heff_syntax::ast::Equation<'q>| Clause {
            span: equation.parameters.last().map_or(equation.name.span, |last| equation.name.span.to(last.span)),
            end: equation.end(),
            scope: parameters.scope,
            patterns: equation.parameters,
            guarded: self.can_fail(parameters.scope, equation.bodies),
        };
        let mut clauses: SmallVec<[_; 4]> = equations.iter().map(clause).collect();
        let coverage = if complete { Coverage::Equations } else { Coverage::Unchecked };
        self.clauses(first.name.span, &parameters, &mut clauses, coverage, &mut |this, scope, index| {
            let equation = equations[index];
            if let [Guarded { guard: None, body }] = equation.bodies {
                this.note_skeleton(equation, *body, parameters.binders.iter().map(|entry| entry.0));
            }
            this.with_locals(scope, equation.locals, &mut |this, scope| {
                this.guarded(scope, equation.bodies, &mut |this, scope, body| {
                    this.check_named(scope, body, result, naming.filter(body))
                })
            })
        })
    }

    /// Checks the definitions after a `where`, and then what they scope over.
    fn with_locals(
        &mut self,
        mut scope: Scope<'q>,
        locals: &'q [Declaration<'q>],
        body: &mut dyn FnMut(&mut Self, Scope<'q>) -> Term<'q>,
    ) -> Term<'q> {
        if locals.is_empty() {
            return body(self, scope);
        }
        let mut diagnostics = vec![];
        let items = heff_resolve::group(locals, &mut diagnostics);
        diagnostics.into_iter().for_each(|diagnostic| _ = self.report(diagnostic));
        if !self.has_room(items.len(), locals[0].span) {
            return Term::Error;
        }
        let (outside, mut defined) = (scope, vec![]);
        for item in items {
            let definition = match item {
                Item::Value(definition)
                    if definition.signature.is_none_or(|signature| signature.role == Role::Plain) =>
                {
                    definition
                }
                Item::Value(Clauses { span, .. }) | Item::Other(&Declaration { span, .. }) => {
                    if !matches!(item, Item::Other(Declaration { kind: DeclarationKind::Broken, .. })) {
                        self.fail("E0150", span, "only plain definitions can follow `where`");
                    }
                    continue;
                }
            };
            let name = definition.name;
            if let Some(first) =
                self.local(scope, name.text).filter(|first| definition.signature.is_some() && !outside.has(first))
            {
                let twice = Diagnostic::new("E0153", name.span, format!("`{}` is defined twice", name.text));
                self.report(twice.related(first.name.span, "first defined here"));
            }
            let ty = definition.signature.map_or(self.error, |signature| self.type_value(scope, signature.ty));
            let sort = self.sort_of(ty);
            let variable = self.variable(name.text, sort);
            definition.equations.iter().for_each(|equation| self.observe_local(equation.name.span, name, ty));
            let inside =
                self.with_local(scope.at(sort), Local { name, variable, ty, kind: LocalKind::Unfinished(scope.depth) });
            let value = self.equations(inside, &definition, ty);
            let known = (sort != Sort::Small).then(|| self.value_of(value));
            let entry = &mut self.variables[variable.0 as usize];
            entry.value = known;
            defined.push(Let { variable, value: (sort, value), recursive: entry.used, body: Term::Error });
            scope = self.name(scope, name, variable, ty);
        }
        let body = body(self, scope);
        defined.into_iter().rev().fold(body, |body, binding| Term::Let(self.alloc(Let { body, ..binding })))
    }
}

impl Naming {
    /// A signature names the binders under a lambda that continues its equation, and no others.
    fn filter(self, body: Expr) -> Naming {
        if matches!(body.kind, ExprKind::Lambda(..)) { self } else { Naming::Unnamed }
    }
}
