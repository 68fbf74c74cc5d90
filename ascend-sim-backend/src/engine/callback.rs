//! Host code in stream order: on a thread of the runtime, or on a subscribed thread of the user's.

use std::collections::{BTreeMap, VecDeque};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::lane::Step;
use super::step::Blocker;
use super::task::Pace;
use super::world::Locked;
use crate::prelude::*;
use crate::thread;

const MAX_SUBSCRIBED_THREADS: usize = 1024;

/// Who runs a stream's callbacks.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Subscriber {
    #[default]
    Nobody,
    Runtime,
    Thread(u64),
}

/// For each subscribed thread, the device that it serves and for how many streams.
static SUBSCRIPTIONS: Mutex<BTreeMap<u64, (Arc<Device>, usize)>> = Mutex::new(BTreeMap::new());

/// The callbacks that streams have reached, by subscribed thread.
pub(super) type Pumps = BTreeMap<u64, VecDeque<(Arc<Callback>, Order)>>;

/// One launch of a callback for a subscribed thread.
pub(crate) struct Callback {
    call: Arc<dyn Fn() + Send + Sync>,
    blocks: bool,
    thread: u64,
    posted: AtomicBool,
    /// When it returned, and how long it had run.
    returned: OnceLock<(Tick, Duration)>,
}

impl Stream {
    pub(crate) fn subscribe(&self, thread: u64) -> Result {
        let mut subscriber = self.subscriber.lock();
        ensure!(
            *subscriber == Subscriber::Nobody,
            ACL_ERROR_RT_STREAM_SUBSCRIBE,
            "{self} already has a thread for its callbacks"
        );
        let mut subscriptions = SUBSCRIPTIONS.lock();
        ensure!(
            subscriptions.len() < MAX_SUBSCRIBED_THREADS || subscriptions.contains_key(&thread),
            ACL_ERROR_RT_INTERNAL_ERROR,
            "{MAX_SUBSCRIBED_THREADS} threads are subscribed already"
        );
        let (device, streams) =
            subscriptions.entry(thread).or_insert_with(|| (self.device().clone(), 0));
        ensure!(
            Arc::ptr_eq(device, self.device()),
            ACL_ERROR_RT_THREAD_SUBSCRIBE,
            "thread {thread:#x} serves device {} already",
            device.ordinal
        );
        *streams += 1;
        *subscriber = Subscriber::Thread(thread);
        Ok(())
    }

    pub(crate) fn unsubscribe(&self, thread: u64) -> Result {
        let Subscriber::Thread(subscribed) = *self.subscriber.lock() else {
            bail!(ACL_ERROR_RT_STREAM_SUBSCRIBE, "no thread is subscribed to {self}");
        };
        ensure!(
            subscribed == thread,
            ACL_ERROR_RT_THREAD_SUBSCRIBE,
            "thread {subscribed:#x} is subscribed to {self}, not {thread:#x}"
        );
        if !chip().is_310p() {
            thread::outside_user_code(self.world())?;
            let mut state = self.world().lock();
            let end = state.end_of(self)?;
            let is_blocking = |queued: &super::lane::Queued| matches!(&queued.step, Step::Callback(callback) if callback.blocks);
            if let Some(after) = state.lanes[end.lane].queue.iter().rev().position(is_blocking) {
                state.wait(
                    &[Position { index: end.index - after as u64, ..end }],
                    None,
                    ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
                )?;
            }
        }
        self.drop_subscription();
        Ok(())
    }

    pub(super) fn drop_subscription(&self) {
        let Subscriber::Thread(thread) = std::mem::take(&mut *self.subscriber.lock()) else {
            return;
        };
        let mut subscriptions = SUBSCRIPTIONS.lock();
        if let Some((_, streams)) = subscriptions.get_mut(&thread) {
            *streams -= 1;
            if *streams == 0 {
                subscriptions.remove(&thread);
                self.world().lock().pumps.remove(&thread);
            }
        }
    }

    pub(crate) fn refuse_host_functions(&self) -> Result {
        ensure!(
            *self.subscriber.lock() != Subscriber::Runtime,
            ACL_ERROR_RT_STREAM_SUBSCRIBE,
            "{self} has been used with aclrtLaunchHostFunc"
        );
        Ok(())
    }

    pub(crate) fn refuse_subscriber(&self) -> Result {
        ensure!(
            !matches!(*self.subscriber.lock(), Subscriber::Thread(_)),
            ACL_ERROR_RT_STREAM_SUBSCRIBE,
            "a thread is subscribed to {self}"
        );
        Ok(())
    }

    /// Queues a call on a thread of the runtime. The stream waits for it.
    pub(crate) fn launch_host_function(&self, call: impl Fn() + Send + Sync + 'static) -> Result {
        *self.subscriber.lock() = Subscriber::Runtime;
        self.submit(host_task(call)).map(drop)
    }

    /// Queues a call on the subscribed thread. The stream waits for it if it `blocks`.
    pub(crate) fn launch_callback(
        &self,
        blocks: bool,
        call: impl Fn() + Send + Sync + 'static,
    ) -> Result {
        let Subscriber::Thread(thread) = *self.subscriber.lock() else {
            bail!(
                ACL_ERROR_RT_STREAM_NO_CB_REG,
                "no thread is subscribed to {self}; call aclrtSubscribeReport first"
            );
        };
        if self.diversion().is_some() {
            return self.submit(replayable(thread, blocks, Arc::new(call))).map(drop);
        }
        let callback = Callback::new(thread, blocks, Arc::new(call));
        let position = self.push(|_| Step::Callback(callback))?;
        let mut state = self.world().lock();
        // What needs no worker is not left to one, so that a short aclrtProcessReport finds it.
        while !state.is_done(position) && state.step(position.lane, Pace::Instant).is_ok() {}
        state.demand(position);
        Ok(())
    }
}

fn host_task(call: impl Fn() + Send + Sync + 'static) -> Task {
    let task = Task::new("aclrtLaunchHostFunc", Unit::Control, move |_| {
        user_code(&call);
        Ok(())
    });
    Task { pace: Pace::Callback, ..task.eager() }
}

/// A subscribed callback as a task, which a graph or a model can run again and again.
fn replayable(thread: u64, blocks: bool, call: Arc<dyn Fn() + Send + Sync>) -> Task {
    let task = Task::new("aclrtLaunchCallback", Unit::Control, move |run| {
        let callback = Callback::new(thread, blocks, call.clone());
        run.world().lock().post(&callback, run.stream().lane);
        run.block_until(|| !blocks || callback.returned.get().is_some()).map_err(|stalled| {
            let message = format!(
                "thread {thread:#x} does not call aclrtProcessReport for a callback of {}",
                run.stream()
            );
            if stalled == Stalled::Deadlock {
                run.world().report(Kind::Deadlock, &message);
            }
            Error::new(Unit::Control.timeout_code(), message)
        })
    });
    Task { pace: Pace::Callback, ..task.eager() }
}

impl Callback {
    fn new(thread: u64, blocks: bool, call: Arc<dyn Fn() + Send + Sync>) -> Arc<Self> {
        Arc::new(Self {
            call,
            blocks,
            thread,
            posted: AtomicBool::new(false),
            returned: OnceLock::new(),
        })
    }
}

impl Locked<'_> {
    fn post(&mut self, callback: &Arc<Callback>, lane: usize) {
        if !callback.posted.swap(true, Relaxed) {
            let order = self.lanes[lane].order.clone();
            self.pumps.entry(callback.thread).or_default().push_back((callback.clone(), order));
            self.world.changed.notify_all();
        }
    }

    pub(super) fn pass_callback(
        &mut self,
        lane: usize,
        callback: &Arc<Callback>,
    ) -> Result<(), Blocker> {
        self.post(callback, lane);
        if callback.blocks {
            let &(returned, took) =
                callback.returned.get().ok_or(Blocker::Pump(callback.thread))?;
            let order = &mut self.lanes[lane].order;
            order.timestamp += took;
            (order.host, order.gated) = (order.host.max(returned), order.gated.max(returned));
        }
        Ok(())
    }
}

/// Waits for callbacks that this thread has subscribed to, and runs all that are ready.
pub(crate) fn process_report(timeout: Option<Duration>) -> Result {
    let thread = thread::pthread_id();
    let Some(device) = SUBSCRIPTIONS.lock().get(&thread).map(|(device, _)| device.clone()) else {
        bail!(ACL_ERROR_RT_THREAD_SUBSCRIBE, "this thread is not subscribed to any stream");
    };
    if !device.has_default_context() {
        Context::current()?;
    }
    let world = &device.world;
    thread::outside_user_code(world)?;
    thread::join(world);
    let deadline = timeout.map(|timeout| Instant::now() + timeout);
    let mut state = world.lock();
    let ready = loop {
        if let Some(ready) = state.pumps.remove(&thread) {
            break ready;
        }
        ensure!(
            deadline.is_none_or(|deadline| Instant::now() < deadline),
            ACL_ERROR_RT_REPORT_TIMEOUT,
            "no callback came in time"
        );
        state.sleep(deadline, false);
        let subscribed = state.unlocked(|| SUBSCRIPTIONS.lock().contains_key(&thread));
        ensure!(
            subscribed || deadline.is_some(),
            ACL_ERROR_RT_THREAD_SUBSCRIBE,
            "this thread's last stream was unsubscribed"
        );
    };
    for (callback, order) in ready {
        state.observe(&order, world.tick());
        state.busy += 1;
        let started = Instant::now();
        state.unlocked(|| user_code(&*callback.call));
        state.busy -= 1;
        state.activity += 1;
        callback.returned.get_or_init(|| (world.tick(), started.elapsed()));
        state.signal();
        world.woken.notify_all();
    }
    Ok(())
}
