//! Instance search: exactly one candidate must fit, with no priority and no backtracking.

use heff_base::{Diagnostic, Span};
use heff_resolve::DefinitionId;
use heff_syntax::ast::Passing;
use smallvec::SmallVec;

use super::agenda::Problem;
use super::definition::Phase;
use super::scope::Scope;
use super::{Checker, MetaKind, listed};
use crate::term::{Argument, Builtin, Meta, Sort, Term, TypeId};
use crate::value::{self, Environment, Head, Value, ValueKind};

const DEEPEST_SEARCH: usize = 32;

/// An instance argument, or evidence, that is still to be found.
pub(super) struct Goal<'q> {
    pub scope: Scope<'q>,
    pub span: Span,
    pub ty: Value<'q>,
    pub hole: Meta,
    /// The instance that wants it, and the goal which that one met.
    wanted_by: Option<(Term<'q>, &'q Goal<'q>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeKey {
    Nominal(TypeId),
    Builtin(Builtin),
    Folded(DefinitionId),
}

/// The head of an instance's type, and of its first argument unless that could be anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InstanceKey {
    pub theory: Option<TypeKey>,
    pub first: Option<TypeKey>,
}

type Candidate<'q> = (Term<'q>, Value<'q>);

/// A candidate with its hidden arguments, among them goals that are still to be searched.
struct Instantiated<'q> {
    term: Term<'q>,
    ty: Value<'q>,
    needs: SmallVec<[(Meta, Value<'q>); 2]>,
}

impl<'q> Goal<'q> {
    fn chain(&self) -> impl Iterator<Item = (Term<'q>, &'q Goal<'q>)> {
        std::iter::successors(self.wanted_by, |link| link.1.wanted_by)
    }
}

impl<'q> Checker<'q> {
    pub(super) fn goal(&mut self, scope: Scope<'q>, span: Span, ty: Value<'q>) -> &'q Goal<'q> {
        let hole = self.hole();
        self.alloc(Goal { scope, span, ty, hole, wanted_by: None })
    }

    fn type_key(&self, ty: Value<'q>) -> Option<TypeKey> {
        match *self.head(ty) {
            ValueKind::Rigid(Head::Nominal(id), _) => Some(TypeKey::Nominal(id)),
            ValueKind::Rigid(Head::Builtin(builtin), _) => Some(TypeKey::Builtin(builtin)),
            ValueKind::Folded(definition, ..) if Some(definition) == self.known.co => Some(TypeKey::Folded(definition)),
            _ => None,
        }
    }

    fn first_argument(&self, ty: Value<'q>) -> Option<Value<'q>> {
        if let ValueKind::Rigid(_, spine) = *self.head(ty) { value::arguments(spine).next() } else { None }
    }

    pub(super) fn instance_key(&self, ty: Value<'q>) -> InstanceKey {
        let (ty, _) = self.unspecialised(ty);
        InstanceKey { theory: self.type_key(ty), first: self.first_argument(ty).and_then(|first| self.type_key(first)) }
    }

    /// Every instance in scope whose heads do not rule it out.
    fn candidates(&self, scope: Scope<'q>, ty: Value<'q>) -> SmallVec<[Candidate<'q>; 4]> {
        let wanted = self.instance_key(ty);
        let may_fit = |key: InstanceKey| {
            key.theory == wanted.theory && (key.first.is_none() || wanted.first.is_none() || key.first == wanted.first)
        };
        let mut found = SmallVec::new();
        for &(binder, ty) in scope.instances.iter() {
            if may_fit(self.instance_key(ty)) || matches!(self.head(ty), ValueKind::Arrow(..)) {
                found.push((Term::Variable(binder.variable), ty));
            }
        }
        let mut add = |id| {
            found.extend(self.queries.signature(id).map(|signature| (Term::Global(id), self.value_of(signature.ty))))
        };
        // The index needs every signature, and those further down may themselves need this check unless it is of a body.
        let own = if matches!(self.phase, Phase::Body) {
            self.queries.own_instances(self.module).fitting(wanted)
        } else {
            let above = self.modules[self.module].instances().take_while(|id| id.index < self.visible);
            let is_other = |id: &DefinitionId| Some(*id) != self.definition || self.phase.sees_itself();
            let key = |id| self.queries.signature(id)?.instance;
            above.filter(is_other).filter(|&id| key(id).is_some_and(may_fit)).collect()
        };
        let is_usable =
            |id: &DefinitionId| id.index < self.visible && (Some(*id) != self.definition || scope.depth > 0);
        own.into_iter().filter(is_usable).for_each(&mut add);
        self.queries.imported_instances(self.module).fitting(wanted).into_iter().for_each(add);
        found
    }

    fn instantiate(&mut self, span: Span, (function, mut ty): Candidate<'q>) -> Instantiated<'q> {
        let mut arguments: SmallVec<[Argument<'q>; 4]> = SmallVec::new();
        let mut needs = SmallVec::new();
        while let ValueKind::Arrow(arrow, domain, environment) = *self.head(ty)
            && arrow.binder.passing != Passing::Explicit
        {
            let (passing, sort) = (arrow.binder.passing, arrow.binder.sort);
            let meta = match arrow.default {
                Some((default, _)) => self.hold(self.suspend(sort, default, Environment::EMPTY)),
                None if passing == Passing::Implicit => self.new_meta(MetaKind::Unknown(sort), None),
                None => self.hole(),
            };
            needs.extend((passing == Passing::Instance).then_some((meta, domain)));
            arguments.push(Argument { term: Term::Meta(meta), passing, sort });
            ty = self.codomain(arrow, environment, self.value_of(Term::Meta(meta)));
        }
        Instantiated { term: self.apply_term(function, &arguments, None, span), ty, needs }
    }

    /// Unifies a candidate with the goal's theory and parameters.
    fn fit(&mut self, span: Span, candidate: Candidate<'q>, ty: Value<'q>) -> Option<Instantiated<'q>> {
        let instance = self.instantiate(span, candidate);
        self.try_unify(span, self.unspecialised(instance.ty).0, self.unspecialised(ty).0).then_some(instance)
    }

    fn fitting(&mut self, scope: Scope<'q>, span: Span, ty: Value<'q>) -> SmallVec<[Candidate<'q>; 4]> {
        let mut candidates = self.candidates(scope, ty);
        if candidates.len() > 1 {
            let checkpoint = self.checkpoint();
            candidates.retain(|candidate| {
                let fits = self.fit(span, *candidate, ty).is_some();
                self.rollback(checkpoint);
                fits
            });
        }
        candidates
    }

    pub(super) fn has_instance(&mut self, scope: Scope<'q>, span: Span, ty: Value<'q>) -> bool {
        let checkpoint = self.checkpoint();
        let found =
            self.fitting(scope, span, ty).first().is_some_and(|&candidate| self.fit(span, candidate, ty).is_some());
        self.rollback(checkpoint);
        found
    }

    /// Fills the goal's hole, reports why that cannot be done, or waits.
    pub(super) fn search(&mut self, goal: &'q Goal<'q>) {
        if self.as_binary(goal.ty, self.known.evidence).is_some() {
            return self.search_evidence(goal);
        }
        let (ty, _) = self.unspecialised(goal.ty);
        let first = self.first_argument(ty).unwrap_or(ty);
        if matches!(self.head(first), ValueKind::Error) {
            return self.close_goal(goal, None);
        }
        if let Some(blocker) = self.blocker(first) {
            return self.postpone(Problem::Instance(goal), &[blocker]);
        }
        let fitting = self.fitting(goal.scope, goal.span, ty);
        let checkpoint = self.checkpoint();
        let diagnostic = match fitting.first().and_then(|&candidate| self.fit(goal.span, candidate, ty)) {
            None => self.no_instance(goal),
            Some(instance) if fitting.len() == 1 && !self.has_assumed(checkpoint) => {
                return self.commit(goal, instance);
            }
            Some(_) => {
                self.rollback(checkpoint);
                let unknowns = self.unknowns(ty);
                if !unknowns.is_empty() || fitting.len() == 1 {
                    return self.postpone(Problem::Instance(goal), &unknowns);
                }
                let names = listed(fitting.iter().map(|candidate| self.instance_name(candidate.0)));
                Diagnostic::new("E0342", goal.span, format!("several instances of `{}` are in scope", self.show(ty)))
                    .note(format!("they are {names}; give one by name, as in `f (eq := …)`"))
            }
        };
        self.close_goal(goal, Some(diagnostic));
    }

    /// Takes the one candidate that could fit, although that solves unknowns.
    pub(super) fn take_only_instance(&mut self, goal: &'q Goal<'q>) -> bool {
        let [candidate] = self.fitting(goal.scope, goal.span, goal.ty)[..] else { return false };
        self.fit(goal.span, candidate, goal.ty).map(|instance| self.commit(goal, instance)).is_some()
    }

    fn commit(&mut self, goal: &'q Goal<'q>, instance: Instantiated<'q>) {
        if self.observer.is_some() {
            let (function, arguments) = match instance.term {
                Term::Apply(apply) => (apply.function, apply.arguments),
                term => (term, &[][..]),
            };
            if let Term::Global(id) = function {
                self.observe_call(goal.span, None, (function, self.type_of(id)), arguments);
            }
        }
        if !instance.needs.is_empty() && goal.chain().count() >= DEEPEST_SEARCH {
            let outermost = goal.chain().last().map_or(goal, |link| link.1);
            let message =
                format!("the search for `{}` goes more than {DEEPEST_SEARCH} instances deep", self.show(outermost.ty));
            return self.close_goal(
                goal,
                Some(
                    Diagnostic::new("E0349", goal.span, message)
                        .note(format!("`{}` keeps asking for another instance", self.instance_name(instance.term))),
                ),
            );
        }
        self.trace(goal.span, "instance", |this| {
            format!("{} by {}", this.show(goal.ty), this.instance_name(instance.term))
        });
        self.fill(goal.hole, self.sort_of(goal.ty), instance.term);
        for (hole, ty) in instance.needs {
            // One failure is enough, and an endless search may branch.
            if self.diagnostics.last().is_some_and(|last| last.code == "E0349" && last.span == goal.span) {
                self.assign(hole, self.error);
            } else {
                self.search(self.alloc(Goal { ty, hole, wanted_by: Some((instance.term, goal)), ..*goal }));
            }
        }
        if !self.unspecialised(goal.ty).1.is_empty()
            && !self.agrees_as_theory(goal.span, instance.term, instance.ty, goal.ty)
        {
            let name = self.instance_name(instance.term);
            let message = format!("the fields of `{name}` are not those of `{}`", self.show(goal.ty));
            self.fail("E0354", goal.span, message);
            self.give_up_on(goal.ty);
        }
    }

    pub(super) fn close_goal(&mut self, goal: &'q Goal<'q>, diagnostic: Option<Diagnostic>) {
        self.tainted = true;
        if let Some(mut diagnostic) = diagnostic {
            for (instance, outer) in goal.chain().take(if diagnostic.code == "E0349" { 0 } else { 4 }) {
                let note = format!("`{}` needs it, to give `{}`", self.instance_name(instance), self.show(outer.ty));
                diagnostic = diagnostic.note(note);
            }
            self.report(diagnostic);
        }
        self.give_up_on(goal.ty);
        self.assign(goal.hole, self.error);
    }

    pub(super) fn abandon_instance(&mut self, goal: &'q Goal<'q>) {
        let message = format!("too little is known to choose an instance of `{}`", self.show(goal.ty));
        let diagnostic = Diagnostic::new("E0340", goal.span, message).note("annotate a type: `(e : T)`");
        self.close_goal(goal, (!self.tainted).then_some(diagnostic));
    }

    fn instance_name(&self, term: Term<'q>) -> &'q str {
        match term {
            Term::Apply(apply) => self.instance_name(apply.function),
            Term::Global(id) => self.modules[id].name.text,
            Term::Variable(variable) => self.variables[variable.0 as usize].name,
            _ => "_",
        }
    }

    fn no_instance(&mut self, goal: &'q Goal<'q>) -> Diagnostic {
        let wanted = self.show(goal.ty);
        let diagnostic = Diagnostic::new("E0341", goal.span, format!("there is no instance of `{wanted}`"));
        let (ty, _) = self.unspecialised(goal.ty);
        let key = self.instance_key(ty);
        let theory =
            if let Some(TypeKey::Nominal(id)) = key.theory { self.modules[id.definition].name.text } else { "" };
        let is_it =
            |id: DefinitionId| self.queries.signature(id).is_some_and(|signature| signature.instance == Some(key));
        if matches!(self.phase, Phase::Body)
            && let Some(later) = self
                .queries
                .own_instances(self.module)
                .fitting(key)
                .into_iter()
                .find(|&id| id.index >= self.visible && is_it(id))
        {
            return diagnostic.related(self.modules[later].name.span, "this one is defined further down");
        }
        match self.first_argument(ty).map(|first| self.head(first)) {
            Some(ValueKind::Rigid(Head::Variable(_), _)) => {
                diagnostic.note(format!("add `{{{{{wanted}}}}} ->` to the signature"))
            }
            Some(ValueKind::Rigid(Head::Builtin(Builtin::String), _)) if theory == "Addition" => {
                diagnostic.note("`^` joins strings")
            }
            Some(ValueKind::Rigid(Head::Builtin(Builtin::Float(_)), _)) if theory == "Division" => {
                diagnostic.note("`/.` divides floats")
            }
            Some(ValueKind::Rigid(Head::Builtin(Builtin::Int), _)) if theory == "Bitwise" => {
                self.suggest_import(diagnostic, "int", Some("Int"))
            }
            Some(ValueKind::Rigid(
                Head::Builtin(
                    builtin @ (Builtin::Fixed(_) | Builtin::Array | Builtin::Float(heff_ir::Precision::Single)),
                ),
                _,
            )) => {
                let alias = builtin.to_string();
                self.suggest_import(diagnostic, &alias.to_lowercase(), Some(&alias))
            }
            Some(&ValueKind::Rigid(Head::Nominal(id), _)) => {
                let owner = &self.modules[id.definition.module];
                if owner.id == self.module && ["Equality", "Order", "Debug", "Hash"].contains(&theory) {
                    diagnostic.note(format!("add `deriving ({theory})` to `{}`", self.modules[id.definition].name.text))
                } else if let Some(found) = owner.instances().find(|&id| is_it(id)) {
                    let (home, name) = (&owner.source.name, self.modules[found].name.text);
                    if self.modules.can_see(self.module, found) {
                        self.suggest_import(diagnostic, home, None)
                    } else {
                        diagnostic.note(format!(
                            "`{home}` has one, but does not expose it: add `{name}` to its `module` line"
                        ))
                    }
                } else if theory == "Show" {
                    diagnostic.note("`debug` gives a text for more types than `show` does")
                } else {
                    diagnostic
                }
            }
            _ => diagnostic,
        }
    }

    /// Whether the theory has a type field, so that finding its instance can tell more about other types.
    pub(super) fn has_type_fields(&self, ty: Value<'q>) -> bool {
        match *self.head(ty) {
            ValueKind::Specialised(..) => true,
            ValueKind::Rigid(Head::Nominal(id), _) if id.is_theory => {
                self.declared(id).is_some_and(|theory| theory.fields().iter().any(|field| field.sort == Sort::Type))
            }
            _ => false,
        }
    }
}
