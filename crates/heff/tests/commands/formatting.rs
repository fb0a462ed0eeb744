//! `heff fmt`, apart from the layouts themselves.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::sandbox::{HEFF, REPOSITORY, Sandbox};

#[test]
fn check_lists_what_would_change_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("code/tidy.hf", "x = 1\n");
    sandbox.write("code/deep/untidy.hf", "x  =  1\n");
    let output = sandbox.output(".", "heff fmt code --ch");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"code/deep/untidy.hf\n"[..]));
    assert_eq!(sandbox.read("code/deep/untidy.hf"), "x  =  1\n");
}

#[test]
fn a_file_keeps_its_permissions_and_its_links() {
    let sandbox = Sandbox::new();
    sandbox.write("real.txt", "x  =  1");
    fs::set_permissions(sandbox.path("real.txt"), Permissions::from_mode(0o640)).unwrap();
    symlink("real.txt", sandbox.path("link.hf")).unwrap();
    sandbox.run(".", "heff fmt link.hf");
    assert!(sandbox.path("link.hf").is_symlink());
    assert_eq!(sandbox.read("real.txt"), "x = 1\n");
    assert_eq!(fs::metadata(sandbox.path("real.txt")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_bad_file_is_left_alone_and_the_others_are_formatted() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.hf", "x  =  (1");
    sandbox.write("good.hf", "x  =  1");
    sandbox.fails(".", "heff fmt bad.hf", "error[E0150]");
    sandbox.fails(".", "heff fmt missing.hf good.hf", "cannot read missing.hf");
    assert_eq!([sandbox.read("bad.hf"), sandbox.read("good.hf")], ["x  =  (1", "x = 1\n"]);
}

#[test]
fn the_filter_knows_the_fixities_of_imports() {
    let sandbox = Sandbox::new();
    sandbox.write("ops.hf", "module ops\ninfixl <|> below ==\n");
    sandbox.write("input", "import ops\nx = a == b <|>\n c + d <|> e");
    let input = File::open(sandbox.path("input")).unwrap();
    let output = sandbox.command(".", HEFF).args(["fmt", "-"]).stdin(input).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "import ops\nx =\n  a == b\n    <|> c + d\n    <|> e\n");
}

#[test]
fn the_library_and_the_examples_are_formatted() {
    Sandbox::new().run(REPOSITORY, "heff fmt --check lib examples");
}
