//! Questions about a term: what it captures or mentions, and whether it is small enough to inline.

use std::rc::Rc;

use heff_ir::term::{Global, Lambda, Local, Term};
use rustc_hash::{FxHashMap, FxHashSet};

/// The free variables of lambdas, by address. Each is walked once, however deeply they nest.
#[derive(Default)]
pub struct FreeVariables(FxHashMap<*const Lambda, Rc<[Local]>>);

impl FreeVariables {
    pub fn of(&mut self, lambda: &Lambda) -> Rc<[Local]> {
        if let Some(known) = self.0.get(&std::ptr::from_ref(lambda)) {
            return known.clone();
        }
        let mut used: Vec<Local> = vec![];
        let mut bound: FxHashSet<Local> = lambda.parameters.iter().copied().collect();
        let mut pending = vec![&lambda.body];
        while let Some(term) = pending.pop() {
            match term {
                Term::Local(local) => used.push(*local),
                Term::Lambda(inner) => used.extend(self.of(inner).iter()),
                Term::LetRec(local, inner, _) => {
                    bound.insert(*local);
                    used.extend(self.of(inner).iter());
                }
                Term::Let(local, ..) => bound.extend([*local]),
                Term::Case(case) => bound.extend(case.arms.iter().flat_map(|arm| &arm.fields)),
                _ => {}
            }
            push_parts(term, &mut pending);
        }
        used.retain(|local| !bound.contains(local));
        used.sort_unstable();
        used.dedup();
        self.0.entry(lambda).or_insert(used.into()).clone()
    }
}

/// Whether a body makes no function and has few parts, as operators and the wrappers of primitives do.
pub fn is_small(body: &Term) -> bool {
    let mut pending = vec![body];
    for _ in 0..=12 {
        match pending.pop() {
            None => return true,
            Some(Term::Lambda(_) | Term::LetRec(..)) => return false,
            Some(term) => push_parts(term, &mut pending),
        }
    }
    false
}

/// The top-level definitions that a term mentions.
pub fn mentions(term: &Term) -> Vec<Global> {
    let (mut found, mut pending) = (vec![], vec![term]);
    while let Some(term) = pending.pop() {
        match term {
            Term::Global(global) => found.push(*global),
            Term::Lambda(lambda) | Term::LetRec(_, lambda, _) => pending.push(&lambda.body),
            _ => {}
        }
        push_parts(term, &mut pending);
    }
    found
}

/// The terms directly inside one, less the bodies of lambdas.
fn push_parts<'a>(term: &'a Term, parts: &mut Vec<&'a Term>) {
    match term {
        Term::Local(_) | Term::Global(_) | Term::Literal(_) | Term::Lambda(_) | Term::Abandon(_) => {}
        Term::Apply(apply) => parts.extend(apply.arguments.iter().chain([&apply.function])),
        Term::Let(_, value, body) => parts.extend([&**value, body]),
        Term::LetRec(_, _, part) | Term::Field(part, ..) => parts.push(part),
        Term::Make(_, terms) | Term::Primitive(_, terms) | Term::Host(_, terms) => parts.extend(terms),
        Term::List(_, items, tail) => parts.extend(items.iter().chain([&**tail])),
        Term::Case(case) => {
            parts.extend(case.arms.iter().map(|arm| &arm.body).chain(&case.default).chain([&case.subject]));
        }
    }
}
