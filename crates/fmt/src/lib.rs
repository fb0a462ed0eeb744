//! The formatter. It writes a file's tokens and comments again, in order, and chooses only the space between them.

mod chain;
mod declaration;
mod document;
mod expression;
mod pattern;
mod safety;
mod source;
mod statement;
mod writer;

use heff_base::Diagnostic;
use heff_syntax::Parsed;
use heff_syntax::ast::Operator;

use writer::Writer;

/// Whether the first operator binds looser than the second.
pub type Looser<'a> = &'a dyn Fn(&Operator, &Operator) -> bool;

/// Why a file is left alone.
#[derive(Debug)]
pub enum Refusal {
    Syntax(Vec<Diagnostic>),
    /// The new layout would not have been the same program with the same comments.
    Unsafe,
}

/// Breaks that were written are kept, so one that a pass adds can call for another in the next. Few files need three.
const MAX_PASSES: usize = 8;

/// The text in its standard layout, which formatting again does not change.
pub fn format(parsed: &Parsed, looser: Looser) -> Result<String, Refusal> {
    let errors: Vec<_> = parsed.diagnostics().iter().filter(|diagnostic| diagnostic.is_error()).cloned().collect();
    if !errors.is_empty() {
        return Err(Refusal::Syntax(errors));
    }
    let mut latest = None;
    for _ in 0..MAX_PASSES {
        let current = latest.as_ref().unwrap_or(parsed);
        let text = lay_out(current, looser);
        if text == current.text() {
            return Ok(text);
        }
        let next = Parsed::new(text);
        if !safety::are_same(current, &next) {
            break;
        }
        latest = Some(next);
    }
    Err(Refusal::Unsafe)
}

fn lay_out(parsed: &Parsed, looser: Looser) -> String {
    let text = parsed.text();
    let mut writer = Writer::new(parsed, looser);
    writer.file(parsed.file());
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    mark.to_string() + &writer.finish()
}
