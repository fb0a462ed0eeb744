//! The terminal app: a list of the commands, and a form for each. All that it shows comes from the commands' help.

mod form;
mod list;
mod screen;

use std::io::IsTerminal;

use anyhow::Result;
use clap::Command;
use crossterm::event::{KeyCode, KeyModifiers};

use form::Form;
use list::List;
use screen::Screen;

pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && crate::progress::is_terminal()
}

/// The words of the command that the user chooses, or none if they leave. Words that were given start in a form.
pub fn choose(heff: &Command, given: &[String]) -> Result<Option<Vec<String>>> {
    let mut screen = Screen::open()?;
    let mut list = List::new(heff);
    let mut form = Form::filled(heff, given);
    let has_list = form.is_none();
    loop {
        screen.show(&form.as_ref().map_or_else(|| list.page(), |form| form.page(has_list)))?;
        let Some(key) = screen.key()? else { continue };
        match (key.code, &mut form) {
            (KeyCode::Char('c'), _) if key.modifiers == KeyModifiers::CONTROL => return Ok(None),
            (KeyCode::Esc, Some(_)) if has_list => form = None,
            (KeyCode::Esc, _) => return Ok(None),
            (KeyCode::Enter, None) => form = list.selected().map(|command| Form::new(heff, command)),
            (KeyCode::Enter, Some(form)) => {
                if let Some(words) = form.submit() {
                    return Ok(Some(words));
                }
            }
            (_, None) => list.press(key),
            (_, Some(form)) => form.press(key),
        }
    }
}

/// A command as it would be typed in a shell.
pub fn command_line(words: &[String]) -> String {
    let quoted = words.iter().map(|word| {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./=@:+,".contains(letter);
        match word.chars().all(is_plain) && !word.is_empty() && !word.starts_with('=') {
            true => word.into(),
            false => shlex::try_quote(word).unwrap_or_default(),
        }
    });
    ["heff".into()].into_iter().chain(quoted).collect::<Vec<_>>().join(" ")
}
