//! Flat IR to C. The passes, in order:
//!
//! | Pass | Decides |
//! |---|---|
//! | [`split`] | where a very large function is cut into pieces |
//! | [`convention`] | how each function is called, and whether it can fail |
//! | [`usage`] | what the uses of each variable say about its type |
//! | [`packing`] | which tags hold their number with no cell |
//! | [`storage`] | which variables are unboxed, and which are immediates that need no counting |
//! | [`borrow`] | which parameters a function only borrows |
//! | [`holding`] | which loops own a value on behalf of a borrowed parameter |
//! | [`lending`] | which variables are kept alive by others |
//! | [`count`] | where references are added and dropped, and which cells are reused |
//! | [`hot`] | which loops get a faster copy |
//! | [`emit`](mod@emit) | the text, in units |

mod borrow;
mod convention;
mod count;
mod emit;
mod flow;
pub mod foreign;
mod holding;
mod hot;
mod lending;
mod liveness;
mod packing;
mod provider;
mod range;
mod reuse;
mod runtime;
mod size;
mod split;
mod storage;
mod usage;

use heff_ir::flat::{FunctionId, Program, Variable};

use emit::Files;
pub use provider::{Features, Provider, hosts, provides};
pub use runtime::{BANNER, HEADERS, RUNTIME};

/// A C file. Its name, which has no extension, and its text change only when its own functions do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub name: String,
    pub text: String,
}

/// What the passes know about a program.
struct Analysis {
    program: Program,
    conventions: Vec<convention::Convention>,
    packing: packing::Packing,
    layouts: Vec<storage::Layout>,
    /// For each parameter of each function, whether the caller hands over a reference.
    owns: Vec<Vec<bool>>,
    /// For each function, the parameters of its loop that have holders, with those.
    held: Vec<Vec<(Variable, Variable)>>,
    features: Features,
    /// Whether speed is worth more C.
    release: bool,
}

fn analyse(program: &Program, features: Features, release: bool) -> Analysis {
    let mut program = program.clone();
    emit::move_copies(&mut program);
    split::split(&mut program, size::huge(release));
    debug_assert_eq!(program.verify(), Ok(()));
    let conventions = convention::choose(&mut program, features);
    let flow = flow::Flow::new(&program);
    let usages = usage::infer(&program, &flow);
    let packing = packing::Packing::choose(&program, &usages);
    let mut layouts = storage::infer(&program, &conventions, usages);
    let owns = borrow::infer(&program, &conventions, &layouts, &packing, &flow);
    let each = (0..).map(FunctionId).zip(&mut program.functions).zip(&mut layouts);
    let held =
        each.map(|((id, function), layout)| holding::add_holders(id, function, layout, &owns[id.index()])).collect();
    Analysis { program, conventions, packing, layouts, owns, held, features, release }
}

/// The program's own C, to be linked with its providers' units and with [`RUNTIME`]. All of them include [`HEADERS`],
/// and must be compiled with the macros of the features.
pub fn emit(program: &Program, features: Features, release: bool) -> Vec<Unit> {
    emit::units(&analyse(program, features, release), Files::OfSize(1500))
}

/// The program, its providers and the runtime as one file, to be compiled with `-O2 -pthread -lm`.
pub fn emit_whole(program: &Program, providers: &[Provider], release: bool) -> String {
    let providers = Provider::reached(providers, program);
    let features = Features::of(&providers);
    let own = emit::units(&analyse(program, features, release), Files::One);
    let units: Vec<Unit> = providers.iter().map(|provider| provider.unit()).chain(own).collect();
    runtime::amalgamate(features, &units)
}

/// As [`emit_whole`], but each file apart, after its name.
pub fn emit_files(program: &Program, providers: &[Provider], release: bool) -> Vec<(String, String)> {
    let providers = Provider::reached(providers, program);
    let features = Features::of(&providers);
    let own = emit::units(&analyse(program, features, release), Files::ByModule);
    let units = providers.iter().map(|provider| provider.unit()).chain(own);
    runtime::with_files(features, units)
}
