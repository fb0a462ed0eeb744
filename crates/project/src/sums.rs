//! `heff.sum`: the hash of the tree of each version that a project uses.

use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::Require;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sums(pub BTreeMap<Require, String>);

impl Sums {
    /// A missing file has none.
    pub fn read(path: &Path) -> Result<Sums> {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let mut sums = Sums::default();
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
            let Some((require, hash)) = entry(line) else {
                bail!("{}:{number}: expected `PATH VERSION tree:HASH`", path.display());
            };
            if sums.0.insert(require, hash.into()).is_some_and(|earlier| earlier != hash) {
                bail!("{}:{number}: this version already has another hash", path.display());
            }
        }
        Ok(sums)
    }
}

fn entry(line: &str) -> Option<(Require, &str)> {
    let [path, version, hash] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let hash = hash.strip_prefix("tree:")?;
    let is_hash = hash.len() == 40 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some((Require { path: path.parse().ok()?, version: version.parse().ok()? }, hash))
}

impl fmt::Display for Sums {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = |(Require { path, version }, hash): (&Require, &String)| format!("{path} {version} tree:{hash}\n");
        let mut lines: Vec<_> = self.0.iter().map(line).collect();
        lines.sort();
        formatter.write_str(&lines.concat())
    }
}
