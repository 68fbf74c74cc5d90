//! What a task can do while it runs.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::error::panic_text;
use crate::faults::Injected;
use crate::memory::{Accessor, SourceSample};
use crate::prelude::*;
use crate::sanitizer::Operation;

/// Why [`Run::block_until`] gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stalled {
    /// A host thread waits without limit, and nothing can move any more.
    Deadlock,
    /// The stream has been destroyed, or its device lost.
    Discarded,
}

/// How a task ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) error: Option<Error>,
    pub(super) bytes: usize,
    /// The real time, if it was measured.
    pub(super) took: Option<Duration>,
}

impl Outcome {
    pub(super) fn rehearsed(
        stream: &Stream,
        task: &Task,
        operation: &Arc<Operation>,
        sample: Option<SourceSample>,
    ) -> Self {
        // Other units declare only the hull of what they touch.
        let exact = task.unit == Unit::Copy && stream.world().sanitizer;
        for declared in task.uses.iter().filter(|_| exact) {
            memory::rehearse(stream.world(), operation, declared, sample);
        }
        let lengths = task.uses.iter().map(|declared| declared.len);
        Self { bytes: lengths.fold(0, usize::saturating_add), ..Self::default() }
    }

    pub(super) fn injected(injected: Injected, stream: &Stream, unit: Unit) -> Self {
        let error = match injected {
            Injected::Fault => Error::new(unit.fault_code(), "injected fault"),
            Injected::Hang | Injected::Timeout => Error::new(unit.timeout_code(), "injected hang"),
            Injected::DeviceLost => {
                stream.device().lose();
                stream.world().wake();
                Error::new(ACL_ERROR_RT_LOST_HEARTBEAT, "injected loss of the device")
            }
        };
        Self { error: Some(error), ..Self::default() }
    }
}

/// A running task. It dereferences to its way to memory.
pub(crate) struct Run<'a> {
    stream: &'a Arc<Stream>,
    memory: Accessor<'a>,
}

impl<'a> Deref for Run<'a> {
    type Target = Accessor<'a>;

    fn deref(&self) -> &Accessor<'a> {
        &self.memory
    }
}

impl Run<'_> {
    pub(super) fn perform(
        stream: &Arc<Stream>,
        task: &Task,
        operation: &Arc<Operation>,
        sample: Option<SourceSample>,
        timed: bool,
    ) -> Outcome {
        let memory =
            Accessor::new(stream.world(), operation, Some((stream.device(), task.unit)), sample);
        let run = Run { stream, memory };
        let started = timed.then(Instant::now);
        let result = catch_unwind(AssertUnwindSafe(|| (task.body)(&run)));
        let result = result.unwrap_or_else(|panic| {
            bail!(task.unit.fault_code(), "it panicked: {}", panic_text(&*panic))
        });
        Outcome {
            error: result.err(),
            bytes: run.memory.finish(),
            took: started.map(|started| started.elapsed()),
        }
    }

    pub(crate) fn stream(&self) -> &Arc<Stream> {
        self.stream
    }

    pub(crate) fn world(&self) -> &Arc<World> {
        self.stream.world()
    }

    /// Runs another task as a part of this one.
    pub(crate) fn execute(&self, task: &Task) -> Result {
        let Operation { place, tick, site, .. } = &**self.operation;
        let operation = Operation::new(task.name.clone(), *place, *tick, site.clone());
        let outcome = match self.world().faults.on_task(task.unit) {
            Some(injected) => Outcome::injected(injected, self.stream, task.unit),
            None => Self::perform(self.stream, task, &operation, None, false),
        };
        outcome.error.map_or(Ok(()), Err)
    }

    /// Puts an instant on the timeline.
    pub(crate) fn mark(&self, text: &str) {
        self.world().timeline.marker(self.stream.track(), text, self.order().modelled);
    }

    /// This task, and all that comes before it.
    pub(crate) fn order(&self) -> Order {
        self.world().lock().lanes[self.stream.lane].order.clone()
    }

    /// A fault of this stream that no synchronize has returned yet.
    pub(crate) fn earlier_fault(&self) -> Option<Error> {
        let state = self.world().lock();
        let (_, error) = state.lanes[self.stream.lane].fault.as_ref()?;
        Some(error.clone())
    }

    /// Puts `order` before the rest of this task and of its stream.
    pub(crate) fn order_after(&self, order: &Order) {
        self.world().lock().join(self.stream.lane, order);
    }

    /// Waits for something that any stream or the host may bring about. Who did is unknown, so all
    /// that has happened by then comes before the rest of this stream.
    pub(crate) fn wait_for_anyone(
        &self,
        mut condition: impl FnMut(&State) -> bool,
    ) -> Result<(), Stalled> {
        let mut state = self.world().lock();
        if !condition(&state) {
            state.ends().into_iter().for_each(|end| state.demand(end));
        }
        drop(state);
        self.block_on(condition)?;
        let (mut state, lane) = (self.world().lock(), self.stream.lane);
        let orders: Vec<_> = state.lanes.iter().map(|lane| lane.order.clone()).collect();
        orders.iter().for_each(|order| state.join(lane, order));
        let (order, now) = (&mut state.lanes[lane].order, self.world().tick());
        (order.host, order.gated) = (now, now);
        Ok(())
    }

    /// Waits for `condition`, which is tested under the world's lock after each [`World::wake`],
    /// and at each heartbeat.
    pub(crate) fn block_until(&self, mut condition: impl FnMut() -> bool) -> Result<(), Stalled> {
        self.block_on(|_| condition())
    }

    fn block_on(&self, mut condition: impl FnMut(&State) -> bool) -> Result<(), Stalled> {
        let mut state = self.world().lock();
        let deadlocks = state.deadlocks;
        let mut watch = super::deadlock::Watch::default();
        state.busy -= 1;
        let outcome = loop {
            if condition(&state) {
                break Ok(());
            }
            if state.end_of(self.stream).is_err() || state.lanes[self.stream.lane].is_halted() {
                break Err(Stalled::Discarded);
            }
            if state.deadlocks != deadlocks {
                break Err(Stalled::Deadlock);
            }
            // A host thread that runs a task is one that waits for it without limit.
            let is_waiter = !super::workers::is_worker();
            state.sleep_on(&self.world().woken, None, is_waiter);
            // One that keeps asking would otherwise never get an answer.
            let lane = &state.lanes[self.stream.lane];
            if is_waiter || lane.polled > lane.done {
                watch.is_deadlocked(&mut state);
            }
        };
        state.busy += 1;
        state.activity += 1;
        outcome
    }
}
