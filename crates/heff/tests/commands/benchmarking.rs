//! `heff bench`

use crate::sandbox::Sandbox;

const SOURCE: &str = r#"module speed

import bench as Bench
import check as Check
import co

lists : Bench.Bench
lists = Bench.group "make list" (List.map sized [1, 10])
  where
  sized : Int -> Bench.Bench
  sized size = Bench.bench (show size) (\n -> Bench.times n (List.replicate size))

failing, crashing, skipped, last : Bench.Bench
failing = Bench.bench "failing" (\_ -> Check.assert "not so" False)
crashing = Bench.bench "crashing" (\_ -> panic "gone")
skipped = Bench.bench "skipped" (\_ -> Check.skip "not here")
last = Bench.bench "last" (\n -> Bench.times n (+ 1))
"#;

#[test]
fn results_are_in_the_format_of_go_and_a_failure_stops_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("speed.hf", SOURCE);
    let output = sandbox.output(".", "heff bench speed.hf --time 1000x");
    let without_time = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        if words.contains(&"ns/op") { [&words[..2], &words[4..]].concat().join(" ") } else { words.join(" ") }
    };
    let lines: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().map(without_time).collect();
    let expected = [
        "pkg: speed.hf",
        "BenchmarkMake_list/1 1000 24 B/op 1 allocs/op",
        "BenchmarkMake_list/10 1000 240 B/op 10 allocs/op",
        "--- FAIL: BenchmarkFailing",
        "not so",
        "--- FAIL: BenchmarkCrashing",
        "its process ended (exit status: 1)",
        "--- SKIP: BenchmarkSkipped",
        "not here",
        "BenchmarkLast 1000 0 B/op 0 allocs/op",
    ];
    assert_eq!((lines, output.status.code()), (expected.map(String::from).into(), Some(1)));

    let json = sandbox.run(".", "heff bench speed.hf --run list/^10 --count 2 --time 5ms --json");
    let results: Vec<serde_json::Value> = json.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(results.iter().map(|result| result["allocsPerOp"].as_u64()).collect::<Vec<_>>(), [Some(10); 2]);
    assert!(results[0]["count"].as_f64().unwrap() * results[0]["nsPerOp"].as_f64().unwrap() >= 4.99e6);

    sandbox.fails(".", "heff bench speed.hf --run nothing", "no benchmark ran");
    assert_eq!(sandbox.output(".", "heff bench speed.hf --run (").status.code(), Some(2));
}
