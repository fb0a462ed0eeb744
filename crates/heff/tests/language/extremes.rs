//! Sources that are very long, deep or wide, or whose types are exponential. Each holds, or is refused with a place.

use libtest_mimic::Trial;

use crate::engine::Native;
use crate::{Outcome, accepted, refused};

pub fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Nine pigeons do not fit in eight holes, but no short search shows that these rows cover everything.
fn pigeonhole() -> String {
    let (pigeons, holes) = (9, 8);
    let row = |tag: &str, set: &dyn Fn(usize, usize) -> bool| {
        let cell = |at| if set(at / holes, at % holes) { tag } else { "_" }.into();
        format!("f {} = 0", joined(pigeons * holes, " ", cell))
    };
    let mut rows: Vec<_> = (0..pigeons).map(|own| row("False", &|pigeon, _| pigeon == own)).collect();
    for (own, other) in (0..pigeons).flat_map(|own| (0..own).map(move |other| (own, other))) {
        rows.extend(
            (0..holes).map(|shared| row("True", &|pigeon, hole| hole == shared && [own, other].contains(&pigeon))),
        );
    }
    rows[0] += " -- expect: E0319";
    format!("f : {}Int\n{}", "Bool -> ".repeat(pigeons * holes), rows.join("\n"))
}

/// Functions that are too large for one piece of C: a loop round a wide match, and a long recursive block.
fn vast_functions() -> String {
    let arms = joined(700, "", |n| format!("      {n} -> xs := Array.set xs {} (mix i {n})\n", n % 3));
    let steps = joined(500, "", |n| format!("  if total % 7 == {} then total := mix total {n}\n", n % 7));
    format!(
        "import array as Array\nimport bench as Bench\n
mix : Int -> Int -> Int
mix a b = if b < 2 then a + b else mix (a + 1) (b / 2)

wide : Int -> List Int
wide n = run do
  let mut xs = Array.replicate 3 0
  for i in range 0 n do
    case i of
{arms}      _ -> xs := Array.push xs i
  Array.toList xs

long : Int -> Int
long n = run do
  let mut total = if n == 0 then 0 else long (n - 1)
{steps}  total

-- >>> (wide (Bench.keep 701), long (Bench.keep 2))
-- ([709, 707, 708, 700, 701], 6695)"
    )
}

pub fn trials() -> Vec<Trial> {
    let function = |body: String, at_one: usize| format!("f : Int -> Int\nf x = {body}\n\n-- >>> f 1\n-- {at_one}");
    let pairs = joined(40, " ", |level| format!("let x{} = (x{level}, x{level}) in", level + 1));
    let cases = [
        ("long_list", function(format!("List.sum [{}]", joined(20_000, ", ", |_| "x".into())), 20_000)),
        ("long_chain", function(joined(5_000, " + ", |_| "x".into()), 5_000)),
        (
            "long_block",
            function(format!("run do\n  let mut n = x\n{}  n", "  if n > 0 then n := n + 1\n".repeat(1_000)), 1_001),
        ),
        ("deep_nesting", function(format!("{}x{}", "id (".repeat(2_000), ")".repeat(2_000)), 1)),
        ("exponential_type", function(format!("let x0 = x in {pairs} {}x40{}", "fst (".repeat(40), ")".repeat(40)), 1)),
        (
            "many_tags",
            format!(
                "data T = {} deriving (Equality, Order)\n\n-- >>> T7 1 < T999 0\n-- True",
                joined(1_000, " | ", |n| format!("T{n} Int"))
            ),
        ),
        ("too_long", format!("f : Int -> Int\nf x = {} -- expect: E0312", joined(60_000, " + ", |_| "x".into()))),
        ("too_intricate", pigeonhole()),
    ];
    let checked = cases.map(|(name, source)| Trial::test(format!("extremes::{name}"), move || holds(&source)));
    let compiled =
        accepted::on_engines("extremes::vast", &[Native::Development], |check| in_file(&vast_functions(), check));
    checked.into_iter().chain(compiled).collect()
}

pub fn holds(source: &str) -> Outcome {
    in_file(source, if source.contains("-- expect: ") { &refused::has_expected_codes } else { &accepted::interpreted })
}

fn in_file(source: &str, check: accepted::Check) -> Outcome {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("extreme.hf");
    std::fs::write(&path, format!("module extreme\n\n{source}\n"))?;
    check(&path)
}
