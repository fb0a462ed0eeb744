//! The lines of a function as they are gathered. Labels and declarations are settled when all their uses are known.

use heff_ir::Place;
use heff_ir::flat::{BlockId, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Script;
use crate::expression::Expression;

/// A block, and whether the label is that of the loop it heads rather than of the statement it follows.
type Label = (BlockId, bool);

enum Line {
    Plain(String),
    Define { keyword: &'static str, variable: Variable, name: String, value: Option<String> },
    Open(String),
    If(Expression),
    OpenLabelled(Label),
    Otherwise,
    Close,
}

#[derive(Default)]
pub struct Body {
    lines: Vec<(Line, Place)>,
    /// The line that opened each brace around this point.
    open: Vec<usize>,
    /// The line that opened the brace that each variable is declared in.
    homes: FxHashMap<Variable, usize>,
    /// Those used after that brace has closed, which are declared at the top.
    hoisted: FxHashSet<Variable>,
    labels: FxHashMap<Label, String>,
}

impl Body {
    pub fn line(&mut self, text: String, place: Place) {
        self.lines.push((Line::Plain(text), place));
    }

    pub fn define(
        &mut self,
        keyword: &'static str,
        variable: Variable,
        name: String,
        value: Option<String>,
        place: Place,
    ) {
        self.homes.extend(self.open.last().map(|&home| (variable, home)));
        self.lines.push((Line::Define { keyword, variable, name, value }, place));
    }

    pub fn mention(&mut self, variable: Variable) {
        if self.homes.get(&variable).is_some_and(|home| self.open.binary_search(home).is_err()) {
            self.hoisted.insert(variable);
        }
    }

    fn enter(&mut self, line: Line, place: Place) {
        self.open.push(self.lines.len());
        self.lines.push((line, place));
    }

    pub fn open(&mut self, head: String, place: Place) {
        self.enter(Line::Open(head), place);
    }

    pub fn open_if(&mut self, condition: Expression, place: Place) {
        self.enter(Line::If(condition), place);
    }

    pub fn open_loop(&mut self, head: BlockId, place: Place) {
        self.enter(Line::OpenLabelled((head, true)), place);
    }

    pub fn open_block(&mut self, follower: BlockId) {
        self.enter(Line::OpenLabelled((follower, false)), Place::default());
    }

    pub fn otherwise(&mut self) {
        self.open.pop();
        self.enter(Line::Otherwise, Place::default());
    }

    pub fn close(&mut self) {
        self.open.pop();
        self.lines.push((Line::Close, Place::default()));
    }

    /// With a space before it.
    pub fn label(&mut self, block: BlockId, is_loop: bool) -> String {
        let fresh = format!("{}{}", if is_loop { "loop" } else { "done" }, self.labels.len() + 1);
        format!(" {}", self.labels.entry((block, is_loop)).or_insert(fresh))
    }

    pub fn write(self, script: &mut Script) {
        for (line, _) in &self.lines {
            if let Line::Define { variable, name, .. } = line
                && self.hoisted.contains(variable)
            {
                script.line(format!("  let {name};"));
            }
        }
        // A block whose label is never used has no braces.
        let (mut depth, mut shown) = (1, vec![]);
        let mut lines = self.lines.into_iter().peekable();
        while let Some((line, place)) = lines.next() {
            let (text, before, after) = match line {
                Line::Plain(text) => (text, 0, 0),
                Line::Define { keyword, variable, name, value } => match (self.hoisted.contains(&variable), value) {
                    (true, None) => continue,
                    (true, Some(value)) => (format!("{name} = {value};"), 0, 0),
                    (false, None) => (format!("{keyword} {name};"), 0, 0),
                    (false, Some(value)) => (format!("{keyword} {name} = {value};"), 0, 0),
                },
                Line::Open(head) => (head, 0, 1),
                Line::If(condition) => {
                    let is_empty = lines.next_if(|(line, _)| matches!(line, Line::Otherwise)).is_some();
                    (format!("if ({}) {{", if is_empty { condition.negated() } else { condition }.text), 0, 1)
                }
                Line::OpenLabelled(label @ (_, is_loop)) => {
                    let name = self.labels.get(&label).map(|name| format!("{name}: ")).unwrap_or_default();
                    if name.is_empty() && !is_loop {
                        shown.push(false);
                        continue;
                    }
                    (name + if is_loop { "for (;;) {" } else { "{" }, 0, 1)
                }
                Line::Otherwise if matches!(lines.peek(), Some((Line::Close, _))) => continue,
                Line::Otherwise => ("} else {".into(), 1, 1),
                Line::Close if shown.pop() == Some(false) => continue,
                Line::Close => ("}".into(), 1, 0),
            };
            shown.extend((after > before).then_some(true));
            depth -= before;
            script.placed(&("  ".repeat(depth) + &text), place);
            depth += after;
        }
    }
}
