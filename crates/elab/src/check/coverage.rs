//! Whether a match covers every value, and whether each of its rows can be reached (after Maranget, 2007).

use std::hash::BuildHasher;

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Checker;
use super::missing::{Example, MOST_EXAMPLES, show_tag};
use super::pattern::Resolved;
use super::scope::Chain;
use crate::term::{Declared, Pattern, Row, Shape, Term};
use crate::value::Value;

/// What a match may take. The problem is NP-hard, and real matches need little.
const MOST_STEPS: usize = 20_000_000;
const MOST_BYTES: usize = 256 << 20;
/// In a match with more rows, each is compared only with those that an [`Index`] finds.
const FEW_ROWS: usize = 16;
/// How many rows a fix may add.
const MOST_ADDED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    Arms,
    Equations,
    /// One row, which must not fail.
    Irrefutable,
    Unchecked,
}

pub(super) struct Pending<'q> {
    pub span: Span,
    /// Where its last row's body ends.
    pub end: u32,
    pub subjects: &'q [Term<'q>],
    pub types: &'q [Value<'q>],
    pub rows: &'q [Row<'q>],
    pub coverage: Coverage,
    pub outer: Chain<'q, Enclosing<'q>>,
}

/// A match around the current place, with its rows up to the one that was taken.
pub(crate) struct Enclosing<'q> {
    pub subjects: &'q [Term<'q>],
    pub rows: &'q [Row<'q>],
}

/// What a pattern tests.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Test {
    Tag(u32),
    Literal(heff_ir::Literal),
    /// A view, which nothing is known to overlap.
    Opaque(usize),
}

/// The patterns of a row that are still to be looked at, leftmost first.
type Columns<'s, 'q> = Chain<'s, Resolved<'q>>;

fn columns<'s, 'q>(arena: &'s Bump, patterns: &[Resolved<'q>], rest: Columns<'s, 'q>) -> Columns<'s, 'q> {
    patterns.iter().rfold(rest, |rest, &pattern| rest.with(arena, unbound(pattern)))
}

fn wildcards<'s, 'q>(arena: &'s Bump, count: usize, rest: Columns<'s, 'q>) -> Columns<'s, 'q> {
    (0..count).fold(rest, |rest, _| rest.with(arena, Resolved::Any))
}

struct Search<'a, 'q> {
    checker: &'a Checker<'q>,
    steps: usize,
    /// Holds the rows that one question makes.
    scratch: Bump,
    /// Whether to look inside the tags that are matched even when others are not.
    is_thorough: bool,
}

/// A part of a row's patterns.
struct Place {
    /// A hash of the tests and the positions on the way to it. Two ways with one hash only add rivals.
    way: u64,
    test: Option<Test>,
    /// The position, among the row's places, of the one that it is a part of.
    within: Option<usize>,
}

/// Rows by what they test at each place.
#[derive(Default)]
struct Index<'q>(FxHashMap<(u64, Option<Test>), Vec<Columns<'q, 'q>>>);

impl<'q> Index<'q> {
    fn add(&mut self, places: Vec<Place>, row: Columns<'q, 'q>) {
        places.into_iter().for_each(|place| self.0.entry((place.way, place.test)).or_default().push(row));
    }

    /// The rows that could overlap one, by its most telling place: those that test the same there, or nothing there or
    /// on the way. Nothing if it makes no test.
    fn rivals(&self, places: &[Place]) -> Option<Vec<Columns<'q, 'q>>> {
        let rows = |place: &Place, test| self.0.get(&(place.way, test)).map_or(&[][..], Vec::as_slice);
        let mut untested = vec![];
        for place in places {
            untested.push(rows(place, None).len() + place.within.map_or(0, |outer| untested[outer]));
        }
        let tests = places.iter().zip(untested).filter(|(place, _)| place.test.is_some());
        let (best, _) = tests.min_by_key(|(place, untested)| untested + rows(place, place.test.clone()).len())?;
        let way = std::iter::successors(Some(best), |place| Some(&places[place.within?]));
        Some(way.flat_map(|place| rows(place, None)).chain(rows(best, best.test.clone())).copied().collect())
    }
}

fn same_place(one: Term, other: Term) -> bool {
    match (one, other) {
        (Term::Variable(one), Term::Variable(other)) => one == other,
        (Term::Project(one), Term::Project(other)) => one.2 == other.2 && same_place(one.0, other.0),
        _ => false,
    }
}

/// The part of a pattern that a variable is a name for.
fn named<'a, 'q>(pattern: &'a Pattern<'q>, subject: Term<'q>) -> Option<&'a Pattern<'q>> {
    match pattern {
        Pattern::Bind(variable, inner) if same_place(subject, Term::Variable(*variable)) => Some(inner),
        Pattern::Bind(_, inner) => named(inner, subject),
        Pattern::Tag(_, _, parts) => parts.iter().find_map(|part| named(part, subject)),
        Pattern::Record(_, fields) => fields.iter().find_map(|field| named(&field.1, subject)),
        _ => None,
    }
}

fn unbound(pattern: Resolved) -> Resolved {
    if let Resolved::Bind(_, inner) = pattern { unbound(*inner) } else { pattern }
}

fn arity(declared: &Declared, index: u32) -> usize {
    match declared.shape {
        Shape::Tags(variants) => variants[index as usize].fields.len(),
        Shape::Fields(fields) => fields.len(),
    }
}

fn tag_count(declared: &Declared) -> usize {
    if let Shape::Tags(variants) = declared.shape { variants.len() } else { 1 }
}

impl<'q> Search<'_, 'q> {
    fn test(&self, pattern: Resolved<'q>) -> Option<(Test, &'q [Resolved<'q>])> {
        match pattern {
            Resolved::Tag(_, index, parts) => Some((Test::Tag(index), parts)),
            Resolved::Literal(ty, literal) => Some((Test::Literal(self.checker.resolve_literal(*literal, ty)?), &[])),
            Resolved::View(_, inner) => Some((Test::Opaque(std::ptr::from_ref(inner).addr()), &[])),
            Resolved::Any | Resolved::Bind(..) => None,
        }
    }

    fn list_places(&self, patterns: &[Resolved<'q>], within: Option<usize>, places: &mut Vec<Place>) {
        for (position, &pattern) in patterns.iter().enumerate() {
            let way = FxBuildHasher.hash_one((within.map(|outer| (places[outer].way, &places[outer].test)), position));
            let (test, parts) = self.test(unbound(pattern)).unzip();
            places.push(Place { way, test, within });
            self.list_places(parts.unwrap_or_default(), Some(places.len() - 1), places);
        }
    }

    /// Values that `wanted` matches and no row does: at most `most` of them.
    fn uncovered(&mut self, rows: &[Columns<'q, 'q>], wanted: Columns<'q, 'q>, most: usize) -> Vec<Example> {
        let mut scratch = std::mem::take(&mut self.scratch);
        let examples = self.search(&scratch, rows, wanted, most);
        scratch.reset();
        self.scratch = scratch;
        examples
    }

    fn search<'s>(
        &mut self,
        arena: &'s Bump,
        rows: &[Columns<'s, 'q>],
        wanted: Columns<'s, 'q>,
        most: usize,
    ) -> Vec<Example> {
        self.steps += if arena.allocated_bytes() > MOST_BYTES { MOST_STEPS } else { rows.len() + 1 };
        let is_total = |row: &Columns| row.iter().all(|pattern| matches!(pattern, Resolved::Any));
        if self.steps > MOST_STEPS || rows.iter().any(is_total) {
            return vec![];
        }
        let Some((&first, rest)) = wanted.split() else { return vec![vec![]] };
        let mut tested: FxHashMap<Test, Vec<Columns<'s, 'q>>> = FxHashMap::default();
        let (mut untested, mut declared) = (vec![], None);
        let own = self.test(first);
        for (&head, tail) in rows.iter().filter_map(|row| row.split()) {
            match self.test(head) {
                None => untested.push(tail),
                Some((test, _)) if own.as_ref().is_some_and(|own| own.0 != test) => {}
                Some((test, parts)) => tested.entry(test).or_default().push(columns(arena, parts, tail)),
            }
            if let Resolved::Tag(data, ..) = head {
                declared = Some(data);
            }
        }
        let mut under =
            |this: &mut Self, test: Test, data: Option<&Declared>, parts: Columns<'s, 'q>, count: usize, most| {
                let mut rows = tested.remove(&test).unwrap_or_default();
                rows.extend(untested.iter().map(|&tail| wildcards(arena, count, tail)));
                let mut examples = this.search(arena, &rows, parts, most);
                for example in &mut examples {
                    let fields: Vec<_> = example.split_off(example.len() - count).into_iter().rev().collect();
                    example.push(if let (Some(data), &Test::Tag(index)) = (data, &test) {
                        show_tag(data, index, &fields)
                    } else {
                        "_".into()
                    });
                }
                examples
            };
        if let Some((test, parts)) = own {
            let data = if let Resolved::Tag(data, ..) = first { Some(data) } else { None };
            let inner = columns(arena, parts, rest);
            return under(self, test, data, inner, parts.len(), most);
        }
        let present: rustc_hash::FxHashSet<_> = rows
            .iter()
            .filter_map(|row| if let Some((Resolved::Tag(_, index, _), _)) = row.split() { Some(*index) } else { None })
            .collect();
        let absent = |data: &'q Declared<'q>| {
            (0..tag_count(data) as u32).filter(|index| !present.contains(index)).map(move |index| (data, index))
        };
        let mut examples = vec![];
        match declared {
            Some(data) if self.is_thorough || present.len() == tag_count(data) => {
                for index in 0..tag_count(data) as u32 {
                    if examples.len() < most {
                        let inner = wildcards(arena, arity(data, index), rest);
                        examples.extend(under(
                            self,
                            Test::Tag(index),
                            Some(data),
                            inner,
                            arity(data, index),
                            most - examples.len(),
                        ));
                    }
                }
            }
            _ => {
                for example in self.search(arena, &untested, rest, most) {
                    let heads = declared
                        .into_iter()
                        .flat_map(absent)
                        .map(|(data, index)| show_tag(data, index, &vec!["_".into(); arity(data, index)]));
                    let heads = heads.chain(declared.is_none().then(|| "_".into()));
                    examples.extend(heads.take(most - examples.len()).map(|head| [&example[..], &[head]].concat()));
                }
            }
        }
        examples
    }
}

impl<'q> Checker<'q> {
    pub(super) fn check_matches(&mut self) {
        for pending in std::mem::take(&mut self.matches) {
            if pending.coverage != Coverage::Unchecked {
                self.check_coverage(&pending);
            }
        }
    }

    /// What the enclosing matches say of a subject: the patterns that it failed, and one that it matched.
    fn learnt(&self, pending: &Pending<'q>) -> Option<(Vec<Resolved<'q>>, Resolved<'q>)> {
        let (mut excluded, mut within) = (vec![], Resolved::Any);
        let &[subject] = pending.subjects else { return Some((excluded, within)) };
        for outer in pending.outer.iter().take(64) {
            let (taken, earlier) = outer.rows.split_last()?;
            let column = outer.subjects.iter().position(|&other| same_place(subject, other));
            let matched = column.map_or_else(
                || taken.patterns.iter().find_map(|pattern| named(pattern, subject)),
                |column| Some(&taken.patterns[column]),
            );
            if let (Some(matched), Resolved::Any | Resolved::View(..)) = (matched, unbound(within)) {
                within = self.resolve(matched)?;
            }
            let Some(column) = column else { continue };
            // A row that tests something else at its head says nothing more than the one that was taken.
            let is_rival = |row: &&Row| match (row.patterns[column], taken.patterns[column]) {
                (Pattern::Tag(_, one, _), Pattern::Tag(_, other, _)) => one == other,
                (Pattern::Literal(..), Pattern::Literal(..)) => false,
                _ => true,
            };
            for row in earlier.iter().filter(|row| !row.guarded).filter(is_rival) {
                let is_free = |(other, pattern): (usize, &Pattern)| {
                    other == column || matches!(pattern, Pattern::Any | Pattern::Bind(_, Pattern::Any))
                };
                if row.patterns.iter().enumerate().all(is_free) {
                    excluded.push(self.resolve(&row.patterns[column])?);
                }
            }
        }
        Some((excluded, if let Resolved::View(..) = unbound(within) { Resolved::Any } else { within }))
    }

    /// Does nothing if a pattern has an error.
    fn check_coverage(&mut self, pending: &Pending<'q>) -> Option<()> {
        let (excluded, within) = self.learnt(pending)?;
        let mut search = Search { checker: self, steps: 0, scratch: Bump::new(), is_thorough: false };
        let mut diagnostics = vec![];
        let outside: Vec<_> =
            excluded.iter().map(|&pattern| columns(self.arena, &[pattern], Chain::default())).collect();
        let (mut rows, mut index) = (vec![], Index::default());
        for row in pending.rows {
            let patterns = self.resolve_all(row.patterns)?;
            let own = columns(self.arena, patterns, Chain::default());
            let test = own.split().and_then(|(&first, _)| search.test(first)).map(|test| test.0);
            let mut places = vec![];
            if pending.rows.len() > FEW_ROWS {
                search.list_places(patterns, None, &mut places);
            }
            let indexed = index.rivals(&places);
            let rivals = indexed.as_ref().unwrap_or(&rows);
            let known = search.test(unbound(within)).map(|test| test.0);
            let is_other = matches!(test, Some(Test::Tag(_) | Test::Literal(_))) && known.is_some() && known != test;
            if !rivals.is_empty() && search.uncovered(rivals, own, 1).is_empty() {
                diagnostics.push(Diagnostic::new(
                    "W0359",
                    row.span,
                    "this can never match: what is above it takes every such value",
                ));
            } else if is_other
                || (test.is_some() && !outside.is_empty() && search.uncovered(&outside, own, 1).is_empty())
            {
                diagnostics.push(Diagnostic::new(
                    "W0358",
                    row.span,
                    "this can never match: an enclosing match has ruled it out",
                ));
            }
            if !row.guarded {
                index.add(places, own);
                rows.push(own);
            }
            if search.steps > MOST_STEPS {
                break;
            }
        }
        rows.extend(outside);
        let anything = if let [_] = pending.subjects {
            columns(self.arena, &[within], Chain::default())
        } else {
            wildcards(self.arena, pending.subjects.len(), Chain::default())
        };
        let is_empty = |&ty: &Value<'q>| {
            self.open(ty).is_some_and(|(data, _)| matches!(data.shape, Shape::Tags([])) && pending.rows.is_empty())
        };
        let missing = if pending.types.iter().any(is_empty) {
            vec![]
        } else {
            search.uncovered(&rows, anything, MOST_EXAMPLES + 1)
        };
        if search.steps > MOST_STEPS {
            let message = "this match is too intricate to check: split it into several";
            diagnostics = vec![Diagnostic::new("E0319", pending.span, message)];
        } else if !missing.is_empty() {
            search.is_thorough = true;
            let all = search.uncovered(&rows, anything, MOST_ADDED);
            diagnostics.push(self.incomplete(
                pending,
                &missing,
                if search.steps > MOST_STEPS { &missing } else { &all },
            ));
        }
        diagnostics.into_iter().for_each(|diagnostic| _ = self.report(diagnostic));
        Some(())
    }
}
