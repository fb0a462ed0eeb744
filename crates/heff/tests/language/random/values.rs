//! Types, and pure expressions of each. Every expression is an atom, and carries its type where that is needed.

use std::fmt;

use super::{Scope, Writer};

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Bool,
    Text,
    Float,
    Fixed(&'static str),
    Tree,
    Crate,
    List(Box<Type>),
    Array(Box<Type>),
    Maybe(Box<Type>),
    Pair(Box<Type>, Box<Type>),
    Function(Box<Type>, Box<Type>),
    Lazy(Box<Type>),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int => f.write_str("Int"),
            Type::Bool => f.write_str("Bool"),
            Type::Text => f.write_str("String"),
            Type::Float => f.write_str("Float64"),
            Type::Fixed(name) => f.write_str(name),
            Type::Tree => f.write_str("Tree"),
            Type::Crate => f.write_str("Crate"),
            Type::List(item) => write!(f, "(List {item})"),
            Type::Array(item) => write!(f, "(Array {item})"),
            Type::Maybe(item) => write!(f, "(Maybe {item})"),
            Type::Pair(left, right) => write!(f, "({left}, {right})"),
            Type::Function(from, to) => write!(f, "({from} -> {to})"),
            Type::Lazy(item) => write!(f, "(Lazy {item})"),
        }
    }
}

/// Around the edges of a machine word, of a tagged one, and of a double's integers.
const INTEGERS: [&str; 12] = [
    "0",
    "1",
    "2",
    "-1",
    "7",
    "-13",
    "255",
    "2147483648",
    "9007199254740991",
    "4611686018427387903",
    "-4611686018427387904",
    "18446744073709551617",
];

impl Writer {
    pub(super) fn printable_type(&mut self, size: u32) -> Type {
        let inner = |this: &mut Self| Box::new(this.printable_type(size - 1));
        match self.random.u32(..if size == 0 { 10 } else { 16 }) {
            0..4 => Type::Int,
            4 => Type::Bool,
            5 => Type::Text,
            6 => Type::Float,
            7 => Type::Fixed(self.pick(&["UInt8", "Int32", "UInt64"])),
            8 => Type::Tree,
            9 => Type::Crate,
            10 | 11 => Type::List(inner(self)),
            12 => Type::Maybe(inner(self)),
            13 => Type::Pair(inner(self), inner(self)),
            _ => Type::Array(inner(self)),
        }
    }

    pub(super) fn any_type(&mut self, size: u32) -> Type {
        let inner = |this: &mut Self| Box::new(this.any_type(size - 1));
        match self.random.u32(..if size == 0 { 1 } else { 12 }) {
            8 | 9 => Type::Function(inner(self), inner(self)),
            10 => Type::Lazy(inner(self)),
            11 => Type::Pair(inner(self), Box::new(self.printable_type(size))),
            _ => self.printable_type(size),
        }
    }

    /// A type that is likely to be at hand.
    pub(super) fn nearby_type(&mut self, scope: &Scope) -> Type {
        if scope.variables.is_empty() || self.one_in(3) { self.any_type(1) } else { self.pick(&scope.variables).1 }
    }

    pub(super) fn value(&mut self, scope: &Scope, ty: &Type, size: u32) -> String {
        let at_hand: Vec<_> = scope.variables.iter().filter(|(_, own)| own == ty).collect();
        if !at_hand.is_empty() && (size == 0 || self.one_in(3)) && !self.one_in(8) {
            return self.pick(&at_hand).0.clone();
        }
        let Some(size) = size.checked_sub(1) else { return format!("({} : {ty})", self.smallest(scope, ty)) };
        let text = match self.random.u32(..12) {
            0 => format!(
                "if {} then {} else {}",
                self.value(scope, &Type::Bool, size),
                self.value(scope, ty, size),
                self.value(scope, ty, size)
            ),
            1 => {
                let (name, bound) = (self.name("v"), self.any_type(1));
                format!(
                    "let {name} = {} in {}",
                    self.value(scope, &bound, size),
                    self.value(&scope.with(&name, &bound), ty, size)
                )
            }
            2 | 3
                if let Some((call, _)) =
                    self.call(scope, size, |function| function.effects.is_none() && function.result == *ty) =>
            {
                call
            }
            4 if scope.performs => format!("(<- {})", self.computation(scope, ty, size)),
            5..8 => self.taken_apart(scope, ty, size),
            _ => self.built(scope, ty, size),
        };
        format!("(({text}) : {ty})")
    }

    fn smallest(&mut self, scope: &Scope, ty: &Type) -> String {
        match ty {
            Type::Int => self.pick(&INTEGERS).into(),
            Type::Bool => self.pick(&["True", "False"]).into(),
            Type::Text => self.pick(&["\"\"", "\"a\"", "\"é\\n\"", "\"long enough\""]).into(),
            Type::Float => self.pick(&["0.0", "1.5", "-0.1", "1e300"]).into(),
            Type::Fixed(_) => self.pick(&["0", "1", "127", "33"]).into(),
            Type::Tree => self.pick(&["Leaf", "Twig 4"]).into(),
            Type::List(_) if self.one_in(2) => "[]".into(),
            Type::Maybe(_) if self.one_in(2) => "Nothing".into(),
            Type::Crate => "{ count = 1, weight = 2.0, items = [3] }".into(),
            Type::List(item) => format!("[{}, {}]", self.value(scope, item, 0), self.value(scope, item, 0)),
            Type::Array(item) => format!("Array.replicate {} {}", self.random.u32(..4), self.value(scope, item, 0)),
            _ => self.built(scope, ty, 0),
        }
    }

    fn lambda(&mut self, scope: &Scope, parameters: &[&Type], result: &Type, size: u32) -> String {
        let names: Vec<_> = parameters.iter().map(|_| self.name("x")).collect();
        let inside = names
            .iter()
            .zip(parameters)
            .fold(Scope { in_loop: true, ..scope.enclosed() }, |scope, (name, ty)| scope.with(name, ty));
        format!("(\\{} -> {})", names.join(" "), self.value(&inside, result, size))
    }

    /// Fills each `#` of a template with a value of the next type.
    fn filled(&mut self, scope: &Scope, size: u32, template: &str, types: &[&Type]) -> String {
        types.iter().fold(template.into(), |text: String, ty| text.replacen('#', &self.value(scope, ty, size), 1))
    }

    /// An operation whose result has this type.
    fn built(&mut self, scope: &Scope, ty: &Type, size: u32) -> String {
        let (int, text, float, other) = (&Type::Int, &Type::Text, &Type::Float, &self.printable_type(1));
        let fixed = &Type::Fixed(self.pick(&["UInt8", "Int32", "UInt64"]));
        let (to_int, from_int) = (format!("{fixed}.toInt #"), format!("{ty}.fromInt #"));
        let choices: &[(&str, &[&Type])] = match ty {
            Type::Int => &[
                ("# + #", &[int, int]),
                ("# - #", &[int, int]),
                ("limit (# * #)", &[int, int]),
                ("# / #", &[int, int]),
                ("# % #", &[int, int]),
                ("xor # #", &[int, int]),
                ("limit (shiftL # (# % 80 - 9))", &[int, int]),
                ("strLength #", &[text]),
                ("weigh #", &[&Type::Tree]),
                ("#.count", &[&Type::Crate]),
                (&to_int, &[fixed]),
                ("limit (floor #)", &[float]),
            ],
            Type::Bool => &[
                ("# == #", &[other, other]),
                ("# < #", &[int, int]),
                ("# <= #", &[fixed, fixed]),
                ("# && #", &[ty, ty]),
                ("not # || #", &[ty, ty]),
                ("# < #", &[float, float]),
            ],
            Type::Text => {
                &[("short (# ^ #)", &[text, text]), ("short (debug #)", &[other]), ("strSlice # 1 -1", &[text])]
            }
            Type::Float => &[
                ("# + #", &[ty, ty]),
                ("# * #", &[ty, ty]),
                ("# /. #", &[ty, ty]),
                ("toFloat #", &[int]),
                ("#.weight", &[&Type::Crate]),
            ],
            Type::Fixed(_) => &[
                ("# + #", &[ty, ty]),
                ("# * #", &[ty, ty]),
                ("# - #", &[ty, ty]),
                ("# / #", &[ty, ty]),
                ("shiftL # #", &[ty, ty]),
                ("shiftR # #", &[ty, ty]),
                (&from_int, &[int]),
            ],
            Type::Tree => &[("Twig #", &[int]), ("graft # # #", &[ty, text, ty])],
            Type::Crate => &[
                ("{ # | count = # }", &[ty, int]),
                ("{ # | weight = #, items = # }", &[ty, float, &Type::List(Box::new(Type::Int))]),
            ],
            Type::List(item) if self.one_in(3) => {
                let items = self.value(scope, &Type::List(Box::new(other.clone())), size);
                return format!("List.map {} {items}", self.lambda(scope, &[other], item, size));
            }
            Type::List(item) => &[
                ("List.take 4 (# :: #)", &[item, ty]),
                ("List.take 4 (# ++ #)", &[ty, ty]),
                ("List.reverse #", &[ty]),
                ("Array.toList #", &[&Type::Array(item.clone())]),
            ],
            Type::Array(item) if self.one_in(4) => {
                return format!(
                    "Array.modify {} 1 {}",
                    self.value(scope, ty, size),
                    self.lambda(scope, &[item], item, size)
                );
            }
            Type::Array(item) => &[
                ("Array.set # (# % 3) #", &[ty, int, item]),
                ("Array.push (Array.slice # 0 3) #", &[ty, item]),
                ("Array.swap # 0 2", &[ty]),
                ("Array.fromList #", &[&Type::List(item.clone())]),
            ],
            Type::Maybe(item) if size == 0 => &[("Just #", &[item])],
            Type::Maybe(item) => &[
                ("Just #", &[item]),
                ("Array.index # (# % 3)", &[&Type::Array(item.clone()), int]),
                ("List.last #", &[&Type::List(item.clone())]),
            ],
            Type::Pair(left, right) => &[("(#, #)", &[left, right])],
            Type::Function(from, to) => return self.lambda(scope, &[from], to, size),
            Type::Lazy(item) => return format!("~({})", self.value(&scope.enclosed(), item, size)),
        };
        let (template, types) = self.pick(choices);
        self.filled(scope, size, template, types)
    }

    /// A pattern for values of a type, which may fail, and the scope under it.
    pub(super) fn pattern(&mut self, scope: &Scope, ty: &Type, size: u32) -> (String, Scope) {
        let (template, parts): (&str, Vec<&Type>) = match ty {
            _ if size == 0 || self.one_in(5) => {
                let name = self.name("m");
                return (name.clone(), scope.with(&name, ty));
            }
            Type::Int | Type::Fixed(_) => (self.pick(&["0", "1", "7"]), vec![]),
            Type::Bool => ("True", vec![]),
            Type::Text => ("\"a\"", vec![]),
            Type::Tree if self.one_in(2) => ("(Twig #)", vec![&Type::Int]),
            Type::Tree => ("(Node # # #)", vec![ty, &Type::Text, ty]),
            Type::Crate => ("{ count = #, weight = # }", vec![&Type::Int, &Type::Float]),
            Type::List(item) => ("(# :: #)", vec![item, ty]),
            Type::Maybe(item) => ("(Just #)", vec![item]),
            Type::Pair(left, right) => ("(#, #)", vec![left, right]),
            _ => return self.pattern(scope, ty, 0),
        };
        parts.into_iter().fold((template.into(), scope.clone()), |(text, scope): (String, _), part| {
            let (inner, scope) = self.pattern(&scope, part, size - 1);
            (text.replacen('#', &inner, 1), scope)
        })
    }

    /// A use of a value of some other type.
    fn taken_apart(&mut self, scope: &Scope, ty: &Type, size: u32) -> String {
        let other = self.nearby_type(scope);
        let whole = self.value(scope, &other, size);
        let (name, part, text) = match &other {
            Type::Function(from, to) => (self.name("r"), to, format!("{whole} {}", self.value(scope, from, size))),
            Type::Lazy(item) => (self.name("f"), item, format!("force {whole}")),
            Type::List(item) | Type::Array(item) if self.one_in(2) => {
                let module = if matches!(other, Type::List(_)) { "List" } else { "Array" };
                return format!(
                    "{module}.foldl {} {} {whole}",
                    self.lambda(scope, &[ty, item], ty, size),
                    self.value(scope, ty, size)
                );
            }
            _ => {
                let (pattern, inside) = self.pattern(scope, &other, 2);
                return format!(
                    "if let {pattern} = {whole} then {} else {}",
                    self.value(&inside, ty, size),
                    self.value(scope, ty, size)
                );
            }
        };
        format!("let {name} = {text} in {}", self.value(&scope.with(&name, part), ty, size))
    }
}
