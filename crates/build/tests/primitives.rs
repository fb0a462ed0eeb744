//! The primitives of C and of JavaScript give what the interpreter's give, on edge cases and on seeded random operands.

use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;
use heff_build::native::{Options, Provider, compile};
use heff_build::toolchain::Toolchain;
use heff_eval::{Folded, fold};
use heff_ir::flat::*;
use heff_ir::*;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;

/// A case is a list cell of the next case, the expected value and the operands.
const PROVIDER: &str = r#"#include "provider.h"
HEFF_OPERATION(test, Check)(heff name, heff function, heff cases) {
  for (; heff_is_object(cases); cases = HEFF_FIELD(cases, 0)) {
    int count = HEFF_HEADER(cases)->size - 2;
    heff actual = heff_dup(function);
    for (int index = 0; index < count; index++) actual = heff_apply1(actual, heff_dup(HEFF_FIELD(cases, 2 + index)));
    if (!heff_alike(actual, HEFF_FIELD(cases, 1))) {
      printf("%.*s:", (int)heff_length(name), heff_bytes(name));
      for (int index = 1; index < count + 2; index++) printf(" %lx", HEFF_FIELD(cases, index));
      printf(" gave %lx\n", actual);
    }
    heff_drop(actual);
  }
  return HEFF_UNIT;
}"#;

/// The same cases. The functions of `Math` need not round correctly, so their last bit may differ.
const SCRIPT: &str = r#"
for (let check = export$checks; check; check = check.a) {
  for (let each = check.d; each; each = each.a) {
    const [expected, ...operands] = Object.values(each).slice(1);
    const actual = check.c.code(...operands);
    const isNear = /^float(A?(sin|cos|tan)2?|exp|log|pow)$/i.test(check.b) && (BigInt(actual) - BigInt(expected)) ** 2n <= 1;
    if (!Object.is(actual, expected) && !isNear) console.log(check.b, operands, "gave", actual, "for", expected);
  }
}
console.log("done");"#;

fn integer(random: &mut Rng) -> Literal {
    let magnitude = match random.u8(..8) {
        0 | 1 => BigInt::from(random.u8(..70)),
        2 => BigInt::from(random.u64(..) >> random.u8(..64)),
        3 | 4 => (BigInt::from(1) << [31, 53, 61, 62, 63, 64, 128, 1024][random.usize(..8)]) + random.i8(-1..=1),
        kind => {
            let limbs = if kind == 7 { random.usize(..300) } else { random.usize(..6) };
            let limb = |_| [0, u64::MAX, u64::MAX, random.u64(..), random.u64(..)][random.usize(..5)].to_le_bytes();
            BigInt::from_bytes_le(Sign::Plus, &(0..limbs).flat_map(limb).collect::<Vec<u8>>())
        }
    };
    Literal::integer(if random.bool() { -magnitude } else { magnitude })
}

fn float(random: &mut Rng, precision: Precision) -> f64 {
    let special =
        [0.0, -0.0, f64::NAN, f64::INFINITY, 1e21, 1e-6, 9.999e-7, 5e-324, f64::MAX, 1e23, -4.611686018427388e18];
    let value = match (random.u8(..5), precision) {
        (0, _) => special[random.usize(..special.len())],
        (1, _) => f64::from(random.i32(-9999..9999)) / 10f64.powi(random.i32(-20..9)),
        (2, Precision::Double) => f64::from_bits(random.u64(..) << 52),
        (2, Precision::Single) => f32::from_bits(random.u32(..) << 23).into(),
        (_, Precision::Double) => f64::from_bits(random.u64(..)),
        (_, Precision::Single) => f32::from_bits(random.u32(..)).into(),
    };
    if precision == Precision::Single { f64::from(value as f32) } else { value }
}

fn operands(primitive: Primitive, random: &mut Rng) -> Option<Vec<Literal>> {
    let text = |random: &mut Rng, length| Literal::String((0..length).map(|_| b"a\xff\0"[random.usize(..3)]).collect());
    Some(match primitive {
        Primitive::Simple(Simple::IntShl | Simple::IntShr) => {
            vec![integer(random), Literal::Int(random.i64(-200..200))]
        }
        Primitive::Simple(Simple::IntParse) => match evaluate(Simple::IntShow.into(), &[integer(random)])? {
            Folded::Literal(digits) => vec![digits],
            Folded::Bool(_) => return None,
        },
        Primitive::Float(_, FloatOperation::Parse) => {
            vec![Literal::string(&format!("{}.{}e{}", random.i16(..), random.u64(..), random.i16(-330..330)))]
        }
        Primitive::Simple(Simple::StringSlice | Simple::StringHash) => {
            vec![text(random, 9), Literal::Int(random.i64(0..5)), Literal::Int(random.i64(4..10))]
        }
        Primitive::Simple(Simple::StringFind) => {
            let length = random.usize(..3);
            vec![text(random, length), text(random, 9), Literal::Int(random.i64(0..10))]
        }
        _ => {
            let operand = |parameter: &Representation| match *parameter {
                Representation::Int => Some(integer(random)),
                Representation::Rune => Some(Literal::Rune(random.i32(..))),
                Representation::Fixed(width) => {
                    let bits =
                        [0, 1, u64::MAX, 1 << (width.bits - 1), random.u64(..), random.u64(..)][random.usize(..6)];
                    Some(Literal::Fixed(width, width.wrap(bits)))
                }
                Representation::Float(precision) => Some(Literal::Float(precision, float(random, precision).to_bits())),
                _ => {
                    let length = random.usize(..4);
                    primitive.name().starts_with("string").then(|| text(random, length))
                }
            };
            primitive.parameters().iter().map(operand).collect::<Option<_>>()?
        }
    })
}

/// The interpreter folds no long numbers, so those go to num-bigint directly.
fn evaluate(primitive: Primitive, operands: &[Literal]) -> Option<Folded> {
    let big = |position: usize| match &operands[position] {
        Literal::Big(value) => BigInt::clone(value),
        Literal::Int(value) => BigInt::from(*value),
        Literal::String(digits) => BigInt::parse_bytes(digits, 10).unwrap(),
        other => panic!("{other:?} is no Int"),
    };
    fold(primitive, operands).or_else(|| {
        let Primitive::Simple(simple) = primitive else { return None };
        Some(Folded::Literal(Literal::integer(match simple {
            Simple::IntAdd => big(0) + big(1),
            Simple::IntSub => big(0) - big(1),
            Simple::IntMul => big(0) * big(1),
            Simple::IntDiv if big(1) != BigInt::ZERO => big(0).div_floor(&big(1)),
            Simple::IntMod if big(1) != BigInt::ZERO => big(0).mod_floor(&big(1)),
            Simple::IntParse => big(0),
            Simple::IntShow => return Some(Folded::Literal(Literal::string(&big(0).to_string()))),
            _ => return None,
        })))
    })
}

fn function(name: &str, parameters: u32, operations: Vec<(Operation, Vec<Atom>)>) -> Function {
    let place = Place::default();
    let numbered = (parameters..).zip(operations);
    let steps: Vec<Step> = numbered
        .map(|(number, (operation, operands))| Step { result: Variable(number), operation, operands, place })
        .collect();
    let variables = vec![String::new(); parameters as usize + steps.len()];
    let end = End::Return { exit: 0, values: vec![Atom::Variable(Variable(variables.len() as u32 - 1))] };
    let blocks = vec![Block { parameters: (0..parameters).map(Variable).collect(), steps, end, place }];
    Function { module: "test".into(), name: name.into(), variables, exits: vec![1], blocks }
}

fn cell(fields: Vec<Atom>) -> Constant {
    let variants = vec![Variant { name: "Cell".into(), fields: vec![String::new(); fields.len()] }];
    let family = Family { name: "test.Cell".into(), kind: FamilyKind::Data, recursive: true, variants };
    Constant::Cell(Tag { family: family.into(), index: 0 }, fields)
}

fn constant(program: &mut Program, constant: Constant) -> Atom {
    program.constants.push(constant);
    Atom::Constant(ConstantId(program.constants.len() as u32 - 1))
}

fn program() -> Program {
    let (mut program, mut random, mut checks) = (Program::default(), Rng::with_seed(2026), vec![]);
    let check = Arc::new(Host { module: "test".into(), effect: "test".into(), operation: "Check".into() });
    for primitive in Primitive::all() {
        // A float is compared by its bits, which are the same for every NaN.
        let finish = match primitive.result() {
            Representation::Float(precision) => Some(Primitive::Float(precision, FloatOperation::ToBits)),
            _ => None,
        };
        let mut cases = Atom::Literal(Literal::Erased);
        let count = match primitive {
            Primitive::Float(_, FloatOperation::Show) => 3000,
            Primitive::Simple(Simple::IntDiv | Simple::IntMod | Simple::IntMul) => 1000,
            Primitive::Simple(_) => 150,
            _ => 40,
        };
        for operands in (0..count).map_while(|_| operands(primitive, &mut random)) {
            let Some(expected) = evaluate(primitive, &operands) else { continue };
            let expected = match expected {
                Folded::Literal(value) if let Some(finish) = finish => evaluate(finish, &[value]).unwrap(),
                expected => expected,
            };
            let expected = match expected {
                Folded::Literal(value) => Atom::Literal(value),
                Folded::Bool(truth) => Atom::Tag(Tag::bool(truth)),
            };
            let fields = [cases, expected].into_iter().chain(operands.into_iter().map(Atom::Literal)).collect();
            cases = constant(&mut program, cell(fields));
        }
        if !matches!(cases, Atom::Constant(_)) {
            continue;
        }
        let arity = primitive.parameters().len() as u32;
        let mut steps = vec![(Operation::Primitive(primitive), (0..arity).map(Variable).map(Atom::Variable).collect())];
        steps.extend(finish.map(|finish| (Operation::Primitive(finish), vec![Atom::Variable(Variable(arity))])));
        let id = FunctionId(program.functions.len() as u32);
        program.functions.push(function(&primitive.name(), arity, steps));
        let (name, closure) = (Literal::string(&primitive.name()), constant(&mut program, Constant::Closure(id)));
        checks.push((Operation::Host(check.clone()), vec![Atom::Literal(name), closure, cases]));
    }
    assert!(checks.len() > 180, "only {} primitives are checked", checks.len());
    program.roots.push(FunctionId(program.functions.len() as u32));
    program.functions.push(function("main", 0, checks));
    program
}

fn check(toolchain: Option<Toolchain>, flags: &str) {
    let options = Options { toolchain, flags: flags.split(' ').map(String::from).collect(), ..Options::default() };
    let providers = [Provider { module: "test".into(), source: PROVIDER.into() }];
    let executable = compile(&program(), &providers, &options, env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap();
    let output = Command::new(executable).output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && report.ends_with(" 0 live\n"), "{report}");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
}

#[test]
fn with_the_default_compiler() {
    check(None, "-DHEFF_CHECKED");
}

#[test]
fn with_the_system_compiler_and_sanitizers() {
    check(Toolchain::named("cc"), "-DHEFF_CHECKED -fsanitize=address,undefined -fno-sanitize-recover=all");
}

#[test]
fn in_node() {
    let mut code = program();
    let main = code.functions.pop().unwrap();
    let link = |rest, check: &Step| constant(&mut code, cell([vec![rest], check.operands.clone()].concat()));
    let checks = main.steps().fold(Atom::Literal(Literal::Erased), link);
    code.functions.push(function("checks", 0, vec![(Operation::Primitive(Simple::Keep.into()), vec![checks])]));
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("checks.mjs");
    let sources = heff_workspace::Workspace::around(directory.path()).unwrap().load(&[]).unwrap();
    let script = heff_elab::Program::with(&sources, |checked| {
        let export = heff_backend_js::Export { name: "checks".into(), ty: heff_elab::Type::Other, runs: false };
        heff_backend_js::module(
            heff_backend_js::Input { checked, code: &code, effects: &[], providers: &[] },
            &[export],
        )
    });
    std::fs::write(&file, script.unwrap().text(b"") + SCRIPT).unwrap();
    let output = Command::new("node").arg(file).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), "done\n");
}
