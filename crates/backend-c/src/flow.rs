//! Every variable of a program under one numbering, and the arguments that each parameter is given.

use heff_ir::flat::{Atom, End, Function, Program, Variable};

pub struct Flow {
    starts: Vec<usize>,
    /// For each parameter of a block or a function, the variables that are passed to it.
    pub arguments: Vec<Vec<usize>>,
}

impl Flow {
    pub fn new(program: &Program) -> Flow {
        let mut starts = vec![0];
        for function in &program.functions {
            starts.push(starts[starts.len() - 1] + function.variables.len());
        }
        let mut flow = Flow { arguments: vec![vec![]; starts[starts.len() - 1]], starts };
        for (index, function) in program.functions.iter().enumerate() {
            for block in &function.blocks {
                for (owner, parameter, argument) in passed(program, index, function, &block.end) {
                    if let Atom::Variable(argument) = argument {
                        let (parameter, argument) = (flow.number(owner, parameter), flow.number(index, *argument));
                        flow.arguments[parameter].push(argument);
                    }
                }
            }
        }
        flow
    }

    pub fn number(&self, function: usize, variable: Variable) -> usize {
        self.starts[function] + variable.index()
    }

    /// Splits a table with an entry for each variable into one for each function.
    pub fn by_function<T: Clone>(&self, table: &[T]) -> Vec<Vec<T>> {
        self.starts.windows(2).map(|bounds| table[bounds[0]..bounds[1]].to_vec()).collect()
    }
}

/// Each parameter that a jump or a call sets, after the index of its function and before its argument.
pub fn passed<'a>(
    program: &'a Program,
    index: usize,
    function: &'a Function,
    end: &'a End,
) -> impl Iterator<Item = (usize, Variable, &'a Atom)> {
    let (owner, parameters) = match (end, end.callee()) {
        (End::Jump(target, _), _) => (index, &function[*target].parameters[..]),
        (_, Some(callee)) => (callee.index(), program.functions[callee.index()].parameters()),
        _ => (index, &[][..]),
    };
    parameters.iter().zip(end.operands()).map(move |(parameter, argument)| (owner, *parameter, argument))
}
