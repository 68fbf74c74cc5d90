//! A set of devices that can work together: the public ones, or those of one lease.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Weak;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, MutexGuard};

use super::callback::Pumps;
use super::extensions::Extensions;
use super::lane::{Lane, Step};
use super::order::Tick;
use super::workers::Workers;
use crate::faults::Faults;
use crate::memory::Ledger;
use crate::prelude::*;
use crate::sanitizer::{Findings, Leaks, Operation};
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

/// What a world's lock guards.
#[derive(Default)]
pub(crate) struct State {
    pub(super) lanes: Vec<Lane>,
    pub(super) spare_lanes: Vec<usize>,
    /// Lanes with demanded work that may be able to run.
    pub(super) ready: VecDeque<usize>,
    /// Lanes with demanded work that cannot, each with the position it waits for if that is known.
    pub(super) parked: Vec<(usize, Option<Position>)>,
    pub(super) workers: Workers,
    pub(super) pumps: Pumps,
    pub(super) shuffle: Option<fastrand::Rng>,
    /// Tasks and callbacks that are running, and not just waiting for other tasks.
    pub(super) busy: usize,
    /// Steps submitted and steps done.
    pub(super) activity: u64,
    /// Goes up each time that a wait is found to be deadlocked.
    pub(super) deadlocks: u64,
    pub(super) survey: Option<super::deadlock::Survey>,
    /// The threads that are asleep in the simulator, and whether each would sleep for ever.
    pub(super) sleepers: Vec<(u32, bool)>,
    pub(super) exit: super::unobserved::Exit,
    /// Steps queued or running.
    pub(super) pending: usize,
    pub(super) last_submission: Tick,
    /// When work last failed or was discarded.
    pub(crate) last_failure: Tick,
    /// The host's time on the timeline.
    pub(crate) modelled_now: Duration,
    pub(crate) ledger: Ledger,
}

impl World {
    pub(crate) fn new(id: u64, settings: &Settings, options: WorldOptions) -> Arc<Self> {
        let WorldOptions {
            schedule,
            patience,
            timeline,
        } = options;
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
            state: Mutex::new(State {
                shuffle,
                ..State::default()
            }),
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
        Locked {
            world: self,
            state: self.state.lock(),
        }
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

impl State {
    pub(super) fn is_done(&self, position: Position) -> bool {
        self.lanes[position.lane].done >= position.index
    }

    pub(super) fn was_seen(&self, position: Position, by: Tick) -> bool {
        self.lanes[position.lane].sightings.by(by) >= position.index
    }

    /// Whether the host knew, at `tick`, that `operation` was over.
    pub(crate) fn host_has_seen(&self, operation: &Operation, tick: Tick) -> bool {
        operation.place.map_or(operation.tick <= tick, |place| {
            self.was_seen(place.position, tick)
        })
    }

    /// Whether `operation` is a task that has yet to start.
    pub(crate) fn is_queued(&self, operation: &Operation) -> bool {
        operation.place.is_some_and(|place| {
            let lane = &self.lanes[place.position.lane];
            place.position.index > lane.submitted - lane.queue.len() as u64
        })
    }

    /// What comes before a task that is running. `None` for a blocking call.
    pub(crate) fn order_of(&self, operation: &Operation) -> Option<&Order> {
        operation
            .place
            .map(|place| &self.lanes[place.position.lane].order)
    }

    /// Puts all that comes before `other` before the rest of `lane`.
    pub(super) fn join(&mut self, lane: usize, other: &Order) {
        let mut order = std::mem::take(&mut self.lanes[lane].order);
        order.join(other, |position, by| self.was_seen(position, by));
        self.lanes[lane].order = order;
    }

    /// Notes that the host has seen `order` complete.
    pub(super) fn observe(&mut self, order: &Order, now: Tick) {
        for Position { lane, index } in order.reveal(now) {
            if self.lanes[lane].sightings.is_full() {
                let oldest = self.oldest_pending(now);
                self.lanes[lane].sightings.shorten(oldest);
            }
            self.lanes[lane].sightings.add(now, index);
        }
    }

    /// When the oldest step that is queued or running was submitted.
    pub(crate) fn oldest_pending(&self, now: Tick) -> Tick {
        let lanes = if self.pending == 0 {
            &[]
        } else {
            self.lanes.as_slice()
        };
        lanes
            .iter()
            .filter_map(|lane| {
                lane.running
                    .or(lane.queue.front().map(|queued| queued.tick))
            })
            .min()
            .unwrap_or(now)
    }

    /// A cheap test that is false only if nothing pending was submitted after `tick`.
    pub(crate) fn may_have_task_after(&self, tick: Tick) -> bool {
        self.pending > 0 && self.last_submission > tick
    }

    pub(crate) fn has_pending_in(&self, ticks: Range<Tick>) -> bool {
        self.lanes.iter().any(|lane| {
            let first = lane.queue.get(
                lane.queue
                    .partition_point(|queued| queued.tick < ticks.start),
            );
            first
                .map(|queued| queued.tick)
                .into_iter()
                .chain(lane.running)
                .any(|tick| ticks.contains(&tick))
        })
    }

    /// A task that was submitted before `operation`, has not run, and declares a matching use.
    pub(crate) fn queued_before(
        &self,
        operation: &Operation,
        matches: impl Fn(&Use) -> bool,
    ) -> Option<Arc<Operation>> {
        let earlier = self.lanes.iter().flat_map(|lane| {
            lane.queue
                .iter()
                .take_while(|queued| queued.tick < operation.tick)
        });
        let mut jobs = earlier.filter_map(|queued| {
            if let Step::Job(job) = &queued.step {
                Some(job)
            } else {
                None
            }
        });
        jobs.find(|job| job.task.uses.iter().any(&matches))
            .map(|job| job.operation.clone())
    }
}
