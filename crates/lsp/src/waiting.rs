//! "Go to implementation", whose answer comes from the survey, a program at a time.

use std::path::Path;

use heff_base::Span;
use heff_ide::survey::{Implementation, Site, Survey};
use lsp_server::RequestId;
use serde_json::{Value, json};

use crate::client::{answer, notify};
use crate::files::Files;
use crate::library::openable;
use crate::positions::{Encoding, Positions};

pub struct Search {
    pub site: Option<Site>,
    /// The answer if no program reaches the call.
    pub known: Vec<Value>,
    /// Present if the client takes partial results.
    pub token: Option<Value>,
    pub found: Vec<Value>,
}

/// A provider's operation in its own file or, failing that, its effect.
fn location(files: &Files, encoding: Encoding, Implementation { source, span, provider }: &Implementation) -> Value {
    let in_provider = provider.as_ref().and_then(|(extension, operation)| {
        let path = openable(&Path::new(&source.path).with_extension(extension).display().to_string());
        let text = std::fs::read_to_string(&path).ok()?;
        let stands_alone = |&at: &usize| !text[at + operation.len()..].starts_with(char::is_alphanumeric);
        let is_code =
            |&at: &usize| !text[..at].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with(['/', '*']));
        let at = text.match_indices(operation.as_str()).map(|found| found.0).filter(stands_alone).find(is_code)?;
        let range = Positions::new(&text, encoding).range(Span::new(at as u32, (at + operation.len()) as u32));
        Some((path.display().to_string(), range))
    });
    let declared = || (source.path.clone(), Positions::new(source.parsed.text(), encoding).range(*span));
    let (path, range) = in_provider.unwrap_or_else(declared);
    json!({ "uri": files.uri(&path), "range": range })
}

impl Search {
    /// Takes what the survey has added.
    pub fn advance(&mut self, survey: &Survey, files: &Files, encoding: Encoding) {
        let before = self.found.len();
        for each in self.site.iter().flat_map(|site| survey.servers(site)) {
            let location = location(files, encoding, each);
            if !self.found.contains(&location) {
                self.found.push(location);
            }
        }
        if let Some(token) = self.token.as_ref().filter(|_| self.found.len() > before) {
            notify("$/progress", json!({ "token": token, "value": self.found[before..] }));
        }
    }

    /// What has been sent in parts is not sent again.
    pub fn finish(self, id: RequestId) {
        let result = match self.token {
            _ if self.found.is_empty() => self.known,
            Some(_) => vec![],
            None => self.found,
        };
        answer(id, result.into());
    }
}
