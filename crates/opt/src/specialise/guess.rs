//! Finds handlers again on the far side of an unknown call, such as that of a stored continuation.
//!
//! A closed handler that must exist at run time carries its number in its erased field. Where an operation meets a
//! handler that is not known, it tests that number against the handlers that were seen with its world, and from there
//! on the code is specialised again.

use std::rc::Rc;

use heff_ir::flat::{Atom, End, Operation};
use heff_ir::term::Test;
use heff_ir::{FamilyKind, Literal, Simple, Tag};

use rustc_hash::FxHashSet;

use super::attempt::Attempt;
use super::machine::{Control, Path};
use super::shape::{Purpose, Shape, Token};
use super::value::{History, Kind, Static, Value, Values, erased};

/// Each costs a copy of the code that follows.
const MOST_GUESSES: usize = 2;

/// What a closed handler with this number has in its first field. Other handlers have nothing there.
pub fn stamp(number: u32) -> i32 {
    number as i32 + 1
}

/// Whether an interned handler wraps another that mentions this world, as one from `lift` does under `attempt`. Its
/// operations need a handler of the same world, and to guess it there too would build a tower with no top.
fn runs_in(handler: &Rc<Static>, world: u32) -> bool {
    let (mut pending, mut seen) = (vec![(handler, false)], FxHashSet::default());
    while let Some((known, is_wrapped)) = pending.pop() {
        if is_wrapped && known.interned.get() == Some(world) {
            return true;
        }
        if seen.insert((Rc::as_ptr(known), is_wrapped)) {
            pending.extend(
                known.parts.iter().filter_map(|part| Some((part.as_static()?, is_wrapped || part.is_handler()))),
            );
        }
    }
    false
}

impl<'a> Attempt<'_, 'a> {
    /// The number of the last closed theory among some arguments, which is the world if a handler follows.
    fn world(&mut self, arguments: &[Value<'a>]) -> Option<u32> {
        let is_theory =
            |known: &&Rc<Static>| matches!(known.kind, Kind::Data(tag) if tag.family.kind == FamilyKind::Theory);
        let theory = arguments.iter().rev().filter_map(Value::as_static).find(is_theory)?;
        theory.is_closed.then(|| self.whole.heap.intern(theory))
    }

    /// Remembers which world a handler among a function's own arguments is for.
    pub fn note_handler(&mut self, arguments: &[Value<'a>]) {
        if let Some(position) = arguments.iter().position(|argument| argument.is_handler() && argument.is_closed())
            && let (Some(world), Value::Static(handler)) = (self.world(&arguments[..position]), &arguments[position])
        {
            let number = self.whole.heap.intern(handler);
            let noted = self.whole.handlers.entry(world).or_default();
            noted.entry(number).or_insert_with(|| !runs_in(handler, world));
        }
    }

    /// Branches on which handler the argument at `position` is, if it is unknown and there is something to guess.
    pub fn guess_handler(
        &mut self,
        path: &mut Path<'a>,
        closure: &Rc<Static<'a>>,
        arguments: &Values<'a>,
        (position, tag): (usize, &'a Tag),
    ) -> Option<Control<'a>> {
        let Value::Atom(unknown @ Atom::Variable(_)) = &arguments[position] else { return None };
        let world = self.world(&arguments[..position]).filter(|_| !self.whole.is_spent())?;
        let is_likely =
            |(number, &is_fit): (&u32, &bool)| (is_fit && self.whole.built.contains_key(number)).then_some(*number);
        let guesses: Vec<_> =
            self.whole.handlers.get(&world)?.iter().filter_map(is_likely).take(MOST_GUESSES).collect();
        let mut shape = Shape::new(Purpose::Call { is_loop: false });
        std::iter::once(&Value::Static(closure.clone()))
            .chain(arguments)
            .for_each(|value| shape.add(&mut self.whole.heap, value));
        if guesses.is_empty() || shape.nodes.iter().any(|node| node.kind == Kind::Deferred) {
            return None;
        }
        let subject = self.emit(Operation::Field(tag.clone(), 0), vec![unknown.clone()], "which");
        let from = self.block;
        let blocks: Vec<_> = (0..=guesses.len()).map(|_| self.new_block(vec![], vec![from])).collect();
        let arms = guesses.iter().zip(&blocks).map(|(&number, &block)| (Test::Int(stamp(number)), block)).collect();
        self.end(End::Switch { subject, arms, default: blocks.last().copied() });
        path.split = self.whole.heap.tick();
        for (index, block) in blocks.into_iter().enumerate() {
            self.block = block;
            let handler = match guesses.get(index) {
                Some(&number) => self.whole.heap.rebuild(&[Token::Closed(number)], &mut |_| erased()).0.remove(0),
                None => self.unstamped(unknown, tag),
            };
            let (function, arguments) = self.with_handler(&shape, unknown, &handler);
            self.runnable.push((
                block,
                self.place,
                path.clone(),
                Control::Apply(function, arguments, History::default()),
            ));
        }
        Some(Control::Stop)
    }

    /// A function and its arguments, with the handler wherever they hold the unknown one.
    ///
    /// Worlds that differ only in their types look alike here, so a guess may be one that is never right. Its code
    /// must not tell a back end a variable's type, and so is given the rest in disguise.
    fn with_handler(&mut self, shape: &Shape<'a>, unknown: &Atom, handler: &Value<'a>) -> (Value<'a>, Values<'a>) {
        let replace = |hole: &Value<'a>| match hole {
            Value::Atom(atom) if atom == unknown => handler.clone(),
            _ if handler.is_closed() => self.disguised(hole),
            _ => hole.clone(),
        };
        let holes: Vec<_> = shape.holes.iter().map(replace).collect();
        let (mut holes, mut continuations) = (holes.into_iter(), shape.continuations.iter().cloned());
        let mut fill =
            |token| if token == Token::Hole { holes.next() } else { continuations.next() }.unwrap_or_else(erased);
        let (mut values, _) = self.whole.heap.rebuild(&shape.tokens, &mut fill);
        (values.remove(0), values)
    }

    /// Data that has not been built stays in parts.
    fn disguised(&mut self, value: &Value<'a>) -> Value<'a> {
        match value.as_static().map(|known| (known, known.kind)) {
            Some((known, kind @ Kind::Data(tag))) if !tag.family.recursive && known.uses.borrow().is_empty() => {
                let parts = known.parts.iter().map(|part| self.disguised(part)).collect();
                Value::Static(self.whole.heap.make(kind, parts, &History::default()))
            }
            _ => {
                let atom = self.build(value);
                Value::Atom(self.emit(Operation::Primitive(Simple::Disguise.into()), vec![atom], ""))
            }
        }
    }

    /// A handler that is none of the guesses. It is known to be a record, so it is not tested again.
    fn unstamped(&mut self, handler: &Atom, tag: &'a Tag) -> Value<'a> {
        let field = |index| match index {
            0 => Value::Atom(Atom::Literal(Literal::Erased)),
            _ => Value::Atom(self.emit(Operation::Field(tag.clone(), index), vec![handler.clone()], "")),
        };
        let fields = (0..tag.arity() as u32).map(field).collect();
        let known = self.whole.heap.make(Kind::Data(tag), fields, &History::default());
        known.uses.borrow_mut().push((self.block, handler.clone()));
        Value::Static(known)
    }
}
