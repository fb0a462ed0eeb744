//! The expressions that can be arguments: names, literals, and all that comes in brackets.

use heff_base::{Diagnostic, Span};

use super::Parser;
use super::layout::Context;
use crate::ast::{Expr, ExprKind, Literal, Segment, SegmentPart, Setting};
use crate::literal;
use crate::token::TokenKind as T;

impl<'a> Parser<'a> {
    /// An atom with its fields, if one is next.
    pub(super) fn atom(&mut self) -> Option<Expr<'a>> {
        let first = self.at;
        let kind = match self.peek() {
            T::Name => ExprKind::Name(self.bump().text),
            T::Underscore => self.taking(ExprKind::Hole),
            T::Abandon => self.taking(ExprKind::Abandon),
            T::Sign if self.ahead(1) != T::Number => {
                self.bump();
                ExprKind::Negate(self.atom()?)
            }
            T::Sign | T::Number | T::String | T::Rune => self.literal().map_or(ExprKind::Error, ExprKind::Literal),
            T::Delay => {
                self.bump();
                ExprKind::Delay(self.atom()?)
            }
            T::OpenParen if self.at_operator_name() => ExprKind::Name(self.defined_name("an operator").text),
            T::OpenParen => self.bracketed(Self::in_parentheses),
            T::OpenBracket => ExprKind::List(self.listed(Self::expression)),
            T::OpenBinary => ExprKind::Binary(self.segments(Self::inner_chain)),
            T::OpenBrace => self.bracketed(Self::in_braces),
            T::Data if self.ahead(1) == T::OpenBrace => {
                self.bump();
                ExprKind::SumType(
                    self.bracketed(|parser| if parser.peek().is_closer() { &[] } else { parser.variants() }),
                )
            }
            _ => return None,
        };
        let mut atom = self.expr(first, kind);
        let depth = self.depth;
        while self.at_dot() {
            atom = self.nested(Self::missing_expression, |parser| {
                let field = parser.dotted_name();
                parser.expr(first, ExprKind::Field(atom, field))
            });
            self.depth += 1;
        }
        self.depth = depth;
        Some(atom)
    }

    /// Reads the one token that stands for a node.
    pub(super) fn taking<Node>(&mut self, node: Node) -> Node {
        self.bump();
        node
    }

    /// The literal that is next, with its sign, or none if it is malformed.
    pub(super) fn literal(&mut self) -> Option<Literal<'a>> {
        let negative = self.eat(T::Sign);
        let kind = self.peek();
        let token = self.bump();
        let value = match kind {
            T::Number => literal::number(self.arena, token.text, negative),
            T::String => literal::string(self.arena, token.text),
            _ => literal::rune(token.text),
        };
        value
            .map_err(|(range, message)| {
                let span = Span::new(token.span.start + range.start as u32, token.span.start + range.end as u32);
                self.report(Diagnostic::new("E0150", span, message));
            })
            .ok()
    }

    fn in_parentheses(&mut self) -> ExprKind<'a> {
        if self.peek() == T::CloseParen {
            return ExprKind::Tuple(&[]);
        }
        if self.eat(T::LeftArrow) {
            return ExprKind::Perform(self.expression());
        }
        if let Some(operator) = self.operator() {
            return ExprKind::RightSection(operator, self.inner_chain());
        }
        match *self.separated(T::Comma, Self::expression) {
            [only] => match self.operator() {
                Some(operator) if is_section_operand(only) => ExprKind::LeftSection(only, operator),
                Some(_) => {
                    self.expected("an expression");
                    ExprKind::Parenthesised(only)
                }
                None => ExprKind::Parenthesised(only),
            },
            ref items => ExprKind::Tuple(items),
        }
    }

    fn in_braces(&mut self) -> ExprKind<'a> {
        match (self.peek(), self.kind_at(self.after(self.at))) {
            (T::CloseBrace, _) => ExprKind::Record(&[]),
            (_, T::Colon | T::Comma) => ExprKind::RecordType(self.separated(T::Comma, Self::field_declaration)),
            (_, T::Equals | T::CloseBrace) => {
                ExprKind::Record(self.separated(T::Comma, |parser| parser.setting(false)))
            }
            _ => {
                let original = self.type_expression();
                if self.peek() == T::Equals && matches!(original.kind, ExprKind::Field(..)) {
                    self.halt(path_outside_copy(original.span));
                }
                self.expect(T::Bar);
                ExprKind::Update(original, self.separated(T::Comma, |parser| parser.setting(true)))
            }
        }
    }

    fn setting(&mut self, is_copy: bool) -> Setting<'a> {
        let mut field = Some(self.defined_name("a field's name"));
        let path = self.many_nested(|parser| field.take().or_else(|| parser.at_dot().then(|| parser.dotted_name())));
        if let [first, .., last] = path
            && !is_copy
        {
            self.report(path_outside_copy(first.span.to(last.span)));
        }
        self.expect(T::Equals);
        Setting { path, value: self.expression() }
    }

    fn inner_chain(&mut self) -> Expr<'a> {
        self.nested(Self::missing_expression, Self::chain)
    }

    /// `b[…]`
    pub(super) fn segments<Value: Copy>(&mut self, value: fn(&mut Self) -> Value) -> &'a [Segment<'a, Value>] {
        self.listed(|parser| {
            let first = parser.at;
            let value = parser.within(Context { ends_at_cons: true, ..parser.context }, value);
            let mut separator = "::";
            let parts = parser.many(|parser| {
                let is_sign = separator == "-" && parser.peek() == T::Sign;
                (parser.at_word(std::mem::replace(&mut separator, "-")) || is_sign).then(|| parser.segment_part())
            });
            Segment { span: parser.span_from(first), value, parts }
        })
    }

    /// A separator, and the part of a segment's specification after it.
    fn segment_part(&mut self) -> SegmentPart<'a> {
        self.bump();
        let first = self.at;
        let (name, argument) = if self.peek() == T::Number {
            (None, self.atom())
        } else {
            let name = self.name("a size, or a word such as `binary` or `little`");
            (Some(name), (self.peek() == T::OpenParen).then(|| self.bracketed(Self::expression)))
        };
        SegmentPart { span: self.span_from(first), name, argument }
    }
}

/// Whether an operator after this expression would apply to all of it.
fn is_section_operand(expr: Expr) -> bool {
    use ExprKind::{Annotated, Arrow, Case, Do, If, Lambda, Let, Specialise};
    match expr.kind {
        Lambda(..) | Let(..) | If(..) | Case(..) | Do(_) | Arrow(..) | Annotated(..) | Specialise(..) => false,
        ExprKind::Chain(_, [.., (_, last)]) => is_section_operand(*last),
        _ => true,
    }
}

fn path_outside_copy(path: Span) -> Diagnostic {
    Diagnostic::new("E0202", path, "only a copy, `{ r | a.b = … }`, can set a field through a path")
}
