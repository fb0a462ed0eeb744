//! How each function hands back its answer.
//!
//! One that ends by applying a closure leaves that call to a trampoline. One that can reach an operation that finishes
//! later may give a `Pending`, and is a generator if it has more to do after that. All others just return.

use heff_ir::Host;
use heff_ir::flat::{Atom, Constant, End, Function, FunctionId, Operation, Program};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub struct Manner {
    pub bounces: bool,
    pub may_wait: bool,
    pub is_generator: bool,
}

pub struct Calls {
    pub manners: Vec<Manner>,
    /// Whether applying an unknown closure may give a `Pending`.
    pub closures_wait: bool,
}

/// What a provider says about an operation.
pub trait Hosts {
    fn waits(&self, host: &Host) -> bool;

    /// Whether this operand is a computation, which only the provider runs.
    fn holds(&self, host: &Host, operand: usize) -> bool;
}

pub fn analyse(program: &Program, hosts: &dyn Hosts) -> Calls {
    let steps = |function| Function::steps(function).map(|step| &step.operation);
    let ends_in_apply =
        |function: &Function| function.blocks.iter().any(|block| matches!(block.end, End::TailApply(_)));
    let performs = |function| steps(function).any(|step| matches!(step, Operation::Host(host) if hosts.waits(host)));
    let applies = |function| steps(function).any(|step| *step == Operation::Apply);

    let bounces = with_callers(program, |end| matches!(end, End::TailCall(..)), &ends_in_apply);
    let mut may_wait = with_callers(program, |_| true, &performs);
    let closures_wait = applied_closures(program, hosts).iter().any(|code| may_wait[code.index()]);
    if closures_wait {
        may_wait = with_callers(program, |_| true, &|each| performs(each) || applies(each) || ends_in_apply(each));
    }
    let manner = |(index, function)| {
        let goes_on = |end: &End| matches!(end, End::Call { function, .. } if may_wait[function.index()]);
        let is_generator = performs(function)
            || (closures_wait && applies(function))
            || function.blocks.iter().any(|block| goes_on(&block.end));
        Manner { bounces: bounces[index], may_wait: may_wait[index], is_generator }
    };
    Calls { manners: program.functions.iter().enumerate().map(manner).collect(), closures_wait }
}

/// The functions that pass a test, and those that reach them by calls of some kind.
fn with_callers<'a>(program: &'a Program, by: fn(&End) -> bool, test: &dyn Fn(&'a Function) -> bool) -> Vec<bool> {
    let mut callers = vec![vec![]; program.functions.len()];
    for (index, function) in program.functions.iter().enumerate() {
        let callees = function.blocks.iter().filter(|block| by(&block.end)).filter_map(|block| block.end.callee());
        callees.for_each(|callee| callers[callee.index()].push(index));
    }
    let mut found: Vec<bool> = program.functions.iter().map(test).collect();
    let mut pending: Vec<usize> = (0..found.len()).filter(|&index| found[index]).collect();
    while let Some(index) = pending.pop() {
        pending.extend(callers[index].iter().filter(|&&caller| !std::mem::replace(&mut found[caller], true)));
    }
    found
}

/// The code of each closure that heff's own code might apply: all but those that go straight to a provider.
fn applied_closures(program: &Program, hosts: &dyn Hosts) -> Vec<FunctionId> {
    let constant = |atom: &Atom| match atom {
        Atom::Constant(id) => match program.constants[id.index()] {
            Constant::Closure(code) => Some(code),
            Constant::Cell(..) => None,
        },
        _ => None,
    };
    let mut applied = vec![];
    for each in &program.constants {
        if let Constant::Cell(_, fields) = each {
            applied.extend(fields.iter().filter_map(constant));
        }
    }
    for function in &program.functions {
        let made: FxHashMap<_, _> = (function.steps())
            .filter_map(
                |step| if let Operation::Closure(code) = step.operation { Some((step.result, code)) } else { None },
            )
            .collect();
        let code = |atom: &Atom| constant(atom).or_else(|| made.get(&atom.variable()?).copied());
        for step in function.steps() {
            let is_held = |index| matches!(&step.operation, Operation::Host(host) if hosts.holds(host, index));
            let others = step.operands.iter().enumerate().filter(|&(index, _)| !is_held(index));
            applied.extend(others.filter_map(|(_, atom)| code(atom)));
        }
        applied.extend(function.blocks.iter().flat_map(|block| block.end.operands()).filter_map(code));
    }
    applied
}
