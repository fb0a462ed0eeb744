//! A whole file: its module claim, its imports, then its declarations.

use heff_base::Diagnostic;

use super::Parser;
use super::declaration::Place;
use crate::ast::{Claim, Export, File, Import, Name};
use crate::token::TokenKind as T;

impl<'a> Parser<'a> {
    pub(super) fn file(&mut self) -> File<'a> {
        let (mut claim, mut imports, mut declarations) = (None, vec![], vec![]);
        while self.token().kind != T::End {
            let first = self.at;
            (self.item_start, self.reported) = (first, false);
            if self.token().column > 0 && self.peek() != T::Unknown {
                let diagnostic = Diagnostic::new("E0150", self.token().span, "a declaration starts in column 0");
                self.report(diagnostic);
            }
            if self.at_claim() {
                claim = claim.or(self.claim());
            } else if self.peek() == T::Import {
                imports.extend(self.import(declarations.is_empty()));
            } else {
                declarations.push(self.declaration(Place::Top));
            }
            self.end_declaration(first);
            if self.reported {
                let span = self.span_from(first);
                self.spoiled.push(span);
                if let Some(last) = declarations.last_mut().filter(|last| last.span.start == span.start) {
                    last.span = span;
                }
            }
        }
        File { claim, imports: self.keep(&imports), declarations: self.keep(&declarations), examples: &[] }
    }

    /// Whether `module` is next, and is not being defined.
    fn at_claim(&self) -> bool {
        if !self.at_word("module") {
            return false;
        }
        let mut index = self.at;
        while !matches!(self.kind_at(index), T::End | T::Equals | T::Colon | T::Comma) {
            if self.token_at(index).kind.closer().is_some() && self.token_at(index).partner == 0 {
                return true;
            }
            index = self.after(index);
        }
        self.kind_at(index) == T::End
    }

    fn claim(&mut self) -> Option<Claim<'a>> {
        let (first, earlier) = (self.at, self.diagnostics.len());
        let keyword = self.bump();
        if first > 0 {
            self.report(Diagnostic::new("E0154", keyword.span, "the module claim must come first in its file"));
        }
        let name = self.module_path();
        let exports = (self.peek() == T::OpenParen).then(|| self.listed(Self::export));
        if self.peek() != T::End {
            self.expected("the end of the module claim");
        }
        for diagnostic in &mut self.diagnostics[earlier..] {
            diagnostic.code = "E0154";
        }
        let name = name.unwrap_or(Name { text: "", span: self.here() });
        // A malformed list exposes everything, so that importers get no errors of their own from it.
        let exports = exports.filter(|_| !self.reported);
        Some(Claim { span: self.span_from(first), doc: self.module_doc(first), name, exports })
    }

    fn export(&mut self) -> Export<'a> {
        let first = self.at;
        let name = self.defined_name("a name to expose");
        let with_tags = self.peek() == T::OpenParen;
        if with_tags {
            self.bracketed(|parser| {
                if parser.at_word("..") {
                    parser.bump();
                } else {
                    parser.expected("`..`");
                }
            });
        }
        Export { span: self.span_from(first), name, with_tags }
    }

    fn import(&mut self, is_in_place: bool) -> Option<Import<'a>> {
        let first = self.at;
        let keyword = self.bump();
        if !is_in_place {
            self.report(Diagnostic::new("E0150", keyword.span, "imports must come before the declarations"));
        }
        let module = self.module_path()?;
        let alias = self.eat(T::As).then(|| self.name("an alias"));
        Some(Import { span: self.span_from(first), module, alias })
    }

    fn module_path(&mut self) -> Option<Name<'a>> {
        if !matches!(self.peek(), T::Name | T::ModulePath) {
            self.expected("a module's name");
            return None;
        }
        let path = self.bump();
        if path.text.split('.').any(str::is_empty) {
            self.report(Diagnostic::new("E0150", path.span, "a part of this module's name is empty"));
            return None;
        }
        Some(path)
    }
}
