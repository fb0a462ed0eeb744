//! The manual as a reader follows it: each page's files are written and its commands run, in order, in one directory.
//!
//! A block that opens with `file=PATH` after its language is that file. In a `console` block, a line that starts with
//! `$ ` is a command, and the lines under it are what it prints, where `…` stands for anything.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{REPOSITORY, Sandbox};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(REPOSITORY).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([Path::new(REPOSITORY).join("README.md")]).collect()
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == text };
    let tails = |text: &str| (0..=text.len()).any(|at| text.get(at..).is_some_and(|tail| matches(rest, tail)));
    text.strip_prefix(start).is_some_and(tails)
}

/// Gives how many commands it ran.
fn follow(page: &Path) -> usize {
    let (sandbox, mut directory, mut commands) = (Sandbox::new(), String::from("."), 0);
    sandbox.run(".", "git init --quiet --bare origins/dice");
    for block in fs::read_to_string(page).unwrap().split("\n```").skip(1).step_by(2) {
        let (opening, body) = block.split_once('\n').unwrap_or_default();
        if let Some((_, file)) = opening.split_once(" file=") {
            sandbox.write(&format!("{directory}/{file}"), &format!("{body}\n"));
        }
        for step in format!("\n{body}").split("\n$ ").skip(1).filter(|_| opening == "console") {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            if let Some(target) = line.strip_prefix("cd ") {
                directory = format!("{directory}/{target}");
                continue;
            }
            if line.starts_with("node ") && !crate::machine::has(&["node"]) {
                continue;
            }
            let output =
                sandbox.command(&directory, "sh").arg("-c").arg(format!("exec 2>&1; {line}")).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            let should_fail = ["FAIL", "error[", "heff: "].iter().any(|mark| expected.trim_start().starts_with(mark));
            let holds = matches(expected.trim_end(), printed.trim_end()) && output.status.success() != should_fail;
            assert!(holds, "{}: `{line}` ends with {}, and prints:\n{printed}", page.display(), output.status);
            commands += 1;
        }
    }
    commands
}

#[test]
fn every_transcript_is_true() {
    assert!(pages().iter().map(|page| follow(page)).sum::<usize>() > 0);
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        title.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("\n```").step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, wanted) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let other = fs::read_to_string(&path).unwrap();
                other.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(path.exists() && (wanted.is_empty() || has_heading()), "{}: {target}", page.display());
        }
    }
}

#[test]
fn one_command_makes_the_site() {
    if !crate::machine::has(&["mdbook"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let mut script = sandbox.command(".", Path::new(REPOSITORY).join("scripts/book"));
    let output = script.arg("site").env("HEFF", "heff").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(sandbox.read("site/docs/tutorial.html").contains("href=\"installation.html\""));
    assert!(sandbox.read("site/library/std/ordmap.html").contains("id=\"fromList\""));
}
