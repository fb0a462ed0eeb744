//! The optimiser: erased terms to first-order code. This file lists its passes, in order.

mod passes;
mod specialise;

use heff_ir::flat::Program;
use heff_ir::term::{Definitions, Global};
use rayon::prelude::*;
pub use specialise::witness::{Server, Witness};

/// Something that the outside of a program calls.
#[derive(Clone, Copy, Debug)]
pub enum Root {
    /// A function of no parameters, which applies the definition to one dummy argument.
    Run(Global),
    /// A function of so many parameters, which applies the definition to them. With none, it gives its value.
    Call(Global, usize),
}

/// Specialisation recurses as deep as calls nest, so this needs a thread with a large stack.
pub fn optimise(definitions: &dyn Definitions, roots: &[Root]) -> Program {
    let (mut program, loops) = specialise::specialise(definitions, roots, None);
    let loops = passes::prune::prune(&mut program).into_iter().map(|old| loops[old.index()]).collect::<Vec<_>>();
    checked(&program, "specialisation");

    passes::each(&mut program, |id, function, exits| {
        passes::simplify::simplify(function);
        passes::tail::find_tail_calls(id, function, exits);
        passes::context::loop_under_constructors(id, function);
    });
    checked(&program, "finding loops");

    passes::inline::inline(&mut program, &loops);
    passes::prune::prune(&mut program);
    checked(&program, "inlining");

    if passes::cycles::merge_tail_cycles(&mut program) {
        passes::inline::inline(&mut program, &[]);
        passes::prune::prune(&mut program);
    }
    checked(&program, "merging cycles");

    program.functions.par_iter_mut().for_each(passes::joining::join_in_place);
    checked(&program, "joining strings");

    passes::unused::remove_unused_parameters(&mut program);
    program.functions.par_iter_mut().for_each(passes::simplify::simplify);
    passes::prune::prune(&mut program);
    checked(&program, "removing unused parameters");

    passes::twins::merge_twins(&mut program);
    passes::prune::prune(&mut program);
    checked(&program, "merging twins");
    program
}

/// Makes a program faster and larger.
pub fn unroll(program: &mut Program) {
    passes::each(program, |id, function, _| passes::unroll::unroll(id, function));
    checked(program, "unrolling");
}

/// Specialises only to tell the witness what serves each call.
pub fn witness(definitions: &dyn Definitions, roots: &[Root], witness: &dyn Witness) {
    specialise::specialise(definitions, roots, Some(witness));
}

/// Spends fuel at each operation and, with `loops`, in each loop and recursion. A program that cannot reach `limited`
/// is left as it is.
pub fn tick(program: &mut Program, loops: bool) {
    passes::fuel::tick(program, loops);
    checked(program, "ticking");
}

fn checked(program: &Program, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = program.verify()
    {
        panic!("after {pass}: {fault}");
    }
}
