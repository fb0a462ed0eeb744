//! C identifiers. Only a function's has two underscores in a row, and a variable's ends in one and a number.

use heff_ir::flat::Program;
use rustc_hash::FxHashMap;

/// The letters and digits of a name, with one underscore for each run of anything else.
pub fn identifier(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_");
    if joined.starts_with(|first: char| first.is_ascii_alphabetic()) { joined } else { format!("v{joined}") }
}

/// Numbers the repeats of a name.
#[derive(Default)]
pub struct Unique(FxHashMap<String, usize>);

impl Unique {
    pub fn of(&mut self, name: String) -> String {
        match self.0.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}__{count}"),
        }
    }
}

pub fn of_functions(program: &Program) -> Vec<String> {
    let mut unique = Unique::default();
    let functions = program.functions.iter();
    functions
        .map(|function| unique.of(format!("{}__{}", identifier(&function.module), identifier(&function.name))))
        .collect()
}
