//! Derived instances and binaries, through the watches in `crates/desugar/tests`.

use crate::sandbox::{REPOSITORY, Sandbox};

#[test]
fn generated_code_checks_and_gives_the_expected_values() {
    let report = Sandbox::new().run(REPOSITORY, "heff test crates/desugar/tests");
    assert!(report.contains("2/2 files check"), "{report}");
}
