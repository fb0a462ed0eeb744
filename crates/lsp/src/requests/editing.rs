//! Requests whose answers change the text.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use heff_base::{Fix, Span};
use heff_elab::Program;
use heff_ide::completion::{Completions, Item, documentation};
use heff_ide::format::Refusal;
use heff_ide::{Kind, Position, actions};
use heff_resolve::{Origin, Source};
use heff_syntax::Parsed;
use serde_json::{Value, json};

use super::{Asked, OWN, Reach, markdown};
use crate::files::Project;
use crate::library::is_own;
use crate::positions::object;
use crate::publish::diagnostic;
use crate::uri::needs_path;

fn item_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Function => 3,
        Kind::Field => 5,
        Kind::Theory => 8,
        Kind::Module => 9,
        Kind::Keyword => 14,
        Kind::Tag => 20,
        Kind::Value => 21,
        Kind::Type => 22,
        _ => 6,
    }
}

pub fn completion(asked: &Asked) -> Result<Value> {
    let (project, path) = asked.document()?;
    let sources = project.load_from(&path, false)?;
    let positions = asked.positions(&sources, OWN);
    let Completions { replaced, items } = heff_ide::completion::complete(&sources, asked.cursor(&positions)?, || {
        project.importable(&path).into_iter().map(|source| source.name).collect()
    });
    // An editor finds the start of a plain word by itself.
    let is_word = positions.text[replaced.range()].bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let convert = |(rank, Item { label, kind, detail, documented_in })| {
        let edit = (!is_word).then(|| positions.edit(replaced, &label));
        let (kind, order) = (item_kind(kind).into(), format!("{rank:05}").into());
        let mut item =
            object([("label", label.into()), ("kind", kind), ("detail", detail.into()), ("sortText", order)]);
        if let Some(edit) = edit {
            item["textEdit"] = edit;
        }
        if let Some(module) = documented_in {
            item["data"] = sources.files[module.0 as usize].path.as_str().into();
        }
        item
    };
    Ok(object([("isIncomplete", false.into()), ("items", items.into_iter().enumerate().map(convert).collect())]))
}

/// Adds the doc comment to an item, from the file that its `data` names.
pub fn resolve_completion(asked: &Asked) -> Result<Value> {
    let mut item = asked.params.clone();
    let file = item["data"].as_str().and_then(|path| asked.files.of_source(path));
    if let Some(text) = file.zip(item["label"].as_str()).and_then(|(file, name)| documentation(&file, name)) {
        item["documentation"] = markdown(&text);
    }
    Ok(item)
}

pub fn format(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| match heff_ide::format::format(program.modules(), OWN) {
        Ok(text) if text == positions.text => Ok(json!([])),
        Ok(text) => Ok(json!([positions.edit(Span::new(0, positions.text.len() as u32), &text)])),
        // The diagnostics say why, and formatting on save should not nag.
        Err(Refusal::Syntax(_)) => Ok(Value::Null),
        Err(Refusal::Unsafe) => bail!("the file is left alone: the new layout would change its meaning"),
    })
}

pub fn actions(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let (span, uri) = (asked.range(positions)?, asked.uri(program, OWN));
        let action = |fix: &Fix, kind: &str, resolved: &[Value]| {
            let edit = json!({ "changes": { &uri: [positions.edit(fix.span, &fix.replacement)] } });
            json!({ "title": fix.title, "kind": kind, "diagnostics": resolved, "edit": edit })
        };
        let mut found = actions::diagnostics_at(program, OWN, span);
        found.retain(|each| !needs_path(program.modules()[OWN].source, each));
        let (project, path) = asked.document()?;
        let importable = LazyCell::new(|| project.importable(&path));
        for each in found.iter_mut().filter(|each| actions::wants_import(each)) {
            let imports = actions::imports(&program.modules()[OWN], each.span, &importable);
            each.fixes.retain(|fix| !imports.contains(fix));
            each.fixes.splice(..0, imports);
        }
        let mut all = vec![];
        for each in &found {
            all.extend(each.fixes.iter().map(|fix| action(fix, "quickfix", &[diagnostic(each, &uri, positions)])));
        }
        let split = actions::split(program, Position { module: OWN, offset: span.start });
        all.extend(split.map(|fix| action(&fix, "refactor.rewrite", &[])));
        if let Some(only) = asked.params["context"]["only"].as_array() {
            let is_under = |kind: &Value, wanted: &Value| {
                kind.as_str().zip(wanted.as_str()).is_some_and(|(kind, wanted)| kind.starts_with(wanted))
            };
            all.retain(|action| only.iter().any(|wanted| is_under(&action["kind"], wanted)));
        }
        Ok(all.into())
    })
}

fn is_editable(project: &Project) -> impl Fn(&Source) -> bool {
    let packages = project.workspace.packages().into_iter().flat_map(|packages| packages.keys());
    let packages: Vec<_> = packages.map(String::as_str).collect();
    move |source| {
        let is_borrowed = packages.contains(&source.name.split('.').next().unwrap_or_default());
        std::path::Path::new(&source.path).starts_with(project.home()) && is_own(source) && !is_borrowed
    }
}

pub fn prepare_rename(asked: &Asked) -> Result<Value> {
    let (project, _) = asked.document()?;
    asked.with(Reach::Imports, |program, positions| {
        let mention = heff_ide::rename::prepare(program, asked.cursor(positions)?, &is_editable(&project));
        Ok(positions.range(mention.map_err(|why| anyhow!(why))?.span))
    })
}

pub fn rename(asked: &Asked) -> Result<Value> {
    let (project, _) = asked.document()?;
    let new = asked.params["newName"].as_str().context("there is no new name")?;
    asked.with(Reach::Project, |program: Program, positions| {
        let edits = heff_ide::rename::rename(program, asked.cursor(positions)?, new, &is_editable(&project));
        let convert = |(module, edits): (_, BTreeMap<Span, String>)| {
            let positions = asked.positions(program.sources(), module);
            (asked.uri(program, module), edits.iter().map(|(&span, new)| positions.edit(span, new)).collect::<Value>())
        };
        Ok(object([("changes", edits.map_err(|why| anyhow!(why))?.into_iter().map(convert).collect())]))
    })
}

/// Null for a manifest, and for a path that no claim can spell.
pub fn module_name(asked: &Asked) -> Result<Value> {
    let Ok((project, path)) = asked.document() else { return Ok(Value::Null) };
    let (name, origin) = project.workspace.name_of(&path);
    let claim = Parsed::new(format!("module {name}\n"));
    let is_spelt = claim.diagnostics().is_empty() && claim.file().claim.is_some_and(|claim| claim.name.text == name);
    let is_module = origin != Origin::Manifest && path.extension().is_some_and(|extension| extension == "hf");
    Ok((is_spelt && is_module).then_some(name).into())
}
