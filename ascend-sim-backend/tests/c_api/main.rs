//! The simulator, through its C API.

#![allow(clippy::undocumented_unsafe_blocks, reason = "every block is a C call")]

#[macro_use]
mod support;

mod binaries;
mod built_models;
mod builtin_tasks;
mod conformance;
mod descriptions;
mod device_state;
mod faults;
mod file_formats;
mod graph_control;
mod graphs;
#[cfg(feature = "hccl")]
mod hccl;
mod host_memory;
mod kernels;
mod memory;
mod misuse;
#[cfg(feature = "model")]
mod models;
#[cfg(feature = "ops")]
mod ops;
mod process;
mod races;
mod signals;
mod streams;
mod timeline;
mod twins;
