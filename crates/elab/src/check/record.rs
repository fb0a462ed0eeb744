//! Building, copying and projecting records and theory values.

use heff_base::{Diagnostic, Span};
use heff_resolve::nearest;
use heff_syntax::ast::{Expr, ExprKind, Name, Setting, TypeBody};
use heff_syntax::is_capitalised;
use rustc_hash::{FxHashMap, FxHashSet};

use super::agenda::Guess;
use super::function::Naming;
use super::observe::Referent;
use super::scope::Scope;
use super::{Checker, listed};
use crate::term::{Declared, Shape, Sort, Term};
use crate::value::{Environment, Value, ValueKind};

impl<'q> Checker<'q> {
    /// The inside of a record type or a theory. If it is neither, says so with `code`.
    pub(super) fn open_record(
        &mut self,
        span: Span,
        ty: Value<'q>,
        code: heff_base::Code,
    ) -> Option<(Declared<'q>, Environment<'q>)> {
        let opened =
            self.open(self.unspecialised(ty).0).filter(|(declared, _)| matches!(declared.shape, Shape::Fields(_)));
        if opened.is_none() && !matches!(self.head(ty), ValueKind::Error) {
            let shown = self.show(ty);
            let message = if code == "E0305" {
                format!("expected `{shown}`, found a record")
            } else {
                format!("`{shown}` is not a record, so it has no fields")
            };
            self.fail(code, span, message);
        }
        self.tainted |= opened.is_none();
        opened
    }

    pub(super) fn find_field(&mut self, declared: Declared<'q>, name: Name<'q>, code: heff_base::Code) -> Option<u32> {
        let index = declared.position(name.text);
        if index.is_none() && !name.text.is_empty() {
            let names = || declared.fields().iter().map(|field| field.name.text);
            let diagnostic =
                Diagnostic::new(code, name.span, format!("`{}` has no field `{}`", declared.name, name.text));
            self.report(match nearest(name.text, names()) {
                Some(near) => diagnostic.fix(format!("did you mean `{near}`?"), name.span, near),
                None => diagnostic.note(format!("its fields are {}", listed(names()))),
            });
        }
        self.tainted |= index.is_none();
        index
    }

    pub(super) fn observe_field(&mut self, span: Span, declared: Declared<'q>, index: u32, ty: Value<'q>) {
        self.observe(span, Referent::Member(declared.id.definition, declared.fields()[index as usize].name.span), ty);
    }

    /// The one visible record type with these fields. With `whole`, its other fields must have defaults.
    pub(super) fn type_by_fields(
        &mut self,
        span: Span,
        names: &[Name<'q>],
        whole: bool,
    ) -> Result<Value<'q>, Box<Diagnostic>> {
        let mut candidates =
            self.modules.types_with_field(self.module, self.visible, names.first().map(|name| name.text));
        let written: FxHashSet<_> = names.iter().map(|name| name.text).collect();
        candidates.retain(|&id| {
            let Some(TypeBody::Record(groups)) = self.modules[id].type_body() else { return false };
            let is_given = |field: &Name| written.contains(field.text);
            let given = groups.iter().flat_map(|group| group.names).filter(|field| is_given(field)).count();
            given == names.len()
                && (!whole || groups.iter().all(|group| group.default.is_some() || group.names.iter().all(is_given)))
        });
        if let [only] = candidates[..] {
            return Ok(self.with_unknown_arguments(only));
        }
        let diagnostic = match whole {
            true => Diagnostic::new("E0200", span, "nothing says which type this record has"),
            false => Diagnostic::new(
                "E0332",
                span,
                format!("nothing says which type's {} this is", listed(names.iter().map(|name| name.text))),
            ),
        };
        Err(Box::new(match candidates.is_empty() {
            true => diagnostic.note("no record type in scope fits; annotate it: `(e : T)`"),
            false => diagnostic.note(format!(
                "{} fit; annotate it: `(e : T)`",
                listed(candidates.iter().map(|&id| self.modules[id].name.text))
            )),
        }))
    }

    /// The type of a field of `record`, whose type is `ty`.
    pub(super) fn field_type(
        &mut self,
        record: Term<'q>,
        ty: Value<'q>,
        declared: Declared<'q>,
        mut environment: Environment<'q>,
        index: u32,
    ) -> Value<'q> {
        let fields = declared.fields();
        // The earlier fields that its type mentions.
        let mut needed = vec![];
        if declared.id.is_theory {
            fields[index as usize].ty.any_variable(&mut |variable| {
                needed.extend(fields.binary_search_by_key(&variable, |field| field.variable));
                false
            });
        }
        if !needed.is_empty() {
            let value = self.make(ValueKind::Refined(self.value_of(record), self.unspecialised(ty).1));
            for (earlier, field) in needed.into_iter().map(|earlier| (earlier as u32, &fields[earlier])) {
                let term = Term::Project(self.alloc((record, declared.id, earlier)));
                let value = if field.sort == Sort::Small {
                    self.suspend(Sort::Small, term, Environment::EMPTY)
                } else {
                    self.project(value, declared.id, earlier)
                };
                environment = self.extend(environment, field.variable, value);
            }
        }
        self.evaluate(fields[index as usize].ty, environment)
    }

    pub(super) fn projection(&mut self, scope: Scope<'q>, record: Expr<'q>, name: Name<'q>) -> (Term<'q>, Value<'q>) {
        if let ExprKind::Name(alias) = *record.kind
            && is_capitalised(alias)
            && self.local(scope, alias).is_none()
            && self.as_global(scope, record).is_none_or(|id| self.modules[id].type_body().is_some())
        {
            if self.modules[self.module].imports.iter().all(|import| import.module.is_some()) {
                let diagnostic = Diagnostic::new("E0308", record.span, format!("no module is imported as `{alias}`"));
                let is_named =
                    |module: &&String| module.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(alias));
                let exposers = self.queries.exposers(name.text);
                self.report(match exposers.iter().find(is_named) {
                    Some(module) => self.suggest_import(diagnostic, module, Some(alias)),
                    None => diagnostic,
                });
            }
            return self.broken();
        }
        let (term, ty) = self.infer(scope, record);
        if self.blocker(ty).is_none() {
            return self.select(term, ty, name);
        }
        let result = self.unknown_type();
        let projected = self.when_known(name.span, ty, Guess::Fields(self.slice(&[name])), move |this, ty| {
            let (term, actual) = this.select(term, ty, name);
            this.coerce(scope, name.span, term, actual, result)
        });
        (projected, result)
    }

    fn select(&mut self, record: Term<'q>, ty: Value<'q>, name: Name<'q>) -> (Term<'q>, Value<'q>) {
        self.observe_projection(name, record, ty);
        let Some((declared, environment)) = self.open_record(name.span, ty, "E0306") else { return self.broken() };
        let Some(index) = self.find_field(declared, name, "E0307") else { return self.broken() };
        let field = self.field_type(record, ty, declared, environment, index);
        self.observe_field(name.span, declared, index, field);
        (Term::Project(self.alloc((record, declared.id, index))), field)
    }

    /// Sorts settings by their first field.
    fn by_field(
        &mut self,
        scope: Scope<'q>,
        declared: Declared<'q>,
        settings: &[Setting<'q>],
    ) -> FxHashMap<u32, Vec<Setting<'q>>> {
        let mut sorted: FxHashMap<u32, Vec<Setting<'q>>> = FxHashMap::default();
        for setting in settings {
            let name = setting.path[0];
            let Some(index) = self.find_field(declared, name, "E0303") else {
                self.check(scope, setting.value, self.error);
                continue;
            };
            let same = sorted.entry(index).or_default();
            match same.iter().find(|other| other.path.len() == 1 || setting.path.len() == 1) {
                Some(first) => {
                    let twice = Diagnostic::new("E0304", name.span, format!("the field `{}` is set twice", name.text));
                    self.report(twice.related(first.path[0].span, "first set here"));
                }
                None => same.push(*setting),
            }
        }
        sorted
    }

    fn check_settings_blindly(&mut self, scope: Scope<'q>, settings: &[Setting<'q>]) -> Term<'q> {
        for setting in settings {
            self.check(scope, setting.value, self.error);
        }
        Term::Error
    }

    pub(super) fn record(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        settings: &'q [Setting<'q>],
        expected: Value<'q>,
    ) -> Term<'q> {
        let names = self.arena.alloc_slice_fill_iter(settings.iter().map(|setting| setting.path[0]));
        self.when_known(span, expected, Guess::Record(names), move |this, ty| {
            match this.open_record(span, ty, "E0305") {
                Some((declared, environment)) => this.build_record(scope, span, settings, ty, declared, environment),
                None => this.check_settings_blindly(scope, settings),
            }
        })
    }

    fn build_record(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        settings: &'q [Setting<'q>],
        ty: Value<'q>,
        declared: Declared<'q>,
        mut environment: Environment<'q>,
    ) -> Term<'q> {
        settings.iter().for_each(|setting| self.observe_members(setting.path[0], ty));
        let given = self.by_field(scope, declared, settings);
        let misspelt = given.values().map(Vec::len).sum::<usize>() < settings.len();
        let (_, fixed) = self.unspecialised(ty);
        let whole = self.skeleton_of(span).filter(|_| declared.id.is_theory);
        let uses_defaults = given.len() < declared.fields().len() && whole.is_none();
        let (mut fields, mut shared, mut missing) = (vec![], vec![], vec![]);
        for (index, field) in (0..).zip(declared.fields()) {
            let fixed = fixed.iter().find(|fixed| fixed.0 == index).map(|fixed| fixed.1);
            let mut term = match (given.get(&index).map(|settings| settings[0]), fixed, field.default, whole) {
                (setting, .., Some(whole)) if field.sort == Sort::Small => {
                    self.skipped.extend(setting.map(|setting| setting.value.span));
                    Term::Project(self.alloc((whole, declared.id, index)))
                }
                (Some(Setting { path: [name], value }), ..) => {
                    let field_type = self.evaluate(field.ty, environment);
                    self.observe_field(name.span, declared, index, field_type);
                    let term = self.check_named(scope.at(field.sort), value, field_type, Naming::Field);
                    fixed.inspect(|fixed| self.require_equal(value.span, self.value_of(term), fixed));
                    term
                }
                (Some(Setting { path, .. }), ..) => {
                    self.fail("E0202", path[1].span, "only a copy, `{ r | a.b = … }`, can set a path")
                }
                (None, Some(fixed), ..) => self.embed(fixed),
                (None, None, Some(default), _) => self.embed(self.suspend(field.sort, default, environment)),
                (None, None, None, _) => {
                    missing.push(field.name.text);
                    Term::Error
                }
            };
            // A default may use an earlier field, which is still computed only once.
            if uses_defaults && field.sort == Sort::Small && !matches!(term, Term::Lambda(_) | Term::Variable(_)) {
                let variable = self.variable(field.name.text, Sort::Small);
                shared.push((variable, std::mem::replace(&mut term, Term::Variable(variable))));
            }
            environment = self.extend(environment, field.variable, self.suspend(field.sort, term, Environment::EMPTY));
            fields.push((field.sort, term));
        }
        if !missing.is_empty() && !misspelt {
            self.fail("E0304", span, format!("this `{}` lacks {}", declared.name, listed(missing)));
        }
        self.deeper(shared.len(), span, |this| this.after_lets(shared, Term::Record(declared.id, this.slice(&fields))))
    }

    /// `{ record | … }`
    pub(super) fn update(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        record: Expr<'q>,
        settings: &'q [Setting<'q>],
        expected: Option<Value<'q>>,
    ) -> (Term<'q>, Value<'q>) {
        let (term, ty) = match expected.filter(|&expected| self.sort_of(expected) == Sort::Small) {
            Some(expected) => (self.check(scope, record, expected), expected),
            None => self.infer(scope, record),
        };
        let mut names: Vec<_> = settings.iter().map(|setting| setting.path[0]).collect();
        names.sort_by_key(|name| name.text);
        names.dedup_by_key(|name| name.text);
        let copy = self.when_known(span, ty, Guess::Fields(self.slice(&names)), move |this, ty| {
            this.copy(scope, span, term, ty, settings)
        });
        let (result, _) = self.unspecialised(ty);
        expected.map_or((copy, result), |expected| (self.coerce(scope, span, copy, result, expected), expected))
    }

    fn copy(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        record: Term<'q>,
        ty: Value<'q>,
        settings: &[Setting<'q>],
    ) -> Term<'q> {
        let Some((declared, parameters)) = self.open_record(span, ty, "E0306") else {
            return self.check_settings_blindly(scope, settings);
        };
        settings.iter().for_each(|setting| self.observe_members(setting.path[0], ty));
        let sort = self.sort_of(ty);
        let variable = self.define(sort, record);
        let given = self.by_field(scope, declared, settings);
        let (mut environment, mut fields) = (parameters, vec![]);
        for (index, field) in (0..).zip(declared.fields()) {
            let old = Term::Project(self.alloc((Term::Variable(variable), declared.id, index)));
            let settings = given.get(&index).map_or(&[][..], Vec::as_slice);
            let field_type = self.evaluate(field.ty, environment);
            settings.iter().for_each(|setting| self.observe_field(setting.path[0].span, declared, index, field_type));
            let term = match *settings {
                [Setting { path: [_], value }] => {
                    self.check_named(scope.at(field.sort), value, field_type, Naming::Field)
                }
                [] => {
                    let old_type = declared
                        .id
                        .is_theory
                        .then(|| self.field_type(Term::Variable(variable), ty, declared, parameters, index));
                    if old_type.is_some_and(|old_type| !self.try_unify(span, old_type, field_type)) {
                        self.fail(
                            "E0304",
                            span,
                            format!(
                                "this copy changes a type that `{}` depends on, so it must set that field too",
                                field.name.text
                            ),
                        );
                    }
                    old
                }
                [Setting { path, .. }, ..] => {
                    let inner = self.arena.alloc_slice_fill_iter(
                        settings.iter().map(|setting| Setting { path: &setting.path[1..], ..*setting }),
                    );
                    let (inner, at) = (&*inner, path[0].span);
                    self.when_known(at, field_type, Guess::Fields(&path[1..2]), move |this, ty| {
                        this.copy(scope, at, old, ty, inner)
                    })
                }
            };
            if declared.id.is_theory {
                environment =
                    self.extend(environment, field.variable, self.suspend(field.sort, term, Environment::EMPTY));
            }
            fields.push((field.sort, term));
        }
        self.let_term(variable, (sort, record), Term::Record(declared.id, self.slice(&fields)))
    }

    /// `Theory @ { Field = … }`
    pub(super) fn specialise(&mut self, scope: Scope<'q>, theory: Expr<'q>, fields: Expr<'q>) -> Term<'q> {
        let ty = self.type_value(scope, theory);
        let (base, already) = self.unspecialised(ty);
        let (Some((declared, mut environment)), ExprKind::Record(settings)) =
            (self.open(base).filter(|opened| opened.0.id.is_theory), *fields.kind)
        else {
            return match (self.head(base), fields.kind) {
                (ValueKind::Error, _) | (_, ExprKind::Error) => self.broken().0,
                (_, ExprKind::Record(_)) => {
                    self.fail("E0322", theory.span, "only a theory can be specialised with `@`")
                }
                _ => {
                    self.fail("E0322", fields.span, "`@` is followed by the fields to fix, as in `{ Rep = List Int }`")
                }
            };
        };
        let given = self.by_field(scope, declared, settings);
        let mut fixed = vec![];
        for (index, field) in (0..).zip(declared.fields()) {
            let term = match (given.get(&index).map(|settings| settings[0]), already.iter().find(|old| old.0 == index))
            {
                (Some(setting), _) if field.sort == Sort::Small => {
                    let message = format!(
                        "`{}` is a value, and only types and theory values can be specialised",
                        field.name.text
                    );
                    self.fail("E0322", setting.path[0].span, message);
                    None
                }
                (Some(setting), _) => {
                    let field_type = self.evaluate(field.ty, environment);
                    self.observe_field(setting.path[0].span, declared, index, field_type);
                    Some(self.check(scope, setting.value, field_type))
                }
                (None, old) => old.map(|old| self.embed(old.1)),
            };
            let unknown = Term::Variable(self.variable(field.name.text, field.sort));
            let value = self.value_of(term.unwrap_or(unknown));
            environment = self.extend(environment, field.variable, value);
            fixed.extend(term.map(|term| (index, term)));
        }
        let base = self.embed(base);
        Term::Specialise(self.alloc((base, self.slice(&fixed))))
    }
}
