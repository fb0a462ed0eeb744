//! What each name in a file stands for.
//!
//! The checker reports the names in bodies and signatures. Those in the claim, the imports, fixity declarations and
//! `deriving` clauses are added here.

use heff_base::Span;
use heff_elab::{Call, Observations, Occurrence, Program, Referent, Watch};
use heff_resolve::{Definition, DefinitionId, DefinitionKind, Lookup, Module, ModuleId, Modules};
use heff_syntax::ast::{ExprKind, Name, TypeBody};
use heff_syntax::is_capitalised;

use crate::text::{bare, holds, word_before};
use crate::{Kind, Location, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Local,
    Global(DefinitionId),
    /// A tag, a field or a named parameter of this definition.
    Member(DefinitionId),
    Module(ModuleId),
    /// An import's alias, and the module behind it.
    Alias(Option<ModuleId>),
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub span: Span,
    /// The name in its declaration, which identifies it.
    pub symbol: Location,
    pub target: Target,
    /// Its solved type, or nothing.
    pub ty: String,
    /// Not so for a name that syntax stands for, as `do` does for `bind`.
    pub is_written: bool,
}

impl Location {
    pub fn text<'a>(self, modules: &Modules<'a>) -> &'a str {
        modules[self.module].text().get(self.span.range()).unwrap_or_default()
    }

    pub(crate) fn of(modules: &Modules, id: DefinitionId) -> Location {
        Location { module: id.module, span: modules[id].name.span }
    }

    fn of_module(module: &Module) -> Location {
        Location { module: module.id, span: module.file().claim.map(|claim| claim.name.span).unwrap_or_default() }
    }
}

pub fn kind_of(definition: &Definition) -> Kind {
    match &definition.kind {
        DefinitionKind::Type(declared) if matches!(declared.body, TypeBody::Theory(_)) => Kind::Theory,
        DefinitionKind::Type(_) => Kind::Type,
        DefinitionKind::Value(_) if is_capitalised(definition.name.text) => Kind::Type,
        DefinitionKind::Value(_) => match definition.signature().map(|ty| ty.kind) {
            Some(ExprKind::Arrow(..)) => Kind::Function,
            _ => Kind::Value,
        },
    }
}

impl Mention {
    pub fn kind(&self, modules: &Modules) -> Kind {
        let is_tag = |id: DefinitionId| match modules[id].type_body() {
            Some(TypeBody::Data(tags)) => tags.iter().any(|tag| tag.name.span == self.symbol.span),
            Some(_) => false,
            None => is_capitalised(self.symbol.text(modules)),
        };
        match self.target {
            Target::Local if self.ty == "Type" || self.ty.ends_with("-> Type") => Kind::TypeVariable,
            Target::Local => Kind::Local,
            Target::Global(id) => kind_of(&modules[id]),
            Target::Member(id) if is_tag(id) => Kind::Tag,
            Target::Member(_) => Kind::Field,
            Target::Module(_) | Target::Alias(_) => Kind::Module,
        }
    }

    /// Where "go to definition" leads.
    pub fn definition(&self, modules: &Modules) -> Location {
        if let Target::Alias(Some(module)) = self.target { Location::of_module(&modules[module]) } else { self.symbol }
    }
}

fn of_occurrence(modules: &Modules, module: ModuleId, Occurrence { span, referent, ty }: Occurrence) -> Mention {
    let (mut symbol, target) = match referent {
        Referent::Local(span) => (Location { module, span }, Target::Local),
        Referent::Global(id) => (Location::of(modules, id), Target::Global(id)),
        Referent::Member(id, span) => (Location { module: id.module, span }, Target::Member(id)),
    };
    symbol.span = bare(modules[symbol.module].text(), symbol.span);
    let name = if let Target::Global(id) = target { modules[id].name.text } else { symbol.text(modules) };
    let span = bare(modules[module].text(), span);
    let is_written = !name.is_empty() && Location { module, span }.text(modules) == name;
    Mention { span, symbol, target, ty, is_written }
}

fn untyped(span: Span, symbol: Location, target: Target) -> Mention {
    Mention { span, symbol, target, ty: String::new(), is_written: true }
}

/// The alias at `span`, if it is one. One that no import writes stands for its module.
fn alias(modules: &Modules, module: &Module, span: Span) -> Option<Mention> {
    let text = module.text().get(span.range()).filter(|text| !text.is_empty())?;
    let position = module.imports.iter().position(|import| import.alias == Some(text))?;
    let imported = module.imports[position].module;
    Some(match module.file().imports.get(position).and_then(|written| written.alias) {
        Some(declared) => untyped(span, Location { module: module.id, span: declared.span }, Target::Alias(imported)),
        None => untyped(span, Location::of_module(&modules[imported?]), Target::Module(imported?)),
    })
}

/// The names that the checker does not look at.
fn in_outline(modules: &Modules, module: &Module) -> Vec<Mention> {
    let global = |name: &Name, lookup| match lookup {
        Lookup::Found(id) => Some(untyped(name.span, Location::of(modules, id), Target::Global(id))),
        _ => None,
    };
    let unqualified = |name: &Name| global(name, modules.lookup(module.id, u32::MAX, name.text));
    let mut found = vec![];
    if let Some(claim) = module.file().claim {
        found.push(untyped(claim.name.span, Location::of_module(module), Target::Module(module.id)));
        found.extend(claim.exports.into_iter().flatten().filter_map(|export| unqualified(&export.name)));
    }
    for (written, import) in module.file().imports.iter().zip(&module.imports) {
        let imported = |id| untyped(written.module.span, Location::of_module(&modules[id]), Target::Module(id));
        found.extend(import.module.map(imported));
        found.extend(written.alias.and_then(|name| alias(modules, module, name.span)));
    }
    for (_, fixity) in &module.fixity_declarations {
        found.extend(fixity.operators.iter().chain(fixity.above).chain(fixity.below).filter_map(unqualified));
    }
    for definition in &module.definitions {
        let DefinitionKind::Type(declared) = definition.kind else { continue };
        found.extend(declared.deriving.iter().filter_map(|path| match path.alias {
            Some(alias) => global(&path.name, modules.imported(module.id, Some(alias.text), path.name.text)),
            None => unqualified(&path.name),
        }));
    }
    found
}

/// The mentions in the definitions, examples and other lines whose spans pass a test, in the order of the text.
pub fn mentions(program: Program, id: ModuleId, wanted: impl Fn(Span) -> bool, typed: bool) -> Vec<Mention> {
    let mut seen = program.observe_where(id, &wanted, Watch { untyped: !typed, ..Watch::default() });
    take_mentions(program.modules(), id, &mut seen)
}

/// The same for what the checker has seen.
pub(crate) fn take_mentions(modules: &Modules, id: ModuleId, seen: &mut Observations) -> Vec<Mention> {
    let module = &modules[id];
    let mut found: Vec<_> =
        seen.occurrences.drain(..).map(|occurrence| of_occurrence(modules, id, occurrence)).collect();
    // An operator in a pattern is a mention of the synonym, not of its tag.
    found.retain(|mention| mention.is_written || !matches!(mention.target, Target::Member(_)));
    found.extend(in_outline(modules, module));
    let qualifier = |name: Span| {
        let before = module.text().get(..name.start as usize)?.trim_end_matches('(').strip_suffix('.')?;
        alias(modules, module, word_before(before, before.len() as u32))
    };
    let written = found.iter().filter(|mention| mention.is_written).map(|mention| mention.span);
    let qualifiers: Vec<_> = written.chain(seen.qualified.drain(..)).filter_map(qualifier).collect();
    // The sort is stable, so a local that hides an alias wins over it.
    found.extend(qualifiers);
    found.sort_by_key(|mention| (mention.span, !mention.is_written));
    found.dedup_by(|later, first| later.span == first.span && (later.is_written || later.symbol == first.symbol));
    found
}

/// The name at the cursor. One that starts there wins over one that ends there.
pub fn mention_at(program: Program, at: Position) -> Option<Mention> {
    Some(with_calls_at(program, at)?.0)
}

/// The same, with the calls that are around it.
pub(crate) fn with_calls_at(program: Program, Position { module, offset }: Position) -> Option<(Mention, Vec<Call>)> {
    let watch = Watch { cursor: Some(offset), calls: true, untyped: true, ..Watch::default() };
    let mut seen = program.observe(module, Span::new(offset, offset), watch);
    let mut found = take_mentions(program.modules(), module, &mut seen).into_iter();
    Some((found.rfind(|mention| mention.is_written && mention.span.touches(offset))?, seen.calls))
}

/// The call that has this mention of a definition for its function.
pub(crate) fn call_of<'c>(calls: &'c [Call], mention: &Mention) -> Option<&'c Call> {
    let is_here = |function| holds(function, mention.span);
    calls
        .iter()
        .find(|call| call.callee.map(Target::Global) == Some(mention.target) && call.function.is_some_and(is_here))
}
