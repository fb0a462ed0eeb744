//! The queries over a program, each computed at most once for a definition and safe to ask from any thread.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use heff_ir::Family;
use heff_ir::term::{Definition, Definitions, Global};
use heff_resolve::{DefinitionId, DefinitionKind, ModuleId, Modules, Sources};
use heff_syntax::ast::{Example, TypeBody};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::observe::{Observations, Watch};
use crate::check::{Checker, InstanceKey, TypeKey};
use crate::erase;
use crate::known::Known;
use crate::term::{Declared, Sort, Term, TypeId};

/// Holds what is built for a program and lives as long as it does. Each thread has a part of its own.
type Arena = thread_local::ThreadLocal<Bump>;

pub(crate) struct Signature<'a> {
    pub ty: Term<'a>,
    pub sort: Sort,
    pub instance: Option<InstanceKey>,
    /// An alias's kind is inferred from its body, so the two come together.
    pub alias: Option<Statics<'a>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What the checker sees of a large definition.
pub(crate) struct Statics<'a> {
    pub value: Term<'a>,
    /// The types that it declares.
    pub types: Vec<Declared<'a>>,
    /// The values of its small fields, which were not looked at.
    pub skipped: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
}

/// An instance, with the head of its first argument.
type Indexed = (Option<TypeKey>, DefinitionId);
type InstanceIndex = FxHashMap<Option<TypeKey>, Vec<Indexed>>;

/// A [`Program`] as a check sees it. The trait lets a check borrow it for less than its whole life.
pub(crate) trait Queries {
    fn modules(&self) -> &Modules<'_>;
    fn known(&self) -> &Known;
    /// Nothing if it is needed for itself.
    fn signature(&self, id: DefinitionId) -> Option<&Signature<'_>>;
    fn static_value(&self, id: DefinitionId) -> Term<'_>;
    fn declared(&self, id: TypeId) -> Option<Declared<'_>>;
    /// The instances of a theory that a module's imports give it.
    fn imported_instances(&self, module: ModuleId, theory: Option<TypeKey>) -> &[Indexed];
    /// The library modules that expose a name.
    fn exposers(&self, name: &str) -> Vec<String>;
    fn family(&self, id: TypeId, make: &dyn Fn() -> Family) -> Arc<Family>;
    fn global(&self, id: DefinitionId) -> Global;
    /// Adds code that has no name in the source.
    fn add_code(&self, definition: Definition) -> Global;
    fn count_body(&self);
}

#[derive(Default)]
struct Answers<'p> {
    signature: OnceLock<Signature<'p>>,
    statics: OnceLock<Box<Statics<'p>>>,
    code: OnceLock<Box<(Definition, Vec<Diagnostic>)>>,
}

struct Tables<'p> {
    sources: &'p Sources,
    arena: &'p Arena,
    modules: Modules<'p>,
    known: Known,
    /// The number of each module's first definition.
    firsts: Vec<u32>,
    /// How many definitions there are.
    count: u32,
    /// For each module, made when it is first asked about: most of an editor's requests reach few.
    answers: Vec<OnceLock<Vec<Answers<'p>>>>,
    instances: Vec<OnceLock<InstanceIndex>>,
    families: Mutex<FxHashMap<TypeId, Arc<Family>>>,
    unnamed: boxcar::Vec<Definition>,
    bodies: AtomicUsize,
}

#[derive(Clone, Copy)]
pub struct Program<'p>(&'p Tables<'p>);

/// A doc test or a watch, ready to run.
pub struct CheckedExample {
    /// Absent if it has an error.
    pub expression: Option<Global>,
    /// Present if the expectation is an expression of the same type.
    pub expectation: Option<Global>,
    pub diagnostics: Vec<Diagnostic>,
}

thread_local! {
    /// The addresses of the answers that this thread is computing.
    static UNDER_WAY: RefCell<FxHashSet<usize>> = RefCell::default();
}

/// Ends the computing of an answer, even if that panics: the language server goes on after one.
struct Finished(usize);

impl Drop for Finished {
    fn drop(&mut self) {
        UNDER_WAY.with_borrow_mut(|set| set.remove(&self.0));
    }
}

/// Gives nothing if the answer is needed for itself, as in a cycle of aliases.
///
/// It never blocks: two threads may compute one answer, and they get the same.
fn remembered<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> Option<&T> {
    let address = std::ptr::from_ref(cell).addr();
    if cell.get().is_none() && UNDER_WAY.with_borrow_mut(|set| set.insert(address)) {
        let _finished = Finished(address);
        let _ = cell.set(compute());
    }
    cell.get()
}

impl Program<'_> {
    /// Gives `use_it` the program of these sources. Checking recurses as deep as the source nests, so call it, and
    /// let rayon run, on threads with large stacks.
    pub fn with<R>(sources: &Sources, use_it: impl for<'p> FnOnce(Program<'p>) -> R) -> R {
        let arena = Arena::new();
        let modules = Modules::new(sources);
        let mut count = 0;
        let firsts = modules.all().iter().map(|module| (count, count += module.definitions.len() as u32).0).collect();
        let tables = Tables {
            sources,
            arena: &arena,
            known: Known::new(&modules),
            firsts,
            count,
            answers: modules.all().iter().map(|_| OnceLock::new()).collect(),
            instances: modules.all().iter().map(|_| OnceLock::new()).collect(),
            modules,
            families: Mutex::default(),
            unnamed: boxcar::Vec::new(),
            bodies: AtomicUsize::new(0),
        };
        use_it(Program(&tables))
    }
}

impl<'p> Program<'p> {
    pub fn modules(self) -> &'p Modules<'p> {
        &self.0.modules
    }

    pub fn sources(self) -> &'p Sources {
        self.0.sources
    }

    /// How many times a body has been checked so far.
    pub fn bodies_checked(self) -> usize {
        self.0.bodies.load(Ordering::Relaxed)
    }

    pub fn has_broken_signature(self, id: DefinitionId) -> bool {
        self.signature(id)
            .is_none_or(|signature| matches!(signature.ty, Term::Error) || !signature.diagnostics.is_empty())
    }

    /// Whether other definitions see only its signature.
    pub fn is_opaque(self, id: DefinitionId) -> bool {
        self.signature(id).is_some_and(|signature| signature.sort == Sort::Small)
    }

    /// The parts of a theory value that other definitions do not see: its methods.
    pub fn hidden_parts(self, id: DefinitionId) -> &'p [Span] {
        let is_theory_value = self.signature(id).is_some_and(|signature| signature.sort == Sort::Theory);
        is_theory_value.then(|| self.statics(id)).flatten().map_or(&[], |statics| &statics.skipped)
    }

    /// The number by which erased code refers to a definition.
    pub fn global(self, id: DefinitionId) -> Global {
        Global(self.0.firsts[id.module.0 as usize] + id.index)
    }

    /// The definition behind a number, unless it is code that has no name.
    pub fn definition_of(self, Global(number): Global) -> Option<DefinitionId> {
        let module = self.0.firsts.partition_point(|&first| first <= number) - 1;
        (number < self.0.count)
            .then(|| DefinitionId { module: ModuleId(module as u32), index: number - self.0.firsts[module] })
    }

    /// Adds a definition that a tool has made.
    pub fn define(self, definition: Definition) -> Global {
        Global(self.0.count + self.0.unnamed.push(definition) as u32)
    }

    fn answers(self, id: DefinitionId) -> &'p Answers<'p> {
        let blank = || self.modules()[id.module].ids().map(|_| Answers::default()).collect();
        &self.0.answers[id.module.0 as usize].get_or_init(blank)[id.index as usize]
    }

    /// A check whose results live as long as the program.
    fn lasting(self, module: ModuleId) -> Checker<'p> {
        let arena = self.0.arena.get_or_default();
        let mut checker = Checker::new(arena, arena.alloc(self), module, 0);
        checker.keeps_code = true;
        checker
    }

    /// Runs a check whose terms and values are freed afterwards.
    pub(crate) fn briefly<R>(
        self,
        module: ModuleId,
        visible: u32,
        check: impl for<'q> FnOnce(&mut Checker<'q>) -> R,
    ) -> R {
        let arena = Bump::with_capacity(8 << 10);
        check(&mut Checker::new(&arena, &self, module, visible))
    }

    fn signature(self, id: DefinitionId) -> Option<&'p Signature<'p>> {
        remembered(&self.answers(id).signature, || {
            if self.modules()[id].type_body().is_some() {
                return self.lasting(id.module).signature(id);
            }
            // Most signatures are those of functions, and what their checks leave behind would add up.
            self.briefly(id.module, 0, |checker| {
                checker.keeps_code = true;
                let Signature { ty, sort, instance, diagnostics, .. } = checker.signature(id);
                Signature {
                    ty: ty.copied_into(self.0.arena.get_or_default()),
                    sort,
                    instance,
                    alias: None,
                    diagnostics,
                }
            })
        })
    }

    fn statics(self, id: DefinitionId) -> Option<&'p Statics<'p>> {
        if let Some(TypeBody::Alias(_)) = self.modules()[id].type_body() {
            return self.signature(id)?.alias.as_ref();
        }
        remembered(&self.answers(id).statics, || Box::new(self.lasting(id.module).statics(id)))
            .map(|statics| &**statics)
    }

    fn code(self, id: DefinitionId) -> &'p (Definition, Vec<Diagnostic>) {
        self.answers(id).code.get_or_init(|| {
            self.briefly(id.module, 0, |checker| {
                checker.keeps_code = true;
                let (term, ty) = checker.body(id);
                let name = checker.modules[id].name;
                Box::new((
                    erase::definition(checker, name.text, name.span, term, ty),
                    std::mem::take(&mut checker.diagnostics),
                ))
            })
        })
    }

    /// Whether all that there is to check of a definition is checked by asking for its statics.
    pub fn is_type(self, id: DefinitionId) -> bool {
        matches!(self.modules()[id].kind, DefinitionKind::Type(_))
            || self.signature(id).is_some_and(|signature| signature.sort == Sort::Type)
    }

    /// What is wrong with one definition. With `to_run`, its erased code is kept too.
    pub fn check_definition(self, id: DefinitionId, to_run: bool) -> Vec<Diagnostic> {
        let mut diagnostics = self.signature(id).map(|signature| signature.diagnostics.clone()).unwrap_or_default();
        if self.is_type(id) {
            diagnostics.extend(self.statics(id).into_iter().flat_map(|statics| statics.diagnostics.iter().cloned()));
        } else if to_run {
            diagnostics.extend(self.code(id).1.iter().cloned());
        } else {
            diagnostics.extend(self.briefly(id.module, 0, |checker| {
                checker.body(id);
                std::mem::take(&mut checker.diagnostics)
            }));
        }
        diagnostics
    }

    /// Everything that is wrong with a module, in the order of its text. With `to_run`, its erased code is kept too.
    pub fn check_module(self, id: ModuleId, to_run: bool) -> Vec<Diagnostic> {
        let module = &self.modules()[id];
        let definitions = (0..module.definitions.len() as u32).into_par_iter().with_min_len(32);
        let mut found: Vec<_> = definitions
            .flat_map_iter(|index| self.check_definition(DefinitionId { module: id, index }, to_run))
            .collect();
        found.extend((0..module.file().examples.len()).flat_map(|index| self.check_example(id, index)));
        self.assemble(id, found)
    }

    /// What is wrong with a doc test or a watch, by its position among the module's.
    pub fn check_example(self, module: ModuleId, index: usize) -> Vec<Diagnostic> {
        self.briefly(module, self.visible_to(module, &self.modules()[module].file().examples[index]), |checker| {
            checker.example(index);
            std::mem::take(&mut checker.diagnostics)
        })
    }

    /// Adds a module's own diagnostics to those of its definitions and examples, and leaves out what only repeats.
    pub fn assemble(self, id: ModuleId, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let module = &self.modules()[id];
        found.extend(module.diagnostics().chain(&self.modules().fixities(id).diagnostics).cloned());
        // The tree of a declaration with a syntax error is a guess.
        let spoiled = module.source.parsed.spoiled();
        let is_spoiled = |span: Span| {
            spoiled[..spoiled.partition_point(|bad| bad.start <= span.start)]
                .last()
                .is_some_and(|bad| span.start <= bad.end)
        };
        found.retain(|diagnostic| !is_spoiled(diagnostic.span));
        found.extend(module.source.parsed.diagnostics().iter().cloned());
        found.sort_by_key(|diagnostic| (diagnostic.span.start, diagnostic.code));
        found.dedup_by_key(|diagnostic| (diagnostic.span, diagnostic.code));
        found
    }

    /// A watch sees what is above it, and a doc test its own definition too.
    pub fn visible_to(self, module: ModuleId, example: &Example) -> u32 {
        let definitions = &self.modules()[module].definitions;
        let mut seen = definitions
            .iter()
            .position(|definition| definition.span.start > example.span.start)
            .unwrap_or(definitions.len());
        if example.is_doc_test {
            let start = definitions.get(seen).map(|documented| documented.span.start);
            seen += definitions[seen..]
                .iter()
                .take_while(|definition| definition.derived || Some(definition.span.start) == start)
                .count();
        }
        seen.checked_sub(1).map_or(0, |last| definitions[last].group.end)
    }

    /// Checks and erases a doc test or a watch, by its position among the module's.
    pub fn example(self, module: ModuleId, index: usize) -> CheckedExample {
        let example = &self.modules()[module].file().examples[index];
        self.briefly(module, self.visible_to(module, example), |checker| {
            checker.keeps_code = true;
            let (term, ty) = checker.example(index);
            let diagnostics = std::mem::take(&mut checker.diagnostics);
            let expectation = checker.expectation(index, ty);
            let mut add = |term| self.define(erase::definition(checker, "example", example.span, term, ty));
            let expression = (!diagnostics.iter().any(Diagnostic::is_error)).then(|| add(term));
            CheckedExample { expression, expectation: expression.and(expectation).map(add), diagnostics }
        })
    }

    /// Checks the definitions and examples of a module that touch `within`, and gives what was seen on the way.
    pub fn observe(self, module: ModuleId, within: Span, watch: Watch) -> Observations {
        self.observe_where(module, |span| span.start <= within.end && within.start <= span.end, watch)
    }

    /// The same for the definitions and examples whose spans pass a test.
    pub fn observe_where(self, module: ModuleId, touches: impl Fn(Span) -> bool, watch: Watch) -> Observations {
        let mut observations = Observations::default();
        for id in self.modules()[module].ids().filter(|&id| touches(self.modules()[id].span)) {
            self.observe_definition(id, watch, &mut observations);
        }
        let examples = self.modules()[module].file().examples.iter().enumerate();
        for (index, example) in examples.filter(|(_, example)| touches(example.whole())) {
            self.briefly(module, self.visible_to(module, example), |checker| {
                checker.observed(watch, &mut observations, |checker| {
                    let (_, ty) = checker.example(index);
                    checker.expectation(index, ty);
                });
            });
        }
        observations
    }

    /// Adds what is seen in one definition, unless `deriving` wrote it.
    pub fn observe_definition(self, id: DefinitionId, watch: Watch, into: &mut Observations) {
        if self.modules()[id].derived {
            return;
        }
        let mut run = |check: &dyn for<'q> Fn(&mut Checker<'q>)| {
            self.briefly(id.module, 0, |checker| checker.observed(watch, into, check));
        };
        run(&|checker| drop(checker.signature(id)));
        match self.modules()[id].type_body() {
            Some(TypeBody::Alias(_)) => {}
            Some(_) => run(&|checker| drop(checker.statics(id))),
            None => run(&|checker| _ = checker.body(id)),
        }
    }

    /// A definition's type, as its own module would write it.
    pub fn show_type(self, id: DefinitionId) -> String {
        self.briefly(id.module, 0, |checker| {
            let ty = checker.type_of(id);
            checker.show(ty)
        })
    }

    fn instance_index(self, module: ModuleId) -> &'p InstanceIndex {
        let compute = || {
            let mut index = InstanceIndex::default();
            for source in self.modules().instance_sources(module) {
                for id in self.modules()[source].instances.iter().map(|&index| DefinitionId { module: source, index }) {
                    if let Some(key) = self
                        .signature(id)
                        .and_then(|signature| signature.instance)
                        .filter(|_| self.modules().can_see(module, id))
                    {
                        index.entry(key.theory).or_default().push((key.first, id));
                    }
                }
            }
            index
        };
        remembered(&self.0.instances[module.0 as usize], compute).expect("imports have no cycle")
    }
}

impl Queries for Program<'_> {
    fn modules(&self) -> &Modules<'_> {
        &self.0.modules
    }

    fn known(&self) -> &Known {
        &self.0.known
    }

    fn signature(&self, id: DefinitionId) -> Option<&Signature<'_>> {
        Program::signature(*self, id)
    }

    fn static_value(&self, id: DefinitionId) -> Term<'_> {
        let is_large = Program::signature(*self, id).is_some_and(|signature| signature.sort != Sort::Small);
        is_large.then(|| self.statics(id)).flatten().map_or(Term::Error, |statics| statics.value)
    }

    fn declared(&self, id: TypeId) -> Option<Declared<'_>> {
        self.statics(id.definition)?.types.iter().find(|declared| declared.id == id).copied()
    }

    fn imported_instances(&self, module: ModuleId, theory: Option<TypeKey>) -> &[Indexed] {
        self.instance_index(module).get(&theory).map_or(&[], Vec::as_slice)
    }

    fn exposers(&self, name: &str) -> Vec<String> {
        self.0.sources.exposers(name)
    }

    fn family(&self, id: TypeId, make: &dyn Fn() -> Family) -> Arc<Family> {
        self.0.families.lock().expect("no check panics").entry(id).or_insert_with(|| Arc::new(make())).clone()
    }

    fn global(&self, id: DefinitionId) -> Global {
        Program::global(*self, id)
    }

    fn add_code(&self, definition: Definition) -> Global {
        self.define(definition)
    }

    fn count_body(&self) {
        self.0.bodies.fetch_add(1, Ordering::Relaxed);
    }
}

impl Definitions for Program<'_> {
    fn definition(&self, global: Global) -> &Definition {
        match self.definition_of(global) {
            Some(id) => &self.code(id).0,
            None => &self.0.unnamed[(global.0 - self.0.count) as usize],
        }
    }
}
