//! Doc tests and watches.

use heff_base::Diagnostic;
use heff_ir::term::Global;
use heff_resolve::ModuleId;
use heff_syntax::ast::Example;

use super::Program;
use crate::erase;

/// A doc test or a watch, ready to run.
pub struct CheckedExample {
    /// Absent if it has an error.
    pub expression: Option<Global>,
    /// Present if the expectation is an expression of the same type.
    pub expectation: Option<Global>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Program<'_> {
    /// A watch sees what is above it, and a doc test its own definition too.
    pub fn visible_to(self, module: ModuleId, example: &Example) -> u32 {
        let definitions = &self.modules()[module].definitions;
        let mut seen = self.modules()[module].first_after(example.span.start);
        if example.is_doc_test {
            let start = definitions.get(seen).map(|documented| documented.span.start);
            seen += definitions[seen..]
                .iter()
                .take_while(|definition| definition.derived || Some(definition.span.start) == start)
                .count();
        }
        seen.checked_sub(1).map_or(0, |last| definitions[last].group.end)
    }

    /// Checks and erases a doc test or a watch, by its position among the module's.
    pub fn example(self, module: ModuleId, index: usize) -> CheckedExample {
        let example = &self.modules()[module].file().examples[index];
        self.briefly(module, self.visible_to(module, example), |checker| {
            checker.keeps_code = true;
            let (term, ty) = checker.example(index);
            let diagnostics = std::mem::take(&mut checker.diagnostics);
            let expectation = checker.expectation(index, ty);
            let mut add = |term| self.define(erase::definition(checker, "example", example.span, term, ty));
            let expression = (!diagnostics.iter().any(Diagnostic::is_error)).then(|| add(term));
            CheckedExample { expression, expectation: expression.and(expectation).map(add), diagnostics }
        })
    }
}
