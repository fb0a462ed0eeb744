//! Reading and updating arrays.
//!
//! An item is read and stored in the caller's own text, since an engine learns what kind of items an array has from
//! each place that touches it. Where it has seen only numbers, it drops the tests for `undefined` too.

use heff_ir::Simple::{ArrayGet, ArrayLength, ArrayPush, ArraySet, LazyForce};
use heff_ir::flat::{Atom, BlockId, Operation, Step, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use crate::expression::{Expression, texts};
use crate::flow::{holder, simple};
use crate::ownership::is_update;

/// The variables that a step's text mentions more often than the step does, and which so need names.
pub fn repeated(step: &Step) -> impl Iterator<Item = Variable> {
    let operands = if matches!(simple(step), Some(ArrayGet | ArraySet)) { &step.operands[..2] } else { &[] };
    let result = matches!(simple(step), Some(ArraySet | ArrayPush)).then_some(step.result);
    operands.iter().filter_map(Atom::variable).chain(result)
}

/// The property of its array that a step reads.
fn part_name(step: &Step) -> Option<&'static str> {
    match simple(step)? {
        ArrayGet => Some("items"),
        ArrayLength => Some("size"),
        _ => None,
    }
}

impl Writer<'_, '_, '_> {
    /// Clears the mark of an array that is about to be trusted, unless it has been all along.
    pub(super) fn hand_over(&self, atom: &Atom, value: &mut Expression) {
        if holder(self.id, atom).is_some_and(|from| !self.unit.ownership.trusted.contains(&from)) {
            (value.text, value.is_tight) = (format!("sharedArray({})", value.text), true);
        }
    }

    /// Whether an update's array is known to have its mark, if the mark can be trusted at all.
    fn is_free(&self, update: &Step) -> Option<bool> {
        let ownership = &self.unit.ownership;
        let trusted = holder(self.id, &update.operands[0]).filter(|array| ownership.trusted.contains(array));
        trusted.map(|array| !ownership.doubtful.contains(&array))
    }

    /// Before a loop in which no array can lose its items, names the parts of those that it only reads. An engine would
    /// load them again at each turn.
    pub(super) fn unpack_arrays(&mut self, head: BlockId) {
        let (function, members) = (self.function, &self.nodes[head.index()].members);
        let blocks = || members.iter().map(|&member| &function[member]);
        let steps = || blocks().flat_map(|block| &block.steps);
        let is_harmless = |step: &Step| match step.operation {
            Operation::Apply | Operation::Global(_) => false,
            Operation::Host(ref host) => host.is_tick(),
            _ => simple(step) != Some(LazyForce) && (!is_update(step) || self.is_free(step) == Some(true)),
        };
        if members.iter().any(|&member| member != head && self.nodes[member.index()].is_loop)
            || blocks().any(|block| block.end.callee().is_some())
            || !steps().all(is_harmless)
        {
            return;
        }
        let parameters = blocks().flat_map(|block| &block.parameters);
        let inside: FxHashSet<_> = parameters.chain(steps().map(|step| &step.result)).collect();
        let mut parts = FxHashMap::default();
        for step in steps() {
            let Some(part) = part_name(step) else { continue };
            let Some(array) = step.operands[0].variable().filter(|array| !inside.contains(array)) else { continue };
            let name = parts.entry((array, part)).or_insert_with(|| {
                let (name, whole) = (self.namer.local(part), self.atom(&step.operands[0]));
                self.line(format!("const {name} = {}.{part};", whole.text));
                name
            });
            self.unpacked.insert(step.result, name.clone());
        }
    }

    /// The value of a step, if it reads an item or a length.
    pub(super) fn read(&self, step: &Step, operands: &[Expression]) -> Option<Expression> {
        let part = part_name(step)?;
        let part =
            self.unpacked.get(&step.result).cloned().unwrap_or_else(|| format!("{}.{part}", operands[0].receiver()));
        Some(match operands {
            [array, at] => Expression::loose(format!("{part}[{1}] ?? arrayGet({0}, {1})", array.text, at.text)),
            _ => Expression::tight(part),
        })
    }

    /// Writes a step if it stores an item, and says whether it did.
    pub(super) fn store(&mut self, step: &Step, operands: &[Expression]) -> bool {
        let Some(kind @ (ArraySet | ArrayPush)) = simple(step) else { return false };
        let (result, texts) = (self.name(step.result), texts(operands));
        let (array, at, item) = (operands[0].receiver(), &texts[1], &texts[texts.len() - 1]);
        let version = match (kind, self.is_free(step)) {
            (ArrayPush, Some(true)) => array,
            (ArrayPush, _) => format!("arrayToPush({array})"),
            (_, None) => format!("arrayToSet({array}, {at})"),
            (_, Some(is_free)) => {
                let test = if is_free { String::new() } else { format!("{array}.isFree && ") };
                format!("{test}{array}.items[{at}] !== undefined ? {array} : arrayToSet({array}, {at})")
            }
        };
        self.define("const", step.result, Some(version));
        let at = if kind == ArrayPush { &format!("{result}.size++") } else { at };
        self.line(format!("{result}.items[{at}] = {item};"));
        true
    }
}
