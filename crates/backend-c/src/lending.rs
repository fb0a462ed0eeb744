//! Which variables are kept alive by others.
//!
//! A field is lent by its cell, an element by its array, and a block's parameter by a variable that all its arguments
//! come from. A variable holds a reference of its own only where none of its chain of lenders is live. That depends on
//! liveness alone, so the paths into a block always agree about it.

use heff_ir::flat::{Atom, BlockId, End, Function, Operation, Step, Variable};
use heff_ir::{Primitive, Simple};

use crate::liveness::Graph;
use crate::storage::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lender {
    Nobody,
    /// It outlives the call: it comes from a borrowed parameter, a constant or a top-level value.
    Outside,
    Variable(Variable),
}

pub struct Lenders(Vec<Lender>);

/// Whether the step gives a part of its first operand, with no reference added.
pub fn lends(step: &Step, layout: &Layout) -> bool {
    match step.operation {
        Operation::Field(..) | Operation::Fill(..) | Operation::Global(_) => true,
        Operation::Primitive(Primitive::Simple(Simple::LazyForce)) => true,
        Operation::Primitive(Primitive::Simple(Simple::ArrayGet)) => layout.usages[step.result.index()].is_never_flat(),
        _ => false,
    }
}

impl Lenders {
    /// Assumes that each loop keeps to the lenders that it is entered with, and starts again where one does not.
    pub fn infer(
        function: &Function,
        graph: &Graph,
        layout: &Layout,
        live: &[Vec<Variable>],
        owns: &[bool],
        held: &[(Variable, Variable)],
    ) -> Lenders {
        let mut refused = vec![false; function.variables.len()];
        loop {
            let mut lenders = Lenders(vec![Lender::Nobody; function.variables.len()]);
            for (parameter, _) in function.parameters().iter().zip(owns).filter(|(_, owned)| !**owned) {
                lenders.0[parameter.index()] = Lender::Outside;
            }
            for (parameter, holder) in held {
                lenders.0[parameter.index()] = Lender::Variable(*holder);
            }
            let is_held = |variable: &Variable| held.iter().any(|(one, other)| variable == one || variable == other);
            let mut settled = true;
            for &id in &graph.order {
                let block = &function[id];
                for (position, parameter) in block.parameters.iter().enumerate() {
                    if let Some(arguments) = entering(function, graph, id, position)
                        && !refused[parameter.index()]
                        && !is_held(parameter)
                    {
                        lenders.0[parameter.index()] = lenders.common(&arguments, layout, &live[id.index()]);
                    }
                }
                for step in block.steps.iter().filter(|step| lends(step, layout)) {
                    let whole =
                        step.operands.first().and_then(Atom::variable).filter(|whole| layout.is_counted(*whole));
                    lenders.0[step.result.index()] = match whole {
                        Some(whole) if lenders.of(whole) != Lender::Outside => Lender::Variable(whole),
                        _ => Lender::Outside,
                    };
                }
                if let End::Jump(target, arguments) = &block.end {
                    for (parameter, argument) in function[*target].parameters.iter().zip(arguments) {
                        if !is_held(parameter) && !lenders.comes_from(argument, lenders.of(*parameter), layout) {
                            refused[parameter.index()] = true;
                            settled = false;
                        }
                    }
                }
            }
            if settled {
                return lenders;
            }
        }
    }

    pub fn of(&self, variable: Variable) -> Lender {
        self.0[variable.index()]
    }

    /// Its lender, that one's lender, and so on.
    pub fn chain(&self, variable: Variable) -> impl Iterator<Item = Variable> + '_ {
        let next =
            |variable: &Variable| if let Lender::Variable(next) = self.of(*variable) { Some(next) } else { None };
        std::iter::successors(Some(variable), next).skip(1)
    }

    pub fn comes_from(&self, argument: &Atom, lender: Lender, layout: &Layout) -> bool {
        let counted = argument.variable().filter(|variable| layout.is_counted(*variable));
        match (counted, lender) {
            (_, Lender::Nobody) => true,
            (None, _) => !layout.of(argument).is_wide(),
            (Some(variable), _) if self.of(variable) == Lender::Outside => true,
            (Some(_), Lender::Outside) => false,
            (Some(variable), Lender::Variable(lender)) => {
                variable == lender || self.chain(variable).any(|v| v == lender)
            }
        }
    }

    fn common(&self, arguments: &[&Atom], layout: &Layout, live: &[Variable]) -> Lender {
        let fits = |lender: &Lender| arguments.iter().all(|argument| self.comes_from(argument, *lender, layout));
        let inner = arguments.iter().find(|argument| !self.comes_from(argument, Lender::Outside, layout));
        let Some(inner) = inner else { return Lender::Outside };
        let candidates = inner.variable().into_iter().flat_map(|first| [first].into_iter().chain(self.chain(first)));
        let held = candidates.filter(|candidate| live.binary_search(candidate).is_ok());
        held.map(Lender::Variable).find(fits).unwrap_or(Lender::Nobody)
    }
}

/// What the jumps from before a block pass to one of its parameters. Nothing if it is not jumps that lead there.
fn entering<'a>(function: &'a Function, graph: &Graph, block: BlockId, position: usize) -> Option<Vec<&'a Atom>> {
    let before = graph.predecessors[block.index()].iter().filter(|from| !graph.closes_loop(**from, block));
    let arguments = before.map(|from| match &function[*from].end {
        End::Jump(_, arguments) => Some(&arguments[position]),
        _ => None,
    });
    arguments.collect::<Option<Vec<_>>>().filter(|arguments| !arguments.is_empty())
}
