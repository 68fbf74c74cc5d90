//! Learns that work did not fail without synchronizing its whole stream.
//!
//! Events hide faults. But a wait for a timed event retires the earlier tasks of its stream, and
//! CANN calls the task-failure callbacks for each failed task that it retires. If none has been
//! called for a device, the work up to such an event succeeded.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use acl_sys::{Api, aclrtExceptionInfo};
use once_cell::sync::OnceCell;

use crate::error::{Result, call};
use crate::sync::lock;

/// Failed tasks, by device.
static FAILURES: Mutex<BTreeMap<u32, Arc<AtomicU64>>> = Mutex::new(BTreeMap::new());
static REGISTERED: OnceCell<&'static Api> = OnceCell::new();

pub(crate) struct FailureWatch {
    failures: Arc<AtomicU64>,
    /// How many of them are known to be other contexts'.
    cleared: AtomicU64,
}

impl FailureWatch {
    /// `None` on a release for which the above is not known to hold.
    pub(crate) fn new(api: &'static Api, ordinal: u32) -> Option<Self> {
        if !crate::runtime::is_recent(api) {
            return None;
        }
        // SAFETY: the name is a C string. It gives us a slot that other libraries do not replace.
        let register = || unsafe {
            call!(api, rtRegTaskFailCallbackByModule(c"acl-rs".as_ptr(), Some(count)))
        };
        REGISTERED.get_or_try_init(|| register().map(|()| api)).ok()?;
        let failures = lock(&FAILURES).entry(ordinal).or_default().clone();
        let cleared = AtomicU64::new(failures.load(SeqCst));
        Some(Self { failures, cleared })
    }

    /// Runs `investigate` if a task has failed on the device since it last succeeded.
    pub(crate) fn check(&self, investigate: impl FnOnce() -> Result<()>) -> Result<()> {
        let failures = self.failures.load(SeqCst);
        if failures != self.cleared.load(SeqCst) {
            investigate()?;
            self.cleared.fetch_max(failures, SeqCst);
        }
        Ok(())
    }
}

unsafe extern "C" fn count(info: *mut aclrtExceptionInfo) {
    // SAFETY: `info` is valid during the callback.
    let device = REGISTERED
        .get()
        .and_then(|api| unsafe { api.aclrtGetDeviceIdFromExceptionInfo(info) }.ok());
    if let Some(failures) = device.and_then(|device| lock(&FAILURES).get(&device).cloned()) {
        failures.fetch_add(1, SeqCst);
    }
}
