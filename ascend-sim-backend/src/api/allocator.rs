//! The registry of allocators by stream. The runtime only keeps them: it is other libraries that call them.

use std::collections::BTreeMap;

use crate::prelude::*;

#[derive(Clone, Copy, Default)]
struct Allocator {
    object: usize,
    allocate: aclrtAllocatorAllocFunc,
    free: aclrtAllocatorFreeFunc,
    advise: aclrtAllocatorAllocAdviseFunc,
    address_of: aclrtAllocatorGetAddrFromBlockFunc,
}

static DESCRIPTIONS: Handles<Mutex<Allocator>> = Handles::new("allocator description");

/// By stream handle: the description's handle, and what it held when it was registered.
static REGISTERED: Mutex<BTreeMap<usize, (usize, Allocator)>> = Mutex::new(BTreeMap::new());

fn description(handle: aclrtAllocatorDesc) -> Result<Arc<Mutex<Allocator>>> {
    non_null(handle, "allocatorDesc")?;
    DESCRIPTIONS.get(handle).map_err(|error| error.with_code(ACL_ERROR_INVALID_PARAM))
}

fn required<F>(function: Option<F>) -> Result<Option<F>> {
    ensure!(function.is_some(), ACL_ERROR_INVALID_PARAM, "func is null");
    Ok(function)
}

pub(crate) fn aclrtAllocatorCreateDesc() -> aclrtAllocatorDesc {
    DESCRIPTIONS.insert(Arc::default())
}

pub(crate) fn aclrtAllocatorDestroyDesc(handle: aclrtAllocatorDesc) -> Result {
    description(handle)?;
    DESCRIPTIONS.remove(handle).map(drop)
}

pub(crate) fn aclrtAllocatorSetObjToDesc(
    handle: aclrtAllocatorDesc,
    object: aclrtAllocator,
) -> Result {
    non_null(object, "allocator")?;
    description(handle)?.lock().object = object as usize;
    Ok(())
}

pub(crate) fn aclrtAllocatorSetAllocFuncToDesc(
    handle: aclrtAllocatorDesc,
    function: aclrtAllocatorAllocFunc,
) -> Result {
    description(handle)?.lock().allocate = required(function)?;
    Ok(())
}

pub(crate) fn aclrtAllocatorSetFreeFuncToDesc(
    handle: aclrtAllocatorDesc,
    function: aclrtAllocatorFreeFunc,
) -> Result {
    description(handle)?.lock().free = required(function)?;
    Ok(())
}

pub(crate) fn aclrtAllocatorSetAllocAdviseFuncToDesc(
    handle: aclrtAllocatorDesc,
    function: aclrtAllocatorAllocAdviseFunc,
) -> Result {
    description(handle)?.lock().advise = required(function)?;
    Ok(())
}

pub(crate) fn aclrtAllocatorSetGetAddrFromBlockFuncToDesc(
    handle: aclrtAllocatorDesc,
    function: aclrtAllocatorGetAddrFromBlockFunc,
) -> Result {
    description(handle)?.lock().address_of = required(function)?;
    Ok(())
}

pub(crate) fn aclrtAllocatorRegister(stream: aclrtStream, handle: aclrtAllocatorDesc) -> Result {
    non_null(stream, "stream")?;
    let allocator = *description(handle)?.lock();
    ensure!(
        allocator.object != 0
            && allocator.allocate.is_some()
            && allocator.free.is_some()
            && allocator.address_of.is_some(),
        ACL_ERROR_INVALID_PARAM,
        "an allocator needs its object, and its functions to allocate, to free and to get an address"
    );
    REGISTERED.lock().insert(stream as usize, (handle as usize, allocator));
    Ok(())
}

pub(crate) fn aclrtAllocatorUnregister(stream: aclrtStream) -> Result {
    non_null(stream, "stream")?;
    REGISTERED.lock().remove(&(stream as usize));
    Ok(())
}

pub(crate) unsafe fn aclrtAllocatorGetByStream(
    stream: aclrtStream,
    handle: *mut aclrtAllocatorDesc,
    object: *mut aclrtAllocator,
    allocate: *mut aclrtAllocatorAllocFunc,
    free: *mut aclrtAllocatorFreeFunc,
    advise: *mut aclrtAllocatorAllocAdviseFunc,
    address_of: *mut aclrtAllocatorGetAddrFromBlockFunc,
) -> Result {
    let Some((description, allocator)) = REGISTERED.lock().get(&(stream as usize)).copied() else {
        bail!(ACL_ERROR_INVALID_PARAM, "no allocator is registered for stream {stream:p}");
    };
    // SAFETY: the C caller passes null or writable pointers.
    unsafe {
        Out::acl(handle, "allocatorDesc")?.set(description as aclrtAllocatorDesc);
        Out::optional(object).set(allocator.object as aclrtAllocator);
        Out::optional(allocate).set(allocator.allocate);
        Out::optional(free).set(allocator.free);
        Out::optional(advise).set(allocator.advise);
        Out::optional(address_of).set(allocator.address_of);
    }
    Ok(())
}
