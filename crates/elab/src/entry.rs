//! A program's entry: its computation, run by the outermost handler.
//!
//! The handler is ordinary code, so the optimiser reduces it like any other. Its monad is `M x = Unit -> x`: an
//! operation reaches its provider when that dummy argument arrives, and not when a handler merely holds it.

use std::sync::Arc;

use heff_base::Diagnostic;
use heff_ir::term::{Apply, Arm, Case, Definition, Global, Lambda, Local, Outcome, Term, Test};
use heff_ir::{Host, Literal, Place};
use heff_resolve::{DefinitionId, ModuleId};
use heff_syntax::ast::Passing;

use crate::check::Checker;
use crate::term::{Sort, Variable};
use crate::value::{Head, Value, ValueKind};
use crate::{Program, erase};

pub struct Entry {
    /// A function of the definition's parameters and one dummy argument, which runs the computation and gives its result.
    pub run: Global,
    /// The leaves of its world, which need providers.
    pub effects: Vec<Effect>,
}

pub struct Effect {
    pub module: ModuleId,
    /// Qualified by its module.
    pub name: String,
    pub operations: Vec<Arc<Host>>,
    /// The data type of its operations.
    pub declaration: DefinitionId,
    /// For each operation, how many of its fields the provider gets.
    pub passed: Vec<usize>,
}

struct Generator<'a, 'q> {
    checker: &'a mut Checker<'q>,
    locals: Vec<String>,
    effects: Vec<Effect>,
    place: Place,
}

impl Program<'_> {
    /// Fails if the definition is not a computation in a concrete world.
    pub fn entry(self, id: DefinitionId) -> Result<Entry, Box<Diagnostic>> {
        self.entry_after(id, 0)
    }

    /// As [`Program::entry`], for the computation that a function gives for so many arguments.
    pub fn entry_after(self, id: DefinitionId, parameters: usize) -> Result<Entry, Box<Diagnostic>> {
        self.briefly(id.module, 0, |checker| {
            let (mut ty, name, mut left) = (checker.type_of(id), checker.modules[id].name, parameters);
            while checker.as_binary(ty, checker.known.co).is_none()
                && let ValueKind::Arrow(arrow, _, environment) = *checker.head(ty)
                && left > 0
            {
                let (binder, argument) = checker.rebind(&arrow.binder);
                left -= usize::from(binder.sort != Sort::Type);
                ty = checker.codomain(arrow, environment, argument);
            }
            let refuse = |checker: &mut Checker<'_>, why: String| {
                let shown = checker.show(checker.type_of(id));
                let diagnostic = Diagnostic::new("E0360", name.span, format!("`{}` cannot be run: {why}", name.text));
                Box::new(diagnostic.note(format!("its type is `{shown}`; an entry has a type such as `Co stdio Unit`")))
            };
            let Some((world, _)) = checker.as_binary(ty, checker.known.co) else {
                return Err(refuse(checker, "it is not a computation in a known world".into()));
            };
            let place = Place { module: id.module.0, offset: name.span.start };
            let mut generator = Generator { checker, locals: vec![], effects: vec![], place };
            let body =
                generator.run(self.global(id), parameters, world).map_err(|why| refuse(generator.checker, why))?;
            let Generator { locals, effects, .. } = generator;
            let module = self.modules()[id.module].source.name.clone();
            Ok(Entry {
                run: self.define(Definition {
                    module,
                    name: name.text.into(),
                    place,
                    locals,
                    result: Outcome::Value,
                    body,
                }),
                effects,
            })
        })
    }
}

impl<'q> Generator<'_, 'q> {
    fn local(&mut self) -> Local {
        self.locals.push(String::new());
        Local(self.locals.len() as u32 - 1)
    }

    fn lambda<const N: usize>(
        &mut self,
        body: impl FnOnce(&mut Self, [Term; N]) -> Result<Term, String>,
    ) -> Result<Term, String> {
        let parameters = [(); N].map(|()| self.local());
        Ok(Term::Lambda(Box::new(Lambda {
            parameters: parameters.into(),
            body: body(self, parameters.map(Term::Local))?,
        })))
    }

    fn apply(&self, function: Term, arguments: Vec<Term>) -> Term {
        Term::Apply(Box::new(Apply { function, arguments, result: Outcome::Value, place: self.place }))
    }

    fn tag(&self, definition: Option<DefinitionId>, index: u32) -> Result<heff_ir::Tag, String> {
        let declared = definition.and_then(|id| self.checker.declared(self.checker.nominal(id)?));
        Ok(erase::tag(self.checker, &declared.ok_or("the library is incomplete")?, index))
    }

    fn run(&mut self, computation: Global, count: usize, world: Value<'q>) -> Result<Term, String> {
        let ret = |this: &mut Self| this.lambda(|_, [value, _]| Ok(value));
        let bind = self
            .lambda(|this, [first, then, now]| Ok(this.apply(then, vec![this.apply(first, vec![now.clone()]), now])))?;
        let algebra = self.lambda(|this, [operation, _]| this.perform(operation, world))?;
        let handler = Term::Make(
            self.tag(self.checker.known.handler, 0)?,
            vec![Term::Literal(Literal::Erased), ret(self)?, bind, algebra],
        );
        let done = ret(self)?;
        let parameters: Vec<_> = (0..=count).map(|_| self.local()).collect();
        let mut arguments: Vec<_> = parameters.iter().copied().map(Term::Local).collect();
        arguments.splice(count..count, [handler, done]);
        Ok(Term::Lambda(Box::new(Lambda { parameters, body: self.apply(Term::Global(computation), arguments) })))
    }

    /// Routes an operation to the provider of its leaf.
    fn perform(&mut self, subject: Term, world: Value<'q>) -> Result<Term, String> {
        let mut arms = vec![];
        if let Some((left, right)) = self.checker.as_binary(world, self.checker.known.sum) {
            for (index, side) in (0..).zip([left, right]) {
                let inner = self.local();
                let test = Test::Tag(self.tag(self.checker.known.sum_tags, index)?);
                arms.push(Arm { test, fields: vec![inner], body: self.perform(Term::Local(inner), side)? });
            }
        } else {
            arms = self.leaf(world)?;
        }
        Ok(Term::Case(Box::new(Case { subject, arms, default: None })))
    }

    fn leaf(&mut self, world: Value<'q>) -> Result<Vec<Arm>, String> {
        // The effect is the last name on the way to its fields.
        let (mut value, mut named) = (self.checker.force(world), None);
        while let ValueKind::Folded(id, ..) = *value {
            (named, value) = (Some(id), self.checker.unfold(value));
        }
        let [monad, answer] = ["m", "x"].map(|name| self.checker.variable(name, Sort::Type));
        let variable = |variable| self.checker.make(ValueKind::Rigid(Head::Variable(variable), &[]));
        let operations = self
            .checker
            .known
            .effect
            .and_then(|effect| self.checker.nominal(effect))
            .map(|effect| self.checker.project(world, effect, 0));
        let opened = operations.and_then(|operations| {
            self.checker.open(self.checker.apply_types(operations, &[variable(monad), variable(answer)]))
        });
        let (Some(id), Some((declared, environment))) = (named, opened) else {
            return Err(format!("`{}` is not a named effect", self.checker.show(world)));
        };
        let (module, effect) = (&self.checker.modules[id.module].source.name, self.checker.modules[id].name.text);
        let (mut arms, mut operations, mut passed) = (vec![], vec![], vec![]);
        for (index, variant) in (0..).zip(declared.variants()) {
            let host =
                Arc::new(Host { module: module.clone(), effect: effect.into(), operation: variant.name.text.into() });
            let types: Vec<_> = variant.fields.iter().map(|&field| self.checker.evaluate(field, environment)).collect();
            let fields: Vec<_> = types.iter().map(|_| self.local()).collect();
            let body = self.operation(host.clone(), &fields, &types, answer);
            passed.push(fields.len() - usize::from(!matches!(body, Term::Host(..))));
            arms.push(Arm { test: Test::Tag(erase::tag(self.checker, &declared, index)), fields, body });
            operations.push(host);
        }
        let name = format!("{module}.{effect}");
        if self.effects.iter().all(|known| known.name != name) {
            self.effects.push(Effect {
                module: id.module,
                name,
                operations,
                declaration: declared.id.definition,
                passed,
            });
        }
        Ok(arms)
    }

    /// The convention is that of [`Host`].
    fn operation(&mut self, host: Arc<Host>, fields: &[Local], types: &[Value<'q>], answer: Variable) -> Term {
        let mut arguments: Vec<_> = fields.iter().copied().map(Term::Local).collect();
        let is_answer = |checker: &Checker<'q>, ty| matches!(*checker.head(ty), ValueKind::Rigid(Head::Variable(head), []) if head == answer);
        if let Some((&last, others)) = types.split_last()
            && others.iter().all(|&ty| !self.checker.mentions(ty, answer))
        {
            let (parameters, result) = self.checker.telescope(last);
            if is_answer(self.checker, result)
                && parameters.len() <= 1
                && parameters.iter().all(|(binder, _)| binder.passing == Passing::Explicit)
            {
                let continuation = arguments.split_off(others.len()).remove(0);
                let call = Term::Host(host, arguments);
                return if parameters.is_empty() {
                    Term::Let(self.local(), Box::new(call), Box::new(continuation))
                } else {
                    self.apply(continuation, vec![call])
                };
            }
        }
        Term::Host(host, arguments)
    }
}
