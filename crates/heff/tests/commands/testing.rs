//! `heff test`, `heff promote` and `heff doc`, and the library's own tests.

use std::path::Path;

use crate::sandbox::{HEFF, REPOSITORY, Sandbox};

/// The exit code and the report of `heff test` in a directory of the repository.
fn test_in(directory: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(".", HEFF);
    let output =
        command.current_dir(Path::new(REPOSITORY).join(directory)).arg("test").args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

#[test]
fn the_library_passes_its_doc_tests_and_its_properties() {
    let (code, report) = test_in(".", &["lib", "tests/library"]);
    assert_eq!(code, Some(0), "{report}");
}

#[test]
fn the_properties_of_the_library_hold_when_compiled() {
    let sandbox = Sandbox::new();
    let output = sandbox
        .command(".", HEFF)
        .arg("run")
        .arg(Path::new(REPOSITORY).join("tests/library/compiled.hf"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()), "all passed\n");
}

/// Each `tests/reports/NAME.hf` has its report in `NAME.out`.
#[test]
fn reports_are_as_recorded() {
    for file in heff_workspace::source_files(&Path::new(REPOSITORY).join("tests/reports")).unwrap() {
        let expected = std::fs::read_to_string(file.with_extension("out")).unwrap();
        let (code, report) = test_in("tests/reports", &[file.file_name().unwrap().to_str().unwrap()]);
        assert_eq!(report, expected);
        assert_eq!(code, Some(expected.contains("FAIL").into()));
    }
}

#[test]
fn a_pattern_selects_by_levels() {
    let names = |file, pattern| {
        let report = test_in("tests/reports", &[file, "--run", pattern]).1;
        let tests = report.lines().filter_map(|line| line.split("  ").find(|name| name.starts_with("all")));
        (tests.collect::<Vec<_>>().join(", "), report.lines().last().unwrap().split(',').next().unwrap().to_owned())
    };
    assert_eq!(names("failures.hf", "/^s/ing$").0, "all / shrunk / crashing, all / skipped");
    assert_eq!(names("processes.hf", "a/parent/pan").0, "all / parent, all / parent / panics");
    assert_eq!(names("examples.hf", "^doub").1, "2/3 expectations hold");
    assert_eq!(test_in("tests/reports", &["examples.hf", "-r", "a/("]).0, Some(2));
}

#[test]
fn the_seed_decides_what_is_drawn() {
    let sandbox = Sandbox::new();
    let body = "property \"p\" (bind (forAll (G.uniform 0 999999)) (\\n -> skip (show n)))";
    sandbox.write("a.hf", &format!("module a\nimport check\nimport co\nimport generator as G\nt : Test\nt = {body}\n"));
    let reports = ["", " --seed 2026", " -s 1"].map(|flag| sandbox.run(".", &format!("heff test a.hf{flag}")));
    assert_eq!(reports[0], reports[1]);
    assert_ne!(reports[0], reports[2]);
}

#[test]
fn golden_texts_are_written_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.hf", "module a\nimport check\nt : Test\nt = unit \"u\" (golden \"out.txt\" \"one\\ntwo\\n\")\n");
    let failure = |words: &str| {
        let report = String::from_utf8(sandbox.output(".", "heff test a.hf").stdout).unwrap();
        assert!(report.contains("0/1 tests") && report.contains(words), "{report}");
    };
    failure("no such golden file");
    sandbox.run(".", "heff test a.hf --update");
    assert_eq!(sandbox.read("a.golden/out.txt"), "one\ntwo\n");
    sandbox.write("a.golden/out.txt", "one\r\ntwo\r\n");
    sandbox.run(".", "heff test a.hf");
    sandbox.write("a.golden/out.txt", "one\n2\n");
    failure("a.golden/out.txt:2");
    sandbox.replace("a.hf", "out.txt", "../escape");
    assert_eq!(sandbox.output(".", "heff test a.hf -u").status.code(), Some(1));
    assert!(!sandbox.path("escape").exists());
}

#[test]
fn a_file_is_not_tested_if_what_it_imports_has_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("a.hf", "module a\nimport b\n-- >>> x\n-- 1\n");
    sandbox.write("b.hf", "module b\nx : Int\nx = True\n");
    sandbox.fails(".", "heff test a.hf", "b.hf:3:5");
}

#[test]
fn promote_changes_only_expectations() {
    let file = |first: &str, second: &str| {
        format!(
            "\u{feff}module a\r\n\r\n-- | >>> x  +  1\r\n{first}\r\n-- |\r\n-- | Prose.\r\nx : Int\r\nx =  1\r\n-- >>> [x]{second}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.hf", &file("-- | (0,\r\n-- |  0)", ""));
    sandbox.run(".", "heff promote a.hf");
    assert_eq!(sandbox.read("a.hf"), file("-- | 2", "\r\n-- [1]"));

    let broken = file("-- | 0", "").replace("=  1", "= y");
    sandbox.write("a.hf", &broken);
    sandbox.fails(".", "heff promote a.hf", "E0308");
    assert_eq!(sandbox.read("a.hf"), broken);
}

#[test]
fn doc_writes_pages_and_an_index() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "package.hf",
        "import manifest\npackage : Package\npackage = { module = \"x.org/shop\", heff = \"0.1.0\" }\n",
    );
    sandbox.write(
        "src/shop/cart.hf",
        "-- Carts, as in `a. b`. And more.\nmodule shop.cart (Cart, (<*))\n\n-- | A cart.\ndata Cart = Cart Int\n\n\
         hidden : Int\nhidden = 1\n\n-- | Adds.\n-- | >>> 1 <* 2\n-- | 3\n(<*) : Int\n     -> Int -> Int\n(<*) = (+)\n",
    );
    sandbox.write("src/shop/broken.hf", "module shop.broken\nx : Int\nx = y\n");
    sandbox.fails(".", "heff doc --out api", "E0308");
    assert_eq!(
        sandbox.read("api/shop/cart.md"),
        "# shop.cart\n\nCarts, as in `a. b`. And more.\n\n## Cart {#Cart}\n\n```heff\ndata Cart\n```\n\nA cart.\n\n\
         ## (\\<\\*) {#op-lt-star}\n\n```heff\n(<*) : Int -> Int -> Int\n```\n\nAdds.\n\n```heff\n>>> 1 <* 2\n3\n```\n"
    );
    assert_eq!(sandbox.read("api/index.md"), "# Modules\n\n- [shop.cart](shop/cart.md): Carts, as in `a. b`.\n");
    assert_eq!(sandbox.run(".", "heff doc src/shop/cart.hf"), sandbox.read("api/shop/cart.md"));
}
