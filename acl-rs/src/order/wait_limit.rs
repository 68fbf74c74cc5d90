//! Waits on the device that give up.
//!
//! CANN's limit is process-wide, and a stream runs on after a wait has expired. The waits that keep
//! program order must therefore never have one, so it is set for a single wait at a time.

use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use acl_sys::Api;

use crate::error::{Result, call};
use crate::sync::Handle;
use crate::{Event, Stream};

/// Written for as long as a limit is set. It holds whether one could not be taken back.
static LIMIT_IS_SET: RwLock<bool> = RwLock::new(false);

/// Queues a wait that does not expire.
///
/// # Safety
/// The stream and the event are alive, and their context is current.
pub(super) unsafe fn wait_without_limit(api: &Api, stream: Handle, event: Handle) -> Result<()> {
    let is_set = LIMIT_IS_SET.read().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the caller's duty.
    unsafe {
        if *is_set {
            call!(api, aclrtSetOpWaitTimeout(0))?;
        }
        call!(api, aclrtStreamWaitEvent(stream.0, event.0))
    }
}

impl Stream<'_> {
    /// Like [`wait`](Self::wait), but the device gives up after `timeout`, rounded up to whole seconds.
    /// That is a fault: this stream's next synchronize reports it, and the context fails.
    ///
    /// Work that shares buffers with the work before `event` still waits for that without limit,
    /// since it would otherwise compute on unfinished data. CANN's process-wide limit is left off.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let context = acl_rs::Context::shared(0)?;
    /// let (worker, watchdog) = (context.create_stream()?, context.create_stream()?);
    /// let _result = worker.zeros::<f32>(1 << 20)?;
    /// watchdog.wait_timeout(&worker.record()?, Duration::from_secs(30))?;
    /// watchdog.synchronize()?;
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "aclrtSetOpWaitTimeout")]
    pub fn wait_timeout(&self, event: &Event<'_>, timeout: Duration) -> Result<()> {
        let (core, lane) = (self.core(), self.running_lane("a wait")?);
        core.check_same(event.core)?;
        // To CANN, 0 means no limit.
        let seconds = timeout.as_nanos().div_ceil(1_000_000_000).clamp(1, u32::MAX.into()) as u32;
        self.submit_unwatched(&[], |api, stream| {
            let awaited = event.marker.closes;
            if !lane.follows(awaited) {
                drop(lane.share_fate(lane.now(), awaited, |on| core.is_verified(on)));
            }
            let mut is_set = LIMIT_IS_SET.write().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: the stream and the event are alive.
            unsafe {
                call!(api, aclrtSetOpWaitTimeout(seconds))?;
                let queued = call!(api, aclrtStreamWaitEvent(stream, event.as_raw()));
                let cleared = call!(api, aclrtSetOpWaitTimeout(0));
                *is_set = cleared.is_err();
                queued.and(cleared)
            }
        })
    }
}
