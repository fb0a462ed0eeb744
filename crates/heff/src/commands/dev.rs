//! `heff dev`

use std::process::ExitCode;

use anyhow::Result;
use heff_project::Backend;
use heff_workspace::Workspace;

use crate::child::Child;
use crate::watch::{INTERRUPTED, Watch, announce};

#[derive(clap::Args)]
pub struct Dev {
    /// The apps to run; without any, all of them
    #[arg(value_name = "APP")]
    apps: Vec<String>,
}

impl Dev {
    pub fn run(self) -> Result<ExitCode> {
        let workspace = Workspace::current_project()?;
        workspace.check_app_names(&self.apps)?;
        let mut watch = Watch::new(&workspace, &["app"])?;
        let mut running: Vec<(String, Child)> = vec![];
        loop {
            // In a process of its own, a build stops at once at Ctrl-C, and leaves no memory behind.
            let build =
                Child::start(std::env::current_exe()?, |command| command.arg("build").current_dir(&workspace.root))?;
            match watch.finish(build).map(|status| status.success()) {
                Some(true) => {
                    running.clear();
                    self.start(&workspace, &mut running).unwrap_or_else(|error| announce(&format!("{error:#}")));
                }
                Some(false) if running.is_empty() => announce("the build failed; waiting for a change"),
                Some(false) => announce("the build failed; what was running goes on"),
                None => {}
            }
            let report_ends = || {
                running.retain_mut(|(name, child)| {
                    child.status().inspect(|status| announce(&format!("{name} ended, with {status}"))).is_none()
                })
            };
            if !watch.changed(report_ends)? {
                return Ok(INTERRUPTED.into());
            }
        }
    }

    fn start(&self, workspace: &Workspace, running: &mut Vec<(String, Child)>) -> Result<()> {
        for app in workspace.apps(&self.apps)?.into_iter().filter(|app| app.build.backend == Backend::C) {
            announce(&format!("running {}", app.name));
            let child = Child::start(workspace.built_programs().join(app.file_name()), |command| command)?;
            running.push((app.name, child));
        }
        Ok(())
    }
}
