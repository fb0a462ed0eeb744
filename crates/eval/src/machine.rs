//! Runs instructions on a stack in the heap, so the depth of a program's recursion is not Rust's concern.

use std::mem;
use std::rc::Rc;

use heff_ir::Host;
use heff_ir::term::{Definitions, Global};

use crate::code::{Access, Instruction, Operand, Register, Window, add};
use crate::failure::{Failure, MAX_BYTES, MAX_DEPTH, Result, Steps};
use crate::program::Program;
use crate::value::{Parts, Value};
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
    /// The arguments of the unknown call that is being made.
    arguments: Vec<Value>,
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
        Machine { program, provider, steps, stack: vec![], frames: vec![], arguments: vec![], leftovers: vec![] }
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
            None => self.apply(Value::Code(self.program.slots[slot].function), []),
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
        self.arguments.clear();
        result
    }

    /// A value as tests show it: by its structure, with no instance.
    pub fn print(&mut self, value: &Value) -> Result<String> {
        print::print(value, &self.program.families, &mut self.steps)
    }

    /// The name of a value's tag.
    pub fn tag(&self, value: &Value) -> Result<&str> {
        let (Value::Atom(index, family) | Value::Data(index, family, _)) = value else { return Err(Failure::IllTyped) };
        Ok(&self.program.families[*family as usize].variants[usize::from(*index)].name)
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
                Instruction::Drop(register) => release(self.take(base, register)),
                Instruction::Arithmetic { to, operation, arguments: [a, b] } => {
                    let small = match (self.peek(base, a), self.peek(base, b)) {
                        (Value::Int(a), Value::Int(b)) => number::small(operation, *a, *b),
                        _ => None,
                    };
                    let value = match small {
                        Some(value) => value,
                        None => {
                            number::integers(operation, &self.fetch(base, a), &self.fetch(base, b), &mut self.steps)?
                        }
                    };
                    self.put(base, to, value);
                }
                Instruction::Primitive { to, primitive, arguments } => {
                    let [a, b, c] = self.program.code.arguments[arguments as usize];
                    let arguments = [self.fetch(base, a), self.fetch(base, b), self.fetch(base, c)];
                    let value = primitive::apply(primitive, arguments, &mut self.steps)?;
                    self.put(base, to, value);
                }
                Instruction::Make { to, index, family, fields } => {
                    let parts = Parts::new(self.drain(base, fields).collect())?;
                    self.put(base, to, Value::Data(index, family, parts));
                }
                Instruction::Close { to, function, arguments } => {
                    let parts = Parts::new(self.drain(base, arguments).collect())?;
                    self.put(base, to, Value::Closure(function, parts));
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
                    for register in 0..arguments.count {
                        let value = self.take(base, arguments.first + register);
                        self.put(base, register, value);
                    }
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
                    let arguments = self.drain(base, arguments).collect();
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

    /// A register is written only when it is not live, so what it held needs no dropping.
    #[inline(always)]
    fn put(&mut self, base: usize, register: Register, value: Value) {
        let old = mem::replace(&mut self.stack[base + register as usize], value);
        debug_assert!(old.is_plain(), "a dead register held {old:?}");
        mem::forget(old);
    }

    #[inline(always)]
    fn drain(&mut self, base: usize, window: Window) -> impl Iterator<Item = Value> {
        self.stack[base + window.first as usize..][..window.count as usize].iter_mut().map(mem::take)
    }

    #[inline(always)]
    fn key(&self, base: usize, subject: Register) -> i64 {
        match &self.stack[base + subject as usize] {
            Value::Atom(index, _) | Value::Data(index, ..) => (*index).into(),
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
    fn call_unknown(&mut self, function: Value, base: usize, window: Window, mut callee: usize) -> Result<Position> {
        let mut arguments = mem::take(&mut self.arguments);
        let function = match function {
            Value::Code(function) => function,
            Value::Closure(function, mut held) => {
                match Rc::get_mut(&mut held) {
                    Some(unique) => arguments.extend(unique.0.drain(..)),
                    None => arguments.extend_from_slice(&held.0),
                }
                function
            }
            _ => return Err(Failure::IllTyped),
        };
        arguments.extend(self.drain(base, window));
        let arity = self.program.functions[function as usize].arity as usize;
        let position = if arguments.len() < arity {
            let closure = Value::Closure(function, Parts::new(arguments.drain(..).collect())?);
            self.resume(closure)
        } else {
            let extra = arguments.len() - arity;
            if extra > 0 {
                self.reserve(callee + extra + 1)?;
                (0..).zip(arguments.drain(arity..)).for_each(|(register, value)| self.put(callee, register, value));
                let next = self.leftover(extra);
                self.suspend(next, callee, extra as u32)?;
                callee += extra + 1;
            }
            let position = self.enter(function, callee)?;
            (0..).zip(arguments.drain(..)).for_each(|(register, value)| self.put(callee, register, value));
            position
        };
        self.arguments = arguments;
        Ok(position)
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

/// Drops a value, without a call if it owns nothing.
#[inline(always)]
fn release(value: Value) {
    if value.is_plain() {
        mem::forget(value);
    }
}

#[inline(always)]
fn field(holder: &mut Value, index: usize, access: Access) -> Result<Value> {
    let value = match holder {
        Value::Data(_, _, parts) => match Rc::get_mut(parts) {
            Some(unique) if access != Access::Shared => unique.0.get_mut(index).map(mem::take),
            _ => parts.0.get(index).cloned(),
        },
        Value::Lazy(lazy) => Some(lazy.borrow().contents.clone()),
        _ => None,
    };
    if access == Access::Last {
        *holder = Value::Erased;
    }
    value.ok_or(Failure::IllTyped)
}
