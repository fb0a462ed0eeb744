//! Checks the invariants of first-order code, which [`crate::flat`] lists.

use crate::Dominators;
use crate::flat::{Atom, BlockId, End, Function, FunctionId, Operation, Program};

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

impl Program {
    /// Gives the first fault that it finds.
    pub fn verify(&self) -> Result<(), String> {
        let gives_one = |id: FunctionId| self.functions[id.index()].exits == [1];
        require(
            self.globals.iter().chain(&self.roots).copied().chain(self.constant_closures()).all(gives_one),
            "a root, a global or a closure does not give one value",
        )?;
        for (index, function) in self.functions.iter().enumerate() {
            self.verify_function(function)
                .map_err(|fault| format!("{}.{}#{index}: {fault}", function.module, function.name))?;
        }
        Ok(())
    }

    fn verify_function(&self, function: &Function) -> Result<(), String> {
        require(!function.blocks.is_empty(), "it has no code")?;
        let order = function.reverse_postorder();
        require(order.len() == function.blocks.len(), "a block cannot be reached")?;
        let dominators = Dominators::new(function, &order);
        let mut predecessors = vec![0; order.len()];
        function
            .blocks
            .iter()
            .flat_map(|block| block.end.successors())
            .for_each(|next| predecessors[next.index()] += 1);
        require(predecessors[0] == 0, "the first block has a predecessor")?;

        let mut defined = vec![None; function.variables.len()];
        for &id in &order {
            let block = &function[id];
            let available = |defined: &[Option<BlockId>], atoms: &[Atom]| match atoms
                .iter()
                .filter_map(Atom::variable)
                .find(|used| !defined[used.index()].is_some_and(|home| dominators.dominates(home, id)))
            {
                Some(used) => Err(format!("b{} uses %{}, whose definition does not dominate it", id.0, used.0)),
                None => Ok(()),
            };
            require(
                block.parameters.iter().all(|parameter| defined[parameter.index()].replace(id).is_none()),
                "a parameter is defined twice",
            )?;
            for step in &block.steps {
                available(&defined, &step.operands)?;
                require(defined[step.result.index()].replace(id).is_none(), "a variable is defined twice")?;
                require(self.takes(&step.operation, step.operands.len()), "a step has the wrong number of operands")?;
            }
            available(&defined, block.end.operands())?;
            for next in block.end.successors() {
                require(
                    dominators.rank[next.index()] > dominators.rank[id.index()] || dominators.dominates(next, id),
                    "a loop has two entries",
                )?;
                require(
                    matches!(block.end, End::Jump(..)) || predecessors[next.index()] == 1,
                    "an arm or an exit has another predecessor",
                )?;
            }
            let count = block.end.operands().len();
            let callee = block.end.callee().map(|callee| &self.functions[callee.index()]);
            require(
                callee.is_none_or(|callee| callee.blocks.first().is_some_and(|first| first.parameters.len() == count)),
                "a call has the wrong number of arguments",
            )?;
            let agrees = match &block.end {
                End::Jump(next, _) => function[*next].parameters.len() == count,
                End::Switch { .. } => block.end.successors().all(|next| function[next].parameters.is_empty()),
                End::Call { exits, .. } => callee.is_some_and(|callee| {
                    exits.iter().map(|&exit| function[exit].parameters.len() as u32).eq(callee.exits.iter().copied())
                }),
                End::TailCall(..) => callee.is_some_and(|callee| callee.exits == function.exits),
                End::TailApply(_) => count > 1 && function.exits == [1],
                End::Return { exit, .. } => function.exits.get(*exit as usize) == Some(&(count as u32)),
                End::Unreachable => true,
            };
            require(agrees, &format!("b{} ends with values that do not fit where they go", id.0))?;
        }
        Ok(())
    }

    fn takes(&self, operation: &Operation, count: usize) -> bool {
        match operation {
            Operation::Primitive(primitive) => primitive.parameters().len() == count,
            Operation::Make(tag) => count > 0 && tag.arity() == count && !tag.is_transparent(),
            Operation::Field(tag, index) => count == 1 && (*index as usize) < tag.arity(),
            Operation::Fill(..) => count == 2,
            Operation::Closure(code) => {
                self.functions[code.index()].exits == [1] && self.functions[code.index()].parameters().len() > count
            }
            Operation::Apply => count > 1,
            Operation::Global(_) => count == 0,
            Operation::Host(_) => true,
        }
    }
}
