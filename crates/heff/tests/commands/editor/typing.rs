//! Real files: typed a character at a time, and with every name renamed.
//!
//! `EDITED` gives other files of the repository to do this with, separated by spaces.

use heff_syntax::{BUILT_IN_TYPES, TokenKind, lex};
use serde_json::Value;

use super::client::Editor;
use super::{project, repository};
use crate::sandbox::Sandbox;

const REQUESTS: [&str; 14] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
    "documentSymbol",
    "codeAction",
    "inlayHint",
    "semanticTokens/full",
    "foldingRange",
    "formatting",
    "prepareRename",
    "rename",
];

/// The name and the text of each.
fn real_files(usual: &str) -> Vec<(String, String)> {
    let read =
        |path: &str| (path.rsplit('/').next().unwrap().into(), std::fs::read_to_string(repository(path)).unwrap());
    std::env::var("EDITED").as_deref().unwrap_or(usual).split_whitespace().map(read).collect()
}

fn ask_anywhere(editor: &mut Editor, file: &str, cursor: usize, random: &mut fastrand::Rng) {
    let text = editor.text(file);
    let offset = if random.bool() { cursor } else { text.floor_char_boundary(random.usize(..=text.len())) };
    let (request, mut params) = (random.choice(REQUESTS).unwrap(), editor.at(file, offset));
    params["newName"] = "x".into();
    if ["inlayHint", "semanticTokens/full"].contains(&request) {
        params.as_object_mut().unwrap().remove("range");
    }
    if let Err(error) = editor.request(&format!("textDocument/{request}"), params) {
        let is_refusal = request.ends_with("ename") && !error.message.contains("failed inside");
        assert!(is_refusal, "{request} at {offset} of\n{text}\n{error:?}\n{}", editor.sandbox.read(".log"));
    }
}

/// What `heff check` says of the editor's text, in the form of [`Editor::diagnostics`].
fn checked_afresh(editor: &Editor, file: &str) -> Vec<String> {
    let elsewhere = Sandbox::new();
    elsewhere.write(file, &editor.text(file));
    let show = |line: &str| {
        let found: Value = serde_json::from_str(line).unwrap();
        let [code, message] = ["code", "message"].map(|part| found[part].as_str().unwrap().lines().next().unwrap());
        format!("{file}:{}:{} {code} {message}", found["line"], found["column"])
    };
    String::from_utf8(elsewhere.output(".", &format!("heff check --json {file}")).stdout)
        .unwrap()
        .lines()
        .map(show)
        .collect()
}

/// The paragraphs come in a random order, each in its place, so most of the typing is in the middle of a broken file.
#[test]
fn typing_finds_no_fault_and_ends_with_the_diagnostics_of_a_fresh_check() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(2026));
    let mut editor = Editor::start(&sandbox);
    for (file, text) in real_files("tests/accepted/records.hf tests/refused/effects.hf examples/hello.hf") {
        editor.open(&file, "");
        let paragraphs: Vec<_> = text.split_inclusive("\n\n").collect();
        let mut order: Vec<_> = (0..paragraphs.len()).collect();
        random.shuffle(&mut order[1..]);
        for (done, &next) in order.iter().enumerate() {
            let start: usize =
                order[..done].iter().filter(|&&other| other < next).map(|&other| paragraphs[other].len()).sum();
            for (offset, character) in paragraphs[next].char_indices() {
                editor.edit(&file, start + offset..start + offset, &character.to_string());
                if random.usize(..3) == 0 {
                    ask_anywhere(&mut editor, &file, start + offset + character.len_utf8(), &mut random);
                }
                if random.usize(..500) == 0 {
                    editor.settle();
                    assert_eq!(editor.diagnostics(), checked_afresh(&editor, &file), "{}", editor.text(&file));
                }
            }
        }
        editor.settle();
        assert_eq!((editor.text(&file), editor.diagnostics()), (text, checked_afresh(&editor, &file)));
        editor.close(&file);
    }
    editor.finish();
}

/// The server refuses a rename that leaves an error behind, as one that missed a use would.
#[test]
fn every_name_has_a_definition_and_each_of_a_file_s_own_can_be_renamed() {
    let sandbox = Sandbox::new();
    let (mut editor, mut faults) = (Editor::start(&sandbox), vec![]);
    for (file, text) in real_files("tests/accepted/theories.hf tests/accepted/statements.hf tests/accepted/binaries.hf")
    {
        editor.open(&file, &text);
        for token in lex(&text).filter(|token| matches!(token.kind, TokenKind::Name | TokenKind::Operator)) {
            let (name, mut params) = (&text[token.span.range()], editor.at(&file, token.span.start as usize));
            let line = text.lines().nth(params["position"]["line"].as_u64().unwrap() as usize).unwrap();
            let is_syntax = ["module", "run", "above", "below", "test", "Effect", "-", "~", "&&", "||"].contains(&name)
                || line.starts_with("test ")
                || line.contains("b[");
            let definition = editor.request("textDocument/definition", params.clone()).unwrap();
            if definition.is_null() && !is_syntax && !BUILT_IN_TYPES.contains(&name) {
                faults.push(format!("{file}: `{name}` has no definition in: {line}"));
            }
            if definition["uri"] != params["textDocument"]["uri"] || definition["range"]["start"] != params["position"]
            {
                continue;
            }
            let is_capital = name.starts_with(char::is_uppercase);
            params["newName"] = if token.kind == TokenKind::Operator {
                "<!!>"
            } else if is_capital {
                "Fresh'"
            } else {
                "fresh'"
            }
            .into();
            match editor.request("textDocument/rename", params) {
                Err(error) if !["named by", "without writing"].iter().any(|reason| error.message.contains(reason)) => {
                    faults.push(format!("{file}: `{name}` in: {line}\n    {}", error.message));
                }
                _ => {}
            }
        }
        editor.close(&file);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    editor.finish();
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_flat_over_ten_thousand_edits() {
    let padding = "-- Whatever kept each version of this file would keep this too.\n".repeat(60);
    let text = format!("module shop\n\n{padding}one : Int\none = n0\n");
    let sandbox = project(&[("src/shop.hf", &text)]);
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("src/shop.hf");
    let mut kilobytes_after = |edits: std::ops::Range<usize>| {
        for edit in edits {
            editor.replace("src/shop.hf", &format!("= n{edit}"), &format!("= n{}", edit + 1));
            if edit % 10 == 0 {
                let request = ["textDocument/hover", "textDocument/completion"][edit / 10 % 2];
                editor.request(request, editor.at("src/shop.hf", text.len() - 1)).unwrap();
            }
        }
        editor.settle();
        let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<u64>().ok())
            .unwrap()
    };
    let (early, late) = (kilobytes_after(0..2000), kilobytes_after(2000..12_000));
    // Keeping only the texts would take 40 MB.
    assert!(late < early + 16_000, "from {early} kB to {late} kB");
    editor.finish();
}

#[test]
fn a_pattern_follows_the_body_of_its_operator() {
    let text = "module shop\n\n(+:) : Int -> List Int -> List Int\n(+:) = Cons\n\nf : List Int -> Int\nf (x +: _) = x\nf _ = 0\n";
    let sandbox = project(&[("src/shop.hf", text)]);
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("src/shop.hf");
    editor.settle();
    assert_eq!(editor.diagnostics(), [""; 0]);
    editor.replace("src/shop.hf", "Cons", "(::)");
    editor.settle();
    assert!(editor.diagnostics().concat().contains("E0203"));
    editor.finish();
}

#[test]
fn a_completion_gets_its_doc_comment_when_it_is_looked_at() {
    let text = "module shop\n\n-- | Just one.\nfirst : Int\nfirst = 1\n\ntwo : Int\ntwo = f -- here\n";
    let sandbox = project(&[("src/shop.hf", text)]);
    let mut editor = Editor::start(&sandbox);
    let found = editor.request("textDocument/completion", editor.at_first("src/shop.hf", " -- here")).unwrap();
    let mut documentation = |label: &str| {
        let item = found["items"].as_array().unwrap().iter().find(|item| item["label"] == label).unwrap();
        editor.request("completionItem/resolve", item.clone()).unwrap()["documentation"]["value"].clone()
    };
    assert_eq!(documentation("first"), "Just one.");
    assert!(documentation("flip").is_string() && documentation("for").is_null());
    editor.finish();
}
