//! The simulator under CANN's symbol names. `cargo xtask sim-install` installs it.
//!
//! A library's exports are fixed when it is built, but the simulated release is chosen when it runs.
//! So every function is exported, with the signature that the headers declare, and one that the
//! release lacks fails when called. [`ascendSimFindSymbol`] gives the release's own set.

#![allow(non_snake_case, reason = "functions keep their C names")]

use acl_sys::*;
use ascend_sim_backend::api;
use std::any::Any;
use std::ffi::{CStr, c_char, c_void};
use std::io::{Write, stderr};
use std::ptr::NonNull;

/// What `dlsym` would give on the simulated release: null for a function that it lacks, and the
/// older form of one whose signature has changed. `acl_sys::load` resolves through this.
///
/// # Safety
///
/// `name` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ascendSimFindSymbol(name: *const c_char) -> Option<NonNull<c_void>> {
    // SAFETY: the caller passes a C string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    api().symbol(name)
}

/// Calls the simulator with today's arguments, whatever form the release's function has.
macro_rules! forward {
    (rtGetLastError($level:ident)) => {
        match api().last_error_takes_level() {
            true => api().rtGetLastError($level),
            false => api().rtGetLastError_old(),
        }
    };
    (rtPeekAtLastError($level:ident)) => {
        match api().last_error_takes_level() {
            true => api().rtPeekAtLastError($level),
            false => api().rtPeekAtLastError_old(),
        }
    };
    (rtGetStackBuffer($binary:ident, $device:ident, $stack_type:ident, $($rest:ident),*)) => {
        match api().stack_buffer_takes_device() {
            true => api().rtGetStackBuffer($binary, $device, $stack_type, $($rest),*),
            false => api().rtGetStackBuffer_old($binary, $($rest),*),
        }
    };
    ($name:ident($($argument:ident),*)) => {
        api().$name($($argument),*)
    };
}

macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $returned:ty;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(clippy::unused_unit)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $returned {
            // SAFETY: the C caller has the function's duties, and zero is a value of any C result type.
            unsafe { forward!($name($($argument),*)).unwrap_or_else(|missing| refuse(missing)) }
        }
    )*};
}
for_each_function!(exports);

/// Says why a call cannot be made, and returns the status "not supported", or else zero.
///
/// # Safety
///
/// Zero bytes must be a value of `R`.
#[cold]
unsafe fn refuse<R: Any + Copy>(missing: MissingSymbol) -> R {
    _ = writeln!(stderr(), "ascend-sim: unsupported: {missing} (see ASCEND_SIM_CANN)");
    let statuses: [&dyn Any; 2] =
        [&ACL_ERROR_RT_FEATURE_NOT_SUPPORT, &HcclResult::HCCL_E_NOT_SUPPORT];
    let status = statuses.into_iter().find_map(|status| status.downcast_ref().copied());
    // SAFETY: the caller vouches for it.
    status.unwrap_or_else(|| unsafe { std::mem::zeroed() })
}

// Rust can neither forward variadic arguments nor export a C function from a library, but a jump
// leaves the arguments where they are.
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn aclAppLog() {
    unsafe extern "C" {
        fn ascend_sim_app_log();
    }
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("jmp {}", sym ascend_sim_app_log);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!("b {}", sym ascend_sim_app_log);
}
