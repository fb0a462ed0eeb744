//! One attempt at one copy of a function: its parameters, the blocks written so far, and its ways of returning.

use std::collections::BTreeMap;
use std::rc::Rc;

use heff_base::Activity;
use heff_ir::Place;
use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::defer::Origin;
use super::join::{Arrival, Meeting};
use super::machine::{Control, Path};
use super::shape::{Purpose, Shape, Token};
use super::value::{Kind, Stack, Static, Value, Values, erased};
use super::{Instance, PLAIN_EXIT, Specialiser, Style, Use, holes};

const MOST_EXITS: usize = 10;
/// Of the shape of one exit. That of a top-level value is paid for only once.
const LARGEST_EXIT: usize = 120;

pub struct Attempt<'s, 'a> {
    pub(super) whole: &'s mut Specialiser<'a>,
    pub id: FunctionId,
    pub function: Function,
    /// Where code is being added.
    pub block: BlockId,
    pub place: Place,
    /// For each block, those that dominate it, with itself on top.
    dominators: Vec<Stack<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
    /// What a branch has found each variable to be, and where.
    pub learnt: FxHashMap<Variable, Vec<(BlockId, Rc<Static<'a>>)>>,
    /// The top-level values that have been read, and where.
    pub fetched: FxHashMap<heff_ir::term::Global, Vec<(BlockId, Value<'a>)>>,
    /// The closed values that had to be built at run time, by their numbers, and where.
    pub built: FxHashMap<u32, Vec<(BlockId, Atom)>>,
    pub runnable: Vec<(BlockId, Place, Path<'a>, Control<'a>)>,
    pub waiting: BTreeMap<Meeting, Vec<Arrival<'a>>>,
    /// The closures that have been inlined.
    pub inlined: FxHashSet<u32>,
    /// Values with a larger serial were made by this attempt.
    pub first_serial: u32,
    /// Where each deferred computation comes from.
    pub origins: FxHashMap<u32, Origin>,
    /// The theory values among its arguments that hold something known only at run time, last first.
    given: Vec<Value<'a>>,
    continuations: usize,
    /// The oldest running copy that it relies on.
    pub oldest: u32,
    pub inlinings: u32,
}

/// The values among a call's arguments that an exit can give back by their position.
pub fn given<'a>(arguments: &[Value<'a>]) -> Vec<Value<'a>> {
    arguments.iter().rev().filter(|argument| argument.is_handler() && !argument.is_closed()).cloned().collect()
}

impl<'s, 'a> Attempt<'s, 'a> {
    /// Gives the function, and the oldest running copy that it relies on.
    pub(super) fn run(whole: &'s mut Specialiser<'a>, id: FunctionId) -> (Function, u32) {
        let Instance { code, ref key, .. } = whole.instances[id.index()];
        let ((purpose, tokens), definition) = (key.clone(), code.definition);
        let _activity = Activity::start("specialising", &definition.module, &definition.name);
        let name = if code.name.is_empty() || code.name == definition.name {
            definition.name.clone()
        } else {
            format!("{}_{}", definition.name, code.name)
        };
        let mut function =
            Function { module: definition.module.clone(), name, variables: vec![], exits: vec![], blocks: vec![] };
        let block = function.new_block(vec![]);
        let mut attempt = Attempt {
            first_serial: whole.heap.tick(),
            whole,
            id,
            function,
            block,
            place: definition.place,
            dominators: vec![Stack::default().pushed(block)],
            predecessors: vec![vec![]],
            learnt: FxHashMap::default(),
            fetched: FxHashMap::default(),
            built: FxHashMap::default(),
            runnable: vec![],
            waiting: BTreeMap::new(),
            inlined: FxHashSet::default(),
            origins: FxHashMap::default(),
            given: vec![],
            continuations: tokens.iter().filter(|token| matches!(token, Token::Continuation)).count(),
            oldest: u32::MAX,
            inlinings: 0,
        };
        let mut arguments = attempt.parameters(&tokens);
        let callee = arguments.remove(0);
        attempt.given = given(&arguments);
        let control = attempt.begin(purpose, callee, arguments);
        attempt.explore(control);
        attempt.finish(purpose)
    }

    pub(super) fn instance(&mut self) -> &mut Instance<'a> {
        &mut self.whole.instances[self.id.index()]
    }

    /// The parameters are the holes, and then the continuations that are closures.
    fn parameters(&mut self, tokens: &[Token<'a>]) -> Values<'a> {
        let (instance, function) = (&self.whole.instances[self.id.index()], &mut self.function);
        let (mut plain, mut closures, mut position) = (vec![], vec![], 0);
        let (values, nodes) = self.whole.heap.rebuild(tokens, &mut |token| {
            if token == Token::Hole {
                return Value::Atom(Atom::Variable(*plain.push_mut(function.new_variable(""))));
            }
            position += 1;
            match instance.is_symbolic(position - 1) {
                // Numbered from the last, which callers and callees are most likely to share.
                true => Value::Continuation((self.continuations - position) as u32),
                false => Value::Atom(Atom::Variable(*closures.push_mut(function.new_variable("next")))),
            }
        });
        function.blocks[0].parameters = [plain, closures].concat();
        let deferred = nodes.iter().enumerate().filter(|(_, node)| node.kind == Kind::Deferred);
        self.origins.extend(deferred.map(|(position, node)| (node.serial, Origin::Argument(position))));
        values
    }

    fn finish(mut self, purpose: Use) -> (Function, u32) {
        let exits: Vec<_> = self.instance().exits.iter().copied().collect();
        if purpose == Use::Initialiser && exits.len() != 1 {
            self.whole.coarsen(self.id, Style::Plain);
        }
        for block in &mut self.function.blocks {
            if let End::Return { exit, .. } = &mut block.end {
                *exit = exits.partition_point(|other| other < exit) as u32;
            }
        }
        self.function.exits = exits.iter().map(|&exit| holes(&self.whole.exits[exit as usize].1) as u32).collect();
        (self.function, self.oldest)
    }

    pub fn emit(&mut self, operation: Operation, operands: Vec<Atom>, name: &str) -> Atom {
        let result = self.function.new_variable(name);
        self.function[self.block].steps.push(Step { result, operation, operands, place: self.place });
        Atom::Variable(result)
    }

    /// Gives a variable the name of the first source variable that stands for it.
    pub fn name(&mut self, value: &Value, name: &str) {
        if let Value::Atom(Atom::Variable(variable)) = value
            && self.function.variables[variable.index()].is_empty()
        {
            self.function.variables[variable.index()].push_str(name);
        }
    }

    pub fn end(&mut self, end: End) {
        let block = &mut self.function[self.block];
        (block.end, block.place) = (end, self.place);
    }

    pub fn new_block(&mut self, parameters: Vec<Variable>, predecessors: Vec<BlockId>) -> BlockId {
        let block = self.function.new_block(parameters);
        let above = predecessors
            .iter()
            .map(|earlier| self.dominators[earlier.index()].clone())
            .reduce(|one, other| one.common(&other));
        self.dominators.push(above.unwrap_or_default().pushed(block));
        self.predecessors.push(predecessors);
        block
    }

    /// Of things that were each made in some block, one that every path to here has made.
    pub fn available<'t, T>(&self, made: &'t [(BlockId, T)]) -> Option<&'t T> {
        let dominates = |earlier: BlockId| {
            self.dominators[self.block.index()].truncated(self.dominators[earlier.index()].len()).top()
                == Some(&earlier)
        };
        made.iter().rev().take(16).find(|(block, _)| dominates(*block)).map(|(_, thing)| thing)
    }

    /// Whether some path to here passes through one of these blocks.
    pub fn may_follow(&self, earlier: &[(BlockId, Atom)]) -> bool {
        let Some(first) = earlier.iter().map(|(block, _)| *block).min() else { return false };
        let (mut work, mut seen) = (vec![self.block], FxHashSet::default());
        while let Some(block) = work.pop() {
            if earlier.iter().any(|(other, _)| *other == block) {
                return true;
            }
            work.extend(
                self.predecessors[block.index()].iter().filter(|&&before| before >= first && seen.insert(before)),
            );
        }
        false
    }

    /// Notes that a continuation is needed as a value. The attempt goes on, to find what else is wrong with it.
    pub fn capture(&mut self, number: u32) -> Value<'a> {
        let position = self.continuations - 1 - number as usize;
        let instance = self.instance();
        instance.captured.insert(position);
        instance.failed = true;
        erased()
    }

    /// Returns to a continuation, or else to the caller.
    pub fn leave(&mut self, continuation: Option<u32>, values: &[Value<'a>]) {
        let Instance { style, key: (purpose, _), .. } = *self.instance();
        if purpose == Use::Probe {
            return self.end_probe(values);
        }
        let is_initialiser = purpose == Use::Initialiser;
        let mut shape = Shape::new(Purpose::Exit {
            with_data: style == Style::Shaped,
            with_code: continuation.is_some() || is_initialiser,
        });
        for value in values {
            match self.given.iter().position(|given| given.is_same(value)) {
                // A value that nothing looks at must not make an exit of its own.
                _ if style >= Style::Plain || (continuation.is_none() && matches!(value, Value::Atom(_))) => {
                    shape.add_hole(value)
                }
                Some(position) => shape.tokens.push(Token::Given(position as u32)),
                None => shape.add(&mut self.whole.heap, value),
            }
        }
        let is_large = shape.tokens.len() > if is_initialiser { 50 * LARGEST_EXIT } else { LARGEST_EXIT };
        let exit = if style >= Style::Plain {
            PLAIN_EXIT
        } else {
            self.whole.exit_number((continuation, shape.tokens.into()))
        };
        self.instance().exits.insert(exit);
        if is_large || self.instance().exits.len() > MOST_EXITS {
            self.instance().exits.remove(&exit);
            if !self.instance().failed {
                self.whole.coarsen(self.id, if style == Style::Shaped { Style::Coarse } else { Style::Plain });
            }
        }
        let values = self.build_all(&shape.holes);
        self.end(End::Return { exit, values });
    }
}
