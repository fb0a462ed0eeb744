//! The `Int`s that start small and only ever move by one. To leave a number's range takes about 2^53 steps in a row,
//! which is months of doing nothing else, so they need no check.

use heff_ir::flat::{Atom, FunctionId, Step};
use heff_ir::{Literal, Simple};

use crate::flow::{Flow, Holder, Holders, holder, reach, simple};

pub struct Counters {
    others: Holders,
}

/// The size of a literal that is small. An erased one is never used.
fn small(atom: &Atom) -> Option<u64> {
    match atom {
        Atom::Literal(Literal::Int(value)) => Some(value.unsigned_abs()).filter(|size| *size <= 1 << 32),
        Atom::Literal(Literal::Erased) => Some(0),
        _ => None,
    }
}

/// The variable that a step moves by a small literal, and how far.
fn stride(id: FunctionId, step: &Step) -> Option<(Holder, u64)> {
    let (Some(Simple::IntAdd | Simple::IntSub), [a, b]) = (simple(step), &step.operands[..]) else { return None };
    holder(id, a).zip(small(b)).or(holder(id, b).zip(small(a)))
}

impl Counters {
    pub fn new(flow: &Flow) -> Counters {
        use Simple::*;
        let (mut others, mut edges) = (flow.open.clone(), flow.moves.clone());
        others.extend(flow.constants.iter().filter(|(atom, _)| small(atom).is_none()).map(|&(_, to)| to));
        for &(id, step) in &flow.steps {
            let result = Holder::Variable(id, step.result);
            match (simple(step), stride(id, step)) {
                (Some(ArrayLength | StringLength | StringByte | StringFind | RuneToInt), _) => {}
                (Some(IntMod), _) if small(&step.operands[1]) > Some(0) => {}
                (_, Some((from, ..=1))) => edges.push((from, result)),
                _ => others.push(result),
            }
        }
        Counters { others: reach(others, edges, |_| true) }
    }

    /// Whether a step is a sum or a difference that JavaScript's own operator gets right.
    pub fn is_plain(&self, id: FunctionId, step: &Step) -> bool {
        stride(id, step).is_some_and(|(moved, _)| !self.others.contains(&moved))
    }
}
