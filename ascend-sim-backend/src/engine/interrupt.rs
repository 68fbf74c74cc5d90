//! Telling of streams that come and go, and cutting a stream's work short.

use std::collections::BTreeMap;
use std::time::Duration;

use super::lane::Step;
use crate::prelude::*;
use crate::thread;

type StateCallback = unsafe extern "C" fn(aclrtStream, aclrtStreamState, *mut c_void);

/// By name, each with its user data.
pub(crate) static STREAM_STATE_CALLBACKS: Mutex<BTreeMap<String, (StateCallback, usize)>> =
    Mutex::new(BTreeMap::new());

impl Stream {
    pub(super) fn announce(&self, state: aclrtStreamState) {
        let callbacks: Vec<_> = STREAM_STATE_CALLBACKS.lock().values().copied().collect();
        for (callback, data) in callbacks {
            // SAFETY: whoever registered a callback vouched for it.
            user_code(|| unsafe { callback(self.handle(), state, data as *mut c_void) });
        }
    }

    /// A kernel at the head of a stream starts at once on hardware, and then nothing takes it back.
    pub(super) fn finish_started_kernel(&self) {
        /// A twin may be waiting for what the host does next.
        const GRACE: Duration = Duration::from_secs(1);
        let mut state = self.world().lock();
        let Ok(end) = state.end_of(self) else { return };
        let lane = &state.lanes[end.lane];
        let head = lane.queue.front().filter(|_| lane.running.is_none()).map(|queued| &queued.step);
        if matches!(head, Some(Step::Job(job)) if job.task.unit.runs_kernels() && job.injected.is_none())
        {
            let kernel = Position { index: lane.done + 1, ..end };
            let _ = state.wait(&[kernel], Some(GRACE), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
        }
    }

    /// Skips the work that is queued, and if `for_good` all later work too. A task that is running
    /// cannot be interrupted, so this waits for it.
    pub(crate) fn interrupt(&self, for_good: bool) -> Result {
        thread::outside_user_code(self.world())?;
        ensure!(!self.has_recorder(), ACL_ERROR_RT_INTERNAL_ERROR, "{self} is bound to a model");
        let mut state = self.world().lock();
        let end = state.end_of(self)?;
        let lane = &mut state.lanes[end.lane];
        lane.skips_until = if for_good { u64::MAX } else { end.index };
        self.world().woken.notify_all();
        state.signal();
        state.wait(&[end], None, ACL_ERROR_RT_WAIT_TIMEOUT)?;
        state.witness_position(end);
        Ok(())
    }
}
