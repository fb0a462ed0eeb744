//! Patterns and parameters.

use heff_syntax::TokenKind as T;
use heff_syntax::ast::{Expr, Pattern, PatternKind};

use crate::writer::Writer;

impl Writer<'_> {
    pub fn pattern(&mut self, pattern: Pattern) {
        let item = |writer: &mut Self, &item: &Pattern| writer.pattern(item);
        match *pattern.kind {
            PatternKind::Wildcard
            | PatternKind::Variable(_)
            | PatternKind::Literal(_)
            | PatternKind::View(..)
            | PatternKind::Error => self.tokens(pattern.span),
            PatternKind::Tag(tag, fields) => {
                self.tokens(tag.name.span);
                self.parameters(fields);
            }
            PatternKind::Parenthesised(inner) => self.enclosed(|writer| writer.pattern(inner)),
            PatternKind::Tuple(items) | PatternKind::List(items) => self.listed(items, item),
            PatternKind::Chain(first, links) => {
                self.pattern(first);
                for &(operator, operand) in links {
                    self.space();
                    self.operator(operator);
                    self.pattern(operand);
                }
            }
            PatternKind::As(_, inner) => {
                self.token();
                self.token();
                self.pattern(inner);
            }
            PatternKind::Record(fields) => self.listed(fields, |writer, &(_, value)| {
                writer.token();
                writer.infix();
                writer.pattern(value);
            }),
            PatternKind::Annotated(inner, ty) => {
                self.pattern(inner);
                self.typed(ty);
            }
            PatternKind::Binary(segments) => self.segments(segments, Self::pattern),
            PatternKind::Hidden(passing, names, ty) => self.braced(passing, |writer| writer.bound_names(names, ty)),
        }
    }

    /// Each with the space or the line break that was written before it.
    pub fn parameters(&mut self, parameters: &[Pattern]) {
        self.indented(|writer| {
            for &parameter in parameters {
                writer.written_line();
                writer.pattern(parameter);
            }
        });
    }

    pub fn lambda(&mut self, parameters: &[Pattern], body: Expr) {
        self.token();
        // A sign would join the backslash in one operator.
        if self.at(T::Operator) {
            self.space();
        }
        if let [first, others @ ..] = parameters {
            self.pattern(*first);
            self.parameters(others);
        }
        self.defined_as(body);
    }
}
