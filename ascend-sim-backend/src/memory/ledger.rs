//! A world's allocations, by address.
//!
//! Device addresses lie above all that a process can map, so the host cannot dereference them.
//! Each allocation has a vast slot to itself, and slots are not reused until all have had a turn.
//! So a stale or runaway pointer still leads to the allocation that it came from.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::allocation::{Allocation, Space};
use crate::prelude::*;
use crate::process;

const SLOT_BITS: u32 = 38;
const SLOTS: Range<u64> = 1 << (52 - SLOT_BITS)..1 << (62 - SLOT_BITS);
/// Where in its slot an allocation starts, which leaves room for pointers that run backwards.
const SLOT_OFFSET: u64 = 1 << 32;
/// The largest allocation, and so the largest device.
pub(crate) const MAX_ALLOCATION: u64 = 192 << 30;

/// How much freed memory is remembered, so that a stale pointer can be explained, and so that
/// pinned addresses are not reused at once.
const QUARANTINE_BYTES: usize = 32 << 20;
/// What remembering an allocation is taken to cost.
const TOMBSTONE_BYTES: usize = 4096;

pub(super) fn is_device_address(address: u64) -> bool {
    SLOTS.contains(&(address >> SLOT_BITS))
}

/// What kind of memory an address is in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Location<D = Arc<Device>> {
    Device(D),
    Pinned,
    /// Ordinary host memory, if anything.
    Pageable,
    /// Memory that has been freed, or a device address that was never handed out.
    Invalid,
}

/// The live and the recently freed allocations.
#[derive(Default)]
pub(crate) struct Ledger {
    /// By slot.
    device: FxHashMap<u64, Box<Allocation>>,
    pinned: BTreeMap<u64, Box<Allocation>>,
    /// Bytes of device memory in use, by device ordinal.
    pub(super) used: FxHashMap<i32, u64>,
    /// The addresses of freed allocations, oldest first, and what each still costs.
    freed: VecDeque<(u64, usize)>,
    quarantined: usize,
}

impl Ledger {
    pub(super) fn fresh_device_address(&self) -> u64 {
        static TURN: AtomicU64 = AtomicU64::new(0);
        loop {
            let slot = SLOTS.start + TURN.fetch_add(1, Relaxed) % (SLOTS.end - SLOTS.start);
            if !self.device.contains_key(&slot) {
                return (slot << SLOT_BITS) + SLOT_OFFSET;
            }
        }
    }

    pub(super) fn insert(&mut self, allocation: Box<Allocation>) {
        match allocation.space {
            Space::Device => self.device.insert(allocation.address >> SLOT_BITS, allocation),
            Space::Pinned => self.pinned.insert(allocation.address, allocation),
        };
    }

    pub(super) fn forget(&mut self, address: u64) -> Option<Box<Allocation>> {
        match is_device_address(address) {
            true => self.device.remove(&(address >> SLOT_BITS)),
            false => self.pinned.remove(&address),
        }
    }

    /// A word of device memory as it is now, if it has been written. This is no access: a flag that
    /// one stream polls while another writes it is no race.
    pub(crate) fn peek(&self, address: u64) -> Option<u64> {
        let allocation = self.find(address)?;
        let start = allocation.offset_of(address);
        let end = start.checked_add(size_of::<u64>()).filter(|&end| end <= allocation.size)?;
        let contents = &mut *allocation.contents.borrow_mut();
        let mut gaps = Vec::new();
        let block = contents.blocks.find(start, Tick::NEVER)?;
        block.written.gaps(start..end, &mut gaps);
        let backing = contents.backing.as_ref().filter(|_| gaps.is_empty())?;
        // SAFETY: the word is within the backing, which the ledger holds.
        Some(u64::from_ne_bytes(unsafe { backing.at(start).cast().read_volatile() }))
    }

    pub(super) fn find(&self, address: u64) -> Option<&Allocation> {
        if is_device_address(address) {
            return self.device.get(&(address >> SLOT_BITS)).map(Box::as_ref);
        }
        let (start, allocation) = self.pinned.range(..=address).next_back()?;
        (address - start < allocation.reserved as u64).then_some(allocation)
    }

    /// Where an address is, with a device given by its ordinal.
    pub(crate) fn locate(&self, address: u64) -> Location<i32> {
        self.locate_as(address, |device| device.ordinal)
    }

    fn locate_as<D>(&self, address: u64, name: impl FnOnce(&Arc<Device>) -> D) -> Location<D> {
        match self.find(address) {
            Some(allocation) if allocation.is_freed() => Location::Invalid,
            Some(allocation) if allocation.space == Space::Pinned => Location::Pinned,
            Some(allocation) => Location::Device(name(&allocation.device)),
            None if is_device_address(address) => Location::Invalid,
            None => Location::Pageable,
        }
    }

    /// The allocations that have not been freed, in the order of their addresses.
    pub(super) fn live(&self) -> Vec<&Allocation> {
        let all = self.device.values().chain(self.pinned.values()).map(Box::as_ref);
        let mut live: Vec<_> = all.filter(|allocation| !allocation.is_freed()).collect();
        live.sort_unstable_by_key(|allocation| allocation.address);
        live
    }

    pub(crate) fn leaks(&self) -> Vec<String> {
        self.live().into_iter().flat_map(Allocation::leaks).collect()
    }

    /// Remembers a freed allocation, which still holds so many bytes, and forgets older ones.
    pub(super) fn quarantine(&mut self, address: u64, held: usize) {
        let cost = TOMBSTONE_BYTES + held;
        while self.quarantined + cost > QUARANTINE_BYTES
            && let Some((oldest, cost)) = self.freed.pop_front()
        {
            self.quarantined -= cost;
            self.forget(oldest);
        }
        self.quarantined += cost;
        self.freed.push_back((address, cost));
    }
}

/// The world that has an allocation at `address`, or else that of this thread.
pub(crate) fn owner(address: u64) -> Arc<World> {
    let owns = |world: &Arc<World>| world.lock().ledger.find(address).is_some();
    let current = World::current();
    if !process::has_leased() || owns(&current) {
        return current;
    }
    process::worlds().into_iter().find(owns).unwrap_or(current)
}

/// Where an address is, for the devices that this thread works on.
pub(crate) fn locate(address: u64) -> Location {
    let world =
        Context::bound().map_or_else(World::current, |context| context.device.world.clone());
    world.lock().ledger.locate_as(address, Arc::clone)
}
