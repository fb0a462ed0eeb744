//! The primitives: an operator of JavaScript's where one means the same, or else a function of the runtime.

use heff_ir::{FixedOperation, FloatOperation, Precision, Primitive, Simple, Width};

use crate::expression::{Expression, texts};

/// Whether it may be computed later than its place, or not at all. An array is read in order, since reading an old
/// version copies it.
pub fn is_movable(primitive: Primitive) -> bool {
    use Simple::*;
    !matches!(
        primitive,
        Primitive::Simple(
            ArrayGet
                | ArraySet
                | ArrayPush
                | ArrayTruncate
                | ArraySlice
                | ArrayAppend
                | LazyForce
                | Panic
                | Keep
                | Alike
        )
    )
}

fn call(function: &str, operands: &[Expression]) -> Expression {
    Expression::tight(format!("{function}({})", texts(operands).join(", ")))
}

pub fn infix(operator: &str, operands: &[Expression]) -> Expression {
    Expression::loose(format!("{} {operator} {}", operands[0].operand(), operands[1].operand()))
}

/// Not for floats, of which a NaN fails both ways.
pub fn comparison(operator: &str, opposite: &str, operands: &[Expression]) -> Expression {
    Expression { opposite: Some(infix(opposite, operands).text), ..infix(operator, operands) }
}

/// Whether it is a string that no `LongText` of `runtime/strings.js` could equal.
fn is_short_literal(operand: &Expression) -> bool {
    operand.text.starts_with('"') && operand.text.len() < 100
}

fn number(value: impl ToString) -> Expression {
    Expression::tight(value.to_string())
}

pub fn expression(primitive: Primitive, operands: &[Expression]) -> Expression {
    let inline = match primitive {
        Primitive::Simple(operation) => simple(operation, operands),
        Primitive::Fixed(width, operation) => Some(fixed(width, operation, operands)),
        Primitive::Float(precision, operation) => float(precision, operation, operands),
    };
    inline.unwrap_or_else(|| call(&primitive.name(), operands))
}

fn simple(operation: Simple, operands: &[Expression]) -> Option<Expression> {
    use Simple::*;
    let first = &operands[0];
    Some(match operation {
        IntEq => comparison("===", "!==", operands),
        StringEq if operands.iter().any(is_short_literal) => comparison("===", "!==", operands),
        IntLt => comparison("<", ">=", operands),
        IntLe => comparison("<=", ">", operands),
        IntShow => call("String", operands),
        IntToFloat => call("Number", operands),
        FloatNarrow => call("Math.fround", operands),
        FloatSin | FloatCos | FloatTan | FloatAsin | FloatAcos | FloatAtan | FloatExp | FloatLog | FloatAtan2 => {
            call(&format!("Math.{}", Primitive::from(operation).name()["float".len()..].to_lowercase()), operands)
        }
        FloatWiden | RuneToInt | ArrayVacate | ArrayReserve | Keep | Disguise => first.clone(),
        RuneFromInt => fixed(Width { signed: true, bits: 32 }, FixedOperation::FromInt, operands),
        ArrayNew => Expression::tight("arrayOf([])".into()),
        LazyNew => call("new Lazy", operands),
        OnWindows => Expression::tight("false".into()),
        _ => return None,
    })
}

fn wrapped(width: Width, value: Expression) -> Expression {
    let unused = 32 - i32::from(width.bits);
    match (width.signed, width.bits) {
        (true, 64) => call("BigInt.asIntN", &[number(64), value]),
        (false, 64) => call("BigInt.asUintN", &[number(64), value]),
        (true, 32) => infix("|", &[value, number(0)]),
        (false, 32) => infix(">>>", &[value, number(0)]),
        (true, _) => infix(">>", &[infix("<<", &[value, number(unused)]), number(unused)]),
        (false, bits) => infix("&", &[value, number((1 << bits) - 1)]),
    }
}

fn shift(width: Width, is_left: bool, operands: &[Expression]) -> Expression {
    let (value, count, is_wide) = (operands[0].clone(), operands[1].clone(), width.bits == 64);
    let right = if width.signed || is_wide { ">>" } else { ">>>" };
    let operator = if is_left { "<<" } else { right };
    if count.text.trim_end_matches('n').parse().is_ok_and(|count: u8| count < width.bits) {
        infix(operator, operands)
    } else if is_wide {
        infix(operator, &[value, infix("%", &[count, number("64n")])])
    } else {
        let leftward = if is_left { count } else { Expression::loose(format!("0 - {}", count.operand())) };
        call("narrowShift", &[value, leftward, number(width.bits)])
    }
}

fn fixed(width: Width, operation: FixedOperation, operands: &[Expression]) -> Expression {
    use FixedOperation::*;
    let is_wide = width.bits == 64;
    let unwrapped = match operation {
        Eq => return infix("===", operands),
        Lt => return infix("<", operands),
        Le => return infix("<=", operands),
        ToInt if is_wide => return call("fromBig", operands),
        ToInt => return operands[0].clone(),
        PopCount if is_wide => return call("widePopCount", operands),
        PopCount => return call("narrowPopCount", &[wrapped(Width { signed: false, ..width }, operands[0].clone())]),
        Add => infix("+", operands),
        Sub => infix("-", operands),
        Mul if is_wide => infix("*", operands),
        Mul => call("Math.imul", operands),
        Div if is_wide => call("wideDiv", operands),
        // Wrapping takes the infinities and NaN to 0.
        Div => infix("/", operands),
        Rem => call(if is_wide { "wideRem" } else { "narrowRem" }, operands),
        And => infix("&", operands),
        Or => infix("|", operands),
        Xor => infix("^", operands),
        Shl | Shr => shift(width, operation == Shl, operands),
        FromInt => call(if is_wide { "BigInt" } else { "lowBits" }, operands),
    };
    wrapped(width, unwrapped)
}

fn float(precision: Precision, operation: FloatOperation, operands: &[Expression]) -> Option<Expression> {
    use FloatOperation::*;
    let exact = match operation {
        Eq => return Some(infix("===", operands)),
        Lt => return Some(infix("<", operands)),
        Le => return Some(infix("<=", operands)),
        Neg => return Some(Expression::loose(format!("-{}", operands[0].operand()))),
        Add => infix("+", operands),
        Sub => infix("-", operands),
        Mul => infix("*", operands),
        Div => infix("/", operands),
        Sqrt => call("Math.sqrt", operands),
        Parse if precision == Precision::Double => call("Number", operands),
        ToBits | FromBits | Show | Parse => return None,
    };
    Some(if precision == Precision::Single { call("Math.fround", &[exact]) } else { exact })
}
