//! Puts functions inside their callers: those with one call, the smallest, and the loops of `do` blocks.

use heff_ir::flat::{BlockId, End, Function, Operation, Program};

use super::simplify::simplify;
use super::tail::find_tail_calls;
use super::{append, atoms, components, new_variables};

/// A function of at most this size is inlined at every call.
const SMALL: usize = 12;
/// A function takes in another that has one call only while the two are at most this size. The C compiler's time
/// grows faster than a function does, and an edit recompiles all that it is part of.
const LARGEST: usize = 300;

pub fn size(function: &Function) -> usize {
    function.blocks.iter().map(|block| 1 + block.steps.len()).sum()
}

/// `loops` marks the functions that are inlined wherever they are called.
pub fn inline(program: &mut Program, loops: &[bool]) {
    let exits: Vec<_> = program.functions.iter().map(|function| function.exits.clone()).collect();
    let edges: Vec<Vec<_>> = program.functions.iter().map(|function| function.callees().collect()).collect();
    let closures = program.functions.iter().flat_map(Function::closures).map(|(code, _)| code);
    let mut uses = vec![0usize; program.functions.len()];
    let named = edges.iter().flatten().chain(&program.roots).chain(&program.globals).copied();
    named.chain(closures).chain(program.constant_closures()).for_each(|id| uses[id.index()] += 1);

    // Within a cycle, what was found last comes first, and only what has been dealt with is inlined.
    let mut inlinable = vec![false; program.functions.len()];
    for id in components(&edges).into_iter().flat_map(|cycle| cycle.into_iter().rev()) {
        let mut function = std::mem::take(&mut program.functions[id.index()]);
        let (mut own_size, mut changed) = (size(&function), false);
        for block in (0..function.blocks.len() as u32).map(BlockId) {
            let Some(callee) = function[block].end.callee().filter(|callee| inlinable[callee.index()]) else {
                continue;
            };
            let body = &program.functions[callee.index()];
            let is_only_call =
                uses[callee.index()] == 1 && own_size + size(body) <= LARGEST && body.module == function.module;
            if size(body) <= SMALL || is_only_call || loops.get(callee.index()) == Some(&true) {
                uses[callee.index()] -= 1;
                body.callees()
                    .filter(|_| uses[callee.index()] > 0)
                    .collect::<Vec<_>>()
                    .iter()
                    .for_each(|inner| uses[inner.index()] += 1);
                (own_size, changed) = (own_size + size(body), true);
                splice(&mut function, block, body);
            }
        }
        if changed {
            simplify(&mut function);
            find_tail_calls(id, &mut function, &exits);
        }
        inlinable[id.index()] = function.callees().all(|callee| callee != id);
        program.functions[id.index()] = function;
    }
}

/// Replaces the call that ends a block by the callee's body.
pub(super) fn splice(function: &mut Function, block: BlockId, callee: &Function) {
    let entry = append(function, callee);
    let jump = End::Jump(entry, function[block].end.operands().to_vec());
    let End::Call { exits, .. } = std::mem::replace(&mut function[block].end, jump) else { return };
    for block in (entry.0..function.blocks.len() as u32).map(BlockId) {
        function[block].end = match std::mem::replace(&mut function[block].end, End::Unreachable) {
            End::Return { exit, values } => End::Jump(exits[exit as usize], values),
            End::TailApply(operands) => {
                let (result, place) = (function.new_variable(""), function[block].place);
                function[block].steps.push(heff_ir::flat::Step {
                    result,
                    operation: Operation::Apply,
                    operands,
                    place,
                });
                End::Jump(exits[0], atoms(&[result]))
            }
            End::TailCall(next, arguments) => {
                let landing = |(&exit, &count): (&BlockId, &u32)| {
                    let results = new_variables(function, count as usize);
                    let landing = function.new_block(results.clone());
                    function[landing].end = End::Jump(exit, atoms(&results));
                    landing
                };
                let exits = exits.iter().zip(&callee.exits).map(landing).collect();
                End::Call { function: next, arguments, exits }
            }
            end => end,
        };
    }
}
