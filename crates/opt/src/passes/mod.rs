//! Passes over first-order code, a file each.

pub mod context;
pub mod cycles;
pub mod fuel;
pub mod inline;
pub mod joining;
pub mod known;
pub mod prune;
pub mod simplify;
pub mod tail;
pub mod twins;
pub mod unroll;
pub mod unused;

use heff_ir::flat::{Atom, Block, BlockId, End, Function, FunctionId, Program, Variable};
use rayon::prelude::*;

/// Runs a pass on every function, in parallel. It is also given the exits of each.
pub fn each(program: &mut Program, pass: impl Fn(FunctionId, &mut Function, &[Vec<u32>]) + Sync) {
    let exits: Vec<_> = program.functions.iter().map(|function| function.exits.clone()).collect();
    program
        .functions
        .par_iter_mut()
        .enumerate()
        .for_each(|(index, function)| pass(FunctionId(index as u32), function, &exits));
}

fn atoms(variables: &[Variable]) -> Vec<Atom> {
    variables.iter().copied().map(Atom::Variable).collect()
}

fn new_variables(function: &mut Function, count: usize) -> Vec<Variable> {
    (0..count).map(|_| function.new_variable("")).collect()
}

fn has_loop(function: &Function) -> bool {
    let mut is_passed = vec![false; function.blocks.len()];
    function.reverse_postorder().into_iter().any(|block| {
        is_passed[block.index()] = true;
        function[block].end.successors().any(|next| is_passed[next.index()])
    })
}

/// Moves the function's first block to a new one, which can then be jumped to, and gives that.
fn make_loop(function: &mut Function) -> BlockId {
    let names: Vec<_> =
        function.parameters().iter().map(|parameter| function.variables[parameter.index()].clone()).collect();
    let parameters: Vec<_> = names.iter().map(|name| function.new_variable(name)).collect();
    let header = BlockId(function.blocks.len() as u32);
    let entry = Block {
        end: End::Jump(header, atoms(&parameters)),
        parameters,
        steps: vec![],
        place: function.blocks[0].place,
    };
    let first = std::mem::replace(&mut function.blocks[0], entry);
    function.blocks.push(first);
    header
}

/// Copies a function's blocks to the end of another's, with variables of their own, and gives the first.
fn append(into: &mut Function, from: &Function) -> BlockId {
    let (first, shift) = (into.blocks.len() as u32, into.variables.len() as u32);
    into.variables.extend(from.variables.iter().cloned());
    into.blocks.extend(from.blocks.iter().cloned().map(|mut block| {
        block.for_each_variable_mut(|variable| variable.0 += shift);
        block.end.successors_mut().for_each(|next| next.0 += first);
        block
    }));
    BlockId(first)
}

/// The strongly connected parts of a graph, each after those that it leads to (Tarjan, 1972).
fn components(edges: &[Vec<FunctionId>]) -> Vec<Vec<FunctionId>> {
    const DONE: usize = usize::MAX;
    // One more than a node's position on the stack, lowered to that of the oldest node that it reaches.
    let mut low = vec![0; edges.len()];
    let (mut stack, mut found) = (vec![], vec![]);
    for root in 0..edges.len() {
        let mut path = vec![];
        let mut next = Some(root).filter(|&root| low[root] == 0);
        loop {
            if let Some(node) = next.take() {
                stack.push(FunctionId(node as u32));
                low[node] = stack.len();
                path.push((node, stack.len(), 0));
            }
            let Some(&mut (node, own, ref mut edge)) = path.last_mut() else { break };
            match edges[node].get(*edge).map(|target| target.index()) {
                Some(target) if low[target] == 0 => next = Some(target),
                Some(target) => (low[node], *edge) = (low[node].min(low[target]), *edge + 1),
                None => {
                    path.pop();
                    if low[node] == own {
                        found
                            .push_mut(stack.split_off(own - 1))
                            .iter()
                            .for_each(|member: &FunctionId| low[member.index()] = DONE);
                    }
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{FunctionId, components};

    #[test]
    fn components_come_after_what_they_lead_to() {
        let edges = [vec![1], vec![2, 3], vec![1], vec![3], vec![0]]
            .map(|targets| targets.into_iter().map(FunctionId).collect());
        let found: Vec<Vec<_>> = components(&edges).iter().map(|part| part.iter().map(|id| id.0).collect()).collect();
        assert_eq!(found, [vec![3], vec![1, 2], vec![0], vec![4]]);
    }
}
