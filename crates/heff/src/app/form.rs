//! A command's arguments as a form.

use clap::parser::ValueSource;
use clap::{Arg, Command};
use crossterm::event::{KeyCode, KeyEvent};
use crossterm::style::Stylize;
use tui_input::Input;

use super::screen::{self, Line, Page, plain};
use super::{command_line, list};
use crate::complete;

enum Value {
    Switch(bool),
    /// The choices, and which is taken.
    Choice(Vec<String>, Option<usize>),
    Text(Input),
}

struct Field<'c> {
    argument: &'c Arg,
    value: Value,
}

pub struct Form<'c> {
    heff: &'c Command,
    command: &'c Command,
    fields: Vec<Field<'c>>,
    row: usize,
    /// Why the last Enter did not run the command.
    complaint: Option<String>,
}

impl<'c> Field<'c> {
    fn new(argument: &'c Arg, given: &[String]) -> Field<'c> {
        let choices: Vec<_> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let value = if !argument.get_action().takes_values() {
            Value::Switch(!given.is_empty())
        } else if choices.is_empty() {
            let text = if complete::takes_many(argument) { shell_words(given) } else { given.concat() };
            Value::Text(Input::new(text))
        } else {
            let taken = choices.iter().position(|choice| given.contains(choice));
            Value::Choice(choices, taken)
        };
        Field { argument, value }
    }

    fn label(&self) -> String {
        self.argument.get_long().map_or_else(|| complete::value_name(self.argument), |long| format!("--{long}"))
    }

    fn words(&self) -> Vec<String> {
        let values = match &self.value {
            Value::Switch(is_on) => return is_on.then(|| self.label()).into_iter().collect(),
            Value::Choice(choices, taken) => taken.map(|index| choices[index].clone()).into_iter().collect(),
            Value::Text(input) if input.value().is_empty() => vec![],
            Value::Text(input) if complete::takes_many(self.argument) => {
                shlex::split(input.value()).unwrap_or_else(|| vec![input.value().into()])
            }
            Value::Text(input) => vec![input.value().into()],
        };
        let word = |value| if self.argument.is_positional() { value } else { format!("{}={value}", self.label()) };
        values.into_iter().map(word).collect()
    }

    fn is_missing(&self) -> bool {
        self.argument.is_required_set() && self.words().is_empty()
    }

    fn shown(&self) -> Line {
        match &self.value {
            Value::Switch(is_on) => vec![if *is_on { plain("[x]").green() } else { plain("[ ]").dim() }],
            Value::Choice(choices, taken) => (choices.iter().enumerate())
                .map(|(index, choice)| match *taken == Some(index) {
                    true => plain(format!("● {choice}  ")).green(),
                    false => plain(format!("○ {choice}  ")).dim(),
                })
                .collect(),
            Value::Text(input) if !input.value().is_empty() => vec![plain(input.value())],
            Value::Text(_) => vec![match self.argument.get_default_values() {
                _ if self.argument.is_required_set() => plain("required").yellow().dim(),
                [default] => plain(default.to_string_lossy()).dim(),
                _ => plain("optional").dim(),
            }],
        }
    }
}

fn shell_words(words: &[String]) -> String {
    command_line(words).trim_start_matches("heff").trim_start().to_owned()
}

impl<'c> Form<'c> {
    pub fn new(heff: &'c Command, command: &'c Command) -> Form<'c> {
        Form::with(heff, command, |_| vec![])
    }

    /// The form of the command that these words start, with what they give it.
    pub fn filled(heff: &'c Command, words: &[String]) -> Option<Form<'c>> {
        let command = heff.find_subcommand(words.first()?)?;
        let matches = command.clone().ignore_errors(true).try_get_matches_from(words).ok()?;
        Some(Form::with(heff, command, |argument| {
            let id = argument.get_id().as_str();
            let given = matches.get_raw(id).filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine));
            given.into_iter().flatten().map(|value| value.to_string_lossy().into_owned()).collect()
        }))
    }

    fn with(heff: &'c Command, command: &'c Command, given: impl Fn(&Arg) -> Vec<String>) -> Form<'c> {
        let arguments =
            command.get_arguments().filter(|argument| !argument.is_hide_set() && argument.get_id() != "help");
        let mut fields: Vec<_> = arguments.map(|argument| Field::new(argument, &given(argument))).collect();
        fields.sort_by_key(|field| !field.argument.is_positional());
        let row = fields.iter().position(Field::is_missing).unwrap_or(0);
        Form { heff, command, fields, row, complaint: None }
    }

    fn words(&self) -> Vec<String> {
        let words = |is_positional| {
            let fields = self.fields.iter().filter(|field| field.argument.is_positional() == is_positional);
            fields.flat_map(Field::words).collect::<Vec<_>>()
        };
        let has_dash = words(true).iter().any(|word| word.len() > 1 && word.starts_with('-'));
        let separator = has_dash.then(|| "--".to_owned()).into_iter().collect();
        [vec![self.command.get_name().to_owned()], words(false), separator, words(true)].concat()
    }

    /// The command's words, if it would accept them.
    pub fn submit(&mut self) -> Option<Vec<String>> {
        if let Some(row) = self.fields.iter().position(Field::is_missing) {
            (self.row, self.complaint) = (row, Some(format!("{} is required", self.fields[row].label())));
            return None;
        }
        let words = self.words();
        self.complaint =
            self.command.clone().try_get_matches_from(&words).err().map(|error| {
                error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
            });
        self.complaint.is_none().then_some(words)
    }

    /// The finished words of the focused text, and what the last one could become.
    fn suggestions(&self) -> (Vec<String>, String, Vec<String>) {
        let Some(Field { argument, value: Value::Text(input) }) = self.fields.get(self.row) else {
            return Default::default();
        };
        let (mut words, mut last) = (vec![], input.value().to_owned());
        if complete::takes_many(argument) {
            words = shlex::split(&last).unwrap_or_default();
            last = words.pop_if(|_| !last.ends_with(' ')).unwrap_or_default();
        }
        let candidates = complete::values(self.heff, argument, &last).into_iter().map(|candidate| candidate.text);
        (words, last, candidates.collect())
    }

    /// Extends the focused text as far as all of its suggestions agree, if that is any further.
    fn complete(&mut self) -> bool {
        let (mut words, last, suggestions) = self.suggestions();
        let shared = |left: String, right: String| {
            left.chars().zip(right.chars()).take_while(|(left, right)| left == right).map(|pair| pair.0).collect()
        };
        let Some(longer) = suggestions.into_iter().reduce(shared).filter(|shared| *shared != last) else {
            return false;
        };
        words.push(longer);
        self.fields[self.row] = Field::new(self.fields[self.row].argument, &words);
        true
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.complaint = None;
        if key.code == KeyCode::Tab && self.complete() {
            return;
        }
        if let Some(row) = screen::moved(key, self.row, self.fields.len()) {
            return self.row = row;
        }
        match (self.fields.get_mut(self.row).map(|field| &mut field.value), key.code) {
            (Some(Value::Switch(is_on)), KeyCode::Char(' ') | KeyCode::Left | KeyCode::Right) => *is_on ^= true,
            (Some(Value::Choice(choices, taken)), KeyCode::Char(' ') | KeyCode::Right) => {
                *taken = Some(taken.map_or(0, |index| index + 1) % choices.len());
            }
            (Some(Value::Choice(choices, taken)), KeyCode::Left) => {
                *taken = Some((taken.unwrap_or(0) + choices.len() - 1) % choices.len());
            }
            (Some(Value::Choice(choices, taken)), KeyCode::Char(letter)) => {
                *taken = choices.iter().position(|choice| choice.starts_with(letter)).or(*taken);
            }
            (Some(Value::Choice(_, taken)), KeyCode::Backspace | KeyCode::Delete) => *taken = None,
            (Some(Value::Text(input)), _) => screen::edit(input, key),
            _ => {}
        }
    }

    pub fn page(&self, has_list: bool) -> Page {
        let title = plain(format!(" heff {}  ", self.command.get_name())).bold();
        let head = vec![vec![title, plain(list::about(self.command)).dim()], vec![]];
        let width = self.fields.iter().map(|field| field.label().len()).max().unwrap_or(0);
        let line = |(row, field): (usize, &Field)| {
            [screen::row(&field.label(), width, row == self.row), field.shown()].concat()
        };
        let mut body: Vec<_> = self.fields.iter().enumerate().map(line).collect();
        if body.is_empty() {
            body.push(vec![plain("   It takes no arguments.").dim()]);
        }
        let focused = self.fields.get(self.row);
        let (key, cursor) = match focused.map(|field| &field.value) {
            Some(Value::Text(input)) => {
                (Some(("Tab", "complete")), Some((width + 5 + input.visual_cursor(), head.len() + self.row)))
            }
            Some(Value::Choice(..)) => (Some(("←→", "choose")), None),
            Some(Value::Switch(_)) => (Some(("Space", "switch")), None),
            None => (None, None),
        };
        let moving = (self.fields.len() > 1).then_some(("↑↓", "move"));
        let leaving = [("Enter", "run"), ("Esc", if has_list { "back" } else { "leave" })];
        let help = focused.and_then(|field| field.argument.get_help()).map(ToString::to_string).unwrap_or_default();
        let foot = vec![
            vec![],
            vec![plain("   "), self.complaint.as_ref().map_or_else(|| plain(help), |complaint| plain(complaint).red())],
            vec![plain("   "), plain(self.suggestions().2.join("  ")).cyan().dim()],
            vec![],
            vec![plain("   $ ").dim(), plain(command_line(&self.words())).bold()],
            vec![],
            screen::legend(&moving.into_iter().chain(key).chain(leaving).collect::<Vec<_>>()),
        ];
        Page { head, body, focus: self.row, foot, cursor }
    }
}
