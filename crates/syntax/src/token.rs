//! The kinds of token.

use heff_base::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// Reserved for the built-in types. They are lexed as names.
pub const BUILT_IN_TYPES: &[&str] = &[
    "Type", "Int", "String", "Rune", "Array", "Float32", "Float64", "Int8", "Int16", "Int32", "Int64", "UInt8",
    "UInt16", "UInt32", "UInt64",
];

macro_rules! token_kinds {
    (
        varying { $($(#[$doc:meta])* $varying:ident,)* }
        keywords { $($keyword:ident $word:literal,)* }
        punctuation { $($mark:ident $symbol:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            $($(#[$doc])* $varying,)*
            $($keyword,)*
            $($mark,)*
        }

        /// The words that are never names.
        pub const KEYWORDS: &[&str] = &[$($word,)*];

        impl TokenKind {
            pub(crate) fn of_word(word: &str) -> TokenKind {
                match word {
                    $($word => TokenKind::$keyword,)*
                    "_" => TokenKind::Underscore,
                    _ => TokenKind::Name,
                }
            }

            /// The text of a token that has only one.
            pub fn text(self) -> Option<&'static str> {
                match self {
                    $(TokenKind::$keyword => Some($word),)*
                    $(TokenKind::$mark => Some($symbol),)*
                    _ => None,
                }
            }

            pub fn is_keyword(self) -> bool {
                matches!(self, $(TokenKind::$keyword)|*)
            }
        }
    };
}

token_kinds! {
    varying {
        ByteOrderMark,
        /// Spaces and tabs, or the carriage return of a line end.
        Space,
        LineFeed,
        /// Without its line end.
        LineComment,
        BlockComment,
        /// A `{-` that is never closed, and the rest of the text.
        UnclosedComment,
        Name,
        /// What follows `import` or `module`, unless it is a plain name.
        ModulePath,
        Operator,
        /// Literals are delimited here, and checked by the parser.
        Number,
        String,
        Rune,
        /// A character that starts no token.
        Unknown,
        /// The parser's view of an operator `-` that its spacing makes a sign.
        Sign,
        /// The parser's view of an operator `~` that its spacing makes a delay.
        Delay,
        /// The parser's view of the end of an item, or of the text.
        End,
    }
    keywords {
        Abandon "abandon", As "as", Break "break", Case "case", Catch "catch", Continue "continue", Data "data",
        Deriving "deriving", Do "do", Else "else", For "for", If "if", Import "import", In "in", Infix "infix",
        Infixl "infixl", Infixr "infixr", Instance "instance", Let "let", Mut "mut", Mutual "mutual", Of "of",
        Primitive "primitive", Return "return", Then "then", Theory "theory", Try "try", Type "type", Where "where",
        While "while", With "with",
    }
    punctuation {
        Arrow "->", LeftArrow "<-", Assign ":=", FatArrow "=>", Equals "=", Colon ":", Bar "|", At "@",
        Backslash "\\", Dot ".", Comma ",", Backtick "`", Underscore "_", OpenParen "(", CloseParen ")",
        OpenBracket "[", OpenBinary "b[", CloseBracket "]", OpenBrace "{", CloseBrace "}",
    }
}

impl TokenKind {
    pub fn is_comment(self) -> bool {
        matches!(self, TokenKind::LineComment | TokenKind::BlockComment)
    }

    /// White space and comments.
    pub fn is_trivia(self) -> bool {
        self.is_comment() || matches!(self, TokenKind::ByteOrderMark | TokenKind::Space | TokenKind::LineFeed)
    }

    /// The bracket that closes this one.
    pub fn closer(self) -> Option<TokenKind> {
        match self {
            TokenKind::OpenParen => Some(TokenKind::CloseParen),
            TokenKind::OpenBracket | TokenKind::OpenBinary => Some(TokenKind::CloseBracket),
            TokenKind::OpenBrace => Some(TokenKind::CloseBrace),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        matches!(self, TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, TokenKind::Number | TokenKind::String | TokenKind::Rune)
    }
}

/// Whether a name is spelt as tags and most types are.
pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
}

/// Whether a definition's name is one that is written in parentheses.
pub fn is_operator(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
}
