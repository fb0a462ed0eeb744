//! One step as C.

use heff_ir::flat::{Atom, Operation, Step};
use heff_ir::{FixedOperation, FloatOperation, Precision, Primitive, Representation, Simple};

use super::function::Writer;
use super::number::to_word;
use crate::count::{Manner, takes_ints};
use crate::lending::lends;
use crate::range::Range;
use crate::storage::{Number, Storage};

/// The operator that does a primitive's work on two numbers of a C type.
fn operator(primitive: Primitive) -> Option<&'static str> {
    use {FixedOperation as Fixed, FloatOperation as Float};
    Some(match primitive {
        Primitive::Float(_, Float::Add) => "+",
        Primitive::Float(_, Float::Sub) => "-",
        Primitive::Float(_, Float::Mul) => "*",
        Primitive::Float(_, Float::Div) => "/",
        Primitive::Fixed(_, Fixed::And) => "&",
        Primitive::Fixed(_, Fixed::Or) => "|",
        Primitive::Fixed(_, Fixed::Xor) => "^",
        Primitive::Float(_, Float::Eq) | Primitive::Fixed(_, Fixed::Eq) => "==",
        Primitive::Float(_, Float::Lt) | Primitive::Fixed(_, Fixed::Lt) => "<",
        Primitive::Float(_, Float::Le) | Primitive::Fixed(_, Fixed::Le) => "<=",
        _ => return None,
    })
}

/// `intBitLength` is `heff_int_bit_length`.
fn function_name(primitive: Primitive) -> String {
    let mut name = String::from("heff_");
    for letter in primitive.name().chars() {
        name.extend(letter.is_ascii_uppercase().then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// The tag of an array whose elements are held so.
pub fn array_tag(items: Storage) -> &'static str {
    match items {
        Storage::Number(Number::Float(Precision::Double)) => "HEFF_FLOAT_ARRAY",
        _ if items.is_wide() => "HEFF_WORD_ARRAY",
        _ => "HEFF_ARRAY",
    }
}

fn storage_of(representation: Representation) -> Storage {
    Number::of(representation).map_or(Storage::Value, Storage::Number)
}

impl Writer<'_, '_> {
    pub fn step(&mut self, step: &Step, manner: &Manner) {
        let mut boxes = vec![];
        let (expression, storage) = match &step.operation {
            Operation::Make(tag) if self.analysis.packing.has(tag) => {
                (format!("heff_pack({}, {})", tag.index, self.value(&step.operands[0])), Storage::Value)
            }
            Operation::Field(tag, _) if self.analysis.packing.has(tag) => {
                (format!("heff_packed_field({})", self.value(&step.operands[0])), Storage::Value)
            }
            Operation::Make(tag) => return self.make(step, manner, tag.index.to_string(), None),
            Operation::Closure(code) => {
                let (tag, code) = (self.statics.closure_tag(*code), self.statics.function(*code));
                return self.make(step, manner, tag, Some(format!("(heff){code}")));
            }
            Operation::Field(_, index) => {
                (format!("HEFF_FIELD({}, {index})", self.value(&step.operands[0])), Storage::Value)
            }
            Operation::Fill(_, index) => {
                let (cell, value) = (self.value(&step.operands[0]), self.value(&step.operands[1]));
                (format!("HEFF_FIELD({cell}, {index}) = {value}"), Storage::Value)
            }
            Operation::Apply => (self.apply(&step.operands), Storage::Value),
            Operation::Global(global) => {
                let name = self.statics.global(self.analysis.program.globals[global.index()]);
                (format!("heff_global_value(&{name})"), Storage::Value)
            }
            Operation::Host(host) => {
                let arguments: Vec<String> =
                    step.operands.iter().map(|operand| self.lend(operand, &mut boxes)).collect();
                (format!("{}({})", self.statics.host(host, arguments.len()), arguments.join(", ")), Storage::Value)
            }
            Operation::Primitive(primitive) => self.primitive(*primitive, step, manner, &mut boxes),
        };
        self.assign(step.result, expression, storage, !lends(step, self.layout));
        boxes.into_iter().for_each(|name| self.line(format!("heff_drop({name});")));
    }

    /// A value for an operation that only reads it. Adds to `boxes` what must be dropped afterwards.
    fn lend(&mut self, atom: &Atom, boxes: &mut Vec<String>) -> String {
        let value = self.value(atom);
        if !self.layout.of(atom).is_wide() {
            return value;
        }
        let name = self.local("box", "heff".into());
        self.line(format!("{name} = {value};"));
        boxes.push(name.clone());
        name
    }

    fn make(&mut self, step: &Step, manner: &Manner, tag: String, code: Option<String>) {
        let first = usize::from(code.is_some());
        let fields: Vec<String> =
            code.into_iter().chain(step.operands.iter().map(|operand| self.value(operand))).collect();
        let (cell, size) = (self.variable(step.result), fields.len());
        let store =
            |writer: &mut Self, index: usize| writer.line(format!("HEFF_FIELD({cell}, {index}) = {};", fields[index]));
        match manner.spare.map(|spare| self.spare(spare)) {
            None => self.line(format!("{cell} = heff_new({tag}, {size});")),
            Some(spare) => {
                let verb = if manner.keeps_tag { "reuse" } else { "retag" };
                self.line(format!("{cell} = heff_{verb}({spare}, {tag}, {size});"));
                if !manner.unchanged.is_empty() {
                    let fill =
                        |writer: &mut Self| manner.unchanged.iter().for_each(|index| store(writer, first + index));
                    self.braces(format!("if (!{spare})"), fill);
                }
            }
        }
        for index in (0..size).filter(|index| *index < first || !manner.unchanged.contains(&(index - first))) {
            store(self, index);
        }
    }

    fn primitive(
        &mut self,
        primitive: Primitive,
        step: &Step,
        manner: &Manner,
        boxes: &mut Vec<String>,
    ) -> (String, Storage) {
        if let Primitive::Simple(simple) = primitive
            && let Some(special) =
                self.array_access(simple, step).or_else(|| Some((self.small_arithmetic(simple, step)?, Storage::Value)))
        {
            return special;
        }
        let operands = step.operands.iter().zip(primitive.parameters());
        let mut arguments: Vec<String> = operands
            .map(|(operand, parameter)| match parameter {
                Representation::Borrowed => self.lend(operand, boxes),
                _ => self.atom(operand, storage_of(*parameter)),
            })
            .collect();
        if takes_ints(step, self.layout) {
            let taken = usize::from(manner.taken[0]) + 2 * usize::from(manner.taken[1]);
            arguments.push(["0", "HEFF_FIRST", "HEFF_SECOND", "HEFF_BOTH"][taken].into());
        }
        let expression = match (operator(primitive), primitive.result()) {
            (Some(operator), Representation::Bool) => {
                format!("heff_bool({} {operator} {})", arguments[0], arguments[1])
            }
            (Some(operator), _) => format!("{} {operator} {}", arguments[0], arguments[1]),
            (None, _) => format!("{}({})", function_name(primitive), arguments.join(", ")),
        };
        (expression, storage_of(primitive.result()))
    }

    /// An operation on `Int`s that needs no check.
    pub fn small_arithmetic(&mut self, simple: Simple, step: &Step) -> Option<String> {
        let [first, second] = &step.operands[..] else { return None };
        if matches!(simple, Simple::IntEq | Simple::IntLt | Simple::IntLe) && !takes_ints(step, self.layout) {
            let sides = (self.layout.of(first).range().is_some(), self.layout.of(second).range().is_some());
            let (a, b) = (self.value(first), self.value(second));
            return Some(match (simple, sides) {
                (Simple::IntEq, _) => format!("heff_bool({a} == {b})"),
                (Simple::IntLt, (true, true)) => format!("heff_bool({a} < {b})"),
                (_, (true, true)) => format!("heff_bool({a} <= {b})"),
                (Simple::IntLt, (_, true)) => format!("heff_bool(heff_is_below({a}, {b}))"),
                (Simple::IntLt, _) => format!("heff_bool(heff_is_above({b}, {a}))"),
                (_, (_, true)) => format!("heff_bool(!heff_is_above({a}, {b}))"),
                _ => format!("heff_bool(!heff_is_below({b}, {a}))"),
            });
        }
        let (x, y): (Range, Range) = (self.layout.of(first).range()?, self.layout.of(second).range()?);
        self.layout.variables[step.result.index()].range()?;
        let (a, b) = (self.value(first), self.value(second));
        Some(match simple {
            Simple::IntAdd => format!("{a} + {b}"),
            Simple::IntSub => format!("{a} - {b}"),
            Simple::IntMul => format!("{a} * ({b} >> 1)"),
            Simple::IntDiv if x.low >= 0 && y.low > 0 => format!("HEFF_INT((uint64_t){a} / {b})"),
            Simple::IntMod if x.low >= 0 && y.low > 0 => format!("(heff)((uint64_t){a} % {b})"),
            Simple::IntAnd => format!("{a} & {b}"),
            Simple::IntOr => format!("{a} | {b}"),
            Simple::IntXor => format!("{a} ^ {b}"),
            _ => return None,
        })
    }

    /// Reading or writing an element, which is unboxed if it is known to be a wide number.
    fn array_access(&mut self, simple: Simple, step: &Step) -> Option<(String, Storage)> {
        let kind = |storage: Storage| match storage {
            Storage::Number(Number::Float(Precision::Double)) => ("_float", storage),
            _ if storage.is_wide() => ("_word", storage),
            _ => ("", Storage::Value),
        };
        match (simple, &step.operands[..]) {
            (Simple::ArrayGet, [array, index]) => {
                let (suffix, storage) = kind(self.layout.variables[step.result.index()]);
                let verb = if lends(step, self.layout) { "peek" } else { "get" };
                Some((format!("heff_array_{verb}{suffix}({}, {})", self.value(array), self.value(index)), storage))
            }
            (Simple::ArraySet | Simple::ArrayPush, [place @ .., item]) => {
                let storage = kind(self.layout.of(item)).1;
                let tag = array_tag(storage);
                let place: Vec<String> = place.iter().map(|atom| self.value(atom)).collect();
                let item = to_word(self.atom(item, storage), storage);
                Some((format!("{}({}, {item}, {tag})", function_name(simple.into()), place.join(", ")), Storage::Value))
            }
            _ => None,
        }
    }
}
