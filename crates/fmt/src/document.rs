//! Text with groups of possible line breaks, and how it is set in lines. A group's breaks are all taken, or none is.

const WIDTH: usize = 80;
const INDENT: usize = 2;

#[derive(Clone, Copy)]
pub(crate) enum Op<'a> {
    Text(&'a str),
    /// Lines that move together, and the column where the first one was.
    Verbatim(&'a str, u32),
    Space,
    SpaceIfBroken,
    /// A line break, or else a space.
    Line,
    /// A line break, or else nothing.
    SoftLine,
    HardLine,
    /// Doubles the line break that comes before the next text.
    Blank,
    /// A comment between tokens, with the rest of its line after it.
    InlineComment(&'a str),
    /// A comment that ends its line, and may overrun it.
    EndComment(&'a str),
    /// Comments on a line of their own, and where they may start.
    OwnComment(&'a str, Margin),
    Begin {
        is_broken: bool,
    },
    End,
    Indent,
    IndentIfBroken,
    /// Indents to the column of the next text.
    Align,
    /// Undoes the last of the three above. These need not nest with groups.
    Dedent,
}

/// A watch is one only in column 0, so no comment moves into or out of being one.
#[derive(Clone, Copy)]
pub(crate) enum Margin {
    Any,
    Flush,
    Indented,
}

/// For each group, the last first, its width on one line with what must follow it there; none if it must break.
fn measure(ops: &[Op]) -> Vec<Option<usize>> {
    let mut widths = vec![];
    // Positions count leftward from the end, as if all were on one line.
    let (mut position, mut next_break, mut forced_breaks) = (0, 0, 0);
    let mut open = vec![];
    for op in ops.iter().rev() {
        match *op {
            Op::Text(text) => position += text.chars().count(),
            Op::InlineComment(text) => position += 1 + text.chars().count(),
            Op::Space => position += 1,
            Op::Line | Op::SoftLine => {
                position += usize::from(matches!(op, Op::Line));
                next_break = position;
            }
            Op::HardLine | Op::EndComment(_) | Op::OwnComment(..) | Op::Verbatim(..) => {
                forced_breaks += 1;
                next_break = position;
            }
            Op::End => open.push((next_break, forced_breaks)),
            Op::Begin { is_broken } => {
                forced_breaks += usize::from(is_broken);
                let (end, later_breaks) = open.pop().unwrap_or_default();
                widths.push((forced_breaks == later_breaks).then_some(position - end));
            }
            _ => {}
        }
    }
    widths
}

#[derive(Default)]
pub(crate) struct Page<'a> {
    text: String,
    line_end: &'a str,
    column: usize,
    indents: Vec<usize>,
    /// The indentation of a line break that comes before the next text.
    line: Option<usize>,
    /// The same, for when a comment ends the line and no break is offered.
    forced_line: Option<usize>,
    is_blank: bool,
    is_spaced: bool,
}

impl<'a> Page<'a> {
    pub fn new(line_end: &'a str) -> Page<'a> {
        Page { line_end, ..Page::default() }
    }

    /// Adds ops whose groups are all closed, and after which a line ends.
    pub fn set(&mut self, ops: &[Op]) {
        let mut widths = measure(ops);
        let mut groups = vec![];
        for op in ops {
            let is_broken = groups.last().copied().unwrap_or(true);
            match *op {
                Op::Text(text) => self.write(text),
                Op::Verbatim(text, column) => self.verbatim(text, column as usize),
                Op::Line | Op::SoftLine if is_broken => self.line = Some(self.indent()),
                Op::HardLine => self.line = Some(self.indent()),
                Op::Space | Op::Line => self.is_spaced = true,
                Op::SpaceIfBroken => self.is_spaced |= is_broken,
                Op::SoftLine => {}
                Op::Blank => self.is_blank = true,
                Op::InlineComment(text) | Op::EndComment(text) => {
                    self.is_spaced = true;
                    self.write(text);
                    // Deeper than any block that is open, so the line goes on with the same item.
                    self.forced_line = matches!(op, Op::EndComment(_)).then(|| self.indent() + INDENT);
                }
                Op::OwnComment(text, margin) => {
                    let indent = self.line.or(self.forced_line).unwrap_or(self.indent() + INDENT);
                    self.line = Some(match margin {
                        Margin::Any => indent,
                        Margin::Flush => 0,
                        Margin::Indented => indent.max(INDENT),
                    });
                    self.write(text);
                    self.forced_line = Some(indent);
                }
                Op::Begin { .. } => {
                    let width = widths.pop().flatten();
                    groups.push(is_broken && width.is_none_or(|width| self.is_worth_breaking(width)));
                }
                Op::End => drop(groups.pop()),
                Op::Indent => self.indents.push(self.indent() + INDENT),
                Op::IndentIfBroken => self.indents.push(self.indent() + if is_broken { INDENT } else { 0 }),
                Op::Align => self.indents.push(self.next_column()),
                Op::Dedent => drop(self.indents.pop()),
            }
        }
    }

    pub fn finish(self) -> String {
        if self.text.is_empty() { self.text } else { self.text + self.line_end }
    }

    fn indent(&self) -> usize {
        self.indents.last().copied().unwrap_or(0)
    }

    fn next_column(&self) -> usize {
        self.line.or(self.forced_line).unwrap_or(self.column + usize::from(self.is_spaced))
    }

    /// Past the margin no break helps, and taking them would make deep nesting quadratic.
    fn is_worth_breaking(&self, width: usize) -> bool {
        self.next_column() + width > WIDTH && self.indent() < WIDTH
    }

    fn write(&mut self, text: &str) {
        if let Some(indent) = self.line.or(self.forced_line) {
            let count = if self.text.is_empty() { 0 } else { 1 + usize::from(self.is_blank) };
            self.text.extend(std::iter::repeat_n(self.line_end, count));
            self.text.extend(std::iter::repeat_n(' ', indent));
            self.column = indent;
        } else if self.is_spaced {
            self.text.push(' ');
            self.column += 1;
        }
        (self.line, self.forced_line, self.is_blank, self.is_spaced) = (None, None, false, false);
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn verbatim(&mut self, text: &str, old_column: usize) {
        let new_column = self.next_column();
        self.write("");
        for (index, line) in text.split_inclusive('\n').enumerate() {
            let margin = line.len() - line.trim_start_matches([' ', '\t']).len();
            let moves = index > 0 && old_column != new_column && margin >= old_column && !line.trim().is_empty();
            self.text.extend(std::iter::repeat_n(' ', if moves { new_column } else { 0 }));
            self.text.push_str(if moves { &line[old_column..] } else { line });
        }
    }
}
