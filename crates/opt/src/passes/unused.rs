//! Removes the parameters that a function does not use, from it and from its calls.

use heff_ir::flat::{Constant, End, Operation, Program};

use super::components;
use super::simplify::{keep, used_variables};

pub fn remove_unused_parameters(program: &mut Program) {
    // What the outside or a closure calls keeps its parameters.
    let mut is_fixed = vec![false; program.functions.len()];
    let steps = program.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.steps);
    let closures =
        steps.filter_map(|step| if let Operation::Closure(code) = &step.operation { Some(code) } else { None });
    let constants = program
        .constants
        .iter()
        .filter_map(|constant| if let Constant::Closure(code) = constant { Some(code) } else { None });
    closures.chain(constants).chain(&program.roots).for_each(|id| is_fixed[id.index()] = true);

    let mut needed: Vec<_> = program
        .functions
        .iter()
        .zip(&is_fixed)
        .map(|(function, &is_fixed)| vec![is_fixed; function.parameters().len()])
        .collect();
    let edges: Vec<Vec<_>> = program
        .functions
        .iter()
        .map(|function| function.blocks.iter().filter_map(|block| block.end.callee()).collect())
        .collect();
    for cycle in components(&edges) {
        let is_recursive = cycle.len() > 1 || edges[cycle[0].index()].contains(&cycle[0]);
        loop {
            let mut changed = false;
            for id in cycle.iter().rev().filter(|id| !is_fixed[id.index()]) {
                let function = &program.functions[id.index()];
                let used = used_variables(function, |end, position| {
                    end.callee().is_none_or(|callee| needed[callee.index()][position])
                });
                let flags: Vec<_> = function.parameters().iter().map(|parameter| used[parameter.index()]).collect();
                changed |= std::mem::replace(&mut needed[id.index()], flags) != needed[id.index()];
            }
            if !(changed && is_recursive) {
                break;
            }
        }
    }
    for (function, flags) in program.functions.iter_mut().zip(&needed) {
        keep(&mut function.blocks[0].parameters, flags);
        for block in &mut function.blocks {
            if let End::Call { function: callee, arguments, .. } | End::TailCall(callee, arguments) = &mut block.end {
                keep(arguments, &needed[callee.index()]);
            }
        }
    }
}
