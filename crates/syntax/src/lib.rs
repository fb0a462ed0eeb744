//! Text to tokens and a tree, with no context and no failure.

pub mod ast;
