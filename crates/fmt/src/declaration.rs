//! A file's header, and declarations.

use heff_base::Span;
use heff_syntax::TokenKind as T;
use heff_syntax::ast::{
    Claim, Declaration, DeclarationKind, Equation, FieldDeclaration, File, Guarded, Name, Role, TypeBody,
    TypeDeclaration, Variant,
};

use crate::writer::Writer;

/// What starts a line of a file, or of a block of declarations.
#[derive(Clone, Copy)]
enum Item<'t> {
    Claim(&'t Claim<'t>),
    Import(Span),
    /// With the declarations below it.
    Declaration(&'t Declaration<'t>, &'t [Declaration<'t>]),
}

fn items<'t>(declarations: &'t [Declaration<'t>]) -> impl Iterator<Item = Item<'t>> {
    (0..declarations.len()).map(|index| Item::Declaration(&declarations[index], &declarations[index + 1..]))
}

/// What `-- fmt: skip` covers: for a signature, its equations too.
fn extent(item: Item) -> Span {
    match item {
        Item::Claim(&Claim { span, .. }) | Item::Import(span) => span,
        Item::Declaration(first, below) => {
            let names = match first.kind {
                DeclarationKind::Signature(signature) => signature.names,
                DeclarationKind::Equation(equation) => std::slice::from_ref(&equation.name),
                _ => &[],
            };
            let belongs = |other: &&Declaration| match other.kind {
                DeclarationKind::Equation(equation) => names.iter().any(|name| name.text == equation.name.text),
                _ => false,
            };
            first.span.to(below.iter().take_while(belongs).last().unwrap_or(first).span)
        }
    }
}

impl Writer<'_> {
    pub fn file(&mut self, file: &File) {
        let imports = file.imports.iter().map(|import| Item::Import(import.span));
        self.items(file.claim.iter().map(Item::Claim).chain(imports).chain(items(file.declarations)));
    }

    fn items<'t>(&mut self, items: impl Iterator<Item = Item<'t>>) {
        let mut skipped = Span::default();
        self.hard_line();
        let mut kept = vec![];
        for item in items {
            let start = match item {
                Item::Declaration(declaration, _) => declaration.span.start,
                _ => extent(item).start,
            };
            if start >= skipped.end {
                let is_skipped = self.is_skipped(start);
                skipped = if is_skipped { extent(item) } else { skipped };
                kept.push((item, is_skipped.then_some(skipped)));
            }
        }
        self.lines(&kept, |writer, &item| match item {
            (_, Some(skipped)) => writer.verbatim(skipped),
            (Item::Claim(claim), _) => writer.claim(claim),
            (Item::Import(span), _) => writer.words(span),
            (Item::Declaration(declaration, _), _) => writer.declaration(declaration),
        });
    }

    /// Whether `-- fmt: skip` is among the comments right above the token at an offset.
    fn is_skipped(&self, offset: u32) -> bool {
        let index = self.source.index(offset);
        let earlier = &self.source.comments[..self.source.comments.partition_point(|comment| comment.before <= index)];
        let mut below = self.source.tokens[index];
        let run = earlier.iter().rev().take_while(|comment| {
            comment.before == index && comment.is_own_line && !std::mem::replace(&mut below, comment.word).follows_blank
        });
        run.map(|comment| self.text[comment.word.span.range()].trim_end()).any(|text| text == "-- fmt: skip")
    }

    /// The tokens of a span, with a space between those outside backticks.
    fn words(&mut self, span: Span) {
        let mut is_quoted = false;
        while self.next().span.start < span.end {
            is_quoted ^= self.at(T::Backtick);
            self.token();
            if !is_quoted && self.next().span.start < span.end {
                self.space();
            }
        }
    }

    fn claim(&mut self, claim: &Claim) {
        self.word();
        self.token();
        if let Some(exports) = claim.exports {
            self.hanging(self.at_break(), |writer| writer.listed(exports, |writer, export| writer.tokens(export.span)));
        }
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match declaration.kind {
            DeclarationKind::Signature(signature) => {
                if signature.role != Role::Plain {
                    self.word();
                }
                self.declared_names(signature.names);
                self.typed(signature.ty);
            }
            DeclarationKind::Equation(equation) => self.equation(equation),
            DeclarationKind::Type(declaration) => self.type_declaration(declaration),
            DeclarationKind::Mutual(members) => {
                self.token();
                self.indented(|writer| writer.items(items(members)));
            }
            DeclarationKind::Fixity(_) | DeclarationKind::TestName(_) | DeclarationKind::Broken => {
                self.words(declaration.span)
            }
        }
    }

    /// `x, y`, filling as many lines as it takes.
    fn declared_names(&mut self, names: &[Name]) {
        self.name();
        for _ in 1..names.len() {
            self.token();
            self.hanging(self.at_break(), Self::name);
        }
    }

    fn equation(&mut self, equation: &Equation) {
        self.name();
        self.parameters(equation.parameters);
        self.guarded(equation.bodies, |writer, &body| writer.right_side(body));
        if !equation.locals.is_empty() {
            self.indented(|writer| {
                writer.hard_line();
                writer.token();
                writer.items(items(equation.locals));
            });
        }
    }

    /// `= body` or `-> body`, after each guard if there are any. `body` writes the space before it.
    pub fn guarded<Body>(&mut self, bodies: &[Guarded<Body>], mut body: impl FnMut(&mut Self, &Body)) {
        let mut one = |writer: &mut Self, guarded: &Guarded<Body>| {
            if let Some(guard) = guarded.guard {
                writer.word();
                writer.expression(guard);
                writer.space();
            }
            writer.token();
            body(writer, &guarded.body);
        };
        match bodies {
            [only] if only.guard.is_none() || !self.at_break() => {
                self.space();
                one(self, only);
            }
            _ => self.block(bodies, |writer, guarded| writer.indented(|writer| one(writer, guarded))),
        }
    }

    fn type_declaration(&mut self, declaration: &TypeDeclaration) {
        let is_deriving_below = declaration.deriving.first().is_some_and(|first| {
            let index = self.source.index(first.alias.unwrap_or(first.name).span.start) - 1;
            self.source.starts_line(index - usize::from(self.source.tokens[index].kind == T::OpenParen))
        });
        self.group(is_deriving_below, |writer| {
            writer.type_head(declaration);
            writer.type_body(declaration.body);
            if writer.at(T::Deriving) {
                writer.indented(|writer| {
                    writer.line();
                    writer.word();
                    match declaration.deriving {
                        [only] if !writer.at(T::OpenParen) => writer.tokens(only.name.span),
                        theories => writer.listed(theories, |writer, theory| writer.tokens(theory.name.span)),
                    }
                });
            }
        });
    }

    fn type_head(&mut self, declaration: &TypeDeclaration) {
        let is_broken = declaration.parameters.iter().any(|parameter| self.source.breaks_before(parameter.span));
        self.group(is_broken, |writer| {
            writer.word();
            writer.token();
            for parameter in declaration.parameters {
                writer.indented(|writer| {
                    writer.line();
                    match parameter.ty {
                        Some(ty) => writer.enclosed(|writer| writer.bound_names(parameter.names, Some(ty))),
                        None => writer.token(),
                    }
                });
            }
        });
    }

    fn type_body(&mut self, body: TypeBody) {
        if !self.at(T::Equals) && !self.at(T::Where) {
            return;
        }
        if let TypeBody::Data(variants) = body {
            let is_broken = variants.iter().any(|variant| self.source.breaks_at_separator(variant.span));
            return self.hanging(is_broken, |writer| {
                for (index, variant) in variants.iter().enumerate() {
                    if index > 0 {
                        writer.line();
                    }
                    writer.word();
                    writer.aligned(|writer| writer.variant(variant));
                }
            });
        }
        self.space();
        self.token();
        match body {
            TypeBody::Record(fields) => self.hanging(self.at_break(), |writer| writer.listed(fields, Self::field)),
            TypeBody::Theory(fields @ [_, ..]) => self.hanging(true, |writer| writer.lines(fields, Self::field)),
            TypeBody::Alias(ty) => self.right_side(ty),
            _ => {}
        }
    }

    pub fn variant(&mut self, variant: &Variant) {
        self.group(variant.fields.iter().any(|field| self.source.breaks_before(field.span)), |writer| {
            writer.token();
            writer.indented(|writer| {
                for &field in variant.fields {
                    writer.line();
                    writer.expression(field);
                }
            });
        });
    }

    pub fn field(&mut self, field: &FieldDeclaration) {
        self.declared_names(field.names);
        self.typed(field.ty);
        if let Some(default) = field.default {
            self.defined_as(default);
        }
    }
}
