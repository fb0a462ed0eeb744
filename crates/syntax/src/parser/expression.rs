//! Expressions, from the loosest level down to application.

use super::Parser;
use super::layout::Context;
use crate::ast::{Argument, Arm, Binder, Binding, Condition, Expr, ExprKind, Operator, Passing};
use crate::token::TokenKind as T;

impl<'a> Parser<'a> {
    /// An expression that runs from the token at `first` to the last one read.
    pub(super) fn expr(&self, first: usize, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { span: self.span_from(first), kind: self.arena.alloc(kind) }
    }

    pub(super) fn missing_expression(&self) -> Expr<'a> {
        Expr { span: self.here(), kind: &ExprKind::Error }
    }

    pub(super) fn expression(&mut self) -> Expr<'a> {
        let first = self.at;
        let value = self.type_expression();
        if !self.eat(T::Colon) {
            return value;
        }
        let ty = self.type_expression();
        self.expr(first, ExprKind::Annotated(value, ty))
    }

    /// Any expression but `e : T`.
    pub(super) fn type_expression(&mut self) -> Expr<'a> {
        self.nested(Self::missing_expression, Self::function_type)
    }

    fn function_type(&mut self) -> Expr<'a> {
        if self.context.ends_at_arrow {
            return self.specialisation();
        }
        let first = self.at;
        let binder = match self.binder() {
            Some(binder) => binder,
            None => match self.specialisation() {
                other if self.peek() != T::Arrow => return other,
                ty => Binder { span: ty.span, passing: Passing::Explicit, names: &[], ty, default: None },
            },
        };
        let binder = self.arena.alloc(binder);
        self.expect(T::Arrow);
        let result = self.type_expression();
        self.expr(first, ExprKind::Arrow(binder, result))
    }

    fn specialisation(&mut self) -> Expr<'a> {
        let (first, depth) = (self.at, self.depth);
        let mut theory = self.chain();
        while self.eat(T::At) {
            let fields = self.nested(Self::missing_expression, Self::chain);
            theory = self.expr(first, ExprKind::Specialise(theory, fields));
            self.depth += 1;
        }
        self.depth = depth;
        theory
    }

    pub(super) fn chain(&mut self) -> Expr<'a> {
        let first = self.at;
        let head = self.operand();
        if !matches!(self.peek(), T::Operator | T::Backtick) {
            return head;
        }
        match self.many(|parser| Some((parser.infix_operator()?, parser.operand()))) {
            [] => head,
            rest => self.expr(first, ExprKind::Chain(head, rest)),
        }
    }

    /// An operator that goes on with a chain: not the `::` of a segment, nor the last thing in a section.
    pub(super) fn infix_operator(&mut self) -> Option<Operator<'a>> {
        let length = match self.peek() {
            T::Operator if self.context.ends_at_cons && self.spelling() == "::" => return None,
            T::Backtick if self.ahead(2) == T::Dot => 5,
            T::Backtick => 3,
            _ => 1,
        };
        if self.ahead(length) == T::CloseParen { None } else { self.operator() }
    }

    fn operand(&mut self) -> Expr<'a> {
        let first = self.at;
        let kind = match self.peek() {
            T::Backslash => self.lambda(),
            T::Let => return self.let_in(),
            T::If => self.if_then_else(),
            T::Case => {
                let (subject, arms) = self.case(Self::expression);
                ExprKind::Case(subject, arms)
            }
            T::Do => return self.do_block(),
            _ => return self.application(),
        };
        self.expr(first, kind)
    }

    fn lambda(&mut self) -> ExprKind<'a> {
        self.bump();
        let parameters = self.parameters();
        if parameters.is_empty() {
            self.expected("a parameter");
            return ExprKind::Error;
        }
        self.expect(T::Arrow);
        ExprKind::Lambda(parameters, self.expression())
    }

    fn let_in(&mut self) -> Expr<'a> {
        let first = self.at;
        self.bump();
        let binding = self.binding(Self::expression);
        if self.halted {
            self.resume_at(T::In);
        }
        self.let_body(first, binding).unwrap_or_else(|| {
            self.lacks(first, T::In);
            self.expr(first, ExprKind::Let(self.arena.alloc(binding), self.missing_expression()))
        })
    }

    /// `p = e` or `p : T = e`.
    pub(super) fn binding(&mut self, value: fn(&mut Self) -> Expr<'a>) -> Binding<'a> {
        let pattern = self.pattern();
        let ty = self.eat(T::Colon).then(|| self.type_expression());
        if self.peek() == T::Name {
            self.refuse("`let` takes no parameters: bind a lambda, or define the function under `where`");
        }
        self.expect(T::Equals);
        Binding { pattern, ty, value: value(self) }
    }

    fn if_then_else(&mut self) -> ExprKind<'a> {
        let first = self.at;
        let condition = self.arena.alloc(self.condition());
        let then = self.expression();
        self.expect_anywhere(first, T::Else);
        ExprKind::If(condition, then, self.expression())
    }

    /// From `if` to `then`.
    pub(super) fn condition(&mut self) -> Condition<'a> {
        self.bump();
        let first = self.at;
        let condition = if self.eat(T::Let) {
            let binding = self.binding(Self::subject);
            self.let_body(first, binding).map_or(Condition::Let(binding), Condition::Test)
        } else {
            Condition::Test(self.subject())
        };
        self.expect_anywhere(first - 1, T::Then);
        condition
    }

    /// The `let … in …` that a binding turns out to start, if `in` is next.
    pub(super) fn let_body(&mut self, first: usize, binding: Binding<'a>) -> Option<Expr<'a>> {
        if !self.eat_from_column(T::In, 1) {
            return None;
        }
        // Among statements too, the body may stand under its `let`.
        if self.token().column >= self.token_at(first).column.max(1) {
            self.item_start = self.at;
        }
        let body = self.expression();
        Some(self.expr(first, ExprKind::Let(self.arena.alloc(binding), body)))
    }

    /// `e`, or `<- e`.
    pub(super) fn subject(&mut self) -> Expr<'a> {
        let first = self.at;
        let is_performed = self.eat(T::LeftArrow);
        let value = self.expression();
        if is_performed { self.expr(first, ExprKind::Perform(value)) } else { value }
    }

    pub(super) fn case<Body: Copy>(&mut self, body: fn(&mut Self) -> Body) -> (Expr<'a>, &'a [Arm<'a, Body>]) {
        let first = self.at;
        self.bump();
        let subject = self.subject();
        self.expect_anywhere(first, T::Of);
        // A type with no tags is matched by no arms.
        if self.peek() == T::End && self.token().column < self.context.column.max(1) || self.peek().is_closer() {
            return (subject, &[]);
        }
        (subject, self.block("arms", |parser| parser.arm(parser.at, body)))
    }

    pub(super) fn arm<Body: Copy>(&mut self, first: usize, body: fn(&mut Self) -> Body) -> Arm<'a, Body> {
        let pattern = self.pattern();
        let bodies = self.guarded(T::Arrow, body);
        Arm { span: self.span_from(first), pattern, bodies }
    }

    fn do_block(&mut self) -> Expr<'a> {
        let first = self.at;
        self.bump();
        let statements = self.statements();
        self.expr(first, ExprKind::Do(statements))
    }

    /// The head of a loop or a `with`.
    pub(super) fn before_do<Node>(&mut self, read: impl FnOnce(&mut Self) -> Node) -> Node {
        self.within(Context { ends_at_do: true, ..self.context }, read)
    }

    fn application(&mut self) -> Expr<'a> {
        let first = self.at;
        let Some(function) = self.atom() else {
            return self.no_expression();
        };
        // Most operands have no argument, and this is the parser's hottest path.
        if matches!(self.peek(), T::End | T::Operator | T::CloseParen | T::Comma | T::Arrow) {
            return function;
        }
        let mut is_finished = false;
        let arguments = self.many(|parser| match parser.peek() {
            _ if is_finished => None,
            T::Do if !parser.context.ends_at_do => {
                is_finished = true;
                Some(Argument { name: None, value: parser.do_block() })
            }
            _ => parser.named_argument().or_else(|| Some(Argument { name: None, value: parser.atom()? })),
        });
        if arguments.is_empty() { function } else { self.expr(first, ExprKind::Apply(function, arguments)) }
    }

    #[cold]
    fn no_expression(&mut self) -> Expr<'a> {
        if matches!(self.peek(), T::Break | T::Continue | T::Return | T::While | T::For | T::Try | T::With) {
            let message = format!("`{}` is a statement, and cannot be part of an expression", self.spelling());
            let diagnostic = heff_base::Diagnostic::new("E0203", self.token().span, message);
            self.halt(diagnostic.note("statements stand in a `do` block, and in the branches of its statements"));
        } else {
            self.expected("an expression");
        }
        self.missing_expression()
    }

    /// `(name := e)`, if that is next.
    pub(super) fn named_argument(&mut self) -> Option<Argument<'a>> {
        let is_named = self.peek() == T::OpenParen
            && self.token_at(self.at + 2).kind == T::Assign
            && self.token_at(self.at + 1).kind == T::Name;
        is_named.then(|| {
            self.bracketed(|parser| {
                let name = Some(parser.name("a name"));
                parser.expect(T::Assign);
                Argument { name, value: parser.expression() }
            })
        })
    }
}
