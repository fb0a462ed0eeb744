//! What a name means: a local, a definition, a built-in type or a tag.

use heff_base::{Diagnostic, Span};
use heff_resolve::{DefinitionId, DefinitionKind, Lookup, nearest};
use heff_syntax::ast::{Expr, ExprKind, Name};
use heff_syntax::is_capitalised;

use super::observe::Referent;
use super::scope::{Local, LocalKind, Scope};
use super::{Checker, habits};
use crate::term::{Builtin, Sort, Term};
use crate::value::Value;

pub(super) enum Meaning<'q> {
    Value(Term<'q>, Value<'q>),
    Tag(Option<&'q str>, Name<'q>),
}

/// What the place of a name asks for, which decides between a type and a tag of the same name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Type,
    Value,
}

impl<'q> Checker<'q> {
    /// The name that an expression is, with its alias if it is qualified.
    pub(super) fn as_path(&self, scope: Scope<'q>, expr: Expr<'q>) -> Option<(Option<&'q str>, Name<'q>)> {
        match *expr.kind {
            ExprKind::Name(text) => Some((None, Name { text, span: expr.span })),
            ExprKind::Field(Expr { kind: &ExprKind::Name(alias), .. }, name)
                if self.modules.is_alias(self.module, alias) && self.local(scope, alias).is_none() =>
            {
                // A definition may share an alias's name, and then has the fields that the module lacks.
                let is_absent = self.modules.imported(self.module, Some(alias), name.text) == Lookup::Absent;
                let is_record = || {
                    !is_capitalised(alias)
                        && matches!(self.modules.lookup(self.module, self.visible, alias), Lookup::Found(_))
                };
                (!(is_absent && is_record())).then_some((Some(alias), name))
            }
            _ => None,
        }
    }

    fn lookup(&self, alias: Option<&str>, name: &str) -> Lookup {
        match alias {
            None => self.modules.lookup(self.module, self.visible, name),
            alias => self.modules.imported(self.module, alias, name),
        }
    }

    /// The definition that an expression names.
    pub(super) fn as_global(&self, scope: Scope<'q>, expr: Expr<'q>) -> Option<DefinitionId> {
        if let ExprKind::Library { module, name } = *expr.kind {
            return self.modules.in_library(module, name);
        }
        let (alias, name) = self.as_path(scope, expr)?;
        match self.lookup(alias, name.text) {
            Lookup::Found(id) if alias.is_some() || self.local(scope, name.text).is_none() => Some(id),
            _ => None,
        }
    }

    /// What the function of an application is, before any hidden argument is inserted.
    pub(super) fn meaning(&mut self, scope: Scope<'q>, expr: Expr<'q>, wanted: Wanted) -> Meaning<'q> {
        let (term, ty) = match (self.as_path(scope, expr), *expr.kind) {
            (Some((alias, name)), _) => return self.path_meaning(scope, alias, name, wanted),
            (_, ExprKind::Library { module, name }) => match self.modules.in_library(module, name) {
                Some(id) => self.global(scope, expr.span, id),
                None => {
                    let diagnostic =
                        Diagnostic::new("E0308", expr.span, format!("this needs `{name}`, from the module `{module}`"));
                    (self.report(self.suggest_import(diagnostic, module, None)), self.error)
                }
            },
            (_, ExprKind::Tag(text)) => return Meaning::Tag(None, Name { text, span: expr.span }),
            (_, ExprKind::Field(record, field)) => self.projection(scope, record, field),
            (_, ExprKind::Parenthesised(inner)) => return self.meaning(scope, inner, wanted),
            _ => self.infer(scope, expr),
        };
        Meaning::Value(term, ty)
    }

    fn path_meaning(
        &mut self,
        scope: Scope<'q>,
        alias: Option<&'q str>,
        name: Name<'q>,
        wanted: Wanted,
    ) -> Meaning<'q> {
        self.observe_cursor(scope, alias, name);
        if let Some(local) = self.local(scope, name.text).filter(|_| alias.is_none()) {
            let (term, ty) = self.use_local(scope, name.span, local);
            return Meaning::Value(term, ty);
        }
        let capitalised = is_capitalised(name.text);
        if let Some(builtin) = (capitalised && alias.is_none()).then(|| Builtin::named(name.text)).flatten() {
            let universe = self.builtin(if builtin == Builtin::Type { Builtin::Large } else { Builtin::Type });
            let kind = if builtin == Builtin::Array { self.type_function() } else { universe };
            return Meaning::Value(Term::Builtin(builtin), kind);
        }
        let lookup = self.lookup(alias, name.text);
        let is_type = |id| self.queries.signature(id).is_none_or(|signature| signature.sort == Sort::Type);
        let (term, ty) = match lookup {
            Lookup::Found(id) if !(capitalised && wanted == Wanted::Value && is_type(id)) => {
                self.global(scope, name.span, id)
            }
            Lookup::Ambiguous(one, other) if !(capitalised && wanted == Wanted::Value) => {
                let [one, other] = [one, other].map(|id| &self.modules[id.module].source.name);
                let message = format!("`{}` is in both `{one}` and `{other}`", name.text);
                let note = format!("import one of them with an alias, as in `import {other} as M`");
                (self.report(Diagnostic::new("E0330", name.span, message).note(note)), self.error)
            }
            _ if capitalised && wanted == Wanted::Value => return Meaning::Tag(alias, name),
            Lookup::Unknowable => self.broken(),
            _ if name.text.is_empty() => self.broken(),
            lookup => (self.unknown_name(scope, alias, name, lookup, wanted), self.error),
        };
        Meaning::Value(term, ty)
    }

    /// Whether a name is that of a type.
    pub(super) fn names_type(&self, alias: Option<&str>, name: &str) -> bool {
        matches!(self.lookup(alias, name), Lookup::Found(_))
    }

    pub(super) fn names_anything(&self, name: &str) -> bool {
        self.lookup(None, name) != Lookup::Absent
    }

    fn use_local(&mut self, scope: Scope<'q>, span: Span, local: &'q Local<'q>) -> (Term<'q>, Value<'q>) {
        let name = local.name.text;
        self.observe_local(span, local.name, local.ty);
        let entry = &mut self.variables[local.variable.0 as usize];
        entry.used = true;
        let diagnostic = match local.kind {
            _ if let Some(&(_, code)) = scope.forbidden.filter(|(outside, _)| outside.has(local)) => {
                Diagnostic::new(code, span, format!("a default cannot use the parameter `{name}`"))
            }
            LocalKind::Unfinished(_) if entry.sort != Sort::Small => large_recursion(span, name),
            LocalKind::Unfinished(depth) if depth == scope.depth => eager_recursion(span, name),
            _ => return (Term::Variable(local.variable), local.ty),
        };
        (self.report(diagnostic), self.error)
    }

    pub(super) fn global(&mut self, scope: Scope<'q>, span: Span, id: DefinitionId) -> (Term<'q>, Value<'q>) {
        let definition = &self.modules[id];
        let name = definition.name.text;
        let Some(signature) = self.queries.signature(id) else {
            return (self.report(large_recursion(span, name)), self.error);
        };
        let ty = self.value_of(signature.ty);
        self.observe(span, Referent::Global(id), ty);
        let is_unfinished =
            |own: DefinitionId| own.module == id.module && (own.index..definition.group.end).contains(&id.index);
        if let DefinitionKind::Value(clauses) = &definition.kind
            && self.definition.is_some_and(is_unfinished)
        {
            let is_function = self.definition != Some(id)
                && (self.as_binary(ty, self.known.co).is_some()
                    || clauses.equations.iter().all(|equation| !equation.parameters.is_empty()));
            if signature.sort != Sort::Small && !scope.in_small {
                return (self.report(large_recursion(span, name)), self.error);
            } else if scope.depth == 0 && !is_function && signature.sort != Sort::Type {
                return (self.report(eager_recursion(span, name)), self.error);
            }
        }
        (Term::Global(id), ty)
    }

    fn unknown_name(
        &mut self,
        scope: Scope<'q>,
        alias: Option<&'q str>,
        name: Name<'q>,
        lookup: Lookup,
        wanted: Wanted,
    ) -> Term<'q> {
        let Name { text, span } = name;
        let full = alias.map_or(text.into(), |alias| format!("{alias}.{text}"));
        let missing = |what: &str| Diagnostic::new("E0308", span, format!("there is no {what} `{full}`"));
        let diagnostic = match lookup {
            Lookup::Below(id) if self.definition == Some(id) => {
                Diagnostic::new("E0308", span, format!("`{text}` is used in its own signature"))
            }
            Lookup::Below(id) => Diagnostic::new("E0308", span, format!("`{text}` is defined further down"))
                .related(self.modules[id].name.span, "defined here")
                .note("a definition sees only what is above it: move this one up, or put both in a `mutual` block"),
            Lookup::Hidden(id) => Diagnostic::new(
                "E0353",
                span,
                format!("`{}` does not expose `{text}`", self.modules[id.module].source.name),
            ),
            // An editor meets a name half written at every key, and the search for a suggestion is slow.
            _ if self.drops_diagnostics() => missing("variable"),
            _ if wanted == Wanted::Type && alias.is_none() && text.len() <= 2 && !is_capitalised(text) => {
                self.unbound_type_variable(missing("type variable"), text, "Type")
            }
            _ => {
                let diagnostic = missing(if wanted == Wanted::Type { "type" } else { "variable" });
                let locals = scope.locals.iter().map(|(name, _)| name).filter(|_| alias.is_none());
                let globals = self.modules.in_scope(self.module, self.visible, alias);
                let builtins =
                    ["Int", "String", "Rune", "Array", "Float64", "Type"].into_iter().filter(|_| alias.is_none());
                let near = nearest(text, locals.chain(builtins).chain(globals.map(|id| self.modules[id].name.text)));
                let aliases = self.modules[self.module]
                    .imports
                    .iter()
                    .filter_map(|import| import.alias)
                    .filter(|alias| !alias.is_empty());
                let mut having = aliases
                    .filter(|other| alias.is_none() && matches!(self.lookup(Some(other), text), Lookup::Found(_)));
                match (having.next(), self.queries.exposers(text).first(), near) {
                    (Some(other), ..) => {
                        diagnostic.fix(format!("did you mean `{other}.{text}`?"), span, format!("{other}.{text}"))
                    }
                    _ if habits::is_foreign(&full) => habits::translate(diagnostic, &full),
                    (_, Some(module), _) if alias.is_none() => self.suggest_import(diagnostic, module, None),
                    (.., Some(near)) => diagnostic.fix(format!("did you mean `{near}`?"), span, near),
                    _ if wanted == Wanted::Type && !is_capitalised(text) => {
                        self.unbound_type_variable(diagnostic, text, "Type")
                    }
                    _ => diagnostic,
                }
            }
        };
        self.report(diagnostic)
    }

    /// The type in the signature of the definition that is being checked.
    fn own_signature(&self) -> Option<Expr<'q>> {
        let DefinitionKind::Value(clauses) = &self.modules[self.definition?].kind else { return None };
        Some(clauses.signature?.ty)
    }

    pub(super) fn unbound_type_variable(&self, diagnostic: Diagnostic, name: &str, kind: &str) -> Diagnostic {
        let title = format!("bind it: `{{{name} : {kind}}} ->`");
        match self.own_signature().map(|ty| ty.span).filter(|span| span.touches(diagnostic.span.start)) {
            Some(Span { start, .. }) => {
                diagnostic.fix(title, Span::new(start, start), format!("{{{name} : {kind}}} -> "))
            }
            None if self.is_last_in_annotation(diagnostic.span) => {
                diagnostic.note("`:` gives a type; a list's head and tail are joined by `::`")
            }
            None => diagnostic,
        }
    }

    /// Whether it is the `xs` of `(x : xs)`.
    fn is_last_in_annotation(&self, span: Span) -> bool {
        let before = self.source(Span::new(0, span.start)).trim_end();
        span.range().len() > 1 && before.ends_with(':') && self.source(Span::new(span.end, span.end + 1)) == ")"
    }

    /// The place in the current signature after the binder of this name, and after the hidden ones that follow it.
    pub(super) fn after_binder(&self, name: &str) -> Option<Span> {
        let (mut ty, mut passed) = (self.own_signature()?, false);
        while let ExprKind::Arrow(binder, rest) = *ty.kind
            && !(passed && binder.passing == heff_syntax::ast::Passing::Explicit)
        {
            passed |= binder.names.iter().any(|bound| bound.text == name);
            ty = rest;
        }
        passed.then(|| Span::new(ty.span.start, ty.span.start))
    }

    pub(super) fn suggest_import(&self, mut diagnostic: Diagnostic, module: &str, alias: Option<&str>) -> Diagnostic {
        diagnostic.fixes.extend(self.modules[self.module].import_fix(module, alias));
        diagnostic
    }
}

pub(super) fn large_recursion(span: Span, name: &str) -> Diagnostic {
    Diagnostic::new(
        "E0320",
        span,
        format!("`{name}` is a type or a theory value, so it cannot be defined by recursion"),
    )
    .note("a cycle of types must go through a `data` or a record type")
}

fn eager_recursion(span: Span, name: &str) -> Diagnostic {
    Diagnostic::new("E0331", span, format!("`{name}` needs its own value before it has one"))
        .note("a definition may mention itself only under a lambda, or behind `~`")
}
