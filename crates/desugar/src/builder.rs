//! Short ways to write generated trees.

use bumpalo::Bump;
use heff_base::Span;
use heff_syntax::ast::{
    Argument, Arm, Binder, Binding, Condition, Expr, ExprKind, Guarded, Literal, Name, Passing, Path, Pattern,
    PatternKind, Setting,
};

/// Makes nodes that all have the span of the source they stand for.
#[derive(Clone, Copy)]
pub(crate) struct Builder<'a> {
    pub arena: &'a Bump,
    pub span: Span,
}

impl<'a> Builder<'a> {
    pub fn at(self, span: Span) -> Builder<'a> {
        Builder { span, ..self }
    }

    pub fn slice<Item>(self, items: impl IntoIterator<Item = Item>) -> &'a [Item] {
        bumpalo::collections::Vec::from_iter_in(items, self.arena).into_bump_slice()
    }

    /// A local that no program can name.
    pub fn local(self, stem: &str, index: usize) -> &'a str {
        self.arena.alloc_str(&format!("{stem}#{index}"))
    }

    pub fn name(self, text: &'a str) -> Name<'a> {
        Name { text, span: self.span }
    }

    pub fn expr(self, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { span: self.span, kind: self.arena.alloc(kind) }
    }

    /// A variable or a type.
    pub fn mention(self, name: &'a str) -> Expr<'a> {
        self.expr(ExprKind::Name(name))
    }

    pub fn tag(self, name: &'a str) -> Expr<'a> {
        self.expr(ExprKind::Tag(name))
    }

    pub fn integer(self, value: usize) -> Expr<'a> {
        let digits = self.arena.alloc_str(&value.to_string());
        self.expr(ExprKind::Literal(Literal::Integer { negative: false, radix: 10, digits }))
    }

    pub fn string(self, bytes: impl AsRef<[u8]>) -> Expr<'a> {
        self.expr(ExprKind::Literal(Literal::String(self.arena.alloc_slice_copy(bytes.as_ref()))))
    }

    pub fn field(self, record: Expr<'a>, field: &'a str) -> Expr<'a> {
        self.expr(ExprKind::Field(record, self.name(field)))
    }

    pub fn apply(self, function: Expr<'a>, arguments: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
        match self.slice(arguments.into_iter().map(|value| Argument { name: None, value })) {
            [] => function,
            arguments => self.expr(ExprKind::Apply(function, arguments)),
        }
    }

    pub fn call(self, module: &'static str, name: &'a str, arguments: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
        self.apply(self.expr(ExprKind::Library { module, name }), arguments)
    }

    pub fn prelude(self, name: &'a str, arguments: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
        self.call("prelude", name, arguments)
    }

    pub fn lambda(self, parameters: &[&'a str], body: Expr<'a>) -> Expr<'a> {
        match self.slice(parameters.iter().map(|name| self.variable(name))) {
            [] => body,
            parameters => self.expr(ExprKind::Lambda(parameters, body)),
        }
    }

    pub fn arrow(self, passing: Passing, name: Option<&'a str>, ty: Expr<'a>, result: Expr<'a>) -> Expr<'a> {
        let names = self.slice(name.map(|name| self.name(name)));
        let binder = self.arena.alloc(Binder { span: self.span, passing, names, ty, default: None });
        self.expr(ExprKind::Arrow(binder, result))
    }

    pub fn let_in(self, name: &'a str, ty: Option<Expr<'a>>, value: Expr<'a>, body: Expr<'a>) -> Expr<'a> {
        self.expr(ExprKind::Let(self.arena.alloc(Binding { pattern: self.variable(name), ty, value }), body))
    }

    pub fn if_else(self, test: Expr<'a>, then: Expr<'a>, otherwise: Expr<'a>) -> Expr<'a> {
        self.expr(ExprKind::If(self.arena.alloc(Condition::Test(test)), then, otherwise))
    }

    pub fn unguarded(self, body: Expr<'a>) -> &'a [Guarded<'a, Expr<'a>>] {
        self.slice([Guarded { guard: None, body }])
    }

    pub fn case(self, subject: Expr<'a>, arms: impl IntoIterator<Item = (Pattern<'a>, Expr<'a>)>) -> Expr<'a> {
        let arm = |(pattern, body)| Arm { span: self.span, pattern, bodies: self.unguarded(body) };
        match self.slice(arms.into_iter().map(arm)) {
            [] => self.expr(ExprKind::Abandon),
            arms => self.expr(ExprKind::Case(subject, arms)),
        }
    }

    pub fn record(self, fields: impl IntoIterator<Item = (&'a str, Expr<'a>)>) -> Expr<'a> {
        let setting = |(name, value)| Setting { path: self.slice([self.name(name)]), value };
        self.expr(ExprKind::Record(self.slice(fields.into_iter().map(setting))))
    }

    pub fn pattern(self, kind: PatternKind<'a>) -> Pattern<'a> {
        Pattern { span: self.span, kind: self.arena.alloc(kind) }
    }

    pub fn variable(self, name: &'a str) -> Pattern<'a> {
        self.pattern(PatternKind::Variable(name))
    }

    pub fn wildcard(self) -> Pattern<'a> {
        self.pattern(PatternKind::Wildcard)
    }

    pub fn tag_pattern(self, tag: &'a str, fields: impl IntoIterator<Item = Pattern<'a>>) -> Pattern<'a> {
        self.pattern(PatternKind::Tag(Path { alias: None, name: self.name(tag) }, self.slice(fields)))
    }
}

pub(crate) fn without_parentheses(mut expr: Expr) -> Expr {
    while let ExprKind::Parenthesised(inner) = *expr.kind {
        expr = inner;
    }
    expr
}
