//! Errors and warnings as plain data. Rendering them is the caller's job.

use crate::Span;

/// A stable code such as `E0311`. Those that start with `W` are warnings.
pub type Code = &'static str;

/// An edit that would resolve a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

/// One problem in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub span: Span,
    /// A headline that stands alone.
    pub message: String,
    /// The words under the carets.
    pub label: Option<String>,
    /// Other places in the same file that bear on it.
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code, span, message: message.into(), label: None, related: vec![], notes: vec![], fixes: vec![] }
    }

    pub fn is_error(&self) -> bool {
        !self.code.starts_with('W')
    }

    pub fn label(mut self, label: impl Into<String>) -> Diagnostic {
        self.label = Some(label.into());
        self
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Diagnostic {
        self.related.push((span, label.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub fn fix(mut self, title: impl Into<String>, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.fixes.push(Fix { title: title.into(), span, replacement: replacement.into() });
        self
    }
}
