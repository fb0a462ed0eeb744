//! Reading a manifest's syntax tree as plain data. Nothing is evaluated.

use heff_base::{Diagnostic, Span};
use heff_syntax::Parsed;
use heff_syntax::ast::{DeclarationKind, Expr, ExprKind, Guarded, Literal, Setting};

pub(crate) type Read<Value> = Result<Value, Diagnostic>;

pub(crate) fn refusal(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new("E0170", span, message)
}

fn expected(value: Expr, what: &str) -> Diagnostic {
    refusal(value.span, format!("expected {what}, written out: a manifest is read as data, and nothing in it runs"))
}

/// The value of a top-level definition.
pub(crate) fn definition<'a>(parsed: &'a Parsed, name: &str) -> Read<Expr<'a>> {
    if let Some(error) = parsed.diagnostics().iter().find(|diagnostic| diagnostic.is_error()) {
        return Err(error.clone());
    }
    let value = parsed.file().declarations.iter().find_map(|declaration| match declaration.kind {
        DeclarationKind::Equation(equation) if equation.name.text == name => match equation.bodies {
            [Guarded { guard: None, body }] if equation.parameters.is_empty() => Some(*body),
            _ => None,
        },
        _ => None,
    });
    value.map(plain).ok_or_else(|| refusal(Span::default(), format!("this file must define `{name} = {{ … }}`")))
}

/// Without parentheses or an annotation.
pub(crate) fn plain(mut value: Expr) -> Expr {
    while let ExprKind::Parenthesised(inner) | ExprKind::Annotated(inner, _) = *value.kind {
        value = inner;
    }
    value
}

pub(crate) fn string(value: Expr) -> Read<String> {
    match plain(value).kind {
        ExprKind::Literal(Literal::String(bytes)) => {
            String::from_utf8(bytes.to_vec()).map_err(|_| refusal(value.span, "this string is not UTF-8"))
        }
        _ => Err(expected(value, "a string")),
    }
}

/// A string, as `parse` reads it.
pub(crate) fn parsed<Value>(value: Expr, parse: impl FnOnce(&str) -> Result<Value, String>) -> Read<Value> {
    parse(&string(value)?).map_err(|why| refusal(value.span, why))
}

pub(crate) fn tag<Value: Copy>(value: Expr, choices: [(&str, Value); 2]) -> Read<Value> {
    let written = match *plain(value).kind {
        ExprKind::Name(name) => name,
        ExprKind::Field(_, name) => name.text,
        _ => "",
    };
    let choice = choices.iter().find(|(name, _)| *name == written).map(|choice| choice.1);
    choice.ok_or_else(|| expected(value, &format!("`{}` or `{}`", choices[0].0, choices[1].0)))
}

pub(crate) struct Record<'a> {
    span: Span,
    settings: &'a [Setting<'a>],
}

impl<'a> Record<'a> {
    pub fn new(value: Expr<'a>, fields: &[&str]) -> Read<Record<'a>> {
        let ExprKind::Record(settings) = *plain(value).kind else { return Err(expected(value, "a record")) };
        for (index, name) in settings.iter().map(|setting| setting.path[0]).enumerate() {
            if !fields.contains(&name.text) {
                let message = format!("there is no field `{}` here, only `{}`", name.text, fields.join("`, `"));
                return Err(Diagnostic::new("E0303", name.span, message));
            }
            if settings[..index].iter().any(|earlier| earlier.path[0].text == name.text) {
                return Err(Diagnostic::new("E0304", name.span, format!("the field `{}` is set twice", name.text)));
            }
        }
        Ok(Record { span: value.span, settings })
    }

    pub fn get(&self, field: &str) -> Option<Expr<'a>> {
        self.settings.iter().find(|setting| setting.path[0].text == field).map(|setting| setting.value)
    }

    pub fn required(&self, field: &str) -> Read<Expr<'a>> {
        self.get(field).ok_or_else(|| Diagnostic::new("E0304", self.span, format!("the field `{field}` is missing")))
    }

    /// The items of a list that is empty by default.
    pub fn items(&self, field: &str) -> Read<&'a [Expr<'a>]> {
        match self.get(field).map(|value| (value, plain(value).kind)) {
            None => Ok(&[]),
            Some((_, ExprKind::List(items))) => Ok(items),
            Some((value, _)) => Err(expected(value, "a list")),
        }
    }

    pub fn list<Item>(&self, field: &str, item: impl FnMut(Expr<'a>) -> Read<Item>) -> Read<Vec<Item>> {
        self.items(field)?.iter().copied().map(item).collect()
    }
}
