//! Each module's definitions, imports and exports.

use std::ops::{Index, Range};
use std::sync::OnceLock;

use bumpalo::Bump;
use heff_base::{Diagnostic, Fix, Span};
use heff_syntax::ast::{self, Declaration, DeclarationKind, Name, Role, TypeBody, TypeDeclaration};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::sources::{BINARY_SUPPORT, UNWRITTEN};
use crate::{Arena, Clauses, Fixities, Item, ModuleId, Origin, Source, Sources, fixity, group};

/// A definition, by its module and its position there. A definition sees those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionId {
    pub module: ModuleId,
    pub index: u32,
}

#[derive(Debug)]
pub struct Definition<'a> {
    pub name: Name<'a>,
    pub span: Span,
    pub doc: Option<Span>,
    pub kind: DefinitionKind<'a>,
    /// The positions of its `mutual` block, or only its own.
    pub group: Range<u32>,
    pub exposed: bool,
    pub tags_exposed: bool,
    /// Written by `deriving`.
    pub derived: bool,
}

#[derive(Debug)]
pub enum DefinitionKind<'a> {
    Value(Clauses<'a>),
    Type(&'a TypeDeclaration<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// Absent if it could not be found, which has been reported.
    pub module: Option<ModuleId>,
    pub alias: Option<&'a str>,
    pub written: bool,
}

pub struct Module<'a> {
    pub id: ModuleId,
    pub source: &'a Source,
    pub definitions: Vec<Definition<'a>>,
    /// The written ones first.
    pub imports: Vec<Import<'a>>,
    /// The positions of its instances.
    pub instances: Vec<u32>,
    pub fixity_declarations: Vec<(Span, &'a ast::Fixity<'a>)>,
    /// What is wrong with its outline. Syntax errors are the source's.
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) names: FxHashMap<&'a str, u32>,
    /// The data types that have each tag.
    pub(crate) tags: FxHashMap<&'a str, Vec<u32>>,
    fixities: OnceLock<Fixities>,
}

pub struct Modules<'a> {
    modules: Vec<Module<'a>>,
    library: FxHashMap<&'a str, ModuleId>,
}

impl<'a> Modules<'a> {
    pub fn new(sources: &'a Sources, arena: &'a Arena) -> Modules<'a> {
        let files = || sources.files.iter().zip((0..).map(ModuleId));
        let mut library = FxHashMap::default();
        for (file, id) in files().filter(|(file, _)| file.origin == Origin::Library) {
            library.entry(file.name.as_str()).or_insert(id);
        }
        let build = |index| Module::new(ModuleId(index as u32), sources, &library, arena.get_or_default());
        Modules { modules: (0..sources.files.len()).into_par_iter().map(build).collect(), library }
    }

    pub fn all(&self) -> &[Module<'a>] {
        &self.modules
    }

    /// A module of the library, if the program uses it.
    pub fn library(&self, name: &str) -> Option<ModuleId> {
        self.library.get(name).copied()
    }

    /// A definition of the library, exposed or not.
    pub fn in_library(&self, module: &str, name: &str) -> Option<DefinitionId> {
        self[self.library(module)?].find(name)
    }

    pub fn fixities(&self, module: ModuleId) -> &Fixities {
        self[module].fixities.get_or_init(|| fixity::collect(self, module))
    }
}

impl<'a> Index<ModuleId> for Modules<'a> {
    type Output = Module<'a>;

    fn index(&self, id: ModuleId) -> &Module<'a> {
        &self.modules[id.0 as usize]
    }
}

impl<'a> Index<DefinitionId> for Modules<'a> {
    type Output = Definition<'a>;

    fn index(&self, id: DefinitionId) -> &Definition<'a> {
        &self[id.module].definitions[id.index as usize]
    }
}

impl<'a> Definition<'a> {
    pub fn role(&self) -> Role {
        match &self.kind {
            DefinitionKind::Value(Clauses { signature: Some(signature), .. }) => signature.role,
            _ => Role::Plain,
        }
    }

    /// The binders that an argument can be given to by name.
    pub fn parameters(&self) -> Vec<Name<'a>> {
        let mut names = vec![];
        match &self.kind {
            DefinitionKind::Type(declared) => names.extend(declared.parameters.iter().flat_map(|group| group.names)),
            DefinitionKind::Value(clauses) => {
                let mut ty = clauses.signature.map(|signature| signature.ty.kind);
                while let Some(ast::ExprKind::Arrow(binder, rest)) = ty {
                    names.extend(binder.names);
                    ty = Some(rest.kind);
                }
            }
        }
        names
    }

    pub fn type_body(&self) -> Option<TypeBody<'a>> {
        if let DefinitionKind::Type(declaration) = self.kind { Some(declaration.body) } else { None }
    }
}

impl<'a> Module<'a> {
    fn new(id: ModuleId, sources: &'a Sources, library: &FxHashMap<&str, ModuleId>, arena: &'a Bump) -> Module<'a> {
        let source = &sources.files[id.0 as usize];
        let mut module = Module {
            id,
            source,
            definitions: vec![],
            imports: vec![],
            instances: vec![],
            fixity_declarations: vec![],
            diagnostics: vec![],
            names: FxHashMap::default(),
            tags: FxHashMap::default(),
            fixities: OnceLock::new(),
        };
        module.check_claim();
        module.import(&sources.imports[id.0 as usize], library);
        for item in group(module.file().declarations, &mut module.diagnostics) {
            module.declare_group(item, arena);
        }
        module.expose();
        module
    }

    pub fn file(&self) -> &'a ast::File<'a> {
        self.source.parsed.file()
    }

    pub fn text(&self) -> &'a str {
        self.source.parsed.text()
    }

    /// Its own definition of this name, exposed or not.
    pub fn find(&self, name: &str) -> Option<DefinitionId> {
        self.names.get(name).map(|&index| DefinitionId { module: self.id, index })
    }

    pub fn ids(&self) -> impl Iterator<Item = DefinitionId> + use<> {
        let module = self.id;
        (0..self.definitions.len() as u32).map(move |index| DefinitionId { module, index })
    }

    pub fn line_end(&self) -> &'static str {
        if self.text().contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The edit that imports a module, unless it is imported already.
    pub fn import_fix(&self, module: &str, alias: Option<&str>) -> Option<Fix> {
        let file = self.file();
        let after =
            file.imports.last().map(|import| (import.span.end, 1)).or(file.claim.map(|claim| (claim.span.end, 2)));
        let (end, breaks) = after.filter(|_| file.imports.iter().all(|import| import.module.text != module))?;
        let line = alias.map_or(format!("import {module}"), |alias| format!("import {module} as {alias}"));
        let rest = &self.text()[end as usize..];
        let end = end + rest.find(['\r', '\n']).unwrap_or(rest.len()) as u32;
        let replacement = self.line_end().repeat(breaks) + &line;
        Some(Fix { title: format!("add `{line}`"), span: Span::new(end, end), replacement })
    }

    fn check_claim(&mut self) {
        let name = &self.source.name;
        let malformed = self.source.parsed.diagnostics().iter().any(|diagnostic| diagnostic.code == "E0154");
        let diagnostic = match self.file().claim {
            _ if malformed || self.source.origin == Origin::Manifest => return,
            Some(claim) if claim.name.text == name => return,
            Some(claim) => {
                let message = format!("the file's path makes it `{name}`, but it claims to be `{}`", claim.name.text);
                Diagnostic::new("E0157", claim.name.span, message).fix(
                    format!("call it `{name}`"),
                    claim.name.span,
                    name,
                )
            }
            None => {
                let start = if self.text().starts_with('\u{feff}') { 3 } else { 0 };
                let (span, end) = (Span::new(start, start), self.line_end());
                Diagnostic::new("E0156", span, "the file does not say which module it is").fix(
                    format!("start it with `module {name}`"),
                    span,
                    format!("module {name}{end}{end}"),
                )
            }
        };
        self.diagnostics.push(diagnostic);
    }

    fn import(&mut self, targets: &[Result<ModuleId, Diagnostic>], library: &FxHashMap<&str, ModuleId>) {
        let mut seen = FxHashMap::default();
        for (import, target) in self.file().imports.iter().zip(targets) {
            let Name { text, span } = import.module;
            if let Some(first) = seen.insert(text, span) {
                let twice = Diagnostic::new("E0334", span, format!("`{text}` is imported twice"));
                self.diagnostics.push(twice.related(first, "first imported here"));
            } else if let Err(diagnostic) = target {
                self.diagnostics.push(diagnostic.clone());
            }
            let alias = import.alias.map(|alias| alias.text);
            self.imports.push(Import { module: target.as_ref().ok().copied(), alias, written: true });
        }
        let mut unwritten = |module, alias| self.imports.push(Import { module: Some(module), alias, written: false });
        let foundation = UNWRITTEN.iter().filter_map(|name| library.get(name)).take_while(|&&module| module != self.id);
        for (&module, alias) in foundation.zip([None, None, Some("List")]) {
            unwritten(module, alias);
        }
        if let Some(&module) = library.get(BINARY_SUPPORT).filter(|_| self.source.may_use_binaries()) {
            // Under an alias that cannot be written, so that it gives only its instances.
            unwritten(module, Some(""));
        }
    }

    fn declare_group(&mut self, item: Item<'a>, arena: &'a Bump) {
        let members = match item {
            Item::Other(Declaration { kind: DeclarationKind::Mutual(members), .. }) => {
                group(members, &mut self.diagnostics)
            }
            item => vec![item],
        };
        let start = self.definitions.len();
        // What types derive comes before the functions of their block, and is part of it.
        let (types, values): (Vec<_>, Vec<_>) = members.into_iter().partition(|item| matches!(item, Item::Other(_)));
        let is_mutual = types.len() + values.len() > 1;
        let mut derived = vec![];
        for item in types.into_iter().chain(values) {
            match item {
                Item::Value(clauses) => {
                    self.declare_derived(&mut derived);
                    self.declare(clauses.name, clauses.span, clauses.doc, DefinitionKind::Value(clauses));
                }
                Item::Other(&Declaration { span, doc, kind: DeclarationKind::Type(declaration) }) => {
                    self.declare(declaration.name, span, doc, DefinitionKind::Type(declaration));
                    for &class in declaration.deriving {
                        match heff_desugar::derive(arena, declaration, class) {
                            Ok(result) => derived.push((class.name.span, result)),
                            Err(diagnostic) => self.diagnostics.push(diagnostic),
                        }
                    }
                }
                Item::Other(&Declaration { span, kind: DeclarationKind::Fixity(fixity), .. }) => {
                    self.fixity_declarations.push((span, fixity));
                }
                Item::Other(&Declaration { span, kind: DeclarationKind::Mutual(_), .. }) => {
                    self.diagnostics.push(Diagnostic::new("E0150", span, "a `mutual` block cannot hold another"));
                }
                Item::Other(_) => {}
            }
        }
        self.declare_derived(&mut derived);
        if is_mutual {
            let group = start as u32..self.definitions.len() as u32;
            self.definitions[start..].iter_mut().for_each(|definition| definition.group = group.clone());
        }
    }

    fn declare_derived(&mut self, derived: &mut Vec<(Span, heff_desugar::Derived<'a>)>) {
        // `Order` needs `Equality`, in whichever order they are written.
        derived.sort_by_key(|(_, derived)| !derived.equation.name.text.starts_with("instanceEquality"));
        for (span, heff_desugar::Derived { signature, equation }) in derived.drain(..) {
            let (name, equations) = (equation.name, vec![equation]);
            let clauses = Clauses { name, signature: Some(signature), equations, incomplete: false, doc: None, span };
            self.declare(name, span, None, DefinitionKind::Value(clauses)).derived = true;
        }
    }

    fn declare(
        &mut self,
        name: Name<'a>,
        span: Span,
        doc: Option<Span>,
        kind: DefinitionKind<'a>,
    ) -> &mut Definition<'a> {
        let index = self.definitions.len() as u32;
        let group = index..index + 1;
        let definition = Definition { name, span, doc, kind, group, exposed: true, tags_exposed: true, derived: false };
        let first = *self.names.entry(name.text).or_insert(index);
        if first != index {
            // Stray equations have been reported already.
            if !matches!(definition.kind, DefinitionKind::Value(Clauses { signature: None, .. })) {
                let code = if definition.role() == Role::Primitive { "E0336" } else { "E0153" };
                let twice = Diagnostic::new(code, name.span, format!("`{}` is defined twice", name.text));
                self.diagnostics.push(twice.related(self.definitions[first as usize].name.span, "first defined here"));
            }
        } else if definition.role() == Role::Instance {
            self.instances.push(index);
        } else if let Some(TypeBody::Data(variants)) = definition.type_body() {
            for variant in variants {
                let types = self.tags.entry(variant.name.text).or_default();
                if types.last() != Some(&index) {
                    types.push(index);
                }
            }
        }
        self.definitions.push_mut(definition)
    }

    fn expose(&mut self) {
        let Some(exports) = self.file().claim.and_then(|claim| claim.exports) else { return };
        for definition in &mut self.definitions {
            (definition.exposed, definition.tags_exposed) = (false, false);
        }
        for export in exports {
            let Name { text, span } = export.name;
            let problem = match self.names.get(text).map(|&index| &mut self.definitions[index as usize]) {
                None if self.tags.contains_key(text) => {
                    format!("`{text}` is a tag: expose its type, with `(..)` after it")
                }
                None => format!("`{text}` is exposed, but this module does not define it"),
                Some(definition) if definition.exposed => format!("`{text}` is exposed twice"),
                Some(definition) => {
                    (definition.exposed, definition.tags_exposed) = (true, export.with_tags);
                    if !export.with_tags || matches!(definition.type_body(), Some(TypeBody::Data(_))) {
                        continue;
                    }
                    format!("`{text}` is not a data type, so it has no tags to expose")
                }
            };
            self.diagnostics.push(Diagnostic::new("E0155", span, problem));
        }
    }
}
