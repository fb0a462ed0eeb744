//! The bounds of an `Int` that is known to be small, so that it needs neither overflow checks nor counting.

use heff_ir::{FixedOperation, Precision, Primitive, Simple, Width};

/// Half of what an immediate holds.
const SMALL: i128 = 1 << 61;

/// Where a bound that keeps growing stops. Steps of at most [`STRIDE`] do not move it: to drift as far again takes
/// 2^56 of them, one after another, and [`SMALL`] leaves room for that.
const COUNTER: i128 = (1 << 59) + 77;
const STRIDE: i128 = 8;

/// No string or array is longer.
const LENGTH: Range = Range { low: 0, high: 1 << 48 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// The range of a tag with no fields.
    pub const TAG: Range = Range { low: 0, high: 1 << 16 };

    pub fn new(low: i128, high: i128) -> Option<Range> {
        (-SMALL <= low && high <= SMALL).then_some(Range { low, high })
    }

    pub fn join(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Rounds outward the bounds that have moved since `before`, so that a loop's analysis ends.
    pub fn widen(self, before: Range) -> Option<Range> {
        let round = |bound: i128| [0, 1, 1 << 16, 1 << 31, 1 << 32, COUNTER].into_iter().find(|&step| bound <= step);
        let low = if self.low < before.low { -round(-self.low)? } else { self.low };
        Some(Range { low, high: if self.high > before.high { round(self.high)? } else { self.high } })
    }

    /// What is left of two ranges once the first is known to be at least `gap` below the second.
    pub fn ordered(self, other: Range, gap: i128) -> (Range, Range) {
        // A counter's bound is not exact, so it bounds nothing else.
        let high = if other.high.abs() < COUNTER { self.high.min(other.high - gap).max(self.low) } else { self.high };
        let low = if self.low.abs() < COUNTER { other.low.max(self.low + gap).min(other.high) } else { other.low };
        (Range { low: self.low, high }, Range { low, high: other.high })
    }

    pub fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    fn add(self, other: Range) -> Option<Range> {
        let sum = |a: i128, b: i128| match (a.abs(), b.abs()) {
            (COUNTER, ..=STRIDE) => a,
            (..=STRIDE, COUNTER) => b,
            // A bound just short of the counter's would otherwise step over it.
            (..COUNTER, ..=STRIDE) | (..=STRIDE, ..COUNTER) => (a + b).clamp(-COUNTER, COUNTER),
            _ => a + b,
        };
        Range::new(sum(self.low, other.low), sum(self.high, other.high))
    }

    fn multiply(self, other: Range) -> Option<Range> {
        let corners = [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        Range::new(corners.into_iter().min()?, corners.into_iter().max()?)
    }

    /// By a positive divisor.
    fn divide(self, divisor: Range) -> Range {
        Range { low: self.low.min(0).div_euclid(divisor.low), high: self.high.max(0) / divisor.low }
    }

    /// The range of 2 to these powers.
    fn powers(self) -> Option<Range> {
        (self.low >= 0 && self.high <= 61).then(|| Range { low: 1 << self.low, high: 1 << self.high })
    }

    fn of_width(Width { signed, bits }: Width) -> Option<Range> {
        if signed { Range::new(-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { Range::new(0, (1 << bits) - 1) }
    }
}

/// The range of a primitive that gives an `Int`, from those of its first two operands.
pub fn of_result(primitive: Primitive, a: Option<Range>, b: Option<Range>) -> Option<Range> {
    let simple = match primitive {
        Primitive::Simple(simple) => simple,
        Primitive::Fixed(_, FixedOperation::PopCount) => return Range::new(0, 64),
        Primitive::Fixed(width, _) => return Range::of_width(width),
        Primitive::Float(Precision::Single, _) => return Range::of_width(Width { signed: false, bits: 32 }),
        Primitive::Float(Precision::Double, _) => return None,
    };
    let natural = |range: Option<Range>| range.filter(|range| range.low >= 0);
    match simple {
        Simple::IntAdd => a?.add(b?),
        Simple::IntSub => a?.add(Range { low: -b?.high, high: -b?.low }),
        Simple::IntMul => a?.multiply(b?),
        Simple::IntDiv => match b.filter(|b| b.low > 0) {
            Some(b) => Some(a?.divide(b)),
            None => Range::new(-a?.magnitude(), a?.magnitude()),
        },
        Simple::IntMod if b?.low > 0 => Range::new(0, b?.high - 1),
        Simple::IntMod => Some(a?.join(b?).join(Range { low: 0, high: 0 })),
        Simple::IntAnd if natural(a.or(b)).or(natural(b)).is_some() => {
            Range::new(0, [a, b].into_iter().filter_map(natural).map(|range| range.high).min()?)
        }
        Simple::IntAnd | Simple::IntOr | Simple::IntXor => {
            let both = a?.join(b?);
            let limit = (both.magnitude() as u128 + 1).next_power_of_two() as i128;
            Range::new(if both.low < 0 { -limit } else { 0 }, limit - 1)
        }
        Simple::IntShl => a?.multiply(b?.powers()?),
        Simple::IntShr => Some(a?.divide(natural(b)?.powers().unwrap_or(Range { low: 1, high: 1 }))),
        Simple::IntBitLength => Range::new(0, 64 * LENGTH.high),
        Simple::RuneToInt => Range::of_width(Width { signed: true, bits: 32 }),
        Simple::StringLength | Simple::ArrayLength => Some(LENGTH),
        Simple::StringByte => Range::new(-1, 255),
        Simple::StringCompare => Range::new(-1, 1),
        Simple::StringFind => Range::new(-1, LENGTH.high),
        Simple::StringHash => Range::of_width(Width { signed: false, bits: 32 }),
        _ => None,
    }
}
