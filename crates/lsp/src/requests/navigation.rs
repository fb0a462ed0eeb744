//! Requests that lead to other places.

use anyhow::Result;
use heff_elab::Program;
use heff_ide::mention::mention_at;
use heff_ide::outline::Symbol;
use heff_ide::references::{everywhere, in_module};
use heff_ide::{Kind, Location};
use serde_json::{Value, json};

use super::{Asked, OWN, Reach};
use crate::files::projects;
use crate::positions::Positions;
use crate::waiting::Search;

pub fn definition(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let found = mention_at(program, asked.cursor(positions)?).map(|mention| mention.definition(program.modules()));
        Ok(asked.locations(program, found.as_slice()).pop().into())
    })
}

pub fn implementation(asked: &Asked) -> Result<Search> {
    asked.with(Reach::Project, |program, positions| {
        let question = heff_ide::implementation::ask(program, asked.cursor(positions)?);
        let (known, token) =
            (asked.locations(program, &question.known), asked.params.get("partialResultToken").cloned());
        Ok(Search { site: question.site, known, token, found: vec![] })
    })
}

pub fn references(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Project, |program, positions| {
        let Some(mention) = mention_at(program, asked.cursor(positions)?) else { return Ok(Value::Null) };
        let written = everywhere(program, &mention, OWN).into_iter().filter(|(_, found)| found.is_written);
        let mut found: Vec<_> = written.map(|(module, found)| Location { module, span: found.span }).collect();
        if asked.params["context"]["includeDeclaration"] == false {
            found.retain(|&location| location != mention.symbol);
        }
        Ok(asked.locations(program, &found).into())
    })
}

pub fn occurrences(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let Some(mention) = mention_at(program, asked.cursor(positions)?) else { return Ok(Value::Null) };
        let written = in_module(program, &mention, OWN).into_iter().filter(|found| found.is_written);
        let is_binder = |span| mention.symbol == Location { module: OWN, span };
        Ok(written.map(|found| json!({ "range": positions.range(found.span), "kind": if is_binder(found.span) { 3 } else { 2 } })).collect())
    })
}

fn symbol_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Type => 23,
        Kind::Theory => 11,
        Kind::Function => 12,
        Kind::Tag => 22,
        Kind::Field => 8,
        _ => 14,
    }
}

fn nested(symbol: &Symbol, positions: &Positions) -> Value {
    json!({
        "name": symbol.name.text,
        "kind": symbol_kind(symbol.kind),
        "detail": symbol.detail(positions.text),
        "range": positions.range(symbol.span.to(symbol.name.span)),
        "selectionRange": positions.range(symbol.name.span),
        "children": symbol.children.iter().map(|child| nested(child, positions)).collect::<Vec<_>>(),
    })
}

fn flat(symbol: &Symbol, container: &str, location: &Value) -> Value {
    json!({ "name": symbol.name.text, "kind": symbol_kind(symbol.kind), "containerName": container, "location": location })
}

pub fn outline(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let (module, uri) = (&program.modules()[OWN], asked.uri(program, OWN));
        let symbols = heff_ide::outline::outline(module);
        if asked.client.nests_symbols {
            return Ok(symbols.iter().map(|symbol| nested(symbol, positions)).collect());
        }
        let entry = |symbol: &Symbol, container| {
            flat(symbol, container, &json!({ "uri": uri, "range": positions.range(symbol.span) }))
        };
        let with_children = symbols.iter().flat_map(|symbol| {
            let children = symbol.children.iter().map(|child| entry(child, symbol.name.text));
            std::iter::once(entry(symbol, &module.source.name)).chain(children)
        });
        Ok(with_children.collect())
    })
}

pub fn symbols(asked: &Asked) -> Result<Value> {
    let (query, mut all) = (asked.params["query"].as_str().unwrap_or_default(), vec![]);
    for project in projects(asked.files, &asked.client.folders) {
        Program::with(&project.load(&project.all_files()), |program| {
            let found = heff_ide::outline::search(program.modules(), query);
            let places: Vec<_> =
                found.iter().map(|&(module, ref symbol)| Location { module, span: symbol.name.span }).collect();
            for ((module, symbol), location) in found.iter().zip(asked.locations(program, &places)) {
                all.push(flat(symbol, &program.modules()[*module].source.name, &location));
            }
        });
    }
    Ok(all.into())
}
