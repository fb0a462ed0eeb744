//! What could be written at the cursor.
//!
//! A name is put there and the one definition is checked, with its parameters opaque. So it needs no caller, and no
//! earlier text that was right.

use heff_base::Span;
use heff_elab::{Candidates, Program, Watch};
use heff_resolve::{Contents, ModuleId, Sources};
use heff_syntax::ast::{Role, TypeBody};
use heff_syntax::{BUILT_IN_TYPES, KEYWORDS, is_operator, lex};
use rustc_hash::FxHashSet;

use crate::interface::one_line;
use crate::mention::kind_of;
use crate::reference::blocks;
use crate::text::{PROBE, distance, fits, with_inserted, word_before};
use crate::{Kind, Position};

#[derive(Clone, Debug)]
pub struct Item {
    pub label: String,
    pub kind: Kind,
    pub detail: String,
    /// The module of a definition that has a doc comment. [`documentation`] gives it when the item is looked at.
    pub documented_in: Option<ModuleId>,
}

/// The items, likeliest first, and the text that one replaces.
pub struct Completions {
    pub replaced: Span,
    pub items: Vec<Item>,
}

fn plain(kind: Kind) -> impl Fn(&str) -> Item {
    move |label| Item { label: label.into(), kind, detail: String::new(), documented_in: None }
}

fn typed(kind: Kind) -> impl Fn((String, String)) -> Item {
    move |(label, detail)| Item { label, kind, detail, documented_in: None }
}

fn globals(program: Program, at: Position, alias: Option<&str>, visible: u32, prefix: &str) -> Vec<Item> {
    let (modules, mut items) = (program.modules(), vec![]);
    let mut ids: Vec<_> = modules.in_scope(at.module, visible, alias).collect();
    ids.sort_by_key(|&id| (modules[id].role() == Role::Instance, id.module != at.module));
    for id in ids {
        let definition = &modules[id];
        if !is_operator(definition.name.text) && !definition.derived && fits(prefix, definition.name.text) {
            let (label, kind) = (definition.name.text.into(), kind_of(definition));
            let detail =
                definition.signature().map(|ty| one_line(modules[id.module].text(), ty.span)).unwrap_or_default();
            items.push(Item { label, kind, detail, documented_in: definition.doc.map(|_| id.module) });
        }
        if let Some(TypeBody::Data(tags)) = definition.type_body().filter(|_| modules.can_see_tags(at.module, id)) {
            items.extend(tags.iter().map(|tag| typed(Kind::Tag)((tag.name.text.into(), definition.name.text.into()))));
        }
    }
    if alias.is_none() {
        let aliases = modules[at.module].imports.iter().filter_map(|import| import.alias);
        items.extend(aliases.map(plain(Kind::Module)));
        items.extend(BUILT_IN_TYPES.iter().copied().map(plain(Kind::Type)));
        items.extend(KEYWORDS.iter().copied().map(plain(Kind::Keyword)));
    }
    items
}

/// What the checker offers with this text at the cursor. Nothing if it never looked there.
fn probe(sources: &Sources, at: Position, inserted: &str, word: Span) -> Option<Vec<Item>> {
    let text = sources.files[at.module.0 as usize].parsed.text();
    let (prefix, before) = (&text[word.range()], text[..word.start as usize].trim_end());
    Program::with(&sources.edited([(at.module, with_inserted(text, at.offset, inserted))]), |program| {
        let watch = Watch { cursor: Some(at.offset), untyped: true, ..Watch::default() };
        let Candidates { globals: scope, locals, fields, tags, owner } =
            program.observe(at.module, Span::new(at.offset, at.offset), watch).candidates;
        if scope.is_none() && owner.is_none() {
            return None;
        }
        let is_field = scope.is_none() && before.ends_with(['.', '{', ',', '|']);
        if is_field && (tags.is_empty() || before.ends_with('.')) && !fields.is_empty() {
            return Some(fields.into_iter().map(typed(Kind::Field)).collect());
        }
        let tag = |(name, fields): (String, Vec<String>)| typed(Kind::Tag)((name, fields.join(", ")));
        let mut items: Vec<_> = locals.into_iter().rev().map(typed(Kind::Local)).collect();
        items.extend(tags.into_iter().filter(|_| !before.ends_with('.')).map(tag));
        items.extend(
            scope.into_iter().flat_map(|(alias, visible)| globals(program, at, alias.as_deref(), visible, prefix)),
        );
        Some(items)
    })
}

fn is_in_prose(text: &str, offset: u32) -> bool {
    let token = lex(text).find(|token| token.span.end >= offset);
    token.is_some_and(|token| token.span.start < offset && (token.kind.is_comment() || token.kind.is_literal()))
}

/// `importable` lists the modules that the file could import.
pub fn complete(sources: &Sources, at: Position, importable: impl FnOnce() -> Vec<String>) -> Completions {
    let text = sources.files[at.module.0 as usize].parsed.text();
    let line = text[..at.offset as usize].rsplit('\n').next().unwrap_or_default();
    let mut replaced = word_before(text, at.offset);
    let mut items = match line.strip_prefix("import ").map(str::trim_start) {
        Some(rest) if rest.contains(' ') => vec![],
        Some(path) => {
            replaced.start = at.offset - path.len() as u32;
            importable().iter().map(String::as_str).map(plain(Kind::Module)).collect()
        }
        None => {
            let is_projected = text[..replaced.start as usize].ends_with('.');
            // A field of a record that is being built is no setting until it has a value.
            let is_setting = text[..replaced.start as usize].trim_end().ends_with(['{', ',', '|', '.']);
            let anything = || {
                let is_code = !is_projected && !is_in_prose(text, at.offset);
                let prefix = &text[replaced.range()];
                is_code.then(|| Program::with(sources, |program| globals(program, at, None, u32::MAX, prefix)))
            };
            let as_setting = || {
                let items = is_setting.then(|| probe(sources, at, &format!("{PROBE} = _"), replaced))?;
                items.filter(|items| items.first().is_some_and(|first| first.kind == Kind::Field))
            };
            let as_name = || probe(sources, at, PROBE, replaced);
            let found = if is_projected { as_name().or_else(as_setting) } else { as_setting().or_else(as_name) };
            found.or_else(anything).unwrap_or_default()
        }
    };
    let mut seen = FxHashSet::default();
    items.retain(|Item { label, .. }| {
        !label.is_empty()
            && !label.contains(PROBE)
            && fits(&text[replaced.range()], label)
            && seen.insert(label.clone())
    });
    let typed = &text[replaced.range()];
    items.sort_by_key(|item| distance(typed, &item.label));
    Completions { replaced, items }
}

/// The doc comment of a file's definition, in Markdown.
pub fn documentation(file: &Contents, name: &str) -> Option<String> {
    let definition = file.outline().definitions.iter().find(|definition| definition.name.text == name)?;
    Some(blocks(&file.text()[definition.doc?.range()]).join("\n\n"))
}
