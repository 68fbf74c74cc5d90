//! Process-wide state: the backend, `aclInit`, and the places from which CANN must not be called.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use acl_sys::{ACL_ERROR_REPEAT_INITIALIZE, ACL_SUCCESS, Api};
use once_cell::sync::OnceCell;

use crate::error::{Error, ErrorKind, Result, take_vendor_message};

static FORKED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// The table of C functions, with ACL initialised. A failure is not kept: the next call tries again.
pub(crate) fn api() -> Result<&'static Api> {
    static API: OnceCell<&'static Api> = OnceCell::new();
    check_callable()?;
    API.get_or_try_init(|| initialise(Backend::selected()?.api()?)).copied()
}

/// What answers the C calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The CANN install that the loader finds, which may be the simulator's drop-in install.
    Cann,
    /// The in-process simulator of feature `sim`.
    Simulator,
}

impl Backend {
    /// The backend of this process: the simulator with feature `sim`, unless `ACL_BACKEND=cann`.
    ///
    /// # Errors
    /// `ACL_BACKEND` names something that this build does not have.
    pub fn selected() -> Result<Self> {
        let setting = std::env::var_os("ACL_BACKEND").unwrap_or_default();
        match (setting.to_string_lossy().trim().to_lowercase().as_str(), cfg!(feature = "sim")) {
            ("" | "sim", true) => Ok(Self::Simulator),
            ("", false) | ("cann", _) => Ok(Self::Cann),
            ("sim", false) => Err(Error::invalid(
                "ACL_BACKEND is \"sim\", but this program was built without feature `sim`",
            )),
            _ => Err(Error::invalid(format_args!(
                "ACL_BACKEND is {setting:?}: it must be \"cann\" or \"sim\""
            ))),
        }
    }

    /// The backend's table of C functions, for raw calls. This loads CANN, and does not initialise it.
    pub fn api(self) -> Result<&'static Api> {
        match self {
            Self::Cann => Ok(acl_sys::load()?),
            #[cfg(feature = "sim")]
            Self::Simulator => Ok(ascend_sim_backend::api()),
            #[cfg(not(feature = "sim"))]
            Self::Simulator => Err(Error::invalid("this program was built without feature `sim`")),
        }
    }
}

fn initialise(api: &'static Api) -> Result<&'static Api> {
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    // SAFETY: the handler only stores to an atomic, which is allowed after a fork.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    // SAFETY: a null path means no configuration file.
    match unsafe { api.aclInit(ptr::null()) }? {
        ACL_SUCCESS => {}
        // Another library was first.
        ACL_ERROR_REPEAT_INITIALIZE => drop(take_vendor_message(api)),
        code => return Err(Error::from_status(api, "aclInit", code)),
    }
    Ok(api)
}

/// Whether this is CANN 9.1 or later, the oldest whose source we have read. Of older releases we
/// assume only what their manuals promise.
pub(crate) fn is_recent(api: &Api) -> bool {
    api.has(acl_sys::Function::aclrtGetFunctionSize)
}

/// Whether this is a child forked after ACL was initialised, where no lock may be taken.
#[inline]
pub(crate) fn forked() -> bool {
    FORKED.load(Relaxed)
}

#[inline]
pub(crate) fn in_callback() -> bool {
    IN_CALLBACK.get()
}

#[inline]
pub(crate) fn check_callable() -> Result<()> {
    if forked() || in_callback() { Err(refusal()) } else { Ok(()) }
}

#[cold]
fn refusal() -> Error {
    let reason = if forked() {
        "ACL cannot be used in a child forked after it was initialised: fork first, or exec"
    } else {
        "ACL cannot be called inside a callback, where it can deadlock: send the work to another thread"
    };
    Error::new(ErrorKind::Refused, reason)
}

/// Runs user code on behalf of C: its calls are refused, its drops deferred and its panic caught.
pub(crate) fn run_callback<R>(callback: impl FnOnce() -> R) -> Result<R> {
    let outer = IN_CALLBACK.replace(true);
    let result = catch_panic(callback);
    IN_CALLBACK.set(outer);
    result
}

/// Runs user code on a thread that must go on.
pub(crate) fn catch_panic<R>(callback: impl FnOnce() -> R) -> Result<R> {
    panic::catch_unwind(AssertUnwindSafe(callback)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)");
        let error = Error::new(ErrorKind::Panic, format_args!("a callback panicked: {text}"));
        // The payload's own `Drop` can panic too.
        std::mem::forget(panic::catch_unwind(AssertUnwindSafe(|| drop(payload))));
        error
    })
}

/// Runs a destructor that calls CANN: now, or on a new thread if this one is inside a callback.
/// In a forked child, or if no thread can start, the resource is leaked.
pub(crate) fn destroy(destructor: impl FnOnce() + Send + 'static) {
    if forked() {
        std::mem::forget(destructor);
    } else if in_callback() {
        drop(spawn("acl-drop", destructor));
    } else {
        destructor();
    }
}

pub(crate) fn spawn(
    name: &str,
    body: impl FnOnce() + Send + 'static,
) -> Result<std::thread::JoinHandle<()>> {
    let thread = std::thread::Builder::new().name(name.to_owned()).spawn(body);
    thread.map_err(no_thread)
}

pub(crate) fn no_thread(error: std::io::Error) -> Error {
    Error::new(ErrorKind::Exhausted, format_args!("cannot start a thread: {error}"))
}
