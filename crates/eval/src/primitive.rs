//! What each primitive does. Strings and arrays are changed in place when nothing else holds them.

use std::cell::RefCell;
use std::mem::size_of;
use std::ops::Range;
use std::rc::Rc;

use heff_ir::{Precision, Primitive, Simple};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::failure::{Failure, Result, Steps};
use crate::number::{self, big, double, low_bits};
use crate::text::Text;
use crate::value::{Head, Items, Lazy, Parts, Value};

const ITEM: usize = size_of::<Value>();

/// Arguments past the primitive's own are ignored. `LazyForce` is not here, because it makes a call.
#[inline]
pub fn apply(primitive: Primitive, [a, b, c]: [Value; 3], steps: &mut Steps) -> Result<Value> {
    use Simple::*;
    let operation = match primitive {
        Primitive::Simple(operation) => operation,
        Primitive::Fixed(width, operation) => return number::fixed(width, operation, &a, &b),
        Primitive::Float(precision, operation) => return number::float(precision, operation, &a, &b),
    };
    let real = |value: f64| Value::float(Precision::Double, value);
    let count = |count: usize| Value::Int(count as i64);
    Ok(match operation {
        IntAdd | IntSub | IntMul | IntDiv | IntMod | IntEq | IntLt | IntLe | IntAnd | IntOr | IntXor | IntShl
        | IntShr => number::integers(operation, &a, &b, steps)?,
        IntBitLength => Value::Int(big(&a)?.bits() as i64),
        IntShow => match a {
            Value::Int(value) => Value::string(value.to_string()),
            _ => {
                let value = big(&a)?;
                steps.touch(number::size(&value) * number::size(&value).isqrt())?;
                Value::string(value.to_string())
            }
        },
        IntParse => {
            let digits = a.bytes()?;
            steps.touch(digits.len() * digits.len().isqrt())?;
            Value::integer(BigInt::parse_bytes(digits, 10).ok_or(Failure::IllTyped)?)
        }
        IntToFloat => match a {
            Value::Int(value) => real(value as f64),
            _ => real(big(&a)?.to_f64().ok_or(Failure::IllTyped)?),
        },
        FloatFloor => number::floor(double(&a)?),
        FloatNarrow => Value::float(Precision::Single, double(&a)?),
        FloatWiden => real(double(&a)?),
        FloatSin => real(double(&a)?.sin()),
        FloatCos => real(double(&a)?.cos()),
        FloatTan => real(double(&a)?.tan()),
        FloatAsin => real(double(&a)?.asin()),
        FloatAcos => real(double(&a)?.acos()),
        FloatAtan => real(double(&a)?.atan()),
        FloatExp => real(double(&a)?.exp()),
        FloatLog => real(double(&a)?.ln()),
        FloatAtan2 => real(double(&a)?.atan2(double(&b)?)),
        FloatPow => real(double(&a)?.powf(double(&b)?)),
        RuneToInt => match a {
            Value::Rune(code) => Value::Int(code),
            _ => return Err(Failure::IllTyped),
        },
        RuneFromInt => Value::Rune((low_bits(&a)? as i32).into()),
        StringLength => count(a.bytes()?.len()),
        StringByte => Value::Int(a.bytes()?.get(position(&b)).map_or(-1, |&byte| byte.into())),
        StringSlice => slice(&a, &b, &c, steps)?,
        StringAppend => append(a, b, steps)?,
        StringPush => extend(a, &[low_bits(&b)? as u8], steps)?,
        StringEq | StringCompare => {
            let (left, right) = (a.bytes()?, b.bytes()?);
            steps.touch(left.len().min(right.len()) / 4)?;
            if operation == StringEq { Value::bool(left == right) } else { Value::Int(left.cmp(right) as i64) }
        }
        StringFind => {
            let rest = b.bytes()?.get(position(&c)..).ok_or(Failure::IllTyped)?;
            let found = memchr::memmem::find(rest, a.bytes()?);
            steps.touch(found.unwrap_or(rest.len()) / 4)?;
            found.map_or(Value::Int(-1), |offset| count(position(&c) + offset))
        }
        StringHash => {
            let mix = |hash: u32, &byte: &u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
            Value::Int(window(a.bytes()?, &b, &c, steps)?.iter().fold(0x811C_9DC5, mix).into())
        }
        // Room is only a hint, and growing by doubling costs little beside interpreting.
        ArrayNew => new_array(Items::new())?,
        ArrayReserve | Keep | Disguise => a,
        ArrayLength => count(items(&a)?.len()),
        ArrayGet => items(&a)?[index(&a, &b)?].clone(),
        ArraySet | ArrayVacate => {
            let at = index(&a, &b)?;
            update(a, 0, steps, |items| items[at] = if operation == ArraySet { c } else { Value::Erased })?
        }
        ArrayPush => update(a, 1, steps, |items| items.push(b))?,
        ArrayTruncate => update(a, 0, steps, |items| items.truncate(position(&b)))?,
        ArraySlice => new_array(window(items(&a)?, &b, &c, steps)?.iter().cloned().collect())?,
        ArrayAppend => {
            let more = items(&b)?;
            update(a, more.len(), steps, |items| items.extend(more.iter().cloned()))?
        }
        LazyNew => Value::Lazy(Rc::new(RefCell::new(Lazy { forced: false, contents: a }))),
        LazyForce => return Err(Failure::IllTyped),
        Panic => return Err(Failure::Panic(a.text()?)),
        Alike => Value::bool(a.alike(&b)),
        OnWindows => Value::bool(cfg!(windows)),
    })
}

/// An `Int` as an index. One that cannot be an index is past the end of everything.
fn position(value: &Value) -> usize {
    value.int().ok().and_then(|value| usize::try_from(value).ok()).unwrap_or(usize::MAX)
}

fn window<'a, T>(whole: &'a [T], from: &Value, to: &Value, steps: &mut Steps) -> Result<&'a [T]> {
    let part = whole.get(Range { start: position(from), end: position(to) }).ok_or(Failure::IllTyped)?;
    steps.touch(size_of_val(part))?;
    Ok(part)
}

fn slice(string: &Value, from: &Value, to: &Value, steps: &mut Steps) -> Result<Value> {
    if let Value::String(text) = string
        && position(to) <= text.len()
        && let Some(view) = Text::view(text, position(from)..position(to))
    {
        return Ok(Value::String(Rc::new(view)));
    }
    Ok(Value::string(window(string.bytes()?, from, to, steps)?))
}

fn append(left: Value, mut right: Value, steps: &mut Steps) -> Result<Value> {
    let front = left.bytes()?;
    if let Value::String(back) = &mut right
        && !Text::is_shared(back)
        && let Some(back) = Rc::get_mut(back)
        && back.len() > front.len()
    {
        steps.grow(back.len(), front.len())?;
        back.prepend(front);
        return Ok(right);
    }
    extend(left, right.bytes()?, steps)
}

fn extend(string: Value, more: &[u8], steps: &mut Steps) -> Result<Value> {
    let Value::String(mut text) = string else { return Err(Failure::IllTyped) };
    steps.grow(text.len(), more.len())?;
    if Text::is_shared(&text) {
        steps.touch(text.len())?;
    }
    Rc::make_mut(&mut text).append(more);
    Ok(Value::String(text))
}

fn new_array(items: Items) -> Result<Value> {
    Parts::new(Head::default(), items).map(Value::Array)
}

fn items(array: &Value) -> Result<&[Value]> {
    if let Value::Array(parts) = array { Ok(&parts.items) } else { Err(Failure::IllTyped) }
}

fn index(array: &Value, at: &Value) -> Result<usize> {
    let length = items(array)?.len();
    if position(at) >= length {
        return Err(Failure::Panic(format!("index {} is out of range for length {length}", big(at)?)));
    }
    Ok(position(at))
}

/// Changes an array, or a copy if it is shared, in a way that adds `more` items.
fn update(array: Value, more: usize, steps: &mut Steps, change: impl FnOnce(&mut Items)) -> Result<Value> {
    let Value::Array(mut parts) = array else { return Err(Failure::IllTyped) };
    steps.grow(parts.items.len() * ITEM, more * ITEM)?;
    if let Some(unique) = Rc::get_mut(&mut parts) {
        change(&mut unique.items);
        return Ok(Value::Array(parts));
    }
    steps.touch(parts.items.len() * ITEM)?;
    let mut copy = parts.items.clone();
    change(&mut copy);
    new_array(copy)
}
