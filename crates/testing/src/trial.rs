//! One run of a test, a step at a time. The steps are those of `Step` in the library's `internal.runner`.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use heff_eval::{Failure, Machine, Value};

use crate::golden::Goldens;

/// The steps that one run of a unit test or a property may take.
pub(crate) const MAX_TRIAL_STEPS: u64 = 1_000_000_000;

/// Why a test failed.
#[derive(Clone, Debug)]
pub enum Reason {
    Because(String),
    Differ { expected: String, actual: String },
    Golden { path: String, expected: String, actual: String },
    Crashed(Failure),
}

impl Reason {
    pub(crate) fn discarded() -> Reason {
        Reason::Because("only a property can discard a run".into())
    }
}

impl From<Failure> for Reason {
    fn from(failure: Failure) -> Reason {
        Reason::Crashed(failure)
    }
}

/// How a run ended, if it did not fail.
pub(crate) enum Ending {
    Passed,
    Discarded,
    Skipped(String),
}

/// A value that was drawn.
pub(crate) struct Choice {
    /// The delayed trees of its shrinks, as a list.
    pub shrinks: Value,
    /// How many notes came before it.
    pub notes: usize,
}

/// What a run is given, and what it has done so far.
#[derive(Default)]
pub(crate) struct Trial {
    pub seed: u64,
    pub size: i64,
    pub choices: Vec<Choice>,
    /// Functions that give each note's text, which is needed only for a failure.
    pub notes: Vec<Value>,
    pub labels: BTreeSet<String>,
}

pub(crate) fn mix(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

pub(crate) fn force(machine: &mut Machine, delayed: Value) -> Result<Value, Failure> {
    machine.apply(delayed, [Value::Erased])
}

impl Trial {
    /// Runs a test on from a delayed step. With no goldens it is a property.
    pub fn run(&mut self, machine: &mut Machine, mut next: Value, goldens: Option<&Goldens>) -> Result<Ending, Reason> {
        machine.allow(MAX_TRIAL_STEPS);
        loop {
            let step = force(machine, next)?;
            next = match (machine.tag(&step)?, step.fields()) {
                ("Passed", []) => return Ok(Ending::Passed),
                ("Discarded", []) => return Ok(Ending::Discarded),
                ("Skipped", [why]) => return Ok(Ending::Skipped(why.text()?)),
                ("Failed", [failure]) => {
                    return Err(match failure.fields() {
                        [why] => Reason::Because(why.text()?),
                        [expected, actual] => Reason::Differ { expected: expected.text()?, actual: actual.text()? },
                        _ => Failure::IllTyped.into(),
                    });
                }
                ("Labelled", [label, next]) => {
                    self.labels.insert(label.text()?);
                    next.clone()
                }
                ("Noted", [note, next]) => {
                    self.notes.push(note.clone());
                    next.clone()
                }
                ("Compared", [name, text, next]) => {
                    let refusal = || Reason::Because("a property cannot use `golden`".into());
                    goldens.ok_or_else(refusal)?.compare(&name.text()?, text.bytes()?)?;
                    next.clone()
                }
                ("Drew", [draw]) => {
                    let seed = Value::Int((mix((self.seed, self.choices.len())) >> 32) as i64);
                    let tree = machine.apply(draw.clone(), [seed, Value::Int(self.size)])?;
                    self.choose(&tree)?
                }
                _ => return Err(Failure::IllTyped.into()),
            };
        }
    }

    /// Takes the root of a tree of ways to go on, and remembers the others.
    pub fn choose(&mut self, tree: &Value) -> Result<Value, Failure> {
        let [next, shrinks] = tree.fields() else { return Err(Failure::IllTyped) };
        self.choices.push(Choice { shrinks: shrinks.clone(), notes: self.notes.len() });
        Ok(next.clone())
    }

    /// The run as it was just before one of its choices.
    pub fn before(&self, choice: usize) -> Trial {
        let choices = self.choices[..choice].iter().map(|made| Choice { shrinks: Value::Erased, notes: made.notes });
        let notes = self.notes[..self.choices[choice].notes].to_vec();
        Trial { seed: self.seed, size: self.size, choices: choices.collect(), notes, labels: BTreeSet::new() }
    }

    pub fn written_notes(&self, machine: &mut Machine) -> Vec<String> {
        machine.allow(MAX_TRIAL_STEPS);
        let write = |note: &Value| force(machine, note.clone()).and_then(|text| text.text());
        self.notes.iter().map(write).map(|text| text.unwrap_or_else(|failure| format!("<{failure}>"))).collect()
    }
}
