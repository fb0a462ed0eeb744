//! The library definitions that the language itself relies on. They are found by identity, so nothing can shadow them.

use heff_resolve::{DefinitionId, Modules};

macro_rules! known {
    ($($field:ident: $module:literal $name:literal,)*) => {
        /// Each is absent if the program does not use its module.
        pub(crate) struct Known {
            $(pub $field: Option<DefinitionId>,)*
        }

        impl Known {
            pub fn new(modules: &Modules) -> Known {
                Known { $($field: modules.in_library($module, $name),)* }
            }
        }
    };
}

known! {
    bool: "builtin" "Bool",
    unit: "builtin" "Unit",
    list: "builtin" "List",
    lazy: "builtin" "Lazy",
    pair: "prelude" "Pair",
    empty: "prelude" "Empty",
    maybe: "prelude" "Maybe",
    otherwise: "prelude" "otherwise",
    coe: "prelude" "Coe",
    iterate: "prelude" "Iterate",
    co: "co" "Co",
    sum: "co" "<+>",
    sum_tags: "co" "SumF",
    evidence: "co" "<:",
    effect: "co" "HFunctor",
    handler: "co" "Handler",
    bind: "co" "bind",
    pure: "co" "pure",
}
