//! What `package.hf` and an app's `build.hf` say.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use heff_base::{Diagnostic, Lines};
use heff_syntax::Parsed;
use heff_syntax::ast::Expr;

use crate::data::{self, Read, Record, refusal};
use crate::{PackagePath, VERSION, Version};

pub trait Manifest: Sized {
    fn of(parsed: &Parsed) -> Result<Self, Diagnostic>;

    fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let parsed = Parsed::new(text);
        Self::of(&parsed).map_err(|error| {
            let (line, column) = Lines::new(parsed.text()).position(error.span.start);
            anyhow!("{}:{line}:{column}: error[{}]: {}", path.display(), error.code, error.message)
        })
    }
}

#[derive(Clone, Debug)]
pub struct Package {
    pub path: PackagePath,
    pub require: Vec<Require>,
    pub replace: Vec<Replace>,
}

/// A package, and the least of its versions that will do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Require {
    pub path: PackagePath,
    pub version: Version,
}

#[derive(Clone, Debug)]
pub struct Replace {
    pub name: String,
    /// From the project's root.
    pub directory: PathBuf,
}

pub(crate) const PACKAGE_FIELDS: &[&str] = &["module", "heff", "require", "replace"];
pub(crate) const REQUIRE_FIELDS: &[&str] = &["name", "path", "version"];

impl Manifest for Package {
    fn of(parsed: &Parsed) -> Read<Package> {
        let record = Record::new(data::definition(parsed, "package")?, PACKAGE_FIELDS)?;
        let path = package_path(record.required("module")?)?;
        data::parsed(record.required("heff")?, |least| match Version::release(least)? > Version::release(VERSION)? {
            true => Err(format!("this package needs heff {least}, and this is heff {VERSION}")),
            false => Ok(()),
        })?;
        let mut names = vec![path.name().to_owned()];
        let require = record.list("require", |item| {
            let require = requirement(item)?;
            let name = require.path.name().to_owned();
            if names.contains(&name) {
                return Err(refusal(item.span, format!("there is already a package called `{name}` here")));
            }
            names.push(name);
            Ok(require)
        })?;
        let replace = record.list("replace", |item| {
            let record = Record::new(item, &["name", "dir"])?;
            let (name, directory) = (data::string(record.required("name")?)?, data::string(record.required("dir")?)?);
            Ok(Replace { name, directory: directory.into() })
        })?;
        Ok(Package { path, require, replace })
    }
}

fn package_path(value: Expr) -> Read<PackagePath> {
    let is_reserved = data::string(value)?.rsplit('/').next() == Some("heff");
    data::parsed(value, str::parse)
        .map_err(|error| Diagnostic { code: if is_reserved { "E0347" } else { error.code }, ..error })
}

fn requirement(value: Expr) -> Read<Require> {
    let record = Record::new(value, REQUIRE_FIELDS)?;
    let path = package_path(record.required("path")?)?;
    data::parsed(record.required("name")?, |name| match name == path.name() {
        true => Ok(()),
        false => Err(format!("the package at {path} is called `{}`, as its modules are", path.name())),
    })?;
    let version = data::parsed(record.required("version")?, |text| {
        let version = text.parse()?;
        path.check_major(&version).map(|()| version)
    })?;
    Ok(Require { path, version })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    C,
    Page,
}

/// How an app is built. Its paths are from the project's root.
#[derive(Clone, Debug)]
pub struct Build {
    pub backend: Backend,
    pub run: String,
    pub ships: Vec<PathBuf>,
    pub fuel: bool,
    pub include_dirs: Vec<PathBuf>,
    pub lib_dirs: Vec<PathBuf>,
}

impl Default for Build {
    fn default() -> Build {
        Build {
            backend: Backend::C,
            run: "main".into(),
            ships: vec![],
            fuel: true,
            include_dirs: vec![],
            lib_dirs: vec![],
        }
    }
}

impl Manifest for Build {
    fn of(parsed: &Parsed) -> Read<Build> {
        let fields = ["backend", "run", "ships", "fuel", "includeDirs", "libDirs"];
        let record = Record::new(data::definition(parsed, "build")?, &fields)?;
        let directory = |item| data::string(item).map(PathBuf::from);
        let default = Build::default();
        Ok(Build {
            backend: data::tag(record.required("backend")?, [("C", Backend::C), ("Page", Backend::Page)])?,
            run: record.get("run").map_or(Ok(default.run), data::string)?,
            ships: record.list("ships", |item| data::parsed(item, shipped))?,
            fuel: record
                .get("fuel")
                .map_or(Ok(default.fuel), |fuel| data::tag(fuel, [("True", true), ("False", false)]))?,
            include_dirs: record.list("includeDirs", directory)?,
            lib_dirs: record.list("libDirs", directory)?,
        })
    }
}

/// It is copied to the same path under the directory of installed programs, so it must stay inside both.
fn shipped(text: &str) -> Result<PathBuf, String> {
    let path: PathBuf = Path::new(text).components().filter(|part| *part != Component::CurDir).collect();
    let is_inside = path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)));
    is_inside.then_some(path).ok_or_else(|| format!("`{text}` is not a file or a folder inside the project"))
}
