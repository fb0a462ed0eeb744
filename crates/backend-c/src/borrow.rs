//! Which parameters a function owns. It borrows the rest, and so neither side counts them.

use std::hash::BuildHasher;

use heff_ir::flat::{Atom, End, Function, Operation, Program, Step, Variable};
use heff_ir::term::Test;
use heff_ir::{Primitive, Representation, Simple, Tag};
use rustc_hash::FxBuildHasher;

use crate::convention::Convention;
use crate::flow::{Flow, passed};
use crate::liveness::{Graph, live_in};
use crate::packing::Packing;
use crate::storage::Layout;
use crate::usage::Usage;

/// A set of reasons to own a value. Any but [`KEPT`] wants it unique, so what it was taken from must be owned too.
type Needs = u64;

/// It is stored or returned.
const KEPT: Needs = 1;
/// An array in it is updated in place, or a stream in it is let go of bit by bit.
const ALONE: Needs = 2;
const TEXT: Needs = 4;

/// A cell of this family may be reused. Families that share a bit only own more than they need to.
fn reused(tag: &Tag) -> Needs {
    8 << (FxBuildHasher.hash_one(&tag.family.name) % 61)
}

/// Whether a step takes over a reference to its operand.
pub fn consumes(step: &Step, position: usize) -> bool {
    match step.operation {
        Operation::Primitive(primitive) => primitive.parameters()[position] == Representation::Owned,
        Operation::Make(_) | Operation::Closure(_) | Operation::Apply => true,
        Operation::Fill(..) => position == 1,
        Operation::Field(..) | Operation::Global(_) | Operation::Host(_) => false,
    }
}

/// `made` has the families of the cells that may be made after the step.
fn needs_of(step: &Step, position: usize, made: Needs, packing: &Packing) -> Needs {
    match &step.operation {
        Operation::Apply | Operation::Primitive(Primitive::Simple(Simple::LazyForce)) => ALONE,
        Operation::Primitive(Primitive::Simple(Simple::StringAppend | Simple::StringPush)) if position == 0 => TEXT,
        Operation::Primitive(Primitive::Simple(Simple::Disguise)) => KEPT,
        Operation::Primitive(_) if position == 0 && consumes(step, 0) => ALONE,
        Operation::Field(tag, _) if !packing.has(tag) => reused(tag) & made,
        _ if consumes(step, position) => KEPT,
        _ => 0,
    }
}

/// For each block, the families of the cells that may be made from its start until a loop next turns.
fn families_made(function: &Function, graph: &Graph, packing: &Packing) -> Vec<Needs> {
    let mut made = vec![0; function.blocks.len()];
    for &id in graph.order.iter().rev() {
        let of_step = |step: &Step| match &step.operation {
            Operation::Make(tag) if !packing.has(tag) => reused(tag),
            _ => 0,
        };
        let onward = function[id].end.successors().filter(|next| !graph.closes_loop(id, *next));
        let all = function[id].steps.iter().map(of_step).chain(onward.map(|next| made[next.index()]));
        made[id.index()] = all.fold(0, |all, some| all | some);
    }
    made
}

/// Each table has an entry for each variable of the program.
struct Constraints {
    pending: Vec<(usize, Needs)>,
    /// The variables that it may be part of or be made from.
    origins: Vec<Vec<usize>>,
    /// The needs that it does not take on from its parts. A tree is not worth owning to reuse cells of another type.
    ignored: Vec<Needs>,
    /// For a parameter, how many more calls keep their argument than are done with it.
    lenders: Vec<isize>,
}

impl Constraints {
    fn add(&mut self, program: &Program, index: usize, layout: &Layout, packing: &Packing, flow: &Flow) {
        let function = &program.functions[index];
        let graph = Graph::new(function);
        let (made, live) = (families_made(function, &graph, packing), live_in(function, &graph, layout));
        let number = |atom: &Atom| {
            let variable = atom.variable().filter(|variable| layout.is_counted(*variable))?;
            (layout.usages[variable.index()] != Usage::Int).then(|| flow.number(index, variable))
        };
        for (block, made) in function.blocks.iter().zip(made) {
            for step in &block.steps {
                let reads_part = matches!(
                    step.operation,
                    Operation::Field(..) | Operation::Primitive(Primitive::Simple(Simple::ArrayGet))
                );
                for (position, operand) in step.operands.iter().enumerate() {
                    let Some(operand) = number(operand) else { continue };
                    self.pending.push((operand, needs_of(step, position, made, packing)));
                    if reads_part || consumes(step, position) {
                        self.origins[flow.number(index, step.result)].push(operand);
                    }
                }
            }
            let operands = || block.end.operands().iter().filter_map(number);
            match &block.end {
                End::Return { .. } => self.pending.extend(operands().map(|value| (value, KEPT))),
                End::TailApply(_) => self.pending.extend(operands().map(|operand| (operand, ALONE))),
                End::Switch { arms, .. } if let [(Test::Tag(tag), _), ..] = &arms[..] => {
                    for tree in operands().filter(|_| tag.family.recursive) {
                        self.ignored[tree] = !(reused(tag) | ALONE);
                    }
                }
                End::Call { exits, .. } => {
                    for result in exits.iter().flat_map(|exit| &function[*exit].parameters) {
                        self.origins[flow.number(index, *result)].extend(operands());
                    }
                }
                _ => {}
            }
            for (owner, parameter, argument) in passed(program, index, function, &block.end) {
                if layout.of(argument).is_wide() {
                    self.must_own(flow.number(owner, parameter));
                }
                if let (End::Call { exits, .. }, Atom::Variable(argument)) = (&block.end, argument) {
                    let is_kept = exits.iter().any(|exit| live[exit.index()].binary_search(argument).is_ok());
                    self.lenders[flow.number(owner, parameter)] += if is_kept { 1 } else { -1 };
                }
            }
        }
    }

    fn must_own(&mut self, parameter: usize) {
        self.pending.push((parameter, KEPT));
        self.lenders[parameter] = isize::MIN / 2;
    }

    /// What is passed to a parameter has its type.
    fn spread_ignored(&mut self, flow: &Flow) {
        let mut trees: Vec<usize> = (0..self.ignored.len()).filter(|&tree| self.ignored[tree] != 0).collect();
        while let Some(tree) = trees.pop() {
            for &argument in &flow.arguments[tree] {
                if self.ignored[argument] == 0 {
                    self.ignored[argument] = self.ignored[tree];
                    trees.push(argument);
                }
            }
        }
    }

    fn solve(mut self, flow: &Flow) -> Vec<Needs> {
        self.spread_ignored(flow);
        let mut needs = vec![0; flow.arguments.len()];
        while let Some((variable, wanted)) = self.pending.pop() {
            // What the callers keep too is counted once whichever side does it, and only if it is in fact stored.
            let new = wanted & !needs[variable] & if self.lenders[variable] > 0 { !KEPT } else { !0 };
            if new != 0 {
                needs[variable] |= new;
                let origins = self.origins[variable].iter().map(|&from| (from, new & !KEPT & !self.ignored[from]));
                self.pending.extend(origins.chain(flow.arguments[variable].iter().map(|&argument| (argument, new))));
            }
        }
        needs
    }
}

pub fn infer(
    program: &Program,
    conventions: &[Convention],
    layouts: &[Layout],
    packing: &Packing,
    flow: &Flow,
) -> Vec<Vec<bool>> {
    let count = flow.arguments.len();
    let mut constraints =
        Constraints { pending: vec![], origins: vec![vec![]; count], ignored: vec![0; count], lenders: vec![0; count] };
    for (index, function) in program.functions.iter().enumerate() {
        constraints.add(program, index, &layouts[index], packing, flow);
        // Dropping an `Int` is free where it is next used in arithmetic.
        let is_owned =
            |name: &&Variable| conventions[index].jumped_to || layouts[index].usages[name.index()] == Usage::Int;
        function.parameters().iter().filter(is_owned).for_each(|name| constraints.must_own(flow.number(index, *name)));
    }
    let needs = constraints.solve(flow);
    let owns = |index, parameter| needs[flow.number(index, parameter)] != 0;
    let functions = program.functions.iter().enumerate();
    functions.map(|(index, function)| function.parameters().iter().map(|name| owns(index, *name)).collect()).collect()
}
