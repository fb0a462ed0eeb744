//! `data`, `type` and `theory` declarations, and the binders of function types.

use heff_base::Diagnostic;

use super::Parser;

use crate::ast::{
    Binder, DeclarationKind, ExprKind, FieldDeclaration, Name, Passing, Path, TypeBody, TypeDeclaration, TypeParameter,
    Variant,
};
use crate::token::{BUILT_IN_TYPES, TokenKind as T, is_capitalised};

impl<'a> Parser<'a> {
    pub(super) fn type_declaration(&mut self) -> DeclarationKind<'a> {
        let keyword = self.peek();
        self.bump();
        if BUILT_IN_TYPES.contains(&self.spelling()) && self.peek() == T::Name {
            self.refuse(format!("`{}` is a built-in type, and cannot be declared", self.spelling()));
        }
        let name = self.name("a type's name");
        if self.halted {
            return DeclarationKind::Broken;
        }
        let parameters = self.many_nested(Self::type_parameter);
        let body = match keyword {
            T::Data => TypeBody::Data(if self.eat(T::Equals) { self.variants() } else { &[] }),
            T::Theory if self.eat(T::Where) && self.peek() != T::End => {
                TypeBody::Theory(self.block("fields", Self::field_declaration))
            }
            T::Theory => TypeBody::Theory(&[]),
            _ => {
                self.expect(T::Equals);
                let ty = self.type_expression();
                match *ty.kind {
                    ExprKind::RecordType(fields) => TypeBody::Record(fields),
                    ExprKind::Record([]) => TypeBody::Record(&[]),
                    _ => TypeBody::Alias(ty),
                }
            }
        };
        let deriving = if self.eat(T::Deriving) { self.derived_theories() } else { &[] };
        DeclarationKind::Type(self.arena.alloc(TypeDeclaration { name, parameters, body, deriving }))
    }

    fn derived_theories(&mut self) -> &'a [Path<'a>] {
        let theory = |parser: &mut Self| parser.path("a theory's name");
        let theories = if self.peek() == T::OpenParen { self.listed(theory).to_vec() } else { vec![theory(self)] };
        if self.reported { &[] } else { self.keep(&theories) }
    }

    fn type_parameter(&mut self) -> Option<TypeParameter<'a>> {
        let first = self.at;
        let (names, ty) = match self.peek() {
            T::Name | T::Underscore => {
                let name = self.bump();
                (self.keep(&[name]), None)
            }
            T::OpenParen => self.bracketed(|parser| {
                let names = parser.bound_names();
                parser.expect(T::Colon);
                (names, Some(parser.type_expression()))
            }),
            _ => return None,
        };
        Some(TypeParameter { span: self.span_from(first), names, ty })
    }

    /// `a b _`. There are none only after an error.
    pub(super) fn bound_names(&mut self) -> &'a [Name<'a>] {
        let names = self.many_nested(|parser| matches!(parser.peek(), T::Name | T::Underscore).then(|| parser.bump()));
        if names.is_empty() {
            self.expected("a name");
        }
        names
    }

    pub(super) fn variants(&mut self) -> &'a [Variant<'a>] {
        let variants = self.separated(T::Bar, |parser| {
            let first = parser.at;
            let name = parser.name("a tag");
            if !is_capitalised(name.text) {
                parser.report(Diagnostic::new("E0150", name.span, "a tag starts with a capital letter"));
            }
            let fields = parser.many(Self::atom);
            Variant { span: parser.span_from(first), name, fields }
        });
        if !self.reported {
            return variants;
        }
        self.keep(&variants.iter().copied().filter(|variant| !variant.name.text.is_empty()).collect::<Vec<_>>())
    }

    pub(super) fn field_declaration(&mut self) -> FieldDeclaration<'a> {
        let first = self.at;
        let names = self.declared_names("a field's name");
        self.expect(T::Colon);
        let ty = self.type_expression();
        let default = self.eat(T::Equals).then(|| self.expression());
        FieldDeclaration { span: self.span_from(first), names, ty, default }
    }

    /// Whether the tokens from an index on are names and then a colon.
    fn are_typed_names(&self, index: usize) -> bool {
        let is_name = |index: &usize| matches!(self.token_at(*index).kind, T::Name | T::Underscore);
        let count = (index..).take_while(is_name).count();
        count > 0 && self.token_at(index + count).kind == T::Colon
    }

    /// A binder in brackets, if one is next. Only the arrow after it tells it from an annotation or a record type.
    pub(super) fn binder(&mut self) -> Option<Binder<'a>> {
        let first = self.at;
        let opener = self.peek();
        if !matches!(opener, T::OpenParen | T::OpenBrace) || self.token().partner == 0 {
            return None;
        }
        let is_double = self.token_at(first + 1).kind == T::OpenBrace && self.after(first + 1) + 1 == self.after(first);
        let passing = match opener {
            T::OpenBrace if is_double => Passing::Instance,
            _ if self.kind_at(self.after(first)) != T::Arrow || !self.are_typed_names(first + 1) => return None,
            T::OpenBrace => Passing::Implicit,
            _ => Passing::Explicit,
        };
        let inside = |parser: &mut Self| {
            let mut names: &[_] = &[];
            if parser.are_typed_names(parser.at) {
                names = parser.bound_names();
                parser.expect(T::Colon);
            }
            let ty = parser.type_expression();
            let default = (passing == Passing::Implicit && parser.eat(T::Assign)).then(|| parser.expression());
            (names, ty, default)
        };
        let (names, ty, default) = self
            .bracketed(|parser| if passing == Passing::Instance { parser.bracketed(inside) } else { inside(parser) });
        Some(Binder { span: self.span_from(first), passing, names, ty, default })
    }
}
