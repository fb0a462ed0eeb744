//! Renaming. The edited program is resolved again, and the rename is refused unless every name means what it did.

use std::collections::{BTreeMap, BTreeSet};

use heff_base::{Diagnostic, Lines, Span};
use heff_elab::Program;
use heff_resolve::{Module, ModuleId, Origin, Source};
use heff_syntax::{BUILT_IN_TYPES, TokenKind, lex};
use rayon::prelude::*;

use crate::interface::is_operator;
use crate::mention::{Mention, Target, mention_at};
use crate::references::everywhere;
use crate::text::{has_word, is_capitalised};
use crate::{Kind, Location, Position};

/// The spans in each module at which the new name goes.
pub type Edits = BTreeMap<ModuleId, Vec<Span>>;

/// Whether a file is the project's own.
pub type IsEditable<'a> = &'a dyn Fn(&Source) -> bool;

/// The name at the cursor, if it can be renamed.
pub fn prepare(program: Program, at: Position, is_editable: IsEditable) -> Result<Mention, String> {
    let mention = mention_at(program, at).ok_or("there is no name here")?;
    let modules = program.modules();
    let (name, home) = (Location { module: at.module, span: mention.span }.text(modules), mention.symbol.module);
    match mention.target {
        Target::Module(_) => Err("a module is named by its path: move the file".into()),
        Target::Global(id) if modules[id].derived => Err(format!("`{name}` is named by `deriving`")),
        _ if !is_editable(modules[home].source) => {
            Err(format!("`{name}` is defined in `{}`, outside this project", modules[home].source.name))
        }
        _ => Ok(mention),
    }
}

fn check_spelling(old: &str, new: &str, kind: Kind) -> Result<(), String> {
    let wanted = if is_operator(old) { TokenKind::Operator } else { TokenKind::Name };
    match lex(new).collect::<Vec<_>>()[..] {
        [token] if token.kind.is_keyword() || BUILT_IN_TYPES.contains(&new) => Err(format!("`{new}` is a keyword")),
        [_] if kind == Kind::Tag && !is_capitalised(new) => Err("a tag starts with a capital letter".into()),
        [token] if token.kind == wanted => Ok(()),
        _ => Err(format!("`{new}` is not {}", if is_operator(old) { "an operator" } else { "a name" })),
    }
}

fn place(program: Program, Location { module, span }: Location) -> String {
    let module = &program.modules()[module];
    format!("line {} of `{}`", Lines::new(module.text()).position(span.start).0, module.source.name)
}

/// Where an offset is after the edits.
fn shifted(edits: &Edits, module: ModuleId, offset: u32, new: &str) -> u32 {
    let earlier =
        edits.get(&module).map_or(&[][..], |spans| &spans[..spans.partition_point(|span| span.end <= offset)]);
    let width = earlier.first().map_or(0, |span| span.range().len());
    (offset as usize + earlier.len() * new.len() - earlier.len() * width) as u32
}

fn errors(program: Program, among: &[ModuleId]) -> Vec<(ModuleId, Diagnostic)> {
    let check = |&id: &ModuleId| {
        program.check_module(id, false).into_iter().filter(Diagnostic::is_error).map(move |error| (id, error))
    };
    among.par_iter().flat_map_iter(check).collect()
}

pub fn rename(program: Program, at: Position, new: &str, is_editable: IsEditable) -> Result<Edits, String> {
    let modules = program.modules();
    let mention = prepare(program, at, is_editable)?;
    let old = mention.symbol.text(modules);
    check_spelling(old, new, mention.kind(modules))?;
    let mut edits = Edits::new();
    for (module, found) in everywhere(program, &mention, at.module) {
        if !found.is_written {
            return Err(format!(
                "{} uses `{old}` without writing it",
                place(program, Location { module, span: found.span })
            ));
        }
        edits.entry(module).or_default().push(found.span);
    }
    let texts = edits.iter().map(|(&module, spans)| {
        let (text, mut edited, mut done) = (modules[module].text(), String::new(), 0);
        for span in spans {
            edited.extend([&text[done..span.start as usize], new]);
            done = span.end as usize;
        }
        (module, edited + &text[done..])
    });
    let moved = |module, span: Span| {
        let [start, end] = [span.start, span.end].map(|offset| shifted(&edits, module, offset, new));
        Location { module, span: Span::new(start, end) }
    };
    let expected: BTreeSet<_> =
        edits.iter().flat_map(|(&module, spans)| spans.iter().map(move |&span| moved(module, span))).collect();
    let is_affected = |module: &&Module| {
        edits.contains_key(&module.id)
            || (mention.is_shared(modules) && module.source.origin != Origin::Library && has_word(module.text(), new))
    };
    let affected: Vec<_> = modules.all().iter().filter(is_affected).map(|module| module.id).collect();
    let known: BTreeSet<_> = (errors(program, &affected).into_iter())
        .map(|(module, error)| (moved(module, error.span), error.code))
        .collect();
    let renamed = Mention { symbol: moved(mention.symbol.module, mention.symbol.span), ..mention.clone() };
    Program::with(&program.sources().edited(texts), |after| {
        let uses = everywhere(after, &renamed, at.module).into_iter();
        let actual: BTreeSet<_> = uses.map(|(module, found)| Location { module, span: found.span }).collect();
        let mut fresh = errors(after, &affected);
        fresh.retain(|(module, error)| !known.contains(&(Location { module: *module, span: error.span }, error.code)));
        let cause = |(module, error): &(ModuleId, Diagnostic)| {
            let place = place(after, Location { module: *module, span: error.span });
            Err(format!("that would be an error at {place}: {}", error.message))
        };
        let clash = fresh.iter().find(|(_, error)| matches!(error.code, "E0150" | "E0153" | "E0330"));
        match (clash, actual.difference(&expected).next(), expected.difference(&actual).next()) {
            (Some(clash), ..) => cause(clash),
            (_, Some(&taken), _) => Err(format!("that would capture the `{new}` at {}", place(after, taken))),
            (.., Some(&lost)) => Err(format!("another `{new}` would capture the `{old}` at {}", place(after, lost))),
            _ => fresh.first().map_or(Ok(()), cause),
        }
    })?;
    Ok(edits)
}
