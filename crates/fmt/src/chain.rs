//! Operator chains and function types, which break before their loosest operators.

use heff_syntax::ast::{Binder, Expr, ExprKind, Name, Operator, Passing};

use crate::writer::Writer;

type Link<'t> = (Operator<'t>, Expr<'t>);

/// Whether an expression's last token is in a block, which only a shallower line ends.
fn ends_in_block(expr: Expr) -> bool {
    match *expr.kind {
        ExprKind::Do(_) | ExprKind::Case(..) => true,
        ExprKind::Apply(_, [.., last]) => last.name.is_none() && matches!(last.value.kind, ExprKind::Do(_)),
        _ => false,
    }
}

impl Writer<'_> {
    pub fn is_chain_broken(&self, links: &[Link]) -> bool {
        links.iter().any(|&link| self.is_link_broken(link))
    }

    fn is_link_broken(&self, (operator, operand): Link) -> bool {
        self.source.breaks_before(operator.span) || self.source.breaks_before(operand.span)
    }

    pub fn chain(&mut self, whole: Expr, first: Expr, links: &[Link]) {
        if !self.hugs(whole) {
            return self.level(first, links);
        }
        self.expression(first);
        for &(operator, operand) in links {
            self.space();
            self.operator(operator);
            self.expression(operand);
        }
    }

    /// An operator, and a space after it.
    pub fn operator(&mut self, operator: Operator) {
        self.tokens(operator.span);
        self.space();
    }

    /// Splits a part of a chain at its loosest operators.
    fn level<'t>(&mut self, first: Expr<'t>, links: &[Link<'t>]) {
        if links.is_empty() {
            return self.expression(first);
        }
        let text = |operator: &Operator<'t>| (operator.path.alias.map(|alias| alias.text), operator.path.name.text);
        let mut operators: Vec<_> = links.iter().map(|(operator, _)| operator).collect();
        operators.sort_unstable_by_key(|operator| text(operator));
        operators.dedup_by_key(|operator| text(operator));
        let is_loosest = |operator: &&Operator| !operators.iter().any(|other| (self.looser)(other, operator));
        let loosest: Vec<_> = operators.iter().copied().filter(is_loosest).map(text).collect();
        let operand = |index: usize| index.checked_sub(1).map_or(first, |before| links[before].1);
        let is_cut = |&index: &usize| {
            loosest.is_empty() || loosest.contains(&text(&links[index].0)) || ends_in_block(operand(index))
        };
        let cuts: Vec<_> = (0..links.len()).filter(is_cut).collect();
        self.group(cuts.iter().any(|&cut| self.is_link_broken(links[cut])), |writer| {
            writer.indented(|writer| {
                writer.level(first, &links[..cuts[0]]);
                for (index, &cut) in cuts.iter().enumerate() {
                    let end = cuts.get(index + 1).copied().unwrap_or(links.len());
                    writer.line();
                    writer.operator(links[cut].0);
                    writer.level(links[cut].1, &links[cut + 1..end]);
                }
            });
        });
    }

    /// `: T`, with the space before it. The arrows of a broken type stand in the colon's column.
    pub fn typed(&mut self, ty: Expr) {
        let write = |writer: &mut Self| {
            writer.aligned(|writer| {
                writer.word();
                writer.arrows(ty);
            })
        };
        if self.at_break() {
            return self.hanging(true, write);
        }
        self.space();
        write(self);
    }

    /// The parts of a function type, whose arrows start lines at this indentation if it is broken.
    pub fn arrows(&mut self, ty: Expr) {
        let (mut binders, mut result, mut is_broken) = (vec![], ty, false);
        while let ExprKind::Arrow(binder, rest) = *result.kind {
            binders.push(binder);
            is_broken |= self.source.breaks_at_separator(rest.span);
            result = rest;
        }
        self.group(is_broken, |writer| {
            for binder in binders {
                writer.aligned(|writer| writer.binder(binder));
                writer.line();
                writer.word();
            }
            writer.aligned(|writer| writer.expression(result));
        });
    }

    fn binder(&mut self, binder: &Binder) {
        if binder.passing == Passing::Explicit && binder.names.is_empty() {
            return self.expression(binder.ty);
        }
        self.braced(binder.passing, |writer| {
            match binder.names {
                [] => writer.expression(binder.ty),
                names => writer.bound_names(names, Some(binder.ty)),
            }
            if let Some(default) = binder.default {
                writer.defined_as(default);
            }
        });
    }

    /// One pair of brackets, or two for an instance.
    pub fn braced(&mut self, passing: Passing, write: impl FnOnce(&mut Self)) {
        self.enclosed(|writer| if passing == Passing::Instance { writer.enclosed(write) } else { write(writer) });
    }

    /// `a b`, or `a b : T`.
    pub fn bound_names(&mut self, names: &[Name], ty: Option<Expr>) {
        self.token();
        for _ in 1..names.len() {
            self.space();
            self.token();
        }
        if let Some(ty) = ty {
            self.typed(ty);
        }
    }
}
