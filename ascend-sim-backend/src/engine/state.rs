//! What a world's lock guards, and the questions that the sanitizer asks of it.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::callback::Pumps;
use super::deadlock::Survey;
use super::lane::{Lane, Step};
use super::unobserved::Exit;
use super::workers::Workers;
use crate::memory::Ledger;
use crate::prelude::*;
use crate::sanitizer::Operation;

#[derive(Default)]
pub(crate) struct State {
    pub(super) lanes: Vec<Lane>,
    pub(super) spare_lanes: Vec<usize>,
    /// Lanes with demanded work that may be able to run.
    pub(super) ready: VecDeque<usize>,
    /// Lanes with demanded work that cannot, each with the position it waits for if that is known.
    pub(super) parked: Vec<(usize, Option<Position>)>,
    pub(super) workers: Workers,
    pub(super) pumps: Pumps,
    pub(super) shuffle: Option<fastrand::Rng>,
    /// Tasks and callbacks that are running, and not just waiting for other tasks.
    pub(super) busy: usize,
    /// Steps submitted and steps done.
    pub(super) activity: u64,
    /// Goes up each time that a wait is found to be deadlocked.
    pub(super) deadlocks: u64,
    pub(super) survey: Option<Survey>,
    /// The threads that are asleep in the simulator, and whether each would sleep for ever.
    pub(super) sleepers: Vec<(u32, bool)>,
    pub(super) exit: Exit,
    /// Steps queued or running.
    pub(super) pending: usize,
    pub(super) last_submission: Tick,
    /// When work last failed or was discarded.
    pub(crate) last_failure: Tick,
    /// The host's time on the timeline.
    pub(crate) modelled_now: Duration,
    pub(crate) ledger: Ledger,
}

impl State {
    pub(super) fn is_done(&self, position: Position) -> bool {
        self.lanes[position.lane].done >= position.index
    }

    pub(super) fn was_seen(&self, position: Position, by: Tick) -> bool {
        self.lanes[position.lane].sightings.by(by) >= position.index
    }

    /// Whether the host knew, at `tick`, that `operation` was over.
    pub(crate) fn host_has_seen(&self, operation: &Operation, tick: Tick) -> bool {
        operation.place.map_or(operation.tick <= tick, |place| self.was_seen(place.position, tick))
    }

    /// Whether `operation` is a task that has yet to start.
    pub(crate) fn is_queued(&self, operation: &Operation) -> bool {
        operation.place.is_some_and(|place| {
            let lane = &self.lanes[place.position.lane];
            place.position.index > lane.submitted - lane.queue.len() as u64
        })
    }

    /// What comes before a task that is running. `None` for a blocking call.
    pub(crate) fn order_of(&self, operation: &Operation) -> Option<&Order> {
        operation.place.map(|place| &self.lanes[place.position.lane].order)
    }

    /// Puts all that comes before `other` before the rest of `lane`.
    pub(super) fn join(&mut self, lane: usize, other: &Order) {
        let mut order = std::mem::take(&mut self.lanes[lane].order);
        order.join(other, |position, by| self.was_seen(position, by));
        self.lanes[lane].order = order;
    }

    /// Notes that the host has seen `order` complete.
    pub(super) fn observe(&mut self, order: &Order, now: Tick) {
        for Position { lane, index } in order.reveal(now) {
            if self.lanes[lane].sightings.is_full() {
                let oldest = self.oldest_pending(now);
                self.lanes[lane].sightings.shorten(oldest);
            }
            self.lanes[lane].sightings.add(now, index);
        }
    }

    /// When the oldest step that is queued or running was submitted.
    pub(crate) fn oldest_pending(&self, now: Tick) -> Tick {
        let lanes = if self.pending == 0 { &[] } else { self.lanes.as_slice() };
        lanes
            .iter()
            .filter_map(|lane| lane.running.or(lane.queue.front().map(|queued| queued.tick)))
            .min()
            .unwrap_or(now)
    }

    /// A cheap test that is false only if nothing pending was submitted after `tick`.
    pub(crate) fn may_have_task_after(&self, tick: Tick) -> bool {
        self.pending > 0 && self.last_submission > tick
    }

    pub(crate) fn has_pending_in(&self, ticks: Range<Tick>) -> bool {
        self.lanes.iter().any(|lane| {
            let first =
                lane.queue.get(lane.queue.partition_point(|queued| queued.tick < ticks.start));
            first
                .map(|queued| queued.tick)
                .into_iter()
                .chain(lane.running)
                .any(|tick| ticks.contains(&tick))
        })
    }

    /// A task that was submitted before `operation`, has not run, and declares a matching use.
    pub(crate) fn queued_before(
        &self,
        operation: &Operation,
        matches: impl Fn(&Use) -> bool,
    ) -> Option<Arc<Operation>> {
        let earlier = self
            .lanes
            .iter()
            .flat_map(|lane| lane.queue.iter().take_while(|queued| queued.tick < operation.tick));
        let mut jobs = earlier
            .filter_map(|queued| if let Step::Job(job) = &queued.step { Some(job) } else { None });
        jobs.find(|job| job.task.uses.iter().any(&matches)).map(|job| job.operation.clone())
    }
}
