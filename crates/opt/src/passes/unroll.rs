//! Puts a small recursive function inside itself a few times.
//!
//! Its base case then needs no call, and a deep recursion makes fewer returns, which a processor cannot predict past a
//! few dozen.

use heff_ir::flat::{BlockId, End, Function, FunctionId};

use super::has_loop;
use super::inline::{size, splice};
use super::simplify::simplify;

const LARGEST: usize = 90;
const MOST_LEVELS: usize = 8;

pub fn unroll(id: FunctionId, function: &mut Function) {
    let own_calls = |function: &Function| -> Vec<BlockId> {
        let is_own = |block: &BlockId| matches!(function[*block].end, End::Call { function, .. } if function == id);
        (0..function.blocks.len() as u32).map(BlockId).filter(is_own).collect()
    };
    if size(function) > LARGEST / 2 || own_calls(function).is_empty() || has_loop(function) {
        return;
    }
    let body = function.clone();
    for _ in 1..MOST_LEVELS {
        let calls = own_calls(function);
        if size(function) + calls.len() * size(&body) > LARGEST {
            break;
        }
        calls.into_iter().for_each(|call| splice(function, call, &body));
        simplify(function);
    }
}
