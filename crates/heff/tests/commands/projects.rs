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
