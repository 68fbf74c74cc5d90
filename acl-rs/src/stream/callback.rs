//! Closures that run on the host in stream order.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, Weak};
use std::thread::JoinHandle;

use acl_sys::{Api, Function, aclrtCallbackBlockType};

use super::Stream;
use crate::binding::RawContext;
use crate::context::Core;
use crate::error::{Result, call};
use crate::runtime;
use crate::sync::{Handle, lock};

type Job = Box<dyn FnOnce() + Send>;

/// Queued callbacks. CANN carries only the key, so a call that fails halfway cannot leave it a
/// dangling pointer.
static JOBS: Mutex<BTreeMap<usize, Job>> = Mutex::new(BTreeMap::new());
static NEXT_KEY: AtomicUsize = AtomicUsize::new(1);

/// How long the report thread stays inside CANN before it looks whether it should stop.
const REPORT_MILLIS: i32 = 100;

/// A context's callback threads, each started on first use.
#[derive(Default)]
pub(crate) struct Callbacks(Mutex<Threads>);

#[derive(Default)]
struct Threads {
    /// Runs the callbacks that do not block their stream.
    runner: Option<Worker<Job>>,
    /// Serves `aclrtLaunchCallback`, where CANN has no thread for it. It is sent each new key.
    reporter: Option<Worker<usize>>,
    subscribed: Vec<Handle>,
}

struct Worker<T> {
    inbox: Sender<T>,
    thread: JoinHandle<()>,
}

impl<T: Send + 'static> Worker<T> {
    fn in_slot<'a>(
        slot: &'a mut Option<Self>,
        name: &str,
        body: impl FnOnce(Receiver<T>) + Send + 'static,
    ) -> Result<&'a Self> {
        let (inbox, received) = mpsc::channel();
        let worker = match slot.take() {
            Some(worker) => worker,
            None => Self { inbox, thread: runtime::spawn(name, || body(received))? },
        };
        Ok(slot.insert(worker))
    }

    fn stop(self) {
        drop(self.inbox);
        drop(self.thread.join());
    }
}

impl Stream<'_> {
    /// Runs `callback` on another thread after the work queued so far. Later work waits for it.
    ///
    /// Inside it, calls of this crate are refused and drops are deferred. It runs whether or not
    /// the earlier work succeeded. If it panics, the context fails, and the next wait says so.
    /// The blocking callbacks of one context run one at a time.
    ///
    /// ```
    /// let stream = acl_rs::Context::shared(0)?.create_stream()?;
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// let _zeros = stream.zeros::<u8>(1024)?;
    /// stream.callback(move || sender.send("zeroed").unwrap())?;
    /// assert_eq!(receiver.recv(), Ok("zeroed"));
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias("aclrtLaunchHostFunc", "aclrtLaunchCallback"))]
    #[doc(alias("aclrtSubscribeReport", "aclrtProcessReport", "aclrtUnSubscribeReport"))]
    pub fn callback(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.queue_job(guarded(self.core.this.clone(), callback))
    }

    /// Like [`callback`](Self::callback), but later work does not wait for it, and neither does a
    /// synchronize. Closing the context does.
    pub fn callback_nonblocking(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        runtime::check_callable()?;
        let job = guarded(self.core.this.clone(), callback);
        let run_all = |jobs: Receiver<Job>| jobs.iter().for_each(|job| job());
        let runner =
            Worker::in_slot(&mut lock(&self.core.callbacks.0).runner, "acl-callback", run_all)?
                .inbox
                .clone();
        self.queue_job(Box::new(move || drop(runner.send(job))))
    }

    fn queue_job(&self, job: Job) -> Result<()> {
        self.running_lane("a callback")?;
        let entered = self.core.enter()?;
        // Whoever needs the earlier work should not have to wait for the callback.
        self.mark();
        let key = NEXT_KEY.fetch_add(1, Relaxed);
        lock(&JOBS).insert(key, job);
        let (api, data, stream) = (entered.api, std::ptr::without_provenance_mut(key), self.raw);
        let queued = if api.has(Function::aclrtLaunchHostFunc) {
            // SAFETY: the stream is alive, and `run_job` takes any key.
            unsafe { call!(api, aclrtLaunchHostFunc(stream.0, Some(run_job), data)) }
        } else {
            self.core.callbacks.subscribe(self.core.raw, stream).and_then(|reporter| {
                let block = aclrtCallbackBlockType::ACL_CALLBACK_BLOCK;
                // Told first: a full queue makes the launch wait for earlier callbacks.
                let _ = reporter.send(key);
                // SAFETY: as above.
                unsafe { call!(api, aclrtLaunchCallback(Some(run_job), data, block, stream.0)) }
            })
        };
        queued.inspect_err(|_| drop(take_job(key)))
    }
}

fn guarded(core: Weak<Core>, callback: impl FnOnce() + Send + 'static) -> Job {
    Box::new(move || {
        if let (Err(panic), Some(core)) = (runtime::run_callback(callback), core.upgrade()) {
            core.fail(panic);
        }
    })
}

fn take_job(key: usize) -> Option<Job> {
    lock(&JOBS).remove(&key)
}

unsafe extern "C" fn run_job(key: *mut c_void) {
    if let Some(job) = take_job(key.addr()) {
        job();
    }
}

/// Lets CANN run callbacks on this thread for as long as any is queued.
fn serve_reports(context: RawContext, keys: Receiver<usize>) {
    for key in keys {
        while lock(&JOBS).contains_key(&key) {
            let Ok(entered) = context.enter() else {
                continue;
            };
            // SAFETY: the call takes no pointer. It fails when it times out, and then we ask again.
            let _ = unsafe { entered.api.aclrtProcessReport(REPORT_MILLIS) };
        }
    }
}

impl Callbacks {
    /// The context must be current.
    fn subscribe(&self, context: RawContext, stream: Handle) -> Result<Sender<usize>> {
        let Threads { reporter, subscribed, .. } = &mut *lock(&self.0);
        let reporter =
            Worker::in_slot(reporter, "acl-report", move |keys| serve_reports(context, keys))?;
        if !subscribed.contains(&stream) {
            // SAFETY: the stream is alive. CANN knows a thread by its `pthread_t`.
            unsafe {
                call!(context.api, aclrtSubscribeReport(reporter.thread.as_pthread_t(), stream.0))
            }?;
            subscribed.push(stream);
        }
        Ok(reporter.inbox.clone())
    }

    /// The stream must be idle, and its context current.
    pub(crate) fn forget_stream(&self, api: &Api, stream: Handle) {
        let Threads { reporter, subscribed, .. } = &mut *lock(&self.0);
        if let (Some(reporter), Some(index)) =
            (reporter, subscribed.iter().position(|other| *other == stream))
        {
            subscribed.swap_remove(index);
            // SAFETY: the stream is alive. If this fails, destroying the stream unsubscribes it.
            drop(unsafe {
                call!(api, aclrtUnSubscribeReport(reporter.thread.as_pthread_t(), stream.0))
            });
        }
    }

    /// Waits for the callbacks that are still running. The streams must be idle.
    pub(crate) fn stop(&self) {
        let Threads { runner, reporter, .. } = std::mem::take(&mut *lock(&self.0));
        reporter.into_iter().for_each(Worker::stop);
        runner.into_iter().for_each(Worker::stop);
    }
}
