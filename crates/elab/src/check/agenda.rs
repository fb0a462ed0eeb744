//! Work that waits for a metavariable, and the guesses that are made when nothing else moves.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::Name;

use super::Checker;
use super::instance::Goal;
use super::scope::Scope;
use super::unify::Origin;
use crate::term::{Builtin, Meta, Sort, Term};
use crate::value::{Value, ValueKind};

/// A guess can make new goals to guess: if a theory's one instance is for pairs, they double at every round.
const MOST_INSTANCES_TAKEN: usize = 256;
/// Work on one problem makes progress on those woken with it, and each of those on the rest. Past this depth they are
/// left to the call outside, or a long list of lambdas would take the whole stack.
const DEEPEST_PROGRESS: u32 = 64;
const MOST_LOCALS_SHOWN: usize = 30;

#[derive(Default)]
pub(super) struct Agenda<'q> {
    /// How many instances have been guessed for the goals of each place.
    instances_taken: rustc_hash::FxHashMap<Span, usize>,
    /// A problem is taken out when it is worked on.
    problems: Vec<Option<Problem<'q>>>,
    /// The lists of waiters whose metavariables have been solved. A trial solution costs nothing for each waiter.
    woken: Vec<&'q Waiter<'q>>,
    ready: Vec<u32>,
    /// How many calls of `progress` are under way.
    nesting: u32,
    /// Metavariables that must be solved by the end.
    required: Vec<Required<'q>>,
}

pub(super) struct Waiter<'q> {
    problem: u32,
    /// With the earlier ones.
    count: u32,
    earlier: Option<&'q Waiter<'q>>,
}

#[derive(Clone, Copy)]
pub(super) enum Problem<'q> {
    Unify(Value<'q>, Value<'q>, Option<Origin<'q>>),
    /// Goes on once the type's form is known.
    Resume(Span, Value<'q>, Guess<'q>, &'q dyn Fn(&mut Checker<'q>, Value<'q>)),
    Instance(&'q Goal<'q>),
    Evidence(&'q Goal<'q>),
}

/// What a type is taken to be if nothing ever says.
#[derive(Clone, Copy)]
pub(super) enum Guess<'q> {
    /// The one visible type with this tag, which has so many arguments.
    Tag(Option<&'q str>, &'q str, usize),
    /// The one visible record type that a literal with these fields fits.
    Record(&'q [Name<'q>]),
    /// The one visible record type that has these fields.
    Fields(&'q [Name<'q>]),
    Number(Builtin),
    Unit,
    Function,
    /// The guess has been made, and did not settle it.
    Nothing,
}

#[derive(Clone, Copy)]
pub(super) struct Required<'q> {
    pub meta: Meta,
    pub span: Span,
    pub ty: Value<'q>,
    /// The implicit argument that it is, or nothing for a `_`.
    pub name: Option<&'q str>,
    pub scope: Scope<'q>,
}

/// The order in which guesses are made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Application,
    Instance,
    Name,
    Fraction,
    Integer,
    Dropped,
    Function,
}

impl Problem<'_> {
    fn stage(&self) -> Option<Stage> {
        Some(match self {
            Problem::Unify(..) => Stage::Application,
            Problem::Instance(_) | Problem::Evidence(_) => Stage::Instance,
            Problem::Resume(_, _, guess, _) => match guess {
                Guess::Tag(..) | Guess::Record(_) | Guess::Fields(_) => Stage::Name,
                Guess::Number(Builtin::Int) => Stage::Integer,
                Guess::Number(_) => Stage::Fraction,
                Guess::Unit => Stage::Dropped,
                Guess::Function => Stage::Function,
                Guess::Nothing => return None,
            },
        })
    }
}

impl<'q> Agenda<'q> {
    pub fn len(&self) -> usize {
        self.problems.len()
    }

    pub fn cancel_from(&mut self, first: usize) {
        self.problems.truncate(first);
    }

    pub fn woken(&self) -> usize {
        self.woken.len()
    }

    /// Takes back what a trial solution woke. Two goals that try each other's unknowns would never stop otherwise.
    pub fn lull_from(&mut self, first: usize) {
        self.woken.truncate(first);
    }

    /// A problem that is woken too early, or under a number that has been reused, just waits again.
    pub fn wake(&mut self, waiting: Option<&'q Waiter<'q>>) {
        self.woken.extend(waiting);
    }

    fn next_ready(&mut self) -> Option<u32> {
        let waiters = self.woken.drain(..).flat_map(|last| std::iter::successors(Some(last), |waiter| waiter.earlier));
        self.ready.extend(waiters.map(|waiter| waiter.problem));
        self.ready.pop()
    }

    pub fn require(&mut self, required: Required<'q>) {
        self.required.push(required);
    }
}

impl<'q> Checker<'q> {
    pub(super) fn postpone(&mut self, problem: Problem<'q>, blockers: &[Meta]) {
        let number = self.agenda.problems.len() as u32;
        self.agenda.problems.push(Some(problem));
        for &meta in blockers {
            let waiter =
                self.alloc(Waiter { problem: number, count: self.waiters(meta) + 1, earlier: self.meta(meta).waiting });
            self.metas[meta.0 as usize].waiting = Some(waiter);
        }
    }

    pub(super) fn waiters(&self, meta: Meta) -> u32 {
        self.meta(meta).waiting.map_or(0, |last| last.count)
    }

    /// Always succeeds, for now.
    pub(super) fn postpone_unify(&mut self, left: Value<'q>, right: Value<'q>, blockers: &[Meta]) -> bool {
        self.postpone(Problem::Unify(left, right, self.unifier.origin), blockers);
        true
    }

    /// Runs `resume` on the type's head, now or once that is known.
    pub(super) fn once_known(
        &mut self,
        span: Span,
        ty: Value<'q>,
        guess: Guess<'q>,
        resume: impl Fn(&mut Checker<'q>, Value<'q>) + Copy + 'q,
    ) {
        match self.blocker(ty) {
            None => resume(self, ty),
            Some(blocker) => {
                self.trace(span, "delay", |this| format!("until {} is known", this.show(ty)));
                self.postpone(Problem::Resume(span, ty, guess, self.alloc(resume)), &[blocker]);
            }
        }
    }

    /// The term that `build` gives, now or once the type is known. Such a term is small, as unknown types are.
    pub(super) fn when_known(
        &mut self,
        span: Span,
        ty: Value<'q>,
        guess: Guess<'q>,
        build: impl Fn(&mut Checker<'q>, Value<'q>) -> Term<'q> + Copy + 'q,
    ) -> Term<'q> {
        if self.blocker(ty).is_none() {
            return build(self, ty);
        }
        let hole = self.hole();
        self.once_known(span, ty, guess, move |this, ty| {
            let term = build(this, ty);
            this.fill(hole, Sort::Small, term);
        });
        Term::Meta(hole)
    }

    /// Works on every problem that has been woken.
    pub(super) fn progress(&mut self) {
        if (self.agenda.woken.is_empty() && self.agenda.ready.is_empty()) || self.agenda.nesting == DEEPEST_PROGRESS {
            return;
        }
        self.agenda.nesting += 1;
        while let Some(number) = self.agenda.next_ready() {
            let Some(problem) = self.agenda.problems.get_mut(number as usize).and_then(Option::take) else { continue };
            match problem {
                Problem::Unify(left, right, origin) => {
                    self.unifier.start(origin);
                    if !self.unify(left, right)
                        && let Some(origin) = origin
                    {
                        self.mismatch(origin.span, origin.actual, origin.expected);
                    }
                }
                Problem::Resume(_, ty, _, resume) => match self.blocker(ty) {
                    None => resume(self, ty),
                    Some(blocker) => self.postpone(problem, &[blocker]),
                },
                Problem::Instance(goal) | Problem::Evidence(goal) => self.search(goal),
            }
        }
        self.agenda.nesting -= 1;
    }

    /// Settles everything that waits, by guessing if need be, and reports what stays unknown.
    pub(super) fn settle(&mut self) {
        use Stage::{Application, Dropped, Fraction, Function, Instance, Integer, Name};
        self.progress();
        let mut open = vec![];
        let mut listed = 0;
        loop {
            open.extend(listed..self.agenda.len());
            listed = self.agenda.len();
            open.retain(|&number| self.agenda.problems[number].is_some());
            if open.is_empty() {
                break;
            }
            let mut guess_all = |stage| open.iter().filter(|&&number| self.guess(number, stage)).count() > 0;
            if ![Application, Instance, Name, Fraction, Integer, Dropped, Function].into_iter().any(&mut guess_all) {
                // What waits for a type says more than a constraint that is stuck on the same one.
                open.sort_by_key(|&number| match self.agenda.problems[number] {
                    Some(Problem::Resume(..)) => 0,
                    Some(Problem::Unify(..)) => 2,
                    _ => 1,
                });
                for number in std::mem::take(&mut open) {
                    if let Some(problem) = self.agenda.problems[number].take() {
                        self.abandon_problem(problem);
                        self.progress();
                    }
                }
            }
        }
        for required in std::mem::take(&mut self.agenda.required) {
            self.check_solved(required);
        }
    }

    /// Guesses each `?m a` that a statement has left waiting, so that the statements after it know their types.
    pub(super) fn guess_monads_since(&mut self, first: usize) {
        const MOST: usize = 256;
        for number in (first..self.agenda.len()).take(MOST) {
            if matches!(self.agenda.problems.get(number), Some(Some(Problem::Unify(_, other, _))) if self.as_binary(other, self.known.co).is_some())
            {
                self.guess(number, Stage::Application);
            }
        }
    }

    /// Makes the guess for a problem, if it is of this stage and has one.
    fn guess(&mut self, number: usize, stage: Stage) -> bool {
        let Some(problem) = self.agenda.problems[number].filter(|problem| problem.stage() == Some(stage)) else {
            return false;
        };
        let guessed = match problem {
            Problem::Unify(left, right, origin) => {
                self.unifier.start(origin);
                self.guess_application(left, right) || self.guess_application(right, left)
            }
            Problem::Instance(goal) => {
                let taken = self.agenda.instances_taken.get(&goal.span).copied().unwrap_or(0);
                let is_taken = taken < MOST_INSTANCES_TAKEN && self.take_only_instance(goal);
                self.agenda.instances_taken.insert(goal.span, taken + usize::from(is_taken));
                is_taken
            }
            Problem::Evidence(goal) => self.take_best_evidence(goal),
            Problem::Resume(span, ty, guess, resume) => {
                let Ok(guessed) = self.guessed_type(span, guess) else { return false };
                self.trace(span, "guess", |this| this.show(guessed));
                self.agenda.problems[number] = Some(Problem::Resume(span, ty, Guess::Nothing, resume));
                self.require_equal(span, guessed, ty);
                return true;
            }
        };
        if guessed {
            self.agenda.problems[number] = None;
            self.progress();
        }
        guessed
    }

    fn guessed_type(&mut self, span: Span, guess: Guess<'q>) -> Result<Value<'q>, Box<Diagnostic>> {
        match guess {
            Guess::Tag(alias, name, given) => self.type_by_tag(span, alias, name, given),
            Guess::Record(names) => self.type_by_fields(span, names, true),
            Guess::Fields(names) => self.type_by_fields(span, names, false),
            Guess::Number(builtin) => Ok(self.builtin(builtin)),
            Guess::Unit => Ok(self.unit_type()),
            Guess::Function => {
                let (domain, codomain) = (self.unknown_type(), self.unknown_type());
                Ok(self.function_type(domain, codomain))
            }
            Guess::Nothing => Err(Box::new(
                Diagnostic::new("E0200", span, "the type of this cannot be inferred here")
                    .note("give it one: `(e : T)`"),
            )),
        }
    }

    fn abandon_problem(&mut self, problem: Problem<'q>) {
        match problem {
            Problem::Resume(span, ty, guess, resume) => {
                if let Err(diagnostic) = self.guessed_type(span, guess)
                    && (!self.tainted || diagnostic.code == "E0315")
                {
                    self.report(*diagnostic);
                }
                self.give_up_on(ty);
                resume(self, self.error);
            }
            Problem::Instance(goal) => self.abandon_instance(goal),
            Problem::Evidence(goal) => self.abandon_evidence(goal),
            Problem::Unify(left, right, Some(origin)) if !self.tainted => {
                let message = format!("it cannot be decided whether `{}` is `{}`", self.show(left), self.show(right));
                let note = "give an implicit argument by name, as in `f (e := …)`, or annotate a type";
                self.report(Diagnostic::new("E0327", origin.span, message).note(note));
            }
            Problem::Unify(..) => {}
        }
    }

    fn check_solved(&mut self, Required { meta, span, ty, name, scope }: Required<'q>) {
        let value = self.force(self.value_of(Term::Meta(meta)));
        let is_small_hole = name.is_none() && self.sort_of(ty) == Sort::Small;
        if !matches!(value, ValueKind::Flexible(..)) || (self.tainted && !is_small_hole) {
            return;
        }
        let ty = self.show(ty);
        let diagnostic = match name {
            Some(name) => {
                Diagnostic::new("E0328", span, format!("the implicit argument `{name} : {ty}` cannot be inferred"))
                    .note(format!("give it by name: `({name} := …)`"))
            }
            None => {
                let hole = Diagnostic::new("E0328", span, format!("this `_` stands for a value of type `{ty}`"));
                let locals = self.locals_in(scope, MOST_LOCALS_SHOWN);
                let lines: String = locals.iter().map(|(name, ty)| format!("\n  {name} : {ty}")).collect();
                if locals.is_empty() { hole } else { hole.note(format!("in scope:{lines}")) }
            }
        };
        self.report(diagnostic);
        self.give_up_on(value);
    }
}
