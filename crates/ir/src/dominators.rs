//! Which blocks every path to a block must pass through (after Cooper, Harvey and Kennedy).

use crate::flat::{BlockId, Function};

/// The tree of dominators, for a graph that is reducible.
pub struct Dominators {
    /// Each block's place in reverse postorder, by which the rest are indexed.
    pub(crate) rank: Vec<usize>,
    parents: Vec<BlockId>,
    /// When a walk of the tree enters and leaves each block.
    span: Vec<(usize, usize)>,
}

impl Dominators {
    /// `order` is the reverse postorder.
    pub fn new(function: &Function, order: &[BlockId]) -> Dominators {
        let mut rank = vec![usize::MAX; function.blocks.len()];
        order.iter().enumerate().for_each(|(position, block)| rank[block.index()] = position);
        let mut parent = vec![usize::MAX; order.len()];
        for (position, &block) in order.iter().enumerate() {
            for next in function[block].end.successors().map(|next| rank[next.index()]).filter(|&next| next > position)
            {
                let (mut one, mut other) = (position, parent[next].min(position));
                while one != other {
                    (one, other) = (parent[one.max(other)], one.min(other));
                }
                parent[next] = one;
            }
        }
        parent[0] = 0;
        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|position| sizes[parent[position]] += sizes[position]);
        let (mut span, mut free) = (vec![(0, order.len()); order.len()], vec![1; order.len()]);
        for position in 1..order.len() {
            let start = free[parent[position]];
            (span[position], free[position], free[parent[position]]) =
                ((start, start + sizes[position]), start + 1, start + sizes[position]);
        }
        let parents = parent.iter().map(|&above| order[above]).collect();
        Dominators { rank, parents, span }
    }

    /// The nearest other block that dominates this one. The first block gives itself.
    pub fn parent(&self, block: BlockId) -> BlockId {
        self.parents[self.rank[block.index()]]
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (above, below) = (self.span[self.rank[above.index()]], self.span[self.rank[below.index()]]);
        above.0 <= below.0 && below.1 <= above.1
    }
}
