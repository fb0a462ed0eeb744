//! Expressions where a type is expected.

use heff_base::Diagnostic;
use heff_syntax::ast::{self, Expr, ExprKind, Passing};

use super::Checker;
use super::name::Wanted;
use super::scope::Scope;
use crate::term::{Argument, Arrow, Builtin, Sort, Term};
use crate::value::{Environment, Head, Value, ValueKind};

impl<'q> Checker<'q> {
    /// `Type -> Type`
    pub(super) fn type_function(&mut self) -> Value<'q> {
        let universe = Term::Builtin(Builtin::Type);
        let binder = self.binder("", Passing::Explicit, Sort::Type);
        self.value_of(Term::Arrow(self.alloc(Arrow {
            binder,
            domain: universe,
            default: None,
            codomain: universe,
            sort: Sort::Type,
        })))
    }

    pub(super) fn type_value(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> Value<'q> {
        let (term, _) = self.any_type(scope, expr);
        self.value_of(term)
    }

    pub(super) fn small_type(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> Term<'q> {
        match self.any_type(scope, expr) {
            (term, Sort::Small) => term,
            (term, _) => {
                let diagnostic = self.too_large(expr.span, self.value_of(term));
                self.report(diagnostic)
            }
        }
    }

    /// The term of a type, and its universe.
    pub(super) fn infer_type(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> (Term<'q>, Value<'q>) {
        let (term, sort) = self.any_type(scope, expr);
        (term, self.builtin(if sort == Sort::Small { Builtin::Type } else { Builtin::Large }))
    }

    /// Infers the body of an alias: a type, a function to types, or a theory value.
    pub(super) fn infer_large(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> (Term<'q>, Value<'q>) {
        let expr = self.expand(expr);
        match *expr.kind {
            ExprKind::Parenthesised(inner) => self.infer_large(scope, inner),
            ExprKind::Name(_) | ExprKind::Library { .. } | ExprKind::Field(..) | ExprKind::Apply(..) => {
                self.application(scope, expr, None, Wanted::Type)
            }
            ExprKind::Lambda(..) | ExprKind::Annotated(..) | ExprKind::Literal(_) | ExprKind::Error => {
                self.infer(scope, expr)
            }
            _ => self.infer_type(scope, expr),
        }
    }

    /// A type, small or large, and the sort of its values.
    pub(super) fn any_type(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> (Term<'q>, Sort) {
        let span = expr.span;
        let term = match *expr.kind {
            ExprKind::Parenthesised(inner) => return self.any_type(scope, inner),
            ExprKind::Arrow(binder, codomain) => return self.arrows(scope, binder, binder.names, codomain),
            ExprKind::Specialise(theory, fields) => return (self.specialise(scope, theory, fields), Sort::Theory),
            ExprKind::Tuple([]) => self.known.unit.map_or(Term::Error, Term::Global),
            ExprKind::Tuple(items) => {
                let types: Vec<_> = items.iter().map(|&item| self.small_type(scope, item)).collect();
                types
                    .into_iter()
                    .reduce(|left, right| self.type_application(self.known.pair, &[left, right]))
                    .unwrap_or(Term::Error)
            }
            ExprKind::Delay(inner) => {
                let inner = self.small_type(scope, inner);
                self.type_application(self.known.lazy, &[inner])
            }
            ExprKind::RecordType(_) | ExprKind::SumType(_) => self.anonymous_type(scope, expr),
            ExprKind::Hole
            | ExprKind::Let(..)
            | ExprKind::If(..)
            | ExprKind::Case(..)
            | ExprKind::Abandon
            | ExprKind::Do(_) => self.check(scope, expr, self.builtin(Builtin::Type)),
            ExprKind::List(items) => {
                let diagnostic = Diagnostic::new("E0310", span, "this is a list, not a type");
                self.report(if let [item] = items {
                    diagnostic.fix("write `List a`", span, format!("List ({})", self.source(item.span)))
                } else {
                    diagnostic
                })
            }
            ExprKind::Literal(_)
            | ExprKind::Record(_)
            | ExprKind::Update(..)
            | ExprKind::LeftSection(..)
            | ExprKind::RightSection(..)
            | ExprKind::Perform(_) => self.fail("E0310", span, "this is a value, not a type"),
            _ => {
                let (term, kind) = self.infer_large(scope, expr);
                match self.head(kind) {
                    ValueKind::Rigid(Head::Builtin(Builtin::Type), _) => term,
                    ValueKind::Rigid(Head::Builtin(Builtin::Large), _) => {
                        return (term, self.sort_of(self.value_of(term)));
                    }
                    ValueKind::Error => self.broken().0,
                    _ => {
                        let (text, shown) = (self.source(span), self.show(kind));
                        self.give_up_on(kind);
                        self.report(match self.sort_of(kind) {
                            Sort::Type => {
                                Diagnostic::new("E0310", span, format!("`{text}` needs more arguments to be a type"))
                                    .note(format!("its own type is `{shown}`"))
                            }
                            _ => {
                                Diagnostic::new("E0310", span, format!("this is a value of type `{shown}`, not a type"))
                            }
                        })
                    }
                }
            }
        };
        (term, Sort::Small)
    }

    fn type_application(&self, constructor: Option<heff_resolve::DefinitionId>, types: &[Term<'q>]) -> Term<'q> {
        let arguments: Vec<_> =
            types.iter().map(|&term| Argument { term, passing: Passing::Explicit, sort: Sort::Type }).collect();
        constructor
            .map_or(Term::Error, |id| self.apply_term(Term::Global(id), &arguments, None, heff_base::Span::default()))
    }

    /// An arrow for each of `names`, or one if there are none.
    fn arrows(
        &mut self,
        mut scope: Scope<'q>,
        written: &'q ast::Binder<'q>,
        names: &'q [ast::Name<'q>],
        codomain: Expr<'q>,
    ) -> (Term<'q>, Sort) {
        let (domain, sort) = self.any_type(scope, written.ty);
        let needs_value = !names.is_empty() || written.passing != Passing::Explicit;
        let domain_value = if needs_value { self.value_of(domain) } else { self.error };
        let default = written.default.map(|default| {
            let closed = self.forbid(scope, "E0345");
            (self.check(closed.at(sort), default, domain_value), self.source(default.span))
        });
        if written.passing == Passing::Implicit
            && sort == Sort::Small
            && default.is_none()
            && !matches!(domain, Term::Error)
        {
            let diagnostic =
                Diagnostic::new("E0324", written.span, "an implicit argument of a small type can never be inferred");
            self.report(
                diagnostic.note("give it a default, `{x : T := …}`, or make it an instance argument, `{{x : T}}`"),
            );
        }
        // One that cannot be inferred is passed as an error, so that its uses say nothing more.
        let default =
            default.or((written.passing == Passing::Implicit && sort == Sort::Small).then_some((Term::Error, "_")));
        let mut binders = smallvec::SmallVec::<[_; 2]>::new();
        for name in names.iter().map(Some).chain(names.is_empty().then_some(None)) {
            let binder = self.binder(name.map_or("", |name| name.text), written.passing, sort);
            if needs_value {
                (scope, _) = self.enter(scope, binder, domain_value);
            }
            scope = name.map_or(scope, |&name| self.name(scope, name, binder.variable, domain_value));
            binders.push(binder);
        }
        let (codomain, sort) = self.any_type(scope, codomain);
        let arrow = |codomain, binder| Term::Arrow(self.alloc(Arrow { binder, domain, default, codomain, sort }));
        (binders.into_iter().rev().fold(codomain, arrow), sort)
    }

    /// `Co world result`
    pub(super) fn computation(&self, world: Value<'q>, result: Value<'q>) -> Value<'q> {
        use crate::value::Elimination::Apply;
        let spine =
            self.slice(&[Apply(world, Passing::Explicit, Sort::Theory), Apply(result, Passing::Explicit, Sort::Type)]);
        self.known
            .co
            .map_or(self.error, |co| self.eliminate(self.evaluate(Term::Global(co), Environment::EMPTY), spine))
    }
}
