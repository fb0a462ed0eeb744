//! Where paths meet. A path that reaches code which others may reach too waits for them, and they go on as one.
//!
//! So no code is copied into the arms of a branch, and what all the paths know is still known afterwards.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use heff_ir::flat::{Atom, BlockId, End, Variable};
use heff_ir::{Place, Tag};
use rustc_hash::FxHashMap;

use super::attempt::Attempt;
use super::code::Case;
use super::machine::{Control, Frame, Path};
use super::value::{Kind, Static, Value, Values, is_continuation};

/// Plain data that is nested deeper than this is passed whole.
const DEEPEST_DATA: u32 = 3;
/// Of the light code that waits for a value.
const MOST_COPIES: usize = 3;

/// What paths must agree on to go on as one. The greatest is resumed first, as it can lead to the lesser.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Meeting {
    /// The serial of the newest of the closure, the frame and the continuations.
    newest: u32,
    closure: Reverse<u32>,
    frame: u32,
    arguments: usize,
    continuations: Vec<(u8, u32)>,
}

pub struct Arrival<'a> {
    block: BlockId,
    place: Place,
    path: Path<'a>,
    /// What it calls. With none, it gives its one value to the frame on its stack.
    closure: Option<Rc<Static<'a>>>,
    values: Values<'a>,
}

/// The parameters of a new block, and what each arrival passes for them.
struct Merger<'a> {
    blocks: Vec<BlockId>,
    parameters: Vec<Variable>,
    passed: Vec<Vec<Atom>>,
    merged: FxHashMap<Vec<u32>, Value<'a>>,
    /// The merged values that also arrive whole, and the parameter for each.
    whole: Vec<(Rc<Static<'a>>, Atom)>,
}

impl<'a> Attempt<'_, 'a> {
    /// Whether another path may still reach the closure or frame with this serial.
    pub fn is_shared(&self, path: &Path<'a>, serial: u32) -> bool {
        serial < path.split && !(self.runnable.is_empty() && self.waiting.is_empty())
    }

    pub fn wait(&mut self, path: &Path<'a>, closure: Option<Rc<Static<'a>>>, values: Values<'a>) -> Control<'a> {
        let identity = |(_, value): (usize, &Value)| match value {
            Value::Static(known) => (0, known.serial),
            Value::Continuation(number) => (1, *number),
            Value::Global(global) => (2, global.0),
            Value::Atom(_) => (3, 0),
        };
        let continuations: Vec<_> = values
            .iter()
            .enumerate()
            .filter(|&(position, _)| is_continuation(&values, position))
            .map(identity)
            .collect();
        let (serial, frame) =
            (closure.as_ref().map_or(0, |closure| closure.serial), path.stack.top().map_or(0, |frame| frame.serial));
        let newest = continuations
            .iter()
            .filter(|identity| identity.0 == 0)
            .fold(serial.max(frame), |newest, identity| newest.max(identity.1));
        let meeting = Meeting {
            newest,
            closure: Reverse(if closure.is_some() { serial } else { u32::MAX }),
            frame,
            arguments: values.len(),
            continuations,
        };
        self.waiting.entry(meeting).or_default().push(Arrival {
            block: self.block,
            place: self.place,
            path: path.clone(),
            closure,
            values,
        });
        Control::Stop
    }

    /// Makes the paths that wait at the innermost place runnable again. Says whether any did wait.
    pub fn meet(&mut self) -> bool {
        let Some((_, arrivals)) = self.waiting.pop_last() else { return false };
        let scrutiny = match (&arrivals[0].closure, arrivals[0].path.stack.top()) {
            (Some(closure), _) if let Kind::Closure(code) = closure.kind => {
                code.body.scrutinised().map(|(level, case)| (level as usize, case))
            }
            (_, frame) => frame.and_then(|frame| frame.scrutiny()).map(|case| (0, case)),
        };
        match scrutiny {
            Some((position, case)) if arrivals.len() > 1 => self.meet_by_arm(arrivals, position, case),
            _ if arrivals[0].closure.is_none() && arrivals[0].path.stack.top().is_some_and(Frame::is_light) => {
                self.meet_by_tag(arrivals)
            }
            _ => self.go_on(arrivals, None),
        }
        true
    }

    /// Little code waits for the value, as in `fromMaybe 0 (lookup …)`. Copying that for each tag saves building a cell.
    fn meet_by_tag(&mut self, arrivals: Vec<Arrival<'a>>) {
        let mut by_tag = BTreeMap::<_, Vec<_>>::new();
        for arrival in arrivals {
            let is_small = |tag: &&Tag| !tag.family.recursive && tag.family.variants.len() <= MOST_COPIES;
            let tag = arrival.values[0]
                .as_static()
                .and_then(|known| if let Kind::Data(tag) = known.kind { Some(tag) } else { None });
            by_tag.entry(tag.filter(is_small).map(|tag| tag.index)).or_default().push(arrival);
        }
        by_tag.into_values().rev().for_each(|arrivals| self.go_on(arrivals, None));
    }

    /// The code starts by branching on a value, so the paths that know which arm they take meet there instead.
    fn meet_by_arm(&mut self, arrivals: Vec<Arrival<'a>>, position: usize, case: &'a Case<'a>) {
        let (mut by_arm, mut undecided) = (BTreeMap::<_, Vec<_>>::new(), vec![]);
        for mut arrival in arrivals {
            self.block = arrival.block;
            match self.decided(case, &arrival.values[position]) {
                Some(arm) => {
                    arrival.values[position] = self.opened(case, arm, &arrival.values[position]);
                    by_arm.entry(arm).or_default().push(arrival);
                }
                None => undecided.push(arrival),
            }
        }
        if by_arm.is_empty() {
            return self.go_on(undecided, None);
        }
        if !undecided.is_empty() {
            let mut rest = self.merge(undecided, None);
            let subject = Value::Atom(self.build(&rest.values[position]));
            for (arm, block) in self.switch(&mut rest.path, case, &subject).into_iter().enumerate() {
                self.block = block;
                let mut values = rest.values.clone();
                values[position] = self.opened(case, arm, &subject);
                by_arm.entry(arm).or_default().push(Arrival {
                    block,
                    place: rest.place,
                    path: rest.path.clone(),
                    closure: rest.closure.clone(),
                    values,
                });
            }
        }
        for (arm, arrivals) in by_arm.into_iter().rev() {
            self.go_on(arrivals, Some((position, arm)));
        }
    }

    fn go_on(&mut self, arrivals: Vec<Arrival<'a>>, decided: Option<(usize, usize)>) {
        let Arrival { mut path, closure, mut values, .. } = self.merge(arrivals, decided.map(|(position, _)| position));
        let arm = decided.map(|(_, arm)| arm);
        let control = match closure {
            Some(closure) => {
                let site = (closure.history.clone(), 0);
                self.invoke(&mut path, closure, values, site, arm)
            }
            None => self.resume(&mut path, values.remove(0), arm),
        };
        self.runnable.push((self.block, self.place, path, control));
    }

    /// Joins paths in a new block, and goes there. The value at `subject` is to be branched on, so it stays in parts.
    fn merge(&mut self, mut arrivals: Vec<Arrival<'a>>, subject: Option<usize>) -> Arrival<'a> {
        if arrivals.len() > 1 {
            let blocks: Vec<_> = arrivals.iter().map(|arrival| arrival.block).collect();
            let mut merger = Merger {
                passed: vec![vec![]; blocks.len()],
                blocks,
                parameters: vec![],
                merged: FxHashMap::default(),
                whole: vec![],
            };
            arrivals[0].values = (0..arrivals[0].values.len())
                .map(|position| {
                    let values: Vec<_> = arrivals.iter().map(|arrival| &arrival.values[position]).collect();
                    self.merge_values(&mut merger, &values, 0, subject == Some(position))
                })
                .collect();
            let block = self.new_block(merger.parameters, merger.blocks);
            merger.whole.into_iter().for_each(|(known, atom)| known.uses.borrow_mut().push((block, atom)));
            for (arrival, passed) in arrivals.iter().zip(merger.passed) {
                (self.block, self.place) = (arrival.block, arrival.place);
                self.end(End::Jump(block, passed));
            }
            arrivals[0].path.split = arrivals.iter().map(|arrival| arrival.path.split).max().unwrap_or(0);
            arrivals[0].block = block;
        }
        let arrival = arrivals.swap_remove(0);
        (self.block, self.place) = (arrival.block, arrival.place);
        arrival
    }

    fn merge_values(
        &mut self,
        merger: &mut Merger<'a>,
        values: &[&Value<'a>],
        depth: u32,
        in_parts: bool,
    ) -> Value<'a> {
        let first = values[0];
        let mut is_same = |other: &&Value<'a>| {
            first.is_same(other)
                || (first.is_closed()
                    && other.is_closed()
                    && self.whole.heap.closed_token(first) == self.whole.heap.closed_token(other))
        };
        if values[1..].iter().all(&mut is_same) {
            return first.clone();
        }
        let Some(all) = values.iter().map(|value| value.as_static()).collect::<Option<Vec<_>>>() else {
            return self.parameter(merger, values);
        };
        let serials: Vec<_> = all.iter().map(|known| known.serial).collect();
        if let Some(merged) = merger.merged.get(&serials) {
            return merged.clone();
        }
        let (kind, count) = (all[0].kind, all[0].parts.len());
        let is_built = all.iter().zip(&merger.blocks).all(|(known, &block)| {
            self.block = block;
            self.available(&known.uses.borrow()).is_some()
        });
        let is_worth_parts = match kind {
            Kind::Data(tag) if !in_parts && !all[0].holds_code => {
                count == 0 || !(is_built || tag.family.recursive || depth >= DEEPEST_DATA)
            }
            kind => !kind.is_postponed(),
        };
        let merged = if is_worth_parts && all.iter().all(|known| known.kind == kind && known.parts.len() == count) {
            let part = |index| {
                self.merge_values(
                    merger,
                    &all.iter().map(|known| &known.parts[index]).collect::<Vec<_>>(),
                    depth + 1,
                    kind == Kind::Partial && index == 0,
                )
            };
            let parts = (0..count).map(part).collect::<Values>();
            // Functions of different code have become one unknown function, which cannot be applied in part.
            if kind == Kind::Partial && parts[0].as_static().is_none() {
                return self.parameter(merger, values);
            }
            let known = self.whole.heap.make(kind, parts, &all[0].history);
            if is_built && matches!(kind, Kind::Data(_)) {
                let whole = self.parameter(merger, values);
                merger.whole.push((known.clone(), self.build(&whole)));
            }
            Value::Static(known)
        } else {
            self.parameter(merger, values)
        };
        merger.merged.insert(serials, merged.clone());
        merged
    }

    fn parameter(&mut self, merger: &mut Merger<'a>, values: &[&Value<'a>]) -> Value<'a> {
        for ((value, &block), passed) in values.iter().zip(&merger.blocks).zip(&mut merger.passed) {
            self.block = block;
            passed.push(self.build(value));
        }
        Value::Atom(Atom::Variable(*merger.parameters.push_mut(self.function.new_variable(""))))
    }
}
