//! The statements of a `do` block.

use heff_syntax::ast::{Block, Expr, ExprKind, Pattern, Statement, StatementKind};

use crate::writer::Writer;

impl Writer<'_> {
    /// The block after a keyword, with the space before it.
    pub fn statements(&mut self, block: Block) {
        self.block(block, Self::statement);
    }

    /// What follows `then`, `else`, `->` or `<-`, with the space before it.
    fn branch(&mut self, block: Block) {
        match block {
            [only] if !self.at_break() && self.stays_beside(only) => {
                self.space();
                self.statement(only);
            }
            _ => self.statements(block),
        }
    }

    fn stays_beside(&self, statement: &Statement) -> bool {
        match *statement.kind {
            StatementKind::Expr(expr) => self.hugs(expr),
            StatementKind::Case(..)
            | StatementKind::While(..)
            | StatementKind::For { .. }
            | StatementKind::With { .. }
            | StatementKind::WithAs { .. } => true,
            _ => false,
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement.kind {
            StatementKind::Expr(expr) => match *expr.kind {
                // A line under the statement's first token would read as the block's next statement.
                ExprKind::Let(binding, body) => {
                    self.word();
                    self.binding(binding);
                    self.defined_as(body);
                }
                ExprKind::Arrow(..) => self.indented(|writer| writer.arrows(expr)),
                _ => self.expression(expr),
            },
            StatementKind::Bind { pattern, ty, source } => {
                self.pattern(pattern);
                ty.into_iter().for_each(|ty| self.typed(ty));
                self.space();
                self.token();
                self.branch(&[source]);
            }
            StatementKind::Let { binding, otherwise } => {
                self.word();
                self.binding(&binding);
                otherwise.into_iter().for_each(|block| self.let_else(block));
            }
            StatementKind::LetMut { ty, value, .. } => {
                self.word();
                self.word();
                self.token();
                ty.into_iter().for_each(|ty| self.typed(ty));
                self.defined_as(value);
            }
            StatementKind::Assign(_, value) => {
                self.token();
                self.defined_as(value);
            }
            StatementKind::If { .. } => self.if_statement(statement),
            StatementKind::Case(subject, arms) => self.case(subject, arms, |writer, block| writer.branch(block)),
            StatementKind::While(test, body) => {
                self.word();
                self.indented(|writer| writer.expression(test));
                self.body(body);
            }
            StatementKind::For { pattern, source, body } => self.for_loop(pattern, source, body),
            StatementKind::Break | StatementKind::Continue => self.token(),
            StatementKind::Return(value) => {
                self.token();
                if value.span.start < value.span.end {
                    self.right_side(value);
                }
            }
            StatementKind::Try { named, body, catches } => {
                self.token();
                for argument in named {
                    self.space();
                    self.argument(argument);
                }
                self.statements(body);
                for arm in catches {
                    self.hard_line();
                    self.word();
                    self.pattern(arm.pattern);
                    self.guarded(arm.bodies, |writer, block| writer.branch(block));
                }
            }
            StatementKind::WithAs { source, pattern, body } => {
                self.word();
                self.indented(|writer| writer.expression(source));
                self.infix();
                self.pattern(pattern);
                self.body(body);
            }
            StatementKind::With { bindings, body } => {
                self.word();
                self.aligned(|writer| {
                    writer.lines(bindings, |writer, &(_, value)| {
                        writer.token();
                        writer.defined_as(value);
                    })
                });
                self.body(body);
            }
        }
    }

    fn let_else(&mut self, block: Block) {
        let write = |writer: &mut Self| {
            writer.token();
            writer.branch(block);
        };
        if self.at_break() {
            return self.hanging(true, write);
        }
        self.space();
        write(self);
    }

    fn for_loop(&mut self, pattern: Pattern, source: Expr, body: Block) {
        self.word();
        self.pattern(pattern);
        self.infix();
        self.indented(|writer| writer.expression(source));
        self.body(body);
    }

    /// `do` and a block, with the space before them.
    fn body(&mut self, block: Block) {
        self.space();
        self.token();
        self.statements(block);
    }

    /// An `if`, and each `else if` after it. A `then` stays on its `if`'s line if it opens a block or has no `else`.
    fn if_statement(&mut self, whole: &Statement) {
        let (mut branches, mut last, mut is_broken) = (vec![], Some(std::slice::from_ref(whole)), false);
        while let Some([only]) = last
            && let StatementKind::If { condition, then, otherwise } = only.kind
            && (branches.is_empty() || !self.source.breaks_before(only.span))
        {
            let keyword = self.source.index(then[0].span.start) - 1;
            let is_block = self.source.starts_line(keyword + 1) || self.stays_beside(&then[0]);
            let is_beside = !self.source.starts_line(keyword) && (is_block || otherwise.is_none());
            branches.push((condition, *then, is_beside, otherwise.is_some()));
            is_broken |= self.source.starts_line(keyword)
                || otherwise.is_some_and(|block| self.source.breaks_at_separator(block[0].span));
            last = *otherwise;
        }
        self.group(is_broken, |writer| {
            for (index, &(condition, then, is_beside, has_else)) in branches.iter().enumerate() {
                if index > 0 {
                    writer.space();
                }
                writer.condition(condition);
                if is_beside {
                    writer.space()
                } else {
                    writer.line()
                }
                writer.token();
                writer.branch(then);
                if has_else {
                    writer.line();
                    writer.token();
                }
            }
            last.into_iter().for_each(|block| writer.branch(block));
        });
    }
}
