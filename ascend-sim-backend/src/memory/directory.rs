//! From an address to its allocation.
//!
//! Device addresses lie above all that a process can map, so the host cannot dereference them.
//! Each allocation has a vast slot to itself, and slots are not reused until all have had a turn.
//! So a stale or runaway pointer still leads to the allocation that it came from.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::{Allocation, Space};
use crate::prelude::*;

const SLOT_BITS: u32 = 38;
const SLOTS: Range<u64> = 1 << (52 - SLOT_BITS)..1 << (62 - SLOT_BITS);
/// Where in its slot an allocation starts, which leaves room for pointers that run backwards.
const SLOT_OFFSET: u64 = 1 << 32;
/// The largest allocation, and so the largest device.
pub(crate) const MAX_ALLOCATION: u64 = 192 << 30;

struct DeviceSlots {
    next: u64,
    used: HashMap<u64, Arc<Allocation>, FxBuildHasher>,
}

static DEVICE: RwLock<DeviceSlots> = RwLock::new(DeviceSlots {
    next: SLOTS.start,
    used: HashMap::with_hasher(FxBuildHasher),
});
static PINNED: RwLock<BTreeMap<u64, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

pub(super) fn is_device_address(address: u64) -> bool {
    SLOTS.contains(&(address >> SLOT_BITS))
}

/// Enters the allocation that `make` builds at a fresh device address.
pub(super) fn insert_device(make: impl FnOnce(u64) -> Arc<Allocation>) -> Arc<Allocation> {
    let mut slots = DEVICE.write();
    let slot = loop {
        let slot = slots.next;
        slots.next = if slot + 1 == SLOTS.end {
            SLOTS.start
        } else {
            slot + 1
        };
        if !slots.used.contains_key(&slot) {
            break slot;
        }
    };
    let allocation = make((slot << SLOT_BITS) + SLOT_OFFSET);
    slots.used.insert(slot, allocation.clone());
    allocation
}

pub(super) fn insert_pinned(allocation: &Arc<Allocation>) {
    PINNED
        .write()
        .insert(allocation.address, allocation.clone());
}

pub(super) fn remove(allocation: &Allocation) {
    let _removed = match allocation.space {
        Space::Device => DEVICE
            .write()
            .used
            .remove(&(allocation.address >> SLOT_BITS)),
        Space::Pinned => PINNED.write().remove(&allocation.address),
    };
}

/// The live or recently freed allocation that an address belongs to.
pub(crate) fn find(address: u64) -> Option<Arc<Allocation>> {
    if is_device_address(address) {
        return DEVICE.read().used.get(&(address >> SLOT_BITS)).cloned();
    }
    let pinned = PINNED.read();
    let (start, allocation) = pinned.range(..=address).next_back()?;
    (address - start < allocation.reserved as u64).then(|| allocation.clone())
}

/// What kind of memory an address is in.
#[derive(Clone)]
pub(crate) enum Location {
    Device(Arc<Device>),
    Pinned,
    /// Ordinary host memory, if anything.
    Pageable,
    /// Memory that has been freed, or a device address that was never handed out.
    Invalid,
}

pub(crate) fn locate(address: u64) -> Location {
    match find(address) {
        Some(allocation) if allocation.is_freed() => Location::Invalid,
        Some(allocation) if allocation.space == Space::Pinned => Location::Pinned,
        Some(allocation) => Location::Device(allocation.device.clone()),
        None if is_device_address(address) => Location::Invalid,
        None => Location::Pageable,
    }
}
