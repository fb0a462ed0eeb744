//! What may come next on a command line. The shells and the app's forms all ask here.

use std::path::Path;

use clap::{Arg, Command};
use heff_workspace::Workspace;

pub struct Candidate {
    pub text: String,
    pub help: String,
}

impl Candidate {
    fn new(text: impl Into<String>, help: Option<impl ToString>) -> Candidate {
        Candidate { text: text.into(), help: help.map(|help| help.to_string()).unwrap_or_default() }
    }

    fn plain(text: String) -> Candidate {
        Candidate { text, help: String::new() }
    }
}

pub fn commands(heff: &Command) -> impl Iterator<Item = &Command> {
    heff.get_subcommands().filter(|command| !command.is_hide_set())
}

/// What the help calls an argument's value, such as `FILE`.
pub fn value_name(argument: &Arg) -> String {
    let name = argument.get_value_names().and_then(|names| names.first());
    name.map_or_else(|| argument.get_id().as_str().to_uppercase(), |name| name.to_string())
}

pub fn takes_many(argument: &Arg) -> bool {
    argument.get_num_args().is_some_and(|range| range.max_values() > 1)
}

/// The candidates for the last of these words, which follow `heff`.
pub fn line(heff: &Command, words: &[String]) -> Vec<Candidate> {
    let (start, earlier) = words.split_last().map_or(("", words), |(last, earlier)| (last, earlier));
    let mut candidates = match earlier.split_first() {
        None => command_names(heff),
        Some((name, earlier)) => {
            heff.find_subcommand(name).map_or_else(Vec::new, |command| arguments(heff, command, earlier, start))
        }
    };
    candidates.retain(|candidate| candidate.text.starts_with(start));
    candidates
}

fn command_names(heff: &Command) -> Vec<Candidate> {
    commands(heff).map(|command| Candidate::new(command.get_name(), command.get_about())).collect()
}

/// The flag that a word names, if it takes a value.
fn option<'c>(command: &'c Command, word: &str) -> Option<&'c Arg> {
    let is_named = |argument: &&Arg| match word.strip_prefix("--") {
        Some(prefix) => argument.get_long().is_some_and(|long| long.starts_with(prefix)),
        None => argument.get_short().is_some_and(|short| word == format!("-{short}")),
    };
    command.get_arguments().find(is_named).filter(|argument| argument.get_action().takes_values())
}

fn arguments(heff: &Command, command: &Command, earlier: &[String], start: &str) -> Vec<Candidate> {
    let (mut position, mut awaited, mut has_flags) = (0, None, true);
    for word in earlier {
        match word.as_str() {
            _ if awaited.take().is_some() => {}
            "--" if has_flags => has_flags = false,
            flag if has_flags && flag.len() > 1 && flag.starts_with('-') => awaited = option(command, flag),
            _ => position += 1,
        }
    }
    if awaited.is_none() && has_flags && start.starts_with('-') {
        if let Some((flag, value)) = start.split_once('=') {
            let values = option(command, flag).map_or_else(Vec::new, |argument| values(heff, argument, value));
            return values
                .into_iter()
                .map(|value| Candidate { text: format!("{flag}={}", value.text), ..value })
                .collect();
        }
        let shown = command.get_arguments().filter(|argument| !argument.is_hide_set());
        return shown
            .filter_map(|flag| Some(Candidate::new(format!("--{}", flag.get_long()?), flag.get_help())))
            .collect();
    }
    let repeated = command.get_positionals().last().filter(|last| takes_many(last));
    let argument = awaited.or(command.get_positionals().nth(position)).or(repeated);
    argument.map_or_else(Vec::new, |argument| values(heff, argument, start))
}

/// The values of an argument that start with this text.
pub fn values(heff: &Command, argument: &Arg, start: &str) -> Vec<Candidate> {
    let mut candidates = match value_name(argument).trim_end_matches('S') {
        "FILE" => paths(start, |name| name.ends_with(".hf")),
        "DIR" => paths(start, |_| false),
        "OUT" | "ARG" | "ARGUMENT" => paths(start, |_| true),
        "APP" => Workspace::current_project().iter().flat_map(Workspace::app_names).map(Candidate::plain).collect(),
        "COMMAND" => command_names(heff),
        _ => (argument.get_possible_values().iter().filter(|value| !value.is_hide_set()))
            .map(|value| Candidate::new(value.get_name(), value.get_help()))
            .collect(),
    };
    candidates.retain(|candidate| candidate.text.starts_with(start));
    candidates
}

/// The directories, each with a final slash, and the wanted files, in the directory that a path has reached.
fn paths(start: &str, is_wanted: fn(&str) -> bool) -> Vec<Candidate> {
    let (directory, prefix) = start.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
    let from_home = directory.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let entries = std::fs::read_dir(from_home.unwrap_or_else(|| Path::new(".").join(directory)));
    let mut paths = vec![];
    for entry in entries.into_iter().flatten().flatten() {
        let Ok(name) = entry.file_name().into_string() else { continue };
        let is_shown = (prefix.starts_with('.') || !name.starts_with('.')) && !name.contains(char::is_control);
        if is_shown && (entry.path().is_dir() || is_wanted(&name)) {
            paths.push(format!("{directory}{name}{}", if entry.path().is_dir() { "/" } else { "" }));
        }
    }
    paths.sort();
    paths.into_iter().map(Candidate::plain).collect()
}
