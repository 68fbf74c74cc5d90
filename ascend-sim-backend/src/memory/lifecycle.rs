//! Allocating and freeing, by the user and by the runtime itself.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use super::allocation::{Allocation, Contents, Space};
use super::backing::Backing;
use super::ledger::{MAX_ALLOCATION, is_device_address, owner};
use crate::prelude::*;
use crate::sanitizer::{CallSite, Operation};
use crate::thread;

impl Device {
    pub(crate) fn used_memory(&self) -> u64 {
        self.world.lock().ledger.used.get(&self.ordinal).copied().unwrap_or(0)
    }

    /// Allocates for the user: `size` addressable bytes, which take up `reserved`.
    pub(crate) fn allocate(
        self: &Arc<Self>,
        space: Space,
        size: usize,
        reserved: usize,
    ) -> Result<u64> {
        // It is a finding, but one that the simulator survives as well as CANN usually does.
        let _ = thread::outside_user_code(&self.world);
        self.check_health()?;
        self.world.faults.on_allocation()?;
        self.allocate_for(None, space, size, reserved)
    }

    /// Allocates zeroed device memory that the runtime owns.
    pub(crate) fn allocate_internal(
        self: &Arc<Self>,
        size: usize,
        purpose: &'static str,
    ) -> Result<DeviceMemory> {
        let address = self.allocate_for(Some(purpose), Space::Device, size, size.max(1))?;
        let memory = DeviceMemory { world: self.world.clone(), address };
        memory.initialize(0..size, |bytes| bytes.fill(0));
        Ok(memory)
    }

    fn allocate_for(
        self: &Arc<Self>,
        purpose: Option<&'static str>,
        space: Space,
        size: usize,
        reserved: usize,
    ) -> Result<u64> {
        let backing = match space {
            _ if reserved as u64 > MAX_ALLOCATION => None,
            Space::Device => Backing::blank(reserved),
            Space::Pinned => Backing::poisoned(reserved),
        };
        self.enter(purpose, space, size, reserved, backing)
    }

    /// Makes ordinary host memory pinned, until [`Self::disown`].
    ///
    /// # Safety
    /// It stays valid until then, or is not mapped.
    pub(crate) unsafe fn adopt(self: &Arc<Self>, address: u64, size: usize) -> Result {
        // SAFETY: the caller's duty.
        let backing = unsafe { Backing::borrowed(super::host::pageable(address, size)?, size) };
        self.enter(Some("registered host memory"), Space::Pinned, size, size, Some(backing))
            .map(drop)
    }

    /// Makes adopted memory ordinary again. It is not remembered, since its owner goes on using it.
    pub(crate) fn disown(&self, address: u64) {
        let call = Operation::this_call(&self.world);
        let mut state = self.world.lock();
        if let Some(allocation) = state.ledger.forget(address)
            && let Some(user) = allocation
                .contents
                .borrow()
                .users
                .iter()
                .find(|user| !state.host_has_seen(user, call.tick))
        {
            self.world.report(Kind::UseAfterFree, allocation.freed_in_use(user, &call));
        }
    }

    fn enter(
        self: &Arc<Self>,
        purpose: Option<&'static str>,
        space: Space,
        size: usize,
        reserved: usize,
        backing: Option<Backing>,
    ) -> Result<u64> {
        let site = CallSite::sample(&self.world);
        let state = &mut *self.world.lock();
        let used = state.ledger.used.entry(self.ordinal).or_default();
        let (free, capacity) = (self.capacity - *used, self.capacity);
        ensure!(
            space == Space::Pinned || reserved as u64 <= free,
            ACL_ERROR_RT_MEMORY_ALLOCATION,
            "device {} is out of memory: {size} bytes were asked for, and {free} of {capacity} are free",
            self.ordinal
        );
        let Some(backing) = backing else {
            bail!(ACL_ERROR_RT_MEMORY_ALLOCATION, "the host cannot provide {size} bytes");
        };
        let address = match space {
            Space::Pinned => backing.at(0).as_ptr() as u64,
            Space::Device => {
                *used += reserved as u64;
                self.world.timeline.memory(self.ordinal, state.modelled_now, *used);
                state.ledger.fresh_device_address()
            }
        };
        let contents =
            RefCell::new(Contents::new(Some(Arc::new(backing)), size, self.world.tick()));
        let (device, freed_by) = (self.clone(), OnceCell::new());
        state.ledger.insert(Box::new(Allocation {
            address,
            size,
            reserved,
            space,
            device,
            purpose,
            site,
            freed_by,
            contents,
        }));
        Ok(address)
    }

    /// Releases the device's memory, as closing it does.
    pub(crate) fn release_memory(&self) {
        let call = Operation::this_call(&self.world);
        let mut state = self.world.lock();
        let mut live = state.ledger.live();
        live.retain(|allocation| {
            allocation.space == Space::Device && allocation.device.ordinal == self.ordinal
        });
        self.world.leaks.lock().abandon(live.iter().flat_map(|allocation| allocation.leaks()));
        let addresses: Vec<_> = live.iter().map(|allocation| allocation.address).collect();
        addresses.into_iter().for_each(|address| retire(&self.world, &mut state, address, &call));
    }
}

/// Frees an allocation on behalf of `call`, and reports the work that still needs it.
fn retire(world: &World, state: &mut State, address: u64, call: &Arc<Operation>) {
    let Some(allocation) = state.ledger.find(address).filter(|allocation| !allocation.is_freed())
    else {
        return;
    };
    allocation.freed_by.get_or_init(|| call.clone());
    let Contents { backing, users, .. } =
        allocation.contents.replace(Contents::new(None, allocation.size, call.tick));
    // The runtime may free its own memory from the very task that used it.
    let user = users.iter().find(|user| match allocation.purpose {
        Some(_) => state.is_queued(user),
        None => !state.host_has_seen(user, call.tick),
    });
    if let Some(user) = user.filter(|_| call.first_report(Kind::UseAfterFree)) {
        world.report(Kind::UseAfterFree, allocation.freed_in_use(user, call));
    }
    let held = match &backing {
        // The work goes on with the old bytes, as it does on hardware until they are reused.
        Some(_) if user.is_some() => allocation.reserved,
        Some(backing) if allocation.space == Space::Pinned => backing.discard(),
        _ => 0,
    };
    allocation.contents.borrow_mut().backing = backing.filter(|_| held > 0);
    if allocation.space == Space::Device {
        let (ordinal, reserved) = (allocation.device.ordinal, allocation.reserved);
        let used = state.ledger.used.entry(ordinal).or_default();
        *used -= reserved as u64;
        world.timeline.memory(ordinal, state.modelled_now, *used);
    }
    state.ledger.quarantine(address, held);
}

/// Frees memory at once, whatever is queued.
pub(crate) fn free(address: u64, space: Space) -> Result {
    let world = owner(address);
    thread::outside_user_code(&world)?;
    let refuse = |kind, code, message: String| {
        world.report_call(kind, &message);
        Err(Error::new(code, message))
    };
    let call = Operation::this_call(&world);
    let mut state = world.lock();
    let Some(allocation) = state.ledger.find(address) else {
        let (kind, problem) = match is_device_address(address) {
            true => (Kind::UseAfterFree, "was freed long ago, or never allocated"),
            false => (Kind::Misuse, "is not memory that ACL has allocated"),
        };
        return refuse(kind, ACL_ERROR_RT_DRV_INTERNAL_ERROR, format!("{address:#x} {problem}"));
    };
    if let Some(earlier) = allocation.freed_by.get() {
        let message = format!("{allocation} has already been released by {earlier}");
        world.report_call(
            Kind::UseAfterFree,
            format_args!("{message}{}\nreleased again by this call", earlier.site),
        );
        bail!(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "{message}");
    }
    if allocation.space != space || allocation.purpose.is_some() {
        return refuse(
            Kind::Misuse,
            ACL_ERROR_RT_PARAM_INVALID,
            format!("{allocation} is not this call's to free"),
        );
    }
    if allocation.address != address {
        return refuse(
            Kind::Misuse,
            ACL_ERROR_RT_DRV_INTERNAL_ERROR,
            format!("{address:#x} is not the start of {allocation}"),
        );
    }
    if !allocation.device.is_open() {
        let ordinal = allocation.device.ordinal;
        let advice = "fix: free it before the device is reset";
        world.report_call(
            Kind::DestroyOrder,
            format_args!("{allocation} has outlived device {ordinal}\n{advice}"),
        );
    }
    world.leaks.lock().abandon(allocation.leaked_blocks());
    retire(&world, &mut state, address, &call);
    Ok(())
}

/// Device memory that the runtime owns, such as a kernel's code. Dropping it frees it.
pub(crate) struct DeviceMemory {
    world: Arc<World>,
    address: u64,
}

impl DeviceMemory {
    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    /// Sets the contents, before any task uses them.
    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) {
        self.initialize(offset..offset + bytes.len(), |target| target.copy_from_slice(bytes));
    }

    fn initialize(&self, range: Range<usize>, fill: impl FnOnce(&mut [u8])) {
        let state = self.world.lock();
        let Some(allocation) = state.ledger.find(self.address) else {
            return;
        };
        assert!(range.end <= allocation.size);
        let Contents { backing, blocks, .. } = &mut *allocation.contents.borrow_mut();
        if let (Some(backing), Some(block)) = (backing, blocks.find(range.start, Tick::NEVER)) {
            // SAFETY: no task uses the memory yet.
            fill(unsafe { backing.region(range.clone()).as_mut() });
            block.written.insert(range);
        }
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        let call = Operation::this_call(&self.world);
        retire(&self.world, &mut self.world.lock(), self.address, &call);
    }
}
