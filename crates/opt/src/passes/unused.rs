//! Removes the parameters that a function does not use, from it, from its calls and from what its closures capture.
//!
//! A capture that is never used would still keep its value alive and shared.

use heff_ir::flat::{Atom, Constant, ConstantId, End, Function, FunctionId, Operation, Program};
use rustc_hash::FxHashMap;

use super::components;
use super::simplify::{keep, used_variables};

pub fn remove_unused_parameters(program: &mut Program) {
    let needed = needed_parameters(program);
    let mut bare: FxHashMap<FunctionId, Atom> = FxHashMap::default();
    for (function, flags) in program.functions.iter_mut().zip(&needed) {
        keep(&mut function.blocks[0].parameters, flags);
        let mut constants = FxHashMap::default();
        for block in &mut function.blocks {
            if let End::Call { function: callee, arguments, .. } | End::TailCall(callee, arguments) = &mut block.end {
                keep(arguments, &needed[callee.index()]);
            }
            block.steps.retain_mut(|step| {
                let Operation::Closure(code) = step.operation else { return true };
                keep(&mut step.operands, &needed[code.index()]);
                if step.operands.is_empty() {
                    let constant = bare.entry(code).or_insert_with(|| {
                        program.constants.push(Constant::Closure(code));
                        Atom::Constant(ConstantId(program.constants.len() as u32 - 1))
                    });
                    constants.insert(step.result, constant.clone());
                }
                !step.operands.is_empty()
            });
        }
        for atom in function.blocks.iter_mut().flat_map(|block| block.operands_mut()) {
            if let Some(constant) = atom.variable().and_then(|variable| constants.get(&variable)) {
                *atom = constant.clone();
            }
        }
    }
}

fn needed_parameters(program: &Program) -> Vec<Vec<bool>> {
    let mut needed: Vec<_> =
        program.functions.iter().map(|function| vec![false; function.parameters().len()]).collect();
    // Whoever calls a root or applies a closure passes all of its arguments.
    let bare = program.constant_closures().chain(program.roots.iter().copied()).map(|code| (code, 0));
    for (code, captures) in program.functions.iter().flat_map(Function::closures).chain(bare) {
        needed[code.index()][captures..].fill(true);
    }
    let mentioned = |function: &Function| function.callees().chain(function.closures().map(|(code, _)| code)).collect();
    let edges: Vec<Vec<_>> = program.functions.iter().map(mentioned).collect();
    for cycle in components(&edges) {
        let is_recursive = cycle.len() > 1 || edges[cycle[0].index()].contains(&cycle[0]);
        loop {
            let mut changed = false;
            for id in cycle.iter().rev() {
                let function = &program.functions[id.index()];
                let used = used_variables(function, |callee, position| needed[callee.index()][position]);
                for (flag, parameter) in needed[id.index()].iter_mut().zip(function.parameters()) {
                    changed |= used[parameter.index()] && !std::mem::replace(flag, true);
                }
            }
            if !(changed && is_recursive) {
                break;
            }
        }
    }
    needed
}
