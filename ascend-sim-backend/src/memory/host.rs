//! Blocking copies and fills, which the host makes outside any stream.

use std::ptr::NonNull;

use super::{Accessor, directory};
use crate::prelude::*;
use crate::sanitizer::Operation;
use crate::thread;

/// Runs `work` as the C call that this thread is making, in the world that owns `address`.
fn on_host(address: u64, work: impl FnOnce(&Accessor) -> Result) -> Result {
    let owner = directory::find(address).map(|allocation| allocation.device.clone());
    let world = owner
        .as_ref()
        .map_or_else(World::current, |device| device.world.clone());
    thread::outside_user_code(&world)?;
    owner.map_or(Ok(()), |device| device.check_health())?;
    work(&Accessor::new(
        &world,
        &Operation::this_call(&world),
        None,
        None,
    ))
}

fn is_pageable(address: u64) -> bool {
    matches!(directory::locate(address), Location::Pageable)
}

/// Refuses ordinary host memory that is not mapped, rather than crash on it.
fn pageable(address: u64, len: usize) -> Result<NonNull<u8>> {
    // SAFETY: sysconf has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let slack = address % page;
    // SAFETY: with MS_ASYNC, msync only checks that the range is mapped.
    let mapped =
        |len| unsafe { libc::msync((address - slack) as *mut c_void, len, libc::MS_ASYNC) } == 0;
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
pub(crate) unsafe fn copy_now(target: u64, source: u64, len: usize) -> Result {
    // SAFETY: each end has been checked by the accessor, or is the caller's host memory.
    let copy = |target: NonNull<u8>, source: NonNull<u8>| unsafe { source.copy_to(target, len) };
    match (is_pageable(target), is_pageable(source)) {
        (false, false) => on_host(target, |memory| memory.copy(target, source, len)),
        (false, true) => on_host(target, |memory| {
            let source = pageable(source, len)?;
            memory
                .write(target, len)
                .map(|target| copy(target.cast(), source))
        }),
        (true, false) => on_host(source, |memory| {
            let target = pageable(target, len)?;
            memory
                .read(source, len)
                .map(|source| copy(target, source.cast()))
        }),
        (true, true) => {
            copy(pageable(target, len)?, pageable(source, len)?);
            Ok(())
        }
    }
}

/// Fills any kind of memory.
///
/// # Safety
/// As for [`copy_now`].
pub(crate) unsafe fn fill_now(target: u64, value: u8, len: usize) -> Result {
    // SAFETY: the range has been checked by the accessor, or is the caller's host memory.
    let fill = |target: NonNull<u8>| unsafe { target.write_bytes(value, len) };
    match is_pageable(target) {
        true => pageable(target, len).map(fill),
        false => on_host(target, |memory| {
            memory.write(target, len).map(|target| fill(target.cast()))
        }),
    }
}

/// Reads device or pinned memory now.
pub(crate) fn host_read(address: u64, bytes: &mut [u8]) -> Result {
    on_host(address, |memory| {
        // SAFETY: the accessor holds the region.
        bytes.copy_from_slice(unsafe { memory.read(address, bytes.len())?.as_ref() });
        Ok(())
    })
}

/// Writes device or pinned memory now.
pub(crate) fn host_write(address: u64, bytes: &[u8]) -> Result {
    on_host(address, |memory| {
        // SAFETY: the accessor holds the region.
        unsafe { memory.write(address, bytes.len())?.as_mut() }.copy_from_slice(bytes);
        Ok(())
    })
}

/// Reports a range of device or pinned memory that is not all addressable, without touching it.
pub(crate) fn check_range(address: u64, len: usize) {
    if !is_pageable(address) {
        let _ = on_host(address, |memory| memory.check(address, len).map(drop));
    }
}
