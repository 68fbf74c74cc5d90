//! The simulator, through its C API.

#![allow(clippy::undocumented_unsafe_blocks, reason = "every block is a C call")]

#[macro_use]
mod support;

mod built_models;
mod conformance;
mod descriptions;
mod file_formats;
#[cfg(feature = "hccl")]
mod hccl;
mod kernels;
#[cfg(feature = "ops")]
mod ops;
mod streams;
