//! Tags, which take their type from where they are used.

use heff_base::{Diagnostic, Span};
use heff_resolve::{DefinitionId, nearest};
use heff_syntax::ast::{Name, Passing};

use super::agenda::Guess;
use super::application::Operand;
use super::observe::Referent;
use super::scope::Scope;
use super::{Checker, MetaKind, listed, plural};
use crate::term::{Declared, Dynamic, Shape, Sort, Term};
use crate::value::{self, Environment, Head, Value, ValueKind};

/// A tag of a known type.
pub(super) struct Tagged<'q> {
    pub declared: Declared<'q>,
    pub index: u32,
    /// Binds the type's parameters.
    pub environment: Environment<'q>,
}

impl<'q> Checker<'q> {
    /// The inside of a data, record or theory type, and an environment that binds its parameters.
    pub(crate) fn open(&self, ty: Value<'q>) -> Option<(Declared<'q>, Environment<'q>)> {
        let ValueKind::Rigid(Head::Nominal(id), spine) = *self.head(ty) else { return None };
        let declared = self.declared(id)?;
        let bind = |rest, (&variable, value)| self.extend(rest, variable, value);
        let arguments = value::arguments(spine).chain(std::iter::repeat(self.error));
        Some((declared, declared.parameters.iter().zip(arguments).fold(Environment::EMPTY, bind)))
    }

    /// A type constructor applied to unknowns.
    pub(super) fn with_unknown_arguments(&mut self, definition: DefinitionId) -> Value<'q> {
        let kind = self.queries.signature(definition).map_or(self.error, |signature| self.value_of(signature.ty));
        self.telescope(kind).0.into_iter().fold(self.global_value(definition), |ty, (binder, _)| {
            let meta = self.new_meta(MetaKind::Unknown(binder.sort), None);
            self.apply_value(ty, self.value_of(Term::Meta(meta)), &binder)
        })
    }

    pub(super) fn type_by_tag(
        &mut self,
        span: Span,
        alias: Option<&str>,
        name: &str,
        given: usize,
    ) -> Result<Value<'q>, Box<Diagnostic>> {
        match self.modules.types_with_tag(self.module, self.visible, alias, name)[..] {
            [only] => {
                let ty = self.with_unknown_arguments(only);
                let arity = self
                    .open(ty)
                    .and_then(|(data, _)| Some(data.variants()[data.position(name)? as usize].fields.len()));
                Ok((given..arity.unwrap_or(0)).fold(ty, |result, _| {
                    let domain = self.unknown_type();
                    self.function_type(domain, result)
                }))
            }
            [] => Err(Box::new(self.unknown_tag(span, name))),
            ref several => {
                let names = listed(several.iter().map(|&id| self.modules[id].name.text));
                let diagnostic = Diagnostic::new("E0314", span, format!("nothing says which type's `{name}` this is"));
                Err(Box::new(diagnostic.note(format!("{names} each have one; annotate it: `({name} … : T)`"))))
            }
        }
    }

    fn unknown_tag(&self, span: Span, name: &str) -> Diagnostic {
        let later = self.modules.types_with_tag(self.module, u32::MAX, None, name);
        let mut aliases = self.modules[self.module].imports.iter().filter_map(|import| import.alias);
        if let Some(&data) = later.first() {
            Diagnostic::new("E0315", span, format!("the tag `{name}` is defined further down"))
                .related(self.modules[data].name.span, "in this type")
        } else if let Some(alias) =
            aliases.find(|&alias| !self.modules.types_with_tag(self.module, 0, Some(alias), name).is_empty())
        {
            Diagnostic::new("E0314", span, format!("nothing says which type's `{name}` this is"))
                .note(format!("write `{alias}.{name}`"))
        } else {
            Diagnostic::new("E0315", span, format!("no type in scope has a tag `{name}`"))
        }
    }

    /// Finds a tag in a type whose form is known. `code` is for a type that has no tags.
    pub(super) fn find_tag(&mut self, name: Name<'q>, ty: Value<'q>, code: heff_base::Code) -> Option<Tagged<'q>> {
        let Name { text, span } = name;
        self.observe_members(name, ty);
        let opened = self.open(ty).filter(|(declared, _)| matches!(declared.shape, Shape::Tags(_)));
        let diagnostic = match opened.map(|(declared, environment)| (declared, environment, declared.position(text))) {
            None if matches!(self.head(ty), ValueKind::Error) => {
                self.tainted = true;
                return None;
            }
            Some((declared, environment, Some(index))) => {
                self.observe(
                    span,
                    Referent::Member(declared.id.definition, declared.variants()[index as usize].name.span),
                    ty,
                );
                if declared.id.offset != 0 || self.modules.can_see_tags(self.module, declared.id.definition) {
                    return Some(Tagged { declared, index, environment });
                }
                let module = &self.modules[declared.id.definition.module].source.name;
                Diagnostic::new("E0353", span, format!("`{module}` does not expose the tags of `{}`", declared.name))
            }
            Some((declared, ..)) => {
                let names = || declared.variants().iter().map(|variant| variant.name.text);
                let diagnostic = Diagnostic::new("E0315", span, format!("`{}` has no tag `{text}`", self.show(ty)));
                match nearest(text, names()) {
                    Some(near) => diagnostic.fix(format!("did you mean `{near}`?"), span, near),
                    None if self.modules.can_see_tags(self.module, declared.id.definition) => {
                        diagnostic.note(format!("its tags are {}", listed(names())))
                    }
                    None => diagnostic,
                }
            }
            None if code == "E0318" => Diagnostic::new(code, span, format!("`{}` has no tags to match", self.show(ty))),
            None if self.names_type(None, text)
                && self.modules.types_with_tag(self.module, self.visible, None, text).is_empty() =>
            {
                Diagnostic::new(code, span, format!("expected `{}`, found the type `{text}`", self.show(ty)))
            }
            None if self.modules.types_with_tag(self.module, self.visible, None, text).is_empty() => {
                self.unknown_tag(span, text)
            }
            None => {
                let diagnostic =
                    Diagnostic::new(code, span, format!("expected `{}`, found the tag `{text}`", self.show(ty)));
                if self.as_binary(ty, self.known.co).is_some() {
                    diagnostic.note("`pure` makes a computation of a plain value")
                } else {
                    diagnostic
                }
            }
        };
        self.report(diagnostic);
        None
    }

    pub(super) fn wrong_arity(&mut self, span: Span, name: &str, arity: usize, given: usize) -> Term<'q> {
        self.fail("E0316", span, format!("the tag `{name}` has {}, not {given}", plural(arity, "field")))
    }

    pub(super) fn tag(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        alias: Option<&'q str>,
        name: Name<'q>,
        operands: &'q [Operand<'q>],
        expected: Value<'q>,
    ) -> Term<'q> {
        self.when_known(name.span, expected, Guess::Tag(alias, name.text, operands.len()), move |this, ty| {
            if matches!(this.head(ty), ValueKind::Arrow(..)) {
                return this.tag_function(scope, span, alias, name, operands, ty);
            }
            let tagged = this.find_tag(name, ty, "E0311");
            let fields = tagged.as_ref().map(|tagged| tagged.declared.variants()[tagged.index as usize].fields);
            let terms = this.arena.alloc_slice_fill_iter(operands.iter().enumerate().map(|(position, &operand)| {
                let ty = tagged.as_ref().zip(fields.and_then(|fields| fields.get(position)));
                let ty = ty.map_or(this.error, |(tagged, &field)| this.evaluate(field, tagged.environment));
                this.check_operand(scope, operand, ty)
            }));
            match tagged.zip(fields) {
                Some((tagged, fields)) if fields.len() == terms.len() => {
                    this.dynamic(Dynamic::Tag(tagged.declared.id, tagged.index, terms))
                }
                Some((_, fields)) => this.wrong_arity(span, name.text, fields.len(), terms.len()),
                None => Term::Error,
            }
        })
    }

    /// A tag at a function type takes one more argument. Those that it has are computed outside the function.
    fn tag_function(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        alias: Option<&'q str>,
        name: Name<'q>,
        operands: &'q [Operand<'q>],
        ty: Value<'q>,
    ) -> Term<'q> {
        let ValueKind::Arrow(arrow, domain, environment) = *self.head(ty) else {
            unreachable!("the caller has seen an arrow")
        };
        let mut shared = vec![];
        let mut all: Vec<_> = operands.to_vec();
        for operand in &mut all {
            if let Operand::Written(expr) = *operand {
                let (variable, hole) = (self.variable("", Sort::Small), self.hole());
                shared.push((variable, Term::Meta(hole)));
                *operand = Operand::Built(
                    expr.span,
                    self.alloc(move |this: &mut Self, _, ty| {
                        let term = this.check(scope, expr, ty);
                        this.fill(hole, Sort::Small, term);
                        Term::Variable(variable)
                    }),
                );
            }
        }
        let (binder, argument) = self.rebind(&arrow.binder);
        if binder.passing == Passing::Explicit {
            all.push(self.typed(span, Term::Variable(binder.variable), domain));
        }
        let body = self.tag(scope, span, alias, name, self.slice(&all), self.codomain(arrow, environment, argument));
        self.after_lets(shared, self.lambda_term(&[binder], body))
    }
}
