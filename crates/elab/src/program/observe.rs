//! Checks that are run again so that a tool can watch them.

use heff_base::Span;
use heff_resolve::{DefinitionId, ModuleId};
use heff_syntax::ast::TypeBody;

use super::Program;
use crate::check::Checker;
use crate::check::observe::{Observations, Watch};

impl Program<'_> {
    /// Checks the definitions and examples of a module that touch `within`, and gives what was seen on the way.
    pub fn observe(self, module: ModuleId, within: Span, watch: Watch) -> Observations {
        self.observe_where(module, |span| span.start <= within.end && within.start <= span.end, watch)
    }

    /// The same for the definitions and examples whose spans pass a test.
    pub fn observe_where(self, module: ModuleId, touches: impl Fn(Span) -> bool, watch: Watch) -> Observations {
        let mut observations = Observations::default();
        for id in self.modules()[module].ids().filter(|&id| touches(self.modules()[id].span)) {
            self.observe_definition(id, watch, &mut observations);
        }
        let examples = self.modules()[module].file().examples.iter().enumerate();
        for (index, example) in examples.filter(|(_, example)| touches(example.whole())) {
            self.briefly(module, self.visible_to(module, example), |checker| {
                checker.observed(watch, &mut observations, |checker| {
                    let (_, ty) = checker.example(index);
                    checker.expectation(index, ty);
                });
            });
        }
        observations
    }

    /// Adds what is seen in one definition, unless `deriving` wrote it.
    pub fn observe_definition(self, id: DefinitionId, watch: Watch, into: &mut Observations) {
        if self.modules()[id].derived {
            return;
        }
        let mut run = |check: &dyn for<'q> Fn(&mut Checker<'q>)| {
            self.briefly(id.module, 0, |checker| checker.observed(watch, into, check));
        };
        run(&|checker| drop(checker.signature(id)));
        match self.modules()[id].type_body() {
            Some(TypeBody::Alias(_)) => {}
            Some(_) => run(&|checker| drop(checker.statics(id))),
            None => run(&|checker| _ = checker.body(id)),
        }
    }
}
