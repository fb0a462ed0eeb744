//! Terms in the form that the specialiser runs: every operand is simple, and every lambda knows what it captures.

use std::cell::Cell;
use std::sync::Arc;

use heff_ir::term::{Definition, Global, Test};
use heff_ir::{Host, Literal, Place, Primitive, Tag};

/// A function no heavier than this is inlined wherever it is known.
pub const LIGHT: u32 = 12;
/// The weight of a loop.
pub const HEAVY: u32 = 100;

/// A top-level definition.
pub struct Prepared<'a> {
    /// The definition's lambda or, if it has none, one of no parameters around its body.
    pub code: &'a Lambda<'a>,
    /// Whether it is the function by which a cycle of calls was entered. Such a one is never inlined.
    pub recursive: bool,
}

pub struct Lambda<'a> {
    /// Unique in a run.
    pub id: u32,
    pub definition: &'a Definition,
    /// The name of the `let` that binds it, or else its definition's.
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    /// Where its captures are, in the environment that makes it.
    pub captures: Vec<Slot>,
    pub body: Node<'a>,
    pub role: Cell<Role>,
    /// An estimate of the code that is left of it once the functions and theories that it is given are known.
    pub weight: u32,
    /// The same, if each `case` is decided too.
    pub narrow_weight: u32,
    /// Whether its result is plainly data, and so takes no more arguments.
    pub gives_data: bool,
    /// The parameter that it uses as a handler, and the tag of handlers.
    pub handler: Option<(usize, &'a Tag)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Anonymous,
    /// A top-level function.
    Global(Global),
    /// A field of a theory value.
    Method,
    /// A local function that is only ever called last: a place to go on at.
    Label,
    /// A local function that calls itself.
    Loop,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// A parameter or a `let`, by how many come before it in its lambda.
    Local(u32),
    Capture(u32),
    /// The running closure itself.
    This,
}

/// What can be evaluated with no call and no branch.
pub enum Operand<'a> {
    Slot(Slot),
    Literal(&'a Literal),
    Global(Global),
    Lambda(&'a Lambda<'a>),
    Make(&'a Tag, Vec<Operand<'a>>),
    /// The last operand is the end of the list.
    List(&'a Tag, Vec<Operand<'a>>),
}

pub enum Node<'a> {
    Operand(Operand<'a>),
    Apply(Apply<'a>),
    /// Binds the next local.
    Let(&'a str, Box<(Node<'a>, Node<'a>)>),
    Field(Operand<'a>, &'a Tag, u32),
    Case(Box<Case<'a>>),
    Primitive(Primitive, Vec<Operand<'a>>),
    Host(&'a Arc<Host>, Vec<Operand<'a>>),
    Abandon(&'a str),
}

pub struct Apply<'a> {
    pub function: Operand<'a>,
    pub arguments: Vec<Operand<'a>>,
    /// Whether the result is a computation, whose making may wait until it is run.
    pub deferrable: bool,
    /// Whether the function is a top-level one that will be inlined, and the call is light.
    pub is_light: bool,
    /// Unique in a run.
    pub site: u32,
    pub place: Place,
}

pub struct Case<'a> {
    pub subject: Operand<'a>,
    /// In the order of their tests.
    pub arms: Vec<Arm<'a>>,
    pub default: Option<Node<'a>>,
}

pub struct Arm<'a> {
    pub test: &'a Test,
    /// Each binds the next local.
    pub fields: Vec<&'a str>,
    pub body: Node<'a>,
}

pub fn rank(test: &Test) -> i64 {
    match *test {
        Test::Tag(ref tag) => tag.index.into(),
        Test::Int(value) => value.into(),
    }
}

impl Case<'_> {
    /// The arm for a tag's position or an integer. One past the last arm is the default.
    pub fn arm_for(&self, wanted: i64) -> usize {
        self.arms.binary_search_by_key(&wanted, |arm| rank(arm.test)).unwrap_or(self.arms.len())
    }

    pub fn branches(&self) -> bool {
        self.arms.len() + usize::from(self.default.is_some()) > 1
    }
}

impl<'a> Node<'a> {
    /// If all that it does first is to branch on a local: that local, and the branch.
    pub fn scrutinised(&self) -> Option<(u32, &Case<'a>)> {
        match self {
            Node::Case(case) if let (Operand::Slot(Slot::Local(level)), true) = (&case.subject, case.branches()) => {
                Some((*level, case))
            }
            _ => None,
        }
    }
}
