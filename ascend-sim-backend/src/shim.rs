//! The C entry points. Each does what all calls have in common, around a function of [`crate::api`].

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::panic_text;
use crate::prelude::*;
use crate::{process, thread};

/// The simulator's function table. It lacks the functions that the simulated release lacks.
pub fn api() -> &'static Api {
    // SAFETY: `find` gives each name a function of the signature that it has in this release.
    static API: LazyLock<Api> = LazyLock::new(|| unsafe { Api::new(find) });
    &API
}

/// A C return type.
trait Returned: Sized {
    const IS_STATUS: bool = false;

    fn failure(code: aclError) -> Self;
}

impl Returned for aclError {
    const IS_STATUS: bool = true;

    fn failure(code: aclError) -> Self {
        code
    }
}

/// HCCL's own codes are small, and it folds the runtime's into one.
impl Returned for HcclResult {
    const IS_STATUS: bool = true;

    fn failure(code: aclError) -> Self {
        if (1..100_000).contains(&code.0) { Self(code.0 as _) } else { Self::HCCL_E_RUNTIME }
    }
}

macro_rules! failures {
    ($($(<$parameter:ident>)? for $type:ty: $value:expr),*) => {$(
        impl$(<$parameter>)? Returned for $type {
            fn failure(_: aclError) -> Self {
                $value
            }
        }
    )*};
}
failures!(
    <T> for *mut T: ptr::null_mut(), <T> for *const T: ptr::null(), for (): (), for bool: false, for f32: 0.0,
    for u16: 0, for u32: 0, for u64: 0, for usize: 0, for i32: 0, for i64: 0,
    for aclDataType: Self::ACL_DT_UNDEFINED, for aclFormat: Self::ACL_FORMAT_UNDEFINED
);

/// What a function of [`crate::api`] may return in place of the C type `R`.
trait Outcome<R> {
    fn into_result(self) -> Result<R>;
}

impl<R: Returned> Outcome<R> for R {
    fn into_result(self) -> Result<R> {
        Ok(self)
    }
}

impl<R: Returned> Outcome<R> for Result<R> {
    fn into_result(self) -> Result<R> {
        self
    }
}

impl Outcome<aclError> for Result {
    fn into_result(self) -> Result<aclError> {
        self.map(|()| ACL_SUCCESS)
    }
}

impl Outcome<HcclResult> for Result {
    fn into_result(self) -> Result<HcclResult> {
        self.map(|()| HcclResult::HCCL_SUCCESS)
    }
}

/// An argument as a number, which is enough to tell whose device or handle it names.
fn word<T>(argument: &T) -> u64 {
    // SAFETY: C arguments of these sizes are integers, floats or pointers.
    unsafe {
        match size_of::<T>() {
            4 => std::mem::transmute_copy::<T, u32>(argument).into(),
            8 => std::mem::transmute_copy(argument),
            _ => 0,
        }
    }
}

/// The world of the object that a call names, for the calls that need no current context.
fn named_world(function: Function, words: &[u64]) -> Option<Arc<World>> {
    use Function as F;
    let device = match function {
        F::aclrtSetDevice
        | F::aclrtResetDevice
        | F::aclrtResetDeviceForce
        | F::rtSetDevice
        | F::rtDeviceReset => process::leased_device(words[0] as i32),
        F::aclrtCreateContext => process::leased_device(words[1] as i32),
        F::aclrtSetCurrentContext | F::aclrtDestroyContext => {
            Context::find(words[0] as _).map(|context| context.device.clone())
        }
        F::aclrtFree | F::aclrtFreeHost => return Some(memory::owner(words[0])),
        F::aclrtDestroyEvent
        | F::aclrtSynchronizeEvent
        | F::aclrtSynchronizeEventWithTimeout
        | F::aclrtQueryEvent
        | F::aclrtQueryEventStatus => {
            crate::api::EVENTS.find(words[0] as _).map(|event| event.context.device.clone())
        }
        _ => None,
    };
    device.map(|device| device.world.clone())
}

/// Counts a call, and fails it if the simulator cannot run or a fault is due.
fn admit(function: Function, words: &[u64], returns_status: bool) -> Result {
    if function == Function::aclGetRecentErrMsg {
        return Ok(());
    }
    if process::is_forked() {
        return Err(process::refuse_fork(function));
    }
    let public = &process::get()?.public.world;
    let leased = process::has_leased()
        .then(|| named_world(function, words).or_else(thread::lease))
        .flatten();
    let world = leased.as_ref().unwrap_or(public);
    world.calls[function as usize].fetch_add(1, Relaxed);
    let admitted = world.faults.on_call(function, returns_status);
    #[cfg(feature = "ops")]
    if admitted.is_err() {
        crate::ops::executor::Executor::note_injected_failure(function, words);
    }
    admitted
}

#[cold]
fn note_failure(function: Function, error: Error) -> aclError {
    if error.is_recorded() && !process::is_forked() {
        thread::with(|thread| thread.last_error = Some(error.code));
        Context::bound().inspect(|context| context.last_error.store(error.code.0, Relaxed));
    }
    thread::with(|thread| thread.message = Some(format!("{function}: {error}")));
    error.code
}

#[inline]
fn call<R: Returned, O: Outcome<R>>(
    function: Function,
    words: &[u64],
    body: impl FnOnce() -> O,
) -> R {
    let outer = thread::set_call(Some(function));
    let result = catch_unwind(AssertUnwindSafe(|| {
        admit(function, words, R::IS_STATUS).and_then(|()| body().into_result())
    }));
    thread::set_call(outer);
    let result = result.unwrap_or_else(|panic| {
        bail!(ACL_ERROR_RT_INTERNAL_ERROR, "the simulator panicked: {}", panic_text(&*panic))
    });
    result.unwrap_or_else(|error| R::failure(note_failure(function, error)))
}

/// The entry point of the C function `$symbol`, which calls `$body`.
macro_rules! entry {
    ($symbol:ident => $body:ident($($argument:ident: $type:ty),*) -> $returned:ty) => {{
        #[allow(unused_unsafe, clippy::unused_unit)]
        unsafe extern "C" fn entry($($argument: $type),*) -> $returned {
            // SAFETY: the C caller has the duties that the function states.
            call(Function::$symbol, &[$(word(&$argument)),*], || unsafe { crate::api::$body($($argument),*) })
        }
        NonNull::new(entry as *mut c_void)
    }};
}

fn find(name: &CStr) -> Option<NonNull<c_void>> {
    let function =
        Function::from_name(name.to_str().ok()?).filter(|&function| release().has(function))?;
    unsafe extern "C" {
        fn ascend_sim_app_log();
    }
    match (function, release()) {
        (Function::aclAppLog, _) => return NonNull::new(ascend_sim_app_log as *mut c_void),
        (Function::rtGetLastError, Release::Legacy) => {
            return entry!(rtGetLastError => rtGetLastError_old() -> rtError_t);
        }
        (Function::rtPeekAtLastError, Release::Legacy) => {
            return entry!(rtPeekAtLastError => rtPeekAtLastError_old() -> rtError_t);
        }
        (Function::rtGetStackBuffer, Release::V8_1) => {
            return entry!(rtGetStackBuffer => rtGetStackBuffer_old(binary: rtBinHandle, core_type: u32, core: u32, stack: *mut *const c_void, size: *mut u32) -> rtError_t);
        }
        _ => {}
    }
    macro_rules! entries {
        ($(fn $name:ident($($argument:ident: $type:ty),*) -> $returned:ty;)*) => {$(
            if function == Function::$name {
                return entry!($name => $name($($argument: $type),*) -> $returned);
            }
        )*};
    }
    for_each_function!(core, entries);
    #[cfg(feature = "ops")]
    for_each_function!(ops, entries);
    #[cfg(feature = "model")]
    for_each_function!(model, entries);
    #[cfg(feature = "hccl")]
    for_each_function!(hccl, entries);
    None
}
