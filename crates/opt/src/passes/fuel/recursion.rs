//! The tick of a function that may be entered again before it ends. Its base cases need none.

use heff_ir::flat::{Atom, Block, BlockId, Function, FunctionId, Operation, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{applies_closure, charge};
use crate::passes::has_loop;

/// Loops must have their ticks already. `is_in_cycle` says whether a callee can call this function back.
pub fn tick_recursion(id: FunctionId, function: &mut Function, is_in_cycle: impl Fn(FunctionId) -> bool) {
    let reenters = |block: &Block| applies_closure(block) || block.end.callee().is_some_and(&is_in_cycle);
    // Whether a path from the block's start comes to such a call with no tick.
    let mut owes = vec![false; function.blocks.len()];
    for id in function.reverse_postorder().into_iter().rev() {
        let block = &function[id];
        owes[id.index()] = !block.steps.first().is_some_and(Step::is_tick)
            && (reenters(block) || block.end.successors().any(|next| owes[next.index()]));
    }
    if !owes[0] || is_search(id, function, reenters) {
        return;
    }
    let mut block = BlockId(0);
    while !reenters(&function[block])
        && let [only] = function[block].end.successors().filter(|next| owes[next.index()]).collect::<Vec<_>>()[..]
    {
        block = only;
    }
    // After the fields that it starts by reading, so that their cell can still be reused.
    let reads = function[block].steps.iter().take_while(|step| matches!(step.operation, Operation::Field(..))).count();
    charge(function, block, reads, 1);
}

/// Whether a function only goes down one path of a tree that it is given, as a map's insertion does. That ends by
/// itself, and is short, so it is as free as a primitive.
fn is_search(id: FunctionId, function: &Function, reenters: impl Fn(&Block) -> bool) -> bool {
    let mut follows_call = vec![false; function.blocks.len()];
    let mut calls = vec![];
    for at in function.reverse_postorder() {
        let (block, is_late) = (&function[at], follows_call[at.index()]);
        if reenters(block) {
            if is_late || applies_closure(block) || block.end.callee() != Some(id) {
                return false;
            }
            calls.push(block.end.operands());
        }
        block.end.successors().for_each(|next| follows_call[next.index()] |= is_late || reenters(block));
    }
    let read = |step: &Step| match step.operation {
        Operation::Field(_, field) => Some((step.result, (step.operands[0].variable()?, field))),
        _ => None,
    };
    let reads: FxHashMap<_, _> = function.steps().filter_map(read).collect();
    !has_loop(function)
        && function.parameters().iter().enumerate().any(|(position, tree)| {
            let child = |arguments: &&[Atom]| {
                reads.get(&arguments[position].variable()?).filter(|(cell, _)| cell == tree).map(|(_, field)| field)
            };
            calls.iter().map(child).collect::<Option<FxHashSet<_>>>().is_some_and(|children| children.len() > 1)
        })
}
