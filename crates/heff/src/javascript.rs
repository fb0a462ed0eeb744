//! From a file to a page's script or an ES module, with the files that go beside it.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use heff_backend_js::{Export, Input, Script};
use heff_elab::{Program, Type};
use heff_ide::interface;
use heff_opt::Root;
use heff_resolve::{ModuleId, Platform};
use heff_workspace::{Workspace, rewrite};

use crate::lower::{self, Backend};

pub const JAVASCRIPT: Backend = Backend {
    platform: Platform::JavaScript,
    extension: "provider.js",
    provides: heff_backend_js::provides,
    described: |_, _, _| Ok(String::new()),
    unrolls: false,
};

pub fn map_of(script: &Path) -> PathBuf {
    script.with_added_extension("map")
}

fn with_program(file: &Path, out: &Path, use_it: impl FnOnce(Program, &Workspace) -> Result<()>) -> Result<()> {
    let is_directory = out.is_dir() || out.as_os_str().as_encoded_bytes().ends_with(b"/");
    ensure!(!is_directory, "{} is a directory, and JavaScript is written to one file", out.display());
    let workspace = Workspace::around(file)?;
    Program::with(&workspace.load(&[file.to_owned()])?, |program| use_it(program, &workspace))
}

fn write(program: Program, script: &Script, out: &Path) -> Result<()> {
    let map = map_of(out);
    rewrite(&map, script.source_map(program.modules()))?;
    rewrite(out, script.text(map.file_name().unwrap_or_default().as_encoded_bytes()))
}

pub fn write_page(file: &Path, entry: &str, fuel: bool, out: &Path) -> Result<()> {
    with_program(file, out, |checked, workspace| {
        let lowered = lower::entry(checked, workspace, entry, fuel, &JAVASCRIPT)?;
        let input = Input { checked, code: &lowered.program, effects: &lowered.effects, providers: &lowered.providers };
        write(checked, &heff_backend_js::page(input).map_err(Error::msg)?, out)
    })
}

pub fn write_module(file: &Path, fuel: bool, out: &Path) -> Result<()> {
    with_program(file, out, |checked, workspace| {
        lower::check(checked, workspace, fuel, &JAVASCRIPT)?;
        let (mut exports, mut roots, mut effects) = (vec![], vec![], vec![]);
        for id in checked.modules()[ModuleId(0)].ids().filter(|&id| interface::is_listed(checked, id)) {
            if checked.is_type(id) {
                continue;
            }
            let ty = checked.type_of(id);
            let (parameters, result) = ty.uncurried();
            let mut entry = None;
            if let (Type::Computation(_), Ok(found)) = (result, checked.entry_after(id, parameters.len())) {
                let (_, missing) = lower::providers(checked, workspace, &found.effects, &JAVASCRIPT)?;
                entry = missing.is_empty().then_some(found);
            }
            let runs = entry.is_some();
            let global = entry.as_ref().map_or(checked.global(id), |entry| entry.run);
            roots.push(Root::Call(global, parameters.len() + usize::from(runs)));
            effects.extend(entry.into_iter().flat_map(|entry| entry.effects));
            exports.push(Export { name: checked.modules()[id].name.text.into(), ty, runs });
        }
        let (providers, _) = lower::providers(checked, workspace, &effects, &JAVASCRIPT)?;
        let input = Input {
            checked,
            code: &lower::optimised(checked, &roots, fuel, &JAVASCRIPT),
            effects: &effects,
            providers: &providers,
        };
        write(checked, &heff_backend_js::module(input, &exports).map_err(Error::msg)?, out)?;
        let declarations = heff_backend_js::declarations(checked, &exports);
        // For `x.mjs`, TypeScript looks only at `x.d.mts`.
        if out.extension().is_some_and(|extension| extension == "mjs") {
            rewrite(&out.with_extension("d.mts"), &declarations)?;
        }
        rewrite(&out.with_extension("d.ts"), declarations)
    })
}
