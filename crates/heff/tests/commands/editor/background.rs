//! How much work the server does, and what it learns from whole programs.

use std::time::Duration;

use serde_json::Value;

use super::client::Editor;
use super::project;

const PRICES: &str = "\
module shop.prices

data Item = Pen | Ink

instance showItem : Show Item
showItem = { show = \\item -> \"item\" }

price : Item -> Int
price item = 1

tax : Int -> Int
tax cents = cents / 5

label : {a : Type} -> {{text : Show a}} -> a -> String
label x = show x
";
const TILL: &str = "module shop.till\n\nimport shop.prices\n\ntotal : Int\ntotal = tax (price Pen)\n";

fn app(name: &str, value: &str) -> String {
    format!(
        "module app.{name}.main\n\nimport co\nimport shop.prices\nimport std.io\n\nmain : Co stdio Unit\nmain = print (label {value})\n"
    )
}

#[test]
fn an_edit_inside_a_body_checks_that_body_alone() {
    let sandbox = project(&[("src/shop/prices.hf", PRICES), ("src/shop/till.hf", TILL)]);
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("src/shop/prices.hf");
    editor.open_saved("src/shop/till.hf");
    let mut bodies = editor.settle()[1];
    let mut checked_after = |old: &str, new: &str| {
        editor.replace("src/shop/prices.hf", old, new);
        let before = std::mem::replace(&mut bodies, editor.settle()[1]);
        (bodies - before, editor.diagnostics())
    };
    let mismatch = |line| vec![format!("src/shop/prices.hf:{line}:14 E0311 expected `Int`, found `Item`")];
    assert_eq!(checked_after("item = 1", "item = item"), (1, mismatch(9)));
    assert_eq!(checked_after("data", "-- A comment moves all below it.\ndata"), (0, mismatch(10)));
    assert_eq!(checked_after("item = item", "item = (").0, 1);
    assert_eq!(checked_after("item = (", "item = 2"), (1, vec![]));
    assert_eq!(checked_after("\"item\"", "\"thing\""), (1, vec![]), "an instance's method is a body too");
    let (_, diagnostics) = checked_after("price : Item", "price : Bool");
    assert!(matches!(&diagnostics[..], [only] if only.starts_with("src/shop/till.hf:6:20 E0315")), "{diagnostics:?}");
    editor.finish();
}

#[test]
fn a_request_checks_only_the_body_that_it_is_in() {
    let sandbox = project(&[("src/shop/prices.hf", PRICES), ("src/shop/till.hf", TILL)]);
    let sources = heff_workspace::Workspace::around(&sandbox.root).unwrap().load(&[sandbox.path("src/shop/till.hf")]);
    let at = heff_ide::Position { module: heff_resolve::ModuleId(0), offset: TILL.find("price Pen").unwrap() as u32 };
    heff_elab::Program::with(&sources.unwrap(), |program| {
        let (_, shown) = heff_ide::hover::hover(program, at, &Default::default()).unwrap();
        assert!(shown.contains("price : Item -> Int"));
        assert_eq!(program.bodies_checked(), 1);
    });
}

/// How many times the threads of a process have been given a processor.
#[cfg(target_os = "linux")]
fn switches(process: u32) -> u64 {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let status: String =
        threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("status")).unwrap()).collect();
    status.lines().filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok()).sum()
}

#[test]
fn a_burst_of_keys_causes_one_run_and_then_the_server_sleeps() {
    let sandbox = project(&[("src/shop/prices.hf", PRICES), ("app/one/main.hf", &app("one", "1"))]);
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("src/shop/prices.hf");
    // A busy machine can hold either side up for the length of a pause, so a burst gets several chances.
    let is_one_run = (0..10).any(|_| {
        let [before, _] = editor.settle();
        (0..30).for_each(|_| editor.replace("src/shop/prices.hf", "/ 5", "/ 50"));
        editor.settle()[0] == before + 1
    });
    assert!(is_one_run);
    #[cfg(target_os = "linux")]
    assert!((0..60).any(|_| {
        let before = switches(editor.server.id());
        std::thread::sleep(Duration::from_secs(1));
        switches(editor.server.id()) == before
    }));
    editor.finish();
}

#[test]
fn implementations_come_a_program_at_a_time_and_an_edit_cancels_the_search() {
    let apps = [app("one", "Pen"), app("two", "2.5")];
    let sandbox =
        project(&[("src/shop/prices.hf", PRICES), ("app/one/main.hf", &apps[0]), ("app/two/main.hf", &apps[1])]);
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("src/shop/prices.hf");
    let mut params = editor.at_first("src/shop/prices.hf", "show x");
    params["partialResultToken"] = "parts".into();
    // If the background has finished by the time of the request, the answer comes whole.
    assert!((0..20).any(|_| {
        editor.replace("src/shop/prices.hf", "/ 5", "/ 5");
        editor.request("textDocument/implementation", params.clone()).unwrap() == Value::Array(vec![])
    }));
    let parts = editor.locations(&editor.partial_results.clone().into());

    assert_eq!(parts[0], "src/shop/prices.hf: instance «showItem» : Show Item");
    assert!(parts.len() == 2 && parts[1].ends_with("» : Show Float64"), "{parts:?}");

    // The background may finish first, and then there is nothing to cancel.
    let is_cancelled = (0..20).any(|_| {
        editor.replace("src/shop/prices.hf", "/ 5", "/ 6");
        let search = editor.begin("textDocument/implementation", params.clone());
        editor.replace("src/shop/prices.hf", "/ 6", "/ 5");
        editor.response(search).is_err_and(|error| error.code == lsp_server::ErrorCode::ContentModified as i32)
    });
    assert!(is_cancelled);
    editor.finish();
}

#[test]
fn every_build_has_its_diagnostics() {
    let build = |fields: &str| format!("import manifest\n\nbuild : Build\nbuild = {{ {fields} }}\n");
    let main = |name: &str, rest: &str| format!("module app.{name}.main\n\nimport co\n{rest}");
    let bell =
        "\ndata BellF (m : Type -> Type) x = Ring x deriving (Effect)\n\nstart : Co bell Unit\nstart = pure ()\n";
    let spin = "import std.fuel\n\nmain : Co fuel Unit\nmain = do\n  limited 9 (pure ())\n  pure ()\n";
    let using = "import shop.both\nimport std.time\n\nmain : Co time Unit\nmain = pure ()\n";
    let sandbox = project(&[
        ("src/shop/both.hf", "module shop.both\n\nimport browser.dom\nimport std.process\n"),
        ("app/tool/main.hf", &main("tool", using)),
        ("app/site/main.hf", &main("site", using)),
        ("app/site/build.hf", &build("backend = Page")),
        ("app/bell/main.hf", &main("bell", bell)),
        ("app/bell/build.hf", &build("backend = C, run = \"start\"")),
        ("app/spin/main.hf", &main("spin", spin)),
        ("app/spin/build.hf", &build("backend = C, fuel = False")),
    ]);
    let mut editor = Editor::start(&sandbox);
    editor.settle();
    let shown = editor.diagnostics();
    let expected = [
        ("app/bell/main.hf:7:1 E0361 `start` cannot be run", "bell"),
        ("app/spin/main.hf:8:3 W0390", "spin"),
        ("src/shop/both.hf:4:8 E0352", "site"),
        ("src/shop/both.hf:3:8 E0351", "tool"),
    ];
    assert_eq!(shown.len(), expected.len(), "{shown:#?}");
    for (line, (start, app)) in shown.iter().zip(expected) {
        assert!(line.starts_with(start) && line.ends_with(&format!("(in the app `{app}`)")), "{line}");
    }
    editor.finish();
}
