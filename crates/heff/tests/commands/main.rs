//! The commands as users meet them: in a directory, a home and a terminal of their own.

mod benchmarking;
mod building;
mod desugaring;
mod editor;
mod examples;
mod formatting;
#[path = "../machine/mod.rs"]
mod machine;
mod native;
mod packages;
mod projects;
mod sandbox;
mod terminal;
mod testing;
mod transcripts;
