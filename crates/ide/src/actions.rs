//! Edits to offer at a place: the fixes of the diagnostics there, imports, and the case split.

use heff_base::{Diagnostic, Fix, Span};
use heff_elab::Program;
use heff_resolve::{Module, ModuleId, Source};
use heff_syntax::is_capitalised;

pub use crate::split::split;
use crate::text::{is_name_part, overlaps};

/// The diagnostics that touch a span. Only the definitions that do are checked.
pub fn diagnostics_at(program: Program, id: ModuleId, span: Span) -> Vec<Diagnostic> {
    let module = &program.modules()[id];
    let definitions = module.ids().filter(|&id| overlaps(program.modules()[id].span, span));
    let mut found: Vec<_> = definitions.flat_map(|id| program.check_definition(id, false)).collect();
    let examples = module.file().examples.iter().enumerate().filter(|(_, example)| overlaps(example.span, span));
    found.extend(examples.flat_map(|(index, _)| program.check_example(id, index)));
    let mut found = program.assemble(id, found);
    found.retain(|diagnostic| overlaps(diagnostic.span, span) || diagnostic.code == "E0156");
    found
}

/// Whether an import might resolve it.
pub fn wants_import(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.code, "E0308" | "E0315")
}

/// An import of each of these modules that has the unknown name at `span`, which may be the `M` of `M.x`.
pub fn imports(own: &Module, span: Span, importable: &[Source]) -> Vec<Fix> {
    let written = own.text().get(span.range()).unwrap_or_default();
    let member = own.text().get(span.end as usize..).and_then(|rest| rest.strip_prefix('.'));
    let (alias, name) = match member.and_then(|rest| rest.split(|character| !is_name_part(character)).next()) {
        Some(member) if is_capitalised(written) => (Some(written), member),
        _ => (None, written),
    };
    let mut having: Vec<_> = importable.iter().filter(|other| other.parsed.outline().exposes(name)).collect();
    let is_meant = |other: &&Source| alias.is_some_and(|alias| other.name.ends_with(&alias.to_lowercase()));
    if having.iter().any(is_meant) {
        having.retain(is_meant);
    }
    having.iter().filter_map(|other| own.import_fix(&other.name, alias)).collect()
}
