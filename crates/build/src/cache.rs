//! Files that are named by a hash of what they are made from. Any of them may be deleted at any time.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

const DAY: Duration = Duration::from_hours(24);
const DAYS_KEPT: u32 = 14;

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

/// Where the hash of a file's contents is kept.
fn seal_of(path: &Path) -> PathBuf {
    path.with_added_extension("seal")
}

/// Whether a file is still what [`ensure`] made. To ask is to use it.
pub fn is_whole(path: &Path) -> bool {
    note_use(path);
    let sealed = std::fs::read_to_string(seal_of(path));
    sealed.is_ok_and(|sealed| std::fs::read(path).is_ok_and(|contents| key([contents]) == sealed))
}

fn is_older(path: &Path, age: Duration) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// A seal's time says, to the day, when its file was last used.
fn note_use(path: &Path) {
    if is_older(&seal_of(path), DAY) {
        let seal = std::fs::File::options().write(true).open(seal_of(path));
        _ = seal.and_then(|seal| seal.set_modified(SystemTime::now()));
    }
}

/// Once a day, deletes the objects and programs that have long gone unused. What cannot be deleted stays.
pub fn trim(cache: &Path) {
    let marker = cache.join("trimmed");
    if marker.exists() && !is_older(&marker, DAY) || std::fs::write(&marker, "").is_err() {
        return;
    }
    let directories = ["objects", "programs"].into_iter().flat_map(|name| std::fs::read_dir(cache.join(name)));
    for seal in directories.flatten().flatten().map(|entry| entry.path()) {
        if seal.extension().is_some_and(|extension| extension == "seal") && is_older(&seal, DAY * DAYS_KEPT) {
            let file = seal.with_extension("");
            for stale in [&file, &file.with_extension("c"), &seal] {
                _ = std::fs::remove_file(stale);
            }
        }
    }
}

/// Unless the file is there and undamaged, has `make` write it.
pub fn ensure(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if is_whole(path) {
        return Ok(());
    }
    replace(path, |draft| {
        make(draft)?;
        ensure_text(&seal_of(path), &key([std::fs::read(draft)?]))
    })
}

/// Unless the file has this text, writes it.
pub fn ensure_text(path: &Path, text: &str) -> Result<()> {
    if std::fs::read(path).is_ok_and(|contents| contents == text.as_bytes()) {
        return Ok(());
    }
    replace(path, |draft| std::fs::write(draft, text).with_context(|| format!("cannot write {}", path.display())))
}

/// Has `make` write under another name, then moves that into place. So no other build sees half of a file.
fn replace(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let directory = path.parent().unwrap_or(Path::new("."));
    let scratch = std::fs::create_dir_all(directory)
        .and_then(|()| tempfile::tempdir_in(directory))
        .with_context(|| format!("cannot write to {}", directory.display()))?;
    let draft = scratch.path().join(path.file_name().unwrap_or_default());
    make(&draft)?;
    std::fs::rename(&draft, path).with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_long_gone_unused_is_trimmed() {
        let cache = tempfile::tempdir().unwrap();
        let [new, used, unused] = ["new.o", "used.o", "unused.o"].map(|name| cache.path().join("objects").join(name));
        for path in [&new, &used, &unused] {
            ensure(path, |draft| Ok(std::fs::write(draft, "code")?)).unwrap();
        }
        for path in [&used, &unused] {
            let seal = std::fs::File::options().write(true).open(seal_of(path)).unwrap();
            seal.set_modified(SystemTime::now() - DAY * (DAYS_KEPT + 1)).unwrap();
        }
        assert!(is_whole(&used));
        trim(cache.path());
        assert_eq!([new, used, unused].map(|path| path.exists()), [true, true, false]);
    }
}
