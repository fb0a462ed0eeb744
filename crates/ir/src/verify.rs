//! Checks the invariants of first-order code, which [`crate::flat`] lists.

use crate::flat::{Atom, BlockId, Constant, End, Function, FunctionId, Operation, Program};

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

/// The tree of dominators (after Cooper, Harvey and Kennedy), for a graph that is reducible.
struct Dominators {
    /// Each block's place in reverse postorder.
    rank: Vec<usize>,
    /// When a walk of the tree enters and leaves each block.
    span: Vec<(usize, usize)>,
}

impl Dominators {
    fn new(function: &Function, order: &[BlockId]) -> Dominators {
        let mut rank = vec![usize::MAX; function.blocks.len()];
        order.iter().enumerate().for_each(|(position, block)| rank[block.index()] = position);
        let mut parent = vec![usize::MAX; order.len()];
        for (position, &block) in order.iter().enumerate() {
            for next in function[block].end.successors().map(|next| rank[next.index()]).filter(|&next| next > position)
            {
                let (mut one, mut other) = (position, parent[next].min(position));
                while one != other {
                    (one, other) = (parent[one.max(other)], one.min(other));
                }
                parent[next] = one;
            }
        }
        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|position| sizes[parent[position]] += sizes[position]);
        let (mut span, mut free) = (vec![(0, order.len()); order.len()], vec![1; order.len()]);
        for position in 1..order.len() {
            let start = free[parent[position]];
            (span[position], free[position], free[parent[position]]) =
                ((start, start + sizes[position]), start + 1, start + sizes[position]);
        }
        Dominators { rank, span }
    }

    fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (above, below) = (self.span[self.rank[above.index()]], self.span[self.rank[below.index()]]);
        above.0 <= below.0 && below.1 <= above.1
    }
}

impl Program {
    /// Gives the first fault that it finds.
    pub fn verify(&self) -> Result<(), String> {
        let gives_one = |id: &FunctionId| self.functions[id.index()].exits == [1];
        let closures = self
            .constants
            .iter()
            .filter_map(|constant| if let Constant::Closure(code) = constant { Some(code) } else { None });
        require(
            self.globals.iter().chain(&self.roots).chain(closures).all(gives_one),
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
