//! Spelling heff's names and strings so that they mean nothing else to JavaScript or to HTML.
//!
//! A name at the top level is `module$name`, or starts with `$`, so it hides no global from the runtime or a provider.
//! A local has its source name, and a number after `$` if that is taken.

use std::fmt::Write;

use heff_ir::{FamilyKind, Tag};
use rustc_hash::FxHashMap;

use crate::runtime;

const RESERVED: &str = "arguments async await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null of \
    package private protected public return self static super switch this throw true try typeof undefined var void \
    while with yield";

/// Gives out each name once.
#[derive(Default)]
pub struct Namer(FxHashMap<String, u32>);

impl Namer {
    fn numbered(&mut self, name: String, is_taken: impl FnOnce(&str) -> bool) -> String {
        let count = self.0.entry(name.clone()).or_insert_with(|| is_taken(&name).into());
        *count += 1;
        if *count == 1 { name } else { format!("{name}${count}") }
    }

    pub fn local(&mut self, name: &str) -> String {
        let is_taken = |name: &str| {
            name.starts_with(char::is_uppercase) || RESERVED.split(' ').any(|word| word == name) || runtime::has(name)
        };
        self.numbered(word(name, "v"), is_taken)
    }

    pub fn global(&mut self, module: &str, name: &str) -> String {
        let module = if module.is_empty() { String::new() } else { word(module, "module") };
        self.numbered(format!("{module}${}", word(name, "operator")), |_| false)
    }
}

/// ASCII letters, digits and underscores, with no digit first.
pub fn word(name: &str, otherwise: &str) -> String {
    let spelled: String = name.chars().map(|each| if each.is_ascii_alphanumeric() { each } else { '_' }).collect();
    let is_usable = spelled.contains(char::is_alphabetic) && !spelled.starts_with(char::is_numeric);
    if is_usable { spelled } else { otherwise.into() }
}

pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && word(name, "") == name && name != "__proto__"
}

/// The property for a tag's field or a closure's capture.
pub fn position(index: usize) -> String {
    if index < 26 { char::from(b'a' + index as u8).into() } else { format!("${index}") }
}

pub fn field(tag: &Tag, index: usize) -> String {
    match &tag.variant().fields[index] {
        _ if tag.family.kind == FamilyKind::List => ["head", "tail"][index].into(),
        name if is_plain(name) => name.clone(),
        _ if tag.family.kind == FamilyKind::Record || !tag.variant().fields[index].is_empty() => format!("${index}"),
        _ => position(index),
    }
}

fn quote_units(units: impl Iterator<Item = u16>) -> String {
    let mut quoted = String::from('"');
    for unit in units {
        let _ = match u8::try_from(unit) {
            Ok(b'\n') => write!(quoted, "\\n"),
            Ok(byte @ (b'"' | b'\\')) => write!(quoted, "\\{}", char::from(byte)),
            Ok(byte @ b' '..=b'~') if byte != b'<' => write!(quoted, "{}", char::from(byte)),
            Ok(byte) => write!(quoted, "\\x{byte:02x}"),
            Err(_) => write!(quoted, "\\u{unit:04x}"),
        };
    }
    quoted + "\""
}

/// A literal with one code unit for each byte.
pub fn quote_bytes(bytes: &[u8]) -> String {
    quote_units(bytes.iter().map(|&byte| byte.into()))
}

pub fn quote(text: &str) -> String {
    quote_units(text.encode_utf16())
}

/// A name as an export or a property in a type.
pub fn key(name: &str) -> String {
    if is_plain(name) { name.into() } else { quote(name) }
}
