//! Matching a binary: a function that checks sizes and literals, and only then reads the segments that have names.

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Expr, ExprKind, Literal, Pattern, PatternKind, Segment};

use super::specification::{Kind, Size, Specification, integer, refusal};
use crate::builder::Builder;

const SUBJECT: &str = "subject#";
const BITS: &str = "bits#";
const LENGTH: &str = "length#";

enum Step<'a> {
    Let(Builder<'a>, &'a str, Expr<'a>),
    Require(Expr<'a>),
}

struct Matcher<'a> {
    build: Builder<'a>,
    steps: Vec<Step<'a>>,
    /// Where the next segment starts, in bits: a local, if a size was computed, plus a constant.
    base: Option<&'a str>,
    offset: usize,
    /// The named segments so far, and how to read each.
    named: Vec<(Pattern<'a>, Expr<'a>)>,
}

/// The pattern that `b[…]` stands for: a view of the `Bytes` or `Bits` as `Just` its named segments.
pub fn binary_pattern<'a>(
    arena: &'a Bump,
    span: Span,
    segments: &'a [Segment<'a, Pattern<'a>>],
) -> Result<Pattern<'a>, Diagnostic> {
    let build = Builder { arena, span };
    let steps = vec![
        Step::Let(build, BITS, build.helper("bitsOf", [build.mention(SUBJECT)])),
        Step::Let(build, LENGTH, build.prelude("bitCount", [build.mention(BITS)])),
    ];
    let mut matcher = Matcher { build, steps, base: None, offset: 0, named: vec![] };
    for (index, segment) in segments.iter().enumerate() {
        matcher.segment(segment, index + 1 == segments.len())?;
    }
    matcher.require("intEq", [matcher.position(), build.mention(LENGTH)]);

    let (patterns, values): (Vec<_>, Vec<_>) = matcher.named.into_iter().unzip();
    let (pattern, value) = match (&patterns[..], &values[..]) {
        (&[pattern], &[value]) => (pattern, value),
        _ => {
            (build.pattern(PatternKind::Tuple(build.slice(patterns))), build.expr(ExprKind::Tuple(build.slice(values))))
        }
    };
    let body = matcher.steps.into_iter().rfold(build.helper("matched", [value]), |rest, step| match step {
        Step::Let(build, name, value) => build.let_in(name, None, value, rest),
        Step::Require(test) => build.if_else(test, rest, build.helper("unmatched", [])),
    });
    Ok(build.pattern(PatternKind::View(build.lambda(&[SUBJECT], body), build.tag_pattern("Just", [pattern]))))
}

impl<'a> Matcher<'a> {
    fn position(&self) -> Expr<'a> {
        let offset = self.build.integer(self.offset);
        self.base.map_or(offset, |base| self.build.prelude("intAdd", [self.build.mention(base), offset]))
    }

    fn require(&mut self, relation: &'a str, operands: [Expr<'a>; 2]) {
        self.steps.push(Step::Require(self.build.prelude(relation, operands)));
    }

    fn share(&mut self, stem: &str, value: Expr<'a>) -> &'a str {
        let name = self.build.local(stem, self.steps.len());
        self.steps.push(Step::Let(self.build, name, value));
        name
    }

    /// Moves past a width that is only known at run time, which must fit in what is left.
    fn advance(&mut self, width: Expr<'a>) -> Expr<'a> {
        let build = self.build;
        let width = build.mention(self.share("width", width));
        let end = self.share("end", build.prelude("intAdd", [self.position(), width]));
        self.require("intLe", [build.integer(0), width]);
        self.require("intLe", [build.mention(end), build.mention(LENGTH)]);
        (self.base, self.offset) = (Some(end), 0);
        width
    }

    /// Brings the earlier segment that a size names into scope. Reading past the end is harmless, and fails later.
    fn bind_size(&mut self, size: Expr<'a>) -> Result<(), Diagnostic> {
        let wanted = match *size.kind {
            ExprKind::Name(name) => name,
            ExprKind::Field(..) => return Ok(()),
            _ => return Err(refusal(size.span, "in a pattern, a size is a number or a name")),
        };
        let is_wanted = |pattern: &Pattern| matches!(*pattern.kind, PatternKind::Variable(name) if name == wanted);
        if let Some((pattern, value)) = self.named.iter_mut().rfind(|(pattern, _)| is_wanted(pattern)) {
            let build = self.build.at(pattern.span);
            self.steps.push(Step::Let(build, wanted, std::mem::replace(value, build.mention(wanted))));
        }
        Ok(())
    }

    fn segment(&mut self, segment: &Segment<'a, Pattern<'a>>, is_last: bool) -> Result<(), Diagnostic> {
        let mut pattern = segment.value;
        while let PatternKind::Parenthesised(inner) = *pattern.kind {
            pattern = inner;
        }
        let build = self.build.at(pattern.span);
        let literal = match *pattern.kind {
            PatternKind::Literal(literal) => Some(literal),
            PatternKind::Variable(_) | PatternKind::Wildcard | PatternKind::Error => None,
            _ => return Err(Diagnostic::new("E0203", pattern.span, "a segment's pattern is a name, `_` or a literal")),
        };
        let mut specification = Specification::of(build, segment, literal)?;
        if let Some(value) = literal.and_then(integer) {
            specification.is_signed = value < 0;
        }
        let value = self.read(build, specification, segment.span, is_last)?;
        let Some(literal) = literal else {
            self.named.extend(matches!(pattern.kind, PatternKind::Variable(_)).then_some((pattern, value)));
            return Ok(());
        };
        let wanted = build.expr(ExprKind::Literal(literal));
        let test = match (specification.text, specification.kind, literal) {
            (Some(text), ..) => build.helper("isPrefix", [value, build.string(text)]),
            (_, Kind::Integer, _) => build.prelude("intEq", [value, wanted]),
            (_, Kind::Float, _) => {
                let width = specification.width(build).into_iter();
                build.helper("isFloat", width.chain([value, wanted]))
            }
            (_, Kind::CodePoint(_), Literal::Integer { .. }) => {
                build.prelude("intEq", [build.prelude("runeToInt", [value]), wanted])
            }
            _ => build.prelude("equal", [value, wanted]),
        };
        self.steps.push(Step::Require(test));
        Ok(())
    }

    /// Moves past a segment, and gives the expression that reads it.
    fn read(
        &mut self,
        build: Builder<'a>,
        specification: Specification<'a>,
        span: Span,
        is_last: bool,
    ) -> Result<Expr<'a>, Diagnostic> {
        let (subject, start, is_little) =
            (build.mention(BITS), self.position(), build.boolean(specification.is_little));
        let kind = if specification.text.is_some() { Kind::Bits } else { specification.kind };
        let is_multiple = |width, unit| [build.prelude("intMod", [width, build.integer(unit)]), build.integer(0)];
        let width = match (specification.size, kind) {
            (_, Kind::CodePoint(unit)) => {
                let found = build.helper("codePointAt", [subject, start, build.integer(unit), is_little]);
                let found = build.mention(self.share("found", found));
                self.advance(build.field(found, "width"));
                return Ok(build.field(found, "rune"));
            }
            (Size::Fixed(bits), Kind::Bytes) if bits % 8 != 0 => {
                return Err(refusal(span, "a `binary` segment is whole bytes; use `bits`"));
            }
            (Size::Fixed(bits), _) => {
                self.offset += bits;
                build.integer(bits)
            }
            (Size::Computed(units), _) => {
                self.bind_size(units)?;
                self.advance(build.prelude("intMul", [units, build.integer(specification.unit)]))
            }
            (Size::Natural, _) if is_last => {
                let width = self.advance(build.prelude("intSub", [build.mention(LENGTH), start]));
                self.require("intEq", is_multiple(width, specification.unit));
                width
            }
            (Size::Natural, _) => return Err(refusal(span, "only a pattern's last segment may have no size")),
        };
        Ok(match kind {
            Kind::Integer if specification.is_signed => build.helper("signedAt", [subject, start, width, is_little]),
            Kind::Integer => build.helper("unsignedAt", [subject, start, width, is_little]),
            Kind::Float => {
                self.steps.push(Step::Require(build.helper("isFloatWidth", [width])));
                build.helper("floatAt", [subject, start, width, is_little])
            }
            Kind::Bytes => {
                if !specification.unit.is_multiple_of(8) {
                    self.require("intEq", is_multiple(width, 8));
                }
                build.helper("bytesAt", [subject, start, width])
            }
            _ => build.helper("bitsAt", [subject, start, width]),
        })
    }
}
