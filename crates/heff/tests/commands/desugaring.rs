//! Derived instances and binaries, through the watches in `crates/desugar/tests`.

use crate::sandbox::Sandbox;

#[test]
fn generated_code_checks_and_gives_the_expected_values() {
    let report = Sandbox::new().run(concat!(env!("CARGO_MANIFEST_DIR"), "/../desugar"), "heff test tests");
    assert!(report.contains("2/2 files check"), "{report}");
}
