//! Any text parses, and its tokens cover every byte.
#![no_main]

use heff_fuzz::{assert_placed, with_stack};
use heff_syntax::{Parsed, lex};

libfuzzer_sys::fuzz_target!(|text: &str| with_stack(|| {
    assert_eq!(lex(text).map(|token| &text[token.span.range()]).collect::<String>(), text);
    assert_placed(text, Parsed::new(text.into()).diagnostics());
}));
