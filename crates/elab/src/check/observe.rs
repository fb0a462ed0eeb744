//! What tools can learn from a check: what each name refers to, what could stand at a cursor, and each step taken.
//!
//! Nothing is recorded, or even formatted, unless it is asked for.

use heff_base::Span;
use heff_resolve::DefinitionId;
use heff_syntax::ast::{Name, Operator, Passing, Pattern};
use heff_syntax::is_capitalised;

use super::Checker;
use super::application::Operand;
use super::scope::Scope;
use crate::term::{Argument, Meta, Sort, Term};
use crate::value::{Value, ValueKind};

/// What to record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watch {
    /// A byte offset at which names may be completed.
    pub cursor: Option<u32>,
    pub steps: bool,
    /// With a cursor, only the calls around it.
    pub calls: bool,
    /// Leaves the types of occurrences empty, which saves printing them, but for those at the cursor.
    pub untyped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// The span of its binder.
    Local(Span),
    Global(DefinitionId),
    /// A tag, a field or a parameter given by name: the definition that declares it, and the span of its name there.
    Member(DefinitionId, Span),
}

#[derive(Clone, Debug)]
pub struct Occurrence {
    pub span: Span,
    pub referent: Referent,
    /// Its solved type. For a tag, that of the value that it makes.
    pub ty: String,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub span: Span,
    pub kind: &'static str,
    pub text: String,
}

/// An application, or a use of an instance that a search chose.
#[derive(Clone, Debug)]
pub struct Call {
    pub span: Span,
    /// The function as it is written. An instance is not.
    pub function: Option<Span>,
    pub callee: Option<DefinitionId>,
    pub operands: Vec<Span>,
    pub statics: Vec<StaticArgument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaticKind {
    /// A type or a world.
    Type,
    Instance,
    Evidence,
}

/// What the checker knows of an argument: a type, or the type of an instance or of evidence.
#[derive(Clone, Debug)]
pub struct StaticArgument {
    pub name: String,
    pub kind: StaticKind,
    pub shown: String,
}

/// What could be written at the cursor.
#[derive(Clone, Debug, Default)]
pub struct Candidates {
    /// If a top-level name fits: the alias before it, and how many of the module's definitions are visible.
    pub globals: Option<(Option<String>, u32)>,
    /// Names with their types.
    pub locals: Vec<(String, String)>,
    pub fields: Vec<(String, String)>,
    /// Those that the module can see, with the types of their fields.
    pub tags: Vec<(String, Vec<String>)>,
    /// The type that has those tags or fields.
    pub owner: Option<DefinitionId>,
}

#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub occurrences: Vec<Occurrence>,
    pub candidates: Candidates,
    pub steps: Vec<Step>,
    pub calls: Vec<Call>,
    /// The names that stand after an alias, even those that mean nothing.
    pub qualified: Vec<Span>,
    /// The definitions that have an error or use something that has, and so may have names with no occurrence.
    pub doubtful: Vec<Span>,
}

#[derive(Default)]
pub(crate) struct Observer<'q> {
    watch: Watch,
    occurrences: Vec<(Span, Referent, Value<'q>)>,
    qualified: Vec<Span>,
    /// The scope and the alias of the name at the cursor.
    scope: Option<(Scope<'q>, Option<&'q str>)>,
    /// The type whose tag or field is at the cursor, and the record if it is projected.
    owner: Option<(Value<'q>, Term<'q>)>,
    steps: Vec<Step>,
    /// Each with its function's type and its arguments.
    calls: Vec<(Call, Value<'q>, Vec<Argument<'q>>)>,
}

impl<'q> Checker<'q> {
    pub(super) fn observe(&mut self, span: Span, referent: Referent, ty: Value<'q>) {
        if let Some(observer) = &mut self.observer {
            observer.occurrences.push((span, referent, ty));
        }
    }

    /// Only steps show an observer the diagnostics.
    pub(super) fn drops_diagnostics(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| !observer.watch.steps)
    }

    pub(super) fn observe_local(&mut self, span: Span, binder: Name<'q>, ty: Value<'q>) {
        if self.observer.is_some() && !binder.text.contains('#') {
            self.observe(span, Referent::Local(binder.span), ty);
        }
    }

    /// `written` is the function's span and its operands.
    pub(super) fn observe_call(
        &mut self,
        span: Span,
        written: Option<(Span, &[Operand<'q>])>,
        (function, ty): (Term<'q>, Value<'q>),
        arguments: &[Argument<'q>],
    ) {
        let Some(observer) = self.observer.as_mut().filter(|observer| observer.watch.calls) else { return };
        let callee = if let Term::Global(id) = function { Some(id) } else { None };
        let (function, operands) =
            written.map(|(span, operands)| (span, operands.iter().map(Operand::span).collect())).unzip();
        let call = Call { span, function, callee, operands: operands.unwrap_or_default(), statics: vec![] };
        observer.calls.push((call, ty, arguments.to_vec()));
    }

    /// The operators of a pattern, which the check sees only as the tags that they stand for.
    pub(super) fn observe_synonyms(&mut self, scope: Scope<'q>, chain: &[(Operator<'q>, Pattern<'q>)]) {
        for (operator, _) in if self.observer.is_some() { chain } else { &[] } {
            let name = operator.path.name;
            if let Some(id) = self.as_global(scope, self.operator(operator)).filter(|_| !is_capitalised(name.text)) {
                self.observe(name.span, Referent::Global(id), self.type_of(id));
            }
        }
    }

    /// The `x` of `f (x := e)`, which names a binder in the signature of `f`.
    pub(super) fn observe_parameter(&mut self, function: Term<'q>, name: Name<'q>, ty: Value<'q>) {
        let (Some(_), Term::Global(id)) = (&self.observer, function) else { return };
        let binder = self.modules[id].parameters().into_iter().find(|binder| binder.text == name.text);
        binder.inspect(|binder| self.observe(name.span, Referent::Member(id, binder.span), ty));
    }

    fn static_arguments(&mut self, mut ty: Value<'q>, arguments: &[Argument<'q>]) -> Vec<StaticArgument> {
        let mut statics = vec![];
        for argument in arguments {
            let ValueKind::Arrow(arrow, domain, environment) = *self.head(ty) else { break };
            let value = if argument.sort == Sort::Small { self.error } else { self.value_of(argument.term) };
            ty = self.codomain(arrow, environment, value);
            let (kind, shown) = match (argument.passing, argument.sort) {
                _ if self.as_binary(domain, self.known.evidence).is_some() => (StaticKind::Evidence, domain),
                (Passing::Instance, _) => (StaticKind::Instance, domain),
                (_, Sort::Small) => continue,
                _ => (StaticKind::Type, value),
            };
            statics.push(StaticArgument { name: arrow.binder.name.into(), kind, shown: self.show(shown) });
        }
        statics
    }

    fn at_cursor(&mut self, name: Name<'q>) -> Option<&mut Observer<'q>> {
        self.observer.as_mut().filter(|observer| {
            observer.watch.cursor.is_some_and(|cursor| name.span.touches(cursor))
                && name.span.range().len() == name.text.len()
        })
    }

    pub(super) fn observe_cursor(&mut self, scope: Scope<'q>, alias: Option<&'q str>, name: Name<'q>) {
        self.observer.iter_mut().for_each(|observer| observer.qualified.extend(alias.map(|_| name.span)));
        if let Some(observer) = self.at_cursor(name) {
            observer.scope = Some((scope, alias));
        }
    }

    pub(super) fn observe_members(&mut self, name: Name<'q>, ty: Value<'q>) {
        self.observe_projection(name, Term::Error, ty);
    }

    pub(super) fn observe_projection(&mut self, name: Name<'q>, record: Term<'q>, ty: Value<'q>) {
        if let Some(observer) = self.at_cursor(name) {
            observer.owner = Some((ty, record));
        }
    }

    pub(super) fn trace(&mut self, span: Span, kind: &'static str, text: impl FnOnce(&mut Self) -> String) {
        if self.observer.as_ref().is_some_and(|observer| observer.watch.steps) {
            let step = Step { span, kind, text: text(self) };
            self.observer.iter_mut().for_each(|observer| observer.steps.push(step.clone()));
        }
    }

    pub(super) fn trace_solution(&mut self, meta: Meta, solution: Value<'q>) {
        if let Some(origin) = self.unifier.origin.filter(|_| self.observer.is_some()) {
            self.trace(origin.span, "solve", |this| format!("?{} := {}", meta.0, this.show(solution)));
        }
    }

    /// Where a signature binds a name. Only tools ask, so it is not looked for otherwise.
    pub(super) fn binder_span(&self, signature: Span, name: &str) -> Span {
        let text = if self.observer.is_some() { self.source(signature) } else { "" };
        let token = heff_syntax::lex(text).find(|token| &text[token.span.range()] == name);
        token.map_or(signature, |token| Span::new(signature.start + token.span.start, signature.start + token.span.end))
    }

    /// The innermost locals that can be named, outermost first, with their types.
    pub(super) fn locals_in(&mut self, scope: Scope<'q>, most: usize) -> Vec<(String, String)> {
        let mut seen = rustc_hash::FxHashSet::default();
        let visible = scope.locals.iter().filter(|&(name, _)| !name.contains('#') && seen.insert(name)).take(most);
        let mut locals: Vec<_> = visible.map(|(name, local)| (name.to_owned(), self.show(local.ty))).collect();
        locals.reverse();
        locals
    }

    /// Runs a check, and adds what it has recorded, with the types as they then are.
    pub(crate) fn observed(&mut self, watch: Watch, into: &mut Observations, check: impl FnOnce(&mut Self)) {
        self.observer = Some(Observer { watch, ..Observer::default() });
        check(self);
        let is_at_cursor = |span: Span| watch.cursor.map(|cursor| span.touches(cursor));
        let Some(observer) = self.observer.take() else { return };
        into.steps.extend(observer.steps);
        into.qualified.extend(observer.qualified);
        into.doubtful.extend(self.definition.filter(|_| self.tainted).map(|id| self.modules[id].span));
        into.occurrences.extend(observer.occurrences.into_iter().map(|(span, referent, ty)| Occurrence {
            span,
            referent,
            ty: if watch.untyped && is_at_cursor(span) != Some(true) { String::new() } else { self.show(ty) },
        }));
        for (call, ty, arguments) in observer.calls.into_iter().filter(|call| is_at_cursor(call.0.span) != Some(false))
        {
            into.calls.push(Call { statics: self.static_arguments(ty, &arguments), ..call });
        }
        if let Some((scope, alias)) = observer.scope {
            into.candidates.globals = Some((alias.map(str::to_owned), self.visible));
            into.candidates.locals = if alias.is_none() { self.locals_in(scope, usize::MAX) } else { vec![] };
        }
        if let Some((ty, record)) = observer.owner
            && let Some((declared, environment)) = self.open(self.unspecialised(ty).0)
        {
            let is_open = declared.id.offset != 0 || self.modules.can_see_tags(self.module, declared.id.definition);
            let tag = |variant: &crate::term::Variant<'q>| {
                let fields = variant.fields.iter().map(|&field| self.show(self.evaluate(field, environment)));
                (variant.name.text.to_owned(), fields.collect())
            };
            into.candidates.tags = declared.variants().iter().filter(|_| is_open).map(tag).collect();
            into.candidates.owner = Some(declared.id.definition);
            let field = |(index, field): (u32, &crate::term::Field)| {
                let ty = self.field_type(record, ty, declared, environment, index);
                (field.name.text.to_owned(), self.show(ty))
            };
            into.candidates.fields = (0..).zip(declared.fields()).map(field).collect();
        }
    }
}
