//! `heff get` and `heff publish`, against real repositories.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::sandbox::{HEFF, Sandbox, eventually};

impl Sandbox {
    /// A new project in a repository with an origin. It has no app, as those are slow to build.
    fn package(&self, name: &str) {
        self.run(".", &format!("heff init {name}"));
        fs::remove_dir_all(self.path(name).join("app")).unwrap();
        self.run(".", &format!("git init --quiet --bare origins/{name}"));
        self.run(name, "git init --quiet");
        self.run(name, &format!("git remote add origin https://example.org/{name}"));
    }

    fn commit(&self, name: &str) {
        self.run(name, "git add --all");
        self.run(name, "git commit --quiet --allow-empty --message change");
    }

    /// Publishes the package with a module whose `text` is this expression.
    fn release(&self, name: &str, version: &str, imports: &str, text: &str) {
        self.write(
            &format!("{name}/src/{name}.hf"),
            &format!("module {name}\n{imports}\ntext : String\ntext = {text}\n"),
        );
        self.commit(name);
        self.run(name, &format!("heff publish {version}"));
    }

    /// `money` at 1.0.0, and a project `shop`.
    fn with_money() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.package("money");
        sandbox.release("money", "1.0.0", "", "\"1.0\"");
        sandbox.run(".", "heff init shop");
        sandbox
    }

    /// Checks which `money` the project `shop` imports.
    #[track_caller]
    fn shop_sees(&self, text: &str) {
        self.write("shop/test/seen.hf", &format!("module test.seen\nimport money\n-- >>> text\n-- \"{text}\"\n"));
        self.run("shop", "heff test test/seen.hf");
    }

    fn copies(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(".cache/heff/mod/example.org")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

#[test]
fn a_diamond_goes_from_init_to_install_with_the_least_versions_that_will_do() {
    let sandbox = Sandbox::with_money();
    sandbox.release("money", "1.2.0", "", "\"1.2\"");
    sandbox.release("money", "1.10.0", "", "\"1.10\"");
    for (name, version) in [("tax", "1.0.0"), ("till", "1.2.0")] {
        sandbox.package(name);
        sandbox.run(name, &format!("heff get example.org/money@{version}"));
        sandbox.release(name, "0.1.0", "import money as Money", &format!("\"{name} \" ^ Money.text"));
    }
    sandbox.replace("shop/package.hf", "\"0.1.0\"", "\"0.1.0\" -- kept");
    sandbox.run("shop", "heff get example.org/tax");
    assert_eq!(
        sandbox.run("shop", "heff get example.org/till@v0.1.0"),
        "example.org/money 1.2.0\nexample.org/tax 0.1.0\nexample.org/till 0.1.0\n"
    );
    assert!(sandbox.read("shop/package.hf").contains("-- kept"));
    sandbox.run("shop", "heff fmt --check package.hf");
    let line = |(name, version)| {
        let tree = sandbox.run(name, &format!("git rev-parse v{version}^{{tree}}"));
        format!("example.org/{name} {version} tree:{tree}")
    };
    let lines = [("money", "1.0.0"), ("money", "1.2.0"), ("tax", "0.1.0"), ("till", "0.1.0")].map(line);
    assert_eq!(sandbox.read("shop/heff.sum"), lines.concat());

    sandbox.replace("shop/app/shop/main.hf", "import co", "import co\nimport tax as Tax\nimport till as Till");
    sandbox.replace("shop/app/shop/main.hf", "\"world\"", "(Tax.text ^ \", \" ^ Till.text)");
    sandbox.run("shop", "heff build");
    sandbox.run("shop", "heff install");
    for program in ["shop/.heff/bin/shop", ".heff/bin/shop"] {
        assert_eq!(
            sandbox.command(".", sandbox.path(program)).output().unwrap().stdout,
            b"Hello, tax 1.2, till 1.2!\n"
        );
    }
    sandbox.run("shop", "heff get example.org/money");
    sandbox.shop_sees("1.10");
}

#[test]
fn a_moved_tag_is_refused() {
    let sandbox = Sandbox::with_money();
    sandbox.run("shop", "heff get example.org/money");
    let sums = sandbox.read("shop/heff.sum");
    sandbox.replace("money/src/money.hf", "1.0", "moved");
    sandbox.commit("money");
    sandbox.run("money", "git push --quiet --force origin HEAD:refs/tags/v1.0.0");
    sandbox.run("shop", "heff get");
    sandbox.shop_sees("1.0");

    fs::rename(sandbox.path(".cache"), sandbox.path("old cache")).unwrap();
    sandbox.fails("shop", "heff test", "run `heff get`");
    sandbox.fails("shop", "heff get", "The tag may have been moved");
    assert_eq!((sandbox.read("shop/heff.sum"), sandbox.copies()), (sums, vec![]));
}

#[test]
fn a_copy_is_read_only_and_a_damaged_one_is_fetched_again() {
    let sandbox = Sandbox::with_money();
    sandbox.run("shop", "heff get example.org/money");
    let copy = sandbox.copies().remove(0);
    let module = copy.join("src/money.hf");
    assert!([&copy, &module].iter().all(|path| fs::metadata(path).unwrap().permissions().readonly()));
    assert!(!copy.join(".git").exists());
    fs::set_permissions(&module, Permissions::from_mode(0o644)).unwrap();
    fs::write(module, "module money\n").unwrap();
    sandbox.fails("shop", "heff test", "differs from heff.sum");
    sandbox.run("shop", "heff get");
    sandbox.shop_sees("1.0");
}

#[test]
fn a_copy_has_the_exact_files_of_its_tree_and_no_link_out_of_it() {
    let sandbox = Sandbox::with_money();
    sandbox.write("money/.gitattributes", "* eol=crlf export-ignore\n");
    sandbox.write("money/src.d/é \"x\"", "");
    fs::set_permissions(sandbox.path("money/.gitattributes"), Permissions::from_mode(0o755)).unwrap();
    symlink("src/money.hf", sandbox.path("money/inside")).unwrap();
    sandbox.release("money", "1.1.0", "", "\"1.1\"");
    sandbox.run("shop", "heff get example.org/money");
    sandbox.shop_sees("1.1");

    symlink(sandbox.path(".gitconfig"), sandbox.path("money/outside")).unwrap();
    sandbox.release("money", "1.2.0", "", "\"1.2\"");
    sandbox.fails("shop", "heff get example.org/money", "the link `outside`");
    sandbox.shop_sees("1.1");
}

#[test]
fn an_interrupted_get_leaves_nothing_half_written() {
    let sandbox = Sandbox::with_money();
    let manifest = sandbox.read("shop/package.hf");
    // A git that stops when it is asked for the files.
    let real = sandbox.run(".", "which git");
    let script =
        format!("#!/bin/sh\n[ \"$2\" != cat-file ] || {{ echo stuck > ~/state; sleep 60; }}\n{} \"$@\"", real.trim());
    sandbox.write("slow/git.txt", &script);
    sandbox.run("slow", "install -m 755 git.txt git");
    let path = format!("{}:{}", sandbox.path("slow").display(), std::env::var("PATH").unwrap());
    let mut get = sandbox.command("shop", HEFF);
    let mut get = get.args(["get", "example.org/money"]).env("PATH", path).process_group(0).spawn().unwrap();
    eventually(|| sandbox.read("state"), |state| state == "stuck\n");
    kill_process_group(Pid::from_child(&get), Signal::KILL).unwrap();
    get.wait().unwrap();

    assert_eq!((sandbox.read("shop/package.hf"), sandbox.copies()), (manifest, vec![]));
    assert!(!sandbox.path("shop/heff.sum").exists());
    sandbox.run("shop", "heff get example.org/money");
    sandbox.shop_sees("1.0");
    assert!(!sandbox.path(".cache/heff/mod/.fetching").exists());
}

#[test]
fn a_branch_a_commit_and_an_untagged_package_get_pseudo_versions() {
    let sandbox = Sandbox::with_money();
    sandbox.replace("money/src/money.hf", "1.0", "next");
    let mut commit = sandbox.command("money", "git");
    commit.args(["commit", "-qam", "next"]).env("GIT_COMMITTER_DATE", "2026-03-04T05:06:07+02:00").status().unwrap();
    sandbox.run("money", "git push --quiet origin main HEAD:refs/heads/topic/next :refs/tags/v1.0.0");
    let hash = sandbox.run("money", "git rev-parse HEAD");
    for query in ["", "@topic/next", &format!("@{hash:.8}"), &format!("@0.0.0-20260304030607-{hash:.12}")] {
        let listed = sandbox.run("shop", &format!("heff get example.org/money{query}"));
        assert_eq!(listed, format!("example.org/money 0.0.0-20260304030607-{hash:.12}\n"));
    }
    sandbox.shop_sees("next");
    sandbox.fails("shop", &format!("heff get example.org/money@0.0.0-20990101000000-{hash:.12}"), "that commit is");
    sandbox.fails("shop", "heff get example.org/money@nowhere", "no version, branch or commit `nowhere`");
}

#[test]
fn a_major_version_has_a_path_of_its_own() {
    let sandbox = Sandbox::with_money();
    sandbox.fails("money", "heff publish 2.0.0", "example.org/money/v2");
    sandbox.replace("money/package.hf", "org/money", "org/money/v2");
    sandbox.release("money", "2.0.0", "", "\"2.0\"");
    sandbox.run("shop", "heff get example.org/money");
    sandbox.shop_sees("1.0");
    sandbox.fails("shop", "heff get example.org/money@2.0.0", "example.org/money/v2");
    sandbox.run("shop", "heff get example.org/money/v2");
    sandbox.shop_sees("2.0");
}

#[test]
fn a_replacement_needs_no_fetching_and_must_be_the_package() {
    let sandbox = Sandbox::with_money();
    sandbox.replace("money/src/money.hf", "1.0", "local");
    let fields = r#", require = [{ name = "money", path = "example.org/money", version = "1.9.0" }]
  , replace = [{ name = "money", dir = "../money" }] }"#;
    sandbox.replace("shop/package.hf", "}", fields);
    sandbox.shop_sees("local");
    sandbox.replace("money/package.hf", "example.org", "example.com");
    sandbox.fails("shop", "heff test", "says that it is example.com/money");
}

#[test]
fn a_bad_request_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::with_money();
    let manifest = sandbox.read("shop/package.hf");
    sandbox.fails("shop", "heff get example.org/../money", "is not a package's path");
    sandbox.fails("shop", "heff get -- --upload-pack=x/money", "is not a package's path");
    sandbox.fails("shop", "heff get example.org/money@--all", "is not a version, a branch or a commit");
    sandbox.fails("shop", "heff get example.org/money@1.5.0", "v1.5.0");
    sandbox.fails("shop", "heff get example.org/absent", "cannot reach https://example.org/absent");
    assert_eq!(sandbox.read("shop/package.hf"), manifest);
}

#[test]
fn publish_checks_in_order_and_takes_back_a_tag_that_it_cannot_push() {
    let sandbox = Sandbox::with_money();
    sandbox.write("money/src/stray.hf", "module stray\n");
    sandbox.replace("money/test/greeting.hf", "Hello", "Goodbye");
    sandbox.fails("money", "heff publish 1.0", "three numbers");
    sandbox.fails("money", "heff publish 1.0.0", "src/stray.hf is not of the package");
    fs::remove_file(sandbox.path("money/src/stray.hf")).unwrap();
    sandbox.fails("money", "heff publish 1.0.0", "not clean");
    sandbox.commit("money");
    sandbox.fails("money", "heff publish 1.0.0", "already exists");
    sandbox.fails("money", "heff publish 1.1.0", "the tests do not pass");
    sandbox.run("money", "git revert --no-edit HEAD");
    sandbox.run("money", "git remote set-url origin ../nowhere");
    sandbox.fails("money", "heff publish 1.1.0", "the tag was removed");
    assert_eq!(sandbox.run("money", "git tag"), "v1.0.0\n");
    assert_eq!(sandbox.run("origins/money", "git cat-file -t v1.0.0"), "tag\n");
}
