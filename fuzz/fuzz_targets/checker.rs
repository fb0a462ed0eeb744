//! Any text is checked, against the real library, and erased if it can be.
#![no_main]

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use heff_elab::Program;
use heff_fuzz::{assert_placed, with_stack};
use heff_resolve::{Contents, Locate, ModuleId, Origin, Source, Sources};
use heff_workspace::Workspace;

/// The library, parsed once, and no other file.
struct Library(HashMap<String, Source>);

impl Locate for Library {
    fn library(&self, name: &str) -> Option<Source> {
        self.0.get(name).cloned()
    }

    fn user(&self, _: &str) -> Result<Option<Source>, String> {
        Ok(None)
    }

    fn library_names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}

static LIBRARY: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let workspace = Workspace::around(".".as_ref()).unwrap();
    let sources = workspace.library_names().into_iter().filter_map(|name| workspace.library(&name));
    Arc::new(Library(sources.map(|source| (source.name.clone(), source)).collect()))
});

libfuzzer_sys::fuzz_target!(|text: &str| with_stack(|| {
    let parsed = Contents::new(text.into());
    let name = parsed.file().claim.map_or("fuzzed", |claim| claim.name.text).to_owned();
    let root = Source { name, path: "fuzzed.hf".into(), origin: Origin::User, parsed };
    Program::with(&Sources::load(vec![root], LIBRARY.clone()), |program| {
        assert_placed(text, &program.check_module(ModuleId(0), true));
    });
}));
