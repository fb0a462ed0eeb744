//! The machine that runs code on partly known values. Arguments are pushed through `let` and `case`, so a function
//! meets all that it is applied to at once.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::LazyLock;

use heff_eval::Folded;
use heff_ir::flat::{Atom, End, Operation};
use heff_ir::term::Test;
use heff_ir::{FamilyKind, Literal, Primitive, Representation, Simple, Tag};

use super::attempt::Attempt;
use super::code::{Apply, Case, Node, Operand, Slot};
use super::value::{Environment, History, Kind, Stack, Static, Value, Values, erased};
use super::witness::{Recorder, Server};
use crate::passes::known::folded;

/// A longer list is not worth knowing.
const LONGEST_KNOWN_LIST: usize = 8;
const MOST_FIELDS_READ: usize = 128;

static BOOLEANS: LazyLock<[Tag; 2]> = LazyLock::new(|| [false, true].map(Tag::bool));

/// One way through the function being made.
#[derive(Clone, Default)]
pub struct Path<'a> {
    pub stack: Stack<Frame<'a>>,
    /// The serial of its last branch. What is older than that, other paths can reach too.
    pub split: u32,
}

/// What waits for a value.
pub struct Frame<'a> {
    pub work: Work<'a>,
    /// What its own result is applied to.
    pub arguments: Values<'a>,
    pub serial: u32,
}

pub enum Work<'a> {
    Let(&'a str, &'a Node<'a>, Environment<'a>),
    Case(&'a Case<'a>, Environment<'a>),
    Apply,
}

pub enum Control<'a> {
    /// Evaluates a node, and applies its value to the arguments.
    Evaluate(&'a Node<'a>, Environment<'a>, Values<'a>),
    /// With no arguments, gives the value to what waits for it.
    Apply(Value<'a>, Values<'a>, History),
    /// The path has ended, branched, or waits for others.
    Stop,
}

pub fn site_hash(history: &History, site: u32) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((history.top().map_or(0, |inlined| inlined.hash), site))
}

impl<'a> Attempt<'_, 'a> {
    /// Follows every path from the start of the function.
    pub fn explore(&mut self, start: Control<'a>) {
        self.runnable.push((self.block, self.place, Path::default(), start));
        loop {
            let Some((block, place, mut path, mut control)) = self.runnable.pop() else {
                if self.meet() {
                    continue;
                }
                return;
            };
            (self.block, self.place) = (block, place);
            loop {
                control = match control {
                    Control::Evaluate(node, environment, arguments) => {
                        self.evaluate(&mut path, node, environment, arguments)
                    }
                    Control::Apply(value, arguments, _) if arguments.is_empty() => self.give(&mut path, value),
                    Control::Apply(function, arguments, history) => {
                        self.apply(&mut path, function, arguments, (history, 0))
                    }
                    Control::Stop => break,
                };
            }
        }
    }

    pub fn push(&mut self, path: &mut Path<'a>, work: Work<'a>, arguments: Values<'a>) {
        path.stack = path.stack.pushed(Frame { work, arguments, serial: self.whole.heap.tick() });
    }

    fn evaluate(
        &mut self,
        path: &mut Path<'a>,
        mut node: &'a Node<'a>,
        mut environment: Environment<'a>,
        arguments: Values<'a>,
    ) -> Control<'a> {
        while let Node::Let(name, parts) = node {
            let value = match &parts.0 {
                Node::Apply(apply) if apply.deferrable => match self.try_defer(apply, &environment) {
                    Ok(deferred) => deferred,
                    Err((function, own)) => {
                        let history = environment.history.clone();
                        self.push(path, Work::Let(name, &parts.1, environment), arguments);
                        return self.apply(path, function, own, (history, apply.site));
                    }
                },
                value @ (Node::Apply(_) | Node::Let(..) | Node::Case(_)) => {
                    self.push(path, Work::Let(name, &parts.1, environment.clone()), arguments);
                    return Control::Evaluate(value, environment, Values::new());
                }
                value => match self.straight(value, &environment) {
                    Some(value) => value,
                    None => return Control::Stop,
                },
            };
            self.name(&value, name);
            (node, environment) = (&parts.1, environment.with(value));
        }
        match node {
            Node::Apply(apply)
                if apply.deferrable
                    && arguments.is_empty()
                    && path.stack.top().is_none()
                    && self.makes_computation() =>
            {
                match self.try_defer(apply, &environment) {
                    Ok(deferred) => Control::Apply(deferred, arguments, environment.history),
                    Err((function, own)) => self.apply(path, function, own, (environment.history, apply.site)),
                }
            }
            Node::Apply(apply) => {
                let (function, mut all) = self.operands_of(apply, &environment);
                all.extend(arguments);
                self.apply(path, function, all, (environment.history, apply.site))
            }
            Node::Case(case) => {
                let subject = self.operand(&case.subject, &environment);
                self.case(path, case, subject, environment, arguments)
            }
            _ => self
                .straight(node, &environment)
                .map_or(Control::Stop, |value| Control::Apply(value, arguments, environment.history)),
        }
    }

    fn operands_of(&mut self, apply: &'a Apply<'a>, environment: &Environment<'a>) -> (Value<'a>, Values<'a>) {
        // What the library does is placed at the user's call of it.
        if environment.history.len() == 0 || apply.place.module == self.place.module {
            self.place = apply.place;
        }
        let operands = (self.operand(&apply.function, environment), self.operands(&apply.arguments, environment));
        self.record(|recorder, copy| recorder.enter(copy, apply, &operands.1));
        operands
    }

    pub fn record(&mut self, note: impl FnOnce(&mut Recorder<'a>, heff_ir::flat::FunctionId)) {
        if let Some(recorder) = &mut self.whole.recorder {
            note(recorder, self.id);
        }
    }

    fn record_opening(&mut self, value: &Value<'a>, environment: &Environment<'a>, arm: Option<&Node<'a>>) {
        self.record(|recorder, copy| {
            if let Kind::Closure(code) = environment.closure.kind {
                recorder.open(copy, code.definition, value, arm);
            }
        });
    }

    fn try_defer(
        &mut self,
        apply: &'a Apply<'a>,
        environment: &Environment<'a>,
    ) -> Result<Value<'a>, (Value<'a>, Values<'a>)> {
        let (function, arguments) = self.operands_of(apply, environment);
        self.defer(function, arguments, &environment.history, apply.site)
            .inspect(|value| self.record(|recorder, copy| recorder.defer(copy, apply, value)))
    }

    /// Evaluates a node that neither calls nor branches. Gives nothing if it fails.
    fn straight(&mut self, node: &'a Node<'a>, environment: &Environment<'a>) -> Option<Value<'a>> {
        match node {
            Node::Operand(operand) => Some(self.operand(operand, environment)),
            Node::Field(record, tag, index) => {
                let record = self.operand(record, environment);
                self.record_opening(&record, environment, None);
                // All of a record's fields are read at once. It may then die, and leave an array in it unique.
                let record = match tag.family.kind {
                    FamilyKind::Record if tag.arity() <= MOST_FIELDS_READ => {
                        self.taken_apart(tag, &tag.variant().fields, &record)
                    }
                    _ => record,
                };
                Some(self.field(&record, tag, *index, &tag.variant().fields[*index as usize]))
            }
            Node::Primitive(primitive, operands) => {
                let operands = self.operands(operands, environment);
                let operands = self.build_all(&operands);
                self.primitive(*primitive, operands)
            }
            Node::Host(host, operands) => {
                self.record(|recorder, copy| recorder.serve(copy, &host.operation, Server::Provider(host)));
                let operands = self.operands(operands, environment);
                let operands = self.build_all(&operands);
                Some(Value::Atom(self.emit(Operation::Host((*host).clone()), operands, "")))
            }
            Node::Abandon(message) => {
                self.primitive(Simple::Panic.into(), vec![Atom::Literal(Literal::string(message))])
            }
            Node::Apply(_) | Node::Let(..) | Node::Case(_) => unreachable!("these need the machine"),
        }
    }

    fn primitive(&mut self, primitive: Primitive, operands: Vec<Atom>) -> Option<Value<'a>> {
        match folded(primitive, &operands) {
            Some(Folded::Literal(literal)) => Some(Value::Atom(Atom::Literal(literal))),
            Some(Folded::Bool(holds)) => Some(self.data(&BOOLEANS[usize::from(holds)], Values::new())),
            None => Some(Value::Atom(self.emit(Operation::Primitive(primitive), operands, "")))
                .filter(|_| primitive.result() != Representation::Never),
        }
    }

    fn data(&mut self, tag: &'a Tag, fields: Values<'a>) -> Value<'a> {
        Value::Static(self.whole.heap.make(Kind::Data(tag), fields, &History::default()))
    }

    fn operands(&mut self, operands: &'a [Operand<'a>], environment: &Environment<'a>) -> Values<'a> {
        operands.iter().map(|operand| self.operand(operand, environment)).collect()
    }

    fn operand(&mut self, operand: &'a Operand<'a>, environment: &Environment<'a>) -> Value<'a> {
        let slot = |slot: &Slot| match *slot {
            Slot::Local(level) => environment.locals.truncated(level + 1).top().cloned().unwrap_or(erased()),
            Slot::Capture(index) => environment.closure.parts[index as usize].clone(),
            Slot::This => Value::Static(environment.closure.clone()),
        };
        match operand {
            Operand::Slot(place) => slot(place),
            Operand::Literal(literal) => Value::Atom(Atom::Literal((*literal).clone())),
            Operand::Global(global) => {
                let value = self.global(*global);
                if let Some(recorder) = &mut self.whole.recorder {
                    recorder.name(self.whole.preparer.get(*global).code.definition, &value);
                }
                value
            }
            Operand::Lambda(code) => Value::Static(self.whole.heap.make(
                Kind::Closure(code),
                code.captures.iter().map(slot).collect(),
                &environment.history,
            )),
            Operand::Make(tag, fields) => {
                let fields = self.operands(fields, environment);
                self.record(|recorder, copy| recorder.make(copy, tag));
                self.data(tag, fields)
            }
            Operand::List(tag, items) => {
                let is_long = items.len() > LONGEST_KNOWN_LIST;
                let link = |this: &mut Self, rest, item| match this.data(tag, [item, rest].into_iter().collect()) {
                    cell if is_long => Value::Atom(this.build(&cell)),
                    cell => cell,
                };
                self.operands(items, environment)
                    .into_iter()
                    .rev()
                    .reduce(|rest, item| link(self, rest, item))
                    .unwrap_or(erased())
            }
        }
    }

    /// The tag and fields of a value, if they are known here.
    pub fn known_data(&self, value: &Value<'a>) -> Option<Rc<Static<'a>>> {
        match value {
            Value::Static(known) if matches!(known.kind, Kind::Data(_)) => Some(known.clone()),
            Value::Atom(Atom::Variable(variable)) => self.available(self.learnt.get(variable)?).cloned(),
            _ => None,
        }
    }

    fn field(&mut self, record: &Value<'a>, tag: &Tag, index: u32, name: &str) -> Value<'a> {
        if let Some(known) = self.known_data(record) {
            return known.parts.get(index as usize).cloned().unwrap_or_else(erased);
        }
        match self.build(record) {
            Atom::Literal(_) => erased(),
            whole => Value::Atom(self.emit(Operation::Field(tag.clone(), index), vec![whole], name)),
        }
    }

    /// The arm that a value takes, if that is known.
    pub fn decided(&self, case: &Case<'a>, subject: &Value<'a>) -> Option<usize> {
        match (subject, self.known_data(subject).map(|known| known.kind)) {
            (_, Some(Kind::Data(tag))) => Some(case.arm_for(tag.index.into())),
            (Value::Atom(Atom::Literal(Literal::Int(value))), _) => Some(case.arm_for(*value)),
            (Value::Atom(Atom::Tag(tag)), _) => Some(case.arm_for(tag.index.into())),
            _ => (!case.branches()).then_some(0),
        }
    }

    fn case(
        &mut self,
        path: &mut Path<'a>,
        case: &'a Case<'a>,
        subject: Value<'a>,
        environment: Environment<'a>,
        arguments: Values<'a>,
    ) -> Control<'a> {
        match &subject {
            Value::Global(global) => {
                let subject = self.fetch(*global);
                return self.case(path, case, subject, environment, arguments);
            }
            Value::Static(deferred) if deferred.kind.is_postponed() => {
                self.push(path, Work::Case(case, environment), arguments);
                return self.undefer(deferred);
            }
            _ => {}
        }
        if let Some(arm) = self.decided(case, &subject) {
            return self.arm(case, arm, &subject, environment, arguments);
        }
        let place = self.place;
        for (arm, block) in self.switch(path, case, &subject).into_iter().enumerate().rev() {
            self.block = block;
            let control = self.arm(case, arm, &subject, environment.clone(), arguments.clone());
            self.runnable.push((block, place, path.clone(), control));
        }
        Control::Stop
    }

    /// Ends the block with a branch, and gives the block of each arm, the default last.
    pub fn switch(
        &mut self,
        path: &mut Path<'a>,
        case: &'a Case<'a>,
        subject: &Value<'a>,
    ) -> Vec<heff_ir::flat::BlockId> {
        let (subject, from) = (self.build(subject), self.block);
        let blocks: Vec<_> = (0..case.arms.len() + usize::from(case.default.is_some()))
            .map(|_| self.new_block(vec![], vec![from]))
            .collect();
        let arms = case.arms.iter().zip(&blocks).map(|(arm, &block)| (arm.test.clone(), block)).collect();
        self.end(End::Switch { subject, arms, default: blocks.get(case.arms.len()).copied() });
        path.split = self.whole.heap.tick();
        blocks
    }

    /// A subject that is known to take an arm, with its fields read.
    pub fn opened(&mut self, case: &'a Case<'a>, arm: usize, subject: &Value<'a>) -> Value<'a> {
        let Some((Test::Tag(tag), names)) = case.arms.get(arm).map(|arm| (arm.test, &arm.fields)) else {
            return subject.clone();
        };
        self.taken_apart(tag, names, subject)
    }

    fn taken_apart(&mut self, tag: &'a Tag, names: &[impl AsRef<str>], subject: &Value<'a>) -> Value<'a> {
        if let Some(known) = self.known_data(subject) {
            return Value::Static(known);
        }
        let whole = self.build(subject);
        let fields = (0..)
            .zip(names)
            .map(|(index, name)| self.field(&Value::Atom(whole.clone()), tag, index, name.as_ref()))
            .collect();
        let known = self.whole.heap.make(Kind::Data(tag), fields, &History::default());
        if let Atom::Variable(variable) = whole {
            self.learnt.entry(variable).or_default().push((self.block, known.clone()));
        }
        known.uses.borrow_mut().extend((!names.is_empty()).then_some((self.block, whole)));
        Value::Static(known)
    }

    pub fn arm(
        &mut self,
        case: &'a Case<'a>,
        arm: usize,
        subject: &Value<'a>,
        mut environment: Environment<'a>,
        arguments: Values<'a>,
    ) -> Control<'a> {
        self.record_opening(subject, &environment, case.arms.get(arm).map(|arm| &arm.body));
        let Some(taken) = case.arms.get(arm) else {
            return case
                .default
                .as_ref()
                .map_or(Control::Stop, |default| Control::Evaluate(default, environment, arguments));
        };
        if let Value::Static(known) = self.opened(case, arm, subject) {
            // Only a wrong guess at a handler brings a tag of another type here.
            if !matches!((known.kind, taken.test), (Kind::Data(tag), Test::Tag(own)) if tag == own) {
                return Control::Stop;
            }
            environment = known.parts.iter().cloned().fold(environment, Environment::with);
        }
        Control::Evaluate(&taken.body, environment, arguments)
    }

    /// Gives a value to the frame that waits for it, or returns it.
    fn give(&mut self, path: &mut Path<'a>, value: Value<'a>) -> Control<'a> {
        match (path.stack.top(), value) {
            (None, Value::Static(deferred))
                if deferred.kind == Kind::Deferred
                    || (deferred.kind == Kind::Repeatable && !self.makes_computation()) =>
            {
                self.undefer(&deferred)
            }
            (None, value) => {
                self.leave(None, &[value]);
                Control::Stop
            }
            (Some(frame), value) if self.is_shared(path, frame.serial) => {
                self.wait(path, None, [value].into_iter().collect())
            }
            (Some(_), value) => self.resume(path, value, None),
        }
    }

    /// `arm` is the arm that the value is known to take, if the frame starts by branching on it.
    pub fn resume(&mut self, path: &mut Path<'a>, value: Value<'a>, arm: Option<usize>) -> Control<'a> {
        let below = path.stack.below().clone();
        let stack = std::mem::replace(&mut path.stack, below);
        let frame = stack.top().expect("a frame waits for the value");
        let arguments = frame.arguments.clone();
        match (&frame.work, frame.scrutiny().zip(arm)) {
            (Work::Let(_, _, environment), Some((case, arm))) => {
                self.arm(case, arm, &value, environment.clone().with(value.clone()), arguments)
            }
            (Work::Case(_, environment), Some((case, arm))) => {
                self.arm(case, arm, &value, environment.clone(), arguments)
            }
            (Work::Let(name, body, environment), None) => {
                self.name(&value, name);
                Control::Evaluate(body, environment.clone().with(value), arguments)
            }
            (Work::Case(case, environment), None) => self.case(path, case, value, environment.clone(), arguments),
            (Work::Apply, _) => Control::Apply(value, arguments, History::default()),
        }
    }
}

impl<'a> Frame<'a> {
    /// Whether all that it does is one light call.
    pub fn is_light(&self) -> bool {
        matches!(self.work, Work::Let(_, Node::Apply(Apply { is_light: true, .. }), _))
    }

    /// The branch on its value that it starts with.
    pub fn scrutiny(&self) -> Option<&'a Case<'a>> {
        match &self.work {
            Work::Let(_, body, environment) => {
                body.scrutinised().filter(|&(level, _)| level == environment.locals.len()).map(|(_, case)| case)
            }
            Work::Case(case, _) => Some(*case).filter(|case| case.branches()),
            Work::Apply => None,
        }
    }
}
