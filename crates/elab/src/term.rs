//! Core terms: what checking makes of expressions.
//!
//! Every binder has a number of its own, so no term needs shifting. A variable that no environment binds belongs to
//! the scope in which the term was checked.

use heff_base::Span;
use heff_ir::{Precision, Primitive, Width};
use heff_resolve::DefinitionId;
use heff_syntax::ast::{self, Passing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(pub u32);

/// A metavariable: something that checking has still to find, or has put aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Meta(pub u32);

/// What the values of a type are. Substitution never changes it, because no variable ranges over large types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// Run-time values, which the checker never looks at.
    Small,
    /// Types and functions to types, which are erased.
    Type,
    /// Theory values and functions to them, which exist both for the checker and at run time.
    Theory,
}

/// A data type, a record type or a theory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId {
    pub definition: DefinitionId,
    /// Where it starts, if it is written without a name inside the definition. Otherwise 0.
    pub offset: u32,
    pub is_theory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Type,
    /// The type of large types. It cannot be written.
    Large,
    Int,
    String,
    Rune,
    Array,
    Fixed(Width),
    Float(Precision),
    /// The answer of a `try` or `with` body that can leave the block: what the block does next.
    Exit,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        let fixed =
            |signed, bits: &str| Width::all().find(|width| width.signed == signed && width.bits.to_string() == bits);
        Some(match name {
            "Type" => Builtin::Type,
            "Int" => Builtin::Int,
            "String" => Builtin::String,
            "Rune" => Builtin::Rune,
            "Array" => Builtin::Array,
            "Float32" => Builtin::Float(Precision::Single),
            "Float64" => Builtin::Float(Precision::Double),
            _ => Builtin::Fixed(match name.strip_prefix("Int") {
                Some(bits) => fixed(true, bits)?,
                None => fixed(false, name.strip_prefix("UInt")?)?,
            }),
        })
    }
}

impl std::fmt::Display for Builtin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Builtin::Large => f.write_str("a large type"),
            Builtin::Exit => f.write_str("_"),
            Builtin::Fixed(Width { signed, bits }) => write!(f, "{}Int{bits}", if *signed { "" } else { "U" }),
            Builtin::Float(Precision::Single) => f.write_str("Float32"),
            Builtin::Float(Precision::Double) => f.write_str("Float64"),
            other => write!(f, "{other:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Binder<'a> {
    pub variable: Variable,
    /// Empty if it has none.
    pub name: &'a str,
    pub passing: Passing,
    /// Of the variable's type.
    pub sort: Sort,
}

/// A term with the sort of its type, which says whether to evaluate it and whether to erase it.
pub type Sorted<'a> = (Sort, Term<'a>);

#[derive(Clone, Copy, Debug)]
pub enum Term<'a> {
    Variable(Variable),
    Global(DefinitionId),
    Nominal(TypeId),
    Builtin(Builtin),
    Meta(Meta),
    Arrow(&'a Arrow<'a>),
    Lambda(&'a (Binder<'a>, Term<'a>)),
    Apply(&'a Apply<'a>),
    Let(&'a Let<'a>),
    Record(TypeId, &'a [Sorted<'a>]),
    Project(&'a (Term<'a>, TypeId, u32)),
    Specialise(&'a (Term<'a>, &'a [(u32, Term<'a>)])),
    /// A form that only small terms have, so evaluation never meets it.
    Dynamic(&'a Dynamic<'a>),
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct Arrow<'a> {
    pub binder: Binder<'a>,
    pub domain: Term<'a>,
    /// An optional argument's default, which is closed, and its text.
    pub default: Option<(Term<'a>, &'a str)>,
    pub codomain: Term<'a>,
    /// Of the codomain, and so of the whole.
    pub sort: Sort,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub term: Term<'a>,
    pub passing: Passing,
    pub sort: Sort,
}

#[derive(Clone, Copy, Debug)]
pub struct Apply<'a> {
    pub function: Term<'a>,
    pub arguments: &'a [Argument<'a>],
    /// Holds the type of the result, if erasure may want it.
    pub result: Option<Meta>,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Let<'a> {
    pub variable: Variable,
    pub value: Sorted<'a>,
    pub recursive: bool,
    pub body: Term<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Dynamic<'a> {
    /// A literal, and what holds its type.
    Literal(ast::Literal<'a>, Meta),
    /// A value that nothing looks at.
    Nothing,
    Tag(TypeId, u32, &'a [Term<'a>]),
    List(TypeId, &'a [Term<'a>]),
    If(Term<'a>, Term<'a>, Term<'a>),
    Match(Match<'a>),
    /// In the tail of a row's body: go on to the next row.
    NextRow,
    Primitive(Primitive, &'a [Term<'a>]),
    Abandon(u32),
    /// Code that has been erased already, applied to these.
    Erased(heff_ir::term::Global, &'a [Variable]),
}

#[derive(Clone, Copy, Debug)]
pub struct Match<'a> {
    pub subjects: &'a [Term<'a>],
    pub rows: &'a [Row<'a>],
    /// One for each row.
    pub bodies: &'a [Term<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub span: Span,
    /// One for each subject.
    pub patterns: &'a [Pattern<'a>],
    /// Whether all of its guards can fail.
    pub guarded: bool,
}

/// Tags and fields are kept by name beside what holds their type, because the type may be found later.
#[derive(Clone, Copy, Debug)]
pub enum Pattern<'a> {
    Any,
    Bind(Variable, &'a Pattern<'a>),
    Tag(Meta, &'a str, &'a [Pattern<'a>]),
    Record(Meta, &'a [(&'a str, Pattern<'a>)]),
    Literal(Meta, &'a ast::Literal<'a>),
    View(&'a (Term<'a>, Pattern<'a>)),
    Error,
}

/// The inside of a data type, a record type or a theory.
#[derive(Clone, Copy, Debug)]
pub struct Declared<'a> {
    pub id: TypeId,
    pub name: &'a str,
    /// They are free in the types below.
    pub parameters: &'a [Variable],
    pub shape: Shape<'a>,
    /// The name of each tag or field with its position, in order.
    pub positions: &'a [(&'a str, u32)],
}

#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    Tags(&'a [Variant<'a>]),
    Fields(&'a [Field<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    pub name: ast::Name<'a>,
    pub fields: &'a [Term<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: ast::Name<'a>,
    /// Stands for the field in the types and defaults of later ones.
    pub variable: Variable,
    pub sort: Sort,
    pub ty: Term<'a>,
    pub default: Option<Term<'a>>,
}

impl<'a> Declared<'a> {
    pub fn variants(&self) -> &'a [Variant<'a>] {
        if let Shape::Tags(variants) = self.shape { variants } else { &[] }
    }

    pub fn fields(&self) -> &'a [Field<'a>] {
        if let Shape::Fields(fields) = self.shape { fields } else { &[] }
    }

    /// Of the first tag or field of this name.
    pub fn position(&self, name: &str) -> Option<u32> {
        let first = self.positions.get(self.positions.partition_point(|entry| entry.0 < name))?;
        (first.0 == name).then_some(first.1)
    }
}

impl Binder<'_> {
    /// Passes the variable on.
    pub fn argument<'a>(&self) -> Argument<'a> {
        Argument { term: Term::Variable(self.variable), passing: self.passing, sort: self.sort }
    }
}

impl Term<'_> {
    /// Whether it may have a variable that passes the test. What a frozen term cannot hold is taken to have one.
    pub fn any_variable(self, test: &mut impl FnMut(Variable) -> bool) -> bool {
        match self {
            Term::Variable(variable) => test(variable),
            Term::Global(_) | Term::Nominal(_) | Term::Builtin(_) | Term::Error => false,
            Term::Arrow(arrow) => arrow.domain.any_variable(test) || arrow.codomain.any_variable(test),
            Term::Lambda(&(_, inner)) | Term::Project(&(inner, ..)) => inner.any_variable(test),
            Term::Apply(apply) => {
                apply.function.any_variable(test)
                    || apply.arguments.iter().any(|argument| argument.term.any_variable(test))
            }
            Term::Record(_, fields) => fields.iter().any(|field| field.1.any_variable(test)),
            Term::Specialise((theory, fields)) => {
                theory.any_variable(test) || fields.iter().any(|field| field.1.any_variable(test))
            }
            Term::Dynamic(Dynamic::Erased(_, variables)) => variables.iter().copied().any(test),
            Term::Meta(_) | Term::Let(_) | Term::Dynamic(_) => true,
        }
    }
}
