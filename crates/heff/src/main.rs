//! The `heff` command.

mod commands;
mod files;
mod interface;
mod reference;
mod report;
mod test_report;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The stages recurse as deep as the source nests. Only the pages that are touched are ever backed by memory.
const STACK_SIZE: usize = 512 << 20;

fn main() -> ExitCode {
    let command = match commands::Command::try_parse() {
        Ok(command) => command,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build_global();
    pool.map_err(anyhow::Error::from).and_then(|()| rayon::scope(|_| command.run())).unwrap_or_else(|error| {
        let is_closed_pipe =
            error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe);
        if !is_closed_pipe {
            eprintln!("heff: {error:#}");
        }
        ExitCode::FAILURE
    })
}
