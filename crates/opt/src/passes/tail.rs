//! Finds the calls whose results are returned as they are. Those of the function itself become a loop.

use heff_ir::flat::{Atom, End, Function, FunctionId};

use super::simplify::simplify;

/// `exits` has those of every function.
pub fn find_tail_calls(id: FunctionId, function: &mut Function, exits: &[Vec<u32>]) {
    let (mut header, mut changed) = (None, false);
    for index in 0..function.blocks.len() {
        let forwards = |(exit, &block): (usize, _)| {
            let block: &heff_ir::flat::Block = &function[block];
            let gives_parameters =
                |values: &[Atom]| values.iter().map(Atom::variable).eq(block.parameters.iter().copied().map(Some));
            block.steps.is_empty()
                && matches!(&block.end, End::Return { exit: own, values } if *own as usize == exit && gives_parameters(values))
        };
        if let End::Call { function: callee, arguments, exits: blocks } = &function.blocks[index].end
            && exits[callee.index()] == function.exits
            && blocks.iter().enumerate().all(forwards)
        {
            function.blocks[index].end = End::TailCall(*callee, arguments.clone());
            changed = true;
        }
    }
    let mut index = 0;
    while index < function.blocks.len() {
        if matches!(function.blocks[index].end, End::TailCall(callee, _) if callee == id) {
            let Some(header) = header else {
                header = Some(super::make_loop(function));
                continue;
            };
            function.blocks[index].end = End::Jump(header, function.blocks[index].end.operands().to_vec());
            changed = true;
        }
        index += 1;
    }
    if changed {
        simplify(function);
    }
}
