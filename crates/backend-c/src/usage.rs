//! What the uses of a variable say about its type.
//!
//! A variable that is used as a float anywhere is one everywhere, and so is whatever is passed to it. The converse
//! does not hold: a parameter that is given a float may be of any type.

use heff_ir::flat::{Atom, End, Operation, Program, Step};
use heff_ir::term::Test;
use heff_ir::{Primitive, Representation, Simple};

use crate::flow::Flow;
use crate::storage::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// It is only passed along.
    Unknown,
    Int,
    Number(Number),
    /// A data type whose tags have no fields.
    Enumeration,
    /// Any other data, a string, an array or a closure.
    Object,
    /// Its uses disagree, as when merged functions share a parameter.
    Mixed,
}

impl Usage {
    fn meet(self, other: Usage) -> Usage {
        match (self, other) {
            (Usage::Unknown, known) | (known, Usage::Unknown) => known,
            _ if self == other => self,
            _ => Usage::Mixed,
        }
    }

    /// Whether an array of it is sure not to be flat.
    pub fn is_never_flat(self) -> bool {
        match self {
            Usage::Unknown | Usage::Mixed => false,
            Usage::Number(number) => !number.is_wide(),
            Usage::Int | Usage::Enumeration | Usage::Object => true,
        }
    }

    fn of(representation: Representation) -> Usage {
        match representation {
            Representation::Int => Usage::Int,
            Representation::Bool => Usage::Enumeration,
            _ => Number::of(representation).map_or(Usage::Unknown, Usage::Number),
        }
    }
}

fn of_operand(step: &Step, position: usize) -> Usage {
    match step.operation {
        Operation::Primitive(Primitive::Simple(
            Simple::Keep | Simple::Disguise | Simple::Alike | Simple::OnWindows,
        )) => Usage::Unknown,
        Operation::Primitive(primitive) => match primitive.parameters()[position] {
            Representation::Borrowed => Usage::Object,
            Representation::Owned if position == 0 => Usage::Object,
            representation => Usage::of(representation),
        },
        Operation::Field(..) | Operation::Fill(..) | Operation::Apply if position == 0 => Usage::Object,
        _ => Usage::Unknown,
    }
}

fn of_subject(test: &Test) -> Usage {
    match test {
        Test::Int(_) => Usage::Int,
        Test::Tag(tag) if tag.family.variants.iter().all(|variant| variant.fields.is_empty()) => Usage::Enumeration,
        Test::Tag(_) => Usage::Object,
    }
}

pub fn infer(program: &Program, flow: &Flow) -> Vec<Vec<Usage>> {
    let mut pending = vec![];
    for (index, function) in program.functions.iter().enumerate() {
        let mut note = |atom: &Atom, usage| {
            pending.extend(atom.variable().map(|variable| (flow.number(index, variable), usage)));
        };
        for block in &function.blocks {
            for step in &block.steps {
                step.operands.iter().enumerate().for_each(|(position, atom)| note(atom, of_operand(step, position)));
            }
            match &block.end {
                End::Switch { subject, arms, .. } => {
                    arms.iter().take(1).for_each(|arm| note(subject, of_subject(&arm.0)))
                }
                End::TailApply(operands) => note(&operands[0], Usage::Object),
                _ => {}
            }
        }
    }

    let mut parameters = vec![vec![]; flow.arguments.len()];
    for (parameter, arguments) in flow.arguments.iter().enumerate() {
        arguments.iter().for_each(|&argument| parameters[argument].push(parameter));
    }
    let mut usages = vec![Usage::Unknown; flow.arguments.len()];
    while let Some((variable, usage)) = pending.pop() {
        let usage = usages[variable].meet(usage);
        if std::mem::replace(&mut usages[variable], usage) == usage {
            continue;
        }
        pending.extend(flow.arguments[variable].iter().map(|&argument| (argument, usage)));
        // So a counted variable is never passed to a parameter that is not.
        if usage == Usage::Mixed {
            pending.extend(parameters[variable].iter().map(|&parameter| (parameter, usage)));
        }
    }
    flow.by_function(&usages)
}
