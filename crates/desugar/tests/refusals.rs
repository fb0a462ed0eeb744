//! What cannot be desugared. What can is tested by the `.hf` files beside this one.

use bumpalo::Bump;
use heff_desugar::{binary, binary_pattern, derive};
use heff_syntax::ast::{DeclarationKind, ExprKind, PatternKind};

/// Checks the code of a declaration's refusal, and the text that it points at.
#[track_caller]
fn check(text: &str, code: &str, place: &str) {
    let arena = Bump::new();
    let refusal = match heff_syntax::parse(&arena, text).file.declarations[0].kind {
        DeclarationKind::Type(declaration) => {
            derive(&arena, declaration, declaration.deriving[0]).map_or_else(Some, |derived| derived.problem)
        }
        DeclarationKind::Equation(equation) => match (equation.parameters.first(), equation.bodies[0].body) {
            (None, body) if let ExprKind::Binary(segments) = body.kind => binary(&arena, body.span, segments).err(),
            (Some(pattern), _) if let PatternKind::Binary(segments) = pattern.kind => {
                binary_pattern(&arena, pattern.span, segments).err()
            }
            _ => None,
        },
        _ => None,
    };
    assert_eq!(refusal.map(|refusal| (refusal.code, &text[refusal.span.range()])), Some((code, place)));
}

#[test]
fn bad_segments_are_refused() {
    check("x = b[a::big-little]", "E0150", "little");
    check("x = b[a::65]", "E0150", "65");
    check("x = b[a::float-16]", "E0150", "16");
    check("x = b[a::utf8-8]", "E0150", "8");
    check("x = b[a::8-unit(257)]", "E0150", "257");
    check("x = b[a::huge]", "E0150", "huge");
    check("x = b[255, 256]", "E0346", "256");
    check("x = b[-8::4, -9::4]", "E0346", "-9");
    check("x = b[\"ab\"::binary-3]", "E0346", "\"ab\"");
    check("x b[a::binary, c] = 1", "E0150", "a::binary");
    check("x b[Just a] = 1", "E0203", "Just a");
}

#[test]
fn only_some_types_derive_only_some_theories() {
    check("data T = A deriving (Show)", "E0160", "Show");
    check("type T = Int deriving (Debug)", "E0160", "Debug");
    check("data TF m x = A x deriving (Effect)", "E0160", "TF");
    check("data IfF (m : Type -> Type) x = A x deriving (Effect)", "E0160", "IfF");
    check("data TF (m : Type -> Type) x = A (List x) deriving (Effect)", "E0160", "(List x)");
    check("data TF (m : Type -> Type) x = A (x -> x) deriving (Effect)", "E0160", "(x -> x)");
}
