//! Derived `Equality`, `Order`, `Debug` and `Hash`. Each is linear in the size of the declaration.

use heff_syntax::ast::{Argument, Expr, ExprKind, Name, Passing, Role, TypeBody, TypeDeclaration, Variant};

use super::{Derived, Parameter};
use crate::builder::{Builder, without_parentheses};

#[derive(Clone, Copy, Debug)]
pub(super) enum Theory {
    Equality,
    Order,
    Debug,
    Hash,
}

impl Theory {
    fn of<'a>(self, build: Builder<'a>, ty: Expr<'a>) -> Expr<'a> {
        match self {
            Theory::Equality => build.prelude("Equality", [ty]),
            Theory::Order => build.prelude("Order", [ty]),
            Theory::Debug => build.prelude("Debug", [ty]),
            Theory::Hash => build.call(HASHMAP, "Hash", [ty]),
        }
    }

    /// What the library calls an instance argument of this theory.
    fn argument(self) -> &'static str {
        match self {
            Theory::Equality => "eq",
            Theory::Order => "ord",
            Theory::Debug => "shows",
            Theory::Hash => "hashing",
        }
    }
}

const HASHMAP: &str = "std.hashmap";
const LEFT: &str = "x#";
const RIGHT: &str = "y#";

struct Deriving<'a> {
    build: Builder<'a>,
    body: TypeBody<'a>,
    /// The type, applied to its parameters.
    subject: Expr<'a>,
}

/// An instance argument: its name, and the parameter that it is about.
type Asked<'a> = (&'a str, Expr<'a>);

pub(super) fn derive<'a>(build: Builder<'a>, declaration: &TypeDeclaration<'a>, theory: Theory) -> Derived<'a> {
    let parameters = build.parameters(declaration);
    let asked = asked(build, &parameters, theory);
    let deriving = Deriving { build, body: declaration.body, subject: build.applied(declaration, &parameters) };
    let value = match theory {
        Theory::Equality => build.record([("equal", build.lambda(&[LEFT, RIGHT], deriving.equal()))]),
        Theory::Order => deriving.order(&asked),
        Theory::Debug => build.record([("debug", build.lambda(&[LEFT], deriving.debug()))]),
        Theory::Hash => build.record([("hash", build.lambda(&[LEFT], deriving.hash()))]),
    };
    let ty = asking(build, theory, &asked, theory.of(build, deriving.subject));
    let ty = parameters
        .iter()
        .rfold(ty, |ty, parameter| build.arrow(Passing::Implicit, Some(parameter.name), parameter.ty, ty));
    build.definition(Role::Instance, &format!("instance{theory:?}{}", declaration.name.text), ty, value)
}

/// An argument for each parameter that is a `Type`, named like the library's: `eq`, or `eqA` and `eqB`.
fn asked<'a>(build: Builder<'a>, parameters: &[Parameter<'a>], theory: Theory) -> Vec<Asked<'a>> {
    let is_type = |parameter: &&Parameter| matches!(without_parentheses(parameter.ty).kind, ExprKind::Name("Type"));
    let types: Vec<_> = parameters.iter().filter(is_type).collect();
    let mut asked: Vec<Asked> = vec![];
    for parameter in &types {
        let mut name = theory.argument().to_string();
        if types.len() > 1 {
            let (initial, rest) = parameter.name.split_at(1);
            name += &(initial.to_uppercase() + rest);
        }
        while parameters.iter().any(|other| other.name == name) || asked.iter().any(|(other, _)| *other == name) {
            name.push('\'');
        }
        asked.push((build.arena.alloc_str(&name), build.mention(parameter.name)));
    }
    asked
}

fn asking<'a>(build: Builder<'a>, theory: Theory, asked: &[Asked<'a>], result: Expr<'a>) -> Expr<'a> {
    asked.iter().rfold(result, |result, &(name, parameter)| {
        build.arrow(Passing::Instance, Some(name), theory.of(build, parameter), result)
    })
}

impl<'a> Deriving<'a> {
    /// The names of a record's fields, each with its value in `record`.
    fn fields(&self, record: &'a str) -> Vec<(Name<'a>, Expr<'a>)> {
        let TypeBody::Record(groups) = self.body else { return vec![] };
        let value = |name: Name<'a>, build: Builder<'a>| (name, build.field(build.mention(record), name.text));
        groups
            .iter()
            .flat_map(|group| group.names.iter().map(|&name| value(name, self.build.at(group.ty.span))))
            .collect()
    }

    fn field_values(&self, record: &'a str) -> Vec<Expr<'a>> {
        self.fields(record).into_iter().map(|(_, value)| value).collect()
    }

    /// A match on the left value, with each tag's place, its declaration and its fields.
    fn by_tag(&self, variants: &[Variant<'a>], arm: impl Fn(usize, &Variant<'a>, &[Expr<'a>]) -> Expr<'a>) -> Expr<'a> {
        let arms = variants.iter().enumerate().map(|(index, variant)| {
            let (pattern, values) = self.build.opened(variant, "x");
            (pattern, arm(index, variant, &values))
        });
        self.build.case(self.build.mention(LEFT), arms)
    }

    /// Applies a prelude function to the two values' fields, pair by pair, and joins the results from the right.
    fn pairwise(
        &self,
        function: &'a str,
        [same, other_tag]: [&'a str; 2],
        join: impl Fn(Expr<'a>, Expr<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        let build = self.build;
        let joined = |left: &[Expr<'a>], right: &[Expr<'a>]| {
            let results =
                left.iter().zip(right).map(|(&left, &right)| build.at(left.span).prelude(function, [left, right]));
            results.rev().reduce(|rest, first| join(first, rest)).unwrap_or_else(|| build.tag(same))
        };
        let TypeBody::Data(variants) = self.body else {
            return joined(&self.field_values(LEFT), &self.field_values(RIGHT));
        };
        self.by_tag(variants, |_, variant, left| {
            if left.is_empty() && same == other_tag {
                return build.tag(same);
            }
            let (pattern, right) = build.opened(variant, "y");
            let others = (variants.len() > 1).then(|| (build.wildcard(), build.tag(other_tag)));
            build.case(build.mention(RIGHT), [(pattern, joined(left, &right))].into_iter().chain(others))
        })
    }

    fn equal(&self) -> Expr<'a> {
        let build = self.build;
        self.pairwise("equal", ["True", "False"], |first, rest| build.if_else(first, rest, build.tag("False")))
    }

    fn compare(&self) -> Expr<'a> {
        let build = self.build;
        let unless_equal = |first, rest| {
            build
                .case(first, [(build.tag_pattern("EQ", []), rest), (build.variable("order#"), build.mention("order#"))])
        };
        let by_fields = self.pairwise("compare", ["EQ", "EQ"], unless_equal);
        let TypeBody::Data(variants @ [_, _, ..]) = self.body else { return by_fields };
        let place = build.lambda(&[LEFT], self.by_tag(variants, |index, _, _| build.integer(index)));
        let place_type = build.arrow(Passing::Explicit, None, self.subject, build.mention("Int"));
        let places = [LEFT, RIGHT].map(|value| build.apply(build.mention("place#"), [build.mention(value)]));
        build.let_in("place#", Some(place_type), place, unless_equal(build.prelude("compareInt", places), by_fields))
    }

    /// An `Order` supplies no `Equality` to search, so each parameter's is passed to a local that asks for it.
    fn order(&self, orders: &[Asked<'a>]) -> Expr<'a> {
        let build = self.build;
        let order = build.prelude("orderByCompare", [build.lambda(&[LEFT, RIGHT], self.compare())]);
        if orders.is_empty() {
            return order;
        }
        let equalities: Vec<_> =
            orders.iter().enumerate().map(|(index, &(_, parameter))| (build.local("eq", index), parameter)).collect();
        let ty = asking(build, Theory::Equality, &equalities, Theory::Order.of(build, self.subject));
        let arguments = equalities.iter().zip(orders).map(|(&(equality, _), &(order, _))| Argument {
            name: Some(build.name(equality)),
            value: build.field(build.mention(order), "eq"),
        });
        let given = build.expr(ExprKind::Apply(build.mention("given#"), build.slice(arguments)));
        build.let_in("given#", Some(ty), order, given)
    }

    fn debug(&self) -> Expr<'a> {
        let build = self.build;
        let join = |left, right| build.prelude("stringAppend", [left, right]);
        let shown = |value: Expr<'a>| build.at(value.span).prelude("debug", [value]);
        // Each value follows its own text, and `end` follows the last.
        let written = |parts: Vec<(String, Expr<'a>)>, end: &str| {
            let pieces = parts.into_iter().flat_map(|(text, value)| [build.string(text), shown(value)]);
            pieces.chain([build.string(end)]).reduce(join).unwrap_or_else(|| build.string(end))
        };
        if let TypeBody::Data(variants) = self.body {
            return self.by_tag(variants, |_, variant, values| {
                let before = |index| format!("{} (", if index == 0 { variant.name.text } else { ")" });
                let parts = values.iter().enumerate().map(|(index, &value)| (before(index), value)).collect();
                written(parts, if values.is_empty() { variant.name.text } else { ")" })
            });
        }
        let fields = self.fields(LEFT);
        let before = |index, name: Name| format!("{} {} = ", if index == 0 { "{" } else { "," }, name.text);
        let parts = fields.iter().enumerate().map(|(index, &(name, value))| (before(index, name), value)).collect();
        written(parts, if fields.is_empty() { "{}" } else { " }" })
    }

    fn hash(&self) -> Expr<'a> {
        let build = self.build;
        let mixed = |seed, values: &[Expr<'a>]| {
            values.iter().fold(build.integer(seed), |hash, &value| {
                build.call(HASHMAP, "combine", [hash, build.at(value.span).call(HASHMAP, "hash", [value])])
            })
        };
        match self.body {
            TypeBody::Data(variants) => self.by_tag(variants, |index, _, values| mixed(index, values)),
            _ => mixed(0, &self.field_values(LEFT)),
        }
    }
}
