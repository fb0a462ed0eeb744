//! Signatures, equations, fixities and `mutual` blocks.

use heff_base::Diagnostic;

use super::Parser;
use super::layout::Context;
use crate::ast::{Associativity, Declaration, DeclarationKind, Equation, Fixity, Guarded, Name, Role, Signature};
use crate::token::TokenKind as T;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Top,
    Mutual,
    Where,
}

impl<'a> Parser<'a> {
    pub(super) fn declaration(&mut self, place: Place) -> Declaration<'a> {
        let first = self.at;
        let kind = self.nested(|_| DeclarationKind::Broken, |parser| parser.declaration_kind(place));
        Declaration { span: self.span_from(first), doc: self.doc_above(first), kind }
    }

    fn declaration_kind(&mut self, place: Place) -> DeclarationKind<'a> {
        match (self.peek(), place) {
            (T::Name, Place::Top) if self.at_test_name() => {
                self.bump();
                DeclarationKind::TestName(self.bump())
            }
            (kind, _) if kind == T::Name || self.at_operator_name() => {
                let second = self.after(self.at);
                let is_signature = matches!(self.kind_at(second), T::Colon | T::Comma)
                    || (self.kind_at(second) == T::Operator && &self.text[self.token_at(second).span.range()] == "::");
                if is_signature { self.signature(Role::Plain) } else { self.equation() }
            }
            (T::Instance, Place::Top | Place::Mutual) => self.signature(Role::Instance),
            (T::Primitive, Place::Top) => self.signature(Role::Primitive),
            (T::Data | T::Type, Place::Top | Place::Mutual) | (T::Theory, Place::Top) => self.type_declaration(),
            (T::Infixl, Place::Top) => self.fixity(Associativity::Left),
            (T::Infixr, Place::Top) => self.fixity(Associativity::Right),
            (T::Infix, Place::Top) => self.fixity(Associativity::None),
            (T::Mutual, Place::Top) => {
                self.bump();
                DeclarationKind::Mutual(self.block("declarations", Self::member))
            }
            _ => {
                self.expected(match place {
                    Place::Top => "a declaration",
                    Place::Mutual => "a function, `data` or `type`",
                    Place::Where => "a signature or an equation",
                });
                DeclarationKind::Broken
            }
        }
    }

    /// Refuses what is left of a declaration, and skips it.
    pub(super) fn end_declaration(&mut self, first: usize) {
        if self.peek() != T::End {
            self.unexpected();
        }
        self.halted = false;
        self.at = self.at.max(first + 1);
        while self.peek() != T::End {
            self.at += 1;
        }
    }

    fn at_test_name(&self) -> bool {
        self.at_word("test") && self.ahead(1) == T::Name && self.ahead(2) == T::End
    }

    /// A member of a `mutual` block, which an error in another does not spoil.
    fn member(&mut self) -> Declaration<'a> {
        let first = self.at;
        let outer = std::mem::take(&mut self.reported);
        let declaration = self.declaration(Place::Mutual);
        self.end_declaration(first);
        let span = self.span_from(first);
        if std::mem::replace(&mut self.reported, outer) {
            self.spoiled.push(span);
        }
        Declaration { span, ..declaration }
    }

    fn signature(&mut self, role: Role) -> DeclarationKind<'a> {
        if role != Role::Plain {
            self.bump();
        }
        let names = self.declared_names("a name");
        self.expect(T::Colon);
        let ty = self.type_expression();
        if names.is_empty() {
            return DeclarationKind::Broken;
        }
        DeclarationKind::Signature(self.arena.alloc(Signature { role, names, ty }))
    }

    /// `x, y`. There are none only after an error.
    pub(super) fn declared_names(&mut self, what: &str) -> &'a [Name<'a>] {
        let first = self.at;
        self.many(|parser| {
            let name = (parser.at == first || parser.eat(T::Comma)).then(|| parser.defined_name(what));
            name.filter(|name| !name.text.is_empty())
        })
    }

    fn equation(&mut self) -> DeclarationKind<'a> {
        let column = self.token().column;
        let name = self.defined_name("a name");
        let parameters = self.parameters();
        if self.peek() == T::Operator && parameters.is_empty() {
            let operator = self.spelling();
            let diagnostic = Diagnostic::new("E0150", self.token().span, format!("expected `=`, found `{operator}`"));
            self.halt(diagnostic.note(format!("an operator is defined as `({operator}) a b = …`")));
        }
        let bodies = self.guarded(T::Equals, Self::expression);
        if self.halted {
            self.resume_at(T::Where);
        }
        let mut locals: &[_] = &[];
        if self.eat_from_column(T::Where, column + 1) {
            locals = self.block("definitions", |parser| parser.declaration(Place::Where));
        }
        DeclarationKind::Equation(self.arena.alloc(Equation { name, parameters, bodies, locals }))
    }

    /// `= body`, or one or more `| guard = body`; and likewise with `->`.
    pub(super) fn guarded<Body: Copy>(&mut self, separator: T, body: fn(&mut Self) -> Body) -> &'a [Guarded<'a, Body>] {
        if self.peek() != T::Bar {
            self.expect(separator);
            let body = body(self);
            return self.keep(&[Guarded { guard: None, body }]);
        }
        self.many(|parser| {
            parser.eat(T::Bar).then(|| {
                let guard = parser.within(Context { ends_at_arrow: true, ..parser.context }, Self::expression);
                parser.expect(separator);
                Guarded { guard: Some(guard), body: body(parser) }
            })
        })
    }

    fn fixity(&mut self, associativity: Associativity) -> DeclarationKind<'a> {
        self.bump();
        let operators = self.operator_names(true);
        let (mut above, mut below, mut below_everything) = (vec![], vec![], false);
        while self.at_word("above") || self.at_word("below") {
            let is_above = self.bump().text == "above";
            let names = self.operator_names(is_above);
            below_everything |= !is_above && names.is_empty();
            if is_above { &mut above } else { &mut below }.extend_from_slice(names);
        }
        let (above, below) = (self.keep(&above), self.keep(&below));
        DeclarationKind::Fixity(self.arena.alloc(Fixity { associativity, operators, above, below, below_everything }))
    }

    fn operator_names(&mut self, is_required: bool) -> &'a [Name<'a>] {
        let names = self.many(|parser| Some(parser.operator()?.path.name));
        if is_required && names.is_empty() {
            self.expected("an operator");
        }
        names
    }
}
