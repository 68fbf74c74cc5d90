//! Awaiting work on any executor.
//!
//! Only a blocking call can learn from CANN that work succeeded. So each stream that is being
//! awaited has one thread, which makes those calls and wakes the tasks.

use std::collections::BTreeMap;
use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{self, Poll, Waker};
use std::time::Duration;

use bytemuck::Pod;

use super::Stream;
use crate::context::Core;
use crate::error::Result;
use crate::order::{LaneId, Mode, Stamp};
use crate::sync::{Deadline, lock};
use crate::{Event, HostBuffer, runtime};

/// How long an idle thread stays for the next future.
const LINGER: Duration = Duration::from_millis(200);

/// The tasks waiting on each lane. A lane is listed for as long as its thread runs.
#[derive(Default)]
pub(crate) struct Waiters {
    lanes: Mutex<BTreeMap<LaneId, BTreeMap<Stamp, Vec<Waker>>>>,
    added: Condvar,
}

/// Resolves once some work, and all that it depends on, has succeeded. Dropping it cancels nothing.
///
/// ```
/// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
/// let context = acl_rs::Context::shared(0)?;
/// let stream = context.create_stream()?;
/// let mut host = context.host_buffer::<u32>(2)?;
/// stream.copy(&stream.upload(&[1, 2])?, &mut host)?;
/// assert_eq!(host.read_async().await?, [1, 2]);
/// stream.record()?.await?;
/// (&stream).await
/// # }).unwrap();
/// ```
#[must_use = "a future does nothing unless it is awaited"]
pub struct Completion<'context> {
    core: &'context Core,
    goal: Result<Stamp>,
}

impl Future for Completion<'_> {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        let (core, goal) = (self.core, self.goal.clone()?);
        runtime::check_callable()?;
        // The thread takes this lock between verifying and waking, so no wake-up is missed.
        let mut lanes = lock(&core.waiters.lanes);
        core.check()?;
        if core.is_verified(goal) {
            return Poll::Ready(Ok(()));
        }
        if let (false, Some(core)) = (lanes.contains_key(&goal.lane()), core.this.upgrade()) {
            runtime::spawn("acl-waiter", move || serve(&core, goal.lane()))?;
        }
        let wakers = lanes.entry(goal.lane()).or_default().entry(goal).or_default();
        if !wakers.iter().any(|waker| waker.will_wake(task.waker())) {
            wakers.push(task.waker().clone());
        }
        core.waiters.added.notify_all();
        Poll::Pending
    }
}

fn serve(core: &Arc<Core>, id: LaneId) {
    let (lane, waiters) = (core.lane(id), &core.waiters);
    loop {
        let idle = |lanes: &mut BTreeMap<_, BTreeMap<_, _>>| {
            lanes.get(&id).is_some_and(BTreeMap::is_empty)
        };
        let waited = waiters.added.wait_timeout_while(lock(&waiters.lanes), LINGER, idle);
        let (mut lanes, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let Some(&first) = lanes.get(&id).and_then(|waiting| waiting.keys().next()) else {
            lanes.remove(&id);
            return;
        };
        drop(lanes);

        // An event at a time, so that a task which comes later for earlier work is not held up.
        let step = lane.next_marked(lane.verified.get()).map_or(first, |marked| marked.min(first));
        let verify = || {
            let verified = core.enter().and_then(|_entered| core.verify(step, Deadline::NEVER));
            verified.map_err(|error| core.fail(error))
        };
        let failed = core.while_open(verify).is_none_or(|verified| verified.is_err());

        let mut done = BTreeMap::new();
        if let Some(waiting) = lock(&waiters.lanes).get_mut(&id) {
            let later = if failed {
                BTreeMap::new()
            } else {
                waiting.split_off(&lane.verified.get().next())
            };
            done = std::mem::replace(waiting, later);
        }
        for waker in done.into_values().flatten() {
            // The other tasks still need this thread.
            drop(runtime::catch_panic(|| waker.wake()));
        }
    }
}

impl<'context> IntoFuture for &Stream<'context> {
    type Output = Result<()>;
    type IntoFuture = Completion<'context>;

    /// Covers the work queued before this call.
    fn into_future(self) -> Completion<'context> {
        let goal =
            self.running_lane("a wait").and_then(|_| self.core.enter().map(|_entered| self.mark()));
        Completion { core: self.core, goal }
    }
}

impl<'context> IntoFuture for &Event<'context> {
    type Output = Result<()>;
    type IntoFuture = Completion<'context>;

    fn into_future(self) -> Completion<'context> {
        Completion { core: self.core, goal: Ok(self.marker.closes) }
    }
}

impl<'context> IntoFuture for Event<'context> {
    type Output = Result<()>;
    type IntoFuture = Completion<'context>;

    fn into_future(self) -> Completion<'context> {
        (&self).into_future()
    }
}

impl<T: Pod> HostBuffer<'_, T> {
    /// [`read`](Self::read), without blocking the thread. See [`Completion`].
    pub async fn read_async(&self) -> Result<&[T]> {
        self.settle(Mode::Read).await?;
        self.read()
    }

    /// [`write`](Self::write), without blocking the thread. See [`Completion`].
    pub async fn write_async(&mut self) -> Result<&mut [T]> {
        self.settle(Mode::Write).await?;
        self.write()
    }

    async fn settle(&self, mode: Mode) -> Result<()> {
        let mut goals = Vec::new();
        if let Some(resource) = &self.held.resource {
            resource.usage.try_each(mode, |stamp| {
                goals.push(stamp);
                Ok(())
            })?;
        }
        for goal in goals {
            Completion { core: self.held.core, goal: Ok(goal) }.await?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Completion<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Completion").finish_non_exhaustive()
    }
}
