//! Everything that turns compiled programs into files and processes.

pub mod cache;
pub mod native;
pub mod toolchain;
