//! Which functions share a C file. An edit should change few files, and a file be worth starting the compiler for.

use std::collections::BTreeSet;

use heff_ir::flat::{Atom, Constant, Function, FunctionId, Program};

use super::names;
use crate::size;

#[derive(Clone, Copy)]
pub enum Files {
    One,
    ByModule,
    /// Of about that many lines each.
    OfSize(usize),
}

fn mentioned<'a>(program: &'a Program, function: &'a Function) -> impl Iterator<Item = FunctionId> + 'a {
    let closures = function.closures().map(|(code, _)| code);
    let constants = function.blocks.iter().flat_map(|block| block.operands()).filter_map(|atom| match atom {
        Atom::Constant(id) if let Constant::Closure(code) = program.constants[id.index()] => Some(code),
        _ => None,
    });
    function.callees().chain(closures).chain(constants)
}

/// Moves each of a function's several copies to the module that first uses it, whose code is what it was made for.
pub fn move_copies(program: &mut Program) {
    let mut may_move: Vec<bool> = program.copy_counts().into_iter().map(|copies| copies > 2).collect();
    for user in 0..program.functions.len() {
        may_move[user] = false;
        let home = program.functions[user].module.clone();
        for used in mentioned(program, &program.functions[user]).collect::<Vec<_>>() {
            let function = &mut program.functions[used.index()];
            if std::mem::take(&mut may_move[used.index()]) && function.module != home {
                function.name = format!("{} {}", std::mem::replace(&mut function.module, home.clone()), function.name);
            }
        }
    }
}

/// Each file's name and functions.
pub fn group(program: &Program, files: Files) -> Vec<(String, BTreeSet<FunctionId>)> {
    let function = |id: &FunctionId| &program.functions[id.index()];
    let size = |ids: &[FunctionId]| ids.iter().map(|id| size::of(function(id))).sum::<usize>();
    let mut ids: Vec<FunctionId> = (0..program.functions.len() as u32).map(FunctionId).collect();
    ids.sort_by_key(|id| &function(id).module);
    let modules = ids.chunk_by(|a, b| function(a).module == function(b).module);
    let groups: Vec<Vec<FunctionId>> = match files {
        Files::One => vec![ids.clone()],
        Files::ByModule => modules.map(Vec::from).collect(),
        // A large module has files of its own, and small ones share.
        Files::OfSize(lines) => {
            let (large, small): (Vec<_>, Vec<_>) = modules.partition(|ids| size(ids) > lines / 2);
            let runs = large.iter().map(|module| module.chunks(1).collect()).chain([small]);
            runs.flat_map(|pieces: Vec<_>| pack(&pieces, lines, size)).collect()
        }
    };
    let mut unique = names::Unique::default();
    groups
        .into_iter()
        .map(|ids| (unique.of(names::identifier(&function(&ids[0]).module)), ids.into_iter().collect()))
        .collect()
}

/// Joins pieces, in order, into groups of about one size. A piece that is large enough is a group by itself.
fn pack(pieces: &[&[FunctionId]], lines: usize, size: impl Fn(&[FunctionId]) -> usize) -> Vec<Vec<FunctionId>> {
    let total: usize = pieces.iter().map(|piece| size(piece)).filter(|size| *size < lines).sum();
    let share = total.div_ceil(total.div_ceil(lines).max(1));
    let (mut groups, mut alone, mut filled) = (vec![], vec![], usize::MAX);
    for piece in pieces {
        if size(piece) >= lines {
            alone.push(piece.to_vec());
            continue;
        }
        if filled >= share {
            groups.push(vec![]);
            filled = 0;
        }
        filled += size(piece);
        groups.last_mut().into_iter().for_each(|group: &mut Vec<_>| group.extend(*piece));
    }
    [groups, alone].concat()
}
