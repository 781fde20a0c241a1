//! Packaging and installing, through `cargo xtask` as its users run it.

mod archives;
mod codegen;
mod file_server;
mod fixtures;
mod install;
mod other_systems;
pub mod pages;
mod pre_commit;
mod published;
mod rehearsal;
mod repository;
mod signing;
