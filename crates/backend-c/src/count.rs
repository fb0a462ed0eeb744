//! Where references are added and dropped, in the manner of Perceus.
//!
//! An owned variable is dropped as soon as it dies, unless its last use takes it over. Whatever it was lending then
//! needs a reference of its own. For the fields of a cell that is free when the cell is unique, and the cell's memory
//! is then kept as a spare for a later `Make` of the same size.

use std::collections::BTreeSet;

use heff_ir::flat::{Atom, BlockId, End, Function, Operation, Step, Variable};
use heff_ir::term::Test;
use heff_ir::{Literal, Primitive, Representation, Simple, Tag};
use rustc_hash::FxHashMap;

use crate::Analysis;
use crate::borrow::consumes;
use crate::convention::{CLOSURE, can_fail};
use crate::lending::{Lender, Lenders};
use crate::liveness::{Graph, live_in};
use crate::reuse::{Demand, demands, size_made};
use crate::storage::{Layout, Storage};

/// Each switch that a cell's drop is put off past makes another copy of the drop.
const MOST_POSTPONED: usize = 2;
/// A cell with more fields than this to let go of is left to the runtime.
const MOST_DROPPED: usize = 2;
/// So is one with more fields than this to keep, unless it is a release.
const MOST_KEPT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spare {
    pub number: usize,
    pub size: usize,
    /// The variable whose cell it was and that cell's tag, if they are the same on every path.
    origin: Option<(Variable, u32)>,
}

#[derive(Debug)]
pub enum Action {
    Dup(Atom),
    Drop(Variable),
    /// Drops a cell, and gives a reference of its own to each variable that holds a part of it.
    Open {
        cell: Variable,
        size: usize,
        spare: Option<Spare>,
        /// If it is unique: the fields that go with it, and what is done with those that were read.
        dropped: Vec<usize>,
        inner: Vec<Action>,
        /// If it is not, nor is any of its parts.
        otherwise: Vec<Action>,
    },
    /// As `Open` where every field is kept, in less code but more time.
    Unpack {
        cell: Variable,
        size: usize,
        spare: Option<Spare>,
    },
    FreeSpare(Spare),
    /// Renames a spare, or says that there is none, before paths join.
    SetSpare(Spare, Option<Spare>),
    /// The block's step at this index.
    Step(usize, Manner),
    /// If a failure is under way, lets go of everything and returns.
    Check(Vec<Action>),
    /// Likewise if the stack is used up.
    CheckStack(Vec<Action>),
    /// Likewise if that much fuel is more than is left.
    Tick(i64, Vec<Action>),
}

/// What becomes of a field when its cell is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Kept(Variable),
    Dropped,
    Immediate,
}

#[derive(Debug, Default)]
pub struct Manner {
    pub spare: Option<Spare>,
    /// Whether the spare has the right tag already, and the operands that it holds already.
    pub keeps_tag: bool,
    pub unchanged: Vec<usize>,
    /// The operands that an operation on `Int`s takes over.
    pub taken: [bool; 2],
}

#[derive(Debug, Default)]
pub struct Counted {
    pub actions: Vec<Action>,
    /// What to let go of if the call at the block's end fails.
    pub after_failure: Option<Vec<Action>>,
}

/// What holds at a point on a path.
#[derive(Clone, Default)]
struct State {
    /// The counted variables that are still needed.
    live: BTreeSet<Variable>,
    /// The tag's index and the size of each whose tag is known. An immediate has size 0.
    shapes: FxHashMap<Variable, (u32, usize)>,
    spares: Vec<Spare>,
    /// How many switches in a row have been passed with dead cells still held.
    postponed: usize,
}

struct Counter<'a> {
    analysis: &'a Analysis,
    function: &'a Function,
    layout: &'a Layout,
    live_in: Vec<Vec<Variable>>,
    lenders: Lenders,
    /// For each variable, those that it lends.
    borrowers: Vec<Vec<Variable>>,
    /// For each that was read from a cell: that cell, its tag, and the field's index.
    reads: Vec<Option<(Variable, &'a Tag, usize)>>,
    spare_count: usize,
    state: State,
    demand: Demand,
    /// Whether the rest of the block only looks at values and then branches.
    only_looks: bool,
    actions: Vec<Action>,
}

/// The actions of each block.
pub fn insert(analysis: &Analysis, index: usize, graph: &Graph) -> Vec<Counted> {
    let function = &analysis.program.functions[index];
    let mut counter = Counter::new(analysis, index, graph);
    let mut counted: Vec<Counted> = function.blocks.iter().map(|_| Counted::default()).collect();
    let mut ends = vec![State::default(); function.blocks.len()];
    let mut demands = demands(function, graph, &analysis.packing);
    for &id in &graph.order {
        let before = graph.predecessors[id.index()].iter().filter(|from| !graph.closes_loop(**from, id));
        let before: Vec<BlockId> = before.copied().collect();
        counter.demand = std::mem::take(&mut demands[id.index()]);
        counter.state = match before[..] {
            [] => State::default(),
            [only] => counter.after_branch(only, id, ends[only.index()].clone()),
            _ => counter.after_join(&before, &ends, &mut counted),
        };
        let after_failure = counter.block(id, id.index() == 0 && analysis.conventions[index].checks_stack);
        let mut actions = std::mem::take(&mut counter.actions);
        if matches!(function[id].end, End::Unreachable) && !analysis.features.unwinds {
            actions.retain(|action| {
                matches!(action, Action::Step(..) | Action::Dup(_) | Action::Open { .. } | Action::Unpack { .. })
            });
        }
        counted[id.index()] = Counted { actions, after_failure };
        ends[id.index()] = std::mem::take(&mut counter.state);
    }
    counted
}

/// Whether the C function of a step is told which operands to take over, so that its fast path drops nothing.
pub fn takes_ints(step: &Step, layout: &Layout) -> bool {
    use Simple::{IntAdd, IntAnd, IntDiv, IntEq, IntLe, IntLt, IntMod, IntMul, IntOr, IntShl, IntShr, IntSub, IntXor};
    let Operation::Primitive(Primitive::Simple(simple)) = step.operation else { return false };
    match simple {
        IntEq | IntLt | IntLe => step.operands.iter().all(|operand| layout.of(operand).range().is_none()),
        IntAdd | IntSub | IntMul | IntDiv | IntMod | IntAnd | IntOr | IntXor | IntShl | IntShr => true,
        _ => false,
    }
}

impl<'a> Counter<'a> {
    fn new(analysis: &'a Analysis, index: usize, graph: &Graph) -> Self {
        let (function, layout) = (&analysis.program.functions[index], &analysis.layouts[index]);
        let live_in = live_in(function, graph, layout);
        let lenders = Lenders::infer(function, graph, layout, &live_in, &analysis.owns[index], &analysis.held[index]);
        let mut borrowers = vec![vec![]; function.variables.len()];
        for variable in (0..function.variables.len() as u32).map(Variable) {
            if let Lender::Variable(lender) = lenders.of(variable) {
                borrowers[lender.index()].push(variable);
            }
        }
        let mut reads = vec![None; function.variables.len()];
        for step in function.blocks.iter().flat_map(|block| &block.steps) {
            if let (Operation::Field(tag, field), [Atom::Variable(cell)]) = (&step.operation, &step.operands[..])
                && !analysis.packing.has(tag)
            {
                reads[step.result.index()] = Some((*cell, tag, *field as usize));
            }
        }
        let (state, demand, only_looks, actions) = Default::default();
        Counter {
            analysis,
            function,
            layout,
            live_in,
            lenders,
            borrowers,
            reads,
            spare_count: 0,
            state,
            demand,
            only_looks,
            actions,
        }
    }

    fn counted(&self, atom: &Atom) -> Option<Variable> {
        atom.variable().filter(|variable| self.layout.is_counted(*variable))
    }

    fn is_owned(&self, variable: Variable) -> bool {
        self.lenders.of(variable) != Lender::Outside
            && !self.lenders.chain(variable).any(|lender| self.state.live.contains(&lender))
    }

    fn new_spare(&mut self, size: usize, origin: Option<(Variable, u32)>) -> Spare {
        self.spare_count += 1;
        Spare { number: self.spare_count, size, origin }
    }

    /// Adds what a switch has found out.
    fn after_branch(&self, from: BlockId, to: BlockId, mut state: State) -> State {
        let End::Switch { subject: Atom::Variable(subject), arms, .. } = &self.function[from].end else { return state };
        let Some((Test::Tag(first), _)) = arms.first() else {
            state.shapes.extend(arms.iter().any(|(_, block)| *block == to).then_some((*subject, (0, 0))));
            return state;
        };
        let size = |index: u32| first.family.variants[index as usize].fields.len();
        let possible: Vec<u32> = match arms.iter().find(|(_, block)| *block == to) {
            Some((Test::Tag(tag), _)) => vec![tag.index],
            _ => {
                let is_tested =
                    |index| arms.iter().any(|(test, _)| matches!(test, Test::Tag(tag) if tag.index == index));
                (0..first.family.variants.len() as u32).filter(|&index| !is_tested(index)).collect()
            }
        };
        if let [index, others @ ..] = &possible[..]
            && (others.is_empty() || possible.iter().all(|&index| size(index) == 0))
            && !self.analysis.packing.has(&first.sibling(*index))
        {
            state.shapes.insert(*subject, (*index, size(*index)));
        }
        state
    }

    /// Keeps the shapes that all paths agree on, and gives the spares of all paths the same names.
    fn after_join(&mut self, before: &[BlockId], ends: &[State], counted: &mut [Counted]) -> State {
        let states = || before.iter().map(|block| &ends[block.index()]);
        let mut state = ends[before[0].index()].clone();
        state.shapes.retain(|variable, shape| states().all(|other| other.shapes.get(variable) == Some(shape)));
        state.spares.retain(|spare| states().all(|other| other.spares.contains(spare)));
        let others =
            |other: &State| other.spares.iter().copied().filter(|spare| !state.spares.contains(spare)).collect();
        let mut unmatched: Vec<Vec<Spare>> = states().map(others).collect();
        while let Some(size) = unmatched.iter().flatten().next().map(|spare| spare.size) {
            let joined = self.new_spare(size, None);
            for (block, spares) in before.iter().zip(&mut unmatched) {
                let own = spares.iter().position(|spare| spare.size == size).map(|position| spares.remove(position));
                counted[block.index()].actions.push(Action::SetSpare(joined, own));
            }
            state.spares.push(joined);
        }
        state
    }

    fn wants_spare(&self, size: usize) -> bool {
        self.state.spares.iter().filter(|spare| spare.size == size).count() < *self.demand.get(&size).unwrap_or(&0)
    }

    fn block(&mut self, id: BlockId, checks_stack: bool) -> Option<Vec<Action>> {
        let block = &self.function[id];
        for spare in std::mem::take(&mut self.state.spares) {
            if self.wants_spare(spare.size) {
                self.state.spares.push(spare);
            } else {
                self.actions.push(Action::FreeSpare(spare));
            }
        }
        // For each variable, the index of the last step that uses it. The end comes after them, then the successors.
        let mut last_use = FxHashMap::default();
        let uses = block.steps.iter().map(|step| &step.operands[..]).chain([block.end.operands()]);
        for (index, operands) in uses.enumerate() {
            last_use.extend(operands.iter().filter_map(Atom::variable).map(|variable| (variable, index)));
        }
        let live_out = block.end.successors().flat_map(|next| &self.live_in[next.index()]);
        last_use.extend(live_out.map(|variable| (*variable, usize::MAX)));

        let is_look = |step: &Step| match step.operation {
            Operation::Field(..) => true,
            Operation::Primitive(primitive) => {
                !primitive.parameters().contains(&Representation::Owned) && !can_fail(step, self.analysis.features)
            }
            _ => false,
        };
        let may_postpone = self.analysis.release && self.state.postponed < MOST_POSTPONED;
        self.only_looks = may_postpone
            && matches!(&block.end, End::Switch { arms, .. } if arms.len() <= 2)
            && block.steps.iter().all(is_look);

        self.state.live.extend(block.parameters.iter().filter(|parameter| self.layout.is_counted(**parameter)));
        // The fields that it starts by reading are read first, so that a cell and those in it are opened together.
        let is_read = |step: &&Step| matches!(step.operation, Operation::Field(..));
        let reads = block.steps.iter().take_while(is_read).count();
        for (index, step) in block.steps[..reads].iter().enumerate() {
            self.step(index, step, |_| true);
        }
        let is_dead = |live: &Variable| last_use.get(live).is_none_or(|last| *last < reads);
        let dead: Vec<Variable> = self.state.live.iter().copied().filter(is_dead).collect();
        self.bury(&dead);
        if checks_stack {
            self.actions.push(Action::CheckStack(self.cleanup()));
        }
        for (index, step) in block.steps.iter().enumerate().skip(reads) {
            self.step(index, step, |variable| last_use.get(&variable).is_some_and(|last| *last > index));
        }
        let after_failure = self.end(&block.end, |variable| last_use[&variable] == usize::MAX);
        let State { live, shapes, postponed, .. } = &mut self.state;
        *postponed = if live.iter().all(|held| last_use.get(held) == Some(&usize::MAX)) { 0 } else { *postponed + 1 };
        shapes.retain(|variable, _| live.contains(variable));
        after_failure
    }

    fn step(&mut self, index: usize, step: &Step, is_needed: impl Fn(Variable) -> bool) {
        if let (Operation::Host(host), [Atom::Literal(Literal::Int(count))]) = (&step.operation, &step.operands[..])
            && host.is_tick()
        {
            return self.actions.push(Action::Tick(*count, self.cleanup()));
        }
        let mut manner = Manner::default();
        if takes_ints(step, self.layout) && step.operands[0] != step.operands[1] {
            let is_last = |operand| self.counted(operand).is_some_and(|int| !is_needed(int) && self.is_owned(int));
            manner.taken = [is_last(&step.operands[0]), is_last(&step.operands[1])];
        }
        self.hand_over(&step.operands, |at| consumes(step, at) || manner.taken.get(at) == Some(&true), &is_needed);
        if let Some(size) = size_made(step, &self.analysis.packing) {
            self.choose_spare(step, size, &mut manner);
        }
        self.actions.push(Action::Step(index, manner));
        if can_fail(step, self.analysis.features) {
            self.actions.push(Action::Check(self.cleanup()));
        }
        if let (Operation::Field(tag, _), [Atom::Variable(cell)]) = (&step.operation, &step.operands[..])
            && !self.analysis.packing.has(tag)
        {
            self.state.shapes.insert(*cell, (tag.index, tag.arity()));
        }
        if self.layout.is_counted(step.result) {
            self.state.live.insert(step.result);
        }
        let touched = step.operands.iter().filter_map(Atom::variable).chain([step.result]);
        let mut dead: Vec<Variable> =
            touched.filter(|used| self.state.live.contains(used) && !is_needed(*used)).collect();
        dead.sort_unstable();
        dead.dedup();
        self.bury(&dead);
    }

    fn choose_spare(&mut self, step: &Step, size: usize, manner: &mut Manner) {
        self.demand.entry(size).and_modify(|count| *count -= 1);
        let first_field = size - step.operands.len();
        let unchanged = |spare: &Spare| -> Vec<usize> {
            let is_in_place = |&position: &usize| {
                step.operands[position].variable().is_some_and(|operand| {
                    matches!(self.reads[operand.index()], Some((cell, _, field))
                        if Some(cell) == spare.origin.map(|origin| origin.0) && field == first_field + position)
                        && !self.layout.variables[operand.index()].is_wide()
                })
            };
            (0..step.operands.len()).filter(is_in_place).collect()
        };
        let fitting = self.state.spares.iter().enumerate().filter(|(_, spare)| spare.size == size);
        if let Some((position, same)) = fitting.map(|(at, spare)| (at, unchanged(spare))).max_by_key(|it| it.1.len()) {
            manner.spare = Some(self.state.spares.remove(position));
            manner.unchanged = if self.analysis.release { same } else { vec![] };
            let old_tag = manner.spare.and_then(|spare| spare.origin).map(|origin| origin.1);
            manner.keeps_tag = matches!(&step.operation, Operation::Make(tag) if Some(tag.index) == old_tag);
        }
    }

    fn end(&mut self, end: &End, is_needed: impl Fn(Variable) -> bool) -> Option<Vec<Action>> {
        match end {
            End::Switch { .. } | End::Unreachable => {}
            End::Return { values, .. } | End::TailCall(_, values) | End::TailApply(values) => {
                self.hand_over(values, |_| true, |_| false);
            }
            End::Call { function, arguments, .. } => {
                let analysis = self.analysis;
                self.hand_over(arguments, |position| analysis.owns[function.index()][position], is_needed);
                return analysis.conventions[function.index()].fails.then(|| self.cleanup());
            }
            End::Jump(target, arguments) => {
                let passed = self.function[*target].parameters.iter().zip(arguments);
                let owned = passed.filter(|(parameter, _)| self.lenders.of(**parameter) == Lender::Nobody);
                let owned: Vec<Atom> = owned.map(|(_, argument)| argument.clone()).collect();
                // The other arguments are kept alive by lenders that the target needs.
                for lent in arguments.iter().filter(|argument| !owned.contains(argument)).filter_map(Atom::variable) {
                    if !is_needed(lent) {
                        self.state.live.remove(&lent);
                    }
                }
                self.hand_over(&owned, |_| true, is_needed);
            }
        }
        None
    }

    /// Finds a reference for each operand that is consumed. Those that are only read stay live.
    fn hand_over(&mut self, operands: &[Atom], consumed: impl Fn(usize) -> bool, is_needed: impl Fn(Variable) -> bool) {
        let read = operands.iter().enumerate().filter(|(position, _)| !consumed(*position));
        let read: Vec<Variable> = read.filter_map(|(_, operand)| operand.variable()).collect();
        let (mut moved, mut ended) = (BTreeSet::new(), vec![]);
        for (_, operand) in operands.iter().enumerate().filter(|(position, _)| consumed(*position)) {
            let last = self.counted(operand).filter(|variable| !is_needed(*variable) && !read.contains(variable));
            ended.extend(last);
            let is_moved = last.is_some_and(|variable| self.is_owned(variable) && moved.insert(variable));
            if !is_moved && self.layout.of(operand) == Storage::Value {
                self.actions.push(Action::Dup(operand.clone()));
            }
        }
        for variable in &ended {
            self.state.live.remove(variable);
        }
        moved.into_iter().for_each(|variable| self.detach_borrowers(variable));
    }

    /// Ends the lives of these variables. Before a branch, a cell that lends something is held until it is known which
    /// of its fields are needed.
    fn bury(&mut self, dead: &[Variable]) {
        let mut owned: Vec<Variable> = dead.iter().copied().filter(|variable| self.is_owned(*variable)).collect();
        for variable in dead {
            self.state.live.remove(variable);
        }
        let is_held = |cell: &mut Variable| self.only_looks && self.shape_by_reads(*cell).is_some();
        let held: Vec<Variable> = owned.extract_if(.., is_held).collect();
        self.state.live.extend(held);
        owned.into_iter().for_each(|variable| self.release(variable));
    }

    fn is_or_lends_live(&self, variable: Variable) -> bool {
        self.state.live.contains(&variable)
            || self.borrowers[variable.index()].iter().any(|borrower| self.is_or_lends_live(*borrower))
    }

    /// Gives a reference of its own to a variable if it is live, and otherwise to the live ones that it lends.
    fn detach(&mut self, variable: Variable) {
        if self.state.live.contains(&variable) {
            self.actions.push(Action::Dup(Atom::Variable(variable)));
        } else {
            self.detach_borrowers(variable);
        }
    }

    fn detach_borrowers(&mut self, variable: Variable) {
        for position in 0..self.borrowers[variable.index()].len() {
            self.detach(self.borrowers[variable.index()][position]);
        }
    }

    /// What a live variable that was read from the cell says about its shape.
    fn shape_by_reads(&self, cell: Variable) -> Option<(u32, usize)> {
        let mut heirs = self.borrowers[cell.index()].iter().filter(|borrower| self.is_or_lends_live(**borrower));
        heirs.find_map(|heir| self.reads[heir.index()]).map(|(_, tag, _)| (tag.index, tag.arity()))
    }

    /// Drops a dead variable that holds a reference.
    fn release(&mut self, cell: Variable) {
        let shape = self.state.shapes.get(&cell).copied().or_else(|| self.shape_by_reads(cell));
        let (tag, size) = shape.unwrap_or_default();
        let mut reads = self.borrowers[cell.index()].iter().filter_map(|borrower| self.reads[borrower.index()]);
        let is_closure = reads.any(|(_, tag, _)| tag.family.name == CLOSURE);
        let mut fields = vec![Fate::Dropped; size];
        fields.iter_mut().take(is_closure.into()).for_each(|code| *code = Fate::Immediate);
        for borrower in self.borrowers[cell.index()].clone() {
            let read = self.reads[borrower.index()].filter(|(_, read, _)| (read.index, read.arity()) == (tag, size));
            let storage = self.layout.variables[borrower.index()];
            match read.map(|(_, _, field)| &mut fields[field]) {
                Some(fate @ Fate::Dropped) if self.is_or_lends_live(borrower) => *fate = Fate::Kept(borrower),
                Some(fate @ Fate::Dropped) if storage != Storage::Value && !storage.is_wide() => {
                    *fate = Fate::Immediate
                }
                _ => self.detach(borrower),
            }
        }
        let kept = fields.iter().filter_map(|fate| if let Fate::Kept(heir) = fate { Some(*heir) } else { None });
        let kept: Vec<Variable> = kept.collect();
        let dropped: Vec<usize> = (0..size).filter(|field| fields[*field] == Fate::Dropped).collect();
        let spare =
            self.wants_spare(size).then(|| self.new_spare(size, Some((cell, if is_closure { u32::MAX } else { tag }))));
        let (start, first_spare) = (self.actions.len(), self.state.spares.len());
        kept.iter().for_each(|heir| self.detach(*heir));
        let is_wordy = dropped.len() > if self.analysis.release { MOST_DROPPED } else { 0 };
        if spare.is_none() && (kept.is_empty() || (is_wordy && kept.iter().all(|heir| self.state.live.contains(heir))))
        {
            return self.actions.extend((shape.is_none() || size > 0).then_some(Action::Drop(cell)));
        }
        let mut otherwise = self.actions.split_off(start);
        self.state.spares.extend(spare);
        for heir in kept {
            if !self.state.live.contains(&heir) {
                self.release(heir);
            }
        }
        let inner = self.actions.split_off(start);
        if !self.analysis.release && otherwise.len() > MOST_KEPT && dropped.is_empty() && inner.is_empty() {
            return self.actions.push(Action::Unpack { cell, size, spare });
        }
        otherwise.extend(self.state.spares[first_spare..].iter().map(|spare| Action::SetSpare(*spare, None)));
        self.actions.push(Action::Open { cell, size, spare, dropped, inner, otherwise });
    }

    /// Lets go of everything that is held here.
    fn cleanup(&self) -> Vec<Action> {
        let owned = self.state.live.iter().copied().filter(|variable| self.is_owned(*variable));
        owned.map(Action::Drop).chain(self.state.spares.iter().copied().map(Action::FreeSpare)).collect()
    }
}
