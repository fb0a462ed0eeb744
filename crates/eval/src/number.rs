//! The primitives on integers, fixed-width integers and floats.

use std::borrow::Cow;

use heff_ir::{FixedOperation, FloatOperation, Precision, Simple, Width};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::failure::{Failure, Result, Steps};
use crate::value::Value;

/// An operation on two word-sized `Int`s, if it is one and its result fits.
#[inline(always)]
pub fn small(operation: Simple, a: i64, b: i64) -> Option<Value> {
    Some(match operation {
        Simple::IntAdd => Value::Int(a.checked_add(b)?),
        Simple::IntSub => Value::Int(a.checked_sub(b)?),
        Simple::IntMul => Value::Int(a.checked_mul(b)?),
        Simple::IntDiv if b > 0 => Value::Int(a.div_euclid(b)),
        Simple::IntMod if b > 0 => Value::Int(a.rem_euclid(b)),
        Simple::IntEq => Value::bool(a == b),
        Simple::IntLt => Value::bool(a < b),
        Simple::IntLe => Value::bool(a <= b),
        Simple::IntAnd => Value::Int(a & b),
        Simple::IntOr => Value::Int(a | b),
        Simple::IntXor => Value::Int(a ^ b),
        Simple::IntShl if (0..64).contains(&b) && a << b >> b == a => Value::Int(a << b),
        Simple::IntShr if b >= 0 => Value::Int(a >> b.min(63)),
        _ => return None,
    })
}

pub fn big(value: &Value) -> Result<Cow<'_, BigInt>> {
    match value {
        Value::Big(value) => Ok(Cow::Borrowed(value)),
        _ => Ok(Cow::Owned(value.int()?.into())),
    }
}

pub fn size(value: &BigInt) -> usize {
    (value.bits() / 8) as usize
}

/// An operation on two `Int`s of any size.
pub fn integers(operation: Simple, a: &Value, b: &Value, steps: &mut Steps) -> Result<Value> {
    let (a, b) = (&*big(a)?, &*big(b)?);
    steps.grow(0, size(a) + size(b))?;
    if matches!(operation, Simple::IntMul | Simple::IntDiv | Simple::IntMod) {
        steps.touch(size(a).max(size(b)) * size(a).min(size(b)).isqrt() / 4)?;
    }
    Ok(Value::integer(match operation {
        Simple::IntAdd => a + b,
        Simple::IntSub => a - b,
        Simple::IntMul => a * b,
        Simple::IntDiv if b.is_zero() => BigInt::ZERO,
        Simple::IntDiv => a.div_floor(b),
        Simple::IntMod if b.is_zero() => a.clone(),
        Simple::IntMod => a.mod_floor(b),
        Simple::IntEq => return Ok(Value::bool(a == b)),
        Simple::IntLt => return Ok(Value::bool(a < b)),
        Simple::IntLe => return Ok(Value::bool(a <= b)),
        Simple::IntAnd => a & b,
        Simple::IntOr => a | b,
        Simple::IntXor => a ^ b,
        Simple::IntShl | Simple::IntShr => {
            let count = b.magnitude().to_usize().unwrap_or(usize::MAX);
            if a.is_zero() || b.is_negative() == (operation == Simple::IntShl) {
                a >> count
            } else {
                steps.grow(size(a), count / 8)?;
                a << count
            }
        }
        _ => return Err(Failure::IllTyped),
    }))
}

/// The low 64 bits of an `Int`, in two's complement.
pub fn low_bits(value: &Value) -> Result<u64> {
    let Value::Big(value) = value else { return Ok(value.int()? as u64) };
    let low = value.iter_u64_digits().next().unwrap_or(0);
    Ok(if value.is_negative() { low.wrapping_neg() } else { low })
}

fn unsigned(bits: u64) -> Value {
    i64::try_from(bits).map_or_else(|_| Value::integer(bits.into()), Value::Int)
}

pub fn fixed(width: Width, operation: FixedOperation, a: &Value, b: &Value) -> Result<Value> {
    let number = |value: &Value| match value {
        Value::Signed(value) => Ok(i128::from(*value)),
        Value::Unsigned(value) => Ok(i128::from(*value)),
        _ => Err(Failure::IllTyped),
    };
    let result = match operation {
        FixedOperation::FromInt => low_bits(a)?.into(),
        FixedOperation::ToInt if width.signed => return Ok(Value::Int(number(a)? as i64)),
        FixedOperation::ToInt => return Ok(unsigned(number(a)? as u64)),
        FixedOperation::PopCount => {
            return Ok(Value::Int(Width { signed: false, ..width }.wrap(number(a)? as u64).count_ones().into()));
        }
        FixedOperation::Eq => return Ok(Value::bool(number(a)? == number(b)?)),
        FixedOperation::Lt => return Ok(Value::bool(number(a)? < number(b)?)),
        FixedOperation::Le => return Ok(Value::bool(number(a)? <= number(b)?)),
        FixedOperation::Add => number(a)? + number(b)?,
        FixedOperation::Sub => number(a)? - number(b)?,
        FixedOperation::Mul => number(a)?.wrapping_mul(number(b)?),
        FixedOperation::Div => number(a)?.checked_div(number(b)?).unwrap_or(0),
        FixedOperation::Rem => number(a)?.checked_rem(number(b)?).unwrap_or(number(a)?),
        FixedOperation::And => number(a)? & number(b)?,
        FixedOperation::Or => number(a)? | number(b)?,
        FixedOperation::Xor => number(a)? ^ number(b)?,
        FixedOperation::Shl | FixedOperation::Shr => {
            let count = number(b)?.unsigned_abs() as u32 % u32::from(width.bits);
            let left = (number(b)? >= 0) == (operation == FixedOperation::Shl);
            if left { number(a)? << count } else { number(a)? >> count }
        }
    };
    Ok(Value::fixed(width, result as u64))
}

pub fn double(value: &Value) -> Result<f64> {
    if let Value::Double(bits) | Value::Single(bits) = value {
        Ok(f64::from_bits(*bits))
    } else {
        Err(Failure::IllTyped)
    }
}

pub fn floor(value: f64) -> Value {
    if value.abs() < 1e18 {
        Value::Int(value.floor() as i64)
    } else {
        BigInt::from_f64(value).map_or(Value::Int(0), Value::integer)
    }
}

/// A double has enough digits that rounding its result to single precision is the same as rounding once.
pub fn float(precision: Precision, operation: FloatOperation, a: &Value, b: &Value) -> Result<Value> {
    let single = precision == Precision::Single;
    let result = match operation {
        FloatOperation::Add => double(a)? + double(b)?,
        FloatOperation::Sub => double(a)? - double(b)?,
        FloatOperation::Mul => double(a)? * double(b)?,
        FloatOperation::Div => double(a)? / double(b)?,
        FloatOperation::Neg => -double(a)?,
        FloatOperation::Sqrt => double(a)?.sqrt(),
        FloatOperation::Eq => return Ok(Value::bool(double(a)? == double(b)?)),
        FloatOperation::Lt => return Ok(Value::bool(double(a)? < double(b)?)),
        FloatOperation::Le => return Ok(Value::bool(double(a)? <= double(b)?)),
        FloatOperation::Show => return Ok(Value::string(show_float(precision, double(a)?))),
        FloatOperation::ToBits => {
            return Ok(unsigned(match double(a)? {
                value if value.is_nan() && single => 0x7FC0_0000,
                value if value.is_nan() => 0x7FF8 << 48,
                value if single => (value as f32).to_bits().into(),
                value => value.to_bits(),
            }));
        }
        FloatOperation::FromBits if single => f32::from_bits(low_bits(a)? as u32).into(),
        FloatOperation::FromBits => f64::from_bits(low_bits(a)?),
        FloatOperation::Parse if single => a.text()?.parse::<f32>().map_err(|_| Failure::IllTyped)?.into(),
        FloatOperation::Parse => a.text()?.parse().map_err(|_| Failure::IllTyped)?,
    };
    Ok(Value::float(precision, result))
}

/// The shortest digits that read back exactly, always with a point.
pub fn show_float(precision: Precision, value: f64) -> String {
    if !value.is_finite() {
        return value.to_string().replace("inf", "Infinity");
    }
    let (plain, scientific) = match precision {
        Precision::Single => (format!("{}", value as f32), format!("{:e}", value as f32)),
        Precision::Double => (format!("{value}"), format!("{value:e}")),
    };
    // Between two that are equally near, Rust's shortest form rounds up. JavaScript's takes the even one, as a given
    // precision does.
    let decimals = |text: &str| text.split_once('.').map_or(0, |(_, rest)| rest.find('e').unwrap_or(rest.len()));
    let if_exact = |even: String, shortest: &String| {
        let is_exact = match precision {
            Precision::Single => even.parse() == Ok(value as f32),
            Precision::Double => even.parse() == Ok(value),
        };
        if is_exact && decimals(shortest) > 0 { even } else { shortest.clone() }
    };
    let plain = if_exact(format!("{value:.*}", decimals(&plain)), &plain);
    let scientific = if_exact(format!("{value:.*e}", decimals(&scientific)), &scientific);
    let with_point = |digits: &str| format!("{digits}{}", if digits.contains('.') { "" } else { ".0" });
    match scientific.split_once('e') {
        Some((digits, exponent)) if exponent.parse().is_ok_and(|exponent: i32| !(-6..21).contains(&exponent)) => {
            format!("{}e{exponent}", with_point(digits))
        }
        _ => with_point(&plain),
    }
}
