//! What a top-level name or a tag means in a module.

use crate::{DefinitionId, Import, ModuleId, Modules, Origin};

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
        for import in self[module].imports.iter().filter(|import| import.alias == alias) {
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

    pub fn is_alias(&self, module: ModuleId, name: &str) -> bool {
        self[module].imports.iter().any(|import| import.alias == Some(name))
    }

    /// The library sees all of the prelude.
    /// The modules of `std` also see what one another hide.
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
    pub fn reachable(&self, module: ModuleId, alias: Option<&str>) -> Vec<ModuleId> {
        let imports = self[module].imports.iter().filter(|import| import.alias == alias);
        distinct(alias.is_none().then_some(module), imports)
    }

    /// The modules whose instances this one sees, other than itself.
    pub fn instance_sources(&self, module: ModuleId) -> Vec<ModuleId> {
        distinct(None, self[module].imports.iter())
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

    /// Every definition that can be named with this alias, or with none.
    pub fn in_scope(&self, module: ModuleId, visible: u32, alias: Option<&str>) -> Vec<DefinitionId> {
        let is_visible =
            |id: &DefinitionId| if id.module == module { id.index < visible } else { self.can_see(module, *id) };
        self.reachable(module, alias).into_iter().flat_map(|owner| self[owner].ids()).filter(is_visible).collect()
    }
}

fn distinct<'a>(first: Option<ModuleId>, imports: impl Iterator<Item = &'a Import<'a>>) -> Vec<ModuleId> {
    let mut modules: Vec<_> = first.into_iter().chain(imports.filter_map(|import| import.module)).collect();
    modules.sort_unstable();
    modules.dedup();
    modules
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = name.len() / 3;
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&name.to_lowercase(), &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}
