//! How much C a function makes, and what is done about too much: a C compiler's time grows faster than a function does.

use heff_ir::flat::{Block, End, Function};

/// About how many lines.
pub fn of_block(block: &Block) -> usize {
    3 + block.steps.iter().map(|step| 1 + step.operands.len() / 2).sum::<usize>()
}

pub fn of(function: &Function) -> usize {
    function.blocks.iter().map(of_block).sum()
}

/// A function of more lines than this calls the runtime where others have it inline.
pub fn huge(release: bool) -> usize {
    if release { 6000 } else { 2000 }
}

/// Whether a function is not worth optimising, and can do without: it is a table, which neither recurs nor needs a
/// call to be a jump.
pub fn is_vast_leaf(function: &Function) -> bool {
    const VAST: usize = 10_000;
    let calls = |end: &End| end.callee().is_some() || matches!(end, End::TailApply(_));
    of(function) > VAST && !function.blocks.iter().any(|block| calls(&block.end))
}
