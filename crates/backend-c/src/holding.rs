//! Lets a recursive function borrow a parameter although some of its own tail calls pass a new value for it.
//!
//! That is the shape of an interpreter, which mostly walks a tree that others own and now and then goes on with one
//! that it has found. The loop gets a *holder* for the parameter, which owns the last such value and lends it.

use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use heff_ir::{Literal, Simple};

use crate::lending::{Lender, Lenders};
use crate::liveness::{Graph, live_in};
use crate::storage::{Layout, Storage};
use crate::usage::Usage;

/// Gives each parameter of the function's loop that now has a holder, with that holder.
pub fn add_holders(
    id: FunctionId,
    function: &mut Function,
    layout: &mut Layout,
    owns: &[bool],
) -> Vec<(Variable, Variable)> {
    let End::Jump(header, ref entering) = function.blocks[0].end else { return vec![] };
    if !function.callees().any(|callee| callee == id) {
        return vec![];
    }
    let graph = Graph::new(function);
    let turns: Vec<BlockId> = graph.predecessors[header.index()].iter().copied().filter(|from| from.0 > 0).collect();
    let infer = |function: &Function, layout: &Layout, held: &[_]| {
        Lenders::infer(function, &graph, layout, &live_in(function, &graph, layout), owns, held)
    };
    let lenders = infer(function, layout, &[]);
    let wants_holder = |&position: &usize| {
        let parameter = function[header].parameters[position];
        entering[position].variable().is_some_and(|first| lenders.of(first) == Lender::Outside)
            && lenders.of(parameter) == Lender::Nobody
            && layout.is_counted(parameter)
            && layout.usages[parameter.index()] == Usage::Object
            && turns.iter().all(|turn| !layout.of(&function[*turn].end.operands()[position]).is_wide())
    };
    let positions: Vec<usize> = (0..entering.len()).filter(wants_holder).collect();
    if positions.is_empty() {
        return vec![];
    }

    let mut held = vec![];
    for &position in &positions {
        let holder = new_value(function, layout);
        held.push((function[header].parameters[position], holder));
        function[header].parameters.push(holder);
        for block in (0..function.blocks.len() as u32).map(BlockId) {
            match &mut function[block].end {
                End::Jump(_, passed) if block.0 == 0 => passed.push(Atom::Literal(Literal::Erased)),
                End::Jump(target, passed) if *target == header => passed.push(Atom::Variable(holder)),
                End::Return { .. } | End::Unreachable => hold_through(function, layout, block, holder),
                _ => {}
            }
        }
    }
    let lenders = infer(function, layout, &held);
    for (&position, &(_, holder)) in positions.iter().zip(&held) {
        for &turn in &turns {
            let next = function[turn].end.operands()[position].clone();
            if !lenders.comes_from(&next, Lender::Variable(holder), layout) {
                hold_through(function, layout, turn, holder);
                let passed = function[turn].end.operands_mut().iter_mut();
                passed.filter(|atom| atom.variable() == Some(holder)).for_each(|atom| *atom = next.clone());
            }
        }
    }
    held
}

fn new_value(function: &mut Function, layout: &mut Layout) -> Variable {
    layout.variables.push(Storage::Value);
    layout.usages.push(Usage::Unknown);
    function.new_variable("holder")
}

/// Uses a holder at the end of a block, so that it lives until then.
fn hold_through(function: &mut Function, layout: &mut Layout, block: BlockId, holder: Variable) {
    let (result, place) = (new_value(function, layout), function[block].place);
    let (operation, operands) = (Operation::Primitive(Simple::Disguise.into()), vec![Atom::Variable(holder)]);
    function[block].steps.push(Step { result, operation, operands, place });
}
