//! How each variable and result is held.
//!
//! Where a variable's uses fix its type, they decide. Otherwise it is held as the join of all that flows into it,
//! found for the whole program from the bottom up.

use std::collections::BTreeSet;

use heff_ir::flat::{Atom, Block, BlockId, End, Function, Operation, Program, Step, Variable};
use heff_ir::term::Test;
use heff_ir::{Literal, Precision, Primitive, Representation, Simple, Width};

use crate::convention::{Convention, callers};
use crate::flow::passed;
use crate::hot::simple;
use crate::range::{self, Range};
use crate::usage::Usage;

/// A type that C has. A rune is a signed 32-bit integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Fixed(Width),
    Float(Precision),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A word that may point to an object, and so is counted.
    Value,
    /// A word that never does.
    Immediate(Range),
    Number(Number),
}

pub struct Layout {
    pub variables: Vec<Storage>,
    pub usages: Vec<Usage>,
    /// For each exit, its values.
    pub results: Vec<Vec<Storage>>,
}

impl Number {
    pub const RUNE: Number = Number::Fixed(Width { signed: true, bits: 32 });

    pub fn of(representation: Representation) -> Option<Number> {
        match representation {
            Representation::Rune => Some(Number::RUNE),
            Representation::Fixed(width) => Some(Number::Fixed(width)),
            Representation::Float(precision) => Some(Number::Float(precision)),
            _ => None,
        }
    }

    /// Whether it has 64 bits, so that boxing it may allocate.
    pub fn is_wide(self) -> bool {
        matches!(self, Number::Fixed(Width { bits: 64, .. }) | Number::Float(Precision::Double))
    }
}

impl Storage {
    const ERASED: Storage = Storage::Immediate(Range { low: 0, high: 0 });

    pub fn range(self) -> Option<Range> {
        if let Storage::Immediate(range) = self { Some(range) } else { None }
    }

    /// Whether making a value of it may allocate.
    pub fn is_wide(self) -> bool {
        matches!(self, Storage::Number(number) if number.is_wide())
    }

    fn join(self, other: Storage) -> Storage {
        match (self, other) {
            (Storage::Immediate(a), Storage::Immediate(b)) => Storage::Immediate(a.join(b)),
            _ if self == other => self,
            _ => Storage::Value,
        }
    }

    fn of_range(range: Option<Range>) -> Storage {
        range.map_or(Storage::Value, Storage::Immediate)
    }

    /// Of an atom that is no variable. An erased value fits in anything.
    pub fn of_constant(atom: &Atom) -> Option<Storage> {
        Some(match atom {
            Atom::Literal(Literal::Erased) => return None,
            Atom::Literal(Literal::Int(value)) => Storage::of_range(Range::new((*value).into(), (*value).into())),
            Atom::Literal(Literal::Fixed(width, _)) => Storage::Number(Number::Fixed(*width)),
            Atom::Literal(Literal::Float(precision, _)) => Storage::Number(Number::Float(*precision)),
            Atom::Literal(Literal::Rune(_)) => Storage::Number(Number::RUNE),
            Atom::Tag(_) => Storage::Immediate(Range::TAG),
            _ => Storage::Value,
        })
    }
}

impl Layout {
    pub fn of(&self, atom: &Atom) -> Storage {
        match atom {
            Atom::Variable(variable) => self.variables[variable.index()],
            _ => Storage::of_constant(atom).unwrap_or(Storage::ERASED),
        }
    }

    pub fn is_counted(&self, variable: Variable) -> bool {
        self.variables[variable.index()] == Storage::Value
    }
}

/// What is known so far about one variable or result.
#[derive(Clone, Copy, Default)]
struct Slot {
    storage: Option<Storage>,
    fixed: bool,
    changes: u8,
}

impl Slot {
    fn fixed(storage: Storage) -> Slot {
        Slot { storage: Some(storage), fixed: true, changes: 0 }
    }

    /// Says whether it changed.
    fn admit(&mut self, incoming: Option<Storage>) -> bool {
        let Some(incoming) = incoming.filter(|_| !self.fixed) else { return false };
        let joined = self.storage.map_or(incoming, |storage| storage.join(incoming));
        self.storage.replace(joined) != Some(joined)
    }

    /// As [`Slot::admit`], where a cycle may close.
    fn admit_widening(&mut self, incoming: Option<Storage>) -> bool {
        let before = self.storage.and_then(Storage::range);
        if !self.admit(incoming) {
            return false;
        }
        self.changes = self.changes.saturating_add(1);
        if let (3.., Some(before), Some(Storage::Immediate(range))) = (self.changes, before, self.storage) {
            self.storage = Some(Storage::of_range(range.widen(before)));
        }
        true
    }
}

/// Older facts are forgotten, so that a long chain of tests takes linear time.
const MOST_FACTS: usize = 12;

struct Solver<'a> {
    program: &'a Program,
    callers: Vec<Vec<usize>>,
    variables: Vec<Vec<Slot>>,
    results: Vec<Vec<Vec<Slot>>>,
    pending: BTreeSet<usize>,
    /// The narrower ranges that comparisons give on the way to the block being visited, the latest last.
    facts: Vec<(Variable, Range)>,
}

pub fn infer(program: &Program, conventions: &[Convention], usages: Vec<Vec<Usage>>) -> Vec<Layout> {
    let by_usage = |usage: &Usage| match *usage {
        Usage::Number(number) => Slot::fixed(Storage::Number(number)),
        Usage::Enumeration => Slot::fixed(Storage::Immediate(Range::TAG)),
        Usage::Mixed => Slot::fixed(Storage::Value),
        Usage::Unknown | Usage::Int | Usage::Object => Slot::default(),
    };
    let mut solver = Solver {
        program,
        callers: callers(program, |_| true),
        variables: usages.iter().map(|usages| usages.iter().map(by_usage).collect()).collect(),
        results: vec![],
        facts: vec![],
        pending: (0..program.functions.len()).collect(),
    };
    for (index, (function, convention)) in program.functions.iter().zip(conventions).enumerate() {
        let result = if convention.uniform || convention.jumps { Slot::fixed(Storage::Value) } else { Slot::default() };
        solver.results.push(function.exits.iter().map(|&count| vec![result; count as usize]).collect());
        for parameter in function.parameters().iter().filter(|_| convention.uniform) {
            solver.variables[index][parameter.index()].admit(Some(Storage::Value));
        }
    }
    // Sweeping in order, and not by priority, visits a function with many callees once for all of their changes.
    while !solver.pending.is_empty() {
        std::mem::take(&mut solver.pending).into_iter().for_each(|index| solver.visit(index));
    }
    let settle = |slots: &Vec<Slot>| slots.iter().map(|slot| slot.storage.unwrap_or(Storage::ERASED)).collect();
    let layouts = usages.into_iter().zip(&solver.variables).zip(&solver.results);
    layouts
        .map(|((usages, variables), results)| Layout {
            variables: settle(variables),
            usages,
            results: results.iter().map(settle).collect(),
        })
        .collect()
}

impl Solver<'_> {
    fn of(&self, function: usize, atom: &Atom) -> Option<Storage> {
        match atom {
            Atom::Variable(variable) => match self.facts.iter().rfind(|fact| fact.0 == *variable) {
                Some((_, range)) => Some(Storage::Immediate(*range)),
                None => self.variables[function][variable.index()].storage,
            },
            _ => Storage::of_constant(atom),
        }
    }

    fn of_step(&self, function: usize, step: &Step) -> Option<Storage> {
        let Operation::Primitive(primitive) = step.operation else { return Some(Storage::Value) };
        Some(match primitive.result() {
            Representation::Int => Storage::of_range(self.of_int(function, primitive, &step.operands)?),
            Representation::Bool => Storage::Immediate(Range::TAG),
            Representation::Never => return None,
            representation => Number::of(representation).map_or(Storage::Value, Storage::Number),
        })
    }

    /// Nothing while an operand is unknown.
    fn of_int(&self, function: usize, primitive: Primitive, operands: &[Atom]) -> Option<Option<Range>> {
        let range = |position| match operands.get(position) {
            Some(atom) => self.of(function, atom).map(Storage::range),
            None => Some(None),
        };
        Some(range::of_result(primitive, range(0)?, range(1)?))
    }

    /// The facts that hold where a block goes on to this successor.
    fn facts_after(&self, function: usize, block: &Block, next: BlockId) -> Vec<(Variable, Range)> {
        let compared = || {
            let End::Switch { subject, arms, .. } = &block.end else { return None };
            let step = block.steps.last().filter(|step| Some(step.result) == subject.variable())?;
            let (Some(kind @ (Simple::IntLt | Simple::IntLe)), [a, b]) = (simple(step), &step.operands[..]) else {
                return None;
            };
            let (Test::Tag(tested), target) = arms.first()? else { return None };
            let holds = (tested.index == 1) == (*target == next);
            let (less, more) = if holds { (a, b) } else { (b, a) };
            let gap = i128::from(holds == (kind == Simple::IntLt));
            let (low, high) = self.of(function, less)?.range()?.ordered(self.of(function, more)?.range()?, gap);
            Some([(less.variable(), low), (more.variable(), high)])
        };
        let new = compared().into_iter().flatten().filter_map(|(variable, range)| Some((variable?, range)));
        self.facts[self.facts.len().saturating_sub(MOST_FACTS)..].iter().copied().chain(new).collect()
    }

    fn visit(&mut self, index: usize) {
        let program = self.program;
        let function: &Function = &program.functions[index];
        let mut visited = vec![false; function.blocks.len()];
        let mut facts: Vec<Option<Vec<(Variable, Range)>>> = vec![None; function.blocks.len()];
        for id in function.reverse_postorder() {
            visited[id.index()] = true;
            self.facts = facts[id.index()].take().unwrap_or_default();
            let block = &function[id];
            for step in &block.steps {
                let storage = self.of_step(index, step);
                self.variables[index][step.result.index()].admit(storage);
            }
            for next in block.end.successors() {
                let holding = self.facts_after(index, block, next);
                facts[next.index()].get_or_insert_with(|| holding.clone()).retain(|fact| holding.contains(fact));
            }
            let goes_forward = matches!(block.end, End::Jump(target, _) if !visited[target.index()]);
            for (owner, parameter, argument) in passed(program, index, function, &block.end) {
                let storage = self.of(index, argument);
                let slot = &mut self.variables[owner][parameter.index()];
                if goes_forward {
                    slot.admit(storage);
                } else if slot.admit_widening(storage) {
                    self.pending.insert(owner);
                }
            }
            match &block.end {
                End::Call { function: callee, exits, .. } => {
                    for (exit, results) in exits.iter().zip(&self.results[callee.index()]) {
                        for (parameter, result) in function[*exit].parameters.iter().zip(results) {
                            self.variables[index][parameter.index()].admit(result.storage);
                        }
                    }
                }
                End::Return { exit, values } => {
                    for (position, value) in values.iter().enumerate() {
                        let storage = self.of(index, value);
                        if self.results[index][*exit as usize][position].admit_widening(storage) {
                            self.pending.extend(&self.callers[index]);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
