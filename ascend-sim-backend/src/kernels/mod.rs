//! Loaded kernel binaries, and launches of their kernels.

mod argument_builder;
mod binary;
pub(crate) mod elf_writer;
mod failed;
mod launch;
mod resident;

pub(crate) use argument_builder::ArgumentBuilder;
pub(crate) use binary::{Binary, Kernel, LoadPath};
pub(crate) use failed::FailedLaunch;
pub(crate) use launch::{Arguments, launch_by_name};
pub(crate) use resident::Resident;
