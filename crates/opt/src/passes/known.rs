//! Uses what inlining has brought into view: the tag and fields of a cell just made, and operands that are literals.

use heff_eval::Folded;
use heff_ir::flat::{Atom, End, Function, Operation, Step};
use heff_ir::term::Test;
use heff_ir::{Literal, Tag};

/// The blocks must be in reverse postorder. What is no longer used is left to be removed. Says whether it
/// decided a branch.
pub fn use_known_values(function: &mut Function) -> bool {
    let mut cells: Vec<Option<(u32, Vec<Atom>)>> = vec![None; function.variables.len()];
    let mut values: Vec<Option<Atom>> = vec![None; function.variables.len()];
    let replace = |atoms: &mut [Atom], values: &[Option<Atom>]| {
        for atom in atoms {
            if let Some(value) = atom.variable().and_then(|variable| values[variable.index()].clone()) {
                *atom = value;
            }
        }
    };
    let mut decided = false;
    for block in &mut function.blocks {
        for step in &mut block.steps {
            replace(&mut step.operands, &values);
            if let Operation::Make(tag) = &step.operation {
                cells[step.result.index()] = Some((tag.index, step.operands.clone()));
            }
            values[step.result.index()] = value_of(step, &cells);
        }
        replace(block.end.operands_mut(), &values);
        if let End::Switch { subject: Atom::Variable(subject), arms, default } = &block.end
            && let Some((index, _)) = cells[subject.index()]
        {
            let arm = arms.iter().find(|(test, _)| matches!(test, Test::Tag(tag) if tag.index == index));
            block.end = arm.map(|arm| arm.1).or(*default).map_or(End::Unreachable, |next| End::Jump(next, vec![]));
            decided = true;
        }
    }
    decided
}

fn value_of(step: &Step, cells: &[Option<(u32, Vec<Atom>)>]) -> Option<Atom> {
    // An erased field may be one that is filled later.
    let given = |atom: &&Atom| **atom != Atom::Literal(Literal::Erased);
    match &step.operation {
        Operation::Field(tag, field) => {
            let (_, fields) =
                cells[step.operands[0].variable()?.index()].as_ref().filter(|cell| cell.0 == tag.index)?;
            fields.get(*field as usize).filter(given).cloned()
        }
        Operation::Primitive(primitive) => folded(*primitive, &step.operands).map(|value| match value {
            Folded::Literal(literal) => Atom::Literal(literal),
            Folded::Bool(holds) => Atom::Tag(Tag::bool(holds)),
        }),
        _ => None,
    }
}

/// The value of a primitive, if its operands are literals and it is the same everywhere.
pub fn folded(primitive: heff_ir::Primitive, operands: &[Atom]) -> Option<Folded> {
    let literal = |atom: &Atom| match atom {
        Atom::Literal(literal) if *literal != Literal::Erased => Some(literal.clone()),
        _ => None,
    };
    heff_eval::fold(primitive, &operands.iter().map(literal).collect::<Option<Vec<_>>>()?)
}
