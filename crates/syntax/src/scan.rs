//! Tokens as the parser wants them: with no trivia, and with what the trivia told (columns, spacing) written in.

use std::ops::Range;

use heff_base::Span;

use crate::lexer::Lexer;
use crate::token::{Token, TokenKind as T};

#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub kind: T,
    pub starts_line: bool,
    /// In characters, from 0.
    pub column: u32,
    pub span: Span,
    /// For an opening bracket, the index of the one that closes it; 0 if none does.
    pub partner: u32,
}

/// A comment with no token before it on its line.
pub(crate) struct Comment {
    pub span: Span,
    pub column: u32,
    /// The index of the next token.
    pub before: usize,
}

#[derive(Default)]
pub(crate) struct Scanned {
    /// The last is `End`, in column 0.
    pub tokens: Vec<Placed>,
    pub comments: Vec<Comment>,
    /// Each token's column if tab stops are eight apart. Empty for a text with no tab.
    pub wide_columns: Vec<u32>,
}

impl Scanned {
    pub fn file(text: &str) -> Scanned {
        let mut scanned = Scanned { tokens: Vec::with_capacity(text.len() / 3), ..Scanned::default() };
        scanned.read(text, 0, 0);
        scanned.finish(text);
        if text.contains('\t') {
            scanned.measure_tabs(text);
        }
        scanned
    }

    /// Parts of comment lines, as if each were an indented line.
    pub fn excerpts(text: &str, ranges: &[Range<usize>]) -> Scanned {
        let mut scanned = Scanned::default();
        for range in ranges {
            scanned.read(&text[..range.end], range.start, range.start - 1);
        }
        scanned.finish(text);
        scanned
    }

    /// `origin` is kept such that a token's column is its offset less `origin`.
    fn read(&mut self, text: &str, start: usize, mut origin: usize) {
        let mut starts_line = true;
        let mut lexer = Lexer::new(text, start);
        while let Some(Token { kind, span }) = lexer.next_solid() {
            let column = span.start - origin as u32;
            match kind {
                T::Space => {}
                T::ByteOrderMark => origin = span.end as usize,
                T::LineFeed => (origin, starts_line) = (span.end as usize, true),
                T::LineComment | T::BlockComment => {
                    if starts_line {
                        self.comments.push(Comment { span, column, before: self.tokens.len() });
                    }
                }
                T::UnclosedComment => self.tokens.push(Placed { kind, starts_line: true, column: 0, span, partner: 0 }),
                _ => {
                    self.tokens.push(Placed { kind, starts_line, column, span, partner: 0 });
                    starts_line = false;
                }
            }
            if matches!(kind, T::BlockComment | T::String | T::Rune | T::ModulePath | T::Unknown) {
                let mut last_line = &text[span.range()];
                if let Some((_, tail)) = last_line.rsplit_once('\n') {
                    (last_line, origin, starts_line) = (tail, span.end as usize - tail.len(), true);
                }
                origin += last_line.len() - last_line.chars().count();
            }
        }
    }

    /// Pairs brackets, and tells signs and delays from operators.
    fn finish(&mut self, text: &str) {
        let tokens = &mut self.tokens;
        let end = tokens.last().map_or(0, |last| last.span.end);
        tokens.push(Placed { kind: T::End, starts_line: true, column: 0, span: Span::new(end, end), partner: 0 });
        let mut open: Vec<usize> = vec![];
        for index in 0..tokens.len() {
            let Placed { kind, span, column, .. } = tokens[index];
            if kind.is_closer() {
                if let Some(opener) = open.pop_if(|&mut opener| tokens[opener].kind.closer() == Some(kind)) {
                    tokens[opener].partner = index as u32;
                    // A bracket may be closed in any column.
                    tokens[index].starts_line = false;
                }
                continue;
            }
            if column == 0 {
                open.clear();
            }
            if kind.closer().is_some() {
                open.push(index);
            } else if kind == T::Operator && span.end == span.start + 1 && tokens[index + 1].span.start == span.end {
                let follows_operand = tokens[..index].last().is_some_and(|last| {
                    let is_word = matches!(last.kind, T::Name | T::Underscore | T::Abandon);
                    last.span.end == span.start && (is_word || last.kind.is_literal() || last.kind.is_closer())
                });
                tokens[index].kind = match (&text[span.range()], tokens[index + 1].kind) {
                    _ if follows_operand => kind,
                    ("-", T::Number | T::Name | T::OpenParen) => T::Sign,
                    ("~", T::Name | T::OpenParen | T::OpenBracket | T::OpenBinary | T::Abandon) => T::Delay,
                    ("~", next) if next.is_literal() => T::Delay,
                    _ => kind,
                };
            }
        }
    }

    fn measure_tabs(&mut self, text: &str) {
        let (mut at, mut column) = (0, 0_u32);
        for token in &self.tokens {
            for character in text[at..token.span.start as usize].chars() {
                column = match character {
                    '\n' | '\u{feff}' => 0,
                    '\t' => (column | 7).saturating_add(1),
                    _ => column.saturating_add(1),
                };
            }
            at = token.span.start as usize;
            self.wide_columns.push(if token.column == 0 { 0 } else { column });
        }
    }
}
