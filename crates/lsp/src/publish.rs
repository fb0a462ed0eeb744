//! Sends each file's diagnostics, when they or its version have changed.

use std::path::Path;

use heff_base::Diagnostic;
use heff_resolve::Source;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::client::notify;
use crate::files::Files;
use crate::positions::{Encoding, Positions};

/// Past this many in one file, more only bury the first.
const MOST_SENT: usize = 1000;

pub fn diagnostic(found: &Diagnostic, uri: &str, positions: &Positions) -> Value {
    let lines: Vec<_> =
        [&found.message].into_iter().chain(&found.label).chain(&found.notes).map(String::as_str).collect();
    let related = found.related.iter().map(
        |(span, message)| json!({ "location": { "uri": uri, "range": positions.range(*span) }, "message": message }),
    );
    json!({
        "range": positions.range(found.span),
        "severity": if found.is_error() { 1 } else { 2 },
        "code": found.code,
        "source": "heff",
        "message": lines.join("\n"),
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}

#[derive(Default)]
pub struct Publisher {
    pub encoding: Encoding,
    /// What was last sent for each path.
    sent: FxHashMap<String, Value>,
}

impl Publisher {
    pub fn publish(&mut self, files: &Files, source: &Source, found: &[Diagnostic]) {
        let version = files.open.get(Path::new(&source.path)).map(|document| document.version);
        if version.is_none() && found.is_empty() && !self.sent.contains_key(&source.path) {
            return;
        }
        let (uri, positions) = (files.uri(&source.path), Positions::new(source.parsed.text(), self.encoding));
        let diagnostics: Vec<_> = found.iter().take(MOST_SENT).map(|each| diagnostic(each, &uri, &positions)).collect();
        let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
        if let Some(version) = version {
            params["version"] = version.into();
        }
        if self.sent.get(&source.path) != Some(&params) {
            self.sent.insert(source.path.clone(), params.clone());
            notify("textDocument/publishDiagnostics", params);
        }
    }

    /// Has a document that is opened again be told its diagnostics again.
    pub fn forget_version(&mut self, path: &Path) {
        if let Some(params) = self.sent.get_mut(&path.display().to_string()) {
            params["version"] = Value::Null;
        }
    }

    /// Withdraws the diagnostics of every other file.
    pub fn keep_only(&mut self, paths: &FxHashSet<String>) {
        for (_, params) in self.sent.extract_if(|path, _| !paths.contains(path)) {
            notify("textDocument/publishDiagnostics", json!({ "uri": params["uri"], "diagnostics": [] }));
        }
    }
}
