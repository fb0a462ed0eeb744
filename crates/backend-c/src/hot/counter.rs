//! A loop's counter, and what it lets the loop test once: its indexes, and the sums that it keeps.

use std::collections::BTreeSet;

use heff_ir::flat::{Atom, BlockId, End, Variable};
use heff_ir::term::Test;
use heff_ir::{Literal, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finder, is_access, simple};
use crate::convention::runs_unknown_code;
use crate::count::Action;
use crate::storage::Layout;

/// With no more terms than this, an index of modest terms cannot overflow.
const MOST_TERMS: usize = 4;
/// A loop that sums is entered again after this many turns, in which fewer than [`super::LARGEST`] such addends stay modest.
pub const MOST_TURNS: i64 = 1 << 14;
pub const LARGEST_ADDEND: i64 = 1 << 36;

/// A multiple of the counter plus a sum. The loop changes none of the atoms.
#[derive(Clone, Default, PartialEq)]
pub struct Linear {
    pub scale: Option<Atom>,
    /// Each with whether it is subtracted.
    pub terms: Vec<(bool, Atom)>,
}

/// A parameter of the entry that goes up by one each turn, until it passes a bound.
pub struct Counter {
    pub variable: Variable,
    /// The comparison that ends the entry block.
    pub test: Variable,
    pub bound: Atom,
    pub includes_bound: bool,
    /// Each turn costs one tick and nothing else does, so all are paid for on entry.
    pub is_prepaid: bool,
    /// The steps that give the same each turn, by block and index. They are done on entry.
    pub invariants: Vec<(BlockId, usize)>,
    /// The variables that follow the counter. One that has a scale shares it with an index, which bounds it.
    pub linear: FxHashMap<Variable, Linear>,
    /// Such an index or one with a [`highest`] value, and the array or string that the loop keeps it within, with whether that is a string.
    pub indexes: BTreeSet<(Variable, Variable, bool)>,
    /// The parameters of the entry to which each turn adds little, and the additions. In [`MOST_TURNS`] none overflows.
    pub sums: Vec<Variable>,
    pub additions: FxHashSet<Variable>,
}

/// The most that an index can be, if that is so low that its array is very likely longer. A byte's is not.
pub fn highest(index: &Atom, layout: &Layout) -> Option<i128> {
    layout.of(index).range().filter(|range| range.low >= 0 && range.high < 127).map(|range| range.high)
}

impl Finder<'_> {
    fn only_ticks_once(&self) -> bool {
        let entry = &self.counted[self.region.blocks[0].index()];
        matches!(entry.actions.first(), Some(Action::Tick(1, _)))
            && self.steps().filter(|step| runs_unknown_code(step)).count() == 1
            && self.region.blocks.iter().all(|block| self.function[*block].end.callee().is_none())
    }

    /// The steps by which a parameter of the entry changes, if each adds the counter or something of a known size.
    fn additions_to(&self, sum: Variable, position: usize, counter: Variable) -> Vec<Variable> {
        let is_little = |atom: &Atom| {
            let range = self.layout.of(atom).range();
            atom.variable() == Some(counter) || range.is_some_and(|range| range.magnitude() <= LARGEST_ADDEND.into())
        };
        let (mut versions, mut additions) = (vec![Atom::Variable(sum)], vec![]);
        for &id in &self.region.blocks {
            for (position, parameter) in
                self.function[id].parameters.iter().enumerate().filter(|_| id != self.region.blocks[0])
            {
                let arguments = self.arguments(id, position);
                if !arguments.is_empty() && arguments.iter().all(|argument| versions.contains(argument)) {
                    versions.push(Atom::Variable(*parameter));
                }
            }
            for step in &self.function[id].steps {
                let adds = |to: usize| versions.contains(&step.operands[to]) && is_little(&step.operands[1 - to]);
                if matches!(simple(step), Some(kind @ (Simple::IntAdd | Simple::IntSub)) if adds(0) || (kind == Simple::IntAdd && adds(1)))
                {
                    versions.push(Atom::Variable(*additions.push_mut(step.result)));
                }
            }
        }
        let is_summed = self.arguments(self.region.blocks[0], position).iter().all(|next| versions.contains(next));
        if is_summed && self.region.small.contains(&sum) { additions } else { vec![] }
    }

    pub(super) fn find_counter(&self) -> Option<Counter> {
        let entry = self.region.blocks[0];
        let block = &self.function[entry];
        let End::Switch { subject: Atom::Variable(test), arms, default } = &block.end else { return None };
        let is_true = |arm: &&(Test, BlockId)| matches!(&arm.0, Test::Tag(tag) if tag.index == 1);
        let onward = arms.iter().find(is_true).map(|arm| arm.1).or(*default)?;
        let comparison = block.steps.iter().find(|step| step.result == *test)?;
        let (Some(kind @ (Simple::IntLe | Simple::IntLt)), [Atom::Variable(variable), bound]) =
            (simple(comparison), &comparison.operands[..])
        else {
            return None;
        };
        let position = block.parameters.iter().position(|parameter| parameter == variable)?;
        let mut counter = Counter {
            variable: *variable,
            test: *test,
            bound: bound.clone(),
            includes_bound: kind == Simple::IntLe,
            is_prepaid: self.only_ticks_once(),
            invariants: vec![],
            linear: FxHashMap::from_iter([(*variable, Linear::default())]),
            indexes: BTreeSet::new(),
            sums: vec![],
            additions: FxHashSet::default(),
        };
        let mut steady = FxHashSet::default();
        let is_steady = |atom: &Atom, steady: &FxHashSet<Variable>| {
            let changes =
                |v: Variable| (self.inner.contains(&v) || block.parameters.contains(&v)) && !steady.contains(&v);
            self.region.is_small(atom, self.layout) && !atom.variable().is_some_and(changes)
        };
        for &id in &self.region.blocks {
            for (index, step) in self.function[id].steps.iter().enumerate() {
                let linear = |position: usize| counter.linear.get(&step.operands[position].variable()?).cloned();
                let is_fixed = |position: usize| is_steady(&step.operands[position], &steady);
                let moved = |from: usize, subtracts: bool| {
                    let mut sum = linear(from).filter(|sum| is_fixed(1 - from) && sum.terms.len() < MOST_TERMS)?;
                    sum.terms.push((subtracts, step.operands[1 - from].clone()));
                    Some((step.result, sum))
                };
                let scaled = |from: usize| {
                    let scale = Some(step.operands[1 - from].clone());
                    let is_plain = step.operands[from].variable() == Some(*variable) && is_fixed(1 - from);
                    is_plain.then_some((step.result, Linear { scale, terms: vec![] }))
                };
                let sequence = step.operands.first().and_then(|operand| self.region.origin(operand));
                match simple(step) {
                    Some(Simple::ArrayLength | Simple::StringLength) if sequence.is_some() => {}
                    Some(Simple::IntAdd | Simple::IntSub | Simple::IntMul) if is_fixed(0) && is_fixed(1) => {}
                    other => {
                        match (other, sequence) {
                            (Some(Simple::IntAdd), _) => counter.linear.extend(moved(0, false).or(moved(1, false))),
                            (Some(Simple::IntSub), _) => counter.linear.extend(moved(0, true)),
                            (Some(Simple::IntMul), _) => counter.linear.extend(scaled(0).or(scaled(1))),
                            (Some(kind), Some(sequence)) if is_access(step) || kind == Simple::StringByte => {
                                let at = step.operands.get(1).and_then(Atom::variable).filter(|_| {
                                    linear(1).is_some() || highest(&step.operands[1], self.layout).is_some()
                                });
                                counter.indexes.extend(at.map(|at| (at, sequence, kind == Simple::StringByte)));
                            }
                            _ => {}
                        }
                        continue;
                    }
                }
                steady.insert(step.result);
                counter.invariants.push((id, index));
            }
        }
        let unknown = counter.indexes.iter().filter(|index| highest(&Atom::Variable(index.0), self.layout).is_none());
        let bounded: Vec<_> = unknown.map(|index| counter.linear[&index.0].scale.clone()).collect();
        counter.linear.retain(|_, linear| linear.scale.is_none() || bounded.contains(&linear.scale));
        let by_one = Linear { scale: None, terms: vec![(false, Atom::Literal(Literal::Int(1)))] };
        let goes_up =
            |argument: &&Atom| argument.variable().and_then(|next| counter.linear.get(&next)) == Some(&by_one);
        let is_counted = self.arguments(entry, position).iter().all(goes_up) && is_steady(bound, &steady);
        for (position, &sum) in block.parameters.iter().enumerate().filter(|(_, sum)| *sum != variable) {
            let additions = self.additions_to(sum, position, *variable);
            counter.sums.extend((!additions.is_empty()).then_some(sum));
            counter.additions.extend(additions);
        }
        // The copy leaves by starting the entry block again, so that must have done nothing.
        let is_pure = |action: &Action| match action {
            Action::Step(index, _) => {
                steady.contains(&block.steps[*index].result) || block.steps[*index].result == *test
            }
            Action::Tick(..) => counter.is_prepaid,
            _ => false,
        };
        let can_restart = self.counted[entry.index()].actions.iter().all(is_pure);
        (is_counted && can_restart && entry.index() > 0 && self.region.blocks.contains(&onward)).then_some(counter)
    }
}
