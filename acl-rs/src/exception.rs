//! Closures that hear of failures on any device of the process, as they are found.
//!
//! They are for logs and alarms: the failure still comes back from the next wait. A closure runs on
//! any thread, perhaps with CANN's locks held, so this crate's calls are refused inside it.
//!
//! ```
//! let watch = acl_rs::exception::on_task_failure(|failure| {
//!     eprintln!("task {} of stream {} failed on device {}", failure.task, failure.stream, failure.device);
//! })?;
//! // Queue work and wait for it.
//! watch.close()?;
//! # Ok::<(), acl_rs::Error>(())
//! ```

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use acl_sys::{Api, Function, aclrtExceptionInfo, rtExceptionType};

use crate::c_enum::c_enum;
use crate::error::{Error, Result, call, query};
use crate::sync::lock;
use crate::{Stream, runtime};

/// A task that failed on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskFailure {
    /// The task's number in its stream.
    #[doc(alias = "aclrtGetTaskIdFromExceptionInfo")]
    pub task: u32,
    /// The [id](Stream::id) of its stream.
    #[doc(alias = "aclrtGetStreamIdFromExceptionInfo")]
    pub stream: u32,
    /// The kernel's id (`gettid`) of the thread that queued it.
    #[doc(alias = "aclrtGetThreadIdFromExceptionInfo")]
    pub thread: u32,
    /// The ordinal of its device.
    #[doc(alias = "aclrtGetDeviceIdFromExceptionInfo")]
    pub device: u32,
    /// The vendor's status code, as [`Error::code`] gives it, if this CANN tells.
    #[doc(alias = "aclrtGetErrorCodeFromExceptionInfo")]
    pub code: Option<i32>,
}

c_enum! {
    /// The kind of trouble that a device is in.
    pub enum Exception: rtExceptionType {
        /// Its task scheduler has stopped.
        SchedulerDown = RT_EXCEPTION_TS_DOWN,
        /// A task ran too long.
        TaskTimeout = RT_EXCEPTION_TASK_TIMEOUT,
        /// A task failed.
        TaskFailure = RT_EXCEPTION_TASK_FAILURE,
        /// It no longer answers.
        DeviceDown = RT_EXCEPTION_DEV_RUNNING_DOWN,
        /// It could not release a stream.
        StreamNotFreed = RT_EXCEPTION_STREAM_ID_FREE_FAILED,
    }
}

#[derive(Clone, Copy)]
enum Report {
    Task(TaskFailure),
    Exception(Exception),
}

struct Handler {
    hear: Box<dyn Fn(Report) + Send + Sync>,
    panic: OnceLock<Error>,
}

static HANDLERS: Mutex<Vec<Arc<Handler>>> = Mutex::new(Vec::new());
static API: OnceLock<&'static Api> = OnceLock::new();

/// Keeps a closure subscribed. A call that has already begun may end after this is dropped.
#[must_use = "dropping a subscription ends it"]
pub struct Subscription(Arc<Handler>);

/// Calls `handler` for each task that fails. Other libraries' callbacks stay in place.
#[doc(alias = "aclrtSetExceptionInfoCallback")]
pub fn on_task_failure(
    handler: impl Fn(TaskFailure) + Send + Sync + 'static,
) -> Result<Subscription> {
    let api = runtime::api()?;
    API.get_or_init(|| api);
    // SAFETY: the name is a C string, and the callback has the C signature and does not unwind.
    unsafe {
        // The public call has one slot for everybody.
        match api.has(Function::rtRegTaskFailCallbackByModule) {
            true => call!(
                api,
                rtRegTaskFailCallbackByModule(c"acl-rs handlers".as_ptr(), Some(task_failed))
            ),
            false => call!(api, aclrtSetExceptionInfoCallback(Some(task_failed))),
        }
    }?;
    Ok(Subscription::new(move |report| {
        if let Report::Task(failure) = report {
            handler(failure);
        }
    }))
}

/// Calls `handler` for each exception, also those that belong to no task.
///
/// CANN has one slot for this, so another library's `rtSetExceptCallback` is displaced.
#[doc(alias = "rtSetExceptCallback")]
pub fn on_exception(handler: impl Fn(Exception) + Send + Sync + 'static) -> Result<Subscription> {
    let api = runtime::api()?;
    // SAFETY: the callback has the C signature and does not unwind.
    unsafe { call!(api, rtSetExceptCallback(Some(excepted))) }?;
    Ok(Subscription::new(move |report| {
        if let Report::Exception(exception) = report {
            handler(exception);
        }
    }))
}

impl Subscription {
    fn new(hear: impl Fn(Report) + Send + Sync + 'static) -> Self {
        let handler = Arc::new(Handler { hear: Box::new(hear), panic: OnceLock::new() });
        lock(&HANDLERS).push(handler.clone());
        Self(handler)
    }

    /// Ends the subscription.
    ///
    /// # Errors
    /// [`ErrorKind::Panic`](crate::ErrorKind::Panic), with its message, if the closure ever panicked.
    pub fn close(self) -> Result<()> {
        self.0.panic.get().cloned().map_or(Ok(()), Err)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if !runtime::forked() {
            lock(&HANDLERS).retain(|handler| !Arc::ptr_eq(handler, &self.0));
        }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("panic", &self.0.panic.get()).finish()
    }
}

fn dispatch(report: Report) {
    let handlers = lock(&HANDLERS).clone();
    for handler in handlers {
        if let Err(panic) = runtime::run_callback(|| (handler.hear)(report)) {
            handler.panic.get_or_init(|| panic);
        }
        // This may be the last reference, and dropping what a closure holds is user code too.
        drop(runtime::run_callback(|| drop(handler)));
    }
}

unsafe extern "C" fn task_failed(info: *mut aclrtExceptionInfo) {
    let Some(api) = API.get() else { return };
    // SAFETY: `info` is valid during the callback.
    let failure = unsafe {
        TaskFailure {
            task: api.aclrtGetTaskIdFromExceptionInfo(info).unwrap_or(u32::MAX),
            stream: api.aclrtGetStreamIdFromExceptionInfo(info).unwrap_or(u32::MAX),
            thread: api.aclrtGetThreadIdFromExceptionInfo(info).unwrap_or(u32::MAX),
            device: api.aclrtGetDeviceIdFromExceptionInfo(info).unwrap_or(u32::MAX),
            code: api.aclrtGetErrorCodeFromExceptionInfo(info).ok().map(|code| code as i32),
        }
    };
    dispatch(Report::Task(failure));
}

extern "C" fn excepted(kind: rtExceptionType) {
    if let Some(exception) = Exception::from_raw(kind) {
        dispatch(Report::Exception(exception));
    }
}

impl Stream<'_> {
    /// The number by which CANN's logs and a [`TaskFailure`] name this stream. It is unique on its device.
    #[doc(alias = "aclrtStreamGetId")]
    pub fn id(&self) -> Result<u32> {
        let entered = self.core().raw.enter()?;
        // SAFETY: the stream is alive, and the output is a valid place.
        query(|id| unsafe { call!(entered.api, aclrtStreamGetId(self.as_raw(), id)) })
            .map(i32::unsigned_abs)
    }
}
