//! `heff init`

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use heff_project::{VERSION, check_name, suggest_name};

/// In paths and texts, `NAME` stands for the package's name.
const FILES: [(&str, &str); 6] = [
    ("package.hf", include_str!("template/package.txt")),
    (".gitignore", ".heff/\n"),
    ("src/NAME/greeting.hf", include_str!("template/greeting.txt")),
    ("app/NAME/main.hf", include_str!("template/main.txt")),
    ("app/NAME/build.hf", include_str!("template/build.txt")),
    ("test/greeting.hf", include_str!("template/test.txt")),
];

#[derive(clap::Args)]
pub struct Init {
    /// The project's directory, which gives it its name; without one, the current directory
    dir: Option<PathBuf>,
}

impl Init {
    pub fn run(self) -> Result<ExitCode> {
        let root = self.dir.unwrap_or_default();
        let absolute = std::path::absolute(root.join("."))?;
        let absolute = if absolute.file_name().is_some() { absolute } else { absolute.canonicalize()? };
        let name = absolute.file_name().unwrap_or_default().to_string_lossy();
        if let Err(why) = check_name(&name) {
            bail!("{why}. Try a directory called `{}`", suggest_name(&name));
        }
        let filled = |template: &str| template.replace("NAME", &name).replace("VERSION", VERSION);
        let files = FILES.map(|(path, text)| (root.join(filled(path)), filled(text)));
        for (path, _) in &files {
            let is_obstacle = |above: &&std::path::Path| above.exists() && !above.is_dir();
            let obstacle = path.symlink_metadata().is_ok().then_some(path.as_path());
            if let Some(obstacle) = obstacle.or_else(|| path.ancestors().find(is_obstacle)) {
                bail!("{} already exists, so nothing was written", obstacle.display());
            }
        }
        for (path, text) in &files {
            let written = fs::create_dir_all(path.parent().unwrap_or(&root)).and_then(|()| fs::write(path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        for (path, _) in &files {
            writeln!(std::io::stdout(), "wrote {}", path.display())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
