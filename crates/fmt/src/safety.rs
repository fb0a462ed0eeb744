//! The check that a new layout is the same program.

use heff_syntax::{Parsed, Shape, TokenKind, lex};

/// Whether two texts have the same tokens and comments, in order, and the same tree.
pub(crate) fn are_same(old: &Parsed, new: &Parsed) -> bool {
    new.spoiled().is_empty()
        && words(old.text()).eq(words(new.text()))
        && Shape::of(old.file()) == Shape::of(new.file())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = lex(text).filter(|token| !matches!(token.kind, TokenKind::Space | TokenKind::LineFeed));
    words.map(|token| text[token.span.range()].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(old: &str, new: &str) -> bool {
        are_same(&Parsed::new(old.into()), &Parsed::new(new.into()))
    }

    #[test]
    fn only_space_that_means_nothing_may_differ() {
        assert!(same("f = do\n    a -- one\n    b", "f = do\n  a  -- one\n  b\n"));
        assert!(!same("f = do\n  a\n  b", "f = do\n  a\n   b"));
        assert!(!same("f = a - 1", "f = a -1"));
        assert!(!same("f = 'a' -- one", "f = 'a'"));
        assert!(!same("f = 'a'", "f = 'b'"));
        assert!(!same("-- | Doc.\nf = 1", "-- | Doc.\n\nf = 1"));
    }
}
