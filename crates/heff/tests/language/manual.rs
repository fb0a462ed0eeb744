//! The examples in the manual. The `heff` code blocks under one heading are one module.
//!
//! Its watches must hold. If it has `-- expect:` comments, it must have just those diagnostics instead. If an
//! `output` block follows, its `main` must print that.

use std::process::Stdio;

use libtest_mimic::Trial;

use crate::engine::Native;
use crate::{Outcome, accepted, files, refused, same};

#[derive(Default)]
struct Section {
    heading: String,
    code: String,
    output: Option<String>,
}

fn sections(page: &str) -> Vec<Section> {
    let (mut sections, mut fence) = (vec![Section::default()], None);
    for line in page.lines() {
        let section = sections.last_mut().unwrap();
        match (fence, line.strip_prefix("```")) {
            (None, Some(language)) => fence = Some(language),
            (Some(_), Some(_)) => {
                section.code.extend((fence.take() == Some("heff")).then_some('\n'));
            }
            (Some("heff"), None) => section.code += &format!("{line}\n"),
            (Some("output"), None) => *section.output.get_or_insert_default() += &format!("{line}\n"),
            (None, None) if line.starts_with('#') => {
                sections.push(Section { heading: line.trim_start_matches(['#', ' ']).into(), ..Section::default() })
            }
            _ => {}
        }
    }
    sections.retain(|section| !section.code.is_empty());
    sections
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![];
    for (name, path) in [files(".", "md"), files("docs", "md")].concat() {
        for section in sections(&std::fs::read_to_string(path).unwrap()) {
            trials.push(Trial::test(format!("manual::{name}::{}", section.heading), move || holds(&section)));
        }
    }
    trials
}

fn holds(section: &Section) -> Outcome {
    let claimed = section.code.lines().find_map(|line| line.strip_prefix("module ")?.split(' ').next());
    let directory = tempfile::tempdir()?;
    let path = directory.path().join(claimed.unwrap_or("example")).with_extension("hf");
    std::fs::write(
        &path,
        if claimed.is_some() { section.code.clone() } else { format!("module example\n\n{}", section.code) },
    )?;
    if section.code.contains("-- expect: ") {
        return refused::has_expected_codes(&path);
    }
    accepted::interpreted(&path)?;
    let Some(output) = &section.output else { return Ok(()) };
    let ran = Native::Release.run(&path, Stdio::null(), "");
    same("output", &(ran.out + &ran.err), output)
}
