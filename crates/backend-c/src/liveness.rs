//! The shape of a function's graph, and the counted variables that are live into each block.

use heff_ir::flat::{Atom, BlockId, Function, Variable};

use crate::storage::Layout;

pub struct Graph {
    /// In reverse postorder.
    pub order: Vec<BlockId>,
    /// Each block's position in `order`.
    pub rank: Vec<usize>,
    pub predecessors: Vec<Vec<BlockId>>,
}

impl Graph {
    pub fn new(function: &Function) -> Graph {
        let order = function.reverse_postorder();
        let mut rank = vec![usize::MAX; function.blocks.len()];
        let mut predecessors = vec![vec![]; function.blocks.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block.index()] = position;
            function[block].end.successors().for_each(|next| predecessors[next.index()].push(block));
        }
        Graph { order, rank, predecessors }
    }

    pub fn closes_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.rank[from.index()] >= self.rank[to.index()]
    }

    pub fn starts_loop(&self, block: BlockId) -> bool {
        self.predecessors[block.index()].iter().any(|&from| self.closes_loop(from, block))
    }
}

/// For each block, in ascending order and without its parameters.
pub fn live_in(function: &Function, graph: &Graph, layout: &Layout) -> Vec<Vec<Variable>> {
    live_among(function, graph, |variable| layout.is_counted(variable))
}

/// As [`live_in`], for any choice of variables.
pub fn live_among(function: &Function, graph: &Graph, is_chosen: impl Fn(Variable) -> bool) -> Vec<Vec<Variable>> {
    let mut homes = vec![BlockId(0); function.variables.len()];
    let mut uses = vec![vec![]; function.variables.len()];
    for &id in &graph.order {
        let block = &function[id];
        for variable in block.defined() {
            homes[variable.index()] = id;
        }
        for variable in block.operands().filter_map(Atom::variable).filter(|variable| is_chosen(*variable)) {
            uses[variable.index()].push(id);
        }
    }
    let mut live: Vec<Vec<Variable>> = vec![vec![]; function.blocks.len()];
    for (variable, mut pending) in (0..).map(Variable).zip(uses) {
        while let Some(block) = pending.pop() {
            if block != homes[variable.index()] && live[block.index()].last() != Some(&variable) {
                live[block.index()].push(variable);
                pending.extend(&graph.predecessors[block.index()]);
            }
        }
    }
    live
}
