//! The regions that get a second, faster copy: innermost loops, and small recursive functions.
//!
//! The copy assumes what nearly always holds: that each `Int` is small, that an array is unique and of the expected
//! kind, and that a counter keeps its indexes in range. What can be tested once is tested on entry. Where an assumption
//! fails, the copy jumps to the same point in the general code, with which it shares its variables. That code comes
//! back through the entry on its next turn.

mod counter;

use std::collections::{BTreeMap, BTreeSet};

use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use heff_ir::{Primitive, Representation, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::count::{Action, Counted};
use crate::lending::lends;
use crate::liveness::Graph;
use crate::storage::{Layout, Storage};
use crate::usage::Usage;
pub use counter::{Counter, LARGEST_ADDEND, Linear, MOST_TURNS, highest};

/// The most actions and blocks that are worth copying.
const LARGEST: usize = 250;

#[derive(Default)]
pub struct Region {
    /// In reverse postorder, so the entry is first.
    pub blocks: Vec<BlockId>,
    /// The counted variables that are small here, and those of them that are tested on entry.
    pub small: FxHashSet<Variable>,
    pub tested: BTreeSet<Variable>,
    /// For each variable that is the same array as one on entry, that one.
    pub origins: FxHashMap<Variable, Variable>,
    pub arrays: BTreeMap<Variable, ArrayUse>,
    pub counter: Option<Counter>,
}

#[derive(Clone, Copy, Default)]
pub struct ArrayUse {
    /// How its elements are held, if any access cares.
    pub items: Option<Storage>,
    pub is_written: bool,
}

pub fn simple(step: &Step) -> Option<Simple> {
    if let Operation::Primitive(Primitive::Simple(simple)) = step.operation { Some(simple) } else { None }
}

struct Finder<'a> {
    function: &'a Function,
    graph: &'a Graph,
    layout: &'a Layout,
    counted: &'a [Counted],
    region: Region,
    /// The variables that the region defines, but for the parameters of its entry.
    inner: FxHashSet<Variable>,
}

pub fn regions(
    id: FunctionId,
    function: &Function,
    graph: &Graph,
    layout: &Layout,
    counted: &[Counted],
) -> Vec<Region> {
    let headers: Vec<BlockId> = graph.order.iter().copied().filter(|block| graph.starts_loop(*block)).collect();
    let mut bodies: Vec<Vec<BlockId>> = headers.iter().filter_map(|header| innermost_loop(graph, *header)).collect();
    if headers.is_empty() && function.blocks.iter().any(|block| block.end.callee() == Some(id)) {
        bodies.push(graph.order.clone());
    }
    bodies.retain(|body| body.iter().map(|block| 1 + counted[block.index()].actions.len()).sum::<usize>() <= LARGEST);
    let find = |blocks| {
        let region = Region { blocks, ..Region::default() };
        Finder { function, graph, layout, counted, region, inner: FxHashSet::default() }.find()
    };
    bodies.into_iter().filter_map(find).collect()
}

fn innermost_loop(graph: &Graph, header: BlockId) -> Option<Vec<BlockId>> {
    let mut body = FxHashSet::from_iter([header]);
    let mut pending = graph.predecessors[header.index()].clone();
    pending.retain(|from| graph.closes_loop(*from, header));
    while let Some(block) = pending.pop() {
        if body.insert(block) {
            if graph.starts_loop(block) || body.len() > LARGEST {
                return None;
            }
            pending.extend(&graph.predecessors[block.index()]);
        }
    }
    let mut body: Vec<BlockId> = body.into_iter().collect();
    body.sort_by_key(|block| graph.rank[block.index()]);
    Some(body)
}

impl Region {
    pub fn is_small(&self, atom: &Atom, layout: &Layout) -> bool {
        layout.of(atom).range().is_some() || atom.variable().is_some_and(|variable| self.small.contains(&variable))
    }

    pub fn origin(&self, atom: &Atom) -> Option<Variable> {
        self.origins.get(&atom.variable()?).copied()
    }
}

impl<'a> Finder<'a> {
    fn steps(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        let function = self.function;
        self.region.blocks.clone().into_iter().flat_map(move |block| &function[block].steps)
    }

    /// What the region's jumps pass to a parameter.
    fn arguments(&self, block: BlockId, position: usize) -> Vec<&'a Atom> {
        let before = self.graph.predecessors[block.index()].iter().filter(|from| self.region.blocks.contains(from));
        let ends = before.map(|from| &self.function[*from].end).filter(|end| matches!(end, End::Jump(..)));
        ends.map(|end| &end.operands()[position]).collect()
    }

    fn find(mut self) -> Option<Region> {
        self.inner = self.steps().map(|step| step.result).collect();
        self.inner.extend(self.region.blocks[1..].iter().flat_map(|block| &self.function[*block].parameters));
        self.find_small()?;
        self.find_arrays();
        self.region.counter = self.find_counter();
        let is_checked = |step: &&Step| {
            let is_small = |variable| self.region.small.contains(&variable);
            matches!(step.operation, Operation::Primitive(p) if p.parameters() == [Representation::Int; 2])
                && step.operands.iter().filter_map(Atom::variable).chain([step.result]).any(is_small)
        };
        let gains = self.steps().filter(is_checked).count() >= 2
            || !self.region.arrays.is_empty()
            || self.region.counter.as_ref().is_some_and(|counter| counter.is_prepaid);
        gains.then_some(self.region)
    }

    /// Fails if a literal is big.
    fn find_small(&mut self) -> Option<()> {
        let (function, layout) = (self.function, self.layout);
        let is_int =
            |variable: &Variable| layout.is_counted(*variable) && layout.usages[variable.index()] == Usage::Int;
        for id in self.region.blocks.clone() {
            let block = &function[id];
            for (position, parameter) in block.parameters.iter().enumerate() {
                let arguments = self.arguments(id, position);
                let is_joined = id != self.region.blocks[0]
                    && !arguments.is_empty()
                    && arguments.iter().all(|argument| self.region.is_small(argument, layout));
                if is_int(parameter) || (is_joined && layout.is_counted(*parameter)) {
                    let is_big = |atom: &&Atom| atom.variable().is_none() && layout.of(atom) == Storage::Value;
                    if arguments.iter().any(is_big) {
                        return None;
                    }
                    self.region.small.insert(*parameter);
                }
            }
            for step in &block.steps {
                let gives_int = matches!(step.operation, Operation::Primitive(p) if p.result() == Representation::Int);
                if is_int(&step.result) || (gives_int && layout.is_counted(step.result)) {
                    self.region.small.insert(step.result);
                }
            }
            self.region.small.extend(block.operands().filter_map(Atom::variable).filter(is_int));
        }
        self.region.tested = self.region.small.difference(&self.inner).copied().collect();
        Some(())
    }

    fn find_arrays(&mut self) {
        let (function, entry) = (self.function, self.region.blocks[0]);
        let mut spoiled = FxHashSet::default();
        for step in self
            .steps()
            .filter(|step| is_access(step) || matches!(simple(step), Some(Simple::StringByte | Simple::StringLength)))
        {
            let outer = step.operands[0].variable().filter(|array| !self.inner.contains(array));
            self.region.origins.extend(outer.map(|array| (array, array)));
        }
        for id in self.region.blocks.clone() {
            for (position, parameter) in function[id].parameters.iter().enumerate().filter(|_| id != entry) {
                let origins: BTreeSet<_> =
                    self.arguments(id, position).iter().map(|it| self.region.origin(it)).collect();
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
        for (position, parameter) in function[entry].parameters.iter().enumerate() {
            for origin in self.arguments(entry, position).iter().map(|argument| self.region.origin(argument)) {
                spoiled.extend([origin, Some(*parameter)].into_iter().flatten().filter(|_| origin != Some(*parameter)));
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

fn is_access(step: &Step) -> bool {
    matches!(simple(step), Some(Simple::ArrayGet | Simple::ArraySet | Simple::ArrayVacate | Simple::ArrayLength))
}
