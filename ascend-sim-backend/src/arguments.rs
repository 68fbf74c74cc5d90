//! Null checks on C arguments. CANN's outer layer answers 100000 and its inner layer 107000.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::prelude::*;

/// Refuses a null pointer as the ACL layer does.
pub(crate) fn non_null<T>(pointer: *const T, name: &str) -> Result {
    ensure!(!pointer.is_null(), ACL_ERROR_INVALID_PARAM, "{name} is null");
    Ok(())
}

/// Refuses a null pointer as the runtime layer does.
pub(crate) fn non_null_rt<T>(pointer: *const T, name: &str) -> Result {
    non_null(pointer, name).map_err(|error| error.with_code(ACL_ERROR_RT_PARAM_INVALID))
}

/// An output parameter.
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    /// An output that the ACL layer requires.
    ///
    /// # Safety
    /// As for [`Out::optional`].
    pub(crate) unsafe fn acl(pointer: *mut T, name: &str) -> Result<Self> {
        non_null(pointer, name).map(|()| Self(pointer))
    }

    /// An output that the runtime layer requires.
    ///
    /// # Safety
    /// As for [`Out::optional`].
    pub(crate) unsafe fn rt(pointer: *mut T, name: &str) -> Result<Self> {
        non_null_rt(pointer, name).map(|()| Self(pointer))
    }

    /// An output that the caller may leave out.
    ///
    /// # Safety
    /// `pointer` is null, or writable for as long as the result lives.
    pub(crate) unsafe fn optional(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub(crate) fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the constructor's caller promised a writable pointer.
            unsafe { self.0.write_unaligned(value) }
        }
    }
}

/// A timeout in milliseconds, where -1 is none and nothing else below 1 is allowed.
pub(crate) fn timeout(milliseconds: i32) -> Result<Option<std::time::Duration>> {
    ensure!(
        milliseconds == -1 || milliseconds > 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "timeout {milliseconds} is neither -1 nor positive"
    );
    Ok(u64::try_from(milliseconds).ok().map(std::time::Duration::from_millis))
}

/// A C caller's array. Null gives 107000, unless it is empty.
///
/// # Safety
/// `data` is null, or valid for `len` elements for as long as the result is used.
pub(crate) unsafe fn host_slice<'a, T>(
    data: *const T,
    len: usize,
    name: &'static str,
) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    non_null_rt(data, name)?;
    let is_on_host =
        !matches!(memory::locate(data as u64), Location::Device(_) | Location::Invalid);
    ensure!(is_on_host, ACL_ERROR_RT_PARAM_INVALID, "{name} must be in host memory");
    ensure!(
        len <= isize::MAX as usize / size_of::<T>(),
        ACL_ERROR_RT_PARAM_INVALID,
        "{name} cannot have {len} elements"
    );
    // SAFETY: the caller's duty.
    Ok(unsafe { std::slice::from_raw_parts(data, len) })
}

/// A C caller's string. Null gives 100000.
///
/// # Safety
/// `text` is null or ends with a NUL.
pub(crate) unsafe fn c_text(text: *const c_char, name: &'static str) -> Result<String> {
    // SAFETY: the caller's duty.
    Ok(unsafe { c_path(text, name) }?.to_string_lossy().into_owned())
}

/// A C caller's path. Null gives 100000.
///
/// # Safety
/// `path` is null, or ends with a NUL and is valid for as long as the result is used.
pub(crate) unsafe fn c_path<'a>(path: *const c_char, name: &'static str) -> Result<&'a Path> {
    non_null(path, name)?;
    // SAFETY: the caller's duty.
    Ok(Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes())))
}
