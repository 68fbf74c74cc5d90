//! The simulated functions, under their C names and with their C parameters.
//!
//! Each makes its checks in CANN's order. An `unsafe` one relies on its pointer arguments being
//! what the C API asks for.

mod allocation;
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
mod last_error;
mod stream;

pub(crate) use allocation::*;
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
pub(crate) use last_error::*;
pub(crate) use stream::*;
