//! Any text is read as a manifest or refused, and a requirement that is added to a package can be read back.
#![no_main]

use heff_fuzz::{assert_placed, with_stack};
use heff_project::{Build, Manifest, Package, Require, with_requirement};
use heff_syntax::Parsed;

libfuzzer_sys::fuzz_target!(|text: &str| with_stack(|| {
    let parsed = Parsed::new(text.into());
    assert_placed(text, Build::of(&parsed).err().as_slice());
    let added = Require { path: "example.org/added".parse().unwrap(), version: "1.2.3".parse().unwrap() };
    match Package::of(&parsed) {
        Ok(package) if package.path.name() != added.path.name() => {
            let edited = Parsed::new(with_requirement(&parsed, &added).unwrap());
            assert!(Package::of(&edited).unwrap().require.contains(&added));
        }
        outcome => assert_placed(text, outcome.err().as_slice()),
    }
}));
