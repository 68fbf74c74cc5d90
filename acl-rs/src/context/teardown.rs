//! Destroying streams and contexts, once they are proved idle. When in doubt, they are leaked.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::Core;
use crate::binding::twice;
use crate::error::{ErrorKind, Result, call};
use crate::order::Lane;
use crate::runtime;
use crate::sync::{Deadline, lock};

/// How long a context waits, as it closes, for streams on which a wait has already timed out.
const GRACE: Duration = Duration::from_secs(3);

/// A synchronize that reports a fault does not prove the stream idle. The next one can.
const ATTEMPTS: usize = 3;

impl Core {
    /// Waits for a dropped stream and destroys it, or leaves that for later.
    pub(crate) fn drop_stream(&self, lane: &Lane) {
        if runtime::forked() {
            return;
        }
        let drained = || {
            self.raw.enter().and_then(|entered| self.drain(lane, Deadline::NEVER).map(|()| entered))
        };
        match (!self.may_be_hung()).then(drained) {
            // If CANN will not destroy it, it goes with the context.
            Some(Ok(_entered)) => drop(self.destroy_stream(lane)),
            _ => lock(&self.orphans).push(lane.id),
        }
    }

    /// One hung stream can stall any other.
    fn may_be_hung(&self) -> bool {
        self.lanes().any(|lane| lane.overdue.load(Relaxed))
    }

    /// Destroys the orphans that have become idle. The context must be current.
    pub(crate) fn collect_orphans(&self) {
        let orphans = std::mem::take(&mut *lock(&self.orphans));
        for lane in orphans.into_iter().map(|id| self.lane(id)) {
            match self.drain(lane, Deadline::after(Duration::ZERO)) {
                Ok(()) => drop(self.destroy_stream(lane)),
                Err(_) => lock(&self.orphans).push(lane.id),
            }
        }
    }

    /// Succeeds if the stream is idle. A fault found on the way stays latched in the context.
    pub(crate) fn drain(&self, lane: &Lane, deadline: Deadline) -> Result<()> {
        let mut attempts = 1;
        loop {
            match self.synchronize(lane, deadline) {
                Ok(last) => {
                    drop(self.verify(last, deadline));
                    return Ok(());
                }
                Err(error) if attempts == ATTEMPTS || error.kind() == ErrorKind::Timeout => {
                    return Err(error);
                }
                Err(_) => attempts += 1,
            }
        }
    }

    /// The lane must be drained, and take no more work.
    fn destroy_stream(&self, lane: &Lane) -> Result<()> {
        let _turn = lane.synchronizing.pass(Deadline::NEVER)?;
        let Some(stream) = lane.detach() else {
            return Ok(());
        };
        self.callbacks.forget_stream(self.api, stream.handle);
        self.vacate(lane);
        if !stream.owned {
            return Ok(());
        }
        // SAFETY: the stream is idle and detached, so nothing else can reach it.
        unsafe { call!(self.api, aclrtDestroyStream(stream.handle.0)) }
    }

    /// Destroys everything made from the context, forgotten or not, and then the context if `owned`.
    ///
    /// # Safety
    /// Nothing borrows the context any longer, and this is called once.
    pub(super) unsafe fn tear_down(self: Arc<Self>, owned: bool) -> Result<()> {
        let drained = twice(|| self.raw.enter()).and_then(|entered| {
            let deadline =
                if self.may_be_hung() { Deadline::after(GRACE) } else { Deadline::NEVER };
            self.lanes().try_for_each(|lane| self.drain(lane, deadline))?;
            Ok(entered)
        });
        let entered = match drained {
            Ok(entered) => entered,
            Err(error) => {
                std::mem::forget(self);
                return Err(
                    error.context("the device may still be at work, so the context is leaked")
                );
            }
        };
        *self.open.write().unwrap_or_else(PoisonError::into_inner) = false;
        self.callbacks.stop();
        self.destroy_owned();
        // SAFETY: every stream is idle, and by the caller's duty nothing uses these again.
        let released = unsafe {
            [
                self.events.destroy(self.api),
                self.lanes().map(|lane| self.destroy_stream(lane)).fold(Ok(()), Result::and),
                self.device_pool.destroy(self.api),
                self.pinned_pool.destroy(self.api),
            ]
        };
        drop(entered);
        let destroyed = if owned {
            // SAFETY: as above.
            unsafe { self.raw.destroy() }
        } else {
            Ok(())
        };
        self.check().and(released.into_iter().collect::<Result<()>>()).and(destroyed)
    }
}
