//! Tidies one function: forwards parameters that always get one value, joins blocks, and removes what is not used.

use heff_ir::Literal;
use heff_ir::flat::{Atom, Block, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use heff_ir::term::Test;

use super::known::use_known_values;

pub fn simplify(function: &mut Function) {
    loop {
        order_blocks(function);
        if use_known_values(function) {
            order_blocks(function);
        }
        let changed = forward_parameters(function) | remove_unused(function) | shorten_jumps(function);
        if !changed {
            return renumber_variables(function);
        }
    }
}

/// Puts the blocks in reverse postorder, and drops those that cannot be reached.
fn order_blocks(function: &mut Function) {
    let order = function.reverse_postorder();
    let mut positions = vec![BlockId(0); function.blocks.len()];
    (0..).zip(&order).for_each(|(position, block)| positions[block.index()] = BlockId(position));
    let mut old: Vec<_> = std::mem::take(&mut function.blocks).into_iter().map(Some).collect();
    function.blocks = order.iter().filter_map(|block| old[block.index()].take()).collect();
    function
        .blocks
        .iter_mut()
        .flat_map(|block| block.end.successors_mut())
        .for_each(|next| *next = positions[next.index()]);
}

/// For each block, those that jump to it.
fn jumps(function: &Function) -> Vec<Vec<usize>> {
    let mut sources = vec![vec![]; function.blocks.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        if let End::Jump(target, _) = block.end {
            sources[target.index()].push(index);
        }
    }
    sources
}

/// Replaces each parameter that only ever gets one value, other than itself, by that value.
fn forward_parameters(function: &mut Function) -> bool {
    fn resolved<'a>(replaced: &'a [Option<Atom>], mut atom: &'a Atom) -> &'a Atom {
        while let Some(next) = atom.variable().and_then(|variable| replaced[variable.index()].as_ref()) {
            atom = next;
        }
        atom
    }
    let mut replaced: Vec<Option<Atom>> = vec![None; function.variables.len()];
    let mut changed = false;
    for (block, sources) in function.blocks.iter().zip(jumps(function)) {
        for (position, &parameter) in block.parameters.iter().enumerate().filter(|_| !sources.is_empty()) {
            let passed =
                sources.iter().map(|&source| resolved(&replaced, &function.blocks[source].end.operands()[position]));
            let mut others = passed.filter(|atom| atom.variable() != Some(parameter));
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)).cloned() {
                if let Some(other) = only.variable().filter(|other| function.variables[other.index()].is_empty()) {
                    function.variables.swap(other.index(), parameter.index());
                }
                replaced[parameter.index()] = Some(only);
                changed = true;
            }
        }
    }
    for atom in function.blocks.iter_mut().filter(|_| changed).flat_map(Block::operands_mut) {
        *atom = resolved(&replaced, atom).clone();
    }
    changed
}

fn has_effect(operation: &Operation) -> bool {
    match operation {
        Operation::Primitive(primitive) => primitive.has_effect(),
        Operation::Fill(..) | Operation::Apply | Operation::Host(_) => true,
        Operation::Make(_) | Operation::Field(..) | Operation::Closure(_) | Operation::Global(_) => false,
    }
}

/// Which variables the function's effects and results depend on. `is_needed` says which parameters of others count.
pub fn used_variables(function: &Function, is_needed: impl Fn(FunctionId, usize) -> bool) -> Vec<bool> {
    enum Source<'a> {
        Outside,
        Step(&'a Step),
        Parameter(usize, usize),
    }
    let sources = jumps(function);
    let mut origin: Vec<_> = function.variables.iter().map(|_| Source::Outside).collect();
    let mut work: Vec<&Atom> = vec![];
    for (index, block) in function.blocks.iter().enumerate() {
        block
            .parameters
            .iter()
            .enumerate()
            .for_each(|(position, parameter)| origin[parameter.index()] = Source::Parameter(index, position));
        for step in &block.steps {
            origin[step.result.index()] = Source::Step(step);
            work.extend(step.operands.iter().filter(|_| has_effect(&step.operation)));
        }
        if !matches!(block.end, End::Jump(..)) {
            work.extend(
                block
                    .end
                    .operands()
                    .iter()
                    .enumerate()
                    .filter(|&(position, _)| block.end.callee().is_none_or(|callee| is_needed(callee, position)))
                    .map(|(_, atom)| atom),
            );
        }
    }
    let mut used = vec![false; function.variables.len()];
    while let Some(atom) = work.pop() {
        match atom
            .variable()
            .filter(|variable| !std::mem::replace(&mut used[variable.index()], true))
            .map(|variable| &origin[variable.index()])
        {
            Some(Source::Step(Step { operation: Operation::Closure(code), operands, .. })) => work.extend(
                (0..operands.len()).filter(|&position| is_needed(*code, position)).map(|position| &operands[position]),
            ),
            Some(Source::Step(step)) => work.extend(&step.operands),
            Some(&Source::Parameter(block, position)) => {
                work.extend(sources[block].iter().map(|&source| &function.blocks[source].end.operands()[position]))
            }
            Some(Source::Outside) | None => {}
        }
    }
    used
}

/// Keeps the items whose flag is set.
pub fn keep<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    items.retain(|_| flags.next().is_none_or(|&flag| flag));
}

fn remove_unused(function: &mut Function) -> bool {
    let used = used_variables(function, |_, _| true);
    let mut changed = false;
    for (index, sources) in jumps(function).into_iter().enumerate() {
        let block = &mut function.blocks[index];
        let before = block.steps.len();
        block.steps.retain(|step| used[step.result.index()] || has_effect(&step.operation));
        changed |= block.steps.len() < before;
        let flags: Vec<_> = block.parameters.iter().map(|parameter| used[parameter.index()]).collect();
        if !sources.is_empty() && flags.contains(&false) {
            keep(&mut block.parameters, &flags);
            for source in sources {
                if let End::Jump(_, passed) = &mut function.blocks[source].end {
                    keep(passed, &flags);
                }
            }
            changed = true;
        }
    }
    changed
}

/// The block that a switch on this atom goes to, if that is known.
fn taken(subject: &Atom, arms: &[(Test, BlockId)], default: Option<BlockId>) -> Option<Option<BlockId>> {
    let matches = |test: &Test| match (subject, test) {
        (Atom::Tag(tag), Test::Tag(other)) => tag.index == other.index,
        (Atom::Literal(Literal::Int(value)), Test::Int(other)) => *value == i64::from(*other),
        _ => false,
    };
    matches!(subject, Atom::Tag(_) | Atom::Literal(_))
        .then(|| arms.iter().find(|arm| matches(&arm.0)).map(|arm| arm.1).or(default))
}

/// Decides switches on constants, joins a block to its only predecessor, and copies a bare return into its jumps.
fn shorten_jumps(function: &mut Function) -> bool {
    let mut changed = false;
    for block in &mut function.blocks {
        if let End::Switch { subject, arms, default } = &block.end
            && let Some(target) = taken(subject, arms, *default)
        {
            block.end = target.map_or(End::Unreachable, |target| End::Jump(target, vec![]));
            changed = true;
        }
    }
    let sources = jumps(function);
    for index in 0..function.blocks.len() {
        while let End::Jump(target, ref passed) = function.blocks[index].end
            && target.index() > index
        {
            let next = &function[target];
            let (end, place) = if sources[target.index()].len() == 1 && passed.is_empty() {
                let steps = std::mem::take(&mut function[target].steps);
                function.blocks[index].steps.extend(steps);
                (std::mem::replace(&mut function[target].end, End::Unreachable), function[target].place)
            } else if next.steps.is_empty() && matches!(next.end, End::Return { .. } | End::Unreachable) {
                let mut end = next.end.clone();
                for atom in end.operands_mut() {
                    if let Some(position) =
                        next.parameters.iter().position(|&parameter| atom.variable() == Some(parameter))
                    {
                        *atom = passed[position].clone();
                    }
                }
                (end, next.place)
            } else {
                break;
            };
            (function.blocks[index].end, function.blocks[index].place) = (end, place);
            changed = true;
        }
    }
    changed
}

/// Numbers the variables in the order of their definitions, so that equal functions are equal.
fn renumber_variables(function: &mut Function) {
    let mut old = std::mem::take(&mut function.variables);
    let mut numbers = vec![None; old.len()];
    for block in &mut function.blocks {
        block.for_each_variable_mut(|variable| {
            *variable = *numbers[variable.index()].get_or_insert_with(|| {
                function.variables.push(std::mem::take(&mut old[variable.index()]));
                Variable(function.variables.len() as u32 - 1)
            });
        });
    }
}
