//! Ticks in loops. A tight loop is copied into a batch of turns with one tick for them all, unless it counts up to a
//! bound: a back end can charge for that all at once.

use heff_ir::flat::{Atom, Block, BlockId, End, Function, Operation, Step, Variable};
use heff_ir::{Literal, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{applies_closure, charge, is_operation};
use crate::passes::atoms;

/// About how many steps and blocks a batch has.
const BATCH_SIZE: usize = 64;

pub fn tick_loops(function: &mut Function) {
    let order = function.reverse_postorder();
    let rank: FxHashMap<BlockId, usize> = order.iter().copied().zip(0..).collect();
    let closes_loop = |from: &BlockId, to: &BlockId| rank[from] >= rank[to];
    let mut headers: Vec<BlockId> =
        order.iter().flat_map(|from| function[*from].end.successors().filter(|to| closes_loop(from, to))).collect();
    headers.sort_unstable();
    headers.dedup();
    for &header in &headers {
        let body = tight_body(function, header, &headers).filter(|body| !counts_up(function, body));
        let turns = body.map_or(1, |body| batch(function, header, body));
        charge(function, header, 0, turns);
    }
}

/// Whether a loop starts by comparing a parameter that it adds one to with a bound.
fn counts_up(function: &Function, body: &[BlockId]) -> bool {
    let is = |step: &Step, simple: Simple| step.operation == Operation::Primitive(simple.into());
    let header = &function[body[0]];
    let Some(test) = header.steps.last().filter(|step| is(step, Simple::IntLt) || is(step, Simple::IntLe)) else {
        return false;
    };
    let next = [test.operands[0].clone(), Atom::Literal(Literal::Int(1))];
    let mut steps = body.iter().flat_map(|block| &function[*block].steps);
    test.operands[0].variable().is_some_and(|counter| header.parameters.contains(&counter))
        && steps.any(|step| is(step, Simple::IntAdd) && step.operands == next)
}

/// The blocks of a small loop that calls nothing and has no loop inside.
fn tight_body(function: &Function, header: BlockId, headers: &[BlockId]) -> Option<Vec<BlockId>> {
    let mut predecessors: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
    for block in reached(function, header, header) {
        function[block].end.successors().for_each(|next| predecessors.entry(next).or_default().push(block));
    }
    // What enters the loop afresh, round an outer one, is reached from outside it too.
    let outside = reached(function, BlockId(0), header);
    let mut body = vec![header];
    let mut done = 0;
    while let Some(block) = body.get(done).copied() {
        done += 1;
        for before in predecessors.get(&block)? {
            if !body.contains(before) && !outside.contains(before) {
                body.push(*before);
            }
        }
        let block = &function[block];
        let calls = block.end.callee().is_some() || applies_closure(block) || block.steps.iter().any(is_operation);
        if calls || body.len() > BATCH_SIZE / 2 {
            return None;
        }
    }
    body[1..].iter().all(|block| !headers.contains(block)).then_some(body)
}

/// The blocks that `start` leads to without going into `barrier`, and `start` itself.
fn reached(function: &Function, start: BlockId, barrier: BlockId) -> FxHashSet<BlockId> {
    let (mut seen, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(block) = pending.pop() {
        pending.extend(function[block].end.successors().filter(|next| *next != barrier && seen.insert(*next)));
    }
    seen
}

fn defined_in<'a>(function: &'a Function, blocks: &'a [BlockId]) -> impl Iterator<Item = Variable> + 'a {
    blocks.iter().flat_map(|block| function[*block].defined())
}

/// Copies a loop's body if it can, and says how many turns then go by between visits to its header.
fn batch(function: &mut Function, header: BlockId, mut body: Vec<BlockId>) -> usize {
    let turns = BATCH_SIZE / body.iter().map(|block| 1 + function[*block].steps.len()).sum::<usize>();
    if turns < 2 || !close_exits(function, header, &mut body) {
        return 1;
    }
    let defined: Vec<Variable> = defined_in(function, &body).collect();
    let original: Vec<Block> = body.iter().map(|block| function[*block].clone()).collect();
    let first_copy = function.blocks.len();
    for turn in 0..turns {
        let start = |turn: usize| first_copy + (turn - 1) * body.len();
        let next_header = if turn + 1 == turns { header } else { BlockId(start(turn + 1) as u32) };
        let renamed = if turn == 0 { FxHashMap::default() } else { twins(function, &defined) };
        for (position, mut block) in original.iter().cloned().enumerate() {
            rename(&mut block, &renamed);
            for next in block.end.successors_mut() {
                match body.iter().position(|member| member == next) {
                    Some(0) => *next = next_header,
                    Some(member) if turn > 0 => *next = BlockId((start(turn) + member) as u32),
                    _ => {}
                }
            }
            if turn == 0 { function[body[position]] = block } else { function.blocks.push(block) }
        }
    }
    turns
}

/// Has each way out of a loop pass on, as arguments, the loop's variables that are used after it, and adds those jumps
/// to the body. It cannot if a use is reached by more than one way out.
fn close_exits(function: &mut Function, header: BlockId, body: &mut Vec<BlockId>) -> bool {
    let defined: FxHashSet<Variable> = defined_in(function, body).collect();
    let uses = |block: &BlockId| function[*block].operands().filter_map(Atom::variable).filter(|v| defined.contains(v));
    let successors = body.iter().flat_map(|block| function[*block].end.successors());
    let exits: Vec<BlockId> = successors.filter(|next| !body.contains(next)).collect();
    let mut claimed = FxHashSet::default();
    let mut plans = vec![];
    for &exit in &exits {
        let users: Vec<BlockId> =
            reached(function, exit, header).into_iter().filter(|block| uses(block).next().is_some()).collect();
        if !users.iter().all(|user| claimed.insert(*user)) {
            return false;
        }
        let mut passed: Vec<Variable> = users.iter().flat_map(uses).collect();
        passed.sort_unstable();
        passed.dedup();
        plans.push((exit, users, passed));
    }
    for (exit, users, passed) in plans {
        let renamed = twins(function, &passed);
        users.into_iter().for_each(|user| rename(&mut function[user], &renamed));
        let jump = End::Jump(BlockId(function.blocks.len() as u32), atoms(&passed));
        let Block { steps, end, place, .. } = &mut function[exit];
        let parameters = passed.iter().map(|variable| renamed[variable]).collect();
        let join = Block { parameters, steps: std::mem::take(steps), end: std::mem::replace(end, jump), place: *place };
        function.blocks.push(join);
    }
    body.extend(exits);
    true
}

/// A new variable of the same name for each.
fn twins(function: &mut Function, variables: &[Variable]) -> FxHashMap<Variable, Variable> {
    variables.iter().map(|&old| (old, function.new_variable(&function.variables[old.index()].clone()))).collect()
}

fn rename(block: &mut Block, renamed: &FxHashMap<Variable, Variable>) {
    block.for_each_variable_mut(|variable| *variable = *renamed.get(variable).unwrap_or(variable));
}
