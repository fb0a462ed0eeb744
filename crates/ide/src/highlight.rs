//! The kind of each token, for colouring.

use heff_base::Span;
use heff_elab::Program;
use heff_resolve::ModuleId;
use heff_syntax::{BUILT_IN_TYPES, TokenKind, is_capitalised, lex};

use crate::Kind;
use crate::mention::mentions;
use crate::text::overlaps;

/// In order, and none overlaps another. A comment may run over several lines.
pub fn highlight(program: Program, module: ModuleId, within: Span) -> Vec<(Span, Kind)> {
    let (modules, text) = (program.modules(), program.modules()[module].text());
    let mut names = mentions(program, module, |span| overlaps(span, within), true);
    names.retain(|mention| mention.is_written);
    let claim = modules[module].file().claim.map(|claim| claim.span.start);
    let classify = |token: heff_syntax::Token| {
        let word = &text[token.span.range()];
        let named = names.binary_search_by_key(&token.span, |mention| mention.span).ok();
        let kind = match (token.kind, named) {
            (TokenKind::Operator, _) => Kind::Operator,
            (_, Some(index)) => names[index].kind(modules),
            (TokenKind::Name, _) if BUILT_IN_TYPES.contains(&word) => Kind::Type,
            (TokenKind::Name, _) if claim == Some(token.span.start) => Kind::Keyword,
            (TokenKind::Name, _) if is_capitalised(word) && text[token.span.end as usize..].starts_with('.') => {
                Kind::Module
            }
            (TokenKind::ModulePath, _) => Kind::Module,
            (TokenKind::Number, _) => Kind::Number,
            (TokenKind::String | TokenKind::Rune, _) => Kind::String,
            (kind, _) if kind.is_comment() || kind == TokenKind::UnclosedComment => Kind::Comment,
            (kind, _) if kind.is_keyword() => Kind::Keyword,
            _ => return None,
        };
        Some((token.span, kind))
    };
    lex(text).filter(|token| overlaps(token.span, within)).filter_map(classify).collect()
}
