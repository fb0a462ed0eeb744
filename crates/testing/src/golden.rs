//! Texts that a test compares with a file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::trial::Reason;

/// The golden files of one module.
pub(crate) struct Goldens {
    directory: PathBuf,
    update: bool,
}

impl Goldens {
    pub fn beside(source: &Path, update: bool) -> Goldens {
        Goldens { directory: source.with_extension("golden"), update }
    }

    /// Compares a text with its file or, when updating, makes the file agree.
    pub fn compare(&self, name: &str, text: &[u8]) -> Result<(), Reason> {
        let allowed = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        if name.is_empty() || name.starts_with('.') || !name.chars().all(allowed) {
            let rule = "letters, digits, `-`, `_` and, except first, `.`";
            return Err(Reason::Because(format!("{name:?} cannot name a golden file, which has only {rule}")));
        }
        let path = self.directory.join(name);
        let because = |what: String| Reason::Because(format!("{}: {what}", path.display()));
        match std::fs::read(&path) {
            Ok(kept) if agrees(&kept, text) => Ok(()),
            _ if self.update => std::fs::create_dir_all(&self.directory)
                .map_err(anyhow::Error::from)
                .and_then(|()| heff_workspace::rewrite(&path, text))
                .map_err(|error| because(format!("{error:#}"))),
            Ok(kept) => Err(Reason::Golden {
                path: path.display().to_string(),
                expected: String::from_utf8_lossy(&kept).into(),
                actual: String::from_utf8_lossy(text).into(),
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(because("there is no such golden file; `heff test --update` writes it".into()))
            }
            Err(error) => Err(because(error.to_string())),
        }
    }
}

/// Git or an editor may have given the file a byte-order mark, or CRLF for each line feed.
fn agrees(kept: &[u8], text: &[u8]) -> bool {
    let unconverted = |kept: &str| kept.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    kept == text || str::from_utf8(kept).is_ok_and(|kept| unconverted(kept).as_bytes() == text)
}
