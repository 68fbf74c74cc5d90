//! Safe Rust for Huawei Ascend NPUs.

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
