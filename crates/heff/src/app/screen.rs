//! The terminal while the app has it: drawing a page, and reading keys.

use std::io::{self, Write};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::style::{StyledContent, Stylize};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};
use tui_input::{Input, InputRequest};

pub type Line = Vec<StyledContent<String>>;

pub struct Page {
    pub head: Vec<Line>,
    /// These scroll, to keep the line `focus` in sight.
    pub body: Vec<Line>,
    pub focus: usize,
    pub foot: Vec<Line>,
    /// The column and line of the cursor, counting the head's lines and the body's.
    pub cursor: Option<(usize, usize)>,
}

pub fn plain(text: impl Into<String>) -> StyledContent<String> {
    text.into().stylize()
}

/// The marker at the left of a row, and the row's name.
pub fn row(name: &str, width: usize, is_selected: bool) -> Line {
    let text = plain(format!(" {} {name:width$}  ", if is_selected { "❯" } else { " " }));
    vec![if is_selected { text.cyan().bold() } else { text }]
}

/// What each key does.
pub fn legend(keys: &[(&str, &str)]) -> Line {
    keys.iter().flat_map(|(key, action)| [plain(format!("   {key} ")), plain(*action).dim()]).collect()
}

/// Applies a key to a line of text, as a shell would.
pub fn edit(input: &mut Input, key: KeyEvent) {
    let request = match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Char(letter), false) => InputRequest::InsertChar(letter),
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => InputRequest::DeletePrevChar,
        (KeyCode::Delete, _) | (KeyCode::Char('d'), true) => InputRequest::DeleteNextChar,
        (KeyCode::Left, _) | (KeyCode::Char('b'), true) => InputRequest::GoToPrevChar,
        (KeyCode::Right, _) | (KeyCode::Char('f'), true) => InputRequest::GoToNextChar,
        (KeyCode::Home, _) | (KeyCode::Char('a'), true) => InputRequest::GoToStart,
        (KeyCode::End, _) | (KeyCode::Char('e'), true) => InputRequest::GoToEnd,
        (KeyCode::Char('w'), true) => InputRequest::DeletePrevWord,
        (KeyCode::Char('u'), true) => InputRequest::DeleteLine,
        (KeyCode::Char('k'), true) => InputRequest::DeleteTillEnd,
        _ => return,
    };
    input.handle(request);
}

/// The row that a key moves to, if it is one that moves. The rows form a ring.
pub fn moved(key: KeyEvent, row: usize, count: usize) -> Option<usize> {
    let count = count.max(1);
    match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), true) => Some((row + 1) % count),
        (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true) => Some((row + count - 1) % count),
        _ => None,
    }
}

/// It draws on standard error, so that a shell can capture the chosen command. Dropping it restores the terminal.
pub struct Screen(io::Stderr);

impl Screen {
    pub fn open() -> io::Result<Screen> {
        terminal::enable_raw_mode()?;
        let mut screen = Screen(io::stderr());
        execute!(screen.0, terminal::EnterAlternateScreen, terminal::DisableLineWrap)?;
        Ok(screen)
    }

    pub fn show(&mut self, page: &Page) -> io::Result<()> {
        let (columns, rows) = terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0).unwrap_or((80, 24));
        let room = usize::from(rows).saturating_sub(page.head.len() + page.foot.len()).max(1);
        let scrolled = (page.focus + 1).saturating_sub(room);
        let lines = page.head.iter().chain(page.body.iter().skip(scrolled).take(room)).chain(&page.foot);
        let mut frame = vec![];
        queue!(frame, cursor::Hide)?;
        for (line, row) in lines.zip(0..rows) {
            queue!(frame, cursor::MoveTo(0, row), Clear(ClearType::UntilNewLine))?;
            let mut left = usize::from(columns) - 1;
            for piece in line {
                let text = console::truncate_str(piece.content(), left, if left > 0 { "…" } else { "" });
                left = left.saturating_sub(console::measure_text_width(&text));
                write!(frame, "{}", StyledContent::new(*piece.style(), text))?;
            }
        }
        queue!(frame, Clear(ClearType::FromCursorDown))?;
        if let Some((column, line)) = page.cursor {
            let row = if line < page.head.len() { line } else { line - scrolled };
            queue!(frame, cursor::MoveTo(column as u16, row as u16), cursor::Show)?;
        }
        self.0.write_all(&frame)
    }

    /// Waits for a key, or for anything else after which the page is drawn again.
    pub fn key(&mut self) -> io::Result<Option<KeyEvent>> {
        Ok(match event::read()? {
            // A line feed is what Enter sends before the terminal is raw.
            Event::Key(key) if key == KeyEvent::new(KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                Some(KeyCode::Enter.into())
            }
            Event::Key(key) if key.kind != KeyEventKind::Release => Some(key),
            _ => None,
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(self.0, terminal::EnableLineWrap, terminal::LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}
