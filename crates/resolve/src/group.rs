//! Puts each signature together with the equations under it, at top level and after `where`.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Declaration, DeclarationKind, Equation, Name, Role, Signature};

/// A named value. What is missing from it has been reported.
#[derive(Clone, Debug)]
pub struct Clauses<'a> {
    pub name: Name<'a>,
    pub signature: Option<&'a Signature<'a>>,
    pub equations: Vec<&'a Equation<'a>>,
    /// A syntax error took an equation, so the rest need not cover every case.
    pub incomplete: bool,
    pub doc: Option<Span>,
    /// From the signature to the last equation.
    pub span: Span,
}

pub enum Item<'a> {
    Value(Clauses<'a>),
    Other(&'a Declaration<'a>),
}

pub fn group<'a>(declarations: &'a [Declaration<'a>], diagnostics: &mut Vec<Diagnostic>) -> Vec<Item<'a>> {
    let mut items = vec![];
    // The values that the next equation may belong to.
    let mut open: Vec<Clauses<'a>> = vec![];
    for declaration in declarations {
        let Declaration { span, doc, kind } = *declaration;
        let start = |name, signature| Clauses { name, signature, equations: vec![], incomplete: false, doc, span };
        let (name, equation) = match kind {
            DeclarationKind::Equation(equation) => (equation.name, Some(equation)),
            DeclarationKind::Broken(Some(name)) => (name, None),
            DeclarationKind::Broken(None) => {
                open.iter_mut().for_each(|value| value.incomplete = true);
                continue;
            }
            DeclarationKind::Signature(signature) => {
                close(&mut open, &mut items, diagnostics);
                open.extend(signature.names.iter().map(|&name| start(name, Some(signature))));
                continue;
            }
            _ => {
                close(&mut open, &mut items, diagnostics);
                items.push(Item::Other(declaration));
                continue;
            }
        };
        let position = open.iter().position(|value| value.name.text == name.text).unwrap_or_else(|| {
            if equation.is_some() {
                diagnostics.push(missing_signature(name, &open, &items));
            }
            // A misspelt equation is one mistake, not also a signature with none.
            open.iter_mut().for_each(|value| value.incomplete |= value.equations.is_empty());
            open.push(start(name, None));
            open.len() - 1
        });
        let value = &mut open[position];
        value.span = value.span.to(span);
        value.equations.extend(equation);
        value.incomplete |= equation.is_none();
    }
    close(&mut open, &mut items, diagnostics);
    items
}

fn missing_signature(name: Name, open: &[Clauses], items: &[Item]) -> Diagnostic {
    let earlier = items.iter().rev().take(64).find_map(|item| match item {
        Item::Value(value) if value.name.text == name.text => Some(value.name.span),
        _ => None,
    });
    if let Some(earlier) = earlier {
        return Diagnostic::new("E0153", name.span, format!("`{}` is defined twice", name.text))
            .related(earlier, "first defined here")
            .note("all the equations of a definition stand together, right under its signature");
    }
    let diagnostic = Diagnostic::new("E0150", name.span, format!("`{}` has no signature", name.text))
        .note(format!("write its type on the line above: `{} : …`", name.text));
    match open.iter().find(|value| value.equations.is_empty()) {
        Some(other) => diagnostic.related(other.name.span, format!("this signature is for `{}`", other.name.text)),
        None => diagnostic,
    }
}

fn close<'a>(open: &mut Vec<Clauses<'a>>, items: &mut Vec<Item<'a>>, diagnostics: &mut Vec<Diagnostic>) {
    // Names that share a signature see each other in the order of their equations.
    open.sort_by_key(|value| value.equations.first().map(|equation| equation.name.span));
    for value in open.drain(..) {
        let is_primitive = value.signature.is_some_and(|signature| signature.role == Role::Primitive);
        let text = value.name.text;
        match value.equations.first() {
            None if !is_primitive && !value.incomplete => {
                diagnostics.push(Diagnostic::new("E0150", value.name.span, format!("`{text}` has no equations")));
            }
            Some(equation) if is_primitive => {
                let message = format!("`{text}` is a primitive, so it cannot have equations");
                diagnostics.push(Diagnostic::new("E0150", equation.name.span, message));
            }
            _ => {}
        }
        items.push(Item::Value(value));
    }
}
