//! The checks of a whole definition that the program's queries run.

use heff_base::{Activity, Diagnostic, Span};
use heff_ir::Primitive;
use heff_resolve::{Clauses, Definition, DefinitionId, DefinitionKind, Origin};
use heff_syntax::ast::{Equation, Expr, ExprKind, Passing, Role, TypeBody, TypeDeclaration};

use super::Checker;
use super::observe::Referent;
use super::scope::Scope;
use crate::program::{Signature, Statics};
use crate::term::{Binder, Builtin, Dynamic, Sort, Term};
use crate::value::{Value, ValueKind};

#[derive(Clone, Copy)]
pub(super) enum Phase<'q> {
    Signature,
    /// The large part of a theory value. If its body is the record at this span, the term is the definition itself,
    /// from which the small fields are taken unchecked. So a method's code is no part of what others depend on.
    Skeleton(Option<(Span, Term<'q>)>),
    Body,
}

impl Phase<'_> {
    pub fn sees_itself(self) -> bool {
        !matches!(self, Phase::Signature)
    }
}

impl<'q> Checker<'q> {
    fn finish(&mut self) {
        self.settle();
        self.check_matches();
    }

    pub(super) fn note_skeleton(
        &mut self,
        equation: &Equation<'q>,
        body: Expr<'q>,
        binders: impl Iterator<Item = Binder<'q>>,
    ) {
        if let (Phase::Skeleton(None), Some(definition), ExprKind::Record(_)) = (self.phase, self.definition, body.kind)
            && matches!(&self.modules[definition].kind, DefinitionKind::Value(clauses) if std::ptr::eq(clauses.equations[0], equation))
        {
            let arguments: Vec<_> = binders.map(|binder| binder.argument()).collect();
            self.phase = Phase::Skeleton(Some((
                body.span,
                self.apply_term(Term::Global(definition), &arguments, None, body.span),
            )));
        }
    }

    pub(super) fn skeleton_of(&self, record: Span) -> Option<Term<'q>> {
        if let Phase::Skeleton(Some((span, whole))) = self.phase { (span == record).then_some(whole) } else { None }
    }

    fn start(&mut self, id: DefinitionId, phase: Phase<'q>) {
        let definitions = &self.modules[id.module].definitions;
        let group = &self.modules[id].group;
        let is_type = |definition: &Definition| matches!(definition.kind, DefinitionKind::Type(_));
        // The types of a `mutual` block come first in it, and its signatures see only those.
        self.visible = match phase {
            Phase::Signature if is_type(&self.modules[id]) => {
                group.start + definitions[group.start as usize..group.end as usize].partition_point(is_type) as u32
            }
            Phase::Signature => id.index,
            _ => group.end,
        };
        (self.definition, self.phase) = (Some(id), phase);
        self.effort.allow_for(self.modules[id].span);
        self.activity.get_or_insert_with(|| {
            Activity::start("checking", &self.modules[id.module].source.name, self.modules[id].name.text)
        });
    }

    pub(crate) fn signature(&mut self, id: DefinitionId) -> Signature<'q> {
        self.start(id, Phase::Signature);
        let definition = &self.modules[id];
        let (ty, value) = match &definition.kind {
            DefinitionKind::Type(declaration) => self.type_signature(declaration),
            DefinitionKind::Value(clauses) => (
                clauses.signature.map_or(self.error, |signature| self.type_value(Scope::default(), signature.ty)),
                None,
            ),
        };
        self.finish();
        self.observe(definition.name.span, Referent::Global(id), ty);
        let instance =
            (definition.role() == Role::Instance).then(|| self.check_instance(definition.name.span, ty)).flatten();
        let (sort, ty, value) = (self.sort_of(ty), self.freeze(ty), value.map(|value| self.freeze(value)));
        self.conclude(definition.name.span);
        let alias = value.map(|value| Statics {
            value,
            types: std::mem::take(&mut self.own_types),
            skipped: vec![],
            diagnostics: vec![],
        });
        Signature { ty, sort, instance, alias, diagnostics: std::mem::take(&mut self.diagnostics) }
    }

    /// The kind of a declared type and, for an alias, its value.
    fn type_signature(&mut self, declaration: &'q TypeDeclaration<'q>) -> (Value<'q>, Option<Value<'q>>) {
        let (scope, parameters) = self.type_parameters(declaration);
        let (value, result) = match declaration.body {
            TypeBody::Alias(body) => {
                self.allow_anonymous(body, declaration.name.text);
                let (mut term, mut kind) = self.infer_large(scope, body);
                if self.sort_of(kind) == Sort::Small && !matches!(self.head(kind), ValueKind::Error) {
                    self.give_up_on(kind);
                    (term, kind) = (self.fail("E0310", body.span, "this is a value, not a type"), self.error);
                }
                let binders: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
                (Some(self.value_of(self.lambda_term(&binders, term))), kind)
            }
            TypeBody::Theory(_) => (None, self.builtin(Builtin::Large)),
            _ => (None, self.builtin(Builtin::Type)),
        };
        (parameters.into_iter().rev().fold(result, |result, (binder, ty)| self.arrow(binder, ty, result)), value)
    }

    fn check_instance(&mut self, span: Span, ty: Value<'q>) -> Option<super::InstanceKey> {
        let (binders, result) = self.telescope(ty);
        if binders.iter().any(|(binder, _)| binder.passing == Passing::Explicit) {
            self.report(
                Diagnostic::new("E0348", span, "an instance cannot take an explicit argument")
                    .note("a search would not know what to give"),
            );
            return None;
        }
        let mut arrows = ty;
        for (binder, _) in &binders {
            let ValueKind::Arrow(arrow, _, environment) = *self.head(arrows) else { break };
            arrows = self.codomain(arrow, environment, self.error);
            if binder.passing == Passing::Implicit
                && arrow.default.is_none()
                && !self.mentions(result, binder.variable)
                && !self.tainted
            {
                let message =
                    format!("the instance's result does not mention `{}`, so no search could find it", binder.name);
                self.fail("E0350", span, message);
                return None;
            }
        }
        Some(self.instance_key(result))
    }

    /// The inside of a declared type, or the skeleton of a large definition.
    pub(crate) fn statics(&mut self, id: DefinitionId) -> Statics<'q> {
        self.start(id, Phase::Skeleton(None));
        let value = match (&self.modules[id].kind, self.nominal(id)) {
            (DefinitionKind::Type(declaration), Some(nominal)) => {
                let observer = self.observer.take();
                let (scope, parameters) = self.type_parameters(declaration);
                // The signature has reported these.
                (self.diagnostics, self.observer) = (vec![], observer);
                let binders: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
                self.declare(scope, nominal, declaration.name.text, &binders, declaration.body);
                Term::Nominal(nominal)
            }
            (DefinitionKind::Value(clauses), _) => self.definition_body(id, clauses).0,
            (DefinitionKind::Type(_), None) => unreachable!("an alias's value comes with its signature"),
        };
        self.finish();
        let value = self.freeze(self.value_of(value));
        self.conclude(self.modules[id].name.span);
        Statics {
            value,
            types: std::mem::take(&mut self.own_types),
            skipped: std::mem::take(&mut self.skipped),
            diagnostics: std::mem::take(&mut self.diagnostics),
        }
    }

    /// The checked body of a definition, and its type.
    pub(crate) fn body(&mut self, id: DefinitionId) -> (Term<'q>, Value<'q>) {
        self.start(id, Phase::Body);
        self.queries.count_body();
        let checked = match &self.modules[id].kind {
            DefinitionKind::Value(clauses) => self.definition_body(id, clauses),
            DefinitionKind::Type(_) => (
                Term::Global(id),
                self.queries.signature(id).map_or(self.error, |signature| self.value_of(signature.ty)),
            ),
        };
        self.finish();
        self.conclude(self.modules[id].name.span);
        checked
    }

    fn definition_body(&mut self, id: DefinitionId, clauses: &'q Clauses<'q>) -> (Term<'q>, Value<'q>) {
        let Some(signature) = self.queries.signature(id) else { return self.broken() };
        let ty = self.value_of(signature.ty);
        if self.modules[id].role() == Role::Primitive {
            return (self.primitive(clauses, ty), ty);
        }
        for equation in &clauses.equations {
            self.observe(equation.name.span, Referent::Global(id), ty);
            if signature.sort != Sort::Small {
                equation.bodies.iter().for_each(|body| self.allow_anonymous(body.body, clauses.name.text));
            }
        }
        (self.equations(Scope::default().at(signature.sort), clauses, ty), ty)
    }

    fn primitive(&mut self, clauses: &Clauses<'q>, ty: Value<'q>) -> Term<'q> {
        let (name, span) = (clauses.name.text, clauses.name.span);
        if self.modules[self.module].source.origin != Origin::Library {
            return self.report(
                Diagnostic::new("E0335", span, "only the library may declare a primitive")
                    .note("a program reaches its own C or JavaScript through a provider"),
            );
        }
        let Some(primitive) = Primitive::named(name) else {
            return self.fail("E0329", span, format!("the runtime has no primitive `{name}`"));
        };
        let arity = primitive.parameters().len();
        if self.telescope(ty).0.iter().filter(|(binder, _)| binder.sort != Sort::Type).count() != arity {
            return self.fail(
                "E0329",
                span,
                format!("the primitive `{name}` takes {}", super::plural(arity, "argument")),
            );
        }
        let binders: Vec<_> = (0..arity).map(|_| self.small_binder("")).collect();
        let arguments = self.arena.alloc_slice_fill_iter(binders.iter().map(|binder| Term::Variable(binder.variable)));
        self.lambda_term(&binders, self.dynamic(Dynamic::Primitive(primitive, arguments)))
    }

    /// An example's expression and its type.
    pub(crate) fn example(&mut self, index: usize) -> (Term<'q>, Value<'q>) {
        let expression = self.modules[self.module].file().examples[index].expression;
        self.effort.allow_for(expression.span);
        let checked = self.infer(Scope::default(), expression);
        self.finish();
        self.conclude(expression.span);
        checked
    }

    /// An example's expectation, if it is an expression of the given type.
    pub(crate) fn expectation(&mut self, index: usize, ty: Value<'q>) -> Option<Term<'q>> {
        let expected = self.modules[self.module].file().examples[index].expectation?.expression?;
        let before = self.diagnostics.len();
        self.tainted = false;
        self.effort.allow_for(expected.span);
        let term = self.check(Scope::default(), expected, ty);
        self.finish();
        self.conclude(expected.span);
        self.diagnostics.truncate(before);
        (!self.tainted).then_some(term)
    }
}
