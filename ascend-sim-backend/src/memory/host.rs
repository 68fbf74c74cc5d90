//! Blocking copies and fills, which the host makes outside any stream.

use std::ptr::NonNull;

use super::Accessor;
use crate::prelude::*;
use crate::sanitizer::Operation;

/// Runs `work` as the C call that this thread is making.
fn on_host(world: &World, work: impl FnOnce(&Accessor) -> Result) -> Result {
    work(&Accessor::new(world, &Operation::this_call(world), None, None))
}

fn is_pageable(world: &World, address: u64) -> bool {
    world.lock().ledger.locate(address) == Location::Pageable
}

/// Refuses ordinary host memory that is not mapped, rather than crash on it.
pub(super) fn pageable(address: u64, len: usize) -> Result<NonNull<u8>> {
    // SAFETY: sysconf has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let slack = address % page;
    let start = (address - slack) as *mut c_void;
    // SAFETY: with MS_ASYNC, msync only checks that the range is mapped.
    let mapped = |len| unsafe { libc::msync(start, len, libc::MS_ASYNC) } == 0;
    match NonNull::new(address as *mut u8) {
        Some(pointer) if len <= isize::MAX as usize && mapped(len + slack as usize) => Ok(pointer),
        _ => bail!(
            ACL_ERROR_RT_DRV_INTERNAL_ERROR,
            "the {len} bytes at {address:#x} are not mapped host memory"
        ),
    }
}

/// Copies between any two kinds of memory.
///
/// # Safety
/// An address of ordinary host memory is valid for `len` bytes, or is not mapped.
pub(crate) unsafe fn copy_now(world: &World, target: u64, source: u64, len: usize) -> Result {
    on_host(world, |memory| {
        let (target, source) = match (is_pageable(world, target), is_pageable(world, source)) {
            (false, false) => return memory.copy(target, source, len),
            (false, true) => {
                let source = pageable(source, len)?;
                (memory.write(target, len)?.cast(), source)
            }
            (true, false) => (pageable(target, len)?, memory.read(source, len)?.cast()),
            (true, true) => (pageable(target, len)?, pageable(source, len)?),
        };
        // SAFETY: each end has been checked by the accessor, or is the caller's host memory.
        unsafe { source.copy_to(target, len) };
        Ok(())
    })
}

/// Fills any kind of memory.
///
/// # Safety
/// As for [`copy_now`].
pub(crate) unsafe fn fill_now(world: &World, target: u64, value: u8, len: usize) -> Result {
    on_host(world, |memory| {
        let target = match is_pageable(world, target) {
            true => pageable(target, len)?,
            false => memory.write(target, len)?.cast(),
        };
        // SAFETY: the range has been checked by the accessor, or is the caller's host memory.
        unsafe { target.write_bytes(value, len) };
        Ok(())
    })
}

/// Reports a range of device or pinned memory that is not all addressable, without touching it.
pub(crate) fn check_range(world: &World, address: u64, len: usize) {
    if !is_pageable(world, address) {
        let _ = on_host(world, |memory| memory.check(address, len).map(drop));
    }
}

/// Writes device or pinned memory now.
#[cfg(feature = "model")]
pub(crate) fn host_write(address: u64, bytes: &[u8]) -> Result {
    on_host(&super::owner(address), |memory| {
        // SAFETY: the accessor holds the region.
        unsafe { memory.write(address, bytes.len())?.as_mut() }.copy_from_slice(bytes);
        Ok(())
    })
}
