//! Opaque handles. They are never dereferenced or reused, so a bad or stale one is always noticed.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;

use crate::prelude::*;

/// The low bits of a handle number it. Those above name its table, and make it no valid address.
const SERIAL_BITS: u32 = 48;
const SERIAL_STEP: usize = 16;

struct Entry<T: ?Sized> {
    object: Arc<T>,
    /// The world that counts this entry as a leak.
    owner: Option<Arc<World>>,
}

/// How many destroyed handles of a kind a finding can name the destroyer of.
const REMEMBERED: usize = 4096;

/// The live objects of one kind.
pub(crate) struct Handles<T: ?Sized> {
    kind: &'static str,
    tracked: bool,
    first: usize,
    next: AtomicUsize,
    live: RwLock<HashMap<usize, Entry<T>, FxBuildHasher>>,
    /// The latest handles to go, each with the call that took it.
    destroyed: Mutex<VecDeque<(usize, &'static str)>>,
}

impl<T: ?Sized> Handles<T> {
    /// A table whose entries count as leaks while they live.
    pub(crate) const fn new(kind: &'static str) -> Self {
        Self::with_tracking(kind, true)
    }

    /// A table of objects that the user does not have to destroy.
    pub(crate) const fn untracked(kind: &'static str) -> Self {
        Self::with_tracking(kind, false)
    }

    const fn with_tracking(kind: &'static str, tracked: bool) -> Self {
        let (mut tag, mut index) = (0, 0);
        while index < kind.len() {
            tag = (tag * 31 + kind.as_bytes()[index] as usize) % 8191;
            index += 1;
        }
        let first = (0x4001 | tag << 1) << SERIAL_BITS;
        let live = RwLock::new(HashMap::with_hasher(FxBuildHasher));
        Self {
            kind,
            tracked,
            first,
            next: AtomicUsize::new(first),
            live,
            destroyed: Mutex::new(VecDeque::new()),
        }
    }

    pub(crate) fn insert(&self, object: Arc<T>) -> *mut c_void {
        let handle = self.reserve();
        let owner = self.tracked.then(World::current);
        self.insert_at(handle, object, owner);
        handle
    }

    /// A fresh handle, for an object that has to know its own.
    pub(crate) fn reserve(&self) -> *mut c_void {
        self.next.fetch_add(SERIAL_STEP, Relaxed) as *mut c_void
    }

    /// Fills a reserved handle. It is a leak of `owner` while it lives.
    pub(crate) fn insert_at(&self, handle: *mut c_void, object: Arc<T>, owner: Option<Arc<World>>) {
        if let Some(world) = &owner {
            world.leaks.lock().handle_created(self.kind);
        }
        self.live.write().insert(handle as usize, Entry { object, owner });
    }

    pub(crate) fn find(&self, handle: *mut c_void) -> Option<Arc<T>> {
        self.live.read().get(&(handle as usize)).map(|entry| entry.object.clone())
    }

    pub(crate) fn get(&self, handle: *mut c_void) -> Result<Arc<T>> {
        self.find(handle).ok_or_else(|| self.refuse(handle))
    }

    /// Removes an entry that may be gone already.
    pub(crate) fn take(&self, handle: *mut c_void) -> Option<Arc<T>> {
        let entry = self.live.write().remove(&(handle as usize))?;
        if let Some(world) = &entry.owner {
            world.leaks.lock().handle_destroyed(self.kind);
        }
        let mut destroyed = self.destroyed.lock();
        destroyed.truncate(REMEMBERED - 1);
        destroyed.push_front((handle as usize, crate::thread::call_name()));
        Some(entry.object)
    }

    pub(crate) fn remove(&self, handle: *mut c_void) -> Result<Arc<T>> {
        self.take(handle).ok_or_else(|| self.refuse(handle))
    }

    #[cold]
    fn refuse(&self, handle: *mut c_void) -> Error {
        let kind = self.kind;
        if !(self.first..self.next.load(Relaxed)).contains(&(handle as usize)) {
            return Error::new(
                ACL_ERROR_RT_INVALID_HANDLE,
                format!("{handle:p} is no {kind} handle"),
            );
        }
        let destroyer = self
            .destroyed
            .lock()
            .iter()
            .find(|&&(gone, _)| gone == handle as usize)
            .map_or("an earlier call", |&(_, call)| call);
        let message = format!("{kind} {handle:p} has been destroyed by {destroyer}");
        World::current().report_call(
            Kind::StaleHandle,
            format!("{message}\nCANN follows such a handle into freed memory"),
        );
        Error::new(ACL_ERROR_RT_INVALID_HANDLE, message)
    }
}
