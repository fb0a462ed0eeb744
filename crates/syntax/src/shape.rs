//! Compares trees, for tools that must not change how a text is read.

use std::hash::{Hash, Hasher};

use crate::ast::File;

/// Which nodes a tree has and how they nest, with none of its places or words.
#[derive(Default, PartialEq)]
pub struct Shape(Vec<usize>);

impl Shape {
    pub fn of(file: &File) -> Shape {
        let mut shape = Shape::default();
        file.hash(&mut shape);
        shape
    }
}

/// A derived `Hash` feeds a variant as an `isize`, which comes here as a `usize`, as does a length.
impl Hasher for Shape {
    fn write_usize(&mut self, number: usize) {
        self.0.push(number);
    }

    /// A flag, or the end of a word.
    fn write_u8(&mut self, byte: u8) {
        self.0.push(byte.into());
    }

    fn write(&mut self, _: &[u8]) {}

    fn finish(&self) -> u64 {
        unreachable!("shapes are compared whole")
    }
}
