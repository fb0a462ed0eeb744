//! What the fuzz targets share.

use std::sync::LazyLock;

use heff_base::Diagnostic;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Runs on a stack as large as the command's.
pub fn with_stack(work: impl FnOnce() + Send) {
    static POOL: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).stack_size(512 << 20).build().unwrap());
    POOL.install(work);
}

/// Each diagnostic must point at whole characters of its text.
pub fn assert_placed(text: &str, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        for span in diagnostic.related.iter().map(|(span, _)| span).chain([&diagnostic.span]) {
            assert!(text.get(span.range()).is_some(), "{diagnostic:?}");
        }
    }
}
