//! Follows each array and string through a region, so that its kind and its uniqueness can be tested on entry.

use std::collections::BTreeSet;

use heff_ir::Simple;
use heff_ir::flat::{Atom, End, Step, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finder, is_access, simple};
use crate::count::Action;
use crate::lending::lends;
use crate::storage::Storage;

impl Finder<'_> {
    /// The arrays and strings from outside that the region looks into.
    fn outer_sequences(&self) -> Vec<Variable> {
        let looks =
            |step: &&Step| is_access(step) || matches!(simple(step), Some(Simple::StringByte | Simple::StringLength));
        let mut pending: Vec<Variable> =
            self.steps().filter(looks).filter_map(|step| step.operands[0].variable()).collect();
        let mut joins: FxHashMap<_, _> =
            self.inner_parameters().map(|(name, block, position)| (name, (block, position))).collect();
        let mut outer = vec![];
        while let Some(sequence) = pending.pop() {
            if let Some((block, position)) = joins.remove(&sequence) {
                pending.extend(self.arguments(block, position).into_iter().filter_map(Atom::variable));
            } else if !self.inner.contains(&sequence) {
                outer.push(sequence);
            }
        }
        outer
    }

    pub(super) fn find_arrays(&mut self) {
        let (function, entry) = (self.function, self.region.blocks[0]);
        let mut spoiled = FxHashSet::default();
        self.region.origins = self.outer_sequences().into_iter().map(|outer| (outer, outer)).collect();
        for id in self.region.blocks.clone() {
            for (position, parameter) in function[id].parameters.iter().enumerate().filter(|_| id != entry) {
                let earlier = self.arguments_from(id, position, |from| !self.graph.closes_loop(from, id));
                let origins: BTreeSet<_> = earlier.iter().map(|argument| self.region.origin(argument)).collect();
                match (origins.len(), origins.first()) {
                    (1, Some(Some(origin))) => _ = self.region.origins.insert(*parameter, *origin),
                    _ => spoiled.extend(origins.into_iter().flatten()),
                }
            }
            for step in &function[id].steps {
                let Some(origin) = step.operands.first().and_then(|array| self.region.origin(array)) else { continue };
                let items = match simple(step) {
                    Some(Simple::ArrayGet) => Some(self.layout.variables[step.result.index()])
                        .filter(|storage| storage.is_wide() || lends(step, self.layout)),
                    Some(Simple::ArraySet) => Some(self.layout.of(&step.operands[2])),
                    Some(Simple::ArrayVacate) => None,
                    _ => continue,
                };
                let items = items.map(|storage| if storage.is_wide() { storage } else { Storage::Value });
                let known = self.region.arrays.entry(origin).or_default();
                spoiled.extend(known.items.zip(items).is_some_and(|(one, other)| one != other).then_some(origin));
                known.items = known.items.or(items);
                if simple(step) != Some(Simple::ArrayGet) {
                    known.is_written = true;
                    self.region.origins.insert(step.result, origin);
                }
            }
        }
        // Each turn of a loop must pass on the array that it was given.
        for &header in self.region.blocks.iter().filter(|block| self.graph.starts_loop(**block)) {
            for (position, parameter) in function[header].parameters.iter().enumerate() {
                let own = self.region.origins.get(parameter).copied();
                let passed = self.arguments(header, position).into_iter().map(|argument| self.region.origin(argument));
                spoiled.extend(passed.filter(|origin| *origin != own).flat_map(|origin| [origin, own]).flatten());
            }
        }
        spoiled.extend(self.escaping().filter(|origin| self.region.arrays.get(origin).is_some_and(|it| it.is_written)));
        self.region.origins.retain(|_, origin| !spoiled.contains(origin));
        self.region.arrays.retain(|origin, _| !spoiled.contains(origin));
    }

    /// The arrays that might get another reference.
    fn escaping(&self) -> impl Iterator<Item = Variable> {
        let operands = self.steps().flat_map(|step| &step.operands[usize::from(is_access(step))..]);
        let blocks = self.region.blocks.iter();
        let ends = blocks.clone().map(|block| &self.function[*block].end).filter(|end| !matches!(end, End::Jump(..)));
        let actions = blocks.flat_map(|block| &self.counted[block.index()].actions);
        let copied = actions.filter_map(|action| if let Action::Dup(atom) = action { Some(atom) } else { None });
        operands.chain(ends.flat_map(End::operands)).chain(copied).filter_map(|atom| self.region.origin(atom))
    }
}
