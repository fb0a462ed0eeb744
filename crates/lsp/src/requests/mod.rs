//! The requests that are answered at once. Each loads a program, calls a feature of `heff_ide`, and converts.

mod display;
mod editing;
mod navigation;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use heff_base::Span;
use heff_elab::Program;
use heff_ide::survey::Survey;
use heff_ide::{Location, Position};
use heff_resolve::{ModuleId, Sources};
pub use navigation::implementation;
use serde_json::{Value, json};

use crate::client::Client;
use crate::files::{Files, Project};
use crate::positions::{Positions, object};
use crate::uri::path_of;

/// The document that a request is about is the first module of its program.
const OWN: ModuleId = ModuleId(0);

pub struct Asked<'a> {
    pub client: &'a Client,
    pub files: &'a Arc<Files>,
    pub survey: &'a Survey,
    pub params: &'a Value,
}

pub fn handler(method: &str) -> Option<fn(&Asked) -> Result<Value>> {
    Some(match method {
        "textDocument/hover" => display::hover,
        "textDocument/signatureHelp" => display::signature,
        "textDocument/inlayHint" => display::hints,
        "textDocument/foldingRange" => display::folds,
        "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => display::tokens,
        "textDocument/definition" => navigation::definition,
        "textDocument/references" => navigation::references,
        "textDocument/documentHighlight" => navigation::occurrences,
        "textDocument/documentSymbol" => navigation::outline,
        "workspace/symbol" => navigation::symbols,
        "textDocument/completion" => editing::completion,
        "completionItem/resolve" => editing::resolve_completion,
        "textDocument/formatting" => editing::format,
        "textDocument/codeAction" => editing::actions,
        "textDocument/prepareRename" => editing::prepare_rename,
        "textDocument/rename" => editing::rename,
        "heff/moduleName" => editing::module_name,
        _ => return None,
    })
}

pub fn capabilities(client: &Client) -> Value {
    let legend = json!({ "tokenTypes": display::TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": [] });
    json!({
        "positionEncoding": client.encoding.name(),
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "hoverProvider": true,
        "signatureHelpProvider": { "triggerCharacters": [" "] },
        "inlayHintProvider": true,
        "foldingRangeProvider": true,
        "semanticTokensProvider": { "legend": legend, "full": true, "range": true },
        "definitionProvider": true,
        "implementationProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "completionProvider": { "triggerCharacters": ["."], "resolveProvider": true },
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix", "refactor.rewrite"] },
        "renameProvider": { "prepareProvider": true },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

/// How much of the project a request needs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Imports,
    Project,
}

impl Asked<'_> {
    fn document(&self) -> Result<(Project, PathBuf)> {
        let path = path_of(&self.params["textDocument"]["uri"]).context("the document is not a file")?;
        Ok((self.files.around(&path)?, path))
    }

    fn load(&self, reach: Reach) -> Result<Arc<Sources>> {
        let (project, path) = self.document()?;
        project.load_from(&path, reach == Reach::Project)
    }

    fn positions<'s>(&self, sources: &'s Sources, module: ModuleId) -> Positions<'s> {
        Positions::new(sources.files[module.0 as usize].parsed.text(), self.client.encoding)
    }

    fn with<T>(&self, reach: Reach, work: impl FnOnce(Program, &Positions) -> Result<T>) -> Result<T> {
        let sources = self.load(reach)?;
        Program::with(&sources, |program| work(program, &self.positions(&sources, OWN)))
    }

    fn cursor(&self, positions: &Positions) -> Result<Position> {
        Ok(Position { module: OWN, offset: positions.offset(&self.params["position"])? })
    }

    /// The request's range, or else the whole text.
    fn range(&self, positions: &Positions) -> Result<Span> {
        self.params.get("range").map_or(Ok(Span::new(0, positions.text.len() as u32)), |range| positions.span(range))
    }

    fn uri(&self, program: Program, module: ModuleId) -> String {
        self.files.uri(&program.modules()[module].source.path)
    }

    /// It is quickest if those of one module are together.
    fn locations(&self, program: Program, found: &[Location]) -> Vec<Value> {
        let convert = |run: &[Location]| {
            let (uri, positions) = (self.uri(program, run[0].module), self.positions(program.sources(), run[0].module));
            run.iter()
                .map(|at| object([("uri", uri.as_str().into()), ("range", positions.range(at.span))]))
                .collect::<Vec<_>>()
        };
        found.chunk_by(|one, other| one.module == other.module).flat_map(convert).collect()
    }
}

fn markdown(text: &str) -> Value {
    json!({ "kind": "markdown", "value": text })
}
