//! Evaluation of large terms.

use std::cell::Cell;

use heff_resolve::DefinitionId;
use heff_syntax::ast::{Passing, TypeBody};

use super::Checker;
use crate::term::{Arrow, Binder, Builtin, Meta, Sort, Term, TypeId, Variable};
use crate::value::{Elimination, Environment, Fields, Head, Spine, Value, ValueKind};

impl<'q> Checker<'q> {
    pub(crate) fn make(&self, kind: ValueKind<'q>) -> Value<'q> {
        self.effort.count_value();
        self.arena.alloc(kind)
    }

    pub(crate) fn builtin(&self, builtin: Builtin) -> Value<'q> {
        self.make(ValueKind::Rigid(Head::Builtin(builtin), &[]))
    }

    pub(crate) fn extend(&self, rest: Environment<'q>, variable: Variable, value: Value<'q>) -> Environment<'q> {
        rest.with(self.arena, variable, value)
    }

    /// The value of a large term of the current scope.
    pub(crate) fn value_of(&self, term: Term<'q>) -> Value<'q> {
        self.evaluate(term, Environment::EMPTY)
    }

    /// Evaluates a term if it is large.
    pub(crate) fn suspend(&self, sort: Sort, term: Term<'q>, environment: Environment<'q>) -> Value<'q> {
        if sort == Sort::Small {
            self.make(ValueKind::Small(term, environment))
        } else {
            self.evaluate(term, environment)
        }
    }

    pub(crate) fn evaluate(&self, term: Term<'q>, environment: Environment<'q>) -> Value<'q> {
        match term {
            Term::Variable(variable) => {
                environment.get(variable).unwrap_or_else(|| self.variable_value(variable, environment))
            }
            Term::Global(definition) => self.global_value(definition),
            Term::Nominal(id) => self.make(ValueKind::Rigid(Head::Nominal(id), &[])),
            Term::Builtin(builtin) => self.builtin(builtin),
            Term::Meta(meta) => self.substitute(self.make(ValueKind::Flexible(meta, &[])), environment),
            Term::Arrow(arrow) => {
                self.make(ValueKind::Arrow(arrow, self.evaluate(arrow.domain, environment), environment))
            }
            Term::Lambda(lambda) => self.make(ValueKind::Lambda(lambda, environment)),
            Term::Apply(apply) => {
                // Only applications can make the work outgrow the term.
                let Some(_step) = self.effort.step() else { return self.error };
                let spine = self.arena.alloc_slice_fill_iter(apply.arguments.iter().map(|argument| {
                    let value = self.suspend(argument.sort, argument.term, environment);
                    Elimination::Apply(value, argument.passing, argument.sort)
                }));
                self.eliminate(self.evaluate(apply.function, environment), spine)
            }
            Term::Let(binding) => {
                let value = self.suspend(binding.value.0, binding.value.1, environment);
                self.evaluate(binding.body, self.extend(environment, binding.variable, value))
            }
            Term::Record(id, fields) => {
                let fields = fields.iter().map(|&(sort, term)| (sort, self.suspend(sort, term, environment)));
                self.make(ValueKind::Record(id, self.arena.alloc_slice_fill_iter(fields)))
            }
            Term::Project(&(record, id, index)) => self.project(self.evaluate(record, environment), id, index),
            Term::Specialise(&(theory, fields)) => {
                let fields = fields.iter().map(|&(index, term)| (index, self.evaluate(term, environment)));
                let fields = self.arena.alloc_slice_fill_iter(fields);
                self.make(ValueKind::Specialised(self.evaluate(theory, environment), fields))
            }
            Term::Dynamic(_) | Term::Error => self.error,
        }
    }

    fn variable_value(&self, variable: Variable, environment: Environment<'q>) -> Value<'q> {
        match self.variables[variable.0 as usize].value {
            Some(value) => self.substitute(value, environment),
            None => self.make(ValueKind::Rigid(Head::Variable(variable), &[])),
        }
    }

    /// The type that a `data`, `type … = { … }` or `theory` declaration makes.
    pub(crate) fn nominal(&self, definition: DefinitionId) -> Option<TypeId> {
        match self.modules[definition].type_body()? {
            TypeBody::Alias(_) => None,
            body => Some(TypeId { definition, offset: 0, is_theory: matches!(body, TypeBody::Theory(_)) }),
        }
    }

    pub(crate) fn global_value(&self, definition: DefinitionId) -> Value<'q> {
        self.make(match self.nominal(definition) {
            Some(id) => ValueKind::Rigid(Head::Nominal(id), &[]),
            None => ValueKind::Folded(definition, &[], Cell::new(None)),
        })
    }

    pub(crate) fn apply_value(&self, function: Value<'q>, argument: Value<'q>, binder: &Binder) -> Value<'q> {
        self.eliminate(function, self.slice(&[Elimination::Apply(argument, binder.passing, binder.sort)]))
    }

    /// A type constructor applied to types.
    pub(crate) fn apply_types(&self, constructor: Value<'q>, types: &[Value<'q>]) -> Value<'q> {
        let spine = types.iter().map(|ty| Elimination::Apply(ty, Passing::Explicit, Sort::Type));
        self.eliminate(constructor, self.arena.alloc_slice_fill_iter(spine))
    }

    pub(crate) fn project(&self, record: Value<'q>, id: TypeId, index: u32) -> Value<'q> {
        self.eliminate(record, self.slice(&[Elimination::Project(id, index)]))
    }

    pub(crate) fn eliminate(&self, mut value: Value<'q>, mut spine: Spine<'q>) -> Value<'q> {
        while let Some(&step) = spine.first() {
            let plain = spine.iter().take_while(|step| !matches!(step, Elimination::Substitute(_))).count();
            let joined = |before: Spine<'q>| self.join(before, &spine[..plain]);
            let (next, taken) = match (value, step) {
                (_, Elimination::Substitute(environment)) => (self.substitute(value, environment), 1),
                (&ValueKind::Rigid(head, before), _) => (self.make(ValueKind::Rigid(head, joined(before))), plain),
                (&ValueKind::Flexible(meta, before), _) => {
                    (self.make(ValueKind::Flexible(meta, joined(before))), plain)
                }
                (&ValueKind::Folded(definition, before, _), _) => {
                    (self.make(ValueKind::Folded(definition, joined(before), Cell::new(None))), plain)
                }
                (&ValueKind::Lambda(&(binder, body), environment), Elimination::Apply(argument, ..)) => {
                    (self.evaluate(body, self.extend(environment, binder.variable, argument)), 1)
                }
                (&ValueKind::Record(id, fields), Elimination::Project(of, index)) if id == of => {
                    (fields[index as usize].1, 1)
                }
                (&ValueKind::Refined(inner, fields), Elimination::Project(_, index)) => {
                    fields.iter().find(|field| field.0 == index).map_or((inner, 0), |field| (field.1, 1))
                }
                _ => return self.error,
            };
            (value, spine) = (next, &spine[taken..]);
        }
        value
    }

    fn join(&self, before: Spine<'q>, after: Spine<'q>) -> Spine<'q> {
        if before.is_empty() {
            return after;
        }
        let step = |index: usize| *before.get(index).unwrap_or_else(|| &after[index - before.len()]);
        self.arena.alloc_slice_fill_with(before.len() + after.len(), step)
    }

    /// The codomain of an arrow, for this argument.
    pub(crate) fn codomain(&self, arrow: &Arrow<'q>, environment: Environment<'q>, argument: Value<'q>) -> Value<'q> {
        match arrow.binder {
            // Nothing can mention the `A` of `A -> B`.
            Binder { name: "", passing: Passing::Explicit, sort: Sort::Small, .. } => {
                self.evaluate(arrow.codomain, environment)
            }
            Binder { variable, .. } => self.evaluate(arrow.codomain, self.extend(environment, variable, argument)),
        }
    }

    /// Replaces variables of the current scope in a value.
    pub(crate) fn substitute(&self, value: Value<'q>, environment: Environment<'q>) -> Value<'q> {
        let Some(oldest) = environment.oldest() else { return value };
        let Some(_step) = self.effort.step() else { return self.error };
        let again = |value| self.substitute(value, environment);
        let spine = |spine: Spine<'q>| {
            &*self.arena.alloc_slice_fill_iter(spine.iter().map(|&step| match step {
                Elimination::Apply(argument, passing, sort) => Elimination::Apply(again(argument), passing, sort),
                other => other,
            }))
        };
        let fields = |fields: Fields<'q>| {
            &*self.arena.alloc_slice_fill_iter(fields.iter().map(|&(at, field)| (at, again(field))))
        };
        // What a closure has captured is substituted, and its term then sees the substitution too.
        let under = |captured: Environment<'q>| {
            let bindings: Vec<_> = captured.bindings().collect();
            bindings
                .iter()
                .rev()
                .fold(environment, |rest, &(variable, value)| self.extend(rest, variable, again(value)))
        };
        match *value {
            ValueKind::Rigid(Head::Variable(variable), steps) if let Some(head) = environment.get(variable) => {
                self.eliminate(head, spine(steps))
            }
            ValueKind::Rigid(_, []) | ValueKind::Folded(_, [], _) | ValueKind::Error => value,
            ValueKind::Rigid(head, steps) => self.make(ValueKind::Rigid(head, spine(steps))),
            ValueKind::Folded(definition, steps, _) => {
                self.make(ValueKind::Folded(definition, spine(steps), Cell::new(None)))
            }
            ValueKind::Flexible(meta, steps) => {
                let waits = steps.iter().any(|step| matches!(step, Elimination::Substitute(_)));
                if !waits && self.meta(meta).horizon <= oldest {
                    self.make(ValueKind::Flexible(meta, spine(steps)))
                } else if self.meta(meta).solution.is_some() {
                    again(self.force(value))
                } else {
                    self.make(ValueKind::Flexible(
                        meta,
                        self.join(steps, self.slice(&[Elimination::Substitute(environment)])),
                    ))
                }
            }
            ValueKind::Arrow(arrow, domain, captured) => {
                self.make(ValueKind::Arrow(arrow, again(domain), under(captured)))
            }
            ValueKind::Lambda(lambda, captured) => self.make(ValueKind::Lambda(lambda, under(captured))),
            ValueKind::Small(term, captured) => self.make(ValueKind::Small(term, under(captured))),
            ValueKind::Record(id, all) => {
                let all = self.arena.alloc_slice_fill_iter(all.iter().map(|&(sort, field)| (sort, again(field))));
                self.make(ValueKind::Record(id, all))
            }
            ValueKind::Specialised(theory, known) => self.make(ValueKind::Specialised(again(theory), fields(known))),
            ValueKind::Refined(inner, known) => self.make(ValueKind::Refined(again(inner), fields(known))),
        }
    }

    /// Replaces solved metavariables at the head.
    pub(crate) fn force(&self, mut value: Value<'q>) -> Value<'q> {
        while let ValueKind::Flexible(meta, spine) = *value
            && let Some(solution) = self.meta(meta).solution
        {
            value = self.eliminate(solution, spine);
        }
        value
    }

    /// Unfolds the name at the head by one step.
    pub(crate) fn unfold(&self, value: Value<'q>) -> Value<'q> {
        let ValueKind::Folded(definition, spine, ref unfolded) = *value else { return value };
        let result = unfolded.get().unwrap_or_else(|| {
            let term = self.queries.static_value(definition);
            self.has_unfolded_itself.update(|before| before || term.is_none());
            self.eliminate(self.value_of(term.unwrap_or(Term::Error)), spine)
        });
        unfolded.set(Some(result));
        self.force(result)
    }

    /// Whether it is an application of `Co`, `<+>` or `<:`, which are compared by their arguments.
    pub(crate) fn stays_folded(&self, value: Value<'q>) -> bool {
        matches!(*value, ValueKind::Folded(definition, spine, _)
            if [self.known.co, self.known.sum, self.known.evidence].contains(&Some(definition))
                && spine.iter().all(|step| matches!(step, Elimination::Apply(..))))
    }

    /// Unfolds until the head is no name, or one that stays folded.
    pub(crate) fn head(&self, value: Value<'q>) -> Value<'q> {
        let mut value = self.force(value);
        while matches!(value, ValueKind::Folded(..)) && !self.stays_folded(value) {
            value = self.unfold(value);
        }
        value
    }

    /// Unfolds every name at the head.
    pub(crate) fn normal(&self, value: Value<'q>) -> Value<'q> {
        let mut value = self.force(value);
        while matches!(value, ValueKind::Folded(..)) {
            value = self.unfold(value);
        }
        value
    }

    /// The two arguments, if the value is this definition applied to two.
    pub(crate) fn as_binary(&self, value: Value<'q>, of: Option<DefinitionId>) -> Option<(Value<'q>, Value<'q>)> {
        match *self.head(value) {
            ValueKind::Folded(definition, &[Elimination::Apply(left, ..), Elimination::Apply(right, ..)], _)
                if Some(definition) == of =>
            {
                Some((left, right))
            }
            _ => None,
        }
    }

    /// The metavariable that keeps a type's form from being known.
    pub(crate) fn blocker(&self, value: Value<'q>) -> Option<Meta> {
        if let ValueKind::Flexible(meta, _) = *self.head(value) { Some(meta) } else { None }
    }

    /// The sort of a type's values.
    pub(crate) fn sort_of(&self, ty: Value<'q>) -> Sort {
        match *self.head(ty) {
            ValueKind::Rigid(Head::Builtin(Builtin::Type | Builtin::Large), _) => Sort::Type,
            ValueKind::Rigid(Head::Nominal(TypeId { is_theory: true, .. }), _) | ValueKind::Specialised(..) => {
                Sort::Theory
            }
            ValueKind::Arrow(arrow, ..) => arrow.sort,
            _ => Sort::Small,
        }
    }

    /// The type of a function that takes `binder` and gives `codomain`, which may mention it.
    pub(crate) fn arrow(&mut self, binder: Binder<'q>, domain: Value<'q>, codomain: Value<'q>) -> Value<'q> {
        let sort = self.sort_of(codomain);
        let arrow = Arrow { binder, domain: Term::Error, default: None, codomain: self.embed(codomain), sort };
        self.make(ValueKind::Arrow(self.alloc(arrow), domain, Environment::EMPTY))
    }

    /// `domain -> codomain`, for a small domain.
    pub(crate) fn function_type(&mut self, domain: Value<'q>, codomain: Value<'q>) -> Value<'q> {
        let binder = self.small_binder("");
        self.arrow(binder, domain, codomain)
    }
}
