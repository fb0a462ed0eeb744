//! Files with diagnostics.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::Trial;

use crate::engine::{heff, text};
use crate::{Outcome, files, repository, same};

pub fn trials() -> Vec<Trial> {
    let trial =
        |(name, path): (String, std::path::PathBuf)| Trial::test(format!("refused::{name}"), move || diagnosed(&path));
    let whole = Trial::test("refused::every_code_in_the_manual_has_a_case", every_code_has_a_case);
    files("tests/refused", "hf").into_iter().map(trial).chain([whole]).collect()
}

/// Each line's number with each code that it expects.
fn expected(source: &str) -> BTreeSet<(u64, String)> {
    let marked =
        (1..).zip(source.lines()).filter_map(|(number, line)| Some((number, line.split_once("-- expect: ")?.1)));
    marked.flat_map(|(number, codes)| codes.split_whitespace().map(move |code| (number, code.into()))).collect()
}

pub fn has_expected_codes(path: &Path) -> Outcome {
    let output = heff(path.parent().unwrap()).args(["check", "--json"]).arg(path.file_name().unwrap()).output()?;
    let found = |line: &str| {
        let object: serde_json::Value = serde_json::from_str(line).unwrap();
        (object["line"].as_u64().unwrap(), object["code"].as_str().unwrap().to_owned())
    };
    let (found, expected): (BTreeSet<_>, _) =
        (text(&output.stdout).lines().map(found).collect(), expected(&std::fs::read_to_string(path)?));
    same("errors of heff's own", text(&output.stderr).as_str(), "")?;
    if found != expected {
        let [missing, extra] = [expected.difference(&found), found.difference(&expected)].map(Vec::from_iter);
        return Err(format!("missing {missing:?}, unexpected {extra:?}").into());
    }
    same("status", output.status.code(), Some(expected.iter().any(|(_, code)| code.starts_with('E')).into()))
}

fn diagnosed(path: &Path) -> Outcome {
    has_expected_codes(path)?;
    let shown = text(&heff(path.parent().unwrap()).arg("check").arg(path.file_name().unwrap()).output()?.stderr);
    let snapshot = path.with_extension("stderr");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&snapshot, &shown)?;
    }
    let kept = std::fs::read_to_string(snapshot)?;
    same("messages", shown.lines().collect::<Vec<_>>(), kept.lines().collect())
}

/// The table of codes lists just those that a case shows, but for the ones that only a build or a manifest gives.
fn every_code_has_a_case() -> Outcome {
    let manual = std::fs::read_to_string(repository().join("docs/diagnostics.md"))?;
    let of_checker = manual.split("\n## ").find(|section| section.starts_with("Checking")).ok_or("no such section")?;
    let listed: BTreeSet<_> =
        of_checker.lines().filter_map(|line| Some(line.strip_prefix("| `")?.get(..5)?.to_owned())).collect();
    let cases = files("tests/refused", "hf").into_iter().map(|(_, path)| std::fs::read_to_string(path).unwrap());
    let shown: BTreeSet<_> = cases.flat_map(|source| expected(&source)).map(|(_, code)| code).collect();
    same("codes in only one of the two", listed.symmetric_difference(&shown).collect::<Vec<_>>(), vec![])
}
