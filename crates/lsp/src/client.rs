//! The editor at the other end: what it can do, and sending to it.

use std::path::PathBuf;

use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use serde_json::Value;

use crate::positions::Encoding;
use crate::uri::path_of;

#[derive(Clone, Default)]
pub struct Client {
    pub encoding: Encoding,
    pub nests_symbols: bool,
    pub folders: Vec<PathBuf>,
}

impl Client {
    pub fn of(initialize: &Value) -> Client {
        let capabilities = &initialize["capabilities"];
        let folders = match initialize["workspaceFolders"].as_array() {
            Some(folders) => folders.iter().filter_map(|folder| path_of(&folder["uri"])).collect(),
            None => path_of(&initialize["rootUri"]).into_iter().collect(),
        };
        Client {
            encoding: Encoding::chosen(&capabilities["general"]["positionEncodings"]),
            nests_symbols: capabilities["textDocument"]["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            folders,
        }
    }
}

/// An editor that has gone also closes our input, which ends the server. So a failure here needs no handling.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut std::io::stdout().lock());
}

pub fn notify(method: &str, params: Value) {
    send(Notification { method: method.into(), params });
}

pub fn answer(id: RequestId, result: Value) {
    send(Response { id, response_result: Ok(result) });
}

pub fn refuse(id: RequestId, code: ErrorCode, message: impl Into<String>) {
    send(Response::new_err(id, code as i32, message.into()));
}
