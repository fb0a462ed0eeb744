//! `deriving (Effect)`: the `HFunctor` of a data type whose last parameters are `m` and `x`.

use heff_base::Diagnostic;
use heff_syntax::KEYWORDS;
use heff_syntax::ast::{Argument, Expr, ExprKind, Passing, Role, TypeDeclaration, Variant};

use super::{CANNOT_DERIVE, Derived};
use crate::builder::{Builder, without_parentheses};

/// What a field of an operation gives, once it has its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// An `x`.
    Answer,
    /// An `m x`.
    Computation,
    Other,
}

#[derive(Clone, Copy)]
struct Shape {
    arguments: usize,
    part: Part,
}

pub(super) fn derive<'a>(
    build: Builder<'a>,
    declaration: &TypeDeclaration<'a>,
    variants: &[Variant<'a>],
) -> Result<Derived<'a>, Diagnostic> {
    let parameters = build.parameters(declaration);
    let (leading, monad, answer) = match &parameters[..] {
        [leading @ .., monad, answer] if !matches!(without_parentheses(monad.ty).kind, ExprKind::Name("Type")) => {
            (leading, monad.name, answer.name)
        }
        _ => {
            let message = "an effect's last two parameters are `(m : Type -> Type) x`";
            return Err(Diagnostic::new(CANNOT_DERIVE, declaration.name.span, message));
        }
    };
    let shapes = |variant: &Variant| variant.fields.iter().map(|&field| shape(field, monad, answer)).collect();
    let ty = leading.iter().rfold(build.call("co", "HFunctor", []), |ty, parameter| {
        build.arrow(Passing::Explicit, Some(parameter.name), parameter.ty, ty)
    });
    let shapes: Vec<Vec<Shape>> = match variants.iter().map(shapes).collect() {
        Ok(shapes) => shapes,
        Err(problem) => {
            let broken = build.definition(Role::Plain, &name(declaration)?, ty, build.expr(ExprKind::Error));
            return Ok(Derived { problem: Some(problem), ..broken });
        }
    };

    // A function that rebuilds an operation with `change` applied to what each field gives.
    let map = |parameters: &[&'a str], change: &dyn Fn(Part, Expr<'a>) -> Option<Expr<'a>>| {
        let arms = variants.iter().zip(&shapes).map(|(variant, shapes)| {
            let (pattern, fields) = build.opened(variant, "field");
            let fields = fields.into_iter().zip(shapes).map(|(field, shape)| {
                let arguments: Vec<_> = (0..shape.arguments).map(|index| build.local("argument", index)).collect();
                let given = build.apply(field, arguments.iter().map(|name| build.mention(name)));
                change(shape.part, given).map_or(field, |changed| build.lambda(&arguments, changed))
            });
            (pattern, build.apply(build.tag(variant.name.text), fields))
        });
        build.lambda(parameters, build.lambda(&["p#"], build.case(build.mention("p#"), arms)))
    };
    let member = |theory, field| build.field(build.mention(theory), field);
    let hfmap = map(&["m#", "g#"], &|part, value| match part {
        Part::Answer => Some(build.apply(build.mention("g#"), [value])),
        Part::Computation => Some(build.apply(member("m#", "fmap"), [build.mention("g#"), value])),
        Part::Other => None,
    });
    let hmap = map(&["m#", "n#", "convert#"], &|part, value| {
        (part == Part::Computation).then(|| build.apply(build.mention("convert#"), [value]))
    });
    let weave = map(&["m#", "n#", "c#"], &|part, value| match part {
        Part::Answer => Some(build.apply(member("c#", "keep"), [value])),
        Part::Computation => Some(build.apply(member("c#", "enter"), [value])),
        Part::Other => None,
    });

    let fields = [("f", build.applied(declaration, leading)), ("hfmap", hfmap), ("hmap", hmap), ("weave", weave)];
    let names: Vec<_> = leading.iter().map(|parameter| parameter.name).collect();
    Ok(build.definition(Role::Plain, &name(declaration)?, ty, build.lambda(&names, build.record(fields))))
}

/// The type's name, less a final `F`, with a small first letter.
fn name(declaration: &TypeDeclaration) -> Result<String, Diagnostic> {
    let written = declaration.name.text;
    let (initial, rest) = written.split_at(1);
    let name = initial.to_lowercase() + rest.strip_suffix('F').unwrap_or(rest);
    if KEYWORDS.contains(&name.as_str()) {
        let message = format!("the effect of `{written}` would be called `{name}`, which is a keyword");
        return Err(Diagnostic::new(CANNOT_DERIVE, declaration.name.span, message));
    }
    Ok(name)
}

fn shape(field: Expr, monad: &str, answer: &str) -> Result<Shape, Diagnostic> {
    let is_free = |ty| !mentions(ty, monad) && !mentions(ty, answer);
    let is = |ty, wanted| matches!(*without_parentheses(ty).kind, ExprKind::Name(name) if name == wanted);
    if is_free(field) {
        return Ok(Shape { arguments: 0, part: Part::Other });
    }
    let (mut result, mut arguments) = (without_parentheses(field), 0);
    while let ExprKind::Arrow(binder, rest) = *result.kind
        && is_free(binder.ty)
    {
        arguments += if binder.passing == Passing::Explicit { binder.names.len().max(1) } else { 0 };
        result = without_parentheses(rest);
    }
    match *result.kind {
        _ if is(result, answer) => Ok(Shape { arguments, part: Part::Answer }),
        ExprKind::Apply(head, &[Argument { name: None, value }]) if is(head, monad) && is(value, answer) => {
            Ok(Shape { arguments, part: Part::Computation })
        }
        _ => Err(Diagnostic::new(CANNOT_DERIVE, field.span, "`Effect` cannot be derived for this field").note(format!(
            "a field is `{answer}`, `{monad} {answer}` or a function to one of those, or else mentions neither name; \
             for any other, write the `HFunctor` by hand"
        ))),
    }
}

/// Whether a type has a free variable. One that hides in rarer syntax is left for the checker to find.
pub fn mentions(ty: Expr, variable: &str) -> bool {
    let has = |inner| mentions(inner, variable);
    match *ty.kind {
        ExprKind::Name(name) => name == variable,
        ExprKind::Parenthesised(inner) | ExprKind::Delay(inner) | ExprKind::Field(inner, _) => has(inner),
        ExprKind::Tuple(items) => items.iter().copied().any(has),
        ExprKind::Apply(head, arguments) => has(head) || arguments.iter().any(|argument| has(argument.value)),
        ExprKind::Chain(head, rest) => has(head) || rest.iter().any(|&(_, operand)| has(operand)),
        ExprKind::Arrow(binder, result) => {
            has(binder.ty) || (binder.names.iter().all(|name| name.text != variable) && has(result))
        }
        _ => false,
    }
}
