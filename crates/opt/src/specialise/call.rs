//! Calls: which are inlined, which copy the others go to, and how the caller goes on from each of its exits.

use std::rc::Rc;

use heff_ir::flat::{Atom, End, FunctionId, Operation};
use heff_ir::term::Outcome;

use super::attempt::{Attempt, given};
use super::code::{LIGHT, Lambda, Role};
use super::machine::{Control, Path, Work, site_hash};
use super::shape::{Purpose, Shape, Token};
use super::value::{Environment, History, Inlined, Kind, Stack, Static, Value, Values, erased, is_continuation};
use super::{Key, Progress, Style, Use, holes};

/// Code no heavier than this is copied into each path that reaches it.
const TINY: u32 = 3;
/// In one copy, after this many calls have been inlined, only closures that have one use are.
const MOST_INLININGS: u32 = 4_000_000;
/// In a copy with more variables than this, only tiny functions are.
const MOST_VARIABLES: usize = 20_000;
/// A function stops being copied for the functions that it is given when its copies weigh this much.
const HEAVIEST_COPIES: u32 = 6_000;
const LARGEST_KEY: usize = 4_000;

/// The calls that led to a call, and its site.
pub type Site = (History, u32);

impl<'a> Attempt<'_, 'a> {
    /// The first step of a copy, which enters its own code whatever that weighs.
    pub(super) fn begin(&mut self, purpose: Use, callee: Value<'a>, arguments: Values<'a>) -> Control<'a> {
        match (purpose, callee) {
            (Use::Initialiser, Value::Global(global)) => {
                let closure = self.global_closure(global);
                self.enter(closure, arguments, History::default(), None)
            }
            (Use::Call, Value::Global(global)) if self.whole.run_once.contains(&global) => {
                let closure = self.global_closure(global);
                self.enter(closure, arguments, History::default(), None)
            }
            (Use::Probe, Value::Static(closure)) if matches!(closure.kind, Kind::Closure(code) if code.parameters.len() <= arguments.len()) => {
                self.enter(closure, arguments, History::default(), None)
            }
            (Use::Maker, callee) => Control::Apply(callee, Values::new(), History::default()),
            (Use::Call, Value::Static(closure)) => self.enter(closure, arguments, History::default(), None),
            (_, Value::Global(global)) => Control::Apply(self.fetch(global), arguments, History::default()),
            (_, callee) => Control::Apply(callee, arguments, History::default()),
        }
    }

    pub fn apply(
        &mut self,
        path: &mut Path<'a>,
        mut function: Value<'a>,
        mut arguments: Values<'a>,
        mut site: Site,
    ) -> Control<'a> {
        let closure = loop {
            function = match function {
                Value::Atom(_) => return self.unknown_call(path, &function, &arguments),
                Value::Continuation(number) if path.stack.top().is_none() => {
                    self.leave(Some(number), &arguments);
                    return Control::Stop;
                }
                Value::Continuation(number) => self.capture(number),
                Value::Global(global) => {
                    let prepared = self.whole.preparer.get(global);
                    let code = prepared.code;
                    if prepared.recursive || code.weight > LIGHT || self.whole.run_once.contains(&global) {
                        return self.call(path, function, code, arguments);
                    }
                    self.fetch(global)
                }
                Value::Static(known) => match known.kind {
                    Kind::Closure(_) => break known,
                    Kind::Data(_) => erased(),
                    Kind::Partial | Kind::Deferred | Kind::Repeatable => {
                        self.record(|recorder, copy| recorder.resume(copy, &known));
                        if known.kind.is_postponed() {
                            self.consume(&known);
                            site.0 = known.history.clone();
                        }
                        arguments.insert_many(0, known.parts[1..].iter().cloned());
                        known.parts[0].clone()
                    }
                },
            };
        };
        let Kind::Closure(code) = closure.kind else { unreachable!("the loop ends at a closure") };
        if arguments.len() < code.parameters.len() {
            arguments.insert(0, Value::Static(closure));
            return Control::Apply(
                Value::Static(self.whole.heap.make(Kind::Partial, arguments, &site.0)),
                Values::new(),
                site.0,
            );
        }
        if matches!(code.role.get(), Role::Anonymous | Role::Label)
            && code.weight > TINY
            && self.is_shared(path, closure.serial)
        {
            return self.wait(path, Some(closure), arguments);
        }
        if let Role::Global(_) = code.role.get() {
            self.note_handler(&arguments[..code.parameters.len()]);
            if let Some(branched) =
                code.handler.and_then(|handler| self.guess_handler(path, &closure, &arguments, handler))
            {
                return branched;
            }
        }
        self.invoke(path, closure, arguments, site, None)
    }

    /// Inlines or calls a closure that has all of its arguments. `arm` is the one that its first branch takes.
    pub fn invoke(
        &mut self,
        path: &mut Path<'a>,
        closure: Rc<Static<'a>>,
        arguments: Values<'a>,
        (history, site): Site,
        arm: Option<usize>,
    ) -> Control<'a> {
        let Kind::Closure(code) = closure.kind else { unreachable!("only a closure is invoked") };
        let is_local = matches!(code.role.get(), Role::Anonymous | Role::Label);
        // Most closures are used once, and then nothing is copied. Different arms of one are different code.
        if is_local && closure.serial > self.first_serial && (self.inlined.insert(closure.serial) || arm.is_some()) {
            let history = closure.history.clone();
            return self.enter(closure, arguments, history, arm);
        }
        if !self.is_worth_inlining(code, &arguments) || is_unrolling(&history, code, path.split) {
            return self.call(path, Value::Static(closure), code, arguments);
        }
        self.inlinings += 1;
        let history = history.pushed(Inlined { lambda: code.id, hash: site_hash(&history, site), split: path.split });
        self.enter(closure, arguments, history, arm)
    }

    fn is_worth_inlining(&mut self, code: &Lambda<'a>, arguments: &[Value<'a>]) -> bool {
        let is_operation = |argument: &Value| {
            argument.as_static().is_some_and(
                |known| matches!(known.kind, Kind::Data(tag) if tag.family.kind == heff_ir::FamilyKind::Operations),
            )
        };
        match code.role.get() {
            _ if self.inlinings > MOST_INLININGS => false,
            Role::Loop => false,
            Role::Global(_) if code.definition.result == Outcome::Theory => true,
            Role::Global(global) if self.whole.preparer.get(global).recursive => false,
            _ if self.function.variables.len() > MOST_VARIABLES => code.narrow_weight <= TINY,
            _ => code.weight <= LIGHT || (code.narrow_weight <= LIGHT && arguments.iter().any(is_operation)),
        }
    }

    fn enter(
        &mut self,
        closure: Rc<Static<'a>>,
        mut arguments: Values<'a>,
        history: History,
        arm: Option<usize>,
    ) -> Control<'a> {
        let Kind::Closure(code) = closure.kind else { unreachable!("only a closure is entered") };
        let scrutiny =
            code.body.scrutinised().zip(arm).map(|((level, case), arm)| (case, arm, arguments[level as usize].clone()));
        let mut environment = Environment { closure, locals: Stack::default(), history };
        for (value, name) in arguments.drain(..code.parameters.len()).zip(&code.parameters) {
            self.name(&value, name);
            environment = environment.with(value);
        }
        match scrutiny {
            Some((case, arm, subject)) => self.arm(case, arm, &subject, environment, arguments),
            None => Control::Evaluate(&code.body, environment, arguments),
        }
    }

    fn unknown_call(&mut self, path: &Path<'a>, function: &Value<'a>, arguments: &[Value<'a>]) -> Control<'a> {
        if self.instance().key.0 == Use::Probe {
            self.instance().is_costly = true;
            return Control::Stop;
        }
        let operands: Vec<_> = std::iter::once(function).chain(arguments).map(|value| self.build(value)).collect();
        if path.stack.top().is_some() {
            return Control::Apply(
                Value::Atom(self.emit(Operation::Apply, operands, "")),
                Values::new(),
                History::default(),
            );
        }
        self.whole.coarsen(self.id, Style::Open);
        self.end(End::TailApply(operands));
        Control::Stop
    }

    /// If a new copy for this key might be one of an endless series, the closed values that it may still keep.
    pub(super) fn runaway(&self, key: &Key<'a>, code: &Lambda<'a>) -> Option<Rc<[Token<'a>]>> {
        if self.whole.by_key.contains_key(key) {
            return None;
        }
        let copies = self.whole.copies.get(&code.id).copied().unwrap_or(0);
        if key.1.len() > LARGEST_KEY || self.whole.is_spent() {
            return Some([].into());
        }
        let measure = self.whole.heap.measure(&key.1);
        let ancestors =
            std::iter::successors(Some(self.id).filter(|_| copies >= 2), |id| self.whole.instances[id.index()].parent);
        let mut smaller = ancestors
            .map(|id| &self.whole.instances[id.index()])
            .filter(|ancestor| ancestor.code.id == code.id && measure.embeds(ancestor.measure));
        // Growing once is common and ends, as when one handler is used inside another of its kind.
        let nearest = smaller.next()?;
        smaller.any(|older| nearest.measure.embeds(older.measure)).then(|| nearest.key.1.clone())
    }

    fn shape_of_call(
        &mut self,
        function: &Value<'a>,
        code: &'a Lambda<'a>,
        arguments: &[Value<'a>],
        with_labels: bool,
    ) -> (Shape<'a>, usize) {
        let is_loop = match code.role.get() {
            Role::Global(global) => self.whole.preparer.get(global).recursive,
            role => role == Role::Loop,
        };
        let is_costly = self.whole.copies.get(&code.id).is_some_and(|copies| copies * code.weight > HEAVIEST_COPIES)
            && !arguments.iter().any(Value::is_handler);
        let (heap, mut shape) = (&mut self.whole.heap, Shape::new(Purpose::Call { is_loop }));
        let is_label = |part: &Value| {
            part.as_static()
                .is_some_and(|known| matches!(known.kind, Kind::Closure(code) if code.role.get() == Role::Label))
        };
        match function {
            Value::Static(closure) if with_labels && code.role.get() == Role::Loop && !closure.parts.is_empty() => {
                shape.node(closure, |shape, part| {
                    if is_label(part) { shape.add_continuation(part) } else { shape.add_part(heap, part, None) }
                });
            }
            _ => shape.add(heap, function),
        }
        let labels = shape.continuations.len();
        for (position, argument) in arguments.iter().enumerate() {
            match argument.as_static() {
                _ if is_continuation(arguments, position) => shape.add_continuation(argument),
                Some(known) if is_costly && !known.kind.is_structural() => shape.add_hole(argument),
                _ => shape.add(heap, argument),
            }
        }
        (shape, labels)
    }

    /// The shape that keeps only what `bound` has. Arguments that a new handler brings are split off.
    fn bounded_shape(
        &mut self,
        path: &mut Path<'a>,
        function: &Value<'a>,
        code: &Lambda<'a>,
        arguments: &mut Values<'a>,
        bound: &[Token<'a>],
    ) -> Shape<'a> {
        let mut is_kept =
            |argument: &Value<'a>| argument.is_closed() && bound.contains(&self.whole.heap.closed_token(argument));
        let extra = &arguments[code.parameters.len()..];
        let is_as_before =
            extra.iter().filter(|argument| argument.is_handler()).all(&mut is_kept) && arguments.len() <= bound.len();
        if !is_as_before && !code.parameters.is_empty() {
            let rest = arguments.drain(code.parameters.len()..).collect();
            self.push(path, Work::Apply, rest);
        }
        let mut shape = Shape::new(Purpose::Call { is_loop: false });
        match function {
            Value::Static(closure) if !closure.parts.is_empty() => self.add_function_within(&mut shape, closure, bound),
            _ => shape.add(&mut self.whole.heap, function),
        }
        let mut follows_handler = false;
        for argument in arguments.iter() {
            if std::mem::take(&mut follows_handler) {
                shape.add_continuation(argument);
            } else {
                follows_handler = self.add_within(&mut shape, argument, bound) && argument.is_handler();
            }
        }
        shape
    }

    /// The copy that a call goes to, and the shape that it has there.
    fn callee(
        &mut self,
        path: &mut Path<'a>,
        function: &Value<'a>,
        code: &'a Lambda<'a>,
        arguments: &mut Values<'a>,
    ) -> Option<(FunctionId, Shape<'a>)> {
        for with_labels in [true, false] {
            let (mut shape, mut labels) = self.shape_of_call(function, code, arguments, with_labels);
            if let Some(bound) = self.runaway(&(Use::Call, shape.tokens[..].into()), code) {
                (shape, labels) = (self.bounded_shape(path, function, code, arguments, &bound), 0);
            }
            let id = self.whole.instance((Use::Call, shape.tokens[..].into()), code, Some(self.id));
            let callee = &mut self.whole.instances[id.index()];
            if callee.progress == Progress::Fresh
                && callee.attempts == 0
                && with_labels
                && code.role.get() == Role::Loop
                && shape.continuations[..labels].iter().any(|label| label.as_static().is_some())
            {
                callee.labels = labels;
            }
            self.oldest = self.oldest.min(self.whole.instantiate(id));
            let callee = &self.whole.instances[id.index()];
            if callee.progress != Progress::Refused {
                return Some((id, shape));
            }
            if !callee.refused.is_empty() {
                callee
                    .refused
                    .clone()
                    .into_iter()
                    .for_each(|(position, remedy)| self.regret(&shape.nodes[position], remedy));
                return None;
            }
            // The labels were this function's own continuations, so they are closures for it too.
            for continuation in &shape.continuations[..labels] {
                if let Value::Continuation(number) = *continuation {
                    self.capture(number);
                    return None;
                }
            }
        }
        unreachable!("a copy that is given no labels refuses none")
    }

    fn call(
        &mut self,
        path: &mut Path<'a>,
        function: Value<'a>,
        code: &'a Lambda<'a>,
        mut arguments: Values<'a>,
    ) -> Control<'a> {
        if self.instance().key.0 == Use::Probe {
            arguments.insert(0, function);
            self.instance().is_costly |= path.stack.top().is_some() || !self.is_cheap(&arguments, false);
            return Control::Stop;
        }
        let Some((id, shape)) = self.callee(path, &function, code, &mut arguments) else { return Control::Stop };
        self.record(|recorder, copy| recorder.call(copy, id));
        shape.nodes.iter().filter(|node| node.kind == Kind::Deferred).for_each(|deferred| self.consume(deferred));
        let callee = &self.whole.instances[id.index()];
        let closures = shape.continuations.iter().enumerate().filter(|&(position, _)| !callee.is_symbolic(position));
        let passed: Vec<_> =
            shape.holes.iter().chain(closures.map(|(_, continuation)| continuation)).cloned().collect();
        let (exits, style, is_in_cycle) = (callee.exits.clone(), callee.style, callee.progress != Progress::Finished);
        // A call in tail position stays one only if both return alike. That matters in a cycle, or on the way to one.
        if path.stack.top().is_none() && (is_in_cycle || style == Style::Open) {
            self.whole.coarsen(self.id, style);
            if is_in_cycle {
                let own = self.instance().style;
                self.whole.coarsen(id, own);
            }
        }
        let (passed, given, from) = (self.build_all(&passed), given(&arguments), self.block);
        let continuation = |number: u32| shape.continuations[shape.continuations.len() - 1 - number as usize].clone();
        if exits.len() > 1 {
            path.split = self.whole.heap.tick();
        }
        let mut blocks = vec![];
        for exit in exits {
            let (target, tokens) = self.whole.exits[exit as usize].clone();
            let parameters: Vec<_> = (0..holes(&tokens)).map(|_| self.function.new_variable("")).collect();
            let mut results = parameters.iter();
            let (mut values, _) = self.whole.heap.rebuild(&tokens, &mut |token| match token {
                Token::Own(number) => continuation(number),
                Token::Given(position) => given[position as usize].clone(),
                _ => results.next().map_or(erased(), |&result| Value::Atom(Atom::Variable(result))),
            });
            let next = target.map_or_else(|| values.remove(0), continuation);
            let block = *blocks.push_mut(self.new_block(parameters, vec![from]));
            self.runnable.push((block, self.place, path.clone(), Control::Apply(next, values, History::default())));
        }
        self.end(End::Call { function: id, arguments: passed, exits: blocks });
        Control::Stop
    }
}

/// Whether inlining this code again looks like going round a loop that no definition shows, as through data.
fn is_unrolling(history: &History, code: &Lambda, split: u32) -> bool {
    const SHORT: u32 = 6;
    const LONGEST: u32 = 6_000;
    const MOST_ROUNDS: usize = 3;
    /// Each layer of handlers enters the same code once more, with no branch in between.
    const MOST_LAYERS: usize = 300;
    if history.len() < SHORT {
        return false;
    }
    let (mut entries, mut rounds, mut last) = (0, 0, split);
    for earlier in history.iter().filter(|earlier| earlier.lambda == code.id) {
        entries += 1;
        rounds += usize::from(std::mem::replace(&mut last, earlier.split) != earlier.split);
    }
    rounds >= MOST_ROUNDS || entries >= MOST_LAYERS || history.len() > LONGEST
}
