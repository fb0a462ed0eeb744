//! An editor, as far as the server can tell. It counts columns by itself.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::ops::Range;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::sandbox::{HEFF, Sandbox};

const PATIENCE: Duration = Duration::from_secs(180);

pub struct Editor<'s> {
    pub sandbox: &'s Sandbox,
    pub server: Child,
    messages: Receiver<Message>,
    encoding: &'static str,
    /// The last number that a request or a version has had.
    serial: i32,
    open: BTreeMap<String, String>,
    published: BTreeMap<String, Vec<Value>>,
    pub partial_results: Vec<Value>,
}

impl<'s> Editor<'s> {
    pub fn start(sandbox: &'s Sandbox) -> Editor<'s> {
        Editor::counting(sandbox, "utf-16")
    }

    pub fn counting(sandbox: &'s Sandbox, encoding: &'static str) -> Editor<'s> {
        let log = std::fs::File::create(sandbox.path(".log")).unwrap();
        let mut command = sandbox.command(".", HEFF);
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap()).try_for_each(|message| sender.send(message).ok())
        });
        let (open, published, partial_results) = Default::default();
        let mut editor = Editor { sandbox, server, messages, encoding, serial: 0, open, published, partial_results };
        let capabilities = json!({
            "general": { "positionEncodings": [encoding] },
            "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } },
        });
        let answer = editor.request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        assert_eq!(answer.unwrap()["capabilities"]["positionEncoding"], encoding);
        editor.notify("initialized", json!({}));
        editor
    }

    /// Shuts the server down, and checks that it has had nothing to complain of.
    #[track_caller]
    pub fn finish(mut self) {
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
        assert_eq!(self.sandbox.read(".log"), "");
    }

    pub fn uri(&self, file: &str) -> String {
        if file.starts_with("untitled:") {
            return file.into();
        }
        let path = self.sandbox.path(file).display().to_string();
        format!("file://{}", utf8_percent_encode(&path, NON_ALPHANUMERIC)).replace("%2F", "/")
    }

    /// From the sandbox's root, if it is under that.
    pub fn file(&self, uri: &str) -> String {
        let path = percent_decode_str(uri.trim_start_matches("file://")).decode_utf8().unwrap();
        path.strip_prefix(&format!("{}/", self.sandbox.root.display())).unwrap_or(&path).into()
    }

    pub fn text(&self, file: &str) -> String {
        self.open.get(file).cloned().unwrap_or_else(|| self.sandbox.read(file).trim_start_matches('\u{feff}').into())
    }

    fn width(&self, character: char) -> usize {
        if self.encoding == "utf-8" { character.len_utf8() } else { character.len_utf16() }
    }

    pub fn position(&self, text: &str, offset: usize) -> Value {
        let line = text[..offset].rsplit('\n').next().unwrap();
        let column: usize = line.chars().map(|character| self.width(character)).sum();
        json!({ "line": text[..offset].matches('\n').count(), "character": column })
    }

    pub fn offset(&self, text: &str, position: &Value) -> usize {
        let [line, mut column] = ["line", "character"].map(|part| position[part].as_u64().unwrap() as usize);
        let mut offset: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        while column > 0 {
            let next = text[offset..].chars().next().filter(|&next| next != '\n').expect("a column is in its line");
            (offset, column) = (offset + next.len_utf8(), column - self.width(next));
        }
        offset
    }

    pub fn range(&self, text: &str, range: &Value) -> Range<usize> {
        self.offset(text, &range["start"])..self.offset(text, &range["end"])
    }

    /// The parameters of any request about a place.
    pub fn at(&self, file: &str, offset: usize) -> Value {
        let position = self.position(&self.text(file), offset);
        json!({
            "textDocument": { "uri": self.uri(file) },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [] },
        })
    }

    #[track_caller]
    pub fn at_first(&self, file: &str, piece: &str) -> Value {
        self.at(file, self.text(file).find(piece).unwrap())
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    /// Sends a request, and gives its number.
    pub fn begin(&mut self, method: &str, params: Value) -> i32 {
        self.serial += 1;
        self.send(Request { id: self.serial.into(), method: method.into(), params });
        self.serial
    }

    /// Takes the next message, and gives it if it is a response.
    fn receive(&mut self) -> Option<lsp_server::Response> {
        let Ok(message) = self.messages.recv_timeout(PATIENCE) else {
            panic!("the server is silent after {:?}\n{}", self.published, self.sandbox.read(".log"))
        };
        match message {
            Message::Response(response) => return Some(response),
            Message::Notification(Notification { method, params }) if method == "$/progress" => {
                self.partial_results.extend(params["value"].as_array().unwrap().clone());
            }
            Message::Notification(Notification { params, .. }) => {
                let file = self.file(params["uri"].as_str().unwrap());
                self.published.insert(file, params["diagnostics"].as_array().unwrap().clone());
            }
            Message::Request(request) => panic!("{request:?}"),
        }
        None
    }

    #[track_caller]
    pub fn response(&mut self, id: i32) -> Result<Value, ResponseError> {
        let response = std::iter::repeat_with(|| self.receive()).flatten().next().unwrap();
        assert_eq!(response.id, id.into());
        response.response_result
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.begin(method, params);
        self.response(id)
    }

    pub fn open(&mut self, file: &str, text: &str) {
        self.open.insert(file.into(), text.into());
        let document = json!({ "uri": self.uri(file), "languageId": "heff", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn open_saved(&mut self, file: &str) {
        self.open(file, &self.text(file));
    }

    pub fn close(&mut self, file: &str) {
        self.open.remove(file);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(file) } }));
    }

    pub fn edit(&mut self, file: &str, range: Range<usize>, new: &str) {
        let [start, end] = [range.start, range.end].map(|offset| self.position(&self.open[file], offset));
        self.open.get_mut(file).unwrap().replace_range(range, new);
        self.serial += 1;
        let document = json!({ "uri": self.uri(file), "version": self.serial });
        let changes = json!([{ "range": { "start": start, "end": end }, "text": new }]);
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    #[track_caller]
    pub fn replace(&mut self, file: &str, old: &str, new: &str) {
        let start = self.open[file].find(old).unwrap();
        self.edit(file, start..start + old.len(), new);
    }

    /// Waits for the background. Gives how many runs it has begun, and how many bodies it has checked for diagnostics.
    pub fn settle(&mut self) -> [u64; 2] {
        let counts = self.request("heff/settled", Value::Null).unwrap();
        ["runs", "bodies"].map(|name| counts[name].as_u64().unwrap())
    }

    /// All that are showing, in order, as `FILE:LINE:COLUMN CODE HEADLINE`. Columns count characters from 1.
    pub fn diagnostics(&self) -> Vec<String> {
        let mut shown = vec![];
        for (file, diagnostics) in &self.published {
            let text = self.text(file);
            for found in diagnostics {
                let before = &text[..self.offset(&text, &found["range"]["start"])];
                let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count());
                let [code, headline] = ["code", "message"].map(|part| found[part].as_str().unwrap().lines().next());
                shown.push(format!("{file}:{line}:{} {} {}", column + 1, code.unwrap(), headline.unwrap()));
            }
        }
        shown
    }

    /// Sends nothing, and waits until just these files have diagnostics, with these codes.
    pub fn await_codes(&mut self, expected: &[(&str, &str)]) {
        let codes = |(file, all): (&String, &Vec<Value>)| {
            all.iter().map(|found| format!("{file} {}", found["code"].as_str().unwrap())).collect::<Vec<_>>()
        };
        while !self.published.iter().flat_map(codes).eq(expected.iter().map(|(file, code)| format!("{file} {code}"))) {
            self.receive();
        }
    }

    /// The line in which a range starts, with the range marked.
    pub fn marked(&self, file: &str, range: &Value) -> String {
        let text = self.text(file);
        let Range { start, end } = self.range(&text, range);
        let (before, after) = (text[..start].rsplit('\n').next().unwrap(), text[end..].split('\n').next().unwrap());
        format!("{before}«{}»{after}", &text[start..end]).trim().into()
    }

    /// Each with its file's name.
    pub fn locations(&self, found: &Value) -> Vec<String> {
        let show = |location: &Value| {
            let file = self.file(location["uri"].as_str().unwrap());
            let name = if file.starts_with('/') { file.rsplit('/').next().unwrap() } else { &file };
            format!("{name}: {}", self.marked(&file, &location["range"]))
        };
        match found {
            Value::Null => vec![],
            Value::Array(all) => all.iter().map(show).collect(),
            one => vec![show(one)],
        }
    }

    /// A file's text after some edits.
    pub fn edited(&self, file: &str, edits: &Value) -> String {
        let (old, mut new) = (self.text(file), self.text(file));
        for edit in edits.as_array().unwrap().iter().rev() {
            new.replace_range(self.range(&old, &edit["range"]), edit["newText"].as_str().unwrap());
        }
        new
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
