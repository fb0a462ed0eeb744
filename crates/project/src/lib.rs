//! Packages: their manifests and versions, which versions a project uses, and the copies that git fetches.

mod data;
mod edit;
pub mod git;
mod manifest;
mod modes;
mod name;
mod selection;
mod store;
mod sums;
mod tree;
mod version;

pub use edit::with_requirement;
pub use manifest::{Backend, Build, Manifest, Package, Replace, Require};
pub use modes::set_directory_modes;
pub use name::{PackagePath, check_name, suggest_name};
pub use selection::{Dependency, select};
pub use store::{Fetcher, Store};
pub use sums::Sums;
pub use version::Version;

/// The version of heff itself.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
