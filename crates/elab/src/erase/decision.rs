//! Matches to simple tests, by backtracking, so that no body is copied and the code is linear in the patterns.

use std::collections::BTreeMap;

use heff_ir::term::{self as ir, Local, Outcome, Test};
use heff_ir::{FixedOperation, FloatOperation, Literal, Primitive, Simple};
use rustc_hash::FxHashMap;

use super::{ERASED, Eraser, bind, branch, tag};
use crate::check::Resolved;
use crate::term::{Match, Term, Variable};

/// A row that is still to be matched.
struct Row<'q> {
    /// What it has yet to test, leftmost last. None of these matches everything.
    tests: Vec<(Local, Resolved<'q>)>,
    bound: Vec<(Variable, Local)>,
    body: Term<'q>,
    guarded: bool,
}

impl<'q> Row<'q> {
    fn add(&mut self, subjects: &[Local], patterns: &[Resolved<'q>]) {
        for (&subject, &(mut pattern)) in subjects.iter().zip(patterns).rev() {
            while let Resolved::Bind(variable, inner) = pattern {
                self.bound.push((variable, subject));
                pattern = *inner;
            }
            self.tests.extend((!matches!(pattern, Resolved::Any)).then_some((subject, pattern)));
        }
    }

    fn position(&self, subject: Local) -> Option<usize> {
        self.tests.iter().rposition(|test| test.0 == subject && !matches!(test.1, Resolved::View(..)))
    }

    /// What it looks at first, unless that is through a view.
    fn subject(&self) -> Option<Local> {
        self.tests.last().filter(|test| !matches!(test.1, Resolved::View(..))).map(|test| test.0)
    }

    fn take(&mut self, subject: Local) -> Option<Resolved<'q>> {
        Some(self.tests.remove(self.position(subject)?).1)
    }

    /// Whether it matches as soon as the subject has the right tag or value.
    fn tests_only(&self, subject: Local) -> bool {
        let position = self.position(subject);
        let cannot_fail = |(at, (_, pattern)): (usize, &(Local, Resolved))| match pattern {
            Resolved::Tag(_, _, parts) if Some(at) == position => !parts.iter().any(is_refutable),
            _ => Some(at) == position || !is_refutable(pattern),
        };
        !self.guarded && self.tests.iter().enumerate().all(cannot_fail)
    }
}

fn is_refutable(pattern: &Resolved) -> bool {
    match pattern {
        Resolved::Any => false,
        Resolved::Bind(_, inner) => is_refutable(inner),
        Resolved::Tag(declared, _, parts) => declared.variants().len() > 1 || parts.iter().any(is_refutable),
        Resolved::Literal(..) | Resolved::View(..) => true,
    }
}

/// What to do when no row matches.
enum Failure {
    /// Small enough to copy: a jump, or the end of a match that covers every value.
    Shared(Option<ir::Term>),
    /// Only the outermost test can fail.
    Outermost(ir::Term),
}

impl<'q> Eraser<'_, 'q> {
    pub(super) fn decide(&mut self, Match { subjects, rows, bodies }: Match<'q>) -> ir::Term {
        let (mut locals, mut computed) = (vec![], vec![]);
        for value in self.all(subjects) {
            locals.push(if let ir::Term::Local(local) = value {
                local
            } else {
                computed.push_mut((self.temporary(""), value)).0
            });
        }
        let row = |(row, &body): (&crate::term::Row<'q>, _)| {
            let mut pending = Row { tests: vec![], bound: vec![], body, guarded: row.guarded };
            pending.add(&locals, self.checker.resolve_all(row.patterns)?);
            Some(pending)
        };
        let Some(rows) = rows.iter().zip(bodies).map(row).collect() else { return self.abandon(self.span.start) };
        let term = self.rows(rows, &None);
        computed.into_iter().rev().fold(term, |term, (local, value)| bind(local, value, term))
    }

    /// Tries the rows in order. They are cut into blocks that each test one subject first.
    fn rows(&mut self, rows: Vec<Row<'q>>, failure: &Option<ir::Term>) -> ir::Term {
        let mut blocks: Vec<Vec<Row<'q>>> = vec![];
        for row in rows {
            match blocks.last_mut() {
                Some(block) if block[0].tests.is_empty() && !block[0].guarded => break,
                Some(block) if block[0].subject().is_some_and(|subject| row.position(subject).is_some()) => {
                    block.push(row)
                }
                _ => blocks.push(vec![row]),
            }
        }
        let Some(last) = blocks.pop() else { return unmatched(failure.clone()) };
        let mut term = self.block(last, Failure::Shared(failure.clone()));
        while let Some(block) = blocks.pop() {
            term = if block[0].subject().is_some_and(|subject| block.iter().all(|row| row.tests_only(subject))) {
                self.block(block, Failure::Outermost(term))
            } else {
                let (label, dummy) = (self.temporary("otherwise"), self.temporary(""));
                let jump = self.apply(ir::Term::Local(label), vec![ERASED], Outcome::Value, self.span.start);
                let rest = ir::Term::Lambda(Box::new(ir::Lambda { parameters: vec![dummy], body: term }));
                bind(label, rest, self.block(block, Failure::Shared(Some(jump))))
            };
        }
        term
    }

    fn name_bound(&mut self, row: &Row<'q>) {
        for &(variable, local) in &row.bound {
            self.locals.insert(variable, local);
            let name = self.checker.variables[variable.0 as usize].name;
            if self.names[local.0 as usize].is_empty() && !name.contains('#') {
                self.names[local.0 as usize] = name.into();
            }
        }
    }

    fn block(&mut self, mut rows: Vec<Row<'q>>, failure: Failure) -> ir::Term {
        let (inner, outermost) = match failure {
            Failure::Shared(shared) => (shared.clone(), shared),
            Failure::Outermost(term) => (None, Some(term)),
        };
        match rows[0].tests.last().copied() {
            None => {
                self.name_bound(&rows[0]);
                let outer = std::mem::replace(&mut self.next_row, unmatched(inner));
                let body = self.term(rows[0].body);
                self.next_row = outer;
                body
            }
            Some((subject, Resolved::View(function, pattern))) => {
                self.name_bound(&rows[0]);
                let (function, viewed) = (self.term(function), self.temporary(""));
                rows[0].tests.pop();
                rows[0].add(&[viewed], &[*pattern]);
                bind(
                    viewed,
                    self.apply(function, vec![ir::Term::Local(subject)], Outcome::Value, self.span.start),
                    self.rows(rows, &inner),
                )
            }
            Some((subject, Resolved::Tag(declared, ..))) => {
                let mut groups: BTreeMap<u32, (Vec<Local>, Vec<Row<'q>>)> = BTreeMap::new();
                for mut row in rows {
                    let Some(Resolved::Tag(_, index, parts)) = row.take(subject) else { continue };
                    let group = groups
                        .entry(index)
                        .or_insert_with(|| (parts.iter().map(|_| self.temporary("")).collect(), vec![]));
                    row.add(&group.0, parts);
                    group.1.push(row);
                }
                let first = tag(self.checker, declared, 0);
                let default = outermost.filter(|_| groups.len() < first.family.variants.len());
                let arm = |(index, (fields, rows))| ir::Arm {
                    test: Test::Tag(first.sibling(index)),
                    fields,
                    body: self.rows(rows, &inner),
                };
                ir::Term::Case(Box::new(ir::Case {
                    subject: ir::Term::Local(subject),
                    arms: groups.into_iter().map(arm).collect(),
                    default,
                }))
            }
            Some((subject, _)) => self.literals(subject, rows, &inner, outermost),
        }
    }

    /// Small integers and runes are switched on, and other literals compared one by one.
    fn literals(
        &mut self,
        subject: Local,
        rows: Vec<Row<'q>>,
        inner: &Option<ir::Term>,
        outermost: Option<ir::Term>,
    ) -> ir::Term {
        let (mut groups, mut positions): (Vec<(Literal, Vec<Row<'q>>)>, _) = (vec![], FxHashMap::default());
        for mut row in rows {
            let Some(Resolved::Literal(ty, literal)) = row.take(subject) else { continue };
            let Some(literal) = self.checker.resolve_literal(*literal, ty) else { continue };
            // The two zeros are equal.
            let literal = if let Literal::Float(precision, bits) = literal {
                Literal::Float(precision, (f64::from_bits(bits) + 0.0).to_bits())
            } else {
                literal
            };
            let position = *positions.entry(literal.clone()).or_insert(groups.len());
            groups.extend((position == groups.len()).then(|| (literal, vec![])));
            groups[position].1.push(row);
        }
        let (mut arms, mut rest, mut switched) = (vec![], unmatched(outermost), ir::Term::Local(subject));
        for (literal, rows) in groups.into_iter().rev() {
            let body = self.rows(rows, inner);
            let small = match literal {
                Literal::Int(value) => i32::try_from(value).ok(),
                Literal::Rune(code) => {
                    switched = ir::Term::Primitive(Simple::RuneToInt.into(), vec![ir::Term::Local(subject)]);
                    Some(code)
                }
                _ => None,
            };
            match small {
                Some(value) => arms.push(ir::Arm { test: Test::Int(value), fields: vec![], body }),
                None => {
                    rest = branch(
                        ir::Term::Primitive(
                            equality(&literal),
                            vec![ir::Term::Local(subject), ir::Term::Literal(literal)],
                        ),
                        body,
                        rest,
                    )
                }
            }
        }
        arms.reverse();
        if arms.is_empty() {
            rest
        } else {
            ir::Term::Case(Box::new(ir::Case { subject: switched, arms, default: Some(rest) }))
        }
    }
}

fn unmatched(failure: Option<ir::Term>) -> ir::Term {
    failure.unwrap_or_else(|| ir::Term::Abandon("no pattern matches".into()))
}

fn equality(literal: &Literal) -> Primitive {
    match *literal {
        Literal::Fixed(width, _) => Primitive::Fixed(width, FixedOperation::Eq),
        Literal::Float(precision, _) => Primitive::Float(precision, FloatOperation::Eq),
        Literal::String(_) => Simple::StringEq.into(),
        _ => Simple::IntEq.into(),
    }
}
