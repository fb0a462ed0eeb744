//! Types as plain data, for tools that treat a value by its type: test runners, and exports to other languages.

use heff_ir::Tag;
use heff_resolve::DefinitionId;

use crate::check::Checker;
use crate::term::{Builtin, Shape, Sort, Term};
use crate::value::{self, Head, Value, ValueKind};
use crate::{Program, erase};

/// A small type with its aliases unfolded.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int,
    String,
    Rune,
    Fixed(heff_ir::Width),
    Float(heff_ir::Precision),
    Array(Box<Type>),
    /// A data type or a record type, and its type arguments. [`Program::constructors`] gives its inside.
    Declared(DefinitionId, Vec<Type>),
    /// One parameter that exists at run time, and the result. Type parameters are left out.
    Function {
        name: String,
        hidden: bool,
        parameter: Box<Type>,
        result: Box<Type>,
    },
    /// `Co w a`, with the `a`.
    Computation(Box<Type>),
    /// A type variable, by its name.
    Variable(String),
    /// `m a` for a type variable `m`, with the `a`. In an operation, it is a computation that the operation holds.
    Applied(Box<Type>),
    /// A theory, a type, or a type that cannot be described.
    Other,
}

impl Type {
    /// A function's parameters with their names, and its result. Any other type is its own result.
    pub fn uncurried(&self) -> (Vec<(&str, &Type)>, &Type) {
        let (mut parameters, mut ty) = (vec![], self);
        while let Type::Function { name, parameter, result, .. } = ty {
            parameters.push((name.as_str(), &**parameter));
            ty = result;
        }
        (parameters, ty)
    }
}

impl<'q> Checker<'q> {
    pub(crate) fn type_of(&self, id: DefinitionId) -> Value<'q> {
        self.queries.signature(id).map_or(self.error, |signature| self.value_of(signature.ty))
    }

    fn describe(&mut self, ty: Value<'q>) -> Type {
        let Some(_step) = self.effort.step() else { return Type::Other };
        self.effort.count_value();
        if let Some((_, result)) = self.as_binary(ty, self.known.co) {
            return Type::Computation(Box::new(self.describe(result)));
        }
        match *self.head(ty) {
            ValueKind::Rigid(head, spine) => {
                let mut arguments: Vec<_> = value::arguments(spine).map(|argument| self.describe(argument)).collect();
                match head {
                    Head::Builtin(Builtin::Int) => Type::Int,
                    Head::Builtin(Builtin::String) => Type::String,
                    Head::Builtin(Builtin::Rune) => Type::Rune,
                    Head::Builtin(Builtin::Fixed(width)) => Type::Fixed(width),
                    Head::Builtin(Builtin::Float(precision)) => Type::Float(precision),
                    Head::Builtin(Builtin::Array) => {
                        arguments.pop().map_or(Type::Other, |element| Type::Array(Box::new(element)))
                    }
                    Head::Nominal(id) if !id.is_theory && id.offset == 0 => Type::Declared(id.definition, arguments),
                    Head::Variable(variable) if spine.is_empty() => {
                        Type::Variable(self.variables[variable.0 as usize].name.into())
                    }
                    Head::Variable(_) => arguments.pop().map_or(Type::Other, |last| Type::Applied(Box::new(last))),
                    _ => Type::Other,
                }
            }
            ValueKind::Arrow(arrow, domain, environment) if arrow.sort == Sort::Small => {
                let (binder, argument) = self.rebind(&arrow.binder);
                let result = self.describe(self.codomain(arrow, environment, argument));
                if binder.sort == Sort::Type {
                    return result;
                }
                let hidden = binder.passing != heff_syntax::ast::Passing::Explicit;
                Type::Function {
                    name: binder.name.into(),
                    hidden,
                    parameter: Box::new(self.describe(domain)),
                    result: Box::new(result),
                }
            }
            _ => Type::Other,
        }
    }
}

impl Program<'_> {
    pub fn type_of(self, id: DefinitionId) -> Type {
        self.briefly(id.module, 0, |checker| checker.describe(checker.type_of(id)))
    }

    /// Whether a definition is a value of a declared type that has no parameters.
    pub fn has_type(self, id: DefinitionId, ty: DefinitionId) -> bool {
        self.briefly(id.module, 0, |checker| {
            let head = checker.head(checker.type_of(id));
            matches!(*head, ValueKind::Rigid(Head::Nominal(own), []) if Some(own) == checker.nominal(ty))
        })
    }

    /// The names of a declared type's parameters, and each of its tags with the types of its fields. A record has one.
    pub fn constructors(self, id: DefinitionId) -> (Vec<String>, Vec<(Tag, Vec<Type>)>) {
        self.briefly(id.module, 0, |checker| {
            let binders = checker.telescope(checker.type_of(id)).0;
            let applied = binders.iter().fold(checker.global_value(id), |ty, (binder, _)| {
                checker.apply_value(ty, checker.value_of(Term::Variable(binder.variable)), binder)
            });
            let Some((declared, environment)) = checker.open(applied) else { return (vec![], vec![]) };
            let tags: Vec<Vec<_>> = match declared.shape {
                Shape::Tags(variants) => variants.iter().map(|variant| variant.fields.to_vec()).collect(),
                Shape::Fields(fields) => vec![fields.iter().map(|field| field.ty).collect()],
            };
            let describe = |(index, fields): (u32, Vec<_>)| {
                let tag = erase::tag(checker, &declared, index);
                (tag, fields.into_iter().map(|field| checker.describe(checker.evaluate(field, environment))).collect())
            };
            (
                binders.iter().map(|(binder, _)| binder.name.to_owned()).collect(),
                (0..).zip(tags).map(describe).collect(),
            )
        })
    }
}
