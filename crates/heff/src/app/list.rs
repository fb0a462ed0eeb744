//! The list of commands, which typing filters.

use clap::Command;
use crossterm::event::KeyEvent;
use crossterm::style::Stylize;
use tui_input::Input;

use super::screen::{self, Page, plain};
use crate::complete;

const PROMPT: &str = " heff ";

pub struct List<'c> {
    heff: &'c Command,
    filter: Input,
    row: usize,
}

pub fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

/// How well a command fits the filter, the best first: by its name's start, its name, then its description.
fn rank(command: &Command, filter: &str) -> Option<usize> {
    let (name, about) = (command.get_name(), about(command).to_lowercase());
    let mut letters = name.chars();
    let is_scattered = filter.chars().all(|wanted| letters.any(|letter| letter == wanted));
    let is_described = filter.split_whitespace().all(|word| about.contains(word));
    [name.starts_with(filter), name.contains(filter), is_scattered, is_described].iter().position(|&fits| fits)
}

impl<'c> List<'c> {
    pub fn new(heff: &'c Command) -> List<'c> {
        List { heff, filter: Input::default(), row: 0 }
    }

    fn shown(&self) -> Vec<&'c Command> {
        let filter = self.filter.value().trim().to_lowercase();
        let mut shown: Vec<_> =
            complete::commands(self.heff).filter(|command| rank(command, &filter).is_some()).collect();
        shown.sort_by_key(|command| rank(command, &filter));
        shown
    }

    pub fn selected(&self) -> Option<&'c Command> {
        self.shown().get(self.row).copied()
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.row = screen::moved(key, self.row, self.shown().len()).unwrap_or_else(|| {
            screen::edit(&mut self.filter, key);
            0
        });
    }

    pub fn page(&self) -> Page {
        let width = complete::commands(self.heff).map(|command| command.get_name().len()).max().unwrap_or(0);
        let line = |(index, command): (usize, &Command)| {
            let about = if index == self.row { plain(about(command)) } else { plain(about(command)).dim() };
            [screen::row(command.get_name(), width, index == self.row), vec![about]].concat()
        };
        let mut body: Vec<_> = self.shown().into_iter().enumerate().map(line).collect();
        if body.is_empty() {
            body.push(vec![plain("   No command fits.").dim()]);
        }
        let filter = match self.filter.value() {
            "" => plain("type to filter the commands").dim(),
            typed => plain(typed),
        };
        Page {
            head: vec![vec![plain(PROMPT).bold(), filter], vec![]],
            body,
            focus: self.row,
            foot: vec![vec![], screen::legend(&[("↑↓", "move"), ("Enter", "choose"), ("Esc", "leave")])],
            cursor: Some((PROMPT.len() + self.filter.visual_cursor(), 0)),
        }
    }
}
