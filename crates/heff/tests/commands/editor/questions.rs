//! The project in `tests/editor`, whose files ask questions about themselves.
//!
//! `-- ? REQUEST PIECE` asks at the `$0` of the nearest such piece of text above, and the `-- =` lines under it are the
//! answer. The server never sees either. With `UPDATE` set, the answers are written.

use std::fs;

use serde_json::{Value, json};

use super::client::Editor;
use super::repository;
use crate::sandbox::Sandbox;

const MOST_COMPLETIONS: usize = 8;

fn is_code(line: &&str) -> bool {
    !line.starts_with("-- ?") && !line.starts_with("-- =")
}

fn all(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The lines that some edits write.
fn new_lines(editor: &Editor, changes: &Value) -> Vec<String> {
    let mut lines = vec![];
    for (uri, edits) in changes.as_object().unwrap() {
        let file = editor.file(uri);
        let (old, new) = (editor.text(&file), editor.edited(&file, edits));
        assert_eq!(old.contains("\r\n"), new.matches("\r\n").count() == new.matches('\n').count(), "{new:?}");
        let is_new = |line: &&str| !old.lines().any(|known| known == *line);
        lines.extend(new.lines().filter(is_new).map(|line| format!("{file}: {line}")));
    }
    lines
}

fn outline(symbols: &Value, indent: &str) -> Vec<String> {
    let show = |symbol: &Value| {
        let own = format!("{indent}{} {}", text(&symbol["name"]), text(&symbol["detail"]));
        [vec![own], outline(&symbol["children"], &format!("{indent}  "))].concat()
    };
    all(symbols).flat_map(show).collect()
}

/// Those of one line, each with the number of its type in the legend.
fn tokens(editor: &Editor, source: &str, data: &Value, wanted: &Value) -> Vec<String> {
    let legend = "namespace type interface typeParameter function variable parameter enumMember property operator \
                  keyword comment string number";
    let numbers: Vec<_> = all(data).map(|number| number.as_u64().unwrap()).collect();
    let (mut line, mut column, mut shown) = (0, 0, vec![]);
    for token in numbers.chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let [start, end] =
            [0, token[2]].map(|more| editor.offset(source, &json!({ "line": line, "character": column + more })));
        let kind = legend.split(' ').nth(token[3] as usize).unwrap();
        shown.extend((*wanted == line).then(|| format!("{} {kind}", &source[start..end])));
    }
    vec![shown.join(", ")]
}

fn answer(editor: &mut Editor, file: &str, question: &str, offset: usize) -> Vec<String> {
    let (request, argument) = question.split_once('=').unwrap_or((question, ""));
    let (mut params, source) = (editor.at(file, offset), editor.text(file));
    (params["newName"], params["query"]) = (argument.into(), argument.into());
    let line = params["position"]["line"].clone();
    if ["inlayHint", "semanticTokens/range"].contains(&request) {
        params["range"] =
            json!({ "start": { "line": line, "character": 0 }, "end": { "line": line, "character": 999 } });
    }
    if request == "diagnostics" {
        return editor.diagnostics().iter().filter_map(|line| Some(line.strip_prefix(file)?[1..].into())).collect();
    }
    let is_whole = request.starts_with("heff/") || request.starts_with("workspace/");
    let found = match editor.request(&format!("{}{request}", if is_whole { "" } else { "textDocument/" }), params) {
        Ok(Value::Null) => return vec![],
        Ok(found) => found,
        Err(error) => return vec![format!("refused: {}", error.message)],
    };
    let each = |show: &dyn Fn(&Value) -> Vec<String>| all(&found).flat_map(show).collect::<Vec<_>>();
    match request {
        "hover" => text(&found["contents"]["value"])
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with("```"))
            .map(Into::into)
            .collect(),
        "definition" | "references" | "implementation" => editor.locations(&found),
        "workspace/symbol" => each(&|symbol| editor.locations(&symbol["location"])),
        "documentHighlight" => each(&|found| vec![editor.marked(file, &found["range"])]),
        "documentSymbol" => outline(&found, ""),
        "completion" => (all(&found["items"]).take(MOST_COMPLETIONS))
            .map(|item| format!("{}  {}", text(&item["label"]), text(&item["detail"])))
            .collect(),
        "signatureHelp" => {
            let (signature, active) = (&found["signatures"][0], found["activeParameter"].as_u64().unwrap() as usize);
            let mut label = text(&signature["label"]).to_owned();
            for (end, mark) in
                all(&signature["parameters"][active]["label"]).zip(['«', '»']).collect::<Vec<_>>().into_iter().rev()
            {
                label.insert(end.as_u64().unwrap() as usize, mark);
            }
            vec![label]
        }
        "inlayHint" => {
            let hint = |hint: &Value| json!({ "range": { "start": hint["position"], "end": hint["position"] }, "newText": format!("«{}»", text(&hint["label"])) });
            let hinted = editor.edited(file, &all(&found).map(hint).collect());
            vec![hinted.lines().nth(line.as_u64().unwrap() as usize).unwrap().trim().into()]
        }
        "semanticTokens/range" => tokens(editor, &source, &found["data"], &line),
        "foldingRange" => each(&|fold| {
            let line = |end: &str| source.lines().nth(fold[end].as_u64().unwrap() as usize).unwrap().trim();
            vec![format!("{}: {} … {}", text(&fold["kind"]), line("startLine"), line("endLine"))]
        }),
        "formatting" => new_lines(editor, &json!({ editor.uri(file): found })),
        "rename" => new_lines(editor, &found["changes"]),
        "codeAction" => each(&|action| {
            [vec![text(&action["title"]).into()], new_lines(editor, &action["edit"]["changes"])].concat()
        }),
        "heff/moduleName" => vec![text(&found).into()],
        _ => panic!("there is no question `{request}`"),
    }
}

/// A file with the answers that the server gives.
fn answered(editor: &mut Editor, file: &str, written: &str, line_end: &str) -> String {
    let (mut result, mut above) = (String::new(), String::new());
    for line in written.lines().filter(|line| !line.starts_with("-- =")) {
        result.extend([line, "\n"]);
        let Some(question) = line.strip_prefix("-- ? ") else {
            above.extend([line, line_end]);
            continue;
        };
        let (question, piece) = question.split_once(' ').unwrap_or((question, "$0"));
        let start = above.rfind(&piece.replace("$0", "")).unwrap_or_else(|| panic!("{file} has no `{piece}`"));
        for line in answer(editor, file, question, start + piece.find("$0").unwrap()) {
            result.extend([format!("-- = {}", line.replace('\n', " ")).trim_end(), "\n"]);
        }
    }
    result
}

fn ask(encoding: &'static str, line_end: &str, may_update: bool) {
    let (sandbox, root) = (Sandbox::new(), repository("tests/editor"));
    let mut files = vec![];
    for entry in
        walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        let (file, written) = (entry.path().strip_prefix(&root).unwrap(), fs::read_to_string(entry.path()).unwrap());
        let code: String = written.lines().filter(is_code).flat_map(|line| [line, line_end]).collect();
        sandbox.write(file.to_str().unwrap(), &code);
        files.extend(written.contains("-- ? ").then(|| (file.to_str().unwrap().to_owned(), written)));
    }
    let mut editor = Editor::counting(&sandbox, encoding);
    files.iter().for_each(|(file, _)| editor.open_saved(file));
    editor.settle();
    for (file, written) in &files {
        let answered = answered(&mut editor, file, written, line_end);
        if may_update && std::env::var_os("UPDATE").is_some() {
            fs::write(root.join(file), answered).unwrap();
        } else {
            answered.lines().chain([""]).zip(written.lines().chain([""])).zip(1..).for_each(|((given, kept), line)| {
                assert_eq!(given, kept, "tests/editor/{file}:{line}");
            });
        }
    }
    editor.finish();
}

#[test]
fn answers_in_utf_8() {
    ask("utf-8", "\n", true);
}

#[test]
fn answers_in_utf_16_with_crlf() {
    ask("utf-16", "\r\n", false);
}
