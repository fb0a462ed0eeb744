//! The C text of a program, in units.

mod fast;
mod function;
mod names;
mod number;
mod statics;
mod step;

use std::collections::BTreeSet;
use std::fmt::Write;

use heff_ir::flat::{End, FunctionId, Operation, Program};
use rayon::prelude::*;

use crate::{Analysis, Unit};
use statics::Statics;
pub use statics::quote;

/// Each unit has about that many lines.
pub fn units(analysis: &Analysis, lines: usize) -> Vec<Unit> {
    let names = names::of_functions(&analysis.program);
    let groups = group(&analysis.program, lines);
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
    let assemble = |((name, own), (statics, bodies)): ((String, BTreeSet<FunctionId>), (Statics, String))| {
        let mut text = String::from("#include \"heff.h\"\n\n");
        let mut declared: Vec<&FunctionId> = own.union(&statics.functions).collect();
        declared.sort_by_key(|function| &names[function.index()]);
        for function in declared {
            let linkage = if exported[function.index()] { "" } else { "static " };
            let _ = writeln!(text, "{linkage}{};", function::prototype(analysis, &names, *function));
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

/// A large module has units of its own. Small ones share, since starting the C compiler costs as much as hundreds of
/// lines do.
fn group(program: &Program, lines: usize) -> Vec<(String, BTreeSet<FunctionId>)> {
    let function = |id: &FunctionId| &program.functions[id.index()];
    let size = |id: &FunctionId| -> usize {
        let blocks = function(id).blocks.iter();
        blocks.map(|block| 3 + block.steps.iter().map(|step| 1 + step.operands.len() / 2).sum::<usize>()).sum()
    };
    let mut ids: Vec<FunctionId> = (0..program.functions.len() as u32).map(FunctionId).collect();
    ids.sort_by_key(|id| &function(id).module);
    let modules = ids.chunk_by(|a, b| function(a).module == function(b).module);
    let (large, small): (Vec<_>, Vec<_>) = modules.partition(|ids| ids.iter().map(size).sum::<usize>() > lines / 2);

    let mut runs: Vec<Vec<&[FunctionId]>> = large.iter().map(|module| module.chunks(1).collect()).collect();
    runs.push(small);
    let mut unique = names::Unique::default();
    let mut groups: Vec<(String, BTreeSet<FunctionId>)> = vec![];
    for run in runs {
        let mut filled = usize::MAX;
        for piece in run {
            if filled >= lines {
                groups.push((unique.of(names::identifier(&function(&piece[0]).module)), BTreeSet::new()));
                filled = 0;
            }
            filled += piece.iter().map(size).sum::<usize>();
            groups.last_mut().into_iter().for_each(|(_, functions)| functions.extend(piece));
        }
    }
    groups
}
