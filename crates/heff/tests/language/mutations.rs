//! The suite's files with a few tokens changed at random. Whatever is wrong with one, heff says so and does not crash.
//!
//! `RANDOM_SEEDS` chooses the seeds, as for random programs.

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::engine::{heff, text};
use crate::{Outcome, files, random};

const MUTANTS_OF_A_SEED: usize = 100;

pub fn trials() -> Vec<Trial> {
    random::seeds().map(|seed| Trial::test(format!("mutations::{seed}"), move || survives(seed))).collect()
}

fn mutant(source: &str, random: &mut Rng) -> String {
    let tokens: Vec<_> = heff_syntax::lex(source).collect();
    let mut words: Vec<_> = tokens.iter().map(|token| &source[token.span.range()]).collect();
    let places: Vec<_> = (0..tokens.len()).filter(|&place| !tokens[place].kind.is_trivia()).collect();
    for _ in 0..random.usize(1..4) {
        let place = places[random.usize(..places.len())];
        // A token of the same kind keeps the syntax, and so gets further.
        let alike =
            places.iter().copied().filter(|&other| tokens[other].kind == tokens[place].kind).collect::<Vec<_>>();
        words[place] = match random.u32(..8) {
            0 => "",
            1 => "_",
            2 => words[places[random.usize(..places.len())]],
            _ => words[alike[random.usize(..alike.len())]],
        };
    }
    words.concat()
}

fn survives(seed: u64) -> Outcome {
    let (mut random, directory) = (Rng::with_seed(seed), tempfile::tempdir()?);
    let originals = [files("tests/accepted", "hf"), files("tests/refused", "hf")].concat();
    for _ in 0..MUTANTS_OF_A_SEED {
        let (name, path) = &originals[random.usize(..originals.len())];
        let file = format!("{name}.hf");
        std::fs::write(directory.path().join(&file), mutant(&std::fs::read_to_string(path)?, &mut random))?;
        for command in [&["check", &file][..], &["explain", &file], &["fmt", "--check", &file]] {
            let output = heff(directory.path()).args(command).output()?;
            if !matches!(output.status.code(), Some(0 | 1)) {
                return Err(format!(
                    "{command:?} in {}: {}\n{}",
                    directory.keep().display(),
                    output.status,
                    text(&output.stderr)
                )
                .into());
            }
        }
    }
    Ok(())
}
