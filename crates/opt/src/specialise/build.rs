//! Static values that are needed at run time after all, and top-level values.

use std::rc::Rc;
use std::sync::Arc;

use heff_ir::flat::{Atom, Constant, End, FunctionId, GlobalId, Operation};
use heff_ir::term::{Global, Outcome};
use heff_ir::{Family, FamilyKind, Literal, Tag, Variant};

use super::attempt::Attempt;
use super::defer::Remedy;
use super::guess::stamp;
use super::shape::{Purpose, Shape, Token};
use super::value::{History, Kind, Static, Value, Values};
use super::{Progress, Use, holes};

impl<'a> Attempt<'_, 'a> {
    pub fn build_all(&mut self, values: &[Value<'a>]) -> Vec<Atom> {
        values.iter().map(|value| self.build(value)).collect()
    }

    /// A value as it is at run time. It is built at most once on any path.
    pub fn build(&mut self, value: &Value<'a>) -> Atom {
        let known = match value {
            Value::Atom(atom) => return atom.clone(),
            Value::Global(global) => return self.whole_global(*global),
            Value::Continuation(number) => {
                let nothing = self.capture(*number);
                return self.build(&nothing);
            }
            Value::Static(known) => known,
        };
        let closed = known.is_closed.then(|| self.whole.heap.intern(known));
        if let Some(atom) = closed
            .and_then(|number| self.whole.built.get(&number).or_else(|| self.available(self.built.get(&number)?)))
            .or(self.available(&known.uses.borrow()).filter(|_| known.kind != Kind::Deferred))
        {
            return atom.clone();
        }
        let atom = match known.kind {
            Kind::Data(tag) => {
                let mut fields = self.build_all(&known.parts);
                if let Some(number) = closed.filter(|_| value.is_handler()) {
                    fields[0] = Atom::Literal(Literal::Int(stamp(number).into()));
                }
                self.cell(tag, fields)
            }
            Kind::Closure(_) | Kind::Partial => self.closure(known),
            Kind::Repeatable => self.made(known),
            Kind::Deferred => {
                self.regret(known, Remedy::Eager);
                return Atom::Literal(Literal::Erased);
            }
        };
        match closed {
            Some(number) if atom.variable().is_none() => _ = self.whole.built.insert(number, atom.clone()),
            Some(number) => self.built.entry(number).or_default().push((self.block, atom.clone())),
            None if known.parts.is_empty() => {}
            None => known.uses.borrow_mut().push((self.block, atom.clone())),
        }
        atom
    }

    pub fn cell(&mut self, tag: &Tag, fields: Vec<Atom>) -> Atom {
        if fields.is_empty() {
            Atom::Tag(tag.clone())
        } else if fields.iter().all(|field| field.variable().is_none()) {
            self.whole.constant(Constant::Cell(tag.clone(), fields))
        } else {
            self.emit(Operation::Make(tag.clone()), fields, "")
        }
    }

    /// The closure's code is a copy for the shape of what it captures, so it holds only the holes.
    fn closure(&mut self, known: &Rc<Static<'a>>) -> Atom {
        let (mut function, mut applied) = (known, 0);
        while let (Kind::Partial, Some(Value::Static(inner))) = (function.kind, function.parts.first()) {
            (applied, function) = (applied + function.parts.len() - 1, inner);
        }
        let Kind::Closure(code) = function.kind else { unreachable!("only a closure is applied in part") };
        let mut shape = Shape::new(Purpose::Closure);
        shape.add(&mut self.whole.heap, &Value::Static(known.clone()));
        let key = |shape: &Shape<'a>| {
            (
                Use::Entry,
                shape.tokens.iter().copied().chain((applied..code.parameters.len()).map(|_| Token::Hole)).collect(),
            )
        };
        if let Some(bound) = self.runaway(&key(&shape), code) {
            shape = Shape::new(Purpose::Closure);
            self.add_function_within(&mut shape, known, &bound);
        }
        let entry = self.whole.instance(key(&shape), code, Some(self.id));
        self.close(entry, &shape)
    }

    /// Makes a computation that is needed as a value, by calling a closure that does so.
    fn made(&mut self, repeatable: &Rc<Static<'a>>) -> Atom {
        let mut shape = Shape::new(Purpose::Closure);
        shape.add(&mut self.whole.heap, &Value::Static(repeatable.clone()));
        let code = self.instance().code;
        let maker =
            self.whole.instance((Use::Maker, [&shape.tokens[..], &[Token::Hole]].concat().into()), code, Some(self.id));
        let closure = self.close(maker, &shape);
        self.emit(Operation::Apply, vec![closure, Atom::Literal(Literal::Erased)], "")
    }

    fn close(&mut self, entry: FunctionId, shape: &Shape<'a>) -> Atom {
        let captures = self.build_all(&shape.holes);
        if captures.is_empty() {
            self.whole.constant(Constant::Closure(entry))
        } else {
            self.emit(Operation::Closure(entry), captures, "")
        }
    }

    /// Adds a function whose code is kept, but of whose parts only those in `bound` are.
    pub fn add_function_within(&mut self, shape: &mut Shape<'a>, function: &Rc<Static<'a>>, bound: &[Token<'a>]) {
        let mut is_function = function.kind == Kind::Partial;
        shape.node(function, |shape, part| match part {
            Value::Static(inner) if std::mem::take(&mut is_function) => self.add_function_within(shape, inner, bound),
            _ => _ = self.add_within(shape, part, bound),
        });
    }

    /// Keeps a value only if it is closed and `bound` has it, and says whether it did.
    pub fn add_within(&mut self, shape: &mut Shape<'a>, value: &Value<'a>, bound: &[Token<'a>]) -> bool {
        let token = value
            .is_closed()
            .then(|| self.whole.heap.closed_token(value))
            .filter(|token| *token == Token::Erased || bound.contains(token));
        match token {
            Some(token) => shape.tokens.push(token),
            None => shape.add_hole(value),
        }
        token.is_some()
    }

    /// What a mention of a top-level definition stands for.
    pub fn global(&mut self, global: Global) -> Value<'a> {
        let code = self.whole.preparer.get(global).code;
        if code.parameters.is_empty() && code.definition.result == Outcome::Computation {
            Value::Global(global)
        } else {
            self.fetch(global)
        }
    }

    pub fn global_closure(&mut self, global: Global) -> Rc<Static<'a>> {
        let code = self.whole.preparer.get(global).code;
        self.whole
            .functions
            .entry(global)
            .or_insert_with(|| self.whole.heap.make(Kind::Closure(code), Values::new(), &History::default()))
            .clone()
    }

    /// The value of a definition. Its known part is known here too, and the rest is computed once, at its first use.
    pub fn fetch(&mut self, global: Global) -> Value<'a> {
        let code = self.whole.preparer.get(global).code;
        if !code.parameters.is_empty() {
            return Value::Static(self.global_closure(global));
        }
        if let Some(value) = self.fetched.get(&global).and_then(|fetched| self.available(fetched)) {
            return value.clone();
        }
        let id = self.whole.instance((Use::Initialiser, [Token::Global(global)].into()), code, None);
        if let Progress::Running(_) = self.whole.instances[id.index()].progress {
            return Value::Atom(self.whole_global(global));
        }
        self.oldest = self.oldest.min(self.whole.instantiate(id));
        let exit = self.whole.instances[id.index()].exits.first().copied().unwrap_or(super::PLAIN_EXIT);
        let tokens = self.whole.exits[exit as usize].1.clone();
        let mut atoms = self.results(id, holes(&tokens)).into_iter();
        let value = self
            .whole
            .heap
            .rebuild(&tokens, &mut |_| Value::Atom(atoms.next().expect("each hole has a result")))
            .0
            .remove(0);
        self.fetched.entry(global).or_default().push((self.block, value.clone()));
        value
    }

    /// A definition's value with nothing known of it.
    fn whole_global(&mut self, global: Global) -> Atom {
        let code = self.whole.preparer.get(global).code;
        let id = self.whole.instance((Use::Entry, [Token::Global(global)].into()), code, None);
        let storage = self.storage(id);
        self.emit(Operation::Global(storage), vec![], &code.definition.name)
    }

    fn storage(&mut self, function: FunctionId) -> GlobalId {
        *self.whole.instances[function.index()].storage.get_or_insert_with(|| {
            self.whole.globals.push(function);
            GlobalId(self.whole.globals.len() as u32 - 1)
        })
    }

    /// What an initialiser returns: constants if it computes nothing, and otherwise the contents of a global.
    fn results(&mut self, id: FunctionId, count: usize) -> Vec<Atom> {
        let instance = &mut self.whole.instances[id.index()];
        let name = &instance.code.definition.name;
        let function = instance.function.as_mut().expect("an initialiser has nothing to refuse");
        if let [block] = &function.blocks[..]
            && let (End::Return { values, .. }, []) = (&block.end, &block.steps[..])
        {
            return values.clone();
        }
        // A global holds one value, so several are put in a cell.
        let variants = vec![Variant { name: name.clone(), fields: vec![String::new(); count] }];
        let cell = Tag {
            family: Arc::new(Family {
                name: format!("{}.{name}.parts", function.module),
                kind: FamilyKind::Data,
                recursive: false,
                variants,
            }),
            index: 0,
        };
        if function.exits != [1] {
            function.exits = vec![1];
            for position in 0..function.blocks.len() {
                let result = function.new_variable("");
                let block = &mut function.blocks[position];
                if let End::Return { values, .. } = &mut block.end {
                    let whole = if count == 0 { Atom::Literal(Literal::Erased) } else { Atom::Variable(result) };
                    let operands = std::mem::replace(values, vec![whole]);
                    block.steps.extend((count > 0).then(|| heff_ir::flat::Step {
                        result,
                        operation: Operation::Make(cell.clone()),
                        operands,
                        place: block.place,
                    }));
                }
            }
        }
        if count == 0 {
            return vec![];
        }
        let storage = self.storage(id);
        let whole = self.emit(Operation::Global(storage), vec![], name);
        if count == 1 {
            vec![whole]
        } else {
            (0..count as u32)
                .map(|index| self.emit(Operation::Field(cell.clone(), index), vec![whole.clone()], ""))
                .collect()
        }
    }
}
