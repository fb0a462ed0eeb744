//! What is passed to what, through a whole program.

use heff_ir::flat::{Atom, End, Function, FunctionId, Operation, Program, Step, Variable};
use heff_ir::{Primitive, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::Calls;

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Variable(FunctionId, Variable),
    /// An exit, and a position among its values.
    Result(FunctionId, usize, usize),
}

pub type Holders = FxHashSet<Holder>;

#[derive(Default)]
pub struct Flow<'a> {
    /// Each holder that a jump, a call or a return passes on, and where to.
    pub moves: Vec<(Holder, Holder)>,
    /// Likewise each atom that is no variable.
    pub constants: Vec<(&'a Atom, Holder)>,
    /// The parameters of functions with unknown callers, and the results of unknown functions.
    pub open: Vec<Holder>,
    /// Each step, with its function.
    pub steps: Vec<(FunctionId, &'a Step)>,
}

pub fn holder(function: FunctionId, atom: &Atom) -> Option<Holder> {
    Some(Holder::Variable(function, atom.variable()?))
}

pub fn simple(step: &Step) -> Option<Simple> {
    if let Operation::Primitive(Primitive::Simple(simple)) = step.operation { Some(simple) } else { None }
}

pub fn functions(program: &Program) -> impl Iterator<Item = (FunctionId, &Function)> {
    (0..).map(FunctionId).zip(&program.functions)
}

/// Where an end puts its operand at this position.
pub fn receiver(program: &Program, id: FunctionId, end: &End, position: usize) -> Option<Holder> {
    let function = |id: FunctionId| &program.functions[id.index()];
    match *end {
        End::Jump(target, _) => Some(Holder::Variable(id, function(id)[target].parameters[position])),
        End::Return { exit, .. } => Some(Holder::Result(id, exit as usize, position)),
        _ => end.callee().map(|callee| Holder::Variable(callee, function(callee).parameters()[position])),
    }
}

/// All that can be reached from the first holders along the edges, through those that pass the test.
pub fn reach(
    first: impl IntoIterator<Item = Holder>,
    edges: impl IntoIterator<Item = (Holder, Holder)>,
    test: impl Fn(Holder) -> bool,
) -> Holders {
    let mut next: FxHashMap<Holder, Vec<Holder>> = FxHashMap::default();
    edges.into_iter().for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut pending, mut seen, mut found) = (Vec::from_iter(first), Holders::default(), Holders::default());
    while let Some(holder) = pending.pop() {
        if seen.insert(holder) && test(holder) {
            found.insert(holder);
            pending.extend(next.remove(&holder).unwrap_or_default());
        }
    }
    found
}

impl<'a> Flow<'a> {
    pub fn new(program: &'a Program, calls: &Calls) -> Flow<'a> {
        let mut flow = Flow::default();
        for (id, function) in functions(program) {
            flow.steps.extend(function.steps().map(|step| (id, step)));
            function.blocks.iter().for_each(|block| flow.add(program, calls, id, &block.end));
        }
        let made = program.functions.iter().flat_map(Function::closures).map(|(code, _)| code);
        for id in program.constant_closures().chain(made).chain(program.roots.iter().copied()) {
            flow.open.extend(program.functions[id.index()].parameters().iter().map(|&own| Holder::Variable(id, own)));
        }
        flow
    }

    fn add(&mut self, program: &Program, calls: &Calls, id: FunctionId, end: &'a End) {
        for (position, atom) in end.operands().iter().enumerate() {
            match (holder(id, atom), receiver(program, id, end, position)) {
                (Some(from), Some(to)) => self.moves.push((from, to)),
                (None, Some(to)) => self.constants.push((atom, to)),
                (_, None) => {}
            }
        }
        let Some(callee) = end.callee() else { return };
        for (exit, &count) in program.functions[callee.index()].exits.iter().enumerate() {
            for position in 0..count as usize {
                let to = match end {
                    End::Call { exits, .. } => {
                        Holder::Variable(id, program.functions[id.index()][exits[exit]].parameters[position])
                    }
                    _ => Holder::Result(id, exit, position),
                };
                self.moves.push((Holder::Result(callee, exit, position), to));
                self.open.extend(calls.manners[callee.index()].bounces.then_some(to));
            }
        }
    }

    /// The moves, each from its receiver.
    pub fn backward(&self) -> impl Iterator<Item = (Holder, Holder)> {
        self.moves.iter().map(|&(from, to)| (to, from))
    }
}
