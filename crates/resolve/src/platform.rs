//! Which of the library's modules a program may import, by where it runs.

use heff_base::Diagnostic;

use crate::{ModuleId, Modules, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    C,
    JavaScript,
}

impl Platform {
    /// A diagnostic at each import that cannot work here, in `root` and in the user's modules that it reaches.
    /// `is_only_for_c` says whether a module of the library has a provider in C and none in JavaScript.
    pub fn misplaced_imports(
        self,
        modules: &Modules,
        root: ModuleId,
        is_only_for_c: &dyn Fn(&str) -> bool,
    ) -> Vec<(ModuleId, Diagnostic)> {
        let mut found = vec![];
        for module in modules.reached(&[root], |module| module.source.origin != Origin::Library) {
            for (written, import) in module.file().imports.iter().zip(&module.imports) {
                let Some(id) = import.module.filter(|&id| modules[id].source.origin == Origin::Library) else {
                    continue;
                };
                let (name, span) = (written.module.text, written.module.span);
                let diagnostic = match self {
                    Platform::C if name.starts_with("browser.") => {
                        Diagnostic::new("E0351", span, format!("`{name}` is for pages, and this is a C program"))
                            .note("compile it with `--backend=page`, or say `backend = Page` in its build.hf")
                    }
                    Platform::JavaScript if name.starts_with("std.") => {
                        let mut needed = modules.reached(&[id], |_| true).into_iter().map(|each| &each.source.name);
                        let Some(cause) = needed.find(|each| is_only_for_c(each)) else { continue };
                        let through = if cause == name { String::new() } else { format!("it imports `{cause}`, and ") };
                        Diagnostic::new("E0352", span, format!("`{name}` is for C programs, and this is JavaScript"))
                            .note(format!("{through}`{cause}` has a provider only in C"))
                    }
                    _ => continue,
                };
                found.push((module.id, diagnostic));
            }
        }
        found
    }
}
