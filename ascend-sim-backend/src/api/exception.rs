//! Callbacks for failed tasks.

use std::ffi::CStr;

use crate::kernels::FailedLaunch;
use crate::prelude::*;

pub(crate) unsafe fn rtRegTaskFailCallbackByModule(
    module: *const c_char,
    callback: rtTaskFailCallback,
) -> Result {
    non_null_rt(module, "moduleName")?;
    // SAFETY: the name is a C string.
    let module = unsafe { CStr::from_ptr(module) };
    let slots = &mut FAILURE_CALLBACKS.lock().by_module;
    slots.retain(|(name, _)| **name != *module);
    slots.extend(callback.map(|callback| (module.to_owned(), callback)));
    Ok(())
}

pub(crate) unsafe fn aclrtSetExceptionInfoCallback(callback: aclrtExceptionInfoCallback) -> Result {
    // SAFETY: the name is a C string, and the caller vouches for the callback.
    unsafe { rtRegTaskFailCallbackByModule(c"ASCENDCL".as_ptr(), callback) }
}

pub(crate) unsafe fn rtSetExceptCallback(callback: rtErrorCallback) -> Result {
    FAILURE_CALLBACKS.lock().by_type = callback;
    Ok(())
}

macro_rules! getters {
    ($($name:ident => $field:ident),*) => {$(
        pub(crate) unsafe fn $name(info: *const aclrtExceptionInfo) -> u32 {
            // SAFETY: the pointer is null, or is the one that a running callback was given.
            unsafe { info.cast::<ExceptionInfo>().as_ref() }.map_or(u32::MAX, |info| info.$field)
        }
    )*};
}

getters!(
    aclrtGetTaskIdFromExceptionInfo => task,
    aclrtGetStreamIdFromExceptionInfo => stream,
    aclrtGetThreadIdFromExceptionInfo => thread,
    aclrtGetDeviceIdFromExceptionInfo => device,
    aclrtGetErrorCodeFromExceptionInfo => code
);

pub(crate) unsafe fn aclrtGetThreadLastTaskId(id: *mut u32) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(id, "taskId") }?.set(crate::thread::LAST_TASK.get());
    Ok(())
}

/// What CANN returns for no information.
const INVALID_INFO: aclError = aclError(-1);

/// # Safety
/// The pointer is null, or is the one that a running callback was given.
unsafe fn failed_launch(info: *const aclrtExceptionInfo) -> Result<Option<Arc<FailedLaunch>>> {
    // SAFETY: the caller's duty.
    let info = unsafe { info.cast::<ExceptionInfo>().as_ref() };
    info.map(FailedLaunch::of).ok_or_else(|| Error::new(INVALID_INFO, "info is null"))
}

pub(crate) unsafe fn aclrtGetArgsFromExceptionInfo(
    info: *const aclrtExceptionInfo,
    address: *mut *mut c_void,
    bytes: *mut u32,
) -> Result {
    // SAFETY: the info is a running callback's, and the outputs are null or writable.
    let (launch, address, bytes) = unsafe {
        (failed_launch(info)?, Out::acl(address, "devArgsPtr")?, Out::acl(bytes, "devArgsLen")?)
    };
    let Some(launch) = launch else {
        bail!(INVALID_INFO, "the failure did not come from a kernel's twin")
    };
    address.set(launch.arguments.address() as *mut c_void);
    bytes.set(launch.argument_bytes as u32);
    Ok(())
}

pub(crate) unsafe fn aclrtGetFuncHandleFromExceptionInfo(
    info: *const aclrtExceptionInfo,
    function: *mut aclrtFuncHandle,
) -> Result {
    // SAFETY: the info is a running callback's, and the output is null or writable.
    let (launch, function) = unsafe { (failed_launch(info)?, Out::acl(function, "func")?) };
    let handle = launch.map_or(0, |launch| launch.function);
    ensure!(
        handle != 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "the failure did not come from a kernel of a binary"
    );
    function.set(handle as aclrtFuncHandle);
    Ok(())
}
