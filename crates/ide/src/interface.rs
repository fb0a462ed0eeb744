//! A module's interface as text: its claim, imports and fixities, and what it exposes.

use heff_base::Span;
use heff_elab::Program;
use heff_resolve::{DefinitionId, DefinitionKind, ModuleId};
use heff_syntax::ast::{Role, TypeBody};
use heff_syntax::is_operator;

pub fn of(program: Program, id: ModuleId) -> String {
    let module = &program.modules()[id];
    let written = |span| one_line(module.text(), span);
    let sections: [Vec<String>; 4] = [
        module.file().claim.iter().map(|claim| written(claim.span)).collect(),
        module.file().imports.iter().map(|import| written(import.span)).collect(),
        module.fixity_declarations.iter().map(|&(span, _)| written(span)).collect(),
        module.ids().filter(|&id| is_listed(program, id)).map(|id| declaration(program, id)).collect(),
    ];
    let sections = sections.iter().filter(|section| !section.is_empty());
    sections.map(|section| section.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// Whether a definition is part of its module's interface.
pub fn is_listed(program: Program, id: DefinitionId) -> bool {
    let definition = &program.modules()[id];
    definition.exposed && program.modules()[id.module].find(definition.name.text) == Some(id)
}

/// A definition as the interface shows it: a value's signature, or a type whole, less any hidden tags.
pub fn declaration(program: Program, id: DefinitionId) -> String {
    let (definition, text) = (&program.modules()[id], program.modules()[id.module].text());
    let name = definition.name.text;
    match &definition.kind {
        DefinitionKind::Value(clauses) => {
            let ty = clauses
                .signature
                .filter(|_| !definition.derived)
                .map_or_else(|| program.show_type(id), |signature| one_line(text, signature.ty.span));
            let role = if definition.role() == Role::Instance { "instance " } else { "" };
            if is_operator(name) { format!("{role}({name}) : {ty}") } else { format!("{role}{name} : {ty}") }
        }
        DefinitionKind::Type(declared) => {
            let end = declared.parameters.last().map_or(declared.name.span, |last| last.span).end;
            let head = one_line(text, Span::new(definition.span.start, end));
            match declared.body {
                TypeBody::Data(_) if !definition.tags_exposed => head,
                TypeBody::Theory(fields) => {
                    fields.iter().fold(head + " where", |shown, field| shown + "\n  " + &one_line(text, field.span))
                }
                _ => one_line(text, definition.span),
            }
        }
    }
}

/// Source text with no comment or line break, and single spaces.
pub(crate) fn one_line(text: &str, span: Span) -> String {
    let text = &text[span.range()];
    let (mut line, mut spaced) = (String::new(), false);
    for token in heff_syntax::lex(text) {
        let word = &text[token.span.range()];
        if token.kind.is_trivia() {
            spaced = true;
        } else {
            line.extend(
                (std::mem::take(&mut spaced) && ![",", ")", "]"].contains(&word) && !line.ends_with(['(', '[']))
                    .then_some(' '),
            );
            line.push_str(word);
        }
    }
    line
}
