//! Contexts.

use crate::prelude::*;

pub(crate) unsafe fn aclrtCreateContext(context: *mut aclrtContext, ordinal: i32) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(context, "context") }?
        .set(Device::by_ordinal(ordinal)?.create_context()?.handle());
    Ok(())
}

pub(crate) fn aclrtDestroyContext(handle: aclrtContext) -> Result {
    non_null(handle, "context")?;
    let context =
        Context::get(handle).map_err(|error| error.with_code(ACL_ERROR_RT_CONTEXT_NULL))?;
    context.device.destroy_context(&context)
}

pub(crate) fn aclrtSetCurrentContext(handle: aclrtContext) -> Result {
    non_null(handle, "context")?;
    Context::get(handle).map_err(|error| error.with_code(ACL_ERROR_RT_PARAM_INVALID))?.bind();
    Ok(())
}

pub(crate) unsafe fn aclrtGetCurrentContext(context: *mut aclrtContext) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(context, "context") }?
        .set(Context::current().map_err(Error::unrecorded)?.handle());
    Ok(())
}

pub(crate) unsafe fn aclrtCtxGetCurrentDefaultStream(stream: *mut aclrtStream) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(stream, "stream") }?.set(Context::current()?.default_stream()?.handle());
    Ok(())
}
