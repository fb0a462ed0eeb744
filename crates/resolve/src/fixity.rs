//! How the operators of a module bind, and the order in which a flat chain of them is applied.

use std::cmp::Ordering;

use heff_base::Diagnostic;
use heff_syntax::ast::{Associativity, Operator};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ModuleId, Modules};

/// A fixity declaration, by its module and its position among that module's.
type GroupId = (ModuleId, usize);

#[derive(Clone, Copy)]
struct Group {
    id: GroupId,
    associativity: Associativity,
    below_everything: bool,
}

#[derive(Default)]
pub struct Fixities {
    groups: FxHashMap<String, Group>,
    /// Those behind an alias, by `Alias.name`.
    qualified: FxHashMap<String, Group>,
    /// The pairs whose first binds tighter. It is transitive.
    tighter: FxHashSet<(GroupId, GroupId)>,
    pub diagnostics: Vec<Diagnostic>,
}

/// One step of a chain in postfix order. Operand `i` stands before operator `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Operand(usize),
    Operator(usize),
}

pub(crate) fn collect(modules: &Modules, module: ModuleId) -> Fixities {
    let mut fixities = Fixities::default();
    // Later entries win, so that the order is that of names.
    for import in modules[module].imports.iter().rev() {
        let Some(target) = import.module.filter(|&target| !modules[target].fixity_declarations.is_empty()) else {
            continue;
        };
        let theirs = modules.fixities(target);
        fixities.tighter.extend(&theirs.tighter);
        for (name, group) in theirs.groups.iter().filter(|(_, group)| group.id.0 == target) {
            match import.alias {
                None => fixities.groups.insert(name.clone(), *group),
                Some(alias) => fixities.qualified.insert(format!("{alias}.{name}"), *group),
            };
        }
    }
    let declarations = || modules[module].fixity_declarations.iter().enumerate();
    for (position, (_, fixity)) in declarations() {
        let (associativity, below_everything) = (fixity.associativity, fixity.below_everything);
        for name in fixity.operators {
            let group = Group { id: (module, position), associativity, below_everything };
            if fixities.groups.insert(name.text.into(), group).is_some_and(|old| old.id.0 == module) {
                let message = format!("`{}` is given a fixity twice", name.text);
                fixities.diagnostics.push(Diagnostic::new("E0150", name.span, message));
            }
        }
    }
    for (position, (_, fixity)) in declarations() {
        let relations =
            fixity.above.iter().map(|name| (name, true)).chain(fixity.below.iter().map(|name| (name, false)));
        for (name, is_above) in relations {
            let (own, other) = ((module, position), fixities.groups.get(name.text).map(|group| group.id));
            let problem = match other {
                None => "has no fixity to be compared with",
                Some(other) if is_above && fixities.relate(own, other) => continue,
                Some(other) if !is_above && fixities.relate(other, own) => continue,
                Some(_) => "would bind both tighter and looser than these operators",
            };
            fixities.diagnostics.push(Diagnostic::new("E0150", name.span, format!("`{}` {problem}", name.text)));
        }
    }
    fixities
}

impl Fixities {
    /// Records that `high` binds tighter than `low`, unless the opposite is known.
    fn relate(&mut self, high: GroupId, low: GroupId) -> bool {
        if high == low || self.tighter.contains(&(low, high)) {
            return false;
        }
        let highs: Vec<_> =
            self.tighter.iter().filter(|pair| pair.1 == high).map(|pair| pair.0).chain([high]).collect();
        let lows: Vec<_> = self.tighter.iter().filter(|pair| pair.0 == low).map(|pair| pair.1).chain([low]).collect();
        self.tighter.extend(highs.iter().flat_map(|&high| lows.iter().map(move |&low| (high, low))));
        true
    }

    fn group(&self, operator: &Operator) -> Option<Group> {
        let name = operator.path.name.text;
        match operator.path.alias {
            None => self.groups.get(name).copied(),
            Some(alias) => self.qualified.get(&format!("{}.{name}", alias.text)).copied(),
        }
    }

    /// `Greater` if the first binds tighter, `Equal` if they are of one group, and nothing if they are not related.
    pub fn compare(&self, left: &Operator, right: &Operator) -> Option<Ordering> {
        let (left, right) = (self.group(left), self.group(right));
        let is_lowest = |group: Option<Group>| group.is_some_and(|group| group.below_everything);
        match (left, right) {
            (Some(left), Some(right)) if left.id == right.id => Some(Ordering::Equal),
            (Some(left), Some(right)) if self.tighter.contains(&(left.id, right.id)) => Some(Ordering::Greater),
            (Some(left), Some(right)) if self.tighter.contains(&(right.id, left.id)) => Some(Ordering::Less),
            _ => Some(is_lowest(right).cmp(&is_lowest(left))).filter(|order| order.is_ne()),
        }
    }

    /// Whether, in `a left b right c`, the left operator takes `b`.
    fn left_first(&self, left: &Operator, right: &Operator) -> Result<bool, Box<Diagnostic>> {
        let (first, second) = (left.path.name.text, right.path.name.text);
        let message = match (self.compare(left, right), self.group(left).map(|group| group.associativity)) {
            (Some(Ordering::Greater), _) | (Some(Ordering::Equal), Some(Associativity::Left)) => return Ok(true),
            (Some(Ordering::Less), _) | (Some(Ordering::Equal), Some(Associativity::Right)) => return Ok(false),
            _ if first == second => format!("`{first}` does not chain"),
            (Some(Ordering::Equal), _) => format!("`{first}` and `{second}` do not chain"),
            (None, _) => format!("nothing says whether `{first}` or `{second}` binds tighter"),
        };
        let diagnostic = Diagnostic::new("E0150", right.span, message).related(left.span, "the other operator");
        Err(Box::new(diagnostic.note("add parentheses to say which is applied first")))
    }

    /// Gives `emit` the steps of a chain in postfix order.
    pub fn arrange<T>(&self, chain: &[(Operator, T)], mut emit: impl FnMut(Step)) -> Result<(), Box<Diagnostic>> {
        let mut waiting: Vec<usize> = vec![];
        emit(Step::Operand(0));
        for (index, (operator, _)) in chain.iter().enumerate() {
            while let Some(&last) = waiting.last()
                && self.left_first(&chain[last].0, operator)?
            {
                emit(Step::Operator(last));
                waiting.pop();
            }
            waiting.push(index);
            emit(Step::Operand(index + 1));
        }
        waiting.into_iter().rev().for_each(|index| emit(Step::Operator(index)));
        Ok(())
    }
}
