//! Renaming. The edited program is resolved again, and the rename is refused unless every name means what it did.

use std::collections::{BTreeMap, BTreeSet};

use heff_base::{Diagnostic, Lines, Span};
use heff_elab::{Program, Watch};
use heff_resolve::{DefinitionId, Module, ModuleId, Origin, Source, Sources};
use heff_syntax::{BUILT_IN_TYPES, Shape, TokenKind, is_capitalised, is_operator, lex};
use rayon::prelude::*;

use crate::mention::{Mention, Target, mention_at, take_mentions};
use crate::realign::realigned;
use crate::references::everywhere;
use crate::text::{has_word, holds};
use crate::{Kind, Location, Position};

/// The new text for each span of each module.
pub type Edits = BTreeMap<ModuleId, BTreeMap<Span, String>>;

/// Whether a file is the project's own.
pub type IsEditable<'a> = &'a dyn Fn(&Source) -> bool;

/// The name at the cursor, if it can be renamed.
pub fn prepare(program: Program, at: Position, is_editable: IsEditable) -> Result<Mention, String> {
    let mention = mention_at(program, at).ok_or("there is no name here")?;
    let modules = program.modules();
    let (name, home) = (Location { module: at.module, span: mention.span }.text(modules), mention.symbol.module);
    match mention.target {
        Target::Module(_) => Err("a module is named by its path: move the file".into()),
        Target::Global(id) if modules[id].derived => Err(format!("`{name}` is named by `deriving`: rename its type")),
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

/// The texts after some edits.
struct Edited {
    sources: Sources,
    /// Where each edit ends, before and after.
    ends: BTreeMap<Position, u32>,
}

impl Edited {
    fn new(program: Program, edits: &Edits) -> Edited {
        let mut ends = BTreeMap::new();
        let texts = edits.iter().map(|(&module, edits)| {
            let (text, mut edited, mut done) = (program.modules()[module].text(), String::new(), 0);
            for (span, new) in edits {
                edited.extend([&text[done..span.start as usize], new]);
                ends.insert(Position { module, offset: span.end }, edited.len() as u32);
                done = span.end as usize;
            }
            (module, edited + &text[done..])
        });
        Edited { sources: program.sources().edited(texts), ends }
    }

    fn moved(&self, Location { module, span }: Location) -> Location {
        let [start, end] = [span.start, span.end].map(|offset| {
            let last = self.ends.range(Position { module, offset: 0 }..=Position { module, offset }).next_back();
            last.map_or(offset, |(before, after)| offset - before.offset + after)
        });
        Location { module, span: Span::new(start, end) }
    }
}

/// What a type derives is named after it, so each such definition gets a new name too.
fn derived_from(program: Program, mention: &Mention, new: &str) -> Vec<(Mention, String)> {
    let modules = program.modules();
    let Target::Global(ty) = mention.target else { return vec![] };
    let is_its = |&id: &DefinitionId| modules[id].derived && holds(modules[ty].span, modules[id].span);
    let edits = Edits::from([(ty.module, [(mention.symbol.span, new.into())].into())]);
    let rename = |id: DefinitionId| {
        let after = Edited::new(program, &edits).sources;
        let name =
            after.files[id.module.0 as usize].parsed.outline().definitions.get(id.index as usize)?.name.text.into();
        Some((Mention { symbol: Location::of(modules, id), target: Target::Global(id), ..mention.clone() }, name))
    };
    modules[ty.module].ids().filter(is_its).filter_map(rename).collect()
}

/// A place with the old name that the checker could not resolve, because of an error around it.
fn unresolved(program: Program, mention: &Mention, id: ModuleId, errors: &[(ModuleId, Diagnostic)]) -> Option<Span> {
    let (modules, module) = (program.modules(), &program.modules()[id]);
    let has_it = |span: Span| has_word(Location { module: id, span }.text(modules), mention.name(modules));
    let mut seen = program.observe_where(id, has_it, Watch { untyped: true, ..Watch::default() });
    let known = take_mentions(modules, id, &mut seen);
    let is_doubtful =
        |span: Span| seen.doubtful.iter().chain(module.source.parsed.spoiled()).any(|&whole| holds(whole, span));
    let own = modules[mention.symbol.module].definitions.iter().find(|own| holds(own.span, mention.symbol.span));
    // Outside its definition, a local can only be the name of an argument.
    let is_in_reach = |span: Span| {
        mention.target != Target::Local
            || (id == mention.symbol.module && own.is_none_or(|own| holds(own.span, span)))
            || module.text()[span.end as usize..].trim_start().starts_with(":=")
    };
    let is_unresolved = |&span: &Span| {
        &module.text()[span.range()] == mention.name(modules)
            && is_doubtful(span)
            && is_in_reach(span)
            && known.binary_search_by_key(&span, |found| found.span).is_err()
            && !errors.iter().any(|(module, error)| *module == id && error.span == span && error.code == "E0308")
    };
    lex(module.text()).map(|token| token.span).find(is_unresolved)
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
    let old = mention.name(modules);
    check_spelling(old, new, mention.kind(modules))?;
    let mut renamed = vec![(mention.clone(), new.to_owned())];
    renamed.extend(derived_from(program, &mention, new));
    let mut edits = Edits::new();
    for (each, new) in &renamed {
        for (module, found) in everywhere(program, each, at.module) {
            if !found.is_written {
                let place = place(program, Location { module, span: found.span });
                return Err(format!("{place} uses `{}` without writing it", each.name(modules)));
            }
            edits.entry(module).or_default().insert(found.span, new.clone());
        }
    }
    let is_shared = mention.is_shared(modules);
    let is_affected = |module: &&Module| {
        let has_a_name = || has_word(module.text(), old) || renamed.iter().any(|(_, new)| has_word(module.text(), new));
        edits.contains_key(&module.id) || (is_shared && module.source.origin != Origin::Library && has_a_name())
    };
    let affected: Vec<_> = modules.all().iter().filter(is_affected).map(|module| module.id).collect();
    let before = errors(program, &affected);
    let hidden = affected
        .par_iter()
        .filter(|&&id| mention.can_be_in(&modules[id]))
        .find_map_first(|&module| Some(Location { module, span: unresolved(program, &mention, module, &before)? }));
    if let Some(hidden) = hidden {
        return Err(format!("an error hides what the `{old}` at {} means: mend that first", place(program, hidden)));
    }
    for (&module, edits) in &mut edits {
        edits.extend(realigned(modules[module].text(), edits));
    }
    let edited = Edited::new(program, &edits);
    let known: BTreeSet<_> = before
        .iter()
        .map(|&(module, ref error)| (edited.moved(Location { module, span: error.span }), error.code))
        .collect();
    Program::with(&edited.sources, |after| {
        let mut fresh = errors(after, &affected);
        fresh.retain(|(module, error)| !known.contains(&(Location { module: *module, span: error.span }, error.code)));
        let refuse = |(module, error): &(ModuleId, Diagnostic)| {
            let place = place(after, Location { module: *module, span: error.span });
            Err(format!("that would be an error at {place}: {}", error.message))
        };
        // A clash explains the captures that it causes, and a capture the other errors.
        fresh.iter().filter(|(_, error)| matches!(error.code, "E0150" | "E0153" | "E0330")).try_for_each(refuse)?;
        for (each, new) in &renamed {
            let places = edits.iter().flat_map(|(&module, edits)| {
                edits.iter().filter(|edit| edit.1 == new).map(move |(&span, _)| Location { module, span })
            });
            let expected: BTreeSet<_> = places.map(|place| edited.moved(place)).collect();
            let uses = everywhere(after, &Mention { symbol: edited.moved(each.symbol), ..each.clone() }, at.module);
            let actual: BTreeSet<_> =
                uses.iter().map(|&(module, ref found)| Location { module, span: found.span }).collect();
            if let Some(&taken) = actual.difference(&expected).next() {
                return Err(format!("that would capture the `{new}` at {}", place(after, taken)));
            } else if let Some(&lost) = expected.difference(&actual).next() {
                return Err(format!(
                    "another `{new}` would capture the `{}` at {}",
                    each.name(modules),
                    place(after, lost)
                ));
            }
        }
        fresh.iter().try_for_each(refuse)?;
        let is_reshaped = |&&id: &&ModuleId| Shape::of(modules[id].file()) != Shape::of(after.modules()[id].file());
        let reshaped = edits.keys().find(is_reshaped).map(|&id| &modules[id].source.name);
        reshaped.map_or(Ok(()), |name| Err(format!("that would change how `{name}` is parsed")))
    })?;
    Ok(edits)
}
