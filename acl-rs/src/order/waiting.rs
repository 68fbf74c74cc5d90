//! Waiting for stamps, on a stream or on the host. The context must be current throughout.

use std::sync::atomic::Ordering::Relaxed;

use acl_sys::aclrtEventRecordedStatus as Recorded;

use super::wait_limit::wait_without_limit;
use super::{Lane, Marker, Stamp};
use crate::context::Core;
use crate::error::{ErrorKind, Result, call};
use crate::sync::{Deadline, Handle};

impl Core {
    /// Makes later work on `lane`, whose stream is `stream`, follow `stamp`. `known` is a marker
    /// for it, if the caller has one.
    pub(crate) fn follow(
        &self,
        lane: &Lane,
        stream: Handle,
        stamp: Stamp,
        known: Option<&Marker>,
    ) -> Result<()> {
        if lane.follows(stamp) {
            return Ok(());
        }
        let since = lane.now();
        let mut reached = stamp;
        if !self.is_finished(stamp) {
            let marker = match known {
                Some(marker) => Some(marker.clone()),
                None => self.marker_or_synchronize(stamp, Deadline::NEVER)?,
            };
            if let Some(Marker { closes, event }) = marker {
                // SAFETY: the caller's stream is alive, and events live as long as the context.
                unsafe { wait_without_limit(self.api, stream, event.handle) }?;
                reached = closes;
            }
        }
        lane.depend(since, reached, |on| self.is_verified(on));
        Ok(())
    }

    #[inline]
    pub(crate) fn is_finished(&self, stamp: Stamp) -> bool {
        stamp <= self.lane(stamp.lane()).finished.get()
    }

    #[inline]
    pub(crate) fn is_verified(&self, stamp: Stamp) -> bool {
        stamp <= self.lane(stamp.lane()).verified.get()
    }

    /// Whether the work up to `stamp` has ended, asking the device without waiting.
    pub(crate) fn poll(&self, stamp: Stamp) -> Result<bool> {
        if self.is_finished(stamp) {
            return Ok(true);
        }
        let marker =
            self.lane(stamp.lane()).marker_for(stamp, self.api, &self.events, Deadline::NEVER)?;
        marker.map_or(Ok(true), |marker| self.poll_marker(&marker))
    }

    pub(crate) fn poll_marker(&self, marker: &Marker) -> Result<bool> {
        if !self.is_finished(marker.closes) {
            let mut status = Recorded::ACL_EVENT_RECORDED_STATUS_NOT_READY;
            // SAFETY: events live as long as the context, and the output is a valid place.
            unsafe { call!(self.api, aclrtQueryEventStatus(marker.event.handle.0, &mut status)) }?;
            if status != Recorded::ACL_EVENT_RECORDED_STATUS_COMPLETE {
                return Ok(false);
            }
            self.lane(marker.closes.lane()).finished.raise(marker.closes);
        }
        Ok(true)
    }

    /// Waits until the work up to `stamp` has ended. Says nothing about whether it succeeded.
    pub(crate) fn finish(&self, stamp: Stamp) -> Result<()> {
        if self.is_finished(stamp) {
            return Ok(());
        }
        self.wait_for_event(stamp, Deadline::NEVER)
    }

    /// Waits until the work up to `goal`, and all that it depends on, has succeeded.
    pub(crate) fn verify(&self, goal: Stamp, deadline: Deadline) -> Result<()> {
        if !self.is_verified(goal) {
            self.check()?;
            let mut upstream = Vec::new();
            let mut visited = 0;
            self.retire(goal, &mut upstream, deadline)?;
            while let Some(&stamp) = upstream.get(visited) {
                self.retire(stamp, &mut upstream, deadline)?;
                visited += 1;
            }
            if let Some(watch) = &self.failures {
                watch.check(|| {
                    self.lanes().try_for_each(|lane| self.synchronize(lane, deadline).map(drop))
                })?;
            }
            self.check()?;
            for stamp in upstream.into_iter().chain([goal]) {
                self.lane(stamp.lane()).verified.raise(stamp);
            }
            self.destroy_idle();
        }
        self.check()
    }

    /// Whether what the work up to `stamp` used can be freed. In a failed context nothing is
    /// verified any more, and there is no report left to lose.
    pub(crate) fn is_over(&self, stamp: Stamp) -> bool {
        self.is_verified(stamp) || self.is_finished(stamp) && self.check().is_err()
    }

    /// Waits until [`Self::is_over`]. A fault found on the way stays latched in the context.
    pub(crate) fn outlast(&self, stamp: Stamp, deadline: Deadline) -> Result<()> {
        match self.verify(stamp, deadline) {
            Err(_) if self.is_over(stamp) => Ok(()),
            Err(_) if self.check().is_err() => self.drain(self.lane(stamp.lane()), deadline),
            verified => verified,
        }
    }

    /// Has CANN report on the work up to `stamp`, and adds what that depends on to `upstream`.
    fn retire(&self, stamp: Stamp, upstream: &mut Vec<Stamp>, deadline: Deadline) -> Result<()> {
        let lane = self.lane(stamp.lane());
        if lane.retired.get() < stamp {
            match self.events_retire(lane) {
                true => self.wait_for_event(stamp, deadline)?,
                false => drop(self.synchronize(lane, deadline)?),
            }
        }
        let mut found = Vec::new();
        lane.each_dependency(stamp, |on| {
            if !self.is_verified(on) {
                found.push(on);
            }
        });
        // Latest first, so that one visit serves each lane.
        found.sort_unstable_by(|a, b| b.cmp(a));
        for on in found {
            if !upstream.iter().any(|listed| listed.lane() == on.lane() && *listed >= on) {
                upstream.push(on);
            }
        }
        Ok(())
    }

    /// Whether a wait for an event of `lane` has CANN report the failures before it.
    fn events_retire(&self, lane: &Lane) -> bool {
        self.failures.is_some() && lane.unwatched.get() <= lane.retired.get()
    }

    fn wait_for_event(&self, stamp: Stamp, deadline: Deadline) -> Result<()> {
        let marker = self.marker_or_synchronize(stamp, deadline)?;
        marker.map_or(Ok(()), |marker| self.wait_for_marker(&marker, deadline))
    }

    /// A marker for `stamp`, or `None` once its work is retired. Running out of events only costs
    /// a wait on the host.
    fn marker_or_synchronize(&self, stamp: Stamp, deadline: Deadline) -> Result<Option<Marker>> {
        let lane = self.lane(stamp.lane());
        match lane.marker_for(stamp, self.api, &self.events, deadline) {
            Err(error) if error.kind() == ErrorKind::Exhausted => {
                self.synchronize(lane, deadline).map(|_| None)
            }
            marker => marker,
        }
    }

    pub(crate) fn wait_for_marker(&self, marker: &Marker, deadline: Deadline) -> Result<()> {
        let lane = self.lane(marker.closes.lane());
        if lane.retired.get() >= marker.closes {
            return Ok(());
        }
        let event = marker.event.handle.0;
        // SAFETY: events live as long as the context.
        self.latch(unsafe {
            match deadline.millis() {
                None => call!(self.api, aclrtSynchronizeEvent(event)),
                Some(millis) => call!(self.api, aclrtSynchronizeEventWithTimeout(event, millis)),
            }
        })?;
        lane.finished.raise(marker.closes);
        if self.events_retire(lane) {
            lane.retired.raise(marker.closes);
        }
        Ok(())
    }

    /// Retires all the work queued on `lane` so far, and gives its last stamp. Works in a failed
    /// context too, where success proves that the stream is idle.
    pub(crate) fn synchronize(&self, lane: &Lane, deadline: Deadline) -> Result<Stamp> {
        let _turn = lane.synchronizing.pass(deadline)?;
        let (closed, stream) = lane.close(deadline)?;
        if let Some(stream) = stream.map(|stream| stream.handle.0) {
            // SAFETY: a stream is destroyed only by the holder of the turn.
            self.latch(unsafe {
                match deadline.millis() {
                    None => call!(self.api, aclrtSynchronizeStream(stream)),
                    Some(millis) => {
                        call!(self.api, aclrtSynchronizeStreamWithTimeout(stream, millis))
                    }
                }
            })?;
        }
        lane.overdue.store(false, Relaxed);
        lane.finished.raise(closed);
        lane.retired.raise(closed);
        Ok(closed)
    }

    /// CANN reports a fault once, so any failed wait but an expired one fails the context.
    fn latch(&self, waited: Result<()>) -> Result<()> {
        waited.map_err(|error| match (error.kind(), error.code()) {
            // Without a code, the symbol is missing and nothing was called.
            (ErrorKind::Timeout, _) | (_, None) => error,
            _ => self.fail(error),
        })
    }
}
