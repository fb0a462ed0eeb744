//! The statements of one function.

mod arrays;
mod body;

use heff_ir::flat::{Atom, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use heff_ir::term::Test;
use heff_ir::{FamilyKind, Place, Simple};
use rustc_hash::{FxHashMap, FxHashSet};

use self::body::Body;
use crate::expression::{Expression, applied, texts};
use crate::names::{self, Namer};
use crate::structure::{self, Node};
use crate::unit::{Unit, result_slot};
use crate::{Script, flow, ownership, primitive};

/// How long an expression may be, and still be written where its one use is.
const INLINE_LENGTH: usize = 60;
/// How many blocks the longest arm of a choice may have, and still be written in an `else`.
const ELSE_WEIGHT: usize = 6;

struct Writer<'u, 'a, 'p> {
    unit: &'u mut Unit<'a, 'p>,
    id: FunctionId,
    function: &'a Function,
    nodes: &'u [Node],
    body: Body,
    namer: Namer,
    names: Vec<Option<String>>,
    uses: Vec<u32>,
    /// The values that wait to be written at their one use.
    inlined: FxHashMap<Variable, Expression>,
    /// For the result of a step that reads an array, the name that its part was given before the loop.
    unpacked: FxHashMap<Variable, String>,
    /// The heads of the loops around this point.
    loops: Vec<BlockId>,
    place: Place,
}

/// One way to go on from a choice.
struct Arm {
    condition: Expression,
    /// What a `switch` would compare with.
    case: String,
    block: BlockId,
}

pub fn write(unit: &mut Unit, id: FunctionId, script: &mut Script) {
    let function = &unit.input.code.functions[id.index()];
    let mut uses = vec![0; function.variables.len()];
    let operands = function.blocks.iter().flat_map(|block| block.operands());
    let repeated = function.steps().flat_map(arrays::repeated);
    operands.filter_map(Atom::variable).chain(repeated).for_each(|variable| uses[variable.index()] += 1);
    let mut writer = Writer {
        unit,
        id,
        function,
        nodes: &structure::arrange(function),
        body: Body::default(),
        namer: Namer::default(),
        names: vec![None; uses.len()],
        uses,
        inlined: FxHashMap::default(),
        unpacked: FxHashMap::default(),
        loops: vec![],
        place: function.blocks[0].place,
    };
    let parameters: Vec<_> = function.parameters().iter().map(|&parameter| writer.name(parameter)).collect();
    writer.sequence(BlockId(0), None);
    let star = if writer.unit.calls.manners[id.index()].is_generator { "*" } else { "" };
    let head = format!("function{star} {}({}) {{", writer.unit.functions[id.index()], parameters.join(", "));
    script.placed(&head, function.blocks[0].place);
    writer.body.write(script);
    script.lines("}\n");
}

impl Writer<'_, '_, '_> {
    fn name(&mut self, variable: Variable) -> String {
        let fresh = || self.namer.local(&self.function.variables[variable.index()]);
        self.names[variable.index()].get_or_insert_with(fresh).clone()
    }

    fn line(&mut self, text: String) {
        self.body.line(text, self.place);
    }

    fn define(&mut self, keyword: &'static str, variable: Variable, value: Option<String>) {
        let name = self.name(variable);
        self.body.define(keyword, variable, name, value, self.place);
    }

    fn is_used(&self, variable: Variable) -> bool {
        self.uses[variable.index()] > 0
    }

    fn atom(&mut self, atom: &Atom) -> Expression {
        let Atom::Variable(variable) = *atom else { return self.unit.constant(atom) };
        self.inlined.remove(&variable).unwrap_or_else(|| {
            self.body.mention(variable);
            Expression { reads: vec![variable], ..Expression::tight(self.name(variable)) }
        })
    }

    fn atoms(&mut self, atoms: &[Atom]) -> Vec<Expression> {
        atoms.iter().map(|atom| self.atom(atom)).collect()
    }

    /// Writes a block and all that it dominates. Control that runs off the end arrives at `next`.
    ///
    /// Whatever comes last is written by going round, and at the same depth, so a long function does not nest.
    fn sequence(&mut self, first: BlockId, next: Option<BlockId>) {
        let mut current = Some(first);
        while let Some(block) = current {
            let node = &self.nodes[block.index()];
            current = if node.is_loop {
                self.followed(&node.after_loop, next, |this, _| {
                    this.unpack_arrays(block);
                    this.body.open_loop(block, this.place);
                    this.loops.push(block);
                    if let Some(rest) = this.block(block, Some(block)) {
                        this.sequence(rest, Some(block));
                    }
                    this.loops.pop();
                    this.body.close();
                    None
                })
            } else {
                self.block(block, next)
            };
        }
    }

    /// Writes `inner` and then each follower but the last, which it gives. Here and below, a block that is given is
    /// still to be written.
    fn followed(
        &mut self,
        followers: &[BlockId],
        next: Option<BlockId>,
        inner: impl FnOnce(&mut Self, Option<BlockId>) -> Option<BlockId>,
    ) -> Option<BlockId> {
        let Some(&first) = followers.first() else { return inner(self, next) };
        for &follower in followers.iter().rev() {
            for &parameter in &self.function[follower].parameters {
                if self.is_used(parameter) {
                    self.define("let", parameter, None);
                }
            }
            self.body.open_block(follower);
        }
        let mut rest = inner(self, Some(first));
        for &follower in followers {
            if let Some(rest) = rest {
                self.sequence(rest, Some(follower));
            }
            self.body.close();
            rest = Some(follower);
        }
        rest
    }

    fn block(&mut self, id: BlockId, next: Option<BlockId>) -> Option<BlockId> {
        let block = &self.function[id];
        // A subject that is tested more than once needs a name.
        let is_tested_often = match &block.end {
            End::Switch { arms, default, .. } => arms.len() + usize::from(default.is_some()) > 2,
            _ => false,
        };
        let mut used_here: Vec<_> = block.steps.iter().flat_map(|step| &step.operands).collect();
        used_here.extend(block.end.operands().iter().filter(|_| !is_tested_often));
        let used_here: FxHashSet<_> = used_here.into_iter().filter_map(Atom::variable).collect();
        // An engine makes nested literals slowly, until it has optimised the code.
        let is_literal = |step: &Step| matches!(step.operation, Operation::Make(_) | Operation::Closure(_));
        let literals = block.steps.iter().filter(|step| is_literal(step));
        let in_literals: FxHashSet<_> = literals.flat_map(|step| &step.operands).filter_map(Atom::variable).collect();
        // An update in place changes an array's length.
        let last_update = block.steps.iter().rposition(ownership::is_update);
        for (index, step) in block.steps.iter().enumerate() {
            let is_length = flow::simple(step) == Some(Simple::ArrayLength);
            let needs_name =
                (is_length && Some(index) < last_update) || (is_literal(step) && in_literals.contains(&step.result));
            self.step(step, used_here.contains(&step.result) && !needs_name);
        }
        self.place = block.place;
        self.followed(&self.nodes[id.index()].after_end, next, |this, next| this.end(id, next))
    }

    fn step(&mut self, step: &Step, may_wait_for_use: bool) {
        self.place = step.place;
        let mut operands = self.atoms(&step.operands);
        if ownership::is_update(step) {
            self.hand_over(&step.operands[0], &mut operands[0]);
        }
        if self.store(step, &operands) {
            return;
        }
        let mut value = if self.unit.counters.is_plain(self.id, step) {
            primitive::infix(if flow::simple(step) == Some(Simple::IntAdd) { "+" } else { "-" }, &operands)
        } else {
            self.read(step, &operands).unwrap_or_else(|| self.unit.expression(&step.operation, &operands))
        };
        let is_movable = match step.operation {
            Operation::Primitive(own) => primitive::is_movable(own),
            Operation::Make(_) | Operation::Field(..) | Operation::Closure(_) => true,
            _ => false,
        };
        if is_movable && may_wait_for_use && self.uses[step.result.index()] == 1 && value.text.len() <= INLINE_LENGTH {
            value.reads = operands.into_iter().flat_map(|operand| operand.reads).collect();
            self.inlined.insert(step.result, value);
        } else {
            self.receive(Some(step.result), value.text, self.unit.applies_wait(&step.operation));
        }
    }

    fn receive(&mut self, variable: Option<Variable>, value: String, may_be_pending: bool) {
        match variable.filter(|&variable| self.is_used(variable)) {
            Some(variable) if may_be_pending => {
                self.define("let", variable, Some(value));
                let name = self.name(variable);
                self.line(format!("if ({name} instanceof Pending) {name} = yield {name};"));
            }
            Some(variable) => self.define("const", variable, Some(value)),
            None if may_be_pending => {
                let name = self.namer.local("");
                self.line(format!("const {name} = {value};"));
                self.line(format!("if ({name} instanceof Pending) yield {name};"));
            }
            None if value.starts_with('{') => self.line(format!("({value});")),
            None => self.line(value + ";"),
        }
    }

    fn end(&mut self, from: BlockId, next: Option<BlockId>) -> Option<BlockId> {
        let end = &self.function[from].end;
        let mut operands = self.atoms(end.operands());
        for (position, (atom, value)) in end.operands().iter().zip(&mut operands).enumerate() {
            let receiver = flow::receiver(self.unit.input.code, self.id, end, position);
            if receiver.is_some_and(|receiver| self.unit.ownership.trusted.contains(&receiver)) {
                self.hand_over(atom, value);
            }
        }
        match end {
            End::Jump(target, _) => return self.go(from, *target, operands, next),
            End::Switch { arms, default, .. } => return self.switch(from, &operands[0], arms, *default, next),
            End::Call { function, exits, .. } => return self.call(from, *function, &operands, exits, next),
            End::TailCall(callee, _) => {
                self.line(format!("return {};", self.unit.open_call(*callee, &texts(&operands))))
            }
            End::TailApply(_) => self.line(format!("return {};", applied(["tailCall", "tailCallAll"], &operands))),
            End::Return { exit, .. } => {
                let number = (self.function.exits.len() > 1).then(|| (0, exit.to_string()));
                for (slot, value) in number.into_iter().chain(texts(&operands).into_iter().enumerate().skip(1)) {
                    let slot = self.slot(slot);
                    self.line(format!("{slot} = {value};"));
                }
                self.line(operands.first().map_or("return;".into(), |first| format!("return {};", first.text)));
            }
            End::Unreachable => {}
        }
        None
    }

    fn slot(&mut self, slot: usize) -> String {
        self.unit.result_slots = self.unit.result_slots.max(slot + 1);
        result_slot(slot)
    }

    fn go(&mut self, from: BlockId, to: BlockId, values: Vec<Expression>, next: Option<BlockId>) -> Option<BlockId> {
        let node = &self.nodes[to.index()];
        let closes_loop = node.rank <= self.nodes[from.index()].rank;
        let parameters = self.function[to].parameters.iter().copied();
        let moves: Vec<_> = parameters.zip(values).filter(|(parameter, _)| self.is_used(*parameter)).collect();
        if !closes_loop && !node.follows {
            for (parameter, value) in moves {
                self.define(if node.is_loop { "let" } else { "const" }, parameter, Some(value.text));
            }
            return Some(to);
        }
        self.assign(moves);
        if next != Some(to) {
            let label = if closes_loop && self.loops.last() == Some(&to) {
                String::new()
            } else {
                self.body.label(to, closes_loop)
            };
            self.line(format!("{}{label};", if closes_loop { "continue" } else { "break" }));
        }
        None
    }

    /// Assigns as if all at once.
    fn assign(&mut self, mut moves: Vec<(Variable, Expression)>) {
        moves.retain(|(target, value)| self.name(*target) != value.text);
        while !moves.is_empty() {
            let is_free = |index: &usize| {
                moves
                    .iter()
                    .enumerate()
                    .all(|(other, (_, value))| other == *index || !value.reads.contains(&moves[*index].0))
            };
            if let Some(index) = (0..moves.len()).find(is_free) {
                let (target, value) = moves.remove(index);
                let name = self.name(target);
                self.line(format!("{name} = {};", value.text));
            } else if let Some((_, value)) = moves.iter_mut().find(|(_, value)| !value.reads.is_empty()) {
                let name = self.namer.local("next");
                let saved = std::mem::replace(value, Expression::tight(name.clone()));
                self.line(format!("const {name} = {};", saved.text));
            }
        }
    }

    fn call(
        &mut self,
        from: BlockId,
        callee: FunctionId,
        arguments: &[Expression],
        exits: &[BlockId],
        next: Option<BlockId>,
    ) -> Option<BlockId> {
        let manner = self.unit.calls.manners[callee.index()];
        let call = self.unit.call(callee, &texts(arguments));
        let (call, may_be_pending) =
            if manner.is_generator { (format!("yield {call}"), false) } else { (call, manner.may_wait) };
        if let [only] = *exits
            && !self.nodes[only.index()].follows
            && self.function[only].parameters.len() <= 1
        {
            self.receive(self.function[only].parameters.first().copied(), call, may_be_pending);
            return Some(only);
        }
        let name = self.namer.local("answer");
        self.line(format!("{} {name} = {call};", if may_be_pending { "let" } else { "const" }));
        if may_be_pending {
            self.line(format!("if ({name} instanceof Pending) {name} = yield {name};"));
        }
        let taken = self.slot(0);
        let arm = |(number, &block)| Arm {
            condition: primitive::comparison(
                "===",
                "!==",
                &[taken.clone(), format!("{number}")].map(Expression::tight),
            ),
            case: format!("{number}"),
            block,
        };
        let arms = exits.iter().enumerate().map(arm).collect();
        self.choose(from, &taken, arms, None, Some(&name), next)
    }

    fn switch(
        &mut self,
        from: BlockId,
        subject: &Expression,
        tests: &[(Test, BlockId)],
        default: Option<BlockId>,
        next: Option<BlockId>,
    ) -> Option<BlockId> {
        let mut key = subject.text.clone();
        let mut arm = |(test, block): &(Test, BlockId)| {
            let equals = |left: String, right: &str| {
                primitive::comparison("===", "!==", &[left, right.into()].map(Expression::tight))
            };
            let (condition, case) = match test {
                Test::Int(value) => (equals(subject.operand(), &value.to_string()), value.to_string()),
                Test::Tag(tag) if tag.family.kind == FamilyKind::Bool => {
                    (if tag.index == 1 { subject.clone() } else { subject.negated() }, self.unit.tag(tag))
                }
                Test::Tag(tag) => {
                    key = subject.receiver() + ".$";
                    let (case, other) = (names::quote(&tag.variant().name), tag.sibling(u32::from(tag.index == 0)));
                    if tag.arity() == 0 {
                        (equals(subject.operand(), &self.unit.tag(tag)), case)
                    } else if tag.family.variants.len() == 2 && other.arity() == 0 {
                        (equals(subject.operand(), &self.unit.tag(&other)).negated(), case)
                    } else {
                        (equals(key.clone(), &case), case)
                    }
                }
            };
            Arm { condition, case, block: *block }
        };
        let mut arms: Vec<_> = tests.iter().map(&mut arm).collect();
        // Where the arms cover everything, the last needs no test. So a cell that has no `$` is never asked for it.
        let is_whole = matches!(tests, [(Test::Tag(tag), _), ..] if tag.family.variants.len() == tests.len());
        let default = default.filter(|_| !is_whole).or_else(|| arms.pop_if(|_| tests.len() == 1).map(|arm| arm.block));
        self.choose(from, &key, arms, default, None, next)
    }

    /// The heaviest arm is written last and outside the others, each of which then ends in a jump.
    fn choose(
        &mut self,
        from: BlockId,
        key: &str,
        mut arms: Vec<Arm>,
        default: Option<BlockId>,
        answer: Option<&str>,
        next: Option<BlockId>,
    ) -> Option<BlockId> {
        let nodes = self.nodes;
        let weight = |block: BlockId| if nodes[block.index()].follows { 0 } else { nodes[block.index()].weight };
        let last = match (default, &mut arms[..]) {
            (Some(default), [only]) if weight(only.block) > weight(default) => {
                only.condition = only.condition.negated();
                std::mem::replace(&mut only.block, default)
            }
            (Some(default), _) => default,
            (None, _) => arms.remove((0..arms.len()).max_by_key(|&index| weight(arms[index].block))?).block,
        };
        let place = self.place;
        if let [only] = &arms[..] {
            let is_joined = next.is_some_and(|next| self.loops.last() != Some(&next));
            let has_else = is_joined && weight(last) <= ELSE_WEIGHT;
            self.body.open_if(only.condition.clone(), place);
            self.arm(from, only.block, answer, next.filter(|_| has_else));
            if has_else {
                self.body.otherwise();
                self.arm(from, last, answer, next);
                self.body.close();
                return None;
            }
            self.body.close();
        } else if !arms.is_empty() {
            self.body.open(format!("switch ({key}) {{"), place);
            for arm in &arms {
                self.body.open(format!("case {}: {{", arm.case), place);
                self.arm(from, arm.block, answer, None);
                self.body.close();
            }
            self.body.close();
        }
        self.place = place;
        self.enter(from, last, answer, next)
    }

    fn arm(&mut self, from: BlockId, to: BlockId, answer: Option<&str>, next: Option<BlockId>) {
        if let Some(rest) = self.enter(from, to, answer, next) {
            self.sequence(rest, next);
        }
    }

    /// Goes to an arm. After a call, its values are the answer and the slots.
    fn enter(&mut self, from: BlockId, to: BlockId, answer: Option<&str>, next: Option<BlockId>) -> Option<BlockId> {
        let count = self.function[to].parameters.len();
        let value = |index| if index == 0 { answer.unwrap_or_default().into() } else { self.slot(index) };
        let values = (0..count).map(value).map(Expression::tight).collect();
        self.go(from, to, values, next)
    }
}
