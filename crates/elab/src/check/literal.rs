//! Literals, tuples and lists, and the library's types that they have.

use heff_base::{Diagnostic, Span};
use heff_ir::Precision;
use heff_resolve::DefinitionId;
use heff_syntax::ast::{Expr, Literal};
use num_bigint::BigInt;

use super::Checker;
use super::agenda::Guess;
use super::scope::Scope;
use crate::term::{Builtin, Dynamic, Meta, Term};
use crate::value::{self, Head, Value, ValueKind};

/// The value of a literal at a type, or nothing if it has none there.
pub(crate) fn literal_value(literal: Literal, ty: Builtin) -> Option<heff_ir::Literal> {
    let integer = |negative, radix: u8, digits: &str| {
        let magnitude = BigInt::parse_bytes(digits.as_bytes(), radix.into())?;
        Some(if negative { -magnitude } else { magnitude })
    };
    let float = |precision, text: &str| {
        let value =
            if precision == Precision::Single { text.parse::<f32>().ok()?.into() } else { text.parse::<f64>().ok()? };
        value.is_finite().then(|| heff_ir::Literal::Float(precision, value.to_bits()))
    };
    match (literal, ty) {
        (Literal::Integer { negative, radix, digits }, Builtin::Int) => {
            Some(match i64::from_str_radix(digits, radix.into()) {
                Ok(small) => heff_ir::Literal::Int(if negative { -small } else { small }),
                Err(_) => heff_ir::Literal::integer(integer(negative, radix, digits)?),
            })
        }
        (Literal::Integer { negative, radix, digits }, Builtin::Fixed(width)) => {
            let value = integer(negative, radix, digits)?;
            let bits = if width.signed { i64::try_from(value).ok()? as u64 } else { u64::try_from(value).ok()? };
            (width.wrap(bits) == bits).then_some(heff_ir::Literal::Fixed(width, bits))
        }
        (Literal::Integer { negative, radix, digits }, Builtin::Float(precision)) => {
            float(precision, &integer(negative, radix, digits)?.to_string())
        }
        (Literal::Fraction(text), Builtin::Float(precision)) => float(precision, text),
        (Literal::String(bytes), Builtin::String) => Some(heff_ir::Literal::String(bytes.into())),
        (Literal::Rune(rune), Builtin::Rune) => Some(heff_ir::Literal::Rune(rune as i32)),
        _ => None,
    }
}

impl<'q> Checker<'q> {
    pub(crate) fn resolve_literal(&self, literal: Literal, ty: Meta) -> Option<heff_ir::Literal> {
        let ValueKind::Rigid(Head::Builtin(builtin), _) = *self.head(self.meta(ty).solution?) else { return None };
        literal_value(literal, builtin)
    }

    pub(super) fn number(&mut self, span: Span, literal: Literal<'q>, expected: Value<'q>) -> Term<'q> {
        let held = self.literal_type(span, literal, expected);
        self.dynamic(Dynamic::Literal(literal, held))
    }

    /// Checks that a literal can have a type, and gives what holds that type.
    pub(super) fn literal_type(&mut self, span: Span, literal: Literal<'q>, expected: Value<'q>) -> Meta {
        match literal {
            Literal::String(_) => self.require_equal(span, self.builtin(Builtin::String), expected),
            Literal::Rune(_) => self.require_equal(span, self.builtin(Builtin::Rune), expected),
            Literal::Integer { .. } => self.once_known(span, expected, Guess::Number(Builtin::Int), move |this, ty| {
                this.check_number(span, literal, ty)
            }),
            Literal::Fraction(_) => {
                let guess = Guess::Number(Builtin::Float(Precision::Double));
                self.once_known(span, expected, guess, move |this, ty| this.check_number(span, literal, ty));
            }
        }
        self.hold(expected)
    }

    fn check_number(&mut self, span: Span, literal: Literal<'q>, ty: Value<'q>) {
        let diagnostic = match (self.head(ty), literal) {
            (ValueKind::Error, _) | (ValueKind::Rigid(Head::Builtin(Builtin::Int), _), Literal::Integer { .. }) => {
                return;
            }
            (&ValueKind::Rigid(Head::Builtin(builtin @ Builtin::Float(_)), _), _)
            | (&ValueKind::Rigid(Head::Builtin(builtin @ Builtin::Fixed(_)), _), Literal::Integer { .. }) => {
                if literal_value(literal, builtin).is_some() {
                    return;
                }
                let diagnostic = Diagnostic::new("E0346", span, format!("this number does not fit in `{builtin}`"));
                if let Builtin::Fixed(width) = builtin {
                    let (low, count) =
                        (if width.signed { -(1i128 << (width.bits - 1)) } else { 0 }, 1i128 << width.bits);
                    diagnostic.note(format!("its values go from {low} to {}", low + count - 1))
                } else {
                    diagnostic
                }
            }
            _ => {
                let what = if matches!(literal, Literal::Fraction(_)) { "a fraction" } else { "a number" };
                Diagnostic::new("E0311", span, format!("expected `{}`, found {what}", self.show(ty)))
            }
        };
        self.report(diagnostic);
    }

    pub(super) fn library_type(&self, definition: Option<DefinitionId>, arguments: &[Value<'q>]) -> Value<'q> {
        definition.map_or(self.error, |definition| self.apply_types(self.global_value(definition), arguments))
    }

    pub(super) fn unit_type(&self) -> Value<'q> {
        self.library_type(self.known.unit, &[])
    }

    pub(super) fn bool_type(&self) -> Value<'q> {
        self.library_type(self.known.bool, &[])
    }

    /// A value of a library type, by the position of its tag.
    pub(super) fn library_tag(&self, definition: Option<DefinitionId>, index: u32, fields: &[Term<'q>]) -> Term<'q> {
        definition
            .and_then(|definition| self.nominal(definition))
            .map_or(Term::Error, |id| self.dynamic(Dynamic::Tag(id, index, self.slice(fields))))
    }

    pub(super) fn boolean(&self, value: bool) -> Term<'q> {
        self.library_tag(self.known.bool, value.into(), &[])
    }

    /// The arguments of a library type with `N` parameters, which `ty` must be.
    pub(super) fn arguments_of<const N: usize>(
        &mut self,
        span: Span,
        definition: Option<DefinitionId>,
        ty: Value<'q>,
    ) -> [Value<'q>; N] {
        if let ValueKind::Rigid(Head::Nominal(id), spine) = *self.head(ty)
            && Some(id.definition) == definition
        {
            let mut arguments = value::arguments(spine);
            return [(); N].map(|()| arguments.next().unwrap_or(self.error));
        }
        let arguments = [(); N].map(|()| self.unknown_type());
        self.require_equal(span, self.library_type(definition, &arguments), ty);
        arguments
    }

    /// The type of each item of a tuple, which nests to the left.
    pub(super) fn tuple_types(&mut self, span: Span, count: usize, ty: Value<'q>) -> Vec<Value<'q>> {
        self.check_width(count, "items of a tuple", span);
        let mut types = vec![ty; count];
        for index in (1..count).rev() {
            [types[0], types[index]] = self.arguments_of(span, self.known.pair, types[0]);
        }
        if count == 0 {
            let [] = self.arguments_of(span, self.known.unit, ty);
        }
        types
    }

    pub(super) fn tuple(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        items: &'q [Expr<'q>],
        expected: Value<'q>,
    ) -> Term<'q> {
        self.deeper(items.len().saturating_sub(1), span, |this| {
            let types = this.tuple_types(span, items.len(), expected);
            let terms: Vec<_> = items.iter().zip(types).map(|(&item, ty)| this.check(scope, item, ty)).collect();
            let pairs = terms.into_iter().reduce(|left, right| this.library_tag(this.known.pair, 0, &[left, right]));
            pairs.unwrap_or_else(|| this.library_tag(this.known.unit, 0, &[]))
        })
    }

    pub(super) fn list(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        items: &'q [Expr<'q>],
        expected: Value<'q>,
    ) -> Term<'q> {
        let [element] = self.arguments_of(span, self.known.list, expected);
        let items = self.arena.alloc_slice_fill_iter(items.iter().map(|&item| self.check(scope, item, element)));
        self.known
            .list
            .and_then(|list| self.nominal(list))
            .map_or(Term::Error, |list| self.dynamic(Dynamic::List(list, items)))
    }
}
