//! Device and pinned memory, and the checked ways to reach it.

mod accessor;
mod allocation;
mod backing;
mod blocks;
mod directory;
mod host;
mod lifecycle;
mod strided;
mod written;

pub(crate) use accessor::{Access, Accessor, SourceSample, declare};
pub(crate) use allocation::{Allocation, Space};
pub(crate) use directory::{Location, MAX_ALLOCATION, find, locate};
pub(crate) use host::{check_range, copy_now, fill_now, host_read, host_write};
pub(crate) use lifecycle::{DeviceMemory, Ledger, acquire_block, free, release_block};
