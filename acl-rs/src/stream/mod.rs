//! Queues of device work.

mod alloc;
mod callback;
mod copy;
mod future;
mod peer;
mod program;
mod staging;
mod submit;

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use acl_sys::{aclrtStream, aclrtStreamStatus};

pub(crate) use self::callback::Callbacks;
pub use self::future::Completion;
pub(crate) use self::future::Waiters;
pub use self::program::Program;
use self::staging::InFlight;
use crate::Context;
use crate::context::Core;
use crate::error::{Error, ErrorKind, Result, call};
use crate::graph::Recorder;
use crate::order::{Hold, Lane, RawStream, Stamp};
use crate::sync::{Deadline, Handle};

/// A queue of work for the device. Calls return once the work is queued.
///
/// Streams run side by side, but the results are those of running every call in program order:
/// work waits, on the device, for other streams' earlier work on the same buffers.
///
/// Dropping a stream waits for its work. A fault that this finds stays with the context.
pub struct Stream<'context> {
    core: &'context Core,
    lane: &'context Lane,
    raw: Handle,
    role: Role<'context>,
    staged: Mutex<InFlight>,
    #[cfg(feature = "ops")]
    pub(crate) precision: crate::Precision,
}

enum Role<'context> {
    /// Runs work, and is destroyed on drop.
    Owner,
    /// Runs work on another value's stream.
    Alias,
    /// Records work into a graph. The lane is that of the stream which the recording began on.
    Recording(Box<Recorder<'context>>),
}

/// How urgent a stream's work is, from 0 (the most, and the default) to 7. Not every chip heeds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Priority(u32);

impl Priority {
    /// The default.
    pub const HIGHEST: Self = Self(0);
    /// The least urgent.
    pub const LOWEST: Self = Self(7);

    /// A level past 7 is an error.
    pub fn new(level: u32) -> Result<Self> {
        let text = || Error::invalid(format_args!("priority {level} is not in 0..=7"));
        (level <= Self::LOWEST.0).then_some(Self(level)).ok_or_else(text)
    }

    /// CANN's number for it.
    pub fn level(self) -> u32 {
        self.0
    }
}

bitflags::bitflags! {
    /// Options of [`Context::create_stream_with`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct StreamFlags: u32 {
        /// Sets resources aside, so that queueing work is faster.
        const FAST_LAUNCH = acl_sys::ACL_STREAM_FAST_LAUNCH;
        /// Waits by spinning, which is faster and takes a core.
        const FAST_SYNC = acl_sys::ACL_STREAM_FAST_SYNC;
    }
}

impl Context<'_> {
    /// Creates a stream.
    ///
    /// # Errors
    /// [`ErrorKind::Exhausted`] once the device has no more.
    #[doc(alias("aclrtCreateStream", "aclrtDestroyStream"))]
    pub fn create_stream(&self) -> Result<Stream<'_>> {
        // SAFETY: the output is a valid place.
        let raw =
            self.core().create_stream(|api, raw| unsafe { call!(api, aclrtCreateStream(raw)) })?;
        Ok(Stream::owning(self.core(), RawStream { handle: raw, owned: true }))
    }

    /// Creates a stream with a priority and flags.
    ///
    /// ```
    /// use acl_rs::{Context, Priority, StreamFlags};
    ///
    /// let background = Context::shared(0)?.create_stream_with(Priority::LOWEST, StreamFlags::empty())?;
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "aclrtCreateStreamWithConfig")]
    pub fn create_stream_with(&self, priority: Priority, flags: StreamFlags) -> Result<Stream<'_>> {
        // Other bits make streams that do not run their work.
        let flags = flags.intersection(StreamFlags::all()).bits();
        // SAFETY: the output is a valid place.
        let raw = self.core().create_stream(|api, raw| unsafe {
            call!(api, aclrtCreateStreamWithConfig(raw, priority.0, flags))
        })?;
        Ok(Stream::owning(self.core(), RawStream { handle: raw, owned: true }))
    }
}

impl Core {
    pub(crate) fn create_stream(
        &self,
        create: impl FnOnce(&acl_sys::Api, &mut aclrtStream) -> Result<()>,
    ) -> Result<Handle> {
        let entered = self.enter()?;
        self.collect_orphans();
        let mut raw = Handle::NULL;
        create(entered.api, &mut raw.0).map_err(|error| match error.kind() {
            ErrorKind::Exhausted => error.context(format_args!(
                "this context has {} streams, and the limit for a whole device is 1984 (1024 on \
                 Ascend310P), of which every context takes some",
                self.stream_count()
            )),
            _ => error,
        })?;
        Ok(raw)
    }
}

impl<'context> Stream<'context> {
    fn owning(core: &'context Core, stream: RawStream) -> Self {
        Self {
            core,
            lane: core.attach(stream),
            raw: stream.handle,
            role: Role::Owner,
            staged: Mutex::default(),
            #[cfg(feature = "ops")]
            precision: crate::Precision::default(),
        }
    }

    /// A stream that records what is submitted to `raw`. It must not outlive `self`.
    pub(crate) fn recording(&self, raw: Handle) -> Self {
        let like = |raw, role| Self {
            core: self.core,
            lane: self.lane,
            raw,
            role,
            staged: Mutex::default(),
            #[cfg(feature = "ops")]
            precision: self.precision,
        };
        like(raw, Role::Recording(Box::new(Recorder::new(like(self.immediate().raw, Role::Alias)))))
    }

    /// Queues work on another library's stream. Dropping the value waits, and does not destroy it.
    ///
    /// # Safety
    /// `raw` is a stream of `context` that outlives it, is not capturing, and is wrapped only once.
    /// While work from here is queued on it, nobody else synchronizes it, which would take the
    /// report of a fault away from us.
    pub unsafe fn from_raw(context: &'context Context<'_>, raw: aclrtStream) -> Result<Self> {
        crate::runtime::check_callable()?;
        Ok(Self::owning(context.core(), RawStream { handle: Handle(raw), owned: false }))
    }

    /// The CANN handle, valid while this value lives. See [`submit_raw`](Self::submit_raw).
    pub fn as_raw(&self) -> aclrtStream {
        self.raw.0
    }

    #[inline]
    pub(crate) fn core(&self) -> &'context Core {
        self.core
    }

    #[inline]
    pub(crate) fn recorder(&self) -> Option<&Recorder<'context>> {
        match &self.role {
            Role::Recording(recorder) => Some(recorder),
            _ => None,
        }
    }

    /// This stream, or if it is recording, the one that runs work meanwhile.
    #[inline]
    pub(crate) fn immediate(&self) -> &Self {
        self.recorder().map_or(self, |recorder| &recorder.parent)
    }

    /// The stream's lane, for something that cannot be recorded into a graph.
    #[inline]
    pub(crate) fn running_lane(&self, what: &str) -> Result<&'context Lane> {
        match self.recorder() {
            None => Ok(self.lane),
            Some(_) => Err(Error::new(
                ErrorKind::Refused,
                format_args!("{what} cannot be recorded into a graph"),
            )),
        }
    }

    /// Waits until the work queued so far, and all that it depends on, has succeeded.
    ///
    /// A stream can also be awaited: `(&stream).await`.
    #[doc(alias = "aclrtSynchronizeStream")]
    pub fn synchronize(&self) -> Result<()> {
        self.synchronize_until(Deadline::NEVER)
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`ErrorKind::Timeout`].
    ///
    /// The work then goes on, and its buffers stay protected. Until a later wait succeeds,
    /// dropping a stream does not block, and the context waits only 3 seconds before it leaks itself.
    #[doc(alias = "aclrtSynchronizeStreamWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.synchronize_until(Deadline::after(timeout))
    }

    fn synchronize_until(&self, deadline: Deadline) -> Result<()> {
        let lane = self.running_lane("a wait")?;
        let _entered = self.core.enter()?;
        let last = self.core.synchronize(lane, deadline);
        note_timeout(lane, last.and_then(|last| self.core.verify(last, deadline)))
    }

    /// Whether all the work queued so far has ended. Only a wait tells whether it succeeded.
    #[doc(alias = "aclrtStreamQuery")]
    pub fn is_idle(&self) -> Result<bool> {
        self.running_lane("a query")?;
        let entered = self.core.enter()?;
        let mut status = aclrtStreamStatus::ACL_STREAM_STATUS_NOT_READY;
        // SAFETY: the stream is alive, and the output is a valid place.
        unsafe { call!(entered.api, aclrtStreamQuery(self.raw.0, &mut status)) }?;
        Ok(status == aclrtStreamStatus::ACL_STREAM_STATUS_COMPLETE)
    }

    /// Records an event after the work so far, so that whoever needs that work need not wait for
    /// more, and gives a stamp for it. The context must be current.
    pub(crate) fn mark(&self) -> Stamp {
        let stamp = self.lane.now();
        if self.recorder().is_none() {
            self.mark_held(&mut self.lane.hold());
        }
        stamp
    }

    #[inline(always)]
    fn mark_held(&self, hold: &mut Hold<'_>) {
        // Without this event a later one serves, and a lasting failure shows when that is recorded.
        drop(hold.mark(self.core.api, &self.core.events));
    }

    pub(crate) fn raw(&self) -> Handle {
        self.raw
    }
}

/// Remembers that a wait which the user bounded has expired.
pub(crate) fn note_timeout(lane: &Lane, waited: Result<()>) -> Result<()> {
    waited.inspect_err(|error| {
        if error.kind() == ErrorKind::Timeout {
            lane.overdue.store(true, Relaxed);
        }
    })
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        if let Role::Owner = self.role {
            self.core.drop_stream(self.lane);
        }
    }
}

impl fmt::Debug for Stream<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("raw", &self.raw.0).finish()
    }
}
