//! How each function is called.
//!
//! The program is rewritten so that a closure's code takes the closure itself and reads what it captured as fields,
//! and so that every `TailCall` that is left really must take no stack.

use std::sync::Arc;

use heff_ir::flat::{Atom, Block, BlockId, Constant, End, Function, FunctionId, Operation, Program, Step, Variable};
use heff_ir::{Family, FamilyKind, Place, Primitive, Simple, Tag, Variant};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Features;

/// How many words a call that takes no stack can pass in registers.
pub const REGISTERS: usize = 6;

/// The family that closures have when their code reads them as cells. The first field is that code.
pub const CLOSURE: &str = "#closure";

#[derive(Clone, Copy, Debug, Default)]
pub struct Convention {
    /// It is called from the runtime, so it takes values and gives one.
    pub uniform: bool,
    /// It makes calls that must take no stack, so it gives a value.
    pub jumps: bool,
    /// Such a call goes to it, so it owns its parameters and takes those past [`REGISTERS`] in slots.
    pub jumped_to: bool,
    /// Its callers check for a failure.
    pub fails: bool,
    pub checks_stack: bool,
}

pub fn choose(program: &mut Program, features: Features) -> Vec<Convention> {
    let codes = give_closures_code(program);
    let mut conventions = vec![Convention::default(); program.functions.len()];
    for function in codes.iter().chain(&program.globals).chain(&program.roots) {
        conventions[function.index()].uniform = true;
        conventions[function.index()].jumped_to = true;
    }
    let jumps = spread(program, |block| matches!(block.end, End::TailApply(_)), |end| matches!(end, End::TailCall(..)));
    for (index, function) in program.functions.iter_mut().enumerate() {
        conventions[index].jumps = jumps[index];
        for block in (0..function.blocks.len() as u32).map(BlockId) {
            match function[block].end {
                End::TailCall(callee, _) if jumps[callee.index()] => conventions[callee.index()].jumped_to = true,
                End::TailCall(..) => call_then_return(function, block),
                _ => {}
            }
            name_filled_cells(function, block);
        }
    }
    if features.unwinds {
        find_failures(program, features, &mut conventions);
    }
    conventions
}

/// Whether a step can return with a failure or a stop under way.
pub fn can_fail(step: &Step, features: Features) -> bool {
    use Simple::{ArrayGet, ArraySet, ArrayVacate, Panic};
    let fails =
        matches!(step.operation, Operation::Primitive(Primitive::Simple(ArrayGet | ArraySet | ArrayVacate | Panic)));
    (features.unwinds && runs_unknown_code(step)) || (features.catches && fails)
}

pub fn runs_unknown_code(step: &Step) -> bool {
    matches!(
        step.operation,
        Operation::Apply
            | Operation::Global(_)
            | Operation::Host(_)
            | Operation::Primitive(Primitive::Simple(Simple::LazyForce))
    )
}

/// The functions with a block that passes the test, and those that reach one by the given kind of call.
fn spread(program: &Program, test: impl Fn(&Block) -> bool, follows: impl Fn(&End) -> bool) -> Vec<bool> {
    let callers = callers(program, follows);
    let mut found: Vec<bool> = program.functions.iter().map(|function| function.blocks.iter().any(&test)).collect();
    let mut pending: Vec<usize> = (0..found.len()).filter(|&index| found[index]).collect();
    while let Some(callee) = pending.pop() {
        pending.extend(callers[callee].iter().filter(|&&caller| !std::mem::replace(&mut found[caller], true)));
    }
    found
}

/// For each function, the function of each call of it.
pub fn callers(program: &Program, follows: impl Fn(&End) -> bool) -> Vec<Vec<usize>> {
    let mut callers = vec![vec![]; program.functions.len()];
    for (index, function) in program.functions.iter().enumerate() {
        for callee in function.blocks.iter().filter(|block| follows(&block.end)).filter_map(|block| block.end.callee())
        {
            callers[callee.index()].push(index);
        }
    }
    callers
}

/// A function checks the stack unless the depth of the calls under it has a bound.
fn find_failures(program: &Program, features: Features, conventions: &mut [Convention]) {
    let open_calls = |block: &Block| {
        let unknown = block.steps.iter().any(|step| runs_unknown_code(step) && !step.is_tick());
        usize::from(unknown || matches!(block.end, End::TailApply(_))) + usize::from(block.end.callee().is_some())
    };
    let mut open: Vec<usize> =
        program.functions.iter().map(|function| function.blocks.iter().map(open_calls).sum()).collect();
    let callers = callers(program, |_| true);
    let mut bounded: Vec<usize> = (0..open.len()).filter(|&index| open[index] == 0).collect();
    while let Some(callee) = bounded.pop() {
        for &caller in &callers[callee] {
            open[caller] -= 1;
            if open[caller] == 0 {
                bounded.push(caller);
            }
        }
    }
    let fails = spread(program, |block| block.steps.iter().any(|step| can_fail(step, features)), |_| true);
    for (index, convention) in conventions.iter_mut().enumerate() {
        convention.checks_stack = features.catches && open[index] > 0;
        convention.fails = fails[index] || open[index] > 0;
    }
}

fn call_then_return(function: &mut Function, block: BlockId) {
    let End::TailCall(callee, arguments) = std::mem::replace(&mut function[block].end, End::Unreachable) else {
        return;
    };
    let mut exits = vec![];
    for (exit, count) in (0..).zip(function.exits.clone()) {
        let results: Vec<Variable> = (0..count).map(|_| function.new_variable("")).collect();
        let values = results.iter().copied().map(Atom::Variable).collect();
        let next = function.new_block(results);
        function[next].end = End::Return { exit, values };
        exits.push(next);
    }
    function[block].end = End::Call { function: callee, arguments, exits };
}

/// Has each `Fill` give the value that it stored, and uses that name from then on. The cell that was filled lends it,
/// so a loop that builds a list needs no reference of its own to the last cell.
fn name_filled_cells(function: &mut Function, block: BlockId) {
    let mut renamed: FxHashMap<Variable, Variable> = FxHashMap::default();
    let rename = |atoms: &mut [Atom], renamed: &FxHashMap<Variable, Variable>| {
        for atom in atoms {
            if let Some(name) = atom.variable().and_then(|variable| renamed.get(&variable)) {
                *atom = Atom::Variable(*name);
            }
        }
    };
    let Block { steps, end, .. } = &mut function[block];
    for step in steps {
        rename(&mut step.operands, &renamed);
        if let (Operation::Fill(..), [_, Atom::Variable(stored)]) = (&step.operation, &step.operands[..]) {
            renamed.insert(*stored, step.result);
        }
    }
    rename(end.operands_mut(), &renamed);
}

/// Visits the function of each closure, with the number of values that it captures.
fn each_closure(program: &mut Program, mut visit: impl FnMut(&mut FunctionId, usize)) {
    for constant in &mut program.constants {
        if let Constant::Closure(function) = constant {
            visit(function, 0);
        }
    }
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for step in &mut block.steps {
            if let Operation::Closure(function) = &mut step.operation {
                visit(function, step.operands.len());
            }
        }
    }
}

/// A function with no other use becomes its closure's code. For any other, new code calls it.
fn give_closures_code(program: &mut Program) -> Vec<FunctionId> {
    let mut kinds = vec![];
    each_closure(program, |function, captures| kinds.push((*function, captures)));
    kinds.sort_unstable();
    kinds.dedup();
    let blocks = program.functions.iter().flat_map(|function| &function.blocks);
    let mut shared: FxHashSet<FunctionId> = blocks.filter_map(|block| block.end.callee()).collect();
    shared.extend(&program.roots);
    shared.extend(kinds.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0));

    let mut codes = FxHashMap::default();
    for (function, captures) in kinds {
        let mut code = function;
        if shared.contains(&function) {
            code = FunctionId(program.functions.len() as u32);
            program.functions.push(forwarder(&program.functions[function.index()], function));
        }
        read_captures(&mut program.functions[code.index()], captures);
        codes.insert((function, captures), code);
    }
    each_closure(program, |function, captures| *function = codes[&(*function, captures)]);
    codes.into_values().collect()
}

fn forwarder(callee: &Function, id: FunctionId) -> Function {
    let variables: Vec<String> =
        callee.parameters().iter().map(|name| callee.variables[name.index()].clone()).collect();
    let parameters: Vec<Variable> = (0..variables.len() as u32).map(Variable).collect();
    let end = End::TailCall(id, parameters.iter().copied().map(Atom::Variable).collect());
    let blocks = vec![Block { parameters, steps: vec![], end, place: Place::default() }];
    Function { module: callee.module.clone(), name: format!("{} code", callee.name), variables, exits: vec![1], blocks }
}

fn read_captures(function: &mut Function, captures: usize) {
    let closure = function.new_variable("closure");
    let variants = vec![Variant { name: String::new(), fields: vec![String::new(); captures + 1] }];
    let family = Arc::new(Family { name: CLOSURE.into(), kind: FamilyKind::Data, recursive: true, variants });
    let Block { parameters, steps, place, .. } = &mut function.blocks[0];
    let reads = (1..).zip(parameters.splice(..captures, [closure])).map(|(index, result)| Step {
        result,
        operation: Operation::Field(Tag { family: family.clone(), index: 0 }, index),
        operands: vec![Atom::Variable(closure)],
        place: *place,
    });
    steps.splice(..0, reads.collect::<Vec<_>>());
}
