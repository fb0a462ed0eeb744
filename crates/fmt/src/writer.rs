//! Walks the source's tokens in step with its tree, and turns them and their comments into a document.
//!
//! Comments are written at the last moment, so that they force no break in a group that they only border on.

use heff_base::Span;
use heff_syntax::ast::Example;
use heff_syntax::{Parsed, TokenKind as T};

use crate::Looser;
use crate::document::{Margin, Op, Page};
use crate::source::{Comment, Source, Word};

pub(crate) struct Writer<'a> {
    pub text: &'a str,
    pub source: Source,
    pub looser: Looser<'a>,
    examples: &'a [Example<'a>],
    /// The index of the next token, and of the next comment.
    pub at: usize,
    comment_at: usize,
    /// What is not yet on the page, and how many groups and indents are open in it.
    ops: Vec<Op<'a>>,
    depth: usize,
    page: Page<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(parsed: &'a Parsed, looser: Looser<'a>) -> Writer<'a> {
        let (text, examples) = (parsed.text(), parsed.file().examples);
        let page = Page::new(parsed.line_end());
        Writer { text, source: Source::new(text), looser, examples, at: 0, comment_at: 0, ops: vec![], depth: 0, page }
    }

    pub fn finish(mut self) -> String {
        self.hard_line();
        self.comments();
        self.page.set(&self.ops);
        self.page.finish()
    }

    pub fn next(&self) -> Word {
        self.source.tokens[self.at]
    }

    pub fn at(&self, kind: T) -> bool {
        self.next().kind == kind
    }

    /// Whether the next token was the first on its line.
    pub fn at_break(&self) -> bool {
        self.source.starts_line(self.at)
    }

    /// The comments before the next token that are not written yet.
    pub fn pending(&self) -> impl Iterator<Item = &Comment> {
        self.source.comments[self.comment_at..].iter().take_while(|comment| comment.before == self.at)
    }

    /// Writes the comment on the last token's line, if there is one.
    fn trailing_comment(&mut self) {
        let Some(comment) = self.pending().next().filter(|comment| !comment.is_own_line) else { return };
        let text = self.text[comment.word.span.range()].trim_end();
        let op = if comment.ends_line { Op::EndComment(text) } else { Op::InlineComment(text) };
        self.ops.push(op);
        self.ops.extend((!self.at(T::Comma)).then_some(Op::Space));
        self.comment_at += 1;
    }

    fn own_comment(&mut self, comment: Word) {
        let text = self.text[comment.span.range()].trim_end();
        let earlier =
            &self.examples[..self.examples.partition_point(|example| example.span.start <= comment.span.start)];
        let is_watch =
            earlier.last().is_some_and(|example| !example.is_doc_test && comment.span.start < example.whole().end);
        let has_prompt = text.strip_prefix("--").is_some_and(|rest| rest.trim_start().starts_with(">>>"));
        let margin = match (is_watch, has_prompt) {
            (true, _) => Margin::Flush,
            (false, true) => Margin::Indented,
            (false, false) => Margin::Any,
        };
        self.ops.extend(comment.follows_blank.then_some(Op::Blank));
        self.ops.push(Op::OwnComment(text, margin));
        self.comment_at += 1;
    }

    /// Writes all the comments before the next token.
    pub fn comments(&mut self) {
        self.trailing_comment();
        let first = self.comment_at;
        while let Some(comment) = { self.pending().next().map(|comment| comment.word) } {
            self.own_comment(comment);
        }
        if self.comment_at > first {
            self.keep_blank();
        }
    }

    /// Writes, at this indentation, the comments that were in `column` or deeper and so not about the next token.
    pub fn comments_below(&mut self, column: u32) {
        let column = column.max(self.next().column + 1);
        while let Some(comment) = { self.pending().find(|comment| comment.is_own_line).map(|comment| comment.word) }
            && comment.column >= column
        {
            self.hard_line();
            self.own_comment(comment);
        }
    }

    /// Keeps the empty line above the next token, if there is one.
    pub fn keep_blank(&mut self) {
        self.ops.extend(self.next().follows_blank.then_some(Op::Blank));
    }

    pub fn token(&mut self) {
        self.comments();
        self.ops.push(Op::Text(&self.text[self.next().span.range()]));
        self.at = (self.at + 1).min(self.source.tokens.len() - 1);
    }

    /// Writes the tokens up to the end of a span, with no space between.
    pub fn tokens(&mut self, span: Span) {
        while self.next().span.start < span.end {
            self.token();
        }
    }

    /// A token, and a space after it.
    pub fn word(&mut self) {
        self.token();
        self.space();
    }

    /// A token with a space on each side.
    pub fn infix(&mut self) {
        self.space();
        self.word();
    }

    /// A name, or an operator in parentheses.
    pub fn name(&mut self) {
        for _ in 0..if self.at(T::OpenParen) { 3 } else { 1 } {
            self.token();
        }
    }

    /// Writes the text from the next token to the end of a span as it is, with the comment on its last line.
    pub fn verbatim(&mut self, span: Span) {
        self.comments();
        let first = self.next();
        self.at = self.source.index(span.end);
        let passed =
            |comment: &Comment| comment.before < self.at || (comment.before == self.at && !comment.is_own_line);
        self.comment_at = self.source.comments.partition_point(passed);
        let end =
            self.source.comments[..self.comment_at].last().map_or(0, |comment| comment.word.span.end).max(span.end);
        self.ops.push(Op::Verbatim(&self.text[Span::new(first.span.start, end).range()], first.column));
    }

    fn separator(&mut self, op: Op<'a>) {
        self.trailing_comment();
        self.ops.push(op);
    }

    pub fn space(&mut self) {
        self.separator(Op::Space);
    }

    pub fn line(&mut self) {
        self.separator(Op::Line);
    }

    pub fn soft_line(&mut self) {
        self.separator(Op::SoftLine);
    }

    pub fn hard_line(&mut self) {
        self.separator(Op::HardLine);
        if self.depth == 0 {
            self.page.set(&self.ops);
            self.ops.clear();
        }
    }

    /// A line break if one was written here, and else a space.
    pub fn written_line(&mut self) {
        if self.at_break() { self.hard_line() } else { self.space() }
    }

    fn between(&mut self, open: Op<'a>, close: Op<'a>, write: impl FnOnce(&mut Self)) {
        self.ops.push(open);
        self.depth += 1;
        write(self);
        self.depth -= 1;
        self.ops.push(close);
    }

    /// A group that starts with a token.
    pub fn group(&mut self, is_broken: bool, write: impl FnOnce(&mut Self)) {
        self.comments();
        self.between(Op::Begin { is_broken }, Op::End, write);
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.between(Op::Indent, Op::Dedent, write);
    }

    pub fn aligned(&mut self, write: impl FnOnce(&mut Self)) {
        self.comments();
        self.between(Op::Align, Op::Dedent, write);
    }

    /// An indented group that starts with a possible line break.
    pub fn hanging(&mut self, is_broken: bool, write: impl FnOnce(&mut Self)) {
        self.between(Op::Begin { is_broken }, Op::End, |writer| {
            writer.indented(|writer| {
                writer.line();
                write(writer);
            })
        });
    }

    /// A group of `head` and a possible line break, then `last`, whose own breaks do not break the group.
    pub fn hugging(&mut self, is_broken: bool, head: impl FnOnce(&mut Self), last: impl FnOnce(&mut Self)) {
        self.group(is_broken, |writer| {
            head(writer);
            writer.ops.push(Op::IndentIfBroken);
            writer.line();
        });
        last(self);
        self.ops.push(Op::Dedent);
    }

    /// Items that each start a line at this indentation, less the break before the first.
    pub fn lines<Item>(&mut self, items: &[Item], mut write: impl FnMut(&mut Self, &Item)) {
        let column = self.next().column;
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.hard_line();
                self.comments();
                self.keep_blank();
            }
            write(self, item);
            self.indented(|writer| writer.comments_below(column + 1));
        }
        self.comments_below(column);
    }

    /// An indented block. A lone item that was written beside its keyword stays there if it fits.
    pub fn block<Item>(&mut self, items: &[Item], write: impl FnMut(&mut Self, &Item)) {
        if !items.is_empty() {
            self.hanging(items.len() > 1 || self.at_break(), |writer| writer.lines(items, write));
        }
    }

    /// Brackets around items. Broken, each item starts a line with its bracket, comma or bar.
    pub fn bracketed(&mut self, count: usize, mut write: impl FnMut(&mut Self, usize)) {
        let opener = self.next();
        let is_padded = opener.kind == T::OpenBrace && count > 0;
        self.comments();
        let begin = self.ops.len();
        let mut is_broken = false;
        self.group(false, |writer| {
            // The commas of a binary stand under its bracket.
            let (prefix, bracket) = writer.text[opener.span.range()].split_at(opener.span.range().len() - 1);
            writer.ops.extend([Op::Text(prefix), Op::Align, Op::Text(bracket)]);
            writer.at += 1;
            for index in 0..count {
                if index > 0 {
                    is_broken |= writer.at_break();
                    if writer.at(T::Bar) {
                        writer.line()
                    } else {
                        writer.soft_line()
                    }
                    writer.comments();
                    writer.keep_blank();
                    writer.token();
                }
                is_broken |= writer.at_break();
                writer.separator(if index > 0 || is_padded { Op::Space } else { Op::SpaceIfBroken });
                writer.aligned(|writer| write(writer, index));
            }
            is_broken |= writer.at_break() && count > 0;
            if is_padded {
                writer.line()
            } else if count > 0 || writer.pending().next().is_some() {
                writer.soft_line()
            }
            writer.token();
            writer.ops.push(Op::Dedent);
        });
        self.ops[begin] = Op::Begin { is_broken };
    }

    pub fn listed<Item>(&mut self, items: &[Item], mut write: impl FnMut(&mut Self, &Item)) {
        self.bracketed(items.len(), |writer, index| write(writer, &items[index]));
    }

    /// Brackets around one thing, which get no lines of their own.
    pub fn enclosed(&mut self, write: impl FnOnce(&mut Self)) {
        self.token();
        write(self);
        self.token();
    }
}
