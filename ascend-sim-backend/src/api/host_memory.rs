//! Memory that both the host and kernels can reach. Here they reach it at the same address.

use std::collections::{BTreeMap, BTreeSet};

use crate::memory::Space;
use crate::prelude::*;

const PAGE: u64 = 4096;
const MANAGED_GRANULE: usize = 2 << 20;

#[derive(Clone, Copy)]
struct Registration {
    end: u64,
    mapped: bool,
    /// It was ordinary host memory before.
    adopted: bool,
}

/// A world's registered ranges, by their starts.
#[derive(Default)]
struct Registered(Mutex<BTreeMap<u64, Registration>>);

/// The allocations that live on the host, and yet are `aclrtFree`'s to free.
static MANAGED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

fn current_device(what: &str) -> Result<Arc<Device>> {
    let device = Context::current()?.device.clone();
    ensure!(
        !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} has no {what}",
        chip().name
    );
    Ok(device)
}

pub(crate) unsafe fn aclrtHostRegisterV2(pointer: *mut c_void, size: u64, flags: u32) -> Result {
    const KNOWN: u32 =
        ACL_HOST_REG_MAPPED | ACL_HOST_REG_IOMEMORY | ACL_HOST_REG_READONLY | ACL_HOST_REG_PINNED;
    non_null(pointer, "ptr")?;
    ensure!(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
    ensure!(
        flags != 0 && flags & !KNOWN == 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "{flags:#x} is no valid set of flags"
    );
    let device = current_device("registered host memory")?;
    let reserved = ACL_HOST_REG_IOMEMORY | ACL_HOST_REG_READONLY;
    ensure!(
        flags & reserved == 0,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "flags {:#x} are reserved",
        flags & reserved
    );

    let (start, end) = (pointer as u64, (pointer as u64).saturating_add(size));
    let registered = device.world.extension::<Registered>();
    let mut registered = registered.0.lock();
    let overlaps = registered.range(..end).next_back().is_some_and(|(_, other)| other.end > start);
    ensure!(
        !overlaps,
        ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
        "some of the {size} bytes at {pointer:p} are registered already"
    );
    let adopted = match memory::locate(start) {
        Location::Pinned if flags & ACL_HOST_REG_PINNED == 0 => false,
        Location::Pageable if start.is_multiple_of(PAGE) => true,
        Location::Pageable => {
            bail!(ACL_ERROR_RT_PARAM_INVALID, "{pointer:p} is not aligned to {PAGE} bytes")
        }
        _ => bail!(
            ACL_ERROR_RT_PARAM_INVALID,
            "{pointer:p} is pinned already, or is not host memory"
        ),
    };
    match adopted {
        // SAFETY: the C caller keeps the memory until it unregisters it.
        true => unsafe { device.adopt(start, size as usize) }?,
        false => memory::check_range(&device.world, start, size as usize),
    }
    registered
        .insert(start, Registration { end, mapped: flags & ACL_HOST_REG_MAPPED != 0, adopted });
    Ok(())
}

pub(crate) unsafe fn aclrtHostGetDevicePointer(
    pointer: *mut c_void,
    on_device: *mut *mut c_void,
    flags: u32,
) -> Result {
    non_null(pointer, "pHost")?;
    // SAFETY: the pointer is null or writable.
    let on_device = unsafe { Out::acl(on_device, "pDevice") }?;
    ensure!(flags == 0, ACL_ERROR_INVALID_PARAM, "flag must be 0");
    let (address, registered) =
        (pointer as u64, Context::current()?.device.world.extension::<Registered>());
    let covers = |(_, range): (_, &Registration)| range.mapped && address < range.end;
    let is_mapped = registered.0.lock().range(..=address).next_back().is_some_and(covers);
    ensure!(
        is_mapped,
        ACL_ERROR_RT_PARAM_INVALID,
        "{pointer:p} has not been registered with ACL_HOST_REG_MAPPED"
    );
    on_device.set(pointer);
    Ok(())
}

pub(crate) fn aclrtHostUnregister(pointer: *mut c_void) -> Result {
    non_null(pointer, "ptr")?;
    let device = Context::current()?.device.clone();
    let registered = device.world.extension::<Registered>();
    let Some(registration) = registered.0.lock().remove(&(pointer as u64)) else {
        bail!(
            ACL_ERROR_HOST_MEMORY_NOT_REGISTERED,
            "{pointer:p} is not the start of registered memory"
        );
    };
    if registration.adopted {
        device.disown(pointer as u64);
    }
    Ok(())
}

pub(crate) unsafe fn aclrtMemAllocManaged(
    pointer: *mut *mut c_void,
    size: u64,
    flags: u32,
) -> Result {
    // SAFETY: the pointer is null or writable.
    let pointer = unsafe { Out::acl(pointer, "ptr") }?;
    ensure!(
        flags == ACL_RT_MEM_ATTACH_GLOBAL,
        ACL_ERROR_INVALID_PARAM,
        "flag must be ACL_RT_MEM_ATTACH_GLOBAL"
    );
    ensure!(size > 0, ACL_ERROR_RT_PARAM_INVALID, "the size is 0");
    let reserved = (size as usize).checked_next_multiple_of(MANAGED_GRANULE).unwrap_or(usize::MAX);
    let address =
        current_device("managed memory")?.allocate(Space::Pinned, size as usize, reserved)?;
    MANAGED.lock().insert(address);
    pointer.set(address as *mut c_void);
    Ok(())
}

/// The space of what `aclrtFree` is about to free.
pub(super) fn space_to_free(address: u64) -> Space {
    if MANAGED.lock().remove(&address) { Space::Pinned } else { Space::Device }
}
