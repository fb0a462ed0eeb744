//! Runs instructions on a stack in the heap, so the depth of a program's recursion is not Rust's concern.

use std::mem;
use std::rc::Rc;

use heff_ir::term::{Definitions, Global};
use heff_ir::{Host, Simple};

use crate::code::{Access, Instruction, Operand, Register, Window, add};
use crate::failure::{Failure, MAX_BYTES, MAX_DEPTH, Result, Steps};
use crate::program::Program;
use crate::value::{Head, Items, Parts, Value};
use crate::{lower, number, primitive, print};

type Provider<'a> = Box<dyn FnMut(&Host, Vec<Value>) -> Result<Value> + 'a>;

/// An interpreter for one program, on one thread. Top-level values are kept from one run to the next, and a failure
/// spoils nothing.
pub struct Machine<'a> {
    program: Program<'a>,
    provider: Provider<'a>,
    steps: Steps,
    stack: Vec<Value>,
    frames: Vec<Frame>,
    /// For each count, code that applies a call's result to that many arguments that were left over.
    leftovers: Vec<u32>,
}

/// Where a call returns to.
struct Frame {
    next: u32,
    base: u32,
    to: Register,
}

/// The next instruction, and where the registers of its function start.
type Position = (usize, usize);

const HALT: u32 = 0;

impl<'a> Machine<'a> {
    /// A machine with no limit on steps and no provider.
    pub fn new(definitions: &'a dyn Definitions) -> Machine<'a> {
        let mut program = Program::new(definitions);
        program.code.instructions.push(Instruction::Halt);
        let provider: Provider =
            Box::new(|host, _| Err(Failure::Panic(format!("{}.{} is not provided here", host.module, host.effect))));
        let steps = Steps(u64::MAX);
        Machine { program, provider, steps, stack: vec![], frames: vec![], leftovers: vec![] }
    }

    /// Sets how many more steps may be taken, by all runs together.
    pub fn allow(&mut self, steps: u64) {
        self.steps = Steps(steps);
    }

    /// Sets what performs the operations of the outermost handler.
    pub fn provide(&mut self, provider: impl FnMut(&Host, Vec<Value>) -> Result<Value> + 'a) {
        self.provider = Box::new(provider);
    }

    /// The value of a top-level definition.
    pub fn evaluate(&mut self, global: Global) -> Result<Value> {
        let slot = self.program.slot(global) as usize;
        match &self.program.slots[slot].value {
            Some(value) => Ok(value.clone()),
            None => self.apply(Value::Code(Head::function(self.program.slots[slot].function)), []),
        }
    }

    pub fn apply(&mut self, function: Value, arguments: impl IntoIterator<Item = Value>) -> Result<Value> {
        self.stack.extend(arguments);
        let window = Window { first: 0, count: self.stack.len() as u32 };
        self.stack.push(Value::Erased);
        self.frames.push(Frame { next: HALT, base: 0, to: 0 });
        let result = self.call_unknown(function, 0, window, 0).and_then(|position| self.run(position));
        self.stack.clear();
        self.frames.clear();
        result
    }

    /// A value as tests show it: by its structure, with no instance.
    pub fn print(&mut self, value: &Value) -> Result<String> {
        print::print(value, &self.program.families, &mut self.steps)
    }

    /// The name of a value's tag.
    pub fn tag(&self, value: &Value) -> Result<&str> {
        let tag = value.tag().ok_or(Failure::IllTyped)?;
        Ok(&self.program.families[tag.family()].variants[tag.index() as usize].name)
    }

    fn run(&mut self, (mut next, mut base): Position) -> Result<Value> {
        loop {
            let instruction = &self.program.code.instructions[next];
            next += 1;
            match *instruction {
                Instruction::Set { to, from } => {
                    let value = self.fetch(base, from);
                    self.put(base, to, value);
                }
                Instruction::Drop(register) => self.take(base, register).release(),
                Instruction::Sets { start, end } => {
                    for at in (start..end).rev() {
                        let (to, from) = self.program.code.sets[at as usize];
                        let value = self.fetch(base, from);
                        self.put(base, to, value);
                    }
                }
                Instruction::Arithmetic { to, operation, arguments } => {
                    let value = self.arithmetic(base, operation, arguments)?;
                    self.put(base, to, value);
                }
                Instruction::Compare { operation, arguments: [a, b], answer, skip } => {
                    let order = match (self.peek(base, a), self.peek(base, b)) {
                        (Value::Int(a), Value::Int(b)) => a.cmp(b),
                        _ => number::big(&self.fetch(base, a))?.cmp(&number::big(&self.fetch(base, b))?),
                    };
                    let holds =
                        (order.is_lt() && operation != Simple::IntEq) || (order.is_eq() && operation != Simple::IntLt);
                    if holds != answer {
                        next += skip as usize;
                    }
                }
                Instruction::Primitive { to, primitive, arguments } => {
                    let [a, b, c] = self.program.code.arguments[arguments as usize];
                    let arguments = [self.fetch(base, a), self.fetch(base, b), self.fetch(base, c)];
                    let value = primitive::apply(primitive, arguments, &mut self.steps)?;
                    self.put(base, to, value);
                }
                Instruction::Make { to, index, family, fields } => {
                    let parts = Parts::new(Head::tag(family, index), self.gather(base, fields))?;
                    self.put(base, to, Value::Data(parts));
                }
                Instruction::Close { to, function, arguments } => {
                    let parts = Parts::new(Head::function(function), self.gather(base, arguments))?;
                    self.put(base, to, Value::Closure(parts));
                }
                Instruction::Field { to, from, index, access } => {
                    let value = field(&mut self.stack[base + from as usize], index as usize, access)?;
                    self.put(base, to, value);
                }
                Instruction::Unless { subject, key, skip } => {
                    if self.key(base, subject) != i64::from(key) {
                        next += skip as usize;
                    }
                }
                Instruction::Switch { subject, table } => {
                    let (table, key) = (&self.program.code.tables[table as usize], self.key(base, subject));
                    if let Ok(found) = table.binary_search_by_key(&key, |&(key, _)| key.into()) {
                        next += table[found].1 as usize;
                    }
                }
                Instruction::Skip(skip) => next += skip as usize,
                Instruction::Call { to: Some(to), function, arguments } => {
                    self.suspend(next, base, to)?;
                    (next, base) = self.enter(function, base + arguments.first as usize)?;
                }
                Instruction::Call { to: None, function, arguments } => {
                    self.shift(base + arguments.first as usize, base, arguments.count);
                    (next, base) = self.enter(function, base)?;
                }
                Instruction::Apply { to, function, arguments } => {
                    let function = self.fetch(base, function);
                    let mut callee = base;
                    if let Some(to) = to {
                        self.suspend(next, base, to)?;
                        callee += arguments.first as usize;
                    }
                    (next, base) = self.call_unknown(function, base, arguments, callee)?;
                }
                Instruction::Return(result) => {
                    let value = self.fetch(base, result);
                    (next, base) = self.resume(value);
                }
                Instruction::Global { to, slot, free } => {
                    let slot = &self.program.slots[slot as usize];
                    if let Some(value) = slot.value.clone() {
                        self.put(base, to, value);
                    } else {
                        let function = slot.function;
                        self.suspend(next, base, to)?;
                        (next, base) = self.enter(function, base + free as usize)?;
                    }
                }
                Instruction::Remember { slot, from } => {
                    self.program.slots[slot as usize].value = Some(self.fetch(base, Operand::Copy(from)));
                }
                Instruction::Fill { lazy, from } => {
                    let Value::Lazy(lazy) = self.fetch(base, lazy) else { return Err(Failure::IllTyped) };
                    let mut lazy = lazy.borrow_mut();
                    (lazy.forced, lazy.contents) = (true, self.fetch(base, Operand::Copy(from)));
                }
                Instruction::Host { to, host, arguments } => {
                    let arguments = self.gather(base, arguments).into_vec();
                    let value = (self.provider)(self.program.hosts[host as usize], arguments)?;
                    self.put(base, to, value);
                }
                Instruction::Abandon(place) => {
                    return Err(Failure::Abandoned(self.program.places[place as usize].clone()));
                }
                Instruction::Halt => return Ok(self.take(base, 0)),
            }
        }
    }

    #[inline(always)]
    fn arithmetic(&mut self, base: usize, operation: Simple, [a, b]: [Operand; 2]) -> Result<Value> {
        if let (Value::Int(a), Value::Int(b)) = (self.peek(base, a), self.peek(base, b))
            && let Some(value) = number::small(operation, *a, *b)
        {
            return Ok(value);
        }
        number::integers(operation, &self.fetch(base, a), &self.fetch(base, b), &mut self.steps)
    }

    #[inline(always)]
    fn peek(&self, base: usize, operand: Operand) -> &Value {
        match operand {
            Operand::Copy(register) | Operand::Move(register) => &self.stack[base + register as usize],
            Operand::Constant(constant) => &self.program.constants[constant as usize],
        }
    }

    #[inline(always)]
    fn fetch(&mut self, base: usize, operand: Operand) -> Value {
        match operand {
            Operand::Move(register) => self.take(base, register),
            _ => self.peek(base, operand).clone(),
        }
    }

    #[inline(always)]
    fn take(&mut self, base: usize, register: Register) -> Value {
        mem::take(&mut self.stack[base + register as usize])
    }

    #[inline(always)]
    fn put(&mut self, base: usize, register: Register, value: Value) {
        fill(&mut self.stack[base + register as usize], value);
    }

    #[inline(always)]
    fn gather(&mut self, base: usize, window: Window) -> Items {
        match &mut self.stack[base + window.first as usize..][..window.count as usize] {
            [a] => Items::from_buf_and_len([mem::take(a), Value::Erased, Value::Erased], 1),
            [a, b] => Items::from_buf_and_len([mem::take(a), mem::take(b), Value::Erased], 2),
            [a, b, c] => Items::from_buf([mem::take(a), mem::take(b), mem::take(c)]),
            values => Items::from_vec(values.iter_mut().map(mem::take).collect()),
        }
    }

    /// Moves consecutive values of the stack to a place that may overlap theirs.
    #[inline(always)]
    fn shift(&mut self, from: usize, to: usize, count: u32) {
        for step in 0..count {
            let offset = if to < from { step } else { count - 1 - step };
            let value = self.take(from, offset);
            self.put(to, offset, value);
        }
    }

    #[inline(always)]
    fn key(&self, base: usize, subject: Register) -> i64 {
        match &self.stack[base + subject as usize] {
            Value::Atom(head) => head.index().into(),
            Value::Data(parts) => parts.head.index().into(),
            Value::Int(value) => *value,
            Value::Lazy(lazy) => lazy.borrow().forced.into(),
            _ => i64::MAX,
        }
    }

    #[inline(always)]
    fn suspend(&mut self, next: usize, base: usize, to: Register) -> Result<()> {
        if self.frames.len() >= MAX_DEPTH {
            return Err(Failure::StackOverflow);
        }
        self.frames.push(Frame { next: next as u32, base: base as u32, to });
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, result: Value) -> Position {
        let frame = self.frames.pop().expect("the bottom frame halts");
        self.put(frame.base as usize, frame.to, result);
        (frame.next as usize, frame.base as usize)
    }

    /// Starts a function whose registers begin at `base`.
    #[inline(always)]
    fn enter(&mut self, function: u32, base: usize) -> Result<Position> {
        self.steps.spend(1)?;
        let (entry, registers) = match self.program.functions[function as usize].compiled {
            Some(compiled) => compiled,
            None => lower::compile(&mut self.program, function),
        };
        self.reserve(base + registers as usize)?;
        Ok((entry as usize, base))
    }

    #[inline(always)]
    fn reserve(&mut self, length: usize) -> Result<()> {
        if self.stack.len() < length {
            if length > MAX_BYTES / size_of::<Value>() {
                return Err(Failure::StackOverflow);
            }
            self.stack.resize(length + 32, Value::Erased);
        }
        Ok(())
    }

    /// Applies a function to any number of arguments, with registers from `callee` up to use.
    #[inline]
    fn call_unknown(&mut self, function: Value, base: usize, window: Window, mut callee: usize) -> Result<Position> {
        let (head, held) = match function {
            Value::Code(head) => (head, None),
            Value::Closure(held) => (held.head, Some(held)),
            _ => return Err(Failure::IllTyped),
        };
        let count = held.as_ref().map_or(0, |held| held.items.len() as u32);
        let arity = self.program.functions[head.index() as usize].arity;
        let mut first = base + window.first as usize;
        let extra = (count + window.count).saturating_sub(arity);
        let taken = window.count - extra;
        if extra > 0 {
            // What is left over waits in a frame of its own. The rest is first moved out of both frames' way.
            let aside = first + window.count as usize + 1;
            self.reserve(aside + taken as usize)?;
            self.shift(first, aside, taken);
            self.shift(first + taken as usize, callee, extra);
            let next = self.leftover(extra as usize);
            self.suspend(next, callee, extra)?;
            (first, callee) = (aside, callee + extra as usize + 1);
        }
        self.reserve(callee + (count + taken) as usize)?;
        self.shift(first, callee + count as usize, taken);
        if let Some(mut held) = held {
            let registers = self.stack[callee..].iter_mut();
            match Rc::get_mut(&mut held) {
                Some(unique) => unique.items.iter_mut().zip(registers).for_each(|(item, to)| fill(to, mem::take(item))),
                None => held.items.iter().zip(registers).for_each(|(item, to)| fill(to, item.clone())),
            }
        }
        if count + taken < arity {
            let parts = Parts::new(head, self.gather(callee, Window { first: 0, count: count + taken }))?;
            return Ok(self.resume(Value::Closure(parts)));
        }
        self.enter(head.index(), callee)
    }

    fn leftover(&mut self, extra: usize) -> usize {
        for count in self.leftovers.len() as u32..=extra as u32 {
            let apply =
                Instruction::Apply { to: None, function: Operand::Move(count), arguments: Window { first: 0, count } };
            self.leftovers.push(add(&mut self.program.code.instructions, apply));
        }
        self.leftovers[extra] as usize
    }
}

/// A register is written only when it is not live, so what it held needs no dropping.
#[inline(always)]
fn fill(register: &mut Value, value: Value) {
    debug_assert!(register.is_plain(), "a dead register held {register:?}");
    mem::forget(mem::replace(register, value));
}

#[inline(always)]
fn field(holder: &mut Value, index: usize, access: Access) -> Result<Value> {
    let value = match holder {
        Value::Data(parts) => match Rc::get_mut(parts) {
            Some(unique) if access != Access::Shared => unique.items.get_mut(index).map(mem::take),
            _ => parts.items.get(index).cloned(),
        },
        Value::Lazy(lazy) => Some(lazy.borrow().contents.clone()),
        _ => None,
    };
    if access == Access::Last {
        *holder = Value::Erased;
    }
    value.ok_or(Failure::IllTyped)
}
