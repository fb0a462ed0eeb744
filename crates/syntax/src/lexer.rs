//! Text to tokens. Every byte is in exactly one token, so the tokens are the text.

use heff_base::Span;

use crate::token::{Token, TokenKind as T};

/// The tokens of a text, white space and comments included.
pub fn lex(text: &str) -> impl Iterator<Item = Token> + '_ {
    Lexer::new(text, 0)
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The last token that counts was `import` or `module`, first on its line.
    wants_path: bool,
}

fn is_name_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'\'';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

fn is_operator_byte(byte: u8) -> bool {
    matches!(byte, b'!' | b'#'..=b'&' | b'*' | b'+' | b'-'..=b'/' | b':' | b'<'..=b'@' | b'\\' | b'^' | b'|' | b'~')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, at: usize) -> Lexer<'a> {
        Lexer { text, at, wants_path: false }
    }

    /// The byte so far ahead, or a line feed past the end.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn single(&mut self, kind: T) -> T {
        self.at += 1;
        kind
    }

    /// The next token that is not a run of spaces.
    #[inline]
    pub fn next_solid(&mut self) -> Option<Token> {
        self.skip(|byte| byte == b' ');
        self.next()
    }

    #[inline(always)]
    fn kind(&mut self) -> T {
        match self.byte(0) {
            b'\n' => self.single(T::LineFeed),
            b' ' | b'\t' => {
                self.skip(|byte| matches!(byte, b' ' | b'\t'));
                T::Space
            }
            b'\r' => {
                self.skip(|byte| byte == b'\r');
                if self.byte(0) == b'\n' { T::Space } else { T::Unknown }
            }
            byte if self.wants_path && (byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()) => {
                self.module_path()
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(),
            b'0'..=b'9' => self.number(),
            b'{' if self.byte(1) == b'-' => self.block_comment(),
            b'(' => self.single(T::OpenParen),
            b')' => self.single(T::CloseParen),
            b'[' => self.single(T::OpenBracket),
            b']' => self.single(T::CloseBracket),
            b'{' => self.single(T::OpenBrace),
            b'}' => self.single(T::CloseBrace),
            b',' => self.single(T::Comma),
            b'`' => self.single(T::Backtick),
            b'"' => self.quoted(T::String),
            b'\'' => self.quoted(T::Rune),
            byte if is_operator_byte(byte) => self.operator(),
            _ => {
                let is_mark = self.at == 0 && self.text.starts_with('\u{feff}');
                self.at = self.text.ceil_char_boundary(self.at + 1);
                if is_mark { T::ByteOrderMark } else { T::Unknown }
            }
        }
    }

    fn word(&mut self) -> T {
        let start = self.at;
        self.skip(is_name_byte);
        match &self.text[start..self.at] {
            "b" if self.byte(0) == b'[' && !self.text[..start].ends_with('.') => self.single(T::OpenBinary),
            word => T::of_word(word),
        }
    }

    fn module_path(&mut self) -> T {
        let start = self.at;
        loop {
            self.skip(|byte| is_name_byte(byte) || byte == b'.' || !byte.is_ascii());
            if self.byte(0) != b'-' || self.byte(1) == b'-' {
                break;
            }
            self.at += 1;
        }
        // `module` is also an ordinary name, whose equation may have a parameter.
        let path = &self.text[start..self.at];
        let is_word = path.bytes().all(is_name_byte) && !path.as_bytes()[0].is_ascii_digit();
        if is_word && !T::of_word(path).is_keyword() { T::of_word(path) } else { T::ModulePath }
    }

    /// Takes any letters too, so that `12ab` is one bad number.
    fn number(&mut self) -> T {
        let is_decimal = !(self.byte(0) == b'0' && matches!(self.byte(1), b'x' | b'o' | b'b'));
        let in_number = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        self.skip(in_number);
        if is_decimal && self.byte(0) == b'.' && self.byte(1).is_ascii_digit() {
            self.at += 1;
            self.skip(in_number);
        }
        let is_signed = matches!(self.byte(0), b'+' | b'-') && self.byte(1).is_ascii_digit();
        if is_decimal && is_signed && self.text[..self.at].ends_with(['e', 'E']) {
            self.at += 1;
            self.skip(in_number);
        }
        T::Number
    }

    fn at_line_end(&self) -> bool {
        self.byte(0) == b'\n' || (self.byte(0) == b'\r' && self.byte(1) == b'\n')
    }

    /// Up to the closing quote, or else the end of the line.
    fn quoted(&mut self, kind: T) -> T {
        let quote = self.byte(0);
        self.at += 1;
        while !self.at_line_end() {
            let byte = self.byte(0);
            self.at += 1;
            if byte == quote {
                break;
            }
            if byte == b'\\' && !self.at_line_end() {
                self.at += 1;
            }
        }
        kind
    }

    fn block_comment(&mut self) -> T {
        let mut depth = 0_usize;
        while self.at < self.text.len() {
            match (self.byte(0), self.byte(1)) {
                (b'{', b'-') => depth += 1,
                (b'-', b'}') => depth -= 1,
                _ => {
                    self.at += 1;
                    continue;
                }
            }
            self.at += 2;
            if depth == 0 {
                return T::BlockComment;
            }
        }
        T::UnclosedComment
    }

    fn operator(&mut self) -> T {
        let start = self.at;
        self.skip(is_operator_byte);
        match &self.text[start..self.at] {
            "->" => T::Arrow,
            "<-" => T::LeftArrow,
            ":=" => T::Assign,
            "=>" => T::FatArrow,
            "=" => T::Equals,
            ":" => T::Colon,
            "|" => T::Bar,
            "@" => T::At,
            "\\" => T::Backslash,
            "." => T::Dot,
            run if run.len() >= 2 && run.bytes().all(|byte| byte == b'-') => {
                self.skip(|byte| !matches!(byte, b'\n' | b'\r'));
                T::LineComment
            }
            _ => T::Operator,
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        let start = self.at;
        if start >= self.text.len() {
            return None;
        }
        let kind = self.kind();
        if !kind.is_trivia() {
            self.wants_path = kind == T::Import
                || (kind == T::Name
                    && &self.text[start..self.at] == "module"
                    && (start == 0 || self.text[..start].ends_with(['\n', '\u{feff}'])));
        }
        Some(Token { kind, span: Span::new(start as u32, self.at as u32) })
    }
}
