//! Replacing a user's file.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// Writes a file whole or not at all. It keeps its permissions, and a symbolic link to it stays one.
pub fn rewrite(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // A pipe or a device is written to, and must not be replaced.
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            return fs::write(path, contents);
        }
        let real = if path.is_symlink() { path.canonicalize()? } else { std::path::absolute(path)? };
        let mut builder = tempfile::Builder::new();
        builder.prefix(".heff-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.tempfile_in(real.parent().unwrap_or(&real))?;
        if let Ok(old) = fs::metadata(&real) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(contents.as_ref())?;
        draft.as_file().sync_data()?;
        draft.persist(real)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
