//! The files of a program: some roots, and all that they import.

use std::sync::{Arc, OnceLock};

use heff_base::Diagnostic;
use heff_syntax::ast::{Declaration, DeclarationKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Contents;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// heff's own library, which may declare primitives and sees only itself.
    Library,
    User,
    /// `package.hf` or `build.hf`, which has no module claim.
    Manifest,
}

#[derive(Clone)]
pub struct Source {
    /// The module name that the file's path gives it.
    pub name: String,
    /// The path as messages show it.
    pub path: String,
    pub origin: Origin,
    pub parsed: Arc<Contents>,
}

/// Finds modules by name. It is how the file system reaches the checker.
pub trait Locate: Send + Sync {
    fn library(&self, name: &str) -> Option<Source>;

    /// A module of the project or of a package. An error says why it cannot be used.
    fn user(&self, name: &str) -> Result<Option<Source>, String>;

    /// Every name that `library` knows, for suggestions.
    fn library_names(&self) -> Vec<String>;
}

pub struct Sources {
    /// The roots come first, in the order given.
    pub files: Vec<Source>,
    /// For each file, the module behind each written import. These edges have no cycle.
    pub(crate) imports: Vec<Vec<Result<ModuleId, Diagnostic>>>,
    found: FxHashMap<Request, Result<ModuleId, String>>,
    locate: Arc<dyn Locate>,
    /// The whole library, which is parsed only to suggest an import.
    everything: OnceLock<Vec<Source>>,
}

/// A module's name, and whether only the library is searched for it.
type Request = (String, bool);

/// What every module has without writing it, in the order in which they build on each other.
pub(crate) const UNWRITTEN: [&str; 3] = ["builtin", "prelude", "list"];
pub(crate) const BINARY_SUPPORT: &str = "internal.binary";

impl Source {
    pub(crate) fn may_use_binaries(&self) -> bool {
        self.parsed.may_have_binaries && !(self.origin == Origin::Library && self.is_foundation())
    }

    fn is_foundation(&self) -> bool {
        UNWRITTEN.contains(&self.name.as_str()) || self.name == BINARY_SUPPORT
    }

    fn requests(&self) -> impl Iterator<Item = Request> {
        let in_library = self.origin == Origin::Library;
        self.parsed.file().imports.iter().map(move |import| (import.module.text.to_owned(), in_library))
    }
}

impl Sources {
    /// Reads and parses everything that `roots` need, a level of imports at a time.
    pub fn load(roots: Vec<Source>, locate: Arc<dyn Locate>) -> Sources {
        let mut sources =
            Sources { files: roots, imports: vec![], found: FxHashMap::default(), locate, everything: OnceLock::new() };
        let mut known = FxHashMap::default();
        for (index, root) in sources.files.iter().enumerate() {
            known.entry((root.name.clone(), root.origin)).or_insert(ModuleId(index as u32));
        }
        let mut scanned = 0;
        while scanned < sources.files.len() {
            let mut wanted: Vec<Request> = UNWRITTEN.map(|name| (name.to_owned(), true)).into();
            for file in &sources.files[scanned..] {
                wanted.extend(file.requests());
                wanted.extend(file.may_use_binaries().then(|| (BINARY_SUPPORT.to_owned(), true)));
            }
            scanned = sources.files.len();
            wanted.retain(|request| !sources.found.contains_key(request));
            wanted.sort();
            wanted.dedup();
            let loaded =
                |name: &str, origin| Some(sources.files[known.get(&(name.to_owned(), origin))?.0 as usize].clone());
            let answers: Vec<_> = wanted.par_iter().map(|request| find(request, &*sources.locate, &loaded)).collect();
            for (request, answer) in wanted.into_iter().zip(answers) {
                let id = answer.map(|source| {
                    *known.entry((source.name.clone(), source.origin)).or_insert_with(|| {
                        sources.files.push(source);
                        ModuleId(sources.files.len() as u32 - 1)
                    })
                });
                sources.found.insert(request, id);
            }
        }
        sources.imports = sources.files.iter().map(|file| sources.link(file)).collect();
        sources.break_cycles();
        sources
    }

    /// The same files under the same numbers, with new texts for some. Their imports must stay as they are.
    pub fn edited(&self, texts: impl IntoIterator<Item = (ModuleId, String)>) -> Sources {
        let mut files = self.files.clone();
        let (mut imports, locate) = (self.imports.clone(), self.locate.clone());
        for (ModuleId(index), text) in texts {
            let parsed = Contents::new(text);
            for (target, written) in imports[index as usize].iter_mut().zip(parsed.file().imports) {
                if let Err(diagnostic) = target {
                    diagnostic.span = written.module.span;
                }
            }
            files[index as usize].parsed = parsed;
        }
        Sources { files, imports, found: FxHashMap::default(), locate, everything: OnceLock::new() }
    }

    /// The same files as they are now, with no search for them. Nothing if one has gone or has other imports, or if an
    /// import had failed.
    pub fn renewed(
        &self,
        current: impl Fn(&Source) -> Option<Arc<Contents>>,
        locate: Arc<dyn Locate>,
    ) -> Option<Sources> {
        let renew = |(old, imports): (&Source, &Vec<Result<ModuleId, Diagnostic>>)| {
            let new = Source { parsed: current(old)?, ..old.clone() };
            let is_linked_alike = Arc::ptr_eq(&old.parsed, &new.parsed)
                || (old.requests().eq(new.requests()) && old.may_use_binaries() == new.may_use_binaries());
            (is_linked_alike && imports.iter().all(Result::is_ok)).then_some(new)
        };
        let files = self.files.iter().zip(&self.imports).map(renew).collect::<Option<_>>()?;
        Some(Sources {
            files,
            imports: self.imports.clone(),
            found: FxHashMap::default(),
            locate,
            everything: OnceLock::new(),
        })
    }

    /// The modules of the library that expose a name.
    pub fn exposers(&self, name: &str) -> Vec<String> {
        let everything = self.everything.get_or_init(|| {
            let public = self.locate.library_names().into_iter().filter(|module| !module.starts_with("internal."));
            public.filter_map(|module| self.locate.library(&module)).collect()
        });
        let declares = |declaration: &Declaration| match declaration.kind {
            DeclarationKind::Signature(signature) => signature.names.iter().any(|declared| declared.text == name),
            DeclarationKind::Type(declared) => declared.name.text == name,
            _ => false,
        };
        let exposes = |source: &&Source| match source.parsed.file().claim.and_then(|claim| claim.exports) {
            Some(exports) => exports.iter().any(|export| export.name.text == name),
            None => source.parsed.file().declarations.iter().any(declares),
        };
        everything.iter().filter(exposes).map(|source| source.name.clone()).collect()
    }

    fn link(&self, file: &Source) -> Vec<Result<ModuleId, Diagnostic>> {
        let spans = file.parsed.file().imports.iter().map(|import| import.module.span);
        let link = |(request, span)| self.found[&request].clone().map_err(|why| Diagnostic::new("E0333", span, why));
        file.requests().zip(spans).map(link).collect()
    }

    /// Turns each import that closes a cycle into an error.
    fn break_cycles(&mut self) {
        let mut seen = vec![false; self.files.len()];
        let mut open = vec![false; self.files.len()];
        for root in 0..self.files.len() {
            let mut path = vec![];
            if !std::mem::replace(&mut seen[root], true) {
                path.push((root, 0));
            }
            while let Some(&mut (module, ref mut next)) = path.last_mut() {
                let position = *next;
                *next += 1;
                open[module] = position < self.imports[module].len();
                match self.imports[module].get(position) {
                    None => drop(path.pop()),
                    Some(&Ok(ModuleId(target))) if open[target as usize] => {
                        let cycle: Vec<_> = path.iter().skip_while(|step| step.0 != target as usize).copied().collect();
                        self.refuse_cycle(&cycle);
                    }
                    Some(&Ok(ModuleId(target))) if !std::mem::replace(&mut seen[target as usize], true) => {
                        path.push((target as usize, 0));
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// Each step is a module and the position after the import by which the cycle leaves it.
    fn refuse_cycle(&mut self, cycle: &[(usize, usize)]) {
        let names: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|step| self.files[step.0].name.as_str()).collect();
        let message = format!("modules import each other in a cycle: {}", names.join(" -> "));
        let (module, after) = cycle[cycle.len() - 1];
        let span = self.files[module].parsed.file().imports[after - 1].module.span;
        let note = "move what they share into a module of its own";
        self.imports[module][after - 1] = Err(Diagnostic::new("E0337", span, message).note(note));
    }
}

fn find(
    (name, library_only): &Request,
    locate: &dyn Locate,
    loaded: &(dyn Fn(&str, Origin) -> Option<Source> + Sync),
) -> Result<Source, String> {
    let library = loaded(name, Origin::Library).or_else(|| locate.library(name));
    let user = match loaded(name, Origin::User) {
        _ if *library_only => None,
        None => locate.user(name)?,
        root => root,
    };
    match (library, user) {
        (Some(_), Some(user)) => Err(format!("`{name}` is both a module of the library and the file {}", user.path)),
        (Some(source), None) | (None, Some(source)) => Ok(source),
        (None, None) => {
            let names = locate.library_names();
            let by_last_part = names.iter().map(String::as_str).find(|known| known.rsplit('.').next() == Some(name));
            Err(match by_last_part.or_else(|| crate::nearest(name, names.iter().map(String::as_str))) {
                Some(near) => format!("there is no module `{name}`; did you mean `{near}`?"),
                None => format!("there is no module `{name}`"),
            })
        }
    }
}
