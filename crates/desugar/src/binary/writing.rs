//! Building a binary: each segment is appended to the bits so far.

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Expr, ExprKind, Segment};

use super::specification::{Kind, Size, Specification};
use crate::builder::{Builder, without_parentheses};

/// The expression that `b[…]` stands for.
pub fn binary<'a>(arena: &'a Bump, span: Span, segments: &'a [Segment<'a, Expr<'a>>]) -> Result<Expr<'a>, Diagnostic> {
    let whole = Builder { arena, span };
    let mut written = whole.helper("nothing", []);
    let (mut fixed_bits, mut may_be_ragged) = (0, false);
    for segment in segments {
        let build = whole.at(segment.value.span);
        let literal = match *without_parentheses(segment.value).kind {
            ExprKind::Literal(literal) => Some(literal),
            _ => None,
        };
        let specification = Specification::of(build, segment, literal)?;
        may_be_ragged |= specification.kind == Kind::Bits;
        match specification.size {
            Size::Fixed(bits) => fixed_bits += bits,
            Size::Computed(_) => {
                may_be_ragged |= !specification.unit.is_multiple_of(8) && specification.kind != Kind::Float
            }
            Size::Natural => {}
        }
        written = append(build, written, segment.value, specification);
    }
    Ok(if may_be_ragged || fixed_bits % 8 != 0 { written } else { whole.helper("wholeBytes", [written]) })
}

fn append<'a>(build: Builder<'a>, written: Expr<'a>, value: Expr<'a>, specification: Specification<'a>) -> Expr<'a> {
    let width = specification.width(build);
    let is_little = build.boolean(specification.is_little);
    let number = |helper| build.helper(helper, [written, value].into_iter().chain(width).chain([is_little]));
    let bits = match (specification.text, specification.kind) {
        (Some(text), _) => build.helper("ofString", [build.string(text)]),
        (_, Kind::Bytes) => build.helper("ofBytes", [value]),
        (_, Kind::Bits) => build.helper("bitsOf", [value]),
        (_, Kind::Integer) => return number("putInteger"),
        (_, Kind::Float) => return number("putFloat"),
        (_, Kind::CodePoint(unit)) => {
            let code = build.prelude("codePointOf", [value]);
            return build.helper("putCodePoint", [written, code, build.integer(unit), is_little]);
        }
    };
    build.helper("putBits", [written, width.map_or(bits, |width| build.helper("prefix", [bits, width]))])
}
