//! The checker: bidirectional elaboration of one definition, with its own metavariables.

mod agenda;
mod application;
mod changes;
mod coverage;
mod declaration;
mod definition;
mod evaluate;
mod evidence;
mod expression;
mod flow;
mod freeze;
mod function;
mod habits;
mod instance;
mod limits;
mod literal;
mod loops;
mod matching;
mod mismatch;
mod missing;
mod monad;
mod name;
pub(crate) mod observe;
mod pattern;
mod perform;
mod print;
mod record;
mod scope;
mod scoped;
mod statement;
mod tag;
mod types;
mod unify;

use std::cell::Cell;

use bumpalo::Bump;
use heff_base::{Code, Diagnostic, Span};
use heff_resolve::{DefinitionId, ModuleId, Modules};
use heff_syntax::ast::{Expr, ExprKind, Name, Passing};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::freeze::METHODS_ARE_HIDDEN;
pub(crate) use self::instance::{InstanceKey, TypeKey};
pub(crate) use self::pattern::Resolved;
use self::scope::Scope;
use crate::known::Known;
use crate::program::Queries;
use crate::term::{Apply, Argument, Binder, Declared, Dynamic, Let, Meta, Sort, Sorted, Term, TypeId, Variable};
use crate::value::{Environment, Head, Value, ValueKind};

pub(crate) struct Checker<'q> {
    pub(crate) arena: &'q Bump,
    pub(crate) queries: &'q dyn Queries,
    pub(crate) modules: &'q Modules<'q>,
    pub(crate) known: &'q Known,
    pub(crate) module: ModuleId,
    /// How many of the module's definitions can be named.
    visible: u32,
    /// What is being checked, unless it is an example.
    pub(crate) definition: Option<DefinitionId>,
    activity: Option<heff_base::Activity>,
    pub(crate) variables: Vec<VariableEntry<'q>>,
    metas: Vec<MetaEntry<'q>>,
    agenda: agenda::Agenda<'q>,
    unifier: unify::Unifier<'q>,
    /// Matches, whose coverage is checked once every type is known.
    matches: Vec<coverage::Pending<'q>>,
    /// Every name that some local has had, so that most globals are found without walking the scope.
    local_names: FxHashSet<&'q str>,
    /// By the address of the statement.
    known_changes: FxHashMap<usize, changes::Changes<'q>>,
    /// The types that this check has declared.
    pub(crate) own_types: Vec<Declared<'q>>,
    /// The record and sum types that may stand without a name, by their offsets, with the names that they print as.
    anonymous: FxHashMap<u32, &'q str>,
    phase: definition::Phase<'q>,
    /// What a skeleton has left out.
    skipped: Vec<heff_base::Span>,
    /// Whether the result will be erased.
    pub(crate) keeps_code: bool,
    /// Whether an error has been met, here or in something used, so that what stays unknown needs no message.
    tainted: bool,
    /// Whether it has unfolded a definition whose statics are waiting for it, and got an error in their place.
    has_unfolded_itself: Cell<bool>,
    /// How deep the code nests at the place that is being checked, and whether that was ever too deep.
    depth: usize,
    is_refused: bool,
    pub(crate) effort: &'q limits::Effort,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) observer: Option<observe::Observer<'q>>,
    pub(crate) error: Value<'q>,
}

pub(crate) struct VariableEntry<'q> {
    pub(crate) name: &'q str,
    pub(crate) sort: Sort,
    /// What is known of a large variable: its definition, or its specialised fields.
    value: Option<Value<'q>>,
    used: bool,
}

pub(crate) struct MetaEntry<'q> {
    pub(crate) solution: Option<Value<'q>>,
    /// A solution may mention only the variables before this one.
    horizon: Variable,
    kind: MetaKind,
    /// The last of the problems that wait for it.
    waiting: Option<&'q agenda::Waiter<'q>>,
    /// The last traversal that reached it.
    visited: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MetaKind {
    /// Solved by unification.
    Unknown(Sort),
    /// Filled by the problem that made it: an instance, evidence, or an expression that was put aside.
    Hole,
}

impl<'q> Checker<'q> {
    pub(crate) fn new(arena: &'q Bump, queries: &'q dyn Queries, module: ModuleId, visible: u32) -> Checker<'q> {
        Checker {
            arena,
            queries,
            modules: queries.modules(),
            known: queries.known(),
            module,
            visible,
            definition: None,
            activity: None,
            variables: vec![],
            metas: vec![],
            agenda: agenda::Agenda::default(),
            unifier: unify::Unifier::default(),
            matches: vec![],
            local_names: FxHashSet::default(),
            known_changes: FxHashMap::default(),
            own_types: vec![],
            anonymous: FxHashMap::default(),
            phase: definition::Phase::Body,
            skipped: vec![],
            keeps_code: false,
            tainted: false,
            has_unfolded_itself: Cell::new(false),
            depth: 0,
            is_refused: false,
            effort: arena.alloc(limits::Effort::new()),
            diagnostics: vec![],
            observer: None,
            error: arena.alloc(ValueKind::Error),
        }
    }

    pub(crate) fn alloc<T>(&self, value: T) -> &'q T {
        self.arena.alloc(value)
    }

    pub(crate) fn slice<T: Copy>(&self, items: &[T]) -> &'q [T] {
        self.arena.alloc_slice_copy(items)
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Term<'q> {
        self.tainted |= diagnostic.is_error();
        // Generated code can make one mistake many times.
        let is_repeat = |old: &Diagnostic| (old.code, old.span) == (diagnostic.code, diagnostic.span);
        if !self.is_refused && !self.effort.is_spent() && !self.diagnostics.iter().rev().take(8).any(is_repeat) {
            self.diagnostics.push(diagnostic);
        }
        Term::Error
    }

    fn fail(&mut self, code: Code, span: Span, message: impl Into<String>) -> Term<'q> {
        self.report(Diagnostic::new(code, span, message))
    }

    /// Stands for something whose error has been reported.
    fn broken(&mut self) -> (Term<'q>, Value<'q>) {
        self.tainted = true;
        (Term::Error, self.error)
    }

    /// The name of what is being checked. An example can have a default in a type, but no name.
    pub(crate) fn own_name(&self) -> Name<'q> {
        self.definition.map_or(Name { text: "default", span: Span::default() }, |id| self.modules[id].name)
    }

    fn source(&self, span: Span) -> &'q str {
        self.modules[self.module].text().get(span.range()).unwrap_or_default()
    }

    pub(crate) fn variable(&mut self, name: &'q str, sort: Sort) -> Variable {
        self.variables.push(VariableEntry { name, sort, value: None, used: false });
        Variable(self.variables.len() as u32 - 1)
    }

    pub(crate) fn binder(&mut self, name: &'q str, passing: Passing, sort: Sort) -> Binder<'q> {
        Binder { variable: self.variable(name, sort), name, passing, sort }
    }

    fn small_binder(&mut self, name: &'q str) -> Binder<'q> {
        self.binder(name, Passing::Explicit, Sort::Small)
    }

    /// A new binder like the given one, and the value that stands for it.
    pub(crate) fn rebind(&mut self, like: &Binder<'q>) -> (Binder<'q>, Value<'q>) {
        let binder = self.binder(like.name, like.passing, like.sort);
        (binder, self.make(ValueKind::Rigid(Head::Variable(binder.variable), &[])))
    }

    pub(crate) fn meta(&self, meta: Meta) -> &MetaEntry<'q> {
        &self.metas[meta.0 as usize]
    }

    fn new_meta(&mut self, kind: MetaKind, solution: Option<Value<'q>>) -> Meta {
        let horizon = Variable(self.variables.len() as u32);
        self.metas.push(MetaEntry { solution, horizon, kind, waiting: None, visited: 0 });
        Meta(self.metas.len() as u32 - 1)
    }

    /// A small type that is still to be found.
    fn unknown_type(&mut self) -> Value<'q> {
        let meta = self.new_meta(MetaKind::Unknown(Sort::Type), None);
        self.make(ValueKind::Flexible(meta, &[]))
    }

    /// A metavariable that is solved with this value from the start.
    fn hold(&mut self, value: Value<'q>) -> Meta {
        self.new_meta(MetaKind::Hole, Some(value))
    }

    /// A term whose value is this.
    fn embed(&mut self, value: Value<'q>) -> Term<'q> {
        Term::Meta(self.hold(value))
    }

    fn hole(&mut self) -> Meta {
        self.new_meta(MetaKind::Hole, None)
    }

    fn fill(&mut self, hole: Meta, sort: Sort, term: Term<'q>) {
        let value = self.suspend(sort, term, Environment::EMPTY);
        self.assign(hole, value);
    }

    pub(crate) fn declared(&self, id: TypeId) -> Option<Declared<'q>> {
        self.own_types.iter().find(|own| own.id == id).copied().or_else(|| self.queries.declared(id))
    }

    fn dynamic(&self, dynamic: Dynamic<'q>) -> Term<'q> {
        Term::Dynamic(self.alloc(dynamic))
    }

    fn lambda_term(&self, binders: &[Binder<'q>], body: Term<'q>) -> Term<'q> {
        binders.iter().rev().fold(body, |body, &binder| Term::Lambda(self.alloc((binder, body))))
    }

    fn let_term(&self, variable: Variable, value: Sorted<'q>, body: Term<'q>) -> Term<'q> {
        Term::Let(self.alloc(Let { variable, value, recursive: false, body }))
    }

    /// Computes small values, in order, before a term.
    fn after_lets(&self, values: Vec<(Variable, Term<'q>)>, body: Term<'q>) -> Term<'q> {
        values.into_iter().rfold(body, |body, (variable, value)| self.let_term(variable, (Sort::Small, value), body))
    }

    fn apply_term(&self, function: Term<'q>, arguments: &[Argument<'q>], result: Option<Meta>, span: Span) -> Term<'q> {
        if arguments.is_empty() {
            return function;
        }
        Term::Apply(self.alloc(Apply { function, arguments: self.slice(arguments), result, offset: span.start }))
    }

    /// Applies a function to small arguments.
    fn call(&self, function: Term<'q>, arguments: &[Term<'q>], result: Option<Meta>, span: Span) -> Term<'q> {
        let small = |&term| Argument { term, passing: Passing::Explicit, sort: Sort::Small };
        let arguments = self.arena.alloc_slice_fill_iter(arguments.iter().map(small));
        Term::Apply(self.alloc(Apply { function, arguments, result, offset: span.start }))
    }

    /// Keeps the type of a call's result for erasure.
    fn result_type(&mut self, ty: Value<'q>) -> Option<Meta> {
        self.keeps_code.then(|| self.hold(ty))
    }

    fn expr(&self, span: Span, kind: ExprKind<'q>) -> Expr<'q> {
        Expr { span, kind: self.alloc(kind) }
    }
}

/// Checks something that is no expression against a type, in a scope.
type Build<'q> = &'q dyn Fn(&mut Checker<'q>, Scope<'q>, Value<'q>) -> Term<'q>;

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `` `a`, `b` and `c` ``
fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut all = names.into_iter();
    let mut names: Vec<_> = all.by_ref().take(MOST).map(|name| format!("`{}`", name.as_ref())).collect();
    if let more @ 1.. = all.count() {
        names[MOST - 1] = format!("{} more", more + 1);
    }
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => "none".into(),
    }
}
