//! What is wrong with a definition, an example or a module.

use heff_base::{Diagnostic, Span};
use heff_resolve::{DefinitionId, ModuleId};
use rayon::prelude::*;

use super::Program;
use crate::check::METHODS_ARE_HIDDEN;
use crate::term::Sort;

impl Program<'_> {
    /// What is wrong with one definition. With `to_run`, its erased code is kept too.
    pub fn check_definition(self, id: DefinitionId, to_run: bool) -> Vec<Diagnostic> {
        let mut diagnostics = self.signature(id).map(|signature| signature.diagnostics.clone()).unwrap_or_default();
        if self.is_type(id) {
            diagnostics.extend(self.statics(id).into_iter().flat_map(|statics| statics.diagnostics.iter().cloned()));
        } else if to_run {
            diagnostics.extend(self.code(id).1.iter().cloned());
        } else {
            diagnostics.extend(self.briefly(id.module, 0, |checker| {
                checker.body(id);
                std::mem::take(&mut checker.diagnostics)
            }));
        }
        // A theory value is checked again, without its methods, for what others see of it. That can fail by itself.
        let is_theory_value = self.signature(id).is_some_and(|signature| signature.sort == Sort::Theory);
        if is_theory_value && !self.modules()[id].derived && !diagnostics.iter().any(Diagnostic::is_error) {
            let found = self.statics(id).into_iter().flat_map(|statics| &statics.diagnostics);
            diagnostics.extend(found.filter(|found| found.is_error()).cloned().map(|mut error| {
                if error.code != "E0320" {
                    error.notes = vec![METHODS_ARE_HIDDEN.into()];
                }
                error
            }));
        }
        diagnostics
    }

    /// What is wrong with a doc test or a watch, by its position among the module's.
    pub fn check_example(self, module: ModuleId, index: usize) -> Vec<Diagnostic> {
        self.briefly(module, self.visible_to(module, &self.modules()[module].file().examples[index]), |checker| {
            checker.example(index);
            std::mem::take(&mut checker.diagnostics)
        })
    }

    /// Everything that is wrong with a module, in the order of its text. With `to_run`, its erased code is kept too.
    pub fn check_module(self, id: ModuleId, to_run: bool) -> Vec<Diagnostic> {
        let module = &self.modules()[id];
        let definitions = (0..module.definitions.len() as u32).into_par_iter().with_min_len(32);
        let mut found: Vec<_> = definitions
            .flat_map_iter(|index| self.check_definition(DefinitionId { module: id, index }, to_run))
            .collect();
        let examples = (0..module.file().examples.len()).into_par_iter().with_min_len(32);
        found.par_extend(examples.flat_map_iter(|index| self.check_example(id, index)));
        self.assemble(id, found)
    }

    /// Adds a module's own diagnostics to those of its definitions and examples, and leaves out what only repeats.
    pub fn assemble(self, id: ModuleId, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let module = &self.modules()[id];
        found.extend(module.diagnostics().chain(&self.modules().fixities(id).diagnostics).cloned());
        // The tree of a declaration with a syntax error is a guess.
        let spoiled = module.source.parsed.spoiled();
        let is_spoiled = |span: Span| {
            spoiled[..spoiled.partition_point(|bad| bad.start <= span.start)]
                .last()
                .is_some_and(|bad| span.start <= bad.end)
        };
        found.retain(|diagnostic| !is_spoiled(diagnostic.span));
        found.extend(module.source.parsed.diagnostics().iter().cloned());
        found.sort_by_key(|diagnostic| (diagnostic.span.start, diagnostic.code));
        found.dedup_by_key(|diagnostic| (diagnostic.span, diagnostic.code));
        found
    }
}
