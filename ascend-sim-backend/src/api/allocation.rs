//! Allocating and freeing memory.

use crate::memory::Space;
use crate::prelude::*;

const GRANULE: usize = 32;

unsafe fn allocate(pointer: *mut *mut c_void, space: Space, size: usize, padding: usize) -> Result {
    // SAFETY: the pointer is null or writable.
    let output = unsafe { Out::acl(pointer, "the output pointer") }?;
    ensure!(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
    let Some(reserved) =
        size.checked_add(GRANULE + padding).map(|_| size.next_multiple_of(GRANULE) + padding)
    else {
        bail!(ACL_ERROR_INVALID_PARAM, "the size {size} overflows when it is padded");
    };
    output.set(Context::for_work()?.device.allocate(space, size, reserved)? as *mut c_void);
    Ok(())
}

pub(crate) unsafe fn aclrtMalloc(
    pointer: *mut *mut c_void,
    size: usize,
    policy: aclrtMemMallocPolicy,
) -> Result {
    let unpadded = [
        aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE1G_ONLY,
        aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE1G_ONLY_P2P,
    ];
    // SAFETY: the caller's duties are the same.
    unsafe {
        allocate(pointer, Space::Device, size, if unpadded.contains(&policy) { 0 } else { GRANULE })
    }
}

pub(crate) unsafe fn aclrtMallocCached(
    pointer: *mut *mut c_void,
    size: usize,
    policy: aclrtMemMallocPolicy,
) -> Result {
    non_null(pointer, "devPtr")?;
    // Only this call has a ceiling. A size that overflows when padded is refused before it.
    let too_large = (1 << 50) - GRANULE + 1..=usize::MAX - 2 * GRANULE;
    ensure!(!too_large.contains(&size), ACL_ERROR_RT_PARAM_INVALID, "the size {size} is past 2^50");
    // SAFETY: the caller's duties are the same.
    unsafe { aclrtMalloc(pointer, size, policy) }
}

pub(crate) use self::aclrtMemFlush as aclrtMemInvalidate;

pub(crate) unsafe fn aclrtMallocHost(pointer: *mut *mut c_void, size: usize) -> Result {
    // SAFETY: the caller's duties are the same.
    unsafe { allocate(pointer, Space::Pinned, size, 0) }
}

/// The caches are coherent on these chips, so there is only the range to check.
pub(crate) fn aclrtMemFlush(pointer: *mut c_void, size: usize) -> Result {
    non_null(pointer, "devPtr")?;
    ensure!(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
    memory::check_range(&Context::current()?.device.world, pointer as u64, size);
    Ok(())
}

pub(crate) fn aclrtFree(pointer: *mut c_void) -> Result {
    non_null(pointer, "devPtr")?;
    memory::free(pointer as u64, super::host_memory::space_to_free(pointer as u64))
}

pub(crate) fn aclrtFreeHost(pointer: *mut c_void) -> Result {
    non_null(pointer, "hostPtr")?;
    memory::free(pointer as u64, Space::Pinned)
}

pub(crate) fn aclrtFreeWithDevSync(pointer: *mut c_void) -> Result {
    non_null(pointer, "devPtr")?;
    Context::for_work()?.synchronize(None)?;
    aclrtFree(pointer)
}

pub(crate) fn aclrtFreeHostWithDevSync(pointer: *mut c_void) -> Result {
    non_null(pointer, "hostPtr")?;
    Context::for_work()?.synchronize(None)?;
    aclrtFreeHost(pointer)
}

pub(crate) unsafe fn aclrtGetMemInfo(
    attribute: aclrtMemAttr,
    free: *mut usize,
    total: *mut usize,
) -> Result {
    use aclrtMemAttr as Attr;
    // SAFETY: the pointers are null or writable.
    let (free, total) = unsafe { (Out::acl(free, "free")?, Out::acl(total, "total")?) };
    ensure!(
        attribute.0 <= Attr::ACL_MEM_P2P_HUGE1G.0,
        ACL_ERROR_RT_INVALID_MEMORY_TYPE,
        "there is no kind of memory {}",
        attribute.0
    );
    let device = &Context::current()?.device;
    device.check_health()?;
    // The 310P answers for HBM from its DDR. The other chips have no DDR.
    let ddr = [
        Attr::ACL_DDR_MEM,
        Attr::ACL_DDR_MEM_HUGE,
        Attr::ACL_DDR_MEM_NORMAL,
        Attr::ACL_DDR_MEM_P2P_HUGE,
        Attr::ACL_DDR_MEM_P2P_NORMAL,
    ];
    let (capacity, used) = if ddr.contains(&attribute) && !chip().is_310p() {
        (0, 0)
    } else {
        (device.capacity, device.used_memory())
    };
    free.set((capacity - used) as usize);
    total.set(capacity as usize);
    Ok(())
}

pub(crate) fn ascendSimBlockAcquire(pointer: *mut c_void, size: usize) -> Result {
    memory::acquire_block(pointer as u64, size)
}

pub(crate) fn ascendSimBlockRelease(pointer: *mut c_void, size: usize) -> Result {
    memory::release_block(pointer as u64, size)
}
