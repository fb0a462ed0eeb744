//! Diagnostics that are kept from one version of the text to the next.
//!
//! What is wrong with a definition depends on its own text and on its *context*: all that is not the body of a small
//! definition or a method, in its module and in the modules that it imports at any depth.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use heff_base::{Diagnostic, Span};
use heff_elab::Program;
use heff_resolve::{Contents, DefinitionKind, Module, ModuleId};
use rustc_hash::FxHashMap;

use crate::text::{holds, overlaps};

#[derive(Default)]
struct File {
    /// What `context` was computed from.
    parsed: Weak<Contents>,
    imports: u64,
    context: u64,
    /// The diagnostics of each definition and example, by a hash of all that they depend on, and where it began.
    parts: FxHashMap<u64, (u32, Vec<Diagnostic>)>,
}

/// Holds only the latest version of each file.
#[derive(Default)]
pub struct Memo {
    files: FxHashMap<String, File>,
}

/// A memo at work on one program.
pub struct Checking<'m, 'p> {
    memo: &'m mut Memo,
    program: Program<'p>,
    contexts: FxHashMap<ModuleId, u64>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn spans(diagnostic: &mut Diagnostic) -> impl Iterator<Item = &mut Span> {
    let related = diagnostic.related.iter_mut().map(|related| &mut related.0);
    related.chain(diagnostic.fixes.iter_mut().map(|fix| &mut fix.span)).chain([&mut diagnostic.span])
}

/// A hash of what others can see of a module.
fn surface(program: Program, module: &Module) -> u64 {
    let text = |span: Span| module.text().get(span.range());
    let spoiled = module.source.parsed.spoiled();
    let definitions = module.ids().zip(&module.definitions).map(|(id, definition)| {
        let (seen, is_function) = match &definition.kind {
            DefinitionKind::Value(clauses) if program.is_opaque(id) => (
                clauses.signature.map_or(definition.name.span, |signature| signature.ty.span),
                definition.group.len() > 1 && clauses.equations.iter().all(|equation| !equation.parameters.is_empty()),
            ),
            _ => (definition.span, false),
        };
        let is_spoiled = spoiled.iter().any(|&bad| overlaps(bad, seen));
        let flags = [definition.exposed, definition.tags_exposed, is_function, is_spoiled];
        let mut cuts: Vec<_> = program.hidden_parts(id).iter().flat_map(|part| [part.start, part.end]).collect();
        cuts.extend([seen.start, seen.end]);
        cuts.sort_unstable();
        let pieces: Vec<_> = cuts.chunks(2).map(|ends| text(Span::new(ends[0], ends[1]))).collect();
        hash((definition.name.text, definition.role(), definition.synonym(), &definition.group, pieces, flags))
    });
    let fixities: Vec<_> = module.fixity_declarations.iter().map(|&(span, _)| text(span)).collect();
    hash((definitions.collect::<Vec<_>>(), fixities, module.file().claim.is_some(), module.line_end()))
}

impl Memo {
    pub fn on<'m, 'p>(&'m mut self, program: Program<'p>) -> Checking<'m, 'p> {
        Checking { memo: self, program, contexts: FxHashMap::default() }
    }

    /// Forgets the files whose texts nothing holds any more.
    pub fn sweep(&mut self) {
        self.files.retain(|_, file| file.parsed.strong_count() > 0);
    }
}

impl Checking<'_, '_> {
    fn context(&mut self, id: ModuleId) -> u64 {
        if let Some(&known) = self.contexts.get(&id) {
            return known;
        }
        let module = &self.program.modules()[id];
        let imports: Vec<_> = (module.imports.iter())
            .map(|import| (import.alias, import.written, import.module.map(|id| self.context(id))))
            .collect();
        let imports = hash((imports, &module.source.name, module.source.origin));
        let (file, parsed) = (self.memo.files.entry(module.source.path.clone()).or_default(), &module.source.parsed);
        if file.imports != imports || file.parsed.as_ptr() != Arc::as_ptr(parsed) {
            let context = hash((imports, surface(self.program, module)));
            (file.parsed, file.imports, file.context) = (Arc::downgrade(parsed), imports, context);
        }
        *self.contexts.entry(id).or_insert(file.context)
    }

    /// The same as [`Program::check_module`] gives.
    pub fn check(&mut self, id: ModuleId) -> Vec<Diagnostic> {
        let (program, context) = (self.program, self.context(id));
        let module = &program.modules()[id];
        let parts = &mut self.memo.files.entry(module.source.path.clone()).or_default().parts;
        let (old, mut found) = (std::mem::take(parts), vec![]);
        let mut part = |span: Span, more: (bool, u32, usize), check: &dyn Fn() -> Vec<Diagnostic>| {
            let is_spoiled = module.source.parsed.spoiled().iter().any(|&bad| overlaps(bad, span));
            let key = hash((context, module.text().get(span.range()), more, is_spoiled));
            let (start, mut diagnostics) = old.get(&key).cloned().unwrap_or_else(|| (span.start, check()));
            let mut is_inside = true;
            for each in diagnostics.iter_mut().flat_map(spans) {
                [each.start, each.end] = [each.start, each.end].map(|offset| offset + span.start - start);
                is_inside &= holds(span, *each);
            }
            // A place outside the definition does not move with it.
            if is_inside {
                parts.insert(key, (span.start, diagnostics.clone()));
            }
            found.extend(diagnostics);
        };
        for (id, definition) in module.ids().zip(&module.definitions) {
            let is_incomplete = matches!(&definition.kind, DefinitionKind::Value(clauses) if clauses.incomplete);
            part(definition.span, (is_incomplete, id.index, 0), &|| program.check_definition(id, false));
        }
        for (index, example) in module.file().examples.iter().enumerate() {
            part(example.span, (false, program.visible_to(id, example), 1), &|| program.check_example(id, index));
        }
        program.assemble(id, found)
    }
}
