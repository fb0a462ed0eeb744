//! What statements may do to the block that they are part of.

use heff_syntax::ast::{Arm, Block, Expr, ExprKind, Statement, StatementKind};

use super::Checker;

#[derive(Clone, Copy, Default)]
pub(super) struct Changes<'q> {
    /// In order, and each once.
    pub assigned: &'q [&'q str],
    returns: bool,
    /// Whether one has a `break` or a `continue` for a loop around them.
    breaks: bool,
}

impl Changes<'_> {
    pub fn leaves(self) -> bool {
        self.returns || self.breaks
    }
}

impl<'q> Checker<'q> {
    pub(super) fn changes(&mut self, statements: impl IntoIterator<Item = &'q Statement<'q>>) -> Changes<'q> {
        let (mut all, mut assigned) = (Changes::default(), vec![]);
        for statement in statements {
            let own = self.changes_of(*statement);
            assigned.extend(own.assigned);
            (all.returns, all.breaks) = (all.returns || own.returns, all.breaks || own.breaks);
        }
        assigned.sort_unstable();
        assigned.dedup();
        Changes { assigned: self.slice(&assigned), ..all }
    }

    /// Every statement around this one asks too, so the answer is kept.
    pub(super) fn changes_of(&mut self, statement: Statement<'q>) -> Changes<'q> {
        let (nothing, address) = (Changes::default(), std::ptr::from_ref(statement.kind).addr());
        if let Some(&known) = self.known_changes.get(&address) {
            return known;
        }
        let of_arms =
            |arms: &'q [Arm<'q, Block<'q>>]| arms.iter().flat_map(|arm| arm.bodies).flat_map(|guarded| guarded.body);
        let changes = match *statement.kind {
            StatementKind::Assign(ref name, _) => {
                return Changes { assigned: std::slice::from_ref(&name.text), ..nothing };
            }
            StatementKind::Return(_) => return Changes { returns: true, ..nothing },
            StatementKind::Break | StatementKind::Continue => return Changes { breaks: true, ..nothing },
            StatementKind::Bind { source, .. } if !matches!(source.kind, StatementKind::Expr(_)) => {
                self.changes_of(source)
            }
            StatementKind::Expr(Expr { kind: &ExprKind::Do(body), .. })
            | StatementKind::Let { otherwise: Some(body), .. }
            | StatementKind::WithAs { body, .. } => self.changes(body),
            StatementKind::If { then, otherwise, .. } => self.changes(then.iter().chain(otherwise.unwrap_or_default())),
            StatementKind::While(_, body) | StatementKind::For { body, .. } => {
                Changes { breaks: false, ..self.changes(body) }
            }
            StatementKind::Case(_, arms) => self.changes(of_arms(arms)),
            StatementKind::Try { body, catches, .. } => self.changes(body.iter().chain(of_arms(catches))),
            _ => return nothing,
        };
        self.known_changes.insert(address, changes);
        changes
    }
}
