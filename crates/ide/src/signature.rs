//! The type of the function that is being applied, and which of its parameters the cursor is at.

use heff_base::Span;
use heff_elab::{Call, Program, Referent, Watch};
use heff_resolve::Sources;
use heff_syntax::TokenKind;

use crate::reference::blocks;
use crate::text::{PROBE, holds, is_name_part, tokens, with_inserted};
use crate::{Location, Position};

pub struct Signature {
    pub label: String,
    /// The explicit parameters, as parts of the label.
    pub parameters: Vec<Span>,
    pub active: usize,
    pub documentation: String,
}

/// What stands before each outermost arrow of a signature, less the hidden binders.
fn explicit_parameters(label: &str) -> Vec<Span> {
    let (mut found, mut depth, mut open) = (vec![], 0, None::<Span>);
    for token in tokens(label) {
        depth += i32::from(token.kind.closer().is_some()) - i32::from(token.kind.is_closer());
        match token.kind {
            TokenKind::Colon if depth == 0 => open = None,
            TokenKind::Arrow if depth == 0 => {
                found.extend(open.take().filter(|span| !label[span.range()].starts_with('{')))
            }
            _ => open = Some(open.map_or(token.span, |open| open.to(token.span))),
        }
    }
    found
}

pub fn signature(sources: &Sources, Position { module, offset }: Position) -> Option<Signature> {
    let text = sources.files[module.0 as usize].parsed.text();
    let (before, after) = text.split_at(offset as usize);
    let is_empty =
        before.ends_with([' ', '(']) && !after.starts_with(|next| is_name_part(next) || "([{\"".contains(next));
    let edited = sources.edited(is_empty.then(|| (module, with_inserted(text, offset, PROBE))));
    Program::with(&edited, |program| {
        let seen = program.observe(module, Span::new(offset, offset), Watch { calls: true, ..Watch::default() });
        let at_cursor = |call: &Call| {
            let function =
                call.function.filter(|function| call.operands.iter().all(|operand| function.end <= operand.start))?;
            Some((function, call.operands.iter().position(|operand| operand.touches(offset))?))
        };
        let mut around: Vec<_> = seen.calls.iter().filter_map(at_cursor).collect();
        around.sort();
        around.into_iter().rev().find_map(|(function, active)| {
            let is_named = |span: Span| holds(function, span) && span.end == function.end;
            let named = seen.occurrences.iter().find(|occurrence| is_named(occurrence.span))?;
            let name = Location { module, span: named.span }.text(program.modules());
            let label = format!("{name} : {}", named.ty);
            let comment = match named.referent {
                Referent::Global(id) => program.modules()[id].doc.map(|span| Location { module: id.module, span }),
                _ => None,
            };
            let documentation = comment.map_or(vec![], |doc| blocks(doc.text(program.modules()))).join("\n\n");
            let parameters = explicit_parameters(&label);
            (!parameters.is_empty()).then_some(Signature { parameters, label, active, documentation })
        })
    })
}
