//! Text to tokens and a tree, with no context and no failure.

pub mod ast;
mod lexer;
mod literal;
mod parser;
mod scan;
mod shape;
mod token;

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use self_cell::{MutBorrow, self_cell};

pub use lexer::lex;
pub use parser::{MAX_DEPTH, MAX_FILE_SIZE, Tree, parse};
pub use shape::Shape;
pub use token::{BUILT_IN_TYPES, KEYWORDS, Token, TokenKind, is_capitalised, is_operator};

self_cell!(
    struct Cell {
        owner: MutBorrow<(String, Bump)>,
        #[covariant]
        dependent: Tree,
    }
);

/// A text and the tree that borrows from it, as one value that threads can share.
pub struct Parsed(Cell);

impl Parsed {
    pub fn new(text: String) -> Parsed {
        Parsed(Cell::new(MutBorrow::new((text, Bump::new())), |owner| {
            let (text, arena) = owner.borrow_mut();
            parse(arena, text)
        }))
    }

    pub fn text(&self) -> &str {
        self.0.borrow_dependent().text
    }

    /// The kind of line end that its first line has, which is the kind that tools write.
    pub fn line_end(&self) -> &'static str {
        if self.text().split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    pub fn file(&self) -> &ast::File<'_> {
        &self.0.borrow_dependent().file
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.borrow_dependent().diagnostics
    }

    /// See [`Tree::spoiled`].
    pub fn spoiled(&self) -> &[Span] {
        &self.0.borrow_dependent().spoiled
    }
}
