//! Merges functions that call each other last into one loop, which picks the next of them by a number.

use heff_ir::Literal;
use heff_ir::flat::{Atom, End, Function, FunctionId, Program};
use heff_ir::term::Test;

use super::simplify::simplify;
use super::{append, atoms, components, make_loop, new_variables};

/// Says whether there was any such cycle. Each member is left as a call of the merged function.
pub fn merge_tail_cycles(program: &mut Program) -> bool {
    let tail_callees = |function: &Function| {
        function
            .blocks
            .iter()
            .filter_map(|block| if let End::TailCall(callee, _) = block.end { Some(callee) } else { None })
            .collect()
    };
    let edges: Vec<Vec<_>> = program.functions.iter().map(tail_callees).collect();
    let before = program.functions.len();
    for mut cycle in components(&edges).into_iter().filter(|cycle| cycle.len() > 1) {
        cycle.sort();
        merge(program, &cycle);
    }
    program.functions.len() > before
}

fn merge(program: &mut Program, members: &[FunctionId]) {
    // Each member has parameters of its own, so that a variable has one type.
    let mut width = 0;
    let starts: Vec<_> =
        members.iter().map(|member| (width, width += program.functions[member.index()].parameters().len()).0).collect();
    let passed = |position: usize, arguments: &[Atom]| {
        let mut all = vec![Atom::Literal(Literal::Erased); 1 + width];
        all[0] = Atom::Literal(Literal::Int(position as i64));
        all[1 + starts[position]..][..arguments.len()].clone_from_slice(arguments);
        all
    };
    let first = &program.functions[members[0].index()];
    let mut merged = Function {
        module: first.module.clone(),
        name: format!("{}_and_others", first.name),
        exits: first.exits.clone(),
        ..Function::default()
    };
    let (which, shared) = (merged.new_variable("which"), new_variables(&mut merged, width));
    merged.new_block([&[which], &shared[..]].concat());
    let header = make_loop(&mut merged);
    let mut arms = vec![];
    for (position, member) in members.iter().enumerate() {
        let function = &mut program.functions[member.index()];
        let (arm, entry) = (merged.new_block(vec![]), append(&mut merged, function));
        merged[arm].end = End::Jump(entry, atoms(&shared[starts[position]..][..function.parameters().len()]));
        arms.push((Test::Int(position as i32), arm));
        function.blocks.truncate(1);
        function.blocks[0].steps.clear();
    }
    let default = arms.pop().map(|(_, arm)| arm);
    merged[header].end = End::Switch { subject: Atom::Variable(which), arms, default };
    for block in &mut merged.blocks {
        if let End::TailCall(callee, arguments) = &block.end
            && let Ok(position) = members.binary_search(callee)
        {
            block.end = End::Jump(header, passed(position, arguments));
        }
    }
    let id = FunctionId(program.functions.len() as u32);
    for (position, member) in members.iter().enumerate() {
        let function = &mut program.functions[member.index()];
        function.blocks[0].end = End::TailCall(id, passed(position, &atoms(function.parameters())));
    }
    simplify(&mut merged);
    program.functions.push(merged);
}
