//! heff's own library: embedded in the binary, or read from a directory in its place.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../lib");

#[derive(Clone, Debug)]
pub enum Library {
    Embedded,
    Directory(PathBuf),
}

impl Library {
    /// The library that a file belongs to, else the one in `HEFF_LIB`, else the embedded one.
    pub fn around(path: &Path) -> Library {
        let is_library =
            |directory: &&Path| ["builtin.hf", "prelude.hf"].iter().all(|name| directory.join(name).is_file());
        let own = path.ancestors().find(is_library).map(Path::to_owned);
        let chosen = || std::env::var_os("HEFF_LIB").filter(|value| !value.is_empty()).map(PathBuf::from);
        own.or_else(chosen).map_or(Library::Embedded, Library::Directory)
    }

    /// A file's text, by its path inside the library.
    pub fn read(&self, path: &str) -> Option<String> {
        match self {
            Library::Embedded => EMBEDDED.get_file(path)?.contents_utf8().map(str::to_owned),
            Library::Directory(directory) => std::fs::read_to_string(directory.join(path)).ok(),
        }
    }

    /// Whether a module has a provider in C and none in JavaScript.
    pub fn is_only_for_c(&self, module: &str) -> bool {
        let has = |extension| self.read(&crate::file_of(module, extension)).is_some();
        has("provider.c") && !has("provider.js")
    }

    /// The path inside the library of each of its files.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = vec![];
        match self {
            Library::Embedded => {
                let mut directories = vec![&EMBEDDED];
                while let Some(directory) = directories.pop() {
                    files.extend(directory.files().map(|file| file.path().to_owned()));
                    directories.extend(directory.dirs());
                }
            }
            Library::Directory(root) => {
                let entries = walkdir::WalkDir::new(root).into_iter().flatten().filter(|entry| entry.path().is_file());
                files.extend(entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())));
            }
        }
        files.sort();
        files
    }
}
