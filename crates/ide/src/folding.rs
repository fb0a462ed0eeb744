//! What can be folded away: the imports, comments, definitions, and lines that are indented under another.

use heff_base::Span;
use heff_resolve::Module;
use heff_syntax::{TokenKind, lex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fold {
    Imports,
    Comment,
    Code,
}

/// Each runs over more than one line.
pub fn folds(module: &Module) -> Vec<(Span, Fold)> {
    let text = module.text();
    let imports = module.file().imports.iter().map(|import| import.span).reduce(Span::to);
    let mut found: Vec<_> = imports.map(|span| (span, Fold::Imports)).into_iter().collect();
    found.extend(module.definitions.iter().map(|definition| (definition.span, Fold::Code)));
    // The indentation and the start of each line that the current one is under.
    let mut open: Vec<(u32, u32)> = vec![];
    let (mut line, mut is_first, mut breaks, mut code_end) = (0, true, 0, 0);
    for token in lex(text) {
        match token.kind {
            TokenKind::LineFeed => (line, is_first, breaks) = (token.span.end, true, breaks + 1),
            kind if kind.is_comment() && is_first => {
                match found.last_mut() {
                    Some((last, Fold::Comment)) if breaks == 1 && last.end > code_end => last.end = token.span.end,
                    _ => found.push((token.span, Fold::Comment)),
                }
                breaks = 0;
            }
            kind if kind.is_trivia() => {}
            _ => {
                if std::mem::take(&mut is_first) {
                    let indent = token.span.start - line;
                    while let Some((_, start)) = open.pop_if(|outer| outer.0 >= indent) {
                        found.push((Span::new(start, code_end), Fold::Code));
                    }
                    open.push((indent, token.span.start));
                }
                code_end = token.span.end;
            }
        }
    }
    found.extend(open.into_iter().map(|(_, start)| (Span::new(start, code_end), Fold::Code)));
    found.retain(|(span, _)| text[span.range()].contains('\n'));
    found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    found.dedup_by_key(|(span, _)| span.start);
    found
}
