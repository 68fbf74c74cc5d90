//! The failure that CANN last noted for a thread or a context.

use acl_sys::{ACL_SUCCESS, aclError, aclrtLastErrLevel, rtLastErrLevel_t};

use crate::error::{Error, ErrorKind, Result};
use crate::{Context, runtime};

/// Gives and clears the latest failure of a CANN call on this thread, whoever made it.
///
/// Every call of this crate returns its own error, so this is for learning what raw calls and other
/// libraries ran into. CANN leaves some failures out, such as null arguments.
///
/// ```
/// use acl_rs::{Device, ErrorKind, platform};
///
/// let _device = Device::open(0)?;
/// assert!(Device::open(999).is_err());
/// assert_eq!(platform::take_last_error()?.map(|error| error.kind()), Some(ErrorKind::NoDevice));
/// assert!(platform::peek_last_error()?.is_none());
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[doc(alias("aclrtGetLastError", "rtGetLastError"))]
pub fn take_last_error() -> Result<Option<Error>> {
    let api = runtime::api()?;
    // SAFETY: the probe tells which signature the library has.
    let code = unsafe {
        match api.last_error_takes_level() {
            true => api.aclrtGetLastError(aclrtLastErrLevel::ACL_RT_THREAD_LEVEL),
            false => api.rtGetLastError_old(),
        }
    };
    Ok(describe(code?))
}

/// Like [`take_last_error`], but leaves it in place.
#[doc(alias("aclrtPeekAtLastError", "rtPeekAtLastError"))]
pub fn peek_last_error() -> Result<Option<Error>> {
    let api = runtime::api()?;
    // SAFETY: the probe tells which signature the library has.
    let code = unsafe {
        match api.last_error_takes_level() {
            true => api.aclrtPeekAtLastError(aclrtLastErrLevel::ACL_RT_THREAD_LEVEL),
            false => api.rtPeekAtLastError_old(),
        }
    };
    Ok(describe(code?))
}

impl Context<'_> {
    /// Gives and clears the latest failure of a CANN call in this context, on any thread. It works
    /// in a failed context too, which stays failed.
    pub fn take_last_error(&self) -> Result<Option<Error>> {
        let entered = self.core().raw.enter()?;
        if !entered.api.last_error_takes_level() {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a context's last error is unsupported before CANN 8.1",
            ));
        }
        // SAFETY: the library has this signature.
        let code = unsafe { entered.api.rtGetLastError(rtLastErrLevel_t::RT_CONTEXT_LEVEL) }?;
        Ok(describe(code))
    }
}

/// The vendor's text is left alone: asking for it can itself change the last error.
fn describe(code: aclError) -> Option<Error> {
    (code != ACL_SUCCESS).then(|| Error::from_code("an earlier call", code, None))
}
