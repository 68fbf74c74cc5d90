//! Callbacks for failed tasks.

use std::ffi::CStr;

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
