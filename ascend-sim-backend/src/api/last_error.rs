//! The last error, and its text.

use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;

use crate::prelude::*;
use crate::thread;

pub(crate) fn aclGetRecentErrMsg() -> *const c_char {
    // CANN asks the device for its messages too, which takes a context.
    if Context::bound().is_none() {
        thread::with(|thread| thread.last_error = Some(ACL_ERROR_RT_CONTEXT_NULL));
    }
    thread::with(|thread| {
        let Some(message) = thread.message.take() else {
            return std::ptr::null();
        };
        thread
            .returned_message
            .insert(CString::new(message.replace('\0', "\\0")).unwrap_or_default())
            .as_ptr()
    })
}

fn last_error(level: rtLastErrLevel_t, clear: bool) -> Result<aclError> {
    match level {
        rtLastErrLevel_t::RT_THREAD_LEVEL => {
            let code =
                thread::with(
                    |thread| {
                        if clear { thread.last_error.take() } else { thread.last_error }
                    },
                );
            Ok(code.unwrap_or(ACL_SUCCESS))
        }
        rtLastErrLevel_t::RT_CONTEXT_LEVEL => {
            let slot = &Context::current()?.last_error;
            Ok(aclError(if clear { slot.swap(0, Relaxed) } else { slot.load(Relaxed) }))
        }
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no error level {}", level.0),
    }
}

fn thread_level(level: aclrtLastErrLevel) -> Result<rtLastErrLevel_t> {
    ensure!(
        level == aclrtLastErrLevel::ACL_RT_THREAD_LEVEL,
        ACL_ERROR_INVALID_PARAM,
        "there is no error level {}",
        level.0
    );
    Ok(rtLastErrLevel_t::RT_THREAD_LEVEL)
}

pub(crate) fn aclrtGetLastError(level: aclrtLastErrLevel) -> Result<aclError> {
    rtGetLastError(thread_level(level)?)
}

pub(crate) fn aclrtPeekAtLastError(level: aclrtLastErrLevel) -> Result<aclError> {
    rtPeekAtLastError(thread_level(level)?)
}

pub(crate) fn rtGetLastError(level: rtLastErrLevel_t) -> Result<aclError> {
    last_error(level, true).map_err(Error::unrecorded)
}

pub(crate) fn rtPeekAtLastError(level: rtLastErrLevel_t) -> Result<aclError> {
    last_error(level, false).map_err(Error::unrecorded)
}

pub(crate) fn rtGetLastError_old() -> Result<aclError> {
    rtGetLastError(rtLastErrLevel_t::RT_THREAD_LEVEL)
}

pub(crate) fn rtPeekAtLastError_old() -> Result<aclError> {
    rtPeekAtLastError(rtLastErrLevel_t::RT_THREAD_LEVEL)
}
