//! Questions about plain text.

use heff_base::Span;
use heff_syntax::{Token, lex};

pub fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '\'')
}

/// The part of a name that ends at `offset`.
pub fn word_before(text: &str, offset: u32) -> Span {
    Span::new(text[..offset as usize].trim_end_matches(is_name_part).len() as u32, offset)
}

/// Where `name` stands and is no part of a longer name.
pub fn words<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Span> + 'a {
    let is_whole = move |&(at, _): &(usize, &str)| {
        !name.starts_with(is_name_part)
            || !(text[..at].ends_with(is_name_part) || text[at + name.len()..].starts_with(is_name_part))
    };
    text.match_indices(name).filter(is_whole).map(|(at, name)| Span::new(at as u32, (at + name.len()) as u32))
}

pub fn has_word(text: &str, name: &str) -> bool {
    words(text, name).next().is_some()
}

/// The span of a name without the parentheses or backticks around it.
pub fn bare(text: &str, span: Span) -> Span {
    let whole = text.get(span.range()).unwrap_or_default();
    let rest = whole.trim_start_matches(['(', '`', ' ']);
    let start = span.start + (whole.len() - rest.len()) as u32;
    Span::new(start, start + rest.trim_end_matches([')', '`', ' ']).len() as u32)
}

pub fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn overlaps(one: Span, other: Span) -> bool {
    one.start <= other.end && other.start <= one.end
}

/// The tokens that are not spaces or comments.
pub fn tokens(text: &str) -> Vec<Token> {
    lex(text).filter(|token| !token.kind.is_trivia()).collect()
}

/// A name that no program is likely to have. Written at the cursor, it makes the checker look there.
pub const PROBE: &str = "heff'probe";

pub fn with_inserted(text: &str, offset: u32, inserted: &str) -> String {
    let (before, after) = text.split_at(offset as usize);
    [before, inserted, after].concat()
}

/// Whether `name` has the letters of `query` in order, whatever their case.
pub fn fits(query: &str, name: &str) -> bool {
    let mut rest = name.chars();
    query.chars().all(|wanted| rest.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

/// Orders the names that a query fits: those that start with it come first, then those that hold it.
pub fn distance(query: &str, name: &str) -> [bool; 3] {
    let starts_alike = name.get(..query.len()).is_some_and(|start| start.eq_ignore_ascii_case(query));
    [!name.starts_with(query), !starts_alike, !name.contains(query)]
}
