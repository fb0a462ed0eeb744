//! A whole program: its names, its constants, and the order of its parts.

use std::collections::BTreeMap;

use heff_ir::flat::{Atom, Constant, FunctionId, Operation};
use heff_ir::{FamilyKind, Host, Tag};
use rustc_hash::FxHashMap;

use crate::boundary::{Codecs, Signature, Signatures};
use crate::calls::{self, Calls};
use crate::counters::Counters;
use crate::flow::Flow;
use crate::names::{self, Namer};
use crate::ownership::Ownership;
use crate::{Input, Script, expression, function, provider, runtime};

/// The rest are items of an array, since each name takes a place in a stack frame.
const MOST_NAMED_CONSTANTS: usize = 1000;

pub struct Unit<'a, 'p> {
    pub input: Input<'a, 'p>,
    pub calls: Calls,
    pub ownership: Ownership,
    pub counters: Counters,
    pub namer: Namer,
    pub functions: Vec<String>,
    pub globals: Vec<String>,
    pub signatures: Signatures,
    pub codecs: Codecs,
    /// The variables that carry an exit's number, and its values after the first.
    pub result_slots: usize,
    tags: BTreeMap<String, String>,
    /// The method that enters each closure's code, by the number of captures.
    entries: BTreeMap<(FunctionId, usize), String>,
    /// For each module, the name of its provider's object and the functions that are called.
    providers: BTreeMap<String, (String, Vec<String>)>,
}

impl<'a, 'p> Unit<'a, 'p> {
    pub fn new(input: Input<'a, 'p>) -> Unit<'a, 'p> {
        let (mut namer, functions) = (Namer::default(), &input.code.functions);
        let signatures = Signatures::new(input);
        let mut name = |id: &FunctionId| namer.global(&functions[id.index()].module, &functions[id.index()].name);
        let calls = calls::analyse(input.code, &signatures);
        let flow = Flow::new(input.code, &calls);
        Unit {
            input,
            ownership: Ownership::new(input.code, &flow),
            counters: Counters::new(&flow),
            calls,
            functions: (0..functions.len() as u32).map(|index| name(&FunctionId(index))).collect(),
            globals: input.code.globals.iter().map(name).collect(),
            namer,
            signatures,
            codecs: Codecs::default(),
            result_slots: 0,
            tags: BTreeMap::new(),
            entries: BTreeMap::new(),
            providers: BTreeMap::new(),
        }
    }

    /// A tag with no fields.
    pub fn tag(&mut self, tag: &Tag) -> String {
        let name = &tag.variant().name;
        match tag.family.kind {
            FamilyKind::Bool => (tag.index == 1).to_string(),
            FamilyKind::List => "NIL".into(),
            _ if tag.family.name == "builtin.Unit" => "0".into(),
            _ => self.tags.entry(name.clone()).or_insert_with(|| self.namer.global("", name)).clone(),
        }
    }

    /// A call, whose answer may be a tail call or a `Pending`.
    pub fn open_call(&self, callee: FunctionId, arguments: &[String]) -> String {
        let call = format!("{}({})", self.functions[callee.index()], arguments.join(", "));
        if self.calls.manners[callee.index()].is_generator { format!("new Pending({call})") } else { call }
    }

    /// A call, whose answer may be a `Pending`.
    pub fn call(&self, callee: FunctionId, arguments: &[String]) -> String {
        let (manner, call) = (self.calls.manners[callee.index()], self.open_call(callee, arguments));
        if manner.bounces && !manner.is_generator { format!("trampoline({call})") } else { call }
    }

    /// A call, whose answer is a promise only if an operation really finishes later.
    pub fn completed_call(&self, callee: FunctionId, arguments: &[String]) -> String {
        let call = self.call(callee, arguments);
        if self.calls.manners[callee.index()].may_wait { format!("complete({call})") } else { call }
    }

    pub fn closure(&mut self, code: FunctionId, captures: Vec<String>) -> String {
        let function = &self.input.code.functions[code.index()];
        let entry = if captures.is_empty() && !self.calls.manners[code.index()].is_generator {
            &self.functions[code.index()]
        } else {
            let name = || self.namer.global(&function.module, &format!("enter_{}", function.name));
            self.entries.entry((code, captures.len())).or_insert_with(name)
        };
        let own = [format!("arity: {}", function.parameters().len() - captures.len()), format!("code: {entry}")];
        let captures = captures.iter().enumerate().map(|(index, value)| format!("{}: {value}", names::position(index)));
        format!("{{ {} }}", own.into_iter().chain(captures).collect::<Vec<_>>().join(", "))
    }

    /// The function that performs an operation, and its signature.
    pub fn operation(&mut self, host: &Host) -> (String, Signature) {
        let fresh = || (self.namer.global(&host.module, "provider"), vec![]);
        let (object, used) = self.providers.entry(host.module.clone()).or_insert_with(fresh);
        let symbol = provider::symbol(host);
        let function = format!("{object}.{symbol}");
        used.extend((!used.contains(&symbol)).then_some(symbol));
        (function, self.signatures.0[host].clone())
    }

    fn constants(&mut self) -> Script {
        let mut script = Script::default();
        for (index, constant) in self.input.code.constants.iter().enumerate() {
            let value = match constant {
                Constant::Closure(code) => self.closure(*code, vec![]),
                Constant::Cell(tag, fields) => {
                    let fields: Vec<_> = fields.iter().map(|field: &Atom| self.constant(field).text).collect();
                    expression::cell(tag, &fields)
                }
            };
            if index == MOST_NAMED_CONSTANTS {
                script.line("const $$constants = [];");
            }
            let keyword = if index < MOST_NAMED_CONSTANTS { "const " } else { "" };
            script.line(format!("{keyword}{} = {value};", constant_name(index)));
        }
        script
    }

    fn closure_entries(&self, script: &mut Script) {
        for (&(code, captures), name) in &self.entries {
            let (function, mut namer) = (&self.input.code.functions[code.index()], Namer::default());
            let own =
                function.parameters()[captures..].iter().map(|each| namer.local(&function.variables[each.index()]));
            let own: Vec<_> = own.collect();
            let captured = (0..captures).map(|index| format!("this.{}", names::position(index)));
            let call = self.open_call(code, &captured.chain(own.iter().cloned()).collect::<Vec<_>>());
            script.lines(&format!("function {name}({}) {{\n  return {call};\n}}\n", own.join(", ")));
        }
    }

    /// Everything that the program needs, and then `end`.
    pub fn link(mut self, end: Script) -> Result<Script, String> {
        let mut functions = Script::default();
        (0..self.functions.len() as u32).for_each(|id| function::write(&mut self, FunctionId(id), &mut functions));
        let constants = self.constants();
        self.closure_entries(&mut functions);

        let mut own = Script::default();
        let sources: FxHashMap<_, _> = self.input.providers.iter().map(|(module, source)| (module, source)).collect();
        for (module, (object, used)) in &self.providers {
            own.lines(&format!("const {object} = {};\n", provider::enclosed(module, sources[module], used)?));
        }
        self.tags.iter().for_each(|(tag, name)| own.line(format!("const {name} = {{ $: {} }};", names::quote(tag))));
        self.codecs.definitions.iter().for_each(|definition| own.line(definition));
        own.append(constants);
        self.globals.iter().for_each(|name| own.line(format!("let {name};")));
        (0..self.result_slots).for_each(|slot| own.line(format!("var {};", result_slot(slot))));
        own.line("");
        own.append(functions);
        own.append(end);

        let mut script = Script::default();
        script.lines(&runtime::needed_by(&own.text));
        script.append(own);
        Ok(script)
    }

    pub fn applies_wait(&self, operation: &Operation) -> bool {
        *operation == Operation::Apply && self.calls.closures_wait
    }
}

/// Slot 0 has the number of the exit that was taken, and slot `n` its value at index `n`.
pub fn result_slot(slot: usize) -> String {
    if slot == 0 { "$$exit".into() } else { format!("$$value{slot}") }
}

pub fn constant_name(index: usize) -> String {
    index.checked_sub(MOST_NAMED_CONSTANTS).map_or(format!("${index}"), |at| format!("$$constants[{at}]"))
}
