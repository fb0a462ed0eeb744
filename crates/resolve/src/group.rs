//! Puts each signature together with the equations under it, at top level and after `where`.

use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{Declaration, DeclarationKind, Equation, Name, Role, Signature};
use rustc_hash::FxHashMap;

/// How many other values are looked at to explain a missing signature.
const NEARBY: usize = 64;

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

/// The values that the next equation may belong to.
#[derive(Default)]
struct Open<'a> {
    values: Vec<Clauses<'a>>,
    /// Of those after the first, which is nearly always alone.
    positions: FxHashMap<&'a str, usize>,
    /// So many of them may have lost an equation to a syntax error, and so many their first to a misspelling.
    broken: usize,
    misspelt: usize,
}

impl<'a> Open<'a> {
    fn position(&self, name: &str) -> Option<usize> {
        if self.values.first()?.name.text == name { Some(0) } else { self.positions.get(name).copied() }
    }

    fn add(&mut self, value: Clauses<'a>) -> usize {
        if !self.values.is_empty() {
            self.positions.entry(value.name.text).or_insert(self.values.len());
        }
        self.values.push(value);
        self.values.len() - 1
    }
}

pub fn group<'a>(declarations: &'a [Declaration<'a>], diagnostics: &mut Vec<Diagnostic>) -> Vec<Item<'a>> {
    let (mut items, mut open) = (vec![], Open::default());
    for declaration in declarations {
        let Declaration { span, doc, kind } = *declaration;
        let start = |name, signature| Clauses { name, signature, equations: vec![], incomplete: false, doc, span };
        let equation @ &Equation { name, .. } = match kind {
            DeclarationKind::Equation(equation) => equation,
            DeclarationKind::Broken => {
                open.values[open.broken..].iter_mut().for_each(|value| value.incomplete = true);
                open.broken = open.values.len();
                continue;
            }
            DeclarationKind::Signature(signature) => {
                close(&mut open, &mut items, diagnostics);
                signature.names.iter().for_each(|&name| _ = open.add(start(name, Some(signature))));
                continue;
            }
            _ => {
                close(&mut open, &mut items, diagnostics);
                items.push(Item::Other(declaration));
                continue;
            }
        };
        let position = open.position(name.text).unwrap_or_else(|| {
            diagnostics.push(missing_signature(name, &open.values, &items));
            // A misspelt equation is one mistake, not also a signature with none.
            open.values[open.misspelt..].iter_mut().for_each(|value| value.incomplete |= value.equations.is_empty());
            open.misspelt = open.values.len();
            open.add(start(name, None))
        });
        let value = &mut open.values[position];
        value.span = value.span.to(span);
        value.equations.push(equation);
    }
    close(&mut open, &mut items, diagnostics);
    items
}

fn missing_signature(name: Name, open: &[Clauses], items: &[Item]) -> Diagnostic {
    let earlier = items.iter().rev().take(NEARBY).find_map(|item| match item {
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
    match open.iter().take(NEARBY).find(|value| value.equations.is_empty()) {
        Some(other) => diagnostic.related(other.name.span, format!("this signature is for `{}`", other.name.text)),
        None => diagnostic,
    }
}

fn close<'a>(open: &mut Open<'a>, items: &mut Vec<Item<'a>>, diagnostics: &mut Vec<Diagnostic>) {
    // Names that share a signature see each other in the order of their equations.
    open.values.sort_by_key(|value| value.equations.first().map(|equation| equation.name.span));
    (open.positions, open.broken, open.misspelt) = Default::default();
    for value in open.values.drain(..) {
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
