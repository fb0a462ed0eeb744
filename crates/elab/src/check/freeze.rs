//! Values back into terms that outlive their check: no metavariable is left, and small terms are erased.

use super::Checker;
use crate::erase;
use crate::term::{Apply, Argument, Arrow, Sort, Term, Variable};
use crate::value::{Elimination, Environment, Fields, Head, Spine, Value, ValueKind};

impl<'q> Checker<'q> {
    pub(super) fn freeze(&mut self, value: Value<'q>) -> Term<'q> {
        let value = self.force(value);
        match *value {
            ValueKind::Rigid(Head::Variable(variable), spine) => self.freeze_spine(Term::Variable(variable), spine),
            ValueKind::Rigid(Head::Nominal(id), spine) => self.freeze_spine(Term::Nominal(id), spine),
            ValueKind::Rigid(Head::Builtin(builtin), spine) => self.freeze_spine(Term::Builtin(builtin), spine),
            ValueKind::Folded(definition, spine, _) => self.freeze_spine(Term::Global(definition), spine),
            ValueKind::Arrow(arrow, domain, environment) => {
                let domain = self.freeze(domain);
                let default = arrow
                    .default
                    .map(|(term, text)| (self.freeze(self.suspend(arrow.binder.sort, term, Environment::EMPTY)), text));
                let (binder, argument) = self.rebind(&arrow.binder);
                let codomain = self.freeze(self.codomain(arrow, environment, argument));
                Term::Arrow(self.alloc(Arrow { binder, domain, default, codomain, sort: arrow.sort }))
            }
            ValueKind::Lambda(&(binder, _), _) => {
                let (binder, argument) = self.rebind(&binder);
                let body = self.freeze(self.apply_value(value, argument, &binder));
                self.lambda_term(&[binder], body)
            }
            ValueKind::Record(id, fields) => Term::Record(
                id,
                self.arena.alloc_slice_fill_iter(fields.iter().map(|&(sort, field)| (sort, self.freeze(field)))),
            ),
            ValueKind::Specialised(theory, fields) => {
                let frozen = (self.freeze(theory), self.freeze_fields(fields));
                Term::Specialise(self.alloc(frozen))
            }
            ValueKind::Refined(inner, _) => self.freeze(inner),
            ValueKind::Small(Term::Error, _) | ValueKind::Flexible(..) | ValueKind::Error => Term::Error,
            ValueKind::Small(..) => erase::frozen(self, value),
        }
    }

    fn freeze_fields(&mut self, fields: Fields<'q>) -> &'q [(u32, Term<'q>)] {
        self.arena.alloc_slice_fill_iter(fields.iter().map(|&(index, field)| (index, self.freeze(field))))
    }

    fn freeze_spine(&mut self, mut term: Term<'q>, spine: Spine<'q>) -> Term<'q> {
        for run in spine.chunk_by(|one, other| matches!((one, other), (Elimination::Apply(..), Elimination::Apply(..))))
        {
            term = if let [Elimination::Project(id, index)] = *run {
                Term::Project(self.alloc((term, id, index)))
            } else {
                let arguments = self.arena.alloc_slice_fill_iter(run.iter().map(|step| match *step {
                    Elimination::Apply(argument, passing, sort) => {
                        Argument { term: self.freeze(argument), passing, sort }
                    }
                    _ => unreachable!("only a flexible value waits for a substitution"),
                }));
                Term::Apply(self.alloc(Apply { function: term, arguments, result: None, offset: 0 }))
            };
        }
        term
    }

    /// Whether a variable is free in the large part of a value.
    pub(crate) fn mentions(&mut self, value: Value<'q>, variable: Variable) -> bool {
        let value = self.force(value);
        match *value {
            ValueKind::Rigid(Head::Variable(head), _) if head == variable => true,
            ValueKind::Rigid(_, spine) | ValueKind::Folded(_, spine, _) | ValueKind::Flexible(_, spine) => {
                spine.iter().any(|step| matches!(*step, Elimination::Apply(argument, _, sort) if sort != Sort::Small && self.mentions(argument, variable)))
            }
            ValueKind::Arrow(arrow, domain, environment) => {
                let (_, argument) = self.rebind(&arrow.binder);
                self.mentions(domain, variable) || self.mentions(self.codomain(arrow, environment, argument), variable)
            }
            ValueKind::Lambda(&(binder, _), _) => {
                let (binder, argument) = self.rebind(&binder);
                self.mentions(self.apply_value(value, argument, &binder), variable)
            }
            ValueKind::Record(_, fields) => fields.iter().any(|field| self.mentions(field.1, variable)),
            ValueKind::Specialised(inner, fields) | ValueKind::Refined(inner, fields) => self.mentions(inner, variable) || fields.iter().any(|field| self.mentions(field.1, variable)),
            ValueKind::Small(..) | ValueKind::Error => false,
        }
    }
}
