//! C's spelling of each kind of storage, and the conversions between them.

use heff_ir::{Precision, Width};

use crate::storage::{Number, Storage};

/// As in `heff_box_float`.
fn name(number: Number) -> String {
    match number {
        Number::Fixed(Width { signed, bits }) => format!("{}int{bits}", if signed { "" } else { "u" }),
        Number::Float(Precision::Single) => "float32".into(),
        Number::Float(Precision::Double) => "float".into(),
    }
}

pub fn c_type(storage: Storage) -> String {
    match storage {
        Storage::Value | Storage::Immediate(_) => "heff".into(),
        Storage::Number(Number::Float(Precision::Single)) => "float".into(),
        Storage::Number(Number::Float(Precision::Double)) => "double".into(),
        Storage::Number(fixed) => name(fixed) + "_t",
    }
}

/// Unboxing lets go of the value if it is `owned`.
pub fn convert(expression: String, from: Storage, to: Storage, owned: bool) -> String {
    match (from, to) {
        (Storage::Number(from), Storage::Number(to)) if from == to => expression,
        (Storage::Number(from), _) => {
            convert(format!("heff_box_{}({expression})", name(from)), Storage::Value, to, true)
        }
        (_, Storage::Number(to)) if owned => format!("heff_take_{}({expression})", name(to)),
        (_, Storage::Number(to)) => format!("heff_unbox_{}({expression})", name(to)),
        _ => expression,
    }
}

/// The same bits as a `heff`, for a slot or a result.
pub fn to_word(expression: String, storage: Storage) -> String {
    match storage {
        Storage::Number(Number::Float(Precision::Double)) => format!("heff_float_as_word({expression})"),
        Storage::Number(Number::Float(Precision::Single)) => format!("heff_box_float32({expression})"),
        Storage::Number(Number::Fixed(_)) => format!("(heff){expression}"),
        _ => expression,
    }
}

pub fn from_word(expression: String, storage: Storage) -> String {
    match storage {
        Storage::Number(Number::Float(Precision::Double)) => format!("heff_word_as_float({expression})"),
        Storage::Number(Number::Float(Precision::Single)) => format!("heff_unbox_float32({expression})"),
        Storage::Number(Number::Fixed(_)) => format!("({}){expression}", c_type(storage)),
        _ => expression,
    }
}

pub fn fixed_literal(width: Width, bits: u64) -> String {
    match (width.signed, width.bits) {
        (true, 64) if bits as i64 == i64::MIN => "INT64_MIN".into(),
        (true, _) => (bits as i64).to_string(),
        (false, 64) => format!("{bits}ULL"),
        (false, _) => format!("{bits}U"),
    }
}

pub fn float_literal(precision: Precision, value: f64) -> String {
    match precision {
        Precision::Double if value.is_finite() => format!("{value:?}"),
        Precision::Double => format!("heff_word_as_float((heff){:#x}ULL)", value.to_bits()),
        Precision::Single if value.is_finite() => format!("{:?}F", value as f32),
        Precision::Single => format!("heff_unbox_float32(HEFF_INT({:#x}))", (value as f32).to_bits()),
    }
}
