//! `heff build`, `install` and `dev`, and the cache behind them.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use walkdir::WalkDir;

use crate::sandbox::{HEFF, Sandbox, eventually};

const GREETING: &str = "shop/src/shop/greeting.hf";

impl Sandbox {
    fn with_shop() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.run(".", "heff init shop");
        sandbox
    }

    fn printed_by(&self, program: &str) -> String {
        String::from_utf8(self.command(".", self.path(program)).output().unwrap().stdout).unwrap()
    }

    #[track_caller]
    fn builds(&self, greeting: &str) {
        assert_eq!(self.run("shop", "heff build"), "built .heff/bin/shop\n");
        assert_eq!(self.printed_by("shop/.heff/bin/shop"), format!("{greeting}, world!\n"));
    }

    /// A C compiler that runs a line of shell first.
    fn compiler(&self, line: &str) {
        self.write("cc.txt", &format!("#!/bin/sh\n{line}\nexec cc \"$@\"\n"));
        self.run(".", "install -m 755 cc.txt wrapped-cc");
    }
}

#[test]
fn build_checks_modules_that_no_app_imports_and_keeps_the_old_program() {
    let sandbox = Sandbox::with_shop();
    sandbox.builds("Hello");
    sandbox.replace(GREETING, "Hello", "Howdy");
    sandbox.write("shop/src/shop/unused.hf", "module shop.unused\nx : Int\nx = \"\"\n");
    sandbox.fails("shop", "heff build", "error[E0311]");
    assert_eq!(sandbox.printed_by("shop/.heff/bin/shop"), "Hello, world!\n");
}

#[test]
fn a_warning_is_printed_once() {
    let sandbox = Sandbox::with_shop();
    sandbox.write(GREETING, &(sandbox.read(GREETING) + "greeting _ = \"\"\n"));
    assert_eq!(String::from_utf8_lossy(&sandbox.output("shop", "heff build").stderr).matches("W0359").count(), 1);
}

#[test]
fn install_follows_build_hf() {
    let sandbox = Sandbox::with_shop();
    sandbox.replace("shop/app/shop/main.hf", "main :", "other : Co stdio Unit\nother = print \"other\"\nmain :");
    sandbox.replace("shop/app/shop/build.hf", "= C", "= C, run = \"other\", ships = [\"data\", \"./docs/a.txt\"]");
    sandbox.write("shop/data/deep/é.txt", "deep");
    sandbox.fails(".", "heff install shop", "docs/a.txt");
    sandbox.write("shop/docs/a.txt", "a");
    sandbox.run(".", "env HEFF_HOME=elsewhere heff install shop");
    assert_eq!(sandbox.printed_by("elsewhere/bin/shop"), "other\n");
    assert_eq!(
        ["data/deep/é.txt", "docs/a.txt"].map(|file| sandbox.read(&format!("elsewhere/bin/{file}"))),
        ["deep", "a"]
    );
    sandbox.replace("shop/app/shop/build.hf", "data", "../data");
    sandbox.fails(".", "heff install shop", "inside the project");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let sandbox = Sandbox::with_shop();
    sandbox.builds("Hello");
    let modified = fs::metadata(sandbox.path(GREETING)).unwrap().modified().unwrap();
    sandbox.replace(GREETING, "Hello", "Howdy");
    File::open(sandbox.path(GREETING)).unwrap().set_modified(modified).unwrap();
    sandbox.builds("Howdy");
}

#[test]
fn a_module_restored_after_its_import_changed_is_built_again() {
    let sandbox = Sandbox::with_shop();
    sandbox.write("shop/src/shop/word.hf", "module shop.word\nword : String\nword = \"Hello\"\n");
    let greeting =
        "module shop.greeting\nimport shop.word\ngreeting : String -> String\ngreeting x = word ^ \", world!\"\n";
    sandbox.write(GREETING, greeting);
    sandbox.builds("Hello");
    fs::rename(sandbox.path(GREETING), sandbox.path("aside")).unwrap();
    sandbox.replace("shop/src/shop/word.hf", "Hello", "Howdy");
    sandbox.fails("shop", "heff build", "no module `shop.greeting`");
    fs::rename(sandbox.path("aside"), sandbox.path(GREETING)).unwrap();
    sandbox.builds("Howdy");
}

#[test]
fn a_truncated_cache_file_is_made_again() {
    let sandbox = Sandbox::with_shop();
    sandbox.builds("Hello");
    // More is damaged each time, so that each layer of the cache is reached.
    for damaged in [&["programs"][..], &["programs", "objects"], &["programs", "objects", "builds"]] {
        let entries = damaged.iter().flat_map(|name| WalkDir::new(sandbox.path("shop/.heff/cache").join(name)));
        for entry in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let file = File::options().write(true).open(entry.path()).unwrap();
            file.set_len(file.metadata().unwrap().len() / 2).unwrap();
        }
        sandbox.builds("Hello");
    }
}

#[test]
fn a_new_compiler_or_a_new_heff_builds_again() {
    let sandbox = Sandbox::with_shop();
    let build = |heff: &str| {
        let mut command = sandbox.command("shop", sandbox.path(heff));
        assert!(command.arg("build").env("HEFF_CC", sandbox.path("wrapped-cc")).output().unwrap().status.success());
        fs::read_dir(sandbox.path("shop/.heff/cache/builds")).unwrap().count()
    };
    sandbox.compiler("");
    let builds = build(HEFF);
    sandbox.command(".", "cp").args([HEFF, "newer-heff"]).status().unwrap();
    assert!(build("newer-heff") > builds);
    sandbox.compiler("echo \"$@\" >> ~/compiled");
    build("newer-heff");
    assert!(sandbox.read("compiled").contains("shop/.heff/cache/objects"));
}

#[test]
fn a_killed_build_leaves_nothing_that_the_next_would_trust() {
    let sandbox = Sandbox::with_shop();
    // It leaves half of the file that it is asked for, and hangs.
    sandbox.write("hang", "");
    sandbox.compiler("for last; do :; done; case $last in */objects/*) [ ! -e ~/hang ] || { echo half | tee \"$last\" > ~/hang; sleep 60; } esac");
    let build = || {
        let mut command = sandbox.command("shop", HEFF);
        command
            .arg("build")
            .env("HEFF_CC", sandbox.path("wrapped-cc"))
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap()
    };
    let mut killed = build();
    eventually(|| sandbox.read("hang"), |text| text == "half\n");
    kill_process_group(Pid::from_child(&killed), Signal::KILL).unwrap();
    killed.wait().unwrap();
    fs::remove_file(sandbox.path("hang")).unwrap();
    assert!(build().wait().unwrap().success());
    assert_eq!(sandbox.printed_by("shop/.heff/bin/shop"), "Hello, world!\n");
}

#[test]
fn builds_at_once_all_succeed() {
    let sandbox = Sandbox::with_shop();
    let builds = [(); 3].map(|()| sandbox.command("shop", HEFF).arg("build").stdout(Stdio::null()).spawn().unwrap());
    assert!(builds.map(|mut build| build.wait().unwrap().success()) == [true; 3]);
    assert_eq!(sandbox.printed_by("shop/.heff/bin/shop"), "Hello, world!\n");
}

#[test]
fn dev_restarts_after_a_good_build_only_and_leaves_no_child() {
    let sandbox = Sandbox::with_shop();
    // The program waits on a shell, which writes down the greeting and its own process.
    let main = "module app.shop.main\nimport co\nimport std.process as Process\n\
                import shop.greeting\n\
                main : Co Process.process Unit\n\
                main = do\n  let text = greeting \"world\"\n  \
                _ <- Process.run { command = \"sh\", args = [\"-c\", \"echo $0 >> ~/log; echo $$ >> ~/shells; exec sleep 100\", text] }\n  \
                pure ()\n";
    sandbox.write("shop/app/shop/main.hf", main);
    let log = File::options().create(true).append(true).open(sandbox.path("log")).unwrap();
    let mut dev = sandbox.command("shop", HEFF);
    let mut dev = dev.arg("dev").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let shell = |count: usize| {
        let shells = eventually(|| sandbox.read("shells"), |shells| shells.matches('\n').count() == count);
        shells.lines().last().unwrap().to_owned()
    };
    let is_running = |shell: &str| sandbox.output(".", &format!("ps -o stat= -p {shell}")).stdout.starts_with(b"S");
    let save = |old: &str, new: &str| {
        sandbox.write("draft", &sandbox.read(GREETING).replace(old, new));
        fs::rename(sandbox.path("draft"), sandbox.path(GREETING)).unwrap();
    };

    let first = shell(1);
    save("name ^", "name + ^");
    eventually(|| sandbox.read("log"), |log| log.contains("what was running goes on"));
    assert!(is_running(&first));
    save("name + ^", "\"again\" ^");
    let second = shell(2);
    assert!(!is_running(&first) && sandbox.read("log").contains("Hello, again!"));
    kill_process(Pid::from_child(&dev), Signal::INT).unwrap();
    assert_eq!(dev.wait().unwrap().code(), Some(130));
    assert!(!is_running(&second));
}

#[test]
fn another_target_is_built_through_zig_and_only_so() {
    let sandbox = Sandbox::with_shop();
    sandbox.fails("shop", "env HEFF_CC=cc heff build --target aarch64-linux-gnu", "needs zig");
    sandbox.fails("shop", "heff build --target x86_64-windows-gnu", "missing on Windows: `std.io`");
    let output = sandbox.output("shop", "heff build --target aarch64-linux-gnu");
    // `.ci/run` installs zig, but `cargo test` does not need it.
    if !String::from_utf8_lossy(&output.stderr).contains("needs zig") {
        const ELF_MACHINE_AARCH64: [u8; 2] = [183, 0];
        assert_eq!(fs::read(sandbox.path("shop/.heff/bin/shop")).unwrap()[18..20], ELF_MACHINE_AARCH64);
        // Where Debian's libc6-arm64-cross puts the C library.
        if crate::machine::has(&["qemu-aarch64", "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1"]) {
            assert_eq!(sandbox.run("shop", "qemu-aarch64 -L /usr/aarch64-linux-gnu .heff/bin/shop"), "Hello, world!\n");
        }
    }
}
