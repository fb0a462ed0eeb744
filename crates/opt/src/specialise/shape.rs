//! Shapes: the known part of some values, with a hole for each part that is known only at run time.
//!
//! A copy of a function is made for the shape of its arguments, and each way in which it returns is a shape too.

use std::rc::Rc;

use heff_ir::flat::{Atom, Variable};
use heff_ir::term::Global;
use heff_ir::{FamilyKind, Literal};
use rustc_hash::FxHashMap;

use super::value::{History, Kind, Static, Value, Values, erased};

/// A shape is a list of these, in prefix order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Token<'a> {
    Hole,
    Erased,
    Global(Global),
    /// By its number in [`Heap`].
    Closed(u32),
    /// Its parts follow.
    Node(Kind<'a>, u32),
    /// The node that was finished at this position, again.
    Again(u32),
    /// What is in the hole at this position, again.
    Same(u32),
    /// In a call: a continuation, of which nothing is known.
    Continuation,
    /// In an exit: one of the function's own continuations.
    Own(u32),
    /// In an exit: one of the theory values that the function was given.
    Given(u32),
}

/// Makes static values, and keeps one of each closed value.
#[derive(Default)]
pub struct Heap<'a> {
    serial: u32,
    numbers: FxHashMap<Vec<Token<'a>>, u32>,
    closed: Vec<(Rc<Static<'a>>, Measure)>,
}

/// How large a shape is, and roughly which code and tags are in it.
#[derive(Clone, Copy, Default)]
pub struct Measure {
    size: u64,
    contents: u64,
}

impl Measure {
    /// Whether this could be the other with more wrapped around it. Any endless series of shapes has such a pair.
    pub fn embeds(self, other: Measure) -> bool {
        self.size > other.size && self.contents & other.contents == other.contents
    }
}

impl<'a> Heap<'a> {
    pub fn tick(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    pub fn make(&mut self, kind: Kind<'a>, parts: Values<'a>, history: &History) -> Rc<Static<'a>> {
        let is_plain_data = matches!(kind, Kind::Data(_)) && !kind.is_structural();
        let holds_code = !is_plain_data || parts.iter().any(Value::holds_code);
        let is_closed = !is_plain_data && kind != Kind::Deferred && parts.iter().all(Value::is_closed);
        let history = if matches!(kind, Kind::Data(_)) { History::default() } else { history.clone() };
        Rc::new(Static {
            kind,
            parts,
            serial: self.tick(),
            is_closed,
            holds_code,
            interned: None.into(),
            uses: Default::default(),
            history,
        })
    }

    pub fn intern(&mut self, value: &Rc<Static<'a>>) -> u32 {
        if let Some(number) = value.interned.get() {
            return number;
        }
        let mut tokens = vec![Token::Node(value.kind, value.parts.len() as u32)];
        tokens.extend(value.parts.iter().map(|part| self.closed_token(part)));
        let measure = self.measure(&tokens);
        let number = *self.numbers.entry(tokens).or_insert_with(|| {
            self.closed.push((value.clone(), measure));
            self.closed.len() as u32 - 1
        });
        value.interned.set(Some(number));
        number
    }

    pub fn closed_token(&mut self, value: &Value<'a>) -> Token<'a> {
        match value {
            Value::Static(known) => Token::Closed(self.intern(known)),
            Value::Global(global) => Token::Global(*global),
            _ => Token::Erased,
        }
    }

    pub fn measure(&self, tokens: &[Token<'a>]) -> Measure {
        let part = |token: &Token| match *token {
            Token::Closed(number) => self.closed[number as usize].1,
            Token::Node(Kind::Closure(lambda), _) => {
                Measure { size: 1, contents: 1 << (lambda.id.wrapping_mul(0x9E37_79B9) >> 26) }
            }
            Token::Node(kind @ Kind::Data(_), _) if !kind.is_structural() => Measure::default(),
            Token::Node(..) | Token::Continuation => Measure { size: 1, contents: 0 },
            _ => Measure::default(),
        };
        tokens.iter().map(part).fold(Measure::default(), |sum, part| Measure {
            size: sum.size.saturating_add(part.size),
            contents: sum.contents | part.contents,
        })
    }

    /// The values of a shape. `fill` gives what stands for each token that is not known.
    pub fn rebuild(
        &mut self,
        tokens: &[Token<'a>],
        fill: &mut dyn FnMut(Token<'a>) -> Value<'a>,
    ) -> (Values<'a>, Vec<Rc<Static<'a>>>) {
        let (mut values, mut nodes, mut holes) = (Values::new(), vec![], vec![]);
        let fill = &mut |token| match token {
            Token::Hole => Value::clone(holes.push_mut(fill(token))),
            Token::Same(position) => holes[position as usize].clone(),
            _ => fill(token),
        };
        let mut rest = tokens.iter();
        while !rest.as_slice().is_empty() {
            values.push(self.rebuild_one(&mut rest, &mut nodes, fill));
        }
        (values, nodes)
    }

    fn rebuild_one(
        &mut self,
        tokens: &mut std::slice::Iter<Token<'a>>,
        nodes: &mut Vec<Rc<Static<'a>>>,
        fill: &mut dyn FnMut(Token<'a>) -> Value<'a>,
    ) -> Value<'a> {
        match *tokens.next().expect("a node has all of its parts") {
            Token::Erased => erased(),
            Token::Global(global) => Value::Global(global),
            Token::Closed(number) => Value::Static(self.closed[number as usize].0.clone()),
            Token::Again(position) => Value::Static(nodes[position as usize].clone()),
            Token::Node(kind, count) => {
                let parts = (0..count).map(|_| self.rebuild_one(tokens, nodes, fill)).collect();
                Value::Static(nodes.push_mut(self.make(kind, parts, &History::default())).clone())
            }
            unknown => fill(unknown),
        }
    }
}

/// What a shape is for, which decides how much it keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The arguments of a call. A loop also takes apart its tuples and small records.
    Call { is_loop: bool },
    /// What a closure captures.
    Closure,
    /// The arguments of a continuation, or a result. `with_data` keeps small data, and `with_code` functions.
    Exit { with_data: bool, with_code: bool },
}

/// Data with more fields than this is passed in a cell.
const MOST_FIELDS: usize = 6;
const DEEPEST_DATA: u32 = 3;

pub struct Shape<'a> {
    purpose: Purpose,
    pub tokens: Vec<Token<'a>>,
    /// What goes in each hole.
    pub holes: Vec<Value<'a>>,
    pub continuations: Vec<Value<'a>>,
    /// The nodes, in the order in which they were finished.
    pub nodes: Vec<Rc<Static<'a>>>,
    positions: FxHashMap<u32, u32>,
    /// The position of each hole that is a variable captured by code.
    captured: FxHashMap<Variable, u32>,
}

impl<'a> Shape<'a> {
    pub fn new(purpose: Purpose) -> Shape<'a> {
        Shape {
            purpose,
            tokens: vec![],
            holes: vec![],
            continuations: vec![],
            nodes: vec![],
            positions: FxHashMap::default(),
            captured: FxHashMap::default(),
        }
    }

    pub fn add_hole(&mut self, value: &Value<'a>) {
        self.tokens.push(Token::Hole);
        self.holes.push(value.clone());
    }

    pub fn add_continuation(&mut self, value: &Value<'a>) {
        self.tokens.push(Token::Continuation);
        self.continuations.push(value.clone());
    }

    pub fn add(&mut self, heap: &mut Heap<'a>, value: &Value<'a>) {
        self.add_part(heap, value, Some(0));
    }

    /// `depth` is how much plain data stands around it, or nothing if it is inside code.
    pub fn add_part(&mut self, heap: &mut Heap<'a>, value: &Value<'a>, depth: Option<u32>) {
        let keeps_code = depth.is_none() || !matches!(self.purpose, Purpose::Exit { with_code: false, .. });
        match (value, self.purpose) {
            (Value::Atom(Atom::Literal(Literal::Erased)), _) => self.tokens.push(Token::Erased),
            (Value::Global(global), _) if keeps_code => self.tokens.push(Token::Global(*global)),
            (Value::Continuation(_), Purpose::Call { .. }) => self.add_continuation(value),
            (Value::Continuation(number), Purpose::Exit { .. }) => self.tokens.push(Token::Own(*number)),
            (Value::Static(known), _) if self.keeps(known, depth, keeps_code) => {
                if known.is_closed {
                    self.tokens.push(Token::Closed(heap.intern(known)));
                } else if let Some(&position) = self.positions.get(&known.serial).filter(|_| known.holds_code) {
                    self.tokens.push(Token::Again(position));
                } else {
                    let is_plain = matches!(known.kind, Kind::Data(_)) && !known.kind.is_structural();
                    self.node(known, |this, part| {
                        this.add_part(heap, part, depth.filter(|_| is_plain).map(|depth| depth + 1))
                    });
                }
            }
            (Value::Atom(Atom::Variable(variable)), Purpose::Call { .. } | Purpose::Closure) if depth.is_none() => {
                match *self.captured.entry(*variable).or_insert(self.holes.len() as u32) {
                    position if position < self.holes.len() as u32 => self.tokens.push(Token::Same(position)),
                    _ => self.add_hole(value),
                }
            }
            _ => self.add_hole(value),
        }
    }

    /// Adds a node, whose parts `add` deals with.
    pub fn node(&mut self, known: &Rc<Static<'a>>, mut add: impl FnMut(&mut Self, &Value<'a>)) {
        self.tokens.push(Token::Node(known.kind, known.parts.len() as u32));
        known.parts.iter().for_each(|part| add(self, part));
        self.positions.insert(known.serial, self.nodes.len() as u32);
        self.nodes.push(known.clone());
    }

    fn keeps(&self, known: &Static<'a>, depth: Option<u32>, keeps_code: bool) -> bool {
        let tag = match known.kind {
            Kind::Data(tag) if tag.family.kind == FamilyKind::Handler => return true,
            kind if kind.is_structural() => {
                return known.uses.borrow().is_empty() || known.parts.iter().any(Value::holds_code);
            }
            Kind::Data(tag) => tag,
            Kind::Deferred => return matches!(self.purpose, Purpose::Call { .. }),
            Kind::Closure(_) | Kind::Partial | Kind::Repeatable => return keeps_code,
        };
        let (family, variants) = (&tag.family, &tag.family.variants);
        if family.recursive || family.kind == FamilyKind::Bool {
            return false;
        }
        if known.holds_code && keeps_code {
            return true;
        }
        let is_small = known.uses.borrow().is_empty()
            && known.parts.len() <= MOST_FIELDS
            && depth.is_some_and(|depth| depth < DEEPEST_DATA);
        match self.purpose {
            Purpose::Call { is_loop } => is_loop && is_small && variants.len() == 1 && !known.parts.is_empty(),
            Purpose::Closure => {
                let is_flat = known.parts.len() <= 2 && known.parts.iter().all(|part| matches!(part, Value::Atom(_)));
                is_flat && variants.len() == 1 && known.uses.borrow().is_empty()
            }
            Purpose::Exit { with_data, .. } => {
                with_data
                    && is_small
                    && variants.len() <= 4
                    && variants.iter().any(|variant| !variant.fields.is_empty())
            }
        }
    }
}
