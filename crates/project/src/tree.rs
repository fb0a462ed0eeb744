//! A git tree as a directory of read-only files, and a directory's hash as a git tree.

use std::fs;
use std::io::{BufRead, Read, Seek, Write};
use std::path::{Component, Path};

use anyhow::{Context, Result, bail};
use sha1_smol::{Digest, Sha1};

use crate::git;
use crate::modes::{is_executable, path_of, set_directory_modes, set_mode, symlink};

/// Writes each file's exact bytes, which a checkout would pass through filters and attributes.
pub(crate) fn write(repository: &Path, tree: &str, target: &Path) -> Result<()> {
    let listing = git::output(git::bare(repository).args(["ls-tree", "-r", "-z", tree]))?;
    let (mut entries, mut requests) = (vec![], tempfile::tempfile_in(repository)?);
    // Each is `MODE TYPE HASH`, a tab, and the path.
    for entry in listing.split(|&byte| byte == 0).filter(|entry| !entry.is_empty()) {
        let tab = entry.iter().position(|&byte| byte == b'\t').context("git listed a tree in an unknown form")?;
        let path = path_of(&entry[tab + 1..])?;
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        if entry.starts_with(b"160000") || !path.components().all(is_plain) {
            bail!("a package cannot hold `{}`, which is a submodule or has a forbidden name", path.display());
        }
        requests.write_all(&[&entry[tab - 40..tab], b"\n"].concat())?;
        entries.push((&entry[..6], path));
    }
    requests.rewind()?;
    let contents = git::output(git::bare(repository).args(["cat-file", "--batch"]).stdin(requests))?;
    let (mut contents, mut links) = (&contents[..], vec![]);
    fs::create_dir(target)?;
    for (mode, path) in entries {
        let (bytes, file) = (next_blob(&mut contents)?, target.join(path));
        fs::create_dir_all(file.parent().unwrap_or(target))?;
        if mode == b"120000" {
            links.push((path, bytes));
        } else {
            fs::write(&file, bytes)?;
            set_mode(&file, if mode == b"100755" { 0o555 } else { 0o444 })?;
        }
    }
    // Links come last, so that nothing is written through one.
    for (path, destination) in &links {
        symlink(path_of(destination)?, target.join(path))?;
    }
    let root = target.canonicalize()?;
    match links.iter().find(|(path, _)| !target.join(path).canonicalize().is_ok_and(|real| real.starts_with(&root))) {
        Some((path, _)) => bail!("the link `{}` leads to nothing inside the package", path.display()),
        None => Ok(()),
    }
}

/// `HASH blob SIZE`, a line feed, the bytes, and a line feed.
fn next_blob(contents: &mut &[u8]) -> Result<Vec<u8>> {
    let mut header = String::new();
    contents.read_line(&mut header)?;
    let size: usize = header.split_whitespace().nth(2).context("git did not send a file")?.parse()?;
    let mut bytes = vec![0; size + 1];
    contents.read_exact(&mut bytes)?;
    bytes.pop();
    Ok(bytes)
}

pub(crate) fn remove(root: &Path) -> Result<()> {
    if root.exists() {
        set_directory_modes(root, 0o755)?;
        fs::remove_dir_all(root).with_context(|| format!("cannot remove {}", root.display()))?;
    }
    Ok(())
}

fn object(kind: &str, bytes: &[u8]) -> Digest {
    let mut hasher = Sha1::from(format!("{kind} {}\0", bytes.len()));
    hasher.update(bytes);
    hasher.digest()
}

/// What `git write-tree` would give. It tells a damaged copy from a whole one without running git.
pub(crate) fn hash(directory: &Path) -> Result<Digest> {
    let mut entries = vec![];
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let (path, metadata) = (entry.path(), entry.metadata()?);
        let (mode, digest) = if metadata.is_dir() {
            ("40000", hash(&path)?)
        } else if metadata.is_symlink() {
            ("120000", object("blob", fs::read_link(&path)?.as_os_str().as_encoded_bytes()))
        } else {
            (if is_executable(&metadata) { "100755" } else { "100644" }, object("blob", &fs::read(&path)?))
        };
        let name = entry.file_name();
        // Git orders a directory as if its name ended in a slash.
        let order = [name.as_encoded_bytes(), if metadata.is_dir() { b"/" } else { b"" }].concat();
        entries.push((order, [mode.as_bytes(), b" ", name.as_encoded_bytes(), b"\0", &digest.bytes()].concat()));
    }
    entries.sort();
    Ok(object("tree", &entries.into_iter().flat_map(|(_, entry)| entry).collect::<Vec<_>>()))
}
