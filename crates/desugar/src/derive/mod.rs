//! The definitions that `deriving` stands for.

mod effect;
mod instance;

use bumpalo::Bump;
use heff_base::Diagnostic;
use heff_syntax::ast::{Equation, Expr, Path, Pattern, Role, Signature, TypeBody, TypeDeclaration, Variant};

use crate::builder::Builder;
pub use effect::mentions;
use instance::Theory;

/// A definition, to be checked right after the type's declaration.
pub struct Derived<'a> {
    pub signature: &'a Signature<'a>,
    pub equation: &'a Equation<'a>,
    /// Why its value is an error. It is defined all the same, so that its uses are not errors too.
    pub problem: Option<Diagnostic>,
}

/// What one entry of a type's `deriving` defines. An `Order` needs the type's `Equality` to be in scope.
pub fn derive<'a>(
    arena: &'a Bump,
    declaration: &'a TypeDeclaration<'a>,
    class: Path<'a>,
) -> Result<Derived<'a>, Diagnostic> {
    let build = Builder { arena, span: class.name.span };
    let theory = match (class.name.text, declaration.body) {
        (_, TypeBody::Alias(_) | TypeBody::Theory(_)) => {
            return Err(Diagnostic::new(CANNOT_DERIVE, build.span, "only data and record types can derive"));
        }
        ("Effect", TypeBody::Data(variants)) => return effect::derive(build, declaration, variants),
        ("Effect", _) => return Err(Diagnostic::new(CANNOT_DERIVE, build.span, "only a data type can be an effect")),
        ("Equality", _) => Theory::Equality,
        ("Order", _) => Theory::Order,
        ("Debug", _) => Theory::Debug,
        ("Hash", _) => Theory::Hash,
        (other, _) => {
            let diagnostic = Diagnostic::new(CANNOT_DERIVE, build.span, format!("`{other}` cannot be derived"));
            return Err(diagnostic.note("`Equality`, `Order`, `Debug`, `Hash` and `Effect` can"));
        }
    };
    Ok(instance::derive(build, declaration, theory))
}

const CANNOT_DERIVE: &str = "E0160";

/// One parameter of a type, with a name that can be mentioned.
#[derive(Clone, Copy)]
struct Parameter<'a> {
    name: &'a str,
    ty: Expr<'a>,
}

impl<'a> Builder<'a> {
    fn parameters(self, declaration: &TypeDeclaration<'a>) -> Vec<Parameter<'a>> {
        let groups = declaration.parameters.iter();
        let parameters = groups.flat_map(|group| group.names.iter().map(|name| (name.text, group.ty))).enumerate();
        let parameter = |(index, (name, ty)): (usize, (&'a str, Option<Expr<'a>>))| Parameter {
            name: if name == "_" { self.local("a", index) } else { name },
            ty: ty.unwrap_or_else(|| self.mention("Type")),
        };
        parameters.map(parameter).collect()
    }

    /// The declared type, applied to these of its parameters.
    fn applied(self, declaration: &TypeDeclaration<'a>, parameters: &[Parameter<'a>]) -> Expr<'a> {
        self.apply(self.mention(declaration.name.text), parameters.iter().map(|parameter| self.mention(parameter.name)))
    }

    /// A pattern that binds each field of a tag to a local, and those locals, each with its field's span.
    fn opened(self, variant: &Variant<'a>, stem: &str) -> (Pattern<'a>, Vec<Expr<'a>>) {
        let names: Vec<_> = (0..variant.fields.len()).map(|index| self.local(stem, index)).collect();
        let values = names.iter().zip(variant.fields).map(|(name, field)| self.at(field.span).mention(name));
        (self.tag_pattern(variant.name.text, names.iter().map(|name| self.variable(name))), values.collect())
    }

    fn definition(self, role: Role, name: &str, ty: Expr<'a>, value: Expr<'a>) -> Derived<'a> {
        let name = self.name(self.arena.alloc_str(name));
        Derived {
            signature: self.arena.alloc(Signature { role, names: self.slice([name]), ty }),
            equation: self.arena.alloc(Equation { name, parameters: &[], bodies: self.unguarded(value), locals: &[] }),
            problem: None,
        }
    }
}
