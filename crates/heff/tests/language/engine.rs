//! The ways of running compiled code.

use std::path::Path;
use std::process::{Command, Output, Stdio};

/// The heff of this build, or the one that `HEFF` names.
pub fn heff(directory: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("HEFF").unwrap_or(env!("CARGO_BIN_EXE_heff").into()));
    command.current_dir(directory).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).env("NO_COLOR", "1");
    command.env_remove("HEFF_CC").env_remove("HEFF_CFLAGS").env_remove("HEFF_LIB").stdin(Stdio::null());
    command
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Native {
    /// As `heff run` builds, but counting objects.
    Development,
    /// The system's compiler at `-O1` on a release's C, counting objects, under AddressSanitizer and UBSan.
    Sanitised,
    /// The compiler that heff prefers, which is zig where there is one, at `-O2` and with the real allocator.
    Release,
    /// The system's compiler under ThreadSanitizer, whose own record of the stack would not let calls be jumps.
    Threaded,
}

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
    /// How many objects were made, and how many were left, if they were counted.
    pub counts: Option<(u64, u64)>,
}

impl Native {
    pub const ALL: [Native; 2] = [Native::Sanitised, Native::Release];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn run(self, file: &Path, input: Stdio, flags: &str) -> Ran {
        let mut command = heff(file.parent().unwrap());
        match self {
            Native::Development => command.arg("run").env("HEFF_CFLAGS", format!("-DHEFF_CHECKED {flags}")),
            Native::Sanitised => {
                let checks = "-DHEFF_CHECKED -fsanitize=address,undefined -fno-sanitize-recover=all";
                command.args(["run", "--release"]).env("HEFF_CC", "cc");
                command.env("HEFF_CFLAGS", format!("-O1 {checks} {flags}"));
                // The runtime counts what is left, and catches its own stack overflow.
                command.env("ASAN_OPTIONS", "detect_leaks=0:handle_segv=0:use_sigaltstack=0")
            }
            Native::Threaded => {
                let checks = "-fsanitize=thread --param=tsan-instrument-func-entry-exit=0";
                command.arg("run").env("HEFF_CC", "cc").env("HEFF_CFLAGS", format!("{checks} {flags}"))
            }
            Native::Release => command.args(["run", "--release"]).env("HEFF_CFLAGS", flags),
        };
        let Output { status, stdout, stderr } = command.arg(file.file_name().unwrap()).stdin(input).output().unwrap();
        let mut err = text(&stderr);
        let counts = err.rfind("heff: ").and_then(|start| {
            let (made, left) = err[start + 6..].strip_suffix(" live\n")?.split_once(" allocations, ")?;
            let counts = (made.parse().ok()?, left.parse().ok()?);
            err.truncate(start);
            Some(counts)
        });
        Ran { status: status.code(), out: text(&stdout), err, counts }
    }
}
