//! Compiled programs as processes, `heff compile --backend=c`, and what stops a native build.

use std::process::Stdio;

use crate::sandbox::{HEFF, Sandbox};

fn with_program(imports: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.hf", &format!("module app\n\nimport co\nimport std.io\n{imports}\n{rest}\n"));
    sandbox
}

const COUNTING: &str = "main : Co stdio Unit\nmain = do\n  for n in range 1 100_000 do\n    print (show n)";

const LIMITED: &str = "main : Co (stdio <+> fuel) Unit\nmain = do
  print (debug (<- limited 10 (later (\\_ -> List.length (List.range 1 1000)))))
  print (debug (<- limited 2 (replicateM 3 (print \"turn\"))))";

#[test]
fn c_files_compile_by_themselves() {
    let sandbox = with_program("import std.fuel", LIMITED);
    sandbox.run(".", "heff compile app.hf app.c --backend=c");
    sandbox.write("out/mine.txt", "kept");
    sandbox.write(
        "out/old.c",
        sandbox.read("app.c").lines().next().map(|banner| format!("{banner}\n#error")).unwrap().as_str(),
    );
    sandbox.run(".", "heff compile app.hf out/ -b c --release");
    assert_eq!(sandbox.read("out/mine.txt"), "kept");
    for files in ["app.c", "out/*.c"] {
        let script = format!("cc -O2 -pthread {files} -lm -o app && ./app");
        let output = sandbox.command(".", "sh").args(["-c", &script]).output().unwrap();
        assert!(output.stdout.starts_with(b"Nothing\n"), "{files}: {output:?}");
    }
    sandbox.fails(".", "heff compile app.hf missing/app.c -b c", "missing");
    sandbox.fails(".", "heff compile app.hf app.c -b c --name other", "has no `other`");
}

#[test]
fn without_fuel_only_operations_count() {
    let output = with_program("import std.fuel", LIMITED).output(".", "heff run app.hf --no-fuel");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "Just (1000)\nturn\nturn\nNothing\n");
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("W0390").count(), 2);
}

#[test]
fn fuel_changes_nothing_in_a_program_with_no_limit() {
    let sandbox = with_program("", COUNTING);
    sandbox.run(".", "heff compile app.hf with.c -b c --fuel");
    sandbox.run(".", "heff compile app.hf without.c -b c --no-fuel");
    assert!(sandbox.read("with.c").contains("int main(") && sandbox.read("with.c") == sandbox.read("without.c"));
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let sandbox = with_program("", COUNTING);
    let run = || {
        let mut command = sandbox.command(".", HEFF);
        command.args(["run", "app.hf"]).stderr(Stdio::piped());
        command
    };
    let full = run().stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(full.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&full.stderr).contains("No space left"));

    let mut child = run().stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let closed = child.wait_with_output().unwrap();
    assert_eq!((closed.status.code(), &closed.stderr[..]), (Some(1), &b""[..]));
}

#[test]
fn a_missing_compiler_is_explained() {
    let sandbox = with_program("", COUNTING);
    let said = |name: &str, value: &str| {
        let output = sandbox.command(".", HEFF).args(["run", "app.hf"]).env_remove("HEFF_CC").env(name, value).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(said("PATH", "").contains("pip install ziglang"));
    assert!(said("HEFF_CC", "no-such-cc").contains("HEFF_CC is `no-such-cc`"));
}

#[test]
fn a_wrong_description_stops_the_build() {
    let cases = [
        ("\"abs\" [C.double] (C.gives C.int)", "argument 1 is described as Double"),
        ("\"abs\" [] (C.gives C.int)", "it has 0 arguments"),
        ("\"abs\" [C.int] (C.givesOrErrno C.int)", "Either Errno"),
        ("\"abs\" [C.long] (C.gives C.int)", "disagrees with the prototype of abs"),
        ("\"abs(0); x\" [C.int] (C.gives C.int)", "is not a name in C"),
    ];
    for (function, complaint) in cases {
        let program = format!(
            "data LibcF (m : Type -> Type) x = Abs Int (Int -> x) deriving (Effect)
described : C.Described
described = C.describe [\"<stdlib.h>\"] [C.operation \"Abs\" (C.fun {function})]
main : Co libc Int
main = op (Abs 1 id) val"
        );
        with_program("import ffi as C", &program).fails(".", "heff run app.hf", complaint);
    }
    let links = format!("links : C.Links\nlinks = {{ libs = [\"-o\"] }}\n{COUNTING}");
    with_program("import ffi as C", &links).fails(".", "heff run app.hf", "not the name of a library");
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    for (app, backend) in [("sprig/app/sprig", "c"), ("sprig/app/playground", "page")] {
        let [one, two, many] = ["1", "2", "7"].map(|threads| {
            let mut heff = sandbox.command(".", env!("CARGO_BIN_EXE_heff"));
            heff.arg("compile").arg(examples.join(app).join("main.hf")).args(["out", "-b", backend]);
            assert!(heff.env("RAYON_NUM_THREADS", threads).status().unwrap().success());
            sandbox.read("out")
        });
        assert!(one.len() > 100_000 && one == two && one == many, "{app} differs");
    }
}
