//! Which parameters a function owns. It borrows the rest, and so neither side counts them.

use heff_ir::flat::{Atom, End, Operation, Program, Step};
use heff_ir::{Primitive, Representation, Simple};
use rustc_hash::FxHashSet;

use crate::convention::Convention;
use crate::flow::{Flow, passed};
use crate::storage::Layout;
use crate::usage::Usage;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Read,
    /// It is stored or returned.
    Kept,
    /// It may be updated in place, or let go of bit by bit. So what it was taken from must be owned too.
    Unique,
}

/// Whether a step takes over a reference to its operand.
pub fn consumes(step: &Step, position: usize) -> bool {
    match step.operation {
        Operation::Primitive(primitive) => primitive.parameters()[position] == Representation::Owned,
        Operation::Make(_) | Operation::Closure(_) | Operation::Apply => true,
        Operation::Fill(..) => position == 1,
        Operation::Field(..) | Operation::Global(_) | Operation::Host(_) => false,
    }
}

fn need_of(step: &Step, position: usize, rebuilt: &FxHashSet<(&str, usize)>) -> Need {
    match &step.operation {
        // A borrowed stream would be held from its start while a loop walks it.
        Operation::Apply | Operation::Primitive(Primitive::Simple(Simple::LazyForce)) => Need::Unique,
        Operation::Primitive(_) if position == 0 && consumes(step, 0) => Need::Unique,
        Operation::Field(tag, _) if rebuilt.contains(&(tag.family.name.as_str(), tag.arity())) => Need::Unique,
        _ if consumes(step, position) => Need::Kept,
        _ => Need::Read,
    }
}

pub fn infer(program: &Program, conventions: &[Convention], layouts: &[Layout], flow: &Flow) -> Vec<Vec<bool>> {
    let mut pending = vec![];
    // For each variable, those that it may be part of or be made from.
    let mut origins = vec![vec![]; flow.arguments.len()];
    for (index, function) in program.functions.iter().enumerate() {
        let layout = &layouts[index];
        let number = |atom: &Atom| {
            let variable = atom.variable().filter(|variable| layout.is_counted(*variable))?;
            (layout.usages[variable.index()] != Usage::Int).then(|| flow.number(index, variable))
        };
        let steps = function.blocks.iter().flat_map(|block| &block.steps);
        let made = steps.filter_map(|step| if let Operation::Make(tag) = &step.operation { Some(tag) } else { None });
        let rebuilt = made.map(|tag| (tag.family.name.as_str(), tag.arity())).collect();
        // Dropping an `Int` is free where it is next used in arithmetic.
        for parameter in function.parameters() {
            if conventions[index].jumped_to || layout.usages[parameter.index()] == Usage::Int {
                pending.push((flow.number(index, *parameter), Need::Kept));
            }
        }
        for block in &function.blocks {
            for step in &block.steps {
                let reads_part = matches!(
                    step.operation,
                    Operation::Field(..) | Operation::Primitive(Primitive::Simple(Simple::ArrayGet))
                );
                for (position, operand) in step.operands.iter().enumerate() {
                    let Some(operand) = number(operand) else { continue };
                    pending.push((operand, need_of(step, position, &rebuilt)));
                    if reads_part || consumes(step, position) {
                        origins[flow.number(index, step.result)].push(operand);
                    }
                }
            }
            let operands = || block.end.operands().iter().filter_map(number);
            match &block.end {
                End::Return { .. } => pending.extend(operands().map(|value| (value, Need::Kept))),
                End::TailApply(_) => pending.extend(operands().map(|operand| (operand, Need::Unique))),
                End::Call { exits, .. } => {
                    for result in exits.iter().flat_map(|exit| &function[*exit].parameters) {
                        origins[flow.number(index, *result)].extend(operands());
                    }
                }
                _ => {}
            }
            for (owner, parameter, argument) in passed(program, index, function, &block.end) {
                if layout.of(argument).is_wide() {
                    pending.push((flow.number(owner, parameter), Need::Kept));
                }
            }
        }
    }

    let mut needs = vec![Need::Read; flow.arguments.len()];
    while let Some((variable, need)) = pending.pop() {
        if need > needs[variable] {
            needs[variable] = need;
            let origins = if need == Need::Unique { &origins[variable][..] } else { &[] };
            pending.extend(flow.arguments[variable].iter().chain(origins).map(|&other| (other, need)));
        }
    }
    let owns = |index, parameter| needs[flow.number(index, parameter)] > Need::Read;
    let functions = program.functions.iter().enumerate();
    functions.map(|(index, function)| function.parameters().iter().map(|name| owns(index, *name)).collect()).collect()
}
