//! The simulated functions, under their C names and with their C parameters.
//!
//! Each makes its checks in CANN's order. An `unsafe` one relies on its pointer arguments being
//! what the C API asks for.

#[cfg(feature = "ops")]
mod aclnn;
mod allocation;
mod binary;
mod callback;
mod context;
mod copy;
mod device;
mod event;
mod exception;
mod graph;
#[cfg(feature = "hccl")]
mod hccl;
mod init;
mod kernel_info;
mod last_error;
mod launch;
mod stream;
mod twin;

#[cfg(feature = "ops")]
pub(crate) use aclnn::*;
pub(crate) use allocation::*;
pub(crate) use binary::*;
pub(crate) use callback::*;
pub(crate) use context::*;
pub(crate) use copy::*;
pub(crate) use device::*;
pub(crate) use event::*;
pub(crate) use exception::*;
pub(crate) use graph::*;
#[cfg(feature = "hccl")]
pub(crate) use hccl::*;
pub(crate) use init::*;
pub(crate) use kernel_info::*;
pub(crate) use last_error::*;
pub(crate) use launch::*;
pub(crate) use stream::*;
pub(crate) use twin::*;
