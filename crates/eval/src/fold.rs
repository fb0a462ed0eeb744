//! Primitives applied to literals at compile time.

use std::rc::Rc;

use heff_ir::{Literal, Primitive, Representation, Simple};

use crate::failure::Steps;
use crate::value::Value;
use crate::{number, primitive};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Folded {
    Literal(Literal),
    Bool(bool),
}

/// The most that folding may add to a program, in bytes.
const LARGEST: usize = 256;

/// The result of a primitive, unless it fails, has an effect, is no literal, depends on the platform or is big.
pub fn fold(primitive: Primitive, arguments: &[Literal]) -> Option<Folded> {
    use Simple::*;
    if let (Primitive::Simple(operation), [Literal::Int(a), Literal::Int(b)]) = (primitive, arguments)
        && let Some(value) = number::small(operation, *a, *b)
    {
        return folded(value, Representation::Int);
    }
    let varies = matches!(
        primitive,
        Primitive::Simple(
            FloatSin
                | FloatCos
                | FloatTan
                | FloatAsin
                | FloatAcos
                | FloatAtan
                | FloatExp
                | FloatLog
                | FloatAtan2
                | FloatPow
                | OnWindows
                | Disguise
        )
    );
    if varies || primitive.has_effect() {
        return None;
    }
    let arguments = std::array::from_fn(|at| arguments.get(at).map_or(Value::Erased, Value::from));
    folded(primitive::apply(primitive, arguments, &mut Steps(LARGEST as u64)).ok()?, primitive.result())
}

fn folded(value: Value, result: Representation) -> Option<Folded> {
    Some(Folded::Literal(match (value, result) {
        (Value::Atom(head), _) => return Some(Folded::Bool(head.index() == 1)),
        (Value::Int(value), _) => Literal::Int(value),
        (Value::Big(value), _) if number::size(&value) <= LARGEST => Literal::integer(Rc::unwrap_or_clone(value)),
        (Value::Signed(value), Representation::Fixed(width)) => Literal::Fixed(width, value as u64),
        (Value::Unsigned(value), Representation::Fixed(width)) => Literal::Fixed(width, value),
        (Value::Double(bits) | Value::Single(bits), Representation::Float(precision)) => {
            Literal::Float(precision, bits)
        }
        (Value::Rune(code), _) => Literal::Rune(code as i32),
        (Value::String(text), _) if text.len() <= LARGEST => Literal::String(text[..].into()),
        _ => return None,
    }))
}

#[cfg(test)]
mod tests {
    use heff_ir::{Precision, Width};
    use num_bigint::BigInt;

    use super::*;

    fn run(name: &str, arguments: &[Literal]) -> Option<Literal> {
        match fold(Primitive::named(name).unwrap(), arguments)? {
            Folded::Literal(literal) => Some(literal),
            Folded::Bool(value) => Some(Literal::Int(value.into())),
        }
    }

    fn ints(name: &str, a: i64, b: i64) -> Option<Literal> {
        run(name, &[Literal::Int(a), Literal::Int(b)])
    }

    #[test]
    fn integers_round_down_and_never_overflow() {
        for (name, a, b, expected) in [
            ("intDiv", -7, 2, -4),
            ("intDiv", 7, -2, -4),
            ("intMod", 7, -2, -1),
            ("intDiv", 7, 0, 0),
            ("intMod", 7, 0, 7),
            ("intShl", -7, -1, -4),
            ("intShr", -7, 900, -1),
            ("intShr", 3, -2, 12),
            ("intShl", 0, i64::MAX, 0),
        ] {
            assert_eq!(ints(name, a, b), Some(Literal::Int(expected)), "{name} {a} {b}");
        }
        let past = Some(Literal::integer(BigInt::from(1) << 63));
        assert_eq!(ints("intDiv", i64::MIN, -1), past);
        assert_eq!(ints("intAdd", i64::MAX, 1), past);
        assert_eq!(ints("intShl", 1, 63), past);
    }

    #[test]
    fn fixed_widths_wrap() {
        let int8 = |value: i64| Literal::Fixed(Width { signed: true, bits: 8 }, value as u64);
        for (name, a, b, expected) in [
            ("int8Add", 127, 1, -128),
            ("int8Div", -128, -1, -128),
            ("int8Rem", -7, 2, -1),
            ("int8Rem", -7, 0, -7),
            ("int8Shl", -8, -9, -4),
            ("int8Shr", 1, -7, -128),
        ] {
            assert_eq!(run(name, &[int8(a), int8(b)]), Some(int8(expected)), "{name} {a} {b}");
        }
    }

    #[test]
    fn floats_print_shortest() {
        for (value, expected) in [
            (1e21, "1.0e21"),
            (1e20, "100000000000000000000.0"),
            (1e-6, "0.000001"),
            (-1.25e-7, "-1.25e-7"),
            (-0.0, "-0.0"),
            (f64::NEG_INFINITY, "-Infinity"),
            (f64::NAN, "NaN"),
        ] {
            let shown = run("floatShow", &[Literal::Float(Precision::Double, f64::to_bits(value))]);
            assert_eq!(shown, Some(Literal::string(expected)));
        }
        let tenth = Literal::Float(Precision::Single, f64::from(0.1f32).to_bits());
        assert_eq!(run("float32Show", &[tenth]), Some(Literal::string("0.1")));
    }

    #[test]
    fn what_must_wait_for_run_time_is_left() {
        assert_eq!(ints("intShl", 1, 1 << 40), None);
        assert_eq!(ints("intShl", 1, 10_000), None);
        assert_eq!(run("panic", &[Literal::string("no")]), None);
        assert_eq!(run("keep", &[Literal::Int(1)]), None);
        assert_eq!(run("arrayNew", &[Literal::Int(1)]), None);
        assert_eq!(run("floatSin", &[Literal::Float(Precision::Double, 0)]), None);
        assert_eq!(run("stringSlice", &[Literal::string("ab"), Literal::Int(1), Literal::Int(5)]), None);
    }
}
