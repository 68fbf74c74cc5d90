//! Noticing that the host has written to the pinned source of a queued upload.

use std::ops::Range;

use super::allocation::{Allocation, Space};
use super::ledger::is_device_address;
use crate::prelude::*;
use crate::sanitizer::{Checksum, Operation};

/// The checksum of an upload's source, taken when the upload was submitted.
#[derive(Clone, Copy)]
pub(crate) struct SourceSample {
    pub(super) checksum: u64,
    taken: Tick,
}

impl SourceSample {
    /// `None` unless the bytes are pinned memory that is at rest.
    pub(crate) fn take(world: &World, address: u64, len: usize) -> Option<Self> {
        let state = (!is_device_address(address)).then(|| world.lock())?;
        let allocation = state.ledger.find(address)?;
        let offset = allocation.offset_of(address);
        let backing = allocation
            .contents
            .borrow()
            .backing
            .clone()
            .filter(|_| len <= allocation.reserved - offset)?;
        let taken = world.now();
        // A download that has begun may still be writing, on another thread.
        let unsettled = |(writer, _): &(Arc<Operation>, _)| !state.host_has_seen(writer, taken);
        let contents = allocation.contents.borrow();
        if contents.shadow.writes(offset..offset + len).any(unsettled) {
            return None;
        }
        drop(contents);
        drop(state);
        // SAFETY: the backing is held.
        let checksum = Checksum::of(unsafe { backing.region(offset..offset + len).as_ref() });
        Some(Self { checksum, taken })
    }

    /// Whether only an unordered write of the host can have changed the source since.
    pub(super) fn still_binds(
        &self,
        state: &State,
        upload: &Operation,
        source: &Allocation,
        range: Range<usize>,
    ) -> bool {
        source.space == Space::Pinned
            && !source.is_freed()
            && state.order_of(upload).is_some_and(|order| order.gated <= self.taken)
            && !source.contents.borrow().shadow.written_since(range, self.taken)
    }
}

#[cold]
pub(super) fn report_change(world: &World, upload: &Operation, address: u64, len: usize) {
    let state = world.lock();
    let (Some(source), Some(place)) = (state.ledger.find(address), upload.place) else {
        return;
    };
    let offset = source.offset_of(address);
    let bytes = source.describe_bytes(&(offset..offset + len), upload.tick);
    let message = format!(
        "source changed in flight: the host wrote within {bytes}\n\
         read by {upload}, which was still queued{}\n\
         missing wait: synchronize stream {}, or an event recorded after the copy, \
         before writing the source again",
        upload.site, place.stream
    );
    world.report(Kind::SourceChanged, message);
}
