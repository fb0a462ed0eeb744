//! Doc tests and watches.

use heff_eval::{Failure, Machine};
use heff_ir::term::Global;
use heff_resolve::Module;
use heff_syntax::ast::DeclarationKind;

/// An example that takes more is `<diverged>`.
const MAX_EXAMPLE_STEPS: u64 = 100_000_000;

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

/// For each example, the definition that it documents or the `test NAME` above it.
pub(crate) fn names<'a>(module: &Module<'a>) -> impl Iterator<Item = &'a str> {
    let (mut declarations, mut group) = (module.file().declarations.iter().peekable(), "");
    module.file().examples.iter().map(move |example| {
        while let Some(above) = declarations.next_if(|declaration| declaration.span.start < example.span.start) {
            if let DeclarationKind::TestName(name) = above.kind {
                group = name.text;
            }
        }
        let documented = module.definitions.get(module.first_after(example.span.start));
        if example.is_doc_test { documented.map_or("", |definition| definition.name.text) } else { group }
    })
}
