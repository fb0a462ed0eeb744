//! Signatures, calls and returns: how words travel between functions.

use heff_ir::flat::{Atom, BlockId, FunctionId, Variable};

use super::function::Writer;
use super::number::{c_type, from_word, to_word};
use crate::Analysis;
use crate::convention::REGISTERS;
use crate::count::Action;
use crate::storage::{Layout, Storage};

/// How the words of a return travel: the exit's number, if there are several, and then its values.
#[derive(Clone, Copy)]
enum Returns {
    Nothing,
    One(Storage),
    /// Two in a `heff_results`, and the rest in slots.
    Many,
}

fn returns(layout: &Layout) -> Returns {
    match &layout.results[..] {
        [] => Returns::Nothing,
        [only] if only.is_empty() => Returns::Nothing,
        [only] if only.len() == 1 => Returns::One(only[0]),
        exits if exits.iter().all(Vec::is_empty) => Returns::One(Storage::Value),
        _ => Returns::Many,
    }
}

/// How each parameter is passed, and how many of them are C's own parameters.
fn parameters(analysis: &Analysis, id: FunctionId) -> (Vec<Storage>, usize) {
    let convention = analysis.conventions[id.index()];
    let storage = |parameter: &Variable| match convention.uniform {
        true => Storage::Value,
        false => analysis.layouts[id.index()].variables[parameter.index()],
    };
    let storages: Vec<Storage> = analysis.program.functions[id.index()].parameters().iter().map(storage).collect();
    let direct = if convention.jumped_to { storages.len().min(REGISTERS) } else { storages.len() };
    (storages, direct)
}

/// The slot of a parameter. A closure is not among the arguments in the slots, so they are one behind.
fn slot(position: usize) -> String {
    format!("heff_slots[{}]", position - 1)
}

pub fn signature(analysis: &Analysis, names: &[String], id: FunctionId, parameters: &[String]) -> String {
    let result = match returns(&analysis.layouts[id.index()]) {
        Returns::Nothing => "void".into(),
        Returns::One(storage) => c_type(storage),
        Returns::Many => "heff_results".into(),
    };
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    format!("{result} {}({parameters})", names[id.index()])
}

pub fn prototype(analysis: &Analysis, names: &[String], id: FunctionId) -> String {
    let (storages, direct) = parameters(analysis, id);
    let types: Vec<String> = storages[..direct].iter().copied().map(c_type).collect();
    let attribute = if analysis.conventions[id.index()].uniform { "HEFF_CODE " } else { "" };
    format!("{attribute}{}", signature(analysis, names, id, &types))
}

impl Writer<'_, '_> {
    /// Gives the declarations of C's parameters.
    pub fn receive_parameters(&mut self, id: FunctionId) -> Vec<String> {
        let (storages, direct) = parameters(self.analysis, id);
        let mut declarations = vec![];
        let function = self.function;
        for (position, (&parameter, storage)) in function.parameters().iter().zip(storages).enumerate() {
            if position >= direct {
                self.assign(parameter, from_word(slot(position), storage), storage, true);
                continue;
            }
            let name = self.new_name(&function.variables[parameter.index()]);
            declarations.push(format!("{} {name}", c_type(storage)));
            if c_type(storage) == c_type(self.layout.variables[parameter.index()]) {
                self.variables[parameter.index()] = Some(name);
            } else {
                self.assign(parameter, name, storage, true);
            }
        }
        declarations
    }

    pub fn leave_if(&mut self, condition: &str, block: BlockId, cleanup: &[Action]) {
        let leave = match returns(self.layout) {
            Returns::Nothing => "return;",
            Returns::One(_) => "return 0;",
            Returns::Many => "return (heff_results){0, 0};",
        };
        if cleanup.is_empty() {
            return self.line(format!("if ({condition}) {leave}"));
        }
        self.braces(format!("if ({condition})"), |writer| {
            writer.actions(block, cleanup);
            writer.line(leave);
        });
    }

    pub fn call_expression(&mut self, callee: FunctionId, arguments: &[Atom]) -> String {
        let (storages, direct) = parameters(self.analysis, callee);
        let mut passed = vec![];
        for (position, (argument, storage)) in arguments.iter().zip(storages).enumerate() {
            let argument = self.atom(argument, storage);
            if position < direct {
                passed.push(argument);
            } else {
                self.line(format!("{} = {};", slot(position), to_word(argument, storage)));
            }
        }
        format!("{}({})", self.statics.function(callee), passed.join(", "))
    }

    pub fn apply(&mut self, operands: &[Atom]) -> String {
        let values: Vec<String> = operands.iter().map(|operand| self.value(operand)).collect();
        let count = values.len() - 1;
        if count <= 4 {
            return format!("heff_apply{count}({})", values.join(", "));
        }
        for (position, value) in values.iter().enumerate().skip(1) {
            self.line(format!("{} = {value};", slot(position)));
        }
        format!("heff_apply_slots({}, {count})", values[0])
    }

    pub fn call(
        &mut self,
        block: BlockId,
        callee: FunctionId,
        arguments: &[Atom],
        exits: &[BlockId],
    ) -> Option<BlockId> {
        let call = self.call_expression(callee, arguments);
        let (function, layout) = (self.function, &self.analysis.layouts[callee.index()]);
        // The results that are not in slots, and where the first value is among them.
        let mut words = vec![];
        match (returns(layout), exits) {
            (Returns::Nothing, _) => self.line(format!("{call};")),
            (Returns::One(storage), [only]) => self.assign(function[*only].parameters[0], call, storage, true),
            (returned, _) => {
                let is_pair = matches!(returned, Returns::Many);
                let name = self.local("results", if is_pair { "heff_results" } else { "heff" }.into());
                self.line(format!("{name} = {call};"));
                words = if is_pair { vec![format!("{name}.first"), format!("{name}.second")] } else { vec![name] };
            }
        }
        if let Some(cleanup) = &self.counted[block.index()].after_failure {
            self.leave_if("HEFF_FAILING", block, cleanup);
        }
        let receive = |writer: &mut Self, exit: usize| {
            let values = function[exits[exit]].parameters.iter().zip(&layout.results[exit]);
            for (position, (parameter, storage)) in (usize::from(exits.len() > 1)..).zip(values) {
                let word = words.get(position).cloned().unwrap_or_else(|| slot(position));
                writer.assign(*parameter, from_word(word, *storage), *storage, true);
            }
        };
        let Some(heaviest) = (0..exits.len()).max_by_key(|&exit| self.weights[exits[exit].index()]) else {
            self.line("__builtin_unreachable();");
            return None;
        };
        for exit in (0..exits.len()).filter(|&exit| exit != heaviest) {
            self.braces(format!("if ({} == {exit})", words[0]), |writer| {
                receive(writer, exit);
                writer.blocks(exits[exit]);
            });
        }
        if !words.is_empty() {
            receive(self, heaviest);
        }
        Some(exits[heaviest])
    }

    pub fn give(&mut self, exit: usize, values: &[Atom]) {
        let results = &self.layout.results;
        match returns(self.layout) {
            Returns::Nothing => self.line("return;"),
            Returns::One(storage) => {
                let value = values.first().map_or_else(|| exit.to_string(), |value| self.atom(value, storage));
                self.line(format!("return {value};"));
            }
            Returns::Many => {
                let mut words: Vec<String> = (results.len() > 1).then(|| exit.to_string()).into_iter().collect();
                words.extend(values.iter().zip(&results[exit]).map(|(value, to)| to_word(self.atom(value, *to), *to)));
                words.resize(words.len().max(2), "0".into());
                for (position, word) in words.iter().enumerate().skip(2) {
                    self.line(format!("{} = {word};", slot(position)));
                }
                self.line(format!("return (heff_results){{{}, {}}};", words[0], words[1]));
            }
        }
    }
}
