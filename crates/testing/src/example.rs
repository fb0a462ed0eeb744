//! Doc tests and watches.

use heff_eval::{Failure, Machine};
use heff_ir::term::Global;
use heff_resolve::Module;
use heff_syntax::ast::{DeclarationKind, Example};

/// An example that takes more is `<diverged>`.
pub const MAX_EXAMPLE_STEPS: u64 = 100_000_000;

pub struct ExampleResult {
    pub line: usize,
    /// The definition that it documents, or the `test NAME` above it. It may be empty.
    pub name: String,
    pub expression: String,
    pub expected: String,
    pub actual: String,
    pub holds: bool,
}

/// The text of a value, or of its failure to have one. It is always one line.
pub(crate) fn printed(machine: &mut Machine, expression: Global) -> String {
    machine.allow(MAX_EXAMPLE_STEPS);
    machine.evaluate(expression).and_then(|value| machine.print(&value)).unwrap_or_else(|failure| match failure {
        Failure::Abandoned(_) => "<abandoned>".into(),
        Failure::OutOfSteps | Failure::OutOfMemory | Failure::StackOverflow => "<diverged>".into(),
        Failure::Panic(_) | Failure::IllTyped => format!("<panic: {}>", failure.to_string().replace(['\r', '\n'], " ")),
    })
}

pub(crate) fn name<'a>(module: &Module<'a>, example: &Example) -> &'a str {
    let start = example.span.start;
    if example.is_doc_test {
        let documented = module.definitions.iter().find(|definition| definition.span.start > start);
        return documented.map_or("", |definition| definition.name.text);
    }
    let declarations = module.file().declarations;
    let above = &declarations[..declarations.partition_point(|declaration| declaration.span.start < start)];
    let named = above.iter().rev().find_map(|declaration| match declaration.kind {
        DeclarationKind::TestName(name) => Some(name.text),
        _ => None,
    });
    named.unwrap_or_default()
}
