//! How a program's own allocator tells the sanitizer about its blocks.

use std::ops::Range;

use super::blocks::{Block, Pool};
use super::ledger::owner;
use crate::prelude::*;

/// Changes the pool that holds `len` bytes at `address`, or reports why that is wrong.
fn change_pool(
    address: u64,
    len: usize,
    change: impl FnOnce(&mut Pool, Range<usize>, Tick, &State) -> Result<(), String>,
) -> Result {
    if len == 0 {
        return Ok(());
    }
    let world = owner(address);
    let state = world.lock();
    let allocation = state.ledger.find(address).filter(|allocation| !allocation.is_freed());
    let outcome =
        allocation.ok_or_else(|| "is in no live allocation".to_owned()).and_then(|allocation| {
            let start = allocation.offset_of(address);
            let end = start.checked_add(len).filter(|&end| end <= allocation.size);
            let range = start..end.ok_or_else(|| format!("does not fit in {allocation}"))?;
            let now = world.tick();
            change(allocation.contents.borrow_mut().blocks.pool(now), range, now, &state)
        });
    outcome.map_err(|why| {
        let message = format!("the {len}-byte block at {address:#x} {why}");
        world.report_call(Kind::Misuse, &message);
        Error::new(ACL_ERROR_RT_PARAM_INVALID, message)
    })
}

/// Makes a block addressable, and never written, for what is submitted from now on.
pub(crate) fn acquire_block(address: u64, len: usize) -> Result {
    change_pool(address, len, |pool, range, now, _| match pool.overlap(&range) {
        Some(other) => Err(format!("overlaps a {}-byte block that is still acquired", other.len())),
        None => {
            pool.acquire(Block::new(range, now));
            Ok(())
        }
    })
}

/// Makes a block unaddressable for what is submitted from now on.
pub(crate) fn release_block(address: u64, len: usize) -> Result {
    change_pool(address, len, |pool, range, now, state| match pool.overlap(&range) {
        Some(other) if other != range => {
            Err(format!("is not the {}-byte block that was acquired there", other.len()))
        }
        _ => {
            pool.release(range.start, now, state);
            Ok(())
        }
    })
}
