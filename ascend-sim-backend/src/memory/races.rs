//! Checking an access against the others to its allocation.

use std::ops::Range;

use super::allocation::Allocation;
use super::source::{self, SourceSample};
use super::strided::Footprint;
use crate::prelude::*;
use crate::sanitizer::{Conflict, Operation};

/// Checks an access of a task that will never run, as if it were being made.
pub(crate) fn rehearse(
    world: &World,
    operation: &Arc<Operation>,
    declared: &Use,
    sample: Option<SourceSample>,
) {
    let (state, Use { address, len, .. }) = (world.lock(), *declared);
    let (Some(allocation), Some(access)) = (state.ledger.find(address), declared.access) else {
        return;
    };
    let offset = allocation.offset_of(address);
    // A bad range was reported when it was declared, or when its memory was freed.
    if allocation.judge(operation, "uses", offset, len).is_err() {
        return;
    }
    let footprint = Footprint::dense(len);
    allocation.check_races(&state, operation, access.writes(), offset, &footprint);
    // Registered memory is the user's, and may be gone by now.
    let sample = sample.filter(|sample| {
        !access.writes()
            && allocation.purpose.is_none()
            && sample.still_binds(&state, operation, allocation, offset..offset + len)
    });
    drop(state);
    if let Some(then) = sample
        && SourceSample::take(world, address, len).is_some_and(|now| now.checksum != then.checksum)
    {
        source::report_change(world, operation, address, len);
    }
}

impl Allocation {
    /// Records an access that is running, and reports the first that it races with.
    pub(super) fn check_races(
        &self,
        state: &State,
        operation: &Arc<Operation>,
        writes: bool,
        offset: usize,
        footprint: &Footprint,
    ) {
        let now = self.device.world.tick();
        let order = state.order_of(operation);
        let host = order.map_or(now, |order| order.host);
        let ordered = |other: &Operation| {
            order.zip(other.place).is_some_and(|(order, place)| order.covers(place.position))
                || state.host_has_seen(other, host)
        };
        let mut contents = self.contents.borrow_mut();
        let mut first = None;
        footprint.for_each_run(offset, |run| {
            if let Some(conflict) = contents.shadow.access(run, operation, writes, now, ordered) {
                first.get_or_insert(conflict);
            }
        });
        contents.users.add(operation);
        if contents.shadow.wants_pruning() {
            let oldest = state.oldest_pending(now);
            contents.shadow.prune(|operation| state.host_has_seen(operation, oldest));
        }
        drop(contents);
        if let Some(conflict) = first {
            self.report_race(operation, writes, conflict);
        }
    }

    #[cold]
    fn report_race(&self, operation: &Operation, writes: bool, conflict: Conflict) {
        let noun = |writes| if writes { "write" } else { "read" };
        let mut pair = [(&*conflict.other, noun(conflict.other_writes)), (operation, noun(writes))];
        pair.sort_by_key(|(operation, _)| operation.tick);
        let [(first, first_access), (second, second_access)] = pair;
        // The later of the two is the one that lacks a wait.
        if second.first_report(Kind::Race) {
            let message = format!(
                "{second_access} after {first_access} on {}\n\
                 {first_access} by {first}{}\n\
                 {second_access} by {second}{}\n{}",
                self.describe_bytes(&conflict.range, second.tick),
                first.site,
                second.site,
                first.missing_wait(second)
            );
            self.device.world.report(Kind::Race, message);
        }
    }

    /// Bytes are often unwritten only because the task that writes them has not been waited for,
    /// and then the race is what to report.
    #[cold]
    pub(super) fn report_unwritten(&self, state: &State, reader: &Operation, gap: &Range<usize>) {
        let block = self.block_at(gap.start, reader.tick);
        let may_write = |declared: &Use| {
            let start = self.offset_of(declared.address);
            let overlaps = start < gap.end && gap.start < start.saturating_add(declared.len);
            declared.access.map_or(block.contains(&start), |access| access.writes() && overlaps)
        };
        if let Some(other) = state.queued_before(reader, may_write) {
            self.report_race(
                reader,
                false,
                Conflict { other, other_writes: true, range: gap.clone() },
            );
        } else if reader.first_report(Kind::Uninitialized) {
            let message = format!(
                "{reader} reads {}, which were never written{}\n\
                 fix: fresh device memory is not zero, so write or fill it first",
                self.describe_bytes(gap, reader.tick),
                reader.site
            );
            self.device.world.report(Kind::Uninitialized, message);
        }
    }
}
