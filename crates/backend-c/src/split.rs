//! Cuts a very large function into pieces. A piece is a block with all that it dominates, and each way out of it
//! becomes one of its exits.

use heff_ir::Dominators;
use heff_ir::flat::{Atom, Block, BlockId, End, Function, FunctionId, Program, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::liveness::{Graph, live_among};
use crate::size;

/// Longer blocks and wider switches become chains, which can be cut at any link.
const MOST_STEPS: usize = 256;
const MOST_ARMS: usize = 32;
const MOST_PARAMETERS: usize = 32;
const MOST_EXITS: usize = 8;

/// Each piece has at least `lines`.
pub fn split(program: &mut Program, lines: usize) {
    for index in 0..program.functions.len() {
        let function = &mut program.functions[index];
        if size::of(function) > 2 * lines && !size::is_vast_leaf(function) {
            let mut function = std::mem::take(function);
            make_chains(&mut function);
            cut_pieces(&mut function, lines, &mut program.functions);
            program.functions[index] = extracted(&function, BlockId(0), function.exits.clone());
        }
    }
}

/// Moves a block's steps from that position on, and its end, to a new block.
fn cut(function: &mut Function, block: BlockId, position: usize) -> BlockId {
    let rest = function.new_block(vec![]);
    let Block { steps, end, place, .. } = &mut function[block];
    let (steps, end) = (steps.split_off(position), std::mem::replace(end, End::Jump(rest, vec![])));
    function[rest] = Block { parameters: vec![], steps, end, place: *place };
    rest
}

fn make_chains(function: &mut Function) {
    for block in (0..function.blocks.len() as u32).map(BlockId) {
        while let End::Switch { subject, arms, default } = &mut function[block].end
            && arms.len() > 2 * MOST_ARMS
        {
            let (subject, last) = (subject.clone(), arms.split_off(arms.len() - MOST_ARMS));
            let end = End::Switch { subject, arms: last, default: *default };
            let link = function.new_block(vec![]);
            function[link].end = end;
            if let End::Switch { default, .. } = &mut function[block].end {
                *default = Some(link);
            }
        }
        while let Some(position @ MOST_STEPS..) = function[block].steps.len().checked_sub(MOST_STEPS) {
            cut(function, block, position);
        }
    }
}

/// The blocks that one dominates, itself among them, but for those that have been cut off.
#[derive(Default)]
struct Subtree {
    blocks: Vec<BlockId>,
    lines: usize,
    /// Twice the size of the largest part of it that could not be cut off, so that few tries are made.
    next_try: usize,
}

fn cut_pieces(function: &mut Function, lines: usize, functions: &mut Vec<Function>) {
    let graph = Graph::new(function);
    let (dominators, live) = (Dominators::new(function, &graph.order), live_among(function, &graph, |_| true));
    let mut subtrees: Vec<Subtree> = function.blocks.iter().map(|_| Subtree::default()).collect();
    for &root in graph.order[1..].iter().rev() {
        let mut own = std::mem::take(&mut subtrees[root.index()]);
        own.lines += size::of_block(&function[root]);
        if own.lines > lines.max(own.next_try) {
            // The root stays to make the call, so a loop that starts there stays too.
            own.blocks.push(cut(function, root, 0));
            match piece(function, &own.blocks, &live, FunctionId(functions.len() as u32)) {
                Some((piece, call)) => {
                    functions.push(piece);
                    own = Subtree { blocks: call.successors().collect(), ..Subtree::default() };
                    function[root].end = call;
                }
                None => own.next_try = 2 * own.lines,
            }
        }
        own.blocks.push(root);
        let above = &mut subtrees[dominators.parent(root).index()];
        if above.blocks.len() < own.blocks.len() {
            std::mem::swap(&mut above.blocks, &mut own.blocks);
        }
        above.blocks.append(&mut own.blocks);
        (above.lines, above.next_try) = (above.lines + own.lines, above.next_try.max(own.next_try));
    }
}

/// An end with nothing in the place of its operands.
fn blank(end: &End) -> End {
    let mut end = end.clone();
    end.operands_mut().fill(Atom::Literal(heff_ir::Literal::Erased));
    end
}

/// The function that these blocks make, which start at the last, and a call of it.
fn piece(
    function: &mut Function,
    blocks: &[BlockId],
    live: &[Vec<Variable>],
    id: FunctionId,
) -> Option<(Function, End)> {
    let (entry, members) = (*blocks.last()?, FxHashSet::from_iter(blocks.iter().copied()));
    let own = || blocks.iter().map(|block| &function[*block]);
    let defined: FxHashSet<Variable> = own().flat_map(Block::defined).collect();
    let mut parameters: Vec<Variable> =
        own().flat_map(Block::operands).filter_map(Atom::variable).filter(|used| !defined.contains(used)).collect();
    parameters.sort_unstable();
    parameters.dedup();
    let leaves = |end: &End| match end {
        End::Jump(target, _) => !members.contains(target),
        _ => matches!(end, End::Return { .. } | End::TailCall(..) | End::TailApply(_)),
    };
    let mut ways: Vec<End> = vec![];
    for way in own().map(|block| &block.end).filter(|end| leaves(end)).map(blank) {
        if !ways.contains(&way) {
            ways.push(way);
        }
    }
    let comes_back = ways.iter().any(|way| matches!(way, End::Jump(..)));
    // What the caller keeps for one way out could not be updated in place on the others.
    let is_kept = |way: &End, variable| way.successors().any(|next| live[next.index()].binary_search(variable).is_ok());
    let is_even = |variable| ways.windows(2).all(|pair| is_kept(&pair[0], variable) == is_kept(&pair[1], variable));
    if parameters.len() > MOST_PARAMETERS || (comes_back && ways.len() > MOST_EXITS) || !parameters.iter().all(is_even)
    {
        return None;
    }

    let arguments = parameters.iter().copied().map(Atom::Variable).collect();
    function[entry].parameters = parameters;
    if !comes_back {
        return Some((extracted(function, entry, function.exits.clone()), End::TailCall(id, arguments)));
    }
    for &block in blocks {
        let end = &mut function[block].end;
        if let Some(exit) = leaves(end).then(|| blank(end)).and_then(|own| ways.iter().position(|way| *way == own)) {
            *end = End::Return { exit: exit as u32, values: end.operands().to_vec() };
        }
    }
    let piece = extracted(function, entry, ways.iter().map(|way| way.operands().len() as u32).collect());
    let landing = |mut end: End| {
        let block = function.new_block(vec![]);
        for operand in end.operands_mut() {
            let result = function.new_variable("");
            *operand = Atom::Variable(*function[block].parameters.push_mut(result));
        }
        function[block].end = end;
        block
    };
    Some((piece, End::Call { function: id, arguments, exits: ways.into_iter().map(landing).collect() }))
}

/// What a block leads to as a function of its own, with its blocks and variables numbered afresh.
fn extracted(from: &Function, entry: BlockId, exits: Vec<u32>) -> Function {
    let (module, name) = (from.module.clone(), from.name.clone());
    let mut function = Function { module, name, variables: vec![], exits, blocks: vec![] };
    let (mut order, mut numbers) = (vec![entry], FxHashMap::from_iter([(entry, BlockId(0))]));
    let mut renamed = FxHashMap::default();
    while let Some(mut block) = order.get(function.blocks.len()).map(|old| from[*old].clone()) {
        block.for_each_variable_mut(|old| {
            *old = *renamed.entry(*old).or_insert_with(|| function.new_variable(&from.variables[old.index()]));
        });
        for next in block.end.successors_mut() {
            *next = *numbers.entry(*next).or_insert_with(|| {
                order.push(*next);
                BlockId(order.len() as u32 - 1)
            });
        }
        function.blocks.push(block);
    }
    function
}
