//! The runtime's source, embedded.

use crate::{Features, Unit};

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../runtime/", $name)))),*] };
}

/// Each header's file name and text. Each needs only those before it.
pub const HEADERS: &[(&str, &str)] = files!("heff.h" "numbers.h" "sequences.h" "provider.h" "internal.h");

/// Each source file's name and text.
pub const RUNTIME: &[(&str, &str)] = files!(
    "alike.c" "apply.c" "decimal.c" "integers.c" "limbs.c" "memory.c" "mutable.c" "process.c" "sequences.c" "system.c"
);

/// Compiled code depends on these, so a file that is compiled by hand asks for them itself.
const PRAGMAS: &str = r#"#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "optimize-sibling-calls")
#endif
"#;

pub fn amalgamate(features: Features, units: &[Unit]) -> String {
    let mut whole = String::from(PRAGMAS);
    whole.extend(features.macros().map(|name| format!("#define {name}\n")));
    let includes: Vec<String> = HEADERS.iter().map(|(name, _)| format!("#include \"{name}\"")).collect();
    let runtime = HEADERS.iter().chain(RUNTIME).map(|(_, text)| *text);
    for text in runtime.chain(units.iter().map(|unit| unit.text.as_str())) {
        whole.push('\n');
        for line in text.lines().filter(|line| !includes.iter().any(|include| line.starts_with(include))) {
            whole.push_str(line);
            whole.push('\n');
        }
    }
    whole
}
