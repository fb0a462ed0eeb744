//! The main loop: the life cycle, changes to documents, and the requests that wait for the background.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Context, Result, anyhow};
use heff_ide::survey::Survey;
use heff_resolve::Contents;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde_json::{Value, json};

use crate::Toolchain;
use crate::background::{Background, Counts, Report};
use crate::client::{Client, answer, refuse};
use crate::files::{Document, Files};
use crate::positions::Positions;
use crate::requests::{self, Asked};
use crate::uri::path_of;
use crate::waiting::Search;

pub enum Event {
    Message(Message),
    /// The editor has closed our input.
    Closed,
    Changed(Vec<PathBuf>),
    /// From the background, with the generation that it is about.
    Report(u64, Report),
}

impl Event {
    fn cancels(&self, id: &RequestId) -> bool {
        matches!(self, Event::Message(Message::Notification(later)) if later.method == "$/cancelRequest" && later.params["id"] == json!(id))
    }
}

struct Server {
    client: Client,
    files: Arc<Files>,
    background: Background,
    /// Of the texts as they are now, so far.
    survey: Survey,
    /// Present once the background has finished with the texts as they are now.
    settled: Option<Counts>,
    searches: Vec<(RequestId, Search)>,
    awaiting_rest: Vec<RequestId>,
}

fn read_messages(events: &Sender<Event>) {
    let mut input = std::io::stdin().lock();
    loop {
        match Message::read(&mut input) {
            Ok(Some(message)) => drop(events.send(Event::Message(message))),
            Err(error) if error.kind() == ErrorKind::InvalidData => eprintln!("heff: a message is skipped: {error}"),
            Ok(None) | Err(_) => return drop(events.send(Event::Closed)),
        }
    }
}

/// Serves the editor on standard input and output. It checks on the calling thread, which needs a large stack.
pub fn serve(toolchain: Toolchain) -> Result<ExitCode> {
    let (events, inbox) = channel();
    let messages = events.clone();
    std::thread::Builder::new().spawn(move || read_messages(&messages))?;
    let (mut server, mut is_shut_down) = (None::<Server>, false);
    let mut queue = VecDeque::new();
    while let Some(event) = queue.pop_front().or_else(|| inbox.recv().ok()) {
        queue.extend(inbox.try_iter());
        match (event, &mut server) {
            (Event::Closed, _) => break,
            (Event::Message(Message::Notification(notification)), _) if notification.method == "exit" => break,
            (Event::Message(Message::Request(request)), _) if is_shut_down => {
                refuse(request.id, ErrorCode::InvalidRequest, "the server has been shut down");
            }
            (Event::Message(Message::Request(request)), _) if queue.iter().any(|later| later.cancels(&request.id)) => {
                refuse(request.id, ErrorCode::RequestCanceled, "cancelled");
            }
            (Event::Message(Message::Request(request)), None) if request.method == "initialize" => {
                let client = Client::of(&request.params);
                let info = json!({ "name": "heff", "version": env!("CARGO_PKG_VERSION") });
                answer(request.id, json!({ "capabilities": requests::capabilities(&client), "serverInfo": info }));
                let background = Background::start(&client, toolchain, events.clone())?;
                let (files, survey, settled, searches, awaiting_rest) = Default::default();
                server = Some(Server { client, files, background, survey, settled, searches, awaiting_rest });
            }
            (Event::Message(Message::Request(request)), None) => {
                refuse(request.id, ErrorCode::ServerNotInitialized, "the first request must be `initialize`");
            }
            (Event::Message(Message::Request(request)), Some(_)) if request.method == "shutdown" => {
                is_shut_down = true;
                answer(request.id, Value::Null);
            }
            (event, Some(server)) => server.handle(event),
            (_, None) => {}
        }
    }
    Ok(if is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A fault in one piece of work must not end the server.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("heff has failed inside: see the server's log")))
}

impl Server {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Message(Message::Request(request)) => self.request(request),
            Event::Message(Message::Notification(Notification { method, params })) => {
                if let Err(error) = guarded(|| self.notification(&method, &params)) {
                    eprintln!("heff: {method}: {error:#}");
                }
            }
            Event::Changed(paths) => self.changed_on_disk(paths),
            Event::Report(generation, report) if generation == self.background.generation() => self.report(report),
            _ => {}
        }
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        let asked = Asked { client: &self.client, files: &self.files, survey: &self.survey, params: &params };
        let outcome = match (method.as_str(), requests::handler(&method)) {
            (_, Some(handler)) => guarded(|| handler(&asked)).map(|result| answer(id.clone(), result)),
            ("textDocument/implementation", _) => {
                guarded(|| requests::implementation(&asked)).map(|search| self.search(id.clone(), search))
            }
            ("heff/settled", _) => {
                self.awaiting_rest.push(id);
                return self.settled.into_iter().for_each(|counts| self.report(Report::Finished(counts)));
            }
            _ => return refuse(id, ErrorCode::MethodNotFound, format!("there is no request `{method}`")),
        };
        if let Err(error) = outcome {
            refuse(id, ErrorCode::RequestFailed, format!("{error:#}"));
        }
    }

    fn search(&mut self, id: RequestId, mut search: Search) {
        let is_complete = self.settled.is_some() || search.site.is_none();
        search.token.take_if(|_| is_complete);
        search.advance(&self.survey, &self.files, self.client.encoding);
        if is_complete {
            search.finish(id);
        } else {
            self.searches.push((id, search));
            self.background.hurry();
        }
    }

    fn report(&mut self, report: Report) {
        match report {
            Report::Part(part) => {
                self.survey.merge(part);
                for (_, search) in &mut self.searches {
                    search.advance(&self.survey, &self.files, self.client.encoding);
                }
            }
            Report::Finished(counts) => {
                self.settled = Some(counts);
                self.searches.drain(..).for_each(|(id, search)| search.finish(id));
                let result = json!({ "runs": counts.runs, "bodies": counts.bodies });
                self.awaiting_rest.drain(..).for_each(|id| answer(id, result.clone()));
            }
        }
    }

    fn restart(&mut self, touched: Vec<PathBuf>) {
        (self.survey, self.settled) = Default::default();
        self.background.restart(&self.files, &self.client, touched);
        if !self.searches.is_empty() {
            self.background.hurry();
        }
    }

    fn changed_on_disk(&mut self, paths: Vec<PathBuf>) {
        self.files.forget(&paths);
        // Of an open document only the editor's text counts, but manifests are also read from the disk.
        let is_hidden = |path: &PathBuf| {
            self.files.open.contains_key(path) && !path.ends_with("package.hf") && !path.ends_with("build.hf")
        };
        if paths.is_empty() || !paths.iter().all(is_hidden) {
            self.restart(paths);
        }
    }

    /// The text of a document after some changes.
    fn changed(&self, document: &Document, changes: &Value) -> Result<String> {
        let mut text = document.parsed.text().to_owned();
        for change in changes.as_array().context("there are no changes")? {
            let new = change["text"].as_str().context("a change has no text")?;
            let replaced = match &change["range"] {
                Value::Null => 0..text.len(),
                range => Positions::new(&text, self.client.encoding).span(range)?.range(),
            };
            text.replace_range(replaced, new);
        }
        Ok(text)
    }

    fn notification(&mut self, method: &str, params: &Value) -> Result<()> {
        let document = &params["textDocument"];
        let paths = |list: &Value| {
            list.as_array().into_iter().flatten().filter_map(|each| path_of(&each["uri"])).collect::<Vec<_>>()
        };
        match (method, path_of(&document["uri"])) {
            ("initialized", _) => self.restart(vec![]),
            ("$/cancelRequest", _) => {
                let id: RequestId = serde_json::from_value(params["id"].clone())?;
                let searches = self.searches.extract_if(.., |search| search.0 == id).map(|search| search.0);
                for id in searches.chain(self.awaiting_rest.extract_if(.., |waiting| *waiting == id)) {
                    refuse(id, ErrorCode::RequestCanceled, "cancelled");
                }
            }
            ("workspace/didChangeWatchedFiles", _) => self.changed_on_disk(paths(&params["changes"])),
            ("workspace/didChangeWorkspaceFolders", _) => {
                let removed = paths(&params["event"]["removed"]);
                self.client.folders.retain(|folder| !removed.contains(folder));
                self.client.folders.extend(paths(&params["event"]["added"]));
                self.restart(vec![]);
            }
            ("textDocument/didSave", Some(path)) => self.changed_on_disk(vec![path]),
            ("textDocument/didClose", Some(path)) => {
                Arc::make_mut(&mut self.files).open.remove(&path);
                self.restart(vec![path]);
            }
            ("textDocument/didOpen" | "textDocument/didChange", Some(path)) => {
                let text = match document["text"].as_str() {
                    Some(text) => text.into(),
                    None => {
                        self.changed(self.files.open.get(&path).context("it is not open")?, &params["contentChanges"])?
                    }
                };
                let (uri, version) =
                    (document["uri"].as_str().unwrap_or_default().into(), document["version"].as_i64());
                let opened = Document { uri, version: version.unwrap_or(0), parsed: Contents::new(text) };
                Arc::make_mut(&mut self.files).open.insert(path.clone(), opened);
                self.searches
                    .drain(..)
                    .for_each(|(id, _)| refuse(id, ErrorCode::ContentModified, "the text has changed"));
                self.restart(vec![path]);
            }
            _ => {}
        }
        Ok(())
    }
}
