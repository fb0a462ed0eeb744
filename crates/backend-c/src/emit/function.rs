//! One function as C: its variables, control flow and counting.
//!
//! A block with one predecessor is written where it is reached. The others have labels. No local has its address
//! taken, or the C compiler could not make tail calls.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use heff_ir::Literal;
use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Variable};
use heff_ir::term::Test;

use super::call::signature;
use super::fast::Point;
use super::names::identifier;
use super::number::{c_type, convert, fixed_literal, float_literal};
use super::statics::Statics;
use super::test::{case_label, condition, discriminant};
use crate::Analysis;
use crate::count::{self, Action, Counted, Spare};
use crate::hot::{self, Region};
use crate::liveness::Graph;
use crate::storage::{Layout, Storage};
use crate::usage::Usage;

/// Branches that would be nested deeper go to labels.
const DEEPEST: usize = 12;

pub struct Writer<'a, 'b> {
    pub statics: &'b mut Statics<'a>,
    pub analysis: &'a Analysis,
    pub layout: &'a Layout,
    pub function: &'a Function,
    graph: &'b Graph,
    pub counted: &'b [Counted],
    /// For each block, how much is written where it is reached.
    pub weights: Vec<usize>,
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
    pub variables: Vec<Option<String>>,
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

    pub fn new_name(&mut self, hint: &str) -> String {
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
    pub fn blocks(&mut self, first: BlockId) {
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

    pub fn actions(&mut self, block: BlockId, actions: &[Action]) {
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
}
