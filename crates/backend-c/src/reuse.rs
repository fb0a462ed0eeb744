//! How many cells of each size a function may go on to make, and so how many that it takes apart are worth keeping.

use std::collections::BTreeMap;

use heff_ir::flat::{Function, Operation, Step};

use crate::liveness::Graph;
use crate::packing::Packing;

/// From a size to the most cells of that size on any path.
pub type Demand = BTreeMap<usize, usize>;

/// The size of the object that a step makes, if it can be made in a spare cell.
pub fn size_made(step: &Step, packing: &Packing) -> Option<usize> {
    match &step.operation {
        Operation::Make(tag) if !packing.has(tag) => Some(step.operands.len()),
        Operation::Closure(_) => Some(step.operands.len() + 1),
        _ => None,
    }
}

/// At the start of each block. No spare cell is carried into a loop or round one.
pub fn demands(function: &Function, graph: &Graph, packing: &Packing) -> Vec<Demand> {
    let mut demands = vec![Demand::new(); function.blocks.len()];
    let starts_loop: Vec<bool> = graph.order.iter().map(|&block| graph.starts_loop(block)).collect();
    for &block in graph.order.iter().rev() {
        let mut demand = Demand::new();
        for next in function[block].end.successors().filter(|next| !starts_loop[graph.rank[next.index()]]) {
            for (&size, &count) in &demands[next.index()] {
                demand.entry(size).and_modify(|most| *most = count.max(*most)).or_insert(count);
            }
        }
        function[block]
            .steps
            .iter()
            .filter_map(|step| size_made(step, packing))
            .for_each(|size| *demand.entry(size).or_default() += 1);
        demands[block.index()] = demand;
    }
    demands
}
