//! The user's copies of packages, and fetching into them.
//!
//! A copy is named by its hash as well as its version, is moved into place only when it is whole, and is hashed again
//! whenever it is used.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use tempfile::TempDir;

use crate::{PackagePath, Require, Sums, Version, git, tree};

pub struct Store {
    root: PathBuf,
}

impl Store {
    /// `HEFF_MODCACHE`, or else `~/.cache/heff/mod`.
    pub fn of_user() -> Result<Store> {
        let chosen = std::env::var_os("HEFF_MODCACHE").filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache/heff/mod")));
        Ok(Store { root: std::path::absolute(root.context("there is no home directory: set HEFF_MODCACHE")?)? })
    }

    fn directory(&self, require: &Require, hash: &str) -> PathBuf {
        self.root.join(format!("{}@{}-{}", require.path, require.version, &hash[..12]))
    }

    /// The copy of a version, if it is exactly what the sums say.
    pub fn verified(&self, require: &Require, sums: &Sums) -> Result<PathBuf> {
        let wanted = sums.0.get(require).context("it is not in heff.sum; run `heff get`")?;
        let directory = self.directory(require, wanted);
        if !directory.is_dir() {
            bail!("the tree that heff.sum names has not been fetched; run `heff get`");
        }
        if tree::hash(&directory)?.to_string() != *wanted {
            bail!("its copy in {} differs from heff.sum; run `heff get` to fetch it again", directory.display());
        }
        Ok(directory)
    }

    /// Waits until no other process is fetching, and clears what an interrupted one left.
    pub fn fetcher(self) -> Result<Fetcher> {
        let scratch = self.root.join(".fetching");
        let lock = fs::create_dir_all(&self.root).and_then(|()| File::create(self.root.join(".lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", self.root.display()))?;
        lock.lock()?;
        tree::remove(&scratch)?;
        fs::create_dir(&scratch)?;
        Ok(Fetcher { store: self, scratch, _lock: lock })
    }
}

pub struct Fetcher {
    pub store: Store,
    scratch: PathBuf,
    _lock: File,
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        let _ = tree::remove(&self.scratch);
    }
}

impl Fetcher {
    /// A new repository with what these references name at a package's origin.
    fn download(&self, path: &PackagePath, options: &[&str], references: &[&str]) -> Result<TempDir> {
        let repository = tempfile::tempdir_in(&self.scratch)?;
        git::output(git::command(repository.path()).args(["init", "--quiet", "--bare", "--template="]))?;
        let mut fetch = git::bare(repository.path());
        fetch.args(["fetch", "--quiet", "--no-tags"]).args(options).arg("--").arg(path.url()).args(references);
        git::output(&mut fetch).with_context(|| format!("cannot fetch from {}", path.url()))?;
        Ok(repository)
    }

    fn history(&self, path: &PackagePath) -> Result<TempDir> {
        self.download(path, &[], &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
    }

    /// The version that `heff get PATH@QUERY` means: a version, a branch or a commit; with none, the newest.
    pub fn resolve(&self, path: &PackagePath, query: Option<&str>) -> Result<Version> {
        if let Some(query) = query {
            if let Ok(version) = query.strip_prefix('v').unwrap_or(query).parse() {
                return path.check_major(&version).map(|()| version).map_err(|why| anyhow!(why));
            }
            let is_allowed = |letter: char| letter.is_alphanumeric() || "._/-+".contains(letter);
            if !query.starts_with(char::is_alphanumeric) || query.contains("..") || !query.chars().all(is_allowed) {
                bail!("`{query}` is not a version, a branch or a commit");
            }
            if query != "HEAD" {
                return pseudo_version(self.history(path)?.path(), query)
                    .with_context(|| format!("{path} has no version, branch or commit `{query}`"));
            }
        } else if let Some(newest) = self.releases(path)?.into_iter().max() {
            return Ok(newest);
        }
        pseudo_version(self.download(path, &["--depth=1"], &["HEAD"])?.path(), "FETCH_HEAD")
    }

    fn releases(&self, path: &PackagePath) -> Result<Vec<Version>> {
        let tags = git::text(git::command(&self.scratch).args(["ls-remote", "--tags", "--refs", "--", &path.url()]));
        let tags = tags.with_context(|| format!("cannot reach {}", path.url()))?;
        let versions = tags.lines().filter_map(|line| Version::release(line.split_once("\trefs/tags/v")?.1).ok());
        Ok(versions.filter(|version| path.check_major(version).is_ok()).collect())
    }

    /// Copies a version into the store, and gives its directory and its hash. `pinned` is the hash it must have.
    pub fn fetch(&self, require: &Require, pinned: Option<&str>) -> Result<(PathBuf, String)> {
        let Require { path, version } = require;
        let repository = match version.commit() {
            Some(_) => self.history(path)?,
            None => self.download(path, &["--depth=1"], &[&format!("refs/tags/v{version}")])?,
        };
        let repository = repository.path();
        if let Some(commit) = version.commit() {
            let real = pseudo_version(repository, commit).with_context(|| format!("there is no commit {commit}"))?;
            let time = |version: &Version| version.to_string().rsplit_once('-').map(|(time, _)| time.to_owned());
            if time(&real) != time(version) {
                bail!("the version of that commit is {real}");
            }
        }
        let tree = format!("{}^{{tree}}", version.commit().unwrap_or("FETCH_HEAD"));
        let hash = git::text(git::bare(repository).args(["rev-parse", "--verify", &tree]))?;
        if let Some(pinned) = pinned.filter(|pinned| *pinned != hash) {
            bail!(
                "it is refused, because its tree is {hash} and heff.sum says {pinned}. \
                 The tag may have been moved; if you trust the change, delete that line of heff.sum"
            );
        }
        let directory = self.store.directory(require, &hash);
        let is_whole = |directory: &Path| tree::hash(directory).is_ok_and(|found| found.to_string() == hash);
        if !is_whole(&directory) {
            let draft = repository.join("copy");
            tree::write(repository, &hash, &draft)?;
            if !is_whole(&draft) {
                bail!("its files cannot be stored here exactly as git has them");
            }
            tree::remove(&directory)?;
            fs::create_dir_all(directory.parent().unwrap_or(&self.store.root))?;
            fs::rename(draft, &directory)?;
        }
        crate::set_directory_modes(&directory, 0o555)?;
        Ok((directory, hash))
    }
}

fn pseudo_version(repository: &Path, revision: &str) -> Result<Version> {
    let mut log = git::bare(repository);
    log.env("TZ", "UTC").args(["log", "-1", "--no-show-signature", "--date=format-local:%Y%m%d%H%M%S"]);
    let line = git::text(log.args(["--format=%cd-%H", &format!("{revision}^{{commit}}"), "--"]))?;
    format!("0.0.0-{line:.27}").parse().map_err(|why: String| anyhow!(why))
}
