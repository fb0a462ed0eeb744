//! The editor at the other end: what it can do, and sending to it.

use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::Value;

use crate::positions::Encoding;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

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

/// The path of a `file:` URI, with no link among the directories that exist.
pub fn path_of(uri: &Value) -> Option<PathBuf> {
    let rest = uri.as_str()?.strip_prefix("file:")?;
    let rest = rest.strip_prefix("//").map_or(rest, |rest| rest.strip_prefix("localhost").unwrap_or(rest));
    let path = PathBuf::from(&*percent_decode_str(rest).decode_utf8().ok()?);
    let resolve = |directory: &Path| {
        let (mut resolved, rest) = (directory.canonicalize().ok()?, path.strip_prefix(directory).ok()?);
        resolved.extend(rest);
        Some(resolved)
    };
    path.ancestors().skip(usize::from(!path.is_dir())).find_map(resolve)
}

pub fn uri_of(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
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
