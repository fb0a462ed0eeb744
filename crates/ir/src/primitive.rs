//! The one table of primitives: what a library module may declare with `primitive`, and every engine implements.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Simple(Simple),
    /// Named as in `uint8Add`.
    Fixed(Width, FixedOperation),
    /// Named as in `floatAdd` and `float32Add`.
    Float(Precision, FloatOperation),
}

/// What a primitive takes or gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Representation {
    Int,
    Bool,
    Rune,
    Fixed(Width),
    Float(Precision),
    /// A parameter that is only read.
    Borrowed,
    /// A result, or a parameter that is kept or updated in place.
    Owned,
    /// The result of a primitive that does not return.
    Never,
}

use Representation::{Bool, Borrowed, Int, Never, Owned, Rune};

const DOUBLE: Representation = Representation::Float(Precision::Double);
const SINGLE: Representation = Representation::Float(Precision::Single);

macro_rules! operations {
    ($(#[$doc:meta])* $kind:ident($this:pat) {
        $($(#[$entry:meta])* $name:ident($($parameter:expr),*) -> $result:expr;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($(#[$entry])* $name,)*
        }

        impl $kind {
            const ALL: &[$kind] = &[$($kind::$name,)*];

            fn signature(self, $this: Representation) -> (Vec<Representation>, Representation) {
                match self {
                    $($kind::$name => (vec![$($parameter),*], $result),)*
                }
            }
        }
    };
}

operations! {
    /// Named as written here, with a small first letter. An index that must be in range and is not fails with
    /// `index N is out of range for length L`.
    Simple(_) {
        IntAdd(Int, Int) -> Int;
        IntSub(Int, Int) -> Int;
        IntMul(Int, Int) -> Int;
        /// Rounds down; `x / 0` is 0.
        IntDiv(Int, Int) -> Int;
        /// Has the divisor's sign; `x % 0` is `x`.
        IntMod(Int, Int) -> Int;
        IntEq(Int, Int) -> Bool;
        IntLt(Int, Int) -> Bool;
        IntLe(Int, Int) -> Bool;
        IntAnd(Int, Int) -> Int;
        IntOr(Int, Int) -> Int;
        IntXor(Int, Int) -> Int;
        /// A negative count shifts the other way, here and in `IntShr`.
        IntShl(Int, Int) -> Int;
        IntShr(Int, Int) -> Int;
        /// Of the magnitude.
        IntBitLength(Int) -> Int;
        /// In decimal.
        IntShow(Int) -> Owned;
        /// The text must match `-?[0-9]+`.
        IntParse(Borrowed) -> Int;
        /// Nearest, ties to even.
        IntToFloat(Int) -> DOUBLE;
        /// 0 for NaN and the infinities.
        FloatFloor(DOUBLE) -> Int;
        FloatNarrow(DOUBLE) -> SINGLE;
        FloatWiden(SINGLE) -> DOUBLE;
        FloatSin(DOUBLE) -> DOUBLE;
        FloatCos(DOUBLE) -> DOUBLE;
        FloatTan(DOUBLE) -> DOUBLE;
        FloatAsin(DOUBLE) -> DOUBLE;
        FloatAcos(DOUBLE) -> DOUBLE;
        FloatAtan(DOUBLE) -> DOUBLE;
        FloatExp(DOUBLE) -> DOUBLE;
        FloatLog(DOUBLE) -> DOUBLE;
        FloatAtan2(DOUBLE, DOUBLE) -> DOUBLE;
        FloatPow(DOUBLE, DOUBLE) -> DOUBLE;
        RuneToInt(Rune) -> Int;
        /// Wraps to 32 signed bits.
        RuneFromInt(Int) -> Rune;
        StringLength(Borrowed) -> Int;
        /// -1 out of range.
        StringByte(Borrowed, Int) -> Int;
        /// The bytes from the first index up to the second, where `0 <= from <= to <= length`.
        StringSlice(Borrowed, Int, Int) -> Owned;
        StringAppend(Owned, Borrowed) -> Owned;
        /// Appends one byte, modulo 256.
        StringPush(Owned, Int) -> Owned;
        StringEq(Borrowed, Borrowed) -> Bool;
        /// -1, 0 or 1, by bytes.
        StringCompare(Borrowed, Borrowed) -> Int;
        /// Takes a needle, a text and a start with `0 <= start <= length`. Gives the first place, or -1.
        StringFind(Borrowed, Borrowed, Int) -> Int;
        /// The 32-bit FNV-1a hash of the bytes that `StringSlice` would give.
        StringHash(Borrowed, Int, Int) -> Int;
        /// An empty array with room for that many elements.
        ArrayNew(Int) -> Owned;
        ArrayLength(Borrowed) -> Int;
        /// The index must be in range, here and in `ArraySet` and `ArrayVacate`.
        ArrayGet(Borrowed, Int) -> Owned;
        ArraySet(Owned, Int, Owned) -> Owned;
        /// Lets go of one element, which must be set again before it is read. A copy of it can then be unique.
        ArrayVacate(Owned, Int) -> Owned;
        ArrayPush(Owned, Owned) -> Owned;
        /// Keeps that many elements, between 0 and the length.
        ArrayTruncate(Owned, Int) -> Owned;
        /// Makes room for that many more.
        ArrayReserve(Owned, Int) -> Owned;
        /// As `StringSlice`.
        ArraySlice(Borrowed, Int, Int) -> Owned;
        ArrayAppend(Owned, Borrowed) -> Owned;
        /// Takes a function of one dummy argument.
        LazyNew(Owned) -> Owned;
        /// Calls that function the first time, and keeps its result.
        LazyForce(Borrowed) -> Owned;
        /// Fails with the message.
        Panic(Borrowed) -> Never;
        /// The identity, which no optimiser removes or sees through.
        Keep(Owned) -> Owned;
        /// The identity, which says nothing of its operand's type, and is removed if nothing uses it.
        Disguise(Owned) -> Owned;
        /// Whether a value is what another of its type is: the same object, numbers and strings with the same bits,
        /// or tags, arrays and closures of one shape whose parts are alike. It takes no stack.
        Alike(Borrowed, Borrowed) -> Bool;
        /// Ignores its argument.
        OnWindows(Borrowed) -> Bool;
    }
}

operations! {
    /// Arithmetic wraps.
    FixedOperation(this) {
        Add(this, this) -> this;
        Sub(this, this) -> this;
        Mul(this, this) -> this;
        /// Toward zero; `x / 0` is 0.
        Div(this, this) -> this;
        /// Has the dividend's sign; `x % 0` is `x`.
        Rem(this, this) -> this;
        And(this, this) -> this;
        Or(this, this) -> this;
        Xor(this, this) -> this;
        /// By the count's magnitude modulo the width; a negative count shifts the other way. Likewise `Shr`.
        Shl(this, this) -> this;
        /// Arithmetic if the width is signed.
        Shr(this, this) -> this;
        Eq(this, this) -> Bool;
        Lt(this, this) -> Bool;
        Le(this, this) -> Bool;
        FromInt(Int) -> this;
        ToInt(this) -> Int;
        /// Counts the set bits within the width.
        PopCount(this) -> Int;
    }
}

operations! {
    /// IEEE 754.
    FloatOperation(this) {
        Add(this, this) -> this;
        Sub(this, this) -> this;
        Mul(this, this) -> this;
        Div(this, this) -> this;
        Neg(this) -> this;
        Sqrt(this) -> this;
        Eq(this, this) -> Bool;
        Lt(this, this) -> Bool;
        Le(this, this) -> Bool;
        /// The bit pattern, as a number that is not negative. Every NaN gives the positive quiet one.
        ToBits(this) -> Int;
        /// From the low bits.
        FromBits(Int) -> this;
        /// The text that `debug` gives.
        Show(this) -> Owned;
        /// The text must match `-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?`. Rounds once.
        Parse(Borrowed) -> this;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Width {
    pub signed: bool,
    /// 8, 16, 32 or 64.
    pub bits: u8,
}

impl Width {
    pub fn all() -> impl Iterator<Item = Width> {
        [true, false].into_iter().flat_map(|signed| [8, 16, 32, 64].map(|bits| Width { signed, bits }))
    }

    /// The low bits of `value`, sign-extended if the width is signed.
    pub fn wrap(self, value: u64) -> u64 {
        let unused = 64 - u32::from(self.bits);
        if self.signed { ((value << unused) as i64 >> unused) as u64 } else { value << unused >> unused }
    }
}

type Signature = (Vec<Representation>, Representation);

static SIGNATURES: LazyLock<FxHashMap<Primitive, Signature>> = LazyLock::new(|| {
    let signature = |primitive| match primitive {
        Primitive::Simple(simple) => simple.signature(Owned),
        Primitive::Fixed(width, operation) => operation.signature(Representation::Fixed(width)),
        Primitive::Float(precision, operation) => operation.signature(Representation::Float(precision)),
    };
    Primitive::all().map(|primitive| (primitive, signature(primitive))).collect()
});

static NAMES: LazyLock<FxHashMap<String, Primitive>> =
    LazyLock::new(|| Primitive::all().map(|primitive| (primitive.name(), primitive)).collect());

impl Primitive {
    pub fn all() -> impl Iterator<Item = Primitive> {
        let fixed =
            Width::all().flat_map(|width| FixedOperation::ALL.iter().map(move |&op| Primitive::Fixed(width, op)));
        let floats = [Precision::Single, Precision::Double]
            .into_iter()
            .flat_map(|precision| FloatOperation::ALL.iter().map(move |&op| Primitive::Float(precision, op)));
        Simple::ALL.iter().map(|&simple| Primitive::Simple(simple)).chain(fixed).chain(floats)
    }

    pub fn named(name: &str) -> Option<Primitive> {
        NAMES.get(name).copied()
    }

    pub fn name(self) -> String {
        match self {
            Primitive::Simple(simple) => {
                let name = format!("{simple:?}");
                name[..1].to_lowercase() + &name[1..]
            }
            Primitive::Fixed(Width { signed: true, bits }, operation) => format!("int{bits}{operation:?}"),
            Primitive::Fixed(Width { signed: false, bits }, operation) => format!("uint{bits}{operation:?}"),
            Primitive::Float(Precision::Single, operation) => format!("float32{operation:?}"),
            Primitive::Float(Precision::Double, operation) => format!("float{operation:?}"),
        }
    }

    pub fn parameters(self) -> &'static [Representation] {
        &SIGNATURES[&self].0
    }

    pub fn result(self) -> Representation {
        SIGNATURES[&self].1
    }

    /// Whether a call must stay although nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(self, Primitive::Simple(Simple::Panic | Simple::Keep))
    }
}

impl From<Simple> for Primitive {
    fn from(simple: Simple) -> Primitive {
        Primitive::Simple(simple)
    }
}
