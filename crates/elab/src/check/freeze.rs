//! Values back into terms that outlive their check: no metavariable is left, and small terms are erased.

use bumpalo::Bump;
use heff_base::Diagnostic;
use heff_resolve::DefinitionId;

use super::Checker;
use super::name::large_recursion;
use crate::erase;
use crate::term::{Apply, Argument, Arrow, Binder, Dynamic, Term, Variable};
use crate::value::{Elimination, Environment, Fields, Head, Spine, Value, ValueKind, large_arguments};

pub(crate) const METHODS_ARE_HIDDEN: &str =
    "other definitions see the types of a theory value but not its methods, so write each type out";

impl<'q> Checker<'q> {
    pub(super) fn freeze(&mut self, value: Value<'q>) -> Term<'q> {
        let Some(_step) = self.effort.step() else { return Term::Error };
        let value = self.force(value);
        match *value {
            ValueKind::Rigid(Head::Variable(variable), spine) => self.freeze_spine(Term::Variable(variable), spine),
            ValueKind::Rigid(Head::Nominal(id), spine) => self.freeze_spine(Term::Nominal(id), spine),
            ValueKind::Rigid(Head::Builtin(builtin), spine) => self.freeze_spine(Term::Builtin(builtin), spine),
            ValueKind::Folded(definition, ..) if self.is_circular(definition) => self.refuse_recursion(),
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
            ValueKind::Flexible(..) | ValueKind::Error if self.has_unfolded_itself.get() => self.refuse_recursion(),
            ValueKind::Flexible(..) if !self.tainted => self.undecided(),
            ValueKind::Small(Term::Error, _) | ValueKind::Flexible(..) | ValueKind::Error => Term::Error,
            ValueKind::Small(..) => erase::frozen(self, value),
        }
    }

    /// Whether a large value is one whose own statics are waiting for this check. Inference can carry one out of a
    /// method, where it may be mentioned, and unfolding it would then never end.
    fn is_circular(&self, id: DefinitionId) -> bool {
        let are_values = |own| [own, id].iter().all(|&id| self.modules[id].type_body().is_none());
        let is_beside = |own: &DefinitionId| own.module == id.module && self.modules[*own].group.contains(&id.index);
        self.phase.sees_itself()
            && self.definition.filter(is_beside).is_some_and(are_values)
            && self.queries.static_value(id).is_none()
    }

    fn refuse_recursion(&mut self) -> Term<'q> {
        let name = self.own_name();
        self.report(large_recursion(name.span, name.text))
    }

    /// What stands for a type that nothing has decided. An error would not do, as it equals every type.
    fn undecided(&mut self) -> Term<'q> {
        if self.skipped.is_empty() {
            return self.freeze(self.unit_type());
        }
        let name = self.own_name();
        let message = format!("a type in `{}` is not decided outside its methods", name.text);
        self.report(Diagnostic::new("E0328", name.span, message).note(METHODS_ARE_HIDDEN))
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
        let Some(_step) = self.effort.step() else { return true };
        let value = self.force(value);
        match *value {
            ValueKind::Rigid(Head::Variable(head), _) if head == variable => true,
            ValueKind::Rigid(_, spine) | ValueKind::Folded(_, spine, _) | ValueKind::Flexible(_, spine) => {
                large_arguments(spine).any(|argument| self.mentions(argument, variable))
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
            ValueKind::Specialised(inner, fields) | ValueKind::Refined(inner, fields) => {
                self.mentions(inner, variable) || fields.iter().any(|field| self.mentions(field.1, variable))
            }
            ValueKind::Small(..) | ValueKind::Error => false,
        }
    }
}

impl Term<'_> {
    /// A frozen term, in another arena.
    pub(crate) fn copied_into(self, arena: &Bump) -> Term<'_> {
        let copy = |term: Term| term.copied_into(arena);
        let binder = |Binder { variable, name, passing, sort }| Binder {
            variable,
            name: &*arena.alloc_str(name),
            passing,
            sort,
        };
        match self {
            Term::Variable(variable) => Term::Variable(variable),
            Term::Global(id) => Term::Global(id),
            Term::Nominal(id) => Term::Nominal(id),
            Term::Builtin(builtin) => Term::Builtin(builtin),
            Term::Arrow(arrow) => Term::Arrow(arena.alloc(Arrow {
                binder: binder(arrow.binder),
                domain: copy(arrow.domain),
                default: arrow.default.map(|(term, text)| (copy(term), &*arena.alloc_str(text))),
                codomain: copy(arrow.codomain),
                sort: arrow.sort,
            })),
            Term::Lambda(&(own, body)) => Term::Lambda(arena.alloc((binder(own), copy(body)))),
            Term::Apply(&Apply { function, arguments, offset, .. }) => {
                let arguments = arguments.iter().map(|&Argument { term, passing, sort }| Argument {
                    term: copy(term),
                    passing,
                    sort,
                });
                Term::Apply(arena.alloc(Apply {
                    function: copy(function),
                    arguments: arena.alloc_slice_fill_iter(arguments),
                    result: None,
                    offset,
                }))
            }
            Term::Record(id, fields) => {
                Term::Record(id, arena.alloc_slice_fill_iter(fields.iter().map(|&(sort, field)| (sort, copy(field)))))
            }
            Term::Project(&(record, id, index)) => Term::Project(arena.alloc((copy(record), id, index))),
            Term::Specialise(&(theory, fields)) => {
                let fields = &*arena.alloc_slice_fill_iter(fields.iter().map(|&(index, field)| (index, copy(field))));
                Term::Specialise(arena.alloc((copy(theory), fields)))
            }
            Term::Dynamic(&Dynamic::Erased(code, variables)) => {
                Term::Dynamic(arena.alloc(Dynamic::Erased(code, arena.alloc_slice_copy(variables))))
            }
            Term::Error => Term::Error,
            Term::Meta(_) | Term::Let(_) | Term::Dynamic(_) => unreachable!("freezing leaves none of these"),
        }
    }
}
