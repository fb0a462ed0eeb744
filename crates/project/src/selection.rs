//! Minimal version selection: of each package, the newest version that anything reachable asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::{Manifest, Package, Require};

/// A package that a project uses.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub selected: Require,
    pub directory: PathBuf,
    pub is_replaced: bool,
}

/// The project's packages by name. `copy` gives the directory of a version; only the project's own `replace` counts.
pub fn select(
    root: &Path,
    project: &Package,
    mut copy: impl FnMut(&Require) -> Result<PathBuf>,
) -> Result<BTreeMap<String, Dependency>> {
    let mut selected: BTreeMap<String, Dependency> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let mut wanted: Vec<_> = project.require.iter().rev().map(|require| (require.clone(), None)).collect();
    while let Some((require, asker)) = wanted.pop() {
        if require.path == project.path || !seen.insert(require.clone()) {
            continue;
        }
        let (path, name) = (&require.path, require.path.name());
        let described = format!("{path} {}", require.version);
        let context =
            || asker.as_ref().map_or(described.clone(), |asker| format!("{described}, which {asker} requires"));
        let namesake = selected.get(name).map_or(&project.path, |other| &other.selected.path);
        if namesake != path && namesake.name() == name {
            bail!("{}: it and {namesake} are both called `{name}`, so their modules would clash", context());
        }
        let replacement = project.replace.iter().find(|replace| replace.name == name);
        let directory = match replacement {
            Some(replace) => (root.join(&replace.directory).canonicalize())
                .with_context(|| format!("cannot read its replacement, {}", replace.directory.display())),
            None => copy(&require),
        };
        let directory = directory.with_context(context)?;
        let package = Package::read(&directory.join("package.hf")).with_context(context)?;
        if package.path != *path {
            bail!("{}: its package.hf says that it is {}", context(), package.path);
        }
        wanted.extend(package.require.into_iter().rev().map(|next| (next, Some(described.clone()))));
        if selected.get(name).is_none_or(|other| other.selected.version < require.version) {
            selected
                .insert(name.into(), Dependency { selected: require, directory, is_replaced: replacement.is_some() });
        }
    }
    Ok(selected)
}
