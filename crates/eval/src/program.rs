//! The part of a program that has been reached so far: its functions, top-level values, constants and families.

use std::sync::Arc;

use heff_ir::term::{Definitions, Global, Lambda, Local, Term};
use heff_ir::{Family, Host, Tag};
use rustc_hash::FxHashMap;

use crate::code::{Code, Register, add};
use crate::free::FreeVariables;
use crate::value::Value;

/// What lowering knows about a variable.
#[derive(Clone)]
pub enum Binding {
    Register(Register),
    Constant(u32),
    Global(Global),
    /// A function with its first arguments. Lambdas are lifted, so these are what one captures, and a closure is made
    /// only where it is used as a value.
    Function(u32, Vec<Register>),
}

pub type Scope = FxHashMap<Local, Binding>;

pub struct Function {
    pub arity: u32,
    /// Where its code starts and how many registers it uses, once it has been called.
    pub compiled: Option<(u32, u32)>,
}

/// What a function is compiled from.
pub enum Source<'a> {
    /// The scope has the free variables, whose registers come before the parameters.
    Lambda(&'a Lambda, Scope),
    /// The body of a top-level value, and its slot.
    Value(&'a Term, u32),
}

/// A top-level value that is not a lambda.
pub struct Slot {
    pub function: u32,
    pub value: Option<Value>,
}

pub struct Program<'a> {
    pub definitions: &'a dyn Definitions,
    pub code: Code,
    pub functions: Vec<Function>,
    pub sources: Vec<Source<'a>>,
    pub slots: Vec<Slot>,
    /// The first is [`Value::Erased`].
    pub constants: Vec<Value>,
    pub families: Vec<Arc<Family>>,
    pub hosts: Vec<&'a Host>,
    pub places: Vec<Arc<str>>,
    pub free: FreeVariables,
    closed: FxHashMap<*const Lambda, u32>,
    slot_numbers: FxHashMap<Global, u32>,
    family_numbers: FxHashMap<String, u32>,
}

impl<'a> Program<'a> {
    pub fn new(definitions: &'a dyn Definitions) -> Program<'a> {
        let mut program = Program {
            definitions,
            code: Code::default(),
            functions: vec![],
            sources: vec![],
            slots: vec![],
            constants: vec![Value::Erased],
            families: vec![],
            hosts: vec![],
            places: vec![],
            free: FreeVariables::default(),
            closed: FxHashMap::default(),
            slot_numbers: FxHashMap::default(),
            family_numbers: FxHashMap::default(),
        };
        program.family(&Tag::bool(false));
        program
    }

    pub fn family(&mut self, tag: &Tag) -> u32 {
        if let Some(&number) = self.family_numbers.get(&tag.family.name) {
            return number;
        }
        let number = add(&mut self.families, tag.family.clone());
        self.family_numbers.insert(tag.family.name.clone(), number);
        number
    }

    pub fn function(&mut self, arity: usize, source: Source<'a>) -> u32 {
        self.sources.push(source);
        add(&mut self.functions, Function { arity: arity as u32, compiled: None })
    }

    /// The one function for a lambda with no free variables.
    pub fn closed(&mut self, lambda: &'a Lambda) -> u32 {
        if let Some(&function) = self.closed.get(&std::ptr::from_ref(lambda)) {
            return function;
        }
        let function = self.function(lambda.parameters.len(), Source::Lambda(lambda, Scope::default()));
        self.closed.insert(lambda, function);
        function
    }

    pub fn slot(&mut self, global: Global) -> u32 {
        if let Some(&slot) = self.slot_numbers.get(&global) {
            return slot;
        }
        let slot = self.slots.len() as u32;
        let function = self.function(0, Source::Value(&self.definitions.definition(global).body, slot));
        self.slots.push(Slot { function, value: None });
        self.slot_numbers.insert(global, slot);
        slot
    }
}
