//! Device and pinned memory, and the checked ways to reach it.

mod accessor;
mod allocation;
mod backing;
mod blocks;
mod canary;
mod host;
mod ledger;
mod lifecycle;
mod pool;
mod races;
mod source;
mod strided;
mod written;

pub(crate) use accessor::{Access, Accessor};
pub(crate) use allocation::Space;
#[cfg(feature = "model")]
pub(crate) use host::host_write;
pub(crate) use host::{check_range, copy_now, fill_now};
pub(crate) use ledger::{Ledger, Location, MAX_ALLOCATION, locate, owner};
pub(crate) use lifecycle::{DeviceMemory, free};
pub(crate) use pool::{acquire_block, release_block};
pub(crate) use races::rehearse;
pub(crate) use source::SourceSample;
