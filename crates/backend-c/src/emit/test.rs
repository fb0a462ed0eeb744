//! The tests that a switch makes, as C.

use heff_ir::Tag;
use heff_ir::term::Test;

use super::names::identifier;
use crate::packing::Packing;

/// How many tags of the family have fields.
fn cell_tags(tag: &Tag) -> usize {
    tag.family.variants.iter().filter(|variant| !variant.fields.is_empty()).count()
}

pub fn discriminant(subject: &str, test: &Test, packing: &Packing) -> String {
    match test {
        Test::Int(_) => subject.into(),
        Test::Tag(tag) if packing.has_sibling(tag) => format!("heff_packed_tag({subject})"),
        Test::Tag(tag) if cell_tags(tag) == 0 => format!("{subject} >> 1"),
        Test::Tag(tag) if cell_tags(tag) == tag.family.variants.len() => format!("heff_cell_tag({subject})"),
        Test::Tag(_) => format!("heff_tag({subject})"),
    }
}

pub fn case_label(test: &Test) -> String {
    match test {
        Test::Int(number) => format!("HEFF_INT({number})"),
        Test::Tag(tag) => format!("{} /* {} */", tag.index, identifier(&tag.variant().name)),
    }
}

/// The condition that the subject passes the test, or that it does not.
pub fn condition(subject: &str, test: &Test, holds: bool, packing: &Packing) -> String {
    let operator = if holds { "==" } else { "!=" };
    match test {
        Test::Tag(tag)
            if cell_tags(tag) == 1
                && !packing.has_sibling(tag)
                && (tag.arity() > 0 || tag.family.variants.len() == 2) =>
        {
            format!("{}heff_is_object({subject})", if holds == (tag.arity() > 0) { "" } else { "!" })
        }
        Test::Tag(tag) if tag.arity() == 0 => format!("{subject} {operator} HEFF_TAG({})", case_label(test)),
        _ => format!("{} {operator} {}", discriminant(subject, test, packing), case_label(test)),
    }
}
