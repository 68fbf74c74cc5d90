//! Contexts, and each thread's current one.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use smallvec::SmallVec;

use super::extensions::Extensions;
use super::stream::Role;
use crate::prelude::*;
use crate::{process, thread};

pub(super) const DESTROY_ORDER: &str =
    "fix: destroy events and streams, then contexts, then reset the device";

static CONTEXTS: Handles<Context> = Handles::new("context");

pub(crate) struct Context {
    /// Unique in the process.
    pub(crate) id: u64,
    pub(crate) device: Arc<Device>,
    pub(crate) last_error: AtomicI32,
    /// Whether f16 has saturated on a stream that detects it.
    pub(crate) overflowed: AtomicBool,
    /// Whether this is the device's default context, which comes back to life under its old handle.
    pub(crate) is_default: bool,
    handle: usize,
    alive: AtomicBool,
    streams: Mutex<Streams>,
    stops_on_failure: AtomicBool,
    stopped: AtomicBool,
    stopped_by: Mutex<Option<Error>>,
    pub(super) captures: Mutex<Vec<Arc<Capture>>>,
    extensions: Extensions,
}

#[derive(Clone, Default)]
struct Streams {
    /// There is one while the context lives.
    default: Option<Arc<Stream>>,
    /// The user's, by id.
    created: BTreeMap<u32, Arc<Stream>>,
}

impl Streams {
    fn all(&self) -> impl Iterator<Item = &Stream> {
        self.created.values().chain(&self.default).map(|stream| &**stream)
    }
}

impl Context {
    /// A context that is not yet alive.
    pub(super) fn new(device: &Arc<Device>, is_default: bool) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            device: device.clone(),
            last_error: AtomicI32::new(0),
            overflowed: AtomicBool::new(false),
            is_default,
            handle: CONTEXTS.reserve() as usize,
            alive: AtomicBool::new(false),
            streams: Mutex::default(),
            stops_on_failure: AtomicBool::new(false),
            stopped: AtomicBool::new(false),
            stopped_by: Mutex::default(),
            captures: Mutex::default(),
            extensions: Extensions::default(),
        })
    }

    pub(super) fn start(self: &Arc<Self>) -> Result {
        let default_stream = Stream::open(self, Role::Default, 0)?;
        self.streams.lock().default = Some(default_stream);
        self.last_error.store(0, Relaxed);
        self.overflowed.store(false, Relaxed);
        self.stops_on_failure.store(false, Relaxed);
        self.stopped.store(false, Relaxed);
        *self.stopped_by.lock() = None;
        self.alive.store(true, Relaxed);
        CONTEXTS.insert_at(
            self.handle(),
            self.clone(),
            (!self.is_default).then(|| self.device.world.clone()),
        );
        Ok(())
    }

    /// Prepares for a forced reset.
    pub(super) fn abandon_work(&self) {
        let streams = self.streams.lock().clone();
        let streams: Vec<_> = streams.all().collect();
        self.device.world.abandon(&streams);
    }

    /// Ends the context and its streams without waiting. An `orderly` program has left nothing in it.
    pub(super) fn tear_down(&self, orderly: bool) {
        self.alive.store(false, Relaxed);
        CONTEXTS.take(self.handle());
        let streams = std::mem::take(&mut *self.streams.lock());
        let discarded: Vec<_> = streams.all().filter_map(Stream::close).collect();
        self.extensions.clear();
        let world = &self.device.world;
        if let Some(task) = discarded.first().filter(|_| orderly && !self.is_halted()) {
            let message = format!(
                "{self} goes away with work queued, which is discarded\n\
                 discarded {task}\n\
                 missing wait: synchronize its streams first"
            );
            world.report_call(Kind::DestroyOrder, message);
        } else if let Some(stream) = streams.created.values().next().filter(|_| orderly) {
            let message = format!("{self} goes away before {stream}\n{DESTROY_ORDER}");
            world.report_call(Kind::DestroyOrder, message);
        }
    }

    /// This thread's context, if it has one that is alive.
    pub(crate) fn bound() -> Option<Arc<Self>> {
        thread::with(|thread| thread.context.clone()).filter(|context| context.is_alive())
    }

    pub(crate) fn current() -> Result<Arc<Self>> {
        Self::bound().map_or_else(Self::without_current, Ok)
    }

    /// The current context, for a call that callbacks must not make. Their threads often have none,
    /// which would hide the real mistake.
    pub(crate) fn for_work() -> Result<Arc<Self>> {
        Self::current().inspect_err(|_| drop(thread::outside_user_code(&World::current())))
    }

    #[cold]
    fn without_current() -> Result<Arc<Self>> {
        if let Some(ordinal) = process::default_device() {
            return Device::by_ordinal(ordinal)?.set();
        }
        match thread::with(|thread| thread.context.clone()) {
            Some(context) => bail!(
                ACL_ERROR_RT_CONTEXT_NULL,
                "this thread has no context: its last one, {context}, is gone"
            ),
            None => bail!(
                ACL_ERROR_RT_CONTEXT_NULL,
                "this thread has no context; each thread needs its own call of aclrtSetDevice or aclrtSetCurrentContext"
            ),
        }
    }

    /// The live context behind a handle.
    pub(crate) fn find(handle: aclrtContext) -> Option<Arc<Self>> {
        CONTEXTS.find(handle)
    }

    /// The same, with a finding if it has been destroyed.
    pub(crate) fn get(handle: aclrtContext) -> Result<Arc<Self>> {
        CONTEXTS.get(handle)
    }

    pub(crate) fn bind(self: &Arc<Self>) {
        thread::join(&self.device.world);
        drop(thread::with(|thread| {
            thread.bound_by_set_device = false;
            thread.context.replace(self.clone())
        }));
    }

    pub(crate) fn handle(&self) -> aclrtContext {
        self.handle as aclrtContext
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.alive.load(Relaxed)
    }

    pub(crate) fn extension<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.extensions.get()
    }

    pub(crate) fn default_stream(&self) -> Result<Arc<Stream>> {
        self.streams
            .lock()
            .default
            .clone()
            .ok_or_else(|| Error::new(ACL_ERROR_RT_CONTEXT_NULL, format!("{self} is gone")))
    }

    /// Checks that a stream is of this context. `None` is its default stream.
    pub(crate) fn own(&self, stream: Option<Arc<Stream>>) -> Result<Arc<Stream>> {
        let Some(stream) = stream else {
            return self.default_stream();
        };
        ensure!(
            stream.context.id == self.id,
            ACL_ERROR_RT_STREAM_CONTEXT,
            "stream {} belongs to {}, but {self} is current",
            stream.id,
            stream.context
        );
        Ok(stream)
    }

    pub(crate) fn create_stream(self: &Arc<Self>, flags: u32) -> Result<Arc<Stream>> {
        self.device.check_health()?;
        let stream = Stream::open(self, Role::User, flags)?;
        self.streams.lock().created.insert(stream.id, stream.clone());
        Ok(stream)
    }

    pub(super) fn forget(&self, stream: &Stream) {
        self.streams.lock().created.remove(&stream.id);
    }

    /// Waits for all its streams, and returns the first fault.
    pub(crate) fn synchronize(&self, timeout: Option<Duration>) -> Result {
        let streams = self.streams.lock().clone();
        let streams: Vec<_> = streams.all().collect();
        self.synchronize_streams(&streams, timeout)
    }

    pub(super) fn synchronize_streams(
        &self,
        streams: &[&Stream],
        timeout: Option<Duration>,
    ) -> Result {
        thread::outside_user_code(&self.device.world)?;
        streams.iter().try_for_each(|stream| stream.refuse_capturing())?;
        self.check_health()?;
        let mut state = self.device.world.lock();
        let goals: SmallVec<[_; 1]> =
            streams.iter().filter_map(|stream| state.end_of(stream).ok()).collect();
        let skipped =
            |state: &State| goals.iter().map(|goal| state.lanes[goal.lane].skips_until).max();
        let skipped_before = skipped(&state);
        if timeout.is_none() {
            state.shuffle_some();
        }
        state.wait(&goals, timeout, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT)?;
        ensure!(
            skipped(&state) <= skipped_before,
            ACL_ERROR_RT_STREAM_ABORT,
            "the stream was aborted during the wait"
        );
        let mut outcome = Ok(());
        for goal in goals {
            state.witness_position(goal);
            state.retire(goal);
            outcome = outcome.and(state.take_fault(goal));
        }
        self.check_health().and(outcome)
    }

    /// Makes the first fault of any of its streams stop them all. There is no way back.
    pub(crate) fn set_stop_on_failure(&self, stop: bool) -> Result {
        let was_set = self.stops_on_failure.fetch_or(stop, Relaxed);
        ensure!(
            stop || !was_set,
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "{self} stops on failure, and cannot go back"
        );
        Ok(())
    }

    /// Returns whether the fault halts the context.
    pub(super) fn note_fault(&self, error: &Error) -> bool {
        let stops = self.stops_on_failure.load(Relaxed);
        if stops {
            self.stopped_by.lock().get_or_insert_with(|| error.clone());
            self.stopped.store(true, Relaxed);
        }
        stops
    }

    /// Whether its tasks are skipped instead of run.
    pub(super) fn is_halted(&self) -> bool {
        self.stopped.load(Relaxed) || self.device.is_lost()
    }

    pub(crate) fn check_health(&self) -> Result {
        self.device.check_health()?;
        self.stopped
            .load(Relaxed)
            .then(|| self.stopped_by.lock().clone())
            .flatten()
            .map_or(Ok(()), Err)
    }
}

impl Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = if self.is_default { "default " } else { "" };
        write!(f, "{default}context {:#x} of device {}", self.handle, self.device.ordinal)
    }
}
