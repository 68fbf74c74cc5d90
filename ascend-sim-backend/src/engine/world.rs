//! A set of devices that can work together: the public ones, or those of one lease.

use std::ops::{Deref, DerefMut};
use std::sync::Weak;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, MutexGuard};

use super::extensions::Extensions;
use super::order::Tick;
use crate::faults::Faults;
use crate::memory::Ledger;
use crate::prelude::*;
use crate::sanitizer::{Findings, Leaks};
use crate::settings::{Schedule, Settings};
use crate::timeline::Timeline;
use crate::{process, thread};

/// What a lease can choose for itself.
pub(crate) struct WorldOptions {
    pub(crate) schedule: Schedule,
    pub(crate) patience: Duration,
    pub(crate) timeline: Timeline,
}

pub(crate) struct World {
    /// Zero for the public devices.
    pub(crate) id: u64,
    pub(crate) schedule: Schedule,
    pub(crate) sanitizer: bool,
    pub(crate) fatal: bool,
    pub(super) patience: Duration,
    /// The mode last set, which `aclrtSetDevice` hands to its device. CANN has one per process.
    pub(crate) saturation: Mutex<rtFloatOverflowMode_t>,
    pub(crate) faults: Faults,
    pub(crate) findings: Mutex<Findings>,
    pub(crate) leaks: Mutex<Leaks>,
    pub(crate) timeline: Timeline,
    /// How often each function has been called.
    pub(crate) calls: Box<[AtomicU64]>,
    pub(super) this: Weak<World>,
    pub(super) started: Instant,
    ticks: AtomicU64,
    ended: AtomicBool,
    extensions: Extensions,
    state: Mutex<State>,
    /// Signalled when anything happens that a waiting thread may be waiting for.
    pub(super) changed: Condvar,
    /// Signalled for tasks that are blocked.
    pub(super) woken: Condvar,
    /// Signalled to wake an idle worker.
    pub(super) work: Condvar,
}

impl World {
    pub(crate) fn new(id: u64, settings: &Settings, options: WorldOptions) -> Arc<Self> {
        let WorldOptions { schedule, patience, timeline } = options;
        let shuffle = match schedule {
            Schedule::Late => None,
            Schedule::Shuffled(seed) => Some(fastrand::Rng::with_seed(seed)),
        };
        Arc::new_cyclic(|this| Self {
            id,
            schedule,
            sanitizer: settings.sanitizer,
            fatal: settings.fatal,
            patience,
            saturation: Mutex::new(settings.chip.saturation()),
            faults: Faults::default(),
            findings: Mutex::default(),
            leaks: Mutex::default(),
            timeline,
            calls: Function::ALL.iter().map(|_| AtomicU64::new(0)).collect(),
            this: this.clone(),
            started: Instant::now(),
            ticks: AtomicU64::new(0),
            ended: AtomicBool::new(false),
            extensions: Extensions::default(),
            state: Mutex::new(State { shuffle, ..State::default() }),
            changed: Condvar::new(),
            woken: Condvar::new(),
            work: Condvar::new(),
        })
    }

    /// The world that this thread works on.
    pub(crate) fn current() -> Arc<Self> {
        thread::lease().unwrap_or_else(process::public_world)
    }

    pub(crate) fn is_lease(&self) -> bool {
        self.id != 0
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended.load(Relaxed)
    }

    /// Ends a lease whose devices have been closed.
    pub(crate) fn end(&self) {
        self.ended.store(true, Relaxed);
        self.extensions.clear();
        self.lock().ledger = Ledger::default();
        self.work.notify_all();
        self.timeline.flush();
    }

    pub(crate) fn extension<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.extensions.get()
    }

    /// A moment later than all before it.
    pub(crate) fn tick(&self) -> Tick {
        Tick(self.ticks.fetch_add(1, Relaxed) + 1)
    }

    /// The latest moment.
    pub(crate) fn now(&self) -> Tick {
        Tick(self.ticks.load(Relaxed))
    }

    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked { world: self, state: self.state.lock() }
    }

    /// Makes blocked streams, tasks and threads look again at what blocks them.
    pub(crate) fn wake(&self) {
        self.lock().signal();
        self.woken.notify_all();
    }
}

/// A locked world. Unlocking it sees to it that demanded work has a worker.
///
/// Tasks must not be dropped while it is held, since they may own memory that frees itself.
pub(crate) struct Locked<'a> {
    pub(super) world: &'a World,
    pub(super) state: MutexGuard<'a, State>,
}

impl Locked<'_> {
    pub(super) fn unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.dispatch();
        MutexGuard::unlocked(&mut self.state, work)
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.dispatch();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}
