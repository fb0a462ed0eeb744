//! Erased terms: a strict, untyped lambda calculus, evaluated left to right.

use std::sync::Arc;

use crate::{Host, Literal, Place, Primitive, Tag};

/// A top-level definition, by its number in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Global(pub u32);

/// A variable. Each is bound once in its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(pub u32);

/// Where definitions come from. They are checked and erased on demand, so ask only for those that are reached.
pub trait Definitions: Sync {
    fn definition(&self, global: Global) -> &Definition;
}

/// A top-level value, computed at most once. It may mention itself under a lambda.
#[derive(Debug)]
pub struct Definition {
    pub module: String,
    pub name: String,
    pub place: Place,
    /// The source name of each [`Local`], or an empty one.
    pub locals: Vec<String>,
    pub result: Outcome,
    pub body: Term,
}

/// What the type of a call, or of a definition after its parameters, says about its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Value,
    /// A computation, or a value of a monad that is not known here: it may take more arguments than it shows.
    Computation,
    Theory,
}

#[derive(Clone, Debug)]
pub enum Term {
    Local(Local),
    Global(Global),
    Literal(Literal),
    Lambda(Box<Lambda>),
    Apply(Box<Apply>),
    Let(Local, Box<Term>, Box<Term>),
    /// Binds a function that may call itself.
    LetRec(Local, Box<Lambda>, Box<Term>),
    Make(Tag, Vec<Term>),
    /// The items joined by the given `Cons` tag, ending in the last term.
    List(Tag, Vec<Term>, Box<Term>),
    /// A field of a value that is known to have this tag.
    Field(Box<Term>, Tag, u32),
    Case(Box<Case>),
    /// A primitive with all of its arguments.
    Primitive(Primitive, Vec<Term>),
    /// Only the generated outermost handler has these.
    Host(Arc<Host>, Vec<Term>),
    /// Fails with `abandoned at FILE:LINE:COL`, which is the text.
    Abandon(Arc<str>),
}

/// A function of one or more parameters. It may be applied to fewer arguments or to more.
#[derive(Clone, Debug)]
pub struct Lambda {
    pub parameters: Vec<Local>,
    pub body: Term,
}

#[derive(Clone, Debug)]
pub struct Apply {
    pub function: Term,
    pub arguments: Vec<Term>,
    pub result: Outcome,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub subject: Term,
    /// All test tags of one family, or all test integers. No two test the same.
    pub arms: Vec<Arm>,
    /// Absent when no other value can occur.
    pub default: Option<Term>,
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub test: Test,
    /// One for each field of the tag.
    pub fields: Vec<Local>,
    pub body: Term,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Tag(Tag),
    /// An `Int` equal to this.
    Int(i32),
}

impl Term {
    /// Visits the terms directly inside it, in the order of evaluation.
    pub fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Term)) {
        match self {
            Term::Local(_) | Term::Global(_) | Term::Literal(_) | Term::Abandon(_) => {}
            Term::Lambda(lambda) => visit(&mut lambda.body),
            Term::Apply(apply) => std::iter::once(&mut apply.function).chain(&mut apply.arguments).for_each(visit),
            Term::Let(_, value, body) => [value, body].into_iter().for_each(|term| visit(term)),
            Term::LetRec(_, lambda, body) => [&mut lambda.body, body].into_iter().for_each(visit),
            Term::Make(_, terms) | Term::Primitive(_, terms) | Term::Host(_, terms) => terms.iter_mut().for_each(visit),
            Term::List(_, items, end) => items.iter_mut().chain([&mut **end]).for_each(visit),
            Term::Field(record, ..) => visit(record),
            Term::Case(case) => {
                visit(&mut case.subject);
                case.arms.iter_mut().map(|arm| &mut arm.body).chain(&mut case.default).for_each(visit);
            }
        }
    }

    /// Puts a term that binds nothing in the place of each use of a variable.
    pub fn replace(&mut self, local: Local, by: &Term) {
        match self {
            Term::Local(own) if *own == local => *self = by.clone(),
            _ => self.for_each_child_mut(|child| child.replace(local, by)),
        }
    }
}
