//! Unification of values. Small arguments are skipped, and what cannot be decided yet is put on the agenda.

use std::cmp::Reverse;

use heff_base::Span;
use heff_resolve::DefinitionId;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Checker, MetaKind};
use crate::term::{Binder, Meta, Sort, Variable};
use crate::value::{Elimination, Environment, Head, Spine, Value, ValueKind, arguments, large_arguments};

/// A unification that compares more pairs may be going through shared types as if they were trees.
const MANY_PAIRS: u32 = 500;

/// A value's address or, for a name, its definition and its arguments' addresses.
type Identity = (Option<DefinitionId>, SmallVec<[usize; 2]>);

fn identity(value: Value) -> Identity {
    let address = |value: Value| std::ptr::from_ref(value).addr();
    match *value {
        ValueKind::Folded(definition, spine, _) if arguments(spine).count() == spine.len() => {
            (Some(definition), arguments(spine).map(address).collect())
        }
        _ => (None, [address(value)][..].into()),
    }
}

#[derive(Default)]
pub(super) struct Unifier<'q> {
    /// Each change to a metavariable, with the horizon that it had.
    trail: Vec<(Meta, Variable)>,
    traversals: u32,
    /// Whether the arguments of an alias are being compared, in the hope that it need not be unfolded.
    is_speculating: bool,
    /// How many pairs of values the current unification has compared and, once they are many, which were equal.
    compared: u32,
    equal: FxHashSet<[Identity; 2]>,
    /// What the current unification is for.
    pub origin: Option<Origin<'q>>,
    /// Why the last one failed, if there is more to say than that two types differ.
    pub failure: Option<Failure<'q>>,
}

#[derive(Clone, Copy)]
pub(super) struct Origin<'q> {
    pub span: Span,
    pub actual: Value<'q>,
    pub expected: Value<'q>,
}

#[derive(Clone, Copy)]
pub(super) enum Failure<'q> {
    Occurs,
    Escapes(Variable),
    TooLarge(Value<'q>),
    /// It may yet succeed, once this is solved.
    Waits(Meta),
}

#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    trail: usize,
    problems: usize,
    woken: usize,
    metas: usize,
}

impl<'q> Unifier<'q> {
    pub fn start(&mut self, origin: Option<Origin<'q>>) {
        (self.origin, self.failure, self.compared) = (origin, None, 0);
        self.forget();
    }

    fn forget(&mut self) {
        if !self.equal.is_empty() {
            self.equal = FxHashSet::default();
        }
    }
}

/// What a solution is being checked for.
struct Solving<'a> {
    meta: Meta,
    horizon: Variable,
    parameters: &'a [Binder<'a>],
    /// Variables from here on are bound inside the solution.
    inner: Variable,
}

impl<'q> Checker<'q> {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            trail: self.unifier.trail.len(),
            problems: self.agenda.len(),
            woken: self.agenda.woken(),
            metas: self.metas.len(),
        }
    }

    pub(super) fn rollback(&mut self, checkpoint: Checkpoint) {
        for (meta, horizon) in self.unifier.trail.drain(checkpoint.trail..).rev() {
            let entry = &mut self.metas[meta.0 as usize];
            (entry.solution, entry.horizon) = (None, horizon);
        }
        self.unifier.forget();
        self.agenda.cancel_from(checkpoint.problems);
        self.agenda.lull_from(checkpoint.woken);
    }

    /// Whether what happened since the checkpoint assumes something of the metavariables that were there.
    pub(super) fn has_assumed(&self, checkpoint: Checkpoint) -> bool {
        let is_old_and_solved =
            |&(meta, _): &(Meta, _)| (meta.0 as usize) < checkpoint.metas && self.meta(meta).solution.is_some();
        self.agenda.len() > checkpoint.problems || self.unifier.trail[checkpoint.trail..].iter().any(is_old_and_solved)
    }

    pub(super) fn assign(&mut self, meta: Meta, solution: Value<'q>) {
        let entry = &mut self.metas[meta.0 as usize];
        self.unifier.trail.push((meta, entry.horizon));
        entry.solution = Some(solution);
        self.agenda.wake(entry.waiting);
    }

    /// Unifies, or changes nothing.
    pub(super) fn try_unify(&mut self, span: Span, actual: Value<'q>, expected: Value<'q>) -> bool {
        let checkpoint = self.checkpoint();
        self.unifier.start(Some(Origin { span, actual, expected }));
        let unified = self.unify(actual, expected);
        if !unified {
            self.rollback(checkpoint);
        }
        unified
    }

    pub(super) fn unify(&mut self, left: Value<'q>, right: Value<'q>) -> bool {
        let (left, right) = (self.force(left), self.force(right));
        let Some(_step) = self.effort.step().filter(|_| !std::ptr::eq(left, right)) else { return true };
        if self.unifier.compared < MANY_PAIRS {
            self.unifier.compared += 1;
            return self.unify_forms(left, right);
        }
        self.effort.count_value();
        let pair = [left, right].map(identity);
        let is_equal = self.unifier.equal.contains(&pair) || self.unify_forms(left, right);
        self.unifier.equal.extend(is_equal.then_some(pair));
        is_equal
    }

    fn unify_forms(&mut self, left: Value<'q>, right: Value<'q>) -> bool {
        use ValueKind::{Arrow, Error, Flexible, Folded, Lambda, Record, Refined, Rigid, Small, Specialised};
        match (left, right) {
            (Error, other) | (other, Error) => {
                self.tainted = true;
                self.give_up_on(other);
                true
            }
            (Small(..), _) | (_, Small(..)) => true,
            (&Flexible(one, first), &Flexible(other, second)) if one == other => {
                let checkpoint = self.checkpoint();
                let same = self.unify_spines(first, second) && !self.has_assumed(checkpoint);
                self.rollback(checkpoint);
                same || self.postpone_unify(left, right, &[one])
            }
            (&Flexible(one, _), &Flexible(other, _)) => {
                // The younger is solved first, unless far more wait for it: they would all have to wait again.
                let order = |meta: Meta| (Reverse((self.waiters(meta) / 16).checked_ilog2()), meta.0);
                let (first, second) = if order(one) > order(other) { (left, right) } else { (right, left) };
                let checkpoint = self.checkpoint();
                let mut attempt =
                    |flexible, value| self.solve(flexible, value).map_err(|_| self.rollback(checkpoint)).is_ok();
                attempt(first, second) || attempt(second, first) || self.postpone_unify(left, right, &[one, other])
            }
            (&Flexible(meta, _), _) => self.unify_flexible(meta, left, right),
            (_, &Flexible(meta, _)) => self.unify_flexible(meta, right, left),
            (&Folded(one, first, _), &Folded(other, second, _)) if one == other && first.len() == second.len() => {
                if first.is_empty()
                    || self.unifier.is_speculating
                    || (self.stays_folded(left) && self.stays_folded(right))
                {
                    return self.unify_spines(first, second);
                }
                // Equal arguments settle it cheaply, but an alias need not use all of its arguments.
                let checkpoint = self.checkpoint();
                self.unifier.is_speculating = true;
                let is_equal = self.unify_spines(first, second) && !self.has_assumed(checkpoint);
                self.unifier.is_speculating = false;
                if is_equal {
                    return true;
                }
                self.rollback(checkpoint);
                self.unify(self.unfold(left), self.unfold(right))
            }
            (&Folded(one, ..), &Folded(other, ..)) => {
                let left_first = (!self.stays_folded(left), one) > (!self.stays_folded(right), other);
                if left_first { self.unify(self.unfold(left), right) } else { self.unify(left, self.unfold(right)) }
            }
            (&Lambda(&(binder, _), _), _) | (_, &Lambda(&(binder, _), _)) => {
                let (binder, argument) = self.rebind(&binder);
                self.unify(self.apply_value(left, argument, &binder), self.apply_value(right, argument, &binder))
            }
            (Folded(..), _) => self.unify(self.unfold(left), right),
            (_, Folded(..)) => self.unify(left, self.unfold(right)),
            (&Rigid(one, first), &Rigid(other, second)) => one == other && self.unify_spines(first, second),
            (&Arrow(one, first, outer), &Arrow(other, second, inner)) => {
                if one.binder.passing != other.binder.passing || !self.unify(first, second) {
                    return false;
                }
                let (_, argument) = self.rebind(&one.binder);
                self.unify(self.codomain(one, outer, argument), self.codomain(other, inner, argument))
            }
            (&Record(id, fields), _) | (_, &Record(id, fields)) => (0..).zip(fields).all(|(index, field)| {
                field.0 == Sort::Small || self.unify(self.project(left, id, index), self.project(right, id, index))
            }),
            (&Specialised(one, first), &Specialised(other, second)) => {
                first.len() == second.len()
                    && self.unify(one, other)
                    && first.iter().zip(second).all(|(a, b)| a.0 == b.0 && self.unify(a.1, b.1))
            }
            (&Refined(inner, _), _) => self.unify(inner, right),
            (_, &Refined(inner, _)) => self.unify(left, inner),
            _ => false,
        }
    }

    fn unify_spines(&mut self, first: Spine<'q>, second: Spine<'q>) -> bool {
        first.len() == second.len()
            && first.iter().zip(second).all(|steps| match steps {
                (&Elimination::Apply(one, _, sort), &Elimination::Apply(other, ..)) => {
                    sort == Sort::Small || self.unify(one, other)
                }
                (Elimination::Project(_, one), Elimination::Project(_, other)) => one == other,
                _ => false,
            })
    }

    fn unify_flexible(&mut self, meta: Meta, flexible: Value<'q>, other: Value<'q>) -> bool {
        let checkpoint = self.checkpoint();
        let Err(failure) = self.solve(flexible, other) else { return true };
        self.rollback(checkpoint);
        match failure {
            Failure::Waits(blocker) => self.postpone_unify(flexible, other, &[meta, blocker]),
            Failure::Occurs if matches!(other, ValueKind::Folded(..)) && !self.stays_folded(other) => {
                self.unify(flexible, self.unfold(other))
            }
            failure => {
                self.unifier.failure = Some(failure);
                false
            }
        }
    }

    /// Solves `?m x y = value`, where `x` and `y` are distinct variables that `?m` cannot otherwise see.
    fn solve(&mut self, flexible: Value<'q>, value: Value<'q>) -> Result<(), Failure<'q>> {
        let ValueKind::Flexible(meta, spine) = *flexible else { unreachable!("only a flexible value is solved") };
        let (horizon, MetaKind::Unknown(sort)) = (self.meta(meta).horizon, self.meta(meta).kind) else {
            return Err(Failure::Waits(meta));
        };
        let mut parameters: SmallVec<[Binder<'q>; 2]> = SmallVec::new();
        for &step in spine {
            let Elimination::Apply(argument, passing, sort) = step else { return Err(Failure::Waits(meta)) };
            match *self.force(argument) {
                _ if sort == Sort::Small => parameters.push(self.binder("_", passing, sort)),
                ValueKind::Rigid(Head::Variable(variable), [])
                    if variable >= horizon && parameters.iter().all(|other| other.variable != variable) =>
                {
                    parameters.push(Binder { variable, name: self.variables[variable.0 as usize].name, passing, sort });
                }
                _ => return Err(Failure::Waits(meta)),
            }
        }
        if sort == Sort::Type && self.sort_of(value) != Sort::Small {
            return Err(Failure::TooLarge(value));
        }
        self.unifier.traversals += 1;
        self.admit(
            value,
            &Solving { meta, horizon, parameters: &parameters, inner: Variable(self.variables.len() as u32) },
        )?;
        let solution = if parameters.is_empty() {
            value
        } else {
            let body = self.embed(value);
            self.value_of(self.lambda_term(&parameters, body))
        };
        self.assign(meta, solution);
        self.trace_solution(meta, solution);
        Ok(())
    }

    /// The occurs check and the scope check. Metavariables in the value are held to the same scope from now on.
    fn admit(&mut self, value: Value<'q>, solving: &Solving) -> Result<(), Failure<'q>> {
        let Some(_step) = self.effort.step() else { return Ok(()) };
        match *value {
            ValueKind::Rigid(Head::Variable(variable), _)
                if (solving.horizon..solving.inner).contains(&variable)
                    && solving.parameters.iter().all(|parameter| parameter.variable != variable) =>
            {
                Err(Failure::Escapes(variable))
            }
            ValueKind::Rigid(_, spine) => self.admit_spine(spine, solving),
            ValueKind::Flexible(meta, _) if meta == solving.meta => Err(Failure::Occurs),
            ValueKind::Flexible(meta, spine) => {
                let entry = &mut self.metas[meta.0 as usize];
                if entry.solution.is_some() {
                    if spine.is_empty() && entry.visited == self.unifier.traversals {
                        return Ok(());
                    }
                    self.admit(self.eliminate(self.meta(meta).solution.unwrap_or(self.error), spine), solving)?;
                    if spine.is_empty() {
                        self.metas[meta.0 as usize].visited = self.unifier.traversals;
                    }
                    return Ok(());
                }
                if entry.horizon > solving.horizon {
                    if entry.kind == MetaKind::Hole {
                        return Err(Failure::Waits(meta));
                    }
                    self.unifier.trail.push((meta, entry.horizon));
                    entry.horizon = solving.horizon;
                }
                // Its solution may ignore an argument that is out of scope.
                self.admit_spine(spine, solving).map_err(|_| Failure::Waits(meta))
            }
            ValueKind::Folded(_, spine, _) => match self.admit_spine(spine, solving) {
                Err(Failure::Escapes(_)) if !self.stays_folded(value) => self.admit(self.unfold(value), solving),
                result => result,
            },
            ValueKind::Arrow(arrow, domain, environment) => {
                self.admit(domain, solving)?;
                let (_, argument) = self.rebind(&arrow.binder);
                self.admit(self.codomain(arrow, environment, argument), solving)
            }
            ValueKind::Lambda(&(binder, _), _) => {
                let (binder, argument) = self.rebind(&binder);
                self.admit(self.apply_value(value, argument, &binder), solving)
            }
            ValueKind::Record(_, fields) => fields.iter().try_for_each(|field| self.admit(field.1, solving)),
            ValueKind::Specialised(inner, fields) | ValueKind::Refined(inner, fields) => {
                self.admit(inner, solving)?;
                fields.iter().try_for_each(|field| self.admit(field.1, solving))
            }
            ValueKind::Small(..) | ValueKind::Error => Ok(()),
        }
    }

    fn admit_spine(&mut self, spine: Spine<'q>, solving: &Solving) -> Result<(), Failure<'q>> {
        large_arguments(spine).try_for_each(|argument| self.admit(argument, solving))
    }

    /// The unsolved metavariables that a value shows.
    pub(super) fn unknowns(&mut self, value: Value<'q>) -> SmallVec<[Meta; 4]> {
        self.unifier.traversals += 1;
        let mut found = SmallVec::new();
        let mut work: SmallVec<[Value<'q>; 8]> = SmallVec::from_slice(&[value]);
        while let Some(value) = work.pop().filter(|_| self.effort.step().is_some()) {
            let mut spine: Spine = &[];
            match *value {
                ValueKind::Flexible(meta, steps) => {
                    let entry = &mut self.metas[meta.0 as usize];
                    let seen =
                        std::mem::replace(&mut entry.visited, self.unifier.traversals) == self.unifier.traversals;
                    match entry.solution {
                        Some(_) if seen && steps.is_empty() => {}
                        Some(solution) => work.push(self.eliminate(solution, steps)),
                        None => {
                            found.extend((!seen).then_some(meta));
                            spine = steps;
                        }
                    }
                }
                ValueKind::Rigid(_, steps) | ValueKind::Folded(_, steps, _) => spine = steps,
                ValueKind::Arrow(arrow, domain, environment) => {
                    let (_, argument) = self.rebind(&arrow.binder);
                    work.extend([domain, self.codomain(arrow, environment, argument)]);
                }
                ValueKind::Lambda(&(binder, _), _) => {
                    let (binder, argument) = self.rebind(&binder);
                    work.push(self.apply_value(value, argument, &binder));
                }
                ValueKind::Record(_, fields) => work.extend(fields.iter().map(|field| field.1)),
                ValueKind::Specialised(inner, _) | ValueKind::Refined(inner, _) => work.push(inner),
                ValueKind::Small(..) => {}
                ValueKind::Error => self.tainted = true,
            }
            work.extend(large_arguments(spine));
        }
        found
    }

    /// Makes every unknown in a value an error, so that nothing more is said about it.
    pub(super) fn give_up_on(&mut self, value: Value<'q>) {
        for meta in self.unknowns(value) {
            if self.meta(meta).kind != MetaKind::Hole {
                self.assign(meta, self.error);
            }
        }
    }

    /// Solves `?m a = C x y` as `?m = C x` and `a = y`. It is a guess, so it is made only when nothing else moves.
    pub(super) fn guess_application(&mut self, flexible: Value<'q>, other: Value<'q>) -> bool {
        let ValueKind::Flexible(meta, spine) = *self.force(flexible) else { return false };
        if spine.is_empty() || !spine.iter().all(|step| matches!(step, Elimination::Apply(..))) {
            return false;
        }
        [self.head(other), self.force(other)].into_iter().any(|other| {
            let (ValueKind::Rigid(_, steps) | ValueKind::Folded(_, steps, _) | ValueKind::Flexible(_, steps)) = *other
            else {
                return false;
            };
            let Some((front, back)) = steps.len().checked_sub(spine.len()).map(|at| steps.split_at(at)) else {
                return false;
            };
            let function = self.make(match *other {
                ValueKind::Rigid(head, _) => ValueKind::Rigid(head, front),
                ValueKind::Folded(definition, ..) => ValueKind::Folded(definition, front, None.into()),
                ValueKind::Flexible(meta, _) => ValueKind::Flexible(meta, front),
                _ => unreachable!("it has a spine"),
            });
            let checkpoint = self.checkpoint();
            let bare = self.evaluate(crate::term::Term::Meta(meta), Environment::EMPTY);
            let guessed = self.unify(bare, function)
                && self.agenda.len() == checkpoint.problems
                && self.unify_spines(spine, back);
            if !guessed {
                self.rollback(checkpoint);
            }
            guessed
        })
    }
}
