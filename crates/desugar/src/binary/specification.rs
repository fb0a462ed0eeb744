//! What a segment's `::` parts mean, and which of them are refused.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Expr, ExprKind, Literal, Segment, SegmentPart};

use crate::builder::Builder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Float,
    Bytes,
    Bits,
    /// With the width of a code unit: 8, 16 or 32.
    CodePoint(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Size<'a> {
    /// In bits.
    Fixed(usize),
    /// In units.
    Computed(Expr<'a>),
    /// Whatever the value takes, or all that is left.
    Natural,
}

#[derive(Clone, Copy)]
pub(super) struct Specification<'a> {
    pub kind: Kind,
    pub size: Size<'a>,
    pub unit: usize,
    pub is_little: bool,
    pub is_signed: bool,
    /// For a string literal, the bytes it stands for. `size` is then how many bits of them count.
    pub text: Option<&'a [u8]>,
}

/// The parts as written, each with its place.
#[derive(Default)]
struct Written<'a> {
    kind: Option<(Kind, Span)>,
    size: Option<(Expr<'a>, Span)>,
    unit: Option<(usize, Span)>,
    is_little: Option<(bool, Span)>,
    is_signed: Option<(bool, Span)>,
}

pub(super) fn refusal(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new("E0150", span, message)
}

/// The value of an integer literal, clamped far outside any segment's range.
pub(super) fn integer(literal: Literal) -> Option<i128> {
    let Literal::Integer { negative, radix, digits } = literal else { return None };
    let magnitude = i128::from_str_radix(digits, radix.into()).unwrap_or(i128::MAX);
    Some(if negative { -magnitude } else { magnitude })
}

fn constant(expr: Expr) -> Option<i128> {
    if let ExprKind::Literal(literal) = *expr.kind { integer(literal) } else { None }
}

fn set<Value>(slot: &mut Option<(Value, Span)>, value: Value, span: Span, what: &str) -> Result<(), Diagnostic> {
    match slot.replace((value, span)) {
        Some((_, earlier)) => Err(refusal(span, format!("this segment already has {what}")).related(earlier, "here")),
        None => Ok(()),
    }
}

impl<'a> Written<'a> {
    fn add(&mut self, part: &SegmentPart<'a>) -> Result<(), Diagnostic> {
        let span = part.span;
        let kind = match (part.name.map_or("size", |name| name.text), part.argument) {
            ("size", Some(size)) => return set(&mut self.size, size, span, "a size"),
            ("unit", Some(unit)) => match constant(unit) {
                Some(bits @ 1..=256) => return set(&mut self.unit, bits as usize, span, "a unit"),
                _ => return Err(refusal(unit.span, "a unit is a number of bits from 1 to 256")),
            },
            (word @ ("big" | "little"), None) => {
                return set(&mut self.is_little, word == "little", span, "a byte order");
            }
            (word @ ("signed" | "unsigned"), None) => {
                return set(&mut self.is_signed, word == "signed", span, "a sign");
            }
            ("integer", None) => Kind::Integer,
            ("float", None) => Kind::Float,
            ("binary" | "bytes", None) => Kind::Bytes,
            ("bits" | "bitstring", None) => Kind::Bits,
            ("utf8", None) => Kind::CodePoint(8),
            ("utf16", None) => Kind::CodePoint(16),
            ("utf32", None) => Kind::CodePoint(32),
            _ => {
                return Err(refusal(span, "this is no part of a segment's specification").note(
                    "the parts are a number of units, `size(n)`, `unit(n)`, `integer`, `float`, `binary`, `bits`, \
                     `utf8`, `utf16`, `utf32`, `big`, `little`, `signed` and `unsigned`",
                ));
            }
        };
        set(&mut self.kind, kind, span, "a type")
    }

    fn size(&self, kind: Kind, unit: usize) -> Result<Size<'a>, Diagnostic> {
        let sized = self.size.map(|(_, span)| span).or(self.unit.map(|(_, span)| span));
        let Some((size, span)) = self.size.filter(|_| !matches!(kind, Kind::CodePoint(_))) else {
            return match (kind, sized) {
                (Kind::CodePoint(_), Some(span)) => Err(refusal(span, "a code point has no size or unit")),
                (Kind::Integer | Kind::Float, Some(span)) => Err(refusal(span, "a number's unit needs a size")),
                (Kind::Integer, _) => Ok(Size::Fixed(8)),
                (Kind::Float, _) => Ok(Size::Fixed(64)),
                _ => Ok(Size::Natural),
            };
        };
        let Some(units) = constant(size) else { return Ok(Size::Computed(size)) };
        match (kind, units.saturating_mul(unit as i128)) {
            (Kind::Integer, bits @ 1..=64) | (Kind::Float, bits @ (32 | 64)) => Ok(Size::Fixed(bits as usize)),
            (Kind::Integer, _) => Err(refusal(span, "an integer segment has 1 to 64 bits")),
            (Kind::Float, _) => Err(refusal(span, "a float segment has 32 or 64 bits")),
            (_, bits @ 0..=0xFFFF_FFFF) => Ok(Size::Fixed(bits as usize)),
            _ => Err(refusal(span, "a written size is from 0 to 2^32 - 1 bits")),
        }
    }
}

impl<'a> Specification<'a> {
    /// `literal` is the segment's value, if it is one.
    pub fn of<Value>(
        build: Builder<'a>,
        segment: &Segment<'a, Value>,
        literal: Option<Literal<'a>>,
    ) -> Result<Specification<'a>, Diagnostic> {
        let mut written = Written::default();
        segment.parts.iter().try_for_each(|part| written.add(part))?;
        let kind = written.kind.map(|(kind, _)| kind).unwrap_or(match literal {
            Some(Literal::String(_)) => Kind::Bytes,
            Some(Literal::Fraction(_)) => Kind::Float,
            Some(Literal::Rune(_)) => Kind::CodePoint(8),
            _ => Kind::Integer,
        });
        let unit = written.unit.map_or(if kind == Kind::Bytes { 8 } else { 1 }, |(unit, _)| unit);
        let mut specification = Specification {
            kind,
            size: written.size(kind, unit)?,
            unit,
            is_little: written.is_little.is_some_and(|(is_little, _)| is_little),
            is_signed: written.is_signed.is_some_and(|(is_signed, _)| is_signed),
            text: None,
        };
        match (literal, kind) {
            (Some(Literal::String(text)), Kind::Bytes | Kind::Bits | Kind::CodePoint(_)) => {
                specification.take_text(build, text)?
            }
            (Some(literal), _) => specification.check_fit(literal, build.span)?,
            (None, _) => {}
        }
        Ok(specification)
    }

    fn check_fit(&self, literal: Literal, span: Span) -> Result<(), Diagnostic> {
        let message = match (integer(literal), self.kind, self.size) {
            (Some(value), Kind::Integer, Size::Fixed(bits)) if !(-1 << (bits - 1)..1 << bits).contains(&value) => {
                format!("this number does not fit in {bits} bits")
            }
            (Some(value), Kind::CodePoint(_), _) if u32::try_from(value).ok().and_then(char::from_u32).is_none() => {
                "this number is not a Unicode scalar value".into()
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::new("E0346", span, message))
    }

    fn take_text(&mut self, build: Builder<'a>, mut text: &'a [u8]) -> Result<(), Diagnostic> {
        if let Kind::CodePoint(width @ (16 | 32)) = self.kind {
            let decoded = String::from_utf8_lossy(text);
            let units: Vec<u32> = match width {
                16 => decoded.encode_utf16().map(u32::from).collect(),
                _ => decoded.chars().map(u32::from).collect(),
            };
            let shift = |byte: usize| if self.is_little { 8 * byte } else { width - 8 - 8 * byte };
            text =
                build.slice(units.iter().flat_map(|unit| (0..width / 8).map(move |byte| (unit >> shift(byte)) as u8)));
        }
        match self.size {
            Size::Natural => self.size = Size::Fixed(8 * text.len()),
            Size::Fixed(bits) if bits > 8 * text.len() => {
                return Err(Diagnostic::new("E0346", build.span, "this string is shorter than its segment"));
            }
            _ => {}
        }
        self.text = Some(text);
        Ok(())
    }

    /// The size in bits, unless it is natural.
    pub fn width(&self, build: Builder<'a>) -> Option<Expr<'a>> {
        match self.size {
            Size::Fixed(bits) => Some(build.integer(bits)),
            Size::Computed(units) => Some(build.prelude("intMul", [units, build.integer(self.unit)])),
            Size::Natural => None,
        }
    }
}
