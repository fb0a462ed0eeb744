//! The queries over a program, each computed at most once for a definition and safe to ask from any thread.

mod diagnose;
mod example;
mod instances;
mod observe;

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use bumpalo::Bump;
use heff_base::{Diagnostic, Lines, Span};
use heff_ir::Family;
use heff_ir::term::{Definition, Definitions, Global};
use heff_resolve::{DefinitionId, DefinitionKind, ModuleId, Modules, Sources};
use heff_syntax::ast::TypeBody;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::example::CheckedExample;
use self::instances::InstanceIndex;
use crate::check::{Checker, InstanceKey};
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

/// A [`Program`] as a check sees it. The trait lets a check borrow it for less than its whole life.
pub(crate) trait Queries {
    fn modules(&self) -> &Modules<'_>;
    fn known(&self) -> &Known;
    /// Nothing if it is needed for itself.
    fn signature(&self, id: DefinitionId) -> Option<&Signature<'_>>;
    /// Nothing if it is needed for itself.
    fn static_value(&self, id: DefinitionId) -> Option<Term<'_>>;
    fn declared(&self, id: TypeId) -> Option<Declared<'_>>;
    /// Only the check of a body may ask, as no signature needs one.
    fn own_instances(&self, module: ModuleId) -> &InstanceIndex;
    fn imported_instances(&self, module: ModuleId) -> &InstanceIndex;
    fn lines(&self, module: ModuleId) -> &Lines<'_>;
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

/// Each is made when it is first asked for: most of an editor's requests reach few modules.
#[derive(Default)]
struct ModuleAnswers<'p> {
    definitions: OnceLock<Vec<Answers<'p>>>,
    own_instances: OnceLock<InstanceIndex>,
    imported_instances: OnceLock<InstanceIndex>,
    lines: OnceLock<Lines<'p>>,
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
    answers: Vec<ModuleAnswers<'p>>,
    families: Mutex<FxHashMap<TypeId, Arc<Family>>>,
    unnamed: boxcar::Vec<Definition>,
    bodies: AtomicUsize,
}

#[derive(Clone, Copy)]
pub struct Program<'p>(&'p Tables<'p>);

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
            answers: modules.all().iter().map(|_| ModuleAnswers::default()).collect(),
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

    fn of_module(self, module: ModuleId) -> &'p ModuleAnswers<'p> {
        &self.0.answers[module.0 as usize]
    }

    fn answers(self, id: DefinitionId) -> &'p Answers<'p> {
        let blank = || self.modules()[id.module].ids().map(|_| Answers::default()).collect();
        &self.of_module(id.module).definitions.get_or_init(blank)[id.index as usize]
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

    /// A definition's type, as its own module would write it.
    pub fn show_type(self, id: DefinitionId) -> String {
        self.briefly(id.module, 0, |checker| {
            let ty = checker.type_of(id);
            checker.show(ty)
        })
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

    fn static_value(&self, id: DefinitionId) -> Option<Term<'_>> {
        let is_large = Program::signature(*self, id).is_some_and(|signature| signature.sort != Sort::Small);
        if is_large { self.statics(id).map(|statics| statics.value) } else { Some(Term::Error) }
    }

    fn declared(&self, id: TypeId) -> Option<Declared<'_>> {
        self.statics(id.definition)?.types.iter().find(|declared| declared.id == id).copied()
    }

    fn own_instances(&self, module: ModuleId) -> &InstanceIndex {
        let index = || InstanceIndex::new(*self, self.0.modules[module].instances());
        remembered(&self.of_module(module).own_instances, index).expect("no signature needs a body")
    }

    fn imported_instances(&self, module: ModuleId) -> &InstanceIndex {
        let index = || InstanceIndex::new(*self, self.0.modules.imported_instances(module));
        remembered(&self.of_module(module).imported_instances, index).expect("imports have no cycle")
    }

    fn lines(&self, module: ModuleId) -> &Lines<'_> {
        self.of_module(module).lines.get_or_init(|| Lines::new(self.0.modules[module].text()))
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
