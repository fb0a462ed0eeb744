//! Appends the pieces of a string straight to the one that it is appended to: `page ^ (tag ^ ">")` makes no string of
//! its own for what is in brackets.

use heff_ir::flat::{Atom, Block, Function, Operation, Step, Variable};
use heff_ir::{Literal, Primitive, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

pub const APPEND: Operation = Operation::Primitive(Primitive::Simple(Simple::StringAppend));
const PUSH: Operation = Operation::Primitive(Primitive::Simple(Simple::StringPush));

pub fn join_in_place(function: &mut Function) {
    let mut uses = vec![0; function.variables.len()];
    function
        .blocks
        .iter()
        .flat_map(Block::operands)
        .filter_map(Atom::variable)
        .for_each(|used| uses[used.index()] += 1);
    for index in 0..function.blocks.len() {
        let steps = std::mem::take(&mut function.blocks[index].steps);
        let absorbed = absorbed(&steps, &uses);
        let mut pieces = FxHashMap::default();
        for step in steps {
            if absorbed.contains(&step.result) {
                pieces.insert(step.result, step);
            } else if step.operation == APPEND {
                let steps = spelled_out(function, step, &mut pieces);
                function.blocks[index].steps.extend(steps);
            } else {
                function.blocks[index].steps.push(step);
            }
        }
    }
}

/// The strings that are joined only to be appended to another.
fn absorbed(steps: &[Step], uses: &[u32]) -> FxHashSet<Variable> {
    let (mut wanted, mut absorbed) = (FxHashSet::default(), FxHashSet::default());
    for step in steps.iter().rev().filter(|step| step.operation == APPEND || step.operation == PUSH) {
        if wanted.contains(&step.result) && uses[step.result.index()] == 1 {
            absorbed.insert(step.result);
            wanted.extend(step.operands[0].variable());
        }
        wanted.extend(step.operands[1].variable().filter(|_| step.operation == APPEND));
    }
    absorbed
}

/// An append, as one step for each of the pieces of its right operand.
fn spelled_out(function: &mut Function, outer: Step, pieces: &mut FxHashMap<Variable, Step>) -> Vec<Step> {
    let (mut steps, mut text) = (vec![], outer.operands[0].clone());
    let mut pending = vec![(APPEND, outer.operands[1].clone())];
    while let Some((operation, piece)) = pending.pop() {
        if let Some(Step { operation, operands, .. }) = piece.variable().and_then(|inner| pieces.remove(&inner)) {
            pending.extend([(operation, operands[1].clone()), (APPEND, operands[0].clone())]);
        } else if pending.is_empty() || !matches!(&piece, Atom::Literal(Literal::String(bytes)) if bytes.is_empty()) {
            let result = if pending.is_empty() { outer.result } else { function.new_variable("") };
            let operands = vec![std::mem::replace(&mut text, Atom::Variable(result)), piece];
            steps.push(Step { result, operation, operands, place: outer.place });
        }
    }
    steps
}
