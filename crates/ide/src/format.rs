//! A module in its standard layout.

use std::cmp::Ordering;

pub use heff_fmt::Refusal;
use heff_resolve::{ModuleId, Modules};

/// An import that is missing only leaves its operators unrelated.
pub fn format(modules: &Modules, id: ModuleId) -> Result<String, Refusal> {
    let fixities = modules.fixities(id);
    heff_fmt::format(&modules[id].source.parsed, &|first, second| {
        fixities.compare(first, second) == Some(Ordering::Less)
    })
}
