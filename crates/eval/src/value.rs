//! Values: two words each, counted by reference, and freed without recursion.

use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;

use heff_ir::{Literal, Precision, Width};
use num_bigint::BigInt;
use smallvec::SmallVec;

use crate::failure::{Failure, MAX_CELLS, Result};
use crate::text::Text;

/// The number of `Bool` among a program's families.
pub const BOOL: u32 = 0;

/// A value of one [`crate::Machine`], which knows the names behind its numbers.
///
/// Each variant holds exactly one word, so that a value travels in two machine registers. With narrower fields it is
/// written in pieces and read whole, which stalls the processor at every move.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Erased,
    Int(i64),
    /// A fixed-width integer, of any width.
    Signed(i64),
    Unsigned(u64),
    /// The bits of a double, here and in `Single`.
    Double(u64),
    Single(u64),
    Rune(i64),
    /// A tag with no fields.
    Atom(Head),
    /// A function that has been given nothing yet.
    Code(Head),
    /// An `Int` that does not fit in 64 bits.
    Big(Rc<BigInt>),
    String(Rc<Text>),
    Lazy(Rc<RefCell<Lazy>>),
    Array(Rc<Parts>),
    Data(Rc<Parts>),
    /// A function with its first arguments. What a lambda captures counts among those.
    Closure(Rc<Parts>),
}

/// A tag's index and its family's number, or a function's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head(u64);

impl Head {
    pub(crate) fn tag(family: u32, index: u32) -> Head {
        Head(u64::from(family) << 32 | u64::from(index))
    }

    pub(crate) fn function(number: u32) -> Head {
        Head(number.into())
    }

    pub(crate) fn index(self) -> u32 {
        self.0 as u32
    }

    pub(crate) fn family(self) -> usize {
        (self.0 >> 32) as usize
    }
}

#[derive(Debug)]
pub struct Lazy {
    pub forced: bool,
    /// The value if it has been forced, and until then the function that computes it.
    pub contents: Value,
}

pub type Items = SmallVec<[Value; 3]>;

/// The values inside a tag, a closure or an array.
#[derive(Debug)]
pub struct Parts {
    pub head: Head,
    pub items: Items,
}

thread_local! {
    static ALIVE: Cell<usize> = const { Cell::new(0) };
}

impl Parts {
    #[inline(always)]
    pub fn new(head: Head, items: Items) -> Result<Rc<Parts>> {
        let alive = ALIVE.get();
        if alive >= MAX_CELLS {
            return Err(Failure::OutOfMemory);
        }
        ALIVE.set(alive + 1);
        Ok(Rc::new(Parts { head, items }))
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
        // Whatever is about to be freed is emptied into this list first, so its own drop has nothing to descend into.
        let pending = &mut self.items;
        while let Some(mut value) = pending.pop() {
            match &mut value {
                Value::Array(parts) | Value::Data(parts) | Value::Closure(parts) => {
                    if let Some(parts) = Rc::get_mut(parts) {
                        while let Some(part) = parts.items.pop() {
                            pending.push(part);
                        }
                    }
                }
                Value::Lazy(lazy) => {
                    if let Some(lazy) = Rc::get_mut(lazy) {
                        pending.push(mem::take(&mut lazy.get_mut().contents));
                    }
                }
                _ => {}
            }
            value.release();
        }
    }
}

impl Value {
    pub fn bool(value: bool) -> Value {
        Value::Atom(Head::tag(BOOL, value.into()))
    }

    /// The low bits of `bits`.
    pub fn fixed(width: Width, bits: u64) -> Value {
        if width.signed { Value::Signed(width.wrap(bits) as i64) } else { Value::Unsigned(width.wrap(bits)) }
    }

    /// The nearest float of that precision.
    pub fn float(precision: Precision, value: f64) -> Value {
        match precision {
            Precision::Single => Value::Single(f64::from(value as f32).to_bits()),
            Precision::Double => Value::Double(value.to_bits()),
        }
    }

    pub fn integer(value: BigInt) -> Value {
        i64::try_from(&value).map_or_else(|_| Value::Big(Rc::new(value)), Value::Int)
    }

    pub fn string(bytes: impl Into<Vec<u8>>) -> Value {
        Value::String(Rc::new(bytes.into().into()))
    }

    pub fn int(&self) -> Result<i64> {
        if let Value::Int(value) = self { Ok(*value) } else { Err(Failure::IllTyped) }
    }

    pub fn bytes(&self) -> Result<&[u8]> {
        if let Value::String(text) = self { Ok(text) } else { Err(Failure::IllTyped) }
    }

    /// A string, with U+FFFD for what is not UTF-8.
    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    /// The fields of a tag or a record. Anything else has none.
    pub fn fields(&self) -> &[Value] {
        if let Value::Data(parts) = self { &parts.items } else { &[] }
    }

    pub(crate) fn tag(&self) -> Option<Head> {
        match self {
            Value::Atom(head) => Some(*head),
            Value::Data(parts) => Some(parts.head),
            _ => None,
        }
    }

    /// The items of a list.
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        std::iter::successors(Some(self), |list| list.fields().get(1)).filter_map(|list| list.fields().first())
    }

    /// Whether it owns nothing on the heap.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        use Value::*;
        matches!(self, Erased | Int(_) | Signed(_) | Unsigned(_) | Double(_) | Single(_) | Rune(_) | Atom(_) | Code(_))
    }

    /// Drops it, without a call if it owns nothing.
    #[inline(always)]
    pub(crate) fn release(self) {
        if self.is_plain() {
            mem::forget(self);
        }
    }

    /// Whether two values have one shape and the same numbers and strings in it.
    pub(crate) fn alike(&self, other: &Value) -> bool {
        use Value::*;
        let mut pending = vec![(self, other)];
        while let Some(pair) = pending.pop() {
            let same = match pair {
                (Array(a), Array(b)) | (Data(a), Data(b)) | (Closure(a), Closure(b)) => {
                    if !Rc::ptr_eq(a, b) {
                        pending.extend(a.items.iter().zip(&b.items));
                    }
                    a.head == b.head && a.items.len() == b.items.len()
                }
                (Int(a), Int(b)) | (Signed(a), Signed(b)) | (Rune(a), Rune(b)) => a == b,
                (Unsigned(a), Unsigned(b)) | (Double(a), Double(b)) | (Single(a), Single(b)) => a == b,
                (Atom(a), Atom(b)) | (Code(a), Code(b)) => a == b,
                (Big(a), Big(b)) => a == b,
                (String(a), String(b)) => a[..] == b[..],
                (Lazy(a), Lazy(b)) => Rc::ptr_eq(a, b),
                (a, b) => matches!((a, b), (Erased, Erased)),
            };
            if !same {
                return false;
            }
        }
        true
    }
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Value {
        match literal {
            Literal::Erased => Value::Erased,
            Literal::Int(value) => Value::Int(*value),
            Literal::Big(value) => Value::integer(BigInt::clone(value)),
            Literal::Fixed(width, bits) => Value::fixed(*width, *bits),
            Literal::Float(precision, bits) => Value::float(*precision, f64::from_bits(*bits)),
            Literal::Rune(code) => Value::Rune((*code).into()),
            Literal::String(bytes) => Value::string(&bytes[..]),
        }
    }
}
