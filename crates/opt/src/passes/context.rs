//! Makes a loop of a function's call of itself inside a constructor, as in `f x :: map f xs`, or after `^`.
//!
//! What stands around the call is carried along: the cells so far, whose last has a field still to be filled, or the
//! text so far. The first turn has none, so it stays as it was, and a copy of the body runs the later turns.

use heff_ir::flat::{Atom, Block, BlockId, End, Function, FunctionId, Operation, Step, Variable};
use heff_ir::{FamilyKind, Literal, Tag};

use super::append;
use super::joining::APPEND;
use super::simplify::simplify;

#[derive(Clone, PartialEq)]
enum Context {
    /// This field of a cell with this tag.
    Cell(Tag, u32),
    Text,
}

/// The context of a call, given the block that gets its result: that result is used once, on the way to the return.
fn context_of(block: &Block) -> Option<Context> {
    let (&[mut inner], End::Return { values, .. }) = (&block.parameters[..], &block.end) else { return None };
    let (mut context, mut used) = (None, vec![]);
    for step in &block.steps {
        let mut positions = (0..).zip(&step.operands).filter(|(_, atom)| atom.variable() == Some(inner));
        let uses_older = step.operands.iter().filter_map(Atom::variable).any(|variable| used.contains(&variable));
        let found = match (&step.operation, positions.next(), positions.next()) {
            _ if uses_older => return None,
            (Operation::Make(_) | Operation::Field(..) | Operation::Closure(_), None, _) => continue,
            (Operation::Make(tag), Some((index, _)), None) if context != Some(Context::Text) => {
                Context::Cell(tag.clone(), index)
            }
            (operation, Some((1, _)), None)
                if *operation == APPEND && context.as_ref().is_none_or(|context| *context == Context::Text) =>
            {
                Context::Text
            }
            _ => return None,
        };
        context.get_or_insert(found);
        used.push(std::mem::replace(&mut inner, step.result));
    }
    context.filter(|_| *values == [Atom::Variable(inner)])
}

pub fn loop_under_constructors(id: FunctionId, function: &mut Function) {
    let after_own_call = |block: &Block| {
        if let End::Call { function: callee, exits, .. } = &block.end {
            exits.first().copied().filter(|_| *callee == id)
        } else {
            None
        }
    };
    let contexts: Vec<_> =
        function.blocks.iter().filter_map(after_own_call).map(|after| context_of(&function[after])).collect();
    // For other data it pays only if no recursion is left.
    let is_wanted = |context: &&Context| {
        !matches!(context, Context::Cell(tag, _) if tag.family.kind != FamilyKind::List)
            || contexts.iter().all(|other| other.as_ref() == Some(context))
    };
    let Some(context) = contexts.iter().flatten().find(is_wanted).cloned().filter(|_| function.exits == [1]) else {
        return;
    };

    let copy = function.clone();
    let header = append(function, &copy);
    let [whole, last] = ["whole", "last"].map(|name| function.new_variable(name));
    function[header].parameters.extend([whole, last]);
    let blocks = (0..function.blocks.len() as u32).map(BlockId);
    let mut rewriter = Rewriter { function, context, header, whole, last };
    for block in blocks {
        let after = after_own_call(&rewriter.function[block]);
        match after.filter(|&after| context_of(&rewriter.function[after]).as_ref() == Some(&rewriter.context)) {
            Some(after) => rewriter.go_round(block, after),
            None if block >= header => rewriter.finish(block),
            None => {}
        }
    }
    simplify(function);
}

struct Rewriter<'f> {
    function: &'f mut Function,
    context: Context,
    /// The first block of the later turns.
    header: BlockId,
    /// The first cell, or the text so far.
    whole: Variable,
    /// The cell with the field to fill.
    last: Variable,
}

impl Rewriter<'_> {
    fn emit(&mut self, block: BlockId, operation: Operation, operands: Vec<Atom>) -> Atom {
        let (result, place) = (self.function.new_variable(""), self.function[block].place);
        self.function[block].steps.push(Step { result, operation, operands, place });
        Atom::Variable(result)
    }

    /// Puts a value in the context that a block has, and gives the whole.
    fn plug(&mut self, block: BlockId, value: Atom) -> Atom {
        match self.context.clone() {
            _ if block < self.header => value,
            Context::Text => self.emit(block, APPEND, vec![Atom::Variable(self.whole), value]),
            Context::Cell(tag, index) => {
                self.emit(block, Operation::Fill(tag, index), vec![Atom::Variable(self.last), value]);
                Atom::Variable(self.whole)
            }
        }
    }

    /// Builds the context before the call, and makes the call a jump.
    fn go_round(&mut self, block: BlockId, after: BlockId) {
        let arguments = self.function[block].end.operands().to_vec();
        let (result, steps) = (self.function[after].parameters[0], std::mem::take(&mut self.function[after].steps));
        let outermost = std::mem::replace(&mut self.function[after].end, End::Unreachable).operands()[0].clone();
        let (appends, mut steps): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| step.operation == APPEND);
        let mut innermost = Atom::Literal(Literal::Erased);
        for step in &mut steps {
            if let Some(hole) = step.operands.iter_mut().find(|atom| atom.variable() == Some(result)) {
                (*hole, innermost) = (Atom::Literal(Literal::Erased), Atom::Variable(step.result));
            }
        }
        self.function[block].steps.extend(steps);
        let mut texts = appends.into_iter().rev().map(|step| step.operands[0].clone());
        let whole = self.plug(block, texts.next().unwrap_or(outermost));
        let whole = texts.fold(whole, |whole, text| self.emit(block, APPEND, vec![whole, text]));
        self.function[block].end = End::Jump(self.header, [arguments, vec![whole, innermost]].concat());
    }

    /// Makes a block that ends the function put its result in the context.
    fn finish(&mut self, mut block: BlockId) {
        let operands = self.function[block].end.operands().to_vec();
        let value = match self.function[block].end {
            End::Return { .. } => operands[0].clone(),
            End::TailApply(_) => self.emit(block, Operation::Apply, operands),
            End::TailCall(function, _) => {
                let result = self.function.new_variable("");
                let after = self.function.new_block(vec![result]);
                self.function[std::mem::replace(&mut block, after)].end =
                    End::Call { function, arguments: operands, exits: vec![after] };
                Atom::Variable(result)
            }
            _ => return,
        };
        self.function[block].end = End::Return { exit: 0, values: vec![self.plug(block, value)] };
    }
}
