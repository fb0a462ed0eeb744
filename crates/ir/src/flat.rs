//! First-order code: functions made of blocks with parameters, in which each variable is assigned once.
//!
//! Invariants, which the verifier checks:
//! - A variable's definition dominates its uses. Every block is reachable, and the graph is reducible.
//! - Block 0 takes the function's parameters and has no predecessor.
//! - A block that a `Switch` or a `Call` leads to has no other predecessor.
//! - A function that is the code of a closure or of a global, or that has a `TailApply`, has `exits == [1]`.
//! - A `TailCall` goes to a function with the same `exits`.
//!
//! A function's tail calls to itself are jumps, and functions that tail-call each other in a cycle are merged into
//! one. So only a `TailApply`, and a `TailCall` that can lead to one, must really take no stack.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::term::Test;
use crate::{Host, Literal, Place, Primitive, Tag};

macro_rules! index {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index! {
    /// An index into [`Program::functions`].
    FunctionId
    /// An index into [`Program::globals`].
    GlobalId
    /// An index into [`Program::constants`].
    ConstantId
    /// An index into [`Function::blocks`].
    BlockId
    /// An index into [`Function::variables`].
    Variable
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// For each top-level value that needs computing, a function of no parameters. It runs at the first use.
    pub globals: Vec<FunctionId>,
    /// A constant mentions only earlier ones.
    pub constants: Vec<Constant>,
    /// What the outside calls, each with `exits == [1]`. A program has one, of no parameters.
    pub roots: Vec<FunctionId>,
    /// The modules whose types no provider can name, so that a back end may lay them out as it likes.
    pub private_modules: BTreeSet<String>,
}

/// Data that is built before the program starts and never freed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A tag with fields, none of them a variable.
    Cell(Tag, Vec<Atom>),
    /// A closure that captures nothing.
    Closure(FunctionId),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The module whose source it comes from.
    pub module: String,
    /// The source name. Copies of one function share it.
    pub name: String,
    /// The source name of each variable, or an empty one. Some variables are unused.
    pub variables: Vec<String>,
    /// For each way of returning, how many values it gives. A function that never returns may have none.
    pub exits: Vec<u32>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub parameters: Vec<Variable>,
    pub steps: Vec<Step>,
    pub end: End,
    /// The source of `end`.
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Variable(Variable),
    /// [`Literal::Erased`] may stand where a value of any type is passed but never used.
    Literal(Literal),
    /// A tag with no fields.
    Tag(Tag),
    Constant(ConstantId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub result: Variable,
    pub operation: Operation,
    pub operands: Vec<Atom>,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Primitive(Primitive),
    /// A new cell with the operands as its one or more fields.
    Make(Tag),
    /// A field of the operand, which is known to have this tag. The fields that an arm uses are read at its start.
    Field(Tag, u32),
    /// Stores the second operand in this field of the first, and gives nothing useful.
    ///
    /// It builds a structure front to back. The first operand is a cell that `Make` gave with [`Literal::Erased`] in
    /// that field, and nothing has read the field yet. The cell may have other references.
    Fill(Tag, u32),
    /// A closure that captures the operands, which are the function's first parameters. One or more remain.
    Closure(FunctionId),
    /// Applies the first operand, a closure, to the rest. There may be fewer or more than it takes.
    Apply,
    Global(GlobalId),
    Host(Arc<Host>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Jump(BlockId, Vec<Atom>),
    /// The arms test tags of one family, or integers. With no default, no other value can occur.
    Switch {
        subject: Atom,
        arms: Vec<(Test, BlockId)>,
        default: Option<BlockId>,
    },
    /// Calls a function, and goes on at the block for the exit it takes, whose parameters get the values.
    Call {
        function: FunctionId,
        arguments: Vec<Atom>,
        exits: Vec<BlockId>,
    },
    TailCall(FunctionId, Vec<Atom>),
    /// As [`Operation::Apply`], in tail position.
    TailApply(Vec<Atom>),
    Return {
        exit: u32,
        values: Vec<Atom>,
    },
    /// Control never gets here, as after a failure.
    Unreachable,
}

impl Atom {
    pub fn variable(&self) -> Option<Variable> {
        if let Atom::Variable(variable) = self { Some(*variable) } else { None }
    }
}

impl Program {
    /// For each function, how many have its module and its name. They are the copies of one.
    pub fn copy_counts(&self) -> Vec<usize> {
        let names = || self.functions.iter().map(|function| (&function.module, &function.name));
        let mut counts: HashMap<_, usize> = HashMap::new();
        names().for_each(|name| *counts.entry(name).or_default() += 1);
        names().map(|name| counts[&name]).collect()
    }

    /// The code of each closure that is a constant.
    pub fn constant_closures(&self) -> impl Iterator<Item = FunctionId> {
        self.constants.iter().filter_map(|constant| match constant {
            Constant::Closure(code) => Some(*code),
            Constant::Cell(..) => None,
        })
    }
}

impl Function {
    pub fn parameters(&self) -> &[Variable] {
        &self.blocks[0].parameters
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.blocks.iter().flat_map(|block| &block.steps)
    }

    /// The function of each direct call.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.blocks.iter().filter_map(|block| block.end.callee())
    }

    /// The code of each closure that it makes, and how many values that captures.
    pub fn closures(&self) -> impl Iterator<Item = (FunctionId, usize)> {
        self.steps().filter_map(|step| match step.operation {
            Operation::Closure(code) => Some((code, step.operands.len())),
            _ => None,
        })
    }

    pub fn new_variable(&mut self, name: &str) -> Variable {
        self.variables.push(name.into());
        Variable(self.variables.len() as u32 - 1)
    }

    /// Adds a block that ends in [`End::Unreachable`].
    pub fn new_block(&mut self, parameters: Vec<Variable>) -> BlockId {
        self.blocks.push(Block { parameters, steps: vec![], end: End::Unreachable, place: Place::default() });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// The reachable blocks, each before its successors except along the edges that close a loop.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut stack = vec![(BlockId(0), false)];
        while let Some((block, finished)) = stack.pop() {
            if finished {
                order.push(block);
            } else if !std::mem::replace(&mut seen[block.index()], true) {
                stack.push((block, true));
                stack.extend(self[block].end.successors().map(|next| (next, false)));
            }
        }
        order.reverse();
        order
    }
}

impl std::ops::Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl std::ops::IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}

impl Step {
    pub fn is_tick(&self) -> bool {
        matches!(&self.operation, Operation::Host(host) if host.is_tick())
    }
}

impl Block {
    /// Its parameters, and the results of its steps.
    pub fn defined(&self) -> impl Iterator<Item = Variable> {
        self.parameters.iter().copied().chain(self.steps.iter().map(|step| step.result))
    }

    /// Those of its steps and then of its end.
    pub fn operands(&self) -> impl Iterator<Item = &Atom> {
        self.steps.iter().flat_map(|step| &step.operands).chain(self.end.operands())
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Atom> {
        self.steps.iter_mut().flat_map(|step| &mut step.operands).chain(self.end.operands_mut())
    }

    /// Visits each variable that it defines, and then each that it uses.
    pub fn for_each_variable_mut(&mut self, mut visit: impl FnMut(&mut Variable)) {
        self.parameters.iter_mut().chain(self.steps.iter_mut().map(|step| &mut step.result)).for_each(&mut visit);
        for atom in self.operands_mut() {
            if let Atom::Variable(variable) = atom {
                visit(variable);
            }
        }
    }
}

impl End {
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + '_ {
        let (arms, rest): (&[(Test, BlockId)], &[BlockId]) = match self {
            End::Jump(target, _) => (&[], std::slice::from_ref(target)),
            End::Switch { arms, default, .. } => (arms, default.as_slice()),
            End::Call { exits, .. } => (&[], exits),
            _ => (&[], &[]),
        };
        arms.iter().map(|(_, block)| *block).chain(rest.iter().copied())
    }

    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let (arms, rest): (&mut [(Test, BlockId)], &mut [BlockId]) = match self {
            End::Jump(target, _) => (&mut [], std::slice::from_mut(target)),
            End::Switch { arms, default, .. } => (arms, default.as_mut_slice()),
            End::Call { exits, .. } => (&mut [], exits),
            _ => (&mut [], &mut []),
        };
        arms.iter_mut().map(|(_, block)| block).chain(rest)
    }

    pub fn operands(&self) -> &[Atom] {
        match self {
            End::Switch { subject, .. } => std::slice::from_ref(subject),
            End::Jump(_, atoms) | End::TailCall(_, atoms) | End::TailApply(atoms) => atoms,
            End::Call { arguments: atoms, .. } | End::Return { values: atoms, .. } => atoms,
            End::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Atom] {
        match self {
            End::Switch { subject, .. } => std::slice::from_mut(subject),
            End::Jump(_, atoms) | End::TailCall(_, atoms) | End::TailApply(atoms) => atoms,
            End::Call { arguments: atoms, .. } | End::Return { values: atoms, .. } => atoms,
            End::Unreachable => &mut [],
        }
    }

    /// The function that it calls directly.
    pub fn callee(&self) -> Option<FunctionId> {
        match self {
            End::Call { function, .. } | End::TailCall(function, _) => Some(*function),
            _ => None,
        }
    }
}
