//! Writes each example's value as its expectation.

use heff_base::Span;
use heff_elab::Program;
use heff_eval::Machine;
use heff_resolve::ModuleId;

use crate::example::printed;

/// The text of a module that has no errors, with nothing changed but its expectations.
pub fn promote(program: Program, module: ModuleId) -> String {
    let (text, examples) = (program.modules()[module].text(), program.modules()[module].file().examples);
    let line_end = program.modules()[module].line_end();
    let end_of = |span: Span| text[..span.end as usize].trim_end_matches('\r').len();
    let mut machine = Machine::new(&program);
    let (mut promoted, mut copied) = (String::new(), 0);
    for (index, example) in examples.iter().enumerate() {
        let Some(expression) = program.example(module, index).expression else { continue };
        let value = printed(&mut machine, expression);
        if example.expectation.is_some_and(|expectation| expectation.text == value) {
            continue;
        }
        let before = &text[..example.span.start as usize];
        let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
        let marks = if example.is_doc_test { "-- | " } else { "-- " };
        promoted.extend([&text[copied..end_of(example.span)], line_end, indent, marks, &value]);
        copied = end_of(example.expectation.map_or(example.span, |expectation| expectation.span));
    }
    promoted + &text[copied..]
}
