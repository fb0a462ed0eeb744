//! Every use of a name. Only the definitions whose text has the name are checked.

use heff_base::Span;
use heff_elab::Program;
use heff_resolve::{Module, ModuleId, Modules, Origin};
use rayon::prelude::*;

use crate::Location;
use crate::mention::{Mention, Target, mentions};
use crate::text::{has_word, holds};

/// The names that `do` uses without writing them.
const UNWRITTEN: [&str; 2] = ["bind", "pure"];

impl Mention {
    /// Whether other files can name it. They can give an argument by the name that a signature has for it.
    pub fn is_shared(&self, modules: &Modules) -> bool {
        match self.target {
            Target::Alias(_) => false,
            Target::Local => modules[self.symbol.module].definitions.iter().any(|definition| {
                holds(definition.span, self.symbol.span)
                    && definition.parameters().iter().any(|name| name.span == self.symbol.span)
            }),
            _ => true,
        }
    }

    /// Whether a module has the import that it would need. A tag or a field can be written with none.
    pub(crate) fn can_be_in(&self, module: &Module) -> bool {
        !matches!(self.target, Target::Global(_) | Target::Module(_))
            || module.id == self.symbol.module
            || module.imports.iter().any(|import| import.module == Some(self.symbol.module))
    }

    pub(crate) fn name<'a>(&self, modules: &Modules<'a>) -> &'a str {
        if let Target::Global(id) = self.target { modules[id].name.text } else { self.symbol.text(modules) }
    }
}

/// The mentions of the same thing in one module, written or not.
pub fn in_module(program: Program, of: &Mention, id: ModuleId) -> Vec<Mention> {
    let modules = program.modules();
    let (name, is_shared) = (of.name(modules), of.is_shared(modules));
    let may_have = |span: Span| {
        let text = Location { module: id, span }.text(modules);
        match of.target {
            Target::Module(_) => false,
            Target::Local if id == of.symbol.module && holds(span, of.symbol.span) => true,
            Target::Local => is_shared && text.contains(":=") && has_word(text, name),
            _ => has_word(text, name) || (UNWRITTEN.contains(&name) && has_word(text, "do")),
        }
    };
    let mut found = mentions(program, id, may_have, false);
    found.retain(|mention| mention.symbol == of.symbol && !of.symbol.span.range().is_empty());
    found
}

/// The mentions of the same thing in the program. Of the library, only the module that declares it is searched.
pub fn everywhere(program: Program, of: &Mention, asked_in: ModuleId) -> Vec<(ModuleId, Mention)> {
    let modules = program.modules();
    let (name, is_shared) = (of.name(modules), of.is_shared(modules));
    let searches_library = modules[asked_in].source.origin == Origin::Library;
    let may_have = |module: &&Module| {
        module.id == of.symbol.module
            || (is_shared
                && of.can_be_in(module)
                && (searches_library || module.source.origin != Origin::Library)
                && (UNWRITTEN.contains(&name) || module.text().contains(name)))
    };
    let search = |module: &Module| {
        let id = module.id;
        in_module(program, of, id).into_iter().map(move |mention| (id, mention))
    };
    modules.all().par_iter().filter(may_have).flat_map_iter(search).collect()
}
