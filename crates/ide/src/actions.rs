//! Edits to offer at a place: the fixes of the diagnostics there, imports from the project, and the case split.

use heff_base::{Diagnostic, Fix, Span};
use heff_elab::Program;
use heff_resolve::{Module, ModuleId, Modules, Origin};
use heff_syntax::ast::TypeBody;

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

fn exposes(module: &Module, name: &str) -> bool {
    module.definitions.iter().any(|definition| match definition.type_body() {
        Some(TypeBody::Data(tags)) if definition.tags_exposed && tags.iter().any(|tag| tag.name.text == name) => true,
        _ => definition.exposed && definition.name.text == name,
    })
}

/// An import of each module outside the library that has the unknown name at `span`, which may be the `M` of `M.x`.
pub fn imports(modules: &Modules, id: ModuleId, span: Span) -> Vec<Fix> {
    let own = &modules[id];
    let written = own.text().get(span.range()).unwrap_or_default();
    let member = own.text().get(span.end as usize..).and_then(|rest| rest.strip_prefix('.'));
    let (alias, name) = match member.and_then(|rest| rest.split(|character| !is_name_part(character)).next()) {
        Some(member) if crate::text::is_capitalised(written) => (Some(written), member),
        _ => (None, written),
    };
    let offers = |module: &&Module| module.id != id && module.source.origin == Origin::User && exposes(module, name);
    modules.all().iter().filter(offers).filter_map(|module| own.import_fix(&module.source.name, alias)).collect()
}
