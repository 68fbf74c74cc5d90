//! The simulated functions, under their C names and with their C parameters.
//!
//! Each makes its checks in CANN's order. An `unsafe` one relies on its pointer arguments being
//! what the C API asks for.

#[cfg(feature = "ops")]
mod aclnn;
mod allocation;
mod allocator;
mod binary;
mod built_model;
mod callback;
mod capability;
mod conditional;
mod context;
mod copy;
mod data_buffer;
mod device;
mod device_id;
mod device_info;
mod device_message;
mod device_settings;
mod die;
mod event;
mod exception;
mod float16;
mod graph;
mod group;
#[cfg(feature = "hccl")]
mod hccl;
mod health;
mod host_memory;
mod init;
mod kernel_args;
mod kernel_info;
mod label;
mod last_error;
mod launch;
#[cfg(feature = "model")]
mod model;
#[cfg(feature = "model")]
mod model_desc;
mod notify;
mod peer;
mod profiler;
mod random;
mod reduce;
mod soc;
mod stream;
mod task_group;
mod tensor_desc;
mod twin;

#[cfg(feature = "ops")]
pub(crate) use aclnn::*;
pub(crate) use allocation::*;
pub(crate) use allocator::*;
pub(crate) use binary::*;
pub(crate) use built_model::*;
pub(crate) use callback::*;
pub(crate) use capability::*;
pub(crate) use conditional::*;
pub(crate) use context::*;
pub(crate) use copy::*;
pub(crate) use data_buffer::*;
pub(crate) use device::*;
pub(crate) use device_id::*;
pub(crate) use device_info::*;
pub(crate) use device_message::*;
pub(crate) use device_settings::*;
pub(crate) use die::*;
pub(crate) use event::*;
pub(crate) use exception::*;
pub(crate) use float16::*;
pub(crate) use graph::*;
pub(crate) use group::*;
#[cfg(feature = "hccl")]
pub(crate) use hccl::*;
pub(crate) use health::*;
pub(crate) use host_memory::*;
pub(crate) use init::*;
pub(crate) use kernel_args::*;
pub(crate) use kernel_info::*;
pub(crate) use label::*;
pub(crate) use last_error::*;
pub(crate) use launch::*;
#[cfg(feature = "model")]
pub(crate) use model::*;
#[cfg(feature = "model")]
pub(crate) use model_desc::*;
pub(crate) use notify::*;
pub(crate) use peer::*;
pub(crate) use profiler::*;
pub(crate) use random::*;
pub(crate) use reduce::*;
pub(crate) use soc::*;
pub(crate) use stream::*;
pub(crate) use task_group::*;
pub(crate) use tensor_desc::*;
pub(crate) use twin::*;
