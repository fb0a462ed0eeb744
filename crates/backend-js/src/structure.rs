//! Arranges a reducible graph as nested statements, by its dominator tree.
//!
//! A block with one way in is written where it is jumped to. Any other *follows* a labelled statement that holds its
//! dominator's end, and is reached by `break`. What comes after a loop follows the whole loop, unless it is short, so
//! that loops in a row do not nest.

use heff_ir::flat::{BlockId, Function};

/// How many blocks the way out of a loop may have, and still be written inside it.
const SHORT: usize = 3;

#[derive(Clone, Default)]
pub struct Node {
    /// Its place in reverse postorder. A jump to no later a place closes a loop.
    pub rank: usize,
    pub is_loop: bool,
    /// Whether it follows a labelled statement.
    pub follows: bool,
    /// Those that follow its end, in order.
    pub after_end: Vec<BlockId>,
    /// Those that follow the loop that it heads, in order.
    pub after_loop: Vec<BlockId>,
    /// How many blocks it dominates. A loop counts as more than is short.
    pub weight: usize,
    /// The blocks of the loop that it heads, but for those of inner loops, of which only the heads are here.
    pub members: Vec<BlockId>,
}

pub fn arrange(function: &Function) -> Vec<Node> {
    let order = function.reverse_postorder();
    let mut nodes = vec![Node::default(); function.blocks.len()];
    order.iter().enumerate().for_each(|(rank, block)| nodes[block.index()].rank = rank);

    // From here on a block is known by its rank.
    let (mut entries, mut latches) = (vec![vec![]; order.len()], vec![vec![]; order.len()]);
    for (from, &block) in order.iter().enumerate() {
        for to in function[block].end.successors().map(|to| nodes[to.index()].rank) {
            if to > from { entries[to].push(from) } else { latches[to].push(from) }
        }
    }
    let dominators = dominators(&entries);
    let enclosing = enclosing_loops(&entries, &latches);
    let innermost = |rank: usize| if latches[rank].is_empty() { enclosing[rank] } else { Some(rank) };

    let mut weights: Vec<usize> = latches.iter().map(|own| if own.is_empty() { 1 } else { SHORT + 1 }).collect();
    (1..order.len()).rev().for_each(|rank| weights[dominators[rank]] += weights[rank]);
    for rank in 1..order.len() {
        let around = std::iter::successors(innermost(dominators[rank]), |&header| enclosing[header]);
        let left = around.take_while(|&header| Some(header) != enclosing[rank]).last();
        let follows = entries[rank].len() > 1 || (left.is_some() && weights[rank] > SHORT);
        match left {
            Some(header) if follows => nodes[order[header].index()].after_loop.push(order[rank]),
            None if follows => nodes[order[dominators[rank]].index()].after_end.push(order[rank]),
            _ => {}
        }
        for header in enclosing[rank].into_iter().chain((!latches[rank].is_empty()).then_some(rank)) {
            nodes[order[header].index()].members.push(order[rank]);
        }
        let node = &mut nodes[order[rank].index()];
        (node.follows, node.is_loop, node.weight) = (follows, !latches[rank].is_empty(), weights[rank]);
    }
    nodes
}

/// In a reducible graph the edges that close loops make no difference, so one pass is enough.
fn dominators(entries: &[Vec<usize>]) -> Vec<usize> {
    let mut dominators = vec![0; entries.len()];
    for rank in 1..entries.len() {
        let common = |mut a: usize, mut b: usize| {
            while a != b {
                if a > b { a = dominators[a] } else { b = dominators[b] }
            }
            a
        };
        dominators[rank] = entries[rank].iter().rev().copied().reduce(common).unwrap_or(0);
    }
    dominators
}

/// For each block, the head of the innermost loop that holds it and that it does not head itself.
fn enclosing_loops(entries: &[Vec<usize>], latches: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut enclosing: Vec<Option<usize>> = vec![None; entries.len()];
    for header in (0..entries.len()).rev() {
        let mut pending = latches[header].clone();
        while let Some(mut rank) = pending.pop() {
            while let Some(outer) = enclosing[rank] {
                rank = outer;
            }
            if rank != header {
                enclosing[rank] = Some(header);
                pending.extend(&entries[rank]);
            }
        }
    }
    enclosing
}
