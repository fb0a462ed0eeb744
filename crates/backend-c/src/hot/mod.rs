//! The regions that get a second, faster copy: loops with none but short ones inside, and small recursive functions.
//!
//! The copy assumes what nearly always holds: that each `Int` is small, that an array is unique and of the expected
//! kind, and that a counter keeps its indexes in range. What can be tested once is tested on entry. Where an assumption
//! fails, the copy jumps to the same point in the general code, with which it shares its variables. That code comes
//! back through the entry on its next turn.

mod arrays;
mod counter;

use std::collections::{BTreeMap, BTreeSet};

use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use heff_ir::{Literal, Primitive, Representation, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::count::Counted;
use crate::liveness::Graph;
use crate::storage::{Layout, Storage};
use crate::usage::Usage;
pub use counter::{Counter, LARGEST_ADDEND, Linear, MOST_TURNS, highest};

/// The most actions and blocks that are worth copying.
const LARGEST: usize = 250;
/// A loop of no more turns than this is not worth tests of its own, and the C compiler may unroll it whole.
const FEW_TURNS: i128 = 8;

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
    let find = |blocks: Vec<BlockId>| {
        let size = blocks.iter().map(|block| 1 + counted[block.index()].actions.len()).sum::<usize>();
        let region = Some(Region { blocks, ..Region::default() }).filter(|_| size <= LARGEST)?;
        Finder { function, graph, layout, counted, region, inner: FxHashSet::default() }.find()
    };
    let headers: Vec<BlockId> = graph.order.iter().copied().filter(|block| graph.starts_loop(*block)).collect();
    if headers.is_empty() && function.callees().any(|callee| callee == id) {
        return Vec::from_iter(find(graph.order.clone()));
    }
    let (mut regions, mut covered) = (vec![], FxHashSet::default());
    for header in headers {
        let body = loop_body(graph, header).filter(|_| !covered.contains(&header));
        let is_fit = |body: &Vec<BlockId>| {
            let mut nested = body[1..].iter().filter(|block| graph.starts_loop(**block));
            nested.all(|nested| is_short(function, graph, layout, *nested))
        };
        if let Some(region) = body.filter(is_fit).and_then(find) {
            covered.extend(regions.push_mut(region).blocks.iter().copied());
        }
    }
    regions
}

/// In reverse postorder, unless it is too large to copy.
fn loop_body(graph: &Graph, header: BlockId) -> Option<Vec<BlockId>> {
    let mut body = FxHashSet::from_iter([header]);
    let mut pending = graph.predecessors[header.index()].clone();
    pending.retain(|from| graph.closes_loop(*from, header));
    while let Some(block) = pending.pop() {
        if body.insert(block) {
            if body.len() > LARGEST {
                return None;
            }
            pending.extend(&graph.predecessors[block.index()]);
        }
    }
    let mut body: Vec<BlockId> = body.into_iter().collect();
    body.sort_by_key(|block| graph.rank[block.index()]);
    Some(body)
}

/// Whether a loop adds one to a parameter that has few values.
fn is_short(function: &Function, graph: &Graph, layout: &Layout, header: BlockId) -> bool {
    let parameters = &function[header].parameters;
    let steps = loop_body(graph, header).into_iter().flatten().flat_map(|block| &function[block].steps);
    let mut additions = steps.filter(|step| simple(step) == Some(Simple::IntAdd));
    additions.any(|step| {
        matches!(&step.operands[..], [Atom::Variable(counter), Atom::Literal(Literal::Int(1))] if parameters.contains(counter))
            && layout.variables[step.result.index()].range().is_some_and(|range| range.high - range.low < FEW_TURNS)
    })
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
        self.arguments_from(block, position, |_| true)
    }

    fn arguments_from(&self, block: BlockId, position: usize, counts: impl Fn(BlockId) -> bool) -> Vec<&'a Atom> {
        let before = self.graph.predecessors[block.index()].iter();
        let before = before.filter(|from| self.region.blocks.contains(from) && counts(**from));
        let ends = before.map(|from| &self.function[*from].end).filter(|end| matches!(end, End::Jump(..)));
        ends.map(|end| &end.operands()[position]).collect()
    }

    /// The parameters of each block but the entry, with their blocks and positions.
    fn inner_parameters(&self) -> impl Iterator<Item = (Variable, BlockId, usize)> {
        let of_block = |&block: &BlockId| {
            let parameters = self.function[block].parameters.iter().enumerate();
            parameters.map(move |(position, parameter)| (*parameter, block, position))
        };
        self.region.blocks[1..].iter().flat_map(of_block)
    }

    fn find(mut self) -> Option<Region> {
        self.inner = self.steps().map(|step| step.result).chain(self.inner_parameters().map(|it| it.0)).collect();
        self.find_small()?;
        self.find_arrays();
        // Copies of the loops inside might follow an array that this one cannot.
        let is_nest = self.region.blocks[1..].iter().any(|block| self.graph.starts_loop(*block));
        if is_nest && self.steps().any(|step| is_access(step) && self.region.origin(&step.operands[0]).is_none()) {
            return None;
        }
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
}

fn is_access(step: &Step) -> bool {
    matches!(simple(step), Some(Simple::ArrayGet | Simple::ArraySet | Simple::ArrayVacate | Simple::ArrayLength))
}
