//! HCCL's status codes, which are numbered apart from ACL's.

use std::ffi::CStr;

use acl_sys::{Api, HcclResult, MissingSymbol};

use crate::error::{Error, ErrorKind, Result, take_vendor_message};

/// Calls an HCCL function, giving a [`Result`]. Needs an `unsafe` block.
macro_rules! hccl {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::hccl::status::check($api, stringify!($function), $api.$function($($argument),*))
    };
}
pub(super) use hccl;

pub(super) fn check(
    api: &Api,
    call: &str,
    status: std::result::Result<HcclResult, MissingSymbol>,
) -> Result<()> {
    match status? {
        HcclResult::HCCL_SUCCESS => Ok(()),
        code => Err(failure(api, call, code)),
    }
}

#[cold]
fn failure(api: &Api, call: &str, code: HcclResult) -> Error {
    // SAFETY: any code is a valid argument.
    let name = unsafe { api.HcclGetErrorString(code) }.ok();
    // SAFETY: a non-null result is a static C string.
    let name = name.filter(|name| !name.is_null()).map(|name| unsafe { CStr::from_ptr(name) });
    let name = name.map_or("an unknown code".into(), CStr::to_string_lossy);
    Error::from_vendor(call, &name, code.0 as i32, kind(code), take_vendor_message(api))
}

fn kind(code: HcclResult) -> ErrorKind {
    match code {
        HcclResult::HCCL_E_PARA | HcclResult::HCCL_E_PTR => ErrorKind::InvalidArgument,
        HcclResult::HCCL_E_NOT_SUPPORT => ErrorKind::Unsupported,
        HcclResult::HCCL_E_MEMORY | HcclResult::HCCL_E_OOM => ErrorKind::OutOfMemory,
        HcclResult::HCCL_E_TIMEOUT => ErrorKind::Timeout,
        HcclResult::HCCL_E_REMOTE | HcclResult::HCCL_E_NETWORK => ErrorKind::DeviceFault,
        _ => ErrorKind::Other,
    }
}
