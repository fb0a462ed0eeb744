//! What both forms of the IR say about data: literals, tags and the operations of providers.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use num_bigint::BigInt;

use crate::{Precision, Width};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Int(i64),
    /// An `Int` that does not fit in 64 bits.
    Big(Arc<BigInt>),
    /// The value, sign-extended if the width is signed.
    Fixed(Width, u64),
    /// The bits of the value as a double, for either precision.
    Float(Precision, u64),
    String(Arc<[u8]>),
    Rune(i32),
    /// A value that nothing looks at: an erased field, or a dummy argument.
    Erased,
}

impl Literal {
    pub fn integer(value: BigInt) -> Literal {
        i64::try_from(&value).map_or_else(|_| Literal::Big(Arc::new(value)), Literal::Int)
    }

    pub fn string(text: &str) -> Literal {
        Literal::String(text.as_bytes().into())
    }
}

/// A byte offset in the source of the module with this number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub module: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FamilyKind {
    /// `Bool`, which a back end may keep as its own booleans.
    Bool,
    /// `List`, which prints in brackets.
    List,
    Data,
    Record,
    /// A data type with a parameter of a higher kind, as the operations of an effect have.
    Operations,
    Theory,
    /// The theory of handlers. In a call, the argument after one of these is a continuation.
    Handler,
}

/// The run-time view of a data type, a record type or a theory.
#[derive(Debug)]
pub struct Family {
    /// Qualified by its module, and unique in a program.
    pub name: String,
    pub kind: FamilyKind,
    /// Whether a value can hold another of the same type.
    pub recursive: bool,
    /// A record or a theory has one.
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub struct Variant {
    pub name: String,
    /// The name of each field; those of a data type are empty. A theory's type fields hold [`Literal::Erased`].
    pub fields: Vec<String>,
}

/// One variant of a family.
#[derive(Clone, Debug)]
pub struct Tag {
    pub family: Arc<Family>,
    pub index: u32,
}

static BOOL: LazyLock<Arc<Family>> = LazyLock::new(|| {
    let variants = ["False", "True"].map(|name| Variant { name: name.into(), fields: vec![] }).into();
    Arc::new(Family { name: "builtin.Bool".into(), kind: FamilyKind::Bool, recursive: false, variants })
});

impl Tag {
    pub fn bool(value: bool) -> Tag {
        Tag { family: BOOL.clone(), index: value.into() }
    }

    pub fn variant(&self) -> &Variant {
        &self.family.variants[self.index as usize]
    }

    pub fn arity(&self) -> usize {
        self.variant().fields.len()
    }

    pub fn sibling(&self, index: u32) -> Tag {
        Tag { family: self.family.clone(), index }
    }

    /// Whether compiled code represents a value of this tag by its only field. [`crate::flat`] has no such tags.
    pub fn is_transparent(&self) -> bool {
        matches!(self.family.kind, FamilyKind::Data | FamilyKind::Record)
            && self.family.variants.len() == 1
            && self.arity() == 1
    }
}

impl PartialEq for Tag {
    fn eq(&self, other: &Tag) -> bool {
        self.index == other.index && (Arc::ptr_eq(&self.family, &other.family) || self.family.name == other.family.name)
    }
}

impl Eq for Tag {}

impl Hash for Tag {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.family.name.len(), self.index).hash(state);
    }
}

/// An operation that a provider performs: the tag `operation` of the effect `module.effect`.
///
/// If only the tag's last field mentions the answer `x`, and it is `x` or `R -> x`, the provider gets the other
/// fields and gives `()` or the `R`. Otherwise it gets every field, and gives the `x`. A computation `m a` is a
/// closure that runs when it is applied to one dummy argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    pub module: String,
    pub effect: String,
    pub operation: String,
}

impl Host {
    /// The operation that charges fuel. Its operand is a literal count. Each back end performs it itself.
    pub fn tick() -> Host {
        Host { module: "std.fuel".into(), effect: "fuel".into(), operation: "Tick".into() }
    }

    pub fn is_tick(&self) -> bool {
        self.operation == "Tick" && self.module == "std.fuel"
    }
}
