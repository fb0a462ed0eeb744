//! Tells a tool what really serves each call: the instances that it is given, and what handles its operation.
//!
//! An operation is blamed on the calls that were entered since the one before it was made, and its handler is the
//! first code that takes it apart without only passing it on.

use std::hash::{Hash, Hasher};

use heff_ir::flat::FunctionId;
use heff_ir::term::{Definition, Global};
use heff_ir::{FamilyKind, Host, Place, Tag};
use rustc_hash::{FxHashMap, FxHasher};

use super::code::{Apply, Node, Operand};
use super::value::{Kind, Static, Value};

/// How far into a theory value its closures are looked for.
const DEPTH: usize = 4;

#[derive(Clone, Copy)]
pub enum Server<'a> {
    Instance(&'a Definition),
    /// A definition that handles the operation, and a place in the arm that does.
    Handler(&'a Definition, &'a Tag, Option<Place>),
    Provider(&'a Host),
}

pub trait Witness {
    /// Called before each attempt at a copy. It may unwind, to cancel the run.
    fn proceed(&self);
    fn is_instance(&self, definition: &Definition) -> bool;
    /// Whether a definition only passes operations on, as an effect's `hmap` and the outermost handler do.
    fn only_routes(&self, definition: &Definition) -> bool;
    fn saw(&self, place: Place, callee: Global, server: Server);
}

type Site = (Place, Global);

/// What is known inside one copy.
#[derive(Default)]
struct Trail<'a> {
    entered: Vec<Site>,
    /// The calls that wait for each operation to be handled.
    made: FxHashMap<&'a str, Vec<Site>>,
    /// The first operation that it handles, which its callers are blamed for.
    first: Option<(&'a str, Server<'a>)>,
}

pub struct Recorder<'a> {
    witness: &'a dyn Witness,
    trails: FxHashMap<FunctionId, Trail<'a>>,
    /// The calls behind deferred values, by their serial numbers.
    deferred: FxHashMap<u32, Site>,
    /// The instances that have been named, by their fingerprints.
    named: FxHashMap<u64, &'a Definition>,
}

fn as_theory<'v, 'a>(value: &'v Value<'a>) -> Option<&'v Static<'a>> {
    let Value::Static(known) = value else { return None };
    matches!(known.kind, Kind::Data(tag) if tag.family.kind == FamilyKind::Theory).then_some(known)
}

/// A value and what it holds, outermost first.
fn inside<'v, 'a>(value: &'v Static<'a>) -> Vec<&'v Static<'a>> {
    let (mut all, mut level) = (vec![value], 0);
    for _ in 0..DEPTH {
        let parts = all[level..].iter().flat_map(|known| &known.parts);
        let parts: Vec<_> = parts.filter_map(|part| part.as_static()).map(|known| &**known).collect();
        level = all.len();
        all.extend(parts);
    }
    all
}

/// The same for every rebuilding of a theory value.
fn fingerprint(theory: &Static) -> u64 {
    let mut hasher = FxHasher::default();
    for known in inside(theory) {
        match known.kind {
            Kind::Closure(code) => code.id.hash(&mut hasher),
            Kind::Data(tag) => (&tag.family.name, tag.index).hash(&mut hasher),
            _ => {}
        }
    }
    hasher.finish()
}

fn first_place(node: &Node) -> Option<Place> {
    match node {
        Node::Apply(apply) => Some(apply.place),
        Node::Let(_, parts) => first_place(&parts.0).or_else(|| first_place(&parts.1)),
        Node::Operand(Operand::Lambda(code)) => first_place(&code.body),
        Node::Case(case) => case.arms.iter().find_map(|arm| first_place(&arm.body)),
        _ => None,
    }
}

impl<'a> Recorder<'a> {
    pub fn new(witness: &'a dyn Witness) -> Recorder<'a> {
        Recorder { witness, trails: FxHashMap::default(), deferred: FxHashMap::default(), named: FxHashMap::default() }
    }

    fn trail(&mut self, copy: FunctionId) -> &mut Trail<'a> {
        self.trails.entry(copy).or_default()
    }

    pub fn begin(&mut self, copy: FunctionId) {
        self.witness.proceed();
        *self.trail(copy) = Trail::default();
    }

    pub fn name(&mut self, definition: &'a Definition, value: &Value<'a>) {
        if let Some(theory) = as_theory(value).filter(|_| self.witness.is_instance(definition)) {
            self.named.insert(fingerprint(theory), definition);
        }
    }

    /// The instance that a theory value is, or else the one whose code it holds.
    fn instance_of(&self, theory: &Static<'a>) -> Option<&'a Definition> {
        self.named.get(&fingerprint(theory)).copied().or_else(|| {
            let author = |known: &Static<'a>| match known.kind {
                Kind::Closure(code) => Some(code.definition),
                _ => None,
            };
            inside(theory).into_iter().filter_map(author).find(|definition| self.witness.is_instance(definition))
        })
    }

    pub fn enter(&mut self, copy: FunctionId, apply: &Apply<'a>, arguments: &[Value<'a>]) {
        let Operand::Global(callee) = apply.function else { return };
        for instance in arguments.iter().filter_map(as_theory).filter_map(|theory| self.instance_of(theory)) {
            self.witness.saw(apply.place, callee, Server::Instance(instance));
        }
        self.trail(copy).entered.push((apply.place, callee));
    }

    /// The call that was just entered has become this value, and is not run yet.
    pub fn defer(&mut self, copy: FunctionId, apply: &Apply<'a>, value: &Value<'a>) {
        if let (Operand::Global(_), Some(known)) = (&apply.function, value.as_static()) {
            let site = self.trail(copy).entered.pop();
            self.deferred.extend(site.map(|site| (known.serial, site)));
        }
    }

    pub fn resume(&mut self, copy: FunctionId, value: &Static<'a>) {
        let site = self.deferred.get(&value.serial).copied();
        self.trail(copy).entered.extend(site);
    }

    pub fn make(&mut self, copy: FunctionId, tag: &'a Tag) {
        if tag.family.kind == FamilyKind::Operations {
            self.blame(copy, &tag.variant().name);
        }
    }

    fn blame(&mut self, copy: FunctionId, operation: &'a str) {
        let Trail { entered, made, .. } = self.trail(copy);
        made.entry(operation).or_default().append(entered);
    }

    /// Code of `definition` takes a value apart, and goes on with `arm`.
    pub fn open(&mut self, copy: FunctionId, definition: &'a Definition, value: &Value<'a>, arm: Option<&Node<'a>>) {
        if let Some(Kind::Data(tag)) = value.as_static().map(|known| known.kind)
            && tag.family.kind == FamilyKind::Operations
            && !self.witness.only_routes(definition)
        {
            self.serve(copy, &tag.variant().name, Server::Handler(definition, tag, arm.and_then(first_place)));
        }
    }

    pub fn serve(&mut self, copy: FunctionId, operation: &'a str, server: Server<'a>) {
        let trail = self.trail(copy);
        let Some(sites) = trail.made.remove(operation).or(trail.first.is_none().then(Vec::new)) else { return };
        trail.first.get_or_insert((operation, server));
        trail.entered.clear();
        sites.into_iter().for_each(|(place, callee)| self.witness.saw(place, callee, server));
    }

    pub fn call(&mut self, copy: FunctionId, callee: FunctionId) {
        if let Some((operation, server)) = self.trail(callee).first {
            self.blame(copy, operation);
            self.serve(copy, operation, server);
        }
    }
}
