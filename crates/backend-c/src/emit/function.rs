//! One function as C: its signature, control flow, calls and counting.
//!
//! A block with one predecessor is written where it is reached. The others have labels. No local has its address
//! taken, or the C compiler could not make tail calls.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use heff_ir::Literal;
use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Variable};
use heff_ir::term::Test;

use super::fast::Point;
use super::names::identifier;
use super::number::{c_type, convert, fixed_literal, float_literal, from_word, to_word};
use super::statics::Statics;
use super::test::{case_label, condition, discriminant};
use crate::Analysis;
use crate::convention::REGISTERS;
use crate::count::{self, Action, Counted, Spare};
use crate::hot::{self, Region};
use crate::liveness::Graph;
use crate::storage::{Layout, Storage};
use crate::usage::Usage;

/// Branches that would be nested deeper go to labels.
const DEEPEST: usize = 12;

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

fn signature(analysis: &Analysis, names: &[String], id: FunctionId, parameters: &[String]) -> String {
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

pub struct Writer<'a, 'b> {
    pub statics: &'b mut Statics<'a>,
    pub analysis: &'a Analysis,
    pub layout: &'a Layout,
    pub function: &'a Function,
    graph: &'b Graph,
    counted: &'b [Counted],
    /// For each block, how much is written where it is reached.
    weights: Vec<usize>,
    /// The blocks with labels that are still to be written, by rank, and all that have labels.
    waiting: BTreeSet<usize>,
    labels: BTreeMap<BlockId, usize>,
    regions: &'b [Region],
    /// The region whose faster copy is being written.
    fast: Option<&'b Region>,
    /// The points of the general code that a faster copy goes to, with their numbers.
    points: BTreeMap<Point, usize>,
    /// In a faster copy, the number of later turns whose fuel has been paid.
    pub prepaid: Option<String>,
    label_count: usize,
    variables: Vec<Option<String>>,
    /// The locals of each C type.
    locals: BTreeMap<String, Vec<String>>,
    local_count: usize,
    spares: BTreeSet<usize>,
    text: String,
    depth: usize,
}

pub fn write(statics: &mut Statics, id: FunctionId) -> String {
    let (analysis, names) = (statics.analysis, statics.names());
    let function = &analysis.program.functions[id.index()];
    let graph = &Graph::new(function);
    let counted = &count::insert(analysis, id.index(), graph);
    let layout = &analysis.layouts[id.index()];
    let regions = &if analysis.release { hot::regions(id, function, graph, layout, counted) } else { vec![] };
    let mut weights = vec![0; function.blocks.len()];
    for block in graph.order.iter().rev() {
        let inline = function[*block].end.successors().filter(|next| graph.predecessors[next.index()].len() == 1);
        weights[block.index()] =
            1 + counted[block.index()].actions.len() + inline.map(|next| weights[next.index()]).sum::<usize>();
    }
    let mut writer = Writer {
        statics,
        analysis,
        layout,
        function,
        graph,
        counted,
        weights,
        waiting: BTreeSet::new(),
        labels: BTreeMap::new(),
        regions,
        fast: None,
        points: BTreeMap::new(),
        prepaid: None,
        label_count: 0,
        variables: vec![None; function.variables.len()],
        locals: BTreeMap::new(),
        local_count: 0,
        spares: BTreeSet::new(),
        text: String::new(),
        depth: 1,
    };
    let parameters = writer.receive_parameters(id);
    writer.blocks(BlockId(0));
    writer.labelled_blocks();

    let mut text = format!("\n{} {{\n", signature(analysis, names, id, &parameters));
    for (c_type, locals) in &writer.locals {
        locals.chunks(10).for_each(|line| text += &format!("  {c_type} {};\n", line.join(", ")));
    }
    text + &writer.text + "}\n"
}

impl<'b> Writer<'_, 'b> {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let _ = writeln!(self.text, "{:indent$}{}", "", line.as_ref(), indent = 2 * self.depth);
    }

    pub fn braces(&mut self, opening: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", opening.as_ref()));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    /// Continues the `if` that was just closed.
    pub fn otherwise(&mut self, body: impl FnOnce(&mut Self)) {
        self.text.truncate(self.text.len() - 2 * self.depth - "}\n".len());
        self.braces("} else", body);
    }

    fn new_name(&mut self, hint: &str) -> String {
        self.local_count += 1;
        format!("{}_{}", identifier(hint), self.local_count)
    }

    pub fn local(&mut self, hint: &str, c_type: String) -> String {
        let name = self.new_name(hint);
        self.locals.entry(c_type).or_default().push(name.clone());
        name
    }

    pub fn variable(&mut self, variable: Variable) -> String {
        if let Some(name) = &self.variables[variable.index()] {
            return name.clone();
        }
        let function = self.function;
        let name = self.local(&function.variables[variable.index()], c_type(self.layout.variables[variable.index()]));
        self.variables[variable.index()].insert(name).clone()
    }

    pub fn spare(&mut self, spare: Spare) -> String {
        let name = format!("spare{}", spare.number);
        if self.spares.insert(spare.number) {
            self.locals.entry("heff".into()).or_default().push(name.clone());
        }
        name
    }

    /// An atom as it is held in that storage. A wide number's box is new, and the caller must see to it.
    pub fn atom(&mut self, atom: &Atom, to: Storage) -> String {
        let from = self.layout.of(atom);
        let own = match *atom {
            Atom::Literal(Literal::Erased) => return "0".into(),
            Atom::Variable(variable) => self.variable(variable),
            Atom::Literal(Literal::Fixed(width, bits)) => fixed_literal(width, bits),
            Atom::Literal(Literal::Float(precision, bits)) => float_literal(precision, f64::from_bits(bits)),
            Atom::Literal(Literal::Rune(rune)) => rune.to_string(),
            _ => self.statics.value(atom),
        };
        convert(own, from, to, false)
    }

    pub fn value(&mut self, atom: &Atom) -> String {
        self.atom(atom, Storage::Value)
    }

    pub fn assign(&mut self, variable: Variable, expression: String, from: Storage, owned: bool) {
        let expression = convert(expression, from, self.layout.variables[variable.index()], owned);
        let name = self.variable(variable);
        self.line(format!("{name} = {expression};"));
    }

    /// Gives the declarations of C's parameters.
    fn receive_parameters(&mut self, id: FunctionId) -> Vec<String> {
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

    fn go_to(&mut self, block: BlockId) {
        let label = *self.labels.entry(block).or_insert_with(|| {
            self.waiting.insert(self.graph.rank[block.index()]);
            self.label_count += 1;
            self.label_count
        });
        self.line(format!("goto block{label};"));
    }

    fn labelled_blocks(&mut self) {
        while let Some(rank) = self.waiting.pop_first() {
            let block = self.graph.order[rank];
            let label = format!("block{}", self.labels[&block]);
            if let Some(length) = self.text.strip_suffix(&format!("\n  goto {label};\n")).map(str::len) {
                self.text.truncate(length + 1);
            }
            let _ = writeln!(self.text, "{label}:");
            self.blocks(block);
        }
    }

    pub fn general_label(&mut self, point: Point) -> String {
        let next = self.points.len() + 1;
        format!("general{}", self.points.entry(point).or_insert(next))
    }

    fn mark(&mut self, point: Point) {
        if let Some(number) = self.points.get(&point).filter(|_| self.fast.is_none()) {
            let _ = writeln!(self.text, "general{number}:");
        }
    }

    /// The tests on entry to a region, and then its faster copy, which has labels of its own.
    fn fast_copy(&mut self, region: &'b Region) {
        let entry = region.blocks[0];
        self.fast = Some(region);
        let last = self.enter(region);
        self.label_count += 1;
        let labels = std::mem::replace(&mut self.labels, BTreeMap::from([(entry, self.label_count)]));
        let waiting = std::mem::take(&mut self.waiting);
        if self.graph.starts_loop(entry) {
            let _ = writeln!(self.text, "block{}:", self.label_count);
        }
        if let Some((counter, last)) = region.counter.as_ref().zip(last) {
            let (at, label) = (self.variable(counter.variable), self.general_label((entry, 0)));
            self.line(format!("if ({at} > {last}) goto {label};"));
        }
        self.blocks(entry);
        self.labelled_blocks();
        (self.fast, self.prepaid, self.labels, self.waiting) = (None, None, labels, waiting);
    }

    /// Writes a block, and all that only it leads to.
    fn blocks(&mut self, first: BlockId) {
        if self.depth > DEEPEST {
            return self.go_to(first);
        }
        let mut next = Some(first);
        while let Some(block) = next {
            match self.fast {
                Some(region) if !region.blocks.contains(&block) => {
                    let leave = self.giving_up((block, 0));
                    return self.line(leave);
                }
                Some(region) if self.follows_call(block) => {
                    self.expect_small(region, &self.function[block].parameters, (block, 0));
                }
                Some(_) => {}
                None => {
                    self.regions.iter().filter(|region| region.blocks[0] == block).for_each(|it| self.fast_copy(it))
                }
            }
            self.actions_of(block);
            next = self.end(block);
        }
    }

    fn follows_call(&self, block: BlockId) -> bool {
        self.graph.predecessors[block.index()].iter().any(|from| self.function[*from].end.callee().is_some())
    }

    fn actions_of(&mut self, block: BlockId) {
        let (actions, steps) = (&self.counted[block.index()].actions, &self.function[block].steps);
        let mut cannot_have_failed = false;
        for (position, action) in actions.iter().enumerate() {
            self.mark((block, position));
            match (action, self.fast) {
                (Action::Step(index, manner), Some(region)) => {
                    cannot_have_failed = self.fast_step(region, &steps[*index], (block, position));
                    if !cannot_have_failed {
                        self.step(&steps[*index], manner);
                        self.expect_small(region, &[steps[*index].result], (block, position + 1));
                    }
                }
                (Action::Tick(..), _) if self.prepaid.is_some() => {}
                (Action::Check(_), _) if cannot_have_failed => {}
                _ => self.actions(block, std::slice::from_ref(action)),
            }
        }
        self.mark((block, actions.len()));
    }

    fn counting(&mut self, verb: &str, atom: &Atom) {
        if self.fast.is_some_and(|region| region.is_small(atom, self.layout)) {
            return;
        }
        let is_int = atom.variable().is_some_and(|variable| self.layout.usages[variable.index()] == Usage::Int);
        let value = self.value(atom);
        self.line(format!("heff_{verb}{}({value});", if is_int { "_int" } else { "" }));
    }

    fn actions(&mut self, block: BlockId, actions: &[Action]) {
        for action in actions {
            match action {
                Action::Dup(atom) => self.counting("dup", atom),
                Action::Drop(variable) => self.counting("drop", &Atom::Variable(*variable)),
                Action::Open { cell, size, spare, dropped, inner, otherwise } => {
                    let cell = self.variable(*cell);
                    self.braces(format!("if (heff_is_unique({cell}))"), |writer| {
                        writer.take_apart(&cell, *size, dropped, *spare);
                        writer.actions(block, inner);
                    });
                    self.otherwise(|writer| {
                        writer.actions(block, otherwise);
                        writer.line(format!("heff_leave({cell});"));
                    });
                }
                Action::Unpack { cell, size, spare } => {
                    let cell = self.variable(*cell);
                    match spare.map(|spare| self.spare(spare)) {
                        Some(spare) => self.line(format!("{spare} = heff_open({cell});")),
                        None => self.line(format!("heff_unpack({cell}, {size});")),
                    }
                }
                Action::FreeSpare(spare) => {
                    let name = self.spare(*spare);
                    self.line(format!("heff_free_spare({name}, {});", spare.size));
                }
                Action::SetSpare(joined, own) => {
                    let (joined, own) = (self.spare(*joined), own.map_or("0".into(), |own| self.spare(own)));
                    self.line(format!("{joined} = {own};"));
                }
                Action::Step(index, manner) => self.step(&self.function[block].steps[*index], manner),
                Action::Check(cleanup) => self.leave_if("HEFF_FAILING", block, cleanup),
                Action::CheckStack(cleanup) => self.leave_if("heff_overflows()", block, cleanup),
                Action::Tick(count, cleanup) => self.leave_if(&format!("heff_runs_out({count})"), block, cleanup),
            }
        }
    }

    fn leave_if(&mut self, condition: &str, block: BlockId, cleanup: &[Action]) {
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

    fn take_apart(&mut self, cell: &str, size: usize, dropped: &[usize], spare: Option<Spare>) {
        dropped.iter().for_each(|index| self.line(format!("heff_drop(HEFF_FIELD({cell}, {index}));")));
        match spare.map(|spare| self.spare(spare)) {
            Some(spare) => self.line(format!("{spare} = {cell};")),
            None => self.line(format!("heff_free({cell}, {size});")),
        }
    }

    /// Gives the block to write next, if one follows with no label.
    fn end(&mut self, block: BlockId) -> Option<BlockId> {
        match &self.function[block].end {
            End::Jump(target, arguments) => {
                self.pass(*target, arguments);
                if self.graph.predecessors[target.index()].len() == 1 {
                    return Some(*target);
                }
                self.go_to(*target);
            }
            End::Switch { subject, arms, default } => return self.switch(subject, arms, *default),
            End::Call { function, arguments, exits } => return self.call(block, *function, arguments, exits),
            End::TailCall(function, arguments) => {
                let call = self.call_expression(*function, arguments);
                self.line(format!("return {call};"));
            }
            End::TailApply(operands) => {
                let call = self.apply(operands);
                self.line(format!("return {call};"));
            }
            End::Return { exit, values } => self.give(*exit as usize, values),
            End::Unreachable => self.line("__builtin_unreachable();"),
        }
        None
    }

    /// Sets a block's parameters, all at once.
    fn pass(&mut self, target: BlockId, arguments: &[Atom]) {
        let parameters = &self.function[target].parameters;
        let mut delayed = vec![];
        for (position, (&parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            if *argument == Atom::Variable(parameter) {
                continue;
            }
            let storage = self.layout.variables[parameter.index()];
            let (name, value) = (self.variable(parameter), self.atom(argument, storage));
            if arguments[position..].contains(&Atom::Variable(parameter)) {
                let temporary = self.local("next", c_type(storage));
                self.line(format!("{temporary} = {value};"));
                delayed.push(format!("{name} = {temporary};"));
            } else {
                self.line(format!("{name} = {value};"));
            }
        }
        delayed.into_iter().for_each(|line| self.line(line));
    }

    fn switch(&mut self, subject: &Atom, arms: &[(Test, BlockId)], default: Option<BlockId>) -> Option<BlockId> {
        let subject = self.value(subject);
        let (tested, last) = match (default, arms.split_last()) {
            (Some(default), _) => (arms, default),
            (None, Some((last, tested))) => (tested, last.1),
            (None, None) => {
                self.line("__builtin_unreachable();");
                return None;
            }
        };
        match tested {
            [] => Some(last),
            [(test, first)] => {
                // The lighter branch is nested, so that a chain of tests stays flat.
                let holds = self.weights[first.index()] <= self.weights[last.index()];
                let (inner, outer) = if holds { (*first, last) } else { (last, *first) };
                self.braces(format!("if ({})", condition(&subject, test, holds, &self.analysis.packing)), |writer| {
                    writer.blocks(inner)
                });
                Some(outer)
            }
            [(test, _), ..] => {
                self.braces(format!("switch ({})", discriminant(&subject, test, &self.analysis.packing)), |writer| {
                    for (test, block) in tested {
                        writer.case(format!("case {}:", case_label(test)), *block);
                    }
                    writer.case("default:".into(), last);
                });
                None
            }
        }
    }

    fn case(&mut self, label: String, block: BlockId) {
        self.depth -= 1;
        self.line(label);
        self.depth += 1;
        self.blocks(block);
    }

    fn call_expression(&mut self, callee: FunctionId, arguments: &[Atom]) -> String {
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

    fn call(&mut self, block: BlockId, callee: FunctionId, arguments: &[Atom], exits: &[BlockId]) -> Option<BlockId> {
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

    fn give(&mut self, exit: usize, values: &[Atom]) {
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
