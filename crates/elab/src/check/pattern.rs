//! Patterns. One whose type is not known yet binds its variables at unknown types, and is checked later.

use heff_base::Diagnostic;
use heff_syntax::is_capitalised;

use heff_syntax::ast::{self, Expr, Name, Operator, Path, PatternKind};

use super::Checker;
use super::agenda::Guess;
use super::scope::Scope;
use crate::term::{Declared, Meta, Pattern, Sort, Term, Variable};
use crate::value::{Value, ValueKind};

/// A pattern once every type is known.
#[derive(Clone, Copy)]
pub(crate) enum Resolved<'q> {
    Any,
    Bind(Variable, &'q Resolved<'q>),
    /// A record is its type's only tag.
    Tag(&'q Declared<'q>, u32, &'q [Resolved<'q>]),
    Literal(Meta, &'q ast::Literal<'q>),
    View(Term<'q>, &'q Resolved<'q>),
}

/// A pattern without its parentheses and its annotation, and the annotation.
pub(super) fn annotation(pattern: ast::Pattern) -> (ast::Pattern, Option<Expr>) {
    match *pattern.kind {
        PatternKind::Parenthesised(inner) => annotation(inner),
        PatternKind::Annotated(inner, ty) => (inner, Some(ty)),
        _ => (pattern, None),
    }
}

/// The patterns of one row while they are checked.
pub(super) struct Binding<'q> {
    pub scope: Scope<'q>,
    /// The scope before any of them.
    outside: Scope<'q>,
    /// How many tests they make. The code of each will stand inside that of the one before.
    tests: usize,
}

impl<'q> Binding<'q> {
    pub fn new(scope: Scope<'q>) -> Binding<'q> {
        Binding { scope, outside: scope, tests: 0 }
    }
}

impl<'q> Checker<'q> {
    /// Brings the variables of patterns into scope, when their types cannot be known.
    pub(super) fn bind_broken(&mut self, scope: Scope<'q>, patterns: &[ast::Pattern<'q>]) -> Scope<'q> {
        let mut row = Binding::new(scope);
        for &pattern in patterns {
            let names = if let PatternKind::Hidden(_, names, _) = *pattern.kind { names } else { &[] };
            names.iter().for_each(|&name| _ = self.bind_name(&mut row, name, None, self.error));
            if names.is_empty() {
                self.pattern(&mut row, pattern, None, self.error);
            }
        }
        row.scope
    }

    fn bind_name(
        &mut self,
        row: &mut Binding<'q>,
        name: Name<'q>,
        subject: Option<Variable>,
        ty: Value<'q>,
    ) -> Variable {
        if let Some(first) = self.local(row.scope, name.text).filter(|local| !row.outside.has(local)) {
            let twice = Diagnostic::new("E0153", name.span, format!("`{}` is bound twice in one pattern", name.text));
            self.report(twice.related(first.name.span, "first bound here"));
        }
        let variable = subject.unwrap_or_else(|| self.variable("", Sort::Small));
        row.scope = self.name(row.scope, name, variable, ty);
        variable
    }

    /// A name for the whole of `subject` is just another name for that variable.
    pub(super) fn pattern(
        &mut self,
        row: &mut Binding<'q>,
        pattern: ast::Pattern<'q>,
        subject: Option<Variable>,
        ty: Value<'q>,
    ) -> Pattern<'q> {
        let span = pattern.span;
        let (name, inner) = match *pattern.kind {
            PatternKind::Variable(text) => (Name { text, span }, None),
            PatternKind::As(name, inner) => (name, Some(inner)),
            PatternKind::Parenthesised(inner) => return self.pattern(row, inner, subject, ty),
            PatternKind::Annotated(inner, annotation) => {
                let written = self.type_value(row.scope, annotation);
                self.require_equal(annotation.span, written, ty);
                return self.pattern(row, inner, subject, written);
            }
            _ => return self.structure(row, pattern, ty),
        };
        let variable = self.bind_name(row, name, subject, ty);
        let inner = inner.map_or(Pattern::Any, |inner| self.pattern(row, inner, Some(variable), ty));
        if subject.is_some() { inner } else { Pattern::Bind(variable, self.alloc(inner)) }
    }

    fn structure(&mut self, row: &mut Binding<'q>, pattern: ast::Pattern<'q>, ty: Value<'q>) -> Pattern<'q> {
        let span = pattern.span;
        row.tests += match *pattern.kind {
            PatternKind::Wildcard => return Pattern::Any,
            PatternKind::Tuple(items) | PatternKind::List(items) => items.len(),
            _ => 1,
        };
        if !self.has_room(row.tests, span) {
            return Pattern::Error;
        }
        let expanded = match *pattern.kind {
            PatternKind::Literal(ref literal) => {
                return Pattern::Literal(self.literal_type(span, *literal, ty), literal);
            }
            PatternKind::Tag(path, fields) => return self.tag_pattern(row, span, path, fields, ty),
            PatternKind::Record(fields) => return self.record_pattern(row, span, fields, ty),
            PatternKind::Tuple(items) => {
                let types = self.tuple_types(span, items.len(), ty);
                let parts: Vec<_> =
                    items.iter().zip(types).map(|(&item, ty)| self.pattern(row, item, None, ty)).collect();
                let pair = self.hold(self.library_type(self.known.pair, &[]));
                return parts
                    .into_iter()
                    .reduce(|left, right| Pattern::Tag(pair, "MkPair", self.slice(&[left, right])))
                    .unwrap_or(Pattern::Any);
            }
            PatternKind::List(items) => {
                let [element] = self.arguments_of(span, self.known.list, ty);
                let parts: Vec<_> = items.iter().map(|&item| self.pattern(row, item, None, element)).collect();
                let list = self.hold(self.library_type(self.known.list, &[]));
                return parts.into_iter().rev().fold(Pattern::Tag(list, "Nil", &[]), |rest, item| {
                    Pattern::Tag(list, "Cons", self.slice(&[item, rest]))
                });
            }
            PatternKind::View(function, inner) => {
                let result = self.unknown_type();
                let function_type = self.function_type(ty, result);
                let function = self.check(row.scope, function, function_type);
                let inner = self.pattern(row, inner, None, result);
                return Pattern::View(self.alloc((function, inner)));
            }
            PatternKind::Chain(first, rest) => {
                self.observe_synonyms(row.scope, rest);
                self.arrange(first, rest, |this, operator, left, right| {
                    let kind = PatternKind::Tag(this.tag_behind(row.scope, operator), this.slice(&[left, right]));
                    ast::Pattern { span: left.span.to(right.span), kind: this.alloc(kind) }
                })
            }
            PatternKind::Binary(segments) => {
                heff_desugar::binary_pattern(self.arena, span, segments).map_err(|diagnostic| {
                    row.scope =
                        self.bind_broken(row.scope, &segments.iter().map(|segment| segment.value).collect::<Vec<_>>());
                    Box::new(diagnostic)
                })
            }
            PatternKind::Hidden(..) => {
                Err(Box::new(Diagnostic::new("E0325", span, "only a function's parameter can bind a hidden argument")))
            }
            _ => {
                self.broken();
                return Pattern::Error;
            }
        };
        match expanded {
            Ok(expanded) => self.pattern(row, expanded, None, ty),
            Err(diagnostic) => {
                self.report(*diagnostic);
                Pattern::Error
            }
        }
    }

    /// The tag that an operator is a plain synonym of. Otherwise the operator itself, which is then refused.
    fn tag_behind(&self, scope: Scope<'q>, operator: &Operator<'q>) -> Path<'q> {
        let synonym = self.as_global(scope, self.operator(operator)).and_then(|id| self.modules[id].synonym());
        synonym.map_or(operator.path, |text| Path { alias: None, name: Name { text, span: operator.span } })
    }

    /// Checks the parts of a pattern against the types that `types` finds for them, now or once `ty` is known.
    fn parts(
        &mut self,
        row: &mut Binding<'q>,
        (span, ty, guess): (heff_base::Span, Value<'q>, Guess<'q>),
        parts: &'q [ast::Pattern<'q>],
        types: impl Fn(&mut Self, Value<'q>) -> Option<Vec<Value<'q>>> + Copy + 'q,
    ) -> &'q [Pattern<'q>] {
        let found = if self.blocker(ty).is_none() {
            types(self, ty).unwrap_or_else(|| vec![self.error; parts.len()])
        } else {
            let assumed: Vec<_> = parts.iter().map(|_| self.unknown_type()).collect();
            let kept = self.slice(&assumed);
            self.once_known(span, ty, guess, move |this, ty| {
                let actual = types(this, ty).unwrap_or_else(|| vec![this.error; parts.len()]);
                parts
                    .iter()
                    .zip(kept)
                    .zip(actual)
                    .for_each(|((part, assumed), actual)| this.require_equal(part.span, assumed, actual));
            });
            assumed
        };
        self.arena.alloc_slice_fill_iter(parts.iter().zip(found).map(|(&part, ty)| self.pattern(row, part, None, ty)))
    }

    fn tag_pattern(
        &mut self,
        row: &mut Binding<'q>,
        span: heff_base::Span,
        path: Path<'q>,
        fields: &'q [ast::Pattern<'q>],
        ty: Value<'q>,
    ) -> Pattern<'q> {
        let name = path.name;
        if !is_capitalised(name.text) {
            self.fail(
                "E0203",
                name.span,
                format!("`{}` cannot stand in a pattern: it is not a tag, nor a synonym of one", name.text),
            );
            row.scope = self.bind_broken(row.scope, fields);
            return Pattern::Error;
        }
        let guess = Guess::Tag(path.alias.map(|alias| alias.text), name.text, usize::MAX);
        let parts = self.parts(row, (name.span, ty, guess), fields, move |this, ty| {
            let tagged = this.find_tag(name, ty, "E0318")?;
            let types = tagged.declared.variants()[tagged.index as usize].fields;
            if types.len() != fields.len() {
                this.wrong_arity(span, name.text, types.len(), fields.len());
                return None;
            }
            Some(types.iter().map(|&field| this.evaluate(field, tagged.environment)).collect())
        });
        Pattern::Tag(self.hold(ty), name.text, parts)
    }

    fn record_pattern(
        &mut self,
        row: &mut Binding<'q>,
        span: heff_base::Span,
        fields: &'q [(Name<'q>, ast::Pattern<'q>)],
        ty: Value<'q>,
    ) -> Pattern<'q> {
        let names = &*self.arena.alloc_slice_fill_iter(fields.iter().map(|field| field.0));
        names.iter().for_each(|&name| self.observe_members(name, ty));
        let patterns = self.arena.alloc_slice_fill_iter(fields.iter().map(|field| field.1));
        let parts = self.parts(row, (span, ty, Guess::Fields(names)), patterns, move |this, ty| {
            let (declared, environment) = this.open_record(span, ty, "E0318")?;
            if declared.id.is_theory {
                this.fail("E0318", span, "a theory value cannot be matched; project its fields instead");
                return None;
            }
            let mut seen = rustc_hash::FxHashSet::default();
            let field_type = |&name: &Name<'q>| {
                if !seen.insert(name.text) {
                    this.fail("E0304", name.span, format!("the field `{}` is matched twice", name.text));
                }
                let index = this.find_field(declared, name, "E0307")?;
                let ty = this.evaluate(declared.fields()[index as usize].ty, environment);
                this.observe_field(name.span, declared, index, ty);
                Some(ty)
            };
            names.iter().map(field_type).collect()
        });
        let named = self.arena.alloc_slice_fill_iter(names.iter().zip(parts).map(|(name, part)| (name.text, *part)));
        Pattern::Record(self.hold(ty), named)
    }

    /// Gives nothing if the pattern has an error.
    pub(crate) fn resolve(&self, pattern: &Pattern<'q>) -> Option<Resolved<'q>> {
        let declared = |ty: Meta| match *self.head(self.meta(ty).solution?) {
            ValueKind::Rigid(crate::value::Head::Nominal(id), _) => Some(self.alloc(self.declared(id)?)),
            _ => None,
        };
        Some(match *pattern {
            Pattern::Any => Resolved::Any,
            Pattern::Bind(variable, inner) => Resolved::Bind(variable, self.alloc(self.resolve(inner)?)),
            Pattern::Literal(ty, literal) => {
                self.resolve_literal(*literal, ty).map(|_| Resolved::Literal(ty, literal))?
            }
            Pattern::View((function, inner)) => Resolved::View(*function, self.alloc(self.resolve(inner)?)),
            Pattern::Tag(ty, name, parts) => {
                let declared = declared(ty)?;
                let index = declared.position(name).filter(|&index| {
                    declared.variants().get(index as usize).is_some_and(|tag| tag.fields.len() == parts.len())
                })?;
                Resolved::Tag(declared, index, self.resolve_all(parts)?)
            }
            Pattern::Record(ty, fields) => {
                let declared = declared(ty)?;
                let parts = self.arena.alloc_slice_fill_copy(declared.fields().len(), Resolved::Any);
                for (name, part) in fields {
                    *parts.get_mut(declared.position(name)? as usize)? = self.resolve(part)?;
                }
                Resolved::Tag(declared, 0, parts)
            }
            Pattern::Error => return None,
        })
    }

    pub(crate) fn resolve_all(&self, patterns: &[Pattern<'q>]) -> Option<&'q [Resolved<'q>]> {
        let resolved = self.arena.alloc_slice_fill_copy(patterns.len(), Resolved::Any);
        for (slot, pattern) in resolved.iter_mut().zip(patterns) {
            *slot = self.resolve(pattern)?;
        }
        Some(resolved)
    }
}
