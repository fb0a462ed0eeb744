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
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Erased,
    Int(i64),
    Fixed(Width, u64),
    /// A single-precision value is held exactly.
    Float(Precision, f64),
    Rune(i32),
    /// A tag with no fields: its index, and its family's number.
    Atom(u16, u32),
    /// A function that has been given nothing yet.
    Code(u32),
    /// An `Int` that does not fit in 64 bits.
    Big(Rc<BigInt>),
    String(Rc<Text>),
    Lazy(Rc<RefCell<Lazy>>),
    Array(Rc<Parts>),
    Data(u16, u32, Rc<Parts>),
    /// A function with its first arguments. What a lambda captures counts among those.
    Closure(u32, Rc<Parts>),
}

#[derive(Debug)]
pub struct Lazy {
    pub forced: bool,
    /// The value if it has been forced, and until then the function that computes it.
    pub contents: Value,
}

pub type Items = SmallVec<[Value; 2]>;

/// The values inside a tag, a closure or an array.
#[derive(Debug)]
pub struct Parts(pub Items);

thread_local! {
    static ALIVE: Cell<usize> = const { Cell::new(0) };
}

impl Parts {
    #[inline]
    pub fn new(items: Items) -> Result<Rc<Parts>> {
        let alive = ALIVE.get();
        if alive >= MAX_CELLS {
            return Err(Failure::OutOfMemory);
        }
        ALIVE.set(alive + 1);
        Ok(Rc::new(Parts(items)))
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
        // Whatever is about to be freed is emptied into this list first, so its own drop has nothing to descend into.
        let pending = &mut self.0;
        while let Some(mut value) = pending.pop() {
            match &mut value {
                Value::Array(parts) | Value::Data(_, _, parts) | Value::Closure(_, parts) => {
                    if let Some(parts) = Rc::get_mut(parts) {
                        pending.extend(parts.0.drain(..).rev());
                    }
                }
                Value::Lazy(lazy) => {
                    if let Some(lazy) = Rc::get_mut(lazy) {
                        pending.push(mem::take(&mut lazy.get_mut().contents));
                    }
                }
                _ => {}
            }
        }
    }
}

impl Value {
    pub fn bool(value: bool) -> Value {
        Value::Atom(value.into(), BOOL)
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
        if let Value::Data(_, _, parts) = self { &parts.0 } else { &[] }
    }

    /// The items of a list.
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        std::iter::successors(Some(self), |list| list.fields().get(1)).filter_map(|list| list.fields().first())
    }

    /// Whether it owns nothing on the heap.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        use Value::*;
        matches!(self, Erased | Int(_) | Fixed(..) | Float(..) | Rune(_) | Atom(..) | Code(_))
    }

    /// Whether two values have one shape and the same numbers and strings in it.
    pub(crate) fn alike(&self, other: &Value) -> bool {
        let mut pending = vec![(self, other)];
        while let Some(pair) = pending.pop() {
            let (left, right) = match pair {
                (Value::Array(left), Value::Array(right)) => (left, right),
                (Value::Data(a, _, left), Value::Data(b, _, right)) if a == b => (left, right),
                (Value::Closure(a, left), Value::Closure(b, right)) if a == b => (left, right),
                (Value::Atom(a, _), Value::Atom(b, _)) if a == b => continue,
                (Value::Code(a), Value::Code(b)) if a == b => continue,
                (Value::Lazy(a), Value::Lazy(b)) if Rc::ptr_eq(a, b) => continue,
                (a, b) if a.literal().is_some_and(|literal| Some(literal) == b.literal()) => continue,
                _ => return false,
            };
            if left.0.len() != right.0.len() {
                return false;
            }
            if !Rc::ptr_eq(left, right) {
                pending.extend(left.0.iter().zip(&right.0));
            }
        }
        true
    }

    pub(crate) fn literal(&self) -> Option<Literal> {
        Some(match self {
            Value::Erased => Literal::Erased,
            Value::Int(value) => Literal::Int(*value),
            Value::Big(value) => Literal::integer(BigInt::clone(value)),
            Value::Fixed(width, bits) => Literal::Fixed(*width, *bits),
            Value::Float(precision, value) => Literal::Float(*precision, value.to_bits()),
            Value::Rune(code) => Literal::Rune(*code),
            Value::String(text) => Literal::String(text[..].into()),
            _ => return None,
        })
    }
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Value {
        match literal {
            Literal::Erased => Value::Erased,
            Literal::Int(value) => Value::Int(*value),
            Literal::Big(value) => Value::integer(BigInt::clone(value)),
            Literal::Fixed(width, bits) => Value::Fixed(*width, *bits),
            Literal::Float(precision, bits) => Value::Float(*precision, f64::from_bits(*bits)),
            Literal::Rune(code) => Value::Rune(*code),
            Literal::String(bytes) => Value::string(&bytes[..]),
        }
    }
}
