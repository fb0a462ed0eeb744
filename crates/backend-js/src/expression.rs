//! Expressions: literals, cells, and the operations of steps.

use heff_ir::flat::{Atom, Operation, Variable};
use heff_ir::{FamilyKind, Literal, Tag};

use crate::unit::{Unit, constant_name};
use crate::{names, primitive};

/// The largest integer that a number holds along with all below it.
const SAFE: u64 = (1 << 53) - 1;

/// How many values `runtime/closures.js` passes with no array.
const MOST_PLAIN_VALUES: usize = 8;

#[derive(Clone, Default)]
pub struct Expression {
    pub text: String,
    /// Whether it needs no parentheses beside an operator.
    pub is_tight: bool,
    pub reads: Vec<Variable>,
    /// A plainer way to write its negation.
    pub opposite: Option<String>,
}

impl Expression {
    pub fn tight(text: String) -> Expression {
        Expression { is_tight: true, ..Expression::loose(text) }
    }

    pub fn loose(text: String) -> Expression {
        Expression { text, ..Expression::default() }
    }

    pub fn operand(&self) -> String {
        if self.is_tight { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn negated(&self) -> Expression {
        let text = self.opposite.clone().unwrap_or_else(|| format!("!{}", self.operand()));
        Expression { opposite: Some(self.text.clone()), ..Expression::loose(text) }
    }

    /// As it stands before a dot.
    pub fn receiver(&self) -> String {
        if self.text.starts_with(char::is_numeric) { format!("({})", self.text) } else { self.operand() }
    }
}

pub fn texts(expressions: &[Expression]) -> Vec<String> {
    expressions.iter().map(|each| each.text.clone()).collect()
}

/// A call of the runtime that applies a closure: of the first function, or of the second if there are many values.
pub fn applied([few, many]: [&str; 2], operands: &[Expression]) -> String {
    let (closure, values) = (&operands[0].text, texts(&operands[1..]).join(", "));
    match operands.len() - 1 {
        count @ ..=MOST_PLAIN_VALUES => format!("{few}({closure}, {count}, {values})"),
        _ => format!("{many}({closure}, [{values}])"),
    }
}

fn literal(literal: &Literal) -> String {
    match *literal {
        Literal::Int(value) if value.unsigned_abs() <= SAFE => value.to_string(),
        Literal::Int(value) => format!("{value}n"),
        Literal::Big(ref value) => format!("{value}n"),
        Literal::Fixed(width, bits) => {
            let digits = if width.signed { (bits as i64).to_string() } else { bits.to_string() };
            if width.bits == 64 { digits + "n" } else { digits }
        }
        Literal::Float(_, bits) => format!("{:?}", f64::from_bits(bits)).replace("inf", "Infinity"),
        Literal::String(ref bytes) => names::quote_bytes(bytes),
        Literal::Rune(code) => code.to_string(),
        Literal::Erased => "0".into(),
    }
}

/// A cell says which tag it is only if it could be another, since each property adds to the collector's work.
pub fn cell(tag: &Tag, fields: &[String]) -> String {
    let is_named = tag.family.variants.len() > 1 && tag.family.kind != FamilyKind::List;
    let name = is_named.then(|| format!("$: {}", names::quote(&tag.variant().name)));
    let fields = fields.iter().enumerate().map(|(index, value)| format!("{}: {value}", names::field(tag, index)));
    format!("{{ {} }}", name.into_iter().chain(fields).collect::<Vec<_>>().join(", "))
}

impl Unit<'_, '_> {
    /// An atom that is no variable.
    pub fn constant(&mut self, atom: &Atom) -> Expression {
        let text = match atom {
            Atom::Literal(own) => literal(own),
            Atom::Tag(tag) => self.tag(tag),
            Atom::Constant(id) => constant_name(id.index()),
            Atom::Variable(_) => unreachable!("only a function has variables"),
        };
        Expression { is_tight: !text.starts_with('-'), ..Expression::loose(text) }
    }

    pub fn expression(&mut self, operation: &Operation, operands: &[Expression]) -> Expression {
        let field = |tag, index: &u32| format!("{}.{}", operands[0].receiver(), names::field(tag, *index as usize));
        match operation {
            Operation::Primitive(own) => primitive::expression(*own, operands),
            Operation::Make(tag) => Expression::loose(cell(tag, &texts(operands))),
            Operation::Field(tag, index) => Expression::tight(field(tag, index)),
            Operation::Fill(tag, index) => Expression::loose(format!("{} = {}", field(tag, index), operands[1].text)),
            Operation::Closure(code) => Expression::loose(self.closure(*code, texts(operands))),
            Operation::Apply => Expression::tight(match operands.len() - 1 {
                count @ 1..=2 => format!("apply{count}({})", texts(operands).join(", ")),
                _ => format!("trampoline({})", applied(["enterClosure", "enterWithAll"], operands)),
            }),
            Operation::Global(id) => {
                let first_time = self.completed_call(self.input.code.globals[id.index()], &[]);
                Expression::loose(format!("{} ??= {first_time}", self.globals[id.index()]))
            }
            Operation::Host(host) if host.is_tick() => Expression::tight(format!("spendFuel({})", operands[0].text)),
            Operation::Host(host) => Expression::loose(self.perform(host, texts(operands))),
        }
    }
}
