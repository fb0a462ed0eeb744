//! `heff init`, manifests, and the commands that only describe heff.

use crate::sandbox::Sandbox;

#[test]
fn a_new_project_checks_passes_its_tests_and_is_formatted() {
    let sandbox = Sandbox::new();
    sandbox.run(".", "heff init shop");
    sandbox.run("shop/src", "heff check");
    assert!(sandbox.run("shop", "heff test").contains("1/1 expectations hold, 1/1 tests hold"));
    sandbox.run("shop", "heff fmt --check .");
}

#[test]
fn init_writes_nothing_over_a_file_or_under_a_bad_name() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/test/greeting.hf", "mine");
    sandbox.fails("shop", "heff init", "test/greeting.hf already exists");
    sandbox.fails(".", "heff init My-Shop", "`my_shop`");
    assert!(!sandbox.path("shop/package.hf").exists() && !sandbox.path("My-Shop").exists());
}

#[test]
fn a_manifest_is_data() {
    for (old, new, words) in [
        ("\"example.org/shop\"", "\"example.org/\" ^ \"shop\"", "nothing in it runs"),
        ("org/shop", "org/heff", "E0347"),
        ("0.1.0", "99.0.0", "needs heff 99.0.0"),
        (", heff", ", hef", "E0303"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(".", "heff init shop");
        sandbox.replace("shop/package.hf", old, new);
        sandbox.fails("shop", "heff check package.hf", words);
        sandbox.fails("shop", "heff test", words);
    }
}

#[test]
fn without_a_terminal_there_is_help_or_a_usage_error() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(".", "heff"), sandbox.run(".", "heff help"));
    assert!(sandbox.run(".", "heff help fmt").contains("-c, --check"));
    assert_eq!(sandbox.run(".", "heff version"), concat!("heff ", env!("CARGO_PKG_VERSION"), "\n"));
    sandbox.fails(".", "heff fmt", "Usage: heff fmt");
    sandbox.fails(".", "heff help nothing", "no command `nothing`");
    assert_eq!(sandbox.output(".", "heff test -wu").status.code(), Some(2));
}

#[test]
fn check_takes_a_directory_and_flags_may_come_before_the_command() {
    let sandbox = Sandbox::new();
    sandbox.run(".", "heff init shop");
    sandbox.write("zoo/tidy.hf", "module tidy\n");
    assert_eq!(sandbox.run(".", "heff check ."), "");
    sandbox.replace("shop/src/shop/greeting.hf", "^ name", "^ nmae");
    sandbox.fails(".", "heff check .", "there is no variable `nmae`");
    assert!(sandbox.output(".", "heff --json check shop").stdout.starts_with(b"{"));
    assert_eq!(sandbox.output(".", "heff -r absent test zoo").stderr, b"heff: no test matches `absent`\n");
    sandbox.fails("shop", "heff get money", "give the package's whole path");
}

#[test]
fn only_a_source_that_is_a_broken_link_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.run(".", "heff init shop");
    sandbox.run("shop/src/shop", "ln -s kim@host.123 .#greeting.hf");
    sandbox.run("shop/src/shop", "ln -s .. above");
    sandbox.run("shop", "heff check");
    sandbox.run("shop/src/shop", "ln -s nowhere lost.hf");
    sandbox.fails("shop", "heff check", "lost.hf");
}

#[test]
fn a_pipe_is_written_to_and_stays_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.run(".", "heff init shop");
    sandbox.run(".", "mkfifo pipe");
    let pipe = sandbox.path("pipe");
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    sandbox.run(".", "heff compile shop/app/shop/main.hf pipe --backend=c");
    assert!(!sandbox.path("pipe").is_file());
    assert!(reader.join().unwrap().contains("Hello"));
}

#[test]
fn every_one_of_many_open_imports_is_searched() {
    let sandbox = Sandbox::new();
    (0..70).for_each(|n| {
        sandbox.write(&format!("m{n}.hf"), &format!("module m{n}\nv{n}, all : Int\nv{n} = {n}\nall = 0\n"))
    });
    let imports: String = (0..70).map(|n| format!("import m{n}\n")).collect();
    sandbox.write("sum.hf", &format!("module sum\n{imports}-- >>> id v1 + v69\n-- 70\n"));
    assert!(sandbox.run(".", "heff test sum.hf").contains("1/1 expectations hold"));
    sandbox.replace("sum.hf", "v1 +", "all +");
    sandbox.fails(".", "heff check sum.hf", "`all` is in both `m0` and `m1`");
}
