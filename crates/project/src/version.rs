//! The versions of packages.

use std::fmt;
use std::str::FromStr;

/// A release, `a.b.c`, or a commit, `0.0.0-YYYYMMDDhhmmss-COMMIT`, which is older than every release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(semver::Version);

impl Version {
    pub fn release(text: &str) -> Result<Version, String> {
        let release = text.parse().ok().filter(|version: &Version| version.commit().is_none());
        release.ok_or_else(|| format!("`{text}` is not a version: write three numbers, as in 1.4.0"))
    }

    pub fn major(&self) -> u64 {
        self.0.major
    }

    /// The commit of a pseudo-version.
    pub fn commit(&self) -> Option<&str> {
        Some(self.0.pre.split_once('-')?.1)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Version, String> {
        let is_pseudo =
            text.strip_prefix("0.0.0-").and_then(|rest| rest.split_once('-')).is_some_and(|(time, commit)| {
                time.len() == 14
                    && time.bytes().all(|byte| byte.is_ascii_digit())
                    && (7..=40).contains(&commit.len())
                    && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
            });
        match semver::Version::parse(text) {
            Ok(version) if version.build.is_empty() && (version.pre.is_empty() || is_pseudo) => Ok(Version(version)),
            _ => Err(format!("`{text}` is not a version: write three numbers, as in 1.4.0, or a pseudo-version")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn commits_are_ordered_by_time_and_come_before_releases() {
        let texts =
            ["0.0.0-20250101000000-ffffffffffff", "0.0.0-20260101000000-000000000000", "0.0.0", "0.9.0", "0.10.0"];
        assert!(texts.map(|text| text.parse::<Version>().unwrap()).is_sorted());
    }

    #[test]
    fn nothing_else_is_a_version() {
        for text in ["1.2", "v1.2.3", "1.2.3-beta", "1.2.3+a", "01.2.3", "../1", "0.0.0-20250101000000---upload"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
