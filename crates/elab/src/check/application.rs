//! Applications: hidden arguments are inserted, the result meets the expected type, and then the arguments are checked.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Expr, ExprKind, Name, Passing};
use smallvec::SmallVec;

use super::agenda::{Guess, Required};
use super::instance::Goal;
use super::name::{Meaning, Wanted};
use super::scope::Scope;
use super::{Build, Checker, MetaKind, listed, plural};
use crate::term::{Argument, Arrow, Binder, Dynamic, Meta, Sort, Term};
use crate::value::{Environment, Value, ValueKind};

#[derive(Clone, Copy)]
pub(super) enum Operand<'q> {
    Written(Expr<'q>),
    Built(Span, Build<'q>),
}

impl Operand<'_> {
    pub fn span(&self) -> Span {
        match *self {
            Operand::Written(expr) => expr.span,
            Operand::Built(span, _) => span,
        }
    }
}

impl<'q> Checker<'q> {
    /// An operand that has been checked already.
    pub(super) fn checked(&self, span: Span, term: Term<'q>) -> Operand<'q> {
        Operand::Built(span, self.alloc(move |_: &mut Self, _, _| term))
    }

    /// The same, where the type that is expected of it may not be its own.
    pub(super) fn typed(&self, span: Span, term: Term<'q>, actual: Value<'q>) -> Operand<'q> {
        let build = move |this: &mut Self, _, expected| {
            this.require_equal(span, actual, expected);
            term
        };
        Operand::Built(span, self.alloc(build))
    }
}

#[derive(Default)]
pub(super) struct Operands<'q> {
    pub positional: SmallVec<[Operand<'q>; 4]>,
    pub named: Vec<(Name<'q>, Expr<'q>)>,
}

/// An argument that is left until the type of the result is known.
enum Later<'q> {
    /// Its position, its type, and the hole that stands for it in later types.
    Operand(usize, Operand<'q>, Value<'q>, Option<Meta>),
    Goal(&'q Goal<'q>),
}

/// An application while its arguments are being gathered.
struct Call<'q> {
    scope: Scope<'q>,
    span: Span,
    /// Of the function, which is blamed for a hidden argument.
    head: Span,
    arguments: SmallVec<[Argument<'q>; 6]>,
    later: SmallVec<[Later<'q>; 4]>,
    /// Explicit parameters that a named argument passed over, with their types. The result is a function of them.
    skipped: Vec<(Binder<'q>, Value<'q>)>,
}

fn unparenthesised(expr: Expr) -> Expr {
    if let ExprKind::Parenthesised(inner) = *expr.kind { unparenthesised(inner) } else { expr }
}

impl<'q> Checker<'q> {
    /// The function at the head of an expression, and all that it is applied to.
    pub(super) fn spine(&mut self, mut expr: Expr<'q>) -> (Expr<'q>, Operands<'q>) {
        let mut groups: SmallVec<[_; 2]> = SmallVec::new();
        loop {
            expr = match *expr.kind {
                ExprKind::Apply(function, arguments) => {
                    groups.push(arguments);
                    function
                }
                ExprKind::Parenthesised(inner) => inner,
                _ => break,
            };
        }
        let mut operands = Operands::default();
        for argument in groups.into_iter().rev().flatten() {
            match argument.name {
                Some(name) => operands.named.push((name, argument.value)),
                None => operands.positional.push(Operand::Written(argument.value)),
            }
        }
        (expr, operands)
    }

    pub(super) fn application(
        &mut self,
        scope: Scope<'q>,
        expr: Expr<'q>,
        expected: Option<Value<'q>>,
        wanted: Wanted,
    ) -> (Term<'q>, Value<'q>) {
        let (function, operands) = self.spine(expr);
        match (function.kind, &operands.positional[..], &operands.named[..]) {
            (ExprKind::Name("run"), &[Operand::Written(argument)], [])
                if let (Expr { span, kind: &ExprKind::Do(block) }, false) =
                    (unparenthesised(argument), self.has_own_run(scope, function)) =>
            {
                let ty = expected.unwrap_or_else(|| self.unknown_type());
                if self.sort_of(ty) != Sort::Small {
                    return (self.large_match(expr.span), ty);
                }
                (self.do_block(scope, span, block, ty, true), ty)
            }
            (_, &[Operand::Written(left), Operand::Written(right)], [])
                if let Some(decides) = self.short_circuit(scope, function) =>
            {
                let ty = self.bool_type();
                let (left, right, decided) = (
                    self.check_operand(scope, Operand::Written(left), ty),
                    self.check_operand(scope, Operand::Written(right), ty),
                    self.boolean(decides),
                );
                let term = self.dynamic(if decides {
                    Dynamic::If(left, decided, right)
                } else {
                    Dynamic::If(left, right, decided)
                });
                expected.map_or((term, ty), |expected| (self.coerce(scope, expr.span, term, ty, expected), expected))
            }
            _ => self.apply_to(scope, expr.span, function, operands, expected, wanted),
        }
    }

    fn has_own_run(&self, scope: Scope<'q>, run: Expr<'q>) -> bool {
        self.local(scope, "run").is_some() || self.as_global(scope, run).is_some_and(|id| id.module == self.module)
    }

    /// For `&&` and `||`, the value of the left side that decides.
    pub(super) fn short_circuit(&self, scope: Scope<'q>, function: Expr<'q>) -> Option<bool> {
        let ExprKind::Name(name @ ("&&" | "||")) = *function.kind else { return None };
        (Some(self.as_global(scope, function)?) == self.modules.in_library("prelude", name)).then_some(name == "||")
    }

    pub(super) fn apply_to(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        function: Expr<'q>,
        operands: Operands<'q>,
        expected: Option<Value<'q>>,
        wanted: Wanted,
    ) -> (Term<'q>, Value<'q>) {
        if let (Some(_), Some(expected), &ExprKind::Name(text)) = (&self.observer, expected, function.kind) {
            self.observe_members(Name { text, span: function.span }, expected);
        }
        let mut meaning = self.meaning(scope, function, wanted);
        if let Meaning::Tag(alias, name) = meaning
            && expected.is_none()
            && self.names_type(alias, name.text)
            && self.modules.types_with_tag(self.module, self.visible, alias, name.text).is_empty()
        {
            meaning = self.meaning(scope, function, Wanted::Type);
        }
        match meaning {
            Meaning::Value(term, ty) => self.apply(scope, (span, function.span), term, ty, operands, expected),
            Meaning::Tag(alias, name) => {
                if let Some((name, _)) = operands.named.first() {
                    self.fail("E0329", name.span, "the arguments of a tag have no names");
                }
                let ty = expected.unwrap_or_else(|| self.unknown_type());
                (self.tag(scope, span, alias, name, self.slice(&operands.positional), ty), ty)
            }
        }
    }

    pub(super) fn check_operand(&mut self, scope: Scope<'q>, operand: Operand<'q>, ty: Value<'q>) -> Term<'q> {
        match operand {
            Operand::Written(expr) => self.deeper(1, expr.span, |this| this.check(scope, expr, ty)),
            Operand::Built(_, build) => build(self, scope, ty),
        }
    }

    fn apply(
        &mut self,
        scope: Scope<'q>,
        (span, head): (Span, Span),
        function: Term<'q>,
        function_type: Value<'q>,
        Operands { positional, mut named }: Operands<'q>,
        expected: Option<Value<'q>>,
    ) -> (Term<'q>, Value<'q>) {
        let mut call = Call { scope, span, head, arguments: SmallVec::new(), later: SmallVec::new(), skipped: vec![] };
        let (mut ty, mut rest) = (function_type, &positional[..]);
        let opens_evidence =
            |this: &Self| expected.is_some_and(|expected| matches!(this.head(expected), ValueKind::Arrow(..)));
        loop {
            let mut head = self.head(ty);
            if !rest.is_empty() || (self.as_binary(head, self.known.evidence).is_some() && opens_evidence(self)) {
                head = self.normal(head);
            }
            match *head {
                ValueKind::Arrow(arrow, domain, environment) => {
                    let position = named.iter().position(|(name, _)| name.text == arrow.binder.name);
                    let argument = match (position, arrow.binder.passing, rest) {
                        (Some(position), ..) => {
                            let (name, value) = named.remove(position);
                            self.observe_parameter(function, name, domain);
                            self.given(&mut call, arrow, domain, Operand::Written(value))
                        }
                        (None, Passing::Explicit, [operand, others @ ..]) => {
                            rest = others;
                            self.given(&mut call, arrow, domain, *operand)
                        }
                        (None, Passing::Explicit, []) if named.is_empty() => break,
                        (None, Passing::Explicit, []) => {
                            let (binder, value) = self.rebind(&arrow.binder);
                            call.skipped.push((binder, domain));
                            call.arguments.push(binder.argument());
                            value
                        }
                        (None, ..) => self.hidden(&mut call, arrow, domain),
                    };
                    ty = self.codomain(arrow, environment, argument);
                }
                _ if rest.is_empty() => break,
                ValueKind::Flexible(..) if !call.later.is_empty() => self.check_later(&mut call),
                ValueKind::Flexible(_, []) => {
                    let (domain, codomain) = (self.unknown_type(), self.unknown_type());
                    let guess = self.function_type(domain, codomain);
                    if !self.try_unify(span, head, guess) || self.blocker(head).is_some() {
                        ty = self.error;
                        self.fail("E0200", span, "the type of this function cannot be inferred here");
                    }
                    self.progress();
                }
                ValueKind::Flexible(..) => {
                    let result = expected.unwrap_or_else(|| self.unknown_type());
                    let (applied, rest) = (self.finish_call(call, function, ty), self.slice(rest));
                    let resume = move |this: &mut Self, ty| {
                        this.apply(
                            scope,
                            (span, span),
                            applied,
                            ty,
                            Operands { positional: rest.into(), named: vec![] },
                            Some(result),
                        )
                        .0
                    };
                    return (self.when_known(span, ty, Guess::Function, resume), result);
                }
                _ => {
                    if !matches!(head, ValueKind::Error) {
                        self.too_many(rest[0].span(), function_type, ty, positional.len() - rest.len());
                    }
                    for &operand in std::mem::take(&mut rest) {
                        call.later.push(Later::Operand(call.arguments.len(), operand, self.error, None));
                        call.arguments.push(Argument {
                            term: Term::Error,
                            passing: Passing::Explicit,
                            sort: Sort::Small,
                        });
                    }
                    ty = self.broken().1;
                }
            }
        }
        if let Some((name, _)) = named.first() {
            if !matches!(self.head(ty), ValueKind::Error) {
                self.no_such_parameter(*name, function_type);
            }
            call.skipped.clear();
            ty = self.broken().1;
        }
        ty = call.skipped.iter().rev().fold(ty, |ty, &(binder, domain)| self.arrow(binder, domain, ty));
        // The expected type flows into the arguments. If it does not fit, a coercion may still.
        let agreed = expected.is_some_and(|expected| self.try_unify(span, ty, expected));
        self.check_later(&mut call);
        self.observe_call(span, Some((head, &positional)), (function, function_type), &call.arguments);
        let term = self.finish_call(call, function, ty);
        match expected {
            Some(expected) if !agreed => (self.coerce(scope, span, term, ty, expected), expected),
            _ => (term, ty),
        }
    }

    /// Adds an argument that was written. A large one is checked at once, because later types may depend on it.
    fn given(&mut self, call: &mut Call<'q>, arrow: &Arrow<'q>, domain: Value<'q>, operand: Operand<'q>) -> Value<'q> {
        let Binder { passing, sort, name, .. } = arrow.binder;
        if passing == Passing::Instance && matches!(operand, Operand::Written(Expr { kind: ExprKind::Hole, .. })) {
            return self.hidden(call, arrow, domain);
        }
        let (term, value) = if sort == Sort::Small {
            let hole = (!name.is_empty()).then(|| self.hole());
            call.later.push(Later::Operand(call.arguments.len(), operand, domain, hole));
            (Term::Error, hole.map_or(self.error, |hole| self.value_of(Term::Meta(hole))))
        } else {
            let term = self.check_operand(call.scope, operand, domain);
            // Evaluating each argument of `List (List …)` would take the square of its depth.
            let is_needed = arrow.codomain.any_variable(&mut |variable| variable == arrow.binder.variable);
            (term, if is_needed { self.value_of(term) } else { self.error })
        };
        call.arguments.push(Argument { term, passing, sort });
        value
    }

    /// Adds an implicit, optional or instance argument that was not written.
    fn hidden(&mut self, call: &mut Call<'q>, arrow: &Arrow<'q>, domain: Value<'q>) -> Value<'q> {
        let Binder { passing, sort, name, .. } = arrow.binder;
        let meta = if passing == Passing::Instance {
            let goal = self.goal(call.scope, call.head, domain);
            call.later.push(Later::Goal(goal));
            goal.hole
        } else if let Some((default, _)) = arrow.default {
            self.hold(self.suspend(sort, default, Environment::EMPTY))
        } else {
            let meta = self.new_meta(MetaKind::Unknown(sort), None);
            self.trace(call.span, "meta", |this| format!("?{} for {name} : {}", meta.0, this.show(domain)));
            // A type that nothing decides does not matter, but a theory value is needed at run time.
            if sort == Sort::Theory {
                self.agenda.require(Required {
                    meta,
                    span: call.head,
                    ty: domain,
                    name: Some(name),
                    scope: call.scope,
                });
            }
            meta
        };
        call.arguments.push(Argument { term: Term::Meta(meta), passing, sort });
        self.make(ValueKind::Flexible(meta, &[]))
    }

    fn check_later(&mut self, call: &mut Call<'q>) {
        self.progress();
        let mut goals: SmallVec<[_; 2]> = SmallVec::new();
        for later in std::mem::take(&mut call.later) {
            match later {
                Later::Operand(position, operand, ty, hole) => {
                    let term = self.check_operand(call.scope.at(Sort::Small), operand, ty);
                    call.arguments[position].term = term;
                    hole.inspect(|&hole| self.fill(hole, Sort::Small, term));
                }
                Later::Goal(goal) if self.has_type_fields(goal.ty) => {
                    self.search(goal);
                    self.progress();
                }
                Later::Goal(goal) => goals.push(goal),
            }
        }
        goals.into_iter().for_each(|goal| self.search(goal));
        self.progress();
    }

    fn finish_call(&mut self, mut call: Call<'q>, function: Term<'q>, ty: Value<'q>) -> Term<'q> {
        let result = if call.arguments.is_empty() { None } else { self.result_type(ty) };
        if call.skipped.is_empty() {
            return self.apply_term(function, &call.arguments, result, call.span);
        }
        // What was given is computed once, outside the function of what was not.
        let mut shared = vec![];
        for argument in call
            .arguments
            .iter_mut()
            .filter(|argument| argument.sort == Sort::Small && !matches!(argument.term, Term::Variable(_)))
        {
            let variable = self.variable("", Sort::Small);
            shared.push((variable, std::mem::replace(&mut argument.term, Term::Variable(variable))));
        }
        let binders: Vec<_> = call.skipped.iter().map(|skipped| skipped.0).collect();
        let lambda = self.lambda_term(&binders, self.apply_term(function, &call.arguments, result, call.span));
        self.after_lets(shared, lambda)
    }

    /// The binders of a function type, and what is left after them.
    pub(crate) fn telescope(&mut self, mut ty: Value<'q>) -> (Vec<(Binder<'q>, Value<'q>)>, Value<'q>) {
        let mut binders = vec![];
        while let ValueKind::Arrow(arrow, domain, environment) = *self.head(ty) {
            let (binder, argument) = self.rebind(&arrow.binder);
            binders.push((binder, domain));
            ty = self.codomain(arrow, environment, argument);
        }
        (binders, ty)
    }

    /// Whether an expression is a call of something whose signature ends in `h <: e`.
    pub(super) fn gives_evidence(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> bool {
        let (function, _) = self.spine(expr);
        let ty = match (*function.kind, self.as_global(scope, function)) {
            (_, Some(id)) => self.queries.signature(id).map(|signature| self.value_of(signature.ty)),
            (ExprKind::Name(name), _) => self.local(scope, name).map(|local| local.ty),
            _ => None,
        };
        ty.is_some_and(|ty| {
            let (_, result) = self.telescope(ty);
            self.as_binary(result, self.known.evidence).is_some()
        })
    }

    fn too_many(&mut self, span: Span, function_type: Value<'q>, result: Value<'q>, taken: usize) {
        let diagnostic = match taken {
            0 if self.source(span).ends_with('}') => Diagnostic::new(
                "E0302",
                span,
                format!("a value of type `{}` is given a record, but it is no function", self.show(result)),
            )
            .note("a copy with changes is written `{ record | field = … }`"),
            0 => Diagnostic::new(
                "E0302",
                span,
                format!("a value of type `{}` is given an argument, but it is no function", self.show(result)),
            ),
            _ => Diagnostic::new(
                "E0302",
                span,
                format!("the function takes {}, but is given more", plural(taken, "argument")),
            )
            .note(format!("its type is `{}`", self.show(function_type))),
        };
        self.report(diagnostic);
    }

    fn no_such_parameter(&mut self, name: Name<'q>, function_type: Value<'q>) {
        let names: Vec<_> = self
            .telescope(function_type)
            .0
            .iter()
            .map(|(binder, _)| binder.name)
            .filter(|name| !name.is_empty())
            .collect();
        let diagnostic = match names.contains(&name.text) {
            true => Diagnostic::new("E0329", name.span, format!("the argument `{}` is given twice", name.text)),
            false => {
                Diagnostic::new("E0329", name.span, format!("the function has no argument called `{}`", name.text))
                    .note(format!("its named arguments are {}", listed(names)))
            }
        };
        self.report(diagnostic);
    }
}
