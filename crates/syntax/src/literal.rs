//! The values of number, string and rune tokens.

use std::ops::Range;

use bumpalo::Bump;

use crate::ast::Literal;

/// What is wrong with a literal, and at which of its bytes.
pub(crate) type Fault = (Range<usize>, String);

pub(crate) fn number<'a>(arena: &'a Bump, text: &'a str, negative: bool) -> Result<Literal<'a>, Fault> {
    let (radix, body) = match text.split_at_checked(2) {
        Some(("0x", body)) => (16, body),
        Some(("0o", body)) => (8, body),
        Some(("0b", body)) => (2, body),
        _ => (10, text),
    };
    let are_digits = |part: &str| {
        part.split('_').all(|group| !group.is_empty() && group.chars().all(|digit| digit.is_digit(radix.into())))
    };
    let digits = if body.contains('_') { arena.alloc_str(&body.replace('_', "")) } else { body };
    if are_digits(body) {
        return Ok(Literal::Integer { negative, radix, digits });
    }
    let (mantissa, exponent) = body.split_once(['e', 'E']).unwrap_or((body, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    if radix == 10 && [whole, fraction, exponent.trim_start_matches(['+', '-'])].into_iter().all(are_digits) {
        return Ok(Literal::Fraction(if negative { arena.alloc_str(&format!("-{digits}")) } else { digits }));
    }
    Err((0..text.len(), "malformed number".into()))
}

pub(crate) fn string<'a>(arena: &'a Bump, text: &'a str) -> Result<Literal<'a>, Fault> {
    match text[1..].strip_suffix('"') {
        Some(plain) if !plain.contains('\\') => Ok(Literal::String(plain.as_bytes())),
        _ => Ok(Literal::String(arena.alloc_slice_copy(&unescape(text, "string")?))),
    }
}

pub(crate) fn rune(text: &str) -> Result<Literal<'static>, Fault> {
    if text.starts_with("'\\x") {
        return Err((1..3, "a rune cannot be a raw byte: write `\\u{…}` for a code point".into()));
    }
    let rune = String::from_utf8(unescape(text, "rune")?).ok().and_then(|content| content.parse().ok());
    rune.map(Literal::Rune).ok_or_else(|| (0..text.len(), "a rune holds one code point; a string goes in `\"`".into()))
}

/// The bytes between the quotes of a token.
fn unescape(text: &str, what: &str) -> Result<Vec<u8>, Fault> {
    let source = text.as_bytes();
    let mut bytes = Vec::with_capacity(source.len());
    let mut at = 1;
    loop {
        match source[at..] {
            [] | [b'\\'] => return Err((0..text.len(), format!("this {what} is not closed on its line"))),
            [byte] if byte == source[0] => return Ok(bytes),
            [b'\\', ..] => {
                let length = escape(&text[at + 1..], &mut bytes);
                at += 1 + length.map_err(|message| (at..text.ceil_char_boundary(at + 2), message))?;
            }
            [byte, ..] => {
                bytes.push(byte);
                at += 1;
            }
        }
    }
}

/// Appends what the text after a backslash stands for, and gives the length that was read.
fn escape(text: &str, bytes: &mut Vec<u8>) -> Result<usize, String> {
    let hexadecimal = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    match text.chars().next().unwrap_or_default() {
        'n' => bytes.push(b'\n'),
        't' => bytes.push(b'\t'),
        'r' => bytes.push(b'\r'),
        'x' => {
            bytes.push(text.get(1..3).and_then(hexadecimal).ok_or("`\\x` takes two hexadecimal digits")? as u8);
            return Ok(3);
        }
        'u' => {
            let (digits, _) = (text.strip_prefix("u{").and_then(|rest| rest.split_once('}')))
                .ok_or("`\\u` takes hexadecimal digits in braces, as in `\\u{1F40D}`")?;
            let rune = hexadecimal(digits).and_then(char::from_u32);
            let rune = rune.ok_or_else(|| format!("`\\u{{{digits}}}` is not a Unicode scalar value"))?;
            bytes.extend_from_slice(rune.encode_utf8(&mut [0; 4]).as_bytes());
            return Ok(digits.len() + 3);
        }
        mark if mark.is_ascii_punctuation() => bytes.push(mark as u8),
        other => return Err(format!("unknown escape `\\{other}`: a backslash itself is written `\\\\`")),
    }
    Ok(1)
}
