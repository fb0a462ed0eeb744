//! Reading and updating arrays.
//!
//! An item is read and stored in the caller's own text, since an engine learns what kind of items an array has from
//! each place that touches it. Where it has seen only numbers, it drops the tests for `undefined` too.

use heff_ir::Simple::{ArrayGet, ArrayPush, ArraySet};
use heff_ir::flat::{Atom, Step, Variable};

use super::Writer;
use crate::expression::{Expression, texts};
use crate::flow::{holder, simple};

/// The variables that a step's text mentions more often than the step does, and which so need names.
pub fn repeated(step: &Step) -> impl Iterator<Item = Variable> {
    let operands = if matches!(simple(step), Some(ArrayGet | ArraySet)) { &step.operands[..2] } else { &[] };
    let result = matches!(simple(step), Some(ArraySet | ArrayPush)).then_some(step.result);
    operands.iter().filter_map(Atom::variable).chain(result)
}

impl Writer<'_, '_, '_> {
    /// Clears the mark of an array that is about to be trusted, unless it has been all along.
    pub(super) fn hand_over(&self, atom: &Atom, value: &mut Expression) {
        if holder(self.id, atom).is_some_and(|from| !self.unit.ownership.trusted.contains(&from)) {
            (value.text, value.is_tight) = (format!("sharedArray({})", value.text), true);
        }
    }

    /// Writes a step if it stores an item, and says whether it did.
    pub(super) fn store(&mut self, step: &Step, operands: &[Expression]) -> bool {
        let Some(kind @ (ArraySet | ArrayPush)) = simple(step) else { return false };
        let ownership = &self.unit.ownership;
        let trusted = holder(self.id, &step.operands[0]).filter(|array| ownership.trusted.contains(array));
        let is_free = trusted.map(|array| !ownership.doubtful.contains(&array));
        let (result, texts) = (self.name(step.result), texts(operands));
        let (array, at, item) = (operands[0].receiver(), &texts[1], &texts[texts.len() - 1]);
        let version = match (kind, is_free) {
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
