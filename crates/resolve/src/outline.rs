//! What a file defines and exposes. That depends on its text alone, so every program that has the text shares it.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use heff_base::{Diagnostic, Span};
use heff_syntax::ast::{self, Declaration, DeclarationKind, ExprKind, Name, Role, TypeBody, TypeDeclaration};
use heff_syntax::{Parsed, is_capitalised};
use rustc_hash::FxHashMap;
use self_cell::{MutBorrow, self_cell};

use crate::{Clauses, Item, group};

/// Each pair of them may be related, and those relations are all kept.
const MOST_FIXITIES: usize = 256;

/// A parsed file, and its outline once that has been asked for.
pub struct Contents {
    parsed: Arc<Parsed>,
    outline: OnceLock<Cell>,
    pub(crate) may_have_binaries: bool,
}

self_cell!(
    struct Cell {
        owner: MutBorrow<(Arc<Parsed>, Bump)>,
        #[covariant]
        dependent: Outline,
    }
);

#[derive(Default)]
pub struct Outline<'a> {
    pub definitions: Vec<Definition<'a>>,
    /// The positions of its instances.
    pub(crate) instances: Vec<u32>,
    pub fixity_declarations: Vec<(Span, &'a ast::Fixity<'a>)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) names: FxHashMap<&'a str, u32>,
    /// The data types that have each tag.
    pub(crate) tags: FxHashMap<&'a str, Vec<u32>>,
    /// The record types that have each field. With no field, all of them.
    pub(crate) fields: FxHashMap<Option<&'a str>, Vec<u32>>,
    /// For each definition, the latest start so far. A `mutual` block and a shared signature are not in the text's order.
    latest_starts: Vec<u32>,
}

#[derive(Debug)]
pub struct Definition<'a> {
    pub name: Name<'a>,
    pub span: Span,
    pub doc: Option<Span>,
    pub kind: DefinitionKind<'a>,
    /// The positions of its `mutual` block, or only its own.
    pub group: Range<u32>,
    pub exposed: bool,
    pub tags_exposed: bool,
    /// Written by `deriving`.
    pub derived: bool,
}

#[derive(Debug)]
pub enum DefinitionKind<'a> {
    Value(Clauses<'a>),
    Type(&'a TypeDeclaration<'a>),
}

impl Contents {
    pub fn new(text: String) -> Arc<Contents> {
        let may_have_binaries = text.contains("b[");
        Arc::new(Contents { parsed: Arc::new(Parsed::new(text)), outline: OnceLock::new(), may_have_binaries })
    }

    pub fn outline(&self) -> &Outline<'_> {
        let make = || {
            Cell::new(MutBorrow::new((self.parsed.clone(), Bump::new())), |owner| {
                let (parsed, arena) = owner.borrow_mut();
                Outline::new(parsed.file(), arena)
            })
        };
        self.outline.get_or_init(make).borrow_dependent()
    }

    pub(crate) fn is_outlined(&self) -> bool {
        self.outline.get().is_some()
    }
}

impl Deref for Contents {
    type Target = Parsed;

    fn deref(&self) -> &Parsed {
        &self.parsed
    }
}

impl<'a> Definition<'a> {
    pub fn role(&self) -> Role {
        match &self.kind {
            DefinitionKind::Value(Clauses { signature: Some(signature), .. }) => signature.role,
            _ => Role::Plain,
        }
    }

    /// A value's type as it is written.
    pub fn signature(&self) -> Option<ast::Expr<'a>> {
        let DefinitionKind::Value(clauses) = &self.kind else { return None };
        Some(clauses.signature?.ty)
    }

    /// The binders that an argument can be given to by name.
    pub fn parameters(&self) -> Vec<Name<'a>> {
        let mut names = vec![];
        match &self.kind {
            DefinitionKind::Type(declared) => names.extend(declared.parameters.iter().flat_map(|group| group.names)),
            DefinitionKind::Value(clauses) => {
                let mut ty = clauses.signature.map(|signature| signature.ty.kind);
                while let Some(ExprKind::Arrow(binder, rest)) = ty {
                    names.extend(binder.names);
                    ty = Some(rest.kind);
                }
            }
        }
        names
    }

    /// The tag that it is a plain synonym of, which lets it stand in a pattern. No more of a small body is seen outside it.
    pub fn synonym(&self) -> Option<&'a str> {
        let DefinitionKind::Value(clauses) = &self.kind else { return None };
        let [ast::Equation { parameters, bodies: [ast::Guarded { guard: None, body }], .. }] = clauses.equations[..]
        else {
            return None;
        };
        let (head, arguments) = match *body.kind {
            ExprKind::Apply(function, arguments) => (function, arguments),
            _ => (*body, &[][..]),
        };
        let passes_on =
            |(parameter, argument): (&ast::Pattern, &ast::Argument)| match (parameter.kind, argument.value.kind) {
                (ast::PatternKind::Variable(bound), ExprKind::Name(given)) => bound == given,
                _ => false,
            };
        let ExprKind::Name(tag) = *head.kind else { return None };
        (is_capitalised(tag) && parameters.len() == arguments.len() && parameters.iter().zip(arguments).all(passes_on))
            .then_some(tag)
    }

    pub fn type_body(&self) -> Option<TypeBody<'a>> {
        if let DefinitionKind::Type(declaration) = self.kind { Some(declaration.body) } else { None }
    }
}

impl<'a> Outline<'a> {
    fn new(file: &'a ast::File<'a>, arena: &'a Bump) -> Outline<'a> {
        let mut outline = Outline::default();
        let items = group(file.declarations, &mut outline.diagnostics);
        outline.definitions.reserve(items.len());
        outline.names.reserve(items.len());
        for item in items {
            outline.declare_group(item, arena);
        }
        file.claim.and_then(|claim| claim.exports).inspect(|exports| outline.expose(exports));
        outline
    }

    /// Whether an importer can write this name, as a definition or as a tag.
    pub fn exposes(&self, name: &str) -> bool {
        let definition = |&index: &u32| &self.definitions[index as usize];
        self.names.get(name).map(definition).is_some_and(|definition| definition.exposed)
            || self.tags.get(name).into_iter().flatten().map(definition).any(|data| data.tags_exposed)
    }

    /// The position of the first definition that starts after an offset, or else how many there are.
    pub fn first_after(&self, offset: u32) -> usize {
        self.latest_starts.partition_point(|&start| start <= offset)
    }

    fn declare_group(&mut self, item: Item<'a>, arena: &'a Bump) {
        let members = match item {
            Item::Other(Declaration { kind: DeclarationKind::Mutual(members), .. }) => {
                group(members, &mut self.diagnostics)
            }
            item => vec![item],
        };
        let start = self.definitions.len();
        // What types derive comes before the functions of their block, and is part of it.
        let (types, values): (Vec<_>, Vec<_>) = members.into_iter().partition(|item| matches!(item, Item::Other(_)));
        let is_mutual = types.len() + values.len() > 1;
        let mut derived = vec![];
        for item in types.into_iter().chain(values) {
            match item {
                Item::Value(clauses) => {
                    self.declare_derived(&mut derived);
                    self.declare(clauses.name, clauses.span, clauses.doc, DefinitionKind::Value(clauses));
                }
                Item::Other(&Declaration { span, doc, kind: DeclarationKind::Type(declaration) }) => {
                    self.declare(declaration.name, span, doc, DefinitionKind::Type(declaration));
                    for &class in declaration.deriving {
                        match heff_desugar::derive(arena, declaration, class) {
                            Ok(result) => derived.push((class.name.span, result)),
                            Err(diagnostic) => self.diagnostics.push(diagnostic),
                        }
                    }
                }
                Item::Other(&Declaration { span, kind: DeclarationKind::Fixity(fixity), .. }) => {
                    if self.fixity_declarations.len() < MOST_FIXITIES {
                        self.fixity_declarations.push((span, fixity));
                    } else {
                        let message = format!("a module may have at most {MOST_FIXITIES} fixity declarations");
                        self.diagnostics.push(Diagnostic::new("E0150", span, message));
                    }
                }
                Item::Other(&Declaration { span, kind: DeclarationKind::Mutual(_), .. }) => {
                    self.diagnostics.push(Diagnostic::new("E0150", span, "a `mutual` block cannot hold another"));
                }
                Item::Other(_) => {}
            }
        }
        self.declare_derived(&mut derived);
        if is_mutual {
            let group = start as u32..self.definitions.len() as u32;
            self.definitions[start..].iter_mut().for_each(|definition| definition.group = group.clone());
        }
    }

    fn declare_derived(&mut self, derived: &mut Vec<(Span, heff_desugar::Derived<'a>)>) {
        // `Order` needs `Equality`, in whichever order they are written.
        derived.sort_by_key(|(_, derived)| !derived.equation.name.text.starts_with("instanceEquality"));
        for (span, heff_desugar::Derived { signature, equation, problem }) in derived.drain(..) {
            self.diagnostics.extend(problem);
            let (name, equations) = (equation.name, vec![equation]);
            let clauses = Clauses { name, signature: Some(signature), equations, incomplete: false, doc: None, span };
            self.declare(name, span, None, DefinitionKind::Value(clauses)).derived = true;
        }
    }

    fn declare(
        &mut self,
        name: Name<'a>,
        span: Span,
        doc: Option<Span>,
        kind: DefinitionKind<'a>,
    ) -> &mut Definition<'a> {
        let index = self.definitions.len() as u32;
        let group = index..index + 1;
        let definition = Definition { name, span, doc, kind, group, exposed: true, tags_exposed: true, derived: false };
        let first = *self.names.entry(name.text).or_insert(index);
        let add = |types: &mut Vec<u32>| types.extend((types.last() != Some(&index)).then_some(index));
        if first != index {
            // Stray equations have been reported already.
            if !matches!(definition.kind, DefinitionKind::Value(Clauses { signature: None, .. })) {
                let code = if definition.role() == Role::Primitive { "E0336" } else { "E0153" };
                let twice = Diagnostic::new(code, name.span, format!("`{}` is defined twice", name.text));
                self.diagnostics.push(twice.related(self.definitions[first as usize].name.span, "first defined here"));
            }
        } else if definition.role() == Role::Instance {
            self.instances.push(index);
        } else if let Some(TypeBody::Data(variants)) = definition.type_body() {
            variants.iter().for_each(|variant| add(self.tags.entry(variant.name.text).or_default()));
        } else if let Some(TypeBody::Record(groups)) = definition.type_body() {
            let names = groups.iter().flat_map(|group| group.names).map(|name| Some(name.text));
            names.chain([None]).for_each(|name| add(self.fields.entry(name).or_default()));
        }
        self.latest_starts.push(span.start.max(self.latest_starts.last().copied().unwrap_or(0)));
        self.definitions.push_mut(definition)
    }

    fn expose(&mut self, exports: &[ast::Export]) {
        for definition in &mut self.definitions {
            (definition.exposed, definition.tags_exposed) = (false, false);
        }
        for export in exports {
            let Name { text, span } = export.name;
            let problem = match self.names.get(text).map(|&index| &mut self.definitions[index as usize]) {
                None if self.tags.contains_key(text) => {
                    format!("`{text}` is a tag: expose its type, with `(..)` after it")
                }
                None => format!("`{text}` is exposed, but this module does not define it"),
                Some(definition) if definition.exposed => format!("`{text}` is exposed twice"),
                Some(definition) => {
                    (definition.exposed, definition.tags_exposed) = (true, export.with_tags);
                    if !export.with_tags || matches!(definition.type_body(), Some(TypeBody::Data(_))) {
                        continue;
                    }
                    format!("`{text}` is not a data type, so it has no tags to expose")
                }
            };
            self.diagnostics.push(Diagnostic::new("E0155", span, problem));
        }
    }
}
