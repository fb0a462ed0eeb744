//! Blocks and brackets: where an item ends, and where parsing resumes after an error.

use heff_base::Diagnostic;

use super::{Items, Parser};
use crate::token::TokenKind as T;

/// What encloses the next token. Brackets start afresh.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// The column of the innermost block.
    pub column: u32,
    /// The index of that block's first token.
    pub anchor: usize,
    /// In the head of a loop or a `with`, `do` starts the body and is no argument.
    pub ends_at_do: bool,
    /// In an arm's guard, `->` starts the body and is no function type.
    pub ends_at_arrow: bool,
    /// In a segment of a binary, `::` ends the value.
    pub ends_at_cons: bool,
}

/// Whether a token carries on something that was opened before the block it follows.
fn ends_block(kind: T) -> bool {
    kind.is_closer()
        || matches!(kind, T::Comma | T::Bar | T::Then | T::Else | T::Of | T::In | T::Where | T::Catch | T::End)
}

impl<'a> Parser<'a> {
    /// Whether layout puts the token at an index outside the current item.
    pub(super) fn is_outside(&self, index: usize) -> bool {
        let token = self.token_at(index);
        token.starts_line && token.column <= self.context.column && index != self.item_start
    }

    pub(super) fn within<Node>(&mut self, context: Context, read: impl FnOnce(&mut Self) -> Node) -> Node {
        let outer = std::mem::replace(&mut self.context, context);
        let node = read(self);
        self.context = outer;
        node
    }

    /// Takes a keyword that may start a line, if it stands no further left than `column`.
    pub(super) fn eat_from_column(&mut self, kind: T, column: u32) -> bool {
        let token = self.token();
        let is_next = !self.halted && token.kind == kind && (!token.starts_line || token.column >= column.max(1));
        if is_next {
            self.bump();
        }
        is_next
    }

    /// Takes a keyword that may start a line in any column but 0, for the keyword at `first`.
    pub(super) fn expect_anywhere(&mut self, first: usize, kind: T) {
        if !self.eat_from_column(kind, 1) {
            self.lacks(first, kind);
        }
    }

    /// The items of a block that starts at the next token. There are none only after an error.
    pub(super) fn block<Item: Copy>(&mut self, what: &str, mut item: impl FnMut(&mut Self) -> Item) -> &'a [Item] {
        self.check_tabs();
        if ends_block(self.peek()) {
            self.expected_block(what);
            return &[];
        }
        let column = self.token().column;
        let mut items = Items::new();
        self.within(Context { column, anchor: self.at, ..self.context }, |parser| {
            loop {
                let first = parser.at;
                parser.item_start = first;
                items.push(item(parser));
                parser.end_item(first);
                let next = parser.token();
                let is_body = next.kind == T::Do && parser.context.ends_at_do;
                if !next.starts_line || next.column != column || ends_block(next.kind) || is_body {
                    break;
                }
            }
        });
        self.keep(&items)
    }

    /// Refuses what is left of a block's item, and resumes after it.
    pub(super) fn end_item(&mut self, first: usize) {
        self.check_tabs();
        let next = self.peek();
        if !(ends_block(next) || (self.context.ends_at_do && matches!(next, T::Do | T::As))) {
            self.unexpected();
        }
        if self.halted {
            self.at = self.at.max(first + 1);
            self.resume_at(T::Where);
        }
    }

    /// Skips to the next `wanted` or closing bracket at this depth, or to the end of the item, and resumes there.
    pub(super) fn resume_at(&mut self, wanted: T) {
        self.halted = false;
        loop {
            let kind = self.peek();
            if kind == wanted || kind == T::End || kind.is_closer() {
                return;
            }
            self.at = self.after(self.at);
        }
    }

    /// The index after a token, or after the brackets that it opens.
    pub(super) fn after(&self, index: usize) -> usize {
        index.max(self.token_at(index).partner as usize) + 1
    }

    /// Reads the opening bracket that is next, what it holds, and its closing bracket.
    pub(super) fn bracketed<Node>(&mut self, read: impl FnOnce(&mut Self) -> Node) -> Node {
        let opener = *self.token();
        self.bump();
        // Layout stays on in a bracket that is never closed, so that it does not swallow the lines below.
        let Context { column, anchor, .. } = if opener.partner == 0 { self.context } else { Context::default() };
        self.within(Context { column, anchor, ..Context::default() }, |parser| {
            let node = read(parser);
            let closer = opener.kind.closer().unwrap_or(T::End);
            if parser.peek() != closer {
                parser.unclosed(opener, closer);
            }
            if opener.partner as usize >= parser.at {
                (parser.at, parser.halted) = (opener.partner as usize + 1, false);
            } else if parser.peek() == closer {
                parser.bump();
            }
            node
        })
    }

    /// One or more items, resuming at the next separator after a bad one.
    pub(super) fn separated<Item: Copy>(
        &mut self,
        separator: T,
        mut item: impl FnMut(&mut Self) -> Item,
    ) -> &'a [Item] {
        let was_halted = self.halted;
        let mut items = Items::new();
        loop {
            items.push(item(self));
            if self.halted && !was_halted {
                self.resume_at(separator);
            }
            if !self.eat(separator) {
                return self.keep(&items);
            }
        }
    }

    /// Brackets around any number of items with commas between.
    pub(super) fn listed<Item: Copy>(&mut self, item: impl FnMut(&mut Self) -> Item) -> &'a [Item] {
        self.bracketed(|parser| if parser.peek().is_closer() { &[] } else { parser.separated(T::Comma, item) })
    }

    /// Refuses a line whose place in the current block depends on how wide a tab is.
    #[inline]
    pub(super) fn check_tabs(&mut self) {
        if !self.scanned.wide_columns.is_empty() && self.token().starts_line && self.context.column > 0 {
            self.compare_columns();
        }
    }

    #[cold]
    fn compare_columns(&mut self) {
        let wide = &self.scanned.wide_columns;
        if self.token().column.cmp(&self.context.column) != wide[self.at].cmp(&wide[self.context.anchor]) {
            let message = "tabs and spaces are mixed, so this line's block depends on the width of a tab";
            let diagnostic = Diagnostic::new("E0150", self.token().span, message)
                .related(self.token_at(self.context.anchor).span, "the block starts here")
                .note("a tab counts as one column; indent with spaces only, or with tabs only");
            self.report(diagnostic);
        }
    }
}
