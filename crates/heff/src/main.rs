//! The `heff` command.

mod app;
mod child;
mod commands;
mod complete;
mod files;
mod foreign;
mod integration;
mod invocation;
mod javascript;
mod lower;
mod native;
mod progress;
mod report;
mod test_report;
mod watch;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The stages recurse as deep as the source nests. Only the pages that are touched are ever backed by memory.
const STACK_SIZE: usize = 384 << 20;

/// How many threads to work on, or 0 for one a core. Their stacks may take a quarter of a limited address space.
fn thread_count() -> usize {
    #[cfg(unix)]
    if let (Some(limit), Ok(cores)) =
        (rustix::process::getrlimit(rustix::process::Resource::As).current, std::thread::available_parallelism())
    {
        return (limit as usize / 4 / STACK_SIZE).clamp(1, cores.get());
    }
    0
}

fn report_fault(fault: &std::panic::PanicHookInfo) {
    let activity = heff_base::Activity::current().map(|activity| format!(" while {activity}")).unwrap_or_default();
    eprintln!("heff: internal error{activity}. This is a fault in heff, not in your program.\n{fault}");
    let backtrace = std::backtrace::Backtrace::capture();
    if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
        eprintln!("{backtrace}");
    }
}

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(report_fault));
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).num_threads(thread_count()).build_global();
    pool.map_err(anyhow::Error::from).and_then(|()| rayon::scope(|_| invocation::run(&words))).unwrap_or_else(|error| {
        let is_closed_pipe =
            error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe);
        if !is_closed_pipe {
            eprintln!("heff: {error:#}");
        }
        ExitCode::FAILURE
    })
}
