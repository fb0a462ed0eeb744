//! The paths of packages, and the names that they end in.

use std::fmt;
use std::str::FromStr;

use crate::Version;

/// Such as `example.org/kim/money` or `example.org/kim/money/v2`. It is safe as a relative file path and in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackagePath(String);

impl PackagePath {
    /// The path less a suffix such as `/v2`, and that suffix's number.
    fn split(&self) -> (&str, Option<u64>) {
        let suffixed = self.0.rsplit_once("/v").and_then(|(base, digits)| {
            let major: u64 = digits.parse().ok()?;
            (major >= 2 && major.to_string() == digits).then_some((base, Some(major)))
        });
        suffixed.unwrap_or((&self.0, None))
    }

    /// The first part of the names of the package's modules.
    pub fn name(&self) -> &str {
        self.split().0.rsplit('/').next().unwrap_or_default()
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.split().0)
    }

    /// Refuses a release of another major version than the path's.
    pub fn check_major(&self, version: &Version) -> Result<(), String> {
        let (base, major) = self.split();
        match version.major() {
            _ if version.commit().is_some() => Ok(()),
            0 | 1 if major.is_none() => Ok(()),
            0 | 1 => Err(format!("version {version} belongs to the path {base}, not {self}")),
            wanted if major == Some(wanted) => Ok(()),
            wanted => Err(format!("version {version} belongs to the path {base}/v{wanted}, not {self}")),
        }
    }
}

impl FromStr for PackagePath {
    type Err = String;

    fn from_str(text: &str) -> Result<PackagePath, String> {
        let is_part = |(index, part): (usize, &str)| {
            let is_allowed =
                |byte: u8| byte.is_ascii_alphanumeric() || b"._~-".contains(&byte) || (index, byte) == (0, b':');
            !part.is_empty() && !part.starts_with(['.', '-']) && part.bytes().all(is_allowed)
        };
        if !text.split('/').enumerate().all(is_part) {
            return Err(format!(
                "`{text}` is not a package's path, such as example.org/team/money: \
                 its parts have letters, digits and `._~-`, and start with neither `.` nor `-`"
            ));
        }
        let path = PackagePath(text.into());
        check_name(path.name())?;
        Ok(path)
    }
}

impl fmt::Display for PackagePath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

pub fn check_name(name: &str) -> Result<(), String> {
    if matches!(name, "heff" | "test") {
        return Err(format!("the package name `{name}` is reserved"));
    }
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.bytes().all(is_allowed) {
        return Err(format!(
            "`{name}` is not a package name: that is a small letter, then small letters, digits and `_`"
        ));
    }
    Ok(())
}

/// A valid name that is like this one.
pub fn suggest_name(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_").to_lowercase() {
        name if name.is_empty() => "my_package".into(),
        name if check_name(&name).is_ok() => name,
        name => format!("my_{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_major_suffix_is_no_part_of_the_name_or_the_url() {
        let path: PackagePath = "example.org/money/v2".parse().unwrap();
        assert_eq!((path.name(), path.url().as_str()), ("money", "https://example.org/money"));
        let accepts = |version: &str| path.check_major(&version.parse().unwrap()).is_ok();
        assert_eq!(["1.0.0", "2.1.0", "3.0.0"].map(accepts), [false, true, false]);
    }

    #[test]
    fn no_path_leaves_a_directory_or_reads_as_an_option() {
        for text in ["../a", "a/../b", "/a", "a//b", "-u/a", "a/.git/b", "a b/c", "u@h/a", "a\\b", "a/", "", "a/heff"] {
            assert!(text.parse::<PackagePath>().is_err(), "{text}");
        }
    }

    #[test]
    fn suggestions_are_valid() {
        assert_eq!(
            ["My App-2", "3d", "test", "日本"].map(suggest_name),
            ["my_app_2", "my_3d", "my_test", "my_package"]
        );
    }
}
