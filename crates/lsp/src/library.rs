//! The embedded library as files on disk, which is the only way that an editor can show it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use heff_build::cache;
use heff_resolve::{Origin, Source};
use heff_workspace::{EMBEDDED, Library};

/// The user's cache, with no link in its path.
pub fn shared_directory() -> PathBuf {
    let shared = cache::shared_directory(&std::env::temp_dir());
    shared.canonicalize().unwrap_or(shared)
}

/// Where the embedded library is written out, for editors to open.
fn library_copy() -> &'static Path {
    static DIRECTORY: OnceLock<PathBuf> = OnceLock::new();
    DIRECTORY.get_or_init(|| {
        let library = Library::Embedded;
        let texts = library.files().into_iter().filter_map(|file| library.read(file.to_str()?));
        shared_directory().join("library").join(cache::key(texts))
    })
}

/// The path at which an editor can open a file. The library is written out whole, as its files import each other.
pub fn openable(path: &str) -> PathBuf {
    let Some(inside) = path.strip_prefix(EMBEDDED) else { return path.into() };
    let (directory, library) = (library_copy(), Library::Embedded);
    let is_there = |file: &str| std::fs::read_to_string(directory.join(file)).ok() == library.read(file);
    if !is_there(inside) {
        for file in library.files().iter().filter_map(|file| file.to_str()).filter(|file| !is_there(file)) {
            let path = directory.join(file);
            let made = std::fs::create_dir_all(path.parent().unwrap_or(directory)).map_err(anyhow::Error::from);
            if let Err(error) = made.and_then(|()| {
                cache::ensure(&path, |to| Ok(std::fs::write(to, library.read(file).unwrap_or_default())?))
            }) {
                eprintln!("heff: cannot write {}: {error:#}", path.display());
            }
        }
    }
    directory.join(inside)
}

/// Whether a file is the user's to change: not of the library that heff has, nor of a package that was fetched.
pub fn is_own(source: &Source) -> bool {
    let path = Path::new(&source.path);
    let is_copy =
        source.origin == Origin::Library && (source.path.starts_with(EMBEDDED) || path.starts_with(library_copy()));
    !is_copy && !std::fs::metadata(path).is_ok_and(|file| file.permissions().readonly())
}
