//! Declarations of data types, record types, theories and aliases, and the record and sum types that have no name.

use heff_base::Diagnostic;
use heff_syntax::ast::{self, Expr, ExprKind, FieldDeclaration, Name, Passing, TypeBody, TypeDeclaration};
use rustc_hash::FxHashMap;

use super::Checker;
use super::definition::Phase;
use super::function::Naming;
use super::observe::Referent;
use super::scope::{Local, LocalKind, Scope};
use crate::term::{Argument, Binder, Builtin, Declared, Field, Shape, Sort, Term, TypeId, Variant};
use crate::value::Value;

impl<'q> Checker<'q> {
    /// Brings a declaration's parameters into scope.
    pub(super) fn type_parameters(
        &mut self,
        declaration: &TypeDeclaration<'q>,
    ) -> (Scope<'q>, Vec<(Binder<'q>, Value<'q>)>) {
        let (mut scope, mut binders) = (Scope::default(), vec![]);
        for parameter in declaration.parameters {
            let ty = match parameter.ty {
                Some(ty) => self.type_value(scope, ty),
                None => self.builtin(Builtin::Type),
            };
            for &name in parameter.names {
                if let Some(first) = self.local(scope, name.text) {
                    self.twice("E0153", "parameter", name, first.name);
                }
                let binder = self.binder(name.text, Passing::Explicit, self.sort_of(ty));
                (scope, _) = self.enter(scope, binder, ty);
                scope = self.name(scope, name, binder.variable, ty);
                binders.push((binder, ty));
            }
        }
        (scope, binders)
    }

    fn twice(&mut self, code: heff_base::Code, what: &str, name: Name<'q>, first: Name<'q>) {
        let diagnostic = Diagnostic::new(code, name.span, format!("the {what} `{}` is declared twice", name.text));
        self.report(diagnostic.related(first.span, "first declared here"));
    }

    /// Checks the inside of a type.
    pub(super) fn declare(
        &mut self,
        scope: Scope<'q>,
        id: TypeId,
        name: &'q str,
        parameters: &[Binder<'q>],
        body: TypeBody<'q>,
    ) -> Declared<'q> {
        let parameters = &*self.arena.alloc_slice_fill_iter(parameters.iter().map(|binder| binder.variable));
        let scope = scope.at(Sort::Small).delayed();
        let (shape, groups) = match body {
            TypeBody::Data(variants) => (Shape::Tags(self.variants(scope, variants)), &[][..]),
            TypeBody::Record(groups) | TypeBody::Theory(groups) => {
                (Shape::Fields(self.fields(scope, id, groups)), groups)
            }
            TypeBody::Alias(_) => unreachable!("an alias has no inside"),
        };
        let mut declared = Declared { id, name, parameters, shape, positions: &[] };
        let names = declared
            .variants()
            .iter()
            .map(|variant| variant.name)
            .chain(declared.fields().iter().map(|field| field.name));
        let mut positions: Vec<_> = names.map(|name| name.text).zip(0..).collect();
        positions.sort_unstable();
        declared.positions = self.slice(&positions);
        let position = self.own_types.len();
        self.own_types.push(declared);
        if groups.iter().any(|group| group.default.is_some()) {
            declared.shape = Shape::Fields(self.defaults(scope, declared.fields(), groups));
            self.own_types[position] = declared;
        }
        declared
    }

    /// Settles a term and stores it, so that it can outlive this check.
    fn stored(&mut self, sort: Sort, term: Term<'q>) -> Term<'q> {
        self.settle();
        self.freeze(self.suspend(sort, term, crate::value::Environment::EMPTY))
    }

    fn variants(&mut self, scope: Scope<'q>, variants: &'q [ast::Variant<'q>]) -> &'q [Variant<'q>] {
        variants.first().inspect(|first| self.check_width(variants.len(), "tags", first.span));
        let mut seen = FxHashMap::default();
        self.arena.alloc_slice_fill_iter(variants.iter().map(|variant| {
            if let Some(first) = seen.insert(variant.name.text, variant.name) {
                self.twice("E0153", "tag", variant.name, first);
            }
            self.check_width(variant.fields.len(), "fields", variant.span);
            self.observe_member(variant.name, self.error);
            let fields = self.arena.alloc_slice_fill_iter(variant.fields.iter().map(|&field| {
                let term = self.small_type(scope, field);
                self.stored(Sort::Type, term)
            }));
            Variant { name: variant.name, fields }
        }))
    }

    fn observe_member(&mut self, name: Name<'q>, ty: Value<'q>) {
        if let Some(definition) = self.definition {
            self.observe(name.span, Referent::Member(definition, name.span), ty);
        }
    }

    fn fields(&mut self, mut scope: Scope<'q>, id: TypeId, groups: &'q [FieldDeclaration<'q>]) -> &'q [Field<'q>] {
        let (mut fields, mut seen) = (vec![], FxHashMap::default());
        for group in groups {
            let (mut term, mut sort) = self.any_type(scope, group.ty);
            if sort != Sort::Small && !id.is_theory {
                let diagnostic = self.too_large(group.ty.span, self.value_of(term));
                (term, sort) = (
                    self.report(diagnostic.note("a record with a field of this type is declared with `theory`")),
                    Sort::Small,
                );
            }
            let ty = self.stored(Sort::Type, term);
            for &name in group.names {
                if let Some(first) = seen.insert(name.text, name) {
                    self.twice("E0201", "field", name, first);
                }
                let field = Field { name, variable: self.variable(name.text, sort), sort, ty, default: None };
                self.observe_member(name, self.value_of(term));
                if id.is_theory {
                    scope = self.with_field(scope, field);
                }
                fields.push(field);
                self.check_width(fields.len(), "fields", name.span);
            }
        }
        self.slice(&fields)
    }

    fn with_field(&mut self, scope: Scope<'q>, Field { name, variable, ty, .. }: Field<'q>) -> Scope<'q> {
        self.with_local(scope, Local { name, variable, ty: self.value_of(ty), kind: LocalKind::Plain })
    }

    fn defaults(
        &mut self,
        scope: Scope<'q>,
        fields: &[Field<'q>],
        groups: &'q [FieldDeclaration<'q>],
    ) -> &'q [Field<'q>] {
        let mut scope = self.forbid(scope, "E0343").at(Sort::Small).delayed();
        let written = groups.iter().flat_map(|group| group.names.iter().map(|_| group.default));
        let mut fields = fields.to_vec();
        for (field, default) in fields.iter_mut().zip(written) {
            field.default = default.map(|default| {
                let term = self.check_named(scope, default, self.value_of(field.ty), Naming::Field);
                self.stored(field.sort, term)
            });
            scope = self.with_field(scope, *field);
        }
        self.slice(&fields)
    }

    /// Notes where a record or sum type may stand without a name: as the body, under lambdas, or as a theory value's field.
    pub(super) fn allow_anonymous(&mut self, body: Expr<'q>, name: &'q str) {
        match *body.kind {
            ExprKind::RecordType(_) | ExprKind::SumType(_) => drop(self.anonymous.insert(body.span.start, name)),
            ExprKind::Parenthesised(inner) | ExprKind::Lambda(_, inner) => self.allow_anonymous(inner, name),
            ExprKind::Record(settings) | ExprKind::Update(_, settings) => {
                for setting in settings.iter().filter(|setting| !matches!(setting.value.kind, ExprKind::Name(_))) {
                    self.allow_anonymous(
                        setting.value,
                        self.arena.alloc_str(&format!("{name}.{}", setting.path[0].text)),
                    );
                }
            }
            _ => {}
        }
    }

    pub(super) fn anonymous_type(&mut self, scope: Scope<'q>, expr: Expr<'q>) -> Term<'q> {
        let (Some(definition), Some(&name)) = (self.definition, self.anonymous.get(&expr.span.start)) else {
            let diagnostic = Diagnostic::new("E0204", expr.span, "a record or sum type needs a name here");
            return self.report(diagnostic.note("declare it with `type` or `data`, and use that name"));
        };
        let id = TypeId { definition, offset: expr.span.start, is_theory: false };
        let mut parameters: Vec<_> = scope.large.iter().copied().collect();
        parameters.reverse();
        let body = match *expr.kind {
            ExprKind::RecordType(fields) => TypeBody::Record(fields),
            ExprKind::SumType(variants) => TypeBody::Data(variants),
            _ => unreachable!("only these are anonymous"),
        };
        // A body checks it again for its diagnostics, but the type is the one that the skeleton declared.
        self.declare(scope, id, name, &parameters, body);
        if matches!(self.phase, Phase::Body) {
            self.own_types.retain(|own| own.id != id);
        }
        let argument = |binder: &Binder| Argument { passing: Passing::Explicit, ..binder.argument() };
        self.apply_term(Term::Nominal(id), &parameters.iter().map(argument).collect::<Vec<_>>(), None, expr.span)
    }
}
