//! What the server does with messages that are wrong.

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use super::client::Editor;
use super::project;

#[test]
fn a_failed_request_does_not_end_the_server() {
    let sandbox = project(&[("src/shop.hf", "module shop\n\none : Int\none = 1\n")]);
    std::fs::write(sandbox.path("src/latin.hf"), b"module caf\xe9").unwrap();
    let mut editor = Editor::start(&sandbox);
    let about = |uri: String| json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 0 } });
    for (method, params, code, words) in [
        ("textDocument/fortune", Value::Null, ErrorCode::MethodNotFound, "no request `textDocument/fortune`"),
        ("textDocument/hover", json!([1]), ErrorCode::RequestFailed, "not a file"),
        ("textDocument/hover", about("git:1".into()), ErrorCode::RequestFailed, "not a file"),
        ("textDocument/hover", about(editor.uri("src/gone.hf")), ErrorCode::RequestFailed, "cannot read"),
        ("textDocument/hover", about(editor.uri("src/latin.hf")), ErrorCode::RequestFailed, "UTF-8"),
        ("textDocument/rename", about(editor.uri("src/shop.hf")), ErrorCode::RequestFailed, "no new name"),
    ] {
        let error = editor.request(method, params).unwrap_err();
        assert!(error.code == code as i32 && error.message.contains(words), "{error:?}");
    }
    editor.send_bytes(b"Content-Length: 5\r\n\r\n{oops");
    editor.notify("textDocument/didChange", about(editor.uri("src/shop.hf")));
    let mut params = about(editor.uri("src/shop.hf"));
    params["position"] = json!({ "line": 1_u64 << 40, "character": 7 });
    assert_eq!(editor.request("textDocument/hover", params).unwrap(), Value::Null);
    let hover = editor.request("textDocument/hover", editor.at_first("src/shop.hf", "one")).unwrap();
    assert_eq!(hover["contents"]["value"], "```heff\none : Int\n```");
    let log = sandbox.read(".log");
    assert!(log.contains("a message is skipped") && log.contains("it is not open"), "{log}");
}

#[test]
fn the_server_ends_with_its_editor() {
    let sandbox = project(&[]);
    let mut editor = Editor::start(&sandbox);
    drop(editor.server.stdin.take());
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_path_gives_a_module_name_or_none() {
    let sandbox = project(&[]);
    let mut editor = Editor::start(&sandbox);
    for (file, name) in [
        ("src/shop/new-cart.hf", json!("shop.new-cart")),
        ("app/till/main.hf", json!("app.till.main")),
        ("app/till/build.hf", Value::Null),
        ("package.hf", Value::Null),
        ("src/my cart.hf", Value::Null),
    ] {
        assert_eq!(editor.request("heff/moduleName", editor.at(file, 0)).unwrap(), name, "{file}");
    }
    editor.finish();
}

#[test]
fn a_request_that_is_cancelled_while_it_waits_is_not_worked_on() {
    let definitions: String = (0..500).map(|n| format!("n{n} : Int\nn{n} = {n} + 1\n")).collect();
    let sandbox = project(&[("src/shop.hf", &format!("module shop\n{definitions}"))]);
    let mut editor = Editor::start(&sandbox);
    let params = editor.at_first("src/shop.hf", "+");
    // The second may be answered before its cancellation arrives.
    assert!((0..100).any(|_| {
        let [first, second] = [0, 1].map(|_| editor.begin("textDocument/references", params.clone()));
        editor.notify("$/cancelRequest", json!({ "id": second }));
        assert!(editor.response(first).unwrap().as_array().unwrap().len() > 500);
        editor.response(second).is_err_and(|error| error.code == ErrorCode::RequestCanceled as i32)
    }));
    editor.finish();
}

#[test]
fn an_untitled_document_may_claim_any_name() {
    let (sandbox, draft) = (project(&[]), "untitled:Untitled-1");
    let mut editor = Editor::start(&sandbox);
    editor.open(draft, "module draft\n\none : Int\none = not True\n");
    editor.settle();
    assert_eq!(editor.diagnostics(), ["untitled:Untitled-1:4:7 E0311 expected `Int`, found `Bool`"]);
    let hover = editor.request("textDocument/hover", editor.at_first(draft, "one")).unwrap();
    assert_eq!(hover["contents"]["value"], "```heff\none : Int\n```");
    editor.close(draft);
    editor.settle();
    assert_eq!(editor.diagnostics(), [""; 0]);
    editor.finish();
}
