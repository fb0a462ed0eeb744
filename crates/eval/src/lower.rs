//! From a term to steps over registers.
//!
//! Terms arrive unoptimised, so `n + 1` is a call of `+` on an instance whose field wraps a primitive. Inlining small
//! closed functions, and reading the fields of top-level records now, turns that into one instruction.

use std::mem;
use std::sync::Arc;

use heff_ir::term::{Case, Global, Lambda, Local, Term, Test};
use heff_ir::{Primitive, Representation, Simple, Tag};
use rustc_hash::FxHashMap;

use crate::code::{Access, Block, Instruction, Operand, Register, Step, Window, add};
use crate::program::{Binding, Program, Scope, Source};
use crate::value::{Head, Value};
use crate::{free, liveness};

/// How many inlined bodies may be open at once.
const INLINING: usize = 6;

const NOTHING: Operand = Operand::Constant(0);

/// Compiles a function, and gives where it starts and how many registers it uses.
pub fn compile(program: &mut Program, function: u32) -> (u32, u32) {
    let arity = program.functions[function as usize].arity;
    let mut lower =
        Lower { program, scope: Scope::default(), block: vec![], free: arity, registers: arity, open: vec![function] };
    match &lower.program.sources[function as usize] {
        Source::Lambda(lambda, scope) => {
            let lambda = *lambda;
            let first = arity - lambda.parameters.len() as u32;
            lower.scope = scope.clone();
            lower.scope.extend(lambda.parameters.iter().copied().zip((first..).map(Binding::Register)));
            lower.term(&lambda.body, None);
        }
        &Source::Value(body, slot) => {
            let from = lower.fresh();
            lower.term(body, Some(from));
            lower.emit(Instruction::Remember { slot, from });
            lower.emit(Instruction::Return(Operand::Copy(from)));
        }
    }
    let Lower { block, registers, .. } = lower;
    let compiled = (liveness::lay_out(block, arity, &mut program.code), registers);
    program.functions[function as usize].compiled = Some(compiled);
    compiled
}

struct Lower<'p, 'a> {
    program: &'p mut Program<'a>,
    scope: Scope,
    block: Block,
    /// The first register above all that are in use.
    free: Register,
    registers: u32,
    /// The function being compiled, and those being inlined into it.
    open: Vec<u32>,
}

impl<'a> Lower<'_, 'a> {
    fn emit(&mut self, instruction: Instruction) {
        self.block.push(Step::Do(instruction));
    }

    fn fresh(&mut self) -> Register {
        self.free += 1;
        self.registers = self.registers.max(self.free);
        self.free - 1
    }

    /// Computes a term into a register, or with none returns it.
    fn term(&mut self, mut term: &'a Term, to: Option<Register>) {
        let free = self.free;
        loop {
            let (local, binding, body) = match term {
                Term::Let(local, value, body) => (local, self.binding(value), body),
                Term::LetRec(local, lambda, body) => (local, self.lambda(lambda, Some(*local)), body),
                _ => break,
            };
            self.scope.insert(*local, binding);
            term = body;
        }
        match (self.known(term), term, to) {
            (Some(binding), _, Some(to)) => self.set(to, binding),
            (None, Term::Apply(apply), _) => self.apply(&apply.function, &apply.arguments, to),
            (None, Term::Case(case), _) => self.case(case, to),
            (None, _, Some(to)) => self.operation(term, to),
            (known, _, None) => {
                let result = known.unwrap_or_else(|| self.binding(term));
                let result = self.operand(result);
                self.emit(Instruction::Return(result));
            }
        }
        self.free = free;
    }

    fn binding(&mut self, term: &'a Term) -> Binding {
        self.known(term).unwrap_or_else(|| {
            let to = self.fresh();
            self.term(term, Some(to));
            Binding::Register(to)
        })
    }

    /// What a term is, if saying so takes no code.
    fn known(&mut self, term: &'a Term) -> Option<Binding> {
        match term {
            Term::Local(local) => Some(self.scope[local].clone()),
            Term::Global(global) => Some(self.global(*global)),
            Term::Literal(literal) => Some(self.constant(literal.into())),
            Term::Lambda(lambda) => Some(self.lambda(lambda, None)),
            Term::Make(tag, fields) if fields.is_empty() => {
                let family = self.program.family(tag);
                Some(self.constant(Value::Atom(Head::tag(family, tag.index))))
            }
            Term::Field(record, _, index) if matches!(**record, Term::Local(_) | Term::Global(_) | Term::Field(..)) => {
                let Binding::Global(global) = self.known(record)? else { return None };
                let Term::Make(_, fields) = &self.program.definitions.definition(global).body else { return None };
                match &fields[*index as usize] {
                    Term::Lambda(lambda) => Some(Binding::Function(self.program.closed(lambda), vec![])),
                    Term::Global(global) => Some(self.global(*global)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn constant(&mut self, value: Value) -> Binding {
        Binding::Constant(add(&mut self.program.constants, value))
    }

    fn global(&mut self, global: Global) -> Binding {
        match &self.program.definitions.definition(global).body {
            Term::Lambda(lambda) => Binding::Function(self.program.closed(lambda), vec![]),
            _ => Binding::Global(global),
        }
    }

    /// Lifts a lambda, which may call itself by the name `own`.
    fn lambda(&mut self, lambda: &'a Lambda, own: Option<Local>) -> Binding {
        let mut captured: Vec<Register> = vec![];
        let mut positions = FxHashMap::default();
        let mut capture = |register: &mut Register| {
            *register = *positions.entry(*register).or_insert_with(|| add(&mut captured, *register));
        };
        let mut scope = Scope::default();
        for &local in self.program.free.of(lambda).iter().filter(|&&local| Some(local) != own) {
            let mut binding = self.scope[&local].clone();
            match &mut binding {
                Binding::Register(register) => capture(register),
                Binding::Function(_, registers) => registers.iter_mut().for_each(&mut capture),
                Binding::Constant(_) | Binding::Global(_) => {}
            }
            scope.insert(local, binding);
        }
        let function = self.program.functions.len() as u32;
        scope.extend(own.map(|own| (own, Binding::Function(function, (0..captured.len() as u32).collect()))));
        self.program.function(captured.len() + lambda.parameters.len(), Source::Lambda(lambda, scope));
        Binding::Function(function, captured)
    }

    fn set(&mut self, to: Register, binding: Binding) {
        let free = self.free;
        let instruction = match binding {
            Binding::Global(global) => Instruction::Global { to, slot: self.program.slot(global), free },
            Binding::Function(function, captured) if !captured.is_empty() => {
                let arguments = self.window(captured.into_iter().map(Binding::Register), &[]);
                Instruction::Close { to, function, arguments }
            }
            _ => Instruction::Set { to, from: self.operand(binding) },
        };
        self.emit(instruction);
        self.free = free;
    }

    fn operand(&mut self, binding: Binding) -> Operand {
        match binding {
            Binding::Constant(constant) => Operand::Constant(constant),
            Binding::Function(function, captured) if captured.is_empty() => {
                Operand::Constant(add(&mut self.program.constants, Value::Code(Head::function(function))))
            }
            _ => Operand::Copy(self.register(binding)),
        }
    }

    fn register(&mut self, binding: Binding) -> Register {
        if let Binding::Register(register) = binding {
            return register;
        }
        let to = self.fresh();
        self.set(to, binding);
        to
    }

    /// Puts values, then the values of terms, in the next registers.
    fn window(&mut self, bindings: impl IntoIterator<Item = Binding>, terms: &'a [Term]) -> Window {
        let first = self.free;
        for binding in bindings {
            let to = self.fresh();
            self.set(to, binding);
        }
        for term in terms {
            let to = self.fresh();
            self.term(term, Some(to));
        }
        Window { first, count: self.free - first }
    }

    fn apply(&mut self, function: &'a Term, arguments: &'a [Term], to: Option<Register>) {
        let callee = self.binding(function);
        if let Binding::Function(function, captured) = &callee
            && self.program.functions[*function as usize].arity as usize == captured.len() + arguments.len()
        {
            let function = *function;
            if let Source::Lambda(lambda, scope) = &self.program.sources[function as usize]
                && scope.is_empty()
                && self.open.len() <= INLINING
                && !self.open.contains(&function)
                && free::is_small(&lambda.body)
            {
                return self.inline(function, lambda, arguments, to);
            }
            let arguments = self.window(captured.iter().copied().map(Binding::Register), arguments);
            return self.emit(Instruction::Call { to, function, arguments });
        }
        let function = self.operand(callee);
        let arguments = self.window([], arguments);
        self.emit(Instruction::Apply { to, function, arguments });
    }

    fn inline(&mut self, function: u32, lambda: &'a Lambda, arguments: &'a [Term], to: Option<Register>) {
        let inner = lambda.parameters.iter().zip(arguments).map(|(&local, term)| (local, self.binding(term))).collect();
        let outer = mem::replace(&mut self.scope, inner);
        self.open.push(function);
        self.term(&lambda.body, to);
        self.open.pop();
        self.scope = outer;
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let (outer, free) = (mem::take(&mut self.block), self.free);
        write(self);
        self.free = free;
        mem::replace(&mut self.block, outer)
    }

    fn field(&mut self, to: Register, from: Register, index: u32) {
        self.emit(Instruction::Field { to, from, index, access: Access::Shared });
    }

    fn case(&mut self, case: &'a Case, to: Option<Register>) {
        let subject = self.binding(&case.subject);
        let subject = self.register(subject);
        let mut arms: Vec<(i32, Block)> = vec![];
        for arm in &case.arms {
            let key = match &arm.test {
                Test::Tag(tag) => tag.index as i32,
                Test::Int(value) => *value,
            };
            let block = self.nested(|this| {
                for (index, &local) in (0..).zip(&arm.fields) {
                    let field = this.fresh();
                    this.field(field, subject, index);
                    this.scope.insert(local, Binding::Register(field));
                }
                this.term(&arm.body, to);
            });
            arms.push((key, block));
        }
        let otherwise = match &case.default {
            Some(default) => self.nested(|this| this.term(default, to)),
            None => match arms.pop() {
                Some((_, last)) => last,
                None => self.nested(|this| this.abandon("a match with no arms was reached".into())),
            },
        };
        let plain = case.arms.first().is_some_and(|arm| {
            matches!(&arm.test, Test::Tag(tag) if tag.family.variants.iter().all(|variant| variant.fields.is_empty()))
        });
        if arms.is_empty() {
            self.block.extend(otherwise);
        } else {
            self.block.push(Step::Branch { subject, plain, arms, otherwise });
        }
    }

    fn abandon(&mut self, place: Arc<str>) {
        let place = add(&mut self.program.places, place);
        self.emit(Instruction::Abandon(place));
    }

    fn make(&mut self, to: Register, tag: &Tag, fields: Window) {
        let family = self.program.family(tag);
        self.emit(Instruction::Make { to, index: tag.index, family, fields });
    }

    /// A term that computes its parts and then does one thing with them.
    fn operation(&mut self, term: &'a Term, to: Register) {
        match term {
            Term::Make(tag, fields) => {
                let fields = self.window([], fields);
                self.make(to, tag, fields);
            }
            Term::List(cons, items, tail) => {
                let first = self.window([], items).first;
                let last = self.fresh();
                self.term(tail, Some(last));
                for item in (first..last).rev() {
                    self.make(item, cons, Window { first: item, count: 2 });
                }
                self.set(to, Binding::Register(first));
            }
            Term::Field(record, _, index) => {
                let record = self.binding(record);
                let record = self.register(record);
                self.field(to, record, *index);
            }
            Term::Primitive(primitive, terms) => self.primitive(*primitive, terms, to),
            Term::Host(host, arguments) => {
                let arguments = self.window([], arguments);
                let host = add(&mut self.program.hosts, host);
                self.emit(Instruction::Host { to, host, arguments });
            }
            Term::Abandon(place) => self.abandon(place.clone()),
            _ => unreachable!("`term` deals with the rest"),
        }
    }

    fn primitive(&mut self, primitive: Primitive, terms: &'a [Term], to: Register) {
        let mut arguments = [NOTHING; 3];
        for (argument, term) in arguments.iter_mut().zip(terms) {
            let binding = self.binding(term);
            if primitive == Simple::LazyForce.into() {
                return self.force(binding, to);
            }
            *argument = self.operand(binding);
        }
        match (primitive, primitive.parameters()) {
            (Primitive::Simple(operation), [Representation::Int, Representation::Int]) => {
                self.emit(Instruction::Arithmetic { to, operation, arguments: [arguments[0], arguments[1]] });
            }
            _ => self.block.push(Step::Primitive { to, primitive, arguments }),
        }
    }

    fn force(&mut self, lazy: Binding, to: Register) {
        let subject = self.register(lazy);
        let forced = self.nested(|this| this.field(to, subject, 0));
        let otherwise = self.nested(|this| {
            let function = this.fresh();
            this.field(function, subject, 0);
            let arguments = this.window([Binding::Constant(0)], &[]);
            this.emit(Instruction::Apply { to: Some(to), function: Operand::Copy(function), arguments });
            this.emit(Instruction::Fill { lazy: Operand::Copy(subject), from: to });
        });
        self.block.push(Step::Branch { subject, plain: false, arms: vec![(1, forced)], otherwise });
    }
}
