//! Changes on disk, of which the editor says nothing.

use super::client::Editor;
use super::project;

const TILL: &str = "module shop.till\n\nimport shop.prices\n\ntotal : Int\ntotal = price\n";
const PRICES: &str = "module shop.prices\n\nprice : Int\nprice = 1\n";

#[test]
fn a_new_file_a_branch_switch_and_a_deletion_are_seen() {
    let sandbox = project(&[("src/shop/till.hf", TILL), (".gitignore", ".log\n")]);
    let git = |lines: &[&str]| lines.iter().for_each(|line| _ = sandbox.run(".", &format!("git {line}")));
    git(&["init"]);
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("src/shop/till.hf");
    editor.await_codes(&[("src/shop/till.hf", "E0333")]);

    sandbox.write("src/shop/prices.hf", PRICES);
    editor.await_codes(&[]);
    git(&["add .", "commit -m one", "switch -c words"]);
    sandbox.replace("src/shop/prices.hf", "Int\nprice = 1", "String\nprice = \"one\"");
    sandbox.write("test/deep/till.hf", "module wrong\n");
    git(&["add .", "commit -m two"]);
    let on_the_branch = [("src/shop/till.hf", "E0311"), ("test/deep/till.hf", "E0157")];
    editor.await_codes(&on_the_branch);

    git(&["switch main"]);
    let hover = editor.request("textDocument/hover", editor.at("src/shop/till.hf", TILL.len() - 2)).unwrap();
    assert!(hover["contents"]["value"].as_str().unwrap().contains("price : Int"), "a request waits for no watcher");
    editor.await_codes(&[]);
    git(&["switch words"]);
    editor.await_codes(&on_the_branch);

    // The directory is a new one, and is watched too.
    sandbox.write("test/deep/till.hf", "module test.deep.till\n");
    editor.await_codes(&on_the_branch[..1]);
    std::fs::remove_file(sandbox.path("src/shop/prices.hf")).unwrap();
    editor.await_codes(&[("src/shop/till.hf", "E0333")]);
    editor.finish();
}

#[test]
fn edits_of_manifests_are_seen() {
    let sandbox = project(&[
        (
            "app/site/main.hf",
            "module app.site.main\n\nimport browser.dom\nimport co\nimport money\n\nmain : Co dom Unit\nmain = pure zero\n",
        ),
        ("vendor/money/src/money.hf", "module money\n\nzero : Unit\nzero = ()\n"),
    ]);
    sandbox.write("vendor/money/package.hf", &sandbox.read("package.hf").replace("shop", "money"));
    let mut editor = Editor::start(&sandbox);
    editor.await_codes(&[("app/site/main.hf", "E0333"), ("app/site/main.hf", "E0351")]);
    sandbox.write("app/site/build.hf", "import manifest\n\nbuild : Build\nbuild = { backend = Page }\n");
    editor.await_codes(&[("app/site/main.hf", "E0333")]);
    let requirement = r#", require = [{ name = "money", path = "example.org/money", version = "1.0.0" }]
  , replace = [{ name = "money", dir = "vendor/money" }] }"#;
    sandbox.replace("package.hf", " }", requirement);
    editor.await_codes(&[]);
    sandbox.replace("vendor/money/src/money.hf", "zero", "nothing");
    editor.await_codes(&[("app/site/main.hf", "E0308")]);
    editor.finish();
}

#[test]
fn an_open_document_hides_its_file_until_it_is_closed() {
    let sandbox = project(&[("src/shop/till.hf", TILL), ("src/shop/prices.hf", &format!("\u{feff}{PRICES}"))]);
    let mut editor = Editor::start(&sandbox);
    editor.open("src/shop/prices.hf", "module shop.prices\n");
    editor.open("src/shop/unsaved/draft.hf", "");
    editor.await_codes(&[("src/shop/till.hf", "E0308"), ("src/shop/unsaved/draft.hf", "E0156")]);
    editor.close("src/shop/prices.hf");
    editor.close("src/shop/unsaved/draft.hf");
    editor.await_codes(&[]);
    let found = editor.request("textDocument/definition", editor.at_first("src/shop/till.hf", "shop.prices")).unwrap();
    assert_eq!(editor.locations(&found), ["src/shop/prices.hf: module «shop.prices»"]);
    editor.finish();
}
