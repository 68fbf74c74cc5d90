//! A stream's queue, as the scheduler sees it.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Condvar;

use super::callback::Callback;
use super::event_ids::EventId;
use super::failure::Failure;
use super::order::Sightings;
use super::task::Pace;
use super::world::Locked;
use crate::faults::Injected;
use crate::memory::SourceSample;
use crate::prelude::*;
use crate::sanitizer::Operation;

/// A point in a stream that others can wait for.
pub(super) struct Mark {
    pub(super) position: Position,
    pub(super) device: i32,
    pub(super) stream: u32,
    pub(super) reached: OnceLock<Order>,
}

/// One submission of a task.
pub(super) struct Job {
    pub(super) task: Task,
    pub(super) operation: Arc<Operation>,
    pub(super) injected: Option<Injected>,
    pub(super) sample: Option<SourceSample>,
    /// The stream that replays the graph that this is part of, which is where a fault shows.
    pub(super) replayed_on: Option<Arc<Stream>>,
}

/// What a wait waits for.
#[derive(Clone)]
pub(super) enum Awaited {
    Mark(Arc<Mark>),
    Latch { latch: Latch, clear: bool },
}

pub(super) enum Step {
    Job(Job),
    /// Reaches a mark, no earlier than the real `time` of its submission, and sets a latch.
    Record {
        mark: Arc<Mark>,
        time: Duration,
        latch: Option<Latch>,
        hardware: Option<EventId>,
    },
    /// Waits, for at most so long.
    Wait(Awaited, Option<Duration>),
    Clear(Latch),
    Callback(Arc<Callback>),
}

impl Step {
    pub(super) fn pace(&self) -> Pace {
        if let Self::Job(job) = self { job.task.pace } else { Pace::Instant }
    }
}

pub(super) struct Queued {
    pub(super) tick: Tick,
    /// The host's time on the timeline.
    pub(super) modelled: Duration,
    pub(super) step: Step,
}

/// Positions go on counting when a lane passes to a new stream, so that old ones stay true.
#[derive(Default)]
pub(super) struct Lane {
    /// `None` once the stream has been destroyed.
    pub(super) stream: Option<Arc<Stream>>,
    pub(super) queue: VecDeque<Queued>,
    /// The submission time of the task that is running, which has left the queue.
    pub(super) running: Option<Tick>,
    /// Signalled when that task ends.
    pub(super) ran: Arc<Condvar>,
    pub(super) submitted: u64,
    pub(super) done: u64,
    /// Its stream was aborted or stopped: steps up to here do nothing.
    pub(super) skips_until: u64,
    /// Its stream is about to go: tasks up to here are only [rehearsed](super::unobserved).
    pub(super) rehearses_until: u64,
    /// Tasks submitted to this stream.
    pub(super) tasks: u64,
    /// How far workers are to take it.
    pub(super) demanded: u64,
    /// How far it has been asked about by queries.
    pub(super) polled: u64,
    /// Whether it is among the ready or the parked lanes.
    pub(super) scheduled: bool,
    /// When the blocked wait at its head reaches its time limit.
    pub(super) gives_up_at: Option<Instant>,
    pub(super) order: Order,
    pub(super) sightings: Sightings,
    /// The fault that the next synchronize returns, and the step that caused it.
    pub(super) fault: Option<(u64, Error)>,
    /// Failed tasks that the host has yet to retire.
    pub(super) failures: Vec<Failure>,
}

impl Lane {
    pub(super) fn len(&self) -> usize {
        (self.submitted - self.done) as usize
    }

    /// Whether its next step, or the task that is running, is to do nothing.
    pub(super) fn is_halted(&self) -> bool {
        self.done < self.skips_until
            || self.stream.as_ref().is_some_and(|stream| stream.context.is_halted())
    }

    pub(super) fn describe(&self) -> String {
        self.stream.as_ref().map_or("a destroyed stream".into(), |stream| stream.to_string())
    }
}

impl Locked<'_> {
    /// Gives a lane to the stream that `make` builds on it.
    pub(super) fn open_lane(&mut self, make: impl FnOnce(usize) -> Arc<Stream>) -> Arc<Stream> {
        let index = self.spare_lanes.pop().unwrap_or(self.lanes.len());
        if index == self.lanes.len() {
            self.lanes.push(Lane::default());
        }
        let stream = make(index);
        let lane = &mut self.lanes[index];
        lane.stream = Some(stream.clone());
        lane.order = Order::default();
        lane.tasks = 0;
        lane.skips_until = 0;
        stream
    }

    /// The end of what has been submitted to a stream, unless it has been destroyed.
    pub(super) fn end_of(&self, stream: &Stream) -> Result<Position> {
        let lane = &self.lanes[stream.lane];
        let alive = lane.stream.as_deref().is_some_and(|owner| std::ptr::eq(owner, stream));
        ensure!(alive, ACL_ERROR_RT_INVALID_HANDLE, "{stream} has been destroyed");
        Ok(Position { lane: stream.lane, index: lane.submitted })
    }

    /// Takes a lane from its stream, and returns the steps that will now never run.
    pub(super) fn close_lane(&mut self, stream: &Stream) -> VecDeque<Queued> {
        let Ok(end) = self.end_of(stream) else {
            return VecDeque::new();
        };
        let now = self.world.tick();
        let lane = &mut self.lanes[end.lane];
        let discarded = std::mem::take(&mut lane.queue);
        let unfinished = lane.running.is_some()
            || discarded.iter().any(|queued| queued.step.pace() > Pace::Instant);
        (lane.stream, lane.fault, lane.gives_up_at) = (None, None, None);
        lane.failures.clear();
        lane.done = end.index;
        lane.order.own = Some(end);
        let order = lane.order.clone();
        if lane.running.is_none() {
            self.spare_lanes.push(end.lane);
        }
        if unfinished {
            self.last_failure = now;
        }
        self.pending -= discarded.len();
        for queued in &discarded {
            if let Step::Record { mark, latch, .. } = &queued.step {
                mark.reached.get_or_init(|| order.clone());
                latch.iter().for_each(|latch| latch.withdraw(mark.position));
            }
        }
        self.observe(&order, now);
        self.signal();
        self.world.woken.notify_all();
        discarded
    }
}
