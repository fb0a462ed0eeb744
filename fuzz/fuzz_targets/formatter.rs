//! A file with no syntax error is formatted, which the formatter does only if it keeps the tree and the comments.
#![no_main]

use heff_fmt::{Refusal, format};
use heff_fuzz::with_stack;
use heff_syntax::Parsed;

libfuzzer_sys::fuzz_target!(|text: &str| with_stack(|| {
    assert!(!matches!(format(&Parsed::new(text.into()), &|_, _| false), Err(Refusal::Unsafe)));
}));
