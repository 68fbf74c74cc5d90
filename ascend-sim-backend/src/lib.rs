//! The C API of Huawei's CANN, run on the CPU.
//!
//! The simulator exists so that code which passes on it works on an NPU. It returns the codes that
//! CANN returns, runs queued work as late as is legal, and reports the bugs that hardware hides,
//! such as races and memory freed while in use, as [`Finding`]s.
//!
//! [`api`] is its function table. A [`Lease`] gives a test devices of its own, with their own
//! findings and injected [`Fault`]s. [`Settings`] lists what the environment can change.

#![allow(non_snake_case, reason = "functions keep their C names")]
#![cfg_attr(
    not(all(feature = "hccl", feature = "ops")),
    allow(dead_code, reason = "parts of the engine serve only those features")
)]

mod api;
mod arguments;
#[cfg(feature = "hccl")]
mod collectives;
mod engine;
mod error;
mod faults;
mod handles;
mod kernels;
mod layout;
mod lease;
mod memory;
#[cfg(feature = "model")]
pub mod models;
#[cfg(feature = "ops")]
mod ops;
mod prelude;
mod process;
mod profile;
mod program;
mod reduction;
mod sanitizer;
mod settings;
mod shim;
mod tensor_description;
mod thread;
mod timeline;
pub mod twin;

pub use error::{Error, Result};
pub use faults::Fault;
pub use lease::{Lease, LeaseBuilder, Simulator};
pub use profile::{Chip, Family, Release};
pub use sanitizer::{Finding, Kind};
pub use settings::{Schedule, Settings, configure, settings};
pub use shim::api;
pub use tensor_description::TensorDescription;
pub use timeline::TaskRecord;
