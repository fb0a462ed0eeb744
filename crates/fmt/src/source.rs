//! The tokens of the text being formatted, with the comments and line breaks around them.

use std::ops::Range;

use heff_base::Span;
use heff_syntax::{TokenKind, lex};

#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub kind: TokenKind,
    pub span: Span,
    /// The line it starts on.
    pub line: u32,
    /// In bytes, which is exact for the first thing on a line.
    pub column: u32,
    /// Whether there is an empty line right above it.
    pub follows_blank: bool,
}

/// All the comments between two tokens that share a line.
pub(crate) struct Comment {
    pub word: Word,
    /// The index of the next token.
    pub before: usize,
    /// Whether there is no token before it on its line.
    pub is_own_line: bool,
    /// Whether no token can follow on its line.
    pub ends_line: bool,
}

pub(crate) struct Source {
    /// The last is `End`.
    pub tokens: Vec<Word>,
    pub comments: Vec<Comment>,
}

impl Source {
    pub fn new(text: &str) -> Source {
        let (mut tokens, mut comments) = (vec![], Vec::<Comment>::new());
        let (mut line, mut line_start, mut line_feeds) = (0, 0, 1);
        for token in lex(text) {
            let Range { start, end } = token.span.range();
            let (kind, span) = (token.kind, token.span);
            let word = Word { kind, span, line, column: (start - line_start) as u32, follows_blank: line_feeds > 1 };
            match kind {
                TokenKind::Space => {}
                TokenKind::ByteOrderMark => line_start = end,
                TokenKind::LineFeed => (line, line_start, line_feeds) = (line + 1, end, line_feeds + 1),
                TokenKind::LineComment | TokenKind::BlockComment => {
                    let inner_lines = text[start..end].matches('\n').count() as u32;
                    let ends_line = kind == TokenKind::LineComment || inner_lines > 0;
                    match comments.last_mut() {
                        Some(last) if last.before == tokens.len() && line_feeds == 0 => {
                            last.word.span.end = span.end;
                            last.ends_line |= ends_line;
                        }
                        _ => comments.push(Comment {
                            word,
                            before: tokens.len(),
                            is_own_line: line_feeds > 0,
                            ends_line,
                        }),
                    }
                    (line, line_feeds) = (line + inner_lines, 0);
                }
                _ => {
                    tokens.push(word);
                    line_feeds = 0;
                }
            }
        }
        let span = Span::new(text.len() as u32, text.len() as u32);
        tokens.push(Word { kind: TokenKind::End, span, line: line + 1, column: 0, follows_blank: false });
        Source { tokens, comments }
    }

    /// The index of the first token that starts at an offset or later.
    pub fn index(&self, offset: u32) -> usize {
        self.tokens.partition_point(|token| token.span.start < offset)
    }

    /// Whether the token at an index is the first on its line.
    pub fn starts_line(&self, index: usize) -> bool {
        index == 0 || self.tokens.get(index).is_some_and(|token| token.line > self.tokens[index - 1].line)
    }

    pub fn breaks_before(&self, span: Span) -> bool {
        self.starts_line(self.index(span.start))
    }

    /// Whether there is a line break on either side of the separator before a span.
    pub fn breaks_at_separator(&self, span: Span) -> bool {
        let index = self.index(span.start);
        self.starts_line(index) || self.starts_line(index - 1)
    }

    pub fn is_multiline(&self, span: Span) -> bool {
        self.tokens[self.index(span.start)].line < self.tokens[self.index(span.end) - 1].line
    }
}
