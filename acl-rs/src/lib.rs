//! Safe Rust for Huawei Ascend NPUs.
//!
//! ```
//! use acl_rs::{Device, Result};
//!
//! fn main() -> Result<()> {
//!     let device = Device::open(0)?;
//!     let context = device.create_context()?;
//!     let (stream, other) = (context.create_stream()?, context.create_stream()?);
//!
//!     let a = stream.upload(&[1.0f32, 2.0, 3.0])?;
//!     let mut b = stream.zeros::<f32>(a.len())?;
//!     other.copy(&a, &mut b)?; // ordered after the upload: no event needed
//!
//!     let mut host = context.host_buffer::<f32>(3)?;
//!     stream.copy(&b, &mut host)?; // returns at once
//!     assert_eq!(host.read()?, [1.0, 2.0, 3.0]); // waits for that copy
//!     stream.synchronize()
//! }
//! ```
//!
//! | Type | Is like | Comes from |
//! |---|---|---|
//! | [`Device`] | an open file | [`Device::open`] |
//! | [`Context`] | an arena | [`Device::create_context`], [`Context::shared`] |
//! | [`Stream`] | a worker thread's queue | [`Context::create_stream`] |
//! | [`DeviceBuffer`], [`HostBuffer`] | `Box<[T]>` | [`Stream::upload`], [`Stream::zeros`], [`Context::host_buffer`] |
//! | [`DeviceView`], [`DeviceViewMut`] | `&[T]`, `&mut [T]` | [`Buffer::slice`], [`Buffer::split_at_mut`] |
//! | [`Event`] | `Instant` | [`Stream::record`] |
//! | [`Module`], [`Kernel`] | a shared library, and a function of it | [`Context::load_module`] |
//! | [`Graph`] | a closure | [`Stream::capture`] |
//!
//! Results are those of running every call in program order, whichever streams and threads are
//! used. No memory is freed, reused or shown while the device may touch it, and data that depends
//! on failed work is never returned as `Ok`. Search these pages for a C function's name to find
//! the method that does its job.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sim` | the simulator, in place of CANN, and its test helpers |
//! | `ops` | tensors and built-in operators |
//! | `model` | .om models |
//! | `hccl` | collectives over several devices |
//! | `cli` | the `acl-info` program |
//!
//! This crate has been checked against the vendor's headers, runtime code and samples, but has
//! never run on an NPU.

mod app_log;
mod binding;
mod c_enum;
mod context;
mod data_type;
pub mod desc;
mod device;
mod error;
mod event;
pub mod exception;
mod format;
mod graph;
pub mod hardware;
#[cfg(feature = "hccl")]
mod hccl;
mod kernel;
mod last_error;
mod memory;
#[cfg(feature = "model")]
mod model;
#[cfg(feature = "ops")]
mod ops;
mod order;
pub mod platform;
mod profiler;
mod runtime;
#[cfg(feature = "sim")]
pub mod sim;
mod stream;
mod sync;
#[cfg(feature = "ops")]
mod tensor;
mod text;

pub use acl_sys as sys;
pub use bytemuck::{self, Pod};
pub use half::{bf16, f16};

pub use app_log::AppLog;
pub use context::Context;
pub use data_type::{Bool, DataType, Element};
pub use desc::{DataBuffer, TensorDesc};
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use format::Format;
pub use graph::Graph;
#[cfg(feature = "hccl")]
pub use hccl::{Communicator, Reduction, RootInfo};
pub use kernel::{
    Argument, Arguments, CodeSize, CoreType, Global, GlobalSymbol, Kernel, KernelSymbol, Module,
    Parameter, StackBuffer,
};
pub use memory::{
    Access, AllocPolicy, Buffer, CachedBuffer, DeviceBuffer, DeviceSource, DeviceTarget,
    DeviceView, DeviceViewMut, HostBuffer, HostView, HostViewMut, Location, MemoryInfo, OnDevice,
    Pinned, PoolStats, Source, Target, View, ViewMut,
};
#[cfg(feature = "model")]
pub use model::{Model, ModelInput, ModelOutput, ModelTensor};
#[cfg(feature = "ops")]
pub use ops::{Convolution, Float, Operator, OperatorArguments, Pooling, Precision, Scalar};
pub use profiler::Profiler;
pub use runtime::Backend;
pub use stream::{Completion, Priority, Program, Stream, StreamFlags};
#[cfg(feature = "ops")]
pub use tensor::{AsTensor, AsTensorMut, Indices, Tensor, TensorView, TensorViewMut};
