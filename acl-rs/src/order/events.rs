//! A context's CANN events. They are recycled, and destroyed only with the context.

use std::sync::{Arc, Mutex};

use acl_sys::{ACL_EVENT_SYNC, ACL_EVENT_TIME_LINE, Api, Function};

use crate::error::{Result, call};
use crate::runtime;
use crate::sync::{Handle, lock};

#[derive(Default)]
pub(crate) struct EventStore {
    all: Mutex<Vec<Handle>>,
    spare: Arc<Mutex<Vec<Handle>>>,
}

/// An event on loan from the store. Recording it again does not affect waits already queued.
pub(crate) struct RawEvent {
    pub handle: Handle,
    spare: Arc<Mutex<Vec<Handle>>>,
}

impl EventStore {
    /// The store's context must be current.
    #[cold]
    pub(crate) fn take(&self, api: &Api) -> Result<Arc<RawEvent>> {
        let spare = lock(&self.spare).pop();
        let handle = spare.map_or_else(|| self.create(api), Ok)?;
        Ok(Arc::new(RawEvent { handle, spare: self.spare.clone() }))
    }

    /// Every event is timed, because only then does a wait for it make CANN retire the stream's
    /// earlier tasks and report those that failed.
    fn create(&self, api: &Api) -> Result<Handle> {
        let mut event = Handle::NULL;
        // SAFETY: the output is a valid place.
        unsafe {
            if api.has(Function::aclrtCreateEventExWithFlag) {
                let flags = ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE;
                call!(api, aclrtCreateEventExWithFlag(&mut event.0, flags))
            } else {
                call!(api, aclrtCreateEvent(&mut event.0))
            }
        }?;
        lock(&self.all).push(event);
        Ok(event)
    }

    /// # Safety
    /// No event of the store is used again.
    pub(crate) unsafe fn destroy(&self, api: &Api) -> Result<()> {
        let events = std::mem::take(&mut *lock(&self.all));
        // SAFETY: the caller's duty.
        let destroy = |event: Handle| unsafe { call!(api, aclrtDestroyEvent(event.0)) };
        events.into_iter().map(destroy).fold(Ok(()), Result::and)
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        if !runtime::forked() {
            lock(&self.spare).push(self.handle);
        }
    }
}
