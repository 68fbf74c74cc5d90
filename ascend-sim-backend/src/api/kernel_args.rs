//! Argument lists for `aclrtLaunchKernelWithConfig`.

use std::cell::OnceCell;

use acl_sys::formats::kernel::ADDRESS_BYTES;

use crate::arguments::host_slice;
use crate::kernels::{ArgumentBuilder, Kernel};
use crate::prelude::*;

static BUILDERS: Handles<Mutex<ArgumentBuilder>> = Handles::untracked("argument list");

/// A thread's builder, which goes when the thread does.
struct OwnBuilder(aclrtArgsHandle);

impl Drop for OwnBuilder {
    fn drop(&mut self) {
        let _ = BUILDERS.remove(self.0);
    }
}

thread_local!(static OWN_BUILDER: OnceCell<OwnBuilder> = const { OnceCell::new() });

pub(super) fn builder(handle: aclrtArgsHandle) -> Result<Arc<Mutex<ArgumentBuilder>>> {
    non_null(handle, "argsHandle")?;
    BUILDERS.get(handle)
}

pub(crate) unsafe fn aclrtKernelArgsInit(
    function: aclrtFuncHandle,
    arguments: *mut aclrtArgsHandle,
) -> Result {
    non_null(function, "funcHandle")?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(arguments, "argsHandle") }?;
    let handle =
        OWN_BUILDER.with(|own| own.get_or_init(|| OwnBuilder(BUILDERS.insert(Arc::default()))).0);
    builder(handle)?.lock().restart(&*Kernel::get(function)?);
    out.set(handle);
    Ok(())
}

pub(crate) unsafe fn aclrtKernelArgsAppend(
    arguments: aclrtArgsHandle,
    value: *mut c_void,
    bytes: usize,
    parameter: *mut aclrtParamHandle,
) -> Result {
    // SAFETY: the C caller passes null or valid pointers.
    let (value, out) =
        unsafe { (parameter_value(value, bytes)?, Out::acl(parameter, "paramHandle")?) };
    out.set(builder(arguments)?.lock().append(value)? as _);
    Ok(())
}

pub(crate) unsafe fn aclrtKernelArgsAppendPlaceHolder(
    arguments: aclrtArgsHandle,
    parameter: *mut aclrtParamHandle,
) -> Result {
    // SAFETY: the value is ours; the C caller passes null or a writable pointer.
    unsafe {
        aclrtKernelArgsAppend(
            arguments,
            [0u8; ADDRESS_BYTES].as_mut_ptr().cast(),
            ADDRESS_BYTES,
            parameter,
        )
    }
}

pub(crate) unsafe fn aclrtKernelArgsGetPlaceHolderBuffer(
    arguments: aclrtArgsHandle,
    parameter: aclrtParamHandle,
    bytes: usize,
    data: *mut *mut c_void,
) -> Result {
    non_null(parameter, "paramHandle")?;
    ensure!(bytes > 0, ACL_ERROR_INVALID_PARAM, "dataSize is 0");
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(data, "bufferAddr") }?;
    out.set(builder(arguments)?.lock().placeholder_data(parameter as usize, bytes)?.cast());
    Ok(())
}

pub(crate) unsafe fn aclrtKernelArgsParaUpdate(
    arguments: aclrtArgsHandle,
    parameter: aclrtParamHandle,
    value: *mut c_void,
    bytes: usize,
) -> Result {
    non_null(parameter, "paramHandle")?;
    // SAFETY: the C caller passes null or `bytes` readable bytes.
    let value = unsafe { parameter_value(value, bytes) }?;
    builder(arguments)?.lock().update(parameter as usize, value)
}

pub(crate) fn aclrtKernelArgsFinalize(arguments: aclrtArgsHandle) -> Result {
    builder(arguments)?.lock().finalize(&Context::current()?.device)
}

/// # Safety
/// `value` is null, or valid for `bytes` for as long as the result is used.
unsafe fn parameter_value<'a>(value: *const c_void, bytes: usize) -> Result<&'a [u8]> {
    ensure!(
        !value.is_null() && bytes > 0,
        ACL_ERROR_INVALID_PARAM,
        "param must not be null or empty"
    );
    // SAFETY: the caller's duty.
    unsafe { host_slice(value.cast(), bytes, "param") }
}
