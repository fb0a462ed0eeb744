//! A program of the library that is given a module's tests, or its benchmarks, to run compiled.

use heff_elab::{Program, Type};
use heff_ir::term::{Definition, Definitions, Global, Outcome, Term};
use heff_resolve::{DefinitionId, ModuleId};

use crate::runner::outermost;

/// A module of the library with a `main`, and with an empty list whose name is given too.
pub type Driver = (&'static str, &'static str);

pub const INTEGRATION: Driver = ("internal.integration", "tests");
pub const BENCHMARKS: Driver = ("internal.measure", "all");

/// A program in which the driver's list holds one module's outermost definitions of its element type.
pub struct Harness<'p> {
    program: Program<'p>,
    list: Global,
    filled: Definition,
    pub main: DefinitionId,
    pub is_empty: bool,
}

impl<'p> Harness<'p> {
    /// Nothing if the program lacks the driver.
    pub fn new(program: Program<'p>, module: ModuleId, (driver, list): Driver) -> Option<Harness<'p>> {
        let find = |name| program.modules().in_library(driver, name);
        let (list, main) = (find(list)?, find("main")?);
        let Type::Declared(list_type, element) = program.type_of(list) else { return None };
        let [(nil, _), (cons, _)] = program.constructors(list_type).1.try_into().ok()?;
        let [Type::Declared(element, _)] = element[..] else { return None };
        let found = outermost(program, &program.modules()[module], element);
        let (is_empty, items) =
            (found.is_empty(), found.into_iter().map(|id| Term::Global(program.global(id))).collect());
        let list = program.global(list);
        let Definition { module, name, place, .. } = program.definition(list);
        let body = Term::List(cons, items, Box::new(Term::Make(nil, vec![])));
        let filled = Definition {
            module: module.clone(),
            name: name.clone(),
            place: *place,
            locals: vec![],
            result: Outcome::Value,
            body,
        };
        Some(Harness { program, list, filled, main, is_empty })
    }
}

impl Definitions for Harness<'_> {
    fn definition(&self, global: Global) -> &Definition {
        if global == self.list { &self.filled } else { self.program.definition(global) }
    }
}
