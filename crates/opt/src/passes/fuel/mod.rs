//! Spends fuel, in a program that can reach `limited`. Every operation costs a tick, and so does each round of a loop
//! or a recursion.

mod loops;
mod recursion;

use heff_ir::flat::{Atom, Block, BlockId, End, Function, FunctionId, Operation, Program, Step};
use heff_ir::{Host, Literal, Primitive, Simple};

use super::{components, each};

fn reaches_limited(program: &Program) -> bool {
    let mut steps = program.functions.iter().flat_map(Function::steps);
    steps.any(|step| matches!(&step.operation, Operation::Host(host) if host.module == Host::tick().module))
}

/// Without `rounds`, only operations are ticked.
pub fn tick(program: &mut Program, rounds: bool) {
    if !reaches_limited(program) {
        return;
    }
    let calls: Vec<Vec<FunctionId>> = program.functions.iter().map(|function| function.callees().collect()).collect();
    let mut groups = vec![0; calls.len()];
    for (group, members) in components(&calls).iter().enumerate() {
        members.iter().for_each(|member| groups[member.index()] = group);
    }
    each(program, |id, function, _| {
        tick_operations(function);
        if rounds {
            loops::tick_loops(function);
            recursion::tick_recursion(id, function, |callee| groups[callee.index()] == groups[id.index()]);
        }
    });
}

fn charge(function: &mut Function, block: BlockId, position: usize, ticks: usize) {
    let (result, place) = (function.new_variable(""), function[block].place);
    let operands = vec![Atom::Literal(Literal::Int(ticks as i64))];
    let tick = Step { result, operation: Operation::Host(Host::tick().into()), operands, place };
    function[block].steps.insert(position, tick);
}

fn applies_closure(block: &Block) -> bool {
    const FORCE: Operation = Operation::Primitive(Primitive::Simple(Simple::LazyForce));
    matches!(block.end, End::TailApply(_))
        || block.steps.iter().any(|step| step.operation == Operation::Apply || step.operation == FORCE)
}

fn is_operation(step: &Step) -> bool {
    matches!(step.operation, Operation::Host(_))
}

fn tick_operations(function: &mut Function) {
    for block in (0..function.blocks.len() as u32).map(BlockId) {
        for position in (0..function[block].steps.len()).rev() {
            if is_operation(&function[block].steps[position]) {
                charge(function, block, position, 1);
            }
        }
    }
}
