//! The instances that a module sees, by the heads of their types.

use heff_resolve::DefinitionId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Program;
use crate::check::{InstanceKey, TypeKey};

pub(crate) type Instances = SmallVec<[DefinitionId; 2]>;

/// By theory, and then by first argument.
#[derive(Default)]
pub(crate) struct InstanceIndex(FxHashMap<Option<TypeKey>, FxHashMap<Option<TypeKey>, Instances>>);

impl InstanceIndex {
    pub fn new(program: Program, instances: impl Iterator<Item = DefinitionId>) -> InstanceIndex {
        let mut index = InstanceIndex::default();
        for id in instances {
            if let Some(key) = program.signature(id).and_then(|signature| signature.instance) {
                index.0.entry(key.theory).or_default().entry(key.first).or_default().push(id);
            }
        }
        index
    }

    /// Those whose heads do not rule them out, in order.
    pub fn fitting(&self, wanted: InstanceKey) -> Instances {
        let Some(by_first) = self.0.get(&wanted.theory) else { return Instances::new() };
        let mut found: Instances = match wanted.first {
            None => by_first.values().flatten().copied().collect(),
            first => [first, None].iter().filter_map(|first| by_first.get(first)).flatten().copied().collect(),
        };
        found.sort_unstable();
        found
    }
}
