//! The definitions of a file, and a search among those of a project.

use heff_base::Span;
use heff_resolve::{Definition, DefinitionKind, Item, Module, ModuleId, Modules, Origin, group};
use heff_syntax::ast::{Equation, Name, TypeBody};

use crate::Kind;
use crate::interface::one_line;
use crate::mention::kind_of;
use crate::text::{distance, fits};

const MOST_FOUND: usize = 500;

#[derive(Debug)]
pub struct Symbol<'a> {
    pub name: Name<'a>,
    pub kind: Kind,
    /// The whole definition.
    pub span: Span,
    /// Its type as written, if it has one.
    pub ty: Option<Span>,
    pub children: Vec<Symbol<'a>>,
}

impl Symbol<'_> {
    pub fn detail(&self, text: &str) -> String {
        self.ty.map(|span| one_line(text, span)).unwrap_or_default()
    }
}

fn locals<'a>(equations: &[&'a Equation<'a>]) -> Vec<Symbol<'a>> {
    let symbol = |item| {
        let Item::Value(clauses) = item else { return None };
        let (ty, children) = (clauses.signature.map(|signature| signature.ty.span), locals(&clauses.equations));
        Some(Symbol { name: clauses.name, kind: Kind::Function, span: clauses.span, ty, children })
    };
    equations.iter().flat_map(|equation| group(equation.locals, &mut vec![])).filter_map(symbol).collect()
}

fn symbol<'a>(definition: &Definition<'a>) -> Symbol<'a> {
    let member = |name, kind, span, ty| Symbol { name, kind, span, ty, children: vec![] };
    let (ty, mut children) = match &definition.kind {
        DefinitionKind::Value(clauses) => {
            (clauses.signature.map(|signature| signature.ty.span), locals(&clauses.equations))
        }
        DefinitionKind::Type(declared) => (
            None,
            match declared.body {
                TypeBody::Data(tags) => tags.iter().map(|tag| member(tag.name, Kind::Tag, tag.span, None)).collect(),
                TypeBody::Record(fields) | TypeBody::Theory(fields) => (fields.iter())
                    .flat_map(|field| {
                        field.names.iter().map(move |&name| member(name, Kind::Field, field.span, Some(field.ty.span)))
                    })
                    .collect(),
                TypeBody::Alias(_) => vec![],
            },
        ),
    };
    children.retain(|child| !child.name.text.is_empty());
    Symbol { name: definition.name, kind: kind_of(definition), span: definition.span, ty, children }
}

pub fn outline<'a>(module: &Module<'a>) -> Vec<Symbol<'a>> {
    let written =
        module.definitions.iter().filter(|definition| !definition.derived && !definition.name.text.is_empty());
    let mut symbols: Vec<_> = written.map(symbol).collect();
    symbols.sort_by_key(|symbol| symbol.name.span);
    symbols
}

/// The definitions, tags and fields outside the library whose names have the query's letters, the closest first.
pub fn search<'a>(modules: &Modules<'a>, query: &str) -> Vec<(ModuleId, Symbol<'a>)> {
    let mut found = vec![];
    for module in modules.all().iter().filter(|module| module.source.origin == Origin::User) {
        for mut symbol in outline(module) {
            let members = std::mem::take(&mut symbol.children).into_iter().filter(|child| child.kind != Kind::Function);
            let fitting = std::iter::once(symbol).chain(members).filter(|symbol| fits(query, symbol.name.text));
            found.extend(fitting.map(|symbol| (module.id, symbol)));
        }
    }
    found.sort_by_key(|(_, Symbol { name, .. })| (distance(query, name.text), name.text.len()));
    found.truncate(MOST_FOUND);
    found
}
