//! What a machine may lack. Only Rust, `cc` and git are taken for granted.

use std::io::Write;

/// Whether a test that needs these programs should run. With `CI` set every test does, and fails if one is missing.
pub fn has(programs: &[&str]) -> bool {
    let missing = programs.iter().find(|program| std::env::var_os("CI").is_none() && which::which(program).is_err());
    // Written past the harness, which would hide it.
    missing.inspect(|program| _ = writeln!(std::io::stderr(), "skipping what needs {program}")).is_none()
}
