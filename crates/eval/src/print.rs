//! Values as text, by their structure: `Just (-7)`, `[1, 2]`, `{ x = 1 }`, `#fun`.

use std::fmt::Write;
use std::sync::Arc;

use heff_ir::{Family, FamilyKind, Precision};

use crate::failure::{Result, Steps};
use crate::number::show_float;
use crate::value::Value;

enum Piece<'a> {
    Text(&'a str),
    Value(&'a Value),
    /// The field of a tag, which needs parentheses if it is an application or negative.
    Argument(&'a Value),
}

/// Printing takes steps too: a value that shares its parts can be far longer than the memory it holds.
pub fn print(value: &Value, families: &[Arc<Family>], steps: &mut Steps) -> Result<String> {
    let mut out = String::new();
    let mut pending = vec![Piece::Value(value)];
    while let Some(piece) = pending.pop() {
        steps.spend(1)?;
        steps.grow(out.len(), 0)?;
        let (value, nested) = match piece {
            Piece::Text(text) => {
                out.push_str(text);
                continue;
            }
            Piece::Value(value) => (value, false),
            Piece::Argument(value) => (value, true),
        };
        let first = pending.len();
        let applied = match (value, value.tag()) {
            (_, Some(tag)) => push_tag(value, &families[tag.family()], tag.index() as usize, &mut pending),
            (Value::Array(parts), _) => {
                pending.push(Piece::Text("fromList "));
                push_list(parts.items.iter(), &mut pending);
                true
            }
            _ => {
                let text = scalar(value);
                let (open, close) = if nested && text.starts_with('-') { ("(", ")") } else { ("", "") };
                out.extend([open, &text, close]);
                false
            }
        };
        if nested && applied {
            out.push('(');
            pending.push(Piece::Text(")"));
        }
        pending[first..].reverse();
    }
    Ok(out)
}

/// Adds the pieces of a tag or a record, and says whether they are an application.
fn push_tag<'a>(value: &'a Value, family: &'a Family, index: usize, pieces: &mut Vec<Piece<'a>>) -> bool {
    let variant = &family.variants[index];
    match family.kind {
        FamilyKind::List => push_list(value.items(), pieces),
        FamilyKind::Record | FamilyKind::Theory | FamilyKind::Handler => {
            pieces.push(Piece::Text("{"));
            for (at, (name, field)) in variant.fields.iter().zip(value.fields()).enumerate() {
                pieces.extend([if at == 0 { " " } else { ", " }, name, " = "].map(Piece::Text));
                pieces.push(Piece::Value(field));
            }
            pieces.push(Piece::Text(if variant.fields.is_empty() { "}" } else { " }" }));
        }
        FamilyKind::Bool | FamilyKind::Data | FamilyKind::Operations => {
            pieces.push(Piece::Text(&variant.name));
            pieces.extend(value.fields().iter().flat_map(|field| [Piece::Text(" "), Piece::Argument(field)]));
            return !value.fields().is_empty();
        }
    }
    false
}

fn push_list<'a>(items: impl Iterator<Item = &'a Value>, pieces: &mut Vec<Piece<'a>>) {
    pieces.push(Piece::Text("["));
    pieces.extend(items.flat_map(|item| [Piece::Text(", "), Piece::Value(item)]).skip(1));
    pieces.push(Piece::Text("]"));
}

fn scalar(value: &Value) -> String {
    match value {
        Value::Int(value) | Value::Signed(value) => value.to_string(),
        Value::Big(value) => value.to_string(),
        Value::Unsigned(value) => value.to_string(),
        Value::Double(bits) => show_float(Precision::Double, f64::from_bits(*bits)),
        Value::Single(bits) => show_float(Precision::Single, f64::from_bits(*bits)),
        Value::Rune(code) => {
            quote('\'', char::from_u32(*code as u32).unwrap_or(char::REPLACEMENT_CHARACTER).to_string().as_bytes())
        }
        Value::String(text) => quote('"', text),
        Value::Code(_) | Value::Closure(..) => "#fun".into(),
        Value::Lazy(_) => "#lazy".into(),
        _ => "#erased".into(),
    }
}

/// A literal that reads back as these bytes.
fn quote(mark: char, bytes: &[u8]) -> String {
    let mut out = String::from(mark);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                _ if character == mark || character == '\\' => out.extend(['\\', character]),
                '\n' | '\t' | '\r' => out.extend(character.escape_default()),
                _ if character.is_control() => out.extend(character.escape_unicode()),
                _ => out.push(character),
            }
        }
        for byte in chunk.invalid() {
            write!(out, "\\x{byte:02X}").expect("a string takes any text");
        }
    }
    out.push(mark);
    out
}
