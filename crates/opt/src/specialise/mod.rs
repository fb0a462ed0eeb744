//! The specialiser: a memoising partial evaluator from terms to first-order code.
//!
//! It runs a program with what is known before run time, and writes down what is left. Three ideas make effects free,
//! with no knowledge of any one effect:
//!
//! - A function is copied for the *shape* of all of its arguments, the handlers after its own parameters among them.
//! - A continuation is no part of that shape. Calling it last becomes one of the copy's ways of *returning*, and the
//!   caller goes on from there with the continuation that it knows.
//! - Making a computation is *deferred* until it is run, when its handlers are known.
//!
//! Each of these is assumed, and withdrawn where it proves wrong: the copy is then attempted again.

mod attempt;
mod build;
mod call;
mod code;
mod defer;
mod guess;
mod join;
mod machine;
mod prepare;
mod shape;
mod value;
pub mod witness;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use heff_ir::flat::{Atom, Constant, ConstantId, Function, FunctionId, GlobalId, Operation, Program};
use heff_ir::term::{Definitions, Global};
use rustc_hash::{FxHashMap, FxHashSet};

use self::attempt::Attempt;
use self::code::Lambda;
use self::defer::Remedy;
use self::prepare::Preparer;
use self::shape::{Heap, Measure, Token};
use self::value::Static;
use self::witness::{Recorder, Witness};
use crate::Root;
use crate::passes::inline::size;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// A direct call, which may return in any way.
    Call,
    /// The code of a closure or of a root, which returns one whole value.
    Entry,
    /// Computes a top-level value.
    Initialiser,
    /// The code of a closure that ignores its argument, and makes a computation.
    Maker,
    /// Is never called. It shows whether making a computation is cheap.
    Probe,
}

/// What a copy is made for: the function and then its arguments.
type Key<'a> = (Use, Rc<[Token<'a>]>);

/// A way of returning: to this continuation or else to the caller, with values of this shape.
type Exit<'a> = (Option<u32>, Rc<[Token<'a>]>);

/// How many copies even the smallest program may have, and how many blocks and steps in them.
const FREE_COPIES: usize = 2_000;
const FREE_CODE: usize = 10_000;

/// The exit that gives the caller one whole value.
const PLAIN_EXIT: u32 = 0;

/// How a copy returns, from the most that can be assumed to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    /// Small data is returned in parts.
    Shaped,
    /// Data is returned whole.
    Coarse,
    /// Continuations are closures too.
    Plain,
    /// As `Plain`, and it may end by calling an unknown function. So must whatever ends by calling it.
    Open,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Fresh,
    /// Numbered in the order of starting.
    Running(u32),
    /// Finished, on what was known of the running copy with this number.
    Provisional(u32),
    Finished,
    /// Its callers must give it less: see `Instance::refused`.
    Refused,
}

/// A copy of a function, and what its attempts have shown.
struct Instance<'a> {
    key: Key<'a>,
    code: &'a Lambda<'a>,
    measure: Measure,
    /// The copy that first asked for it.
    parent: Option<FunctionId>,
    progress: Progress,
    style: Style,
    /// How many of its continuations, from the first, are labels that a loop has captured.
    labels: usize,
    /// The positions of the continuations that must be closures.
    captured: BTreeSet<usize>,
    /// The sites at which making a computation cannot be deferred.
    remedies: FxHashMap<u64, Remedy>,
    /// The nodes of its key that are deferred and cannot be.
    refused: BTreeMap<usize, Remedy>,
    /// What a probe has found.
    is_costly: bool,
    attempts: u32,
    /// Sorted, so that copies that can return in the same ways number them alike.
    exits: BTreeSet<u32>,
    /// The fewest exits that a recursive call has seen in this attempt.
    exits_seen: usize,
    /// Whether what it assumed has been withdrawn during this attempt.
    failed: bool,
    function: Option<Function>,
    /// For an initialiser that leaves work to run time, where its results are kept.
    storage: Option<GlobalId>,
}

struct Specialiser<'a> {
    preparer: Preparer<'a>,
    heap: Heap<'a>,
    functions: FxHashMap<Global, Rc<Static<'a>>>,
    /// The top-level computations that only a root mentions, once. No run shares their work.
    run_once: FxHashSet<Global>,
    instances: Vec<Instance<'a>>,
    by_key: FxHashMap<Key<'a>, FunctionId>,
    /// How many copies each lambda has.
    copies: FxHashMap<u32, u32>,
    exits: Vec<Exit<'a>>,
    exit_numbers: FxHashMap<Exit<'a>, u32>,
    constants: Vec<Constant>,
    constant_numbers: FxHashMap<Constant, ConstantId>,
    /// The run-time form of each closed value that has one.
    built: FxHashMap<u32, Atom>,
    /// For each closed world, the closed handlers that have been seen with it, and whether each may be guessed.
    handlers: FxHashMap<u32, BTreeMap<u32, bool>>,
    globals: Vec<FunctionId>,
    provisional: Vec<FunctionId>,
    /// The blocks and steps of all copies so far.
    written: usize,
    started: u32,
    /// Whether a provisional copy has relied on something that has since changed.
    stale: bool,
    recorder: Option<Recorder<'a>>,
}

/// The program, and for each function whether it is a loop that belongs inside its callers.
pub fn specialise(
    definitions: &dyn Definitions,
    roots: &[Root],
    witness: Option<&dyn Witness>,
) -> (Program, Vec<bool>) {
    let arena = typed_arena::Arena::new();
    let mut this = Specialiser {
        preparer: Preparer::new(definitions, &arena),
        heap: Heap::default(),
        functions: FxHashMap::default(),
        run_once: FxHashSet::default(),
        instances: vec![],
        by_key: FxHashMap::default(),
        copies: FxHashMap::default(),
        exits: vec![],
        exit_numbers: FxHashMap::default(),
        constants: vec![],
        constant_numbers: FxHashMap::default(),
        built: FxHashMap::default(),
        handlers: FxHashMap::default(),
        globals: vec![],
        provisional: vec![],
        written: 0,
        started: 0,
        stale: false,
        recorder: witness.map(Recorder::new),
    };
    this.exit_number((None, [Token::Hole].into()));
    let runners: Vec<_> =
        roots.iter().filter_map(|root| if let Root::Run(global) = root { Some(*global) } else { None }).collect();
    let roots: Vec<_> = roots.iter().map(|root| this.root(root)).collect();
    this.run_once = this.preparer.only_run_by(&runners);
    this.complete(&roots);
    let loops = this.instances.iter().map(|instance| instance.labels > 0).collect();
    let functions = this.instances.into_iter().map(|instance| instance.function.unwrap_or_default()).collect();
    (Program { functions, globals: this.globals, constants: this.constants, roots, ..Program::default() }, loops)
}

impl<'a> Specialiser<'a> {
    fn root(&mut self, root: &Root) -> FunctionId {
        let (global, arguments) = match *root {
            Root::Run(global) => (global, vec![Token::Erased]),
            Root::Call(global, count) => (global, vec![Token::Hole; count]),
        };
        let code = self.preparer.get(global).code;
        self.instance((Use::Entry, [vec![Token::Global(global)], arguments].concat().into()), code, None)
    }

    /// Whether the copies are so many or so large, for the size of the program, that they must be going through the
    /// combinations of its handlers. From then on nothing is guessed, and new copies are made for as little as will do.
    fn is_spent(&self) -> bool {
        let size = self.preparer.size();
        self.instances.len() > FREE_COPIES + 2 * size || self.written > FREE_CODE + 12 * size
    }

    /// Makes the code of every closure and global that can be reached.
    fn complete(&mut self, roots: &[FunctionId]) {
        let (mut work, mut seen, mut seen_constants) = (roots.to_vec(), FxHashSet::default(), FxHashSet::default());
        while let Some(id) = work.pop() {
            if !seen.insert(id) {
                continue;
            }
            self.instantiate(id);
            let Some(function) = &self.instances[id.index()].function else { continue };
            let mut atoms = vec![];
            for block in &function.blocks {
                work.extend(block.end.callee());
                atoms.extend(block.operands().filter(|atom| matches!(atom, Atom::Constant(_))));
                work.extend(block.steps.iter().filter_map(|step| match step.operation {
                    Operation::Closure(code) => Some(code),
                    Operation::Global(global) => Some(self.globals[global.index()]),
                    _ => None,
                }));
            }
            while let Some(atom) = atoms.pop() {
                match *atom {
                    Atom::Constant(constant) if seen_constants.insert(constant) => {
                        match &self.constants[constant.index()] {
                            Constant::Cell(_, fields) => atoms.extend(fields),
                            Constant::Closure(code) => work.push(*code),
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn instance(&mut self, key: Key<'a>, code: &'a Lambda<'a>, parent: Option<FunctionId>) -> FunctionId {
        if let Some(&id) = self.by_key.get(&key) {
            return id;
        }
        let id = FunctionId(self.instances.len() as u32);
        *self.copies.entry(code.id).or_default() += u32::from(matches!(key.0, Use::Call | Use::Entry));
        self.by_key.insert(key.clone(), id);
        self.instances.push(Instance {
            measure: self.heap.measure(&key.1),
            style: if matches!(key.0, Use::Entry | Use::Maker) { Style::Open } else { Style::Shaped },
            key,
            code,
            parent,
            progress: Progress::Fresh,
            labels: 0,
            captured: BTreeSet::new(),
            remedies: FxHashMap::default(),
            refused: BTreeMap::new(),
            is_costly: false,
            attempts: 0,
            exits: BTreeSet::new(),
            exits_seen: usize::MAX,
            failed: false,
            function: None,
            storage: None,
        });
        id
    }

    /// Makes a copy unless it has been made or is being made. Gives the oldest running copy that it relies on.
    ///
    /// A recursive call sees only the exits found so far. So the copies in a cycle stay provisional, and the first of
    /// them is attempted again until the exits of all are stable.
    fn instantiate(&mut self, id: FunctionId) -> u32 {
        let instance = &mut self.instances[id.index()];
        match instance.progress {
            Progress::Fresh => {}
            Progress::Running(number) => {
                instance.exits_seen = instance.exits_seen.min(instance.exits.len());
                return number;
            }
            Progress::Provisional(oldest) => return oldest,
            Progress::Finished | Progress::Refused => return u32::MAX,
        }
        self.started += 1;
        let (number, mark, was_stale) = (self.started, self.provisional.len(), self.stale);
        loop {
            let instance = &mut self.instances[id.index()];
            (instance.progress, instance.exits_seen, instance.failed, self.stale) =
                (Progress::Running(number), usize::MAX, false, false);
            if instance.style >= Style::Plain {
                instance.exits = [PLAIN_EXIT].into();
            }
            self.recorder.iter_mut().for_each(|recorder| recorder.begin(id));
            let (function, oldest) = Attempt::run(self, id);
            let instance = &mut self.instances[id.index()];
            self.stale |= instance.exits_seen < instance.exits.len();
            let failed = instance.failed;
            if !failed && (oldest < number || !self.stale) {
                self.written += size(&function);
                instance.function = Some(function);
                self.stale |= was_stale;
                if oldest < number {
                    instance.progress = Progress::Provisional(oldest);
                    self.provisional.push(id);
                    return oldest;
                }
                self.provisional
                    .drain(mark..)
                    .chain([id])
                    .for_each(|member| self.instances[member.index()].progress = Progress::Finished);
                return u32::MAX;
            }
            instance.attempts += u32::from(failed);
            let is_refused =
                !instance.refused.is_empty() || (0..instance.labels).any(|label| !instance.is_symbolic(label));
            for member in self.provisional.drain(mark..).chain([id]) {
                let member = &mut self.instances[member.index()];
                self.written -= member.function.take().map_or(0, |function| size(&function));
                (member.progress, member.storage) = (Progress::Fresh, None);
                if failed {
                    member.exits.clear();
                }
            }
            if is_refused {
                (self.instances[id.index()].progress, self.stale) = (Progress::Refused, was_stale);
                return u32::MAX;
            }
        }
    }

    /// Withdraws what a copy has assumed about how it returns.
    fn coarsen(&mut self, id: FunctionId, style: Style) {
        let instance = &mut self.instances[id.index()];
        if instance.style < style {
            (instance.style, instance.failed) = (style, true);
            if let Progress::Provisional(_) = instance.progress {
                instance.exits.clear();
                self.stale = true;
            }
        }
    }

    fn exit_number(&mut self, exit: Exit<'a>) -> u32 {
        *self.exit_numbers.entry(exit).or_insert_with_key(|exit| {
            self.exits.push(exit.clone());
            self.exits.len() as u32 - 1
        })
    }

    fn constant(&mut self, constant: Constant) -> Atom {
        Atom::Constant(*self.constant_numbers.entry(constant).or_insert_with_key(|constant| {
            self.constants.push(constant.clone());
            ConstantId(self.constants.len() as u32 - 1)
        }))
    }
}

impl Instance<'_> {
    /// Whether the continuation at this position is left to the caller.
    fn is_symbolic(&self, position: usize) -> bool {
        self.style < Style::Plain && !self.captured.contains(&position)
    }
}

fn holes(tokens: &[Token]) -> usize {
    tokens.iter().filter(|token| matches!(token, Token::Hole)).count()
}
