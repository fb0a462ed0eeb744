//! What a top-level name or a tag means in a module.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{DefinitionId, Import, ModuleId, Modules, Origin};

/// Up to so many open imports, each is asked for every name.
const FEW_IMPORTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(DefinitionId),
    /// Two written imports have it.
    Ambiguous(DefinitionId, DefinitionId),
    /// The module defines it further down.
    Below(DefinitionId),
    /// An import has it and does not expose it.
    Hidden(DefinitionId),
    /// It may be in an import that could not be found.
    Unknowable,
    Absent,
}

impl<'a> Modules<'a> {
    /// Looks up an unqualified name, for code that sees the module's first `visible` definitions.
    pub fn lookup(&self, module: ModuleId, visible: u32, name: &str) -> Lookup {
        match self[module].find(name) {
            Some(own) if own.index < visible => Lookup::Found(own),
            own => match (self.imported(module, None, name), own) {
                (Lookup::Absent | Lookup::Hidden(_), Some(own)) => Lookup::Below(own),
                (lookup, _) => lookup,
            },
        }
    }

    /// Looks in the imports with this alias, or in the open ones.
    pub fn imported(&self, module: ModuleId, alias: Option<&str>, name: &str) -> Lookup {
        let mut result = Lookup::Absent;
        for import in self.imports_that_may_have(module, alias, name).iter() {
            let Some(target) = import.module else {
                if result == Lookup::Absent {
                    result = Lookup::Unknowable;
                }
                continue;
            };
            if !import.written && matches!(result, Lookup::Found(_)) {
                break;
            }
            let Some(found) = self[target].find(name) else { continue };
            match result {
                _ if !self.can_see(module, found) && result == Lookup::Absent => result = Lookup::Hidden(found),
                _ if !self.can_see(module, found) => {}
                Lookup::Found(first) if first != found => return Lookup::Ambiguous(first, found),
                _ => result = Lookup::Found(found),
            }
        }
        result
    }

    fn imports_that_may_have(&self, module: ModuleId, alias: Option<&str>, name: &str) -> Cow<'_, [Import<'a>]> {
        let imports = self[module].imports_as(alias);
        if alias.is_some() || imports.len() <= FEW_IMPORTS {
            return imports.into();
        }
        let hash = |name: Option<&str>| FxBuildHasher.hash_one(name);
        let index = self[module].open_names.get_or_init(|| {
            let mut index = FxHashMap::<u64, Vec<usize>>::default();
            for (position, import) in imports.iter().enumerate() {
                let mut add = |name| index.entry(hash(name)).or_default().push(position);
                match import.module {
                    Some(target) => self[target].names.keys().for_each(|name| add(Some(name))),
                    None => add(None),
                }
            }
            index
        });
        // One that was not found may have any name.
        let lost = index.get(&hash(None)).into_iter().flatten().take(1);
        index.get(&hash(Some(name))).into_iter().flatten().chain(lost).map(|&position| imports[position]).collect()
    }

    pub fn is_alias(&self, module: ModuleId, name: &str) -> bool {
        !self[module].imports_as(Some(name)).is_empty()
    }

    /// The library sees all of the prelude, and the modules of `std` also see what one another hide.
    fn is_inside(&self, module: ModuleId, other: ModuleId) -> bool {
        let in_std =
            |id: ModuleId| self[id].source.origin == Origin::Library && self[id].source.name.starts_with("std.");
        module == other
            || (self[module].source.origin == Origin::Library && self.library("prelude") == Some(other))
            || (in_std(module) && in_std(other))
    }

    pub fn can_see(&self, module: ModuleId, definition: DefinitionId) -> bool {
        self[definition].exposed || self.is_inside(module, definition.module)
    }

    pub fn can_see_tags(&self, module: ModuleId, data: DefinitionId) -> bool {
        self[data].tags_exposed || self.is_inside(module, data.module)
    }

    /// The modules behind an alias or, with none, the module itself and its open imports. Each comes once.
    fn reachable(&self, module: ModuleId, alias: Option<&str>) -> Vec<ModuleId> {
        distinct(alias.is_none().then_some(module), self[module].imports_as(alias))
    }

    /// The instances that a module's imports give it.
    pub fn imported_instances(&self, module: ModuleId) -> impl Iterator<Item = DefinitionId> {
        let all = distinct(None, &self[module].imports).into_iter().flat_map(|import| self[import].instances());
        all.filter(move |&id| self.can_see(module, id))
    }

    /// The data types that have a tag of this name, where nothing else says which is meant.
    pub fn types_with_tag(&self, module: ModuleId, visible: u32, alias: Option<&str>, tag: &str) -> Vec<DefinitionId> {
        let with_tag = |owner: ModuleId| {
            self[owner].tags.get(tag).into_iter().flatten().map(move |&index| DefinitionId { module: owner, index })
        };
        let is_visible = |data: &DefinitionId| {
            if data.module == module { data.index < visible } else { self.can_see_tags(module, *data) }
        };
        self.reachable(module, alias).into_iter().flat_map(with_tag).filter(is_visible).collect()
    }

    /// The record types that can be named bare and have this field or, with none, all of them.
    pub fn types_with_field(&self, module: ModuleId, visible: u32, field: Option<&'a str>) -> Vec<DefinitionId> {
        let with_field = |owner: ModuleId| {
            self[owner]
                .fields
                .get(&field)
                .into_iter()
                .flatten()
                .map(move |&index| DefinitionId { module: owner, index })
        };
        let all = self.reachable(module, None).into_iter().flat_map(with_field);
        all.filter(|&id| self.is_visible(module, visible, id)).collect()
    }

    /// Every definition that can be named with this alias, or with none.
    pub fn in_scope(&self, module: ModuleId, visible: u32, alias: Option<&str>) -> impl Iterator<Item = DefinitionId> {
        let all = self
            .reachable(module, alias)
            .into_iter()
            .flat_map(move |owner| self[owner].ids().take(if owner == module { visible as usize } else { usize::MAX }));
        all.filter(move |&id| self.can_see(module, id))
    }

    fn is_visible(&self, module: ModuleId, visible: u32, id: DefinitionId) -> bool {
        if id.module == module { id.index < visible } else { self.can_see(module, id) }
    }
}

fn distinct(first: Option<ModuleId>, imports: &[Import]) -> Vec<ModuleId> {
    let mut modules: Vec<_> = first.into_iter().chain(imports.iter().filter_map(|import| import.module)).collect();
    modules.sort_unstable();
    modules.dedup();
    modules
}
