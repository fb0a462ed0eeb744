//! Between byte offsets and the protocol's lines and columns.

use anyhow::{Context, Result};
use heff_base::Span;
use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use serde_json::{Value, json};

/// What a column counts. Nothing stands for bytes.
#[derive(Clone, Copy)]
pub struct Encoding(Option<WideEncoding>);

impl Default for Encoding {
    fn default() -> Encoding {
        Encoding(Some(WideEncoding::Utf16))
    }
}

impl Encoding {
    pub fn chosen(offered: &Value) -> Encoding {
        let has_bytes = offered.as_array().is_some_and(|names| names.iter().any(|name| name == "utf-8"));
        if has_bytes { Encoding(None) } else { Encoding::default() }
    }

    pub fn name(self) -> &'static str {
        if self.0.is_some() { "utf-16" } else { "utf-8" }
    }
}

pub struct Positions<'a> {
    pub text: &'a str,
    index: LineIndex,
    encoding: Encoding,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Positions<'a> {
        // To the protocol, a carriage return alone ends a line too.
        let index = match text.contains('\r') {
            true => LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n")),
            false => LineIndex::new(text),
        };
        Positions { text, index, encoding }
    }

    /// A position past the end of its line is that end, and one inside a character is its start.
    pub fn offset(&self, position: &Value) -> Result<u32> {
        let part = |name| position[name].as_u64().map(|number| number.min(i32::MAX as u64) as u32);
        let (line, col) = part("line").zip(part("character")).context("a position needs a line and a character")?;
        let Some(range) = self.index.line(line) else { return Ok(self.text.len() as u32) };
        let narrow = self.encoding.0.and_then(|wide| self.index.to_utf8(wide, WideLineCol { line, col }));
        let content = self.text[range].trim_end_matches(['\r', '\n']);
        Ok(u32::from(range.start()) + content.floor_char_boundary(narrow.map_or(col, |at| at.col) as usize) as u32)
    }

    pub fn span(&self, range: &Value) -> Result<Span> {
        let start = self.offset(&range["start"])?;
        Ok(Span::new(start, self.offset(&range["end"])?.max(start)))
    }

    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let at @ LineCol { line, col } =
            self.index.line_col((self.text.floor_char_boundary(offset as usize) as u32).into());
        (line, self.encoding.0.and_then(|wide| self.index.to_wide(wide, at)).map_or(col, |wide| wide.col))
    }

    pub fn position(&self, offset: u32) -> Value {
        let (line, character) = self.line_and_column(offset);
        json!({ "line": line, "character": character })
    }

    pub fn range(&self, span: Span) -> Value {
        object([("start", self.position(span.start)), ("end", self.position(span.end))])
    }

    pub fn edit(&self, span: Span, text: &str) -> Value {
        object([("range", self.range(span)), ("newText", text.into())])
    }
}

/// Unlike `json!`, this does not copy the values.
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}
