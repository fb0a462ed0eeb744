//! `b[…]`, as calls of the library's `internal.binary`.

mod matching;
mod specification;
mod writing;

use heff_syntax::ast::Expr;

pub use matching::binary_pattern;
pub use writing::binary;

use crate::builder::Builder;

impl<'a> Builder<'a> {
    fn helper(self, name: &'a str, arguments: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
        self.call("internal.binary", name, arguments)
    }

    fn boolean(self, value: bool) -> Expr<'a> {
        self.tag(if value { "True" } else { "False" })
    }
}
