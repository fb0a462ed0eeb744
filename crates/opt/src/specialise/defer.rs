//! Computations whose making is put off until they are run, when the handlers that they run under are known.
//!
//! Making one may be work, and shared work is never done twice. So a deferred computation is run at most once,
//! unless making it is shown to be cheap.

use std::rc::Rc;

use heff_ir::Literal;
use heff_ir::flat::Atom;
use heff_ir::term::Outcome;
use rustc_hash::FxHashSet;

use super::attempt::Attempt;
use super::machine::{Control, site_hash};
use super::shape::{Purpose, Shape};
use super::value::{History, Kind, Static, Value, Values};
use super::{Progress, Use};

/// After this many failed attempts at one copy, nothing in it is deferred.
const MOST_HOPEFUL_ATTEMPTS: u32 = 24;
/// Making a computation is not cheap if it goes through more functions than this.
const DEEPEST_PROBE: usize = 12;

#[derive(Clone, Copy)]
pub enum Origin {
    Site(u64),
    /// A node of the key.
    Argument(usize),
}

/// What is done with a computation that cannot be deferred and run once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// It is made again at each run.
    Repeat,
    /// It is made where it is written.
    Eager,
}

impl<'a> Attempt<'_, 'a> {
    /// Puts off a call that makes a computation. Otherwise gives the call back, to be made now.
    pub fn defer(
        &mut self,
        function: Value<'a>,
        arguments: Values<'a>,
        history: &History,
        site: u32,
    ) -> Result<Value<'a>, (Value<'a>, Values<'a>)> {
        let (mut head, mut count) = (&function, arguments.len());
        while let Some(partial) = head.as_static().filter(|known| known.kind == Kind::Partial) {
            (head, count) = (&partial.parts[0], count + partial.parts.len() - 1);
        }
        let site = site_hash(history, site);
        let instance = self.instance();
        let remedy = instance
            .remedies
            .get(&site)
            .copied()
            .or((instance.attempts > MOST_HOPEFUL_ATTEMPTS).then_some(Remedy::Eager));
        let kind = match head.as_static().map(|known| known.kind) {
            Some(Kind::Closure(code)) if count < code.parameters.len() => Kind::Partial,
            Some(Kind::Closure(code)) if code.gives_data => return Err((function, arguments)),
            _ if matches!(head, Value::Atom(_)) || remedy == Some(Remedy::Eager) => return Err((function, arguments)),
            _ if remedy == Some(Remedy::Repeat) => Kind::Repeatable,
            _ => Kind::Deferred,
        };
        let parts: Values = std::iter::once(function).chain(arguments).collect();
        // Every run of a top-level computation shares it.
        let kind = if kind == Kind::Deferred && self.makes_computation() && self.is_cheap(&parts, true) {
            Kind::Repeatable
        } else {
            kind
        };
        let made = self.whole.heap.make(kind, parts, history);
        if kind == Kind::Deferred {
            self.origins.insert(made.serial, Origin::Site(site));
        }
        Ok(Value::Static(made))
    }

    /// Whether this is the initialiser of a top-level computation.
    pub fn makes_computation(&mut self) -> bool {
        let instance = self.instance();
        instance.key.0 == Use::Initialiser && instance.code.definition.result == Outcome::Computation
    }

    /// Marks a deferred computation as run on this path.
    pub fn consume(&mut self, deferred: &Static<'a>) {
        if deferred.kind == Kind::Deferred {
            if self.may_follow(&deferred.uses.borrow()) {
                self.regret(deferred, Remedy::Repeat);
            }
            deferred.uses.borrow_mut().push((self.block, Atom::Literal(Literal::Erased)));
        }
    }

    /// Makes a computation now.
    pub fn undefer(&mut self, deferred: &Static<'a>) -> Control<'a> {
        self.consume(deferred);
        Control::Apply(deferred.parts[0].clone(), deferred.parts[1..].into(), deferred.history.clone())
    }

    /// Notes that a computation should not have been deferred so. The attempt goes on, to find others like it.
    pub fn regret(&mut self, deferred: &Static<'a>, remedy: Remedy) {
        self.instance().failed = true;
        let (known, remedy) = match self.origins[&deferred.serial] {
            Origin::Argument(position) => (self.instance().refused.entry(position).or_insert(remedy), remedy),
            Origin::Site(site) => {
                let remedy = if remedy == Remedy::Repeat && self.is_cheap(&deferred.parts, true) {
                    remedy
                } else {
                    Remedy::Eager
                };
                (self.instance().remedies.entry(site).or_insert(remedy), remedy)
            }
        };
        *known = remedy.max(*known);
    }

    /// Whether a call comes to its computation with no loop and no unknown call. It is tried, in a copy of its own.
    ///
    /// `if_cyclic` is the answer if the call is part of that very trial.
    pub fn is_cheap(&mut self, call: &[Value<'a>], if_cyclic: bool) -> bool {
        let mut shape = Shape::new(Purpose::Call { is_loop: false });
        call.iter().for_each(|part| shape.add(&mut self.whole.heap, part));
        let code = self.instance().code;
        let id = self.whole.instance((Use::Probe, shape.tokens.into()), code, Some(self.id));
        let ancestors = std::iter::successors(Some(&self.whole.instances[id.index()]), |probe| {
            Some(&self.whole.instances[probe.parent?.index()])
        });
        match self.whole.instances[id.index()].progress {
            Progress::Running(_) => return if_cyclic,
            Progress::Fresh if ancestors.take_while(|probe| probe.key.0 == Use::Probe).count() > DEEPEST_PROBE => {
                return false;
            }
            _ => self.whole.instantiate(id),
        };
        let probe = &self.whole.instances[id.index()];
        probe.progress != Progress::Refused && !probe.is_costly
    }

    /// Ends a path of a trial, at values in which more computations may wait to be made.
    pub fn end_probe(&mut self, values: &[Value<'a>]) {
        let (mut work, mut seen): (Vec<Rc<Static<'a>>>, _) =
            (values.iter().filter_map(Value::as_static).cloned().collect(), FxHashSet::default());
        while let Some(known) = work.pop() {
            if matches!(self.origins.get(&known.serial), Some(Origin::Site(_))) && !self.is_cheap(&known.parts, true) {
                self.instance().is_costly = true;
            }
            work.extend(
                known
                    .parts
                    .iter()
                    .filter_map(Value::as_static)
                    .filter(|part| !part.is_closed && seen.insert(part.serial))
                    .cloned(),
            );
        }
    }
}
