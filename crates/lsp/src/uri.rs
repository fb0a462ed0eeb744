//! Between URIs and paths.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use heff_base::Diagnostic;
use heff_resolve::Source;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::Value;

const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// An empty directory outside any project, in which a document that has not been saved yet is taken to be.
static UNTITLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory = crate::library::shared_directory().join("untitled");
    std::fs::create_dir_all(&directory).and_then(|()| directory.canonicalize()).unwrap_or(directory)
});

/// Whether a diagnostic is only about a document's path, and the document has none.
pub fn needs_path(source: &Source, diagnostic: &Diagnostic) -> bool {
    diagnostic.code == "E0157" && Path::new(&source.path).starts_with(&*UNTITLED)
}

/// The path of a `file:` or an `untitled:` URI, with no link among the directories that exist.
pub fn path_of(uri: &Value) -> Option<PathBuf> {
    if let Some(name) = uri.as_str()?.strip_prefix("untitled:") {
        return Some(UNTITLED.join(percent_encode(name.as_bytes(), IN_NAME).to_string()));
    }
    let path = PathBuf::from(decoded(uri.as_str()?, cfg!(windows))?);
    let resolve = |directory: &Path| {
        let (mut resolved, rest) = (directory.canonicalize().ok()?, path.strip_prefix(directory).ok()?);
        resolved.extend(rest);
        Some(resolved)
    };
    path.ancestors().skip(usize::from(!path.is_dir())).find_map(resolve)
}

pub fn uri_of(path: &Path) -> String {
    match cfg!(windows) {
        true => encoded(after_scheme(&path.to_string_lossy()).as_bytes()),
        false => encoded(path.as_os_str().as_encoded_bytes()),
    }
}

fn decoded(uri: &str, on_windows: bool) -> Option<String> {
    let rest = percent_decode_str(uri.strip_prefix("file:")?).decode_utf8().ok()?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", &*rest),
    };
    match (host, on_windows) {
        ("" | "localhost", false) => Some(path.into()),
        ("" | "localhost", true) => Some(path.strip_prefix('/')?.replace('/', r"\")),
        (_, false) => None,
        (_, true) => Some(rest.replace('/', r"\")),
    }
}

fn encoded(host_and_path: &[u8]) -> String {
    format!("file://{}", percent_encode(host_and_path, ESCAPED))
}

/// The host and the path that a URI has for a path of Windows, which starts with `\\?\` if it is canonical.
fn after_scheme(path: &str) -> String {
    let local = path.strip_prefix(r"\\?\").unwrap_or(path);
    let shared = path.strip_prefix(r"\\?\UNC\").or(local.strip_prefix(r"\\"));
    shared.map_or(format!("/{local}"), str::to_owned).replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_has_drives_and_hosts() {
        for (uri, path) in [("file:///C:/a%20b/c.hf", r"C:\a b\c.hf"), ("file://host/share/c.hf", r"\\host\share\c.hf")]
        {
            assert_eq!(decoded(uri, true).as_deref(), Some(path));
            assert_eq!(encoded(after_scheme(path).as_bytes()), uri);
        }
        assert_eq!(decoded("file:///c%3A/c.hf", true).as_deref(), Some(r"c:\c.hf"));
        assert_eq!([r"\\?\C:\c.hf", r"\\?\UNC\host\c.hf"].map(after_scheme), ["/C:/c.hf", "host/c.hf"]);
    }

    #[test]
    fn unix_has_only_this_host() {
        for uri in ["file:///%C3%A9.hf", "file://localhost/é.hf", "file:/é.hf"] {
            assert_eq!(decoded(uri, false).as_deref(), Some("/é.hf"));
        }
        assert_eq!(decoded("file://host/c.hf", false), None);
    }
}
