//! A device's hardware events, of which there are only so many.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::lane::{Lane, Step};
use super::workers::HEARTBEAT;
use crate::prelude::*;
use crate::thread;

/// A hardware event, which goes back to its device when dropped.
pub(super) struct EventId(Arc<Device>);

impl Drop for EventId {
    fn drop(&mut self) {
        self.0.events.fetch_sub(1, Relaxed);
    }
}

impl Device {
    /// Takes one of the device's hardware events, if there is one left.
    pub(super) fn take_event_id(self: &Arc<Self>) -> Result<EventId> {
        let limit = self.world.faults.event_limit();
        let taken = self
            .events
            .fetch_update(Relaxed, Relaxed, |taken| (taken < limit).then_some(taken + 1));
        ensure!(
            taken.is_ok(),
            ACL_ERROR_RT_NO_EVENT_RESOURCE,
            "all {limit} hardware events of device {} are in use",
            self.ordinal
        );
        Ok(EventId(self.clone()))
    }
}

/// A record holds a hardware event until it is reached, and waits for one if all are taken.
pub(super) fn take_event_id(stream: &Stream) -> Result<EventId> {
    let (device, world) = (stream.device(), stream.world());
    device.take_event_id().or_else(|exhausted| {
        thread::outside_user_code(world)?;
        let mut state = world.lock();
        let records = state.first_records(device.ordinal);
        // Several at a time, so that the search is not repeated for each record.
        let Some(oldest) = records.get(..=records.len() / 8) else {
            return device.take_event_id();
        };
        if state.wait(oldest, Some(HEARTBEAT), exhausted.code).is_err() {
            records.iter().for_each(|&record| state.demand(record));
        }
        let started = Instant::now();
        loop {
            // A task that is running may only be slow, or may be waiting for this very thread.
            let patience = world.patience.saturating_mul(if state.busy > 0 { 10 } else { 1 });
            match device.take_event_id() {
                Err(_) if started.elapsed() < patience => state.sleep(None, false),
                outcome => return outcome,
            }
        }
    })
}

impl State {
    /// Each lane's first record that holds a hardware event of a device, oldest first.
    fn first_records(&self, device: i32) -> Vec<Position> {
        let first = |lane: &Lane| {
            lane.queue.iter().find_map(|queued| match &queued.step {
                Step::Record { mark, hardware: Some(_), .. } if mark.device == device => {
                    Some((queued.tick, mark.position))
                }
                _ => None,
            })
        };
        let mut records: Vec<_> = self.lanes.iter().filter_map(first).collect();
        records.sort_unstable();
        records.into_iter().map(|(_, position)| position).collect()
    }
}
