//! Providers: the C files that perform a module's operations.

use std::sync::Arc;

use heff_ir::Host;
use heff_ir::flat::{Operation, Program};
use rustc_hash::FxHashSet;

use crate::Unit;

/// The text of `M.provider.c`.
#[derive(Clone, Debug)]
pub struct Provider {
    pub module: String,
    pub source: String,
}

/// What a program pays for only when one of its providers asks, with a line such as `// heff: threads`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// Values cross between threads.
    pub threads: bool,
    /// An operation stops computations, or catches their failures. So each caller checks what it has called.
    pub unwinds: bool,
    /// An operation catches failures, a stack overflow among them.
    pub catches: bool,
}

impl Features {
    pub fn of(providers: &[&Provider]) -> Features {
        let asked = |word| providers.iter().any(|provider| provider.requests().any(|request| request == word));
        Features { threads: asked("threads"), unwinds: asked("stops") || asked("catches"), catches: asked("catches") }
    }

    pub fn macros(self) -> impl Iterator<Item = &'static str> {
        let macros = [(self.threads, "HEFF_THREADS"), (self.unwinds, "HEFF_UNWIND"), (self.catches, "HEFF_CATCHES")];
        macros.into_iter().filter_map(|(is_on, name)| is_on.then_some(name))
    }
}

impl Provider {
    /// Those whose operations the program performs.
    pub fn reached<'a>(providers: &'a [Provider], program: &Program) -> Vec<&'a Provider> {
        let hosts = hosts(program);
        let mut modules: FxHashSet<&str> = hosts.iter().map(|host| host.module.as_str()).collect();
        providers.iter().filter(|provider| modules.remove(provider.module.as_str())).collect()
    }

    fn requests(&self) -> impl Iterator<Item = &str> {
        self.source.lines().filter_map(|line| line.strip_prefix("// heff:")).flat_map(str::split_whitespace)
    }

    /// The linker's flags that it asks for, with a line such as `// heff: -lz`.
    pub fn libraries(&self) -> impl Iterator<Item = &str> {
        self.requests().filter(|request| request.starts_with("-l"))
    }

    pub fn unit(&self) -> Unit {
        let module = module_symbol(&self.module);
        let source = self.source.trim_start_matches('\u{feff}');
        let file = crate::emit::quote(format!("{}.provider.c", self.module.replace('.', "/")).as_bytes());
        Unit {
            name: format!("{module}.provider"),
            text: format!("#define HEFF_MODULE {module}\n#line 1 {file}\n{source}\n#undef HEFF_MODULE\n"),
        }
    }
}

/// The operations that a program needs providers for, each once.
pub fn hosts(program: &Program) -> Vec<Arc<Host>> {
    let mut seen = FxHashSet::default();
    let steps = program.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.steps);
    steps
        .filter_map(|step| if let Operation::Host(host) = &step.operation { Some(host) } else { None })
        .filter(|host| !host.is_tick() && seen.insert(*host))
        .cloned()
        .collect()
}

/// Whether the source of a provider defines the operation.
pub fn provides(source: &str, host: &Host) -> bool {
    let wanted = format!("{},{}", word_symbol(&host.effect), word_symbol(&host.operation));
    source.split("HEFF_OPERATION(").skip(1).any(|rest| {
        rest.split_once(')').is_some_and(|(names, _)| names.split_whitespace().collect::<String>() == wanted)
    })
}

/// As `HEFF_OPERATION` spells it.
pub fn symbol(host: &Host) -> String {
    format!("provide_{}__{}__{}", module_symbol(&host.module), word_symbol(&host.effect), word_symbol(&host.operation))
}

pub fn word_symbol(word: &str) -> String {
    word.replace('\'', "_")
}

/// Different for each module, and never a macro's name.
fn module_symbol(module: &str) -> String {
    let spell = |byte: u8| match byte {
        b'.' => "_".into(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("_0{byte:02x}"),
    };
    module.bytes().map(spell).collect::<String>() + "_module"
}
