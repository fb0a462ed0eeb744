//! The tags whose values are immediates: those whose only field is a number, as in `Integer n`.
//!
//! The number is packed beside the tag's index whenever it fits, and is in a cell otherwise. Such a cell is never taken
//! apart or reused. Providers expect cells, so only the types that none of them can name are packed.

use heff_ir::flat::{Operation, Program};
use heff_ir::{FamilyKind, Tag};
use rustc_hash::FxHashSet;

use crate::usage::Usage;

/// As `HEFF_PACKED` has room for.
const MOST_TAGS: usize = 128;

pub struct Packing {
    tags: FxHashSet<Tag>,
    families: FxHashSet<String>,
}

impl Packing {
    pub fn choose(program: &Program, usages: &[Vec<Usage>]) -> Packing {
        let (mut tags, mut filled) = (FxHashSet::default(), FxHashSet::default());
        for (function, usages) in program.functions.iter().zip(usages) {
            let is_small = |usage: Usage| match usage {
                Usage::Number(number) => !number.is_wide(),
                _ => matches!(usage, Usage::Int | Usage::Enumeration),
            };
            for step in function.steps() {
                match &step.operation {
                    Operation::Field(tag, _) if is_small(usages[step.result.index()]) => _ = tags.insert(tag),
                    Operation::Fill(tag, _) => _ = filled.insert(tag),
                    _ => {}
                }
            }
        }
        let is_fit = |tag: &&Tag| {
            let module = tag.family.name.rsplit_once('.').map(|(module, _)| module);
            tag.arity() == 1
                && tag.family.kind == FamilyKind::Data
                && tag.family.variants.len() <= MOST_TAGS
                && module.is_some_and(|module| program.private_modules.contains(module))
        };
        let tags: FxHashSet<Tag> = tags.difference(&filled).copied().filter(is_fit).cloned().collect();
        Packing { families: tags.iter().map(|tag| tag.family.name.clone()).collect(), tags }
    }

    pub fn has(&self, tag: &Tag) -> bool {
        tag.arity() == 1 && self.tags.contains(tag)
    }

    /// Whether some tag of the same type is packed.
    pub fn has_sibling(&self, tag: &Tag) -> bool {
        self.families.contains(&tag.family.name)
    }
}
