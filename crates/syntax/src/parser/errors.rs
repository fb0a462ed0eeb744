//! The wording of syntax errors.

use heff_base::Diagnostic;

use super::Parser;
use crate::scan::Placed;
use crate::token::TokenKind as T;

impl Parser<'_> {
    /// Records an error, unless the declaration already has one.
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        if !std::mem::replace(&mut self.reported, true) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub(super) fn halt(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.halted = true;
    }

    /// Halts at the next token.
    pub(super) fn refuse(&mut self, message: impl Into<String>) {
        self.halt(Diagnostic::new("E0150", self.token().span, message));
    }

    pub(super) fn expected_token(&mut self, kind: T) {
        self.expected(&format!("`{}`", kind.text().unwrap_or_default()));
    }

    #[cold]
    pub(super) fn expected(&mut self, what: &str) {
        if self.reported {
            self.halted = true;
        } else if self.peek() == T::End && self.at > 0 {
            let last = self.token_at(self.at - 1);
            let mut diagnostic =
                Diagnostic::new("E0150", last.span, format!("expected {what} after {}", self.describe(last)));
            if self.token().column > 0 {
                diagnostic = diagnostic.related(self.token().span, "this line is not indented enough to continue it");
            }
            self.halt(diagnostic);
        } else {
            self.blame_next(format!("expected {what}, found {}", self.describe(self.token())));
        }
    }

    /// Blames the keyword at `first` if its item is over, or if the missing keyword belongs on an earlier line.
    #[cold]
    pub(super) fn lacks(&mut self, first: usize, kind: T) {
        let keyword = *self.token_at(first);
        let is_on_later_line = (first + 1..=self.at).any(|index| self.token_at(index).starts_line);
        if self.reported || !(self.peek() == T::End || (kind == T::Do && is_on_later_line)) {
            return self.expected_token(kind);
        }
        let [opener, missing] = [keyword.kind, kind].map(|kind| kind.text().unwrap_or_default());
        self.halt(Diagnostic::new("E0150", keyword.span, format!("this `{opener}` has no `{missing}`")));
    }

    #[cold]
    pub(super) fn expected_block(&mut self, what: &str) {
        self.expected(&format!("an indented block of {what}"));
    }

    #[cold]
    pub(super) fn unexpected(&mut self) {
        self.blame_next(format!("unexpected {}", self.describe(self.token())));
    }

    #[cold]
    pub(super) fn unclosed(&mut self, opener: Placed, closer: T) {
        if opener.partner == 0 && self.peek() == T::End {
            self.halt(Diagnostic::new(
                "E0150",
                opener.span,
                format!("this {} is never closed", self.describe(&opener)),
            ));
        } else {
            self.expected_token(closer);
        }
    }

    fn blame_next(&mut self, message: String) {
        let token = *self.token();
        let message = match token.kind {
            T::UnclosedComment => return self.halt(unclosed_comment(token)),
            T::Unknown if self.spelling().starts_with('\r') => "a line must end in LF or CRLF, not in CR alone".into(),
            T::Unknown => format!("{} cannot stand outside a string or a comment", self.describe(&token)),
            _ => message,
        };
        let is_assignment = token.kind == T::Assign && self.at > 0 && self.token_at(self.at - 1).kind == T::Name;
        let mut diagnostic = Diagnostic::new(if is_assignment { "E0203" } else { "E0150" }, token.span, message);
        diagnostic.notes.extend(self.hint(&token).map(String::from));
        self.halt(diagnostic);
    }

    fn describe(&self, token: &Placed) -> String {
        let text = &self.text[token.span.range()];
        match token.kind {
            T::End => "nothing".into(),
            T::String => "a string".into(),
            T::Rune => "a rune".into(),
            T::Number => "a number".into(),
            T::Unknown if !text.bytes().all(|byte| byte.is_ascii_graphic()) => {
                let character = text.chars().next().unwrap_or_default();
                format!("the character {character:?} (U+{:04X})", character as u32)
            }
            kind if kind.is_keyword() => format!("the keyword `{text}`"),
            _ => format!("`{text}`"),
        }
    }

    /// The usual reason why a token turns up where it cannot be.
    fn hint(&self, token: &Placed) -> Option<&'static str> {
        Some(match token.kind {
            T::Operator if self.spelling() == "::" => "a type follows a single `:`",
            T::Operator if self.spelling() == "-" => "a sign touches what it negates, as in `-1` and `-x`",
            T::Operator if self.spelling().starts_with("--") => "a comment needs a space after its dashes",
            T::Unknown if self.spelling() == ";" => "statements go on separate lines",
            T::FatArrow => "arms and lambdas use `->`, and an instance argument is `{{eq : Equality a}} ->`",
            T::Dot => "a dot touches both the value and its field; `compose f g` joins functions",
            T::Backslash | T::If | T::Case if !token.starts_line => "as an argument, this needs parentheses",
            T::LeftArrow => "inside an expression, a computation is run by `(<- c)`",
            T::Assign => "only a name made by `let mut` is assigned, in a statement of its own",
            T::Else => "there is no `if` or `let` left for this `else`",
            T::Catch => "`catch` stands under its `try`",
            T::Where => "`where` is indented under its equation",
            T::Equals => "`==` compares, `:=` assigns, `let` names one value, and a declaration starts in column 0",
            _ if token.starts_line && token.column > 0 => "this line does not line up with the block above it",
            _ => return None,
        })
    }
}

fn unclosed_comment(token: Placed) -> Diagnostic {
    let opener = heff_base::Span::new(token.span.start, token.span.start + 2);
    Diagnostic::new("E0150", opener, "this comment is never closed").note("comments nest: each `{-` needs its own `-}`")
}
