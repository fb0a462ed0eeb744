//! The runtime's source, embedded.

use crate::{Features, Unit};

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../runtime/", $name)))),*] };
}

/// Each header's file name and text. Each needs only those before it.
pub const HEADERS: &[(&str, &str)] = files!("heff.h" "numbers.h" "sequences.h" "provider.h" "foreign.h" "internal.h");

/// Each source file's name and text.
pub const RUNTIME: &[(&str, &str)] = files!(
    "alike.c" "allocate.c" "apply.c" "arrays.c" "bulky.c" "decimal.c" "foreign.c" "integers.c" "limbs.c" "mutable.c"
    "process.c" "release.c" "share.c" "strings.c" "system.c"
);

/// Compiled code depends on these, so a file that is compiled by hand asks for them itself.
const PRAGMAS: &str = r#"#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "optimize-sibling-calls")
#endif
"#;

/// The first line of each file that is written for a user to compile.
pub const BANNER: &str = "// Written by heff. Compile with: cc -O2 -pthread FILE.c... -lm\n";

fn preamble(features: Features) -> String {
    features.macros().fold(format!("{BANNER}{PRAGMAS}"), |text, name| format!("{text}#define {name}\n"))
}

/// The names and texts of the runtime's files and of the units. Everything includes `heff.h` first.
pub fn with_files(features: Features, units: impl Iterator<Item = Unit>) -> Vec<(String, String)> {
    let header = |(name, text): &(&str, &str)| {
        (name.to_string(), if *name == "heff.h" { preamble(features) } else { BANNER.into() } + text)
    };
    let runtime = RUNTIME.iter().map(|(name, text)| (format!("heff-{name}"), format!("{BANNER}{text}")));
    let units = units.map(|unit| (unit.name + ".c", format!("{BANNER}{}", unit.text)));
    HEADERS.iter().map(header).chain(runtime).chain(units).collect()
}

pub fn amalgamate(features: Features, units: &[Unit]) -> String {
    let mut whole = preamble(features);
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
