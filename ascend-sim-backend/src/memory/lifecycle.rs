//! Allocating and freeing, by the user, by a pool and by the runtime itself.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::allocation::Contents;
use super::backing::Backing;
use super::blocks::{Block, Blocks, Pool};
use super::{Allocation, Space, directory};
use crate::prelude::*;
use crate::sanitizer::{CallSite, Operation};
use crate::thread;

/// How much freed memory is remembered, so that a stale pointer can be explained, and so that
/// pinned addresses are not reused at once.
const QUARANTINE_BYTES: usize = 32 << 20;
/// What remembering an allocation is taken to cost.
const TOMBSTONE_BYTES: usize = 4096;

/// A world's allocations.
#[derive(Default)]
pub(crate) struct Ledger {
    live: FxHashMap<u64, Arc<Allocation>>,
    /// Bytes of device memory in use, by device ordinal.
    used: FxHashMap<i32, u64>,
    freed: VecDeque<(Arc<Allocation>, usize)>,
    quarantined: usize,
}

impl Ledger {
    fn oldest_first(&self) -> Vec<Arc<Allocation>> {
        let mut live: Vec<_> = self.live.values().cloned().collect();
        live.sort_unstable_by_key(|allocation| allocation.address);
        live
    }

    pub(crate) fn leaks(&self) -> Vec<String> {
        self.oldest_first()
            .iter()
            .flat_map(|allocation| allocation.leaks(&allocation.contents.lock()))
            .collect()
    }

    /// Forgets everything, at the end of a lease.
    pub(crate) fn clear(&mut self) {
        let Self { live, freed, .. } = std::mem::take(self);
        live.values()
            .chain(freed.iter().map(|(allocation, _)| allocation))
            .for_each(|allocation| directory::remove(allocation));
    }

    fn quarantine(&mut self, allocation: Arc<Allocation>, bytes: usize) {
        while self.quarantined + bytes > QUARANTINE_BYTES
            && let Some((oldest, bytes)) = self.freed.pop_front()
        {
            self.quarantined -= bytes;
            directory::remove(&oldest);
        }
        self.quarantined += bytes;
        self.freed.push_back((allocation, bytes));
    }
}

impl Device {
    pub(crate) fn used_memory(&self) -> u64 {
        self.world
            .lock()
            .ledger
            .used
            .get(&self.ordinal)
            .copied()
            .unwrap_or(0)
    }

    /// Allocates for the user: `size` addressable bytes, which take up `reserved`.
    pub(crate) fn allocate(
        self: &Arc<Self>,
        space: Space,
        size: usize,
        reserved: usize,
    ) -> Result<u64> {
        thread::outside_user_code(&self.world)?;
        self.check_health()?;
        self.world.faults.on_allocation()?;
        Ok(self.allocate_for(None, space, size, reserved)?.address)
    }

    /// Allocates zeroed device memory that the runtime owns.
    pub(crate) fn allocate_internal(
        self: &Arc<Self>,
        size: usize,
        purpose: &'static str,
    ) -> Result<DeviceMemory> {
        let memory =
            DeviceMemory(self.allocate_for(Some(purpose), Space::Device, size, size.max(1))?);
        memory.initialize(0..size, |bytes| bytes.fill(0));
        Ok(memory)
    }

    fn allocate_for(
        self: &Arc<Self>,
        purpose: Option<&'static str>,
        space: Space,
        size: usize,
        reserved: usize,
    ) -> Result<Arc<Allocation>> {
        let backing = match space {
            _ if reserved as u64 > directory::MAX_ALLOCATION => None,
            Space::Device => Backing::blank(reserved),
            Space::Pinned => Backing::poisoned(reserved),
        };
        let site = CallSite::sample(&self.world);
        let mut state = self.world.lock();
        let used = state.ledger.used.entry(self.ordinal).or_default();
        let (free, capacity) = (self.capacity - *used, self.capacity);
        ensure!(
            space == Space::Pinned || reserved as u64 <= free,
            ACL_ERROR_RT_MEMORY_ALLOCATION,
            "device {} is out of memory: {size} bytes were asked for, and {free} of {capacity} are free",
            self.ordinal
        );
        let Some(backing) = backing else {
            bail!(
                ACL_ERROR_RT_MEMORY_ALLOCATION,
                "the host cannot provide {size} bytes"
            );
        };
        let host_address = backing.at(0).as_ptr() as u64;
        let make = |address| {
            let blocks = Blocks::new(Block::new(0..size, self.world.tick()));
            let backing = Some(Arc::new(backing));
            let contents = Mutex::new(Contents {
                backing,
                blocks,
                shadow: Default::default(),
                users: Default::default(),
            });
            let device = self.clone();
            Arc::new(Allocation {
                address,
                size,
                reserved,
                space,
                device,
                purpose,
                site,
                freed_by: OnceLock::new(),
                contents,
            })
        };
        let allocation = match space {
            Space::Device => {
                *used += reserved as u64;
                let used = *used;
                self.world
                    .timeline
                    .memory(self.ordinal, state.modelled_now, used);
                directory::insert_device(make)
            }
            Space::Pinned => {
                let allocation = make(host_address);
                directory::insert_pinned(&allocation);
                allocation
            }
        };
        state
            .ledger
            .live
            .insert(allocation.address, allocation.clone());
        Ok(allocation)
    }

    /// Releases the device's memory, as closing it does.
    pub(crate) fn release_memory(&self) {
        let call = Operation::this_call(&self.world);
        let mut state = self.world.lock();
        for allocation in state.ledger.oldest_first() {
            if allocation.space == Space::Device && allocation.device.ordinal == self.ordinal {
                self.world
                    .leaks
                    .lock()
                    .abandon(allocation.leaks(&allocation.contents.lock()));
                retire(&mut state, allocation, &call);
            }
        }
    }
}

/// Frees an allocation on behalf of `call`, and reports the work that still needs it.
fn retire(state: &mut State, allocation: Arc<Allocation>, call: &Arc<Operation>) {
    if allocation.freed_by.set(call.clone()).is_err() {
        return;
    }
    let Device { world, ordinal, .. } = &*allocation.device;
    let mut contents = allocation.contents.lock();
    let users = std::mem::take(&mut contents.users);
    let mut unfinished = users
        .iter()
        .filter(|user| !state.host_has_seen(user, call.tick));
    let in_use = unfinished.next().inspect(|user| {
        if call.first_report(Kind::UseAfterFree) {
            world.report(Kind::UseAfterFree, allocation.freed_in_use(user, call));
        }
    });
    contents.shadow = Default::default();
    contents.blocks = Blocks::new(Block::new(0..allocation.size, call.tick));
    let held = match (allocation.space, &contents.backing) {
        // The work goes on with the old bytes, as it does on hardware until they are reused.
        (_, Some(_)) if in_use.is_some() => allocation.reserved,
        (Space::Pinned, Some(backing)) => backing.discard(),
        _ => {
            contents.backing = None;
            0
        }
    };
    drop(contents);
    if allocation.space == Space::Device {
        let used = state.ledger.used.entry(*ordinal).or_default();
        *used = used.saturating_sub(allocation.reserved as u64);
        world.timeline.memory(*ordinal, state.modelled_now, *used);
    }
    state.ledger.live.remove(&allocation.address);
    state.ledger.quarantine(allocation, TOMBSTONE_BYTES + held);
}

/// Frees memory at once, whatever is queued.
pub(crate) fn free(address: u64, space: Space) -> Result {
    let refuse = |world: &World, kind, code, message: String| {
        world.report_call(kind, &message);
        Err(Error::new(code, message))
    };
    let Some(allocation) = directory::find(address) else {
        let (kind, message) = match directory::is_device_address(address) {
            true => (
                Kind::UseAfterFree,
                format!("{address:#x} was freed long ago, or never allocated"),
            ),
            false => (
                Kind::Misuse,
                format!("{address:#x} is not memory that ACL has allocated"),
            ),
        };
        return refuse(
            &World::current(),
            kind,
            ACL_ERROR_RT_DRV_INTERNAL_ERROR,
            message,
        );
    };
    let world = allocation.device.world.clone();
    thread::outside_user_code(&world)?;
    if let Some(earlier) = allocation.freed_by.get() {
        let message = format!("{allocation} has already been released by {earlier}");
        world.report_call(
            Kind::UseAfterFree,
            format_args!("{message}{}\nreleased again", earlier.site),
        );
        bail!(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "{message}");
    }
    if allocation.space != space || allocation.purpose.is_some() {
        return refuse(
            &world,
            Kind::Misuse,
            ACL_ERROR_RT_PARAM_INVALID,
            format!("{allocation} is not this call's to free"),
        );
    }
    if allocation.address != address {
        return refuse(
            &world,
            Kind::Misuse,
            ACL_ERROR_RT_DRV_INTERNAL_ERROR,
            format!("{address:#x} is not the start of {allocation}"),
        );
    }
    if !allocation.device.is_open() {
        let ordinal = allocation.device.ordinal;
        world.report_call(
            Kind::DestroyOrder,
            format_args!(
                "{allocation} has outlived device {ordinal}; free it before the device is reset"
            ),
        );
    }
    let call = Operation::this_call(&world);
    let blocks = allocation.leaked_blocks(&allocation.contents.lock());
    world.leaks.lock().abandon(blocks);
    retire(&mut world.lock(), allocation, &call);
    Ok(())
}

/// Changes the pool that holds `len` bytes at `address`, or reports why that is wrong.
fn change_pool(
    address: u64,
    len: usize,
    change: impl FnOnce(&mut Pool, Range<usize>, Tick, &State) -> Result<(), String>,
) -> Result {
    let refuse = |world: &World, why: String| {
        let message = format!("the {len}-byte block at {address:#x} {why}");
        world.report_call(Kind::Misuse, &message);
        Error::new(ACL_ERROR_RT_PARAM_INVALID, message)
    };
    if len == 0 {
        return Ok(());
    }
    let Some(allocation) = directory::find(address).filter(|allocation| !allocation.is_freed())
    else {
        return Err(refuse(&World::current(), "is in no live allocation".into()));
    };
    let world = &allocation.device.world;
    let start = allocation.offset_of(address);
    let Some(end) = start.checked_add(len).filter(|&end| end <= allocation.size) else {
        return Err(refuse(world, format!("does not fit in {allocation}")));
    };
    let state = world.lock();
    let now = world.tick();
    let outcome = change(
        allocation.contents.lock().blocks.pool(now),
        start..end,
        now,
        &state,
    );
    outcome.map_err(|why| refuse(world, why))
}

/// Makes a block addressable, and never written, for what is submitted from now on.
pub(crate) fn acquire_block(address: u64, len: usize) -> Result {
    change_pool(address, len, |pool, range, now, _| {
        match pool.overlap(&range) {
            Some(other) => Err(format!(
                "overlaps a {}-byte block that is still acquired",
                other.len()
            )),
            None => {
                pool.acquire(Block::new(range, now));
                Ok(())
            }
        }
    })
}

/// Makes a block unaddressable for what is submitted from now on.
pub(crate) fn release_block(address: u64, len: usize) -> Result {
    change_pool(address, len, |pool, range, now, state| {
        match pool.overlap(&range) {
            Some(other) if other != range => Err(format!(
                "is not the {}-byte block that was acquired there",
                other.len()
            )),
            _ => {
                pool.release(range.start, now, state);
                Ok(())
            }
        }
    })
}

/// Device memory that the runtime owns, such as a kernel's code. Dropping it frees it.
pub(crate) struct DeviceMemory(Arc<Allocation>);

impl DeviceMemory {
    pub(crate) fn address(&self) -> u64 {
        self.0.address
    }

    /// Sets the contents, before any task uses them.
    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) {
        self.initialize(offset..offset + bytes.len(), |target| {
            target.copy_from_slice(bytes)
        });
    }

    fn initialize(&self, range: Range<usize>, fill: impl FnOnce(&mut [u8])) {
        assert!(range.end <= self.0.size);
        let contents = &mut *self.0.contents.lock();
        if let (Some(backing), Some(block)) = (
            &contents.backing,
            contents.blocks.find(range.start, Tick::NEVER),
        ) {
            // SAFETY: the range is within the backing, which no task uses yet.
            fill(unsafe {
                std::slice::from_raw_parts_mut(backing.at(range.start).as_ptr(), range.len())
            });
            block.written.insert(range);
        }
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        let world = &self.0.device.world;
        let call = Operation::this_call(world);
        // Its owner decides when it is idle, and may be the very task that used it.
        self.0.contents.lock().users.clear();
        retire(&mut world.lock(), self.0.clone(), &call);
    }
}
