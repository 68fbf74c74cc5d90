//! Buffers, views of them, and the pools behind them.

mod access;
mod buffer;
mod dedicated;
mod heap;
mod host;
mod operand;
mod placement;
mod pool;
mod reserve;
mod space;
mod view;

pub use access::Access;
pub use buffer::{Buffer, DeviceBuffer, HostBuffer};
pub use dedicated::{AllocPolicy, CachedBuffer};
pub use operand::{DeviceSource, DeviceTarget, Source, Target};
pub(crate) use operand::{Input, Output, Tracked};
pub use pool::PoolStats;
pub(crate) use pool::{Block, Pool, User};
pub use reserve::MemoryInfo;
pub(crate) use space::Space;
pub use space::{Location, OnDevice, Pinned};
pub use view::{DeviceView, DeviceViewMut, HostView, HostViewMut, View, ViewMut};
