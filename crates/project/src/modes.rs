//! Permissions and links as git records them. Windows has neither an execute bit nor links for every user.

use std::fs;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

#[cfg(unix)]
mod system {
    use std::fs::{Metadata, Permissions};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::PermissionsExt;
    pub use std::os::unix::fs::symlink;
    use std::path::Path;

    pub fn path_of(bytes: &[u8]) -> std::io::Result<&Path> {
        Ok(Path::new(std::ffi::OsStr::from_bytes(bytes)))
    }

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.permissions().mode() & 0o100 != 0
    }

    pub fn set(permissions: &mut Permissions, mode: u32) {
        permissions.set_mode(mode);
    }
}

#[cfg(windows)]
mod system {
    use std::fs::{Metadata, Permissions};
    pub use std::os::windows::fs::symlink_file as symlink;
    use std::path::Path;

    pub fn path_of(bytes: &[u8]) -> std::io::Result<&Path> {
        str::from_utf8(bytes).map(Path::new).map_err(std::io::Error::other)
    }

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn set(permissions: &mut Permissions, mode: u32) {
        permissions.set_readonly(mode & 0o200 == 0);
    }
}

pub(crate) use system::{is_executable, path_of, symlink};

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    system::set(&mut permissions, mode);
    fs::set_permissions(path, permissions)
}

/// Sets the mode of a directory and of each one under it.
pub fn set_directory_modes(root: &Path, mode: u32) -> io::Result<()> {
    let mut directories = WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    directories.try_for_each(|directory| set_mode(directory.path(), mode))
}
