//! The state behind a context, which everything made from it borrows.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, Weak};

use acl_sys::Api;

use super::owned::Owned;
use crate::binding::{Entered, RawContext};
use crate::error::{Error, Result};
use crate::memory::{Pool, Space};
use crate::order::{EventStore, FailureWatch, Lane, LaneId, RawStream};
use crate::stream::{Callbacks, Waiters};
use crate::sync::{Deadline, lock};

/// Every context of this crate, so that one that runs out of memory can trim the others.
static CONTEXTS: Mutex<Vec<Weak<Core>>> = Mutex::new(Vec::new());

pub(crate) struct Core {
    pub api: &'static Api,
    pub raw: RawContext,
    ordinal: u32,
    fault: OnceLock<Error>,
    pub failures: Option<FailureWatch>,
    lanes: boxcar::Vec<Lane>,
    vacant_lanes: Mutex<Vec<LaneId>>,
    /// Streams that were dropped where they could not be waited for.
    pub(super) orphans: Mutex<Vec<LaneId>>,
    pub events: EventStore,
    pub device_pool: Pool,
    pub pinned_pool: Pool,
    pub(super) owned: Owned,
    pub callbacks: Callbacks,
    pub waiters: Waiters,
    /// No borrow keeps threads apart on an aliased resource, so work on those is queued one call at a time.
    pub alias_gate: Mutex<()>,
    /// False from the start of teardown. Read-locked by users that do not borrow the context.
    pub(super) open: RwLock<bool>,
    pub this: Weak<Core>,
}

impl Core {
    pub(super) fn new(raw: RawContext, ordinal: u32) -> Arc<Self> {
        let api = raw.api;
        let failures = FailureWatch::new(api, ordinal);
        let core = Arc::new_cyclic(|this| Self {
            api,
            raw,
            ordinal,
            fault: OnceLock::new(),
            failures,
            lanes: boxcar::Vec::new(),
            vacant_lanes: Mutex::default(),
            orphans: Mutex::default(),
            events: EventStore::default(),
            device_pool: Pool::new(api, Space::Device),
            pinned_pool: Pool::new(api, Space::Pinned),
            owned: Owned::default(),
            callbacks: Callbacks::default(),
            waiters: Waiters::default(),
            alias_gate: Mutex::default(),
            open: RwLock::new(true),
            this: this.clone(),
        });
        let mut contexts = lock(&CONTEXTS);
        contexts.retain(|context| context.strong_count() > 0);
        contexts.push(Arc::downgrade(&core));
        core
    }

    pub(crate) fn ordinal(&self) -> u32 {
        self.ordinal
    }

    /// Binds the context, unless it has failed.
    #[inline(never)]
    pub(crate) fn enter(&self) -> Result<Entered> {
        self.enter_inline()
    }

    #[inline(always)]
    pub(crate) fn enter_inline(&self) -> Result<Entered> {
        self.check()?;
        self.raw.enter()
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        #[cold]
        fn cite(fault: &Error) -> Error {
            fault.clone().context("this context has failed, and a new one is needed")
        }
        self.fault.get().map_or(Ok(()), |fault| Err(cite(fault)))
    }

    /// Fails the context for good. The first fault is the one that later errors cite.
    #[cold]
    pub(crate) fn fail(&self, error: Error) -> Error {
        self.fault.get_or_init(|| error).clone()
    }

    /// For the error of a call that queues several tasks. Unless it was refused outright, some may
    /// be queued, so nobody can say what its outputs hold.
    #[cfg(any(feature = "hccl", feature = "model"))]
    pub(crate) fn fail_unless_refused(&self, error: Error) -> Error {
        match error.kind() {
            crate::ErrorKind::InvalidArgument | crate::ErrorKind::Unsupported => error,
            _ => self.fail(error),
        }
    }

    /// For a thread that does not borrow the context: runs `work`, and holds teardown off meanwhile.
    /// `None` if the context is drained and closing.
    pub(crate) fn while_open<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        open.then(work)
    }

    /// The other contexts on the same device.
    pub(crate) fn siblings(&self) -> Vec<Arc<Core>> {
        let mut all: Vec<_> = lock(&CONTEXTS).iter().filter_map(Weak::upgrade).collect();
        all.retain(|other| other.ordinal == self.ordinal && !std::ptr::eq(&**other, self));
        all
    }

    #[inline]
    pub(crate) fn lane(&self, id: LaneId) -> &Lane {
        &self.lanes[usize::from(id.0)]
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().map(|(_, lane)| lane)
    }

    pub(crate) fn stream_count(&self) -> usize {
        self.lanes.count() - lock(&self.vacant_lanes).len()
    }

    pub(crate) fn attach(&self, stream: RawStream) -> &Lane {
        // Lanes are reused, and a device has far fewer streams than a `LaneId` can number.
        let add = || LaneId(self.lanes.push_with(|index| Lane::new(LaneId(index as u16))) as u16);
        let vacant = lock(&self.vacant_lanes).pop();
        let lane = self.lane(vacant.unwrap_or_else(add));
        lane.attach(stream);
        lane
    }

    pub(super) fn vacate(&self, lane: &Lane) {
        lock(&self.vacant_lanes).push(lane.id);
    }

    /// Waits until all the work queued so far has succeeded. The context must be current.
    pub(crate) fn synchronize_all(&self, deadline: Deadline) -> Result<()> {
        self.lanes().try_for_each(|lane| self.verify(self.synchronize(lane, deadline)?, deadline))
    }
}
