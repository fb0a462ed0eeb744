//! Files that are named by a hash of what they are made from. Any of them may be deleted at any time.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The directory for what all of a user's projects share, or `fallback` if there is none that can be written.
pub fn shared_directory(fallback: &Path) -> PathBuf {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let directory = named.or_else(|| Some(env::home_dir()?.join(".cache"))).map(|cache| cache.join("heff"));
    directory.filter(|directory| std::fs::create_dir_all(directory).is_ok()).unwrap_or_else(|| fallback.into())
}

/// A name that differs whenever any of the parts does.
pub fn key<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&part.as_ref().len().to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex()[..32].into()
}

/// Unless the file is there, has `make` write it under another name and then moves it into place. So it is whole if
/// it is there, however many builds run at once.
pub fn ensure(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let directory = path.parent().unwrap_or(Path::new("."));
    let scratch = std::fs::create_dir_all(directory)
        .and_then(|()| tempfile::tempdir_in(directory))
        .with_context(|| format!("cannot write to {}", directory.display()))?;
    let draft = scratch.path().join(path.file_name().unwrap_or_default());
    make(&draft)?;
    std::fs::rename(&draft, path).with_context(|| format!("cannot write {}", path.display()))
}

/// As [`ensure`], for a file of this text.
pub fn ensure_text(path: &Path, text: &str) -> Result<()> {
    ensure(path, |draft| std::fs::write(draft, text).with_context(|| format!("cannot write {}", path.display())))
}
