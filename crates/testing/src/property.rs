//! Runs a property many times, and shrinks a failure.

use std::collections::BTreeMap;

use heff_eval::{Failure, Machine, Value};

use crate::runner::Status;
use crate::trial::{Ending, MAX_TRIAL_STEPS, Reason, Trial, force, mix};

pub(crate) struct Property<'a> {
    pub name: &'a str,
    pub seed: i64,
    pub runs: i64,
    pub discards: i64,
    pub shrinks: i64,
    pub start: &'a Value,
}

fn counted(count: i64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

impl Property<'_> {
    /// Gives how it went, and a remark on its runs.
    pub fn check(&self, machine: &mut Machine) -> (Status, String) {
        let (mut passed, mut discarded) = (0, 0);
        let mut labels = BTreeMap::<String, i64>::new();
        while passed < self.runs {
            let seed = mix((self.seed, self.name, passed + discarded));
            let mut trial = Trial { seed, size: passed * 100 / self.runs, ..Trial::default() };
            match trial.run(machine, self.start.clone(), None) {
                Ok(Ending::Passed) => {
                    passed += 1;
                    trial.labels.into_iter().for_each(|label| *labels.entry(label).or_default() += 1);
                }
                Ok(Ending::Discarded) if discarded < self.discards => discarded += 1,
                Ok(Ending::Discarded) => {
                    let reason = Reason::Because(format!("gave up after {}", counted(discarded + 1, "discard")));
                    let remark = format!("{}, seed {}", counted(passed, "run"), self.seed);
                    return (Status::Failed { reason, notes: vec![] }, remark);
                }
                Ok(Ending::Skipped(why)) => return (Status::Skipped, why),
                Err(reason) => {
                    let (trial, reason, shrinks) = self.shrink(machine, trial, reason);
                    let remark =
                        format!("{}, {}, seed {}", counted(passed + 1, "run"), counted(shrinks, "shrink"), self.seed);
                    return (Status::Failed { reason, notes: trial.written_notes(machine) }, remark);
                }
            }
        }
        let mut remarks = vec![counted(passed, "run")];
        remarks.extend((discarded > 0).then(|| format!("{discarded} discarded")));
        remarks.extend(labels.iter().map(|(label, count)| format!("{}% {label}", count * 100 / passed)));
        (Status::Passed, remarks.join(", "))
    }

    /// Moves to the first shrink that fails too, for as long as there is one. A choice that has none is settled: what
    /// follows it is drawn from the same seeds each time, so its shrinks would only pass again.
    fn shrink(&self, machine: &mut Machine, mut trial: Trial, mut reason: Reason) -> (Trial, Reason, i64) {
        let (mut choice, mut shrinks) = (0, 0);
        // Each shrink of an endless run could take as long as it did.
        while shrinks < self.shrinks && choice < trial.choices.len() && !is_endless(&reason) {
            let fails = |delayed: &Value| {
                let mut smaller = trial.before(choice);
                machine.allow(MAX_TRIAL_STEPS);
                let next = force(machine, delayed.clone()).and_then(|tree| smaller.choose(&tree)).ok()?;
                let reason = smaller.run(machine, next, None).err().filter(|reason| !is_endless(reason))?;
                Some((smaller, reason))
            };
            let found = trial.choices[choice].shrinks.items().find_map(fails);
            match found {
                Some(failing) => ((trial, reason), shrinks) = (failing, shrinks + 1),
                None => choice += 1,
            }
        }
        (trial, reason, shrinks)
    }
}

fn is_endless(reason: &Reason) -> bool {
    matches!(reason, Reason::Crashed(Failure::OutOfSteps | Failure::OutOfMemory | Failure::StackOverflow))
}
