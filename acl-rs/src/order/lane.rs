//! What a context knows about one of its streams.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use acl_sys::Api;

use super::events::{EventStore, RawEvent};
use super::stamp::{AtomicStamp, LaneId, Stamp, StampSet};
use crate::error::{Result, call};
use crate::sync::{Deadline, Handle, QuickGuard, QuickLock, Turnstile};

/// Events kept per stream. Work older than all of them is covered by the oldest.
const MARKERS: usize = 32;

/// Outlives its stream, since stamps do. Aligned so that two lanes share no cache line.
#[repr(align(128))]
pub(crate) struct Lane {
    pub id: LaneId,
    /// The epoch that new work belongs to.
    open: AtomicStamp,
    /// The work of other lanes that new work here is known to follow.
    follows: StampSet,
    /// Work up to here has ended, well or badly.
    pub finished: AtomicStamp,
    /// Up to here, CANN has also had its chance to report a failure.
    pub retired: AtomicStamp,
    /// Up to here, the work and all that it depends on succeeded.
    pub verified: AtomicStamp,
    /// The latest work whose failure only a synchronize reports: CANN calls no callback for it.
    pub unwatched: AtomicStamp,
    /// A wait has timed out and none has succeeded since, so the stream may be hung.
    pub overdue: AtomicBool,
    /// CANN reports a fault to one caller only, so synchronizing and latching go in turns.
    pub synchronizing: Turnstile,
    /// Held while an event is recorded, which blocks for as long as the stream is full.
    queue: QuickLock<Queue>,
    upstream: QuickLock<Vec<Dependency>>,
}

#[derive(Default)]
struct Queue {
    stream: Option<RawStream>,
    markers: VecDeque<Marker>,
}

#[derive(Clone, Copy)]
pub(crate) struct RawStream {
    pub handle: Handle,
    /// False for another library's stream, which we must not destroy.
    pub owned: bool,
}

/// An event that completes after the work up to `closes`.
#[derive(Clone)]
pub(crate) struct Marker {
    pub closes: Stamp,
    pub event: Arc<RawEvent>,
}

/// This lane's work from `since` on depends on another lane's work up to `on`.
pub(super) struct Dependency {
    since: Stamp,
    on: Stamp,
}

impl Lane {
    pub(crate) fn new(id: LaneId) -> Self {
        let origin = Stamp::origin(id);
        Self {
            id,
            open: AtomicStamp::new(origin.next()),
            follows: StampSet::default(),
            finished: AtomicStamp::new(origin),
            retired: AtomicStamp::new(origin),
            verified: AtomicStamp::new(origin),
            unwatched: AtomicStamp::new(origin),
            overdue: AtomicBool::new(false),
            synchronizing: Turnstile::default(),
            queue: QuickLock::default(),
            upstream: QuickLock::default(),
        }
    }

    /// The stamp for work that has just been queued. Read it *after* the driver call: whoever
    /// closes an epoch does so *before* its own call, and the driver orders the two calls.
    #[inline]
    pub(crate) fn now(&self) -> Stamp {
        self.open.get()
    }

    /// Whether new work here already follows `stamp`.
    #[inline]
    pub(crate) fn follows(&self, stamp: Stamp) -> bool {
        stamp.lane() == self.id || self.follows.covers(stamp)
    }

    /// Notes that the work from `since` on follows `on`, which is of another lane.
    pub(crate) fn depend(&self, since: Stamp, on: Stamp, is_verified: impl Fn(Stamp) -> bool) {
        let _upstream = self.share_fate(since, on, is_verified);
        self.follows.raise(on);
    }

    /// Notes only that the work from `since` on has not succeeded unless `on` has.
    pub(super) fn share_fate(
        &self,
        since: Stamp,
        on: Stamp,
        is_verified: impl Fn(Stamp) -> bool,
    ) -> QuickGuard<'_, Vec<Dependency>> {
        let mut upstream = self.upstream.lock();
        if upstream.len() == upstream.capacity() {
            upstream.retain(|dependency| !is_verified(dependency.on));
            Self::compact(&mut upstream);
        }
        upstream.push(Dependency { since, on });
        upstream
    }

    /// Merges the older half into one entry per lane, which errs towards depending on more.
    fn compact(upstream: &mut Vec<Dependency>) {
        let half = upstream.len() / 2;
        if half < MARKERS {
            return upstream.reserve(2 * MARKERS);
        }
        let middle = upstream[half].since;
        upstream[..half].sort_unstable_by_key(|dependency| dependency.on);
        upstream.dedup_by(|later, kept| {
            let merge = later.on.lane() == kept.on.lane() && later.since <= middle;
            if merge {
                *kept =
                    Dependency { since: kept.since.min(later.since), on: kept.on.max(later.on) };
            }
            merge
        });
        upstream.reserve(upstream.len() / 4);
    }

    /// Visits the other lanes' work that the unverified work up to `stamp` depends on directly.
    pub(crate) fn each_dependency(&self, stamp: Stamp, visit: impl FnMut(Stamp)) {
        let upstream = self.upstream.lock();
        let needed = upstream.iter().filter(|dependency| dependency.since <= stamp);
        needed.map(|dependency| dependency.on).for_each(visit);
    }

    pub(crate) fn attach(&self, stream: RawStream) {
        self.queue.lock().stream = Some(stream);
    }

    /// Takes the stream away. All its work must be retired.
    pub(crate) fn detach(&self) -> Option<RawStream> {
        let mut queue = self.queue.lock();
        queue.markers.clear();
        queue.stream.take()
    }

    /// Closes the open epoch for a synchronize, and gives it with the stream, if there is one.
    pub(crate) fn close(&self, deadline: Deadline) -> Result<(Stamp, Option<RawStream>)> {
        let queue = deadline.acquire(&self.queue)?;
        Ok((self.advance(), queue.stream))
    }

    /// Only under the lock of `queue`.
    #[inline]
    fn advance(&self) -> Stamp {
        let closed = self.now();
        self.open.set(closed.next());
        closed
    }

    /// Keeps the epoch still, and other threads from stamping with it.
    #[inline]
    pub(crate) fn hold(&self) -> Hold<'_> {
        Hold { lane: self, queue: self.queue.lock() }
    }

    /// The earliest event that covers `stamp`, recorded now if there is none. `None` if the
    /// stream is gone, and its work with it.
    pub(crate) fn marker_for(
        &self,
        stamp: Stamp,
        api: &Api,
        store: &EventStore,
        deadline: Deadline,
    ) -> Result<Option<Marker>> {
        let mut hold = Hold { lane: self, queue: deadline.acquire(&self.queue)? };
        let markers = &hold.queue.markers;
        match markers.back().filter(|newest| newest.closes >= stamp) {
            Some(_) => {
                Ok(markers.get(markers.partition_point(|marker| marker.closes < stamp)).cloned())
            }
            None => Ok(hold.mark(api, store)?.cloned()),
        }
    }

    /// Where the first event after `stamp` was recorded.
    pub(crate) fn next_marked(&self, stamp: Stamp) -> Option<Stamp> {
        self.queue.lock().markers.iter().map(|marker| marker.closes).find(|closes| *closes > stamp)
    }
}

pub(crate) struct Hold<'a> {
    lane: &'a Lane,
    queue: QuickGuard<'a, Queue>,
}

impl Hold<'_> {
    /// Records an event after the work so far. `None` if the stream is gone.
    #[inline(always)]
    pub(crate) fn mark(&mut self, api: &Api, store: &EventStore) -> Result<Option<&Marker>> {
        let Self { lane, queue } = self;
        let Some(stream) = queue.stream else {
            return Ok(None);
        };
        let markers = &mut queue.markers;
        let spent = markers.len() == MARKERS
            || markers.front().is_some_and(|oldest| oldest.closes <= lane.retired.get());
        let event = match spent.then(|| markers.pop_front()).flatten() {
            // New references are made only under our lock, so the count cannot rise.
            Some(oldest) if Arc::strong_count(&oldest.event) == 1 => oldest.event,
            _ => store.take(api)?,
        };
        let closes = lane.advance();
        // SAFETY: events live as long as the context, and the stream until `detach`.
        unsafe { call!(api, aclrtRecordEvent(event.handle.0, stream.handle.0)) }?;
        markers.push_back(Marker { closes, event });
        Ok(markers.back())
    }
}
