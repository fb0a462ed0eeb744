//! What the process of an integration test reports. The library's
//! `internal.integration` is the other side, and describes the two variables.

use std::path::Path;
use std::time::Duration;

use crate::golden::Goldens;
use crate::runner::{Options, Status};
use crate::trial::Reason;

/// One integration test, or a subtest inside one.
#[derive(Clone)]
pub struct Integration {
    /// Its position among the module's tests, then in each group.
    pub(crate) positions: Vec<usize>,
    pub(crate) subtests: Vec<String>,
    pub limit: Option<Duration>,
}

/// What a process said before it ended.
pub struct Events {
    /// Absent if it never came to the end of its test.
    pub ending: Option<Result<Option<String>, Reason>>,
    pub notes: Vec<String>,
    /// The subtests that it passed over, with their names.
    pub subtests: Vec<(String, Integration)>,
}

impl Integration {
    /// The value of `HEFF_TEST_ROUTE`.
    pub fn route(&self) -> String {
        let positions: Vec<String> = self.positions.iter().map(usize::to_string).collect();
        [vec![positions.join(".")], self.subtests.clone()].concat().join("/")
    }

    /// How many groups and tests it is inside.
    pub fn depth(&self) -> usize {
        self.positions.len() - 1 + self.subtests.len()
    }

    /// Reads the contents of `HEFF_TEST_EVENTS`, and compares the golden texts in it with those beside `source`.
    pub fn events(&self, mut log: &[u8], source: &Path, options: &Options) -> Events {
        let goldens = Goldens::beside(source, options.update);
        let mut events = Events { ending: None, notes: vec![], subtests: vec![] };
        while events.ending.is_none()
            && let [Some(kind), Some(first), Some(second)] = [(); 3].map(|()| field(&mut log))
        {
            let text = String::from_utf8_lossy(first).into_owned();
            events.ending = match kind {
                b"passed" => Some(Ok(None)),
                b"skipped" => Some(Ok(Some(text))),
                b"discarded" => Some(Err(Reason::discarded())),
                b"differ" => {
                    Some(Err(Reason::Differ { expected: text, actual: String::from_utf8_lossy(second).into() }))
                }
                b"golden" => goldens.compare(&text, second).err().map(Err),
                b"subtest" => self.meet_subtest(text, &mut events.subtests).err().map(Err),
                b"note" => {
                    events.notes.push(text);
                    None
                }
                _ => Some(Err(Reason::Because(text))),
            };
        }
        events
    }

    fn meet_subtest(&self, name: String, met: &mut Vec<(String, Integration)>) -> Result<(), Reason> {
        if name.is_empty() || name.contains(['/', '\0']) {
            return Err(Reason::Because(format!("{name:?} cannot name a subtest, which needs a name with no `/`")));
        }
        if met.iter().any(|(other, _)| *other == name) {
            return Err(Reason::Because(format!("two subtests are called {name:?}")));
        }
        let mut inner = self.clone();
        inner.subtests.push(name.clone());
        met.push((name, inner));
        Ok(())
    }
}

impl Events {
    /// How the test went, and a remark. `unfinished` says why a process that gave no ending did not.
    pub fn status(self, unfinished: impl FnOnce() -> String) -> (Status, String) {
        match self.ending.unwrap_or_else(|| Err(Reason::Because(unfinished()))) {
            Ok(None) => (Status::Passed, String::new()),
            Ok(Some(why)) => (Status::Skipped, why),
            Err(reason) => (Status::Failed { reason, notes: self.notes }, String::new()),
        }
    }
}

fn field<'a>(log: &mut &'a [u8]) -> Option<&'a [u8]> {
    let colon = log.iter().position(|&byte| byte == b':')?;
    let length = str::from_utf8(&log[..colon]).ok()?.parse().ok()?;
    let (field, rest) = log[colon + 1..].split_at_checked(length)?;
    *log = rest;
    Some(field)
}
