//! Removes the functions, globals and constants that no root reaches, and numbers the rest anew.

use heff_ir::flat::{Atom, Constant, ConstantId, End, FunctionId, GlobalId, Operation, Program};

/// Numbers things in the order in which they are first asked for.
struct Numbering {
    new: Vec<Option<u32>>,
    old: Vec<usize>,
}

impl Numbering {
    fn new(count: usize) -> Numbering {
        Numbering { new: vec![None; count], old: vec![] }
    }

    fn number(&mut self, old: u32) -> u32 {
        *self.new[old as usize].get_or_insert_with(|| (self.old.len() as u32, self.old.push(old as usize)).0)
    }
}

struct Pruner {
    functions: Numbering,
    globals: Numbering,
    old_constants: Vec<Constant>,
    constant_numbers: Vec<Option<ConstantId>>,
    constants: Vec<Constant>,
}

/// Gives the old number of each function.
pub fn prune(program: &mut Program) -> Vec<FunctionId> {
    let Program { functions, globals, constants, roots, .. } = std::mem::take(program);
    let mut pruner = Pruner {
        functions: Numbering::new(functions.len()),
        globals: Numbering::new(globals.len()),
        constant_numbers: vec![None; constants.len()],
        old_constants: constants,
        constants: vec![],
    };
    let mut functions: Vec<_> = functions.into_iter().map(Some).collect();
    program.roots = roots.into_iter().map(|root| FunctionId(pruner.functions.number(root.0))).collect();
    while let Some(mut function) =
        pruner.functions.old.get(program.functions.len()).and_then(|&old| functions[old].take())
    {
        for block in &mut function.blocks {
            for step in &mut block.steps {
                match &mut step.operation {
                    Operation::Closure(code) => code.0 = pruner.functions.number(code.0),
                    Operation::Global(global) => {
                        pruner.functions.number(globals[global.index()].0);
                        *global = GlobalId(pruner.globals.number(global.0));
                    }
                    _ => {}
                }
            }
            if let End::Call { function: callee, .. } | End::TailCall(callee, _) = &mut block.end {
                callee.0 = pruner.functions.number(callee.0);
            }
            block.operands_mut().for_each(|atom| pruner.atom(atom));
        }
        program.functions.push(function);
    }
    program.globals =
        pruner.globals.old.iter().map(|&old| FunctionId(pruner.functions.number(globals[old].0))).collect();
    program.constants = pruner.constants;
    pruner.functions.old.into_iter().map(|old| FunctionId(old as u32)).collect()
}

impl Pruner {
    fn atom(&mut self, atom: &mut Atom) {
        let Atom::Constant(root) = atom else { return };
        // A constant comes after those in it, and a long list is a deep one.
        let mut work = vec![*root];
        while let Some(&old) = work.last() {
            let mut constant = self.old_constants[old.index()].clone();
            let waiting = work.len();
            match &mut constant {
                _ if self.constant_numbers[old.index()].is_some() => {}
                Constant::Closure(code) => code.0 = self.functions.number(code.0),
                Constant::Cell(_, fields) => {
                    for field in fields {
                        if let Atom::Constant(inner) = field {
                            match self.constant_numbers[inner.index()] {
                                Some(new) => *inner = new,
                                None => work.push(*inner),
                            }
                        }
                    }
                }
            }
            if work.len() == waiting {
                work.pop();
                self.constant_numbers[old.index()]
                    .get_or_insert_with(|| (ConstantId(self.constants.len() as u32), self.constants.push(constant)).0);
            }
        }
        *root = self.constant_numbers[root.index()].expect("it has just been numbered");
    }
}
