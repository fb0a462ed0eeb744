//! The run-time description of a declared type.

use heff_ir::{Family, FamilyKind, Tag, Variant};
use heff_syntax::ast::ExprKind;

use crate::check::Checker;
use crate::term::{Declared, Shape, Term};

pub(crate) fn tag(checker: &Checker, declared: &Declared, index: u32) -> Tag {
    if Some(declared.id.definition) == checker.known.bool {
        return Tag::bool(index == 1);
    }
    Tag { family: checker.queries.family(declared.id, &|| family(checker, declared)), index }
}

fn family(checker: &Checker, declared: &Declared) -> Family {
    let id = declared.id.definition;
    let parameters = if let heff_resolve::DefinitionKind::Type(declaration) = checker.modules[id].kind {
        declaration.parameters
    } else {
        &[]
    };
    let kind = match declared.shape {
        _ if Some(id) == checker.known.list => FamilyKind::List,
        _ if Some(id) == checker.known.handler => FamilyKind::Handler,
        _ if declared.id.is_theory => FamilyKind::Theory,
        Shape::Fields(_) => FamilyKind::Record,
        Shape::Tags(_)
            if parameters
                .iter()
                .filter_map(|parameter| parameter.ty)
                .any(|ty| matches!(ty.kind, ExprKind::Arrow(..))) =>
        {
            FamilyKind::Operations
        }
        Shape::Tags(_) => FamilyKind::Data,
    };
    let variants = match declared.shape {
        Shape::Tags(variants) => variants
            .iter()
            .map(|variant| Variant {
                name: variant.name.text.into(),
                fields: vec![String::new(); variant.fields.len()],
            })
            .collect(),
        Shape::Fields(fields) => vec![Variant {
            name: declared.name.into(),
            fields: fields.iter().map(|field| field.name.text.into()).collect(),
        }],
    };
    let group = &checker.modules[id].group;
    let is_own = |other: heff_resolve::DefinitionId| other.module == id.module && group.contains(&other.index);
    let mut types: Vec<_> = declared
        .variants()
        .iter()
        .flat_map(|variant| variant.fields)
        .copied()
        .chain(declared.fields().iter().map(|field| field.ty))
        .collect();
    let mut recursive = false;
    while let Some(ty) = types.pop() {
        match ty {
            Term::Global(other) => recursive |= is_own(other),
            Term::Nominal(other) => recursive |= is_own(other.definition),
            Term::Apply(apply) => {
                types.extend(apply.arguments.iter().map(|argument| argument.term).chain([apply.function]))
            }
            Term::Arrow(arrow) => types.extend([arrow.domain, arrow.codomain]),
            Term::Lambda(&(_, inner)) | Term::Project(&(inner, ..)) => types.push(inner),
            _ => {}
        }
    }
    Family { name: format!("{}.{}", checker.modules[id.module].source.name, declared.name), kind, recursive, variants }
}
