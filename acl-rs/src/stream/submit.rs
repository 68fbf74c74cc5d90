//! The one door through which work is queued: order, submit, stamp.

use std::panic::{self, AssertUnwindSafe};
use std::sync::MutexGuard;

use acl_sys::{Api, aclrtStream};

use super::Stream;
use crate::context::Core;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Access;
use crate::order::Mode;
use crate::sync::lock;

impl<'context> Stream<'context> {
    /// Queues raw CANN work on buffers of this crate, with the same ordering as any other call.
    ///
    /// `queue` runs with the context current, after the stream has been made to wait for what
    /// `accesses` need.
    ///
    /// ```
    /// use acl_rs::{Context, DeviceTarget};
    ///
    /// let stream = Context::shared(0)?.create_stream()?;
    /// let mut buffer = stream.zeros::<u8>(4)?;
    /// let target = buffer.write_access();
    /// // SAFETY: the work writes only `target`.
    /// let status = unsafe {
    ///     stream.submit_raw(&[target], |api, raw| api.aclrtMemsetAsync(target.address(), 4, 7, 4, raw))
    /// }??;
    /// assert_eq!(status, acl_rs::sys::ACL_SUCCESS);
    /// assert_eq!(stream.download(&buffer)?, [7; 4]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    ///
    /// # Safety
    /// `queue` puts work on the given stream only, and does not synchronize it or call this crate.
    /// Of this crate's memory, the work reads only `accesses`, and writes only those that came
    /// from [`write_access`](crate::DeviceTarget::write_access).
    pub unsafe fn submit_raw<R>(
        &self,
        accesses: &[Access<'_>],
        queue: impl FnOnce(&Api, aclrtStream) -> R,
    ) -> Result<R> {
        // What was queued before a panic must be stamped too.
        let queue = |api: &Api, raw| Ok(panic::catch_unwind(AssertUnwindSafe(|| queue(api, raw))));
        Ok(self
            .submit_inline(accesses, false, queue)?
            .unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }

    /// Runs `queue`, once, with the context current and the stream ordered for `accesses`.
    pub(crate) fn submit(
        &self,
        accesses: &[Access<'_>],
        mut queue: impl FnMut(&Api, aclrtStream) -> Result<()>,
    ) -> Result<()> {
        // One copy of the code serves every caller that does not count nanoseconds.
        #[inline(never)]
        fn shared(
            stream: &Stream<'_>,
            accesses: &[Access<'_>],
            queue: &mut dyn FnMut(&Api, aclrtStream) -> Result<()>,
        ) -> Result<()> {
            stream.submit_inline(accesses, false, queue)
        }
        shared(self, accesses, &mut queue)
    }

    /// For work that can fail without CANN calling the failure callbacks: a timed wait, or a model,
    /// whose guilty task CANN may not find. The host then asks the whole stream about it.
    #[inline]
    pub(crate) fn submit_unwatched(
        &self,
        accesses: &[Access<'_>],
        mut queue: impl FnMut(&Api, aclrtStream) -> Result<()>,
    ) -> Result<()> {
        self.submit(accesses, |api, stream| {
            let queued = queue(api, stream);
            self.lane.unwatched.raise(self.lane.now());
            queued
        })
    }

    /// The same as `submit`, for the hot paths. With `mark`, an event is recorded after the work,
    /// so that whoever needs it waits for no more.
    #[inline(always)]
    pub(crate) fn submit_inline<R>(
        &self,
        accesses: &[Access<'_>],
        mark: bool,
        queue: impl FnOnce(&Api, aclrtStream) -> Result<R>,
    ) -> Result<R> {
        let entered = self.core.enter_inline()?;
        let running = self.recorder().is_none();
        let mut ready = running;
        for access in accesses {
            ready = ready && self.is_ready(access);
        }
        let gate = if ready { None } else { self.prepare(accesses)? };
        // Stamp even after an error: part of the work may be queued.
        let result = queue(entered.api, self.raw.0);
        if running {
            let mut hold = None;
            for access in accesses {
                if let Some(resource) = access.resource {
                    // An alias needs no `&mut`.
                    let mode =
                        if gate.is_some() { access.mode.min(Mode::Write) } else { access.mode };
                    resource.usage.stamp(mode, self.lane, &mut hold);
                }
            }
            if mark {
                self.mark_held(hold.get_or_insert_with(|| self.lane.hold()));
            }
        }
        result
    }

    #[inline(always)]
    fn is_ready(&self, access: &Access<'_>) -> bool {
        let Some(resource) = access.resource else {
            return true;
        };
        resource.context == self.core.id()
            && !resource.is_aliased()
            && resource.usage.is_behind(self.lane, access.mode)
    }

    /// Queues the waits that `accesses` need, or hands them to the recording.
    #[cold]
    fn prepare(&self, accesses: &[Access<'_>]) -> Result<Option<MutexGuard<'context, ()>>> {
        let tracked = || accesses.iter().filter_map(|access| Some((access.resource?, access.mode)));
        if tracked().any(|(resource, _)| resource.context != self.core.id()) {
            return Err(wrong_context());
        }
        let aliased = tracked().any(|(resource, _)| resource.is_aliased());
        if aliased {
            check_apart(accesses)?;
        }
        if let Some(recorder) = self.recorder() {
            tracked().for_each(|(resource, mode)| recorder.keep(resource, mode));
            return Ok(None);
        }
        let gate = aliased.then(|| lock(&self.core.alias_gate));
        for (resource, mode) in tracked() {
            resource
                .usage
                .try_each(mode, |stamp| self.core.follow(self.lane, self.raw, stamp, None))?;
        }
        Ok(gate)
    }
}

/// What borrows ensure for other memory: no access overlaps another one that writes.
pub(super) fn check_apart(accesses: &[Access<'_>]) -> Result<()> {
    let ranges = || accesses.iter().filter(|access| access.bytes > 0).enumerate();
    for (index, written) in ranges().filter(|(_, access)| access.mode != Mode::Read) {
        if ranges().any(|(at, other)| at != index && written.overlaps(other)) {
            return Err(Error::invalid(
                "a call writes a variable through one handle, and uses the same bytes through another",
            ));
        }
    }
    Ok(())
}

impl Core {
    /// Refuses something of `other` where this context's is needed.
    pub(crate) fn check_same(&self, other: &Self) -> Result<()> {
        if self.id() == other.id() { Ok(()) } else { Err(wrong_context()) }
    }
}

#[cold]
pub(super) fn wrong_context() -> Error {
    let text = "a buffer, event or kernel belongs to another context than the stream; \
                `Stream::copy_peer` moves data between contexts";
    Error::new(ErrorKind::WrongContext, text)
}
