//! The statements of a `do` block.

use super::Parser;
use super::layout::Context;
use crate::ast::{Block, Expr, ExprKind, Statement, StatementKind};
use crate::token::TokenKind as T;

impl<'a> Parser<'a> {
    /// A block of statements that starts at the next token.
    pub(super) fn statements(&mut self) -> Block<'a> {
        let Context { column, anchor, .. } = self.context;
        let context = Context { column, anchor, ..Context::default() };
        match self.within(context, |parser| parser.block("statements", Self::statement)) {
            [] => self.keep(&[self.missing_statement()]),
            block => block,
        }
    }

    /// One statement on this line, or a block that starts on a later one.
    fn branch(&mut self) -> Block<'a> {
        if self.token().starts_line {
            return self.statements();
        }
        let statement = self.statement();
        self.keep(&[statement])
    }

    fn missing_statement(&self) -> Statement<'a> {
        Statement { span: self.here(), kind: self.arena.alloc(StatementKind::Expr(self.missing_expression())) }
    }

    fn statement(&mut self) -> Statement<'a> {
        self.statement_of(|parser| match parser.peek() {
            T::Let => parser.let_statement(),
            T::Break => parser.taking(StatementKind::Break),
            T::Continue => parser.taking(StatementKind::Continue),
            T::Return => {
                parser.bump();
                StatementKind::Return(parser.returned())
            }
            T::While => {
                let first = parser.at;
                parser.bump();
                StatementKind::While(parser.before_do(Self::subject), parser.body(first))
            }
            T::Name if parser.ahead(1) == T::Assign => {
                let name = parser.bump();
                parser.bump();
                StatementKind::Assign(name, parser.expression())
            }
            _ if parser.at_bind() => {
                let pattern = parser.pattern();
                let ty = parser.eat(T::Colon).then(|| parser.type_expression());
                parser.expect(T::LeftArrow);
                StatementKind::Bind { pattern, ty, source: parser.statement_of(Self::valued_statement) }
            }
            _ => parser.valued_statement(),
        })
    }

    fn statement_of(&mut self, kind: fn(&mut Self) -> StatementKind<'a>) -> Statement<'a> {
        self.nested(Self::missing_statement, |parser| {
            let first = parser.at;
            let kind = parser.arena.alloc(kind(parser));
            Statement { span: parser.span_from(first), kind }
        })
    }

    /// Whether `<-` comes before anything that cannot be part of a pattern or its type.
    fn at_bind(&self) -> bool {
        let mut index = self.at;
        loop {
            match self.kind_at(index) {
                T::LeftArrow => return true,
                T::End | T::Comma | T::Backslash | T::Equals | T::Bar => return false,
                kind if kind.is_keyword() || kind.is_closer() => return false,
                _ => index = self.after(index),
            }
        }
    }

    /// A statement that may follow `<-`.
    fn valued_statement(&mut self) -> StatementKind<'a> {
        match self.peek() {
            T::If => {
                StatementKind::If { condition: self.condition(), then: self.branch(), otherwise: self.otherwise() }
            }
            T::Case => {
                let (subject, arms) = self.case(Self::branch);
                StatementKind::Case(subject, arms)
            }
            T::For => {
                let first = self.at;
                self.bump();
                let pattern = self.pattern();
                self.expect_anywhere(first, T::In);
                StatementKind::For { pattern, source: self.before_do(Self::expression), body: self.body(first) }
            }
            T::Try => self.try_statement(),
            T::With => self.with_statement(),
            _ => StatementKind::Expr(self.expression()),
        }
    }

    /// What follows `return`: `()` if nothing does.
    fn returned(&mut self) -> Expr<'a> {
        let is_bare = matches!(self.peek(), T::End | T::Else) && !self.halted;
        if is_bare { self.expr(self.at, ExprKind::Tuple(&[])) } else { self.expression() }
    }

    /// An `else` left of this block belongs to a statement outside it.
    fn otherwise(&mut self) -> Option<Block<'a>> {
        self.eat_from_column(T::Else, self.context.column).then(|| self.branch())
    }

    /// The `do` block of the loop or the `with` at `first`.
    fn body(&mut self, first: usize) -> Block<'a> {
        if !self.eat_from_column(T::Do, self.context.column) {
            self.lacks(first, T::Do);
        }
        self.statements()
    }

    fn let_statement(&mut self) -> StatementKind<'a> {
        let first = self.at;
        self.bump();
        if self.eat(T::Mut) {
            let name = self.name("a variable's name");
            let ty = self.eat(T::Colon).then(|| self.type_expression());
            self.expect(T::Equals);
            return StatementKind::LetMut { name, ty, value: self.expression() };
        }
        let binding = self.binding(Self::expression);
        match self.let_body(first, binding) {
            Some(whole) => StatementKind::Expr(whole),
            None => StatementKind::Let { binding, otherwise: self.otherwise() },
        }
    }

    fn try_statement(&mut self) -> StatementKind<'a> {
        let keyword = self.bump();
        let named = self.many(Self::named_argument);
        let body = self.statements();
        let catches = self.many(|parser| {
            let first = parser.at;
            parser.eat_from_column(T::Catch, parser.context.column).then(|| parser.arm(first, Self::branch))
        });
        if catches.is_empty() {
            let diagnostic = heff_base::Diagnostic::new("E0150", keyword.span, "this `try` has no `catch` under it");
            self.report(diagnostic);
        }
        StatementKind::Try { named, body, catches }
    }

    fn with_statement(&mut self) -> StatementKind<'a> {
        let first = self.at;
        self.bump();
        if self.ahead(1) != T::Assign {
            let source = self.before_do(Self::expression);
            self.expect(T::As);
            return StatementKind::WithAs { source, pattern: self.pattern(), body: self.body(first) };
        }
        let bindings = self.before_do(|parser| {
            parser.block("bindings", |parser| {
                let name = if parser.peek() == T::Underscore { parser.bump() } else { parser.name("a name") };
                parser.expect(T::Assign);
                (name, parser.expression())
            })
        });
        StatementKind::With { bindings, body: self.body(first) }
    }
}
