//! What the simulator keeps for each host thread.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct ThreadState {
    /// The current context, which may have been destroyed since.
    pub(crate) context: Option<Arc<Context>>,
    /// Whether `aclrtSetDevice` made it current, in which case resetting any device unbinds it.
    pub(crate) bound_by_set_device: bool,
    /// The lease that the thread last took or worked on. `None` stands for the public devices.
    lease: Option<Arc<World>>,
    pub(crate) last_error: Option<aclError>,
    /// Error text that `aclGetRecentErrMsg` has not yet returned.
    pub(crate) message: Option<String>,
    /// The text that it returned last.
    pub(crate) returned_message: Option<CString>,
}

thread_local! {
    // None of these has a destructor: C++ programs call CANN from static destructors, which run
    // after Rust's thread-local ones. A pthread key clears the state of a thread that ends.
    static STATE: ManuallyDrop<RefCell<Option<ThreadState>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static ID: Cell<u32> = const { Cell::new(0) };
    /// The id of the task that this thread submitted last.
    pub(crate) static LAST_TASK: Cell<u32> = const { Cell::new(0) };
    static CALL: Cell<Option<Function>> = const { Cell::new(None) };
    static IN_USER_CODE: Cell<bool> = const { Cell::new(false) };
}

/// The world that each thread works on, by kernel thread id.
static WORLD_IDS: Mutex<BTreeMap<u32, u64>> = Mutex::new(BTreeMap::new());

static CLEANUP: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    extern "C" fn clear(_: *mut c_void) {
        WORLD_IDS.lock().remove(&id());
        drop(STATE.with(|state| state.take()));
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and `clear` ignores its argument.
    unsafe { libc::pthread_key_create(&mut key, Some(clear)) };
    key
});

/// Runs `action`, which must not come back here, on this thread's state.
pub(crate) fn with<R>(action: impl FnOnce(&mut ThreadState) -> R) -> R {
    STATE.with(|state| {
        action(state.borrow_mut().get_or_insert_with(|| {
            // SAFETY: the key is valid, and its value only has to be non-null.
            unsafe { libc::pthread_setspecific(*CLEANUP, std::ptr::dangling()) };
            ThreadState::default()
        }))
    })
}

/// The kernel's id of this thread.
pub(crate) fn id() -> u32 {
    if ID.get() == 0 {
        // SAFETY: gettid has no preconditions.
        ID.set(unsafe { libc::syscall(libc::SYS_gettid) } as u32);
    }
    ID.get()
}

/// The id under which this thread subscribes to callbacks.
pub(crate) fn pthread_id() -> u64 {
    // SAFETY: pthread_self has no preconditions.
    unsafe { libc::pthread_self() as u64 }
}

/// Makes this thread's calls count for `world` from now on.
pub(crate) fn join(world: &Arc<World>) {
    let lease = world.is_lease().then_some(world);
    if with(|thread| thread.lease.as_ref().map(Arc::as_ptr) != lease.map(Arc::as_ptr)) {
        drop(with(|thread| std::mem::replace(&mut thread.lease, lease.cloned())));
        WORLD_IDS.lock().insert(id(), world.id);
    }
}

/// The running lease that this thread works on.
pub(crate) fn lease() -> Option<Arc<World>> {
    with(|thread| thread.lease.clone()).filter(|world| !world.has_ended())
}

/// Whether a thread is known to work on another world than this one.
pub(crate) fn works_elsewhere(thread: u32, world: &World) -> bool {
    WORLD_IDS.lock().get(&thread).is_some_and(|&id| id != world.id)
}

/// Notes the C function that this thread is in, and returns the one that it was in.
pub(crate) fn set_call(function: Option<Function>) -> Option<Function> {
    CALL.replace(function)
}

/// The name of the C function that this thread is in.
pub(crate) fn call_name() -> &'static str {
    CALL.get().map_or("the simulator", Function::name)
}

/// Runs a callback or a twin, from which the runtime must not be called.
pub(crate) fn user_code<R>(code: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IN_USER_CODE.set(self.0);
        }
    }
    let _restore = Restore(IN_USER_CODE.replace(true));
    code()
}

/// Refuses to allocate, free, submit or wait inside a callback or a twin.
pub(crate) fn outside_user_code(world: &World) -> Result {
    if IN_USER_CODE.get() {
        let message = "called inside a callback or a kernel, where it can deadlock CANN";
        let advice = "fix: hand the work to another thread, and do not wait for it";
        world.report_call(Kind::CallbackMisuse, format!("{message}\n{advice}"));
        bail!(ACL_ERROR_RT_INTERNAL_ERROR, "{message}");
    }
    Ok(())
}
