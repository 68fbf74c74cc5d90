//! Putting steps on a stream's queue.

use std::sync::OnceLock;
use std::time::Duration;

use super::event_ids::EventId;
use super::lane::{Awaited, Job, Mark, Queued, Step};
use super::stream::Diversion;
use super::task::Pace;
use super::world::Locked;
use crate::memory::SourceSample;
use crate::prelude::*;
use crate::program::InlineFlow;
use crate::sanitizer::{CallSite, Operation, Place};
use crate::thread;

/// What a submission costs the host on the timeline.
const SUBMISSION_TIME: Duration = Duration::from_micros(1);

/// A submitted task. One that was recorded for later counts as done.
#[derive(Clone)]
pub(crate) struct Ticket(Option<(Arc<World>, Position)>);

impl Ticket {
    pub(crate) fn is_done(&self) -> bool {
        self.0.as_ref().is_none_or(|(world, position)| world.lock().is_done(*position))
    }
}

/// What is worked out for a task before the world is locked.
pub(super) struct Prepared {
    task: Task,
    sample: Option<SourceSample>,
    site: CallSite,
}

impl Prepared {
    pub(super) fn new(world: &World, task: Task, site: CallSite) -> Self {
        let source = task.uses.first().filter(|_| task.unit == Unit::Copy && world.sanitizer);
        let source = source.filter(|source| source.access == Some(Access::Read));
        let sample =
            source.and_then(|source| SourceSample::take(world, source.address, source.len));
        Self { task, sample, site }
    }
}

impl Stream {
    /// Queues a task, or records it if the stream is being captured or belongs to a model.
    pub(crate) fn submit(&self, task: Task) -> Result<Ticket> {
        match release() {
            Release::Legacy => self.submit_as_is(InlineFlow::govern(self, task)),
            _ => self.submit_as_is(task),
        }
    }

    /// The same, for a task that no label can make the stream skip or repeat.
    pub(crate) fn submit_as_is(&self, task: Task) -> Result<Ticket> {
        let world = self.world();
        match self.diversion() {
            Some(Diversion::Capture(capture)) => capture.add_task(self, task)?,
            Some(Diversion::Recorder(recorder)) => recorder.record(self, Recorded::Task(task)),
            None => {
                let prepared = Prepared::new(world, task, CallSite::sample(world));
                let mut state = self.lock_with_room()?;
                let position = state.enqueue_task(self, prepared, None);
                state.shuffle_some();
                return Ok(Ticket(Some((world.clone(), position))));
            }
        }
        Ok(Ticket(None))
    }

    /// Locks the world once the queue can take another step.
    pub(super) fn lock_with_room(&self) -> Result<Locked<'_>> {
        thread::outside_user_code(self.world())?;
        self.context.check_health()?;
        let mut state = self.world().lock();
        loop {
            let end = state.end_of(self)?;
            let depth = chip().queue_depth;
            if state.lanes[end.lane].len() < depth {
                return Ok(state);
            }
            let oldest = Position { index: end.index + 1 - depth as u64, ..end };
            state.wait(&[oldest], None, ACL_ERROR_RT_STREAM_TASK_FULL)?;
            state.retire(oldest);
        }
    }

    /// Queues the step that `make` builds for its position.
    pub(super) fn push(&self, make: impl FnOnce(Position) -> Step) -> Result<Position> {
        ensure!(
            self.diversion().is_none(),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "{self} is being recorded, and this cannot be"
        );
        let mut state = self.lock_with_room()?;
        let position = state.enqueue(self, make);
        state.shuffle_some();
        Ok(position)
    }

    pub(super) fn push_mark(
        &self,
        latch: Option<Latch>,
        hardware: Option<EventId>,
    ) -> Result<Arc<Mark>> {
        let mut made = None;
        self.push(|position| {
            let (mark, step) = self.mark(position, latch, hardware);
            made = Some(mark);
            step
        })?;
        Ok(made.expect("a step that was queued was made"))
    }

    pub(super) fn mark(
        &self,
        position: Position,
        latch: Option<Latch>,
        hardware: Option<EventId>,
    ) -> (Arc<Mark>, Step) {
        latch.iter().for_each(|latch| latch.expect(position));
        let mark = Arc::new(Mark {
            position,
            device: self.device().ordinal,
            stream: self.id,
            reached: OnceLock::new(),
        });
        (mark.clone(), Step::Record { mark, time: self.world().started.elapsed(), latch, hardware })
    }

    pub(super) fn push_wait(&self, awaited: Awaited, limit: Option<Duration>) -> Result<Position> {
        let limit = limit.or_else(|| self.world().wait_limit());
        self.push(|_| Step::Wait(awaited, limit))
    }
}

/// How long a stream's wait for an event may last.
#[derive(Default)]
struct WaitLimit(Mutex<Option<Duration>>);

impl World {
    pub(crate) fn set_wait_limit(&self, limit: Option<Duration>) {
        *self.extension::<WaitLimit>().0.lock() = limit;
    }

    fn wait_limit(&self) -> Option<Duration> {
        *self.extension::<WaitLimit>().0.lock()
    }
}

impl Locked<'_> {
    /// Appends the step that `make` builds for its position to a live stream, however full it is.
    pub(super) fn enqueue(
        &mut self,
        stream: &Stream,
        make: impl FnOnce(Position) -> Step,
    ) -> Position {
        let position = self.next_position(stream);
        let step = make(position);
        let sets_latch = matches!(step, Step::Record { latch: Some(_), .. });
        self.append(stream, self.world.tick(), step);
        if sets_latch {
            self.signal();
        }
        position
    }

    fn next_position(&self, stream: &Stream) -> Position {
        Position { lane: stream.lane, index: self.lanes[stream.lane].submitted + 1 }
    }

    #[inline]
    fn append(&mut self, stream: &Stream, tick: Tick, step: Step) {
        let state = &mut **self;
        state.modelled_now += SUBMISSION_TIME;
        state.last_submission = tick;
        state.pending += 1;
        state.activity += 1;
        let lane = &mut state.lanes[stream.lane];
        lane.submitted += 1;
        lane.queue.push_back(Queued { tick, modelled: state.modelled_now, step });
    }

    pub(super) fn enqueue_task(
        &mut self,
        stream: &Stream,
        prepared: Prepared,
        replayed_on: Option<Arc<Stream>>,
    ) -> Position {
        let Prepared { task, sample, site } = prepared;
        let (world, eager) = (self.world, task.eager);
        self.lanes[stream.lane].tasks += 1;
        let position = self.next_position(stream);
        let place = Place {
            position,
            stream: stream.id,
            device: stream.device().ordinal,
            task: self.lanes[stream.lane].tasks,
        };
        thread::LAST_TASK.set(place.task as u32);
        let operation = Operation::new(task.name.clone(), Some(place), world.tick(), site);
        if world.sanitizer {
            task.uses.iter().for_each(|declared| self.declare(&operation, declared));
        }
        let (tick, injected) = (operation.tick, world.faults.on_task(task.unit));
        self.append(
            stream,
            tick,
            Step::Job(Job { task, operation, injected, sample, replayed_on }),
        );
        if eager {
            self.demand(position);
        }
        position
    }

    /// Under a shuffled schedule, lets random streams run a little.
    pub(super) fn shuffle_some(&mut self) {
        /// A twin may wait for what the host does next, so the host waits for it only this long.
        const TWIN_GRACE: Duration = Duration::from_millis(100);
        let state = &mut **self;
        let Some(random) = &mut state.shuffle else {
            return;
        };
        // Mostly nothing, now and then a burst, so that queues both build up and drain.
        let steps = if random.u8(..4) == 0 { random.usize(1..=8) } else { 0 };
        for _ in 0..steps {
            let state = &mut **self;
            let busy: Vec<_> =
                (0..state.lanes.len()).filter(|&lane| state.lanes[lane].len() > 0).collect();
            let Some(lane) = state.shuffle.as_mut().and_then(|random| random.choice(busy)) else {
                return;
            };
            let next = Position { lane, index: self.lanes[lane].done + 1 };
            if matches!(self.step(lane, Pace::Long), Err(super::step::Blocker::TooSlow))
                && self.lanes[lane].demanded < next.index
            {
                let _ = self.wait(&[next], Some(TWIN_GRACE), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
            }
        }
    }
}
