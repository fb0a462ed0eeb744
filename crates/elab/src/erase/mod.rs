//! Erasure: checked terms to the run-time IR. Types go, and the theory values that were inferred are rebuilt.

mod decision;
mod family;

use heff_base::Span;
use heff_ir::term::{self as ir, Local, Outcome};
use heff_ir::{Literal, Place, Tag};
use rustc_hash::FxHashMap;

pub(crate) use self::family::tag;
use crate::check::Checker;
use crate::term::{Binder, Dynamic, Meta, Sort, Term, TypeId, Variable};
use crate::value::{Elimination, Environment, Head, Spine, Value, ValueKind};

const ERASED: ir::Term = ir::Term::Literal(Literal::Erased);

struct Eraser<'a, 'q> {
    checker: &'a mut Checker<'q>,
    names: Vec<String>,
    locals: FxHashMap<Variable, Local>,
    /// The environments of the small values that are being erased, innermost last.
    environments: Vec<Environment<'q>>,
    /// The variables that nothing erased here binds.
    free: Vec<(Variable, Local)>,
    /// What to do when every guard of the current row fails.
    next_row: ir::Term,
    tags: FxHashMap<TypeId, Option<Tag>>,
    /// Where the code is, for what has no place of its own.
    span: Span,
}

pub(crate) fn definition<'q>(
    checker: &mut Checker<'q>,
    name: &str,
    span: Span,
    term: Term<'q>,
    ty: Value<'q>,
) -> ir::Definition {
    let mut eraser = Eraser::new(checker, span);
    let mut body = eraser.term(term);
    // Only a value that a type took out of its scope leaves a variable free.
    for (_, local) in std::mem::take(&mut eraser.free) {
        body = ir::Term::Let(local, Box::new(eraser.abandon(span.start)), Box::new(body));
    }
    let result = eraser.outcome(ty);
    eraser.finish(name, result, body)
}

/// A small value as a term that any check can use: erased code, applied to its free variables.
pub(crate) fn frozen<'q>(checker: &mut Checker<'q>, value: Value<'q>) -> Term<'q> {
    let name = checker.own_name();
    let mut eraser = Eraser::new(checker, name.span);
    let body = eraser.value(value);
    let (variables, parameters): (Vec<_>, Vec<_>) = eraser.free.iter().copied().unzip();
    if let (ir::Term::Local(_), &[variable]) = (&body, &variables[..]) {
        return Term::Variable(variable);
    }
    let code = eraser.finish(name.text, Outcome::Value, lambda(parameters, body));
    let erased = Dynamic::Erased(checker.queries.add_code(code), checker.slice(&variables));
    Term::Dynamic(checker.alloc(erased))
}

fn lambda(mut parameters: Vec<Local>, body: ir::Term) -> ir::Term {
    match body {
        _ if parameters.is_empty() => body,
        ir::Term::Lambda(inner) => {
            parameters.extend(inner.parameters);
            ir::Term::Lambda(Box::new(ir::Lambda { parameters, body: inner.body }))
        }
        _ => ir::Term::Lambda(Box::new(ir::Lambda { parameters, body })),
    }
}

fn bind(local: Local, value: ir::Term, body: ir::Term) -> ir::Term {
    ir::Term::Let(local, Box::new(value), Box::new(body))
}

fn branch(subject: ir::Term, then: ir::Term, otherwise: ir::Term) -> ir::Term {
    let arm = |holds, body| ir::Arm { test: ir::Test::Tag(Tag::bool(holds)), fields: vec![], body };
    ir::Term::Case(Box::new(ir::Case { subject, arms: vec![arm(true, then), arm(false, otherwise)], default: None }))
}

impl<'a, 'q> Eraser<'a, 'q> {
    fn new(checker: &'a mut Checker<'q>, span: Span) -> Self {
        Eraser {
            checker,
            names: vec![],
            locals: FxHashMap::default(),
            environments: vec![],
            free: vec![],
            next_row: ERASED,
            tags: FxHashMap::default(),
            span,
        }
    }

    fn finish(self, name: &str, result: Outcome, body: ir::Term) -> ir::Definition {
        let module = self.checker.modules[self.checker.module].source.name.clone();
        ir::Definition {
            module,
            name: name.into(),
            place: self.place(self.span.start),
            locals: self.names,
            result,
            body,
        }
    }

    fn place(&self, offset: u32) -> Place {
        Place { module: self.checker.module.0, offset }
    }

    fn temporary(&mut self, name: &str) -> Local {
        self.names.push(if name.contains('#') { String::new() } else { name.into() });
        Local(self.names.len() as u32 - 1)
    }

    fn local(&mut self, variable: Variable) -> Local {
        let local = self.temporary(self.checker.variables[variable.0 as usize].name);
        self.locals.insert(variable, local);
        local
    }

    fn abandon(&self, offset: u32) -> ir::Term {
        let module = &self.checker.modules[self.checker.module];
        let (line, column) = self.checker.queries.lines(module.id).position(offset);
        ir::Term::Abandon(format!("abandoned at {}:{line}:{column}", module.source.path).into())
    }

    fn outcome(&mut self, ty: Value<'q>) -> Outcome {
        if self.checker.sort_of(ty) == Sort::Theory {
            return Outcome::Theory;
        }
        let result =
            if matches!(self.checker.head(ty), ValueKind::Arrow(..)) { self.checker.telescope(ty).1 } else { ty };
        match *self.checker.head(result) {
            ValueKind::Folded(id, ..) if Some(id) == self.checker.known.co => Outcome::Computation,
            ValueKind::Rigid(Head::Variable(_), [.., Elimination::Apply(..)]) => Outcome::Computation,
            _ => Outcome::Value,
        }
    }

    fn apply(&self, function: ir::Term, arguments: Vec<ir::Term>, result: Outcome, offset: u32) -> ir::Term {
        match function {
            ir::Term::Literal(Literal::Erased) => ERASED,
            _ if arguments.is_empty() => function,
            ir::Term::Apply(mut inner) if inner.result == Outcome::Computation => {
                inner.arguments.extend(arguments);
                inner.result = result;
                ir::Term::Apply(inner)
            }
            _ => ir::Term::Apply(Box::new(ir::Apply { function, arguments, result, place: self.place(offset) })),
        }
    }

    fn tag(&mut self, id: TypeId, index: u32) -> Option<Tag> {
        let first = self
            .tags
            .entry(id)
            .or_insert_with(|| self.checker.declared(id).map(|declared| tag(self.checker, &declared, 0)));
        first.as_ref().map(|first| first.sibling(index))
    }

    fn make(&mut self, id: TypeId, index: u32, fields: Vec<ir::Term>) -> ir::Term {
        self.tag(id, index).map_or(ERASED, |tag| ir::Term::Make(tag, fields))
    }

    fn project(&mut self, record: ir::Term, id: TypeId, index: u32) -> ir::Term {
        self.tag(id, 0).map_or(ERASED, |tag| ir::Term::Field(Box::new(record), tag, index))
    }

    fn all(&mut self, terms: &[Term<'q>]) -> Vec<ir::Term> {
        terms.iter().map(|&term| self.term(term)).collect()
    }

    fn global(&self, id: heff_resolve::DefinitionId) -> ir::Term {
        let is_type = self.checker.queries.signature(id).is_none_or(|signature| signature.sort == Sort::Type);
        if is_type { ERASED } else { ir::Term::Global(self.checker.queries.global(id)) }
    }

    fn variable(&mut self, variable: Variable) -> ir::Term {
        let bound = self
            .environments
            .iter()
            .enumerate()
            .rev()
            .find_map(|(depth, environment)| Some((depth, environment.get(variable)?)));
        if let Some((depth, value)) = bound {
            // The value belongs to the scope outside that environment.
            let inner = self.environments.split_off(depth);
            let erased = self.value(value);
            self.environments.extend(inner);
            return erased;
        }
        if let Some(&local) = self.locals.get(&variable) {
            return ir::Term::Local(local);
        }
        if self.checker.variables[variable.0 as usize].sort == Sort::Type {
            return ERASED;
        }
        let local = self.local(variable);
        self.free.push((variable, local));
        ir::Term::Local(local)
    }

    fn term(&mut self, term: Term<'q>) -> ir::Term {
        match term {
            Term::Variable(variable) => self.variable(variable),
            Term::Global(id) => self.global(id),
            Term::Meta(meta) => self.meta(meta),
            Term::Lambda(_) => {
                let (mut body, mut parameters) = (term, vec![]);
                while let Term::Lambda(&(Binder { variable, sort, .. }, inner)) = body {
                    parameters.extend((sort != Sort::Type).then(|| self.local(variable)));
                    body = inner;
                }
                lambda(parameters, self.term(body))
            }
            Term::Apply(apply) => {
                let function = self.term(apply.function);
                let arguments = apply
                    .arguments
                    .iter()
                    .filter(|argument| argument.sort != Sort::Type)
                    .map(|argument| self.term(argument.term))
                    .collect();
                let result = apply
                    .result
                    .and_then(|ty| self.checker.meta(ty).solution)
                    .map_or(Outcome::Value, |ty| self.outcome(ty));
                self.apply(function, arguments, result, apply.offset)
            }
            Term::Let(binding) if binding.value.0 == Sort::Type => self.term(binding.body),
            Term::Let(binding) if binding.recursive => self.recursive(binding),
            Term::Let(binding) => {
                let value = self.term(binding.value.1);
                let local = self.local(binding.variable);
                bind(local, value, self.term(binding.body))
            }
            Term::Record(id, fields) => {
                let fields = fields
                    .iter()
                    .map(|&(sort, field)| if sort == Sort::Type { ERASED } else { self.term(field) })
                    .collect();
                self.make(id, 0, fields)
            }
            Term::Project(&(record, id, index)) => {
                let record = self.term(record);
                self.project(record, id, index)
            }
            Term::Dynamic(dynamic) => self.dynamic(dynamic),
            Term::Nominal(_) | Term::Builtin(_) | Term::Arrow(_) | Term::Specialise(_) => ERASED,
            Term::Error => self.abandon(self.span.start),
        }
    }

    fn recursive(&mut self, binding: &crate::term::Let<'q>) -> ir::Term {
        let local = self.local(binding.variable);
        let value = self.term(binding.value.1);
        if let ir::Term::Lambda(function) = value {
            return ir::Term::LetRec(local, function, Box::new(self.term(binding.body)));
        }
        // Counting cannot free a cycle, so a value that mentions itself is made again wherever it does.
        let (again, dummy) = (self.temporary("again"), self.temporary(""));
        let call = self.apply(ir::Term::Local(again), vec![ERASED], Outcome::Computation, self.span.start);
        let mut body = value;
        body.replace(local, &call);
        let function = Box::new(ir::Lambda { parameters: vec![dummy], body });
        ir::Term::LetRec(again, function, Box::new(bind(local, call, self.term(binding.body))))
    }

    fn dynamic(&mut self, dynamic: &'q Dynamic<'q>) -> ir::Term {
        match *dynamic {
            Dynamic::Literal(literal, ty) => {
                self.checker.resolve_literal(literal, ty).map_or(ERASED, ir::Term::Literal)
            }
            Dynamic::Nothing => ERASED,
            Dynamic::Tag(id, index, fields) => {
                let fields = self.all(fields);
                self.make(id, index, fields)
            }
            Dynamic::List(id, items) => {
                let (items, end) = (self.all(items), self.make(id, 0, vec![]));
                if let (Some(cons), false) = (self.tag(id, 1), items.is_empty()) {
                    ir::Term::List(cons, items, Box::new(end))
                } else {
                    end
                }
            }
            Dynamic::If(test, then, otherwise) => branch(self.term(test), self.term(then), self.term(otherwise)),
            Dynamic::Match(whole) => self.decide(whole),
            Dynamic::NextRow => self.next_row.clone(),
            Dynamic::Primitive(primitive, arguments) => ir::Term::Primitive(primitive, self.all(arguments)),
            Dynamic::Abandon(offset) => self.abandon(offset),
            Dynamic::Erased(code, variables) => {
                let arguments = variables.iter().map(|&variable| self.variable(variable)).collect();
                self.apply(ir::Term::Global(code), arguments, Outcome::Value, self.span.start)
            }
        }
    }

    fn meta(&mut self, meta: Meta) -> ir::Term {
        self.checker.meta(meta).solution.map_or(ERASED, |solution| self.value(solution))
    }

    fn value(&mut self, value: Value<'q>) -> ir::Term {
        let value = self.checker.force(value);
        match *value {
            ValueKind::Rigid(Head::Variable(variable), spine) => {
                let head = self.variable(variable);
                self.spine(head, spine)
            }
            ValueKind::Folded(id, spine, _) => self.spine(self.global(id), spine),
            ValueKind::Lambda(&(binder, _), _) => {
                let (binder, argument) = self.checker.rebind(&binder);
                let parameters = (binder.sort != Sort::Type).then(|| self.local(binder.variable));
                lambda(parameters.into_iter().collect(), self.value(self.checker.apply_value(value, argument, &binder)))
            }
            ValueKind::Record(id, fields) => {
                let fields = fields
                    .iter()
                    .map(|&(sort, field)| if sort == Sort::Type { ERASED } else { self.value(field) })
                    .collect();
                self.make(id, 0, fields)
            }
            ValueKind::Refined(inner, _) => self.value(inner),
            ValueKind::Small(term, environment) if environment.oldest().is_none() => self.term(term),
            ValueKind::Small(term, environment) => {
                self.environments.push(environment);
                let erased = self.term(term);
                self.environments.pop();
                erased
            }
            _ => ERASED,
        }
    }

    fn spine(&mut self, head: ir::Term, spine: Spine<'q>) -> ir::Term {
        let runs =
            spine.chunk_by(|one, other| matches!((one, other), (Elimination::Apply(..), Elimination::Apply(..))));
        runs.fold(head, |term, run| {
            if let [Elimination::Project(id, index)] = *run {
                return self.project(term, id, index);
            }
            let kept = run.iter().filter_map(|step| {
                if let Elimination::Apply(argument, _, sort) = *step {
                    (sort != Sort::Type).then_some(argument)
                } else {
                    None
                }
            });
            let arguments = kept.map(|argument| self.value(argument)).collect();
            self.apply(term, arguments, Outcome::Theory, self.span.start)
        })
    }
}
