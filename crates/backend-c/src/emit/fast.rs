//! The faster copy of a region that [`crate::hot`] has found.

use std::collections::BTreeMap;

use heff_ir::flat::{Atom, BlockId, Step, Variable};
use heff_ir::{Literal, Precision, Simple};

use super::function::Writer;
use super::number::{from_word, to_word};
use super::step::array_tag;
use crate::hot::{Counter, LARGEST_ADDEND, Linear, MOST_TURNS, Region, highest, simple};
use crate::lending::lends;
use crate::storage::{Number, Storage};

/// A point in the general code: before this action of a block.
pub type Point = (BlockId, usize);

impl Writer<'_, '_> {
    /// Goes to the general code if the condition holds.
    fn give_up_if(&mut self, condition: &str, point: Point) {
        let leave = self.giving_up(point);
        self.line(format!("if (HEFF_RARELY({condition})) {leave}"));
    }

    /// The statement that goes to the general code.
    pub fn giving_up(&mut self, point: Point) -> String {
        let label = self.general_label(point);
        match &self.prepaid {
            Some(turns) => format!("{{ heff_fuel += {turns}; goto {label}; }}"),
            None => format!("goto {label};"),
        }
    }

    pub fn expect_small(&mut self, region: &Region, variables: &[Variable], point: Point) {
        let small = variables.iter().filter(|variable| region.small.contains(variable));
        let names: Vec<String> = small.map(|variable| self.variable(*variable)).collect();
        if !names.is_empty() {
            self.give_up_if(&format!("heff_is_object({})", names.join(" | ")), point);
        }
    }

    /// The tests on entry. For a counted loop, gives the variable that holds the counter's last safe value.
    pub fn enter(&mut self, region: &Region) -> Option<String> {
        let start = (region.blocks[0], 0);
        self.expect_small(region, &Vec::from_iter(region.tested.iter().copied()), start);
        for (array, used) in &region.arrays {
            let (array, tag) = (self.variable(*array), array_tag(used.items.unwrap_or(Storage::Value)));
            if used.is_written {
                self.give_up_if(&format!("!heff_is_writable({array}, {tag})"), start);
            } else if used.items.is_some_and(Storage::is_wide) {
                self.give_up_if(&format!("heff_cell_tag({array}) != {tag}"), start);
            }
        }
        let counter = region.counter.as_ref()?;
        let function = self.function;
        for step in counter.invariants.iter().map(|(block, index)| &function[*block].steps[*index]) {
            let mut step = step.clone();
            step.operands[0] = region.origin(&step.operands[0]).map_or(step.operands[0].clone(), Atom::Variable);
            if !self.small_step(region, &step, start) {
                self.step(&step, &Default::default());
            }
        }
        let (at, last, bound) =
            (self.variable(counter.variable), self.local("last", "heff".into()), self.value(&counter.bound));
        let terms =
            counter.linear.values().flat_map(|linear| &linear.terms).map(|(_, term)| term).chain([&counter.bound]);
        let is_plain =
            |term: &&Atom| matches!(term, Atom::Literal(Literal::Int(value)) if value.unsigned_abs() < 1 << 32);
        let mut terms: Vec<String> = terms.filter(|term| !is_plain(term)).map(|term| self.value(term)).collect();
        terms.extend(counter.sums.iter().map(|sum| self.variable(*sum)).chain([at.clone()]));
        terms.sort_unstable();
        terms.dedup();
        terms.iter().for_each(|term| self.give_up_if(&format!("!heff_is_modest({term})"), start));
        self.line(format!("{last} = {bound}{};", if counter.includes_bound { "" } else { " - HEFF_INT(1)" }));
        self.keep_indexes_within(counter, &at, &last, start);
        if !counter.sums.is_empty() {
            let most = LARGEST_ADDEND - MOST_TURNS;
            self.give_up_if(&format!("{at} > HEFF_INT({most}) || {at} < HEFF_INT(-{most})"), start);
            self.line(format!("{last} = heff_least({last}, {at} + HEFF_INT({}));", MOST_TURNS - 1));
        }
        if counter.is_prepaid {
            self.line(format!("{last} = heff_least({last}, {at} + HEFF_INT(heff_least(heff_fuel, INT32_MAX) - 1));"));
            self.give_up_if(&format!("{at} > {last}"), start);
            self.line(format!("heff_fuel -= (({last} - {at}) >> 1) + 1;"));
            self.prepaid = Some(format!("({last} - {at}) >> 1"));
        }
        Some(last)
    }

    /// Tests each index's first value, and lowers `last` so that none passes its end.
    fn keep_indexes_within(&mut self, counter: &Counter, at: &str, last: &str, start: Point) {
        let mut low: BTreeMap<String, i128> = BTreeMap::new();
        for (index, sequence, is_string) in &counter.indexes {
            let sequence = self.variable(*sequence);
            let length = format!("heff_{}_length({sequence})", if *is_string { "string" } else { "array" });
            let is_plain = counter.linear.get(index).is_some_and(|linear| linear.scale.is_none());
            if let Some(high) = highest(&Atom::Variable(*index), self.layout).filter(|_| !is_plain) {
                low.entry(length).and_modify(|most| *most = high.max(*most)).or_insert(high);
                continue;
            }
            let Linear { scale, terms } = &counter.linear[index];
            let offset = self.sum(terms);
            if let Some(scale) = scale {
                let (scale, first) = (self.value(scale), self.local("first", "heff".into()));
                self.give_up_if(
                    &format!("{scale} <= 0 || __builtin_mul_overflow({at}, {scale} >> 1, &{first})"),
                    start,
                );
                let is_outside = format!("(uint64_t)({first} + {offset}) >= (uint64_t){length}");
                self.give_up_if(&format!("!heff_is_modest({first}) || {is_outside}"), start);
                let turns = format!("({length} - HEFF_INT(1) - {first} - {offset}) / {scale}");
                self.line(format!("{last} = heff_least({last}, {at} + HEFF_INT({turns}));"));
                continue;
            }
            self.give_up_if(&format!("{at} + {offset} < 0"), start);
            self.line(format!("{last} = heff_least({last}, {length} - HEFF_INT(1) - {offset});"));
        }
        low.iter().for_each(|(length, high)| self.give_up_if(&format!("{length} <= HEFF_INT({high})"), start));
    }

    fn sum(&mut self, terms: &[(bool, Atom)]) -> String {
        let term =
            |(subtracts, term): &(bool, Atom)| format!(" {} {}", if *subtracts { '-' } else { '+' }, self.value(term));
        format!("(0{})", terms.iter().map(term).collect::<String>())
    }

    /// Writes a step in a faster way if there is one, and says whether there was. It cannot fail.
    pub fn fast_step(&mut self, region: &Region, step: &Step, point: Point) -> bool {
        region.counter.as_ref().is_some_and(|counter| self.counted_step(region, counter, step))
            || self.small_step(region, step, point)
            || self.access_step(region, step, point)
    }

    /// What the tests on entry to a counted loop have settled.
    fn counted_step(&mut self, region: &Region, counter: &Counter, step: &Step) -> bool {
        let function = self.function;
        let invariants = || counter.invariants.iter().map(|(block, index)| &function[*block].steps[*index]);
        if invariants().any(|invariant| invariant.result == step.result) {
            return true;
        }
        let within = |index: &Atom| {
            let index = index.variable();
            counter.indexes.iter().filter(move |known| Some(known.0) == index).map(|known| known.1)
        };
        let measured = |length: &Atom| {
            let step = invariants().find(|invariant| Some(invariant.result) == length.variable())?;
            region.origin(&step.operands[0])
        };
        let expression = match (simple(step), &step.operands[..]) {
            _ if step.result == counter.test => "heff_bool(true)".into(),
            (Some(Simple::IntLe), [Atom::Literal(Literal::Int(0)), index]) if within(index).next().is_some() => {
                "heff_bool(true)".into()
            }
            (Some(Simple::IntLt), [index, length])
                if within(index).any(|sequence| Some(sequence) == measured(length)) =>
            {
                "heff_bool(true)".into()
            }
            (Some(Simple::StringByte), [string, index])
                if within(index).any(|known| Some(known) == region.origin(string)) =>
            {
                format!("HEFF_INT((uint8_t)heff_bytes({})[{} >> 1])", self.value(string), self.value(index))
            }
            (Some(Simple::IntMul), [a, b]) if counter.linear.contains_key(&step.result) => {
                format!("{} * ({} >> 1)", self.value(a), self.value(b))
            }
            (Some(kind), [a, b])
                if counter.linear.contains_key(&step.result) || counter.additions.contains(&step.result) =>
            {
                format!("{} {} {}", self.value(a), if kind == Simple::IntAdd { '+' } else { '-' }, self.value(b))
            }
            _ => return false,
        };
        self.assign(step.result, expression, Storage::Value, true);
        true
    }

    /// Arithmetic on `Int`s that are small.
    fn small_step(&mut self, region: &Region, step: &Step, point: Point) -> bool {
        let Some(kind) = simple(step).filter(|_| step.operands.iter().all(|atom| region.is_small(atom, self.layout)))
        else {
            return false;
        };
        if let (Simple::IntToFloat, [a]) = (kind, &step.operands[..]) {
            let float = format!("(double)({} >> 1)", self.value(a));
            self.assign(step.result, float, Storage::Number(Number::Float(Precision::Double)), true);
            return true;
        }
        let [a, b] = &step.operands[..] else { return false };
        if !step.operands.iter().filter_map(Atom::variable).any(|operand| region.small.contains(&operand))
            && let Some(plain) = self.small_arithmetic(kind, step)
        {
            self.assign(step.result, plain, Storage::Value, true);
            return true;
        }
        let (a, b, result) = (self.value(a), self.value(b), self.variable(step.result));
        let (refusal, expression) = match kind {
            Simple::IntAdd => (format!("__builtin_add_overflow({a}, {b}, &{result})"), String::new()),
            Simple::IntSub => (format!("__builtin_sub_overflow({a}, {b}, &{result})"), String::new()),
            Simple::IntMul => (format!("__builtin_mul_overflow({a}, {b} >> 1, &{result})"), String::new()),
            Simple::IntDiv => (format!("{b} <= 0"), format!("heff_small_div({a}, {b})")),
            Simple::IntMod => (format!("{b} <= 0"), format!("heff_small_mod({a}, {b})")),
            Simple::IntShl => (format!("!heff_can_shift_left({a}, {b})"), format!("heff_small_shl({a}, {b})")),
            Simple::IntShr => (format!("!heff_can_shift({b})"), format!("heff_small_shr({a}, {b})")),
            Simple::IntAnd => (String::new(), format!("{a} & {b}")),
            Simple::IntOr => (String::new(), format!("{a} | {b}")),
            Simple::IntXor => (String::new(), format!("{a} ^ {b}")),
            Simple::IntEq => (String::new(), format!("heff_bool({a} == {b})")),
            Simple::IntLt => (String::new(), format!("heff_bool({a} < {b})")),
            Simple::IntLe => (String::new(), format!("heff_bool({a} <= {b})")),
            _ => return false,
        };
        if !refusal.is_empty() {
            self.give_up_if(&refusal, point);
        }
        if !expression.is_empty() {
            self.line(format!("{result} = {expression};"));
        }
        true
    }

    /// Reading or writing an array whose kind is known.
    fn access_step(&mut self, region: &Region, step: &Step, point: Point) -> bool {
        let (Some(kind @ (Simple::ArrayGet | Simple::ArraySet | Simple::ArrayVacate)), [array, index, item @ ..]) =
            (simple(step), &step.operands[..])
        else {
            return false;
        };
        let Some((origin, used)) = region.origin(array).and_then(|origin| region.arrays.get_key_value(&origin)) else {
            return false;
        };
        let items = used.items.unwrap_or(Storage::Value);
        if !region.is_small(index, self.layout) || (used.items.is_none() && !used.is_written) {
            return false;
        }
        let is_within =
            |counter: &Counter| index.variable().is_some_and(|at| counter.indexes.contains(&(at, *origin, false)));
        let (array, at) = (self.value(array), self.value(index));
        if !region.counter.as_ref().is_some_and(is_within) {
            self.give_up_if(&format!("(uint64_t){at} >= (uint64_t)heff_array_length({array})"), point);
        }
        let element = format!("HEFF_ITEM({array}, {at})");
        if kind == Simple::ArrayGet {
            let is_kept = items == Storage::Value && !lends(step, self.layout);
            let read = if is_kept { format!("heff_dup({element})") } else { from_word(element, items) };
            self.assign(step.result, read, items, is_kept);
            self.expect_small(region, &[step.result], (point.0, point.1 + 1));
            return true;
        }
        let holds_ints = item.first().and_then(Atom::variable).is_some_and(|item| region.small.contains(&item));
        if holds_ints {
            self.give_up_if(&format!("heff_is_object({element})"), point);
        } else if items == Storage::Value {
            self.line(format!("heff_drop({element});"));
        }
        let item = item.first().map_or("0".into(), |item| to_word(self.atom(item, items), items));
        self.line(format!("{element} = {item};"));
        self.assign(step.result, array, Storage::Value, true);
        true
    }
}
