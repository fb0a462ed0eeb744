//! The syntax tree. Nodes are `Copy` and live in an arena, so later stages can build more of them cheaply.
//!
//! The tree keeps what was written, parentheses and all. Operator chains stay flat, because fixity needs imports.

use heff_base::Span;

/// A name, a module path or an operator (without its parentheses or backticks).
#[derive(Clone, Copy, Debug, Hash)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// `name` or `Alias.name`, where no field can be meant: in a pattern, between backticks, after `deriving`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Path<'a> {
    pub alias: Option<Name<'a>>,
    pub name: Name<'a>,
}

#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct File<'a> {
    pub claim: Option<Claim<'a>>,
    pub imports: &'a [Import<'a>],
    pub declarations: &'a [Declaration<'a>],
    /// Doc tests and watches, in order.
    pub examples: &'a [Example<'a>],
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Claim<'a> {
    pub span: Span,
    /// The comment above the `module` line.
    pub doc: Option<Span>,
    pub name: Name<'a>,
    pub exports: Option<&'a [Export<'a>]>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Export<'a> {
    pub span: Span,
    pub name: Name<'a>,
    /// Written `T(..)`.
    pub with_tags: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Import<'a> {
    pub span: Span,
    pub module: Name<'a>,
    pub alias: Option<Name<'a>>,
}

/// A doc test (`-- | >>> e`) or a watch (`-- >>> e`). Spans point into the comments.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Example<'a> {
    /// The whole `>>>` line, from its dashes.
    pub span: Span,
    pub is_doc_test: bool,
    pub expression: Expr<'a>,
    pub expectation: Option<Expectation<'a>>,
}

impl Example<'_> {
    /// Its span with that of its expectation.
    pub fn whole(&self) -> Span {
        self.expectation.map_or(self.span, |expectation| self.span.to(expectation.span))
    }
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Expectation<'a> {
    /// Its comment lines, from the first one's dashes to the end of the last.
    pub span: Span,
    /// The lines without their comment marks, trimmed and joined by line feeds.
    pub text: &'a str,
    /// The text as an expression, if it is one.
    pub expression: Option<Expr<'a>>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Declaration<'a> {
    pub span: Span,
    /// The `-- |` lines right above it.
    pub doc: Option<Span>,
    pub kind: DeclarationKind<'a>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum DeclarationKind<'a> {
    Signature(&'a Signature<'a>),
    Equation(&'a Equation<'a>),
    Type(&'a TypeDeclaration<'a>),
    Fixity(&'a Fixity<'a>),
    Mutual(&'a [Declaration<'a>]),
    /// `test NAME`, which names the watches after it.
    TestName(Name<'a>),
    /// Text that gave a syntax error before it was clear what it declares.
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Plain,
    Instance,
    Primitive,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Signature<'a> {
    pub role: Role,
    pub names: &'a [Name<'a>],
    pub ty: Expr<'a>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Equation<'a> {
    pub name: Name<'a>,
    pub parameters: &'a [Pattern<'a>],
    /// One body with no guard, or one or more with guards.
    pub bodies: &'a [Guarded<'a, Expr<'a>>],
    /// The declarations after `where`.
    pub locals: &'a [Declaration<'a>],
}

impl Equation<'_> {
    pub fn end(&self) -> u32 {
        let last = self.locals.last().map(|local| local.span).or(self.bodies.last().map(|last| last.body.span));
        last.unwrap_or(self.name.span).end
    }
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Guarded<'a, Body> {
    pub guard: Option<Expr<'a>>,
    pub body: Body,
}

/// `data`, `type` or `theory`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct TypeDeclaration<'a> {
    pub name: Name<'a>,
    pub parameters: &'a [TypeParameter<'a>],
    pub body: TypeBody<'a>,
    pub deriving: &'a [Path<'a>],
}

/// `a`, or `(a b : T)`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct TypeParameter<'a> {
    pub span: Span,
    pub names: &'a [Name<'a>],
    pub ty: Option<Expr<'a>>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum TypeBody<'a> {
    Data(&'a [Variant<'a>]),
    Record(&'a [FieldDeclaration<'a>]),
    Theory(&'a [FieldDeclaration<'a>]),
    Alias(Expr<'a>),
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Variant<'a> {
    pub span: Span,
    pub name: Name<'a>,
    pub fields: &'a [Expr<'a>],
}

/// `x, y : T = default`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct FieldDeclaration<'a> {
    pub span: Span,
    pub names: &'a [Name<'a>],
    pub ty: Expr<'a>,
    pub default: Option<Expr<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Associativity {
    Left,
    Right,
    None,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Fixity<'a> {
    pub associativity: Associativity,
    pub operators: &'a [Name<'a>],
    pub above: &'a [Name<'a>],
    pub below: &'a [Name<'a>],
    /// A bare `below`.
    pub below_everything: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Literal<'a> {
    /// `digits` has no prefix and no underscore.
    Integer {
        negative: bool,
        radix: u8,
        digits: &'a str,
    },
    /// Signed decimal text with no underscore, as `str::parse` reads it.
    Fraction(&'a str),
    String(&'a [u8]),
    Rune(char),
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Expr<'a> {
    pub span: Span,
    pub kind: &'a ExprKind<'a>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum ExprKind<'a> {
    /// A variable, a tag, a built-in type such as `Int`, or an operator in parentheses.
    Name(&'a str),
    /// A library definition by identity, exposed or not. Only generated code has these.
    Library {
        module: &'static str,
        name: &'a str,
    },
    /// A tag, even where a variable has its name. Only generated code has these.
    Tag(&'a str),
    /// A field, or a qualified name: only the checker can tell.
    Field(Expr<'a>, Name<'a>),
    Literal(Literal<'a>),
    /// `_`
    Hole,
    Abandon,
    Parenthesised(Expr<'a>),
    /// `()`, or two or more items.
    Tuple(&'a [Expr<'a>]),
    List(&'a [Expr<'a>]),
    Apply(Expr<'a>, &'a [Argument<'a>]),
    Chain(Expr<'a>, &'a [(Operator<'a>, Expr<'a>)]),
    /// `(10 -)`
    LeftSection(Expr<'a>, Operator<'a>),
    /// `(+ 1)`
    RightSection(Operator<'a>, Expr<'a>),
    Negate(Expr<'a>),
    Delay(Expr<'a>),
    /// `e : T`
    Annotated(Expr<'a>, Expr<'a>),
    /// `T @ { Field = e }`
    Specialise(Expr<'a>, Expr<'a>),
    Lambda(&'a [Pattern<'a>], Expr<'a>),
    Arrow(&'a Binder<'a>, Expr<'a>),
    Let(&'a Binding<'a>, Expr<'a>),
    If(&'a Condition<'a>, Expr<'a>, Expr<'a>),
    Case(Expr<'a>, &'a [Arm<'a, Expr<'a>>]),
    /// `run do …` is `run` applied to this.
    Do(Block<'a>),
    /// `(<- c)`, and the `<- c` of `if <- c then` and `case <- c of`.
    Perform(Expr<'a>),
    Record(&'a [Setting<'a>]),
    /// `{ e | a.b = 1 }`
    Update(Expr<'a>, &'a [Setting<'a>]),
    RecordType(&'a [FieldDeclaration<'a>]),
    /// `data { A | B Int }`
    SumType(&'a [Variant<'a>]),
    Binary(&'a [Segment<'a, Expr<'a>>]),
    /// Stands for text that has already been reported.
    Error,
}

/// `e`, or `(name := e)`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Argument<'a> {
    pub name: Option<Name<'a>>,
    pub value: Expr<'a>,
}

/// A symbol, or a path between backticks.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Operator<'a> {
    pub span: Span,
    pub path: Path<'a>,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Explicit,
    /// In braces: implicit, or optional if it has a default.
    Implicit,
    /// In double braces.
    Instance,
}

/// What stands left of `->`. `A -> B` and `{{A}} -> B` have no names.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Binder<'a> {
    pub span: Span,
    pub passing: Passing,
    pub names: &'a [Name<'a>],
    pub ty: Expr<'a>,
    pub default: Option<Expr<'a>>,
}

/// `p = e` or `p : T = e`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Binding<'a> {
    pub pattern: Pattern<'a>,
    pub ty: Option<Expr<'a>>,
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Condition<'a> {
    Test(Expr<'a>),
    Let(Binding<'a>),
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Arm<'a, Body> {
    pub span: Span,
    pub pattern: Pattern<'a>,
    /// One body with no guard, or one or more with guards.
    pub bodies: &'a [Guarded<'a, Body>],
}

/// `a = e`, or in a copy `a.b = e`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Setting<'a> {
    pub path: &'a [Name<'a>],
    pub value: Expr<'a>,
}

/// `value` or `value::part-part`, in a binary.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Segment<'a, Value> {
    pub span: Span,
    pub value: Value,
    pub parts: &'a [SegmentPart<'a>],
}

/// `little` has a name, `16` an argument, and `size(n)` both.
#[derive(Clone, Copy, Debug, Hash)]
pub struct SegmentPart<'a> {
    pub span: Span,
    pub name: Option<Name<'a>>,
    pub argument: Option<Expr<'a>>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Pattern<'a> {
    pub span: Span,
    pub kind: &'a PatternKind<'a>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum PatternKind<'a> {
    Wildcard,
    Variable(&'a str),
    Tag(Path<'a>, &'a [Pattern<'a>]),
    Literal(Literal<'a>),
    Parenthesised(Pattern<'a>),
    /// `()`, or two or more items.
    Tuple(&'a [Pattern<'a>]),
    List(&'a [Pattern<'a>]),
    Chain(Pattern<'a>, &'a [(Operator<'a>, Pattern<'a>)]),
    /// `name@p`
    As(Name<'a>, Pattern<'a>),
    Record(&'a [(Name<'a>, Pattern<'a>)]),
    /// `p : T`
    Annotated(Pattern<'a>, Expr<'a>),
    Binary(&'a [Segment<'a, Pattern<'a>>]),
    /// `{a}`, `{a b : T}` or `{{eq}}` among the parameters of a lambda or an equation.
    Hidden(Passing, &'a [Name<'a>], Option<Expr<'a>>),
    /// Matches the pattern against the function's result. Only generated code has these.
    View(Expr<'a>, Pattern<'a>),
    /// Stands for text that has already been reported.
    Error,
}

/// One or more statements. The one statement after `then`, `else` or `->` is a block too.
pub type Block<'a> = &'a [Statement<'a>];

#[derive(Clone, Copy, Debug, Hash)]
pub struct Statement<'a> {
    pub span: Span,
    pub kind: &'a StatementKind<'a>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum StatementKind<'a> {
    /// Any expression that does not start with `if` or `case`: `let … in …` and a nested `do` are here.
    Expr(Expr<'a>),
    /// `p <- s` or `p : T <- s`, where `s` is an expression, `if`, `case`, `for`, `try` or `with`.
    Bind {
        pattern: Pattern<'a>,
        ty: Option<Expr<'a>>,
        source: Statement<'a>,
    },
    Let {
        binding: Binding<'a>,
        otherwise: Option<Block<'a>>,
    },
    LetMut {
        name: Name<'a>,
        ty: Option<Expr<'a>>,
        value: Expr<'a>,
    },
    Assign(Name<'a>, Expr<'a>),
    If {
        condition: Condition<'a>,
        then: Block<'a>,
        otherwise: Option<Block<'a>>,
    },
    Case(Expr<'a>, &'a [Arm<'a, Block<'a>>]),
    While(Expr<'a>, Block<'a>),
    For {
        pattern: Pattern<'a>,
        source: Expr<'a>,
        body: Block<'a>,
    },
    Break,
    Continue,
    Return(Expr<'a>),
    /// `named` holds the `(err := E)` after `try`.
    Try {
        named: &'a [Argument<'a>],
        body: Block<'a>,
        catches: &'a [Arm<'a, Block<'a>>],
    },
    /// `with e as p do …`
    WithAs {
        source: Expr<'a>,
        pattern: Pattern<'a>,
        body: Block<'a>,
    },
    /// `with x := m do …`. A binding to `_` has that name.
    With {
        bindings: &'a [(Name<'a>, Expr<'a>)],
        body: Block<'a>,
    },
}
