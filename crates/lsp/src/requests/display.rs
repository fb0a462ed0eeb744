//! Requests that show something about the text.

use anyhow::Result;
use heff_base::Span;
use heff_ide::Kind;
use heff_ide::folding::Fold;
use serde_json::{Value, json};

use super::{Asked, OWN, Reach, markdown};

pub const TOKEN_TYPES: [(Kind, &str); 14] = [
    (Kind::Module, "namespace"),
    (Kind::Type, "type"),
    (Kind::Theory, "interface"),
    (Kind::TypeVariable, "typeParameter"),
    (Kind::Function, "function"),
    (Kind::Value, "variable"),
    (Kind::Local, "parameter"),
    (Kind::Tag, "enumMember"),
    (Kind::Field, "property"),
    (Kind::Operator, "operator"),
    (Kind::Keyword, "keyword"),
    (Kind::Comment, "comment"),
    (Kind::String, "string"),
    (Kind::Number, "number"),
];

pub fn hover(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let found = heff_ide::hover::hover(program, asked.cursor(positions)?, asked.survey);
        Ok(found.map(|(span, text)| json!({ "range": positions.range(span), "contents": markdown(&text) })).into())
    })
}

pub fn signature(asked: &Asked) -> Result<Value> {
    let sources = asked.load(Reach::Imports)?;
    let Some(found) = heff_ide::signature::signature(&sources, asked.cursor(&asked.positions(&sources, OWN))?) else {
        return Ok(Value::Null);
    };
    let label = crate::positions::Positions::new(&found.label, asked.client.encoding);
    let parameter = |span: &Span| json!({ "label": ([span.start, span.end].map(|at| label.line_and_column(at).1)) });
    let parameters: Vec<_> = found.parameters.iter().map(parameter).collect();
    let signature =
        json!({ "label": found.label, "parameters": parameters, "documentation": markdown(&found.documentation) });
    Ok(json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": found.active }))
}

pub fn hints(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let convert = |heff_ide::hints::Hint { offset, label, is_evidence }| {
            let kind = if is_evidence { 2 } else { 1 };
            json!({ "position": positions.position(offset), "label": label, "kind": kind, "paddingLeft": true })
        };
        Ok(heff_ide::hints::hints(program, OWN, asked.range(positions)?).into_iter().map(convert).collect())
    })
}

pub fn folds(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let convert = |(span, fold): (Span, Fold)| {
            let [start, end] = [span.start, span.end].map(|offset| positions.line_and_column(offset).0);
            let kind = match fold {
                Fold::Imports => "imports",
                Fold::Comment => "comment",
                Fold::Code => "region",
            };
            json!({ "startLine": start, "endLine": end, "kind": kind })
        };
        Ok(heff_ide::folding::folds(&program.modules()[OWN]).into_iter().map(convert).collect())
    })
}

pub fn tokens(asked: &Asked) -> Result<Value> {
    asked.with(Reach::Imports, |program, positions| {
        let (mut data, mut last) = (vec![], (0, 0));
        for (span, kind) in heff_ide::highlight::highlight(program, OWN, asked.range(positions)?) {
            let number = TOKEN_TYPES.iter().position(|known| known.0 == kind).unwrap_or(0) as u32;
            let mut start = span.start;
            // Few clients take a token of several lines.
            for piece in positions.text[span.range()].split(['\r', '\n']) {
                let end = start + piece.len() as u32;
                let (line, column) = positions.line_and_column(start);
                if !piece.is_empty() {
                    let step = if line == last.0 { column - last.1 } else { column };
                    data.extend([line - last.0, step, positions.line_and_column(end).1 - column, number, 0]);
                    last = (line, column);
                }
                start = end + 1;
            }
        }
        Ok(json!({ "data": data }))
    })
}
