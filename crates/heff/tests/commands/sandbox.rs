//! A temporary home, in which `https://example.org/NAME` is the repository `origins/NAME`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const HEFF: &str = env!("CARGO_BIN_EXE_heff");

pub const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub struct Sandbox {
    _directory: TempDir,
    pub root: PathBuf,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let directory = tempfile::Builder::new().prefix("heff é ").tempdir().unwrap();
        let sandbox = Sandbox { root: directory.path().canonicalize().unwrap(), _directory: directory };
        let origins = sandbox.path("origins");
        let configuration = format!(
            "[user]\nname = test\nemail = test@example.org\n[init]\ndefaultBranch = main\n\
             [protocol]\nallow = never\n[protocol \"file\"]\nallow = always\n\
             [url \"{}/\"]\ninsteadOf = https://example.org/\n",
            origins.display()
        );
        sandbox.write(".gitconfig", &configuration);
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_default()
    }

    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{file} has no {old}");
        self.write(file, &self.read(file).replace(old, new));
    }

    pub fn command(&self, directory: &str, program: impl AsRef<Path>) -> Command {
        let path = format!("{}:{}", Path::new(HEFF).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path(directory)).env_clear().env("PATH", path).env("HOME", &self.root);
        // The compiled runtime is shared, as it is slow to make.
        command
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            .env("LANG", "C.UTF-8")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(std::env::var_os("HEFF_CC").map(|compiler| ("HEFF_CC", compiler)));
        command
    }

    /// The words of `line` are separated by spaces.
    pub fn output(&self, directory: &str, line: &str) -> Output {
        let mut words = line.split(' ');
        self.command(directory, words.next().unwrap()).args(words).output().unwrap()
    }

    /// What a command prints. It must succeed.
    #[track_caller]
    pub fn run(&self, directory: &str, line: &str) -> String {
        let output = self.output(directory, line);
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{line}:\n{printed}{}", String::from_utf8_lossy(&output.stderr));
        printed
    }

    /// Checks that a command exits with 1, and says these words.
    #[track_caller]
    pub fn fails(&self, directory: &str, line: &str, words: &str) {
        let output = self.output(directory, line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(words), "{line}: {}\n{said}", output.status);
    }
}

impl Drop for Sandbox {
    /// Copies of packages are read-only.
    fn drop(&mut self) {
        self.output(".", "chmod -R u+w .");
    }
}

/// Waits until what `look` gives passes the test, and gives it.
#[track_caller]
pub fn eventually(look: impl Fn() -> String, test: impl Fn(&str) -> bool) -> String {
    let start = Instant::now();
    loop {
        let seen = look();
        if test(&seen) {
            return seen;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "still:\n{seen}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
