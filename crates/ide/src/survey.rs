//! What only a whole program shows: the types at which generic definitions are used, and what serves each call.
//!
//! The specialiser finds the instances, handlers and providers. It runs on erased code, so the types come from the
//! checker: those at each call are carried down from the roots.

use std::cell::RefCell;
use std::collections::VecDeque;

use heff_base::Span;
use heff_elab::{Call, Observations, Program, StaticKind, Watch};
use heff_ir::Place;
use heff_ir::term::{Definition, Global};
use heff_opt::{Root, Server, Witness};
use heff_resolve::{DefinitionId, ModuleId, Modules, Origin, Source};
use heff_syntax::ast::Role;
use heff_syntax::lex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Location;
use crate::text::words;

/// Polymorphic recursion has no end of instantiations, so these cut it off.
const MOST_INSTANTIATIONS: usize = 64;
const LONGEST_TYPE: usize = 400;

/// An app, or a file of tests.
pub struct Subject {
    /// As a message names it, such as "the app `shop`".
    pub name: String,
    /// Its `main`, or its tests.
    pub entries: Vec<DefinitionId>,
    /// What follows a module's name in that of its provider.
    pub provider: &'static str,
}

#[derive(Clone, Debug)]
pub struct Instantiation {
    /// Such as `a = Float64, b = Int`.
    pub arguments: String,
    pub caller: String,
    pub program: String,
}

/// An instance, a handler or a provider.
#[derive(Clone)]
pub struct Implementation {
    pub source: Source,
    pub span: Span,
    /// For a provider: the extension of its file beside `source`, and the operation.
    pub provider: Option<(&'static str, String)>,
}

/// What can be served. Each starts with the path of its file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    /// By where it starts, and the name that it calls.
    Call(String, u32, String),
    /// Every call of this definition from outside the library.
    Callee(String, String),
    /// A tag of an effect.
    Operation(String, String),
}

/// It names files by their paths, so it holds for any program of the same texts.
#[derive(Default)]
pub struct Survey {
    instantiations: FxHashMap<(String, u32), Vec<Instantiation>>,
    servers: FxHashMap<Site, Vec<Implementation>>,
}

impl Survey {
    pub fn instantiations(&self, modules: &Modules, id: DefinitionId) -> &[Instantiation] {
        self.instantiations.get(&(modules[id.module].source.path.clone(), id.index)).map_or(&[], Vec::as_slice)
    }

    pub fn servers(&self, site: &Site) -> &[Implementation] {
        self.servers.get(site).map_or(&[], Vec::as_slice)
    }

    /// Adds what another program has shown.
    pub fn merge(&mut self, other: Survey) {
        for (key, found) in other.instantiations {
            self.instantiations.entry(key).or_default().extend(found);
        }
        for (site, found) in other.servers {
            self.servers.entry(site).or_default().extend(found);
        }
    }
}

/// Surveys the subjects of one program. `proceed` is called often, and may unwind to cancel the work.
pub struct Surveyor<'a, 'p> {
    program: Program<'p>,
    proceed: &'a dyn Fn(),
    calls: FxHashMap<DefinitionId, Vec<Call>>,
}

type Bindings = Vec<(String, String)>;

/// A type with the caller's types in the place of its variables.
fn substituted(ty: &str, bindings: &Bindings) -> String {
    let piece = |token: heff_syntax::Token| {
        let (word, is_field) = (&ty[token.span.range()], ty[..token.span.start as usize].ends_with('.'));
        match bindings.iter().find(|(name, _)| name == word && !is_field) {
            Some((_, value)) if word != ty && value.contains(' ') && !is_bracketed(value) => format!("({value})"),
            Some((_, value)) => value.clone(),
            None => word.into(),
        }
    };
    lex(ty).map(piece).collect()
}

fn is_bracketed(ty: &str) -> bool {
    let mut depth = 0;
    lex(ty).all(|token| {
        depth += i32::from(token.kind.closer().is_some()) - i32::from(token.kind.is_closer());
        depth > 0 || token.span.end as usize == ty.len()
    })
}

impl<'a, 'p> Surveyor<'a, 'p> {
    pub fn new(program: Program<'p>, proceed: &'a dyn Fn()) -> Self {
        Surveyor { program, proceed, calls: FxHashMap::default() }
    }

    /// The types at which a subject uses each generic definition. Errors only hide the calls that they spoil.
    pub fn instantiations(&mut self, subject: &Subject) -> Survey {
        let (program, modules, mut survey) = (self.program, self.program.modules(), Survey::default());
        let mut work: VecDeque<_> = subject.entries.iter().map(|&id| (id, Bindings::new())).collect();
        let mut seen: FxHashSet<_> = work.iter().cloned().collect();
        while let Some((caller, bindings)) = work.pop_front() {
            (self.proceed)();
            let watch = Watch { calls: true, untyped: true, ..Watch::default() };
            let observe = || {
                let mut seen = Observations::default();
                program.observe_definition(caller, watch, &mut seen);
                seen.calls
            };
            for call in self.calls.entry(caller).or_insert_with(observe) {
                let is_followed = |id: &DefinitionId| {
                    modules[id.module].source.origin != Origin::Library && modules[*id].type_body().is_none()
                };
                let Some(callee) = call.callee.filter(is_followed) else { continue };
                let types = call.statics.iter().filter(|argument| argument.kind == StaticKind::Type);
                let given: Bindings =
                    types.map(|each| (each.name.clone(), substituted(&each.shown, &bindings))).collect();
                if given.iter().any(|(_, ty)| ty.len() > LONGEST_TYPE) || !seen.insert((callee, given.clone())) {
                    continue;
                }
                if !given.is_empty() {
                    let found = survey.instantiations.entry((modules[callee.module].source.path.clone(), callee.index));
                    let found = found.or_default();
                    if found.len() == MOST_INSTANTIATIONS {
                        continue;
                    }
                    let arguments: Vec<_> = given.iter().map(|(name, ty)| format!("{name} = {ty}")).collect();
                    let caller = format!("{}.{}", modules[caller.module].source.name, modules[caller].name.text);
                    found.push(Instantiation {
                        arguments: arguments.join(", "),
                        caller,
                        program: subject.name.clone(),
                    });
                }
                work.push_back((callee, given));
            }
        }
        survey
    }

    /// What serves each call that a subject reaches. It must have no errors.
    pub fn servers(&self, subject: &Subject) -> Survey {
        let program = self.program;
        let root = |&id| program.entry(id).map_or(Root::Call(program.global(id), 0), |entry| Root::Run(entry.run));
        let roots: Vec<_> = subject.entries.iter().map(root).collect();
        let recording =
            Recording { surveyor: self, roots: &roots, seen: RefCell::default(), routers: RefCell::default() };
        heff_opt::witness(&program, &roots, &recording);
        let (modules, mut survey) = (program.modules(), Survey::default());
        let mut seen: Vec<_> = recording.seen.into_inner().into_iter().collect();
        seen.sort();
        for (site, Location { module, span }, operation) in seen {
            let (source, provider) = (modules[module].source.clone(), operation.map(|name| (subject.provider, name)));
            survey.servers.entry(site).or_default().push(Implementation { source, span, provider });
        }
        survey
    }
}

/// What is served, what serves it, and the operation if that is a provider.
type Service = (Site, Location, Option<String>);

struct Recording<'r, 'a, 'p> {
    surveyor: &'r Surveyor<'a, 'p>,
    roots: &'r [Root],
    seen: RefCell<FxHashSet<Service>>,
    routers: RefCell<FxHashMap<DefinitionId, bool>>,
}

impl Recording<'_, '_, '_> {
    fn id_of(&self, definition: &Definition) -> Option<DefinitionId> {
        self.surveyor.program.modules()[ModuleId(definition.place.module)].find(&definition.name)
    }

    /// Whether a definition's signature asks for evidence.
    fn performs(&self, id: DefinitionId) -> bool {
        let modules = self.surveyor.program.modules();
        let written = modules[id].signature().map(|ty| Location { module: id.module, span: ty.span });
        written.is_some_and(|ty| ty.text(modules).contains("<:"))
    }

    /// The last place before `arm` at which a definition names a tag, or else the first, or else its own name.
    fn arm_of(&self, id: DefinitionId, tag: &str, arm: Option<Place>) -> Location {
        let modules = self.surveyor.program.modules();
        let whole = Location { module: id.module, span: modules[id].span };
        let start = whole.span.start;
        let named: Vec<_> =
            words(whole.text(modules), tag).map(|at| Span::new(start + at.start, start + at.end)).collect();
        let before = arm.and_then(|arm| named.iter().rfind(|span| span.start < arm.offset));
        Location { span: before.or(named.first()).copied().unwrap_or(modules[id].name.span), ..whole }
    }
}

impl Witness for Recording<'_, '_, '_> {
    fn proceed(&self) {
        (self.surveyor.proceed)();
    }

    fn is_instance(&self, definition: &Definition) -> bool {
        self.id_of(definition).is_some_and(|id| self.surveyor.program.modules()[id].role() == Role::Instance)
    }

    fn only_routes(&self, definition: &Definition) -> bool {
        use heff_ir::term::Definitions;
        let program = self.surveyor.program;
        let is_outermost =
            |root: &Root| matches!(*root, Root::Run(run) if std::ptr::eq(program.definition(run), definition));
        let is_effect =
            |id| *self.routers.borrow_mut().entry(id).or_insert_with(|| program.show_type(id).ends_with("HFunctor"));
        self.roots.iter().any(is_outermost) || self.id_of(definition).is_none_or(is_effect)
    }

    fn saw(&self, place: Place, callee: Global, server: Server) {
        let (program, modules) = (self.surveyor.program, self.surveyor.program.modules());
        let caller = modules[ModuleId(place.module)].source;
        let is_wanted = |&callee: &DefinitionId| {
            caller.origin != Origin::Library && (matches!(server, Server::Instance(_)) || self.performs(callee))
        };
        let Some(callee) = program.definition_of(callee).filter(is_wanted) else { return };
        let named = |name: &str| modules.all().iter().find(|module| module.source.name == name);
        let (found, operation) = match server {
            Server::Instance(instance) => (self.id_of(instance).map(|id| Location::of(modules, id)), None),
            Server::Handler(handler, tag, arm) => {
                let home = tag.family.name.rsplit_once('.').and_then(|(module, _)| named(module));
                let name = &tag.variant().name;
                (self.id_of(handler).map(|id| self.arm_of(id, name, arm)), home.map(|home| (home, name)))
            }
            Server::Provider(host) => {
                let home = named(&host.module);
                let effect = home.and_then(|home| home.find(&host.effect));
                (effect.map(|id| Location::of(modules, id)), home.map(|home| (home, &host.operation)))
            }
        };
        let Some(found) = found else { return };
        let provided = if let Server::Provider(host) = server { Some(&host.operation) } else { None };
        let name = modules[callee].name.text;
        let sites = [
            Site::Call(caller.path.clone(), place.offset, name.into()),
            Site::Callee(modules[callee.module].source.path.clone(), name.into()),
        ];
        let operation = operation.map(|(home, name)| Site::Operation(home.source.path.clone(), name.clone()));
        self.seen.borrow_mut().extend(sites.into_iter().chain(operation).map(|site| (site, found, provided.cloned())));
    }
}
