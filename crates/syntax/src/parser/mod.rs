//! A recursive-descent parser that builds the tree directly.
//!
//! Layout inserts no tokens. The parser knows the column of the block it is in, and sees `End` in place of a token
//! that starts a line at or left of it.
//!
//! No function fails. An error *halts* the parser: it sees only `End`, so every open construct closes around what it
//! has, with `Error` nodes for the rest. The nearest block or bracket then skips to its next item and resumes. Only the
//! first error of a declaration is reported.

mod atom;
mod comments;
mod declaration;
mod errors;
mod expression;
mod header;
mod layout;
mod pattern;
mod statement;
mod types;

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use smallvec::SmallVec;

use crate::ast::{File, Name, Operator, Path};
use crate::scan::{Placed, Scanned};
use crate::token::TokenKind as T;
use layout::Context;

/// How deep expressions, patterns and statements may nest. Parsing that deep takes a stack of tens of megabytes.
pub const MAX_DEPTH: u32 = 20_000;

/// The longest text that is parsed, in bytes. Offsets are 32 bits wide, and no file that people write comes near this.
pub const MAX_FILE_SIZE: usize = 256 << 20;

/// All that parsing a text gives.
pub struct Tree<'a> {
    pub text: &'a str,
    pub file: File<'a>,
    pub diagnostics: Vec<Diagnostic>,
    /// The declarations and examples that have a syntax error, in order. Their trees are guesses: good for an editor,
    /// but no ground for another diagnostic.
    pub spoiled: Vec<Span>,
}

pub fn parse<'a>(arena: &'a Bump, text: &'a str) -> Tree<'a> {
    if text.len() > MAX_FILE_SIZE {
        let message = format!("this file is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20);
        let diagnostics = vec![Diagnostic::new("E0150", Span::default(), message)];
        return Tree { text, file: File::default(), diagnostics, spoiled: vec![] };
    }
    let mut parser = Parser::new(arena, text, Scanned::file(text));
    let file = File { examples: parser.examples(), ..parser.file() };
    let Parser { mut diagnostics, mut spoiled, .. } = parser;
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    spoiled.sort();
    Tree { text, file, diagnostics, spoiled }
}

/// A list on its way into the arena.
type Items<Item> = SmallVec<[Item; 4]>;

struct Parser<'a> {
    arena: &'a Bump,
    text: &'a str,
    scanned: Scanned,
    /// The index of the next token.
    at: usize,
    /// The index of the first token of the newest item, which layout does not hide.
    item_start: usize,
    context: Context,
    depth: u32,
    halted: bool,
    /// Whether the declaration being read has had its error.
    reported: bool,
    diagnostics: Vec<Diagnostic>,
    spoiled: Vec<Span>,
}

impl<'a> Parser<'a> {
    fn new(arena: &'a Bump, text: &'a str, scanned: Scanned) -> Parser<'a> {
        Parser {
            arena,
            text,
            scanned,
            at: 0,
            item_start: 0,
            context: Context::default(),
            depth: 0,
            halted: false,
            reported: false,
            diagnostics: vec![],
            spoiled: vec![],
        }
    }

    /// The token at an index, whatever layout says.
    fn token_at(&self, index: usize) -> &Placed {
        &self.scanned.tokens[index.min(self.scanned.tokens.len() - 1)]
    }

    fn token(&self) -> &Placed {
        &self.scanned.tokens[self.at]
    }

    /// The kind of the token at an index, or `End` if it is not part of the current item.
    fn kind_at(&self, index: usize) -> T {
        if self.halted || self.is_outside(index) { T::End } else { self.token_at(index).kind }
    }

    fn peek(&self) -> T {
        self.kind_at(self.at)
    }

    fn ahead(&self, count: usize) -> T {
        self.kind_at(self.at + count)
    }

    fn spelling(&self) -> &'a str {
        &self.text[self.token().span.range()]
    }

    /// Whether the next token is this name or operator.
    fn at_word(&self, word: &str) -> bool {
        matches!(self.peek(), T::Name | T::Operator) && self.spelling() == word
    }

    /// Whether there is no space between the token at an index and the one before.
    fn touches_previous(&self, index: usize) -> bool {
        index > 0 && self.token_at(index - 1).span.end == self.token_at(index).span.start
    }

    #[inline(always)]
    fn bump(&mut self) -> Name<'a> {
        self.check_tabs();
        let name = Name { text: self.spelling(), span: self.token().span };
        self.at += 1;
        name
    }

    fn eat(&mut self, kind: T) -> bool {
        let is_next = self.peek() == kind;
        if is_next {
            self.bump();
        }
        is_next
    }

    fn expect(&mut self, kind: T) {
        if !self.eat(kind) {
            self.expected_token(kind);
        }
    }

    /// The empty span after the last token read.
    fn here(&self) -> Span {
        let end = if self.at == 0 { self.token().span.start } else { self.token_at(self.at - 1).span.end };
        Span::new(end, end)
    }

    /// From the token at `first` to the last one read.
    #[inline(always)]
    fn span_from(&self, first: usize) -> Span {
        if first < self.at { Span::new(self.token_at(first).span.start, self.here().end) } else { self.here() }
    }

    fn keep<Item: Copy>(&self, items: &[Item]) -> &'a [Item] {
        self.arena.alloc_slice_copy(items)
    }

    /// Reads items for as long as `item` finds one.
    fn many<Item: Copy>(&mut self, mut item: impl FnMut(&mut Self) -> Option<Item>) -> &'a [Item] {
        let mut items = Items::new();
        while let Some(next) = item(self) {
            items.push(next);
        }
        self.keep(&items)
    }

    /// A name, which is empty if it is missing.
    fn name(&mut self, what: &str) -> Name<'a> {
        if self.peek() == T::Name {
            return self.bump();
        }
        self.expected(what);
        Name { text: "", span: self.here() }
    }

    fn at_operator_name(&self) -> bool {
        self.peek() == T::OpenParen && self.ahead(1) == T::Operator && self.ahead(2) == T::CloseParen
    }

    /// A name, or an operator in parentheses.
    fn defined_name(&mut self, what: &str) -> Name<'a> {
        if !self.at_operator_name() {
            return self.name(what);
        }
        self.bump();
        let name = self.bump();
        self.bump();
        name
    }

    fn at_dot(&self) -> bool {
        self.peek() == T::Dot && self.touches_previous(self.at)
    }

    /// The name after a dot. A missing one does not halt the parser, as that is where editors complete.
    fn dotted_name(&mut self) -> Name<'a> {
        let dot = self.bump().span;
        if self.touches_previous(self.at) && (self.peek() == T::Name || self.at_operator_name()) {
            return self.defined_name("a name");
        }
        self.report(Diagnostic::new("E0150", dot, "expected a name right after `.`"));
        Name { text: "", span: self.here() }
    }

    fn path(&mut self, what: &str) -> Path<'a> {
        let name = self.name(what);
        if self.at_dot() { Path { alias: Some(name), name: self.dotted_name() } } else { Path { alias: None, name } }
    }

    fn operator(&mut self) -> Option<Operator<'a>> {
        let first = self.at;
        let path = match self.peek() {
            T::Operator => Path { alias: None, name: self.bump() },
            T::Backtick => {
                self.bump();
                let path = self.path("a name");
                self.expect(T::Backtick);
                path
            }
            _ => return None,
        };
        Some(Operator { span: self.span_from(first), path })
    }

    /// Reads something that may hold more of its kind.
    fn nested<Node>(&mut self, missing: fn(&Self) -> Node, read: impl FnOnce(&mut Self) -> Node) -> Node {
        if self.depth >= MAX_DEPTH {
            self.refuse(format!("this is nested deeper than the limit of {MAX_DEPTH} levels"));
            return missing(self);
        }
        self.depth += 1;
        let node = read(self);
        self.depth -= 1;
        node
    }

    /// As [`Parser::many`], for items of which each has the rest inside it, as a parameter has.
    fn many_nested<Item: Copy>(&mut self, mut item: impl FnMut(&mut Self) -> Option<Item>) -> &'a [Item] {
        let mut count = 0;
        self.many(|parser| {
            let next = item(parser)?;
            count += 1;
            if count > MAX_DEPTH {
                parser.refuse(format!("there are more of these in a row than the limit of {MAX_DEPTH}"));
            }
            Some(next)
        })
    }
}
