//! The C text of a program, in units.

mod call;
mod fast;
mod function;
mod group;
mod names;
mod number;
mod statics;
mod step;
mod test;

use std::collections::BTreeSet;
use std::fmt::Write;

use heff_ir::flat::{End, FunctionId, Operation, Program};
use rayon::prelude::*;

use crate::{Analysis, Unit, size};
use group::group;
pub use group::{Files, move_copies};
use statics::Statics;
pub use statics::quote;

/// In a program of more lines than this, every function counts as [huge](size::huge), unless it is a release.
const LARGE_PROGRAM: usize = 20_000;

const UNOPTIMISED: &str =
    "#ifdef __clang__\n#pragma clang optimize off\n#else\n#pragma GCC optimize(\"O0\")\n#endif\n\n";

pub fn units(analysis: &Analysis, files: Files) -> Vec<Unit> {
    let names = names::of_functions(&analysis.program);
    let groups = group(&analysis.program, files);
    let written: Vec<(Statics, String)> = groups
        .par_iter()
        .map(|(_, functions)| {
            let mut statics = Statics::new(analysis, &names);
            let text = functions.iter().map(|function| function::write(&mut statics, *function)).collect();
            statics.finish();
            (statics, text)
        })
        .collect();

    let mut exported = vec![false; names.len()];
    for ((_, own), (statics, _)) in groups.iter().zip(&written) {
        statics.functions.difference(own).for_each(|function| exported[function.index()] = true);
    }
    let huge = match (files, analysis.program.functions.iter().map(size::of).sum()) {
        (Files::OfSize(_), LARGE_PROGRAM..) if !analysis.release => 0,
        (Files::OfSize(_), _) => size::huge(analysis.release),
        _ => size::huge(true),
    };
    let assemble = |((name, own), (statics, bodies)): ((String, BTreeSet<FunctionId>), (Statics, String))| {
        let is_huge = own.iter().all(|function| size::of(&analysis.program.functions[function.index()]) > huge);
        let mut text = format!("{}#include \"heff.h\"\n\n", if is_huge { "#define HEFF_COMPACT\n" } else { "" });
        if own.len() == 1
            && own.iter().all(|function| size::is_vast_leaf(&analysis.program.functions[function.index()]))
        {
            text += UNOPTIMISED;
        }
        let mut declared: Vec<&FunctionId> = own.union(&statics.functions).collect();
        declared.sort_by_key(|function| &names[function.index()]);
        for function in declared {
            let linkage = if exported[function.index()] { "" } else { "static " };
            let _ = writeln!(text, "{linkage}{};", call::prototype(analysis, &names, *function));
        }
        text += &statics.definitions(&own);
        text += &bodies;
        if let Some(root) = analysis.program.roots.first().filter(|root| own.contains(root)) {
            let _ = writeln!(text, "\nHEFF_LOCAL heff heff_slots[{}];\n", slots(&analysis.program));
            let entry = &names[root.index()];
            let _ = writeln!(text, "int main(int count, char **arguments) {{ heff_main(count, arguments, {entry}); }}");
        }
        Unit { name, text }
    };
    groups.into_iter().zip(written).map(assemble).collect()
}

/// Room for the longest call after the arguments of a partial application, or for the most results.
fn slots(program: &Program) -> usize {
    let mut longest = 4;
    for function in &program.functions {
        longest = longest.max(function.parameters().len());
        for block in &function.blocks {
            let applied = block.steps.iter().filter(|step| step.operation == Operation::Apply);
            longest = applied.map(|step| step.operands.len()).fold(longest, usize::max);
            if matches!(block.end, End::TailApply(_) | End::Return { .. }) {
                longest = longest.max(block.end.operands().len());
            }
        }
    }
    (2 * longest).next_multiple_of(64)
}
