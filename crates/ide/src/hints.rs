//! Inlay hints: the types of names that are bound without one, and the evidence that calls are given.

use heff_base::Span;
use heff_elab::{Program, Referent, StaticKind, Watch};
use heff_resolve::ModuleId;
use heff_syntax::{Token, TokenKind};

use crate::text::{is_name_part, overlaps, tokens};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hint {
    pub offset: u32,
    pub label: String,
    pub is_evidence: bool,
}

/// Whether the name at this token is bound by `let`, `for`, `with`, `<-` or a lambda, with no type after it.
fn is_inferred(tokens: &[Token], index: usize) -> bool {
    use TokenKind::{As, Backslash, Colon, For, LeftArrow, Let, Mut, Name, Underscore, With};
    let next = tokens.get(index + 1).map(|token| token.kind);
    let previous = tokens[..index].iter().map(|token| token.kind).rfind(|kind| !matches!(kind, Name | Underscore));
    let follows_keyword = index > 0 && matches!(tokens[index - 1].kind, Let | Mut | For | As | With);
    next != Some(Colon) && (next == Some(LeftArrow) || follows_keyword || previous == Some(Backslash))
}

pub fn hints(program: Program, module: ModuleId, within: Span) -> Vec<Hint> {
    let text = program.modules()[module].text();
    let (seen, tokens) = (program.observe(module, within, Watch { calls: true, ..Watch::default() }), tokens(text));
    let mut found = vec![];
    for occurrence in seen.occurrences {
        let is_binder = occurrence.referent == Referent::Local(occurrence.span) && occurrence.ty != "_";
        let token = tokens.binary_search_by_key(&occurrence.span, |token| token.span);
        if is_binder && token.is_ok_and(|index| is_inferred(&tokens, index)) {
            found.push(Hint { offset: occurrence.span.end, label: format!(": {}", occurrence.ty), is_evidence: false });
        }
    }
    for call in seen.calls {
        let is_name = |span: &Span| {
            text.get(span.range()).is_some_and(|name| name.chars().all(|part| is_name_part(part) || part == '.'))
        };
        let Some(function) = call.function.filter(is_name) else { continue };
        for evidence in call.statics.iter().filter(|argument| argument.kind == StaticKind::Evidence) {
            found.push(Hint { offset: function.end, label: format!("{{{{{}}}}}", evidence.shown), is_evidence: true });
        }
    }
    found.retain(|hint| overlaps(within, Span::new(hint.offset, hint.offset)));
    found.sort();
    found.dedup();
    found
}
