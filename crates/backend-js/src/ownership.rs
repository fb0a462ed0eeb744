//! Where an array can be updated in place, with no count of references.
//!
//! An array is made with a mark that says nothing else has it. The mark can be *trusted* in a variable that is dead once
//! it has been updated or handed on. An array that comes to such a variable from any other loses its mark on the way.

use heff_ir::Simple::*;
use heff_ir::flat::{Atom, BlockId, FunctionId, Program, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{Flow, Holder, Holders, functions, holder, reach, receiver, simple};

#[derive(Default)]
pub struct Ownership {
    /// The holders that lead to an update, and whose marks can be trusted.
    pub trusted: Holders,
    /// Those of them whose arrays may have lost the mark.
    pub doubtful: Holders,
}

/// Whether it takes an array first, and may give the same object back.
pub fn is_update(step: &Step) -> bool {
    matches!(simple(step), Some(ArraySet | ArrayPush | ArrayTruncate | ArrayAppend | ArrayVacate | ArrayReserve))
}

fn only_reads(step: &Step, position: usize) -> bool {
    matches!((simple(step), position), (Some(ArrayGet | ArrayLength | ArraySlice), 0) | (Some(ArrayAppend), 1))
}

impl Ownership {
    pub fn new(program: &Program, flow: &Flow) -> Ownership {
        let result = |id, step: &Step| Holder::Variable(id, step.result);
        let updates: Vec<_> = (flow.steps.iter().filter(|(_, step)| is_update(step)))
            .filter_map(|&(id, step)| Some((holder(id, &step.operands[0])?, result(id, step))))
            .collect();
        if updates.is_empty() {
            return Ownership::default();
        }
        let makes = |step| is_update(step) || matches!(simple(step), Some(ArrayNew | ArraySlice));
        let others = flow.steps.iter().filter(|(_, step)| !makes(step)).map(|&(id, step)| result(id, step));
        let foreign: Holders = others.chain(flow.open.iter().copied()).collect();
        let uses = Uses::new(program, flow);
        let updated = updates.iter().map(|&(array, _)| array);
        let trusted = reach(updated, flow.backward(), |each| !foreign.contains(&each) && uses.is_linear(each));

        let edges = || flow.moves.iter().chain(&updates).copied();
        let unmarked = edges().filter(|(from, _)| !trusted.contains(from)).map(|(_, to)| to);
        Ownership { doubtful: reach(unmarked, edges(), |each| trusted.contains(&each)), trusted }
    }
}

struct Uses<'a> {
    program: &'a Program,
    /// For each variable, the block that defines it and those that use it.
    homes: FxHashMap<Holder, BlockId>,
    users: FxHashMap<Holder, Vec<BlockId>>,
    predecessors: FxHashMap<(FunctionId, BlockId), Vec<BlockId>>,
    /// Those with which more may be done than to read an array, here or where they are passed.
    kept: Holders,
}

impl<'a> Uses<'a> {
    fn new(program: &'a Program, flow: &Flow) -> Uses<'a> {
        let (homes, users, predecessors, kept) = Default::default();
        let mut uses = Uses { program, homes, users, predecessors, kept };
        for (id, function) in functions(program) {
            for (here, block) in (0..).map(BlockId).zip(&function.blocks) {
                let defined = block.parameters.iter().chain(block.steps.iter().map(|step| &step.result));
                uses.homes.extend(defined.map(|&variable| (Holder::Variable(id, variable), here)));
                block
                    .operands()
                    .filter_map(|atom| holder(id, atom))
                    .for_each(|used| uses.users.entry(used).or_default().push(here));
                block.end.successors().for_each(|next| uses.predecessors.entry((id, next)).or_default().push(here));
                let leaves =
                    |&(at, _): &_| !matches!(receiver(program, id, &block.end, at), Some(Holder::Variable(..)));
                uses.kept.extend(
                    block.end.operands().iter().enumerate().filter(leaves).filter_map(|(_, atom)| holder(id, atom)),
                );
            }
        }
        for &(id, step) in &flow.steps {
            let others = step.operands.iter().enumerate().filter(|&(position, _)| !only_reads(step, position));
            uses.kept.extend(others.filter_map(|(_, atom)| holder(id, atom)));
        }
        Uses { kept: reach(uses.kept, flow.backward(), |_| true), ..uses }
    }

    /// Whether each use that is more than reading is the last on its path.
    fn is_linear(&self, holder: Holder) -> bool {
        let Holder::Variable(id, variable) = holder else { return true };
        let (mut pending, mut live) = (self.users[&holder].clone(), FxHashSet::default());
        while let Some(block) = pending.pop() {
            if block != self.homes[&holder] && live.insert(block) {
                pending.extend(&self.predecessors[&(id, block)]);
            }
        }
        self.users[&holder].chunk_by(|a, b| a == b).all(|same| {
            let block = &self.program.functions[id.index()][same[0]];
            let is_lent = |position| {
                let parameter = block.end.callee().and(receiver(self.program, id, &block.end, position));
                parameter.is_some_and(|parameter| !self.kept.contains(&parameter))
            };
            // Whether each use only reads, for each step and then for the end.
            let uses = |operands: &[Atom], reads: &dyn Fn(usize) -> bool| -> Vec<bool> {
                (0..operands.len()).filter(|&at| operands[at].variable() == Some(variable)).map(reads).collect()
            };
            let steps = block.steps.iter().map(|step| uses(&step.operands, &|position| only_reads(step, position)));
            let all = steps.chain([uses(block.end.operands(), &is_lent)]);
            match all.skip_while(|reads| !reads.contains(&false)).flatten().count() {
                0 => true,
                1 => !block.end.successors().any(|next| live.contains(&next)),
                _ => false,
            }
        })
    }
}
