//! Sources on which a naive checker's time or memory grows faster than their text, or its stack overflows.

use libtest_mimic::Trial;

use crate::extremes::{holds, joined};

/// Aliases `NAME1` to `NAME40`, each a pair of the one before.
fn doubling(name: &str) -> String {
    format!("type {name}0 = Int\n{}\n", joined(40, "\n", |n| format!("type {name}{} = ({name}{n}, {name}{n})", n + 1)))
}

pub fn trials() -> Vec<Trial> {
    let pairs = |name| joined(40, " ", |n| format!("let {name}{} = ({name}{n}, {name}{n}) in", n + 1));
    let nested = |inner| format!("{}{inner}{}", "Many (".repeat(40), ")".repeat(40));
    let table = joined(7_000, "\n", |n| format!("f (Just {}, {}) = {n}", n / 50, n % 50));
    let too_long = |text: String| format!("f : List Int -> Int\nf {text} -- expect: E0312");
    let many = |item: &str| joined(60_000, ", ", |_| item.into());
    let cases = [
        (
            "equal_aliases",
            format!("import check\n{}{}f : A40 -> B40\nf x = x\n\n-- >>> 1\n-- 1", doubling("A"), doubling("B")),
        ),
        (
            "equal_shared_types",
            format!(
                "f : Int -> Int -> Int\nf x0 y0 = {} {} List.length [x40, y40]\n\n-- >>> f 1 1\n-- 2",
                pairs("x"),
                pairs("y")
            ),
        ),
        (
            "nested_aliases",
            format!("type Many a = List a\nf : {} -> {}\nf x = x -- expect: E0311", nested("Int"), nested("Bool")),
        ),
        ("endless_instances", format!("{}f : A30 -> Bool -- expect: E0313\nf x = x == x", doubling("A"))),
        (
            "endless_type",
            format!(
                "type T0 a = List a\n{}\nf : T40 Int -> T40 Bool -- expect: E0313\nf x = x",
                joined(40, "\n", |n| format!("type T{} a = T{n} (T{n} a)", n + 1))
            ),
        ),
        (
            "table_of_pairs",
            format!(
                "f : (Maybe Int, Int) -> Int\nf (_, 50) = 0\n{table}\nf (Just 7, 7) = 0 -- expect: W0359\n\
                 f (Just 999, 50) = 0 -- expect: W0359\nf (Just 999, 7) = 0\nf _ = 0"
            ),
        ),
        (
            "many_locals",
            format!(
                "f : Int -> Int\nf x = run do\n  let mut n = x\n{}\n  if x > 0 then n := n + y0 + y99\n  n\n\n-- >>> f 1\n-- 102",
                joined(100, "\n", |n| format!("  let y{n} = x + {n}"))
            ),
        ),
        (
            "distant_repeat",
            format!(
                "f : List Int -> Int\nf [{}, x0] = 0 -- expect: E0153\nf _ = 0",
                joined(100, ", ", |n| format!("x{n}"))
            ),
        ),
        (
            "many_lambdas",
            format!("f : Int\nf = List.length [{}]\n\n-- >>> 1\n-- 1", joined(50_000, ", ", |_| "\\a -> a + 1".into())),
        ),
        ("long_pattern", too_long(format!("[{}] = 0", many("1")))),
        ("wide_tuple", too_long(format!("x = snd ({})", many("x")))),
        ("too_many_tags", format!("data T = {} -- expect: E0312", joined(30_001, " | ", |n| format!("T{n}")))),
        ("too_many_fields", format!("data T = T{} -- expect: E0312", " Int".repeat(30_001))),
        (
            "too_wide_record",
            format!("type T = {{ {} : Int }} -- expect: E0312", joined(30_001, ", ", |n| format!("a{n}"))),
        ),
        (
            "nested_parameters",
            format!(
                "f : {0} -> {0} -> Int\nf = \\{1} -> \\{1} -> 0 -- expect: E0312",
                format_args!("({} : Int)", "_ ".repeat(16_000)),
                "_ ".repeat(16_000)
            ),
        ),
        ("many_guards", too_long(format!("x {}", "| False = 0 ".repeat(60_000)))),
        ("many_parameters", format!("f : Int\nf {} = 0 -- expect: E0150", "_ ".repeat(30_000))),
        ("many_fixities", format!("{} -- expect: E0150", joined(257, "\n", |n| format!("infixl `f{n}` above +")))),
    ];
    cases.map(|(name, source)| Trial::test(format!("growth::{name}"), move || holds(&source))).into()
}
