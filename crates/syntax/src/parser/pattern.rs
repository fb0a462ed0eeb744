//! Patterns, and the parameters of equations and lambdas.

use super::Parser;
use crate::ast::{Passing, Pattern, PatternKind};
use crate::token::{TokenKind as T, is_capitalised};

impl<'a> Parser<'a> {
    fn pattern_from(&self, first: usize, kind: PatternKind<'a>) -> Pattern<'a> {
        Pattern { span: self.span_from(first), kind: self.arena.alloc(kind) }
    }

    fn missing_pattern(&self) -> Pattern<'a> {
        Pattern { span: self.here(), kind: &PatternKind::Error }
    }

    /// Any pattern but `p : T`.
    pub(super) fn pattern(&mut self) -> Pattern<'a> {
        self.nested(Self::missing_pattern, |parser| {
            let first = parser.at;
            let head = parser.operand_pattern();
            match parser.many(|parser| Some((parser.infix_operator()?, parser.operand_pattern()))) {
                [] => head,
                rest => parser.pattern_from(first, PatternKind::Chain(head, rest)),
            }
        })
    }

    fn annotated_pattern(&mut self) -> Pattern<'a> {
        let first = self.at;
        let pattern = self.pattern();
        if !self.eat(T::Colon) {
            return pattern;
        }
        let ty = self.type_expression();
        self.pattern_from(first, PatternKind::Annotated(pattern, ty))
    }

    fn operand_pattern(&mut self) -> Pattern<'a> {
        let first = self.at;
        let head = self.required_pattern_atom();
        match *head.kind {
            PatternKind::Tag(tag, _) => {
                let fields = self.many(Self::pattern_atom);
                if fields.is_empty() { head } else { self.pattern_from(first, PatternKind::Tag(tag, fields)) }
            }
            _ => head,
        }
    }

    fn required_pattern_atom(&mut self) -> Pattern<'a> {
        self.pattern_atom().unwrap_or_else(|| {
            self.expected("a pattern");
            self.missing_pattern()
        })
    }

    fn pattern_atom(&mut self) -> Option<Pattern<'a>> {
        let first = self.at;
        let kind = match self.peek() {
            T::Underscore => self.taking(PatternKind::Wildcard),
            T::Name if is_capitalised(self.spelling()) || self.ahead(1) == T::Dot => {
                PatternKind::Tag(self.path("a tag"), &[])
            }
            T::Name
                if self.ahead(1) == T::At && self.touches_previous(first + 1) && self.touches_previous(first + 2) =>
            {
                let name = self.bump();
                self.bump();
                PatternKind::As(name, self.nested(Self::missing_pattern, Self::required_pattern_atom))
            }
            T::Name => PatternKind::Variable(self.bump().text),
            T::Sign if self.ahead(1) != T::Number => return None,
            T::Sign | T::Number | T::String | T::Rune => {
                self.literal().map_or(PatternKind::Error, PatternKind::Literal)
            }
            T::OpenParen => match self.listed(Self::annotated_pattern) {
                [only] => PatternKind::Parenthesised(*only),
                items => PatternKind::Tuple(items),
            },
            T::OpenBracket => PatternKind::List(self.listed(Self::annotated_pattern)),
            T::OpenBinary => PatternKind::Binary(self.segments(Self::pattern)),
            T::OpenBrace => PatternKind::Record(self.listed(|parser| {
                let field = parser.name("a field's name");
                parser.expect(T::Equals);
                (field, parser.annotated_pattern())
            })),
            _ => return None,
        };
        Some(self.pattern_from(first, kind))
    }

    pub(super) fn parameters(&mut self) -> &'a [Pattern<'a>] {
        self.many_nested(|parser| parser.hidden_parameter().or_else(|| parser.pattern_atom()))
    }

    /// `{a}`, `{a b : T}` or `{{eq}}`, if that is next and not a record pattern.
    fn hidden_parameter(&mut self) -> Option<Pattern<'a>> {
        if self.peek() != T::OpenBrace {
            return None;
        }
        let first = self.at;
        let inside = |parser: &mut Self| (parser.bound_names(), parser.eat(T::Colon).then(|| parser.type_expression()));
        let (passing, (names, ty)) = match (self.ahead(1), self.token_at(first + 2).kind) {
            (T::OpenBrace, _) => (Passing::Instance, self.bracketed(|parser| parser.bracketed(inside))),
            (T::Name | T::Underscore, T::Name | T::Underscore | T::Colon | T::CloseBrace) => {
                (Passing::Implicit, self.bracketed(inside))
            }
            _ => return None,
        };
        Some(self.pattern_from(first, PatternKind::Hidden(passing, names, ty)))
    }
}
