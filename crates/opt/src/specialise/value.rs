//! What the specialiser knows of a run-time value, and the environments and histories that it keeps them in.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use heff_ir::flat::{Atom, BlockId};
use heff_ir::term::Global;
use heff_ir::{FamilyKind, Literal, Tag};
use smallvec::SmallVec;

use super::code::Lambda;

#[derive(Clone)]
pub enum Value<'a> {
    /// A literal, or something known only at run time.
    Atom(Atom),
    Static(Rc<Static<'a>>),
    /// A top-level computation, which is looked at only when it is run.
    Global(Global),
    /// A continuation of the function being made. Calling it last is returning from that function.
    Continuation(u32),
}

pub type Values<'a> = SmallVec<[Value<'a>; 4]>;

pub fn erased<'a>() -> Value<'a> {
    Value::Atom(Atom::Literal(Literal::Erased))
}

/// A value whose outermost layer is known. It exists at run time only if something needs it whole.
pub struct Static<'a> {
    pub kind: Kind<'a>,
    pub parts: Values<'a>,
    /// Larger for those made later.
    pub serial: u32,
    /// Whether nothing in it is left to run time.
    pub is_closed: bool,
    pub holds_code: bool,
    /// Its number among the closed values, once it has been looked up.
    pub interned: Cell<Option<u32>>,
    /// The blocks in which it has been built or, if it is deferred, run.
    pub uses: RefCell<Vec<(BlockId, Atom)>>,
    /// Of the code that made it.
    pub history: History,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Data(&'a Tag),
    /// The parts are its captures.
    Closure(&'a Lambda<'a>),
    /// The first part applied to the rest, which are too few.
    Partial,
    /// The first part applied to the rest. That may be work, so it can be run at most once.
    Deferred,
    /// As `Deferred`, but so little work that it can be done at each run.
    Repeatable,
}

impl Kind<'_> {
    pub fn identity(self) -> (usize, u32) {
        match self {
            Kind::Data(tag) => (std::sync::Arc::as_ptr(&tag.family).addr(), tag.index),
            Kind::Closure(lambda) => (0, lambda.id),
            Kind::Partial => (1, 0),
            Kind::Deferred => (1, 1),
            Kind::Repeatable => (1, 2),
        }
    }

    pub fn is_postponed(self) -> bool {
        matches!(self, Kind::Deferred | Kind::Repeatable)
    }

    /// Whether it is a theory value or an operation, which specialisation exists to remove.
    pub fn is_structural(self) -> bool {
        matches!(self, Kind::Data(tag) if matches!(tag.family.kind, FamilyKind::Theory | FamilyKind::Handler | FamilyKind::Operations))
    }
}

impl PartialEq for Kind<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Kind<'_> {}

impl Hash for Kind<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl<'a> Value<'a> {
    pub fn as_static(&self) -> Option<&Rc<Static<'a>>> {
        if let Value::Static(known) = self { Some(known) } else { None }
    }

    pub fn is_closed(&self) -> bool {
        match self {
            Value::Atom(atom) => matches!(atom, Atom::Literal(Literal::Erased)),
            Value::Static(known) => known.is_closed,
            Value::Global(_) => true,
            Value::Continuation(_) => false,
        }
    }

    pub fn holds_code(&self) -> bool {
        self.as_static().map_or(!matches!(self, Value::Atom(_)), |known| known.holds_code)
    }

    pub fn is_handler(&self) -> bool {
        self.as_static()
            .is_some_and(|known| matches!(known.kind, Kind::Data(tag) if tag.family.kind == FamilyKind::Handler))
    }

    pub fn is_same(&self, other: &Value<'a>) -> bool {
        match (self, other) {
            (Value::Atom(one), Value::Atom(other)) => one == other,
            (Value::Static(one), Value::Static(other)) => Rc::ptr_eq(one, other),
            (Value::Global(one), Value::Global(other)) => one == other,
            (Value::Continuation(one), Value::Continuation(other)) => one == other,
            _ => false,
        }
    }
}

/// The arguments of a call that are continuations: those that follow a handler.
pub fn is_continuation(arguments: &[Value], position: usize) -> bool {
    position > 0 && arguments[position - 1].is_handler()
}

/// A persistent stack in which any item is found in logarithmic time (Myers, 1983).
pub struct Stack<T>(Option<Rc<Link<T>>>);

struct Link<T> {
    item: T,
    length: u32,
    below: Stack<T>,
    far: Stack<T>,
}

impl<T> Clone for Stack<T> {
    fn clone(&self) -> Self {
        Stack(self.0.clone())
    }
}

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Stack(None)
    }
}

impl<T> Stack<T> {
    pub fn len(&self) -> u32 {
        self.0.as_ref().map_or(0, |link| link.length)
    }

    pub fn top(&self) -> Option<&T> {
        self.0.as_ref().map(|link| &link.item)
    }

    pub fn below(&self) -> &Stack<T> {
        self.0.as_ref().map_or(self, |link| &link.below)
    }

    fn far(&self) -> &Stack<T> {
        self.0.as_ref().map_or(self, |link| &link.far)
    }

    pub fn pushed(&self, item: T) -> Stack<T> {
        let (far, farther) = (self.far(), self.far().far());
        let far = if self.len() - far.len() == far.len() - farther.len() { farther } else { self };
        Stack(Some(Rc::new(Link { item, length: self.len() + 1, below: self.clone(), far: far.clone() })))
    }

    /// The stack as it was when it had this length.
    pub fn truncated(&self, length: u32) -> &Stack<T> {
        let mut stack = self;
        while stack.len() > length {
            stack = if stack.far().len() >= length { stack.far() } else { stack.below() };
        }
        stack
    }

    /// The longest stack that both were pushed onto.
    pub fn common(&self, other: &Stack<T>) -> Stack<T> {
        let is_same =
            |one: &Stack<T>, other: &Stack<T>| one.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr);
        let (mut one, mut other) = (self.truncated(other.len()), other.truncated(self.len()));
        while !is_same(one, other) {
            (one, other) =
                if is_same(one.far(), other.far()) { (one.below(), other.below()) } else { (one.far(), other.far()) };
        }
        one.clone()
    }

    /// From the top down.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.as_deref(), |link| link.below.0.as_deref()).map(|link| &link.item)
    }
}

/// The calls that were inlined to reach some code.
pub type History = Stack<Inlined>;

pub struct Inlined {
    pub lambda: u32,
    /// Of the call sites so far. It tells copies of one site apart, and is the same in each attempt.
    pub hash: u64,
    /// The last branch before it.
    pub split: u32,
}

#[derive(Clone)]
pub struct Environment<'a> {
    pub closure: Rc<Static<'a>>,
    pub locals: Stack<Value<'a>>,
    pub history: History,
}

impl<'a> Environment<'a> {
    pub fn with(mut self, value: Value<'a>) -> Environment<'a> {
        self.locals = self.locals.pushed(value);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::Stack;

    #[test]
    fn a_stack_finds_each_item_and_what_two_share() {
        let stacks: Vec<_> =
            std::iter::successors(Some(Stack::default()), |stack| Some(stack.pushed(stack.len()))).take(200).collect();
        for length in 1..200 {
            assert_eq!(stacks[199].truncated(length).top(), Some(&(length - 1)));
            let fork = (0..length % 37 + 1).fold(stacks[length as usize].clone(), |stack, _| stack.pushed(0));
            assert_eq!(fork.common(&stacks[199]).len(), length);
        }
    }
}
