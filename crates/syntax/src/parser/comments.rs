//! What comments declare: docs, doc tests and watches.

use std::ops::Range;

use heff_base::{Diagnostic, Span};

use super::Parser;
use crate::ast::{Example, Expectation, Expr};
use crate::scan::{Comment, Scanned};
use crate::token::TokenKind as T;

/// A `--` or `-- |` line.
struct Line {
    is_doc: bool,
    /// What follows the comment's marks.
    content: Range<usize>,
}

impl<'a> Parser<'a> {
    fn line(&self, comment: &Comment) -> Option<Line> {
        let text = &self.text[comment.span.range()];
        let content = text.strip_prefix("-- |").or_else(|| text.strip_prefix("--"))?;
        let end = comment.span.end as usize;
        Some(Line { is_doc: text.starts_with("-- |"), content: end - content.len()..end })
    }

    fn is_doc(&self, comment: &Comment) -> bool {
        self.line(comment).is_some_and(|line| line.is_doc)
    }

    /// Whether `below` starts on the line after the one where `above` ends.
    fn are_adjacent(&self, above: Span, below: Span) -> bool {
        self.text
            .get(above.end as usize..below.start as usize)
            .is_some_and(|between| between.matches('\n').count() <= 1)
    }

    /// The comments between the token at an index and the line of the one before.
    fn comments_before(&self, index: usize) -> &[Comment] {
        let comments = &self.scanned.comments;
        let start = comments.partition_point(|comment| comment.before < index);
        &comments[start..start + comments[start..].partition_point(|comment| comment.before == index)]
    }

    /// The last of these comments that reach down to `below` with no blank line.
    fn run_above<'c>(&self, comments: &'c [Comment], mut below: Span) -> &'c [Comment] {
        let reaches = |comment: &&Comment| self.are_adjacent(comment.span, std::mem::replace(&mut below, comment.span));
        &comments[comments.len() - comments.iter().rev().take_while(reaches).count()..]
    }

    /// The `-- |` lines right above a token. Plain comments, such as `-- fmt: skip`, may stand between.
    pub(super) fn doc_above(&self, index: usize) -> Option<Span> {
        let run = self.run_above(self.comments_before(index), self.token_at(index).span);
        let lines = run.iter().rev().skip_while(|line| !self.is_doc(line)).take_while(|line| self.is_doc(line));
        lines.map(|line| line.span).reduce(Span::to)
    }

    pub(super) fn module_doc(&self, index: usize) -> Option<Span> {
        let comments = self.comments_before(index);
        let is_directive = |comment: &Comment| self.text[comment.span.range()].starts_with("-- test:");
        let comments = &comments[usize::from(is_directive(comments.first()?))..];
        let (last, earlier) = comments.split_last()?;
        Some(self.run_above(earlier, last.span).first().unwrap_or(last).span.to(last.span))
    }

    /// The expression after `>>>`, if the line has that mark.
    fn prompt(&self, line: &Line) -> Option<Range<usize>> {
        let rest = self.text[line.content.clone()].trim_start().strip_prefix(">>>")?;
        (!rest.starts_with('>')).then(|| line.content.end - rest.len()..line.content.end)
    }

    pub(super) fn examples(&mut self) -> &'a [Example<'a>] {
        let mut examples = vec![];
        let mut docs = (usize::MAX, None);
        for (index, comment) in self.scanned.comments.iter().enumerate() {
            let Some(line) = self.line(comment) else { continue };
            let Some(source) = self.prompt(&line).filter(|_| line.is_doc || comment.column == 0) else { continue };
            let span = comment.span;
            if line.is_doc && docs.0 != comment.before {
                docs = (comment.before, self.definition_doc(comment.before));
            }
            if line.is_doc && !docs.1.is_some_and(|doc: Span| doc.touches(span.start)) {
                let diagnostic =
                    Diagnostic::new("W0151", span, "this doc test is above no definition, so it never runs");
                self.diagnostics.push(diagnostic.note("a watch, `-- >>> …`, may stand anywhere at the top level"));
                continue;
            }
            let (expression, error) = self.excerpt(&[source]);
            if let Some(mut error) = error {
                if error.span == Span::default() {
                    error.span = span;
                }
                self.diagnostics.push(error);
                self.spoiled.push(span);
            }
            let expectation = self.expectation(&self.scanned.comments[index..], line.is_doc);
            examples.push(Example { span, is_doc_test: line.is_doc, expression, expectation });
        }
        self.keep(&examples)
    }

    /// The doc above a token, unless the token plainly starts no definition.
    fn definition_doc(&self, index: usize) -> Option<Span> {
        let token = self.token_at(index);
        let is_claim = index == 0 && &self.text[token.span.range()] == "module";
        self.doc_above(index).filter(|_| !is_claim && !matches!(token.kind, T::Import | T::End))
    }

    /// The expectation under the first of these comments.
    fn expectation(&self, comments: &[Comment], is_doc: bool) -> Option<Expectation<'a>> {
        let lines = comments.windows(2).map_while(|pair| {
            let line = self.line(&pair[1]).filter(|line| line.is_doc == is_doc && self.prompt(line).is_none())?;
            let is_value = !matches!(self.text[line.content.clone()].trim(), "" | "fmt: skip");
            let follows = pair[0].before == pair[1].before && self.are_adjacent(pair[0].span, pair[1].span);
            (is_value && follows).then_some(line.content)
        });
        let ranges: Vec<_> = lines.collect();
        let span = comments[1..].iter().take(ranges.len()).map(|comment| comment.span).reduce(Span::to)?;
        let text = ranges.iter().map(|range| self.text[range.clone()].trim()).collect::<Vec<_>>().join("\n");
        let (expression, error) = self.excerpt(&ranges);
        Some(Expectation { span, text: self.arena.alloc_str(&text), expression: error.is_none().then_some(expression) })
    }

    /// Parses parts of comment lines as one expression.
    fn excerpt(&self, ranges: &[Range<usize>]) -> (Expr<'a>, Option<Diagnostic>) {
        let mut parser = Parser::new(self.arena, self.text, Scanned::excerpts(self.text, ranges));
        let expression = parser.expression();
        if !parser.halted && parser.token().kind != T::End {
            parser.unexpected();
        }
        (expression, parser.diagnostics.pop())
    }
}
