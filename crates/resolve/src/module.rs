//! Each file in its place in a program: its name and its imports.

use std::ops::{Deref, Index};
use std::sync::OnceLock;

use heff_base::{Diagnostic, Fix, Span};
use heff_syntax::ast::{self, Name};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sources::{BINARY_SUPPORT, UNWRITTEN};
use crate::{Definition, Fixities, ModuleId, Origin, Outline, Source, Sources, fixity};

/// A definition, by its module and its position there. A definition sees those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionId {
    pub module: ModuleId,
    pub index: u32,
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
    /// The written ones first.
    pub imports: Vec<Import<'a>>,
    /// The same: those with no alias, and the others in the order of theirs.
    open: Vec<Import<'a>>,
    aliased: Vec<Import<'a>>,
    /// If the open imports are many, the positions of those that define a name, by its hash.
    pub(crate) open_names: OnceLock<FxHashMap<u64, Vec<usize>>>,
    outline: &'a Outline<'a>,
    /// What is wrong with its claim and its imports.
    diagnostics: Vec<Diagnostic>,
    fixities: OnceLock<Fixities>,
}

pub struct Modules<'a> {
    modules: Vec<Module<'a>>,
    library: FxHashMap<&'a str, ModuleId>,
}

impl<'a> Modules<'a> {
    pub fn new(sources: &'a Sources) -> Modules<'a> {
        let files = || sources.files.iter().zip((0..).map(ModuleId));
        let mut library = FxHashMap::default();
        for (file, id) in files().filter(|(file, _)| file.origin == Origin::Library) {
            library.entry(file.name.as_str()).or_insert(id);
        }
        let fresh: Vec<_> = sources.files.iter().filter(|file| !file.parsed.is_outlined()).collect();
        fresh.par_iter().for_each(|file| _ = file.parsed.outline());
        Modules { modules: files().map(|(_, id)| Module::new(id, sources, &library)).collect(), library }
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

    /// The modules reached from these through those that pass the test, these first.
    pub fn reached(&self, roots: &[ModuleId], test: fn(&Module) -> bool) -> Vec<&Module<'a>> {
        let mut found: Vec<_> = roots.iter().map(|&root| &self[root]).collect();
        let (mut seen, mut next) = (FxHashSet::from_iter(roots.iter().copied()), 0);
        while let Some(&module) = found.get(next) {
            let imported = module.imports.iter().filter_map(|import| import.module).filter(|&id| seen.insert(id));
            found.extend(imported.map(|id| &self[id]).filter(|module| test(module)));
            next += 1;
        }
        found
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

impl<'a> Deref for Module<'a> {
    type Target = Outline<'a>;

    fn deref(&self) -> &Outline<'a> {
        self.outline
    }
}

impl<'a> Module<'a> {
    fn new(id: ModuleId, sources: &'a Sources, library: &FxHashMap<&str, ModuleId>) -> Module<'a> {
        let source = &sources.files[id.0 as usize];
        let (imports, open, aliased, open_names, diagnostics, fixities) = Default::default();
        let outline = source.parsed.outline();
        let mut module = Module { id, source, imports, open, aliased, open_names, outline, diagnostics, fixities };
        module.check_claim();
        module.import(&sources.imports[id.0 as usize], library);
        (module.open, module.aliased) = module.imports.iter().partition(|import| import.alias.is_none());
        module.aliased.sort_by_key(|import| import.alias);
        module
    }

    /// Its imports that have this alias, or the open ones, in order.
    pub(crate) fn imports_as(&self, alias: Option<&str>) -> &[Import<'a>] {
        if alias.is_none() {
            return &self.open;
        }
        let rest = &self.aliased[self.aliased.partition_point(|import| import.alias < alias)..];
        &rest[..rest.iter().take_while(|import| import.alias == alias).count()]
    }

    pub fn instances(&self) -> impl Iterator<Item = DefinitionId> {
        self.outline.instances.iter().map(|&index| DefinitionId { module: self.id, index })
    }

    /// What is wrong outside its bodies and signatures. Syntax errors are the source's.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().chain(&self.outline.diagnostics)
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
        self.source.parsed.line_end()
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
}
