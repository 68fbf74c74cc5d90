//! The simulator, through its C API.

#![allow(clippy::undocumented_unsafe_blocks, reason = "every block is a C call")]

#[macro_use]
mod support;

#[cfg(feature = "hccl")]
mod hccl;
#[cfg(feature = "ops")]
mod ops;
mod streams;
