//! Converts definitions to [`super::code`], each when it is first reached, and weighs them.

use std::cell::Cell;

use heff_ir::term::{self, Definition, Definitions, Global, Local, Outcome, Term, Test};
use heff_ir::{FamilyKind, Literal, Tag};
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;

use super::code::{Apply, Arm, Case, HEAVY, LIGHT, Lambda, Node, Operand, Prepared, Role, Slot, rank};

pub struct Preparer<'a> {
    definitions: &'a dyn Definitions,
    arena: &'a Arena<Lambda<'a>>,
    /// Empty while the definition is being converted.
    prepared: FxHashMap<Global, Option<Prepared<'a>>>,
    reentered: FxHashSet<Global>,
    /// For each definition that is mentioned: if that is just once, and as the function of a call, in which definition.
    only_caller: FxHashMap<Global, Option<Global>>,
    count: u32,
}

/// A lambda that is being converted.
#[derive(Default)]
struct Frame<'a> {
    locals: u32,
    /// The first local that is used as a handler.
    handler: Option<(usize, &'a Tag)>,
    captures: Vec<Slot>,
    captured: FxHashMap<Local, u32>,
}

struct Converter<'p, 'a> {
    preparer: &'p mut Preparer<'a>,
    global: Global,
    definition: &'a Definition,
    frames: Vec<Frame<'a>>,
    /// The frame that binds each variable, and its slot there.
    bound: FxHashMap<Local, (usize, Slot)>,
    /// The variables that are used other than by being called last.
    escaping: FxHashSet<Local>,
}

/// Values that must be computed, in order, before the node that is being built.
type Lets<'a> = Vec<(&'a str, Node<'a>)>;

impl<'a> Preparer<'a> {
    pub fn new(definitions: &'a dyn Definitions, arena: &'a Arena<Lambda<'a>>) -> Self {
        Preparer {
            definitions,
            arena,
            prepared: FxHashMap::default(),
            reentered: FxHashSet::default(),
            only_caller: FxHashMap::default(),
            count: 0,
        }
    }

    pub fn get(&mut self, global: Global) -> &Prepared<'a> {
        self.reach(global).expect("nothing is specialised while a definition is being converted")
    }

    /// Gives nothing for a definition that is being converted, which is then recursive.
    fn reach(&mut self, global: Global) -> Option<&Prepared<'a>> {
        match self.prepared.get(&global) {
            Some(Some(_)) => {}
            Some(None) => _ = self.reentered.insert(global),
            None => {
                self.prepared.insert(global, None);
                let definition = self.definitions.definition(global);
                let mut converter = Converter {
                    preparer: self,
                    global,
                    definition,
                    frames: vec![],
                    bound: FxHashMap::default(),
                    escaping: FxHashSet::default(),
                };
                let (parameters, body) = if let Term::Lambda(lambda) = &definition.body {
                    (&lambda.parameters[..], &lambda.body)
                } else {
                    (&[][..], &definition.body)
                };
                let code = converter.lambda(&definition.name, None, parameters, body);
                code.role.set(Role::Global(global));
                self.prepared.insert(global, Some(Prepared { code, recursive: self.reentered.contains(&global) }));
            }
        }
        self.prepared[&global].as_ref()
    }

    /// The definitions whose only mention is a call in one of these.
    pub fn only_run_by(&self, callers: &[Global]) -> FxHashSet<Global> {
        self.only_caller
            .iter()
            .filter(|(_, caller)| caller.is_some_and(|caller| callers.contains(&caller)))
            .map(|(&callee, _)| callee)
            .collect()
    }

    /// How many lambdas and calls there are in the definitions that have been reached.
    pub fn size(&self) -> usize {
        self.count as usize
    }

    fn number(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    fn outcome(&self, global: Global) -> Outcome {
        self.definitions.definition(global).result
    }

    /// Whether some value that a term can give is a computation.
    fn gives_computation(&self, term: &Term) -> bool {
        match term {
            Term::Apply(apply) => apply.result == Outcome::Computation,
            Term::Global(global) => self.outcome(*global) == Outcome::Computation,
            Term::Let(_, _, body) | Term::LetRec(_, _, body) => self.gives_computation(body),
            Term::Case(case) => {
                case.arms.iter().map(|arm| &arm.body).chain(&case.default).any(|body| self.gives_computation(body))
            }
            _ => false,
        }
    }

    /// A node's weight, and its weight if each `case` is decided.
    fn weigh(&self, mut node: &Node<'a>) -> (u32, u32) {
        let all = |operands: &[Operand<'a>]| operands.iter().map(|operand| self.weigh_operand(operand)).sum::<u32>();
        let mut before = (0, 0);
        let own = loop {
            break match node {
                Node::Let(_, parts) => {
                    let value = self.weigh(&parts.0);
                    (before, node) = ((before.0 + value.0, before.1 + value.1), &parts.1);
                    continue;
                }
                Node::Case(case) => {
                    let arms = case.arms.iter().map(|arm| &arm.body).chain(&case.default).map(|body| self.weigh(body));
                    let (wide, narrow) =
                        arms.fold((u32::from(case.branches()), 0), |sum, arm| (sum.0 + arm.0, sum.1.max(arm.1)));
                    return (before.0 + wide, before.1 + narrow);
                }
                Node::Operand(operand) | Node::Field(operand, ..) => self.weigh_operand(operand),
                Node::Apply(apply) => self.weigh_operand(&apply.function) + all(&apply.arguments),
                Node::Primitive(_, operands) | Node::Host(_, operands) => 1 + all(operands),
                Node::Abandon(_) => 0,
            };
        };
        (before.0 + own, before.1 + own)
    }

    fn is_inlined(&self, function: &Operand<'a>) -> bool {
        matches!(function, Operand::Global(global) if matches!(self.prepared[global], Some(Prepared { code, recursive: false }) if code.weight <= LIGHT))
    }

    fn weigh_operand(&self, operand: &Operand<'a>) -> u32 {
        match operand {
            Operand::Slot(_) | Operand::Literal(_) => 0,
            Operand::Global(global) => match (&self.prepared[global], self.outcome(*global)) {
                (None, Outcome::Theory) => HEAVY,
                (Some(_), Outcome::Theory) => 0,
                (Some(Prepared { code, recursive: false }), _) if code.weight <= LIGHT => code.weight.max(1),
                _ => 2,
            },
            Operand::Lambda(lambda) if lambda.role.get() == Role::Loop => lambda.weight + HEAVY,
            Operand::Lambda(lambda) if lambda.role.get() == Role::Method => 0,
            Operand::Lambda(lambda) => lambda.weight,
            Operand::Make(tag, fields) => {
                let is_free = fields.is_empty()
                    || matches!(tag.family.kind, FamilyKind::Theory | FamilyKind::Handler | FamilyKind::Operations);
                u32::from(!is_free) + fields.iter().map(|field| self.weigh_operand(field)).sum::<u32>()
            }
            Operand::List(_, items) => items.iter().map(|item| 1 + self.weigh_operand(item)).sum(),
        }
    }
}

fn gives_data(term: &Term) -> bool {
    match term {
        Term::Make(..) | Term::List(..) | Term::Literal(_) => true,
        Term::Apply(apply) => {
            apply.result == Outcome::Value && matches!(apply.function, Term::Global(_)) && apply.arguments.len() > 1
        }
        Term::Let(_, _, body) | Term::LetRec(_, _, body) => gives_data(body),
        Term::Case(case) => case.arms.iter().map(|arm| &arm.body).chain(&case.default).any(gives_data),
        _ => false,
    }
}

impl<'a> Converter<'_, 'a> {
    fn name(&self, local: Local) -> &'a str {
        &self.definition.locals[local.0 as usize]
    }

    fn next_slot(&mut self) -> Slot {
        let frame = self.frames.last_mut().expect("a term is inside a lambda");
        frame.locals += 1;
        Slot::Local(frame.locals - 1)
    }

    fn bind(&mut self, local: Local, slot: Slot) {
        self.bound.insert(local, (self.frames.len() - 1, slot));
    }

    /// Where a variable is in the innermost lambda, which captures it if it must, as do those in between.
    fn slot(&mut self, local: Local) -> Slot {
        let (home, mut slot) = self.bound[&local];
        let nearest = self
            .frames
            .iter()
            .enumerate()
            .skip(home + 1)
            .rev()
            .find_map(|(depth, frame)| Some((depth, *frame.captured.get(&local)?)));
        let from = nearest.map_or(home, |(depth, index)| {
            slot = Slot::Capture(index);
            depth
        });
        for frame in &mut self.frames[from + 1..] {
            frame.captured.insert(local, frame.captures.len() as u32);
            frame.captures.push(slot);
            slot = Slot::Capture(frame.captures.len() as u32 - 1);
        }
        slot
    }

    fn lambda(&mut self, name: &'a str, this: Option<Local>, parameters: &[Local], body: &'a Term) -> &'a Lambda<'a> {
        self.frames.push(Frame::default());
        this.inspect(|&this| self.bind(this, Slot::This));
        for &parameter in parameters {
            let slot = self.next_slot();
            self.bind(parameter, slot);
        }
        self.finish_lambda(
            name,
            parameters.iter().map(|&parameter| self.name(parameter)).collect(),
            body,
            this.is_some(),
        )
    }

    fn finish_lambda(
        &mut self,
        name: &'a str,
        parameters: Vec<&'a str>,
        term: &'a Term,
        is_loop: bool,
    ) -> &'a Lambda<'a> {
        let body = self.node(term, true);
        let Frame { captures, handler, .. } = self.frames.pop().unwrap_or_default();
        let handler = handler.filter(|&(level, _)| level < parameters.len());
        let (weight, narrow_weight) = self.preparer.weigh(&body);
        let role = Cell::new(if is_loop { Role::Loop } else { Role::Anonymous });
        let (id, definition) = (self.preparer.number(), self.definition);
        self.preparer.arena.alloc(Lambda {
            id,
            definition,
            name,
            parameters,
            captures,
            body,
            role,
            weight,
            narrow_weight,
            gives_data: gives_data(term),
            handler,
        })
    }

    /// `is_last` says whether the term's value is its lambda's.
    fn node(&mut self, mut term: &'a Term, is_last: bool) -> Node<'a> {
        let outer = self.frames.last().map_or(0, |frame| frame.locals);
        let (mut lets, mut functions) = (vec![], vec![]);
        let last = loop {
            term = match term {
                Term::Let(local, value, body) => {
                    let name = self.name(*local);
                    let value = match &**value {
                        Term::Lambda(function) => Operand::Lambda(
                            functions
                                .push_mut((*local, self.lambda(name, None, &function.parameters, &function.body)))
                                .1,
                        ),
                        value => self.named_operand(name, value, &mut lets),
                    };
                    let slot = self.in_slot(name, value, &mut lets);
                    self.bind(*local, slot);
                    body
                }
                Term::LetRec(local, function, body) => {
                    let name = self.name(*local);
                    let value = Operand::Lambda(self.lambda(name, Some(*local), &function.parameters, &function.body));
                    let slot = self.in_slot(name, value, &mut lets);
                    self.bind(*local, slot);
                    body
                }
                Term::Case(case)
                    if let [term::Arm { test: Test::Tag(tag), fields, body }] = &case.arms[..]
                        && tag.is_transparent() =>
                {
                    let value = self.operand(&case.subject, &mut lets);
                    let slot = self.in_slot(self.name(fields[0]), value, &mut lets);
                    self.bind(fields[0], slot);
                    body
                }
                _ => break self.simple(term, is_last, &mut lets),
            };
        };
        for (_, function) in functions.into_iter().filter(|(local, _)| !self.escaping.contains(local)) {
            function.role.set(Role::Label);
        }
        self.frames.iter_mut().rev().take(1).for_each(|frame| frame.locals = outer);
        lets.into_iter().rev().fold(last, |body, (name, value)| Node::Let(name, Box::new((value, body))))
    }

    fn in_slot(&mut self, name: &'a str, value: Operand<'a>, lets: &mut Lets<'a>) -> Slot {
        if let Operand::Slot(slot) = value {
            return slot;
        }
        lets.push((name, Node::Operand(value)));
        self.next_slot()
    }

    /// A term that binds nothing before it, once its operands have been computed by `lets`.
    fn simple(&mut self, term: &'a Term, is_last: bool, lets: &mut Lets<'a>) -> Node<'a> {
        match term {
            Term::Apply(apply) => {
                let function = match apply.function {
                    Term::Local(local) if is_last => Operand::Slot(self.slot(local)),
                    Term::Global(global) => self.mention(global, true),
                    ref function => self.operand(function, lets),
                };
                let (arguments, deferrable) =
                    (self.arguments(&apply.arguments, lets), apply.result == Outcome::Computation);
                let is_light = self.preparer.is_inlined(&function)
                    && arguments.iter().all(|argument| self.preparer.weigh_operand(argument) <= 2);
                Node::Apply(Apply {
                    function,
                    arguments,
                    deferrable,
                    is_light,
                    site: self.preparer.number(),
                    place: apply.place,
                })
            }
            Term::Field(record, tag, index) if !tag.is_transparent() => {
                let record = self.operand(record, lets);
                if let (&Operand::Slot(Slot::Local(level)), FamilyKind::Handler, Some(frame)) =
                    (&record, tag.family.kind, self.frames.last_mut())
                {
                    frame.handler.get_or_insert((level as usize, tag));
                }
                Node::Field(record, tag, *index)
            }
            Term::Primitive(primitive, arguments) => Node::Primitive(*primitive, self.operands(arguments, lets)),
            Term::Host(host, arguments) => Node::Host(host, self.operands(arguments, lets)),
            Term::Abandon(message) => Node::Abandon(message),
            Term::Case(case) => {
                let subject = self.operand(&case.subject, lets);
                let mut arms: Vec<_> = case.arms.iter().map(|arm| self.arm(arm, is_last)).collect();
                arms.sort_by_key(|arm| rank(arm.test));
                Node::Case(Box::new(Case {
                    subject,
                    arms,
                    default: case.default.as_ref().map(|default| self.node(default, is_last)),
                }))
            }
            _ => Node::Operand(self.operand(term, lets)),
        }
    }

    fn mention(&mut self, global: Global, is_call: bool) -> Operand<'a> {
        self.preparer
            .only_caller
            .entry(global)
            .and_modify(|caller| *caller = None)
            .or_insert(is_call.then_some(self.global));
        self.preparer.reach(global);
        Operand::Global(global)
    }

    fn arm(&mut self, arm: &'a term::Arm, is_last: bool) -> Arm<'a> {
        for &field in &arm.fields {
            let slot = self.next_slot();
            self.bind(field, slot);
        }
        let body = self.node(&arm.body, is_last);
        self.frames.iter_mut().rev().take(1).for_each(|frame| frame.locals -= arm.fields.len() as u32);
        Arm { test: &arm.test, fields: arm.fields.iter().map(|&field| self.name(field)).collect(), body }
    }

    fn operands(&mut self, terms: impl IntoIterator<Item = &'a Term>, lets: &mut Lets<'a>) -> Vec<Operand<'a>> {
        terms.into_iter().map(|term| self.operand(term, lets)).collect()
    }

    /// Closures are made before any other argument is computed, so that paths that part there still share them.
    fn arguments(&mut self, terms: &'a [Term], lets: &mut Lets<'a>) -> Vec<Operand<'a>> {
        let computes = terms.iter().any(|term| {
            matches!(term, Term::Apply(apply) if apply.result == Outcome::Value) || matches!(term, Term::Case(_))
        });
        let early = |term: &'a Term| {
            let closure = (computes && matches!(term, Term::Lambda(_))).then(|| self.operand(term, lets))?;
            Some(Operand::Slot(self.in_slot("", closure, lets)))
        };
        let closures: Vec<_> = terms.iter().map(early).collect();
        terms.iter().zip(closures).map(|(term, closure)| closure.unwrap_or_else(|| self.operand(term, lets))).collect()
    }

    fn operand(&mut self, term: &'a Term, lets: &mut Lets<'a>) -> Operand<'a> {
        self.named_operand("", term, lets)
    }

    fn named_operand(&mut self, name: &'a str, term: &'a Term, lets: &mut Lets<'a>) -> Operand<'a> {
        let node = match term {
            Term::Local(local) => {
                self.escaping.insert(*local);
                return Operand::Slot(self.slot(*local));
            }
            Term::Global(global) => {
                return self.mention(*global, false);
            }
            Term::Literal(literal) => return Operand::Literal(literal),
            Term::Lambda(function) => {
                return Operand::Lambda(self.lambda(&self.definition.name, None, &function.parameters, &function.body));
            }
            Term::Make(tag, fields) if tag.is_transparent() => return self.named_operand(name, &fields[0], lets),
            Term::Field(record, tag, _) if tag.is_transparent() => return self.named_operand(name, record, lets),
            Term::Make(tag, fields) => {
                let fields = self.operands(fields, lets);
                for field in
                    fields.iter().filter(|_| matches!(tag.family.kind, FamilyKind::Theory | FamilyKind::Handler))
                {
                    if let Operand::Lambda(method) = field {
                        method.role.set(Role::Method);
                    }
                }
                return Operand::Make(tag, fields);
            }
            Term::List(tag, items, end) => {
                return Operand::List(tag, self.operands(items.iter().chain([&**end]), lets));
            }
            // A computation that is chosen by a branch is chosen when it is run, so that each choice stays known.
            Term::Let(..) | Term::LetRec(..) | Term::Case(_) if self.preparer.gives_computation(term) => {
                self.frames.push(Frame { locals: 1, ..Frame::default() });
                let function = Operand::Lambda(self.finish_lambda(&self.definition.name, vec![""], term, false));
                let arguments = vec![Operand::Literal(&Literal::Erased)];
                Node::Apply(Apply {
                    function,
                    arguments,
                    deferrable: true,
                    is_light: false,
                    site: self.preparer.number(),
                    place: self.definition.place,
                })
            }
            Term::Case(case) if !matches!(&case.arms[..], [term::Arm { test: Test::Tag(tag), .. }] if tag.is_transparent()) => {
                self.simple(term, false, lets)
            }
            Term::Let(..) | Term::LetRec(..) | Term::Case(_) => self.node(term, false),
            // With its arguments kept inside it, all that waits for them is the call.
            Term::Apply(apply) if apply.result == Outcome::Value => self.node(term, false),
            _ => self.simple(term, false, lets),
        };
        lets.push((name, node));
        Operand::Slot(self.next_slot())
    }
}
