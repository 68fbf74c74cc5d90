//! Points in a stream's work.

use std::fmt;
use std::time::Duration;

use acl_sys::aclrtEvent;

use crate::Stream;
use crate::context::Core;
use crate::error::{Error, ErrorKind, Result, call};
use crate::order::Marker;
use crate::stream::note_timeout;
use crate::sync::Deadline;

/// A point in a stream's work, from [`Stream::record`], to wait for or to time.
///
/// Buffers need no events: their work is ordered by itself. An event can be awaited too.
///
/// ```
/// let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let start = stream.record()?;
/// let _zeros = stream.zeros::<f32>(1 << 20)?;
/// let end = stream.record()?;
/// println!("zeroing took {:?}", end.elapsed_since(&start)?);
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Clone)]
pub struct Event<'context> {
    pub(crate) core: &'context Core,
    pub(crate) marker: Marker,
}

// Without a destructor of its own, the borrow checker would let an event outlive its context.
impl Drop for Event<'_> {
    fn drop(&mut self) {}
}

impl<'context> Stream<'context> {
    /// Marks the point after the work queued so far.
    #[doc(alias("aclrtRecordEvent", "aclrtCreateEvent", "aclrtCreateEventWithFlag"))]
    #[doc(alias("aclrtCreateEventExWithFlag", "aclrtResetEvent", "aclrtDestroyEvent"))]
    pub fn record(&self) -> Result<Event<'context>> {
        let (core, lane) = (self.core(), self.running_lane("an event")?);
        let _entered = core.enter()?;
        let marker = lane.hold().mark(core.api, &core.events)?.cloned();
        let marker = marker.ok_or_else(|| Error::new(ErrorKind::Other, "the stream is gone"))?;
        Ok(Event { core, marker })
    }

    /// Makes this stream's later work wait for `event`. The host goes on.
    #[doc(alias = "aclrtStreamWaitEvent")]
    pub fn wait(&self, event: &Event<'_>) -> Result<()> {
        let (core, lane) = (self.core(), self.running_lane("a wait")?);
        core.check_same(event.core)?;
        let _entered = core.enter()?;
        core.follow(lane, self.raw(), event.marker.closes, Some(&event.marker))
    }
}

impl Event<'_> {
    /// Waits until the work before the event, and all that it depends on, has succeeded.
    ///
    /// Before CANN 9.1, and about graphs, models and timed waits, only a whole stream can be asked
    /// for faults. Then this waits for its later work too.
    #[doc(alias = "aclrtSynchronizeEvent")]
    pub fn synchronize(&self) -> Result<()> {
        self.synchronize_until(Deadline::NEVER)
    }

    /// Like [`synchronize`](Self::synchronize), but gives up as [`Stream::synchronize_timeout`] does.
    #[doc(alias = "aclrtSynchronizeEventWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.synchronize_until(Deadline::after(timeout))
    }

    fn synchronize_until(&self, deadline: Deadline) -> Result<()> {
        let Self { core, marker } = self;
        let _entered = core.enter()?;
        let waited = core
            .wait_for_marker(marker, deadline)
            .and_then(|()| core.verify(marker.closes, deadline));
        note_timeout(core.lane(marker.closes.lane()), waited)
    }

    /// Whether the work before the event has ended. Only a wait tells whether it succeeded.
    #[doc(alias("aclrtQueryEventStatus", "aclrtQueryEvent", "aclrtQueryEventWaitStatus"))]
    pub fn is_complete(&self) -> Result<bool> {
        let _entered = self.core.enter()?;
        self.core.poll_marker(&self.marker)
    }

    /// Waits for both events, and gives the device's time from `start` to this one.
    ///
    /// # Errors
    /// `start` happened after this event, or belongs to another context.
    #[doc(alias = "aclrtEventElapsedTime")]
    pub fn elapsed_since(&self, start: &Event<'_>) -> Result<Duration> {
        self.core.check_same(start.core)?;
        start.synchronize()?;
        self.synchronize()?;
        let entered = self.core.enter()?;
        let mut millis = 0.0;
        // SAFETY: both events are alive, and the output is a valid place.
        unsafe {
            call!(entered.api, aclrtEventElapsedTime(&mut millis, start.as_raw(), self.as_raw()))
        }?;
        Duration::try_from_secs_f64(f64::from(millis) / 1e3).map_err(|_| {
            Error::invalid(format_args!("the start came {} ms after the end", -millis))
        })
    }

    /// The CANN handle, valid while this value lives. Wait for it or query it; do not record it.
    pub fn as_raw(&self) -> aclrtEvent {
        self.marker.event.handle.0
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("raw", &self.as_raw()).finish()
    }
}
