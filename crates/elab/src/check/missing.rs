//! What is said of the values that a match leaves out, and the rows that are offered for them.

use heff_base::{Diagnostic, Span};

use super::coverage::{Coverage, Pending};
use super::{Checker, listed};
use crate::term::{Declared, Shape};

pub(super) const MOST_EXAMPLES: usize = 4;

/// A value that no row matches, as a pattern for each column, rightmost first.
pub(super) type Example = Vec<String>;

/// A pattern as an argument.
fn atom(text: &str) -> String {
    if text.contains(' ') && !text.starts_with(['(', '[', '{']) { format!("({text})") } else { text.into() }
}

pub(super) fn show_tag(declared: &Declared, index: u32, fields: &[String]) -> String {
    let Shape::Tags(variants) = declared.shape else {
        let set = declared.fields().iter().zip(fields).filter(|(_, text)| *text != "_");
        let set: Vec<_> = set.map(|(field, text)| format!("{} = {text}", field.name.text)).collect();
        return if set.is_empty() { "_".into() } else { format!("{{ {} }}", set.join(", ")) };
    };
    match (variants[index as usize].name.text, fields) {
        ("Nil", []) => "[]".into(),
        ("Cons", [first, rest]) => format!("{} :: {rest}", atom(first)),
        ("MkPair", [left, right]) => format!("({left}, {right})"),
        (name, _) => {
            std::iter::once(name.to_owned()).chain(fields.iter().map(|field| atom(field))).collect::<Vec<_>>().join(" ")
        }
    }
}

impl<'q> Checker<'q> {
    pub(super) fn incomplete(&self, pending: &Pending<'q>, missing: &[Example], to_add: &[Example]) -> Diagnostic {
        let several = pending.subjects.len() > 1 || pending.coverage == Coverage::Equations;
        let column = |text: &String| if several { atom(text) } else { text.clone() };
        let row = |example: &Example| example.iter().rev().map(column).collect::<Vec<_>>().join(" ");
        let rows: Vec<_> = missing.iter().map(row).collect();
        let shown = match rows.split_at_checked(MOST_EXAMPLES) {
            Some((first, [_, ..])) => format!("{}, among others", listed(first)),
            _ => listed(&rows),
        };
        let diagnostic = |message| Diagnostic::new("E0317", pending.span, message);
        match pending.coverage {
            _ if pending.subjects.is_empty() => {
                diagnostic("every guard can fail".into()).note("end with `| otherwise`")
            }
            Coverage::Irrefutable => diagnostic(format!("this pattern must not fail, but it does not match {shown}"))
                .note("use `case`, `if let`, or in a block `let … else`"),
            Coverage::Equations => {
                let name = self.source(pending.span);
                let head = if heff_syntax::is_operator(name) { format!("({name})") } else { name.into() };
                let equations = to_add.iter().map(row).map(|row| format!("{head} {row} = abandon"));
                self.with_rows(
                    diagnostic(format!("no equation of `{name}` matches {shown}")),
                    pending,
                    "equations",
                    equations,
                )
            }
            _ => {
                let arms = to_add.iter().map(row).map(|row| format!("{row} -> abandon"));
                self.with_rows(diagnostic(format!("no arm matches {shown}")), pending, "arms", arms)
            }
        }
    }

    /// Offers more rows. They go last, where they take no value from the others.
    fn with_rows(
        &self,
        diagnostic: Diagnostic,
        pending: &Pending<'q>,
        what: &str,
        rows: impl Iterator<Item = String>,
    ) -> Diagnostic {
        let Some(first) = pending.rows.first() else { return diagnostic };
        let module = &self.modules[self.module];
        let mut before = module.text()[..first.span.start as usize].rsplit('\n').next().unwrap_or_default();
        if pending.coverage == Coverage::Equations {
            before = before.trim_end_matches('(');
        }
        let indent = before.replace(|character| character != '\t', " ");
        let rest = module.text()[pending.end as usize..].lines().next().unwrap_or_default();
        let end = pending.end + if rest.trim_start().starts_with("--") { rest.len() as u32 } else { 0 };
        let line_end = module.line_end();
        let added: String = rows.map(|row| format!("{line_end}{indent}{row}")).collect();
        diagnostic.fix(format!("add the missing {what}"), Span::new(end, end), added)
    }
}
