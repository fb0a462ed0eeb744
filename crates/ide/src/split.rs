//! The case split: an equation is written again for each tag of a variable's type.

use heff_base::{Fix, Span};
use heff_elab::{Program, Referent, Watch};
use heff_syntax::KEYWORDS;
use heff_syntax::ast::{Declaration, DeclarationKind};

use crate::Position;
use crate::text::{has_word, holds};

/// The equation with a parameter at the cursor.
fn equation_at(declarations: &[Declaration], offset: u32) -> Option<Span> {
    let declaration = declarations.iter().find(|declaration| declaration.span.touches(offset))?;
    match declaration.kind {
        DeclarationKind::Mutual(members) => equation_at(members, offset),
        DeclarationKind::Equation(equation) if equation.parameters.iter().any(|part| part.span.touches(offset)) => {
            Some(declaration.span)
        }
        DeclarationKind::Equation(equation) => equation_at(equation.locals, offset),
        _ => None,
    }
}

pub fn split(program: Program, Position { module: id, offset }: Position) -> Option<Fix> {
    let (modules, module) = (program.modules(), &program.modules()[id]);
    let text = module.text();
    let whole = equation_at(module.file().declarations, offset)?;
    let seen = program.observe(id, Span::new(offset, offset), Watch { cursor: Some(offset), ..Watch::default() });
    let is_binder = |span: Span, referent| span.touches(offset) && referent == Referent::Local(span);
    let binder = seen.occurrences.iter().find(|found| is_binder(found.span, found.referent))?;
    let (span, name, tags) = (binder.span, &text[binder.span.range()], &seen.candidates.tags);
    if tags.is_empty() || !holds(whole, span) || text[span.end as usize..].starts_with('@') {
        return None;
    }
    let is_used = seen.occurrences.iter().any(|found| found.referent == binder.referent && found.span != span);
    let is_library = |module, name| modules.in_library(module, name) == seen.candidates.owner;
    let line = text[..whole.start as usize].rsplit('\n').next().unwrap_or_default();
    let rewritten = |(tag, fields): &(String, Vec<String>)| {
        let mut names: Vec<String> = vec![];
        for field in fields {
            let stem = match name.strip_suffix('s').filter(|stem| !stem.is_empty() && !KEYWORDS.contains(stem)) {
                _ if *field == binder.ty => name,
                Some(one) if is_library("builtin", "List") => one,
                _ => "x",
            };
            let numbered = (1..).map(|number| format!("{stem}{number}"));
            let is_free = |word: &String| !names.contains(word) && !has_word(&text[whole.range()], word);
            names.extend(std::iter::once(stem.to_owned()).chain(numbered).find(is_free));
        }
        let pattern = match &names[..] {
            [] if is_library("builtin", "List") => "[]".into(),
            [] if is_library("builtin", "Unit") => "()".into(),
            [first, rest] if is_library("builtin", "List") => format!("({first} :: {rest})"),
            [left, right] if is_library("prelude", "Pair") => format!("({left}, {right})"),
            [] => tag.clone(),
            names => format!("({tag} {})", names.join(" ")),
        };
        let kept = if is_used { format!("{name}@") } else { String::new() };
        let [before, after] =
            [Span::new(whole.start, span.start), Span::new(span.end, whole.end)].map(|part| &text[part.range()]);
        format!("{before}{kept}{pattern}{after}")
    };
    let separator = format!("{}{}", module.line_end(), " ".repeat(line.chars().count()));
    let replacement = tags.iter().map(rewritten).collect::<Vec<_>>().join(&separator);
    Some(Fix { title: format!("split `{name}`"), span: whole, replacement })
}
