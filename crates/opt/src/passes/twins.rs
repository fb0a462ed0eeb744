//! Merges the copies of a function that have turned out the same.

use std::hash::Hash;

use heff_ir::Place;
use heff_ir::flat::{Atom, Block, Constant, End, FunctionId, Operation, Program};
use rustc_hash::FxHashMap;

/// Copies that differ only that many calls away are too slow to tell apart, and then none is merged.
const MOST_ROUNDS: usize = 200;

fn for_each_function_mut(blocks: &mut [Block], mut visit: impl FnMut(&mut FunctionId)) {
    for block in blocks {
        for step in &mut block.steps {
            if let Operation::Closure(code) = &mut step.operation {
                visit(code);
            }
        }
        if let End::Call { function, .. } | End::TailCall(function, _) = &mut block.end {
            visit(function);
        }
    }
}

/// For each key, the position of the first that equals it.
fn firsts<Key: Eq + Hash>(keys: impl Iterator<Item = Key>) -> Vec<FunctionId> {
    let mut seen = FxHashMap::default();
    keys.zip(0..).map(|(key, position)| *seen.entry(key).or_insert(FunctionId(position))).collect()
}

/// Copies are taken to be the same until they differ in their own code, or in the functions that it mentions.
pub fn merge_twins(program: &mut Program) {
    let mut mentioned = vec![vec![]; program.functions.len()];
    let counted = program.functions.iter().zip(program.copy_counts());
    let mut classes = firsts(counted.zip(&mut mentioned).map(|((function, copies), mentioned)| {
        let mut blocks = if copies > 1 { function.blocks.clone() } else { vec![] };
        for_each_function_mut(&mut blocks, |id| mentioned.push(std::mem::replace(id, FunctionId(0))));
        for block in &mut blocks {
            block.place = Place::default();
            block.steps.iter_mut().for_each(|step| step.place = Place::default());
            for atom in block.operands_mut() {
                if let Atom::Constant(constant) = atom
                    && let Constant::Closure(code) = program.constants[constant.index()]
                {
                    mentioned.push(code);
                    constant.0 = u32::MAX;
                }
            }
        }
        (&function.module, &function.name, &function.exits, blocks)
    }));
    for round in 0.. {
        if round == MOST_ROUNDS {
            return;
        }
        let around = |ids: &Vec<FunctionId>| ids.iter().map(|id| classes[id.index()]).collect::<Vec<_>>();
        let finer = firsts(classes.iter().zip(mentioned.iter().map(around)));
        if std::mem::replace(&mut classes, finer) == classes {
            break;
        }
    }
    let merge = |id: &mut FunctionId| *id = classes[id.index()];
    program.functions.iter_mut().for_each(|function| for_each_function_mut(&mut function.blocks, merge));
    for constant in &mut program.constants {
        if let Constant::Closure(code) = constant {
            merge(code);
        }
    }
}
